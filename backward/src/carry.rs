//! Carries a constraint through a chain, one step at a time.

use crate::simplify::{Assume, Effort, conjunction, polished};
use crate::translate::{Check, Fault, Translator, Unsupported};
use backchain_lang::core::{Expr, ExprKind, Metamodel, Name, Op, Place, Query, Side, Transformation, Type};
use hashbrown::HashSet;

/// The backward translation through some steps, each of which reads what the one before makes. Their
/// parameters have been replaced by values.
#[derive(Clone, Copy)]
pub struct Backward<'a> {
    source: &'a Metamodel,
    steps: &'a [Transformation],
    simplifies: bool,
}

/// A constraint on its way, at the input of one step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stage {
    /// The step.
    pub step: Name,
    /// What must hold of its input.
    pub constraint: Query,
    /// The rules and bindings that shaped it, each with its place.
    pub shaped_by: Vec<(String, Place)>,
}

/// One way in which one part of a step could go wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Obligation {
    /// The way.
    pub fault: Fault,
    /// The part.
    pub place: Place,
    /// What goes wrong.
    pub description: String,
    /// A constraint on the step's input that holds if it does not. It has that meaning wherever the
    /// earlier obligations of the step hold.
    pub constraint: Query,
}

/// A conjunction on the chain's input, which is the source, and on the model after some step.
struct Carried {
    /// The definitions. The body is not used.
    query: Query,
    /// Each conjunct, and how much simplifying it is worth.
    conjuncts: Vec<(Expr, Effort)>,
    /// The names of the parts of tuples, which new ones must not have.
    parts: HashSet<Name>,
    has_tuples: bool,
}

impl Carried {
    fn note_tuples<'e>(&mut self, exprs: impl Iterator<Item = &'e Expr>) {
        for node in exprs.flat_map(Expr::nodes) {
            match node.kind() {
                ExprKind::Part(_, name) => _ = self.parts.insert(name.clone()),
                ExprKind::Tuple(parts) => self.parts.extend(parts.iter().map(|(name, _)| name.clone())),
                _ => {}
            }
            let is_tuple =
                matches!(node.ty(), Type::Tuple(_) | Type::Map(..)) || node.as_op(Op::Product).is_some();
            self.has_tuples |= is_tuple && Translator::may_hold_target(node.ty());
        }
    }

    /// What the names of a step's parts end in, so that none of them is in use.
    fn suffix(&mut self, step: &Transformation) -> String {
        let variables =
            step.module.rules.iter().flat_map(|rule| &rule.variables).map(|variable| &*variable.name);
        let names: Vec<&str> = variables.chain(["tag", "of", "path", "element", "position"]).collect();
        let mut suffixes = std::iter::once(String::new()).chain((2..).map(|number| format!("_{number}")));
        let suffix = suffixes
            .find(|suffix| names.iter().all(|name| !self.parts.contains(&*format!("{name}{suffix}"))))
            .unwrap_or_default();
        self.parts.extend(names.iter().map(|name| format!("{name}{suffix}").into()));
        suffix
    }

    fn whole(&self) -> Query {
        Query {
            body: Expr::all(self.conjuncts.iter().map(|(conjunct, _)| conjunct.clone())),
            ..self.query.clone()
        }
        .pruned()
    }
}

impl<'a> Backward<'a> {
    /// The translation through steps, of which there may be none, to a model of `source`. Its results
    /// are exact on the models that conform to `source` and satisfy its invariants.
    pub fn new(source: &'a Metamodel, steps: &'a [Transformation]) -> Self {
        Backward { source, steps, simplifies: true }
    }

    /// The same, leaving every tag in.
    pub fn unsimplified(self) -> Self {
        Backward { simplifies: false, ..self }
    }

    /// The constraint that holds of a conforming input exactly if the run succeeds and `post` holds.
    /// That is on the last step's output, or on the input as its source and the output as its target.
    pub fn precondition(&self, post: &Query) -> Result<Query, Unsupported> {
        self.carry(post, None)
    }

    /// The [precondition](Self::precondition) as it is at each step, from the last to the first.
    pub fn stages(&self, post: &Query) -> Result<Vec<Stage>, Unsupported> {
        let mut stages = Vec::new();
        self.carry(post, Some(&mut stages)).map(|_| stages)
    }

    /// The constraint that holds of a conforming input exactly if the run succeeds.
    pub fn succeeds(&self) -> Result<Query, Unsupported> {
        self.precondition(&Query::new(
            self.steps.last().map_or(&self.source.schema, |last| &last.target.schema).clone(),
            Expr::boolean(true),
        ))
    }

    /// The constraint that holds of a conforming input exactly if the run fails or `post` holds.
    pub fn liberal(&self, post: &Query) -> Result<Query, Unsupported> {
        let implied = self.succeeds()?.combined(&self.precondition(post)?, |succeeds, pre| {
            succeeds.then(Op::Holds).with(Op::Implies, pre)
        });
        Ok(if self.simplifies { crate::simplified(&implied, Assume::Conformance) } else { implied })
    }

    /// The obligations of one step, on its own input. Those of the kinds that fail a run come first.
    pub fn obligations(step: &Transformation) -> Result<Vec<Obligation>, Unsupported> {
        let query = Query {
            target: Some(step.target.schema.clone()),
            ..Query::new(step.source.schema.clone(), Expr::null())
        };
        let mut carried = Carried { query, conjuncts: Vec::new(), parts: HashSet::new(), has_tuples: false };
        let (checks, _) = translate(&mut carried, step, Side::Source, |translator| {
            [translator.checks(), translator.warnings()].concat()
        })?;
        let obligations = checks.into_iter().map(|Check { fault, place, description, body }| {
            let constraint = Query { body, target: None, ..carried.query.clone() }.pruned();
            Obligation {
                fault,
                place,
                description,
                constraint: crate::simplified(&constraint, Assume::Structure),
            }
        });
        Ok(obligations.collect())
    }

    fn carry(&self, post: &Query, mut stages: Option<&mut Vec<Stage>>) -> Result<Query, Unsupported> {
        if self.steps.is_empty() {
            return Ok(post.clone());
        }
        let query =
            if post.target.is_some() { post.clone() } else { post.on_target(self.source.schema.clone()) };
        let mut carried = Carried {
            conjuncts: vec![(query.body.clone(), Effort::Full)],
            query,
            parts: HashSet::new(),
            has_tuples: false,
        };
        carried.note_tuples(post.defs.0.iter().map(|def| &def.body).chain([&post.body]));
        for (index, step) in self.steps.iter().enumerate().rev() {
            let from = if index == 0 { Side::Source } else { Side::Target };
            let conjuncts = std::mem::take(&mut carried.conjuncts);
            let (conjuncts, shaped_by) = translate(&mut carried, step, from, |translator| {
                translator.definitions(conjuncts.iter().map(|(conjunct, _)| conjunct));
                let asked: Vec<_> = conjuncts
                    .iter()
                    .map(|(conjunct, effort)| (translator.constraint(conjunct), *effort))
                    .collect();
                let shaping = translator.shaping.clone();
                let checks = translator.checks().into_iter().map(|check| (check.body, Effort::First));
                translator.shaping = shaping;
                checks.chain(asked).collect::<Vec<_>>()
            })?;
            carried.query.target = (index > 0).then(|| step.source.schema.clone());
            carried.conjuncts = match self.simplifies {
                true => conjunction(&carried.query, conjuncts, Assume::Conformance),
                false => conjuncts,
            };
            if let Some(stages) = &mut stages {
                let whole = carried.whole();
                let constraint = whole.on_one_side(from).unwrap_or(whole);
                stages.push(Stage { step: step.module.name.clone(), constraint, shaped_by });
            }
        }
        Ok(if self.simplifies { polished(carried.whole(), Assume::Conformance) } else { carried.whole() })
    }
}

/// Lets a function translate through one step, and adds the definitions that it needs. Also gives the
/// rules and bindings that it read.
fn translate<T>(
    carried: &mut Carried,
    step: &Transformation,
    from: Side,
    work: impl FnOnce(&mut Translator<'_>) -> T,
) -> Result<(T, Vec<(String, Place)>), Unsupported> {
    carried.note_tuples(step.module.expressions());
    let (suffix, source) = (carried.suffix(step), carried.query.source.clone());
    let mut translator = Translator::new(
        step,
        &source,
        from,
        std::mem::take(&mut carried.query.defs),
        suffix,
        carried.has_tuples,
    );
    let result = work(&mut translator);
    let mut shaping: Vec<_> = translator.shaping.drain().collect();
    shaping.sort();
    let shaped_by = shaping.into_iter().map(|(id, feature)| {
        let rule = &step.module[id];
        match rule.contributions.iter().find(|each| Some(each.feature) == feature) {
            Some(binding) => (
                format!("the binding of `{}` in `{}`", step.target.schema[binding.feature].name, rule.name),
                binding.place.clone(),
            ),
            None => (format!("the rule `{}`", rule.name), rule.place.clone()),
        }
    });
    carried.query.defs = translator.defs;
    translator.unsupported.map_or(Ok((result, shaped_by.collect())), |reason| {
        Err(Unsupported { step: step.module.name.clone(), reason })
    })
}
