//! The operations that take a regular expression, with Java's rules for replacing and splitting.

use crate::evaluate::{Cx, Val};
use backchain_lang::core::{Kind, Op};
use backchain_lang::{FINAL_BREAK, LINE_START, final_break, regex_source_before};
use hashbrown::HashMap;
use regex::{Captures, Regex};
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

/// How many compiled expressions a thread holds on to.
const CACHED: usize = 256;

/// The forms of one expression that have been compiled, each by whether it matches whole texts, and by their final line break.
type Variants = Vec<((bool, &'static str), Arc<Pattern>)>;

thread_local! {
    /// They outlive an evaluation, since a search makes thousands of short ones.
    static COMPILED: RefCell<HashMap<String, Variants>> = RefCell::default();
}

/// A compiled expression.
struct Pattern {
    regex: Regex,
    /// The crate's number for each of the user's groups.
    groups: Vec<usize>,
    /// The groups that take a final line break for a `$`.
    breaks: Vec<usize>,
    /// The groups that mark where a `^` found the start of a line.
    starts: Vec<usize>,
    /// If there are such groups, the same expression with a `^` that never matches, for the end of a text.
    at_end: Option<Regex>,
}

impl Pattern {
    fn new(regex: Regex) -> Pattern {
        let (mut groups, mut breaks, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        for (index, name) in regex.capture_names().enumerate() {
            match name {
                Some(name) if name.starts_with(FINAL_BREAK) => breaks.push(index),
                Some(name) if name.starts_with(LINE_START) => starts.push(index),
                _ => groups.push(index),
            }
        }
        let at_end =
            starts.first().and_then(|_| Regex::new(&regex.as_str().replace(">^)", r">[^\s\S])")).ok());
        Pattern { regex, groups, breaks, starts, at_end }
    }

    fn captures<'t>(&self, text: &'t str, at: usize) -> Option<Captures<'t>> {
        let found = self.regex.captures_at(text, at)?;
        let mut starts = self.starts.iter().filter_map(|&index| found.get(index));
        match starts.all(|start| start.start() < text.len()) {
            true => Some(found),
            false => self.at_end.as_ref()?.captures_at(text, found.get_match().start()),
        }
    }

    /// Where a group is, by the crate's number, without a line break that a `$` took.
    fn range(&self, found: &Captures<'_>, index: usize) -> Option<Range<usize>> {
        let end =
            self.breaks.iter().find_map(|&index| found.get(index)).map_or(usize::MAX, |taken| taken.start());
        found.get(index).map(|group| group.start().min(end)..group.end().min(end))
    }

    fn find(&self, text: &str, at: usize) -> Option<Range<usize>> {
        match self.groups.len() == self.regex.captures_len() {
            true => self.regex.find_at(text, at).map(|found| found.range()),
            false => self.range(&self.captures(text, at)?, 0),
        }
    }
}

/// Writes a replacement, in which `$1` or `${name}` is a group and a backslash escapes.
fn expand(
    replacement: &str,
    pattern: &Pattern,
    text: &str,
    found: &Captures<'_>,
    out: &mut String,
) -> Option<()> {
    let (Pattern { regex, groups, .. }, group_text) =
        (pattern, |index| pattern.range(found, index).map_or("", |range| &text[range]));
    let mut characters = replacement.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => out.push(characters.next()?),
            '$' if characters.next_if_eq(&'{').is_some() => {
                let name: String = characters.by_ref().take_while(|&c| c != '}').collect();
                let group = regex.capture_names().position(|other| other == Some(&name))?;
                *out += group_text(group);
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
                *out += group_text(groups[group]);
            }
            _ => out.push(character),
        }
    }
    Some(())
}

/// Each match, given a search from a place. As in Java, an empty one may follow another at once.
fn successive<T>(
    text: &str,
    search: impl Fn(usize) -> Option<T>,
    whole: impl Fn(&T) -> Range<usize>,
) -> impl Iterator<Item = T> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let found = search(next?)?;
        let (end, is_empty) = (whole(&found).end, whole(&found).is_empty());
        next = if is_empty {
            text[end..].chars().next().map(|skipped| end + skipped.len_utf8())
        } else {
            Some(end)
        };
        Some(found)
    })
}

/// The expression that matches a whole text, or that searches one which ends in `end`.
fn compiled(
    all: &mut HashMap<String, Variants>,
    pattern: &str,
    is_whole: bool,
    end: &'static str,
) -> Option<Arc<Pattern>> {
    if all.len() > CACHED {
        all.clear();
    }
    let variants = all.entry_ref(pattern).or_default();
    if let Some((_, known)) = variants.iter().find(|(purpose, _)| *purpose == (is_whole, end)) {
        return Some(known.clone());
    }
    let source = regex_source_before(pattern, end).ok()?;
    // A pattern such as `a)(b` parses only once it is wrapped.
    let plain = Regex::new(&source).ok()?;
    let regex = if is_whole { Regex::new(&format!(r"\A(?:{source})\z")).ok()? } else { plain };
    let compiled = Arc::new(Pattern::new(regex));
    variants.push(((is_whole, end), compiled.clone()));
    Some(compiled)
}

impl<'a> Cx<'a> {
    pub(super) fn with_pattern(
        &self,
        op: Op,
        text: &'a str,
        pattern: &str,
        replacement: Option<&Val<'a>>,
    ) -> Option<Val<'a>> {
        let end = match text {
            "" => pattern.contains('^').then_some("\n"),
            _ => final_break(text).filter(|_| op != Op::Matches && pattern.contains(['$', '^'])),
        };
        let pattern = COMPILED
            .with_borrow_mut(|all| compiled(all, pattern, op == Op::Matches, end.unwrap_or_default()))?;
        match (op, replacement) {
            (Op::Matches, _) if text.is_empty() => Some(Val::Boolean(pattern.find(text, 0).is_some())),
            (Op::Matches, _) => Some(Val::Boolean(pattern.regex.is_match(text))),
            (Op::Split, _) => {
                let (mut pieces, mut start) = (Vec::new(), 0);
                for found in
                    successive(text, |at| pattern.find(text, at), Range::clone).filter(|found| found.end > 0)
                {
                    pieces.push(Val::String(&text[std::mem::replace(&mut start, found.end)..found.start]));
                }
                pieces.push(Val::String(&text[start..]));
                while start > 0 && pieces.pop_if(|last| matches!(last, Val::String(""))).is_some() {}
                Some(self.gathered(Kind::Sequence, &pieces))
            }
            (_, Some(Val::String(replacement))) => {
                let (mut out, mut copied) = (String::new(), 0);
                let whole = |groups: &Captures<'_>| pattern.range(groups, 0).unwrap_or_default();
                let all = successive(text, |at| pattern.captures(text, at), whole);
                for groups in all.take(if op == Op::ReplaceFirst { 1 } else { usize::MAX }) {
                    let found = whole(&groups);
                    out += &text[std::mem::replace(&mut copied, found.end)..found.start];
                    expand(replacement, &pattern, text, &groups, &mut out)
                        .filter(|()| self.admits(out.len()))?;
                }
                Some(self.string(&(out + &text[copied..])))
            }
            _ => None,
        }
    }
}
