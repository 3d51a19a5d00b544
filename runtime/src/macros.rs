//! The macros that users call. Each hands its tokens, and the path of this crate, to the procedural one.

/// Declares a metamodel, as a module with a `Model` type and a handle type for each class.
///
/// ```
/// use backchain::prelude::*;
///
/// metamodel! {
///     pub mod library = "http://example.org/library" {
///         class Shelf { contains books: Book[*] opposite shelf }
///         class Book { title: String, pages: Integer = 100, shelf: Shelf[0..1] opposite books }
///         inv Book::hasPages: self.pages > 0;
///     }
/// }
///
/// let mut model = library::Model::new();
/// let (shelf, book) = (library::Shelf::new(&mut model), library::Book::new(&mut model));
/// book.set_title(&mut model, "Emma");
/// shelf.add_books(&mut model, book);
/// assert_eq!((book.shelf(&model), book.pages(&model)), (Some(shelf), 100));
/// ```
///
/// `metamodel!(pub mod name = include "file.ecore")` reads one instead, relative to `Cargo.toml`.
#[macro_export]
macro_rules! metamodel {
    ($($tokens:tt)*) => { $crate::__private::expand! { $crate metamodel [] { $($tokens)* } } };
}

/// Declares a [`Transformation`](crate::Transformation), by its rules or from an `.atl` file.
///
/// ```
/// use backchain::prelude::*;
///
/// metamodel!(mod points { class Point { x: Integer } });
/// metamodel!(mod marks { class Mark { label: String } });
///
/// transformation! {
///     Label: points -> marks {
///         rule Positive { from p: Point (p.x > 0) to m: Mark (label <- "x = " + p.x.toString()) }
///     }
/// }
///
/// let mut input = points::Model::new();
/// points::Point::new(&mut input).set_x(&mut input, 7);
/// let output = Label::run(&input)?.model;
/// assert_eq!(marks::Mark::all(&output).map(|mark| mark.label(&output)).collect::<Vec<_>>(), ["x = 7"]);
/// # Ok::<(), backchain::Error>(())
/// ```
#[macro_export]
macro_rules! transformation {
    ($($tokens:tt)*) => { $crate::__private::expand! { $crate transformation [] { $($tokens)* } } };
}

/// Declares a [`Transformation`](crate::Transformation) that is several in a row, as in
/// `chain!(pub Pipeline = First >> Second)`. It compiles only if each step reads what the one before makes.
#[macro_export]
macro_rules! chain {
    ($($tokens:tt)*) => { $crate::__private::expand! { $crate chain [] { $($tokens)* } } };
}

/// Compiles OCL on a metamodel: a [`Constraint`](crate::Constraint) if it is Boolean, and else a
/// [`Term`](crate::Term). With `source -> target:` it is a [`Relation`](crate::Relation).
///
/// ```
/// use backchain::prelude::*;
///
/// metamodel!(mod points { class Point { x: Integer } });
///
/// let all_positive = ocl!(points: Point.allInstances()->forAll(p | p.x > 0));
/// assert!(all_positive.holds(&points::Model::new()));
/// ```
#[macro_export]
macro_rules! ocl {
    ($($tokens:tt)*) => { $crate::__private::expand! { $crate ocl [] { $($tokens)* } } };
}
