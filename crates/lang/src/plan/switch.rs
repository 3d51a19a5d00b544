//! Finds chains of `if`s that compare one value with constant strings, as a precondition does with a tag.

use crate::core::{Expr, ExprKind, Literal, Name, Op};

/// A chain is worth a lookup from so many strings.
const LEAST: usize = 4;

pub(super) struct Switch<'e> {
    pub subject: Expr,
    /// Each string, with the index of its branch.
    pub cases: Vec<(Name, usize)>,
    /// The first is for every other value.
    pub branches: Vec<&'e Expr>,
}

/// For a test that a part of a variable is one of some strings: that part, whether the test is `false` where
/// the variable is `null`, and the strings.
fn comparison(test: &Expr) -> Option<((&Expr, bool), Vec<&Name>)> {
    let (guard, test) = test.as_op(Op::And).map_or((None, test), |sides| (Some(&sides[0]), &sides[1]));
    let pairs = test.operands_of(Op::Or).into_iter().map(|each| match each.as_op(Op::Equal)? {
        [part, text] if let Some(Literal::String(text)) = text.as_literal() => Some((part, text)),
        _ => None,
    });
    let (parts, texts): (Vec<&Expr>, _) = pairs.collect::<Option<(_, _)>>()?;
    let ExprKind::Part(whole, _) = parts[0].kind() else { return None };
    let is_guarded = |guard: &Expr| {
        guard.as_op(Op::NotEqual).is_some_and(|sides| sides[0] == *whole && sides[1] == Expr::null())
    };
    let is_plain =
        matches!(whole.kind(), ExprKind::Variable(_)) && parts.iter().all(|part| *part == parts[0]);
    (is_plain && guard.is_none_or(is_guarded)).then(|| ((parts[0], guard.is_some()), texts))
}

impl<'e> Switch<'e> {
    pub fn of(expr: &'e Expr) -> Option<Switch<'e>> {
        let (mut subject, mut cases, mut branches) = (None, Vec::<(Name, usize)>::new(), vec![expr]);
        while let ExprKind::If(test, yes, no) = branches[0].kind()
            && let Some((own, texts)) = comparison(test)
            && *subject.get_or_insert(own) == own
        {
            cases.extend(texts.into_iter().map(|text| (text.clone(), branches.len())));
            branches.push(yes);
            branches[0] = no;
        }
        let (part, is_guarded) = subject.filter(|_| cases.len() >= LEAST)?;
        cases.sort_by(|a, b| (a.0.len(), &a.0).cmp(&(b.0.len(), &b.0)));
        cases.dedup_by(|later, earlier| later.0 == earlier.0);
        let subject = match part.children().next().filter(|_| is_guarded) {
            Some(whole) => {
                Expr::if_else(whole.clone().with(Op::Equal, Expr::null()), Expr::null(), part.clone())
            }
            None => part.clone(),
        };
        Some(Switch { subject, cases, branches })
    }
}
