//! Short lists of strings and reals for a search to choose from.

use backchain_lang::core::{Expr, ExprKind, Literal, Name, Op, Type};

/// A few strings and reals that a constraint is likely to need. Operations on them fold, however hard
/// they would be for the solver.
#[derive(Default)]
pub(crate) struct Palette {
    pub strings: Vec<Name>,
    pub reals: Vec<f64>,
    /// No integer is further from zero, so that tests for overflow fold.
    pub integers: i128,
}

impl Palette {
    /// The constants of some nodes, with their pieces and near neighbours, the strings that are `built`
    /// from given objects, and `spare` more strings.
    pub fn new<'e>(nodes: impl Iterator<Item = &'e Expr>, built: &[String], spare: usize) -> Palette {
        let (mut strings, mut reals, mut integers, mut ops) =
            (Vec::<String>::new(), vec![0.0, 1.0], Vec::new(), Vec::new());
        let mut tags = Vec::new();
        for node in nodes {
            match node.kind() {
                ExprKind::Literal(Literal::String(text)) => strings.push(text.to_string()),
                ExprKind::Literal(Literal::Real(bits)) => reals.push(f64::from_bits(*bits)),
                ExprKind::Literal(Literal::Integer(value)) => integers.push(*value),
                ExprKind::Op(op, operands) => ops.push((*op, *operands[0].ty() == Type::String)),
                ExprKind::Tuple(parts) if parts.first().is_some_and(|(name, _)| name.starts_with("tag")) => {
                    tags.extend(parts[0].1.as_literal())
                }
                _ => {}
            }
        }
        strings.retain(|text| !tags.contains(&&Literal::String(text.as_str().into())));
        strings.sort();
        strings.dedup();
        let uses = |wanted: &[Op]| ops.iter().any(|(op, is_text)| *is_text && wanted.contains(op));
        let mut more = [&["a".to_owned(), String::new()], built].concat();
        for (text, glue) in strings
            .iter()
            .take(40)
            .flat_map(|text| strings.iter().take(40).map(move |glue| (text, glue)))
            .filter(|(text, glue)| text != glue && !glue.is_empty())
        {
            more.extend(
                text.split(glue.as_str())
                    .filter(|piece| piece != text && uses(&[Op::Add, Op::Split]))
                    .map(String::from),
            );
        }
        more.extend(
            strings
                .iter()
                .filter(|_| uses(&[Op::ToUpper, Op::ToLower, Op::Trim]))
                .flat_map(|text| [text.to_uppercase(), text.to_lowercase(), format!(" {text}"), "A".into()]),
        );
        more.extend(
            integers
                .iter()
                .filter(|_| uses(&[Op::ToInteger, Op::ToReal]))
                .flat_map(|value| [*value, value.saturating_add(1)])
                .map(|value| value.to_string()),
        );
        more.extend(
            integers
                .iter()
                .filter(|length| uses(&[Op::Size]) && (1..100_000).contains(*length))
                .flat_map(|&length| [0, 1].map(|extra| "a".repeat(length as usize + extra))),
        );
        more.extend(
            ["\u{10ffff}"]
                .into_iter()
                .filter(|_| strings.iter().any(|text| text.chars().any(|c| c >= '\u{2ffff}')))
                .map(String::from),
        );
        let most = strings.len() + built.len() + 40;
        more.into_iter().for_each(|text| {
            strings.extend((!strings.contains(&text) && strings.len() < most).then_some(text))
        });
        strings.extend((0..spare).map(|number| format!("text{}", number + 1)));
        reals.extend(integers.iter().take(6).map(|&value| value as f64));
        reals.extend(
            reals
                .clone()
                .into_iter()
                .flat_map(|value| [value + 0.5, value - 0.5])
                .take(12)
                .chain([0.1, -1.0, 1e16, f64::MAX])
                .chain((0..spare).map(|number| number as f64)),
        );
        reals.sort_by(f64::total_cmp);
        reals.dedup();
        let integers =
            integers.iter().map(|value| 4 * i128::from(*value).abs()).fold(1000 + spare as i128, i128::max);
        Palette { strings: strings.into_iter().map(Name::from).collect(), reals, integers }
    }
}
