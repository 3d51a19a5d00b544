//! The model finder's times, beside those of Alloy 6 if `ALLOY_JAR` names its jar.
//!
//! The finder's count every thread, building the formula, and replaying the model. Alloy's count the one
//! thread that translates and solves, in a JVM that has solved a small case twenty times. `FINDER_LIMIT` is
//! the seconds after which either gives up.

mod alloy;
mod cases;

use crate::measure::{repeated, timed};
use crate::table::Figure::Seconds;
use crate::table::Target::Beats;
use crate::table::{self, compared};
use crate::{Part, part};
use backchain::dynamic::{Environment, Metamodel, Query};
use backchain::solve::{Finder, Outcome, Settings};
use cases::{Case, Target};
use std::path::Path;
use std::time::Duration;

fn finder(case: &Case, limit: f64) -> Finder {
    let metamodel = Metamodel::parse(case.problem.name, case.problem.metamodel).unwrap();
    let settings = Settings { timeout: Duration::from_secs_f64(limit), ..Settings::default() };
    let wanted = Query::constraint(&Environment::of(&metamodel), case.condition.ocl).unwrap();
    let finder = Finder::new(&metamodel).with(settings).require("the query", &wanted);
    case.scopes.iter().fold(finder, |finder, &(class, most)| {
        let least = if case.models == 0 { 0 } else { most };
        finder.scope(metamodel.schema.class_named(class).unwrap(), least..=most)
    })
}

fn measure(case: &Case, folder: &Path) {
    let limit = std::env::var("FINDER_LIMIT").map_or(30.0, |text| text.parse().expect("a number of seconds"));
    let finder = finder(case, limit);
    let (outcome, ours) = repeated(|| timed(|| finder.each(case.models.max(1), |_| true).unwrap()));
    let is_right = match &outcome {
        Outcome::Found(()) => case.models > 0,
        Outcome::Impossible => case.models == 0,
        Outcome::NoneWithin(scope) => case.models == 0 && scope.objects.iter().all(|(_, most)| *most >= 10),
        Outcome::Unknown(_) => false,
    };
    let jar = std::env::var_os("ALLOY_JAR").filter(|_| case.objects() <= alloy::MOST_OBJECTS);
    match (case.target, jar) {
        _ if !is_right => table::stated(
            &case.name,
            &format!("{outcome}, after {}", Seconds(ours)),
            Some(("an answer", false)),
        ),
        (Target::Under(most), _) => table::timed(&case.name, ours, Some(most)),
        (_, None) => table::timed(&case.name, ours, None),
        (target, Some(jar)) => {
            let (name, theirs) = alloy::time(jar.as_ref(), folder, case, limit);
            let least = if let Target::Beats(least) = target { Some(least) } else { None };
            compared(
                &case.name,
                Seconds(ours),
                (&name, Seconds(theirs)),
                Beats(least.unwrap_or(1.0)),
                least.is_some(),
            );
        }
    }
}

pub fn parts() -> Vec<Part> {
    cases::all()
        .into_iter()
        .map(|case| part(case.name.clone(), move |folder| measure(&case, folder)))
        .collect()
}
