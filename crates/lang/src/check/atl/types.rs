//! ATL's reflection: classes and features that are only known, by their names, when an expression is evaluated.

use crate::Span;
use crate::check::Checker;
use crate::check::callables::Arguments;
use crate::check::reflection::name_of_type;
use crate::core::{Expr, ExprKind, Instruction, Kind, Literal, Loop, Name, Op, Side, Type, Variable};
use crate::syntax::tree::{Path, Word};
use backchain_model::{ClassId, ECORE_URI};
use heck::ToLowerCamelCase;

impl Checker<'_> {
    /// The value that goes with a name, among some cases, and else `invalid`.
    fn by_case(&self, name: Expr, cases: impl IntoIterator<Item = (Name, Expr)>) -> Expr {
        name.shared("name", |name| {
            cases.into_iter().fold(Expr::invalid(), |otherwise, (case, value)| {
                self.choice(name.clone().with(Op::Equal, Expr::string(case)), value, otherwise)
            })
        })
    }

    /// An operation of a class that is a value, such as `x.oclType()`.
    pub(super) fn on_class(&mut self, class: &Expr, member: &Word, arguments: Arguments<'_>) -> Option<Expr> {
        let name = name_of_type(class)?;
        let instances = |checker: &Self, side: Side| {
            name.clone().shared("type", |name| {
                let is_one = |object| checker.named_test(object, name, side, false);
                Expr::all_instances(side, None).each(Loop::Select, "object", is_one)
            })
        };
        let is_ecore = |rest: &str| rest.starts_with(char::is_uppercase);
        if member.name.strip_prefix("getE").or(member.name.strip_prefix('e')).is_some_and(is_ecore) {
            let message = format!(
                "`{}` reads a metamodel as a model, which is not supported; give it as an input",
                member.name
            );
            return Some(self.error(member.span, message));
        }
        Some(match (&*member.name, arguments?) {
            ("allInstances", []) => instances(self, Side::Source),
            ("allInstancesFrom", [(model, span)])
                if let Some(Literal::String(model)) = model.as_literal() =>
            {
                let all = instances(self, self.side_of_model(model));
                self.in_model(all, model, *span)
            }
            ("conformsTo", [(other, _)]) => {
                let (schema, other) = (self.scope.schema(Side::Source), name_of_type(other)?);
                let lineages = schema.classes().map(|class| {
                    let above = schema.classes().filter(|&above| schema.conforms(class, above));
                    let names = above.map(|above| Expr::string(schema[above].name.clone()));
                    (schema[class].name.clone(), Expr::collection(Kind::Sequence, names))
                });
                self.by_case(name, lineages).with(Op::Includes, other)
            }
            ("newInstance", []) if self.in_rules => {
                let schema = self.scope.schema(Side::Target);
                let made = schema.classes().filter(|&class| !schema[class].is_abstract).map(|class| {
                    let last = Word { name: schema[class].name.clone(), span: Span::default() };
                    let model = self.scope.home(class, &Path { model: None, outer: Vec::new(), last });
                    (
                        schema[class].name.clone(),
                        Instruction::New(class, model).of([], Type::Object(Side::Target, Some(class))),
                    )
                });
                self.by_case(name, made)
            }
            _ => return None,
        })
    }

    /// A getter or a setter that Java has for a feature of one of Ecore's own classes, such as `isMany` or `setEType`.
    pub(super) fn accessor(
        &mut self,
        object: Expr,
        (side, class): (Side, ClassId),
        name: &Word,
        arguments: &[(Expr, Span)],
    ) -> Option<Expr> {
        let schema = self.scope.schema(side);
        let (verb, rest) = name.name.split_at(name.name.find(char::is_uppercase)?);
        let feature = Word { name: rest.to_lower_camel_case().into(), span: name.span };
        let has_it = |&class: &ClassId| schema.feature_named(class, &feature.name).is_some();
        if schema[schema[class].package].namespace() != ECORE_URI
            || !schema.concrete_subclasses(class).iter().any(has_it)
        {
            return None;
        }
        match (verb, arguments) {
            ("get" | "is", []) => self.member(object, &feature, None),
            ("set", [(value, _)]) if self.in_rules => {
                Some(self.assignment(object, Expr::string(feature.name), name.span, value.clone(), true))
            }
            _ => None,
        }
    }

    /// The side that has a model.
    pub(in crate::check) fn side_of_model(&self, model: &Name) -> Side {
        let has = |side: Side| self.scope.models[side as usize].contains(model);
        if has(Side::Target) && !has(Side::Source) { Side::Target } else { Side::Source }
    }

    /// Those of some objects that are in a model.
    pub(in crate::check) fn in_model(&mut self, all: Expr, model: &Name, span: Span) -> Expr {
        match self.model(self.side_of_model(model), model, span) {
            Some(index) => all.each(Loop::Select, "object", |object| {
                Expr::new(ExprKind::InModel(object, index), Type::Boolean)
            }),
            None => all,
        }
    }

    /// `refGetValue` of a name that is no constant.
    pub(super) fn feature_by_name(&mut self, object: Expr, name: Expr, span: Span) -> Expr {
        let mut names = Vec::new();
        for side in self.scope.sides(Side::Source) {
            let schema = self.scope.schema(side);
            let may_have = |&id: &_| {
                schema.is_stored(id)
                    && self.scope.overlaps(object.ty(), &Type::Object(side, Some(schema[id].owner)))
            };
            names.extend(schema.features().filter(may_have).map(|id| schema[id].name.clone()));
        }
        if let Type::Tuple(parts) = object.ty() {
            names.extend(parts.iter().map(|(part, _)| part.clone()));
        }
        names.sort();
        names.dedup();
        let variable = Variable::fresh("object", object.ty().clone());
        let cases = names.into_iter().filter_map(|name| {
            Some((name.clone(), self.member(variable.expr(), &Word { name, span }, None)?))
        });
        let cases = Vec::from_iter(cases);
        Expr::let_in(variable, object, self.by_case(name, cases))
    }
}
