//! "The run ends", for a step with recursions that are not sure to.
//!
//! These constraints are right only if nothing else makes the run fail. They must not be simplified, since
//! some are `true` wherever they have a value: their point is that they never end where the run never does.

use super::success::is_valid;
use super::within::Firing;
use super::{Translator, choice, sequence};
use crate::Recursion;
use backchain_lang::core::{Expr, ExprKind, Loop, Op, Order, RuleId, Trigger};

impl Translator<'_> {
    /// The constraint that some recursions of the step end.
    pub fn ends(&mut self, doubtful: &[Recursion]) -> Expr {
        let (module, mut tests) = (self.module, Vec::new());
        if doubtful.iter().any(|recursion| recursion.has_rule) {
            tests.push(self.no_call_repeats());
        }
        let enters = |node: &Expr| matches!(node.kind(), ExprKind::Call(def, _) if doubtful.iter().any(|each| each.helpers.contains(def)));
        let entering = module.defs.reaching(enters);
        let recurs = |expr: &Expr| expr.reaches(&entering, enters);
        for (id, rule) in module.rules() {
            if rule.domains.iter().chain([&rule.guard]).any(recurs) {
                tests.push(
                    self.for_all_tuples(id, |translator, firing| {
                        is_valid(translator.guard(id, &firing.tuple))
                    }),
                );
            }
            let loops = rule.creations.iter().filter_map(|creation| Some(&creation.each()?.of));
            for value in loops.chain(rule.locals.iter().map(|(_, value)| value)).filter(|value| recurs(value))
            {
                tests.push(self.for_all_firings(id, |translator, _, within| {
                    is_valid(translator.expr(value, within, Order::Kept))
                }));
            }
            for contribution in rule.contributions.iter().filter(|each| recurs(&each.value)) {
                tests.push(self.for_all_values(id, contribution, |translator, within| {
                    is_valid(translator.expr(&contribution.value, within, Order::Kept))
                }));
            }
        }
        Expr::all(tests)
    }

    /// That no call of a lazy rule leads to itself, unless by a unique rule, which does not fire again.
    fn no_call_repeats(&mut self) -> Expr {
        let module = self.module;
        let rules = |test: fn(Trigger) -> bool| {
            Vec::from_iter(module.rules().filter(|(_, rule)| test(rule.trigger)).map(|(id, _)| id))
        };
        let (lazy, repeating) = (rules(|each| !each.is_matched()), rules(|each| each == Trigger::Lazy));
        let all = self.calls_of_matches().each(Loop::Closure, "call", |call| self.next_calls(&call, &lazy));
        all.each(Loop::ForAll, "call", |call| {
            self.next_calls(&call, &repeating)
                .each(Loop::Closure, "later", |later| self.next_calls(&later, &repeating))
                .with(Op::Excludes, call)
        })
    }

    /// The calls that a call of one of some rules makes. Their paths leave out its own, so that they can repeat.
    fn next_calls(&mut self, call: &Expr, rules: &[RuleId]) -> Expr {
        self.by_call(call, rules, sequence([]), |translator, firing| {
            let firing = Firing { path: Some(sequence([])), ..firing.clone() };
            choice(
                translator.passes(firing.rule, &firing.tuple),
                translator.calls_of_firing(&firing),
                sequence([]),
            )
        })
    }
}
