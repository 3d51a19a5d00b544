//! What the reader promises of inheritance and submachines: contracts between a UML model and its charts.
//!
//! They are checked on each generated machine, and are not proved. They speak of a model with one instance.

use crate::{random, sketch};
use backchain::prelude::*;
use backchain::{Output, Relation};
use statecharts::Mailboxes;
use statecharts::translation::chart;
use statecharts::uml::{self as reader, uml};

const CONTRACTS: [(&str, &str); 5] = [
    (
        "each use of a machine has its own copy of each vertex that is not redefined, and the chart has no others",
        "uses()->collect(u | u.machine.vertices->collect(v | Tuple{copy = v.copy(u.holder), kind = v.kindName}))
        = chart!Vertex.allInstances()->reject(c | c.kind = chart!Kind::region or c.name = '')
            ->collect(c | Tuple{copy = c, kind = c.kind.toString()})->asBag()",
    ),
    (
        "a region is one with those that it extends, and apart from all others",
        "uses()->forAll(u | u.machine.vertices->select(v | v.oclContainer().oclIsKindOf(uml!Region))
            ->collect(v | Tuple{region = v.oclContainer().oclAsType(uml!Region).original, at = v.copy(u.holder).parent})
            ->asSet()->forAll(a, b | (a.region = b.region) = (a.at = b.at)))",
    ),
    (
        "a state starts at the initial vertex that it has, inherits or holds",
        "uses()->forAll(u | u.machine.vertices->select(v | v.kindName = 'initial')->collect(v | v.copy(u.holder))
            ->forAll(c | c = if c.parent = null then c.chart.start else c.parent.initial endif))",
    ),
    (
        "a state has the nearest of each action, and all deferrals",
        "uses()->forAll(u | u.machine.vertices->selectByKind(uml!State)->forAll(s | let c = s.copy(u.holder) in
            text(c.entry) = nearest(s.states->collect(l | l.entry))
            and text(c.exit) = nearest(s.states->collect(l | l.exit))
            and text(if c.activity = null then null else c.activity.method endif)
                = nearest(s.states->collect(l | l.doActivity))
            and c.defers.label->asSet() = s.states.deferrableTrigger.event.label->asSet()))",
    ),
    (
        "each use has each transition that is not redefined, between its own copies, with the nearest guard and effect, \
        for each trigger that it has or inherits; and the chart has no others",
        "uses()->collect(u | u.machine.transitions->collect(t | t.labels->collect(label | Tuple{
            source = t.source.copy(u.holder), target = t.target.copy(u.holder), event = label,
            guard = t.condition, effect = nearest(t.layers->collect(l | l.effect))})))
        = chart!Transition.allInstances()->collect(t | Tuple{
            source = t.source, target = t.target, event = if t.event = null then '' else t.event.label endif,
            guard = if t.isElse then 'else' else t.guard.text endif, effect = text(t.effect)})->asBag()",
    ),
];

fn contracts() -> [Relation<uml::Model, chart::Model>; 5] {
    let parsed = |text: String| Relation::parse(&*text).unwrap_or_else(|error| panic!("{error}"));
    CONTRACTS.map(|(_, text)| parsed(format!("{}\n{text}", include_str!("expansion.ocl"))))
}

/// A sketch's model, and what the reader makes of it.
fn read(sketch: &str) -> (uml::Model, Output<chart::Model>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.uml");
    std::fs::write(&path, sketch::xml(sketch)).unwrap();
    let model = reader::read(&path, &Mailboxes::default()).unwrap();
    (reader::load(&path).unwrap(), Output { model, trace: Default::default() })
}

#[test]
fn generated_machines_are_expanded_as_the_contracts_say() {
    let contracts = contracts();
    for seed in 0..random::cases(20) {
        for class in [random::reused::class, random::structured::class] {
            let sketch = format!("{}{}", random::SIGNALS, class(&mut fastrand::Rng::with_seed(seed)));
            let (model, charts) = read(&sketch);
            for (contract, (meaning, _)) in contracts.iter().zip(CONTRACTS) {
                assert!(contract.holds(&model, &charts), "{meaning}, for seed {seed}:\n{sketch}");
            }
        }
    }
}

/// The chart of a slightly different model stands for a wrong expansion of this one.
#[test]
fn each_contract_rejects_a_wrong_expansion() {
    let right = "signal e \n signal f \n class Base \n initial i \n state A | x = 1; \n state B \n uses B Sub \n state C
        initial j C \n state D C \n go begin i A \n go inner j D \n go on A B | e | x > 0 \n attribute x 0
        class M \n extends Base abstract \n state A | x = 2; \n go on A B | f \n state C \n state E C
        machine Sub \n initial k \n state U \n go first k U";
    let faults: [(_, _, &[usize]); 6] = [
        ("state U", "state U \n state V", &[0]),
        ("state E C", "region R C \n state E R", &[1]),
        ("state A | x = 2;", "state A", &[3]),
        ("go on A B | f", "go on A B", &[4]),
        ("go on A B | f", "go other A B | f", &[4]),
        ("| e | x > 0", "| e", &[4]),
    ];
    let (contracts, (model, mut charts)) = (contracts(), read(right));
    let broken = |charts: &_| Vec::from_iter((0..5).filter(|place| !contracts[*place].holds(&model, charts)));
    assert_eq!(broken(&charts), [0; 0]);
    for (old, new, expected) in faults {
        assert_eq!(broken(&read(&right.replace(old, new)).1), expected, "{new}");
    }
    let holder = chart::Vertex::all(&charts.model).find(|vertex| vertex.name(&charts.model) == "B").unwrap();
    holder.unset_initial(&mut charts.model);
    assert_eq!(broken(&charts), [2]);
}
