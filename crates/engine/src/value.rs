//! The values that evaluation gives to its caller.

use crate::evaluate::{Cx, Val};
use crate::library::write_real;
use crate::{Failure, FailureKind};
use backchain_lang::core::{Expr, ExprKind, Kind, Literal, Name, Side, Type};
use backchain_lang::print::quoted;
use backchain_model::{Model, ObjId};
use std::fmt;

/// How deeply the collections and tuples of a result may be nested.
const MAX_DEPTH: usize = 1000;

/// A value of OCL. Two are `==` if they are the same in every way, the order of a set included.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `invalid`.
    Invalid,
    /// `null`.
    Null,
    /// `true` or `false`.
    Boolean(bool),
    /// An integer.
    Integer(i64),
    /// A finite real.
    Real(f64),
    /// A string.
    String(String),
    /// An enumeration literal, by name.
    Enum(Name),
    /// An object of the source, which is the only model of most queries, or of the target.
    Object(Side, ObjId),
    /// A collection.
    Collection(Kind, Vec<Value>),
    /// A tuple, with its parts sorted by name.
    Tuple(Vec<(Name, Value)>),
    /// A map.
    Map(Vec<(Value, Value)>),
}

impl Value {
    /// Whether it is `true`.
    pub fn is_true(&self) -> bool {
        *self == Value::Boolean(true)
    }

    /// The elements of a collection; none for any other value.
    pub fn elements(&self) -> &[Value] {
        if let Value::Collection(_, elements) = self { elements } else { &[] }
    }

    /// The object, if it is one.
    pub fn object(&self) -> Option<ObjId> {
        if let Value::Object(_, object) = self { Some(*object) } else { None }
    }

    /// The constant, if it is one.
    pub fn literal(&self) -> Option<Literal> {
        Some(match self {
            Value::Invalid => Literal::Invalid,
            Value::Null => Literal::Null,
            Value::Boolean(value) => Literal::Boolean(*value),
            Value::Integer(value) => Literal::Integer(*value),
            Value::Real(value) => Literal::Real(value.to_bits()),
            Value::String(text) => Literal::String(text.as_str().into()),
            Value::Enum(name) => Literal::Enum(name.clone()),
            _ => return None,
        })
    }

    /// An expression for it, unless it holds an object.
    pub fn expr(&self) -> Option<Expr> {
        Some(match self {
            Value::Collection(kind, elements) => {
                Expr::collection(*kind, elements.iter().map(Value::expr).collect::<Option<Vec<_>>>()?)
            }
            Value::Tuple(parts) => Expr::tuple(
                parts
                    .iter()
                    .map(|(name, part)| Some((name.clone(), part.expr()?)))
                    .collect::<Option<Vec<_>>>()?,
            ),
            Value::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, value)| key.expr().zip(value.expr())).collect::<Option<_>>()?;
                Expr::new(ExprKind::Map(entries), Type::Map(Type::Any.into(), Type::Any.into()))
            }
            _ => self.literal()?.into(),
        })
    }

    /// It as OCL would spell it, with its objects described from their model.
    pub fn shown<'v>(&'v self, model: &'v Model) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(f, Some(model)))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, model: Option<&Model>) -> fmt::Result {
        let listed = |f: &mut fmt::Formatter<'_>,
                      name,
                      count,
                      entry: &dyn Fn(&mut fmt::Formatter<'_>, usize) -> fmt::Result| {
            write!(f, "{name}{{")?;
            (0..count).try_for_each(|index| {
                f.write_str(if index > 0 { ", " } else { "" }).and_then(|()| entry(f, index))
            })?;
            f.write_str("}")
        };
        let inner = |value: &Value, f: &mut fmt::Formatter<'_>| {
            backchain_lang::core::deeper(|| value.write(f, model))
        };
        match self {
            Value::Invalid => f.write_str("invalid"),
            Value::Null => f.write_str("null"),
            Value::Boolean(value) => write!(f, "{value}"),
            Value::Integer(value) => write!(f, "{value}"),
            Value::Real(value) => write_real(f, *value),
            Value::String(text) => f.write_str(&quoted(text, '\'')),
            Value::Enum(name) if &**name == "*" => f.write_str(name),
            Value::Enum(name) => write!(f, "#{name}"),
            Value::Object(side, object) => match model.filter(|_| *side == Side::Source) {
                Some(model) => f.write_str(&model.describe(*object)),
                None => write!(f, "object {}", object.0),
            },
            Value::Collection(kind, elements) => {
                listed(f, kind.name(), elements.len(), &|f, index| inner(&elements[index], f))
            }
            Value::Tuple(parts)
                if let [(_, Value::String(name)), (part, Value::String(detail))] = &parts[..]
                    && &**part == Type::DETAIL =>
            {
                write!(f, "{name}{}", if detail.starts_with('(') { detail } else { "" })
            }
            Value::Tuple(parts) => listed(f, "Tuple", parts.len(), &|f, index| {
                write!(f, "{} = ", parts[index].0).and_then(|()| inner(&parts[index].1, f))
            }),
            Value::Map(entries) => listed(f, "Map", entries.len(), &|f, index| {
                let (key, value) = &entries[index];
                f.write_str("(")
                    .and(inner(key, f))
                    .and(f.write_str(", "))
                    .and(inner(value, f))
                    .and(f.write_str(")"))
            }),
        }
    }
}

impl From<&Literal> for Value {
    fn from(literal: &Literal) -> Value {
        match literal {
            Literal::Invalid => Value::Invalid,
            Literal::Null => Value::Null,
            Literal::Boolean(value) => Value::Boolean(*value),
            Literal::Integer(value) => Value::Integer(*value),
            Literal::Real(bits) => Value::Real(f64::from_bits(*bits)),
            Literal::String(text) => Value::String(text.to_string()),
            Literal::Enum(name) => Value::Enum(name.clone()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, None)
    }
}

impl<'a> Cx<'a> {
    pub(crate) fn owned(&self, value: Val<'a>) -> Value {
        self.owned_within(value, MAX_DEPTH)
    }

    fn owned_within(&self, value: Val<'a>, depth: usize) -> Value {
        if depth == 0 {
            self.stop(Failure::new(
                FailureKind::Resource,
                format!("the result is nested more than {MAX_DEPTH} deep, which is the limit"),
            ));
            return Value::Invalid;
        }
        let inner = |value| backchain_lang::core::deeper(|| self.owned_within(value, depth - 1));
        match value {
            Val::Invalid => Value::Invalid,
            Val::Null => Value::Null,
            Val::Boolean(value) => Value::Boolean(value),
            Val::Integer(value) => Value::Integer(value),
            Val::Real(value, _) => Value::Real(value),
            Val::String(text) => Value::String(text.into()),
            Val::Enum(name) => Value::Enum(name.into()),
            Val::Object(side, object) => Value::Object(side, object),
            Val::Objects(kind, side, objects) => {
                Value::Collection(kind, objects.iter().map(|&object| Value::Object(side, object)).collect())
            }
            Val::Values(kind, values) => Value::Collection(kind, values.iter().copied().map(inner).collect()),
            Val::Tuple(tuple) => {
                Value::Tuple(tuple.parts.iter().map(|&(name, part)| (name.into(), inner(part))).collect())
            }
            Val::Map(entries) => {
                Value::Map(entries.chunks(2).map(|entry| (inner(entry[0]), inner(entry[1]))).collect())
            }
        }
    }

    pub(crate) fn borrowed(&self, value: &Value) -> Val<'a> {
        let name = |name: &str| match self.keep(&[self.string(name)]) {
            [Val::String(name)] => *name,
            _ => "",
        };
        match value {
            Value::Invalid => Val::Invalid,
            Value::Null => Val::Null,
            Value::Boolean(value) => Val::Boolean(*value),
            Value::Integer(value) => Val::Integer(*value),
            Value::Real(value) => Val::real(*value),
            Value::String(text) => self.string(text),
            Value::Enum(literal) => Val::Enum(name(literal)),
            Value::Object(side, object) => Val::Object(*side, *object),
            Value::Collection(kind, elements) => self.collection(
                *kind,
                &elements.iter().map(|element| self.borrowed(element)).collect::<Vec<_>>(),
            ),
            Value::Tuple(parts) => self.tuple(
                parts
                    .iter()
                    .map(|(part, value)| (name(part), self.borrowed(value)))
                    .collect::<Vec<_>>()
                    .into_iter(),
            ),
            Value::Map(entries) => self.map(
                entries
                    .iter()
                    .flat_map(|(key, value)| [key, value])
                    .map(|each| self.borrowed(each))
                    .collect::<Vec<_>>()
                    .chunks(2),
            ),
        }
    }
}
