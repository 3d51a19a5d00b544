//! Each row of `CASES.tsv` gives Eclipse ATL's output: from a macro, from an included file, and interpreted.

use crate::corpus;
use crate::rules::*;
use backchain::Result;
use backchain::dynamic::{Atl, Chain, Metamodel, Model, Schema, Unit};
use backchain::prelude::*;
use std::path::Path;
use std::sync::Arc;

macro_rules! cases {
    ($($case:literal $rules:ident $included:ident: $source:ident -> $target:ident = $file:literal;)*) => {
        $(transformation!($included: $source -> $target = include $file);)*

        /// The macro, the included file and the path of that, for a case's folder.
        fn ways(case: &str) -> (&'static Chain, &'static Chain, &'static str) {
            match case {
                $($case => ($rules::chain(), $included::chain(), $file),)*
                _ => panic!("no rules for {case}"),
            }
        }
    };
}

cases! {
    "Families2Persons" Families2Persons A: families -> persons = "../../runtime/tests/atl/Families2Persons.atl";
    "Class2Relational" Class2Relational B: classes -> relational = "../../runtime/tests/atl/Class2Relational.atl";
    "BibTeX2DocBook" BibTeX2DocBook C: bibtex -> docbook = "../../runtime/tests/atl/BibTeX2DocBook.atl";
    "Book2Publication" Book2Publication D: books -> publications = "../../runtime/tests/atl/Book2Publication.atl";
    "ER2REL" Er2Rel E: er -> rel = "../../runtime/tests/atl/ER2REL.atl";
    "ForPhDPost2Pre" SimpleAtl F: ab -> de = "../../runtime/tests/atl/SimpleATL.atl";
    "SimpleCMG" SimpleCmg G: systems -> code = "../../runtime/tests/atl/SimpleCMG.atl";
}

fn interpreted(file: &str, folder: &Path, metamodels: [&str; 2]) -> Result<Chain> {
    let metamodels = metamodels.map(|name| {
        let stem = Path::new(name).file_stem().unwrap().to_str().unwrap();
        Arc::new(Metamodel::of(stem, Schema::load(folder.join(name)).unwrap(), name))
    });
    let atl = Atl { metamodels: &metamodels, ..Atl::default() };
    match atl.read(&*Path::new(env!("CARGO_MANIFEST_DIR")).join(file))? {
        Unit::Module(module, _) => Ok((*module).into()),
        Unit::Query(_) => panic!("{file} is a query"),
    }
}

#[test]
fn each_input_gives_its_output_in_three_ways() -> Result<()> {
    let (table, mut runs) = (std::fs::read_to_string(corpus("CASES.tsv")).unwrap(), 0);
    for row in table.lines().filter_map(|line| line.strip_prefix("cases/")).filter(|row| !row.ends_with('-'))
    {
        let [case, source, target, input, expected] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let (folder, (rules, included, file)) = (corpus("cases").join(case), ways(case));
        for chain in [rules, included, &interpreted(file, &folder, [source, target])?] {
            let input = Model::load(chain.source().schema.clone(), folder.join(input))?;
            let expected = Model::load(chain.target().schema.clone(), folder.join(expected))?;
            let output = chain.run(&input)?.model;
            assert_model_eq!(output, expected);
            runs += 1;
        }
    }
    assert_eq!(runs, 24);
    Ok(())
}

metamodel!(mod points = include "$CORPUS/cases/PointsToLines/InputMM/PointsMM.ecore");
metamodel!(mod lines = include "$CORPUS/cases/PointsToLines/OutputMM/LinesMM.ecore");
transformation!(PointsToLines: points -> lines = include "../../runtime/tests/atl/PointsToLines.atl");

#[test]
fn three_points_give_six_lines() -> Result<()> {
    let mut input = points::Model::new();
    let set = points::PointsSet::new(&mut input);
    [(); 3]
        .map(|()| points::Point::new(&mut input))
        .into_iter()
        .for_each(|point| set.add_points(&mut input, point));
    let complete = ocl!(lines: LinesSet.allInstances()->one(s |
        s.crosses->size() = 3 and s.lines->size() = 6 and s.lines->isUnique(Sequence{end1, end2})));
    assert!(complete.holds(&PointsToLines::run(&input)?.model));
    Ok(())
}
