//! Defines each block of a file in terms of the few that a diagram has.

mod arithmetic;
mod conditional;
mod discrete;
mod formula;
mod functions;
mod library;
mod logic;
mod noise;
mod ports;
mod recordings;
mod routing;
mod site;
mod sources;
mod tables;
mod timing;

use super::lines::lacks;
use super::net::{Fault, Net, Op, Signal};
use super::rates::Rates;
use super::sheet::{NOTHING, Sheet, THROUGH};
use site::{Shared, Site};
use std::rc::Rc;

/// What went wrong, and what is doubtful.
pub struct Defined {
    pub refusals: Vec<Fault>,
    pub warnings: Vec<Fault>,
}

/// The output of a block that has one.
fn output<'n>(site: &Site<'n>) -> Result<Signal<'n>, String> {
    match &*site.block.kind {
        _ if site.block_type == "Reference" => library::block(site),
        "Inport" => ports::inport(site),
        "Goto" | "From" | "InportShadow" => Ok(site.input(0)),
        "SignalConversion" | "ZeroOrderHold" => Ok(site.copy()),
        "SignalSpecification" => ports::specification(site),
        "RateTransition" => discrete::rate_transition(site),

        "Constant" => sources::constant(site),
        "Ground" => Ok(site.ground()),
        "Clock" | "DigitalClock" => site.time(),
        "Step" => sources::step(site),
        "Sin" => sources::sine(site),
        "DiscretePulseGenerator" => sources::pulse(site),
        "FromWorkspace" => recordings::from_workspace(site),
        "FromFile" => recordings::from_file(site),
        "RandomNumber" => noise::normal(site),
        "UniformRandomNumber" => noise::uniform(site),

        "Sum" => arithmetic::sum(site),
        "Product" => arithmetic::product(site),
        "DotProduct" => arithmetic::dot_product(site),
        "Gain" => arithmetic::gain(site),
        "Bias" => arithmetic::bias(site),
        "Abs" => arithmetic::abs(site),
        "UnaryMinus" => site.computed(-site.input(0)),
        "DataTypeConversion" => arithmetic::conversion(site),
        "Saturate" => arithmetic::saturation(site),
        "DeadZone" => arithmetic::dead_zone(site),

        "Math" => functions::math(site),
        "Sqrt" => functions::root(site),
        "Rounding" => functions::rounding(site),
        "Signum" => Ok(functions::signum(site)),
        "MinMax" => functions::extremum(site),
        "Quantizer" => functions::quantizer(site),
        "Polyval" => functions::polynomial(site),
        "Fcn" => functions::expression(site),
        "Lookup" | "Lookup2D" | "Lookup_n-D" => tables::lookup(site),

        "RelationalOperator" => logic::relation(site),
        "Logic" => logic::connective(site),
        "Switch" => logic::switch(site),
        "ManualSwitch" => logic::manual_switch(site, "CurrentSetting"),
        "MultiPortSwitch" => logic::multiport_switch(site),

        "Mux" => routing::mux(site),
        "Concatenate" => routing::concatenate(site),
        "Selector" => routing::selector(site),
        "Assignment" => routing::assignment(site),
        "Reshape" => routing::reshape(site),
        "BusCreator" => routing::bus(site),
        "BusAssignment" => Ok(routing::bus_assignment(site)),

        "UnitDelay" | "Memory" => discrete::unit_delay(site),
        "InitialCondition" => discrete::initial_condition(site),
        "Delay" => discrete::delay(site),
        "DiscreteIntegrator" => discrete::integrator(site),
        "DiscreteTransferFcn" | "DiscreteFilter" | "DiscreteFir" => discrete::filter(site),
        "DiscreteStateSpace" => discrete::state_space(site),
        "Relay" => discrete::relay(site),
        "Merge" => conditional::merge(site),
        other => Err(format!("blocks of the type {other} are unsupported")),
    }
}

fn outputs<'n>(site: &Site<'n>) -> Result<Vec<Signal<'n>>, String> {
    let outputs = match &*site.block.kind {
        NOTHING | "SubSystem" | "ModelReference" | "GotoTagVisibility" => return Ok(Vec::new()),
        THROUGH => return Ok(site.inputs(site.block.inputs.len().max(1))),
        "Outport" => return ports::outport(site),
        "EnablePort" | "ActionPort" | "TriggerPort" => return conditional::control_output(site),
        "ForIterator" => return sources::iteration(site),
        "Playback" => recordings::playback(site)?,
        "Demux" => routing::demux(site)?,
        "BusSelector" => routing::bus_selector(site)?,
        "Trigonometry" => functions::trigonometry(site)?,
        "If" => conditional::branches(site)?,
        "SwitchCase" => conditional::cases(site)?,
        _ => vec![output(site)?],
    };
    outputs.into_iter().map(|output| site.held(output)).collect()
}

/// Adds a block's nodes, and gives its outputs to the lines that start there.
fn place<'n>(site: &Site<'n>, wires: &[(usize, Signal<'n>)]) -> Result<(), String> {
    site.block.refusal.clone().map_or_else(|| site.net.has_room(), Err)?;
    let outputs = outputs(site)?;
    if let Some(port) = site.unread_input() {
        return Err(lacks(&format!("in:{}", port + 1)));
    }
    outputs.iter().for_each(|output| _ = output.then(Op::Wire, &[]).kept());
    wires.iter().try_for_each(|(port, wire)| {
        outputs
            .get(*port)
            .map(|output| wire.connect(*output))
            .ok_or_else(|| lacks(&format!("out:{}", port + 1)))
    })
}

pub fn define<'n>(net: &'n Net, sheet: &'n Sheet<'n>, rates: &'n Rates<'n>) -> Defined {
    let (shared, mut refusals) = (&Rc::new(Shared::new(net, sheet, rates)), Vec::new());
    for system in 0..sheet.systems.len() {
        let condition = conditional::condition(shared, system).unwrap_or_else(|refusal| {
            refusals.push(refusal);
            None
        });
        shared.conditions.borrow_mut().push(condition);
    }
    for (index, block) in sheet.blocks.iter().enumerate() {
        let placed = place(&Site::new(shared, index, block.system), &shared.wires[index]);
        refusals.extend(placed.err().map(|message| (index, message)));
    }
    Defined { refusals, warnings: shared.warnings.take() }
}
