//! Rust functions that OCL can call.

use crate::evaluate::{Cx, Val};
use crate::{Failure, FailureKind, Value};
use backchain_lang::core::{Kind, WRITE_TO};
use hashbrown::HashMap;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

type Function = Arc<dyn Fn(&[Value]) -> Value + Send + Sync>;

static REGISTERED: LazyLock<RwLock<HashMap<String, Function>>> = LazyLock::new(RwLock::default);

/// Makes a Rust function the body of every `extern def` with this name.
///
/// It must be pure: it may be called any number of times, on any thread. An argument that does not
/// suit its parameter, such as `null` for one that is no `Option`, makes the call `invalid`.
pub fn register<Arguments>(name: &str, function: impl RustHelper<Arguments>) {
    let function: Function = Arc::new(move |arguments| function.call(arguments).unwrap_or(Value::Invalid));
    REGISTERED.write().unwrap_or_else(PoisonError::into_inner).insert(name.into(), function);
}

/// A Rust type that stands for some plain values of OCL.
pub trait Plain: Sized {
    /// The Rust value, if there is one.
    fn from_value(value: &Value) -> Option<Self>;

    /// The OCL value.
    fn into_value(self) -> Value;
}

macro_rules! plain {
    ($($ty:ty => $variant:ident $(| $other:ident)?),*) => {$(
        impl Plain for $ty {
            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    Value::$variant(value) => Some(value.to_owned()),
                    $(Value::$other(value) => Some(*value as $ty),)?
                    _ => None,
                }
            }

            fn into_value(self) -> Value {
                Value::$variant(self)
            }
        }
    )*};
}

plain!(bool => Boolean, i64 => Integer, f64 => Real | Integer, String => String);

/// `None` is `null`.
impl<T: Plain> Plain for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        if *value == Value::Null { Some(None) } else { T::from_value(value).map(Some) }
    }

    fn into_value(self) -> Value {
        self.map_or(Value::Null, T::into_value)
    }
}

/// It takes any collection, and gives a sequence.
impl<T: Plain> Plain for Vec<T> {
    fn from_value(value: &Value) -> Option<Self> {
        let Value::Collection(_, elements) = value else { return None };
        elements.iter().map(T::from_value).collect()
    }

    fn into_value(self) -> Value {
        Value::Collection(Kind::Sequence, self.into_iter().map(T::into_value).collect())
    }
}

impl Plain for Value {
    fn from_value(value: &Value) -> Option<Self> {
        Some(value.clone())
    }

    fn into_value(self) -> Value {
        self
    }
}

/// A function of up to six [plain](Plain) values that gives one.
pub trait RustHelper<Arguments>: Send + Sync + 'static {
    #[doc(hidden)]
    fn call(&self, arguments: &[Value]) -> Option<Value>;
}

macro_rules! helpers {
    ($(($($ty:ident $name:ident),*)),*) => {$(
        impl<Function, Out: Plain, $($ty: Plain),*> RustHelper<($($ty,)*)> for Function
        where
            Function: Fn($($ty),*) -> Out + Send + Sync + 'static,
        {
            fn call(&self, arguments: &[Value]) -> Option<Value> {
                let [$($name),*] = arguments else { return None };
                Some(self($($ty::from_value($name)?),*).into_value())
            }
        }
    )*};
}

helpers!((), (A a), (A a, B b), (A a, B b, C c), (A a, B b, C c, D d), (A a, B b, C c, D d, E e), (A a, B b, C c, D d, E e, F f));

impl<'a> Cx<'a> {
    fn write_to(&self, arguments: &[Val<'a>]) -> Val<'a> {
        match (arguments, &mut *self.files.borrow_mut()) {
            (&[Val::String(text), Val::String(path)], Some(files)) => files.push((path.into(), text.into())),
            (_, Some(_)) => return Val::Invalid,
            (_, None) => {
                let message = "this query calls `writeTo`, and only `Answer::of` gives what it writes";
                return self.stop(Failure::new(FailureKind::Setup, message));
            }
        }
        Val::Boolean(true)
    }

    pub(crate) fn native(&self, name: &str, arguments: &[Val<'a>]) -> Val<'a> {
        if name == WRITE_TO {
            return self.write_to(arguments);
        }
        let function = REGISTERED.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
        let Some(function) = function else {
            let message = format!(
                "cannot call the Rust helper `{name}`: only a Rust program that passes it to `backchain::register` can"
            );
            return self.stop(Failure::new(FailureKind::Setup, message));
        };
        self.borrowed(&function(&arguments.iter().map(|&argument| self.owned(argument)).collect::<Vec<_>>()))
    }
}
