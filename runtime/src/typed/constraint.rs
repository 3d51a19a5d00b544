//! OCL whose metamodel is part of its type.

use super::Models;
use super::embedded::Embedded;
use crate::dynamic::{Environment, Input, Program, Query};
use crate::panics::surely;
use crate::{Output, Result, Value};
use backchain_lang::core::Expr;
use backchain_lang::print::{self, Syntax};
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

/// An expression on the models `M`. It displays as OCL.
pub struct Term<M> {
    inner: Arc<(Query, OnceLock<Program>)>,
    models: PhantomData<fn(M)>,
}

/// A Boolean [`Term`], which holds only if it is `true`.
pub struct Constraint<M>(Term<M>);

/// A constraint on the input and the output of a run together. A bare class name is the target's if
/// it has one, and `t.oclSources()` gives the input's objects that `t` was made from.
pub struct Relation<S, T>(Term<(S, T)>);

impl<M> Term<M> {
    fn new(query: Query, program: OnceLock<Program>) -> Self {
        Term { inner: Arc::new((query, program)), models: PhantomData }
    }

    fn compiled((query, program): &(Query, Program)) -> Self {
        Term::new(query.clone(), program.clone().into())
    }

    fn program(&self) -> &Program {
        self.inner.1.get_or_init(|| Program::new(self.query()))
    }

    /// Its core form.
    pub fn query(&self) -> &Query {
        &self.inner.0
    }

    /// It as it would be written in [`ocl!`](crate::ocl), after the colon.
    pub fn to_macro_syntax(&self) -> String {
        print::query(self.query(), Syntax::Macro)
    }
}

impl<M: Models> Term<M> {
    #[doc(hidden)]
    pub fn embedded(embedded: &Embedded) -> Self {
        Term::compiled(embedded.get(M::metamodel, None))
    }

    /// Reads `def`s and one expression, from text or from a [`Path`](std::path::Path).
    pub fn parse<'a>(ocl: impl Into<Input<'a>>) -> Result<Self> {
        Ok(Term::new(Query::parse(&Environment::of(&M::metamodel()), ocl)?, OnceLock::new()))
    }

    /// Its value on a model.
    pub fn evaluate(&self, model: &M) -> Result<Value> {
        Ok(self.program().evaluate(&model.to_dynamic())?)
    }
}

#[track_caller]
fn is_true(value: Result<Value>) -> bool {
    match value {
        Err(crate::Error::Run(failure)) if failure.kind == crate::FailureKind::Endless => false,
        value => surely(value).is_true(),
    }
}

impl<M: Models> Constraint<M> {
    #[doc(hidden)]
    pub fn embedded(embedded: &Embedded) -> Self {
        Constraint(Term::embedded(embedded))
    }

    pub(crate) fn new(query: Query) -> Self {
        Constraint(Term::new(query, OnceLock::new()))
    }

    /// The constraint that always holds.
    pub fn always() -> Self {
        Constraint::new(Query::new(M::metamodel().schema.clone(), Expr::boolean(true)))
    }

    /// Reads `def`s and one Boolean expression, from text or from a [`Path`](std::path::Path).
    pub fn parse<'a>(ocl: impl Into<Input<'a>>) -> Result<Self> {
        Ok(Constraint::new(Query::constraint(&Environment::of(&M::metamodel()), ocl)?))
    }

    /// Whether it is `true` of a model. One whose recursion never ends is not.
    ///
    /// # Panics
    /// If it has no value: on a limit of resources, a missing Rust helper, or a reference into a missing
    /// file. [`Term::evaluate`] returns those as errors.
    #[track_caller]
    pub fn holds(&self, model: &M) -> bool {
        is_true(self.evaluate(model))
    }

    /// The constraint that holds where both do.
    pub fn and(&self, other: &Self) -> Self {
        Constraint::new(self.query().and(other.query()))
    }

    /// The constraint that holds where either does.
    pub fn or(&self, other: &Self) -> Self {
        Constraint::new(self.query().or(other.query()))
    }

    /// The constraint that holds where this one does not, even if that is for being `invalid`.
    pub fn not(&self) -> Self {
        Constraint::new(self.query().negated())
    }

    /// The constraint that holds unless this one does and the other does not.
    pub fn implies(&self, other: &Self) -> Self {
        self.not().or(other)
    }
}

impl<S: Models, T: Models> Relation<S, T> {
    #[doc(hidden)]
    pub fn embedded(embedded: &Embedded) -> Self {
        Relation(Term::compiled(embedded.get(S::metamodel, Some(T::metamodel))))
    }

    /// Reads `def`s and one Boolean expression, from text or from a [`Path`](std::path::Path).
    pub fn parse<'a>(ocl: impl Into<Input<'a>>) -> Result<Self> {
        Ok(Relation(Term::new(
            Query::constraint(&Environment::between(&S::metamodel(), &T::metamodel()), ocl)?,
            OnceLock::new(),
        )))
    }

    /// Its core form.
    pub fn query(&self) -> &Query {
        self.0.query()
    }

    /// Its value on a run.
    pub fn evaluate(&self, input: &S, output: &Output<T>) -> Result<Value> {
        let output = Output { model: output.model.to_dynamic().into_owned(), trace: output.trace.clone() };
        Ok(self.0.program().evaluate_run(&input.to_dynamic(), &output)?)
    }

    /// Whether it is `true` of a run.
    ///
    /// # Panics
    /// As [`Constraint::holds`] does.
    #[track_caller]
    pub fn holds(&self, input: &S, output: &Output<T>) -> bool {
        is_true(self.evaluate(input, output))
    }
}

impl<M> std::ops::Deref for Constraint<M> {
    type Target = Term<M>;

    fn deref(&self) -> &Term<M> {
        &self.0
    }
}

impl<M> Clone for Term<M> {
    fn clone(&self) -> Self {
        Term { inner: self.inner.clone(), models: PhantomData }
    }
}

impl<M> Clone for Constraint<M> {
    fn clone(&self) -> Self {
        Constraint(self.0.clone())
    }
}

impl<S, T> Clone for Relation<S, T> {
    fn clone(&self) -> Self {
        Relation(self.0.clone())
    }
}

macro_rules! as_ocl {
    ($($format:ident),*) => {$(
        impl<M> fmt::$format for Term<M> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self.query(), f)
            }
        }

        impl<M> fmt::$format for Constraint<M> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, f)
            }
        }

        impl<S, T> fmt::$format for Relation<S, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, f)
            }
        }
    )*};
}

as_ocl!(Display, Debug);
