//! Puts a module into the form that [runs in order](crate::core::Imperative): all that a firing does becomes one more
//! local, and whatever reads the target becomes an instruction, which nothing hoists or remembers.

use crate::core::{
    Def, Definitions, Expr, ExprKind, Imperative, Instruction, Module, Op, Place, Rule, RuleSet, Side, Type,
    Variable,
};

impl RuleSet {
    /// Its module with no contribution and no action. The last local of each rule has no name, and stands for them.
    pub fn sequenced(&self) -> Module {
        let mut module = self.module.clone();
        module.imperative.get_or_insert_with(|| Imperative {
            construct: String::new(),
            place: Place::default(),
            prologue: Expr::null(),
            epilogue: Expr::null(),
            is_emfvm: false,
        });
        let unsteady = module.defs.reaching(Expr::is_unsteady);
        let is_emfvm = module.imperative.as_ref().is_some_and(|each| each.is_emfvm);
        let resolves = |node: &Expr| is_emfvm && matches!(node.kind(), ExprKind::Made(..));
        let resolving = module.defs.reaching(resolves);
        for rule in &mut module.rules {
            let is_resolving = rule.locals.iter().any(|(_, value)| value.reaches(&resolving, resolves));
            if rule.has_early_locals(&unsteady) || rule.trigger.is_matched() && is_resolving {
                evaluate_locals_early(rule, &mut module.defs);
            }
            let mut statements = rule.take_assignments(&self.target.schema, self.module.is_atl);
            statements.extend(rule.action.take());
            rule.locals.push((Variable::fresh("", Type::Any), Expr::block(statements)));
        }
        let is_effect = |node: &Expr| node.is_imperative() || node.is_firing();
        let effects = module.defs.reaching(is_effect);
        let is_pure =
            |operands: &[Expr]| !operands.iter().any(|operand| operand.reaches(&effects, is_effect));
        let mut live =
            |node: Expr| instruction(&node, &is_pure).map_or(node.clone(), |own| own.at(node.position()));
        module.expressions_mut().for_each(|expr| *expr = expr.rewrite(&mut live));
        module
    }
}

/// ATL evaluates a matched rule's locals as it matches. Here its guard does that, and their values are remembered.
fn evaluate_locals_early(rule: &mut Rule, defs: &mut Definitions) {
    let mut calls: Vec<(Variable, Expr)> = Vec::new();
    for (variable, value) in &rule.locals {
        let def = defs.push(Def {
            name: variable.name.clone(),
            place: rule.place.clone(),
            parameters: rule.variables.clone(),
            has_receiver: false,
            cached: true,
            ty: value.ty().clone(),
            // As a statement, it is remembered however cheap it is.
            body: Expr::block([value.substitute(calls.iter().cloned())]),
        });
        calls.push((variable.clone(), defs.call(def, rule.variables.iter().map(Variable::expr))));
    }
    let passed = Expr::block(calls.iter().map(|(_, call)| call.clone()).chain([Expr::boolean(true)]));
    rule.guard = Expr::if_else(rule.guard.clone().is_true(), passed, Expr::boolean(false));
    rule.locals = calls;
}

/// The instruction that takes the place of a node, whose operands have been replaced already.
fn instruction(node: &Expr, is_pure: &dyn Fn(&[Expr]) -> bool) -> Option<Expr> {
    let may_be_target = |object: &Expr| matches!(object.ty(), Type::Any | Type::Object(Side::Target, _));
    let (instruction, operands) = match node.kind() {
        ExprKind::Get(object, Side::Target, feature) => (Instruction::Get(*feature), vec![object.clone()]),
        ExprKind::AllInstances(Side::Target, class) => (Instruction::Instances(*class), Vec::new()),
        ExprKind::Op(op @ (Op::Container | Op::Contents), operands) if may_be_target(&operands[0]) => {
            (Instruction::Tree(*op), operands.clone())
        }
        ExprKind::InModel(object, model) if may_be_target(object) => {
            (Instruction::InModel(*model), vec![object.clone()])
        }
        ExprKind::Op(
            op @ (Op::MapGet | Op::Includes | Op::Excludes | Op::Size | Op::Including | Op::Append),
            operands,
        ) if let ExprKind::Instruction(Instruction::Load(attribute), _) = operands[0].kind()
            && !operands[1..].iter().any(|operand| may_store(operand, is_pure)) =>
        {
            (Instruction::Consult(*attribute, *op), operands[1..].to_vec())
        }
        ExprKind::Instruction(Instruction::Store(stored), value)
            if let ExprKind::Instruction(Instruction::Consult(attribute, op), operands) = value[0].kind()
                && attribute == stored =>
        {
            (Instruction::Update(*attribute, *op), operands.clone())
        }
        _ => return None,
    };
    Some(instruction.of(operands, node.ty().clone()))
}

/// Whether evaluating an operand may change an attribute, which must then be read before it.
fn may_store(operand: &Expr, is_pure: &dyn Fn(&[Expr]) -> bool) -> bool {
    operand.nodes().any(|node| {
        node.is_firing() || matches!(node.kind(), ExprKind::Call(..)) && !is_pure(std::slice::from_ref(node))
    })
}
