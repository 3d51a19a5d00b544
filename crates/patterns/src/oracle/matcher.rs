//! Matches one pattern at one place. It backtracks, but enters no state twice, so its time is at most
//! the product of the lengths of the pattern and the code, for each way to bind the pattern's names.

use super::code::Code;
use super::pattern::{Instruction, Pattern, Segment};
use crate::expand::{Binding, Section};
use hashbrown::{HashMap, HashSet};
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::{Anchored, MatchKind, util::start};
use std::ops::Range;

/// The most states with names bound that one attempt may enter. Names alone could make it exponential.
pub const MAX_BOUND_STATES: usize = 1 << 20;

/// The lazy automaton of a regular expression, which finds every end of a match.
pub fn automaton(regex: &str) -> Result<DFA, String> {
    let config = DFA::config().match_kind(MatchKind::All);
    DFA::builder().configure(config).build(regex).map_err(|error| {
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        cause.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").into()
    })
}

pub struct Regexes(Vec<Option<(DFA, Cache)>>);

impl Regexes {
    pub fn new(regexes: &[String]) -> Regexes {
        let with_cache = |dfa: DFA| (dfa.clone(), dfa.create_cache());
        Regexes(regexes.iter().map(|regex| automaton(regex).ok().map(with_cache)).collect())
    }

    /// The lengths of the prefixes of a text that a regular expression matches, shortest first.
    fn lengths(&mut self, regex: usize, text: &str) -> Vec<usize> {
        let (mut lengths, Some((dfa, cache))) = (Vec::new(), &mut self.0[regex]) else { return Vec::new() };
        let mut state = dfa.start_state(cache, &start::Config::new().anchored(Anchored::Yes)).ok();
        // The automaton reports a match one byte late.
        for (length, byte) in text.bytes().map(Some).chain([None]).enumerate() {
            let Some(now) = state.filter(|state| !state.is_dead()) else { break };
            state = match byte {
                Some(byte) => dfa.next_state(cache, now, byte).ok(),
                None => dfa.next_eoi_state(cache, now).ok(),
            };
            lengths.extend(state.is_some_and(|state| state.is_match()).then_some(length));
        }
        lengths
    }
}

pub struct Match<'i> {
    pub tokens: Range<usize>,
    pub bound: Vec<(&'i Binding, String)>,
    pub sections: Vec<(&'i Section, Range<usize>)>,
}

pub enum Mismatch {
    /// The furthest instruction that failed, and the token that it failed on.
    At(usize, usize),
    TooAmbiguous,
}

/// Where a pattern is tried.
pub struct Target<'m> {
    pub code: &'m Code<'m>,
    /// The index of the first token that may not be matched.
    pub end: usize,
    /// Whether the match must reach `end`.
    pub is_whole: bool,
    /// By token, whether another pattern has it; empty if that does not matter.
    pub taken: &'m [bool],
}

#[derive(Clone, Copy)]
struct Thread {
    instruction: usize,
    token: usize,
    /// The last of its bindings and of its boundaries.
    names: Option<usize>,
    boundaries: Option<usize>,
}

struct Attempt<'m, 'i> {
    pattern: &'m Pattern<'i>,
    target: &'m Target<'m>,
    regexes: &'m mut Regexes,
    pending: Vec<Thread>,
    seen: HashSet<(usize, usize, Option<usize>)>,
    bound_states: usize,
    /// Lists that share their tails: each entry has the index of the one before.
    names: Vec<(Option<usize>, &'i Binding, &'m str)>,
    known_names: HashMap<(Option<usize>, &'i Binding, &'m str), usize>,
    boundaries: Vec<(Option<usize>, &'i Section, usize)>,
}

impl<'i> Pattern<'i> {
    pub fn match_at(
        &self,
        target: &Target<'_>,
        start: usize,
        regexes: &mut Regexes,
    ) -> Result<Match<'i>, Mismatch> {
        let (pending, seen, names, known_names, boundaries) = Default::default();
        let mut attempt = Attempt {
            pattern: self,
            target,
            regexes,
            pending,
            seen,
            bound_states: 0,
            names,
            known_names,
            boundaries,
        };
        let mut next = Some(Thread { instruction: 0, token: start, names: None, boundaries: None });
        let mut furthest = None;
        while let Some(thread) = next.or_else(|| attempt.pending.pop()) {
            if thread.instruction == self.instructions.len()
                && (!target.is_whole || thread.token == target.end)
            {
                return Ok(attempt.finish(start, thread));
            } else if attempt.bound_states > MAX_BOUND_STATES {
                return Err(Mismatch::TooAmbiguous);
            }
            next = attempt.advance(thread);
            if next.is_none() && furthest.is_none_or(|(instruction, _)| thread.instruction > instruction) {
                furthest = Some((thread.instruction, thread.token));
            }
        }
        let (instruction, token) = furthest.unwrap_or((0, start));
        Err(Mismatch::At(instruction, token))
    }
}

impl<'m, 'i> Attempt<'m, 'i> {
    fn is_free(&self, token: usize) -> bool {
        token < self.target.end && self.target.taken.get(token) != Some(&true)
    }

    fn enter(&mut self, thread: Thread) -> Option<()> {
        self.bound_states += usize::from(thread.names.is_some());
        self.seen.insert((thread.instruction, thread.token, thread.names)).then_some(())
    }

    /// The thread after one instruction, unless that fails. Its alternatives are left pending, to backtrack to.
    fn advance(&mut self, thread: Thread) -> Option<Thread> {
        let (code, next) = (self.target.code, Thread { instruction: thread.instruction + 1, ..thread });
        let reads = |text: &str| {
            (self.is_free(thread.token) && code.token(thread.token) == text)
                .then_some(Thread { token: thread.token + 1, ..next })
        };
        match self.pattern.instructions.get(thread.instruction)? {
            Instruction::Token(token) => reads(&self.pattern.text[token.clone()]),
            Instruction::DirectiveEnd => reads("\n"),
            Instruction::Comment(text) => code.has_comment_before(thread.token, text).then_some(next),
            Instruction::Jump(instruction) => Some(Thread { instruction: *instruction, ..thread }),
            Instruction::Fork(instruction) => {
                self.enter(thread)?;
                self.pending.push(Thread { instruction: *instruction, ..thread });
                Some(next)
            }
            Instruction::Anything => {
                self.enter(thread)?;
                let last = code.tokens.get(thread.token).map(|token| token.partner);
                let last = last.filter(|last| (thread.token..self.target.end).contains(last));
                self.pending.extend(last.map(|last| Thread { token: last + 1, ..thread }));
                Some(next)
            }
            Instruction::Boundary(section) => {
                if code.is_exact && section.is_lines && !code.is_start(thread.token) {
                    return None;
                }
                self.boundaries.push((thread.boundaries, section, thread.token));
                Some(Thread { boundaries: Some(self.boundaries.len() - 1), ..next })
            }
            Instruction::Spelled(segments) => {
                self.enter(thread)?;
                let before = self.pending.len();
                self.spell(segments, next);
                (self.pending.len() > before).then(|| self.pending.pop()).flatten()
            }
        }
    }

    fn lookup(&self, names: Option<usize>, name: &Binding) -> Option<&'m str> {
        let mut entries =
            std::iter::successors(names, |&entry| self.names[entry].0).map(|entry| self.names[entry]);
        entries.find(|entry| entry.1 == name).map(|entry| entry.2)
    }

    fn bind(&mut self, entry: (Option<usize>, &'i Binding, &'m str)) -> usize {
        self.bound_states += 1;
        *self.known_names.entry(entry).or_insert_with(|| {
            self.names.push(entry);
            self.names.len() - 1
        })
    }

    /// Leaves pending a thread for each way in which whole tokens spell some segments, longest last.
    fn spell(&mut self, segments: &[Segment<'i>], next: Thread) {
        let code = self.target.code;
        let tokens = code.tokens.get(next.token..self.target.end).unwrap_or_default();
        let start = tokens.first().map_or(0, |first| first.joined.start);
        let text = &code.joined[..tokens.last().map_or(0, |last| last.joined.end)];
        let mut ways = vec![(start, next.names)];
        for segment in segments {
            for (at, names) in std::mem::take(&mut ways) {
                let (known, regex, name) = match segment {
                    Segment::Text(range) => (Some(&self.pattern.text[range.clone()]), None, None),
                    Segment::Regex(regex) => (None, Some(*regex), None),
                    Segment::Name(name, regex) => (self.lookup(names, name), *regex, Some(*name)),
                };
                if let Some(known) = known {
                    ways.extend(text[at..].starts_with(known).then_some((at + known.len(), names)));
                } else if let Some(regex) = regex.filter(|_| self.bound_states <= MAX_BOUND_STATES) {
                    for end in self.regexes.lengths(regex, &text[at..]).into_iter().map(|length| at + length)
                    {
                        ways.push((end, name.map(|name| self.bind((names, name, &text[at..end]))).or(names)));
                    }
                }
            }
            ways.sort_unstable();
            ways.dedup();
        }
        let (mut count, mut reached) = (0, start);
        for (end, names) in ways {
            while reached < end && self.is_free(next.token + count) {
                (count, reached) = (count + 1, tokens[count].joined.end);
            }
            self.pending.extend((reached == end).then_some(Thread {
                token: next.token + count,
                names,
                ..next
            }));
        }
    }

    fn finish(&self, start: usize, thread: Thread) -> Match<'i> {
        let names =
            std::iter::successors(thread.names, |&entry| self.names[entry].0).map(|entry| self.names[entry]);
        let boundaries: Vec<_> = std::iter::successors(thread.boundaries, |&entry| self.boundaries[entry].0)
            .map(|entry| self.boundaries[entry])
            .collect();
        Match {
            tokens: start..thread.token,
            bound: names.map(|(_, name, text)| (name, text.into())).collect(),
            sections: boundaries.chunks(2).rev().map(|ends| (ends[0].1, ends[1].2..ends[0].2)).collect(),
        }
    }
}
