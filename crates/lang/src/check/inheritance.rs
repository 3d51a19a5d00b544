//! Which of a rule and those that extend it fires on a tuple: the guards of rules.

use super::Checker;
use crate::core::{Expr, ExprKind, Op, Side, Type, Variable};
use crate::syntax::tree::TypeName;

impl Checker<'_> {
    /// The rules that are tried in turn on a tuple that has got as far as a rule: those that extend it, and itself.
    /// EMFVM tries those with a guard first.
    fn alternatives(&self, index: usize) -> Vec<usize> {
        let rule = &self.rules[index];
        let mut all = rule.children.clone();
        all.extend((!rule.syntax.is_abstract).then_some(index));
        all.sort_by_key(|&each| self.is_emfvm() && self.rules[each].syntax.guard.is_none());
        all
    }

    /// The whole guard of a rule, on its variables, which are in scope.
    pub(super) fn guard(&mut self, index: usize) -> Expr {
        let (lineage, variables) = (self.rules[index].lineage.clone(), self.rules[index].variables.clone());
        // EMFVM reads the guard of a lazy rule only to choose between it and those that extend it.
        let is_unguarded = self.is_emfvm() && self.rules[index].syntax.is_lazy;
        let mut guards = if is_unguarded { Vec::new() } else { self.guards(lineage[0]) };
        for step in lineage.windows(2) {
            let earlier = self.alternatives(step[0]).into_iter().take_while(|&rival| rival != step[1]);
            let may_match = |&rival: &usize| {
                let mut pairs = variables.iter().zip(&self.rules[rival].variables);
                self.is_emfvm() && pairs.all(|(ours, theirs)| self.scope.overlaps(&ours.ty, &theirs.ty))
            };
            for rival in Vec::from_iter(earlier.filter(may_match)) {
                guards.push(self.matches(&variables, rival).then(Op::Not));
            }
            guards.extend(self.guards(step[1]));
        }
        for rival in self.alternatives(index).into_iter().take_while(|&rival| rival != index) {
            guards.push(self.matches(&variables, rival).then(Op::Not));
        }
        if is_unguarded && lineage.len() == 1 && !self.rules[index].children.is_empty() {
            guards.extend(self.guards(index));
        }
        in_turn(guards)
    }

    /// What one rule itself asks of the variables in scope.
    fn guards(&mut self, rule: usize) -> Vec<Expr> {
        let (mut guards, syntax) = (Vec::new(), self.rules[rule].syntax);
        for element in &syntax.from {
            if let (TypeName::Named(path), Some(variable), false) =
                (&element.ty, self.variable(&element.name.name), syntax.is_lazy)
            {
                guards.extend(self.scope.is_in_named(&variable.expr(), path));
            }
            let models: Vec<_> = element
                .models
                .iter()
                .filter_map(|model| self.model(Side::Source, &model.name, model.span))
                .collect();
            let tests = self.variable(&element.name.name).into_iter().flat_map(|variable| {
                models
                    .iter()
                    .map(|&model| Expr::new(ExprKind::InModel(variable.expr(), model), Type::Boolean))
            });
            guards.extend(Expr::balanced(Op::Or, tests));
        }
        guards.extend(syntax.guard.as_ref().map(|guard| self.condition(guard)));
        guards
    }

    /// Whether the tuple in scope matches a rule, given that it matches the one that that extends.
    fn matches(&mut self, variables: &[Variable], child: usize) -> Expr {
        let own = self.rules[child]
            .variables
            .iter()
            .map(|variable| Variable::fresh(variable.name.clone(), variable.ty.clone()));
        let pairs: Vec<(&Variable, Variable)> =
            variables.iter().zip(own).filter(|(wide, narrow)| wide.ty != narrow.ty).collect();
        let narrowed: Vec<Variable> = pairs.iter().map(|(_, narrow)| narrow.clone()).collect();
        let guard = in_turn(self.with(&narrowed, |checker| checker.guards(child)));
        let guard = guard.substitute(
            pairs.iter().map(|(wide, narrow)| (narrow.clone(), wide.expr().cast(narrow.ty.clone()))),
        );
        let tests = pairs.iter().map(|(wide, narrow)| wide.expr().is_a(narrow.ty.clone()));
        in_turn(tests.chain((guard != Expr::boolean(true)).then(|| guard.is_true())).collect())
    }
}

/// Guards of which each is evaluated only if those before it are `true`.
fn in_turn(guards: Vec<Expr>) -> Expr {
    let is_two_valued = |guard: &Expr| matches!(guard.kind(), ExprKind::Is(..) | ExprKind::InModel(..));
    let chained = guards.into_iter().rev().reduce(|rest, guard| {
        Expr::if_else(if is_two_valued(&guard) { guard } else { guard.is_true() }, rest, Expr::boolean(false))
    });
    chained.unwrap_or_else(|| Expr::boolean(true))
}
