//! The ways in which each step can fail. Only a run that succeeds can kill a mutant, so a search must get past them, and a
//! proof may assume that it has.

use super::goals::{Code, pitfalls};
use backchain_analysis::dynamic::{Backward, Limits, Model, Place, Program, Query};
use backchain_analysis::solve::Fault;
use backchain_sample::Aim;
use std::sync::OnceLock;

/// One way in which a step can fail.
pub struct Hurdle {
    place: Place,
    /// It holds of the step's input unless the step fails in this way.
    pub constraint: Query,
    /// Whether every run that succeeds is past it. If not, it can only guide a search.
    pub is_sure: bool,
    program: OnceLock<Program>,
    /// The same of the chain's input, once that is needed.
    pub aim: OnceLock<Option<Aim>>,
}

/// Those of one step, which are worked out when one is first needed.
#[derive(Default)]
pub struct Hurdles(OnceLock<Vec<Hurdle>>);

impl Hurdles {
    /// The one that an input of the step does not get past. Its run failed at `place`.
    pub fn missed(
        &self,
        code: &Code,
        input: &Model,
        place: Option<&Place>,
        must_stop: &dyn Fn() -> bool,
    ) -> Option<&Hurdle> {
        let all = self.0.get_or_init(|| {
            let hurdle = |place, constraint, is_sure| Hurdle {
                place,
                constraint,
                is_sure,
                program: OnceLock::new(),
                aim: OnceLock::new(),
            };
            let Ok(mut all) = Backward::obligations_until(&code.transformation, must_stop) else {
                return pitfalls(code)
                    .into_iter()
                    .map(|(place, constraint)| hurdle(place, constraint, false))
                    .collect();
            };
            all.retain(|each| !matches!(each.fault, Fault::Unresolved | Fault::Idle));
            all.into_iter().map(|each| hurdle(each.place, each.constraint, true)).collect()
        });
        all.iter().filter(|each| Some(&each.place) == place).chain(all).find(|each| {
            let program = each.program.get_or_init(|| Program::new(&each.constraint).limited(Limits::SAMPLE));
            program.holds(input) == Ok(false)
        })
    }
}
