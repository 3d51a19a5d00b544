//! Patterns that do not compile.

use crate::records;
use backchain::patterns::PatternSet;
use backchain::prelude::*;

#[test]
fn each_mistake_gives_one_message() {
    for (patterns, words) in [
        ("template T(f: Field) { '${f.nmae}' }", "did you mean `name`"),
        ("template T(f: Field) { for g in f.needs { '${g.size.nothing}' } }", "in `${g.size.nothing}`"),
        ("template T(f: Field) { '${f.record}' }", "found `Record`"),
        ("template T(f: Field) when f.size {}", "expected `Boolean`"),
        ("template T(f: Feild) { '${f.name}' }", "Feild"),
        ("template T(n) {}", "needs a class"),
        ("template T count 'many' {}", "expected `Integer`"),
        ("template T { '${A(1)}' } fragment A(f: Field) {}", "expected `Field`"),
        ("template T { '${A(1)}' } fragment A() {}", "takes 0 arguments, not 1"),
        ("template T(r: Record) after U(r) {} template U(f: Field) {}", "Field"),
        ("template T { '${/(/}' }", "unclosed group"),
        ("template T { '${1' }", "not closed"),
        ("template T { '${?x}' }", "no hole binds `?x`"),
        ("template T { '${section s}' }", "only a file has sections"),
        ("file F named 'f' { '${section body}' } template T in F.bodi {}", "did you mean `body`"),
        ("template T in F {}", "there is no file `F`"),
        ("template T {} template T id 'x' {}", "declared twice"),
        ("template T id 'x' {} template U id 'x' {}", "two templates have the id `x`"),
        ("template T when true when false {}", "repeats"),
        ("fragment A never {}", "takes no"),
        ("template T never { '// TODO' }", "passes over comments"),
        ("file F {}", "needs its name"),
        ("def Field::odd: Boolean = self.size;", "expected `Boolean`"),
    ] {
        let error = PatternSet::parse(&records::Model::metamodel(), "Spec", patterns).unwrap_err();
        assert!(error.mistakes.len() == 1 && error.mistakes[0].1.contains(words), "{patterns}: {error}");
    }
}
