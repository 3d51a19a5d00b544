//! The operands that would give an operation on numbers or strings a wanted result.

use crate::wish::{Wish, number};
use backchain_engine::Value;
use backchain_lang::core::Op;
use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

/// The longest string that is made to meet a length.
const LONGEST: f64 = 10_000.0;

/// Wishes about operands, each with its weight and its operand's index. `truth` is what is wanted of a test.
pub(crate) fn operands(
    op: Op,
    values: &[Value],
    (wish, truth): (&Wish, bool),
    rng: &mut Rng,
) -> Vec<(f64, usize, Wish)> {
    if let [Value::String(text), rest @ ..] = values {
        let texts = of_string(op, text, rest, (wish, truth), rng);
        return texts
            .into_iter()
            .map(|(index, text)| (1.0, index, Wish::Equal(Value::String(text))))
            .collect();
    }
    let (Some((least, most)), Some(a)) = (wish.range(), number(&values[0])) else { return Vec::new() };
    let b = values.get(1).and_then(number).unwrap_or(0.0);
    let image = |index: usize, map: &dyn Fn(f64) -> f64| {
        let (x, y) = (map(least), map(most));
        (if x.is_nan() || y.is_nan() { 0.0 } else { 1.0 }, index, Wish::Within(x.min(y), x.max(y)))
    };
    match op {
        Op::Add => vec![image(0, &|x| x - b), image(1, &|x| x - a)],
        Op::Subtract => vec![image(0, &|x| x + b), image(1, &|x| a - x)],
        Op::Multiply if a != 0.0 || b != 0.0 => vec![image(0, &|x| x / b), image(1, &|x| x / a)],
        Op::Divide | Op::Div => vec![image(0, &|x| x * b), (0.2, 1, Wish::Other)],
        Op::Negate => vec![image(0, &|x| -x)],
        Op::Abs => vec![(1.0, 0, Wish::Within(least.max(0.0), most))],
        Op::Floor | Op::Round | Op::ToReal | Op::ToInteger => vec![image(0, &|x| x)],
        Op::Mod if b > 0.0 => vec![(
            1.0,
            0,
            Wish::Within(a - a.rem_euclid(b) + least.max(0.0), a - a.rem_euclid(b) + most.min(b - 1.0)),
        )],
        Op::Max | Op::Min => {
            // The operand that gives the result is the nearer.
            let first = usize::from((a >= b) != (op == Op::Max));
            vec![(if a == b { 0.1 } else { 1.0 }, first, wish.clone()), (0.1, 1 - first, wish.clone())]
        }
        _ => Vec::new(),
    }
}

fn of_string(
    op: Op,
    text: &str,
    rest: &[Value],
    (wish, truth): (&Wish, bool),
    rng: &mut Rng,
) -> Vec<(usize, String)> {
    let wanted = if let Wish::Equal(Value::String(wanted)) = wish { Some(&**wanted) } else { None };
    let spliced = |from: i64, to: i64, middle: &str| {
        let (before, after) =
            (text.chars().take((from - 1).max(0) as usize), text.chars().skip(to.max(0) as usize));
        vec![(0, before.chain(middle.chars()).chain(after).collect())]
    };
    match (op, rest, wanted) {
        (Op::Size, _, _) if let Some((least, most)) = wish.range() => {
            let length = (text.chars().count() as f64).min(most).max(least).min(LONGEST) as usize;
            // Its end is what tells a name from others.
            let kept = text.chars().skip(text.chars().count().saturating_sub(length));
            vec![(0, kept.chain(std::iter::repeat_with(|| rng.lowercase())).take(length).collect())]
        }
        (Op::StartsWith, [Value::String(start)], _) if truth => vec![(0, format!("{start}{text}"))],
        (Op::EndsWith, [Value::String(end)], _) if truth => vec![(0, format!("{text}{end}"))],
        (Op::IndexOf, [Value::String(part)], _) if !text.contains(&**part) => {
            let (before, after) = text.split_at(text.floor_char_boundary(rng.usize(..=text.len())));
            vec![(0, format!("{before}{part}{after}"))]
        }
        (Op::IndexOf, [Value::String(part)], _) => vec![(0, text.replace(&**part, ""))],
        (Op::Matches, [Value::String(pattern)], _) if truth => {
            let pattern = backchain_lang::regex_source(pattern)
                .ok()
                .and_then(|source| regex_syntax::parse(&source).ok());
            Vec::from_iter(pattern.map(|pattern| (0, example(&pattern, rng))))
        }
        (Op::Add, [Value::String(end)], Some(wanted)) => {
            let (first, second) = (
                wanted.strip_suffix(&**end).map(|rest| (0, rest.into())),
                wanted.strip_prefix(text).map(|rest| (1, rest.into())),
            );
            let ways = Vec::from_iter(first.into_iter().chain(second));
            if ways.is_empty() {
                vec![(0, wanted[..wanted.floor_char_boundary(rng.usize(..=wanted.len()))].into())]
            } else {
                ways
            }
        }
        (Op::Substring, &[Value::Integer(from), Value::Integer(to)], Some(wanted)) => {
            spliced(from, to, wanted)
        }
        (Op::Substring | Op::At, &[Value::Integer(from), ..], None) => {
            let more = (0..rng.i64(1..=from.clamp(8, 80))).map(|_| rng.lowercase());
            vec![(0, text.chars().chain(more).collect())]
        }
        (Op::ToInteger | Op::ToReal, ..) => {
            let (least, most) = wish.range().unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
            vec![(0, f64::from(rng.u8(..20)).max(least.ceil()).min(most).to_string())]
        }
        (Op::At, &[Value::Integer(at)], Some(wanted)) => spliced(at, at, wanted),
        (Op::ToUpper | Op::ToLower | Op::Trim | Op::ToString, _, Some(wanted)) => {
            vec![(0, wanted.into()), (0, wanted.to_lowercase()), (0, wanted.to_uppercase())]
        }
        _ => Vec::new(),
    }
}

/// A random text that matches a pattern, of printable ASCII where it can be.
fn example(pattern: &Hir, rng: &mut Rng) -> String {
    match pattern.kind() {
        HirKind::Literal(bytes) => String::from_utf8_lossy(&bytes.0).into(),
        HirKind::Class(Class::Unicode(class)) => {
            let within = |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            let plain = Vec::from_iter(('!'..='~').filter(within));
            let letters = Vec::from_iter(plain.iter().copied().filter(char::is_ascii_alphanumeric));
            String::from_iter(
                rng.choice(letters).or(rng.choice(plain)).or(class.iter().next().map(|range| range.start())),
            )
        }
        HirKind::Repetition(repetition) => {
            let most = repetition.max.unwrap_or(u32::MAX).min(repetition.min + 8);
            (0..rng.u32(repetition.min.midpoint(most)..=most))
                .map(|_| example(&repetition.sub, rng))
                .collect()
        }
        HirKind::Capture(capture) => example(&capture.sub, rng),
        HirKind::Concat(parts) => parts.iter().map(|part| example(part, rng)).collect(),
        HirKind::Alternation(choices) => example(&choices[rng.usize(..choices.len())], rng),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
    }
}
