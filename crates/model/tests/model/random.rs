//! Seeded random cases.

use backchain_model::{FeatureType, Model, ObjId, Primitive, Slot};
use fastrand::Rng;

use crate::zoo;

/// A generator for each case. `BACKCHAIN_CASES` raises their number.
pub fn cases(usual: u64) -> impl Iterator<Item = (u64, Rng)> {
    let asked = std::env::var("BACKCHAIN_CASES").ok().and_then(|count| count.parse().ok());
    (0..usual.max(asked.unwrap_or(0))).map(|seed| (seed, Rng::with_seed(seed)))
}

const PIECES: &[&str] = &[
    "a",
    "Bo",
    " ",
    "  ",
    "\n",
    "\r",
    "\r\n",
    "\t",
    "<",
    ">",
    "&",
    "&amp;",
    "&#10;",
    "\"",
    "'",
    "\\",
    "]]>",
    "<!--",
    "#",
    "/",
    "//@animals.0",
    "%20",
    ":",
    "é",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{feff}",
    "漢",
    "🦉",
    "\u{1}",
    "\u{7f}",
    "null",
    "grunt",
    "0",
];

pub fn string(rng: &mut Rng) -> String {
    (0..rng.usize(..4)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

/// A zoo, made by random changes of which some are refused.
pub fn model(rng: &mut Rng) -> Model {
    let (schema, count) = (zoo::schema(), rng.u32(1..14));
    let mut model = Model::new(schema.clone());
    for _ in 0..count {
        let object = zoo::add(&mut model, ["Pen", "Pen", "Animal", "Owl", "Keeper", "Sign"][rng.usize(..6)]);
        if rng.u8(..3) == 0 {
            model.set_xmi_id(object, &string(rng));
        }
    }
    for _ in 0..rng.u32(..20 * count) {
        let (object, text) = (ObjId(rng.u32(..count)), string(rng));
        let id = *rng.choice(schema.all_features(model.class_of(object))).unwrap();
        let value = match &schema[id].ty {
            _ if rng.u8(..20) == 0 => Slot::Null,
            FeatureType::Class(_) => Slot::Object(ObjId(rng.u32(..count))),
            FeatureType::Enum(_) => Slot::Enum(rng.u32(..2)),
            FeatureType::Data(data) => match data.primitive {
                Primitive::Boolean => Slot::Boolean(rng.bool()),
                Primitive::Integer { min, max } => {
                    Slot::Integer([min, max, 0, 4, rng.i64(min..max)][rng.usize(..5)])
                }
                Primitive::Real => {
                    let reals =
                        [-0.0, 0.1, f64::MAX, 5e-324, f64::NAN, -f64::INFINITY, f64::from_bits(rng.u64(..))];
                    Slot::Real(reals[rng.usize(..reals.len())])
                }
                Primitive::String => Slot::String(&text),
            },
        };
        let _ = match rng.u8(..12) {
            0 => model.unset(object, id),
            1 => model.remove(object, id, value).map(drop),
            _ if schema[id].is_many() => model.push(object, id, value),
            _ => model.set(object, id, value),
        };
    }
    model
}
