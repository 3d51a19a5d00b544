//! Lazy rules. A call is told from every other by its *path*: the firing that made it, the places of
//! the calls that led to it, and the turns of the loops around those. The calls of a run are the
//! closure of those that matched rules make, whose preorder is the order of creation.

use super::objects::positions;
use super::within::{Firing, Within};
use super::{FOLLOWED, Piece, Translator, choice, joined, sequence, sequence_type};
use backchain_lang::core::{
    CreationId, Expr, ExprKind, Kind, Loop, Module, Op, Order, Owner, Rule, RuleId, Trigger, Type, Variable,
    deeper,
};
use hashbrown::HashSet;

/// A sequence as a collection of the kind that a function makes of another collection's.
fn in_kind(elements: Expr, model: &Expr, kind: fn(Kind) -> Kind) -> Expr {
    if let Some(known) = model.ty().kind() {
        return elements.converted(kind(known));
    }
    elements.shared("elements", |elements| {
        [Kind::Set, Kind::OrderedSet, Kind::Bag].into_iter().fold(
            elements.clone().converted(kind(Kind::Sequence)),
            |rest, each| {
                Expr::if_else(
                    model.clone().is_a(Type::collection(each, Type::Any)),
                    elements.clone().converted(kind(each)),
                    rest,
                )
            },
        )
    })
}

/// The nodes of an expression that can call a lazy rule, unless one evaluation can reach one of them in two places. A
/// path knows a node by its address, so it could not tell those two apart.
fn sites(expr: &Expr, firing: &[bool]) -> Option<HashSet<usize>> {
    let mut parts =
        expr.children().map(|child| deeper(|| sites(child, firing))).collect::<Option<Vec<_>>>()?;
    if let (ExprKind::If(..), [_, yes, no]) = (expr.kind(), &mut parts[..]) {
        yes.extend(no.drain());
    }
    let fires = expr.is_firing()
        || matches!(expr.kind(), ExprKind::Call(def, _) if firing.get(def.index()) == Some(&true));
    apart(parts.into_iter().chain(fires.then(|| HashSet::from([expr.address()]))))
}

/// The union of some sets, if no two meet.
fn apart(sets: impl IntoIterator<Item = HashSet<usize>>) -> Option<HashSet<usize>> {
    let mut all = HashSet::new();
    sets.into_iter().flatten().all(|site| all.insert(site)).then_some(all)
}

/// Whether the path of each call tells it from every other. `firing` says of each definition whether it can call a lazy rule.
pub(super) fn has_distinct_sites(module: &Module, firing: &[bool]) -> bool {
    let of_rule =
        |rule: &Rule| apart(rule.expressions().map(|expr| sites(expr, firing)).collect::<Option<Vec<_>>>()?);
    module.rules.iter().all(|rule| rule.trigger != Trigger::Lazy)
        || module.rules.iter().all(|rule| of_rule(rule).is_some())
            && module.defs.0.iter().all(|def| sites(&def.body, firing).is_some())
}

/// A loop with a body that fires, as one over what tells its turns apart.
struct Turns {
    /// The variable for the translated source, and its value.
    all: (Variable, Expr),
    /// The source itself, or its positions.
    over: Expr,
    turn: Variable,
    is_by_position: bool,
    /// Where the body stands.
    within: Within,
}

impl Translator<'_> {
    pub(super) fn fires(&self, expr: &Expr) -> bool {
        self.has_lazy_rules && expr.reaches(&self.firing, Expr::is_firing)
    }

    /// Whether no two elements of a collection are equal, so that an element tells the turn of a loop. It is followed through
    /// so many calls.
    fn is_distinct(&self, source: &Expr, calls: usize) -> bool {
        source.ty().kind().is_some_and(Kind::is_unique)
            || match source.kind() {
                ExprKind::Op(Op::AsSequence | Op::AsBag, inner) => self.is_distinct(&inner[0], calls),
                ExprKind::Loop(Loop::Select | Loop::SortedBy, inner, ..) => self.is_distinct(inner, calls),
                ExprKind::Call(def, _) if calls > 0 => {
                    self.is_distinct(&self.module.defs[*def].body, calls - 1)
                }
                _ => false,
            }
    }

    /// The path of a node of the transformation.
    pub(super) fn path_at(&mut self, node: &Expr, within: &Within) -> Expr {
        let next = self.sites.len() as i64;
        let site = Expr::integer(*self.sites.entry(node.address()).or_insert(next));
        let path = within.path.clone().unwrap_or_else(|| sequence([]));
        [site]
            .into_iter()
            .chain(within.turn.clone())
            .fold(path, |path, step| path.with(Op::Append, step))
            .with_type(sequence_type())
    }

    pub(super) fn firing_at(
        &mut self,
        call: &Expr,
        rule: RuleId,
        arguments: &[Expr],
        within: &Within,
    ) -> Firing {
        Firing {
            rule,
            tuple: arguments.to_vec(),
            path: (self.module[rule].trigger == Trigger::Lazy).then(|| self.path_at(call, within)),
        }
    }

    fn turns(
        &mut self,
        node: &Expr,
        source: &Expr,
        element: &Variable,
        is_by_position: bool,
        within: &mut Within,
    ) -> Turns {
        let value = self.expr(source, within, Order::Kept);
        let all = Variable::fresh("all", value.ty().clone());
        let turn = if is_by_position {
            Variable::fresh("position", Type::Integer)
        } else {
            Variable::fresh(element.name.clone(), self.ty(&element.ty, true))
        };
        let mut inner = Within {
            path: Some(self.path_at(node, within).with(Op::Append, turn.expr())),
            turn: None,
            ..within.clone()
        };
        let (over, current) = match is_by_position {
            true => (
                positions(&all.expr()),
                all.expr().with(Op::At, turn.expr()).with_type(self.ty(&element.ty, true)),
            ),
            false => (all.expr(), turn.expr()),
        };
        inner.values.push((element.clone(), current));
        Turns { all: (all, value), over, turn, is_by_position, within: inner }
    }

    /// The value of a loop whose body fires; `None` for any other node.
    pub(super) fn firing_loop(&mut self, expr: &Expr, within: &mut Within) -> Option<Expr> {
        let ty = self.ty(expr.ty(), true);
        match expr.kind() {
            ExprKind::Loop(kind, source, variable, body) if self.fires(body) => {
                let Turns { all: (all, value), over, turn, is_by_position, mut within } = self.turns(
                    expr,
                    source,
                    variable,
                    *kind != Loop::Closure && !self.is_distinct(source, FOLLOWED),
                    within,
                );
                let looped = over.looped(*kind, turn, self.expr(body, &mut within, Order::Kept));
                let elements = |positions: Expr| {
                    positions.each(Loop::Map, "position", |position| all.expr().with(Op::At, position))
                };
                let result = match kind {
                    Loop::Select if is_by_position => in_kind(elements(looped), &all.expr(), |kind| kind),
                    Loop::SortedBy if is_by_position => {
                        in_kind(elements(looped), &all.expr(), |kind| Kind::new(true, kind.is_unique()))
                    }
                    Loop::Map if is_by_position => {
                        in_kind(looped, &all.expr(), |kind| Kind::new(kind.is_ordered(), false))
                    }
                    _ => looped,
                };
                Some(Expr::let_in(all, value, result).with_type(ty))
            }
            ExprKind::Iterate { source, element, accumulator, initial, body } if self.fires(body) => {
                let initial = self.expr(initial, within, Order::Kept);
                let Turns { all: (all, value), over, turn, mut within, .. } =
                    self.turns(expr, source, element, !self.is_distinct(source, FOLLOWED), within);
                let (mut fresh, body) = self.under(&[accumulator], &mut within, |translator, within| {
                    translator.expr(body, within, Order::Kept)
                });
                Some(Expr::let_in(
                    all,
                    value,
                    Expr::new(
                        ExprKind::Iterate {
                            source: over,
                            element: turn,
                            accumulator: fresh.remove(0),
                            initial,
                            body,
                        },
                        ty,
                    ),
                ))
            }
            _ => None,
        }
    }

    /// The sequence of the calls that evaluating an expression makes itself. Unless it must be `exact`,
    /// it is right only if no part that is evaluated is `invalid`.
    fn calls_of(&mut self, expr: &Expr, within: &mut Within, exact: bool) -> Expr {
        if !self.fires(expr) {
            return sequence([]);
        }
        deeper(|| match expr.kind() {
            ExprKind::Let(variable, value, body) => {
                let (first, translated) =
                    (self.calls_of(value, within, true), self.expr(value, within, Order::Kept));
                let (mut fresh, rest) = self.under(&[variable], within, |translator, within| {
                    translator.calls_of(body, within, exact)
                });
                joined([first, Expr::let_in(fresh.remove(0), translated, rest)])
            }
            ExprKind::If(test, yes, no) => {
                let (first, [yes, no]) = (
                    self.calls_of(test, within, exact),
                    [yes, no].map(|branch| self.calls_of(branch, within, exact)),
                );
                let rest = self.expr(test, within, Order::Kept).shared("test", |test| {
                    self.unless(exact, test.clone().then(Op::IsUndefined), Expr::if_else(test, yes, no))
                });
                joined([first, rest])
            }
            ExprKind::Op(op @ (Op::And | Op::Or | Op::Implies), sides) => {
                let left = self.expr(&sides[0], within, Order::Kept);
                let is_decided = (if *op == Op::Or { left } else { left.then(Op::Not) }).then(Op::Holds);
                joined([
                    self.calls_of(&sides[0], within, true),
                    Expr::if_else(is_decided, sequence([]), self.calls_of(&sides[1], within, true)),
                ])
            }
            ExprKind::Op(op, operands) if !op.is_strict() => self.calls_of(&operands[0], within, true),
            ExprKind::Loop(_, source, ..) | ExprKind::Iterate { source, .. } => {
                let is_undefined = self.expr(source, within, Order::Kept).then(Op::IsUndefined);
                let turns = self.calls_of_turns(expr, within, exact);
                joined([self.calls_of(source, within, exact), self.unless(exact, is_undefined, turns)])
            }
            _ => {
                let values: Vec<Expr> =
                    expr.children().map(|operand| self.expr(operand, within, Order::Kept)).collect();
                let own = self.calls_of_node(expr, &values, within, exact);
                expr.children().zip(values).rev().fold(own, |rest, (operand, value)| {
                    joined([
                        self.calls_of(operand, within, exact),
                        self.unless(exact, value.then(Op::IsInvalid), rest),
                    ])
                })
            }
        })
    }

    fn unless(&self, exact: bool, stops: Expr, calls: Expr) -> Expr {
        if exact && calls != sequence([]) { Expr::if_else(stops, sequence([]), calls) } else { calls }
    }

    /// The calls of a strict node, once its operands have been evaluated.
    fn calls_of_node(&mut self, expr: &Expr, values: &[Expr], within: &Within, exact: bool) -> Expr {
        match expr.kind() {
            ExprKind::Fire(rule, _) => {
                let firing = self.firing_at(expr, *rule, values, within);
                sequence([self.record(Expr::string(self.rule_tag(*rule)), &firing, [])])
            }
            ExprKind::Call(id, _) if self.firing[id.index()] => {
                let def = &self.module.defs[*id];
                let arguments =
                    values.iter().cloned().chain((!def.cached).then(|| self.path_at(expr, within))).collect();
                let signature = |translator: &Self| super::Signature {
                    name: format!("{}Calls", def.name).into(),
                    ty: sequence_type(),
                    ..translator.signature(def, true, !def.cached)
                };
                let calls =
                    self.call(Piece::CallsOf(*id, exact), arguments, signature, |translator, reads| {
                        translator.calls_of(
                            &def.body,
                            &mut translator.within_helper(*id, def, reads, true),
                            exact,
                        )
                    });
                if def.has_receiver {
                    self.unless(exact, values[0].clone().with(Op::Equal, Expr::null()), calls)
                } else {
                    calls
                }
            }
            _ => sequence([]),
        }
    }

    /// The calls of a loop, once its source has been evaluated to a collection.
    fn calls_of_turns(&mut self, expr: &Expr, within: &mut Within, exact: bool) -> Expr {
        let state = Variable::fresh("state", Type::Any);
        let so_far = || state.expr().part("calls").with_type(sequence_type());
        let folded = |turns: Turns, initial: Expr, body: Expr| {
            let fold = Expr::new(
                ExprKind::Iterate {
                    source: turns.over,
                    element: turns.turn,
                    accumulator: state.clone(),
                    initial,
                    body,
                },
                Type::Any,
            );
            Expr::let_in(turns.all.0, turns.all.1, fold.part("calls").with_type(sequence_type()))
        };
        // A tuple cannot hold `invalid`, so a value is kept in a sequence that is empty for that.
        let state_of = |calls: Expr, value: Expr| {
            let boxed = value.shared("value", |value| {
                Expr::if_else(value.clone().then(Op::IsInvalid), sequence([]), sequence([value]))
            });
            Expr::tuple([("calls".into(), calls), ("value".into(), boxed)])
        };
        let last = || state.expr().part("value").with_type(sequence_type()).then(Op::First);
        match expr.kind() {
            ExprKind::Iterate { source, element, accumulator, initial, body } => {
                let first = self.calls_of(initial, within, true);
                if !self.fires(body) {
                    return first;
                }
                let initial = state_of(first, self.expr(initial, within, Order::Kept));
                let mut turns =
                    self.turns(expr, source, element, !self.is_distinct(source, FOLLOWED), within);
                turns
                    .within
                    .values
                    .push((accumulator.clone(), last().with_type(self.ty(&accumulator.ty, true))));
                let next = state_of(
                    joined([so_far(), self.calls_of(body, &mut turns.within, true)]),
                    self.expr(body, &mut turns.within, Order::Kept),
                );
                folded(turns, initial, next)
            }
            ExprKind::Loop(kind, source, variable, body) if self.fires(body) => {
                let mut turns = self.turns(
                    expr,
                    source,
                    variable,
                    *kind != Loop::Closure && !self.is_distinct(source, FOLLOWED),
                    within,
                );
                let is_quantifier = matches!(kind, Loop::Exists | Loop::ForAll);
                let calls = self.calls_of(body, &mut turns.within, exact || is_quantifier);
                if !exact && !is_quantifier {
                    let over = if *kind == Loop::Closure {
                        self.expr(expr, within, Order::Kept)
                    } else {
                        turns.over
                    };
                    return Expr::let_in(
                        turns.all.0,
                        turns.all.1,
                        over.converted(Kind::Sequence).looped(Loop::Map, turns.turn, calls).then(Op::Flatten),
                    );
                }
                let value = self.expr(body, &mut turns.within, Order::Kept);
                let stops = match kind {
                    Loop::Closure => return self.refuse(
                        "it calls a lazy rule in a `closure` whose being `invalid` would not fail the run",
                    ),
                    Loop::Exists => value.then(Op::Holds),
                    Loop::ForAll => value.then(Op::Not).then(Op::Holds),
                    Loop::Select => value.then(Op::IsUndefined),
                    _ => value.then(Op::IsInvalid),
                };
                let next = Expr::if_else(
                    last().with_type(Type::Boolean),
                    state.expr(),
                    state_of(joined([so_far(), calls]), stops),
                );
                folded(turns, state_of(sequence([]), Expr::boolean(false)), next)
            }
            _ => sequence([]),
        }
    }

    /// The calls that the bindings of one firing make.
    pub(super) fn calls_of_firing(&mut self, firing: &Firing) -> Expr {
        let rule = &self.module[firing.rule];
        self.in_firing(firing, |translator, within| {
            let mut calls: Vec<Expr> =
                rule.locals.iter().map(|(_, value)| translator.calls_of(value, within, false)).collect();
            for contribution in
                rule.contributions.iter().filter(|each| translator.fires(&each.value)).collect::<Vec<_>>()
            {
                let each = translator.for_each_owner(
                    firing,
                    &contribution.owner,
                    Loop::Map,
                    within,
                    |translator, within| translator.calls_of(&contribution.value, within, false),
                );
                calls.push(each);
            }
            joined(calls)
        })
    }

    /// What `build` makes for each object that a contribution goes to: all of them by `forAll`, or
    /// the sequences end to end.
    pub(super) fn for_each_owner(
        &mut self,
        firing: &Firing,
        owner: &Owner,
        kind: Loop,
        within: &mut Within,
        build: impl FnOnce(&mut Self, &mut Within) -> Expr,
    ) -> Expr {
        let looped = if let Owner::Created(index) = *owner {
            Some(CreationId { rule: firing.rule, index })
        } else {
            None
        };
        let Some(id) = looped.filter(|&id| self.module[id].each().is_some()) else {
            return build(self, within);
        };
        let all = self.made(firing, id.index).each(kind, "object", |object| {
            let mut within = within.clone();
            self.in_turn(id, &self.turn_of(&object, id), &mut within);
            build(self, &mut within)
        });
        if kind == Loop::Map { all.then(Op::Flatten) } else { all }
    }

    /// What `build` makes of a call of one of some lazy rules; `otherwise` for a call of another.
    pub(super) fn by_call(
        &mut self,
        call: &Expr,
        rules: &[RuleId],
        otherwise: Expr,
        mut build: impl FnMut(&mut Self, &Firing) -> Expr,
    ) -> Expr {
        rules.iter().rev().fold(otherwise, |rest, &rule| {
            Expr::if_else(
                self.has_tag(call, Expr::string(self.rule_tag(rule))),
                build(self, &self.firing_in(call, rule)),
                rest,
            )
        })
    }

    /// The matched rules, or else the lazy ones, that can call a lazy rule.
    fn callers(&self, are_matched: bool) -> Vec<RuleId> {
        let rules = self.module.rules().filter(|(_, rule)| rule.trigger.is_matched() == are_matched);
        rules.filter(|(_, rule)| rule.expressions().any(|expr| self.fires(expr))).map(|(id, _)| id).collect()
    }

    /// The calls that matched rules make themselves, in order.
    pub(super) fn calls_of_matches(&mut self) -> Expr {
        let rules = self.callers(true).into_iter();
        joined(rules.map(|rule| self.for_each_match(rule, Self::calls_of_firing)).collect::<Vec<_>>())
    }

    /// Every call of a lazy rule in a run, whether or not it passes the guard, in order and once.
    pub(super) fn calls(&mut self) -> Expr {
        self.listing(Piece::Calls, "calls", |translator| {
            let lazy = translator.callers(false);
            translator.refuse_reentry(&lazy);
            let first = translator.calls_of_matches();
            let is_repeated = translator.module.rules.iter().any(|rule| rule.trigger == Trigger::UniqueLazy)
                || translator.module.defs.iter().any(|(id, def)| def.cached && translator.firing[id.index()]);
            let all = match (lazy.is_empty(), is_repeated) {
                (true, false) => return first,
                (true, true) => first.then(Op::AsOrderedSet),
                (false, _) => first.each(Loop::Closure, "call", |call| {
                    translator.by_call(&call, &lazy, sequence([]), |translator, firing| {
                        choice(
                            translator.passes(firing.rule, &firing.tuple),
                            translator.calls_of_firing(firing),
                            sequence([]),
                        )
                    })
                }),
            };
            all.then(Op::AsSequence)
        })
    }

    /// A cached definition that a unique lazy rule calls again, before it has ended, fires twice.
    fn refuse_reentry(&mut self, lazy: &[RuleId]) {
        let module = self.module;
        let reaching = |trigger| {
            module.defs.reaching(
                |node| matches!(node.kind(), ExprKind::Fire(rule, _) if module[*rule].trigger == trigger),
            )
        };
        let [fresh, unique] = [Trigger::Lazy, Trigger::UniqueLazy].map(reaching);
        let has_unique = lazy.iter().any(|&rule| module[rule].trigger == Trigger::UniqueLazy);
        let is_risky = |node: &Expr| matches!(node.kind(), ExprKind::Call(def, _) if module.defs[*def].cached && fresh[def.index()] && (unique[def.index()] || has_unique));
        let risky = module.defs.reaching(is_risky);
        if lazy.iter().flat_map(|&rule| module[rule].expressions()).any(|expr| expr.reaches(&risky, is_risky))
        {
            self.refuse("an attribute helper that calls a lazy rule may be asked for its value, through a unique lazy rule, while it works that out");
        }
    }
}
