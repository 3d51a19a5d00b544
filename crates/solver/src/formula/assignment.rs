//! Reads the values of terms from one of Z3's models.

use super::{Function, Head, Sort, Strings, TRUE, Term, Terms, Writer};
use backchain_lang::core::Name;
use hashbrown::HashMap;
use z3::ast::{Bool, Dynamic};

/// Values for the constants of a formula.
pub struct Assignment {
    model: z3::Model,
    strings: Strings,
    literals: Vec<Name>,
    values: HashMap<Term, Term>,
    /// The string that each of Z3's values stands for, where those are no strings.
    names: HashMap<String, Name>,
    /// What a string constant should be called, if nothing else decides.
    pub hints: HashMap<Term, Name>,
}

impl Assignment {
    pub(super) fn new(model: z3::Model, writer: &Writer) -> Assignment {
        Assignment {
            model,
            strings: writer.strings,
            literals: writer.literals.clone(),
            values: HashMap::new(),
            names: HashMap::new(),
            hints: HashMap::new(),
        }
    }

    pub(super) fn takes_as_true(&self, quantifier: Term) -> bool {
        self.model
            .get_const_interp(&Bool::new_const(format!("t{}", quantifier.0)))
            .and_then(|value| value.as_bool())
            == Some(true)
    }

    pub fn holds(&mut self, terms: &mut Terms, term: Term) -> bool {
        self.value(terms, term) == TRUE
    }

    /// The value of a term, as a constant. An operation that does not fold stays a term of constants.
    pub fn value(&mut self, terms: &mut Terms, term: Term) -> Term {
        if let Some(&known) = self.values.get(&term) {
            return known;
        }
        let value = match terms[term].head {
            _ if terms.is_constant(term) => return term,
            Head::Apply(function) => self.constant(terms, term, function),
            Head::Exists => Term::from(self.takes_as_true(term)),
            _ => {
                let operands: Vec<Term> = terms[term]
                    .operands
                    .clone()
                    .iter()
                    .map(|&operand| backchain_lang::core::deeper(|| self.value(terms, operand)))
                    .collect();
                terms.rebuilt(term, &operands)
            }
        };
        self.values.insert(term, value);
        value
    }

    fn raw(&self, name: String, sort: Sort) -> Option<Dynamic> {
        let sort = match (sort, self.strings) {
            (Sort::Bool, _) => z3::Sort::bool(),
            (Sort::Int, _) => z3::Sort::int(),
            (Sort::Real, _) | (Sort::Text, Strings::Ranks) => z3::Sort::real(),
            (Sort::Text, Strings::Theory) => z3::Sort::string(),
            _ => z3::Sort::uninterpreted("Text".into()),
        };
        self.model.get_const_interp(&Dynamic::new_const(name, &sort))
    }

    fn constant(&mut self, terms: &mut Terms, term: Term, function: Function) -> Term {
        let (sort, range) = (terms[term].sort, terms[term].range);
        let raw = self.raw(Writer::function_name(terms, function), sort);
        match sort {
            Sort::Int => {
                terms.int(raw.and_then(|raw| raw.as_int()?.as_i128()).unwrap_or(0.clamp(range.0, range.1)))
            }
            Sort::Real => terms.real(raw.and_then(|raw| real(&raw)).unwrap_or(0.0)),
            Sort::Text => {
                let text = self.text(terms, term, raw);
                terms.text(text)
            }
            _ => Term::from(raw.and_then(|raw| raw.as_bool()?.as_bool()) == Some(true)),
        }
    }

    fn text(&mut self, terms: &Terms, term: Term, raw: Option<Dynamic>) -> Name {
        let hint = self.hints.get(&term).cloned().unwrap_or_else(|| "text".into());
        let Some(raw) = raw else { return hint };
        if self.strings == Strings::Theory {
            return unescaped(&raw.as_string().and_then(|text| text.as_string()).unwrap_or_default()).into();
        } else if self.names.is_empty() {
            self.name_known(terms);
        }
        let is_free = |name: &Name| {
            self.literals.binary_search(name).is_err() && !self.names.values().any(|other| other == name)
        };
        let key = raw.to_string();
        let name = self.names.get(&key).cloned().or_else(|| {
            std::iter::once(hint.clone())
                .chain((2..).map(|number| format!("{hint}_{number}").into()))
                .find(is_free)
        });
        self.names.entry(key).or_insert(name.unwrap_or_default()).clone()
    }

    /// Names the values of the literals, and if strings are ranks, all the others to suit their order.
    fn name_known(&mut self, terms: &Terms) {
        if self.strings == Strings::Atoms {
            let known = self.literals.iter().enumerate().filter_map(|(index, literal)| {
                Some((self.raw(format!("s{index}"), Sort::Text)?.to_string(), literal.clone()))
            });
            return self.names = known.collect();
        }
        let functions = (0..terms.functions.len() as u32)
            .map(Function)
            .filter(|function| terms.functions[function.0 as usize].sort == Sort::Text);
        let mut ranks: Vec<(f64, String)> = functions
            .filter_map(|function| self.raw(Writer::function_name(terms, function), Sort::Text))
            .filter_map(|raw| Some((real(&raw)?, raw.to_string())))
            .collect();
        ranks.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranks.dedup();
        let gap = |rank: f64| (rank.ceil().max(0.0) as usize).min(self.literals.len());
        for group in ranks.chunk_by(|a, b| gap(a.0) == gap(b.0)) {
            let above = self.literals.get(gap(group[0].0));
            let below = gap(group[0].0).checked_sub(1).map_or("", |index| &self.literals[index]);
            let width = group.len().to_string().len();
            let stems = [
                "name".to_owned(),
                format!("{below}a"),
                format!("{below}0"),
                format!("{below} "),
                format!("{below}\t"),
            ];
            let stem = stems
                .iter()
                .find(|stem| {
                    stem.as_str() > below && above.is_none_or(|above| format!("{stem}:").as_str() < &**above)
                })
                .unwrap_or(&stems[4]);
            for (number, (rank, key)) in group.iter().enumerate() {
                let literal = above.filter(|_| *rank == gap(*rank) as f64);
                self.names.insert(
                    key.clone(),
                    literal.cloned().unwrap_or_else(|| format!("{stem}{:0width$}", number + 1).into()),
                );
            }
        }
    }
}

fn real(raw: &Dynamic) -> Option<f64> {
    let real = raw.as_real()?;
    let exact =
        real.as_rational().filter(|(above, below)| above.unsigned_abs().max(below.unsigned_abs()) < 1 << 53);
    exact
        .map(|(above, below)| above as f64 / below as f64)
        .or_else(|| real.approx(340).trim_end_matches('?').parse().ok())
        .filter(|value: &f64| value.is_finite())
}

/// A string as Z3 prints it, in which `\u{..}` is a character.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split("\\u{");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        match piece.split_once('}').and_then(|(code, rest)| Some((u32::from_str_radix(code, 16).ok()?, rest)))
        {
            Some((code, rest)) => format!("{text}{}{rest}", char::from_u32(code).unwrap_or('\u{e000}')),
            None => format!("{text}\\u{{{piece}"),
        }
    })
}
