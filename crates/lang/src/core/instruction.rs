//! The nodes that only a module which runs [in order](super::Imperative) has.

use super::{Name, Op, Place};
use backchain_model::{ClassId, FeatureId};
use serde::{Deserialize, Serialize};

/// The name under which an assignment sets the `xmi:id` of an object.
pub const XMI_ID: &str = "__xmiID__";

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
