//! Expressions, and what each node means.
//!
//! Evaluation goes from left to right. A node is *strict* unless it says otherwise: it stops at its
//! first `invalid` operand, and is `invalid`. It is also `invalid` on an operand of a kind that it
//! does not take, such as `null` in place of a collection. No collection, tuple or map holds
//! `invalid`; all may hold `null`.

use super::{CreationId, DefId, Instruction, Kind, Loop, Name, Op, Position, RuleId, Side, Type};
use backchain_model::{ClassId, FeatureId};
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A variable. Its id is its identity; the innermost binder of that id binds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// Below 2^32 once it is renumbered, and above when [`Variable::fresh`] made it.
    pub id: u64,
    /// A hint for printing.
    pub name: Name,
    /// The type of its values.
    pub ty: Type,
}

impl Variable {
    /// A variable that occurs in no expression yet.
    pub fn fresh(name: impl Into<Name>, ty: Type) -> Variable {
        static NEXT: AtomicU64 = AtomicU64::new(1 << 32);
        Variable { id: NEXT.fetch_add(1, Ordering::Relaxed), name: name.into(), ty }
    }

    /// Takes the id that a table gives its present one, or else the next unused.
    pub fn renumber(&mut self, ids: &mut hashbrown::HashMap<u64, u64>) {
        let next = ids.len() as u64;
        self.id = *ids.entry(self.id).or_insert(next);
    }

    /// The expression that reads it.
    pub fn expr(&self) -> Expr {
        Expr::new(ExprKind::Variable(self.clone()), self.ty.clone())
    }
}

impl PartialEq for Variable {
    fn eq(&self, other: &Variable) -> bool {
        self.id == other.id
    }
}

impl Eq for Variable {}

impl Hash for Variable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// A constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Literal {
    /// `null`.
    Null,
    /// `invalid`.
    Invalid,
    /// `true` or `false`.
    Boolean(bool),
    /// An integer.
    Integer(i64),
    /// The bits of a finite `f64`.
    Real(u64),
    /// A string.
    String(Name),
    /// An enumeration literal, by name.
    Enum(Name),
}

/// An entry of a collection literal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Item {
    /// One element.
    One(Expr),
    /// The integers from the first to the second, both included; none if the second is smaller.
    Range(Expr, Expr),
}

/// The question that `oclIsKindOf` or `oclIsTypeOf` asks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeTest {
    /// The type. A collection, tuple or map is tested by its content too.
    pub ty: Type,
    /// Whether subclasses are left out, and integers are not reals.
    pub exact: bool,
    /// Whether `null` gives `false`, as in ATL, rather than `invalid`.
    pub null_is_false: bool,
}

/// The nodes of an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ExprKind {
    /// A constant.
    Literal(Literal),
    /// A variable's value, which a `let` or an accumulator may have made `invalid`.
    Variable(Variable),
    /// `let variable = value in body`. Not strict in the value.
    Let(Variable, Expr, Expr),
    /// Evaluates the condition and one branch. A `null` condition is `invalid`.
    If(Expr, Expr, Expr),
    /// A collection literal. A unique kind keeps the first of duplicates.
    Collection(Kind, Vec<Item>),
    /// A tuple literal, with its parts in the order of their evaluation.
    Tuple(Vec<(Name, Expr)>),
    /// A map literal. A repeated key keeps its first place and its last value.
    Map(Vec<(Expr, Expr)>),
    /// A tuple's part; `invalid` for any value that has no such part.
    Part(Expr, Name),
    /// An object's feature; `invalid` for any value that is not an object with that feature. A
    /// many-valued one gives the kind of [`Type::of_feature`]. Rules never read the target side.
    Get(Expr, Side, FeatureId),
    /// The set of the objects of a class and its subclasses, or of any, in document order.
    AllInstances(Side, Option<ClassId>),
    /// A type test.
    Is(Expr, TypeTest),
    /// The value, if it is `null` or of the type, and else `invalid`.
    Cast(Expr, Type),
    /// An operation of the standard library.
    Op(Op, Vec<Expr>),
    /// An iterator, with its source, variable and body.
    Loop(Loop, Expr, Variable, Expr),
    /// A fold. Not strict in the accumulator: a later step may recover from `invalid`.
    Iterate {
        /// The collection.
        source: Expr,
        /// Each element in turn.
        element: Variable,
        /// The result so far.
        accumulator: Variable,
        /// Its first value.
        initial: Expr,
        /// Its next value.
        body: Expr,
    },
    /// A call of a definition.
    Call(DefId, Vec<Expr>),
    /// A call of a pure Rust function, by its registered name. A result that is not of the node's
    /// type is `invalid`.
    Native(Name, Vec<Expr>),
    /// A parameter of the transformation, by its index.
    Parameter(usize),
    /// Whether an object is in the input or output model with this index.
    InModel(Expr, usize),
    /// In rules: what one of these creations of matched rules made from exactly this tuple, or
    /// `null`. This is `resolveTemp`.
    Made(Vec<CreationId>, Vec<Expr>),
    /// In rules: the sequence of the objects that these creations of matched rules made from a tuple
    /// that holds the value, in the order of their creation. This is a backward link.
    Traced(Vec<CreationId>, Expr),
    /// In rules: the value with each source object, in it or in its collections, replaced by its
    /// default target, or by `null` if it has none.
    Resolve(Expr),
    /// In rules: fires a lazy rule, and gives what its first creation made, or `null` if its guard
    /// is not true.
    Fire(RuleId, Vec<Expr>),
    /// In rules: whether the value is a target object that this creation made.
    MadeBy(Expr, CreationId),
    /// In rules: the value at this index in the tuple that a target object was made from.
    Argument(Expr, usize),
    /// In rules: what the creation at this index made, in the firing that made a target object.
    Sibling(Expr, usize),
    /// In constraints on both sides: the ordered set of the source objects that are in the tuple a
    /// target object was made from. Through a chain, those of the first step.
    Sources(Expr),
    /// In a module that [runs in order](super::Imperative): a change to the state of the run, or a reading of it.
    Instruction(Instruction, Vec<Expr>),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(from = "(ExprKind, Type, Position)")]
struct Node {
    kind: ExprKind,
    ty: Type,
    position: Position,
    #[serde(skip_serializing)]
    size: u32,
    #[serde(skip_serializing)]
    outline: u32,
    #[serde(skip_serializing)]
    has_call: bool,
}

impl From<(ExprKind, Type, Position)> for Node {
    fn from((kind, ty, position): (ExprKind, Type, Position)) -> Node {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        match &kind {
            ExprKind::Literal(literal) => literal.hash(&mut hasher),
            ExprKind::Get(_, _, feature) => feature.hash(&mut hasher),
            ExprKind::AllInstances(_, class) => class.hash(&mut hasher),
            ExprKind::Is(_, test) => test.hash(&mut hasher),
            ExprKind::Op(op, _) => op.hash(&mut hasher),
            ExprKind::Call(def, _) => def.hash(&mut hasher),
            other => std::mem::discriminant(other).hash(&mut hasher),
        }
        let (mut size, mut has_call) = (1u32, matches!(kind, ExprKind::Call(..)));
        for operand in kind.operands() {
            size = size.saturating_add(operand.0.size);
            has_call |= operand.0.has_call;
            hasher.write_u32(operand.0.outline);
        }
        Node { kind, ty, position, size, outline: hasher.finish() as u32, has_call }
    }
}

/// An expression with its static type. Cloning is cheap. Equality ignores types and positions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr(Arc<Node>);

impl Expr {
    /// A node that no user wrote.
    pub fn new(kind: ExprKind, ty: Type) -> Expr {
        Expr::located(kind, ty, Position::default())
    }

    /// A node at a position in the file of the declaration that holds it.
    pub fn located(kind: ExprKind, ty: Type, position: Position) -> Expr {
        Expr(Arc::new((kind, ty, position).into()))
    }

    /// The node.
    #[inline]
    pub fn kind(&self) -> &ExprKind {
        &self.0.kind
    }

    /// The static type.
    #[inline]
    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    /// A hash that ignores variables, so that expressions which are [alike](Self::is_like) share it.
    #[inline]
    pub fn outline(&self) -> u32 {
        self.0.outline
    }

    /// The number of its nodes.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.size as usize
    }

    /// Whether it calls a definition anywhere.
    #[inline]
    pub(super) fn has_call(&self) -> bool {
        self.0.has_call
    }

    /// Where it was written.
    pub fn position(&self) -> Position {
        self.0.position
    }

    /// The same node with another static type, which the caller knows to be sound.
    pub fn with_type(&self, ty: Type) -> Expr {
        Expr::located(self.kind().clone(), ty, self.position())
    }

    /// The same node at a position.
    pub fn at(&self, position: Position) -> Expr {
        Expr::located(self.kind().clone(), self.ty().clone(), position)
    }

    /// A key that tells this node from all others that are alive, for caches.
    #[inline]
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.outline() == other.outline() && self.kind() == other.kind()
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind().hash(state);
    }
}
