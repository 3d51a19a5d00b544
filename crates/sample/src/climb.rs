//! A search among small models that is guided by how near each comes to a goal. It finds a model or nothing, and never
//! shows that there is none.

use crate::vary::REPAIRS;
use crate::{Aim, Varier};
use backchain_lang::core::{Expr, ExprKind, Kind, Loop, Op, Type, deeper};
use backchain_model::Model;
use fastrand::Rng;

/// How many objects a model may gain without coming nearer.
const SLACK: usize = 8;

/// A search may take so many times its patience in all.
const LENGTH: usize = 20;

/// A real from 0 up, which is 0 exactly if a condition has a truth value, and is less the nearer it comes to that.
/// This is the branch distance of search-based testing.
pub fn distance(condition: &Expr, truth: bool) -> Expr {
    let (zero, one) = (|| Expr::real(0.0), || Expr::real(1.0));
    let or_one = |value: Expr| {
        value.shared("distance", |value| Expr::if_else(value.clone().then(Op::IsUndefined), one(), value))
    };
    let below_one = |value: Expr| {
        value.shared("distance", |value| value.clone().with(Op::Divide, value.with(Op::Add, one())))
    };
    let inner = |part: &Expr, truth: bool| deeper(|| distance(part, truth));
    let joined = |needs_all: bool, a: Expr, b: Expr| a.with(if needs_all { Op::Add } else { Op::Min }, b);
    let over = |needs_all: bool, source: &Expr, variable: &backchain_lang::core::Variable, each: Expr| {
        let all = source.clone().converted(Kind::Sequence).looped(Loop::Map, variable.clone(), each);
        if needs_all { all.then(Op::Sum) } else { below_one(all.then(Op::Least)) }
    };
    let is_number = |operand: &Expr| matches!(operand.ty(), Type::Integer | Type::Real);
    let gap = match condition.kind() {
        ExprKind::Op(op @ (Op::Not | Op::Holds), parts) => inner(&parts[0], truth == (*op == Op::Holds)),
        ExprKind::Op(op @ (Op::And | Op::Or | Op::Implies), parts) => joined(
            (*op == Op::And) == truth,
            inner(&parts[0], truth != (*op == Op::Implies)),
            inner(&parts[1], truth),
        ),
        ExprKind::If(test, yes, no) => Expr::if_else(test.clone(), inner(yes, truth), inner(no, truth)),
        ExprKind::Let(variable, value, body) => {
            Expr::let_in(variable.clone(), value.clone(), inner(body, truth))
        }
        ExprKind::Loop(kind @ (Loop::ForAll | Loop::Exists), source, variable, body) => {
            over((*kind == Loop::ForAll) == truth, source, variable, inner(body, truth))
        }
        ExprKind::Op(op @ (Op::IsEmpty | Op::NotEmpty), parts)
            if let ExprKind::Loop(Loop::Select, source, variable, body) = parts[0].kind() =>
        {
            let needs_all = (*op == Op::IsEmpty) == truth;
            over(needs_all, source, variable, inner(body, !needs_all))
        }
        ExprKind::Op(
            Op::Equal | Op::NotEqual | Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual,
            sides,
        ) if sides.iter().all(is_number) => {
            let [a, b] = [0, 1].map(|side| sides[side].clone().then(Op::ToReal));
            below_one(a.with(Op::Subtract, b).then(Op::Abs).with(Op::Add, one()))
        }
        _ => one(),
    };
    let has_it = if truth { condition.clone() } else { condition.clone().then(Op::Not) };
    Expr::if_else(has_it.then(Op::Holds), zero(), or_one(gap).with(Op::Max, Expr::real(1e-9)))
}

impl Varier {
    /// A valid model at distance 0, if a walk that seldom goes away from that reaches one. It gives up after `patience`
    /// models that come no nearer.
    pub fn climb(
        &self,
        distance: &dyn Fn(&Model) -> f64,
        patience: usize,
        rng: &mut Rng,
        must_stop: &dyn Fn() -> bool,
    ) -> Option<Model> {
        let mut editor = self.editor(self.empty(), rng);
        let hints = Vec::from_iter(self.blueprint.hints.iter().map(Aim::goal));
        let (mut nearest, mut size, mut idle) = (f64::INFINITY, 0, 0);
        for _ in (0..LENGTH * patience).take_while(|_| !must_stop()) {
            idle += 1;
            if idle > patience {
                break;
            }
            let hint = editor.rng.choice(&hints).filter(|_| editor.rng.bool());
            let edited = editor.transaction(REPAIRS, None, |editor| {
                let edits = (0..editor.rng.usize(1..=2)).map(|_| match hint {
                    Some(hint) => editor.repair(hint),
                    None => editor.atomic(|editor| editor.mutate(None)),
                });
                edits.fold(None, Option::or)
            });
            if edited.is_none() {
                continue;
            }
            let model = editor.draft.finished();
            match distance(&model) {
                0.0 if self.admits(&model) => return Some(model),
                own if own > 0.0 && own < nearest => (nearest, size, idle) = (own, model.len(), 0),
                own if own == nearest && model.len() <= size + SLACK => size = size.min(model.len()),
                _ => editor.draft.undo(0),
            }
            editor.draft.commit();
        }
        None
    }
}
