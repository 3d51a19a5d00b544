//! The requirements and mutants that are derived from a chain.

use crate::oracles::{only, verdicts};
use crate::shop::{Pack, parcels};
use crate::verdicts::patient;
use backchain::prelude::*;
use backchain::qualify::{Campaign, Criterion, Operator, Settings};

patterns! {
    Labels: parcels {
        file List named "list.txt" { "${closed section lines}" }
        group Line(p: Parcel) in List.lines {
            template Weighed when p.weight > 0 { "${p.weight} kg;" }
            template Weightless when p.weight <= 0 { "empty;" }
        }
    }
}

#[test]
fn each_template_applies_or_is_proved_dead() -> backchain::Result<()> {
    chain!(Printed = Pack >> Labels);
    let report = Campaign::of::<Printed>().with(only(Criterion::Templates)).run()?;
    let verdicts = verdicts(&report);
    let ends_as = |end: &str| verdicts.iter().any(|verdict| verdict.ends_with(end));
    assert!(
        ends_as("Weighed` applies: covered") && ends_as("Weightless` applies: unreachable"),
        "{verdicts:?}"
    );
    assert!(report.tests.iter().any(|test| test.files.as_ref().unwrap().0["list.txt"].contains(" kg;")));
    Ok(())
}

metamodel!(mod staff {
    class Person { name: String, boss: Person[0..1], mentor: Person[0..1], desk: Desk[0..1], reports: Person[*] }
    class Desk { name: String }
    inv Person::isLed: self.boss <> null and self.mentor <> null and self.desk <> null;
});
metamodel!(mod cards {
    abstract class Paper { text: String, count: Integer, back: Paper[0..1], copy: Paper[0..1] }
    class Card: Paper {}
    class Badge: Paper {}
});

#[test]
fn each_operator_of_sen_et_al_makes_a_mutant_that_is_killed() -> backchain::Result<()> {
    use Operator::*;
    transformation!(Print: staff -> cards {
        rule R {
            from p: Person
            to   c: Card (text <- p.boss.name, count <- p.reports->select(r | r.boss = p)->size(), back <- b),
                 b: Badge (count <- p.reports->size())
        }
    });
    let report = Campaign::of::<Print>().with(Settings { criteria: Vec::new(), ..patient() }).run()?;
    for operator in [Rscc, Rocc, Rsmd, Rsma, Cfcp, Cfcd, Cfca, Cccr, Cacd, Caca] {
        let mut own = report.mutants.iter().filter(|mutant| mutant.operator == operator);
        assert!(own.any(|mutant| mutant.status.word() == "killed"), "{operator:?}: {:#?}", report.mutants);
    }
    Ok(())
}
