use backchain::prelude::*;

metamodel!(mod shop {
    enum Size { small, large }
    abstract class Item { name: String, price: Integer, size: Size }
    class Book: Item { pages: Integer, author: Author }
    class Author { name: String, books: Book[*] }
});
metamodel!(mod web { abstract class Part {} class Page: Part { title: String, rank: EInt, links: Page[*] } });

transformation!(Publish: shop -> web { rule Books { from b: Book to p: Page } });

chain!(Twice = Publish >> Publish);

fn main() {
    Publish::precondition(&ocl!(shop: Book.allInstances()->isEmpty()));
    let mut model = shop::Model::new();
    let book = shop::Book::new(&mut model);
    book.set_pages(&mut model, "many");
    book.pages(&web::Model::new());
}
