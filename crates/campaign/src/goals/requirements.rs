//! Derives the test requirements of one step from its rules.

use super::callers::callers;
use super::code::{Code, Holder, Located};
use super::reach::{Calls, Probe, fails, holds, measured, not_true, reached};
use super::{grouped, partitions};
use backchain_analysis::dynamic::{Place, Query, Side};
use backchain_lang::core::{Expr, ExprKind, Loop, Op, Type, TypeTest};
use serde::Serialize;

/// The most ranges that one model is asked to have together.
const TOGETHER: usize = 4;

/// A way to derive test requirements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Criterion {
    /// Each class that a rule matches, and each range of each feature that a step reads (AllRanges)
    Ranges,
    /// All the ranges of a feature in one model (AllPartitions)
    Partitions,
    /// Each pair of ranges of two features that a rule reads of its objects
    Combinations,
    /// Each rule fires, and each guard refuses something
    Rules,
    /// Each condition decides its decision, when true and when false (masking MC/DC)
    Conditions,
    /// Each filter passes none, some and all of its elements
    Filters,
    /// Each contract and tract applies, does not apply, applies with each other one, and is broken
    Contracts,
    /// Each code template applies
    Templates,
    /// The constraints, partial models and classifying terms that the user gives
    Given,
}

impl Criterion {
    /// Every criterion.
    pub fn all() -> &'static [Criterion] {
        use Criterion::*;
        &[Ranges, Partitions, Combinations, Rules, Conditions, Filters, Contracts, Templates, Given]
    }
}

/// What meets a requirement.
#[derive(Clone)]
pub enum Condition {
    /// A step's input, of which this is true.
    Input(Query),
    /// The requirement depends on an accumulator, or on what the rules have made.
    AtMost {
        /// A condition on the input without those, which may prove it unreachable.
        necessary: Query,
        /// One that follows the accumulators, if that is all it takes. Without it, no test can be seen to meet it.
        exact: Option<Query>,
    },
    /// A run that breaks the contract at this index.
    Breaks(usize),
}

impl Condition {
    /// What is true of a step's input exactly if that meets it.
    pub fn measure(&self) -> Option<&Query> {
        match self {
            Condition::Input(query) => Some(query),
            Condition::AtMost { exact, .. } => exact.as_ref(),
            Condition::Breaks(_) => None,
        }
    }
}

#[derive(Clone)]
pub struct Requirement {
    /// How many steps come before the model that it is about.
    pub step: usize,
    pub criterion: Criterion,
    pub description: String,
    pub place: Option<Place>,
    pub condition: Condition,
}

fn connective(node: &Expr) -> Option<(Op, &[Expr])> {
    match node.kind() {
        ExprKind::Op(op @ (Op::And | Op::Or | Op::Implies | Op::Xor | Op::Not), sides) => Some((*op, sides)),
        _ => None,
    }
}

/// Whether a node is the condition of an `if`, a filter or a quantifier.
pub fn is_condition_of(node: &Expr, parent: &Expr) -> bool {
    matches!(parent.kind(),
        ExprKind::If(condition, ..) | ExprKind::Loop(Loop::Select | Loop::Exists | Loop::ForAll, _, _, condition)
            if condition.address() == node.address())
}

/// For a condition with no connective: its decision, and what keeps the rest of that from masking it.
fn decided_by<'c>(code: &Code, site: &Located<'c>) -> Option<(&'c Expr, Vec<Expr>)> {
    if connective(site.node).is_some() || site.node.as_literal().is_some() {
        return None;
    }
    let (mut decision, mut unmasked, mut around) = (site.node, Vec::new(), &site.around[..]);
    while let [outer @ .., parent] = around
        && let Some((op, sides)) = connective(parent)
    {
        let is_left = sides[0].address() == decision.address();
        let other = sides[if is_left { sides.len() - 1 } else { 0 }].clone();
        // An operand on the right that is `invalid` masks nothing: it is why the left one is there.
        unmasked.extend(match (op, is_left) {
            (Op::And, true) => Some(fails(other).then(Op::Not)),
            (Op::Or | Op::Implies, true) => Some(not_true(other)),
            (Op::And | Op::Implies, false) => Some(holds(other)),
            (Op::Or, false) => Some(fails(other)),
            _ => None,
        });
        (decision, around) = (parent, outer);
    }
    let is_decision = match around.last() {
        _ if decision.address() != site.node.address() => true,
        Some(parent) => is_condition_of(decision, parent),
        None => code.is_in_guard(site),
    };
    is_decision.then_some((decision, unmasked))
}

/// The requirements on single places, each with its description and its probe.
pub(super) fn probes(code: &Code) -> Vec<((Criterion, Place, String), Probe)> {
    let mut all = Vec::new();
    for (id, rule) in code.module().rules() {
        let holder = Holder::Rule(id);
        let mut add =
            |criterion, words: String, probe| all.push(((criterion, rule.place.clone(), words), probe));
        add(
            Criterion::Rules,
            format!("`{}` fires", rule.name),
            Probe { holder, node: None, test: Expr::boolean(true) },
        );
        if rule.guard.as_literal().is_none() {
            let probe =
                Probe { holder, node: Some(rule.guard.address()), test: not_true(rule.guard.clone()) };
            add(Criterion::Rules, format!("the guard of `{}` refuses a match", rule.name), probe);
        }
        for (words, probe) in partitions::combinations(code, id) {
            add(Criterion::Combinations, words, probe);
        }
    }
    for site in code.sites() {
        let mut add = |criterion, words: String, at: &Expr, test| {
            let probe = Probe { holder: site.holder, node: Some(at.address()), test };
            all.push(((criterion, code.place(site.holder, site.node.position()), words), probe));
        };
        if let Some((decision, unmasked)) = decided_by(code, &site) {
            let role = if unmasked.is_empty() { "" } else { ", and decides" };
            for (truth, test) in [(true, holds(site.node.clone())), (false, fails(site.node.clone()))] {
                let words = format!("{} is {truth}{role}", code.text(site.node));
                add(
                    Criterion::Conditions,
                    words,
                    decision,
                    Expr::all([test].into_iter().chain(unmasked.clone())),
                );
            }
        }
        if let ExprKind::Loop(Loop::Select, source, variable, body) = site.node.kind()
            && body.as_literal().is_none()
        {
            let some = |test| holds(source.clone().looped(Loop::Exists, variable.clone(), test));
            let (passes, refuses) = (some(holds(body.clone())), some(not_true(body.clone())));
            for (amount, test) in [
                ("none", [refuses.clone(), passes.clone().then(Op::Not)]),
                ("some but not all", [passes.clone(), refuses.clone()]),
                ("all", [passes, refuses.then(Op::Not)]),
            ] {
                let words = format!("the filter {} passes {amount} of its elements", code.text(body));
                add(Criterion::Filters, words, site.node, Expr::all(test));
            }
        }
    }
    all
}

/// The requirements on the classes and the features of a step's source.
fn on_metamodel(code: &Code) -> Vec<(Criterion, String, Expr)> {
    let schema = code.schema(Side::Source);
    let matched =
        code.module().rules.iter().flat_map(|rule| &rule.variables).flat_map(|each| match each.ty {
            Type::Object(Side::Source, Some(class)) => schema.concrete_subclasses(class),
            _ => &[],
        });
    let mut all = Vec::new();
    for (class, _) in grouped(matched.map(|class| (*class, ()))) {
        let test = TypeTest { ty: Type::Object(Side::Source, Some(class)), exact: true, null_is_false: true };
        let exists =
            Expr::all_instances(Side::Source, class).each(Loop::Exists, "each", |it| it.tested(test));
        let words = format!("there is an object of class `{}`", schema[class].name);
        all.push((Criterion::Ranges, words, exists));
    }
    for feature in partitions::footprint(code) {
        let name = format!("`{}.{}`", schema[schema[feature].owner].name, schema[feature].name);
        let ranges = partitions::ranges(code, feature);
        let occurs = || ranges.iter().map(|range| range.occurs(schema, feature));
        let words = ranges.iter().map(|range| format!("some {name} {}", range.words));
        all.extend(words.zip(occurs()).map(|(words, test)| (Criterion::Ranges, words, test)));
        if (2..=TOGETHER).contains(&ranges.len()) {
            let words = format!("one model has all {} ranges of {name}", ranges.len());
            all.push((Criterion::Partitions, words, Expr::all(occurs())));
        }
    }
    all
}

/// The requirements that some criteria derive from a step.
pub fn requirements(code: &Code, criteria: &[Criterion]) -> Vec<Requirement> {
    let step = code.step;
    let general = on_metamodel(code).into_iter().filter(|(criterion, ..)| criteria.contains(criterion));
    let general = general.map(|(criterion, description, test)| {
        let condition = Condition::Input(Query::new(code.transformation.source.schema.clone(), test));
        Requirement { step, criterion, description, place: None, condition }
    });
    let placed =
        grouped(probes(code).into_iter().filter(|((criterion, ..), _)| criteria.contains(criterion)));
    let placed = placed.into_iter().flat_map(|((criterion, place, description), probes)| {
        let requirement = |description, calls| {
            let reached = reached(code, &code.module().defs, &probes, calls);
            let condition = match reached.is_exact {
                true => Condition::Input(reached.query),
                false => {
                    Condition::AtMost { necessary: reached.query, exact: measured(code, &probes, calls) }
                }
            };
            Requirement { step, criterion, description, place: Some(place.clone()), condition }
        };
        let holders = Vec::from_iter(probes.iter().map(|probe| probe.holder));
        let callers = if criterion == Criterion::Conditions { callers(code, &holders) } else { Vec::new() };
        if callers.len() < 2 {
            return vec![requirement(description, Calls::Actual)];
        }
        let each = callers.iter().map(|caller| {
            requirement(
                format!("{description}, in a call from `{}`", caller.name),
                Calls::Among(&caller.calls),
            )
        });
        each.collect()
    });
    general.chain(placed).collect()
}
