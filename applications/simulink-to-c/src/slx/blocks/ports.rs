//! Inport, Outport and SignalSpecification.

use super::conditional;
use super::site::Site;
use crate::diagram::Type;
use crate::slx::net::{Op, Route, Shape, Signal, Typing};
use crate::slx::settings::natural;

/// The dimensions that some sizes give, unless they are inherited. `None` if they are unsupported.
pub fn shape(sizes: &[f64]) -> Option<Option<Shape>> {
    let size = |size| natural(size).filter(|size| *size > 0);
    match *sizes {
        [-1.0] => Some(None),
        [length] => Some(Some(Shape::vector(size(length)?))),
        [rows, columns] => Some(Some(Shape::matrix(size(rows)?, size(columns)?))),
        _ => None,
    }
}

/// The same for a parameter.
pub fn dimensions(site: &Site<'_>, name: &str) -> Result<Option<Shape>, String> {
    shape(&site.array(name)?.numbers).ok_or_else(|| site.unsupported(name))
}

/// A port with an input, which should have the type and the dimensions that the port declares.
fn passing<'n>(
    site: &Site<'n>,
    op: fn(Option<Shape>) -> Op,
    input: Signal<'n>,
) -> Result<Signal<'n>, String> {
    let shape = dimensions(site, "PortDimensions")?;
    let port = shape.map_or(input, |shape| input.wished(shape)).then(op(shape), &[]);
    if !site.text("OutDataTypeStr").starts_with("Bus:")
        && let Some(ty) = site.declared_type()?
    {
        site.net.agree(&[port.of_type(ty), input]);
    }
    Ok(port)
}

/// A bus element port of a subsystem that has a whole signal is like any other. One of the model declares a bus.
fn plain(site: &Site<'_>) -> Result<(), String> {
    (!site.is_bus_element_port() || site.block.system > 0)
        .then_some(())
        .ok_or("a bus element port of the model is unsupported".into())
}

/// An input of the code, with the type and the dimensions that a block declares.
pub fn argument<'n>(site: &Site<'n>, ty: Option<Type>, shape: Option<Shape>) -> Result<Signal<'n>, String> {
    if ty.is_none() && site.configuration().prefers_single {
        return Err("where an underspecified type is `single`, an input needs an OutDataTypeStr".into());
    } else if ty.is_none() && !site.block.objects.is_empty() {
        site.warn("its signal object is not read, and may have another type; give it an OutDataTypeStr");
    }
    Ok(site.net.add(Op::Inport(shape), &[]).typed(ty.map_or(Typing::Open, Typing::Is)).kept())
}

pub fn inport<'n>(site: &Site<'n>) -> Result<Signal<'n>, String> {
    plain(site)?;
    if site.block.system == 0 {
        return argument(site, site.declared_type()?, dimensions(site, "PortDimensions")?);
    }
    let port = passing(site, Op::Inport, site.input(0))?;
    // An output of a conditional subsystem inherits no initial value from outside it.
    let is_conditional = site.shared.sheet.systems[site.block.system].is_conditional();
    Ok(if is_conditional { port.starting_at(site.net.number(0.0)) } else { port })
}

pub fn outport<'n>(site: &Site<'n>) -> Result<Vec<Signal<'n>>, String> {
    plain(site)?;
    let mut value = site.input(0);
    if let Some(condition) = site.condition.filter(|_| site.shared.sheet.is_conditional_output(site.index)) {
        value = conditional::output(site, condition, value)?;
    }
    let port = passing(site, Op::Outport, site.held(value)?)?.kept();
    Ok(Vec::from_iter((site.block.system > 0).then_some(port)))
}

/// It asks the same of its input as a port does.
pub fn specification<'n>(site: &Site<'n>) -> Result<Signal<'n>, String> {
    let (u, shape) = (site.input(0), dimensions(site, "Dimensions")?);
    let copy = u.wished(shape.unwrap_or(Shape::SCALAR)).route(Route::Copy(shape));
    site.declared_type()?.into_iter().for_each(|ty| site.net.agree(&[copy.of_type(ty), u]));
    Ok(copy)
}
