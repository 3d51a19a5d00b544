//! Pictures are well-formed, say what they should, and have nothing drawn over anything else.

use backchain_model::{Highlight, Line, ObjId, Picture};
use quick_xml::events::Event;

use crate::{random, zoo};

/// The text of an SVG as an XML parser reads it, and the outlines of its boxes as (x, y, width, height).
fn read(svg: &str) -> (String, Vec<[f64; 4]>) {
    let (mut reader, mut text, mut boxes) = (quick_xml::Reader::from_str(svg), String::new(), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) if tag.name().0 == "text" => {
                text += &quick_xml::escape::unescape(&reader.read_text(tag.name()).unwrap()).unwrap();
                text += "\n";
            }
            Event::Empty(tag) if tag.name().0 == "rect" && tag.contains("stroke") => {
                let number = |name| tag.try_get_attribute(name).unwrap().unwrap().value.parse().unwrap();
                boxes.push(["x", "y", "width", "height"].map(number));
            }
            Event::Eof => return (text, boxes),
            _ => {}
        }
    }
}

#[track_caller]
fn assert_shows(picture: &Picture, lines: &[&str]) {
    let (text, _) = read(&picture.to_svg().unwrap());
    assert!(lines.iter().all(|line| text.lines().any(|shown| shown == *line)), "{text}");
}

#[test]
fn a_model_shows_its_values_and_each_link_once() {
    let model = zoo::model(
        "<z:Pen><animals name='Ada' legs='2' feeder='//@keeper'><follows href='urn:far#x'/></animals><keeper/></z:Pen>",
    );
    let picture = Picture::of_model(&model);
    assert_shows(&picture, &["Animal", "name = 'Ada'", "legs = 2", "animals", "feeder / feeds", "urn:far#x"]);
    assert_eq!(picture.to_dot().unwrap().matches(" -> ").count(), 4);
}

#[test]
fn a_schema_is_a_class_diagram() {
    let lines =
        ["«abstract» Named", "«enum» Diet", "tricks: EString [*]", "feeder [0..1] / feeds [1..*]", "EObject"];
    assert_shows(&Picture::of_schema(&zoo::schema()), &lines);
}

#[test]
fn a_run_has_its_input_to_the_left_of_its_output() {
    let (input, output) = (zoo::model("<z:Pen><animals/></z:Pen>"), zoo::model("<z:Keeper/>"));
    let picture = Picture::of_run(&input, &output, &[(ObjId(0), ObjId(0), "PenToKeeper")]);
    assert_shows(&picture, &["input", "output", "PenToKeeper"]);
    let (_, boxes) = read(&picture.to_svg().unwrap());
    assert!(boxes[..2].iter().all(|[x, _, width, _]| x + width < boxes[2][0]));
}

#[test]
fn text_stays_text() {
    let mut picture = Picture::new();
    let node = picture.node("</text><script>", ["\"]; x [\\N &lt;\n\0"], Highlight::Bad);
    picture.edge(node, node, "a & b", Line::Arrow);
    assert_shows(&picture, &["</text><script>", "\"]; x [\\N &lt;\\n\\u{0}", "a & b"]);
    assert!(!picture.to_svg().unwrap().contains("<script"));
    assert!(picture.to_dot().unwrap().contains(r#"\"]; x [\\N &amp;lt;\\n\\u{0}\l""#));
}

#[test]
fn boxes_never_overlap() {
    for (seed, mut rng) in random::cases(40) {
        let (input, output) = (random::model(&mut rng), random::model(&mut rng));
        let trace: Vec<_> =
            input.objects().map(|source| (source, ObjId(rng.u32(..output.len() as u32)), "r")).collect();
        let (_, boxes) = read(&Picture::of_run(&input, &output, &trace).to_svg().unwrap());
        assert_eq!(boxes.len(), input.len() + output.len());
        for (index, a) in boxes.iter().enumerate() {
            let is_apart = |b: &[f64; 4]| {
                (0..2).any(|axis| a[axis] + a[axis + 2] < b[axis] || b[axis] + b[axis + 2] < a[axis])
            };
            assert!(boxes[..index].iter().all(is_apart), "seed {seed}");
        }
    }
}

#[test]
fn too_much_to_draw_is_said() {
    let picture = |count| Picture::of_model(&zoo::model(&"<z:Pen/>".repeat(count)));
    assert_eq!(
        picture(201).to_svg().unwrap_err().to_string(),
        "too large to draw: 201 boxes, and SVG takes at most 200"
    );
    assert!(picture(201).to_dot().is_ok() && picture(0).to_svg().is_ok());
    assert!(picture(5000).to_dot().unwrap_err().to_string().contains("5000 boxes"));
}
