use backchain::prelude::*;

include!("files/metamodels.rs");

transformation!(Backward: shop -> web {
    layer {
        rule Books { match { b: Book } apply { p: Page } }
        rule SameLayer { match { b: Book, p: Page from b } apply { p -links-> p } }
    }
    layer {
        rule NeverMade { match { a: Author, p: Page from a } apply { p (title <- a.name) } }
    }
});

transformation!(Patterns: shop -> web {
    layer {
        rule Links { match { a: Author -boks-> b: Book, a -books-> other: Author, b -author-> c } apply {} }
        rule Attributes { match { b: Book (pages = "1" + _, name = 1), i: Item, i: Item } apply { p: Part } }
        rule Negative { match { no b: Book } apply { p: Page (title <- b.name) } }
        rule Source { match { b: Book } apply { b (name <- "x") } }
    }
});

transformation!(Syntax: shop -> web {
    rule Loose { match { b: Book } apply {} }
    layer {
        rule Drawn { match { b: Book } apply { p: Page from b } }
    }
});

fn main() {}
