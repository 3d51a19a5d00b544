//! Assertions that ask the solver. Without a scope, passing means proved for all sizes.

use super::{Claim, Contract, Inputs, NoModel, Settings, Solve, Verdict};
use crate::dynamic::{Format, Model};
use crate::panics::surely;
use crate::{Constraint, Postcondition, Transformation};

/// Asserts that a postcondition's precondition holds of exactly the valid inputs that a constraint does.
///
/// `assert_precondition!(Chain, post, expected)` needs a proof. With `, scope = N` after it, it is enough
/// that no input with up to `N` objects of each kind shows a difference.
#[macro_export]
macro_rules! assert_precondition {
    ($chain:ty, $post:expr, $expected:expr $(, scope = $scope:expr)? $(,)?) => {
        $crate::__private::assert_precondition::<$chain>(&$post, &$expected, ::core::option::Option::None$(.or(Some($scope)))?)
    };
}

/// Asserts that some valid input makes a chain succeed and a postcondition hold, and gives that input.
#[macro_export]
macro_rules! assert_reachable {
    ($chain:ty, $post:expr $(,)?) => {
        $crate::__private::assert_reachable::<$chain>(&$post)
    };
}

/// Asserts that no valid input makes a chain succeed and a postcondition hold. It takes a scope as
/// [`assert_precondition!`] does.
#[macro_export]
macro_rules! assert_unreachable {
    ($chain:ty, $post:expr $(, scope = $scope:expr)? $(,)?) => {
        $crate::__private::assert_unreachable::<$chain>(&$post, ::core::option::Option::None$(.or(Some($scope)))?)
    };
}

/// Asserts that a [`Contract`](crate::Contract) holds for every valid input. It takes a scope as
/// [`assert_precondition!`] does.
#[macro_export]
macro_rules! assert_contract {
    ($chain:ty, $contract:expr $(, scope = $scope:expr)? $(,)?) => {
        $crate::__private::assert_contract::<$chain>(&$contract, ::core::option::Option::None$(.or(Some($scope)))?)
    };
}

/// A model as text, with where it has been saved.
fn shown(model: &Model) -> String {
    let file = std::env::temp_dir()
        .join(format!("backchain-counterexample-{:016x}.xmi", backchain_model::fingerprint(model)));
    let saved = model.save(&file).map_or_else(
        |error| format!("It could not be saved: {error}"),
        |()| format!("It is saved as {}", file.display()),
    );
    format!("{}\n{saved}", model.to_text(Format::Xmi).unwrap_or_default().trim_end())
}

/// The inputs of a chain, searched up to a scope if there is one.
fn inputs_of<T: Transformation>(scope: Option<usize>) -> Inputs {
    let Inputs { chain, finder } = T::configured().inputs();
    let settings = Settings { objects: scope.unwrap_or(finder.settings().objects), ..finder.settings() };
    Inputs { chain, finder: finder.or_empty().with(settings) }
}

/// Panics unless a verdict is a proof, or covers the scope. `fault` says what a counterexample would show.
#[track_caller]
fn expect_none(verdict: Verdict<Model>, scope: Option<usize>, fault: impl FnOnce(&Model) -> String) {
    match verdict {
        Verdict::Proved => {}
        Verdict::HoldsUpTo(searched)
            if scope.is_some_and(|scope| searched.objects.iter().all(|(_, count)| *count >= scope)) => {}
        Verdict::Refuted(model) => panic!("{}\n{}", fault(&model).trim_end(), shown(&model)),
        Verdict::HoldsUpTo(_) => {
            panic!("{verdict}\nGive the assertion a `scope = N` to accept a bounded result.")
        }
        Verdict::Unknown(_) => panic!("{verdict}"),
    }
}

/// Panics if the metamodel leaves out inputs that the rules are written for.
#[track_caller]
fn expect_inputs(inputs: &Inputs) {
    if let Some(emptiness) = surely(inputs.emptiness(&inputs.samples([]))) {
        panic!("{emptiness}");
    }
}

/// The body of [`assert_precondition!`].
#[track_caller]
pub fn assert_precondition<T: Transformation>(
    post: &impl Postcondition<T::Source, T::Target>,
    expected: &Constraint<T::Source>,
    scope: Option<usize>,
) {
    let (actual, inputs) = (T::precondition(post), inputs_of::<T>(scope));
    let holding = surely(inputs.find_inputs(post.as_query()))
        .require("the negation of the expected constraint", expected.not().query());
    let shown = |which: &str| format!("the precondition is\n{actual}\nOn this input it {which}:");
    expect_none(surely(holding.find()).into(), scope, |_| {
        shown("holds, and the expected constraint does not")
    });
    let claim = Claim::Implies(expected.query().clone(), post.as_query().clone());
    let failing = inputs.breaking(&claim, &inputs.samples([expected.query(), post.as_query()]));
    expect_none(surely(failing).into(), scope, |_| shown("does not hold, and the expected constraint does"));
    expect_inputs(&inputs);
}

/// The body of [`assert_reachable!`].
#[track_caller]
pub fn assert_reachable<T: Transformation>(post: &impl Postcondition<T::Source, T::Target>) -> T::Source {
    let find = surely(T::find_inputs(post));
    surely(surely(find.outcome()).into_model().map_err(|outcome| NoModel::new(find.finder(), outcome)))
}

/// The body of [`assert_unreachable!`].
#[track_caller]
pub fn assert_unreachable<T: Transformation>(
    post: &impl Postcondition<T::Source, T::Target>,
    scope: Option<usize>,
) {
    let inputs = inputs_of::<T>(scope);
    let outcome = surely(surely(inputs.find_inputs(post.as_query())).find());
    expect_none(outcome.into(), scope, |_| "the postcondition is reached from this input:".into());
    expect_inputs(&inputs);
}

/// The body of [`assert_contract!`].
#[track_caller]
pub fn assert_contract<T: Transformation>(contract: &Contract<T::Source, T::Target>, scope: Option<usize>) {
    let (inputs, claim) = (inputs_of::<T>(scope), contract.claim());
    expect_none(surely(inputs.prove(claim)), scope, |input| {
        format!(
            "the contract is refuted\n{}The input is:",
            surely(inputs.diagnosis(claim, &Verdict::Refuted(input.clone())))
        )
    });
}
