//! ATL knows a value of an enumeration by its literal, which is how files spell it. The core form knows it by its name.

use crate::check::Checker;
use crate::core::{Expr, Literal, Loop, Name, Op, Type};
use backchain_model::{FeatureType, Schema};

/// The name and the literal of each value of a type, if some pair differs.
fn spellings<'s>(schema: &'s Schema, ty: &FeatureType) -> Option<Vec<(&'s Name, &'s Name)>> {
    let FeatureType::Enum(id) = ty else { return None };
    let all = Vec::from_iter(schema[*id].literals.iter().map(|each| (&each.name, &each.literal)));
    all.iter().any(|(name, literal)| name != literal).then_some(all)
}

fn literal(name: &Name) -> Expr {
    Literal::Enum(name.clone()).into()
}

/// One value, or each of a collection, with the first of each pair replaced by the second.
fn translated(value: Expr, pairs: &[(&Name, &Name)]) -> Expr {
    if let Some(Literal::Enum(text) | Literal::String(text)) = value.as_literal() {
        return pairs.iter().find(|(from, _)| *from == text).map_or(value.clone(), |(_, to)| literal(to));
    }
    let one = |value: Expr| {
        pairs.iter().rev().fold(value.clone(), |otherwise, (from, to)| {
            let spellings = match value.ty() {
                Type::Enum(_) => vec![literal(from)],
                Type::String => vec![Expr::string((*from).clone())],
                _ => vec![literal(from), Expr::string((*from).clone())],
            };
            let is_it = Expr::any(spellings.into_iter().map(|each| value.clone().with(Op::Equal, each)));
            Expr::if_else(is_it, literal(to), otherwise)
        })
    };
    match value.ty().may_be_collection() {
        true => Expr::flat([value]).each(Loop::Map, "value", one),
        false => value.shared("value", one),
    }
}

impl Checker<'_> {
    /// What a feature of some type reads as, given what it holds.
    pub(in crate::check) fn by_literal(&self, held: Expr, schema: &Schema, ty: &FeatureType) -> Expr {
        let pairs = spellings(schema, ty).filter(|_| self.is_emfvm());
        pairs.map_or(held.clone(), |pairs| translated(held, &pairs))
    }

    /// What a feature of some type is to hold, given a value that has the literal, or else the name.
    pub(in crate::check) fn by_name(&self, value: Expr, schema: &Schema, ty: &FeatureType) -> Expr {
        let may_fit = matches!(value.ty().innermost(), Type::Enum(_) | Type::String | Type::Any);
        let Some(pairs) = spellings(schema, ty).filter(|_| self.is_emfvm() && may_fit) else { return value };
        translated(value, &Vec::from_iter(pairs.into_iter().map(|(name, literal)| (literal, name))))
    }
}
