//! Writes the nodes that a file needs as a diagram.

use super::infer;
use super::node::{Fault, Graph, Node, Op, Typing};
use super::routes::Shape;
use crate::diagram::{self as d, Block, Converting, Element, Model, Type};
use crate::slx::arrays::Array;
use backchain::prelude::*;

/// Where the blocks of a file are.
pub struct Layout<'l> {
    pub name: &'l str,
    /// Each system but the first, which is the diagram, with its name and the index of the one around it.
    pub subsystems: Vec<(&'l str, usize)>,
    /// Each block's name, its system, and its number if it is a port.
    pub blocks: Vec<(&'l str, usize, Option<usize>)>,
}

/// In the diagram, a row is the same vector as a column.
fn size(shape: Shape) -> (i64, i64) {
    let Shape { rows, columns, .. } = shape.flattened();
    (rows as i64, columns as i64)
}

/// The model has no infinity, and lets the greatest real stand for it.
fn finite(number: f64) -> f64 {
    number.clamp(f64::MIN, f64::MAX)
}

/// A new object of a class, after each setter has been given its value.
macro_rules! made {
    ($model:ident, $class:ident $(, $setter:ident($value:expr))*) => {{
        let object = d::$class::new($model);
        $(let value = $value; object.$setter($model, value);)*
        object
    }};
}

fn parameter(model: &mut Model, array: &Array) -> d::Parameter {
    let (rows, columns) = size(Shape::of(array));
    let parameter = made!(model, Parameter, set_rows(rows), set_columns(columns));
    for &number in &array.numbers {
        let number = made!(model, Number, set_value(finite(number)));
        parameter.add_numbers(model, number);
    }
    parameter
}

fn of_its_class(m: &mut Model, node: &Node) -> Option<Block> {
    let (rows, columns) = match node.op {
        Op::Inport(declared) | Op::Outport(declared) => declared.map_or((0, 0), size),
        _ => size(node.shape),
    };
    Some(match &node.op {
        Op::Inport(_) => made!(m, Inport, set_rows(rows), set_columns(columns)).into(),
        Op::Outport(_) => made!(m, Outport, set_rows(rows), set_columns(columns)).into(),
        Op::Route(_) => made!(m, Selection, set_rows(rows), set_columns(columns)).into(),
        Op::Constant(array, _) => made!(m, Constant, set_value(parameter(m, array))).into(),
        Op::Tunable(_) => made!(m, Tunable).into(),
        Op::Delay(array) => made!(m, UnitDelay, set_initial(parameter(m, array))).into(),
        Op::Saturate(lower, upper) => {
            made!(m, Saturate, set_lower(parameter(m, lower)), set_upper(parameter(m, upper))).into()
        }
        Op::Gain(array) => made!(m, Gain, set_gain(parameter(m, array))).into(),
        Op::Bias(array) => made!(m, Bias, set_bias(parameter(m, array))).into(),
        Op::Sum(_) => made!(m, Sum).into(),
        Op::Product(_) => made!(m, Product).into(),
        Op::UnaryMinus => made!(m, UnaryMinus).into(),
        Op::Conversion => made!(m, Conversion).into(),
        Op::Abs => made!(m, Abs).into(),
        Op::Switch(criterion, threshold) => {
            made!(m, Switch, set_criterion(*criterion), set_threshold(finite(*threshold))).into()
        }
        Op::Relation(relation) => made!(m, RelationalOperator, set_relation(*relation)).into(),
        Op::Logic(connective, negated) => {
            made!(m, Logic, set_connective(*connective), set_negated(*negated)).into()
        }
        Op::Function(routine) => made!(m, Function, set_routine(*routine)).into(),
        Op::Lookup => made!(m, Lookup).into(),
        _ => return None,
    })
}

fn block(model: &mut Model, node: &Node) -> Option<Block> {
    let block = of_its_class(model, node)?;
    let converting = block.cast::<Converting>(model);
    if let Some(converting) = converting {
        converting.set_saturates(model, node.saturates);
        converting.set_like_first(model, node.typing == Typing::First);
    }
    let inherits = node.typing == Typing::Widest || node.typing == Typing::First && converting.is_some();
    block.set_type(model, node.ty.filter(|_| !inherits).unwrap_or(Type::Inherit));
    Some(block)
}

/// The nodes that are kept, or that such a node reads: the tunable parameters by name, and then the rest.
fn needed(graph: &Graph) -> Vec<usize> {
    let all = 0..graph.nodes.len();
    let (mut is_needed, mut next) =
        (vec![false; all.len()], Vec::from_iter(all.clone().filter(|id| graph.nodes[*id].is_kept)));
    while let Some(id) = next.pop() {
        if !std::mem::replace(&mut is_needed[id], true) {
            next.extend(&graph.nodes[id].inputs);
        }
    }
    let mut needed = Vec::from_iter(all.filter(|id| is_needed[*id]));
    needed.sort_by_key(|id| if let Op::Tunable(name) = &graph.nodes[*id].op { Ok(name) } else { Err(()) });
    needed
}

fn connect(
    model: &mut Model,
    graph: &Graph,
    node: &Node,
    block: Block,
    blocks: &[Option<Block>],
) -> Result<(), String> {
    let shapes = infer::shapes(graph, node);
    let picks = match &node.op {
        Op::Route(route) => route.apply(&shapes)?.1,
        _ => (0..shapes.len()).map(|port| (port, 0)).collect(),
    };
    for (port, element) in picks {
        let source = blocks[graph.behind(node.inputs[port])].ok_or("it is in an algebraic loop")?;
        let is_inverted = matches!(&node.op, Op::Sum(signs) | Op::Product(signs) if signs[port]);
        let (element, (_, columns)) = (element as i64, size(shapes[port]));
        let input = made!(
            model,
            Input,
            set_source(source),
            set_inverted(is_inverted),
            set_row(element / columns),
            set_column(element % columns)
        );
        block.add_inputs(model, input);
    }
    Ok(())
}

pub fn emit(graph: &Graph, layout: &Layout<'_>) -> Result<Model, Fault> {
    let mut whole = Model::new();
    let model = &mut whole;
    let diagram = made!(model, Diagram, set_name(layout.name));
    let (mut blocks, mut made) = (vec![None; graph.nodes.len()], Vec::new());
    for id in needed(graph) {
        blocks[id] = block(model, &graph.nodes[id]);
        made.extend(blocks[id].map(|block| (&graph.nodes[id], block)));
    }
    // Each element, after its system and its place there. Ports come last, by number.
    let mut elements: Vec<(usize, _, Element)> = Vec::new();
    for (number, &(node, block)) in (1..).zip(&made) {
        let (name, system, port) = match &node.op {
            Op::Tunable(name) => (&**name, 0, None),
            // An input that stands for a recorded signal comes after the model's own.
            Op::Inport(_) if layout.blocks[node.origin].2.is_none() && node.inputs.is_empty() => {
                (layout.blocks[node.origin].0, 0, Some(usize::MAX))
            }
            _ => layout.blocks[node.origin],
        };
        block.set_name(model, name);
        block.set_number(model, number);
        connect(model, graph, node, block, &blocks).map_err(|message| (node.origin, message))?;
        let is_port = matches!(node.op, Op::Inport(_) | Op::Outport(_));
        elements.push((system, is_port.then_some((matches!(node.op, Op::Outport(_)), port)), block.into()));
    }
    let subsystems =
        Vec::from_iter(layout.subsystems.iter().map(|(name, _)| made!(model, SubSystem, set_name(*name))));
    elements.extend(
        layout
            .subsystems
            .iter()
            .zip(&subsystems)
            .map(|((_, outer), subsystem)| (*outer, None, (*subsystem).into())),
    );
    elements.sort_by_key(|(_, place, _)| *place);
    for (system, _, element) in elements {
        match system.checked_sub(1) {
            None => diagram.add_elements(model, element),
            Some(index) => {
                subsystems[index].add_elements(model, element).map_err(|cause| (0, cause.to_string()))?
            }
        }
    }
    Ok(whole)
}
