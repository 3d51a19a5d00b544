//! What the oracle accepts, and what it says of the rest.

use crate::{check, model, parse};
use backchain::FailureKind;
use backchain::patterns::Files;
use backchain::patterns::FindingKind::{self, *};

const CLOSED: &str = "file F named 'f' { '${closed section s}' }";

#[track_caller]
fn assert_finds(patterns: &str, cases: &[(&str, &[FindingKind])]) {
    for (code, expected) in cases {
        let report = check(patterns, code);
        let kinds: Vec<FindingKind> = report.findings.iter().map(|finding| finding.kind).collect();
        assert_eq!(kinds, *expected, "{code:?}: {report}");
    }
}

#[test]
fn tokens_are_matched_and_comments_and_strings_are_not_code() {
    assert_finds(
        "template T(f: Field) when f.size = 1 { 'int ${f.name} = - -${f.size};' }",
        &[
            ("other; int/**/a=-\n-1 ; other;", &[]),
            ("inta = - -1;", &[Missing]),
            ("int a = --1;", &[Missing]),
            ("uint a = - -1;", &[Missing]),
            ("/* int a = - -1; */", &[Missing]),
            ("// ??/\nint a = - -1;", &[Missing]),
            ("/* *\\\n/ int a = - -1;", &[]),
            ("puts(\"\\\" int a = - -1;\");", &[Missing]),
        ],
    );
}

#[test]
fn a_directive_ends_with_its_line() {
    assert_finds(
        "template T { '#define N 1' 'int x;' }",
        &[("# define  N 1\nint x;", &[]), ("#define N 1 int x;", &[Missing])],
    );
}

#[test]
fn other_languages_declare_their_comments() {
    assert_finds(
        "comments '--'; comments '(*' '*)'; template T { 'x := a // 2;' }",
        &[
            ("x := (* half *) a // 2; -- so", &[]),
            ("-- x := a // 2;", &[Missing]),
            ("x := a // 3;", &[Missing]),
        ],
    );
}

#[test]
fn exact_mode_keeps_the_layout() {
    assert_finds(
        "exact; file F named 'f' { 'def f():' '    ${closed section s}' '    return' }
         template T(f: Field) in F.s { '${f.name} = ${/[0-9]+/}' maybe { 'log()' } }",
        &[
            ("def f():\n    b = 2\n    log()\n    a = 10\n    return\n", &[]),
            ("def f():\n    a = 1\n      b = 2\n    return\n", &[Missing]),
            ("def f():\n    a = 1\n    b  = 2\n    return\n", &[Missing]),
            ("def f():\n    a = 1\n    b = 2\n\n    return\n", &[Unaccounted]),
            ("def f():\n    a = 1\n    b = 2\n     return\n", &[Outline]),
        ],
    );
}

#[test]
fn text_from_the_model_is_no_regular_expression_and_no_hole() {
    let set = parse("template T(f: Field) { 'x${f.name}${/[0-9]/};' }");
    let accepts = |name, code| set.check(&model(&[name]), &Files::from_iter([("f", code)])).unwrap().is_ok();
    assert!(accepts(".*", "x.*7;") && !accepts(".*", "xyz7;"));
    assert!(accepts("${...}", "x${...}7;") && !accepts("${...}", "x 7;"));
    assert!(accepts("_", "x_7;") && !accepts("_", "x7;"));
}

#[test]
fn a_regular_expression_spells_whole_tokens() {
    assert_finds(
        r"template T { 'x = ${/(\\(unsigned \\w+\\))?/} t_${/[0-9]+/}_u;' }",
        &[
            ("x = t_12_u;", &[]),
            ("x = ( unsigned\n int ) t_1_u;", &[]),
            ("x = t_12_uv;", &[Missing]),
            ("x = t_ 12_u;", &[Missing]),
            ("x = (int)t_1_u;", &[Missing]),
        ],
    );
}

#[test]
fn choices_repetitions_and_wildcards() {
    assert_finds(
        &format!(
            "{CLOSED} template T in F.s {{ either {{ 'f' }} or {{ 'g.h' }} '(1' repeat {{ ', 2' }} ') {{ ${{...}} }}' maybe {{ ';' }} }}"
        ),
        &[
            ("f(1) {}", &[]),
            ("g.h(1, 2, 2) { if (x) { y; } };", &[]),
            ("g(1) {}", &[Missing]),
            ("f(1, 3) {}", &[Missing]),
            ("f(1) {} {}", &[Unaccounted]),
        ],
    );
}

#[test]
fn negation_and_counts() {
    let patterns = "template Jump never { 'goto' }
        template Use(f: Field) count f.size..2 { 'use(${f.name});' }
        template Log count 0..* { 'log();' }";
    assert_finds(
        patterns,
        &[
            ("use(a); use(b); use(b); // goto", &[]),
            ("use(a); use(b); use(b); goto x;", &[Forbidden]),
            ("use(a); use(b);", &[Count]),
            ("use(a); use(a); use(a); use(b); use(b);", &[Count]),
        ],
    );
    let closed = format!("{CLOSED} template T count 2 in F.s {{ 'x;' }}");
    assert_finds(&closed, &[("x; x;", &[]), ("x; x; x;", &[Count]), ("x; y; x;", &[Unaccounted])]);
}

#[test]
fn order() {
    assert_finds(
        "template Set(f: Field) after Set(f.needs) { '${f.name} = 0;' } template End after Set { 'end;' }",
        &[("b = 0; a = 0; end;", &[]), ("a = 0; b = 0; end;", &[Order]), ("b = 0; end; a = 0;", &[Order])],
    );
}

#[test]
fn a_name_is_bound_once_for_its_arguments() {
    assert_finds(
        r"template Declare(f: Field) { 'char ${?v(f) = /\\w+/}[${f.size}];' }
          template Clear(f: Field) { 'for (${?i(f) = /\\w+/} = 0; ${?i(f)} < ${f.size};) ${?v(f)}_p++;' }",
        &[
            ("char x[1]; char y[2]; for (i = 0; i < 2;) y_p++; for (k = 0; k < 1;) x_p++;", &[]),
            ("char x[1]; char y[2]; for (i = 0; i < 2;) x_p++; for (k = 0; k < 1;) x_p++;", &[Missing]),
            ("char x[1]; char y[2]; for (i = 0; k < 2;) y_p++; for (k = 0; k < 1;) x_p++;", &[Missing]),
        ],
    );
    let twice = r"template Twice never { '{ ${...} ${?x = /\\w+/} = 0; ${...} ${?x} = 1; }' }";
    assert_finds(twice, &[("{ a = 0; b = 0; b = 1; }", &[Forbidden]), ("{ a = 0; b = 0; c = 1; }", &[])]);
}

#[test]
fn sections_and_their_comments() {
    let patterns = "file F named 'f' { 'f() {' '${comment \"One\"}' '${section one}' '${comment \"Two\"}' '${closed section two}' '}' }
        template T(f: Field) in F.two { 'x;' }";
    assert_finds(
        patterns,
        &[
            ("f() { /* One */ any; x; // Two\n x; x; }", &[]),
            ("f() { /* One */ x; /* Two */ x; }", &[Missing]),
            ("f() { /* One */ /* Two */ x; x; x; }", &[Unaccounted]),
            ("f() { /* One */ x; x; }", &[Outline]),
            ("f() { /* One */ /* Two */ x; x; } more", &[Outline]),
        ],
    );
}

#[test]
fn a_template_names_its_own_file() {
    let set =
        parse("file F(f: Field) named '${f.name}.h' {} template T(f: Field) in F(f) { 'int ${f.name};' }");
    let kinds = |files: &[(&str, &str)]| {
        let report = set.check(&model(&["a", "b"]), &files.iter().copied().collect()).unwrap();
        report.findings.iter().map(|finding| finding.kind).collect::<Vec<_>>()
    };
    assert_eq!(kinds(&[("a.h", "int a;"), ("b.h", "other; int b;")]), []);
    assert_eq!(kinds(&[("a.h", "int a; int b;"), ("b.h", "")]), [Missing]);
    assert_eq!(kinds(&[("a.h", "int a;")]), [MissingFile]);
}

#[test]
fn a_case_that_no_template_covers_is_a_finding() {
    assert_finds("group G(f: Field) { template One when f.size = 1 { 'a;' } }", &[("a;", &[Uncovered])]);
}

#[test]
fn a_failure_is_shown_as_rustc_would_show_it() {
    let patterns = format!("{CLOSED}\ntemplate Set(f: Field) in F.s {{ 'int ${{f.name}} = ${{f.size}};' }}");
    let expected = "\
error: the section `s` of f lacks `Set`
 --> f:2:11
  |
2 |   int b = 30;
  |           ^^ expected `2`, found `30`
  |
  = note: for Field 'b' at //@fields.1
  = note: `Set` is declared at Spec:2:10

the code does not match: 1 finding";
    assert_eq!(check(&patterns, "int a = 1;\n  int b = 30;\n").to_string(), expected);
    let report = check(&patterns, "int a = 1;");
    assert_eq!(report.findings[0].label, "expected code that starts with `int b = 2 ;` before this");
}

/// Each would take longer than a lifetime with plain backtracking.
#[test]
fn no_pattern_takes_exponential_time() {
    let code = format!("{} {}", "a ".repeat(60), "a".repeat(60));
    for body in [
        "for n in Sequence{1..60} { maybe { 'a' } } 'z'",
        "repeat { repeat { either { 'a' } or { 'a a' } or {} } } 'z'",
        "for n in Sequence{1..30} { '${...} a' } 'z'",
        "'${/(a|aa|a ?)*z/}'",
        "'${/(a|b)*a(a|b){40}z/}'",
    ] {
        assert_finds(&format!("template T {{ {body} }}"), &[(&code, &[Missing])]);
    }
    let words: String = (0..60).map(|number| format!("w{number} ")).collect();
    let names = parse(r"template T { for n in Sequence{1..30} { '${...} ${?x(n) = /\\w+/}' } 'z' }");
    let failure = names.check(&model(&[]), &Files::from_iter([("f", words)])).unwrap_err();
    assert_eq!(failure.kind, FailureKind::Resource, "{failure}");
}
