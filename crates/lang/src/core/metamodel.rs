//! A metamodel: a schema with the definitions and invariants that were declared on it.

use super::{DefId, Definitions, Expr, Loop, Name, Place, Query, Side, Type, Variable};
use backchain_model::{ClassId, Schema};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A schema with its OCL. The expressions call its models the source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metamodel {
    /// What rules and constraints call it.
    pub name: Name,
    /// Its classes and features.
    pub schema: Arc<Schema>,
    /// What the members and the invariants call.
    pub defs: Definitions,
    /// The definitions that other expressions can name.
    pub members: Vec<Member>,
    /// What every valid model satisfies.
    pub invariants: Vec<Invariant>,
    /// The OCL in its Ecore annotations or its `.ocl` files that does not type-check.
    pub unapplied: Vec<Unapplied>,
    /// If its models are several documents, as those of a [union](Metamodel::union) are, the classes that
    /// each document may have. Otherwise it is empty.
    pub documents: Vec<Vec<ClassId>>,
}

/// A declared helper, derived feature or operation body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// The type of its receiver, if it has one.
    pub context: Option<Type>,
    /// Its name.
    pub name: Name,
    /// Whether it is written without parentheses.
    pub is_attribute: bool,
    /// Its own body, without dispatch.
    pub def: DefId,
}

/// A condition on every object of a class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invariant {
    /// Its name.
    pub name: Name,
    /// Where it was declared.
    pub place: Place,
    /// The class.
    pub context: ClassId,
    /// `self`.
    pub variable: Variable,
    /// It must be `true`.
    pub body: Expr,
    /// The text to show for an object that breaks it.
    pub message: Option<Expr>,
}

/// A declaration in an Ecore annotation or an `.ocl` file that cannot be used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unapplied {
    /// `Class::name`.
    pub name: Name,
    /// Where it was declared.
    pub place: Place,
    /// What is wrong with it.
    pub reason: String,
    /// Whether it derives a feature, which therefore cannot be read.
    pub is_feature: bool,
    /// If it is the body of an operation, which therefore cannot be called, how many parameters that has.
    pub parameters: Option<usize>,
}

impl Unapplied {
    /// Whether it is an invariant.
    pub fn is_invariant(&self) -> bool {
        !self.is_feature && self.parameters.is_none()
    }
}

impl std::fmt::Display for Unapplied {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: `{}` is not applied: {}", self.place, self.name, self.reason)
    }
}

impl Metamodel {
    /// A metamodel with no OCL.
    pub fn new(name: impl Into<Name>, schema: Arc<Schema>) -> Metamodel {
        Metamodel {
            name: name.into(),
            schema,
            defs: Definitions::default(),
            members: Vec::new(),
            invariants: Vec::new(),
            unapplied: Vec::new(),
            documents: Vec::new(),
        }
    }

    /// The same with no lower bounds. Every id stays the same.
    pub fn without_lower_bounds(&self) -> Metamodel {
        Metamodel { schema: Arc::new(self.schema.without_lower_bounds()), ..self.clone() }
    }

    /// A closed expression that calls this metamodel's definitions, as a query.
    pub fn query(&self, body: Expr) -> Query {
        Query { defs: self.defs.clone(), ..Query::new(self.schema.clone(), body) }.pruned()
    }
}

impl Invariant {
    /// The closed expression that says that every object satisfies it.
    pub fn for_all(&self) -> Expr {
        Expr::all_instances(Side::Source, self.context).looped(
            Loop::ForAll,
            self.variable.clone(),
            self.body.clone(),
        )
    }
}
