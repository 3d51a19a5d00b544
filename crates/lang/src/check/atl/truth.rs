//! Conditions in ATL: whatever is not `true` takes `else`, and no operand is skipped.

use crate::Diagnostic;
use crate::check::Checker;
use crate::core::{Expr, ExprKind, Literal, Loop, Module, Nullness, Op, Type, Variable};
use crate::syntax::tree::{Term, TermKind};

/// The operations whose result is `true` or `false`, or else an error.
const TESTS: &[&str] = &[
    "exists",
    "forAll",
    "one",
    "isUnique",
    "oclIsUndefined",
    "oclIsKindOf",
    "oclIsTypeOf",
    "includes",
    "excludes",
    "isEmpty",
    "notEmpty",
];

/// Whether the body of a helper, which may be yet to be checked, shows that it has a value.
fn has_value(term: &Term) -> bool {
    match &*term.kind {
        TermKind::Literal(literal) => *literal != Literal::Null,
        TermKind::Operator(..) => true,
        TermKind::If(_, yes, no) => has_value(yes) && has_value(no),
        TermKind::Let(_, _, body) => has_value(body),
        TermKind::Access(access) => access.arguments.is_some() && TESTS.contains(&&*access.name.name),
        _ => false,
    }
}

impl Checker<'_> {
    /// Whether a value is never undefined on EMFVM, where a connective fails on an undefined operand.
    pub(in crate::check) fn is_defined(&self, value: &Expr) -> bool {
        match value.kind() {
            ExprKind::Literal(literal) => *literal != Literal::Null,
            ExprKind::Op(op, _) => op.signature().nullness != Nullness::MayBeNull,
            ExprKind::Is(..) | ExprKind::Loop(..) | ExprKind::Collection(..) | ExprKind::AllInstances(..) => {
                true
            }
            ExprKind::If(_, yes, no) => self.is_defined(yes) && self.is_defined(no),
            ExprKind::Let(_, _, body) => self.is_defined(body),
            ExprKind::Get(_, side, feature) => {
                let schema = self.scope.schema(*side);
                schema[*feature].is_many() || Expr::default_of(schema, *feature) != Expr::null()
            }
            ExprKind::Call(def, _) => self.written_body(*def).is_some_and(has_value),
            _ => false,
        }
    }

    /// The condition of an `if`, or the body of a `reject`.
    pub(in crate::check) fn truth(&mut self, term: &Term) -> Expr {
        if !self.is_atl() {
            return self.condition(term);
        }
        let value = self.term(term);
        match value.ty() {
            Type::Boolean if self.is_defined(&value) => return value,
            Type::Boolean | Type::Any | Type::Void => {}
            other => {
                let message = format!("expected `Boolean`, found `{}`", self.scope.spell(other));
                self.report_latent(Diagnostic::new(term.span, message));
            }
        }
        value.is_true().at(term.span.position)
    }
}

/// EMFVM evaluates both operands of a connective, and every turn of a quantifier. That shows if they make or change something.
pub(in crate::check) fn eager(module: &mut Module) {
    let is_effect = |node: &Expr| node.is_firing() || node.is_imperative();
    let effects = module.defs.reaching(is_effect);
    let mut evaluated = |node: Expr| match node.kind() {
        ExprKind::Op(op @ (Op::And | Op::Or | Op::Implies), sides)
            if sides[1].reaches(&effects, is_effect) =>
        {
            let both = |left: Expr| sides[1].clone().shared("right", |right| left.with(*op, right));
            sides[0].clone().shared("left", both).at(node.position())
        }
        ExprKind::Loop(kind @ (Loop::Exists | Loop::ForAll), source, element, body)
            if body.reaches(&effects, is_effect) =>
        {
            let outcome = Variable::fresh("outcome", Type::Boolean);
            let all = source.clone().looped(Loop::Map, element.clone(), body.clone());
            all.looped(*kind, outcome.clone(), outcome.expr()).at(node.position())
        }
        _ => node,
    };
    if module.expressions().flat_map(Expr::nodes).any(is_effect) {
        module.expressions_mut().for_each(|expr| *expr = expr.rewrite(&mut evaluated));
    }
}
