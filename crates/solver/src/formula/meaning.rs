//! What each uninterpreted function stands for. Z3 is never told. The module `check` gives the functions these
//! values on concrete models, where every lemma must then be true.

use super::Term;
use backchain_model::FeatureId;
use std::rc::Rc;

/// What a function is, in a given model.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// Whatever a bounded search chooses. It has no place in a proof.
    Choice,
    /// The one element of the sort of objects that is no object.
    Nil,
    /// The object of a partial model with this id.
    Given(usize),
    /// The id of an object's class; for a built-in object, that plus the number of classes. -1 for `nil`.
    Class,
    /// An object's container, or `nil`.
    Container,
    /// The id of the feature that holds an object, or -1.
    Holder,
    /// How many containers are above an object.
    Depth,
    /// The number of an object's document.
    Document,
    /// Something of a feature, at an object and, in a list, at a position from 0.
    Feature(FeatureId, Reading),
    /// The real with 53 binary digits that is nearest to another. It has no greatest exponent.
    Rounding,
    /// How many solutions there are.
    Count(Solutions),
    /// The same, for a region of a Venn diagram. No constraint speaks of one.
    Region(Solutions),
    /// One variable's value in the solution with this index, in some fixed order.
    Solution(Solutions, usize, Term),
    /// The symbolic value with this number, as a whole. The arguments are its free variables.
    Whole(u32),
    /// Something of the expression at the sites with this number.
    Site(usize, Aspect),
}

/// What is read of a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    /// Its value: an object or `nil`, the position of a literal, or a plain value.
    Value,
    /// Whether that is `null`.
    IsNull,
    /// How many values it has.
    Length,
    /// Whether it has an object among its values.
    Relation,
    /// The same, under the name that quantifiers match.
    Link,
}

/// The values of some variables that make a guard true.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Solutions {
    /// The guard's other variables, which are the function's arguments.
    pub parameters: Rc<[Term]>,
    pub variables: Rc<[Term]>,
    pub guard: Term,
}

/// What a function says of an expression. The first six speak of its value or, given positions as further
/// arguments, of an element of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// Whether it is `invalid`.
    Fails,
    IsNull,
    /// Whether it is a real, and no integer.
    IsReal,
    /// The value, if it is of the function's sort.
    Value,
    /// How many elements it has.
    Length,
    /// All of it. Such a term tells values apart, and is never in a formula.
    Whole,
    /// The number of elements that the site counts.
    Size,
    /// The exact sum of the site's collection.
    Sum,
    /// The index of the item that gives the element which the expression picks.
    Item,
    /// The value there of a variable: the index of the item, and that of the variable in it.
    Variable(usize, usize),
    /// Whether a path in the site's graph leads from one object to another.
    Reaches,
    /// A node that all its successors lead back to, and that a given object reaches, if one is given.
    Bottom,
    /// The same in the graph with its edges turned round.
    Top,
}
