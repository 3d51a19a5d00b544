//! Writes the binary parts in which a file stores MATLAB values.

pub type Bytes = Vec<u8>;

fn words(numbers: &[usize]) -> Bytes {
    numbers.iter().flat_map(|number| (*number as u32).to_le_bytes()).collect()
}

fn padded(mut bytes: Bytes) -> Bytes {
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}

fn element(ty: usize, content: &[u8]) -> Bytes {
    padded(match content.len() {
        size @ 1..=4 => [&words(&[ty | size << 16]), content].concat(),
        size => [&words(&[ty, size]), content].concat(),
    })
}

/// A row of some length.
fn array(class: usize, name: &str, length: usize, data: &[Bytes]) -> Bytes {
    let head =
        [element(6, &words(&[class, 0])), element(5, &words(&[1, length])), element(1, name.as_bytes())];
    element(14, &[&head, data].concat().concat())
}

/// Small whole numbers are stored as bytes, as MATLAB does it.
pub fn doubles(numbers: &[f64]) -> Bytes {
    let data = match numbers.iter().all(|number| f64::from(*number as u8) == *number) {
        true => element(2, &Vec::from_iter(numbers.iter().map(|number| *number as u8))),
        false => element(9, &Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()))),
    };
    array(6, "", numbers.len(), &[data])
}

pub fn cells(all: &[Bytes]) -> Bytes {
    array(1, "", all.len(), all)
}

fn structure(name: &str, fields: &[(&str, Bytes)]) -> Bytes {
    let names = String::from_iter(fields.iter().map(|(name, _)| format!("{name:\0<16}")));
    let values = Vec::from_iter(fields.iter().flat_map(|(_, value)| value.clone()));
    array(2, name, 1, &[element(5, &words(&[16])), element(1, names.as_bytes()), values])
}

fn opaque(class: &str, wrapped: Bytes) -> Bytes {
    let names = ["", "MCOS", class].map(|name| element(1, name.as_bytes())).concat();
    element(14, &[element(6, &words(&[17, 0])), names, wrapped].concat())
}

fn reference(objects: &[usize]) -> Bytes {
    let numbers = [&[0xDD00_0000, 2, 1, objects.len()], objects, &[1]].concat();
    array(13, "", numbers.len(), &[element(6, &words(&numbers))])
}

/// The array that holds some objects, each with its properties. They are numbered from 1.
fn heap(objects: &[Vec<(&str, Bytes)>], save_themselves: bool) -> Bytes {
    const NAMES: [&str; 6] = ["Groups", "Name", "Signals", "XData", "YData", "any"];
    let (mut entries, mut lists, mut values) = (vec![0; 24], vec![0; 8], Vec::new());
    for (number, properties) in (1..).zip(objects) {
        entries.extend(words(&if save_themselves {
            [1, 0, 0, number, 0, 0]
        } else {
            [1, 0, 0, 0, number, 0]
        }));
        let mut list = vec![properties.len()];
        for (name, value) in properties {
            list.extend([1 + NAMES.iter().position(|known| known == name).unwrap(), 1, values.len()]);
            values.push(value.clone());
        }
        lists.extend(padded(words(&list)));
    }
    let (second, fourth) = if save_themselves { (lists, Vec::new()) } else { (Vec::new(), lists) };
    let sections = [padded((NAMES.join("\0") + "\0").into()), vec![0; 32], second, entries, fourth];
    let ends = (1..=8).map(|count| 40 + sections.iter().take(count).map(Vec::len).sum::<usize>());
    let table = [words(&[2, NAMES.len()]), words(&Vec::from_iter(ends)), sections.concat()].concat();
    let all = [vec![array(9, "", table.len(), &[element(2, &table)]), element(14, &[])], values].concat();
    let packed = [HEADER.into(), structure("", &[("MCOS", opaque("FileWrapper__", cells(&all)))])].concat();
    array(9, "", packed.len(), &[element(2, &packed)])
}

const HEADER: &[u8] = b"\0\x01IM\0\0\0\0";

pub fn mxarray(value: Bytes) -> Bytes {
    [HEADER, &value].concat()
}

/// An `.mxarray` file of strings.
pub fn strings(all: &[&str]) -> Bytes {
    let counts = [1, 2, 1, all.len()].into_iter().chain(all.iter().map(|text| text.len()));
    let units = all.iter().flat_map(|text| text.encode_utf16()).flat_map(u16::to_le_bytes);
    let data = padded(counts.flat_map(|count| (count as u64).to_le_bytes()).chain(units).collect());
    let object = vec![("any", array(15, "", data.len() / 8, &[element(13, &data)]))];
    mxarray([opaque("string", reference(&[1])), heap(&[object], true)].concat())
}

/// An element that holds a zlib stream.
fn compressed(plain: &[u8]) -> Bytes {
    let mut stream = Vec::new();
    std::io::copy(&mut flate2::bufread::ZlibEncoder::new(plain, Default::default()), &mut stream).unwrap();
    [words(&[15, stream.len()]), stream].concat()
}

/// A `.mat` file whose variable `DataTag0` has the groups of a Signal Builder. Each signal is its times and its values.
pub fn builder(groups: &[Vec<[Vec<f64>; 2]>], active: usize) -> Bytes {
    let (mut objects, mut numbers) = (Vec::new(), Vec::new());
    for signals in groups {
        let first = objects.len() + 1;
        for [times, values] in signals {
            let name = array(4, "", 6, &[element(16, b"Signal")]);
            objects.push(vec![("Name", name), ("XData", doubles(times)), ("YData", doubles(values))]);
        }
        objects.push(vec![("Signals", reference(&Vec::from_iter(first..=objects.len())))]);
        numbers.push(objects.len());
    }
    objects.push(vec![("Groups", reference(&numbers))]);
    let fields = [
        ("dataSetIdx", doubles(&[active as f64])),
        ("sbobj", opaque("SigSuite", reference(&[objects.len()]))),
    ];
    let variables = [structure("DataTag0", &fields), heap(&objects, false)].map(|plain| compressed(&plain));
    [&[b' '; 124], &HEADER[..4], &variables.concat()].concat()
}
