//! Class2Relational.

use super::Case;
use crate::measure::{best, timed};
use backchain::dynamic::Model;
use backchain::prelude::*;

metamodel! {
    pub mod classes = "http://example.org/classes" {
        abstract class NamedElt { name: String }
        abstract class Classifier: NamedElt {}
        class DataType: Classifier {}
        class Class: Classifier { contains attr: Attribute[*] opposite owner }
        class Attribute: NamedElt { multiValued: Boolean, type: Classifier, owner: Class opposite attr }
    }
}

metamodel! {
    pub mod relational = "http://example.org/relational" {
        abstract class Named { name: String }
        class Table: Named { contains col: Column[*] opposite owner, key: Column[*] opposite keyOf }
        class Column: Named { owner: Table opposite col, keyOf: Table[0..1] opposite key, type: Type }
        class Type: Named {}
    }
}

transformation! {
    Class2Relational: classes -> relational {
        def idType: DataType = DataType.allInstances()->any(t | t.name = "Integer");

        rule DataTypeToType { from d: DataType to t: Type (name <- d.name) }
        rule ClassToTable {
            from c: Class
            to  t: Table (name <- c.name, col <- Sequence{id}->union(c.attr->select(a | not a.multiValued)->asSequence()), key <- id),
                id: Column (name <- "objectId", type <- thisModule.idType)
        }
        rule Value {
            from a: Attribute (a.type.oclIsKindOf(DataType) and not a.multiValued)
            to   c: Column (name <- a.name, type <- a.type)
        }
        rule Values {
            from a: Attribute (a.type.oclIsKindOf(DataType) and a.multiValued)
            to  t: Table (name <- a.owner.name + "_" + a.name, col <- Sequence{id, value}),
                id: Column (name <- a.owner.name + "Id", type <- thisModule.idType),
                value: Column (name <- a.name, type <- a.type)
        }
        rule Reference {
            from a: Attribute (a.type.oclIsKindOf(Class) and not a.multiValued)
            to   c: Column (name <- a.name + "Id", type <- thisModule.idType)
        }
        rule References {
            from a: Attribute (a.type.oclIsKindOf(Class) and a.multiValued)
            to  t: Table (name <- a.owner.name + "_" + a.name, col <- Sequence{id, value}),
                id: Column (name <- a.owner.name + "Id", type <- thisModule.idType),
                value: Column (name <- a.name + "Id", type <- thisModule.idType)
        }
    }
}

pub const CASE: Case = Case { name: "Class2Relational", chain: Class2Relational::chain, input };

const DATA_TYPES: [&str; 4] = ["String", "Integer", "Boolean", "Real"];

struct Class {
    name: String,
    attributes: Vec<Attribute>,
}

struct Attribute {
    name: String,
    is_many: bool,
    /// An index into the data types and then the classes.
    ty: usize,
}

struct Table {
    name: String,
    /// Each has a name, and the index of its type.
    columns: Vec<(String, usize)>,
    key: Option<usize>,
}

/// A class has four attributes on average. A quarter are many-valued, and a third are references.
fn plain(count: usize) -> Vec<Class> {
    let (mut rng, count) = (fastrand::Rng::with_seed(0), count / 5);
    let class = |index| {
        let attributes = (0..rng.usize(2..7)).map(|at| Attribute {
            name: format!("field{at}"),
            is_many: rng.usize(..4) == 0,
            ty: if rng.usize(..3) == 0 {
                DATA_TYPES.len() + rng.usize(..count)
            } else {
                rng.usize(..DATA_TYPES.len())
            },
        });
        Class { name: format!("Class{index}"), attributes: attributes.collect() }
    };
    (0..count).map(class).collect()
}

fn input(count: usize) -> Model {
    let (plain, model) = (plain(count), &mut classes::Model::new());
    let mut types: Vec<classes::Classifier> = Vec::new();
    for name in DATA_TYPES {
        types.push(classes::DataType::new(model).into());
        types[types.len() - 1].set_name(model, name);
    }
    let all: Vec<_> = plain.iter().map(|_| classes::Class::new(model)).collect();
    types.extend(all.iter().map(|&class| classes::Classifier::from(class)));
    for (class, plain) in all.into_iter().zip(&plain) {
        class.set_name(model, &plain.name);
        for plain in &plain.attributes {
            let attribute = classes::Attribute::new(model);
            attribute.set_name(model, &plain.name);
            attribute.set_multi_valued(model, plain.is_many);
            attribute.set_type(model, types[plain.ty]);
            class.add_attr(model, attribute);
        }
    }
    model.to_dynamic().into_owned()
}

fn transform(classes: &[Class]) -> (Vec<String>, Vec<Table>) {
    let (integer, mut tables) = (DATA_TYPES.iter().position(|&name| name == "Integer").unwrap(), Vec::new());
    for class in classes {
        let mut columns = Vec::with_capacity(class.attributes.len() + 1);
        columns.push(("objectId".into(), integer));
        for Attribute { name, is_many, ty } in &class.attributes {
            let value =
                if *ty < DATA_TYPES.len() { (name.clone(), *ty) } else { ([name, "Id"].concat(), integer) };
            if *is_many {
                let columns = vec![([&class.name, "Id"].concat(), integer), value];
                tables.push(Table { name: [&class.name, "_", name].concat(), columns, key: None });
            } else {
                columns.push(value);
            }
        }
        tables.push(Table { name: class.name.clone(), columns, key: Some(0) });
    }
    (DATA_TYPES.map(String::from).into(), tables)
}

pub fn by_hand(count: usize, rounds: usize) -> (Model, f64) {
    let (classes, model) = (plain(count), &mut relational::Model::new());
    let [seconds] = best(rounds, || [timed(|| transform(&classes)).1]);
    let (names, tables) = transform(&classes);
    let types: Vec<_> = names.iter().map(|_| relational::Type::new(model)).collect();
    types.iter().zip(&names).for_each(|(ty, name)| ty.set_name(model, name));
    for plain in tables {
        let table = relational::Table::new(model);
        table.set_name(model, &plain.name);
        for (index, (name, ty)) in plain.columns.iter().enumerate() {
            let column = relational::Column::new(model);
            column.set_name(model, name);
            column.set_type(model, types[*ty]);
            table.add_col(model, column);
            if plain.key == Some(index) {
                table.add_key(model, column);
            }
        }
    }
    (model.to_dynamic().into_owned(), seconds)
}
