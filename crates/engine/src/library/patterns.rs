//! The operations that take a regular expression, with Java's rules for replacing and splitting.

use crate::evaluate::{Cx, Val};
use backchain_lang::core::{Kind, Op};
use backchain_lang::regex_source;
use regex::{Captures, Match, Regex};
use std::sync::Arc;

/// How many compiled expressions a thread holds on to.
const CACHED: usize = 256;

/// Writes a replacement, in which `$1` or `${name}` is a group and a backslash escapes.
fn expand(replacement: &str, regex: &Regex, groups: &Captures<'_>, out: &mut String) -> Option<()> {
    let mut characters = replacement.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => out.push(characters.next()?),
            '$' if characters.next_if_eq(&'{').is_some() => {
                let name: String = characters.by_ref().take_while(|&c| c != '}').collect();
                let group = regex.capture_names().position(|other| other == Some(&name))?;
                *out += groups.get(group).map_or("", |found| found.as_str());
            }
            '$' => {
                let longer = |group: usize, digit: char| {
                    Some(group * 10 + digit.to_digit(10)? as usize).filter(|group| *group < groups.len())
                };
                let mut group = longer(0, characters.next()?)?;
                while let Some(more) = characters.peek().and_then(|&digit| longer(group, digit)) {
                    group = more;
                    characters.next();
                }
                *out += groups.get(group).map_or("", |found| found.as_str());
            }
            _ => out.push(character),
        }
    }
    Some(())
}

/// Each match, given a search from a place. As in Java, an empty one may follow another at once.
fn successive<'t, T>(
    text: &'t str,
    search: impl Fn(usize) -> Option<T>,
    whole: impl Fn(&T) -> Match<'t>,
) -> impl Iterator<Item = T> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let found = search(next?)?;
        let (end, is_empty) = (whole(&found).end(), whole(&found).is_empty());
        next = if is_empty {
            text[end..].chars().next().map(|skipped| end + skipped.len_utf8())
        } else {
            Some(end)
        };
        Some(found)
    })
}

impl<'a> Cx<'a> {
    fn regex(&self, pattern: &str, is_whole: bool) -> Option<Arc<Regex>> {
        let mut all = self.regexes.borrow_mut();
        if all.len() > CACHED {
            all.clear();
        }
        let known = &mut all.entry_ref(pattern).or_default()[usize::from(is_whole)];
        if known.is_none() {
            let source = regex_source(pattern).ok()?;
            // A pattern such as `a)(b` parses only once it is wrapped.
            let plain = Regex::new(&source).ok()?;
            *known = Some(Arc::new(if is_whole {
                Regex::new(&format!(r"\A(?:{source})\z")).ok()?
            } else {
                plain
            }));
        }
        known.clone()
    }

    pub(super) fn with_pattern(
        &self,
        op: Op,
        text: &'a str,
        pattern: &str,
        replacement: Option<&Val<'a>>,
    ) -> Option<Val<'a>> {
        let regex = self.regex(pattern, op == Op::Matches)?;
        match (op, replacement) {
            (Op::Matches, _) => Some(Val::Boolean(regex.is_match(text))),
            (Op::Split, _) => {
                let (mut pieces, mut start) = (Vec::new(), 0);
                for found in successive(text, |at| regex.find_at(text, at), |found| *found)
                    .filter(|found| found.end() > 0)
                {
                    pieces
                        .push(Val::String(&text[std::mem::replace(&mut start, found.end())..found.start()]));
                }
                pieces.push(Val::String(&text[start..]));
                while start > 0 && pieces.pop_if(|last| matches!(last, Val::String(""))).is_some() {}
                Some(self.gathered(Kind::Sequence, &pieces))
            }
            (_, Some(Val::String(replacement))) => {
                let (mut out, mut copied) = (String::new(), 0);
                let all = successive(text, |at| regex.captures_at(text, at), Captures::get_match);
                for groups in all.take(if op == Op::ReplaceFirst { 1 } else { usize::MAX }) {
                    let found = groups.get_match();
                    out += &text[std::mem::replace(&mut copied, found.end())..found.start()];
                    expand(replacement, &regex, &groups, &mut out).filter(|()| self.admits(out.len()))?;
                }
                Some(self.string(&(out + &text[copied..])))
            }
            _ => None,
        }
    }
}
