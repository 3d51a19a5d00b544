//! The macros that declare what the solver is asked.

/// Declares a [`Contract`](crate::Contract). Each condition is OCL, or a graph pattern. The
/// postcondition may speak of the source too, and the precondition may be left out.
///
/// ```
/// use backchain::prelude::*;
///
/// metamodel!(mod points { class Point { x: Integer } });
/// metamodel!(mod marks { class Mark { y: Integer } });
/// transformation!(Mirror: points -> marks { rule R { from p: Point to m: Mark (y <- -p.x) } });
///
/// let negative = contract!(points -> marks {
///     pre { Point.allInstances()->forAll(p | p.x > 0) }
///     post { Mark.allInstances()->forAll(m | m.y < 0) }
/// });
/// assert!(Mirror::prove(&negative)?.is_proved());
/// # Ok::<(), backchain::Error>(())
/// ```
#[macro_export]
macro_rules! contract {
    ($($source:ident)::+ -> $($target:ident)::+ { pre { $($pre:tt)* } post { $($post:tt)* } }) => {
        $crate::Contract::new(&$crate::ocl!($($source)::+: $($pre)*), &$crate::ocl!($($source)::+ -> $($target)::+: $($post)*))
    };
    ($($source:ident)::+ -> $($target:ident)::+ { post { $($post:tt)* } }) => {
        $crate::Contract::always(&$crate::ocl!($($source)::+ -> $($target)::+: $($post)*))
    };
}

/// Declares a [`Tract`](crate::Tract), as named constraints on the `source`, the `target` or `both`.
///
/// ```
/// use backchain::prelude::*;
///
/// metamodel!(mod points { class Point { x: Integer } });
/// metamodel!(mod marks { class Mark { y: Integer } });
///
/// let tract = tract!(points -> marks {
///     source positive { Point.allInstances()->forAll(p | p.x > 0) }
///     both doubled { Mark.allInstances().y = Point.allInstances()->collect(p | 2 * p.x) }
/// });
/// let mut source = points::Model::new();
/// points::Point::new(&mut source).set_x(&mut source, 4);
/// let target = &tract.targets_for(source, 1)?.others[0];
/// assert_eq!(marks::Mark::all(target).map(|mark| mark.y(target)).collect::<Vec<_>>(), [8]);
/// # Ok::<(), backchain::Error>(())
/// ```
#[macro_export]
macro_rules! tract {
    ($($source:ident)::+ -> $($target:ident)::+ { $($constraints:tt)* }) => {
        $crate::tract!(@all [$($source)::+] [$($target)::+] $($constraints)*)
    };
    (@all $source:tt $target:tt $($side:ident $name:ident $body:tt)*) => {
        $crate::Tract::default()$(.$side(::core::stringify!($name), $crate::tract!(@$side $source $target $body)))*
    };
    (@source [$($source:tt)*] $target:tt { $($body:tt)* }) => { $crate::ocl!($($source)*: $($body)*) };
    (@target $source:tt [$($target:tt)*] { $($body:tt)* }) => { $crate::ocl!($($target)*: $($body)*) };
    (@both [$($source:tt)*] [$($target:tt)*] { $($body:tt)* }) => { $crate::ocl!($($source)* -> $($target)*: $($body)*) };
}

/// Declares a partial model as a graph pattern, and gives the [`Constraint`](crate::Constraint) that
/// a model has it. Its objects are all different, and may be of abstract classes.
///
/// ```
/// use backchain::prelude::*;
///
/// metamodel!(mod trees { class Node { name: String, contains children: Node[*] } });
///
/// let model = find(&partial!(trees: a: Node (name = "a") -children-> b: Node, c: Node (name = "c"))).one()?;
/// assert_eq!(model.len(), 3);
/// # Ok::<(), backchain::Error>(())
/// ```
#[macro_export]
macro_rules! partial {
    ($($metamodel:ident)::+ : $($pattern:tt)*) => { $crate::ocl!($($metamodel)::+: exists { $($pattern)* }) };
}
