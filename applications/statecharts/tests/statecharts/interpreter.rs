//! Runs a `.uml` file directly, with integers and Booleans. It shares nothing with the tool.

use roxmltree::{Document, Node};
use serde_json::{Map, Value};
use statecharts::{Reaction, Test};
use std::collections::{BTreeMap, HashMap};

const XMI: &str = "http://www.omg.org/spec/XMI/20131001";
const CAPACITY: usize = 4;

type Element<'d> = Node<'d, 'd>;
type Values = BTreeMap<String, i64>;

fn name<'d>(element: Element<'d>) -> &'d str {
    element.attribute("name").unwrap_or("")
}

fn is(element: Element<'_>, kind: &str) -> bool {
    element.attribute((XMI, "type")).and_then(|ty| ty.strip_prefix("uml:")) == Some(kind)
}

fn children<'d>(element: Element<'d>, tag: &'static str) -> impl Iterator<Item = Element<'d>> {
    element.children().filter(move |child| child.has_tag_name(tag))
}

/// A vertex, and the states around it from the inside out.
fn lineage(vertex: Element<'_>) -> Vec<Element<'_>> {
    vertex.ancestors().filter(|each| each.has_tag_name("subvertex")).collect()
}

fn initial(owner: Element<'_>) -> Option<Element<'_>> {
    let mut vertices = children(owner, "region").flat_map(|region| children(region, "subvertex"));
    vertices.find(|&vertex| {
        is(vertex, "Pseudostate") && vertex.attribute("kind").is_none_or(|kind| kind == "initial")
    })
}

/// The text of a body, unless it is in another language.
fn text<'d>(body: Element<'d>) -> Option<&'d str> {
    children(body, "language")
        .all(|it| it.text() == Some("OCL"))
        .then(|| children(body, "body").next()?.text())?
}

/// Splits an expression at its last loosest operator, which has spaces around it.
fn evaluate(text: &str, values: &Values) -> i64 {
    let text = text.trim();
    let is_outside = |at: usize| text[..at].matches('(').count() == text[..at].matches(')').count();
    let levels: [&[&str]; 6] = [
        &[" or "],
        &[" and "],
        &[" = ", " <> "],
        &[" < ", " <= ", " > ", " >= "],
        &[" + ", " - "],
        &[" * ", " div ", " mod "],
    ];
    for level in levels {
        let places = level.iter().flat_map(|operator| text.match_indices(operator));
        let Some((at, operator)) = places.filter(|&(at, _)| is_outside(at)).max() else { continue };
        let (a, b) = (evaluate(&text[..at], values), evaluate(&text[at + operator.len()..], values));
        return match operator.trim() {
            "or" => a | b,
            "and" => a & b,
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "div" => a / b,
            "mod" => a % b,
            comparison => comparison.contains(['<', '=', '>'][(a.cmp(&b) as i8 + 1) as usize]).into(),
        };
    }
    match text {
        "true" | "false" => (text == "true").into(),
        _ if text.starts_with("not ") => 1 - evaluate(&text[4..], values),
        _ if text.starts_with('(') => evaluate(&text[1..text.len() - 1], values),
        _ => text.parse().unwrap_or_else(|_| values[text]),
    }
}

struct Object<'d> {
    class: Element<'d>,
    state: Element<'d>,
    values: Values,
    /// Each message, its arguments, and whether it is deferred.
    mail: Vec<(String, Vec<i64>, bool)>,
}

/// What can be seen of one step.
#[derive(Debug, Default, PartialEq)]
pub struct Seen {
    pub fired: Vec<String>,
    pub outputs: Vec<(String, Vec<i64>)>,
    pub objects: BTreeMap<String, (String, Values)>,
    pub fails: bool,
}

fn numbers(map: &Map<String, Value>) -> impl Iterator<Item = (String, i64)> {
    map.iter()
        .map(|(name, value)| (name.clone(), value.as_i64().or(value.as_bool().map(Into::into)).unwrap()))
}

impl From<&Reaction> for Seen {
    fn from(reaction: &Reaction) -> Seen {
        if reaction.fault.is_some() {
            return Seen { fails: true, ..Seen::default() };
        }
        let outputs = reaction
            .outputs
            .iter()
            .map(|it| (it.event.clone(), numbers(&it.arguments).map(|(_, value)| value).collect()));
        let objects = reaction.states.iter().map(|(name, state)| {
            (name.clone(), (state.clone(), numbers(&reaction.attributes[name]).collect()))
        });
        Seen {
            fired: reaction.transitions.clone(),
            outputs: outputs.collect(),
            objects: objects.collect(),
            fails: false,
        }
    }
}

pub struct Interpreter<'d> {
    ids: HashMap<&'d str, Element<'d>>,
    objects: Vec<Object<'d>>,
    parameters: Values,
    seen: Seen,
    /// What a test expects, which settles unknown guards and the choice between overlapping ones.
    advice: Option<&'d Reaction>,
    /// Every transition that has fired.
    pub history: Vec<String>,
}

impl<'d> Interpreter<'d> {
    pub fn new(document: &'d Document<'d>) -> Self {
        let ids = document.descendants().filter_map(|it| Some((it.attribute((XMI, "id"))?, it))).collect();
        let objects = document.descendants().filter(|&it| is(it, "StateMachine")).map(|machine| {
            let class =
                if machine.has_tag_name("ownedBehavior") { machine.parent().unwrap() } else { machine };
            let values = children(class, "ownedAttribute").filter_map(|attribute| {
                let default = children(attribute, "defaultValue").next()?.attribute("value")?;
                Some((name(attribute).to_string(), evaluate(default, &Values::new())))
            });
            Object { class, state: initial(machine).unwrap(), values: values.collect(), mail: Vec::new() }
        });
        let (parameters, seen) = Default::default();
        Interpreter { ids, objects: objects.collect(), parameters, seen, advice: None, history: Vec::new() }
    }

    fn linked(&self, element: Element<'d>, feature: &str) -> Option<Element<'d>> {
        element
            .attributes()
            .find(|it| it.name() == feature && it.namespace().is_none())
            .map(|id| self.ids[id.value()])
    }

    /// The operation or the signal called `event`, if it is one of an element's triggers.
    fn trigger(&self, element: Element<'d>, tag: &'static str, event: &str) -> Option<Element<'d>> {
        let events = children(element, tag).filter_map(|trigger| self.linked(trigger, "event"));
        events
            .filter_map(|it| self.linked(it, "operation").or(self.linked(it, "signal")))
            .find(|&it| name(it) == event)
    }

    fn receives(&self, object: usize, event: &str) -> Option<Element<'d>> {
        let mut parts = self.objects[object].class.descendants();
        parts.find_map(|it| {
            self.trigger(it, "trigger", event).or(self.trigger(it, "deferrableTrigger", event))
        })
    }

    fn value(&self, object: usize, text: &str) -> i64 {
        evaluate(
            text,
            &self.objects[object].values.clone().into_iter().chain(self.parameters.clone()).collect(),
        )
    }

    /// The name that the tool gives to a transition, or to a flow.
    fn title(&self, transition: Element<'d>) -> String {
        let end =
            |end| self.linked(transition, end).map(name).filter(|it| !it.is_empty()).unwrap_or("initial");
        let namesakes = self
            .ids
            .values()
            .filter(|it| it.tag_name() == transition.tag_name() && name(**it) == name(transition));
        match name(transition) {
            "" => format!("{} -> {}", end("source"), end("target")),
            own if namesakes.count() > 1 => format!("{own} ({} -> {})", end("source"), end("target")),
            own => own.into(),
        }
    }

    /// An enabled transition or flow from a vertex, on an event or on none.
    fn select(&self, object: usize, vertex: Element<'d>, event: Option<&str>) -> Option<Element<'d>> {
        let guard = |it: Element<'d>| {
            self.linked(it, "guard").map_or(children(it, "guard").next(), |rule| rule.first_element_child())
        };
        let leaving = self.objects[object].class.descendants().filter(|&it| {
            it.attribute("source") == vertex.attribute((XMI, "id"))
                && event.map_or(children(it, "trigger").count() == 0, |event| {
                    self.trigger(it, "trigger", event).is_some()
                })
        });
        let (fallbacks, mut enabled): (Vec<_>, Vec<_>) =
            leaving.partition(|&it| guard(it).and_then(text) == Some("else"));
        enabled.retain(|&it| match guard(it).map(text) {
            None => true,
            Some(Some(text)) => self.value(object, text) == 1,
            Some(None) => {
                self.advice.unwrap().assumes.contains(&(format!("the guard of `{}`", self.title(it)), true))
            }
        });
        let advised = self.advice.and_then(|advice| advice.transitions.get(self.seen.fired.len()));
        let preferred = enabled.iter().find(|&&it| Some(&self.title(it)) == advised);
        preferred.or(enabled.first()).or(fallbacks.first()).copied()
    }

    fn send(&mut self, object: usize, text: &str) {
        let (message, link) =
            text.split_once(" to ").map_or((text, None), |(message, link)| (message, Some(link)));
        let (link, message) =
            message.split_once('.').map_or((link, message), |(link, message)| (Some(link), message));
        let (event, arguments) =
            message.split_once('(').map_or((message, ""), |(event, rest)| (event, &rest[..rest.len() - 1]));
        let arguments: Vec<_> =
            arguments.split_terminator(',').map(|argument| self.value(object, argument)).collect();
        let attribute = link.and_then(|link| {
            children(self.objects[object].class, "ownedAttribute").find(|&it| name(it) == link)
        });
        let class = attribute.and_then(|attribute| self.linked(attribute, "type"));
        for peer in 0..self.objects.len() {
            if class.is_none_or(|class| class == self.objects[peer].class)
                && self.receives(peer, event).is_some()
            {
                self.seen.fails |= self.objects[peer].mail.len() == CAPACITY;
                self.objects[peer].mail.push((event.into(), arguments.clone(), false));
            }
        }
        self.seen.outputs.push((event.into(), arguments));
    }

    fn perform(&mut self, object: usize, behaviour: Option<Element<'d>>) {
        let Some(behaviour) = behaviour else { return };
        let mut node = children(behaviour, "node").find(|&it| is(it, "InitialNode"));
        while let Some(flow) = node.and_then(|node| self.select(object, node, None)) {
            if children(flow, "guard").count() > 0 {
                self.note(flow);
            }
            node = self.linked(flow, "target");
            self.perform(object, node);
        }
        if let Some(signal) = self.linked(behaviour, "signal") {
            self.send(object, name(signal));
        }
        for statement in text(behaviour).unwrap_or("").split_terminator(';').map(str::trim) {
            if let Some(message) = statement.strip_prefix("send ") {
                self.send(object, message);
            } else {
                let (variable, value) = statement.split_once(" = ").unwrap();
                let value = self.value(object, value);
                self.objects[object].values.insert(variable.into(), value);
            }
        }
    }

    fn note(&mut self, transition: Element<'d>) {
        self.seen.fired.push(self.title(transition));
        if !self.seen.fails {
            self.history.push(self.title(transition));
        }
    }

    /// Fires a transition while a vertex is the innermost that is active, and runs to completion.
    fn fire(
        &mut self,
        object: usize,
        active: Element<'d>,
        transition: Element<'d>,
        method: Option<Element<'d>>,
    ) {
        self.note(transition);
        let [source, target] = ["source", "target"].map(|end| self.linked(transition, end).unwrap());
        let is_internal = transition.attribute("kind") == Some("internal");
        let stays = |state: &Element<'d>| {
            is_internal || lineage(source)[1..].contains(state) && lineage(target)[1..].contains(state)
        };
        for state in lineage(active).into_iter().filter(|state| !stays(state)) {
            self.perform(object, children(state, "exit").next());
        }
        self.perform(object, method);
        self.perform(object, children(transition, "effect").next());
        for state in lineage(target).into_iter().rev().filter(|state| !stays(state)) {
            self.perform(object, children(state, "entry").next());
        }
        if !is_internal {
            self.arrive(object, initial(target).unwrap_or(target));
        }
    }

    fn arrive(&mut self, object: usize, vertex: Element<'d>) {
        self.objects[object].state = vertex;
        let completed = if is(vertex, "FinalState") { lineage(vertex).get(1).copied() } else { Some(vertex) };
        match completed.and_then(|completed| self.select(object, completed, None)) {
            Some(transition) => self.fire(object, vertex, transition, None),
            None => self.seen.fails |= is(vertex, "Pseudostate"),
        }
    }

    /// Whether the message is deferred.
    fn dispatch(&mut self, object: usize, event: &str, arguments: &[i64]) -> bool {
        let (declared, active) = (self.receives(object, event).unwrap(), self.objects[object].state);
        let parameters = children(declared, "ownedParameter").chain(children(declared, "ownedAttribute"));
        self.parameters = parameters.map(|it| name(it).to_string()).zip(arguments.iter().copied()).collect();
        for state in lineage(active) {
            if let Some(transition) = self.select(object, state, Some(event)) {
                self.objects[object].mail.iter_mut().for_each(|message| message.2 = false);
                self.fire(object, active, transition, self.linked(declared, "method"));
                return false;
            } else if self.trigger(state, "deferrableTrigger", event).is_some() {
                return true;
            }
        }
        false
    }

    fn settle(&mut self) -> Seen {
        let ready = |(index, object): (usize, &Object<'d>)| {
            Some((index, object.mail.iter().position(|message| !message.2)?))
        };
        while let Some((object, place)) =
            self.objects.iter().enumerate().find_map(ready).filter(|_| !self.seen.fails)
        {
            let (event, arguments, _) = self.objects[object].mail.remove(place);
            if self.dispatch(object, &event, &arguments) {
                self.objects[object].mail.insert(place, (event, arguments, true));
            }
        }
        let objects =
            self.objects.iter().map(|it| (name(it.class).into(), (name(it.state).into(), it.values.clone())));
        let seen = Seen { objects: objects.collect(), ..std::mem::take(&mut self.seen) };
        if seen.fails { Seen { fails: true, ..Seen::default() } } else { seen }
    }

    pub fn start(&mut self) -> Seen {
        for object in 0..self.objects.len() {
            self.arrive(object, self.objects[object].state);
        }
        self.settle()
    }

    pub fn step(&mut self, instance: &str, event: &str, arguments: &[i64]) -> Seen {
        let object = self.objects.iter().position(|object| name(object.class) == instance).unwrap();
        if self.dispatch(object, event, arguments) {
            self.seen.fails |= self.objects[object].mail.len() == CAPACITY;
            self.objects[object].mail.push((event.into(), arguments.into(), true));
        }
        self.settle()
    }
}

/// Asserts that a model does all that some tests expect of it.
pub fn replay(xml: &str, tests: &[Test]) {
    let document = Document::parse(xml).unwrap();
    for test in tests {
        let mut interpreter = Interpreter::new(&document);
        interpreter.advice = Some(&test.start);
        assert_eq!(interpreter.start(), Seen::from(&test.start), "{test:?}");
        for step in &test.steps {
            interpreter.advice = Some(&step.reaction);
            let arguments: Vec<_> = numbers(&step.arguments).map(|(_, value)| value).collect();
            assert_eq!(
                interpreter.step(&step.instance, &step.event, &arguments),
                Seen::from(&step.reaction),
                "{test:?}"
            );
            assert_eq!(step.state, step.reaction.states[&step.instance]);
        }
    }
}
