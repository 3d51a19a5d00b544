//! OCL's types as values: a type's name, `oclType()`, and the tests and operations that take such a value.
//! [`Type::of_types`] says how one is held.

use super::Checker;
use super::callables::Arguments;
use super::naming::plain_type;
use super::unlimited::{is_unlimited, unlimited};
use crate::Span;
use crate::core::{Expr, ExprKind, Kind, Loop, Op, Side, Type, TypeTest, Variable};
use crate::syntax::tree::{Access, Path, Term, TermKind, TypeName, Word};
use backchain_model::ClassId;

fn type_value(name: Expr, detail: Expr) -> Expr {
    Expr::tuple([("name".into(), name), (Type::DETAIL.into(), detail)])
}

fn plain(name: &str) -> Expr {
    type_value(Expr::string(name), Expr::string(""))
}

fn exactly(value: Expr, ty: Type) -> Expr {
    value.tested(TypeTest { ty, exact: true, null_is_false: true })
}

/// The object whose type an expression is, if [`Checker::type_of`] made it so.
fn subject(value: &Expr) -> Option<&Expr> {
    let ExprKind::Let(variable, object, body) = value.kind() else { return None };
    let ExprKind::Tuple(parts) = body.kind() else { return None };
    let is_it = *value.ty() == Type::of_types() && parts[0].1 == variable.expr().then(Op::TypeName);
    (is_it && matches!(object.ty(), Type::Object(..))).then_some(object)
}

impl Checker<'_> {
    fn namespace(&self, side: Side, class: ClassId) -> &str {
        let schema = self.scope.schema(side);
        schema[schema[class].package].namespace()
    }

    /// The name of a type, and what tells it from others of that name.
    fn name_and_detail(&self, ty: &Type) -> (String, String) {
        let spelled = ty.spelled(&|side, class| self.scope.schema(side)[class].name.to_string());
        match *ty {
            Type::Object(side, Some(class)) => (spelled, self.namespace(side, class).into()),
            _ => {
                let (name, detail) = spelled.split_at(spelled.find('(').unwrap_or(spelled.len()));
                (name.into(), detail.into())
            }
        }
    }

    pub(super) fn type_literal(&self, ty: &Type) -> Expr {
        let (name, detail) = self.name_and_detail(ty);
        type_value(Expr::string(name), Expr::string(detail))
    }

    /// Like `type_literal`, but keeps apart the names that stand for one static type, as `OclVoid` and `OclInvalid` do.
    pub(super) fn named_type_literal(&self, path: &Path, ty: &Type) -> Expr {
        if plain_type(&path.last.name).as_ref() == Some(ty) {
            plain(&path.last.name)
        } else {
            self.type_literal(ty)
        }
    }

    /// What is compared with `x.oclType()`: a type if it names one, even if a feature has that name too.
    pub(super) fn type_or_term(&mut self, term: &Term) -> Expr {
        match (&*term.kind, self.as_type(term, self.scope.prefers)) {
            (TermKind::Path(path), Some(Ok(ty))) => self.named_type_literal(path, &ty),
            _ => self.term(term),
        }
    }

    /// The concrete classes whose objects a value of a type may be.
    fn classes_of(&self, ty: &Type) -> Vec<(Side, ClassId)> {
        let all = self.scope.sides(Side::Source).into_iter().flat_map(|side| {
            let schema = self.scope.schema(side);
            schema.classes().filter(|&class| !schema[class].is_abstract).map(move |class| (side, class))
        });
        all.filter(|&(side, class)| self.scope.conforms(&Type::Object(side, Some(class)), ty)).collect()
    }

    /// `value.oclType()`.
    fn type_of(&self, value: Expr) -> Expr {
        if is_unlimited(&value) {
            return plain("UnlimitedNatural");
        }
        let variable = Variable::fresh("value", value.ty().clone());
        let (read, ty) = (variable.expr(), &variable.ty);
        let unless_null = |text: &str, otherwise: &str| {
            Expr::if_else(
                read.clone().with(Op::Equal, Expr::null()),
                Expr::string(otherwise),
                Expr::string(text),
            )
        };
        let name = match ty {
            Type::Enum(Some(name)) => unless_null(name, "OclVoid"),
            _ => read.clone().then(Op::TypeName),
        };
        let classes = self.classes_of(ty);
        let (mut detail, usual) = match (ty, classes.first()) {
            (Type::Object(..), Some(&(side, class))) => {
                (unless_null(self.namespace(side, class), ""), Some(self.namespace(side, class)))
            }
            (Type::Collection(..) | Type::Map(..) | Type::Tuple(_), _) => {
                (unless_null(&self.name_and_detail(ty).1, ""), None)
            }
            _ => (Expr::string(""), None),
        };
        let mut namespaces = Vec::from_iter(classes.iter().map(|&(side, class)| self.namespace(side, class)));
        namespaces.sort_unstable();
        namespaces.dedup();
        for namespace in namespaces.into_iter().filter(|namespace| Some(*namespace) != usual) {
            let own = classes.iter().filter(|&&(side, class)| self.namespace(side, class) == namespace);
            let tests = own.map(|&(side, class)| exactly(read.clone(), Type::Object(side, Some(class))));
            detail = Expr::if_else(Expr::any(tests), Expr::string(namespace), detail);
        }
        Expr::let_in(variable, value, type_value(name, detail))
    }

    /// Whether two types are equal, if a simpler test than that of their values tells.
    pub(super) fn same_type(&mut self, sides: [&Expr; 2], terms: &[Term], span: Span) -> Option<Expr> {
        for (own, other) in [(0, 1), (1, 0)] {
            if matches!(sides[other].ty(), Type::Object(..)) && *sides[own].ty() == Type::of_types() {
                return Some(self.error(span, "this compares a type with an object, which are never equal"));
            }
            let Some(object) = subject(sides[own]) else { continue };
            let &Type::Object(side, _) = object.ty() else { continue };
            if let Some(Ok(ty @ Type::Object(_, Some(_)))) = self.as_type(&terms[other], side) {
                return Some(exactly(object.clone(), ty));
            }
        }
        let [a, b] = [subject(sides[0])?, subject(sides[1])?];
        let classes = [a, b].map(|object| self.classes_of(object.ty())).concat();
        let namespace = |&(side, class): &(Side, ClassId)| self.namespace(side, class);
        classes
            .iter()
            .all(|class| namespace(class) == namespace(&classes[0]))
            .then(|| a.clone().then(Op::TypeName).with(Op::Equal, b.clone().then(Op::TypeName)))
    }

    /// Whether one class inherits from another on one side, and their namesakes on the other side do not. As values, the types
    /// of the two sides could not be told apart.
    fn has_rival_hierarchies(&self) -> bool {
        let [source, target] = [Side::Source, Side::Target].map(|side| self.scope.schema(side));
        let twin = |class: ClassId| {
            let mut named = target.classes_named(&source[class].name);
            Some((
                class,
                named.find(|&twin| {
                    self.namespace(Side::Target, twin) == self.namespace(Side::Source, class)
                })?,
            ))
        };
        let twins = Vec::from_iter(source.classes().filter_map(twin));
        twins.iter().any(|a| twins.iter().any(|b| source.conforms(a.0, b.0) != target.conforms(a.1, b.1)))
    }

    /// Whether one type conforms to another. The first is among those whose values may be of `bound`.
    fn conformance(&self, sub: Expr, sup: Expr, bound: &Type) -> Expr {
        let mut pairs = vec![(plain("Real"), vec![plain("Integer")])];
        for side in self.scope.sides(Side::Source) {
            let schema = self.scope.schema(side);
            let literal = |class| self.type_literal(&Type::Object(side, Some(class)));
            let subs = Vec::from_iter(
                schema
                    .classes()
                    .filter(|&class| self.scope.conforms(&Type::Object(side, Some(class)), bound)),
            );
            pairs.push((plain("OclElement"), subs.iter().copied().map(literal).collect()));
            pairs.extend(schema.classes().map(|above| {
                let below =
                    subs.iter().copied().filter(|&class| class != above && schema.conforms(class, above));
                (literal(above), below.map(literal).collect())
            }));
        }
        sub.shared("sub", |sub| {
            sup.shared("super", |sup| {
                let is = |value: &Expr, ty: Expr| value.clone().with(Op::Equal, ty);
                let listed = pairs.into_iter().filter(|(_, subs)| !subs.is_empty()).map(|(above, subs)| {
                    is(&sup, above)
                        .with(Op::And, Expr::collection(Kind::Sequence, subs).with(Op::Includes, sub.clone()))
                });
                let trivial = [is(&sub, sup.clone()), is(&sup, plain("OclAny")), is(&sub, plain("OclVoid"))];
                // A collection's element type is only text, so whether one conforms to another is not known.
                let is_compound =
                    |ty: &Expr| ty.clone().part(Type::DETAIL).with(Op::StartsWith, Expr::string("("));
                let open = Expr::if_else(
                    Expr::all([is_compound(&sub), is_compound(&sup)]),
                    Expr::invalid(),
                    Expr::boolean(false),
                );
                let is_defined =
                    Expr::all([&sub, &sup].map(|ty| ty.clone().then(Op::IsUndefined).then(Op::Not)));
                Expr::if_else(
                    is_defined,
                    Expr::any(trivial.into_iter().chain(listed).chain([open])),
                    Expr::invalid(),
                )
            })
        })
    }

    /// `oclType()` of any value, or what a type has.
    pub(super) fn about_types(
        &mut self,
        receiver: &Expr,
        name: &Word,
        arguments: Arguments<'_>,
    ) -> Option<Expr> {
        let is_type = matches!(receiver.ty(), Type::Tuple(_)) && *receiver.ty() == Type::of_types();
        Some(match (&*name.name, arguments) {
            _ if self.is_atl() => return None,
            ("oclType", Some([])) if is_type => self.error(name.span, "the type of a type is not supported"),
            ("oclType", Some([])) if *receiver.ty() == Type::Enum(None) && !is_unlimited(receiver) => {
                self.error(name.span, "this may be a literal of several enumerations; write which, as in `Kind::literal`")
            }
            ("conformsTo", Some([_])) if is_type && subject(receiver).is_none() && self.has_rival_hierarchies() => self.error(
                name.span,
                "the source and the target have classes of one name and namespace that inherit differently; use `oclIsKindOf`",
            ),
            ("oclType" | "eClass", Some([])) => self.type_of(receiver.clone()),
            _ if !is_type => return None,
            ("name", None) | ("toString", Some([])) => match subject(receiver) {
                Some(object) => object.clone().then(Op::TypeName),
                None => receiver.clone().part("name"),
            },
            ("conformsTo", Some([(other, span)])) => {
                let other = self.fit(other.clone(), &Type::of_types(), *span);
                self.conformance(receiver.clone(), other, subject(receiver).map_or(&Type::Any, Expr::ty))
            }
            ("allInstances", Some([])) => {
                let Some(&Type::Object(side, class)) = subject(receiver).map(Expr::ty) else {
                    return Some(
                        self.error(
                            name.span,
                            "`allInstances` needs a class, or the `oclType()` of an object",
                        ),
                    );
                };
                if side == Side::Target && self.in_rules {
                    return None;
                }
                receiver.clone().shared("type", |ty| {
                    let all = Expr::all_instances(side, class).each(Loop::Select, "object", |object| {
                        self.conformance(self.type_of(object.clone()), ty.clone(), object.ty())
                    });
                    Expr::if_else(ty.then(Op::IsInvalid), Expr::invalid(), all)
                })
            }
            _ => return None,
        })
    }

    /// A test or a selection by a type that is no static type: a computed one, `UnlimitedNatural`, or for `null`, `OclVoid`.
    pub(super) fn unusual_test(&mut self, receiver: &Expr, access: &Access) -> Option<Expr> {
        let name = &*access.name.name;
        let ([argument], false) = (access.arguments.as_deref()?, self.is_atl()) else { return None };
        if let TermKind::Type(TypeName::Collection(_, element)) = &*argument.kind
            && matches!(&**element, TypeName::Named(path) if &*path.last.name == "UnlimitedNatural")
        {
            return Some(self.error(
                argument.span,
                "a test or a cast of a collection of `UnlimitedNatural` is not supported",
            ));
        }
        let word = if let TermKind::Path(path) = &*argument.kind { Some(path) } else { None };
        let is_named = self.as_type(argument, self.scope.prefers).is_some();
        let only = match word.and_then(Path::bare).filter(|_| is_named).map(|word| &*word.name) {
            Some("UnlimitedNatural") if name == "oclAsType" => return is_unlimited(receiver).then(unlimited),
            Some("UnlimitedNatural") => Some(unlimited()),
            Some("OclVoid") if name == "selectByType" => Some(Expr::null()),
            _ if is_named || name == "oclAsType" => return None,
            _ if word.is_some_and(|path| {
                path.bare().is_none_or(|word| {
                    self.variable(&word.name).is_none() && !self.callables.contains_key(&word.name)
                })
            }) =>
            {
                return None;
            }
            _ => None,
        };
        let wanted = only.clone().unwrap_or_else(|| {
            let wanted = self.term(argument);
            self.fit(wanted, &Type::of_types(), argument.span)
        });
        let is_vague = matches!(receiver.ty().innermost(), Type::Any | Type::Enum(None));
        if only.is_none()
            && is_vague
            && (*receiver.ty().innermost() != Type::Any || self.has_rival_hierarchies())
        {
            return Some(self.error(
                argument.span,
                "the type of this value is not known well enough to test it against a computed type",
            ));
        }
        Some(wanted.shared("type", |wanted| {
            let test = |value: Expr| match name {
                _ if only.is_some() => value.cast(Type::Any).with(Op::Equal, wanted.clone()),
                "oclIsTypeOf" | "selectByType" => self.type_of(value).with(Op::Equal, wanted.clone()),
                _ => self.conformance(self.type_of(value.clone()), wanted.clone(), value.ty()),
            };
            let is_null = |value: &Expr| value.clone().with(Op::Equal, Expr::null());
            match name.starts_with("select") {
                true if only.is_some() => receiver.clone().each(Loop::Select, "element", test),
                true => {
                    receiver.clone().with(Op::Excluding, Expr::null()).each(Loop::Select, "element", test)
                }
                false => receiver
                    .clone()
                    .shared("value", |value| Expr::if_else(is_null(&value), Expr::invalid(), test(value))),
            }
        }))
    }
}
