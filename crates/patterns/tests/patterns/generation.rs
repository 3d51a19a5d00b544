//! Templates that print.

use crate::{model, parse, records};
use backchain::prelude::*;

patterns! {
    /// Prints records as classes.
    Classes: records {
        exact;
        comments "#";

        file Module(r: Record) named "out/${r.name}.py" {
            "
            ${comment 'Generated.'}
            class ${r.name}:
                def __init__(self${Arguments(r)}):
                    ${closed section body}

                cost = '$${1}'
            "
        }
        fragment Arguments(r: Record) {
            if r.fields->notEmpty() { ", ${Names(r)}" }
        }
        fragment Names(r: Record) { for f in r.fields separator ", " { "${f.name}" } }
        fragment Check(f: Field) when f.size > 1 {
            "if not ${f.name}:"
            "    raise ValueError(${f.size / 4})"
        }
        template Store(f: Field) in Module(f.record).body after Store(f.needs) {
            "${Check(f)}"
            either { "self.${f.name} = ${f.name}" } or { "setattr()" }
        }
    }
}

transformation! {
    Grow: refining records {
        rule Field { from s: Field to t: Field (size <- s.size * 2) }
    }
}

patterns! {
    Stored: records { template Store(f: Field) { "self.${f.name} = ${f.name}" } }
}

chain!(ToText = Grow >> Classes, specified by Stored);
chain!(Longer = Grow >> ToText);

#[test]
fn lines_take_the_indentation_of_their_hole() {
    let expected = "\
# Generated.
class r:
    def __init__(self, a, b):
        if not b:
            raise ValueError(0.5)
        self.b = b
        self.a = a

    cost = '${1}'
";
    let model = model(&["a", "b"]);
    let files = Classes::generate(&model).unwrap();
    assert_eq!(files.0, [("out/r.py".into(), expected.into())].into());
    let report = Classes::check(&model, &files).unwrap();
    assert!(report.is_ok(), "{report}");
}

#[test]
fn a_chain_ends_in_text_and_knows_its_specification() {
    let model = model(&["a"]);
    let files = ToText::generate(&model).unwrap();
    assert!(files.0["out/r.py"].contains("ValueError(0.5)"));
    assert!(ToText::text().specification.unwrap().check(&model, &files).unwrap().is_ok());
    assert!(Longer::generate(&model).unwrap().0["out/r.py"].contains("ValueError(1.0)"));
    assert!(Grow::generate(&model).unwrap_err().to_string().contains("does not end in text"));
}

#[test]
fn each_template_has_a_constraint_that_it_applies() {
    let set = parse(
        "group G(r: Record, f in r.fields) id 'TOR-1' { template Big when f.size > 1 {} template Small when f.size <= 1 {} }",
    );
    let holding = |names| {
        let holds = |query: &_| backchain::dynamic::Program::new(query).holds(&model(names)).unwrap();
        set.requirements()
            .iter()
            .filter(|each| holds(&each.applies))
            .map(|each| each.id.to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [holding(&[]), holding(&["a"]), holding(&["a", "b"])],
        [&[][..], &["TOR-1.Small"], &["TOR-1.Big", "TOR-1.Small"]]
    );
}

#[test]
fn what_cannot_be_printed_is_a_failure() {
    let file = "file F named 'f' { '${section s}' }";
    for (patterns, words) in [
        ("file F(f: Field) named '../${f.name}' {}".into(), "inside the output folder"),
        ("file F(f: Field) named '/${f.name}' {}".into(), "inside the output folder"),
        ("file F(f: Field) named 'same' {}".into(), "a second file"),
        ("file F named 'f' { '${/x/}' }".into(), "only code can fill"),
        ("file F named 'f' { '${comment \"*/ x\"}' }".into(), "break out of its comment"),
        ("file F named 'f' { '${1 div 0}' }".into(), "is invalid, in the template `F`"),
        ("file F named 'f' { '${A()}' } fragment A() { '${A()}' }".into(), "`A` never ends"),
        ("template T {}".into(), "no one section"),
        (format!("{file} template T(f: Field) in F.s after T(f.record.fields) {{}}"), "in a circle"),
        (format!("{file} group G(f: Field) in F.s {{}}"), "no template of `G` applies"),
    ] {
        let failure = parse(&patterns).generate(&model(&["a", "b"])).unwrap_err().to_string();
        assert!(failure.contains(words), "{patterns}: {failure}");
    }
}
