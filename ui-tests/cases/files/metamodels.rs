metamodel!(mod shop {
    enum Size { small, large }
    abstract class Item { name: String, price: Integer, size: Size }
    class Book: Item { pages: Integer, author: Author }
    class Author { name: String, books: Book[*] }
});
metamodel!(mod web { abstract class Part {} class Page: Part { title: String, rank: EInt, links: Page[*] } });
