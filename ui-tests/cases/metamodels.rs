use backchain::prelude::*;

metamodel!(mod unknown {
    class Shelf: Furnitur { books: Bok[*], width: Integr }
    class Furniture {}
    class Book { shelf: Shelf opposite widht, next: Book opposite nxt }
});

metamodel!(mod cyclic { class A: B {} class B: A {} });

metamodel!(mod opposites {
    class A { b: B opposite other, c: B }
    class B { other: A opposite c }
});

metamodel!(mod twice { class A { x: String, x: Integer } class A {} enum E { one, one } });

metamodel!(mod values { class A { n: Integer = "many", few: A[3..2], contains text: String } });

metamodel!(mod syntax {
    class A { name String }
    klass B {}
    class C { name: String }
});

metamodel!(mod members {
    class A { n: Integer }
    def A::twice: String = self.n * 2;
    def A::twice: Integer = 2;
    inv A::positive: self.n;
    inv B::lost: true;
});

// A metamodel with a mistake keeps its types, and causes no more messages where it is used.
transformation!(Copy: syntax -> cyclic { rule R { from c: C to a: A } });

fn main() {
    let mut model = unknown::Model::new();
    unknown::Book::new(&mut model);
    syntax::C::all(&syntax::Model::new()).count();
    ocl!(unknown: Shelf.allInstances().books->isEmpty());
}
