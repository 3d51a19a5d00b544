//! Static types, type tests and the names of types, once target objects are tuples.

use super::{Maker, Piece, Signature, Translator, all, choice, sequence};
use backchain_lang::core::{Expr, ExprKind, Literal, Loop, Op, Side, Type, TypeTest, Variable};
use backchain_model::ClassId;

/// Whether a type is, or is made of, one that passes a test.
pub(super) fn mentions(ty: &Type, test: &dyn Fn(&Type) -> bool) -> bool {
    test(ty)
        || match ty {
            Type::Collection(_, element) => mentions(element, test),
            Type::Map(key, value) => mentions(key, test) || mentions(value, test),
            Type::Tuple(parts) => parts.iter().any(|(_, part)| mentions(part, test)),
            _ => false,
        }
}

pub(crate) fn is_of_target(ty: &Type) -> bool {
    mentions(ty, &|ty| matches!(ty, Type::Object(Side::Target, _) | Type::Enum(Some(_))))
}

pub(super) fn may_hold_target(ty: &Type) -> bool {
    mentions(ty, &|ty| matches!(ty, Type::Object(Side::Target, _) | Type::Any))
}

impl Translator<'_> {
    /// A type of the constraint, or with `in_rules` of the transformation, as one of the result.
    pub(super) fn ty(&self, ty: &Type, in_rules: bool) -> Type {
        let inner = |ty: &Type| self.ty(ty, in_rules).into();
        match ty {
            Type::Object(Side::Target, _) => Type::Any,
            Type::Object(Side::Source, class) if in_rules => Type::Object(self.from, *class),
            Type::Enum(_) => Type::Enum(None),
            Type::Collection(kind, element) => Type::Collection(*kind, inner(element)),
            Type::Map(key, value) => Type::Map(inner(key), inner(value)),
            Type::Tuple(parts) => Type::Tuple(
                parts.iter().map(|(name, part)| (name.clone(), self.ty(part, in_rules))).collect(),
            ),
            _ => ty.clone(),
        }
    }

    fn is_tagged(&self, value: &Expr) -> Expr {
        value.clone().part(self.part("tag")).then(Op::IsInvalid).then(Op::Not)
    }

    /// Whether a target object, which is known to be of the class `known`, is of another.
    pub(super) fn is_of_class(
        &self,
        object: &Expr,
        class: Option<ClassId>,
        exact: bool,
        known: Option<ClassId>,
    ) -> Expr {
        let mut cases = Vec::new();
        for maker in self.makers(known) {
            cases.push((
                maker,
                match maker {
                    Maker::Copy => Expr::new(
                        ExprKind::Is(
                            self.original(object, known),
                            TypeTest { ty: Type::Object(self.from, class), exact, null_is_false: true },
                        ),
                        Type::Boolean,
                    ),
                    Maker::Creation(id) => Expr::boolean(class.map_or(!exact, |class| {
                        class == self.module[id].class
                            || !exact && self.target.conforms(self.module[id].class, class)
                    })),
                },
            ));
        }
        if cases.iter().all(|(_, test)| *test == Expr::boolean(true)) {
            return Expr::boolean(true);
        }
        let possible = cases.into_iter().filter(|(_, test)| *test != Expr::boolean(false));
        Expr::any(possible.map(|(maker, test)| all([self.is_made_by(object, maker), test])))
    }

    /// Whether a value that is neither `null` nor `invalid`, and was of type `known`, is of another.
    pub(super) fn is(&self, value: &Expr, known: &Type, ty: &Type, exact: bool, in_rules: bool) -> Expr {
        let plain = |ty: Type| {
            Expr::new(ExprKind::Is(value.clone(), TypeTest { ty, exact, null_is_false: true }), Type::Boolean)
        };
        let admits = |value: Expr, known: &Type, ty: &Type| {
            value
                .clone()
                .with(Op::Equal, Expr::null())
                .with(Op::Or, self.is(&value, known, ty, false, in_rules))
        };
        let every = |collection: Expr, known: &Type, ty: &Type| {
            collection.each(Loop::ForAll, "element", |element| admits(element, known, ty))
        };
        match (ty, known) {
            _ if !is_of_target(ty) => plain(self.ty(ty, in_rules)),
            (Type::Object(_, class), Type::Object(Side::Target, known)) => {
                self.is_of_class(value, *class, exact, *known)
            }
            (Type::Object(_, class), Type::Any) => {
                all([self.is_tagged(value), self.is_of_class(value, *class, exact, None)])
            }
            (Type::Enum(Some(name)), _) => {
                let schemas = if in_rules { [self.source, self.target] } else { self.asked };
                let enums = schemas
                    .into_iter()
                    .flat_map(|schema| schema.enums().map(|id| &schema[id]))
                    .filter(|each| each.name == *name);
                sequence(
                    enums
                        .flat_map(|each| &each.literals)
                        .map(|literal| Literal::Enum(literal.name.clone()).into()),
                )
                .with(Op::Includes, value.clone())
            }
            (Type::Collection(kind, element), _) => all([
                plain(Type::Collection(*kind, Type::Any.into())),
                every(value.clone(), &known.element(), element),
            ]),
            (Type::Map(key, entry), _) => {
                let [keys, entries] = [(Op::MapKeys, key), (Op::MapValues, entry)]
                    .map(|(op, ty)| every(value.clone().then(op), &Type::Any, ty));
                all([plain(Type::Map(Type::Any.into(), Type::Any.into())), keys, entries])
            }
            (Type::Tuple(parts), _) => {
                let shape =
                    plain(Type::Tuple(parts.iter().map(|(name, _)| (name.clone(), Type::Any)).collect()));
                all([shape].into_iter().chain(
                    parts
                        .iter()
                        .map(|(name, ty)| admits(value.clone().part(name.clone()), &known.part(name), ty)),
                ))
            }
            _ => Expr::boolean(false),
        }
    }

    /// `on_object` for a target object, and `otherwise` for any other value, which was of a type.
    pub(super) fn if_target(
        &mut self,
        value: Expr,
        known: &Type,
        on_object: impl FnOnce(&mut Self, Expr) -> Expr,
        otherwise: impl FnOnce(&mut Self, Expr) -> Expr,
    ) -> Expr {
        value.shared("value", |value| {
            let test = if *known == Type::Any {
                self.is_tagged(&value)
            } else {
                value.clone().with(Op::NotEqual, Expr::null())
            };
            Expr::if_else(test, on_object(self, value.clone()), otherwise(self, value))
        })
    }

    pub(super) fn class_name(&mut self, object: Expr) -> Expr {
        let name = |maker| match maker {
            Maker::Copy => self.original(&object, None).then(Op::TypeName),
            Maker::Creation(id) => Expr::string(self.target[self.module[id].class].name.clone()),
        };
        self.by_maker(
            &object,
            self.makers(None).into_iter().map(|maker| (maker, name(maker))).collect(),
            None,
        )
    }

    /// `toString` of a value that is no target object, but may be a collection of them.
    pub(super) fn text(&mut self, value: Expr) -> Expr {
        if self.has_tuples {
            return self.refuse(
                "it uses `toString` on a value that may be a tuple or a map with a target object in it",
            );
        }
        let signature = |_: &Self| Signature {
            name: "text".into(),
            parameters: vec![Variable::fresh("value", Type::Any)],
            has_receiver: false,
            ty: Type::String,
        };
        self.call(Piece::Text, vec![value], signature, |translator, value| {
            let (value, plus) = (&value[0], |pieces: Vec<Expr>| {
                Expr::balanced(Op::Add, pieces).unwrap_or_else(Expr::invalid)
            });
            let (element, so_far) =
                (Variable::fresh("element", Type::Any), Variable::fresh("text", Type::String));
            let inner =
                translator.if_target(element.expr(), &Type::Any, Self::class_name, |translator, element| {
                    choice(
                        element.clone().is_a(Type::String),
                        plus(vec![Expr::string("'"), element.clone(), Expr::string("'")]),
                        translator.text(element),
                    )
                });
            let body = Expr::if_else(
                so_far.expr().with(Op::Equal, Expr::null()),
                inner.clone(),
                plus(vec![so_far.expr(), Expr::string(", "), inner]),
            );
            let listed = Expr::new(
                ExprKind::Iterate {
                    source: value.clone(),
                    element,
                    accumulator: so_far,
                    initial: Expr::null(),
                    body,
                },
                Type::String,
            );
            let listed = plus(vec![
                value.clone().then(Op::TypeName),
                Expr::string("{"),
                listed.or_else(Expr::string("")),
                Expr::string("}"),
            ]);
            Expr::if_else(
                value.clone().is_a(Type::Collection(None, Type::Any.into())),
                listed,
                value.clone().then(Op::ToString),
            )
        })
    }
}
