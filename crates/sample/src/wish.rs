//! What a repair wants of an expression.

use crate::aim::{Aim, Planned};
use crate::memory::Candidate;
use backchain_engine::{Reading, Value};
use backchain_lang::core::{Expr, Name, Type, Variable};
use backchain_model::ClassId;
use std::rc::Rc;

/// What a value should become.
#[derive(Clone)]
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
    /// A collection in which an element comes after the others.
    Behind(Value),
    /// Another value than that of an expression which is nearly alike.
    Unlike(Expr, Scope),
    /// A tuple whose part of some name grants a wish.
    Part(Name, Rc<Wish>),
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
#[derive(Clone)]
pub(crate) struct Scope {
    /// It has the definitions that are called.
    pub aim: Aim,
    innermost: Option<Rc<Binding>>,
}

pub(crate) struct Binding {
    variable: Variable,
    pub value: Value,
    /// The expression that gave it, unless it is an element.
    pub origin: Option<(Expr, Scope)>,
    /// The collection that it is an element of, if a change to that is the way to change it.
    pub source: Option<(Expr, Scope)>,
    outer: Option<Rc<Binding>>,
}

impl Scope {
    /// One with no variable.
    pub fn of(aim: &Aim) -> Scope {
        Scope { aim: aim.clone(), innermost: None }
    }

    /// The values of the free variables of an expression.
    pub fn values(&self, planned: &Planned) -> Vec<Value> {
        let value = |each| self.get(each).map_or(Value::Invalid, |bound| bound.value.clone());
        planned.variables.iter().map(value).collect()
    }

    pub fn with(&self, variable: &Variable, value: Value, origin: Option<(Expr, Scope)>) -> Scope {
        self.and(Binding {
            variable: variable.clone(),
            value,
            origin,
            source: None,
            outer: self.innermost.clone(),
        })
    }

    /// The same with an element of a collection.
    pub fn with_element(&self, variable: &Variable, value: Value, source: &Expr) -> Scope {
        let source = Some((source.clone(), self.clone()));
        self.and(Binding {
            variable: variable.clone(),
            value,
            origin: None,
            source,
            outer: self.innermost.clone(),
        })
    }

    fn and(&self, binding: Binding) -> Scope {
        Scope { aim: self.aim.clone(), innermost: Some(Rc::new(binding)) }
    }

    pub fn get(&self, variable: &Variable) -> Option<&Binding> {
        std::iter::successors(self.innermost.as_deref(), |binding| binding.outer.as_deref())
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
    /// If it is to make an element a witness, which one and of what.
    pub candidate: Option<Candidate>,
}

impl Goal {
    pub fn new(expr: &Expr, scope: &Scope, wish: Wish) -> Goal {
        Goal { expr: expr.clone(), scope: scope.clone(), wish, escape: None, candidate: None }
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
