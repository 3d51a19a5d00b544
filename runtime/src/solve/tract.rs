//! Tracts, after Burgueño, Hilken, Vallecillo and Gogolla: a specification by constraints on the source,
//! on the target, and on both. With no implementation, a source and a target are solved for as the
//! two documents of one model.

use super::find::{Find, gathered};
use super::shared::Pairs;
use super::{AnyTerm, Claim, Claims, Class, Classifier, Finder, NoModel, Outcome, Scope, Settings};
use crate::dynamic::{Model, Query, Side, diff};
use crate::{Constraint, Error, Models, Output, Relation, Result, Transformation};
use backchain_lang::core::{ExprKind, Op};

/// The smallest models that a search for a witness tries.
const TRIED: usize = 12;

/// A specification of a transformation from `S` to `T`. [`tract!`](crate::tract) declares one.
pub struct Tract<S, T> {
    source: Vec<(String, Constraint<S>)>,
    target: Vec<(String, Constraint<T>)>,
    both: Vec<(String, Relation<S, T>)>,
    settings: Settings,
}

/// An implementation's run on the representative of one class.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trial<S, T> {
    /// The class.
    pub class: Class<S>,
    /// The run, if the class has a representative.
    pub run: Option<Result<Output<T>>>,
    /// The constraints of the tract, and the parts of the target's metamodel, that the output breaks.
    pub broken: Vec<String>,
}

impl<S, T> Trial<S, T> {
    /// Whether the run, if there was one, succeeded and broke nothing.
    pub fn passed(&self) -> bool {
        self.broken.is_empty() && !matches!(self.run, Some(Err(_)))
    }
}

/// A model of one side, with what the tract allows on the other.
#[derive(Debug)]
#[non_exhaustive]
pub struct Completion<M, N> {
    /// The model.
    pub given: M,
    /// Models that go with it, no two of them isomorphic.
    pub others: Vec<N>,
    /// [`Outcome::Found`] if there are as many as were asked for, and else why there is no further one.
    pub outcome: Outcome<()>,
}

fn part<M: Models>(joint: &Pairs, pair: &Model, side: Side) -> Result<M> {
    M::from_dynamic(joint.side(pair, side, &M::metamodel().schema)?)
}

/// Up to `count` different models that are one side of a finder's pairs, and how the search ended.
fn parts<M: Models>(
    joint: &Pairs,
    finder: &Finder,
    side: Side,
    count: usize,
) -> Result<(Vec<M>, Outcome<()>)> {
    let ((pairs, outcome), mut models) = (gathered(finder, count)?, Vec::<M>::new());
    for pair in &pairs {
        let model: M = part(joint, pair, side)?;
        if models.iter().all(|other| !diff(&other.to_dynamic(), &model.to_dynamic()).is_empty()) {
            models.push(model);
        }
    }
    Ok((models, outcome))
}

/// Each of its constraints on the target or on both sides is a contract, whose precondition is those on the source.
impl<S: Models, T: Models> Claims for Tract<S, T> {
    fn claims(&self) -> Vec<(&str, Claim)> {
        let (sources, others): (Vec<_>, Vec<_>) =
            self.constraints().partition(|(_, side, _)| *side == Some(Side::Source));
        let pre =
            sources.iter().fold(Constraint::<S>::always().query().clone(), |all, (.., query)| all.and(query));
        others.into_iter().map(|(name, _, post)| (name, Claim::Implies(pre.clone(), post.clone()))).collect()
    }
}

impl<S: Models, T: Models> Default for Tract<S, T> {
    fn default() -> Self {
        Tract { source: Vec::new(), target: Vec::new(), both: Vec::new(), settings: Settings::default() }
    }
}

impl<S: Models, T: Models> Tract<S, T> {
    /// Adds a constraint on the sources that it speaks of.
    pub fn source(mut self, name: &str, constraint: Constraint<S>) -> Self {
        self.source.push((name.into(), constraint));
        self
    }

    /// Adds a constraint on their targets.
    pub fn target(mut self, name: &str, constraint: Constraint<T>) -> Self {
        self.target.push((name.into(), constraint));
        self
    }

    /// Adds a constraint on a source and its target.
    pub fn both(mut self, name: &str, relation: Relation<S, T>) -> Self {
        self.both.push((name.into(), relation));
        self
    }

    /// Sets how hard the solver tries.
    pub fn with(self, settings: Settings) -> Self {
        Tract { settings, ..self }
    }

    /// Each constraint with its name and its side, which is `None` if it is on both.
    pub fn constraints(&self) -> impl Iterator<Item = (&str, Option<Side>, &Query)> {
        let source = self.source.iter().map(|(name, each)| (&**name, Some(Side::Source), each.query()));
        let target = self.target.iter().map(|(name, each)| (&**name, Some(Side::Target), each.query()));
        source.chain(target).chain(self.both.iter().map(|(name, each)| (&**name, None, each.query())))
    }

    fn side<M: Models>(&self, side: Side) -> Finder {
        let own = self.constraints().filter(|(_, own, _)| *own == Some(side));
        own.fold(Finder::new(&M::metamodel()).with(self.settings), |finder, (name, _, query)| {
            finder.require(&format!("`{name}`"), query)
        })
    }

    fn pairs(&self) -> Result<(Pairs, Finder)> {
        if S::parts().len() > 1 || T::parts().len() > 1 {
            return Err(Error::Usage("a tract can be solved only if each of its sides is one model".into()));
        }
        let joint = Pairs::new(S::metamodel(), &T::metamodel());
        let mut finder = Finder::new(&joint.metamodel).with(self.settings).or_empty();
        for (name, side, query) in self.constraints() {
            if query.nodes().any(|node| matches!(node.kind(), ExprKind::Sources(_))) {
                return Err(Error::Usage(format!(
                    "`{name}` reads a trace, and only an implementation has one"
                )));
            }
            finder = finder.require(&format!("`{name}`"), &joint.query(query, side));
        }
        Ok((joint, finder))
    }

    /// A representative for each class of the sources that it speaks of.
    pub fn representatives(&self, terms: &[AnyTerm<'_, S>]) -> Result<Vec<Class<S>>> {
        Find::new(self.side::<S>(Side::Source)).classify(terms)
    }

    /// The names of what a run breaks: of the constraints on the target and on both, and of the target's metamodel.
    pub fn broken(&self, input: &S, output: &Output<T>) -> Result<Vec<String>> {
        let mut broken: Vec<String> = output.model.violations()?.iter().map(ToString::to_string).collect();
        let on_target = self.target.iter().map(|(name, each)| (name, each.evaluate(&output.model)));
        let on_both = self.both.iter().map(|(name, each)| (name, each.evaluate(input, output)));
        for (name, value) in on_target.chain(on_both) {
            if !value?.is_true() {
                broken.push(name.clone());
            }
        }
        Ok(broken)
    }

    /// Runs an implementation on each [representative](Tract::representatives).
    pub fn test<Implementation: Transformation<Source = S, Target = T>>(
        &self,
        terms: &[AnyTerm<'_, S>],
    ) -> Result<Vec<Trial<S, T>>> {
        let trials = self.representatives(terms)?.into_iter().map(|class| {
            let run = class.outcome.model().map(Implementation::run);
            let broken = match (class.outcome.model(), &run) {
                (Some(input), Some(Ok(output))) => self.broken(input, output)?,
                _ => Vec::new(),
            };
            Ok(Trial { broken, class, run })
        });
        trials.collect()
    }

    fn complete<M: Models, N: Models>(&self, side: Side, given: M, count: usize) -> Result<Completion<M, N>> {
        let (joint, finder) = self.pairs()?;
        let other = if side == Side::Source { Side::Target } else { Side::Source };
        let (others, outcome) =
            parts(&joint, &joint.fixing(finder, side, &given.to_dynamic()), other, count)?;
        Ok(Completion { given, others, outcome })
    }

    /// Up to `count` targets that go with a source.
    pub fn targets_for(&self, source: S, count: usize) -> Result<Completion<S, T>> {
        self.complete(Side::Source, source, count)
    }

    /// Up to `count` sources that go with a target.
    pub fn sources_for(&self, target: T, count: usize) -> Result<Completion<T, S>> {
        self.complete(Side::Target, target, count)
    }

    fn why_none(&self, side: Side, given: &Model) -> Result<NoModel> {
        let (joint, finder) = self.pairs()?;
        let finder = joint.fixing(finder, side, given);
        match finder.find()? {
            Outcome::Found(_) => Err(Error::Usage("the tract does complete this model".into())),
            none => Ok(NoModel::new(&finder, none.map(drop))),
        }
    }

    /// What keeps a source from having a target. It is an error if it has one.
    pub fn why_no_target(&self, source: &S) -> Result<NoModel> {
        self.why_none(Side::Source, &source.to_dynamic())
    }

    /// What keeps a target from having a source. It is an error if it has one.
    pub fn why_no_source(&self, target: &T) -> Result<NoModel> {
        self.why_none(Side::Target, &target.to_dynamic())
    }

    /// The first of some models of a side whose completions pass a test. `listed` is how the search for
    /// those models ended.
    fn witness<M: Models, N: Models>(
        &self,
        side: Side,
        (models, listed): (Vec<M>, Outcome<()>),
        count: usize,
        test: impl Fn(&Completion<M, N>) -> bool,
    ) -> Result<Outcome<Completion<M, N>>> {
        let (mut scope, mut doubt) = (Scope::default(), listed);
        scope.objects.push((
            format!("small {}", if side == Side::Source { "sources" } else { "targets" }),
            models.len(),
        ));
        for model in models {
            let completion = self.complete(side, model, count)?;
            if test(&completion) {
                return Ok(Outcome::Found(completion));
            } else if matches!(completion.outcome, Outcome::Unknown(_)) {
                doubt = completion.outcome;
            }
        }
        Ok(match doubt {
            Outcome::Unknown(reason) => Outcome::Unknown(reason),
            _ => Outcome::NoneWithin(scope),
        })
    }

    /// A source that no target goes with, among the representatives and the smallest sources. The
    /// completion's outcome says whether that is proved, or holds within a scope.
    pub fn not_total(&self, terms: &[AnyTerm<'_, S>]) -> Result<Outcome<Completion<S, T>>> {
        let classes = if terms.is_empty() { Vec::new() } else { self.representatives(terms)? };
        let (smallest, listed) = gathered(&self.side::<S>(Side::Source), TRIED)?;
        let representatives = classes.into_iter().filter_map(|class| class.outcome.into_model::<()>().ok());
        let sources = representatives.map(Ok).chain(smallest.into_iter().map(S::from_dynamic));
        self.witness(Side::Source, (sources.collect::<Result<_>>()?, listed), 1, |completion| {
            matches!(completion.outcome, Outcome::Impossible | Outcome::NoneWithin(_))
        })
    }

    /// A model with two completions, among those of the smallest pairs.
    fn ambiguous<M: Models, N: Models>(&self, side: Side) -> Result<Outcome<Completion<M, N>>> {
        let (joint, finder) = self.pairs()?;
        self.witness(side, parts(&joint, &finder, side, TRIED)?, 2, |completion| completion.others.len() > 1)
    }

    /// A source that two different targets go with, among the smallest sources that have a target.
    pub fn not_functional(&self) -> Result<Outcome<Completion<S, T>>> {
        self.ambiguous(Side::Source)
    }

    /// A target that two different sources go with, among the smallest targets that have a source.
    pub fn not_injective(&self) -> Result<Outcome<Completion<T, S>>> {
        self.ambiguous(Side::Target)
    }

    /// For each pair of terms that should have one value on a source and on its target, a source and a
    /// target on which they differ. [`Outcome::Impossible`] proves that their classes correspond.
    pub fn mismatches(&self, terms: &[(AnyTerm<'_, S>, AnyTerm<'_, T>)]) -> Result<Vec<Outcome<(S, T)>>> {
        let (joint, finder) = self.pairs()?;
        let outcomes = terms.iter().map(|(source, target)| {
            let [source, target] =
                [(source.as_ref().query(), Side::Source), (target.as_ref().query(), Side::Target)].map(
                    |(term, side)| Classifier::new(term).map(|term| joint.query(&term.valued(), Some(side))),
                );
            let differ = source?.combined(&target?, |a, b| a.with(Op::Equal, b)).negated();
            let outcome = finder.clone().require("that the terms differ", &differ).find()?;
            outcome
                .try_map(|pair| Ok((part(&joint, &pair, Side::Source)?, part(&joint, &pair, Side::Target)?)))
        });
        outcomes.collect()
    }
}
