//! Builds and inspects the statements of a module that runs [in order](super::Imperative).

use super::{
    Assignment, Contribution, Expr, ExprKind, Instruction, Item, Kind, Loop, Making, Op, Owner, Rule, Side,
    Type,
};
use backchain_model::{FeatureId, Schema};

impl Rule {
    /// Takes its contributions out, as statements. With `adds`, one that [starts with a copy's old values](Rule::after_old)
    /// leaves those where they are.
    pub fn take_assignments(&mut self, schema: &Schema, adds: bool) -> Vec<Expr> {
        let (contributions, rule) = (std::mem::take(&mut self.contributions), &*self);
        let to_one_owner = |group: &[Contribution]| {
            let (variable, making) = match group[0].owner {
                Owner::Created(index) => (&rule.creations[index].variable, &rule.creations[index].making),
                Owner::Matched(index) => (&rule.variables[index], &Making::One),
            };
            let assigned = |owner: &Expr| {
                Expr::block(group.iter().enumerate().map(
                    |(index, Contribution { place, feature, value, .. })| {
                        let added = value.children().nth(1).filter(|added| {
                            adds && *making == Making::Keep
                                && *value == rule.after_old(schema, *feature, (*added).clone())
                        });
                        let assignment = Assignment {
                            place: place.clone(),
                            within: rule.name.clone(),
                            feature: Some(*feature),
                            clears: *making == Making::Keep
                                && added.is_none()
                                && group[..index].iter().all(|other| other.feature != *feature),
                            is_binding: true,
                        };
                        let operands = [
                            owner.clone(),
                            Expr::string(schema[*feature].name.clone()),
                            added.unwrap_or(value).clone(),
                        ];
                        Instruction::Assign(assignment.into()).of(operands, Type::Any)
                    },
                ))
            };
            let Making::Each(each) = making else { return assigned(&variable.expr()) };
            let owner = variable.expr().with(Op::At, each.position.expr());
            let element =
                Expr::new(ExprKind::Argument(owner.clone(), rule.variables.len()), each.element.ty.clone());
            let range = Item::Range(Expr::integer(1), variable.expr().then(Op::Size));
            Expr::new(
                ExprKind::Collection(Kind::Sequence, vec![range]),
                Type::collection(Kind::Sequence, Type::Integer),
            )
            .looped(
                Loop::Map,
                each.position.clone(),
                Expr::let_in(each.element.clone(), element, assigned(&owner)),
            )
        };
        contributions.chunk_by(|a, b| a.owner == b.owner).map(to_one_owner).collect()
    }

    /// In refining mode, what a feature of the matched object held, and then a value.
    pub fn after_old(&self, schema: &Schema, feature: FeatureId, value: Expr) -> Expr {
        Expr::collection(Kind::Sequence, [self.variables[0].expr().get(schema, Side::Source, feature), value])
    }

    /// Whether a run in order evaluates its locals as it matches, given the definitions that reach an
    /// [unsteady](Expr::is_unsteady) node.
    pub(crate) fn has_early_locals(&self, unsteady: &[bool]) -> bool {
        self.trigger.is_matched()
            && self.locals.iter().any(|(_, value)| value.reaches(unsteady, Expr::is_unsteady))
    }
}

impl Instruction {
    /// Its node.
    pub fn of(self, operands: impl IntoIterator<Item = Expr>, ty: Type) -> Expr {
        Expr::new(ExprKind::Instruction(self, operands.into_iter().collect()), ty)
    }
}

impl Expr {
    /// Statements in a row.
    pub fn block(statements: impl IntoIterator<Item = Expr>) -> Expr {
        let statements = Vec::from_iter(statements);
        let ty = statements.last().map_or(Type::Void, |last| last.ty().clone());
        Instruction::Block.of(statements, ty)
    }

    /// Whether this node itself changes the state of a run, or reads an attribute that can change.
    pub fn is_imperative(&self) -> bool {
        matches!(self.kind(), ExprKind::Instruction(instruction, _) if *instruction != Instruction::Block)
    }

    /// Whether this node's value, or its effect, depends on when it is evaluated.
    pub fn is_unsteady(&self) -> bool {
        self.is_imperative() || self.reads_target()
    }

    /// Whether this node itself reads the target.
    pub fn reads_target(&self) -> bool {
        let is_target = |object: &Expr| matches!(object.ty(), Type::Object(Side::Target, _));
        match self.kind() {
            ExprKind::Get(_, side, _) | ExprKind::AllInstances(side, _) => *side == Side::Target,
            ExprKind::Op(Op::Container | Op::Contents, operands) => is_target(&operands[0]),
            ExprKind::InModel(object, _) => is_target(object),
            _ => false,
        }
    }
}
