//! Handles: typed, `Copy` names for the objects of one model.

use super::TypedModel;
use super::store::{Handle, Store};
use crate::panics::surely;
use backchain_model::{ClassId, List, ObjId, Slot};
use std::marker::PhantomData;

/// The handle of a class. A method that is given another model than the handle's own panics. A clone
/// of a model shares the handles of the objects that it had when it was made.
pub trait Object: Copy {
    /// The model that it is in.
    type Model: TypedModel;

    /// Its class, in the model's schema.
    const CLASS: ClassId;

    #[doc(hidden)]
    fn wrap(handle: Handle) -> Self;

    #[doc(hidden)]
    fn unwrap(this: Self) -> Handle;

    /// Every object of the class and of its subclasses, in document order.
    fn all(model: &Self::Model) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        model.instances(Self::CLASS).iter().map(|&id| Self::wrap(model.store().handle(id)))
    }

    /// The handle of an object, as a trace or a value names it, if it is of the class.
    fn from_id(model: &Self::Model, id: ObjId) -> Option<Self> {
        (id.index() < model.len() && model.schema().conforms(model.class_of(id), Self::CLASS))
            .then(|| Self::wrap(model.store().handle(id)))
    }

    /// Its id, which is what a trace and the untyped model take.
    fn object_id(self) -> ObjId {
        Self::unwrap(self).id
    }

    /// The same object under another class, if it is of that one.
    fn cast<T: Object<Model = Self::Model>>(self, model: &Self::Model) -> Option<T> {
        T::from_id(model, model.store().checked(self))
    }
}

/// The handle of a class that is not abstract.
pub trait Concrete: Object {
    /// Adds an object, which is a root until something contains it.
    ///
    /// # Panics
    /// If the model has no room for another.
    fn new(model: &mut Self::Model) -> Self {
        let id = surely(model.store_mut().model.add(Self::CLASS));
        Self::wrap(model.store().handle(id))
    }
}

/// The values of a many-valued feature.
#[derive(Clone)]
pub struct Values<'m, T> {
    pub(super) list: List<'m>,
    pub(super) store: &'m Store,
    pub(super) values: PhantomData<T>,
}

impl<'m, T: Stored<'m>> Iterator for Values<'m, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.list.next().and_then(|slot| T::from_slot(slot, self.store).or_else(T::blank))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.list.size_hint()
    }
}

impl<'m, T: Stored<'m>> ExactSizeIterator for Values<'m, T> {}

impl Store {
    /// The id of an object, which must be of this model.
    #[inline]
    #[track_caller]
    pub fn checked<T: Object>(&self, object: T) -> ObjId {
        let handle @ Handle { id, .. } = T::unwrap(object);
        assert!(
            handle == self.handle(id),
            "this `{}` is an object of another model",
            self.model.schema()[T::CLASS].name
        );
        id
    }
}

/// The Rust type of one value of a feature.
#[allow(missing_docs, reason = "only generated code uses it")]
pub trait Stored<'m>: Sized {
    fn from_slot(slot: Slot<'m>, store: &Store) -> Option<Self>;

    fn into_slot(self, store: &Store) -> Slot<'m>;

    /// What stands for `null` in a list.
    fn blank() -> Option<Self> {
        None
    }
}

macro_rules! plain {
    ($($ty:ty => $variant:ident),*) => {$(
        impl<'m> Stored<'m> for $ty {
            #[inline]
            fn from_slot(slot: Slot<'m>, _: &Store) -> Option<Self> {
                if let Slot::$variant(value) = slot { Self::try_from(value).ok() } else { None }
            }

            #[inline]
            fn into_slot(self, _: &Store) -> Slot<'m> {
                Slot::$variant(self.into())
            }

            fn blank() -> Option<Self> {
                Some(Self::default())
            }
        }
    )*};
}

plain!(bool => Boolean, i8 => Integer, i16 => Integer, i32 => Integer, i64 => Integer, f64 => Real, &'m str => String);

impl<'m, T: Object> Stored<'m> for T {
    #[inline]
    fn from_slot(slot: Slot<'m>, store: &Store) -> Option<T> {
        slot.object().map(|id| T::wrap(store.handle(id)))
    }

    #[track_caller]
    fn into_slot(self, store: &Store) -> Slot<'m> {
        Slot::Object(store.checked(self))
    }
}
