//! The paper's answers: eight classes, none of which the faulty tract completes.

use backchain::prelude::*;
use backchain::solve::{Class, Settings};
use bibtex::{BibTeXToDocBook, bib, faulty_tract, no_favours, no_self_editing, published_at_once, tract};
use std::sync::LazyLock;

static CLASSES: LazyLock<Vec<Class<bib::Model>>> = LazyLock::new(|| {
    tract().representatives(&[&published_at_once(), &no_favours(), &no_self_editing()]).unwrap()
});

fn representatives() -> impl Iterator<Item = bib::Model> {
    CLASSES.iter().map(|class| class.outcome.clone().into_model::<()>().unwrap())
}

#[test]
fn three_terms_give_eight_classes_each_with_a_smallest_representative() {
    assert_eq!(CLASSES.len(), 8);
    for (index, model) in representatives().enumerate() {
        let values = [published_at_once(), no_favours(), no_self_editing()].map(|term| term.holds(&model));
        assert_eq!(values, [4, 2, 1].map(|bit| index & bit == 0));
        assert!(model.violations().unwrap().is_empty());
        // A file, a proceedings, a paper and a person; a second person unless the author is the editor;
        // and two of all but the file for a favour.
        assert_eq!(model.len(), [5, 4, 7, 7][index % 4], "{}", CLASSES[index].label());
    }
}

#[test]
fn the_faulty_tract_completes_no_representative() {
    // Most of the usual effort would go into tries at a proof, which this does not ask for.
    let tract = faulty_tract().with(Settings { effort: 0.1, ..Settings::default() });
    for source in representatives() {
        let completion = tract.targets_for(source, 1).unwrap();
        assert!(completion.others.is_empty());
        assert!(matches!(completion.outcome, Outcome::Impossible | Outcome::NoneWithin(_)));
    }
}

#[test]
fn the_faulty_tract_holds_of_the_empty_model_and_is_not_total() {
    assert!(faulty_tract().targets_for(bib::Model::new(), 1).unwrap().others[0].is_empty());
    let witness = faulty_tract().not_total(&[]).unwrap().into_model::<()>().unwrap();
    let blamed = faulty_tract().why_no_target(&witness.given).unwrap().to_string();
    assert!(blamed.contains("`Proc2Book`"), "{blamed}");
}

#[test]
fn the_mended_tract_completes_each_to_what_the_implementation_gives() {
    for source in representatives() {
        let expected = BibTeXToDocBook::run(&source).unwrap().model;
        assert_model_eq!(tract().targets_for(source, 1).unwrap().others[0], expected);
    }
}

#[test]
fn the_implementation_meets_the_mended_tract_and_breaks_the_faulty_one() {
    for source in representatives() {
        let output = BibTeXToDocBook::run(&source).unwrap();
        assert_eq!(tract().broken(&source, &output).unwrap(), [""; 0]);
        assert_eq!(faulty_tract().broken(&source, &output).unwrap(), ["Proc2Book"]);
    }
}

#[test]
fn the_years_are_lost_so_the_tract_is_not_injective() {
    let witness = tract().not_injective().unwrap().into_model::<()>().unwrap();
    assert!(witness.others.len() > 1);
    for source in &witness.others {
        assert_model_eq!(BibTeXToDocBook::run(source).unwrap().model, witness.given);
    }
}
