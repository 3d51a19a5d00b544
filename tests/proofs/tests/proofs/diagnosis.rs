//! What is said of a verdict.

use crate::case::Case;
use backchain::solve::Diagnosis;

fn diagnose(pre: &str, post: &str) -> Diagnosis {
    let case = Case::new(&[
        "class Shelf { contains books: Book[*] }  class Book { pages: Integer }",
        "rule ShelfToList { from s: Shelf to l: List (entries <- s.books) }
         rule Thick { from b: Book (b.pages > 100) to e: Entry (weight <- 1000.div(b.pages - 500)) }
         rule Thin { from b: Book (b.pages <= 100) to e: Leaflet }",
        "class List { contains entries: Entry[*] }  class Entry { weight: Integer }
         class Leaflet: Entry {}  class Poster: Entry {}",
    ]);
    let claim = case.claim(pre, post);
    case.0.diagnose(&claim).unwrap().1
}

const RUNS: &str = "Book.allInstances()->forAll(b | b.pages <> 500)";

#[test]
fn a_refutation_names_the_rules_and_what_is_missing() {
    let post =
        "forAll { s: Shelf -books-> b: Book } exists { l: List from s, l -entries-> e: Leaflet from b }";
    let diagnosis = diagnose(RUNS, post);
    assert_eq!(diagnosis.smallest, ["ShelfToList", "Thick"]);
    assert_eq!(diagnosis.common, ["ShelfToList", "Thin"]);
    assert!(diagnosis.missing.last().is_some_and(|line| line.contains("e : Leaflet")), "{diagnosis}");
    let (input, output) = diagnosis.run.unwrap();
    assert_eq!([input.len(), output.unwrap().model.len()], [2, 2]);
}

#[test]
fn the_smallest_set_of_rules_may_need_a_larger_input() {
    let post = "Leaflet.allInstances()->size() < 3 and (Leaflet.allInstances()->isEmpty() or List.allInstances()->isEmpty())";
    let diagnosis = diagnose(RUNS, post);
    assert_eq!(diagnosis.rules, ["ShelfToList", "Thin"]);
    assert_eq!(diagnosis.smallest, ["Thin"]);
}

#[test]
fn a_failing_run_is_told() {
    let text = diagnose("true", "true").to_string();
    assert!(text.starts_with("the run fails") && text.contains("Thick"), "{text}");
}

#[test]
fn a_contract_that_applies_to_nothing_is_vacuous() {
    let never = "Book.allInstances()->exists(b | b.pages > 3 and b.pages < 4)";
    assert!(diagnose(never, "false").is_vacuous);
    assert!(diagnose(RUNS, "forAll { l: List -entries-> e: Entry (weight = 5000) } false").is_vacuous);
    assert!(!diagnose(RUNS, "forAll { s: Shelf } exists { l: List from s }").is_vacuous);
}

#[test]
fn a_class_that_no_rule_creates_is_named() {
    assert_eq!(diagnose(RUNS, "forAll { b: Book } exists { p: Poster from b }").never_made, ["Poster"]);
    assert_eq!(diagnose(RUNS, "forAll { b: Book } exists { e: Entry from b }").never_made, [""; 0]);
}

#[test]
fn the_rule_and_the_binding_with_the_fault_are_the_first_suspects() {
    for wrong in ["Thick", "Thin"] {
        let title = |rule| if rule == wrong { "b.author" } else { "b.title" };
        let rules = format!(
            "rule ShelfToList {{ from s: Shelf to l: List (entries <- s.books) }}
             rule Thick {{ from b: Book (b.pages > 100) to e: Entry (weight <- 2, title <- {}) }}
             rule Thin {{ from b: Book (b.pages <= 100) to e: Entry (weight <- 1, title <- {}) }}",
            title("Thick"),
            title("Thin")
        );
        let case = Case::new(&[
            "class Shelf { contains books: Book[*] }  class Book { pages: Integer, title: String, author: String }",
            &rules,
            "class List { contains entries: Entry[*] }  class Entry { weight: Integer, title: String }",
        ]);
        let post = "Book.allInstances()->forAll(b | Entry.allInstances()->exists(e | e.title = b.title))";
        let diagnosis = case.0.diagnose(&case.claim("true", post)).unwrap().1;
        let first = &diagnosis.suspects[0];
        assert_eq!((&*first.rule, &*first.bindings[0].feature), (wrong, "title"), "{diagnosis}");
    }
}

#[test]
fn an_abstract_rule_that_lacks_a_binding_is_a_suspect() {
    let case = Case::atl(
        "class Book { title: String } class Novel: Book {} class Shelf {}",
        "abstract rule Any { from b : S!Book to e : T!Entry }
         rule Story extends Any { from b : S!Novel to e : T!Entry }
         rule Other { from s : S!Shelf to l : T!List }",
        "class Entry { title: String[0..1] } class List {}",
    );
    let diagnosis =
        case.0.diagnose(&case.claim("true", "Entry.allInstances()->forAll(e | e.title <> null)")).unwrap().1;
    assert_eq!(
        Vec::from_iter(diagnosis.suspects.iter().map(|each| &*each.rule))[..2],
        ["Story", "Any"],
        "{diagnosis}"
    );
}

/// The suspects of a contract on a module in ATL, by name.
fn suspects(source: &str, rules: &str, target: &str, post: &str) -> Vec<String> {
    let case = Case::atl(source, rules, target);
    let diagnosis = case.0.diagnose(&case.claim("true", post)).unwrap().1;
    diagnosis.suspects.into_iter().map(|each| each.rule).collect()
}

const BOOK: &str = "class Book { title: String, author: String }";
const NOTE: &str = "class Note { kind: String, text: String[0..1] }";

/// A rule that calls three others, each of which makes a note with some bindings.
fn noting(bindings: [&str; 3]) -> String {
    let called = ["A", "B", "C"].into_iter().zip(bindings);
    let called = called.map(|(name, own)| format!("rule {name}(b : S!Book) {{ to n : T!Note ({own}) }}"));
    "rule All { from b : S!Book do { thisModule.A(b); thisModule.B(b); thisModule.C(b); } }".to_string()
        + &String::from_iter(called)
}

#[test]
fn the_rule_whose_object_comes_nearest_is_the_first_suspect() {
    // The postcondition has no constant, and all three rules bind what it reads.
    let post = "Book.allInstances()->forAll(b | Note.allInstances()->one(n | n.kind = b.author and n.text = b.title))";
    for (index, wrong) in ["A", "B", "C"].into_iter().enumerate() {
        let mut bindings = ["kind <- '-', text <- b.title"; 3];
        bindings[index] = "kind <- b.author, text <- '-'";
        let ranked = suspects(BOOK, &noting(bindings), NOTE, post);
        assert_eq!(ranked.iter().find(|rule| *rule != "All").unwrap(), wrong, "{ranked:?}");
    }
}

#[test]
fn a_rule_with_a_constant_of_the_postcondition_or_one_like_it_is_suspected() {
    let post =
        "Note.allInstances()->select(n | n.kind = 'summary')->size() = 2 * Book.allInstances()->size()";
    for last in ["kind <- 'summary'", "kind <- 'sumary'"] {
        let ranked = suspects(BOOK, &noting(["kind <- 'cover'", "kind <- 'index'", last]), NOTE, post);
        assert_eq!(ranked.iter().find(|rule| *rule != "All").unwrap(), "C", "{ranked:?}");
    }
}

#[test]
fn a_guard_that_is_too_narrow_is_suspected_though_a_lazy_rule_reads_the_object() {
    let ranked = suspects(
        "class Book { pages: Integer }",
        "entrypoint rule Listing() {
             to l : T!List (labels <- S!Book.allInstances()->collect(b | thisModule.Labelling(b)))
         }
         lazy rule Labelling { from b : S!Book to l : T!Label }
         rule Entering { from b : S!Book (b.pages > 0 and b.pages < 0) to e : T!Entry }",
        "class List { contains labels: Label[*] } class Label {} class Entry {}",
        "Book.allInstances()->size() = Entry.allInstances()->size()",
    );
    assert_eq!(ranked[0], "Entering", "{ranked:?}");
}

#[test]
fn of_the_rules_that_pass_over_an_object_the_idlest_is_the_first_suspect() {
    let ranked = suspects(
        "class Book { pages: Integer }",
        "rule Thick { from b : S!Book (b.pages > 0) to e : T!Entry }
         rule Thin { from b : S!Book (b.pages <= 0 and b.pages > 0) to e : T!Entry }",
        "class Entry {}",
        "Book.allInstances()->size() = Entry.allInstances()->size()",
    );
    assert_eq!(ranked, ["Thin", "Thick"]);
}

#[test]
fn a_fault_that_needs_no_odd_string_comes_before_one_that_does() {
    // A title of under three letters breaks the contract, and so does a disc that is both long and rare.
    let ranked = suspects(
        "class Book { title: String } class Disc { isLong: Boolean, isRare: Boolean }",
        "rule Books { from b : S!Book to e : T!Entry (isListed <- b.title.size() >= 3) }
         rule Discs { from d : S!Disc to e : T!Entry (isListed <- not (d.isLong and d.isRare)) }",
        "class Entry { isListed: Boolean }",
        "Entry.allInstances()->forAll(e | e.isListed)",
    );
    assert_eq!(ranked[0], "Discs", "{ranked:?}");
}

#[test]
fn both_rules_that_contain_one_object_are_suspects() {
    let ranked = suspects(
        "class Shelf { contains books: Book[*] } class Book { isNew: Boolean }",
        "rule Listing { from s : S!Shelf to l : T!List (entries <- s.books) }
         rule Old { from b : S!Book (not b.isNew) to e : T!Entry }
         rule Fresh { from b : S!Book (b.isNew) to e : T!Entry, spare : T!List (entries <- e) }",
        "class List { contains entries: Entry[*] } class Entry {}",
        "true",
    );
    let mut first = Vec::from_iter(ranked.iter().take(2));
    first.sort();
    assert_eq!(first, ["Fresh", "Listing"], "{ranked:?}");
}
