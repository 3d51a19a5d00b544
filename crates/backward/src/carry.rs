//! Carries a constraint through a chain, one step at a time.

use crate::budget::{Budget, Obstacle, Unsupported};
use crate::simplify::{Assume, Conjunct, conjunction, polished, simplified_with, untagged};
use crate::translate::{Check, Departures, Fault, Translator, Variant, variable_name};
use crate::{Apart, Recursion};
use backchain_lang::core::{
    Expr, ExprKind, Imperative, Metamodel, Name, Op, Place, Query, RuleSet, Side, Type,
};
use hashbrown::HashSet;
use std::collections::BTreeSet;

/// With more obligations than this, each gets a smaller budget for its simplification.
const FEW: usize = 500;

/// The backward translation through some steps, each of which reads what the one before makes. Their
/// parameters have been replaced by values.
#[derive(Clone, Copy)]
pub struct Backward<'a> {
    source: &'a Metamodel,
    steps: &'a [RuleSet],
    simplifies: bool,
    /// Whether it says that the run succeeds.
    has_checks: bool,
    must_stop: &'a (dyn Fn() -> bool + Sync),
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
    conjuncts: Vec<Conjunct>,
    /// The invariants of the input, once the constraint is on that.
    invariants: Vec<Expr>,
    /// The names of the parts of tuples, which new ones must not have.
    parts: HashSet<Name>,
    /// The names of the parts of each of the user's tuples.
    shapes: BTreeSet<Vec<Name>>,
}

impl Carried {
    fn new(query: Query) -> Carried {
        Carried {
            query,
            conjuncts: Vec::new(),
            invariants: Vec::new(),
            parts: HashSet::new(),
            shapes: BTreeSet::new(),
        }
    }

    /// An empty one, for what is said of one step on its own input.
    fn before(step: &RuleSet) -> Carried {
        Carried::new(Query {
            target: Some(step.target.schema.clone()),
            ..Query::new(step.source.schema.clone(), Expr::null())
        })
    }

    fn note_tuples<'e>(&mut self, nodes: impl Iterator<Item = &'e Expr>) {
        for node in nodes {
            match (node.kind(), node.ty().innermost()) {
                (ExprKind::Part(_, name), _) => _ = self.parts.insert(name.clone()),
                (ExprKind::Is(_, test), _) => self.note_parts(&test.ty),
                (ExprKind::Cast(_, ty), _) => self.note_parts(ty),
                (ExprKind::Tuple(_) | ExprKind::Op(Op::Product, _), Type::Tuple(parts)) => {
                    let names = parts.iter().map(|(name, _)| name.clone());
                    self.parts.extend(names.clone());
                    self.shapes.insert(names.collect());
                }
                _ => {}
            }
        }
    }

    /// No target object may pass for a tuple of a type that is tested.
    fn note_parts(&mut self, ty: &Type) {
        match ty {
            Type::Collection(_, element) => self.note_parts(element),
            Type::Map(key, value) => [key, value].into_iter().for_each(|ty| self.note_parts(ty)),
            Type::Tuple(parts) => {
                for (name, part) in parts.iter() {
                    self.parts.insert(name.clone());
                    self.note_parts(part);
                }
            }
            _ => {}
        }
    }

    /// What the names of a step's parts end in, so that none of them is in use: its name if it is
    /// not the first, where that will do.
    fn suffix(&mut self, step: &RuleSet, number: usize) -> String {
        let lists = step.module.rules.iter().map(|rule| &rule.variables);
        let variables = lists.flat_map(|all| (0..all.len()).map(|index| variable_name(all, index)));
        let names =
            Vec::from_iter(variables.chain(["tag", "of", "path", "element", "position"].map(String::from)));
        let own = format!("_{}", step.module.name.replace(|each: char| !each.is_ascii_alphanumeric(), ""));
        let numbered = (number.max(2)..).map(|number| format!("{own}_{number}"));
        let mut suffixes = (number == 1).then(String::new).into_iter().chain([own.clone()]).chain(numbered);
        let suffix = suffixes
            .find(|suffix| names.iter().all(|name| !self.parts.contains(&*format!("{name}{suffix}"))))
            .unwrap_or_default();
        self.parts.extend(names.iter().map(|name| format!("{name}{suffix}").into()));
        suffix
    }

    /// The conjuncts that pass a test, as one.
    fn all(&self, test: impl Fn(&Conjunct) -> bool) -> Expr {
        let bodies = self.conjuncts.iter().filter(|each| test(each)).map(|each| each.body.clone());
        let is_false = bodies.clone().any(|body| body == Expr::boolean(false));
        if is_false { Expr::boolean(false) } else { Expr::all(bodies) }
    }
}

impl<'a> Backward<'a> {
    /// The translation through steps, of which there may be none, to a model of `source`. Its results
    /// are exact on the models that conform to `source` and satisfy its invariants.
    pub fn new(source: &'a Metamodel, steps: &'a [RuleSet]) -> Self {
        Backward { source, steps, simplifies: true, has_checks: true, must_stop: &|| false }
    }

    /// The same, leaving every tag in.
    pub fn unsimplified(self) -> Self {
        Backward { simplifies: false, ..self }
    }

    /// The same, ending with [`Obstacle::Stopped`](crate::Obstacle::Stopped) once a function says so,
    /// which is asked often.
    pub fn until(self, must_stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Backward { must_stop, ..self }
    }

    /// The constraint that holds of a conforming input exactly if the run succeeds and `post` holds, as long
    /// as every recursion ends. That is on the last step's output, or on the input as its source and the output
    /// as its target.
    pub fn precondition(&self, post: &Query) -> Result<Query, Unsupported> {
        let carried = self.carry(post, None)?;
        Ok(self.finished(carried.all(|_| true), &carried))
    }

    /// The [precondition](Self::precondition), with what the postcondition asks apart from that the run succeeds.
    pub fn apart(&self, post: &Query) -> Result<Apart, Unsupported> {
        Ok(self.parts(&self.carry(post, None)?))
    }

    /// The [requirement](Apart::requirement) alone, which is far less work.
    pub fn requirement(&self, post: &Query) -> Result<Query, Unsupported> {
        Backward { has_checks: false, ..*self }.precondition(post)
    }

    /// The [parts](Self::apart) for a reader, which takes more work to be rid of a single step's tags. Unless it is for a `liberal`
    /// precondition, a run that succeeds is one whose recursions end, as in the [total one](Self::total_precondition).
    pub fn readable(&self, post: &Query, liberal: bool) -> Result<Apart, Unsupported> {
        let mut carried = self.carry(post, None)?;
        if self.steps.len() == 1 && self.simplifies {
            let (conjuncts, tag) =
                (std::mem::take(&mut carried.conjuncts), |part: &str| part.starts_with("tag"));
            carried.conjuncts = untagged(&carried.query, &carried.invariants, conjuncts, &tag);
        }
        let apart = self.parts(&carried);
        Ok(if liberal { apart } else { Apart { succeeds: self.ending(post, apart.succeeds)?, ..apart } })
    }

    fn parts(&self, carried: &Carried) -> Apart {
        let [succeeds, requirement] = [false, true]
            .map(|is_asked| self.finished(carried.all(|each| each.is_asked == is_asked), carried));
        Apart { requirement, succeeds }
    }

    /// The [precondition](Self::precondition), and that every recursion of the run and of `post` ends. Where one
    /// does not, this is false or its evaluation never ends either.
    pub fn total_precondition(&self, post: &Query) -> Result<Query, Unsupported> {
        self.ending(post, self.precondition(post)?)
    }

    /// That every recursion of the run and of `post` ends, and then a constraint.
    fn ending(&self, post: &Query, rest: Query) -> Result<Query, Unsupported> {
        let (mut conjuncts, budget) = (Vec::new(), Budget::new(self.must_stop));
        let through = |steps: usize, ends: &Query| {
            let carried =
                Backward { steps: &self.steps[..steps], ..self.unsimplified() }.carry(ends, None)?;
            Ok::<_, Unsupported>(carried.query.with_body(carried.all(|each| each.is_asked)))
        };
        for (index, step) in self.steps.iter().enumerate() {
            let doubtful = Recursion::of_step(step);
            if !doubtful.is_empty() {
                let (mut carried, source) = (Carried::before(step), &step.source.schema);
                let (ends, _) = translate(&mut carried, step, 0, source, &budget, |translator| {
                    translator.ends(&doubtful)
                })?;
                conjuncts.push(through(index, &Query { target: None, ..carried.query.with_body(ends) })?);
            }
        }
        if !Recursion::of_query(post).is_empty() {
            conjuncts.push(through(self.steps.len(), post)?);
        }
        // These come first, since the rest may list the calls of a lazy rule, which are then without end.
        let ending =
            conjuncts.into_iter().rev().map(|ends| Query { body: ends.body.clone().then(Op::Holds), ..ends });
        Ok(ending.fold(rest, |rest, ends| ends.and(&rest)))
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
        let carried = self.carry(post, None)?;
        let [succeeds, asked] = [false, true].map(|is_asked| carried.all(|each| each.is_asked == is_asked));
        Ok(self.finished(succeeds.then(Op::Holds).with(Op::Implies, asked), &carried))
    }

    /// The obligations of one step, on its own input. Those of the kinds that fail a run come first.
    pub fn obligations(step: &RuleSet) -> Result<Vec<Obligation>, Unsupported> {
        Backward::obligations_until(step, &|| false)
    }

    /// The [obligations](Self::obligations) of one step, with a way to stop as in [`Self::until`].
    pub fn obligations_until(
        step: &RuleSet,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<Vec<Obligation>, Unsupported> {
        let budget = Budget::new(must_stop);
        let (mut carried, source) = (Carried::before(step), &step.source.schema);
        let (checks, _) = translate(&mut carried, step, 0, source, &budget, |translator| {
            [translator.checks(), translator.warnings()].concat()
        })?;
        carried.query.target = None;
        let are_few = checks.len() <= FEW;
        let obligations = checks.into_iter().map(|Check { fault, place, description, body }| {
            let constraint = simplified_with(&carried.query.with_body(body), Assume::Structure, are_few);
            // The nodes are mostly shared, but each obligation has its own list of definitions.
            budget.spend(constraint.body.size() + constraint.defs.0.len());
            budget.outcome(step).map(|()| Obligation { fault, place, description, constraint })
        });
        obligations.collect()
    }

    /// The ways in which a variant of a step may fail, or have other links. `None` if either has no translation.
    pub fn departures(step: &RuleSet, variant: &Variant<'_>) -> Option<Departures> {
        let (mut carried, budget) = (Carried::before(step), Budget::new(&|| false));
        let ((bodies, are_complete), _) =
            translate(&mut carried, step, 0, &step.source.schema, &budget, |translator| {
                translator.departures(variant)
            })
            .ok()?;
        carried.query.target = None;
        Some(Departures { query: carried.query, bodies, are_complete })
    }

    fn finished(&self, body: Expr, carried: &Carried) -> Query {
        let query = Query { body, ..carried.query.clone() };
        if self.simplifies && !self.steps.is_empty() {
            polished(query, &carried.invariants, Assume::Conformance)
        } else {
            query.pruned()
        }
    }

    fn carry(&self, post: &Query, mut stages: Option<&mut Vec<Stage>>) -> Result<Carried, Unsupported> {
        let is_placed = post.target.is_some() || self.steps.is_empty();
        let mut carried =
            Carried::new(if is_placed { post.clone() } else { post.on_target(self.source.schema.clone()) });
        // The postcondition's own schema may have lower bounds that these inputs need not meet.
        carried.query.source = self.source.schema.clone();
        carried.conjuncts.push(Conjunct::new(carried.query.body.clone(), true));
        carried.note_tuples(post.nodes());
        let budget = Budget::new(self.must_stop);
        for (index, step) in self.steps.iter().enumerate().rev() {
            let mut later = std::mem::take(&mut carried.conjuncts);
            let (checks, shaped_by) =
                translate(&mut carried, step, index, &post.source, &budget, |translator| {
                    translator.definitions(later.iter_mut().flat_map(Conjunct::forms).map(|form| &*form));
                    later
                        .iter_mut()
                        .flat_map(Conjunct::forms)
                        .for_each(|form| *form = translator.constraint(form));
                    let shaping = translator.shaping.clone();
                    let checks = if self.has_checks { translator.checks() } else { Vec::new() };
                    translator.shaping = shaping;
                    checks
                })?;
            carried.conjuncts =
                checks.into_iter().map(|check| Conjunct::new(check.body, false)).chain(later).collect();
            carried.query.target = (index > 0).then(|| step.source.schema.clone());
            if self.simplifies {
                self.simplify(&mut carried, index == 0);
            }
            budget.outcome(step)?;
            if let Some(stages) = &mut stages {
                let whole = carried.query.with_body(carried.all(|_| true));
                let constraint = whole.on_one_side(side_of_input(index)).unwrap_or(whole);
                stages.push(Stage { step: step.module.name.clone(), constraint, shaped_by });
            }
        }
        Ok(carried)
    }

    fn simplify(&self, carried: &mut Carried, is_at_input: bool) {
        if is_at_input {
            let moved = carried.query.defs.absorb(&self.source.defs);
            carried.invariants =
                self.source.invariants.iter().map(|each| each.for_all().map_calls(&moved)).collect();
        }
        let conjuncts = std::mem::take(&mut carried.conjuncts);
        carried.conjuncts =
            conjunction(&carried.query, &carried.invariants, conjuncts, Assume::Conformance, self.must_stop);
    }
}

/// The side that the input of the step at an index is on, in the constraint before that step.
fn side_of_input(index: usize) -> Side {
    if index == 0 { Side::Source } else { Side::Target }
}

/// Lets a function translate through the step at an index, and adds the definitions that it needs.
/// Also gives the rules and bindings that it read. `asked` is the postcondition's source.
fn translate<T>(
    carried: &mut Carried,
    step: &RuleSet,
    index: usize,
    asked: &backchain_model::Schema,
    budget: &Budget<'_>,
    work: impl FnOnce(&mut Translator<'_>) -> T,
) -> Result<(T, Vec<(String, Place)>), Unsupported> {
    if let Some(Imperative { construct, place, .. }) = &step.module.imperative {
        budget.end(Obstacle::Construct, &format!("it runs as statements, because of {construct} ({place})"));
        budget.outcome(step)?;
    }
    carried.note_tuples(step.module.expressions().flat_map(Expr::nodes));
    let (suffix, defs) = (carried.suffix(step, index + 1), std::mem::take(&mut carried.query.defs));
    let mut translator =
        Translator::new(step, asked, side_of_input(index), defs, suffix, &carried.shapes, budget);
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
    budget.outcome(step).map(|()| (result, shaped_by.collect()))
}
