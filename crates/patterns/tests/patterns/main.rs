//! Patterns on a small metamodel of records. Most are read from text, which the macro's checker reads too.

mod completeness;
mod document;
mod generation;
mod matching;
mod mistakes;

use backchain::patterns::{Files, PatternSet, Report};
use backchain::prelude::*;

metamodel! {
    pub mod records {
        enum Kind { number, text, flag }
        class Record { name: String, contains fields: Field[*] opposite record }
        class Field { name: String, kind: Kind, size: Integer, record: Record opposite fields, needs: Field[*] }
    }
}

/// One record `r` with fields of these names. Each has its place as its size, and needs the next.
fn model(names: &[&str]) -> records::Model {
    let mut model = records::Model::new();
    let (record, mut last) = (records::Record::new(&mut model), None::<records::Field>);
    record.set_name(&mut model, "r");
    for (size, name) in (1..).zip(names) {
        let field = records::Field::new(&mut model);
        field.set_name(&mut model, name);
        field.set_size(&mut model, size);
        record.add_fields(&mut model, field);
        last.replace(field).inspect(|last| last.add_needs(&mut model, field));
    }
    model
}

fn parse(patterns: &str) -> PatternSet {
    PatternSet::parse(&records::Model::metamodel(), "Spec", patterns).unwrap()
}

/// The oracle on a file `f`, for the fields `a` and `b`.
fn check(patterns: &str, code: &str) -> Report {
    parse(patterns).check(&model(&["a", "b"]), &Files::from_iter([("f", code)])).unwrap()
}
