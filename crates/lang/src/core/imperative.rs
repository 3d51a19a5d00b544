//! What imperative ATL adds to the core form.
//!
//! A module that needs any of it is [`Imperative`], and runs *in order*, on a target that changes as it goes:
//!
//! 1. Its prologue is evaluated.
//! 2. Its matched rules match and make their objects, as in any module.
//! 3. Each of those firings evaluates its locals, assigns its contributions, and evaluates its action.
//! 4. Its epilogue is evaluated.
//!
//! An assignment takes effect at once, at both ends of a link. It adds to a many-valued feature and replaces the
//! value of another, and one of `null` does nothing. The run fails for the same reasons as any other, but a statement
//! may replace a value. No analysis translates such a module, so no proof trusts any of this.

use super::{
    Contribution, Expr, ExprKind, Item, Kind, Loop, Making, Name, Op, Owner, Place, Rule, Side, Type,
};
use backchain_model::{ClassId, FeatureId, Schema};
use serde::{Deserialize, Serialize};

/// The name under which an assignment sets the `xmi:id` of an object.
pub const XMI_ID: &str = "__xmiID__";

/// The parts of a module that runs in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imperative {
    /// The first construct that has no declarative meaning, as in "the assignment to `count`".
    pub construct: String,
    /// Where that is.
    pub place: Place,
    /// It gives the module's attributes their first values, and calls the `entrypoint` rule.
    pub prologue: Expr,
    /// It calls the `endpoint` rule.
    pub epilogue: Expr,
    /// Whether it follows EMFVM in two more ways. A unique lazy rule gives the object of the last firing that had the
    /// first argument among its own, and `resolveTemp` in a matched rule's local sees only the rules before that.
    pub is_emfvm: bool,
}

/// A node that changes the state of a run, or reads what can change. The state is the target, and the attributes of
/// the module that are assigned, which are numbered.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Instruction {
    /// Statements in a row. Its value is the last one's, or `null`.
    Block,
    /// Takes a target object, the name of its feature and a value, and gives the object.
    Assign(Box<Assignment>),
    /// Makes an object of a class, in the output model with this index.
    New(ClassId, usize),
    /// A feature of a target object, as it is so far.
    Get(FeatureId),
    /// The target objects of a class so far, in the order of their creation.
    Instances(Option<ClassId>),
    /// [`Op::Container`] or [`Op::Contents`], of an object of either side.
    Tree(Op),
    /// Whether an object of either side is in the model with this index.
    InModel(usize),
    /// What a link to an object of either side spells: its id, or else its path. A query can have this too.
    Fragment,
    /// The value of an attribute.
    Load(usize),
    /// Gives an attribute a value.
    Store(usize),
    /// An operation with an attribute as its first operand, which need not be copied for that.
    Consult(usize, Op),
    /// The same, whose result then becomes the attribute's value.
    Update(usize, Op),
}

/// How a feature of a target object gets a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Assignment {
    /// Where it was written.
    pub place: Place,
    /// The rule or the helper that it is in.
    pub within: Name,
    /// The feature, if the object's type shows it.
    pub feature: Option<FeatureId>,
    /// Whether the feature first loses its values.
    pub clears: bool,
    /// Whether it is a contribution. A statement does not put default targets in place of source objects.
    pub is_binding: bool,
}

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
