//! The sources of recorded signals. One whose data is at hand plays it, and any other becomes an input of the code.

use super::site::Site;
use super::{ports, tables};
use crate::diagram::{Relation, Type};
use crate::slx::arrays::{Array, data_type};
use crate::slx::net::{Op, Route, Shape, Signal};
use crate::slx::settings::MAX_COUNT;
use crate::slx::stored::Stored;

/// The most signals that a block may play.
const MAX_SIGNALS: usize = 1024;

/// The times and the values of one scalar signal.
type Track = (Vec<f64>, Vec<f64>);

/// What a block gives after its last time.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Extrapolated,
    Zero,
    Held,
}

/// Computes as the code that Simulink makes does. Where a time is given twice, the signal jumps to its second value.
fn played<'n>(site: &Site<'n>, time: Signal<'n>, (times, values): Track) -> Result<Signal<'n>, String> {
    let (net, count, interpolates) = (site.net, times.len(), site.is_on("Interpolate")?);
    let endings = [
        ("Setting to zero", Ending::Zero),
        ("Holding final value", Ending::Held),
        ("Extrapolation", Ending::Extrapolated),
    ];
    let ending = site.among("OutputAfterFinalValue", &endings[..2 + usize::from(interpolates)])?;
    let is_finite = times.iter().chain(&values).all(|number| number.is_finite());
    if !(2..=MAX_COUNT).contains(&count) || count != values.len() || !is_finite {
        return Err(format!(
            "its data must have from 2 to {MAX_COUNT} finite times, and a finite value for each"
        ));
    } else if !times.is_sorted() || times.windows(3).any(|three| three[0] == three[2]) {
        return Err("its times must be in order, and none may be there more than twice".into());
    }
    let (start, end, last) = (times[0], times[count - 1], net.number(values[count - 1]));
    let [times, values] = [times, values].map(|numbers| net.array(Array { columns: 1, numbers, ty: None }));
    let index = tables::search(site, time, times, count - 1 - usize::from(interpolates));
    let value = if interpolates {
        let one = net.number(1.0);
        let [[t1, t2], [v1, v2]] = [times, values].map(|all| [all.at(index), all.at(index + one)]);
        let share = (t2 - time) / (t2 - t1);
        let line = v1.is(Relation::Equal, v2).choose(v1, share * v1 + (one - share) * v2);
        t1.is(Relation::Equal, t2).choose(time.is(Relation::Less, t1).choose(v1, v2), line)
    } else {
        time.compared(Relation::Less, start).choose(net.number(0.0), values.at(index))
    };
    Ok(match ending {
        Ending::Extrapolated => value,
        Ending::Zero => time.compared(Relation::Greater, end).choose(net.number(0.0), value),
        Ending::Held => time.compared(Relation::GreaterOrEqual, end).choose(last, value),
    })
}

/// The signals of a Signal Builder's active group, if they all start at 0 and end together.
fn active_group(data: &Stored) -> Option<Vec<Track>> {
    let (&[active], &[suite]) =
        (data.value.field("dataSetIdx")?.doubles()?, data.value.field("sbobj")?.objects()?)
    else {
        return None;
    };
    data.property(suite, "ActiveGroup")
        .is_none_or(|other| other.doubles() == Some(&[active]))
        .then_some(())?;
    let group = *data.property(suite, "Groups")?.objects()?.get((active as usize).checked_sub(1)?)?;
    let numbers = |signal, name| {
        Some(data.property(signal, name)?.doubles().filter(|all| all.len() <= MAX_COUNT)?.to_vec())
    };
    let track = |&signal: &usize| Some((numbers(signal, "XData")?, numbers(signal, "YData")?));
    let signals = data.property(group, "Signals")?.objects().filter(|all| all.len() <= MAX_SIGNALS)?;
    let tracks: Vec<Track> = signals.iter().map(track).collect::<Option<_>>()?;
    let end = tracks.first()?.0.last().copied();
    tracks
        .iter()
        .all(|(times, _)| times.first() == Some(&0.0) && times.last().copied() == end)
        .then_some(tracks)
}

/// A matrix has the times in its first column, and a signal in each other.
fn columns(matrix: Array) -> Option<Vec<Track>> {
    let is_plain =
        (2..=MAX_SIGNALS + 1).contains(&matrix.columns) && matrix.ty.is_none_or(|ty| ty == Type::Double);
    let column = |index| Vec::from_iter(matrix.numbers.iter().copied().skip(index).step_by(matrix.columns));
    is_plain.then(|| (1..matrix.columns).map(|index| (column(0), column(index))).collect())
}

/// An input of the code, in the place of a signal whose data is not at hand.
fn argument<'n>(site: &Site<'n>, ty: Option<Type>, shape: Option<Shape>) -> Result<Signal<'n>, String> {
    site.unconditional()?;
    site.warn(
        "its data is not read, so each of its signals is an input of `compute`, after the Inports, \
        with the type and the size that an Inport would get",
    );
    ports::argument(site, ty, shape)
}

pub fn from_file<'n>(site: &Site<'n>) -> Result<Signal<'n>, String> {
    argument(site, site.declared_type()?, None)
}

/// A Signal Builder is a subsystem around one of these, which has the data.
pub fn from_workspace<'n>(site: &Site<'n>) -> Result<Signal<'n>, String> {
    let tracks = if site.text("Tag") == "STV FromWs" {
        let unread = "the signals of its Signal Builder cannot be read, or do not all run from 0 to one time";
        site.block.stored("SigBuilderData").as_ref().and_then(active_group).ok_or(unread)?
    } else if let Ok(matrix) = site.array("VariableName") {
        columns(matrix).ok_or_else(|| site.unsupported("VariableName"))?
    } else {
        return from_file(site);
    };
    if site.declared_type()?.is_some_and(|ty| ty != Type::Double) {
        return Err(site.unsupported("OutDataTypeStr"));
    }
    site.unconditional()?;
    let time = site.time()?;
    let signals = tracks.into_iter().map(|track| played(site, time, track)).collect::<Result<Vec<_>, _>>()?;
    Ok(site.net.add(Op::Route(Route::Mux), &signals))
}

/// Each setting of its ports is a stored array, with an element for each port.
pub fn playback<'n>(site: &Site<'n>) -> Result<Vec<Signal<'n>>, String> {
    let count = site.count("NumPorts", MAX_COUNT)?;
    let unsupported = |name: &str| format!("the {name} of its ports cannot be read, or is unsupported");
    let texts = |name| {
        let all = site.block.stored(name).and_then(|stored| stored.strings());
        all.filter(|all| all.len() == count).ok_or_else(|| unsupported(name))
    };
    let restricted: [(_, &[_]); 3] = [
        ("PortSampleTimes", &["-1"]),
        ("PortComplexity", &["auto", "real"]),
        ("PortDimsModes", &["auto", "Fixed"]),
    ];
    for (name, supported) in restricted {
        texts(name)?
            .iter()
            .all(|text| supported.contains(&&**text))
            .then_some(())
            .ok_or(unsupported(name))?;
    }
    let sizes = site.block.stored("PortDimensions");
    let port = |(index, ty): (usize, &String)| {
        let declared = (ty != "Inherit: auto").then(|| data_type(ty).ok_or(unsupported("OutDataTypeStr")));
        let sizes = sizes.as_ref().and_then(|all| all.value.cells()?.get(index)?.doubles());
        let shape = sizes.and_then(|sizes| if sizes.is_empty() { Some(None) } else { ports::shape(sizes) });
        argument(site, declared.transpose()?, shape.ok_or(unsupported("PortDimensions"))?)
    };
    texts("OutDataTypeStr")?.iter().enumerate().map(port).collect()
}
