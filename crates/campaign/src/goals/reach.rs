//! Turns "a run gets to this node, and there this is true" into a constraint on the step's input.
//!
//! The constraint is an over-approximation: a condition that cannot be stated on the input is taken to be true. So it
//! holds whenever a run does get there, and a proof that it has no model is a proof that no run does.

use super::code::{Code, Holder, callee, needs_run};
use backchain_analysis::dynamic::{Kind, Query, Side};
use backchain_lang::core::{Def, DefId, Definitions, Expr, ExprKind, Loop, Op, Rule, Type, Variable, deeper};
use std::collections::{HashMap, HashSet};

/// A question about one place.
#[derive(Clone)]
pub struct Probe {
    pub holder: Holder,
    /// The address of a node, or `None` for the firing of a rule.
    pub node: Option<usize>,
    /// A condition on the variables that are in scope there.
    pub test: Expr,
}

/// The constraint that some probe's test is true at some time.
pub struct Reached {
    pub query: Query,
    /// Whether it holds only if a run gets there: no condition had to be taken as true.
    pub is_exact: bool,
}

/// Which arguments helpers and lazy rules are taken to get.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Calls<'c> {
    /// The arguments of the calls that a run makes.
    Actual,
    /// The same, of a helper that has the probes. Only the calls at these addresses count, and those that it then
    /// makes of itself.
    Among(&'c HashSet<usize>),
    /// Any at all. That needs no reasoning about recursion.
    Any,
}

struct Reach<'a> {
    code: &'a Code,
    probes: &'a [Probe],
    /// The holders whose calls are followed.
    leading: HashSet<Holder>,
    defs: Definitions,
    /// By definition, whether it needs a run.
    impure: Vec<bool>,
    calls: Calls<'a>,
    /// Whether a probe counts in the holder that is being walked.
    counts: bool,
    /// For each holder that is called, and whether its probes count, the definition that says whether a call gets to
    /// a probe. There is none if no call can.
    entries: HashMap<(Holder, bool), Option<DefId>>,
    /// The variables in scope that the constraint does not bind.
    unknown: Vec<Variable>,
    /// Whether the accumulator of an `iterate` is worked out, where it can be.
    follows_folds: bool,
    is_exact: bool,
}

pub fn holds(test: Expr) -> Expr {
    test.then(Op::Holds)
}

pub fn fails(test: Expr) -> Expr {
    holds(test.then(Op::Not))
}

pub fn not_true(test: Expr) -> Expr {
    holds(test).then(Op::Not)
}

fn either(ways: impl IntoIterator<Item = Option<Expr>>) -> Option<Expr> {
    Expr::balanced(Op::Or, ways.into_iter().flatten())
}

fn is_plain(variable: &Variable) -> bool {
    !needs_run(&variable.expr())
}

/// The constraint for some probes, whose tests call `defs`, which start with those of the step.
pub fn reached(code: &Code, defs: &Definitions, probes: &[Probe], calls: Calls<'_>) -> Reached {
    reached_by(code, defs, probes, calls, false)
}

/// A constraint that holds exactly if a run gets to some probes, if working out the accumulators gives one. It is for
/// measuring, and of little use to the prover.
pub fn measured(code: &Code, probes: &[Probe], calls: Calls<'_>) -> Option<Query> {
    let reached = reached_by(code, &code.module().defs, probes, calls, true);
    reached.is_exact.then_some(reached.query)
}

/// Whether a condition on the element and the accumulator of an `iterate` is `true` in some turn.
fn in_some_turn(fold: &Expr, condition: Expr) -> Option<Expr> {
    let ExprKind::Iterate { source, element, accumulator, initial, body } = fold.kind() else { return None };
    // A later turn can recover from `invalid`, which no tuple can hold.
    let state = |is_met: bool, is_valid: bool, value: Expr| {
        let flags =
            [("isMet", is_met), ("isValid", is_valid)].map(|(name, flag)| (name.into(), Expr::boolean(flag)));
        Expr::tuple(flags.into_iter().chain([("value".into(), value.with_type(accumulator.ty.clone()))]))
    };
    let holding = |value: &Expr| {
        value.clone().shared("value", |value| {
            Expr::if_else(
                value.clone().then(Op::IsInvalid),
                state(false, false, Expr::null()),
                state(false, true, value),
            )
        })
    };
    let met = state(true, true, Expr::null());
    let (ty, before) = (met.ty().clone(), Variable::fresh("state", met.ty().clone()));
    let so_far = Expr::if_else(before.expr().part("isValid"), before.expr().part("value"), Expr::invalid());
    let turn = Expr::let_in(accumulator.clone(), so_far, Expr::if_else(holds(condition), met, holding(body)));
    let fold = ExprKind::Iterate {
        source: source.clone(),
        element: element.clone(),
        initial: holding(initial),
        body: Expr::if_else(before.expr().part("isMet"), before.expr(), turn),
        accumulator: before,
    };
    Some(holds(Expr::new(fold, ty).part("isMet")))
}

fn reached_by(
    code: &Code,
    defs: &Definitions,
    probes: &[Probe],
    calls: Calls<'_>,
    follows_folds: bool,
) -> Reached {
    let mut leading: HashSet<Holder> = probes.iter().map(|probe| probe.holder).collect();
    let calls_one = |holder, leading: &HashSet<Holder>| {
        let mut callees = code.expressions(holder).into_iter().flat_map(Expr::nodes).filter_map(callee);
        callees.any(|called| leading.contains(&called))
    };
    let is_root =
        |holder: Holder| matches!(holder, Holder::Rule(rule) if code.module()[rule].trigger.is_matched());
    while calls != Calls::Any && !leading.iter().copied().all(is_root) {
        let callers: Vec<Holder> = code
            .holders()
            .filter(|holder| !leading.contains(holder) && calls_one(*holder, &leading))
            .collect();
        if callers.is_empty() {
            break;
        }
        leading.extend(callers);
    }
    let starts: Vec<Holder> = code.holders().filter(|holder| leading.contains(holder)).collect();
    let mut reach = Reach {
        code,
        probes,
        leading: if calls == Calls::Any { HashSet::new() } else { leading },
        calls,
        counts: !matches!(calls, Calls::Among(_)),
        defs: defs.clone(),
        impure: defs.reaching(needs_run),
        entries: HashMap::new(),
        unknown: Vec::new(),
        follows_folds,
        is_exact: calls != Calls::Any,
    };
    let body = either(starts.into_iter().map(|holder| match holder {
        Holder::Rule(rule) if is_root(holder) => reach.matched(holder, &code.module()[rule], 0),
        _ if calls == Calls::Any => reach.with_any_arguments(holder, 0),
        _ => None,
    }));
    let ends = code.module().imperative.iter().flat_map(|each| [&each.prologue, &each.epilogue]);
    let body = either(ends.map(|end| reach.walk(end)).chain([body]));
    let query = Query::new(code.transformation.source.schema.clone(), body.unwrap_or(Expr::boolean(false)));
    Reached { query: Query { defs: reach.defs, ..query }.pruned(), is_exact: reach.is_exact }
}

impl<'a> Reach<'a> {
    fn is_known(&self, expr: &Expr) -> bool {
        !expr.reaches(&self.impure, needs_run) && !self.unknown.iter().any(|variable| expr.reads(variable))
    }

    fn test(&mut self, test: Expr) -> Expr {
        let is_known = self.is_known(&test);
        self.is_exact &= is_known;
        if is_known { holds(test) } else { Expr::boolean(true) }
    }

    fn when(&mut self, condition: Expr, way: Option<Expr>) -> Option<Expr> {
        let way = way?;
        Some(self.test(condition).with(Op::And, way))
    }

    fn without(
        &mut self,
        unknown: &[&Variable],
        inner: impl FnOnce(&mut Self) -> Option<Expr>,
    ) -> Option<Expr> {
        let outer = self.unknown.len();
        self.unknown.extend(unknown.iter().copied().cloned());
        let way = inner(self);
        self.unknown.truncate(outer);
        way
    }

    fn bound(
        &mut self,
        variable: &Variable,
        value: &Expr,
        inner: impl FnOnce(&mut Self) -> Option<Expr>,
    ) -> Option<Expr> {
        if !self.is_known(value) {
            return self.without(&[variable], inner);
        }
        inner(self).map(|way| {
            if way.reads(variable) { Expr::let_in(variable.clone(), value.clone(), way) } else { way }
        })
    }

    fn some(
        &mut self,
        variable: &Variable,
        source: &Expr,
        inner: impl FnOnce(&mut Self) -> Option<Expr>,
    ) -> Option<Expr> {
        if !self.is_known(source) {
            return self.without(&[variable], inner).inspect(|_| self.is_exact = false);
        }
        inner(self).map(|way| holds(source.clone().looped(Loop::Exists, variable.clone(), way)))
    }

    fn probed(&mut self, is_here: impl Fn(&Probe) -> bool) -> Option<Expr> {
        let counts = self.counts;
        let here = self.probes.iter().filter(|probe| counts && is_here(probe));
        either(here.map(|probe| Some(self.test(probe.test.clone()))))
    }

    fn walk(&mut self, expr: &Expr) -> Option<Expr> {
        let here = self.probed(|probe| probe.node == Some(expr.address()));
        let below = deeper(|| self.below(expr));
        either([here, below])
    }

    fn below(&mut self, expr: &Expr) -> Option<Expr> {
        match expr.kind() {
            ExprKind::Let(variable, value, body) => {
                either([self.walk(value), self.bound(variable, value, |reach| reach.walk(body))])
            }
            ExprKind::If(condition, yes, no) => {
                let (first, yes, no) = (self.walk(condition), self.walk(yes), self.walk(no));
                either([
                    first,
                    self.when(condition.clone(), yes),
                    self.when(condition.clone().then(Op::Not), no),
                ])
            }
            ExprKind::Op(op @ (Op::And | Op::Or | Op::Implies), sides) => {
                let (left, right) = (self.walk(&sides[0]), self.walk(&sides[1]));
                let settles = if *op == Op::Or { sides[0].clone() } else { sides[0].clone().then(Op::Not) };
                either([left, self.when(not_true(settles), right)])
            }
            ExprKind::Loop(Loop::Closure, source, variable, body) => {
                let turns = self.some(variable, expr, |reach| reach.walk(body));
                let breaks = turns.as_ref().map(|_| self.test(expr.clone().then(Op::IsInvalid)));
                either([self.walk(source), turns, breaks])
            }
            ExprKind::Loop(_, source, variable, body) => {
                either([self.walk(source), self.some(variable, source, |reach| reach.walk(body))])
            }
            ExprKind::Iterate { source, initial, body, .. } if self.follows_folds && self.is_known(expr) => {
                either([
                    self.walk(source),
                    self.walk(initial),
                    self.walk(body).and_then(|way| in_some_turn(expr, way)),
                ])
            }
            ExprKind::Iterate { source, element, accumulator, initial, body } => {
                let turn = |reach: &mut Self| reach.without(&[accumulator], |reach| reach.walk(body));
                either([self.walk(source), self.walk(initial), self.some(element, source, turn)])
            }
            _ => {
                let operands = either(expr.children().map(|child| self.walk(child)));
                let called = callee(expr).filter(|holder| self.leading.contains(holder));
                either([operands, called.and_then(|holder| self.call(holder, expr))])
            }
        }
    }

    /// The parameters of a helper or a lazy rule, and whether the first is never `null`.
    fn parameters(&self, holder: Holder) -> (&'a [Variable], bool) {
        match holder {
            Holder::Def(def) => {
                let def = &self.code.module().defs[def];
                (&def.parameters, def.has_receiver)
            }
            Holder::Rule(rule) => (&self.code.module()[rule].variables, false),
        }
    }

    fn inside(&mut self, holder: Holder) -> Option<Expr> {
        let module = self.code.module();
        match holder {
            Holder::Def(def) => self.walk(&module.defs[def].body),
            Holder::Rule(rule) => self.guarded(holder, &module[rule]),
        }
    }

    fn call(&mut self, holder: Holder, call: &Expr) -> Option<Expr> {
        let (parameters, has_receiver) = self.parameters(holder);
        let counts = match self.calls {
            Calls::Among(calls) => {
                calls.contains(&call.address())
                    || self.counts && self.probes.iter().any(|probe| probe.holder == holder)
            }
            _ => true,
        };
        let entry = self.entries.get(&(holder, counts)).copied().unwrap_or_else(|| {
            let plain = parameters.iter().filter(|each| is_plain(each)).cloned().collect();
            let def = Def::predicate("reaches".into(), Default::default(), plain, Expr::boolean(false));
            let entry = self.defs.push(Def { has_receiver: has_receiver && is_plain(&parameters[0]), ..def });
            self.entries.insert((holder, counts), Some(entry));
            let hidden = parameters.iter().filter(|each| !is_plain(each)).cloned().collect();
            let outer =
                (std::mem::replace(&mut self.unknown, hidden), std::mem::replace(&mut self.counts, counts));
            let entry = self.inside(holder).map(|body| {
                self.defs[entry].body = body;
                entry
            });
            (self.unknown, self.counts) = outer;
            self.entries.insert((holder, counts), entry);
            entry
        })?;
        let arguments = call.children().zip(parameters).filter(|(_, parameter)| is_plain(parameter));
        Some(self.test(self.defs.call(entry, arguments.map(|(argument, _)| argument.clone()))))
    }

    fn with_any_arguments(&mut self, holder: Holder, from: usize) -> Option<Expr> {
        let (parameters, has_receiver) = self.parameters(holder);
        let Some(parameter) = parameters.get(from) else { return self.inside(holder) };
        let rest = |reach: &mut Self| reach.with_any_arguments(holder, from + 1);
        let values = match parameter.ty {
            // A built-in object may be an argument, and is no instance.
            Type::Object(Side::Source, class)
                if !parameter.ty.may_hold_built_in(&|side| self.code.schema(side)) =>
            {
                Expr::all_instances(Side::Source, class)
            }
            Type::Boolean => Expr::collection(Kind::Set, [true, false].map(Expr::boolean)),
            _ => return self.without(&[parameter], rest),
        };
        let way = rest(self)?;
        let some = holds(values.looped(Loop::Exists, parameter.clone(), way.clone()));
        let null = (from > 0 || !has_receiver).then(|| Expr::let_in(parameter.clone(), Expr::null(), way));
        either([Some(some), null])
    }

    fn matched(&mut self, holder: Holder, rule: &Rule, from: usize) -> Option<Expr> {
        let Some((variable, domain)) = rule.variables.get(from).zip(rule.domains.get(from)) else {
            return self.guarded(holder, rule);
        };
        either([
            self.walk(domain),
            self.some(variable, domain, |reach| reach.matched(holder, rule, from + 1)),
        ])
    }

    fn guarded(&mut self, holder: Holder, rule: &Rule) -> Option<Expr> {
        let made: Vec<&Variable> = rule.creations.iter().map(|creation| &creation.variable).collect();
        let fired = self.without(&made, |reach| {
            let loops = either(rule.creations.iter().map(|creation| reach.walk(&creation.each()?.of)));
            let firing = reach.probed(|probe| probe.holder == holder && probe.node.is_none());
            either([firing, loops, reach.bindings(rule, 0)])
        });
        either([self.walk(&rule.guard), self.when(rule.guard.clone(), fired)])
    }

    fn bindings(&mut self, rule: &Rule, local: usize) -> Option<Expr> {
        if let Some((variable, value)) = rule.locals.get(local) {
            return either([
                self.walk(value),
                self.bound(variable, value, |reach| reach.bindings(rule, local + 1)),
            ]);
        }
        let bindings = either(rule.contributions.iter().map(|binding| {
            let each = match binding.owner {
                backchain_lang::core::Owner::Created(index) => rule.creations[index].each(),
                backchain_lang::core::Owner::Matched(_) => None,
            };
            let Some(each) = each else { return self.walk(&binding.value) };
            self.some(&each.element, &each.of, |reach| {
                reach.without(&[&each.position], |reach| reach.walk(&binding.value))
            })
        }));
        either([bindings, rule.action.as_ref().and_then(|action| self.walk(action))])
    }
}
