//! Static types, type tests and the names of types, once target objects are tuples.

use super::{Maker, Translator, all, sequence};
use backchain_lang::core::{Expr, ExprKind, Literal, Loop, Op, Side, Type, TypeTest};
use backchain_model::ClassId;

pub(crate) fn is_of_target(ty: &Type) -> bool {
    ty.mentions(&|ty| matches!(ty, Type::Object(Side::Target, _) | Type::Enum(Some(_))))
}

pub(super) fn may_hold_target(ty: &Type) -> bool {
    ty.mentions(&|ty| matches!(ty, Type::Object(Side::Target, _) | Type::Any))
}

pub(super) fn class_of(ty: &Type) -> Option<ClassId> {
    if let Type::Object(_, class) = ty { *class } else { None }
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
        let built_in = self.may_be_built_in(known).then(|| self.is_built_in_of(object, class, exact));
        if built_in.is_none() && cases.iter().all(|(_, test)| *test == Expr::boolean(true)) {
            return Expr::boolean(true);
        }
        let possible = cases.into_iter().filter(|(_, test)| *test != Expr::boolean(false));
        Expr::any(possible.map(|(maker, test)| all([self.is_made_by(object, maker), test])).chain(built_in))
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
        let cases = self.makers(None).into_iter().map(|maker| (maker, name(maker))).collect();
        self.or_built_in(
            object,
            None,
            |old| old.then(Op::TypeName),
            |translator, object| translator.by_maker(&object, cases, None),
        )
    }
}
