use backchain::prelude::*;

include!("files/metamodels.rs");

transformation!(Names: shop -> web {
    rule Unknown { from b: Bok to p: Pag }
    rule Sides { from p: Page to b: Book }
    rule Features { from a: Author to p: Page (titel <- a.nam, links <- resolveTemp(a, "q")) }
    rule Features { from b: Book to b: Page }
});

transformation!(Bindings: shop -> web {
    rule Abstract { from a: Author to p: Part }
    rule Values {
        from b: Book (b.pages)
        to   p: Page (title <- b.pages, rank <- 3000000000, links <- b.author),
             q: Page (title <- b.name, title <- "again")
    }
});

transformation!(Unresolved: shop -> web {
    rule Authors { from a: Author to p: Page (links <- a.books), q: Page (links <- resolveTemp(a, "r")) }
});

transformation!(Overlap: shop -> web {
    rule Items { from i: Item to p: Page }
    rule Books { from b: Book to p: Page }
});

transformation!(Inheritance: shop -> web {
    rule A extends B { from b: Book to p: Page }
    rule B extends A { from b: Book to p: Page }
    rule C extends Lazzy { from b: Book to p: Page }
    rule D extends Lazy { from b: Book to p: Page }
    abstract rule Base { from b: Book to p: Page }
    rule E extends Base { from b: Author to p: Page }
    rule F extends Base { from other: Book to p: Page }
    lazy rule Lazy { from b: Book to p: Page }
});

transformation!(Calls(limit: Book): shop -> web {
    lazy rule Make { from b: Book to p: Page }
    rule Early { from b: Book (Make(b) <> null) to p: Page (links <- Sequence{Make(), Early(b), Page.allInstances()}) }
    rule Dropping { from a: Author drop }
});

transformation!(Circle: shop -> web {
    rule Books { from b: Book to p: Page (title <- q.title), q: Page (title <- p.title) }
});

transformation!(Refining: refining shop { rule Books { from b: Book to a: Author } });

transformation!(Imperative: shop -> web {
    rule Called(n: Integer) { to p: Page }
    rule Acting { from b: Book to p: Page do { p.title <- "x"; } }
    rule Arrow { from b: Book to p: Page (title = b.name) }
});

fn main() {}
