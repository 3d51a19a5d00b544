//! The metamodels that an expression can name, and the types that names stand for.

use super::Checker;
use crate::Diagnostic;
use crate::core::{Expr, ExprKind, Metamodel, Name, Op, Side, Type};
use crate::syntax::tree::{Helper, Path, TypeName, Word};
use backchain_model::{ClassId, EnumId, Schema};
use std::sync::Arc;

/// How the name of each helper of [`UmlLibrary`] starts.
pub(super) const HIDDEN: &str = "UML's ";

/// The helpers for each side that has UML's metamodel.
#[derive(Clone, Debug, Default)]
pub(super) struct UmlLibrary {
    pub helpers: Vec<Helper>,
    /// The sources of their text.
    pub sources: Vec<u32>,
}

/// The models of one side: each one's name, and its metamodel's under the name that rules use.
pub type Models = [(Name, Name, Arc<Metamodel>)];

/// A name that can qualify a class, as in `NAME!Class`.
#[derive(Clone, Debug)]
struct Namespace {
    name: Name,
    side: Side,
    classes: Vec<ClassId>,
}

/// The metamodels in scope.
#[derive(Clone, Debug)]
pub struct Environment {
    /// That of the source, or of the only model.
    pub source: Arc<Metamodel>,
    /// That of the target, if there is one.
    pub target: Option<Arc<Metamodel>>,
    /// The side on which a class name that both have is looked up.
    pub prefers: Side,
    /// Whether a bare class name is looked up on that side alone.
    pub is_strict: bool,
    /// Metamodels that are not in scope, which a message may point to.
    pub elsewhere: Vec<Arc<Metamodel>>,
    namespaces: Vec<Namespace>,
    /// The names of the models, by side and document.
    pub(super) models: [Vec<Name>; 2],
    pub(super) uml: UmlLibrary,
}

impl Environment {
    /// The scope of an expression on one model.
    pub fn of(metamodel: &Arc<Metamodel>) -> Environment {
        Environment::new(&[("source".into(), metamodel.name.clone(), metamodel.clone())], &[])
    }

    /// The scope of a postcondition, in which a bare class name is the target's if it has one.
    pub fn between(source: &Arc<Metamodel>, target: &Arc<Metamodel>) -> Environment {
        let model = |name: &str, metamodel: &Arc<Metamodel>| {
            [(name.into(), metamodel.name.clone(), metamodel.clone())]
        };
        Environment {
            prefers: Side::Target,
            ..Environment::new(&model("source", source), &model("target", target))
        }
    }

    /// The scope of rules from at least one model to any number.
    pub fn new(inputs: &Models, outputs: &Models) -> Environment {
        let mut namespaces = Vec::new();
        let mut unite = |side, models: &Models| {
            let (whole, embeddings) =
                Metamodel::union(&models.iter().map(|(.., metamodel)| metamodel.clone()).collect::<Vec<_>>());
            for ((model, name, _), embedding) in models.iter().zip(embeddings) {
                namespaces.extend([model, name].map(|name| Namespace {
                    name: name.clone(),
                    side,
                    classes: embedding.classes.clone(),
                }));
            }
            whole
        };
        let source = unite(Side::Source, inputs);
        let target = (!outputs.is_empty()).then(|| unite(Side::Target, outputs));
        let models = [inputs, outputs].map(|models| models.iter().map(|(name, ..)| name.clone()).collect());
        Environment {
            source,
            target,
            prefers: Side::Source,
            is_strict: false,
            elsewhere: Vec::new(),
            namespaces,
            models,
            uml: Default::default(),
        }
    }

    /// Lets one more name qualify the classes of a side.
    pub fn alias(&mut self, name: Name, side: Side) {
        self.alias_classes(name, side, self.schema(side).classes().collect());
    }

    /// Lets one more name qualify some classes of a side.
    pub(super) fn alias_classes(&mut self, name: Name, side: Side, classes: Vec<ClassId>) {
        self.namespaces.push(Namespace { name, side, classes });
    }

    /// Lets the name of each of a side's models qualify its classes, and list the objects of that model alone.
    pub fn name_models(&mut self, side: Side, names: &[Name]) {
        let metamodel = self.metamodel(side).clone();
        if metamodel.documents.len() < 2 {
            return names.iter().for_each(|name| self.alias(name.clone(), side));
        }
        let pairs = names.iter().zip(&metamodel.documents).flat_map(|(model, classes)| {
            [model, &metamodel.name].map(|name| Namespace {
                name: name.clone(),
                side,
                classes: classes.clone(),
            })
        });
        // The first namespaces of a side are a pair for each of its models.
        self.namespaces.splice(0..0, pairs);
        self.models[side as usize] = names.to_vec();
    }

    pub(super) fn metamodel(&self, side: Side) -> &Arc<Metamodel> {
        self.target.as_ref().filter(|_| side == Side::Target).unwrap_or(&self.source)
    }

    pub(super) fn schema(&self, side: Side) -> &Schema {
        &self.metamodel(side).schema
    }

    /// The sides that there are, starting with one.
    pub(super) fn sides(&self, first: Side) -> Vec<Side> {
        match (first, &self.target) {
            (_, None) => vec![Side::Source],
            (Side::Source, _) => vec![Side::Source, Side::Target],
            (Side::Target, _) => vec![Side::Target, Side::Source],
        }
    }

    /// The sides on which to look for the class that a path names.
    pub(super) fn sides_of(&self, path: &Path, first: Side) -> Vec<Side> {
        if self.is_strict && path.bare().is_some() { vec![first] } else { self.sides(first) }
    }

    /// Where a class is that is not on some sides, to end a message.
    fn whereabouts(&self, name: &str, sides: &[Side]) -> Option<String> {
        let has_it = |metamodel: &&Arc<Metamodel>| metamodel.schema.class_named(name).is_some();
        let mut others = self.sides(self.prefers).into_iter().filter(|side| !sides.contains(side));
        Some(match others.find(|&side| has_it(&self.metamodel(side))) {
            Some(side) if self.is_strict => {
                format!("it is in `{0}`, so write `{0}!{name}`", self.metamodel(side).name)
            }
            Some(Side::Source) => format!("it is in the source, `{}`", self.source.name),
            Some(side) => format!("it is in the target, `{}`", self.metamodel(side).name),
            None => {
                format!("it is in `{}`, which this is not about", self.elsewhere.iter().find(has_it)?.name)
            }
        })
    }

    pub(super) fn conforms(&self, ty: &Type, wanted: &Type) -> bool {
        ty.conforms(wanted, &|side| self.schema(side))
    }

    pub(super) fn overlaps(&self, ty: &Type, other: &Type) -> bool {
        ty.overlaps(other, &|side| self.schema(side))
    }

    pub(super) fn join(&self, a: &Type, b: &Type) -> Type {
        a.join_with(b, &|side, a, b| self.schema(side).common_superclass(a, b))
    }

    pub(super) fn spell(&self, ty: &Type) -> String {
        ty.spelled(&|side, class| {
            let name = &self.schema(side)[class].name;
            let is_shared =
                self.sides(side).iter().skip(1).any(|&other| self.schema(other).class_named(name).is_some());
            if is_shared { format!("{}!{name}", self.models[side as usize][0]) } else { name.to_string() }
        })
    }

    /// The name by which rules know the metamodel of a class.
    pub(super) fn qualifier(&self, side: Side, class: ClassId) -> Name {
        let mut names = self
            .namespaces
            .iter()
            .skip(1)
            .step_by(2)
            .filter(|each| each.side == side && each.classes.contains(&class));
        names.next().map_or_else(|| self.metamodel(side).name.clone(), |namespace| namespace.name.clone())
    }

    /// The models of a side that can hold a class, of those that a name stands for if one is given.
    fn holders(&self, side: Side, class: ClassId, name: Option<&Word>) -> Vec<usize> {
        let own: Vec<&Namespace> = self.namespaces.iter().filter(|each| each.side == side).collect();
        let is_holder = |names: &[&Namespace]| {
            names[0].classes.contains(&class)
                && name.is_none_or(|word| names.iter().any(|each| each.name == word.name))
        };
        let models = own.chunks(2).take(self.models[side as usize].len()).enumerate();
        models.filter(|(_, names)| is_holder(names)).map(|(index, _)| index).collect()
    }

    /// The output model that an object goes to, by the way in which its class is written.
    pub(super) fn home(&self, class: ClassId, path: &Path) -> usize {
        let first = |name| self.holders(Side::Target, class, name).first().copied();
        first(path.model.as_ref()).or_else(|| first(None)).unwrap_or(0)
    }

    /// Whether an object is in a model that a path's qualifier stands for, if it could be in another.
    pub(super) fn is_in_named(&self, object: &Expr, path: &Path) -> Option<Expr> {
        let &Type::Object(side, Some(class)) = object.ty() else { return None };
        let named = self.holders(side, class, path.model.as_ref());
        let is_in = |&model: &usize| Expr::new(ExprKind::InModel(object.clone(), model), Type::Boolean);
        Expr::balanced(Op::Or, named.iter().map(is_in)).filter(|_| named != self.holders(side, class, None))
    }

    /// If a name is that of a model or a metamodel, whether it stands for a side, and for a class if one is given.
    pub(super) fn qualifies(&self, name: &Name, side: Side, class: Option<ClassId>) -> Option<bool> {
        let mut named = self.namespaces.iter().filter(|each| each.name == *name).peekable();
        named.peek()?;
        Some(named.any(|each| each.side == side && class.is_none_or(|class| each.classes.contains(&class))))
    }

    /// Each enumeration, with its schema.
    pub(super) fn enums(&self) -> impl Iterator<Item = (&Schema, EnumId)> {
        self.sides(self.prefers)
            .into_iter()
            .map(|side| self.schema(side))
            .flat_map(|schema| schema.enums().map(move |id| (schema, id)))
    }

    /// Whether a class of this name is in scope or elsewhere.
    pub(super) fn has_class_anywhere(&self, name: &str) -> bool {
        let mut all = [&self.source].into_iter().chain(&self.target).chain(&self.elsewhere);
        all.any(|metamodel| metamodel.schema.class_named(name).is_some())
    }

    /// The mistake of naming a class that is on none of some sides.
    pub(super) fn unknown_class(&self, path: &Path, sides: &[Side]) -> Diagnostic {
        let packages = sides
            .iter()
            .map(|&side| self.schema(side))
            .flat_map(|schema| schema.packages().map(|id| &schema[id].name));
        let models: Vec<&Name> = self.namespaces.iter().map(|each| &each.name).chain(packages).collect();
        let mut owners: Vec<String> =
            sides.iter().map(|&side| format!("`{}`", self.metamodel(side).name)).collect();
        owners.dedup();
        let name = &path.last.name;
        if let Some(place) = self
            .whereabouts(name, sides)
            .filter(|_| sides.iter().all(|&side| self.schema(side).class_named(name).is_none()))
        {
            return Diagnostic::new(
                path.last.span,
                format!("there is no class `{name}` in {}; {place}", owners.join(" or ")),
            );
        }
        if let Some(model) = path.model.as_ref().filter(|model| !models.contains(&&model.name)) {
            return Diagnostic::unknown(
                model.span,
                format!("no metamodel here is called `{}`", model.name),
                &model.name,
                models,
            );
        }
        let named = sides.iter().map(|&side| self.schema(side)).flat_map(|schema| {
            schema.classes().map(|id| &*schema[id].name).chain(schema.enums().map(|id| &*schema[id].name))
        });
        let owner = path.model.as_ref().map_or(owners.join(" or "), |model| format!("`{}`", model.name));
        Diagnostic::unknown(
            path.last.span,
            format!("there is no class `{name}` in {owner}"),
            name,
            named.chain(["Boolean", "Integer", "Real", "String"]),
        )
    }
}

impl Checker<'_> {
    /// A declared type. One that does not exist is a mistake, but in ATL, which never checks them.
    pub(super) fn declared_type(&mut self, name: &TypeName) -> Type {
        match self.try_type(name, self.scope.prefers) {
            Ok(ty) => ty,
            Err(_) if self.is_atl() => Type::Any,
            Err(mistake) => self.report(mistake).ty().clone(),
        }
    }

    pub(super) fn try_type(&self, name: &TypeName, first: Side) -> Result<Type, Diagnostic> {
        let inner = |name| crate::core::deeper(|| self.try_type(name, first));
        Ok(match name {
            TypeName::Named(path) => self
                .find_type(path, first)?
                .ok_or_else(|| self.scope.unknown_class(path, &self.scope.sides_of(path, first)))?,
            TypeName::Collection(kind, element) => Type::Collection(*kind, inner(element)?.into()),
            TypeName::Map(key, value) => Type::Map(inner(key)?.into(), inner(value)?.into()),
            TypeName::Tuple(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| Ok((part.name.name.clone(), part.ty.as_ref().map_or(Ok(Type::Any), inner)?)));
                Type::tuple(parts.collect::<Result<Vec<_>, Diagnostic>>()?)
            }
        })
    }
}
