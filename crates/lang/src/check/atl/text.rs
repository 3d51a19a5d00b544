//! Values as text. EMFVM's `toString()` prints them nearly as ATL writes them, and its `+` as Java does.

use crate::check::Checker;
use crate::core::{Expr, ExprKind, Literal, Op, Side, Type};

/// How a value is printed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// By `toString()`.
    Atl,
    /// As an element of what `toString()` prints, so that a string has its quotes.
    Quoted,
    /// By `+`.
    Java,
}

fn joined(pieces: impl IntoIterator<Item = Expr>) -> Expr {
    pieces.into_iter().reduce(|text, piece| text.with(Op::Add, piece)).unwrap_or_else(|| Expr::string(""))
}

fn between(open: &str, text: Expr, close: &str) -> Expr {
    joined([Expr::string(open), text, Expr::string(close)])
}

/// Where a small hash table of Java's keeps a name, which gives the order of a tuple's parts.
fn bucket(name: &str) -> u32 {
    let hash = name.encode_utf16().fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    (hash ^ hash >> 16) % 16
}

/// The texts of a collection's elements, with commas between them.
fn listed(all: Expr, text: impl FnOnce(Expr) -> Expr) -> Expr {
    let list = all.folded(Expr::null(), Type::String, |so_far, element| {
        let is_first = so_far.clone().with(Op::Equal, Expr::null());
        Expr::if_else(is_first, Expr::string(""), so_far.with(Op::Add, Expr::string(", ")))
            .with(Op::Add, text(element))
    });
    list.or_else(Expr::string(""))
}

impl Checker<'_> {
    /// Any value as text.
    pub(super) fn text(&self, value: Expr, style: Style) -> Expr {
        let is_never_null = match value.kind() {
            ExprKind::Literal(literal) => *literal != Literal::Null,
            ExprKind::Op(op, _) => !op.signature().can_be_null(),
            ExprKind::AllInstances(..) if style != Style::Java => {
                return self.text(value.then(Op::AsOrderedSet), style);
            }
            _ => false,
        };
        if is_never_null && matches!(value.ty(), Type::String | Type::Integer | Type::Real | Type::Boolean) {
            return self.defined_text(value, style);
        }
        value.shared("value", |value| {
            let is_null = value.clone().with(Op::Equal, Expr::null());
            Expr::if_else(is_null, Expr::string("OclUndefined"), self.defined_text(value, style))
        })
    }

    /// The text of a value that is not `null`. One that is not plain must be a variable.
    fn defined_text(&self, value: Expr, style: Style) -> Expr {
        let is_java = style == Style::Java;
        let inner = |value: Expr| self.text(value, if is_java { style } else { Style::Quoted });
        match value.ty().clone() {
            Type::String if style == Style::Quoted => between("'", value, "'"),
            Type::String => value,
            Type::Enum(_) if style == Style::Quoted => {
                Expr::string("#").with(Op::Add, value.then(Op::ToString))
            }
            Type::Object(side, _) if !is_java => self.object_text(value, side),
            Type::Collection(..) if is_java => between("[", listed(value, inner), "]"),
            Type::Collection(..) => {
                value.clone().then(Op::TypeName).with(Op::Add, between(" {", listed(value, inner), "}"))
            }
            Type::Map(..) => {
                let entries = listed(value.clone().then(Op::MapKeys), |key| {
                    let [key, entry] = [inner(key.clone()), inner(value.with(Op::MapGet, key))];
                    let pair = joined([key, Expr::string(if is_java { "=" } else { ", " }), entry]);
                    if is_java { pair } else { between("(", pair, ")") }
                });
                between(if is_java { "{" } else { "Map {" }, entries, "}")
            }
            Type::Tuple(parts) => {
                let mut parts = parts.to_vec();
                parts.sort_by_key(|(name, _)| bucket(name));
                let parts = parts.iter().enumerate().flat_map(|(index, (name, _))| {
                    let (comma, equals) =
                        (if index > 0 { ", " } else { "" }, if is_java { "=" } else { " = " });
                    [Expr::string(format!("{comma}{name}{equals}")), inner(value.clone().part(name.clone()))]
                });
                between("Tuple {", joined(parts), "}")
            }
            Type::Any if !is_java => {
                let mut kinds = vec![Type::Object(Side::Source, None)];
                kinds.extend(self.learned.reads_target.then_some(Type::Object(Side::Target, None)));
                kinds.extend(match style {
                    Style::Quoted => vec![Type::String, Type::Enum(None)],
                    _ => vec![Type::Collection(None, Type::Any.into())],
                });
                let otherwise = self.nested_text(value.clone(), style);
                kinds.into_iter().fold(otherwise, |otherwise, ty| {
                    let text = value
                        .clone()
                        .cast(ty.clone())
                        .shared("value", |known| self.defined_text(known, style));
                    Expr::if_else(value.clone().is_a(ty), text, otherwise)
                })
            }
            _ => value.then(Op::ToString),
        }
    }

    /// The text of a value whose type does not show how deep its collections go, from the core's own text.
    fn nested_text(&self, value: Expr, style: Style) -> Expr {
        let text = value.then(Op::ToString);
        match style {
            Style::Quoted => Expr::op(Op::SubstituteAll, [text, Expr::string("{"), Expr::string(" {")]),
            _ => text,
        }
    }

    /// An object's model, and its `name`.
    fn object_text(&self, object: Expr, side: Side) -> Expr {
        let (schema, models) = (self.scope.schema(side), &self.scope.models[side as usize]);
        let prefix = |index: usize| Expr::string(format!("{}!", models.get(index).map_or("IN", |name| name)));
        let model = (1..models.len()).filter(|&index| models[index] != models[0]).fold(
            prefix(0),
            |otherwise, index| {
                Expr::if_else(
                    Expr::new(ExprKind::InModel(object.clone(), index), Type::Boolean),
                    prefix(index),
                    otherwise,
                )
            },
        );
        let names = schema
            .features()
            .filter(|&id| &*schema[id].name == "name" && Type::of_feature(schema, side, id) == Type::String);
        let name = names.fold(Expr::null(), |otherwise, id| {
            let owner = Type::Object(side, Some(schema[id].owner));
            match self.scope.overlaps(object.ty(), &owner) {
                true => {
                    Expr::if_else(object.clone().is_a(owner), object.clone().get(schema, side, id), otherwise)
                }
                false => otherwise,
            }
        });
        model.with(Op::Add, name.or_else(Expr::string("<unnamed>")))
    }

    /// ATL's `+`, which after a string takes any value as text.
    pub(in crate::check) fn concatenation(&self, left: Expr, right: Expr) -> Expr {
        if *left.ty() == Type::Void {
            return left.with(Op::Add, right).with_type(Type::Void);
        } else if *left.ty() != Type::Any {
            return left.with(Op::Add, self.text(right, Style::Java));
        }
        left.shared("left", |left| {
            right.shared("right", |right| {
                let joined =
                    left.clone().cast(Type::String).with(Op::Add, self.text(right.clone(), Style::Java));
                if *right.ty() == Type::String {
                    joined
                } else {
                    Expr::if_else(left.clone().is_a(Type::String), joined, left.with(Op::Add, right))
                }
            })
        })
    }
}
