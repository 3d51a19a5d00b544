//! The operations that take a regular expression, with Java's rules for replacing and splitting.

use crate::evaluate::{Cx, Val};
use backchain_lang::core::{Kind, Op};
use backchain_lang::regex_source;
use regex::{Captures, Regex};
use std::sync::Arc;

/// How many compiled expressions a thread holds on to.
const CACHED: usize = 256;

/// Writes a replacement, in which `$1` or `${name}` is a group and a backslash escapes.
fn expand(replacement: &str, groups: &Captures<'_>, out: &mut String) -> Option<()> {
    let mut characters = replacement.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => out.push(characters.next()?),
            '$' if characters.next_if_eq(&'{').is_some() => {
                *out +=
                    groups.name(&characters.by_ref().take_while(|&c| c != '}').collect::<String>())?.as_str()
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

impl<'a> Cx<'a> {
    fn regex(&self, pattern: &str, is_whole: bool) -> Option<Arc<Regex>> {
        let mut all = self.regexes.borrow_mut();
        if all.len() > CACHED {
            all.clear();
        }
        let known = &mut all.entry_ref(pattern).or_default()[usize::from(is_whole)];
        if known.is_none() {
            let source = regex_source(pattern);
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
                let skipped = regex.find(text).is_some_and(|first| first.end() == 0 && !text.is_empty());
                let mut pieces: Vec<Val<'a>> =
                    regex.split(text).skip(usize::from(skipped)).map(Val::String).collect();
                while pieces.len() > usize::from(text.is_empty())
                    && pieces.pop_if(|last| matches!(last, Val::String(""))).is_some()
                {}
                Some(self.gathered(Kind::Sequence, &pieces))
            }
            (_, Some(Val::String(replacement))) => {
                let (mut out, mut copied) = (String::new(), 0);
                for groups in
                    regex.captures_iter(text).take(if op == Op::ReplaceFirst { 1 } else { usize::MAX })
                {
                    let found = groups.get(0)?;
                    out += &text[std::mem::replace(&mut copied, found.end())..found.start()];
                    expand(replacement, &groups, &mut out).filter(|()| self.admits(out.len()))?;
                }
                Some(self.string(&(out + &text[copied..])))
            }
            _ => None,
        }
    }
}
