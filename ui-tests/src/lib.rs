//! The compile errors of backchain. Those of its macros are snapshots in `cases/`. Those that Rust's
//! type checker finds are below, since their text changes with the compiler.

/// A program that ends in one more statement.
macro_rules! program {
    ($attributes:literal, $statement:literal) => {
        concat!(
            "```",
            $attributes,
            "\nuse backchain::prelude::*;
metamodel!(mod shop { class Book { pages: Integer } });
metamodel!(mod web { class Page {} });
transformation!(Publish: shop -> web { rule Books { from b: Book to p: Page } });
let mut model = shop::Model::new();
let book = shop::Book::new(&mut model);\n",
            $statement,
            "\n```"
        )
    };
}

/// Without a mistake:
#[doc = program!("", "book.set_pages(&mut model, 3);")]
/// A chain whose steps do not fit:
#[doc = program!("compile_fail,E0277", "chain!(Twice = Publish >> Publish);")]
/// A postcondition on the wrong metamodel:
#[doc = program!("compile_fail,E0277", "Publish::precondition(&ocl!(shop: true));")]
/// A value of the wrong type:
#[doc = program!("compile_fail,E0308", "book.set_pages(&mut model, \"many\");")]
/// A model of another metamodel:
#[doc = program!("compile_fail,E0308", "book.pages(&web::Model::new());")]
pub mod types {}
