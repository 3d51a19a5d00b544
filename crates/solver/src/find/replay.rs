//! Concrete evaluation, on the solver's models and on a given one.

use super::SolveError;
use super::constants::BUILT;
use super::facts::Origin;
use super::problem::Problem;
use backchain_engine::{FailureKind, Limits, Program, Value};
use backchain_lang::core::{Expr, ExprKind, Query, Side, Type, Variable};
use backchain_model::{Format, Model, ObjId};
use hashbrown::HashMap;

impl super::Finder {
    /// A model as it is once it has been saved and loaded. One of several documents stays as it is.
    pub(super) fn reloaded(&self, model: Model) -> Option<Model> {
        if !self.metamodel.documents.is_empty() {
            return Some(model);
        }
        Model::parse(self.metamodel.schema.clone(), Format::Xmi, &model.to_text(Format::Xmi).ok()?).ok()
    }

    /// Whether a model is within its scopes.
    pub fn is_in_scope(&self, model: &Model) -> bool {
        self.scopes.iter().all(|(class, objects)| objects.contains(&model.instances(*class).len()))
    }
}

impl Problem<'_> {
    /// The strings that the facts work out from each given object. A completion is likely to hold them.
    pub fn built_strings(&self) -> &[String] {
        self.programs.built.get_or_init(|| {
            let Some((partial, _)) = &self.finder.partial else { return Vec::new() };
            let is_built =
                |node: &&Expr| *node.ty() == Type::String && matches!(node.kind(), ExprKind::Op(..));
            let bodies =
                self.nodes().into_iter().filter(is_built).map(|node| (node.free_variables(), node.clone()));
            let (bodies, classes): (Vec<_>, Vec<_>) = bodies
                .filter_map(|(free, node)| match &free[..] {
                    [only] if let Type::Object(Side::Source, Some(class)) = only.ty => {
                        Some(((free, node), class))
                    }
                    _ => None,
                })
                .unzip();
            let mut strings = Vec::new();
            _ = Program::several(&self.query, &bodies).limited(Limits::SMALL).with(
                partial,
                None,
                |evaluator| {
                    for (index, &class) in classes.iter().enumerate() {
                        for &object in partial.instances(class).iter().take(BUILT) {
                            if let Ok(Value::String(text)) =
                                evaluator.value(index, &[Value::Object(Side::Source, object)])
                                && strings.len() < BUILT
                                && !strings.contains(&text)
                            {
                                strings.push(text);
                            }
                        }
                    }
                },
            );
            strings
        })
    }

    /// Those of some facts, given or in the background, that a decoded model breaks. The given objects are
    /// its first. A fact that runs out of resources is the last that is tried.
    pub fn broken(&self, model: &Model, facts: &[usize]) -> Vec<usize> {
        if facts.is_empty() {
            return Vec::new();
        }
        let (program, arguments) = self.programs.facts.get_or_init(|| {
            let given = self.finder.partial.iter().flat_map(|(partial, _)| partial.document_order());
            let objects: HashMap<&Variable, Value> = (given.zip(0..))
                .map(|(object, id)| (&self.given[object.index()], Value::Object(Side::Source, ObjId(id))))
                .collect();
            let bodies = self.facts.iter().zip(&self.is_background).map(|(fact, &is_background)| {
                let is_wanted = is_background || fact.origin == Origin::Given;
                let body = if is_wanted { fact.expr.clone() } else { Expr::null() };
                (body.free_variables(), body)
            });
            let bodies: Vec<_> = bodies.collect();
            let named =
                bodies.iter().map(|(free, _)| free.iter().map(|each| objects[each].clone()).collect());
            (Program::several(&self.query, &bodies).limited(Limits::SMALL), named.collect())
        });
        let mut broken = Vec::new();
        _ = program.with(model, None, |evaluator| {
            facts.iter().try_for_each(|&fact| {
                let value = evaluator.value(fact, &arguments[fact]);
                broken.extend((!value.as_ref().is_ok_and(Value::is_true)).then_some(fact));
                value.map(drop)
            })
        });
        broken
    }

    /// The model as it is once it has been saved and loaded, if it then is all that it should be.
    pub fn replay(&self, model: Model) -> Result<Option<Model>, SolveError> {
        let given = (0..self.facts.len()).filter(|&index| self.facts[index].origin == Origin::Given);
        if model.len() < self.given.len() || !self.broken(&model, &Vec::from_iter(given)).is_empty() {
            return Ok(None);
        }
        let program = self.programs.whole.get_or_init(|| {
            let invariants = self.finder.metamodel.invariants.iter().map(|invariant| invariant.for_all());
            let body = Expr::all(invariants.chain([self.query.body.clone()]));
            Program::new(&Query { body, ..self.query.clone() }.pruned()).limited(Limits::REPLAY)
        });
        let Some(model) = self.finder.reloaded(model) else { return Ok(None) };
        let is_in_scope = self.finder.is_in_scope(&model);
        match program.holds(&model).map(|holds| holds && is_in_scope && model.breaches().is_empty()) {
            Err(failure) if failure.kind == FailureKind::Setup => Err(failure.into()),
            verdict => Ok((verdict == Ok(true)
                && self.finder.confirm.as_ref().is_none_or(|confirm| confirm(&model, Limits::REPLAY)))
            .then_some(model)),
        }
    }
}
