//! Mutated files never cause a panic, and those that load survive a save.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use backchain_model::{Format, Loader, Model, Picture, Schema, diff};
use fastrand::Rng;

use crate::{random, xml_schema, zoo};

const FRAGMENTS: &[&str] = &[
    "<",
    ">",
    "/>",
    "\"",
    "'",
    "=",
    "&",
    "&#",
    ";",
    ":",
    "#",
    "/",
    "//",
    "@",
    ".",
    "[",
    "]",
    "{",
    "}",
    ",",
    "\\",
    "%",
    "é",
    "\r",
    " ",
    "-1",
    "99999999999999999999",
    "null",
    "<![CDATA[ ]]>",
    "<!--",
    "<!DOCTYPE a [<!ENTITY e '&e;'>]>",
    "<?",
    " xsi:nil=\"true\"",
    " href=\"#/\"",
    " href=\"urn:far#/\"",
    " xmi:id=\"a\"",
    " xmi:idref=\"a\"",
    " xmlns=\"\"",
    " containment=\"true\"",
    " transient=\"true\"",
    "<xmi:Extension/>",
    "<friends name=\"g\"/>",
    "<feeder name=\"g\"/>",
    "<pen name=\"g\"/>",
    " animals=\"/1\"",
    " pen=\"/0\"",
    "\"$ref\": \"/0\",",
    "\"$ref\": \"urn:far#/\",",
    "\"$xml\": [{\"turn\": \"animals\"}, {\"text\": \"a\"}],",
    "\"$document\": {\"followsXmlSchema\": true},",
];

/// Cuts between words, and at the ends of tags and values, so that many mutants are still well-formed.
fn mutated(text: &str, rng: &mut Rng) -> String {
    let ends: &[char] = [&[' ', '\n', '"', '/', '>'][..], &['"'], &['\n']][rng.usize(..3)];
    let mut pieces: Vec<&str> = text.split_inclusive(ends).collect();
    for _ in 0..rng.usize(1..4) {
        let (at, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        match rng.u8(..6) {
            0 => pieces[at] = "",
            1 => pieces[at] = pieces[other],
            2 => pieces.swap(at, other),
            3 => pieces.insert(at, pieces[other]),
            _ => pieces.insert(at, FRAGMENTS[rng.usize(..FRAGMENTS.len())]),
        }
    }
    pieces.concat()
}

/// Loads some text and uses the model in every way. Says whether it loaded.
fn exercise(schema: &Arc<Schema>, format: Format, text: &str, loader: &Loader) -> bool {
    let Ok(model) = loader.parse(schema.clone(), format, text) else { return false };
    assert!(model.breaches().iter().all(|breach| !model.describe(breach.object).is_empty()));
    assert!(Picture::of_model(&model).to_dot().is_ok());
    for format in [Format::Xmi, Format::Json] {
        if let Ok(saved) = model.to_text(format) {
            let copy = Model::parse(schema.clone(), format, &saved)
                .unwrap_or_else(|error| panic!("{error}\n{saved}"));
            assert_eq!(diff(&model, &copy), [], "{saved}");
        }
    }
    if let Ok(declared) = Schema::from_ecore(&model) {
        let _ = declared.to_ecore();
        let instance =
            zoo::file("<z:Pen><animals feeder='//@keeper' pen='/' legs='1'/><pens/><keeper/></z:Pen>");
        if let Ok(model) = loader.parse(Arc::new(declared), Format::Xmi, &instance) {
            let _ = (model.breaches(), model.to_text(Format::Xmi), model.to_text(Format::Json));
        }
    }
    true
}

#[test]
fn mutated_files_are_refused_or_survive() {
    let metamodel = Model::load(Schema::ecore(), zoo::ECORE).unwrap();
    let paragraph = Model::parse(xml_schema::schema(), Format::Xmi, xml_schema::PARAGRAPH).unwrap();
    let (mut loaded, mut failures) = (0, Vec::new());
    for (seed, mut rng) in random::cases(3000) {
        let original = match rng.u8(..10) {
            0 => metamodel.clone(),
            1 => paragraph.clone(),
            _ => random::model(&mut rng),
        };
        let format = if rng.bool() { Format::Xmi } else { Format::Json };
        let text = mutated(&original.to_text(format).unwrap(), &mut rng);
        let loader = if rng.bool() { Loader::new() } else { Loader::new().skip_unknown() };
        match catch_unwind(AssertUnwindSafe(|| exercise(original.schema(), format, &text, &loader))) {
            Ok(is_loaded) => loaded += usize::from(is_loaded),
            Err(_) => failures.push((seed, text)),
        }
    }
    failures.sort_by_key(|(_, text)| text.len());
    if let Some((seed, text)) = failures.first() {
        panic!("{} mutants fail, and the shortest has the seed {seed}:\n{text}", failures.len());
    }
    assert!(loaded > 300, "only {loaded} mutants load");
}
