//! Reads the MATLAB values that a file stores for parameters, in the little-endian MAT format of level 5.
//!
//! Only as much is kept as sources of recorded signals need. `None` stands for whatever is malformed, or has another form.

use flate2::bufread::ZlibDecoder;
use std::io::Read;

/// The most bytes that the values of one part may unpack to, and the deepest that they may be nested.
const MAX_BYTES: u64 = 32 << 20;
const MAX_DEPTH: usize = 32;

/// The types of the elements that hold an array.
const ARRAY: usize = 14;
const COMPRESSED: usize = 15;
/// The first number of an array that refers to objects.
const REFERENCE: usize = 0xDD00_0000;

pub enum Value {
    Doubles(Vec<f64>),
    /// An array of `uint8` or `uint64`, in which MATLAB packs other things.
    Bytes(Vec<u8>),
    Cells(Vec<Value>),
    /// The first element of an array of structures.
    Fields(Vec<(String, Value)>),
    /// Places in the table of objects.
    Objects(Vec<usize>),
    Other,
}

/// A 32-bit number, by its place among such.
fn word(bytes: &[u8], place: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(place.checked_mul(4)?..)?.first_chunk()?) as usize)
}

/// The type and the content of each element, up to one that is cut short.
fn elements(mut bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    std::iter::from_fn(move || {
        let (ty, start, size) = match word(bytes, 0)? {
            small if small >> 16 > 0 => (small & 0xFFFF, 4, small >> 16),
            ty => (ty, 8, word(bytes, 1)?),
        };
        let content = bytes.get(start..)?.get(..size)?;
        let end = if ty == COMPRESSED { start + size } else { (start + size).next_multiple_of(8) };
        bytes = bytes.get(end..).unwrap_or_default();
        Some((ty, content))
    })
}

/// The content of the element in a zlib stream.
fn inflated(stream: &[u8], room: &mut u64) -> Option<Vec<u8>> {
    let (mut reader, mut tag, mut content) = (ZlibDecoder::new(stream), [0; 8], Vec::new());
    reader.read_exact(&mut tag).ok()?;
    let size = word(&tag, 1)? as u64;
    *room = room.checked_sub(size)?;
    (reader.take(size).read_to_end(&mut content).ok()? as u64 == size).then_some(content)
}

/// MATLAB stores an array of `double` in a narrower type, if that holds it.
fn doubles(ty: usize, bytes: &[u8]) -> Option<Vec<f64>> {
    fn each<const N: usize, T: Into<f64>>(bytes: &[u8], read: fn([u8; N]) -> T) -> Vec<f64> {
        bytes.as_chunks().0.iter().map(|chunk| read(*chunk).into()).collect()
    }
    Some(match ty {
        1 => each(bytes, i8::from_le_bytes),
        2 => each(bytes, u8::from_le_bytes),
        3 => each(bytes, i16::from_le_bytes),
        4 => each(bytes, u16::from_le_bytes),
        5 => each(bytes, i32::from_le_bytes),
        6 => each(bytes, u32::from_le_bytes),
        9 => each(bytes, f64::from_le_bytes),
        _ => return None,
    })
}

/// An array's name and value. Its parts are its class, its dimensions, its name, and then its data.
fn array(bytes: &[u8], depth: usize) -> Option<(String, Value)> {
    let (parts, depth) = (Vec::from_iter(elements(bytes)), depth.checked_sub(1)?);
    let Some((_, flags)) = parts.first() else { return Some((String::new(), Value::Other)) };
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned();
    let inner = |(_, bytes): &(usize, &[u8])| Some(array(bytes, depth)?.1);
    let value = match (word(flags, 0)? & 0xFF, parts.get(3..)?) {
        (1, cells) => Value::Cells(cells.iter().map(inner).collect::<Option<_>>()?),
        (2, [(_, length), (_, names), values @ ..]) => {
            let fields = names.chunks(word(length, 0)?.max(1)).zip(values);
            Value::Fields(
                fields.map(|(name, value)| Some((text(name), inner(value)?))).collect::<Option<_>>()?,
            )
        }
        (6, [(ty, real)]) => Value::Doubles(doubles(*ty, real)?),
        (9 | 15, [(_, bytes)]) => Value::Bytes(bytes.to_vec()),
        // The dimensions come before the objects, and their class after them.
        (13, [(_, words)]) if word(words, 0) == Some(REFERENCE) => {
            let places = word(words, 1)?.checked_add(2)?..words.len() / 4 - 1;
            Value::Objects(places.filter_map(|place| word(words, place)).collect())
        }
        // An opaque array has no dimensions, and wraps another.
        (17, [_, wrapped]) => return Some((text(parts[1].1), inner(wrapped)?)),
        _ => Value::Other,
    };
    Some((text(parts[2].1), value))
}

impl Value {
    pub fn doubles(&self) -> Option<&[f64]> {
        if let Value::Doubles(numbers) = self { Some(numbers) } else { None }
    }

    pub fn cells(&self) -> Option<&[Value]> {
        if let Value::Cells(cells) = self { Some(cells) } else { None }
    }

    pub fn objects(&self) -> Option<&[usize]> {
        if let Value::Objects(objects) = self { Some(objects) } else { None }
    }

    fn bytes(&self) -> Option<&[u8]> {
        if let Value::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        let Value::Fields(fields) = self else { return None };
        fields.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

/// A value, with the objects that it refers to.
pub struct Stored {
    pub value: Value,
    /// The last array of a part holds a structure, whose cells are a table of the objects and then their properties.
    heap: Option<Value>,
}

impl Stored {
    /// The variable of some name in a `.mat` file, or else the only one of an `.mxarray` file.
    pub fn read(part: &[u8], name: Option<&str>) -> Option<Stored> {
        let (header, body) = part.split_at_checked(if name.is_some() { 128 } else { 8 })?;
        header[header.len() - if name.is_some() { 4 } else { 8 }..].starts_with(b"\0\x01IM").then_some(())?;
        let mut room = MAX_BYTES.checked_sub(body.len() as u64)?;
        let variable = |(ty, bytes)| match ty {
            COMPRESSED => array(&inflated(bytes, &mut room)?, MAX_DEPTH),
            ARRAY => array(bytes, MAX_DEPTH),
            _ => None,
        };
        let mut all: Vec<_> = elements(body).map(variable).collect::<Option<_>>()?;
        let packed = all.last()?.1.bytes().and_then(|bytes| elements(bytes.get(8..)?).next());
        let heap = packed.and_then(|(_, bytes)| Some(array(bytes, MAX_DEPTH)?.1));
        let place = all.iter().position(|(known, _)| name.is_none_or(|name| name == known))?;
        Some(Stored { value: all.swap_remove(place).1, heap })
    }

    /// A property of an object, unless it has its default.
    ///
    /// The table has its version, a count, the offsets of its sections, and the names. For each object, its third section
    /// says which list of properties it has: one in the second, if its class saves itself, or else one in the fourth.
    pub fn property(&self, object: usize, name: &str) -> Option<&Value> {
        let cells = self.heap.as_ref()?.field("MCOS")?.cells()?;
        let table = cells.first()?.bytes().filter(|table| matches!(word(table, 0), Some(2..=4)))?;
        let section = |number: usize| table.get(word(table, number + 1)?..word(table, number + 2)?);
        let key = 1 + table
            .get(40..word(table, 2)?)?
            .split(|byte| *byte == 0)
            .position(|it| it == name.as_bytes())?;
        let entry = section(3)?.chunks(24).nth(object)?;
        let (mut lists, number) = match word(entry, 3)? {
            0 => (section(4)?, word(entry, 4)?),
            number => (section(2)?, number),
        };
        let size = |list| word(list, 0)?.checked_mul(12)?.checked_add(4);
        for _ in 0..number {
            lists = lists.get(size(lists)?.checked_next_multiple_of(8)?..)?;
        }
        // Each property is its name, whether its value is in a cell, and which.
        let found = lists.get(4..size(lists)?)?.chunks(12).find(|property| word(property, 0) == Some(key))?;
        cells.get(2..)?.get(word(found, 2)?).filter(|_| word(found, 1) == Some(1))
    }

    /// The value as an array of strings: a version, the number of dimensions, those, the lengths, and then UTF-16.
    pub fn strings(&self) -> Option<Vec<String>> {
        let bytes = self.property(*self.value.objects()?.first()?, "any")?.bytes()?;
        let number = |place: usize| word(bytes, place.checked_mul(2)?);
        (number(0)? == 1 && number(1)? == 2).then_some(())?;
        let end = number(2)?.checked_mul(number(3)?)?.checked_add(4)?;
        let mut units =
            bytes.get(end.checked_mul(8)?..)?.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit));
        (4..end)
            .map(|place| String::from_utf16(&Vec::from_iter(units.by_ref().take(number(place)?))).ok())
            .collect()
    }
}
