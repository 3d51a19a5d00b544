//! What a repair wants of an expression.

use backchain_engine::{Reading, Value};
use backchain_lang::core::{Expr, Type, Variable};
use backchain_model::ClassId;
use std::rc::Rc;

/// What a value should become.
#[derive(Clone, Debug)]
pub(crate) enum Wish {
    Equal(Value),
    Differ(Value),
    /// A number from the first to the second, either of which may be infinite.
    Within(f64, f64),
    /// An object that is of a type, or that is not.
    Typed(Type, bool),
    /// A collection with so many more elements, of a class if one is given.
    More(usize, Option<ClassId>),
    Fewer(usize),
    With(Value),
    Without(Value),
    /// Anything else than it is.
    Other,
}

pub(crate) fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Integer(value) => Some(value as f64),
        Value::Real(value) => Some(value),
        _ => None,
    }
}

impl Wish {
    pub fn truth(value: bool) -> Wish {
        Wish::Equal(Value::Boolean(value))
    }

    /// The numbers that would do, if it is a wish for one.
    pub fn range(&self) -> Option<(f64, f64)> {
        match self {
            Wish::Equal(value) => number(value).map(|only| (only, only)),
            Wish::Within(least, most) => Some((*least, *most)),
            _ => None,
        }
    }

    /// Whether a value grants it. `None` if that takes more than the value to tell.
    pub fn is_granted(&self, value: &Value) -> Option<bool> {
        match self {
            _ if let Some((least, most)) = self.range() => {
                Some(number(value).is_some_and(|own| least <= own && own <= most))
            }
            Wish::Equal(wanted) => Some(value == wanted),
            Wish::Differ(shunned) => Some(value != shunned && *value != Value::Invalid),
            _ => None,
        }
    }
}

/// The values of the variables in scope.
#[derive(Clone, Default)]
pub(crate) struct Scope(Option<Rc<Binding>>);

pub(crate) struct Binding {
    variable: Variable,
    pub value: Value,
    /// The expression that gave it, unless it is an element.
    pub origin: Option<(Expr, Scope)>,
    outer: Scope,
}

impl Scope {
    pub fn with(&self, variable: &Variable, value: Value, origin: Option<(Expr, Scope)>) -> Scope {
        Scope(Some(Rc::new(Binding { variable: variable.clone(), value, origin, outer: self.clone() })))
    }

    pub fn get(&self, variable: &Variable) -> Option<&Binding> {
        std::iter::successors(self.0.as_deref(), |binding| binding.outer.0.as_deref())
            .find(|binding| binding.variable == *variable)
    }
}

/// A wish about an expression.
#[derive(Clone)]
pub(crate) struct Goal {
    pub expr: Expr,
    pub scope: Scope,
    pub wish: Wish,
    /// If it is about an element of a collection, the goal of taking that out instead.
    pub escape: Option<Rc<Goal>>,
}

impl Goal {
    pub fn new(expr: &Expr, scope: &Scope, wish: Wish) -> Goal {
        Goal { expr: expr.clone(), scope: scope.clone(), wish, escape: None }
    }

    /// A goal about another expression in the same scope.
    pub fn on(&self, expr: &Expr, wish: Wish) -> Goal {
        Goal::new(expr, &self.scope, wish)
    }
}

/// One way to a goal.
pub(crate) enum Way {
    /// All of these must be met.
    Goals(Vec<Goal>),
    Edit(Reading, Wish),
    /// A blind change to anything that the expression reads.
    Shake,
}

/// Ways, each with the weight of its chance.
pub(crate) type Ways = Vec<(f64, Way)>;

pub(crate) fn way(weight: f64, goal: Goal) -> (f64, Way) {
    (weight, Way::Goals(vec![goal]))
}
