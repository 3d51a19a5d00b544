//! The typed way to ask for models.

use super::{Class, Classifier, Extent, Finder, NoModel, Outcome, Settings};
use crate::dynamic::{Loader, Model};
use crate::{Constraint, Error, Models, Object, Result, Term};
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// A [`Term`] or a [`Constraint`], so that one list can hold both.
pub type AnyTerm<'t, M> = &'t dyn AsRef<Term<M>>;

impl<M> AsRef<Term<M>> for Term<M> {
    fn as_ref(&self) -> &Term<M> {
        self
    }
}

impl<M> AsRef<Term<M>> for Constraint<M> {
    fn as_ref(&self) -> &Term<M> {
        self
    }
}

/// Asks for models that conform, meet their invariants, and satisfy a constraint.
///
/// ```
/// use backchain::prelude::*;
///
/// metamodel!(mod points { class Point { x: Integer } });
///
/// let model = find(&ocl!(points: Point.allInstances()->exists(p | p.x * 3 = 21))).one()?;
/// assert_eq!(points::Point::all(&model).map(|p| p.x(&model)).collect::<Vec<_>>(), [7]);
/// # Ok::<(), backchain::Error>(())
/// ```
#[track_caller]
pub fn find<M: Models>(constraint: &Constraint<M>) -> Find<M> {
    Find::any().and(constraint)
}

/// A question for the solver about models `M`.
#[must_use]
pub struct Find<M> {
    finder: Finder,
    models: PhantomData<fn() -> M>,
}

impl<M> Clone for Find<M> {
    fn clone(&self) -> Self {
        Find { finder: self.finder.clone(), models: PhantomData }
    }
}

/// Up to `count` models of a finder, and how the search ended.
pub(super) fn gathered(finder: &Finder, count: usize) -> Result<(Vec<Model>, Outcome<()>)> {
    let mut models = Vec::new();
    let outcome = finder.each(count, |model| {
        models.push(model);
        true
    })?;
    Ok((models, outcome))
}

impl<M: Models> Find<M> {
    pub(super) fn new(finder: Finder) -> Self {
        Find { finder, models: PhantomData }
    }

    /// Asks for any valid models.
    pub fn any() -> Self {
        Find::new(Finder::new(&M::metamodel()))
    }

    /// Its untyped form.
    pub fn finder(&self) -> &Finder {
        &self.finder
    }

    /// Adds a constraint. An explanation names it by the place of this call.
    #[track_caller]
    pub fn and(self, constraint: &Constraint<M>) -> Self {
        let name = format!("the constraint at {}", std::panic::Location::caller());
        Find::new(self.finder.require(&name, constraint.query()))
    }

    /// Bounds the number of objects of a class and its subclasses, as in `.scope::<Member>(2..=5)`.
    pub fn scope<C: Object<Model = M>>(self, objects: impl RangeBounds<usize>) -> Self {
        let end = |bound: Bound<&usize>, step: isize, open: usize| match bound {
            Bound::Included(&end) => end,
            Bound::Excluded(&end) => end.saturating_add_signed(step),
            Bound::Unbounded => open,
        };
        Find::new(
            self.finder
                .scope(C::CLASS, end(objects.start_bound(), 1, 0)..=end(objects.end_bound(), -1, usize::MAX)),
        )
    }

    /// Keeps every object, value and link of a model that may lack some, and adds as little as it can.
    pub fn completing(self, partial: &M) -> Self {
        Find::new(self.finder.completing(partial.to_dynamic().into_owned(), Extent::Partial))
    }

    /// Like [`Find::completing`], from a file, which may also have objects of abstract classes.
    pub fn completing_file(self, path: impl AsRef<Path>) -> Result<Self> {
        let partial = Loader::new().model(Arc::new(M::metamodel().schema.relaxed()), path)?;
        Ok(Find::new(self.finder.completing(partial, Extent::Partial)))
    }

    /// Writes the relaxed metamodel as an `.ecore` file. Nothing in it is required or abstract, so an editor
    /// can make any partial model with it.
    pub fn save_relaxed_metamodel(path: impl AsRef<Path>) -> Result<()> {
        Ok(M::metamodel().schema.relaxed().to_ecore()?.save(path)?)
    }

    /// Sets how hard to try.
    pub fn with(self, settings: Settings) -> Self {
        Find::new(self.finder.with(settings))
    }

    /// Sets the seed. One seed gives one result.
    pub fn seed(self, seed: u32) -> Self {
        let settings = Settings { seed, ..self.finder.settings() };
        self.with(settings)
    }

    /// Sets the time after which a question is undecided.
    pub fn timeout(self, timeout: Duration) -> Self {
        let settings = Settings { timeout, ..self.finder.settings() };
        self.with(settings)
    }

    /// A smallest model, under one root if it can be; or why there is none.
    pub fn outcome(&self) -> Result<Outcome<M>> {
        self.finder.find()?.try_map(M::from_dynamic)
    }

    /// A smallest model, or an error that says what was searched and what conflicts.
    pub fn one(&self) -> Result<M> {
        self.outcome()?
            .into_model()
            .map_err(|outcome| Error::NoModel(NoModel::new(&self.finder, outcome).into()))
    }

    /// Up to `count` models, no two of them isomorphic. There are fewer only if the scope has no more.
    pub fn take(&self, count: usize) -> Result<Vec<M>> {
        let (models, outcome) = gathered(&self.finder, count)?;
        if matches!(outcome, Outcome::Unknown(_)) || models.is_empty() && count > 0 {
            return Err(Error::NoModel(NoModel::new(&self.finder, outcome).into()));
        }
        models.into_iter().map(M::from_dynamic).collect()
    }

    /// Like [`Find::take`], but it keeps what it has at a time-out. The outcome is [`Outcome::Found`] if
    /// there were `count` models, and else that of asking for one more.
    pub fn up_to(&self, count: usize) -> Result<(Vec<M>, Outcome<()>)> {
        let (models, outcome) = gathered(&self.finder, count)?;
        Ok((models.into_iter().map(M::from_dynamic).collect::<Result<_>>()?, outcome))
    }

    /// A representative for each class that some Boolean or integer terms divide the models into.
    pub fn classify(&self, terms: &[AnyTerm<'_, M>]) -> Result<Vec<Class<M>>> {
        let terms = terms.iter().map(|term| Classifier::new(term.as_ref().query()));
        self.classify_by(&terms.collect::<Result<Vec<_>>>()?)
    }

    /// Like [`Find::classify`], with terms that may be [on a chain's output](super::Solve::classifier).
    pub fn classify_by(&self, terms: &[Classifier]) -> Result<Vec<Class<M>>> {
        let classes = Classifier::classes(&self.finder, terms)?;
        classes.into_iter().map(|class| class.try_map(M::from_dynamic)).collect()
    }
}
