use backchain::prelude::*;

include!("files/metamodels.rs");

transformation!(Publish: shop -> web { rule Books { from b: Book to p: Page } });

chain!(Twice = Publish >> Publish);

fn main() {
    Publish::precondition(&ocl!(shop: Book.allInstances()->isEmpty()));
    let mut model = shop::Model::new();
    let book = shop::Book::new(&mut model);
    book.set_pages(&mut model, "many");
    book.pages(&web::Model::new());
}
