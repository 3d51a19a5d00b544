//! A metamodel: a schema with the definitions and invariants that were declared on it.

use super::{DefId, Definitions, Expr, Loop, Name, Place, Query, Side, Type, Variable};
use backchain_model::{ClassId, Embedding, Schema};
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
    /// The OCL in its Ecore annotations that does not type-check.
    pub unapplied: Vec<Unapplied>,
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
}

/// A declaration in an Ecore annotation that cannot be used.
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
        }
    }

    /// One metamodel with the classes and the OCL of several, and where each of those is in it.
    pub fn union(parts: &[Arc<Metamodel>]) -> (Arc<Metamodel>, Vec<Embedding>) {
        if let [first, rest @ ..] = parts
            && rest.iter().all(|other| other == first)
        {
            return (first.clone(), vec![Embedding::identity(&first.schema); parts.len()]);
        }
        let (schema, embeddings) =
            Schema::union(&parts.iter().map(|part| part.schema.clone()).collect::<Vec<_>>());
        let names: Vec<&str> = parts.iter().map(|part| &*part.name).collect();
        let mut whole = Metamodel::new(names.join("_"), Arc::new(schema));
        for (index, (part, embedding)) in parts.iter().zip(&embeddings).enumerate() {
            if parts[..index].contains(part) {
                continue;
            }
            let moved = whole
                .defs
                .absorb(&part.defs.mapped(&|ty| ty.embedded(embedding), &|body| body.embedded(embedding)));
            whole.members.extend(part.members.iter().map(|member| Member {
                context: member.context.as_ref().map(|ty| ty.embedded(embedding)),
                def: moved(member.def),
                ..member.clone()
            }));
            whole.invariants.extend(part.invariants.iter().map(|invariant| Invariant {
                context: embedding.class(invariant.context),
                variable: Variable {
                    ty: invariant.variable.ty.embedded(embedding),
                    ..invariant.variable.clone()
                },
                body: invariant.body.embedded(embedding).map_calls(&moved),
                ..invariant.clone()
            }));
            whole.unapplied.extend(part.unapplied.iter().cloned());
        }
        (Arc::new(whole), embeddings)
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
