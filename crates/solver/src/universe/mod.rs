//! The objects of an unknown model, and their features, as symbolic values. Types, opposites and
//! the containment tree are built in. So, unless a conflict is to be explained, is that a required feature has
//! a value, which spares every navigation a case. Other multiplicities are constraints like any other.

mod attributes;
mod bounded;
mod decode;
mod links;
mod order;
mod palette;
mod unbounded;

pub(crate) use bounded::{Bounded, Pool, Skeleton, Space};
pub(crate) use decode::Decoded;
pub(crate) use palette::Palette;
pub(crate) use unbounded::Unbounded;

use crate::formula::Term;
use crate::value::{Sym, Values};
use backchain_lang::core::Kind;
use backchain_model::{ClassId, Feature, FeatureId, Schema};

/// An object that is passed in is one of the model's, wherever the answer matters.
pub(crate) trait Universe {
    /// Whether an object is of a class, or with `None` of any.
    fn is_of(&mut self, values: &mut Values, object: Term, class: Option<ClassId>, exact: bool) -> Term;

    fn instances(&mut self, values: &mut Values, class: Option<ClassId>, is_ordered: bool) -> Sym;

    /// A feature of an object that has it.
    fn get(&mut self, values: &mut Values, object: Term, feature: FeatureId) -> Sym;

    fn container(&mut self, values: &mut Values, object: Term) -> Sym;

    fn contents(&mut self, values: &mut Values, object: Term, is_ordered: bool) -> Sym;

    /// The number of the document that an object is in.
    fn document(&mut self, values: &mut Values, object: Term) -> Term;
}

fn kind_of(feature: &Feature) -> Kind {
    Kind::new(feature.ordered, feature.unique)
}

/// Whether a single-valued feature has a value in every model that conforms.
fn is_required(schema: &Schema, feature: FeatureId) -> bool {
    schema.demands(feature).lower > 0 && !schema[feature].is_many()
}
