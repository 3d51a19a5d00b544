//! From Workspace, From File, Playback and Signal Builder.

use super::{DOUBLE, Simulator, Value};
use std::io::Read;

/// The points of a signal, each a time and a value.
pub type Points = Vec<(f64, f64)>;

/// An array of a MAT file that holds no others: its class, the field that it is in, and its numbers if it has `double`s.
struct Leaf(u8, String, Vec<f64>);

fn pieces(mut bytes: &[u8]) -> Vec<(u8, &[u8])> {
    let mut all = Vec::new();
    while let [ty, _, short, _, a, b, c, d, rest @ ..] = bytes {
        let size = u32::from_le_bytes([*a, *b, *c, *d]) as usize;
        all.push((*ty, if *short > 0 { &bytes[4..4 + usize::from(*short)] } else { &rest[..size] }));
        bytes = &rest[if *short > 0 { 0 } else { size.next_multiple_of(if *ty == 15 { 1 } else { 8 }) }..];
    }
    all
}

fn leaves(bytes: &[u8], field: &str, found: &mut Vec<Leaf>) {
    for (ty, content) in pieces(bytes) {
        if ty == 15 {
            // With this header, the stream is an entry of an archive. Only its checksum is wrong.
            let mut entry = b"PK\x03\x04\x14\0\0\0\x08\0\0\0\0\0\0\0\0\0".to_vec();
            entry.extend((content.len() as u32 - 2).to_le_bytes().iter().chain(b"\0\0\0\x01\x01\0\0\0x"));
            let (mut entry, mut plain) = (entry.chain(&content[2..]), Vec::new());
            _ = zip::read::read_zipfile_from_stream(&mut entry).unwrap().unwrap().read_to_end(&mut plain);
            leaves(&plain, field, found);
        } else if ty == 14 && !content.is_empty() {
            array(content, field, found);
        }
    }
}

fn array(content: &[u8], field: &str, found: &mut Vec<Leaf>) {
    let parts = pieces(content);
    match (parts[0].1[0], parts.get(3).copied().unwrap_or_default()) {
        (1 | 17, _) => leaves(content, field, found),
        (2, (_, length)) => {
            for (name, (_, value)) in parts[4].1.chunks(usize::from(length[0]).max(1)).zip(&parts[5..]) {
                let name = String::from_utf8_lossy(name).replace('\0', "");
                if !value.is_empty() {
                    array(value, &name, found);
                }
            }
        }
        (9, (_, [0, 1, b'I', b'M', _, _, _, _, packed @ ..])) => leaves(packed, field, found),
        (class, (ty, data)) => {
            let numbers = match ty {
                9 => data.as_chunks().0.iter().map(|number| f64::from_le_bytes(*number)).collect(),
                2 => data.iter().map(|number| f64::from(*number)).collect(),
                _ => Vec::new(),
            };
            found.push(Leaf(class, field.into(), numbers));
        }
    }
}

/// The signals of the active group, in a file with one Signal Builder.
///
/// It does not follow the table of objects. A signal is saved as its name, its times and its values, group after group.
pub fn built(mat: &[u8], count: usize) -> Vec<Points> {
    let mut all = Vec::new();
    leaves(&mat[128..], "", &mut all);
    let active = all.iter().find(|leaf| leaf.1 == "dataSetIdx").unwrap().2[0] as usize;
    let signals = all.windows(3).filter_map(|three| match three {
        [Leaf(4, ..), Leaf(6, field, times), Leaf(6, _, values)] if field == "MCOS" => {
            Some(Points::from_iter(times.iter().copied().zip(values.iter().copied())))
        }
        _ => None,
    });
    signals.skip((active - 1) * count).take(count).collect()
}

impl Simulator {
    /// How many outputs of a block are inputs of the model, for want of their data.
    pub(super) fn lacking(&self, block: usize) -> usize {
        let name = self.text(block, "VariableName", "");
        match self.kind(block) {
            "Playback" => self.count(block, "NumPorts", ""),
            "FromFile" => 1,
            "FromWorkspace" if self.blocks[block].signals.is_empty() && !name.starts_with('[') => {
                self.variable(block, name).is_none().into()
            }
            _ => 0,
        }
    }

    fn sample(&self, block: usize, points: &[(f64, f64)]) -> f64 {
        let (time, (end, last)) = (self.time(block), points[points.len() - 1]);
        let passed = points.iter().filter(|(when, _)| *when <= time).count();
        match self.text(block, "OutputAfterFinalValue", "") {
            "Setting to zero" if time > end => 0.0,
            "Holding final value" if time >= end => last,
            _ if self.text(block, "Interpolate", "on") == "off" => {
                points[..passed].last().map_or(0.0, |it| it.1)
            }
            _ => {
                let next = passed.clamp(1, points.len() - 1);
                let ((from, first), (to, second)) = (points[next - 1], points[next]);
                if from == to || first == second {
                    return if time < from { first } else { second };
                }
                let weight = (to - time) / (to - from);
                weight * first + (1.0 - weight) * second
            }
        }
    }

    pub(super) fn recorded(&self, block: usize) -> Vec<Value> {
        if self.lacking(block) > 0 {
            let inports = (0..).map_while(|index| self.port(0, "Inport", index)).count();
            let before: usize = (0..block).map(|other| self.lacking(other)).sum();
            return self.arguments[inports + before..][..self.lacking(block)].into();
        }
        let mut signals = self.blocks[block].signals.clone();
        if signals.is_empty() {
            let data = self.matrix(block, "VariableName", "");
            let points =
                |column| (0..data.rows).map(|row| (data.cell(row, 0), data.cell(row, column))).collect();
            signals = (1..data.columns()).map(points).collect();
        }
        vec![Value::vector(DOUBLE, signals.iter().map(|points| self.sample(block, points)).collect())]
    }
}
