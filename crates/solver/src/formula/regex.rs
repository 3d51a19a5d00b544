//! A user's regular expression, in SMT-LIB.

use super::smt::{LAST_CHARACTER, string_literal};
use regex_syntax::hir::{Class, Hir, HirKind, Look};

/// The expression that matches the same whole strings, if it needs nothing that SMT-LIB lacks.
pub fn smt_regex(pattern: &str) -> Option<String> {
    written(&regex_syntax::parse(&backchain_lang::regex_source(pattern).ok()?).ok()?, true, true)
}

fn listed(operator: &str, empty: &str, parts: Vec<String>) -> String {
    match &parts[..] {
        [] => empty.into(),
        [only] => only.clone(),
        _ => format!("({operator} {})", parts.join(" ")),
    }
}

fn written(hir: &Hir, is_first: bool, is_last: bool) -> Option<String> {
    const EMPTY: &str = "(str.to_re \"\")";
    let character = |character: char| string_literal(&character.to_string());
    Some(match hir.kind() {
        HirKind::Empty => EMPTY.into(),
        HirKind::Look(Look::Start) if is_first => EMPTY.into(),
        HirKind::Look(Look::End) if is_last => EMPTY.into(),
        HirKind::Literal(bytes) => format!(
            "(str.to_re {})",
            string_literal(
                std::str::from_utf8(&bytes.0)
                    .ok()
                    .filter(|text| text.chars().all(|c| c <= LAST_CHARACTER))?
            )
        ),
        HirKind::Class(Class::Unicode(class)) => {
            let ranges = class.ranges().iter().filter(|range| range.start() <= LAST_CHARACTER);
            listed(
                "re.union",
                "re.none",
                ranges
                    .map(|range| {
                        format!("(re.range {} {})", character(range.start()), character(range.end()))
                    })
                    .collect(),
            )
        }
        HirKind::Repetition(repeated) => {
            let (inner, least) = (written(&repeated.sub, false, false)?, repeated.min);
            repeated.max.map_or_else(
                || format!("(re.++ ((_ re.loop {least} {least}) {inner}) (re.* {inner}))"),
                |most| format!("((_ re.loop {least} {most}) {inner})"),
            )
        }
        HirKind::Capture(group) => written(&group.sub, is_first, is_last)?,
        HirKind::Concat(parts) => listed(
            "re.++",
            EMPTY,
            parts
                .iter()
                .enumerate()
                .map(|(index, part)| {
                    written(part, is_first && index == 0, is_last && index + 1 == parts.len())
                })
                .collect::<Option<_>>()?,
        ),
        HirKind::Alternation(parts) => listed(
            "re.union",
            "re.none",
            parts.iter().map(|part| written(part, is_first, is_last)).collect::<Option<_>>()?,
        ),
        HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => return None,
    })
}
