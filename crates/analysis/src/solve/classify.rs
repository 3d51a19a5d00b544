//! Classifying terms, after Burgueño, Hilken, Vallecillo and Gogolla: the values of a few terms divide
//! the models into classes, and each class gets one representative.

use super::{Finder, Inputs, Outcome};
use crate::dynamic::{Chain, Model, Program, Query};
use crate::{Error, Result};
use backchain_engine::Value;
use backchain_lang::core::{Expr, Op, Type};

/// The most values of one integer term that get a class of their own.
const VALUES: usize = 16;

/// A Boolean or integer term, on a model or on what a chain makes of it.
#[derive(Clone)]
pub struct Classifier {
    term: Query,
    through: Option<Chain>,
}

/// The models on which each term has one value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Class<M> {
    /// By term. A Boolean one is `false` wherever it is not `true`. `None` stands for every value that has
    /// no class of its own. Such a class is not divided further, so it has no values for the later terms.
    pub values: Vec<Option<Value>>,
    /// Its representative, or why it has none.
    pub outcome: Outcome<M>,
}

impl<M> Class<M> {
    /// Its values, as in `true, 3, other`.
    pub fn label(&self) -> String {
        let values = self.values.iter().map(|value| value.as_ref().map_or("other".into(), Value::to_string));
        Vec::from_iter(values).join(", ")
    }

    /// The same with each model replaced.
    pub fn try_map<N>(self, convert: impl FnOnce(M) -> Result<N>) -> Result<Class<N>> {
        Ok(Class { values: self.values, outcome: self.outcome.try_map(convert)? })
    }
}

impl Classifier {
    /// A term on the models that are found.
    pub fn new(term: &Query) -> Result<Classifier> {
        match term.body.ty() {
            Type::Boolean | Type::Integer => Ok(Classifier { term: term.clone(), through: None }),
            _ => Err(Error::Usage(format!(
                "a classifying term is a Boolean or an Integer, and this is neither: {term}"
            ))),
        }
    }

    /// Its value for a model.
    pub fn value(&self, model: &Model) -> Result<Value> {
        let output = self.through.as_ref().map(|chain| chain.run_lenient(model)).transpose()?;
        let value =
            Program::new(&self.term).evaluate(output.as_ref().map_or(model, |output| &output.model))?;
        Ok(if *self.term.body.ty() == Type::Boolean { Value::Boolean(value.is_true()) } else { value })
    }

    /// The term, with `false` wherever a Boolean one is not `true`.
    pub fn valued(&self) -> Query {
        let body = self.term.body.clone();
        Query {
            body: if *body.ty() == Type::Boolean { body.then(Op::Holds) } else { body },
            ..self.term.clone()
        }
    }

    fn has(&self, value: &Value) -> Expr {
        let term = self.term.body.clone();
        match value {
            Value::Boolean(true) => term,
            Value::Boolean(false) => term.then(Op::Holds).then(Op::Not),
            Value::Invalid => term.then(Op::IsInvalid),
            _ => term.with(Op::Equal, value.expr().unwrap_or_else(Expr::null)),
        }
    }

    fn narrowed(&self, finder: &Finder, test: Expr) -> Result<Finder> {
        let (name, query) = ("a classifying term", Query { body: test, ..self.term.clone() });
        let Some(chain) = &self.through else { return Ok(finder.clone().require(name, &query)) };
        Inputs { chain: chain.clone(), finder: finder.clone() }.reaching(chain.steps().len(), name, &query)
    }

    /// Every class of some terms among a finder's models, with `true` before `false`.
    pub fn classes(finder: &Finder, terms: &[Classifier]) -> Result<Vec<Class<Model>>> {
        let Some((first, rest)) = terms.split_first() else {
            return Ok(vec![Class { values: Vec::new(), outcome: finder.find()? }]);
        };
        let (mut values, mut remainder) = (Vec::new(), None);
        if *first.term.body.ty() == Type::Boolean {
            values = vec![Value::Boolean(true), Value::Boolean(false)];
        }
        while *first.term.body.ty() == Type::Integer && remainder.is_none() {
            let is_new = Expr::all(values.iter().map(|value| first.has(value).then(Op::Holds).then(Op::Not)));
            match first.narrowed(finder, is_new)?.find()? {
                Outcome::Found(model) if values.len() < VALUES => values.push(first.value(&model)?),
                outcome => remainder = Some(Class { values: vec![None], outcome }),
            }
        }
        values.sort_by_key(|value| if let Value::Integer(value) = value { Some(*value) } else { None });
        let mut classes = Vec::new();
        for value in values {
            for mut class in Classifier::classes(&first.narrowed(finder, first.has(&value))?, rest)? {
                class.values.insert(0, Some(value.clone()));
                classes.push(class);
            }
        }
        Ok(classes.into_iter().chain(remainder).collect())
    }
}

impl Inputs {
    /// A classifying term on what the chain makes of the models that are found. The run must succeed.
    pub fn classifier(&self, term: &Query) -> Result<Classifier> {
        Ok(Classifier { through: Some(self.chain.clone()), ..Classifier::new(term)? })
    }
}
