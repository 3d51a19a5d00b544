//! A run, against tables that were worked out from the rules in the paper.

use backchain::dynamic::{Format, Model};
use backchain::prelude::*;
use class2rdbms::{ClassToRdbms, classes, rdbms};

#[test]
fn inlines_inherits_and_refers() -> backchain::Result<()> {
    let text = include_str!("../../models/shop.xmi");
    let input = classes::Model::from_dynamic(Model::parse(
        classes::Model::metamodel().schema.clone(),
        Format::Xmi,
        text,
    )?)?;
    let output = &ClassToRdbms::run(&input)?.model;
    let names = |columns: Vec<rdbms::Column>| {
        Vec::from_iter(columns.iter().map(|each| format!("{}: {}", each.name(output), each.r#type(output))))
            .join(", ")
    };
    let mut lines = Vec::new();
    for table in rdbms::Table::all(output) {
        lines.push(format!("{}({})", table.name(output), names(table.cols(output).collect())));
        lines.push(format!("  key {}", names(table.pkey(output).collect())));
        for key in table.fkeys(output) {
            let target = rdbms::Table::all(output).find(|table| Some(*table) == key.references(output));
            lines.push(format!(
                "  {} to {}",
                names(key.cols(output).collect()),
                target.expect("a table").name(output)
            ));
        }
    }
    let expected = [
        "Customer(id: Int, address_street: Text, discount: Int)",
        "  key id: Int",
        "Order(number: Int, buyer_id: Int)",
        "  key number: Int",
        "  buyer_id: Int to Customer",
    ];
    assert_eq!(lines, expected);
    Ok(())
}
