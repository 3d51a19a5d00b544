//! A two-step chain, run forward and solved backward.

use backchain::prelude::*;
use std::path::Path;
use std::process::ExitCode;

include!("families.rs");

metamodel! {
    pub mod badges = "http://example.org/badges" {
        enum Colour { green, orange }
        class Badge { text: String, colour: Colour }
    }
}

transformation! {
    pub FamiliesToPersons: families -> persons {
        rule MemberToMale {
            from s: Member (not s.isFemale)
            to   t: Male (fullName <- s.firstName + " " + s.family.lastName)
        }
        rule MemberToFemale {
            from s: Member (s.isFemale)
            to   t: Female (fullName <- s.firstName + " " + s.family.lastName)
        }
    }
}

transformation! {
    pub PersonsToBadges: persons -> badges {
        rule PersonToBadge {
            from p: Person
            to   b: Badge (
                text <- if p.oclIsKindOf(Female) then "Ms " else "Mr " endif + p.fullName,
                colour <- if p.fullName.size() > 12 then Colour::orange else Colour::green endif,
            )
        }
    }
}

chain!(pub Pipeline = FamiliesToPersons >> PersonsToBadges);

/// Two people whose badges read the same, and are orange.
fn twin_badges() -> Constraint<badges::Model> {
    ocl!(badges: Badge.allInstances()->exists(a, b | a <> b and a.text = b.text and a.colour = Colour::orange))
}

fn print_badges(model: &badges::Model) {
    for badge in badges::Badge::all(model) {
        println!("  {} ({:?})", badge.text(model), badge.colour(model));
    }
}

/// Runs the chain on a file, and then finds an input for a requirement on its output.
fn tour(folder: &Path) -> backchain::Result<()> {
    let input = families::Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/models/families.xmi"))?;
    println!("The chain makes these badges of families.xmi:");
    print_badges(&Pipeline::run(&input)?.model);

    let (wanted, pre) = (twin_badges(), Pipeline::precondition(&twin_badges()));
    println!("\nThe output meets\n\n{wanted}\n\nexactly if the input meets\n\n{pre}\n");

    let found = find(&pre).one()?;
    let output = Pipeline::run(&found)?.model;
    let [input_file, output_file] = ["found-families.xmi", "found-badges.xmi"].map(|name| folder.join(name));
    found.save(&input_file)?;
    output.save(&output_file)?;
    println!("Z3 found {}, which gives {}:", input_file.display(), output_file.display());
    print_badges(&output);
    Ok(())
}

/// With arguments, it is the command line of the compiled chain.
fn main() -> ExitCode {
    if std::env::args_os().len() > 1 {
        return backchain::cli::main::<Pipeline>();
    }
    tour(Path::new(""))
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn the_tour_writes_a_family_whose_badges_are_twins() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    tour(folder.path())?;
    let input = families::Model::load(folder.path().join("found-families.xmi"))?;
    let output = badges::Model::load(folder.path().join("found-badges.xmi"))?;
    assert_model_eq!(Pipeline::run(&input)?.model, output);
    assert!(twin_badges().holds(&output));
    // Both parents are required, and their titles differ, so it takes one child.
    assert_eq!(families::Member::all(&input).count(), 3);
    Ok(())
}
