//! Contracts as graph patterns: wherever the first pattern is in the input, the second is in the output.

use crate::{communities, countries};
use backchain::Relation;
use backchain::prelude::*;

/// A statement about an input and its output.
pub type Promise = Relation<countries::Model, communities::Model>;

/// A family of father, mother, son and daughter gives a community with two men and two women. This is
/// true only of the inputs that are [`well_formed`].
pub fn four_members() -> Promise {
    ocl!(countries -> communities:
        forAll {
            family: Family -fathers-> father: Parent,
            family -mothers-> mother: Parent,
            family -sons-> son: Child,
            family -daughters-> daughter: Child,
        } exists {
            community: Community -persons-> man: Man from father,
            community -persons-> woman: Woman from mother,
            community -persons-> boy: Man from son,
            community -persons-> girl: Woman from daughter,
        }
    )
}

/// The two invariants that the metamodel lacks: each family is in a country, and a member's `family`
/// is the one that contains it.
pub fn well_formed() -> Constraint<countries::Model> {
    ocl!(countries:
        Family.allInstances()->forAll(family | family.oclContainer() <> null)
            and Member.allInstances()->forAll(member | member.family = member.oclContainer())
    )
}

/// A country's city with a company gives a community that holds the city's town hall, which holds its
/// committee. This is true.
pub fn assoc_city() -> Promise {
    ocl!(countries -> communities:
        forAll { country: Country -cities-> city: City -companies-> company: Company }
        exists {
            community: Community from country,
            community -townHalls-> hall: TownHall from city,
            hall -committee-> committee: Committee from city,
        }
    )
}

/// A family with a mother and a daughter gives a man. This is false.
pub fn daughter_mother() -> Promise {
    ocl!(countries -> communities:
        forAll { family: Family -mothers-> mother: Parent, family -daughters-> daughter: Child }
        exists { man: Man from family }
    )
}

/// A mother gives a woman whose full name is her first name and then her family's last. This is true.
pub fn full_name() -> Promise {
    ocl!(countries -> communities:
        forAll { mother: Parent -family-> family: Family -mothers-> mother }
        exists { woman: Woman (fullName = mother.firstName + family.lastName) from mother }
    )
}
