//! What Eclipse lets pass in `.ocl` files and in Ecore's annotations. It does not enforce declared types, so real files
//! often declare a subclass, or another kind of collection, than a value's static type.

use super::Checker;
use crate::Span;
use crate::core::{Expr, ExprKind, Kind, Op, Type};
use crate::syntax::tree::Word;

/// The receiver of a `union` or an `intersection`, without its order. OCL orders only the union of two sequences.
pub(super) fn unordered(op: Op, receiver: &Expr, other: &Expr) -> Expr {
    let are_sequences = [receiver, other].iter().all(|each| each.ty().kind() == Some(Kind::Sequence));
    match receiver.ty().kind() {
        Some(kind) if !(op == Op::Union && are_sequences) => {
            receiver.clone().converted(Kind::new(false, kind.is_unique()))
        }
        _ => receiver.clone(),
    }
}

impl Checker<'_> {
    /// Whether a span is in an `.ocl` file of declarations, or in an annotation.
    pub(super) fn is_eclipse(&self, span: Span) -> bool {
        self.sources
            .all
            .get(span.source as usize)
            .is_some_and(|source| source.is_document || source.annotation.is_some())
    }

    /// Whether a variable is declared with a class that only some of its values have, or in Eclipse's files, none.
    pub(super) fn narrows(&self, actual: &Type, declared: &Type, span: Span) -> bool {
        matches!((actual, declared), (Type::Object(_, Some(_)), Type::Object(..)))
            && !self.scope.conforms(actual, declared)
            && (self.scope.overlaps(actual, declared) || self.is_eclipse(span))
    }

    /// In Eclipse's files, an object as one of any class, so that a member of a subclass is found with no cast.
    pub(super) fn of_any_class(&self, object: &Expr, span: Span) -> Option<Expr> {
        let &Type::Object(side, Some(_)) = object.ty() else { return None };
        self.is_eclipse(span).then(|| object.clone().cast(Type::Object(side, None)))
    }

    /// The type of a value, or the subclass that its variable is declared with. Such a variable is cast only where a use
    /// needs that, so that `x.oclIsKindOf(Sub) implies x.feature` holds of the other objects.
    pub(super) fn as_declared<'e>(&'e self, value: &'e Expr) -> &'e Type {
        let narrowed = if let ExprKind::Variable(variable) = value.kind() {
            self.narrowed.get(&variable.id)
        } else {
            None
        };
        narrowed.filter(|ty| self.scope.overlaps(value.ty(), ty)).unwrap_or(value.ty())
    }

    /// A declared collection type with the kind that its value has, if that is another, since the value keeps it.
    pub(super) fn with_kind_of(&self, value: &Expr, declared: &Type, span: Span) -> Option<Type> {
        match (value.ty(), declared) {
            (Type::Collection(kind, _), Type::Collection(Some(_), element)) if self.is_eclipse(span) => {
                Some(Type::Collection(*kind, element.clone()))
            }
            _ => None,
        }
    }

    /// A value as one of a type that it does not conform to, if it may be meant so.
    pub(super) fn adapted(&self, value: &Expr, wanted: &Type, span: Span) -> Option<Expr> {
        let may_be = |actual: &Type, wanted: &Type| {
            self.scope.conforms(actual, wanted)
                || matches!(actual, Type::Object(..) | Type::Any) && self.scope.overlaps(actual, wanted)
        };
        let value = match (value.ty(), wanted) {
            _ if self.scope.conforms(self.as_declared(value), wanted) => value.clone(),
            _ if !self.is_eclipse(span) => return None,
            (Type::Collection(..), Type::Collection(kind, element))
                if may_be(&value.ty().element(), element) =>
            {
                kind.map_or(value.clone(), |kind| value.clone().converted(kind))
            }
            (single, Type::Collection(_, element)) if may_be(single, element) => {
                return self.adapted(&value.clone().then(Op::ToCollection), wanted, span);
            }
            // UML writes an absent value so.
            _ if matches!(value.kind(), ExprKind::Collection(_, items) if items.is_empty()) => Expr::null(),
            (actual, _) if may_be(actual, wanted) => value.clone(),
            _ => return None,
        };
        Some(if self.scope.conforms(value.ty(), wanted) { value } else { value.cast(wanted.clone()) })
    }

    /// `value->name()`, for an operation that any value has. The arrow makes it one of a set, but in classic OCL.
    pub(super) fn on_implicit_set(&mut self, value: &Expr, name: &Word) -> Option<Expr> {
        let annotation = self.sources.all.get(name.span.source as usize).and_then(|source| source.annotation);
        let is_collection = matches!(value.ty(), Type::Collection(..));
        match &*name.name {
            _ if self.is_atl() || annotation.is_some_and(|annotation| annotation.is_classic) => None,
            "oclAsSet" if is_collection => Some(Expr::collection(Kind::Set, [value.clone()])),
            "oclIsUndefined" if is_collection || matches!(value.ty(), Type::Map(..)) => None,
            "oclIsUndefined" if self.is_eclipse(name.span) => Some(value.clone().then(Op::IsInvalid)),
            "oclIsUndefined" => Some(self.error(
                name.span,
                "`->` makes `null` an empty set, which is defined; write `.oclIsUndefined()`",
            )),
            _ => None,
        }
    }

    /// A name without the `_` with which OCL 2.0 marks one that is a keyword.
    pub(super) fn unescaped(&self, word: &Word) -> Option<Word> {
        let name = word
            .name
            .strip_prefix('_')
            .filter(|name| !name.starts_with('_') && self.is_eclipse(word.span))?;
        Some(Word { name: name.into(), span: word.span })
    }

    /// Whether a name that means nothing else is a literal, written without its enumeration.
    pub(super) fn is_bare_literal(&self, word: &Word) -> bool {
        // A name in lower case is more likely a feature that does not exist.
        self.is_eclipse(word.span)
            && word.name.starts_with(char::is_uppercase)
            && self.scope.enums().any(|(schema, id)| schema[id].literal_named(&word.name).is_some())
    }

    /// Whether Ecore declares an operation for the objects of a type.
    pub(super) fn declares_operation(&self, ty: &Type, name: &str) -> bool {
        let &Type::Object(side, Some(class)) = ty else { return false };
        let schema = self.scope.schema(side);
        let mut ancestors = schema.classes().filter(|&other| schema.conforms(class, other));
        ancestors.any(|other| schema[other].operations.iter().any(|operation| &*operation.name == name))
    }

    /// Whether Ecore declares an operation for a type, and each of its objects is in one of the contexts that define it.
    pub(super) fn is_abstract_operation<'t>(
        &self,
        ty: &Type,
        name: &str,
        contexts: impl Iterator<Item = &'t Type> + Clone,
    ) -> bool {
        let &Type::Object(side, Some(class)) = ty else { return false };
        let is_covered = |&class| {
            contexts.clone().any(|context| self.scope.conforms(&Type::Object(side, Some(class)), context))
        };
        self.scope.schema(side).concrete_subclasses(class).iter().all(is_covered)
            && self.declares_operation(ty, name)
    }
}
