//! OCL as Eclipse writes it, in `.ocl` files and in annotations. The single expressions are in `ocl/eclipse.txt`.

use crate::desk::{Desk, package};

const PIVOT: &str = "http://www.eclipse.org/emf/2002/Ecore/OCL/Pivot";
const INTEGER: &str = "eType='E:EInt'";

/// A desk with a library of two books, the second of them a manual. `shelf` and `manual` go inside those classes.
fn library(shelf: &str, manual: &str) -> Desk {
    let desk = Desk::new();
    let classes = format!(
        "<eClassifiers xsi:type='e:EClass' name='Shelf'>{shelf}
           <eStructuralFeatures xsi:type='e:EReference' name='books' upperBound='-1' eType='#//Book' containment='true'/>
         </eClassifiers>
         <eClassifiers xsi:type='e:EClass' name='Book'>
           <eStructuralFeatures xsi:type='e:EAttribute' name='pages' {INTEGER}/>
           <eStructuralFeatures xsi:type='e:EAttribute' name='body' {INTEGER}/>
           <eStructuralFeatures xsi:type='e:EReference' name='cites' upperBound='-1' eType='#//Book'>
             <eAnnotations source='http://schema.omg.org/spec/MOF/2.0/emof.xml#Property.oppositeRoleName'>
               <details key='body' value='citedBy'/><details key='upper' value='*'/>
             </eAnnotations>
           </eStructuralFeatures>
         </eClassifiers>
         <eClassifiers xsi:type='e:EClass' name='Manual' eSuperTypes='#//Book'>{manual}
           <eStructuralFeatures xsi:type='e:EAttribute' name='edition' {INTEGER}/>
         </eClassifiers>"
    );
    desk.write("lib.ecore", &package("lib", &classes));
    desk.write(
        "in.xmi",
        "<lib:Shelf xmlns:lib='urn:lib' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'>
           <books pages='10' cites='//@books.1'/><books xsi:type='lib:Manual' pages='20' edition='3'/>
         </lib:Shelf>",
    );
    desk
}

fn check(ocl: &str, status: i32, words: &[&str]) {
    let desk = library("", "");
    desk.write("c.ocl", ocl);
    desk.ends("check -m lib.ecore in.xmi -c c.ocl", status, words);
}

#[test]
fn an_import_brings_its_metamodel_and_names_its_package() {
    let desk = library("", "");
    desk.write("project/model/lib.ecore", &desk.read("lib.ecore"));
    desk.write("project/more.ocl", "import 'urn:lib' context Book def: twice : Integer[1] = 2 * pages");
    for uri in ["../project/model/lib.ecore#/", "platform:/resource/project/model/lib.ecore"] {
        let imports = format!("import l : '{uri}' include '/resource/project/more.ocl'");
        desk.write(
            "rules/c.ocl",
            &format!(
                "{imports} package l context Book inv thin: twice < 30 or oclIsTypeOf(l::Book) endpackage"
            ),
        );
        desk.ends("check in.xmi -c rules/c.ocl", 1, &["Manual", "breaks `thin`", "1 violation"]);
    }
    check("include 'absent.ocl' context Book inv: true", 2, &["absent.ocl"]);
}

#[test]
fn signatures_have_multiplicities_and_need_no_result() {
    let ocl = "context Shelf::clear() :
               pre full: books->notEmpty()
               post: books->forAll(body | body.body = body.pages@pre) and self^cleared()
               context Shelf::thick(least : Integer[1]) : Book[*]
               body: result = books->select(pages >= least)
               context Shelf
               def: all : OrderedSet(Book[*|1]) = books
               def: top : Book[?] = all->first()
               static def: limit() : Integer = 15
               inv: thick(Shelf::limit())->size() = 1 and top.pages = 10 and top._body = 0";
    check(ocl, 0, &["0 violations"]);
}

#[test]
fn a_declared_type_does_not_change_a_value() {
    let ocl = "context Shelf
               def: sizes : Set(Integer) = books->collect(1)
               def: edition(manual : Manual) : Integer = manual.edition
               inv: sizes->size() = 2
               inv: let all : Set(Integer) = books.body in all->size() = 2
               inv: let first : Manual = books->first() in not first.oclIsKindOf(Manual)
               inv: edition(books->last()) = 3 and books->last().edition = 3
               inv: books->union(books) = books->reverse()->asSet()";
    check(ocl, 0, &["0 violations"]);
    check("context Shelf inv: books->first().edition = 3", 1, &["is invalid"]);
}

#[test]
fn a_reference_is_followed_backwards_by_its_role_or_its_class() {
    let ocl = "context Manual inv: citedBy.pages = Bag{10} and Shelf.books->includes(self) and self.shelf = self.Shelf";
    check(ocl, 0, &["0 violations"]);
}

#[test]
fn a_bad_declaration_spoils_only_itself_and_its_callers() {
    let bad = [
        ("inv bad: pages > 0 0", "expected the next declaration"),
        ("inv bad: pages > (0", "expected `)`"),
        ("inv bad: '\\q' = & ''", "unknown escape"),
        ("inv bad: pges > 0", "did you mean `pages`"),
        ("def: copy() : Book = Book{pages = 1} inv bad: copy() <> null", "a shadow object"),
        // An override that is left out must not give way to the helper that it overrides.
        (
            "def: f() : Integer = 1 inv bad: f() = 1 context Manual def: f() : Integer = +",
            "expected an expression",
        ),
        ("def: open = self.\ninv bad: false", "an invariant stands inside"),
        ("context Book::read(in page : Integer) pre: (\ninv: false", "an invariant stands inside"),
        ("context Book::read() pre: true context Book def: open = + inv bad/name: false", "expected `:`"),
        ("context Boook inv bad: true", "no class `Boook`"),
        ("context Book:: inv bad: true", "c.ocl:2"),
    ];
    for (declaration, reason) in bad {
        check(
            &format!("context Book\n{declaration}\ncontext Book inv good: pages > 0"),
            3,
            &[reason, "1 constraint not checked"],
        );
        check(
            &format!("context Book\n{declaration}\ncontext Book inv good: pages > 10"),
            1,
            &["breaks `good`"],
        );
    }
    check("context Boook inv: true", 2, &["no class `Boook`"]);
    check("just some words", 2, &["expected `context`"]);
}

#[test]
fn a_run_needs_every_invariant_unless_it_is_lenient() {
    let desk = library("", "");
    desk.write(
        "T.atl",
        "module T; create OUT : lib from IN : lib; rule R { from s : lib!Shelf to t : lib!Shelf }",
    );
    desk.write("c.ocl", "context Book inv bad: pges > 0");
    desk.refuses("run T.atl -m lib.ecore -c c.ocl in.xmi -o out.xmi", &["c.ocl:1:", "^^^"]);
    desk.ends("run T.atl -m lib.ecore -c c.ocl in.xmi -o out.xmi --lenient", 0, &[]);
    desk.write("c.ocl", "context Book def: unused = pges inv: pages > 0");
    desk.ends("run T.atl -m lib.ecore -c c.ocl in.xmi -o out.xmi", 0, &[]);
}

#[test]
fn a_violation_shows_the_message_of_its_invariant() {
    let forms = [
        "inv thin('has ' + pages.toString()): pages < 15",
        "inv thin: Tuple{message = 'has ' + pages.toString(), status = pages < 15}.status",
        // The message is `invalid` of the book that passes.
        "inv thin: Tuple{status = pages < 15, message = 'has ' + (200 div (pages - 10)).toString()}",
    ];
    for form in forms {
        check(
            &format!("context Book {form}"),
            1,
            &["breaks `thin`: has 20 (`self.pages < 15` is false)", "1 violation"],
        );
    }
    check("context Book inv thin(pges): pages < 15", 1, &["breaks `thin`: `self.pages < 15` is false"]);
}

#[test]
fn annotations_have_messages_overloads_and_bodies_as_uml_writes_them() {
    let operation = |parameter: &str, body: &str| {
        format!(
            "<eOperations name='rank' {INTEGER}><eAnnotations source='{PIVOT}'><details key='body' value='{body}'/></eAnnotations>
             <eParameters name='of' {parameter}/></eOperations>"
        )
    };
    let shelf = format!(
        "<eAnnotations source='{PIVOT}'>
           <details key='low' value='rank(books->first()) = 0'/>
           <details key='low$message' value='Sequence{{rank(books->first()), rank(*), rank(2)}}'/>
         </eAnnotations>{}{}",
        operation("eType='#//Book'", "result = (of.pages)"),
        operation(INTEGER, "if of = * then 99 else of endif"),
    );
    library(&shelf, "").ends("check -m lib.ecore in.xmi", 1, &["breaks `low`: Sequence{10, 99, 2} ("]);
}
