//! Lookup tables of one and of two dimensions. They are computed in `double`.

use super::site::Site;
use crate::diagram::{Relation, Routine};
use crate::slx::arrays::Array;
use crate::slx::net::{Shape, Signal};

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// The value at the breakpoint below.
    Flat,
    /// Straight lines between the breakpoints, and the end values outside them.
    Clipped,
    /// The same, with the first and the last line extended.
    Extended,
}

/// Where an input is among the breakpoints.
struct Place<'n> {
    index: Signal<'n>,
    /// The share of the way to the next breakpoint, unless the table is flat.
    fraction: Option<Signal<'n>>,
    /// How far apart two neighbours are among the table's numbers.
    stride: f64,
}

/// The greatest index, up to `last`, of a point that is not above `u`; or else 0. It is found one bit at a time.
pub fn search<'n>(site: &Site<'n>, u: Signal<'n>, points: Signal<'n>, last: usize) -> Signal<'n> {
    let (net, bits) = (site.net, (0..usize::BITS - last.leading_zeros()).rev());
    let found = bits.fold(net.number(0.0), |index, bit| {
        let higher = index + net.number(f64::from(1 << bit));
        u.is(Relation::GreaterOrEqual, points.at(higher)).choose(higher, index)
    });
    found.call_with(Routine::Fmin, net.number(last as f64))
}

fn place<'n>(site: &Site<'n>, u: Signal<'n>, breakpoints: Array, method: Method, stride: usize) -> Place<'n> {
    let (net, last) = (site.net, breakpoints.numbers.len() - if method == Method::Flat { 1 } else { 2 });
    let (points, u) = (net.array(breakpoints).as_precise_as(u).double(), u.double());
    let index = search(site, u, points, last);
    let below = points.at(index);
    let fraction = (u - below) / (points.at(index + net.number(1.0)) - below);
    let fraction = match method {
        Method::Flat => None,
        Method::Clipped => Some(fraction.limited(net.number(0.0), net.number(1.0))),
        Method::Extended => Some(fraction),
    };
    Place { index, fraction, stride: stride as f64 }
}

/// Interpolates along the first dimension first.
fn interpolated<'n>(
    site: &Site<'n>,
    table: Signal<'n>,
    places: &[Place<'n>],
    corner: Signal<'n>,
) -> Signal<'n> {
    let Some((last, rest)) = places.split_last() else { return table.at(corner) };
    let below = interpolated(site, table, rest, corner);
    last.fraction.map_or(below, |fraction| {
        (interpolated(site, table, rest, corner + site.net.number(last.stride)) - below) * fraction + below
    })
}

fn method(site: &Site<'_>) -> Result<Method, String> {
    if site.block_type != "Lookup_n-D" {
        let methods = [
            ("Interpolation-Extrapolation", Method::Extended),
            ("Interpolation-Use End Values", Method::Clipped),
            ("Use Input Below", Method::Flat),
        ];
        return site.among("LookUpMeth", &methods);
    }
    match site.text("InterpMethod") {
        "Flat" | "None - Flat" => Ok(Method::Flat),
        "Linear" | "Linear point-slope" => site.among(
            "ExtrapMethod",
            &[("Linear", Method::Extended), ("Clip", Method::Clipped), ("None - Clip", Method::Clipped)],
        ),
        _ => Err(site.unsupported("InterpMethod")),
    }
}

pub fn lookup<'n>(site: &Site<'n>) -> Result<Signal<'n>, String> {
    let names = match site.block_type {
        "Lookup" => &["InputValues"][..],
        "Lookup2D" => &["RowIndex", "ColumnIndex"],
        _ => &["BreakpointsForDimension1", "BreakpointsForDimension2"]
            [..site.count("NumberOfTableDimensions", 2)?],
    };
    let values = site.either("OutputValues", "Table");
    let (method, table, inputs) = (method(site)?, site.array(values)?, site.inputs(names.len()));
    let (shape, mut places) = (Shape::of(&table).flattened(), Vec::new());
    for ((name, u), (size, stride)) in
        names.iter().zip(&inputs).zip([(shape.rows, shape.columns), (shape.columns, 1)])
    {
        let breakpoints = site.array(name)?;
        if !Shape::of(&breakpoints).is_vector() || !breakpoints.numbers.is_sorted_by(|a, b| a < b) {
            return Err(site.unsupported(name));
        } else if size < 2 || breakpoints.numbers.len() != size || shape.is_flat != (names.len() == 1) {
            return Err(
                "dimensions mismatch: its table must have two breakpoints or more, and a value for each"
                    .into(),
            );
        }
        places.push(place(site, u.real(), breakpoints, method, stride));
    }
    let corner = places[1..]
        .iter()
        .fold(places[0].index * site.net.number(places[0].stride), |sum, place| sum + place.index);
    let value =
        interpolated(site, site.net.array(Array { columns: 1, ..table }), &places, corner).fitted(inputs[0]);
    Ok(site.converted(value)?.real())
}
