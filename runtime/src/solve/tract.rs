//! Tracts, after Burgueño, Hilken, Vallecillo and Gogolla: a specification by constraints on the source,
//! on the target, and on both. With no implementation, a source and a target are solved for as the
//! two documents of one model.

use super::{Class, Classifier, Extent, Finder, Outcome, Settings};
use crate::dynamic::{Metamodel, Model, Query, Side};
use crate::{Constraint, Error, Models, Output, Relation, Result, Term, Transformation};
use backchain_lang::core::{Expr, ExprKind, Type};
use backchain_model::{Embedding, Schema};
use std::sync::Arc;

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

/// A source and a target that meet a tract, and yet are in classes that should not go together.
#[derive(Debug)]
#[non_exhaustive]
pub struct Mismatch<S, T> {
    /// The values of the source's terms and then of the target's, and the search for such a pair.
    pub class: Class<(S, T)>,
}

/// The metamodel of a source and a target together.
struct Joint {
    parts: [Arc<Metamodel>; 2],
    metamodel: Arc<Metamodel>,
    embeddings: Vec<Embedding>,
}

impl Joint {
    fn new(source: Arc<Metamodel>, target: &Metamodel) -> Joint {
        let parts = [
            source,
            Arc::new(Metamodel { schema: Arc::new(target.schema.renamed("-target")), ..target.clone() }),
        ];
        let (metamodel, embeddings) = Metamodel::union(&parts);
        Joint { parts, metamodel, embeddings }
    }

    /// A query on both sides, or on the one that is given, as a query on the pair.
    fn query(&self, query: &Query, only: Option<Side>) -> Query {
        let of = |side: Side| &self.embeddings[only.unwrap_or(side) as usize];
        let ty = |ty: &Type| {
            ty.map_objects(&|side, class| {
                Type::Object(Side::Source, class.map(|class| of(side).class(class)))
            })
        };
        let moved = |expr: &Expr| {
            expr.map_types(&ty).rewrite(&mut |node| match node.kind() {
                ExprKind::Get(object, side, feature) => Expr::new(
                    ExprKind::Get(object.clone(), Side::Source, of(*side).feature(*feature)),
                    node.ty().clone(),
                ),
                ExprKind::AllInstances(side, Some(class)) => {
                    Expr::all_instances(Side::Source, of(*side).class(*class))
                }
                ExprKind::AllInstances(side, None) => Expr::all_instances(Side::Source, None).each(
                    backchain_lang::core::Loop::Select,
                    "object",
                    |object| {
                        Expr::new(ExprKind::InModel(object, only.unwrap_or(*side) as usize), Type::Boolean)
                    },
                ),
                _ => node,
            })
        };
        Query {
            defs: query.defs.mapped(&ty, &moved),
            ..Query::new(self.metamodel.schema.clone(), moved(&query.body))
        }
    }

    fn part<M: Models>(&self, pair: &Model, side: Side) -> Result<M> {
        M::from_dynamic(
            pair.extract(side as usize, M::metamodel().schema.clone(), &self.embeddings[side as usize])?.0,
        )
    }

    /// The pairs whose one side is exactly a model.
    fn fixing(&self, finder: Finder, side: Side, model: &Model) -> Finder {
        let (embedding, schema): (_, &Schema) = (&self.embeddings[side as usize], model.schema());
        let given = Model::merge(self.metamodel.schema.clone(), &[(model, embedding)]);
        let finder =
            schema.classes().filter(|&class| !schema.is_eobject(class)).fold(finder, |finder, class| {
                finder.scope(embedding.class(class), 0..=model.instances(class).len())
            });
        finder.completing(given, Extent::Whole)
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

    fn pairs(&self) -> Result<(Joint, Finder)> {
        let joint = Joint::new(S::metamodel(), &T::metamodel());
        let mut finder =
            Finder::new(&joint.metamodel).in_documents(&joint.parts).with(self.settings).or_empty();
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
    pub fn representatives(&self, terms: &[&Term<S>]) -> Result<Vec<Class<S>>> {
        let terms = terms.iter().map(|term| Classifier::new(term.query())).collect::<Result<Vec<_>>>()?;
        Classifier::classes(&self.side::<S>(Side::Source), &terms)?
            .into_iter()
            .map(|class| class.try_map(S::from_dynamic))
            .collect()
    }

    /// The names of what a run breaks: of the constraints on the target and on both, and of the target's metamodel.
    pub fn broken(&self, input: &S, output: &Output<T>) -> Result<Vec<String>> {
        let mut broken: Vec<String> = output.model.violations()?.iter().map(ToString::to_string).collect();
        let values = self
            .target
            .iter()
            .map(|(name, each)| (name, each.evaluate(&output.model)))
            .chain(self.both.iter().map(|(name, each)| (name, each.evaluate(input, output))));
        for (name, value) in values {
            broken.extend((!value?.is_true()).then(|| name.clone()));
        }
        Ok(broken)
    }

    /// Runs an implementation on each [representative](Tract::representatives).
    pub fn test<Implementation: Transformation<Source = S, Target = T>>(
        &self,
        terms: &[&Term<S>],
    ) -> Result<Vec<Trial<S, T>>> {
        let trials = self.representatives(terms)?.into_iter().map(|class| {
            let run = class.outcome.model().map(Implementation::run);
            let broken = class
                .outcome
                .model()
                .zip(run.as_ref().and_then(|run| run.as_ref().ok()))
                .map(|(input, output)| self.broken(input, output));
            Ok(Trial { broken: broken.transpose()?.unwrap_or_default(), class, run })
        });
        trials.collect()
    }

    fn complete<M: Models, N: Models>(&self, side: Side, given: M, count: usize) -> Result<Completion<M, N>> {
        let ((joint, finder), mut pairs) = (self.pairs()?, Vec::new());
        let other = if side == Side::Source { Side::Target } else { Side::Source };
        let size = given.to_dynamic().len();
        let finder = joint
            .fixing(finder, side, &given.to_dynamic())
            .with(Settings { objects: self.settings.objects.max(size), ..self.settings });
        let outcome = finder.each(count, |pair| {
            pairs.push(pair);
            true
        })?;
        let mut others: Vec<N> = Vec::new();
        for model in pairs.iter().map(|pair| joint.part::<N>(pair, other)) {
            let model = model?;
            others.extend(
                others
                    .iter()
                    .all(|other| !crate::dynamic::diff(&other.to_dynamic(), &model.to_dynamic()).is_empty())
                    .then_some(model),
            );
        }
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

    /// The first of some models of a side whose completions pass a test.
    fn witness<M: Models, N: Models>(
        &self,
        side: Side,
        first: Vec<M>,
        count: usize,
        test: impl Fn(&Completion<M, N>) -> bool,
    ) -> Result<Option<Completion<M, N>>> {
        let mut smallest = Vec::new();
        _ = self.side::<M>(side).each(TRIED, |model| {
            smallest.push(model);
            true
        })?;
        let mut completions = first
            .into_iter()
            .map(Ok)
            .chain(smallest.into_iter().map(M::from_dynamic))
            .map(|model| self.complete(side, model?, count));
        completions.find(|completion| completion.as_ref().map_or(true, &test)).transpose()
    }

    /// A source that no target goes with, among the representatives and the smallest sources. The
    /// completion's outcome says whether that is proved, or holds within a scope.
    pub fn not_total(&self, terms: &[&Term<S>]) -> Result<Option<Completion<S, T>>> {
        let first = self
            .representatives(terms)?
            .into_iter()
            .filter_map(|class| class.outcome.into_model::<()>().ok())
            .collect();
        self.witness(Side::Source, first, 1, |completion| {
            matches!(completion.outcome, Outcome::Impossible | Outcome::NoneWithin(_))
        })
    }

    /// A source that two different targets go with, among the smallest sources.
    pub fn not_functional(&self) -> Result<Option<Completion<S, T>>> {
        self.witness(Side::Source, Vec::new(), 3, |completion| completion.others.len() > 1)
    }

    /// A target that two different sources go with, among the smallest targets.
    pub fn not_injective(&self) -> Result<Option<Completion<T, S>>> {
        self.witness(Side::Target, Vec::new(), 3, |completion| completion.others.len() > 1)
    }

    /// For pairs of terms that should have the same value on a source and on its target: each pair of
    /// classes in which they do not, unless that is proved impossible.
    pub fn mismatches(&self, terms: &[(&Term<S>, &Term<T>)]) -> Result<Vec<Mismatch<S, T>>> {
        let ((joint, finder), mut mismatches) = (self.pairs()?, Vec::new());
        for (source, target) in terms {
            let [source, target] = [(source.query(), Side::Source), (target.query(), Side::Target)]
                .map(|(term, side)| joint.query(term, Some(side)));
            let differ =
                source.combined(&target, |a, b| a.with(backchain_lang::core::Op::Equal, b)).negated();
            let outcome = finder.clone().require("that the terms differ", &differ).find()?;
            let values = outcome.model().map(|pair| {
                [&source, &target]
                    .map(|term| Classifier::new(term)?.value(pair).map(Some))
                    .into_iter()
                    .collect::<Result<Vec<_>>>()
            });
            let class = Class { values: values.transpose()?.unwrap_or_default(), outcome }
                .try_map(|pair| Ok((joint.part(&pair, Side::Source)?, joint.part(&pair, Side::Target)?)))?;
            mismatches.extend((!matches!(class.outcome, Outcome::Impossible)).then_some(Mismatch { class }));
        }
        Ok(mismatches)
    }
}
