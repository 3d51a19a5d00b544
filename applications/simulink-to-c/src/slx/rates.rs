//! Says at which steps each block runs. One step of the code is the greatest time that divides all the sample times.

use super::net::Fault;
use super::settings::Settings;
use super::sheet::{Block, NOTHING, Sheet, System, THROUGH};

/// Times are compared in nanoseconds.
const PER_SECOND: f64 = 1e9;

/// The blocks with no input whose output changes.
const TIMED: [&str; 10] = [
    "Inport",
    "DigitalClock",
    "DiscretePulseGenerator",
    "FromFile",
    "FromWorkspace",
    "Playback",
    "RandomNumber",
    "Sin",
    "Step",
    "UniformRandomNumber",
];

/// The length of a step.
pub enum Step<'x> {
    Seconds(f64),
    /// An expression with unknown names, with the settings that it is in.
    Named(&'x str, &'x Settings<'x>),
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
enum Time<'x> {
    Inherited,
    /// At every step.
    Continuous,
    Seconds(f64),
    Named(&'x str),
}

/// What is known of a block's period, in steps.
#[derive(Clone, Copy, PartialEq)]
enum Period {
    Constant,
    Steps(u64),
    /// Simulink may take it from the blocks that come later.
    Open,
}

pub struct Rates<'x> {
    pub step: Step<'x>,
    /// For each block: its period, and whether it declares that. Empty if all have one.
    periods: Vec<(Period, bool)>,
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn nanoseconds(seconds: f64) -> Option<u64> {
    let scaled = seconds * PER_SECOND;
    ((0.0..1e18).contains(&scaled) && (scaled - scaled.round()).abs() <= scaled * 1e-12)
        .then_some(scaled.round() as u64)
}

/// The period, the width and the delay of a pulse that is given in seconds, in its longest step; and that step.
pub fn pulse(settings: &Settings<'_>) -> Result<([f64; 3], f64), String> {
    let period = settings.scalar("Period")?;
    let time = |name, seconds| {
        nanoseconds(seconds)
            .filter(|time| *time > 0 || name != "Period")
            .ok_or_else(|| settings.unsupported(name))
    };
    let width = period * settings.scalar("PulseWidth")? / 100.0;
    let times = [
        time("Period", period)?,
        time("PulseWidth", width)?,
        time("PhaseDelay", settings.scalar("PhaseDelay")?)?,
    ];
    let step = times.into_iter().fold(0, gcd);
    Ok((times.map(|time| (time / step) as f64), step as f64 / PER_SECOND))
}

fn time<'x>(text: &'x str, settings: &Settings<'_>) -> Time<'x> {
    match settings.evaluate(text).as_ref().map(|array| &array.numbers[..]) {
        _ if text.is_empty() => Time::Inherited,
        Some([0.0] | [0.0, 0.0 | 1.0]) => Time::Continuous,
        Some([period] | [period, 0.0]) if period.is_finite() && *period > 0.0 => Time::Seconds(*period),
        Some([_] | [_, 0.0]) => Time::Inherited,
        _ => Time::Named(text),
    }
}

fn declared<'x>(block: &Block<'x>) -> Time<'x> {
    let settings = &block.settings;
    let name = match &*block.kind {
        _ if block.refusal.is_some() => return Time::Inherited,
        NOTHING | THROUGH | "TriggerPort" => return Time::Inherited,
        "Clock" | "simulink/Sources/Ramp" => return Time::Continuous,
        "Memory" if settings.text("InheritSampleTime") == "off" => return Time::Continuous,
        "DiscretePulseGenerator" if settings.text("PulseType") == "Time based" => {
            return pulse(settings).map_or(Time::Inherited, |(_, step)| Time::Seconds(step));
        }
        "SubSystem" if settings.text("TreatAsAtomicUnit") != "on" => return Time::Inherited,
        "SubSystem" => "SystemSampleTime",
        "RateTransition" if settings.text("OutPortSampleTimeOpt") != "Inherit" => "OutPortSampleTime",
        "simulink/Sources/Repeating Sequence Stair" => "tsamp",
        _ => "SampleTime",
    };
    time(settings.text(name), settings)
}

/// The fixed step of each model's solver, after the Model block that refers to it. That of the whole is after the first block.
fn solvers<'x>(sheet: &Sheet<'x>) -> Vec<(usize, Time<'x>)> {
    let models = sheet.systems.iter().enumerate().filter(|(index, system)| system.model == *index);
    let step = |(index, model): (usize, &System<'x>)| {
        // A model's first block is in its root, and so sees the variables that the solver does.
        let first =
            sheet.blocks.get(model.block.map_or(0, |holder| holder + 1)).filter(|it| it.system == index)?;
        Some((model.block.unwrap_or(0), time(model.configuration.fixed_step?, &first.settings)))
    };
    models.filter_map(step).collect()
}

/// Gives each block that declares no period the greatest that divides those of its inputs.
fn inherit(sheet: &Sheet<'_>, periods: &mut [(Period, bool)]) {
    let mut readers = vec![Vec::new(); periods.len()];
    for (index, block) in sheet.blocks.iter().enumerate().filter(|(index, _)| !periods[*index].1) {
        block.inputs.values().for_each(|link| readers[link.block].push(index));
    }
    let mut changed = Vec::from_iter(0..periods.len());
    while let Some(source) = changed.pop() {
        for &reader in &readers[source] {
            let joined = match (periods[source].0, periods[reader].0) {
                (Period::Steps(a), Period::Steps(b)) => Period::Steps(gcd(a, b)),
                (Period::Constant, other) | (other, Period::Constant) => other,
                _ => Period::Open,
            };
            changed.extend((std::mem::replace(&mut periods[reader].0, joined) != joined).then_some(reader));
        }
    }
}

/// The blocks before which Simulink may insert a transition that delays. One to a slower rate only holds, as the block does.
fn hidden_delays(sheet: &Sheet<'_>, periods: &[(Period, bool)]) -> Vec<Fault> {
    let is_delayed = |source: usize, reader: usize| match (periods[source].0, periods[reader].0) {
        (Period::Steps(from), Period::Steps(to)) => to % from != 0,
        (Period::Steps(from), Period::Open) => from > 1,
        _ => false,
    };
    let message = "Simulink may insert a rate transition that delays its input, which is unsupported; \
        put a Unit Delay of the slower rate there, and turn AutoInsertRateTranBlk off";
    let readers = (0..periods.len()).filter(|&reader| {
        sheet.configuration(reader).inserts_transitions
            && sheet.blocks[reader].inputs.values().any(|link| is_delayed(link.block, reader))
    });
    readers.map(|reader| (reader, message.into())).collect()
}

impl<'x> Rates<'x> {
    /// With the sample times that are unsupported.
    pub fn of(sheet: &'x Sheet<'x>) -> (Rates<'x>, Vec<Fault>) {
        let mut times = Vec::from_iter(sheet.blocks.iter().map(declared));
        let solvers = solvers(sheet);
        let stated = times.iter().copied().enumerate().chain(solvers.iter().copied());
        let stated =
            Vec::from_iter(stated.filter(|(_, time)| matches!(time, Time::Seconds(_) | Time::Named(_))));
        let single = |step| Rates { step, periods: Vec::new() };
        match stated.first() {
            None => return (single(Step::Unknown), Vec::new()),
            Some((_, first)) if stated.iter().any(|(_, time)| time != first) => {}
            Some(&(index, Time::Named(text))) => {
                return (single(Step::Named(text, &sheet.blocks[index].settings)), Vec::new());
            }
            Some(&(_, Time::Seconds(seconds))) => return (single(Step::Seconds(seconds)), Vec::new()),
            Some(_) => {}
        }
        let length = |time| if let Time::Seconds(seconds) = time { nanoseconds(seconds) } else { None };
        let message = "among several sample times, each must be a known number of nanoseconds with no offset";
        let faults = Vec::from_iter(
            stated
                .iter()
                .filter(|(_, time)| length(*time).is_none())
                .map(|(index, _)| (*index, message.into())),
        );
        if !faults.is_empty() {
            return (single(Step::Unknown), faults);
        }
        let step = stated.iter().filter_map(|(_, time)| length(*time)).fold(0, gcd);
        let mut periods = Vec::new();
        for (index, block) in sheet.blocks.iter().enumerate() {
            if let (Time::Inherited, Some(holder)) = (times[index], sheet.systems[block.system].block) {
                times[index] = times[holder];
            }
            let is_timed =
                TIMED.contains(&&*block.kind) && block.inputs.is_empty() || block.kind == "RateTransition";
            periods.push(match times[index] {
                Time::Inherited => (if is_timed { Period::Open } else { Period::Constant }, false),
                time => (Period::Steps(length(time).map_or(1, |length| length / step)), true),
            });
        }
        inherit(sheet, &mut periods);
        let mut faults = hidden_delays(sheet, &periods);
        let message = "among several sample times, a model with a fixed step of its own is unsupported";
        let referred = solvers.iter().skip(usize::from(sheet.systems[0].configuration.fixed_step.is_some()));
        faults.extend(referred.map(|(block, _)| (*block, message.into())));
        (Rates { step: Step::Seconds(step as f64 / PER_SECOND), periods }, faults)
    }

    /// How many steps lie between two runs of a block.
    pub fn period(&self, block: usize) -> Result<u64, String> {
        match self.periods.get(block) {
            None => Ok(1),
            Some((Period::Steps(steps), _)) => Ok(*steps),
            _ => {
                Err("the model has several sample times, and this block's cannot be told from its inputs"
                    .into())
            }
        }
    }

    /// The seconds of a step, if the model has several sample times.
    pub fn common_step(&self) -> Option<f64> {
        if let (Step::Seconds(step), [_, ..]) = (&self.step, &self.periods[..]) { Some(*step) } else { None }
    }

    pub fn is_declared(&self, block: usize) -> bool {
        self.periods.get(block).is_some_and(|(_, is_declared)| *is_declared)
    }
}
