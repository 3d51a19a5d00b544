use backchain::prelude::*;

metamodel!(mod shop {
    enum Size { small, large }
    abstract class Item { name: String, price: Integer, size: Size }
    class Book: Item { pages: Integer, author: Author }
    class Author { name: String, books: Book[*] }
});
metamodel!(mod web { abstract class Part {} class Page: Part { title: String, rank: EInt, links: Page[*] } });

metamodel!(mod absent = include "$UI_UNSET/absent.ecore");
transformation!(Missing: shop -> web = include "absent.atl");
transformation!(Typos: shop -> web = include "$UI_FILES/Typos.atl");
transformation!(Counts: (shop, shop) -> web = include "$UI_FILES/Typos.atl");
transformation!(Refines: refining shop = include "$UI_FILES/Typos.atl");
metamodel!(mod constrained { class Book { pages: Integer } include "absent.ocl"; });

fn main() {}
