//! Patterns that do not compile, and text that is no pattern at all.

use crate::{model, records};
use backchain::patterns::{Files, Markup, PatternSet};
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
        ("file F {}", "needs its name"),
        ("def Field::odd: Boolean = self.size;", "expected `Boolean`"),
    ] {
        let error = PatternSet::parse(&records::Model::metamodel(), "Spec", patterns).unwrap_err();
        assert!(error.mistakes.len() == 1 && error.mistakes[0].1.contains(words), "{patterns}: {error}");
    }
}

/// Patterns and code with random edits may be refused or may fail, and never panic.
#[test]
fn damaged_patterns_and_code_never_panic() {
    let patterns = r#"doc 'é `x`' def Field::twice: Integer = self.size * 2;
        file F(r: Record) named 'f' { '#if é' 'f(${section t}) { ${comment r.name}' '  ${closed section s}' '}' }
        group G(f: Field) in F(f.record).s after G(f.needs) {
            template A when f.size = 1 { either { '${?v(f) = /\\w+/} = "${/.*/}";' } or { '${B(f)}' } }
            template C when f.size > 1 count 1..2 { repeat { '${...};' } 'x${f.twice}/* ${/y/} */' }
        }
        fragment B(f: Field) { for n in Sequence{1..2} separator ',' { let m = n; maybe { '${m}' } } }"#;
    let code = "#if é\nf(int) { /* r */ y; x4 é = \"é\";\n}\n";
    let edits = [
        "", "é", "${", "}", "{", "'", "/", "/*", "\\\\", "\\n", "\n", "exact;", "$", "(", "\"", "?", "never",
        "0", " ",
    ];
    let cases = std::env::var("BACKCHAIN_CASES").ok().and_then(|count| count.parse().ok()).unwrap_or(500);
    let (model, mut compiled) = (model(&["a", "b"]), 0);
    for seed in 0..cases {
        let mut rng = fastrand::Rng::with_seed(seed);
        let prefix = if rng.u8(..4) == 0 { "exact; comments '/*' '*/';" } else { "" };
        let mut damaged = |text: &str| {
            (0..rng.usize(..3)).fold(text.to_owned(), |mut text, _| {
                let start = text.floor_char_boundary(rng.usize(..=text.len()));
                text.replace_range(
                    start..text.ceil_char_boundary(start + rng.usize(..3)),
                    edits[rng.usize(..edits.len())],
                );
                text
            })
        };
        let Ok(set) = PatternSet::parse(
            &records::Model::metamodel(),
            "Spec",
            &(prefix.to_owned() + &damaged(patterns)),
        ) else {
            continue;
        };
        compiled += 1;
        let report = set.check(&model, &Files::from_iter([("f", damaged(code))]));
        assert!(
            !format!("{report:?} {:?}", set.generate(&model)).is_empty()
                && set.document(Markup::ReStructuredText).contains("Spec")
        );
    }
    assert!(compiled > cases / 4);
}
