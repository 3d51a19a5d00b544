//! Machines that extend others, up to three deep, and hold submachines that do both too.

use super::{effect, guard, pick};
use fastrand::Rng;

const ATTRIBUTES: [&str; 2] = ["x", "y"];

#[derive(Clone, Default)]
struct State {
    name: String,
    /// Empty for a state of the machine's own region.
    parent: String,
    is_composite: bool,
    has_submachine: bool,
}

/// What a machine has, with all that it inherits.
#[derive(Default)]
struct Parts {
    states: Vec<State>,
    /// All that a transition may lead to.
    targets: Vec<String>,
    /// The name, the source and the target of each transition that has a trigger.
    transitions: Vec<[String; 3]>,
}

struct Maker<'a> {
    rng: &'a mut Rng,
    count: usize,
    /// The lines of the machine that is being made.
    lines: String,
    /// The machines that it may hold. Each has the points `in` and `out`.
    submachines: Vec<String>,
    /// How many more of its states may have one.
    uses: usize,
}

impl Maker<'_> {
    fn name(&mut self, stem: &str) -> String {
        self.count += 1;
        format!("{stem}{}", self.count)
    }

    /// Most actions say which they are, so that a trace shows whether the right one was inherited.
    fn action(&mut self) -> String {
        match self.rng.u8(..3) {
            0 => format!("send Out({});", self.name("")),
            1 => effect(self.rng, &ATTRIBUTES, "Out"),
            _ => String::new(),
        }
    }

    fn go(&mut self, from: &str, to: &str) {
        let (name, action) = (self.name("t"), self.action());
        self.lines += &format!("go {name} {from} {to} | | | {action}\n");
    }

    /// Adds a transition, or redefines one. That need not have a trigger of its own.
    fn on_event(&mut self, [name, from, to]: &[String; 3], is_new: bool) {
        let event = pick(self.rng, &["PIn", "QIn", ""][..if is_new { 2 } else { 3 }]);
        let (guard, action) = (guard(self.rng, &["x", "n", "n"]), self.action());
        self.lines += &format!("go {name} {from} {to} | {event} | {guard} | {action}\n");
    }

    fn join(&mut self, parts: &mut Parts, from: &str, to: &str) {
        let transition = [self.name("t"), from.into(), to.into()];
        self.on_event(&transition, true);
        parts.transitions.push(transition);
    }

    fn target(&mut self, parts: &Parts) -> String {
        self.rng.choice(&parts.targets).unwrap().clone()
    }

    /// Writes a state, or redefines it. Either way a simple one may get a submachine.
    fn write(&mut self, parts: &mut Parts, place: usize) {
        let (State { name, parent, is_composite, has_submachine }, [entry, exit]) =
            (parts.states[place].clone(), [(); 2].map(|()| self.action()));
        let deferred = pick(self.rng, &["PIn", "QIn", "", "", "", "", "", "", "", ""]);
        self.lines += &format!("state {name} {parent} | {entry} | {exit} | {deferred}\n");
        if is_composite || has_submachine || self.uses == 0 || self.rng.bool() {
            return;
        }
        let Some(machine) = self.rng.choice(&self.submachines).cloned() else { return };
        let [way_in, way_out] = ["enter", "leave"].map(|stem| self.name(stem));
        self.lines += &format!(
            "uses {name} {machine} \n reference {way_in} {name} entry=in \n reference {way_out} {name} exit=out\n"
        );
        (parts.states[place].has_submachine, self.uses) = (true, self.uses - 1);
        let [from, first] = [place.saturating_sub(1), 0].map(|place| parts.states[place].name.clone());
        let onward = self.target(parts);
        self.join(parts, &from, &way_in);
        self.go(&way_out, &onward);
        self.go(&name, &first);
        parts.targets.push(way_in);
    }

    /// Adds a state, with a way to it from the one before and a way on.
    fn add(&mut self, parts: &mut Parts, parent: &str, is_composite: bool) -> String {
        let (name, before) = (self.name("S"), parts.states.last().map(|state| state.name.clone()));
        parts.states.push(State {
            name: name.clone(),
            parent: parent.into(),
            is_composite,
            ..State::default()
        });
        parts.targets.push(name.clone());
        self.write(parts, parts.states.len() - 1);
        before.into_iter().for_each(|before| self.join(parts, &before, &name));
        let onward = self.target(parts);
        self.join(parts, &name, &onward);
        name
    }

    fn region(&mut self, parts: &mut Parts, parent: &str) {
        let (initial, first) = (self.name("i"), self.add(parts, parent, false));
        self.lines += &format!("initial {initial} {parent}\n");
        self.go(&initial, &first);
        let is_composite = parent.is_empty() && self.rng.bool();
        let second = self.add(parts, parent, is_composite);
        if is_composite {
            self.region(parts, &second);
        }
    }

    /// A state inside another is redefined only with that.
    fn extend(&mut self, parts: &mut Parts) {
        let (mut redefined, inherited) = (vec![String::new()], parts.transitions.clone());
        for place in 0..parts.states.len() {
            let State { name, parent, is_composite, .. } = parts.states[place].clone();
            if redefined.contains(&parent) && self.rng.bool() {
                self.write(parts, place);
                redefined.extend(is_composite.then_some(name));
            }
        }
        for [name, from, to] in inherited {
            if self.rng.u8(..3) == 0 {
                let to = if self.rng.bool() { to } else { self.target(parts) };
                self.on_event(&[name, from, to], false);
            }
        }
        let parent = self.rng.choice(redefined).unwrap();
        self.add(parts, &parent, false);
    }

    /// A class or a machine, after those that it extends.
    fn family(&mut self, keyword: &str, name: &str, generations: usize) -> String {
        let (mut parts, mut general) = (Parts::default(), None);
        self.uses = 2;
        for left in (0..generations).rev() {
            let own = if left == 0 { name.into() } else { format!("{name}Base{left}") };
            self.lines += &format!("{keyword} {own}\n");
            if let Some(general) = general.replace(own) {
                self.lines += &format!("extends {general} abstract\n");
                self.extend(&mut parts);
                continue;
            }
            self.region(&mut parts, "");
            if keyword == "class" {
                self.lines += "attribute x 0 \n attribute y 1\n";
                continue;
            }
            self.lines += "entryPoint in \n exitPoint out \n final end\n";
            let [first, second] = [0, 1].map(|place| parts.states[place].name.clone());
            self.go("in", &second);
            self.join(&mut parts, &first, "out");
            self.join(&mut parts, &second, "end");
        }
        std::mem::take(&mut self.lines)
    }
}

/// A class `P`, with the machines that it holds.
pub fn class(rng: &mut Rng) -> String {
    let mut maker = Maker { rng, count: 0, lines: String::new(), submachines: Vec::new(), uses: 0 };
    let families =
        [("machine", "Inner", 2), ("machine", "Outer", 2), ("class", "P", 3)].map(|(keyword, name, most)| {
            let generations = maker.rng.usize(1..=most);
            let lines = maker.family(keyword, name, generations);
            maker.submachines.push(name.into());
            (name, lines)
        });
    // A machine that nothing holds would be an instance.
    families.iter().rev().fold(String::new(), |all, (name, lines)| {
        if all.is_empty() || all.contains(&format!(" {name} \n reference")) { all + lines } else { all }
    })
}
