//! BibTeX to DocBook, from Burgueño, Hilken, Vallecillo and Gogolla's paper on testing transformation
//! models with classifying terms. Three terms pick eight bibliographies, and completing those shows a fault
//! in a specification before anything implements it.

use backchain::prelude::*;
use backchain::{Relation, Tract};

metamodel! {
    /// Proceedings, and the papers that name them.
    pub mod bib = "http://example.org/bibtex" {
        class BibTeXFile { contains entries: Entry[1..*] unordered, contains persons: PersonB[*] unordered }
        abstract class Entry { title: String }
        class Proc: Entry { yearE: Integer, yearP: Integer, editors: PersonB[1..*] unordered opposite edited }
        class InProc: Entry { booktitle: String, authors: PersonB[1..*] unordered opposite written }
        class PersonB {
            name: String,
            edited: Proc[*] unordered opposite editors,
            written: InProc[*] unordered opposite authors,
        }
        def Proc::papers: Set(InProc) = InProc.allInstances()->select(p | p.booktitle = self.title);
        inv BibTeXFile::alone: BibTeXFile.allInstances()->size() = 1;
        inv BibTeXFile::uniqueTitles: self.entries->isUnique(e | e.title);
        inv BibTeXFile::uniqueNames: self.persons->isUnique(p | p.name);
        inv Entry::inTheFile: self.oclContainer() <> null;
        inv PersonB::inTheFile: self.oclContainer() <> null;
        inv InProc::published: Proc.allInstances()->exists(p | p.title = self.booktitle);
    }
}

metamodel! {
    /// Books, and the articles in them.
    pub mod doc = "http://example.org/docbook" {
        class DocBook { contains books: Book[*] unordered, contains persons: PersonD[*] unordered }
        class Book {
            title: String,
            editors: PersonD[*] unordered,
            contains articles: Article[*] unordered opposite book,
        }
        class Article { title: String, authors: PersonD[*] unordered, book: Book opposite articles }
        class PersonD { name: String }
        inv Book::inADocBook: self.oclContainer() <> null;
        inv PersonD::inADocBook: self.oclContainer() <> null;
    }
}

transformation! {
    /// A proceedings becomes a book that holds its papers.
    pub BibTeXToDocBook: bib -> doc {
        rule File {
            from f: BibTeXFile
            to   d: DocBook (books <- f.entries->selectByKind(Proc), persons <- f.persons)
        }
        rule Proceedings {
            from p: Proc
            to   b: Book (title <- p.title, editors <- p.editors, articles <- p.papers)
        }
        rule Paper { from p: InProc to a: Article (title <- p.title, authors <- p.authors) }
        rule Person { from p: PersonB to d: PersonD (name <- p.name) }
    }
}

/// Every proceedings is published in the year of its event.
pub fn published_at_once() -> Constraint<bib::Model> {
    ocl!(bib: Proc.allInstances()->forAll(p | p.yearE = p.yearP))
}

/// No two editors each have a paper in the other's proceedings.
pub fn no_favours() -> Constraint<bib::Model> {
    ocl!(bib: not PersonB.allInstances()->exists(a, b | a <> b and
        a.edited->exists(ours | b.edited->exists(theirs | ours <> theirs and
            ours.papers.authors->includes(b) and theirs.papers.authors->includes(a)))))
}

/// Nobody edits a proceedings in which they have a paper.
pub fn no_self_editing() -> Constraint<bib::Model> {
    ocl!(bib: Proc.allInstances()->forAll(p | p.papers.authors->excludesAll(p.editors)))
}

/// All of the tract but its constraint on books.
fn frame() -> Tract<bib::Model, doc::Model> {
    tract!(bib -> doc {
        source isAuthorOrEditor { PersonB.allInstances()->forAll(p | p.edited->notEmpty() or p.written->notEmpty()) }
        source hasAPaper { Proc.allInstances()->forAll(p | p.papers->notEmpty()) }
        target hasAnArticle { Book.allInstances()->forAll(b | b.articles->notEmpty()) }
        both sameSizes {
            BibTeXFile.allInstances()->size() = DocBook.allInstances()->size() and
            Proc.allInstances()->size() = Book.allInstances()->size() and
            InProc.allInstances()->size() = Article.allInstances()->size() and
            PersonB.allInstances()->size() = PersonD.allInstances()->size()
        }
        both InProc2Article {
            InProc.allInstances()->forAll(p | Article.allInstances()->one(a |
                a.title = p.title and a.book.title = p.booktitle and
                a.authors.name->asSet() = p.authors.name->asSet()))
        }
        both PersonB2PersonD {
            PersonB.allInstances()->forAll(p | PersonD.allInstances()->one(d | d.name = p.name))
        }
    })
}

/// The specification.
pub fn tract() -> Tract<bib::Model, doc::Model> {
    let books: Relation<_, _> = ocl!(bib -> doc:
        Proc.allInstances()->forAll(p | Book.allInstances()->one(b |
            b.title = p.title and b.editors.name->asSet() = p.editors.name->asSet() and
            b.articles->forAll(a | InProc.allInstances()->one(paper | paper.title = a.title)))));
    frame().both("Proc2Book", books)
}

/// The specification as the paper's developer first wrote it: it compares an article's title to a `booktitle`.
pub fn faulty_tract() -> Tract<bib::Model, doc::Model> {
    let books: Relation<_, _> = ocl!(bib -> doc:
        Proc.allInstances()->forAll(p | Book.allInstances()->one(b |
            b.title = p.title and b.editors.name->asSet() = p.editors.name->asSet() and
            b.articles->forAll(a | InProc.allInstances()->one(paper | paper.booktitle = a.title)))));
    frame().both("Proc2Book", books)
}
