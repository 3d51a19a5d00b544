//! Writes a short text as a `.uml` file's XML. Each line is one element, with columns between `|`:
//!
//! ```text
//! signal NAME PARAMETER[:TYPE]...     enum NAME LITERAL...     interface NAME OPERATION...
//! class NAME     component NAME       provides INTERFACE       instance NAME CLASS LINK=INSTANCE...
//! attribute NAME[:TYPE] DEFAULT       link NAME TYPE
//! operation NAME PARAMETER... [return] | METHOD
//! node NAME KIND | BODY               flow NAME FROM TO | GUARD
//! state NAME [PARENT] | ENTRY | EXIT | DEFERRED | DO (or final, initial, choice, or another kind)
//! go NAME FROM TO | EVENT | GUARD | EFFECT           (or stay, if it is internal, or local)
//! region NAME [STATE]                 extends CLASS [abstract]     specialises SIGNAL GENERAL
//! machine NAME     uses STATE MACHINE                reference NAME STATE entry=POINT (or exit)
//! ```
//!
//! A body that starts with `java:` is in that language. An event can be `after:TIME`, `at:TIME`,
//! `when:CONDITION` or `any`. A vertex, a region or a transition redefines an inherited one of its name.

mod machine;

struct Line<'a> {
    words: Vec<&'a str>,
    columns: Vec<&'a str>,
}

impl Line<'_> {
    fn column(&self, index: usize) -> Option<&str> {
        self.columns.get(index).copied().filter(|text| !text.is_empty())
    }
}

fn tag(name: &str, kind: &str, id: &str, attributes: &str, inside: &str) -> String {
    let open = format!("<{name} xmi:type=\"uml:{kind}\" xmi:id=\"{id}\" {attributes}");
    let inside: String = inside.lines().map(|line| format!("  {line}\n")).collect();
    let open = open.trim_end();
    if inside.is_empty() { format!("{open}/>\n") } else { format!("{open}>\n{inside}</{name}>\n") }
}

fn named(name: &str) -> String {
    format!("name=\"{name}\"")
}

fn opaque(name: &str, kind: &str, id: &str, attributes: &str, text: Option<&str>) -> String {
    let Some(text) = text else { return String::new() };
    let (language, text) = text.strip_prefix("java:").map_or(("OCL", text), |text| ("Java", text));
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    tag(name, kind, id, attributes, &format!("<language>{language}</language>\n<body>{text}</body>"))
}

fn typed(element: &str, kind: &str, owner: &str, word: &str, default: Option<&str>) -> String {
    let (name, ty) = word.split_once(':').unwrap_or((word, "Integer"));
    let (id, mut attributes, mut inside) = (format!("{owner}.{name}"), named(name), String::new());
    if ["Integer", "Boolean", "String", "Real"].contains(&ty) {
        let library = "pathmap://UML_LIBRARIES/UMLPrimitiveTypes.library.uml";
        inside = format!("<type xmi:type=\"uml:PrimitiveType\" href=\"{library}#{ty}\"/>\n");
        let literal = |value| {
            tag(
                "defaultValue",
                &format!("Literal{ty}"),
                &format!("{id}.0"),
                &format!("value=\"{value}\""),
                "",
            )
        };
        inside.extend(default.map(literal));
    } else {
        attributes += &format!(" type=\"{ty}\"");
    }
    if name == "return" {
        attributes += " direction=\"return\"";
    }
    tag(element, kind, &id, &attributes, &inside)
}

/// The lines of one class, or of a machine that has none.
struct Class<'a> {
    name: &'a str,
    lines: &'a [Line<'a>],
    sketch: &'a [Line<'a>],
}

impl<'a> Class<'a> {
    fn named(name: &'a str, sketch: &'a [Line<'a>]) -> Self {
        let starts = |line: &Line<'_>| ["class", "component", "machine"].contains(&line.words[0]);
        let rest =
            &sketch[sketch.iter().position(|line| starts(line) && line.words[1] == name).unwrap() + 1..];
        Class { name, lines: &rest[..rest.iter().position(starts).unwrap_or(rest.len())], sketch }
    }

    /// The activity whose lines come first in `rest`, saved as UML 2.5 does it.
    fn activity(id: &str, specification: &str, rest: &[Line<'_>]) -> String {
        let (mut inside, mut nodes) = (String::new(), Vec::new());
        for line in rest.iter().take_while(|line| ["node", "flow"].contains(&line.words[0])) {
            let (own, name) = (format!("{id}.{}", line.words[1]), named(line.words[1]));
            if line.words[0] == "flow" {
                let guard = opaque("guard", "OpaqueExpression", &format!("{own}.guard"), "", line.column(0));
                let ends =
                    format!("{name} source=\"{id}.{}\" target=\"{id}.{}\"", line.words[2], line.words[3]);
                inside += &tag("edge", "ControlFlow", &own, &ends, &guard);
                continue;
            }
            inside += &match line.column(0) {
                None => {
                    tag("node", line.words[2], &own, &format!("{name} {}", line.words[3..].join(" ")), "")
                }
                body => opaque("node", line.words[2], &own, &name, body),
            };
            nodes.push(own);
        }
        let attributes = format!("{specification} node=\"{}\"", nodes.join(" "));
        if inside.is_empty() { inside } else { tag("ownedBehavior", "Activity", id, &attributes, &inside) }
    }

    fn xml(&self, kind: &str) -> String {
        let (mut inside, mut events, class) = (String::new(), String::new(), self.name);
        for (index, line) in self.lines.iter().enumerate() {
            let (word, id) = (line.words[1], format!("{class}.{}", line.words[1]));
            match line.words[0] {
                "attribute" => {
                    inside += &typed("ownedAttribute", "Property", class, word, line.words.get(2).copied())
                }
                "link" => {
                    inside += &typed(
                        "ownedAttribute",
                        "Property",
                        class,
                        &format!("{word}:{}", line.words[2]),
                        None,
                    )
                }
                "extends" => {
                    inside +=
                        &tag("generalization", "Generalization", &id, &format!("general=\"{word}\""), "")
                }
                "provides" => {
                    let attributes = format!("client=\"{class}\" supplier=\"{word}\" contract=\"{word}\"");
                    inside += &tag("interfaceRealization", "InterfaceRealization", &id, &attributes, "");
                }
                "operation" => {
                    let (body, specification) = (format!("{id}.method"), format!("specification=\"{id}\""));
                    let method =
                        opaque("ownedBehavior", "OpaqueBehavior", &body, &specification, line.column(0))
                            + &Class::activity(&body, &specification, &self.lines[index + 1..]);
                    let parameters: String = line.words[2..]
                        .iter()
                        .map(|word| typed("ownedParameter", "Parameter", &id, word, None))
                        .collect();
                    let link = if method.is_empty() { String::new() } else { format!(" method=\"{body}\"") };
                    inside += &(method
                        + &tag("ownedOperation", "Operation", &id, &(named(word) + &link), &parameters));
                    events += &tag(
                        "packagedElement",
                        "CallEvent",
                        &format!("{id}.event"),
                        &format!("operation=\"{id}\""),
                        "",
                    );
                }
                _ => {}
            }
        }
        let (regions, mut attributes) = (self.contents(None), named(class));
        events += &self.events();
        if kind == "StateMachine" {
            attributes.extend(self.general().map(|it| format!(" extendedStateMachine=\"{}\"", it.name)));
            return tag("packagedElement", kind, class, &attributes, &(inside + &regions)) + &events;
        }
        if self.sketch.iter().any(|line| line.words[..] == ["extends", class, "abstract"]) {
            attributes += " isAbstract=\"true\"";
        }
        if !regions.is_empty() {
            let extended = self.general().map(|it| format!(" extendedStateMachine=\"{}.machine\"", it.name));
            let own = named("Life") + &extended.unwrap_or_default();
            inside += &tag("ownedBehavior", "StateMachine", &format!("{class}.machine"), &own, &regions);
            attributes += &format!(" classifierBehavior=\"{class}.machine\"");
        }
        tag("packagedElement", kind, class, &attributes, &inside) + &events
    }
}

/// The XML of a sketch.
pub fn xml(sketch: &str) -> String {
    let lines = sketch.lines().filter(|line| !line.trim().is_empty()).map(|line| {
        let mut columns = line.split('|').map(str::trim);
        Line { words: columns.next().unwrap().split_whitespace().collect(), columns: columns.collect() }
    });
    let (lines, mut inside) = (lines.collect::<Vec<_>>(), String::new());
    for line in &lines {
        let (name, words) = (line.words[1], line.words[2..].iter());
        let element = |kind: &str, parts: String| tag("packagedElement", kind, name, &named(name), &parts);
        let member = |element: &str, kind: &str, word: &str| {
            tag(element, kind, &format!("{name}.{word}"), &named(word), "")
        };
        inside += &match line.words[0] {
            "signal" => {
                let generals = lines.iter().filter(|it| it.words[..2] == ["specialises", name]).map(|it| {
                    let general = format!("general=\"{}\"", it.words[2]);
                    tag("generalization", "Generalization", &format!("{name}.general"), &general, "")
                });
                element(
                    "Signal",
                    words
                        .map(|word| typed("ownedAttribute", "Property", name, word, None))
                        .chain(generals)
                        .collect(),
                ) + &tag(
                    "packagedElement",
                    "SignalEvent",
                    &format!("{name}.event"),
                    &format!("signal=\"{name}\""),
                    "",
                )
            }
            "enum" => element(
                "Enumeration",
                words.map(|word| member("ownedLiteral", "EnumerationLiteral", word)).collect(),
            ),
            "interface" => {
                element("Interface", words.map(|word| member("ownedOperation", "Operation", word)).collect())
            }
            "instance" => {
                let class = line.words[2];
                let slots = words.filter_map(|word| word.split_once('=')).map(|(link, peer)| {
                    let value = tag(
                        "value",
                        "InstanceValue",
                        &format!("{name}.{link}.0"),
                        &format!("instance=\"{peer}\""),
                        "",
                    );
                    tag(
                        "slot",
                        "Slot",
                        &format!("{name}.{link}"),
                        &format!("definingFeature=\"{class}.{link}\""),
                        &value,
                    )
                });
                let attributes = format!("{} classifier=\"{class}\"", named(name));
                tag("packagedElement", "InstanceSpecification", name, &attributes, &slots.collect::<String>())
            }
            "class" => Class::named(name, &lines).xml("Class"),
            "component" => Class::named(name, &lines).xml("Component"),
            "machine" => Class::named(name, &lines).xml("StateMachine"),
            _ => continue,
        };
    }
    let inside: String = inside.lines().map(|line| format!("  {line}\n")).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<uml:Model xmi:version=\"20131001\" \
        xmlns:xmi=\"http://www.omg.org/spec/XMI/20131001\" xmlns:uml=\"http://www.eclipse.org/uml2/5.0.0/UML\" \
        xmi:id=\"model\" name=\"Model\">\n{inside}</uml:Model>\n"
    )
}

/// The sketch of four components in a row. Each has a lock of `length` codes, and must be woken by the one before.
pub fn pipeline(length: usize) -> String {
    let mut sketch = String::new();
    for part in 0..4 {
        sketch += &format!(
            "interface I{part} wake \n component C{part} \n provides I{part} \n link next I{}\n",
            (part + 1) % 4
        );
        sketch += &format!(
            "operation wake \n operation nudge \n operation key code \n initial i \n state S0 \n state Up \n go begin{part} i S0\n"
        );
        for place in 1..=length {
            sketch += &format!(
                "state S{place} \n go key{part}{place} S{} S{place} | key | code = {place}\n",
                place - 1
            );
        }
        sketch += &format!(
            "stay pass{part} S0 S0 | nudge | | send next.wake(); \n go woken{part} S{length} Up | wake\n"
        );
    }
    sketch
}

/// The sketch of a state with parallel regions. Each is a ring of states with an event of its own, and a way back.
pub fn rings(regions: usize, length: usize) -> String {
    let mut sketch = String::from("class M \n initial i \n state P \n go begin i P\n");
    for region in 0..regions {
        sketch += &format!(
            "attribute x{region} 0 \n operation e{region} n \n region R{region} P \n initial i{region} R{region}
            go begin{region} i{region} S{region}_0\n"
        );
        for place in 0..length {
            let (here, next) = (format!("{region}_{place}"), format!("{region}_{}", (place + 1) % length));
            sketch += &format!(
                "state S{here} R{region} \n go on{here} S{here} S{next} | e{region} | n > x{region} | x{region} = n;
                go back{here} S{here} S{region}_0 | e{region} | n < x{region}\n"
            );
        }
    }
    sketch
}
