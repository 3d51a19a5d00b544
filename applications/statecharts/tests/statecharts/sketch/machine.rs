//! The regions, vertices and transitions of a sketch.

use super::{Class, Line, named, opaque, tag};

const POINTS: [&str; 2] = ["entryPoint", "exitPoint"];
const PSEUDOSTATES: [&str; 8] =
    ["initial", "choice", "junction", "fork", "join", "shallowHistory", "deepHistory", "terminate"];
const TRANSITIONS: [&str; 3] = ["go", "stay", "local"];

impl<'a> Class<'a> {
    pub(super) fn general(&self) -> Option<Class<'a>> {
        let line = self.lines.iter().find(|line| line.words[0] == "extends")?;
        Some(Class::named(line.words[1], self.sketch))
    }

    /// The nearest class that has a line for a name: this one, or one that it extends.
    fn declarer(&self, name: &str) -> Option<&'a str> {
        let is_own = self.lines.iter().any(|line| line.words[1] == name);
        is_own.then_some(self.name).or_else(|| self.general()?.declarer(name))
    }

    /// The attribute by which an element redefines an inherited one, if it does.
    fn redefines(&self, feature: &str, name: &str, id: &str) -> String {
        let declarer = self.general().and_then(|general| general.declarer(name));
        declarer.map(|class| format!(" {feature}=\"{class}.{id}\"")).unwrap_or_default()
    }

    fn triggers(&self, element: &str, id: &str, column: Option<&str>) -> String {
        let trigger = |(event, place): (&str, usize)| {
            let event = match self.declarer(event) {
                _ if event.contains(':') || event == "any" => format!("{id}.{place}"),
                Some(class) => format!("{class}.{event}"),
                None => event.into(),
            };
            tag(element, "Trigger", &format!("{id}.trigger{place}"), &format!("event=\"{event}.event\""), "")
        };
        events_in(column).zip(0..).map(trigger).collect()
    }

    /// The events that are no calls or signals.
    pub(super) fn events(&self) -> String {
        let mut xml = String::new();
        for line in self.lines.iter().filter(|line| TRANSITIONS.contains(&line.words[0])) {
            for (event, place) in events_in(line.column(0)).zip(0..) {
                let id = format!("{}.t.{}.{place}.event", self.name, line.words[1]);
                let (value, text) =
                    (format!("{id}.value"), event.split_once(':').map_or("", |(_, text)| text));
                let time = || {
                    let expr =
                        tag("expr", "LiteralString", &format!("{value}.0"), &format!("value=\"{text}\""), "");
                    tag("when", "TimeExpression", &value, "", &expr)
                };
                let condition = || opaque("changeExpression", "OpaqueExpression", &value, "", Some(text));
                xml += &match event.split(':').next() {
                    Some("after") => tag("packagedElement", "TimeEvent", &id, "isRelative=\"true\"", &time()),
                    Some("at") => tag("packagedElement", "TimeEvent", &id, "", &time()),
                    Some("when") => tag("packagedElement", "ChangeEvent", &id, "", &condition()),
                    Some("any") => tag("packagedElement", "AnyReceiveEvent", &id, "", ""),
                    _ => continue,
                };
            }
        }
        xml
    }

    fn transition(&self, line: &Line<'_>) -> String {
        let (name, id) = (line.words[1], format!("{}.t.{}", self.name, line.words[1]));
        let end = |vertex| format!("{}.{vertex}", self.declarer(vertex).unwrap_or(self.name));
        let mut attributes =
            format!("{} source=\"{}\" target=\"{}\"", named(name), end(line.words[2]), end(line.words[3]));
        attributes += &self.redefines("redefinedTransition", name, &format!("t.{name}"));
        attributes += match line.words[0] {
            "stay" => " kind=\"internal\"",
            "local" => " kind=\"local\"",
            _ => "",
        };
        let mut inside = String::new();
        if line.column(1).is_some() {
            attributes += &format!(" guard=\"{id}.guard\"");
            let text = opaque("specification", "OpaqueExpression", &format!("{id}.text"), "", line.column(1));
            inside += &tag("ownedRule", "Constraint", &format!("{id}.guard"), "", &text);
        }
        inside += &opaque("effect", "OpaqueBehavior", &format!("{id}.effect"), "", line.column(2));
        inside += &self.triggers("trigger", &id, line.column(0));
        tag("transition", "Transition", &id, &attributes, &inside)
    }

    fn vertex(&self, element: &str, line: &Line<'_>) -> String {
        let (name, id) = (line.words[1], format!("{}.{}", self.name, line.words[1]));
        let mut attributes = named(name) + &self.redefines("redefinedVertex", name, name);
        match line.words[0] {
            "state" => {}
            "final" => return tag(element, "FinalState", &id, &attributes, ""),
            kind => return tag(element, "Pseudostate", &id, &format!("{attributes} kind=\"{kind}\""), ""),
        }
        let mut parts = self.triggers("deferrableTrigger", &id, line.column(2));
        for (action, column) in [("entry", 0), ("exit", 1), ("doActivity", 3)] {
            parts += &opaque(action, "OpaqueBehavior", &format!("{id}.{action}"), "", line.column(column));
        }
        if let Some(machine) =
            self.lines.iter().find(|it| it.words[..2] == ["uses", name]).map(|it| it.words[2])
        {
            attributes += &format!(" submachine=\"{machine}\"");
            for reference in self.within(&["reference"], Some(name)) {
                let (own, (side, point)) = (reference.words[1], reference.words[3].split_once('=').unwrap());
                let declarer = Class::named(machine, self.sketch).declarer(point).unwrap_or(machine);
                let attributes = format!("{} {side}=\"{declarer}.{point}\"", named(own));
                parts += &tag(
                    "connection",
                    "ConnectionPointReference",
                    &format!("{}.{own}", self.name),
                    &attributes,
                    "",
                );
            }
        }
        tag(element, "State", &id, &attributes, &(parts + &self.contents(Some(name))))
    }

    fn within(&self, kinds: &[&str], parent: Option<&str>) -> Vec<&'a Line<'a>> {
        self.lines
            .iter()
            .filter(|it| kinds.contains(&it.words[0]) && it.words.get(2).copied() == parent)
            .collect()
    }

    /// The regions and the entry and exit points of a state, or of the machine.
    pub(super) fn contents(&self, state: Option<&str>) -> String {
        let mut regions: Vec<_> =
            self.within(&["region"], state).iter().map(|it| Some(it.words[1])).collect();
        regions.extend(regions.is_empty().then_some(state));
        let points = self.within(&POINTS, state).into_iter().map(|line| self.vertex("connectionPoint", line));
        let regions = regions
            .iter()
            .zip(0..)
            .map(|(&region, place)| self.region(region, state.is_none() && place == 0));
        points.chain(regions).collect()
    }

    /// The machine's first region holds every transition.
    fn region(&self, name: Option<&str>, is_first: bool) -> String {
        let vertices = self.within(&[&PSEUDOSTATES[..], &["state", "final"]].concat(), name);
        let transitions = self.lines.iter().filter(|line| is_first && TRANSITIONS.contains(&line.words[0]));
        let vertices = vertices.into_iter().map(|line| self.vertex("subvertex", line));
        let inside: String = vertices.chain(transitions.map(|line| self.transition(line))).collect();
        let id = format!("{}.region", name.unwrap_or("top"));
        let has_it = |general: &Class<'_>| !general.region(name, is_first).is_empty();
        let extended = std::iter::successors(self.general(), Class::general)
            .find(has_it)
            .map(|it| format!("extendedRegion=\"{}.{id}\"", it.name));
        if inside.is_empty() {
            return inside;
        }
        tag("region", "Region", &format!("{}.{id}", self.name), &extended.unwrap_or_default(), &inside)
    }
}

/// The events of a column. A condition takes all of it.
fn events_in(column: Option<&str>) -> impl Iterator<Item = &str> {
    column.into_iter().flat_map(|text| text.split(move |c| c == ' ' && !text.starts_with("when:")))
}
