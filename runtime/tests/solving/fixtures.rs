//! The metamodels and the chain that most tests use.

use backchain::Term;
use backchain::prelude::*;
use std::path::{Path, PathBuf};

metamodel! {
    pub mod library = "http://example.org/library" {
        class Library { contains shelves: Shelf[1..*] }
        class Shelf { contains items: Item[2..3] }
        abstract class Item { title: String, cites: Item[*] }
        class Book: Item { pages: Integer }
        class Atlas: Item {}
        inv Shelf::housed: self.oclContainer() <> null;
        inv Item::shelved: self.oclContainer() <> null;
        inv Item::modest: self.cites->excludes(self);
        inv Book::hasPages: self.pages > 0;
    }
}

include!("../../../examples/tour/src/families.rs");

metamodel!(pub mod badges { class Badge { text: String, isLong: Boolean } });
metamodel!(pub mod points { class Point { x: Integer } });
metamodel!(pub mod marks { class Mark { y: Integer } });

transformation!(pub ToPersons: families -> persons = include "tests/atl/Families2Persons.atl");

transformation! {
    pub ToBadges: persons -> badges {
        rule Man { from p: Male to b: Badge (text <- "Mr " + p.fullName, isLong <- p.fullName.size() > 8) }
        rule Woman { from p: Female to b: Badge (text <- "Ms " + p.fullName, isLong <- p.fullName.size() > 8) }
    }
}

chain!(pub Pipeline = ToPersons >> ToBadges);

transformation!(pub Double: points -> marks { rule Each { from p: Point to m: Mark (y <- 2 * p.x) } });

/// One of the files beside the tests.
pub fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/solving/files").join(name)
}

/// The value of some OCL, spelled as OCL.
pub fn value<M: Models>(model: &M, ocl: &str) -> String {
    Term::<M>::parse(ocl).unwrap().evaluate(model).unwrap().to_string()
}

/// A mark at each of some places.
pub fn marks_at(places: &[i64]) -> marks::Model {
    let mut model = marks::Model::new();
    places.iter().for_each(|&y| marks::Mark::new(&mut model).set_y(&mut model, y));
    model
}
