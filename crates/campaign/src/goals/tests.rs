//! Holds the constraints that prove a mutant equivalent, or a requirement unreachable, to real runs of
//! generated rules. No solver takes part. `BACKCHAIN_CASES` sets the number of seeds.

use super::edit::Edit;
use super::reach::{Calls, holds, reached};
use super::requirements::probes;
use super::{Code, Infection, Mutant, Observed, Operator, mutants};
use crate::faulty::{Faulty, Uses, Variant};
use backchain_engine::{Chain, Limits, Program};
use backchain_generator::{Generator, Options, seeds};
use backchain_lang::core::{Expr, Metamodel, Query, RuleId, RuleSet};
use backchain_lang::{Atl, Unit};
use backchain_model::{Format, Model, diff};

const CLASSES: &str =
    "class N { b: Boolean[0..1], n: Integer[0..1], s: String[0..1], ns: Integer[*] nonunique,
    next: N[0..1], links: N[*] }";

/// Values of each type, each `null` in some models and `invalid` in others, and helpers that give them.
const HELPERS: &str = "
    def N::test: Boolean = self.next.b;
    def N::number: Integer = self.next.n;
    def N::numbers: Sequence(Integer) = if self.b then self.ns else null endif;
    def N::objects: Set(N) = if self.n = null then null else self.next.links->asSet() endif;
    def N::flagged: Set(N) = self.links->asSet()->select(x | x.b);";

/// Bindings that use those in each way that an operator changes.
const BINDINGS: &[&str] = &[
    "ns <- a.numbers",
    "links <- a.objects",
    "links <- a.flagged, n <- a.n",
    "links <- a.objects->select(x | x.n = 1)",
    "b <- a.numbers->select(x | x > 0).oclIsInvalid()",
    "b <- (a.test and a.b).oclIsUndefined(), s <- a.s",
    "b <- a.objects->exists(x | x.b) = null",
    "n <- if a.test = true then a.number else a.numbers->size() endif",
    "s <- (if a.b = null then Set{a.number, 1} else a.objects endif).toString()",
    "ns <- a.links->collect(x | x.links)->select(x | x.b = true)->collect(x | x.n)",
];

/// A step, with some inputs.
struct Case {
    text: String,
    code: Code,
    inputs: Vec<Model>,
}

/// One step for each of the bindings above, and then generated ones.
fn cases(usual: u64) -> impl Iterator<Item = Case> {
    let metamodel = Metamodel::parse("m", CLASSES).unwrap();
    let count = 3 * seeds(usual).count();
    let written = BINDINGS.iter().map(move |binding| {
        let text =
            format!("{HELPERS} rule R {{ from a: N (a.s <> 'b' and a.next <> null) to t: N ({binding}) }}");
        let step = RuleSet::parse("Step", &text, &metamodel, &metamodel, false).unwrap();
        let mut generator = Generator::new(0, Options::ALL);
        let inputs = (0..count.min(2000)).map(|_| generator.model(&metamodel, 2)).collect();
        Case { text, code: Code::new(0, step), inputs }
    });
    written.chain(seeds(usual).map(|seed| {
        let mut generator = Generator::new(seed, Options { classes: 2, depth: 2, ..Options::ALL });
        let chain = generator.chain(1);
        let inputs = (0..6).map(|_| generator.input(&chain, 3)).collect();
        Case { text: chain.to_string(), code: Code::new(0, chain.steps[0].checked.clone()), inputs }
    }))
}

impl Case {
    /// On each input, the output, or `None` for a run that fails. An input on which resources do not
    /// suffice is left out.
    fn outputs(&self, step: RuleSet) -> Vec<Option<Option<String>>> {
        let chain = Chain::from(step).limited(Limits::SMALL);
        let outputs = self.inputs.iter().map(|input| match chain.attempt(input) {
            Ok(output) => Some(Some(format!("{:?}", output.model))),
            Err(failure) => failure.kind.is_fault().then_some(None),
        });
        outputs.collect()
    }

    /// Asserts that some constraints hold of each input on which a mutant's run differs, and counts those.
    fn check(
        &self,
        original: &[Option<Option<String>>],
        mutant: &Mutant,
        constraints: impl FnOnce() -> Vec<Query>,
    ) -> usize {
        let changed = self.outputs(mutant.applied(&self.code));
        let differs =
            |index: &usize| matches!((&original[*index], &changed[*index]), (Some(a), Some(b)) if a != b);
        let killers: Vec<&Model> =
            (0..self.inputs.len()).filter(differs).map(|index| &self.inputs[index]).collect();
        for constraint in if killers.is_empty() { Vec::new() } else { constraints() } {
            let program = Program::new(&constraint).limited(Limits::SMALL);
            if let Some(input) = killers.iter().find(|input| program.holds(input) == Ok(false)) {
                panic!(
                    "{} at {}, against\n{constraint}\n{}\n{input:?}",
                    mutant.description, mutant.place, self.text
                );
            }
        }
        killers.len()
    }
}

#[test]
fn a_mutant_whose_run_differs_is_infected() {
    let mut kills = 0;
    for case in cases(12) {
        let original = case.outputs(case.code.transformation.clone());
        for mutant in mutants(&case.code) {
            kills += case.check(&original, &mutant, || {
                let infections = Infection::of(&case.code, &mutant).into_iter();
                infections.filter(|each| each.proves.is_some()).map(|each| each.query).collect()
            });
        }
    }
    assert!(kills > 200, "only {kills} runs differ");
}

/// A run that is passed over gives what the original does, and one with only some rules what the whole mutant does.
#[test]
fn a_mutant_that_is_passed_over_or_cut_down_does_what_the_whole_one_does() {
    let (mut passed_over, mut cut_down) = (0, 0);
    for case in cases(24) {
        let (code, uses) = (&case.code, &Uses::new(&case.code, 1, &mut 0));
        let original = Chain::from(code.transformation.clone()).limited(Limits::SMALL);
        let runs =
            case.inputs.iter().take(8).filter_map(|input| Some((input, original.attempt(input).ok()?)));
        let runs = Vec::from_iter(runs);
        for mutant in &mutants(code) {
            let variant = Variant { code, uses, mutant, faulty: &Faulty::default() };
            let whole = mutant.applied(code);
            let whole = Chain::from(whole);
            for (input, output) in &runs {
                let result = |chain: Chain| {
                    let output = chain.limited(Limits::SMALL).attempt(input);
                    output.map(|output| format!("{:?}", output.model)).map_err(|failure| failure.kind)
                };
                let rules = (0..).map(RuleId).zip(output.trace.timings().flat_map(|(_, rules)| rules));
                let fired = Vec::from_iter(rules.filter(|(_, rule)| rule.firings > 0).map(|(id, _)| id));
                let quick = if variant.may_differ(input, Limits::SMALL) {
                    let step = variant.step(input, &fired);
                    cut_down +=
                        usize::from(step.transformation().module.rules.len() < code.module().rules.len());
                    result(step.into())
                } else {
                    passed_over += 1;
                    Ok(format!("{:?}", output.model))
                };
                let (what, place) = (&mutant.description, &mutant.place);
                assert_eq!(quick, result(whole.clone()), "{what} at {place}\n{}\n{input:?}", case.text);
            }
        }
    }
    assert!(passed_over > 200 && cut_down > 50, "{passed_over} were passed over, and {cut_down} cut down");
}

/// A node is made `invalid` wherever a probe's test is true. If that changes a run, the run got there.
#[test]
fn a_run_that_meets_a_requirement_meets_its_constraint() {
    let mut met = 0;
    for case in cases(12) {
        let (code, original) = (&case.code, case.outputs(case.code.transformation.clone()));
        for ((_, place, description), probe) in probes(code) {
            let mut nodes = code.expressions(probe.holder).into_iter().flat_map(Expr::nodes);
            let Some(old) = nodes.find(|node| Some(node.address()) == probe.node).cloned() else { continue };
            // A second evaluation of a test that fires a lazy rule would itself change the run.
            if probe.test.reaches(&code.module().defs.reaching(Expr::is_firing), Expr::is_firing) {
                continue;
            }
            let new = Expr::if_else(holds(probe.test.clone()), Expr::invalid(), old.clone());
            let edits = vec![Edit::Replace { holder: probe.holder, old, new, matters: None }];
            let trap = Mutant { step: 0, operator: Operator::Guard, place, description, edits };
            met += case.check(&original, &trap, || {
                let constraint =
                    |calls| reached(code, &code.module().defs, std::slice::from_ref(&probe), calls).query;
                [Calls::Actual, Calls::Any].map(constraint).into()
            });
        }
    }
    assert!(met > 100, "only {met} runs meet a requirement");
}

const PAIRED: &str = "
    class N {
        s: String[0..1], t: String[0..1], b: Boolean, next: N[0..1],
        contains kids: N[*] opposite parent, parent: N[0..1] opposite kids,
        peers: N[*] opposite backs, backs: N[*] opposite peers,
    }
    class M: N {}";

/// Steps that bind opposite pairs at both ends, in either order of their rules, or that ignore part of their input.
const PAIRING: &[&str] = &[
    "rule A { from a : m!N to b : m!N (kids <- a.kids, parent <- a.parent, s <- a.s, t <- a.t) }",
    "rule A { from a : m!N to b : m!N (peers <- a.peers, backs <- a.backs, next <- a.next, b <- a.b) }",
    "rule A { from a : m!M to b : m!M (kids <- a.kids) }
     rule B { from a : m!N (a.oclIsTypeOf(m!N)) to b : m!N (parent <- a.parent, s <- a.s) }",
    "rule B { from a : m!N (a.oclIsTypeOf(m!N)) to b : m!N (parent <- a.parent, t <- a.s) }
     rule A { from a : m!M to b : m!M (kids <- a.kids->select(k | k.b)) }",
    "rule A { from a : m!M to b : m!M (kids <- a.kids, peers <- a.peers) }
     rule B { from a : m!N (a.oclIsTypeOf(m!N)) to b : m!N (parent <- a.parent, s <- a.s), c : m!N (parent <- a.parent, backs <- a.backs) }",
    "rule A { from a : m!N (a.b) to b : m!N (kids <- a.kids, parent <- a.next) }",
    "rule A { from a : m!N to b : m!N (kids <- Sequence{c, d}), c : m!N (parent <- b), d : m!N (parent <- b, s <- a.s) }",
    "rule A { from a : m!N to c : m!N (parent <- b), b : m!N (kids <- Sequence{d, c, e}), d : m!M (parent <- b), e : m!N (s <- a.s) }",
    "rule A { from a : m!N to b : m!N (kids <- Sequence{c, a.kids}, parent <- a.parent), c : m!M (parent <- b) }",
    "rule B { from a : m!N (a.b) to b : m!N (parent <- a.parent, s <- a.s, kids <- a.kids->select(k | k.b)) }
     rule A { from a : m!N (not a.b) to b : m!M (parent <- a.parent, kids <- Sequence{a.kids, c}), c : m!N (parent <- b) }",
    "helper def : all : Sequence(m!N) = m!N.allInstances()->select(n | n.b);
     rule B { from a : m!N (a.oclIsTypeOf(m!N)) to b : m!N (backs <- m!M.allInstances(), s <- a.s) }
     rule A { from a : m!M to b : m!M (peers <- thisModule.all, backs <- a.backs, t <- a.t) }",
    "helper context m!N def : some() : Sequence(m!N) = self.kids->select(k | k.b or not k.b);
     rule R { from a : m!N (a.parent.oclIsUndefined()) to b : m!N (kids <- a.some()) }
     rule A { from a : m!N (not a.parent.oclIsUndefined()) to b : m!N (parent <- a.parent, b <- a.b) }",
    "rule R { from a : m!N (a.parent.oclIsUndefined()) to b : m!N (kids <- a.kids->select(k | k.oclIsTypeOf(m!N)), kids <- a.kids->select(k | k.oclIsTypeOf(m!M))) }
     rule A { from a : m!N (a.oclIsTypeOf(m!N) and not a.parent.oclIsUndefined()) to b : m!N (parent <- a.parent) }
     rule B { from a : m!M (not a.parent.oclIsUndefined()) to b : m!M (parent <- a.parent) }",
    "rule A { from a : m!N to b : m!N (s <- a.t, next <- a.peers->first()) }",
];

/// Asserts that wherever a mutant of the first step is killed, one of its departures holds. Counts those runs.
fn check_departures(steps: &[RuleSet], inputs: &[Model], text: &str) -> usize {
    let codes = Vec::from_iter(steps.iter().enumerate().map(|(index, step)| Code::new(index, step.clone())));
    let outputs = |first: RuleSet| {
        let later = steps[1..].iter().map(|step| Chain::from(step.clone()));
        let chain =
            later.fold(Chain::from(first), |all, step| all.then(step).unwrap()).limited(Limits::SMALL);
        Vec::from_iter(inputs.iter().map(|input| chain.attempt(input)))
    };
    let (observed, original) = (Observed::of_chain(&codes, false), outputs(steps[0].clone()));
    let mut kills = 0;
    for mutant in mutants(&codes[0]) {
        let Some(departures) = observed[0].departures(&codes[0], &mutant).filter(|each| each.are_complete)
        else {
            continue;
        };
        let programs =
            Vec::from_iter(departures.constraints().map(|each| Program::new(&each).limited(Limits::SMALL)));
        for ((input, old), new) in inputs.iter().zip(&original).zip(outputs(mutant.applied(&codes[0]))) {
            let is_killed = old.as_ref().is_ok_and(|old| match new {
                Ok(new) => !diff(&old.model, &new.model).is_empty(),
                Err(failure) => failure.kind.is_fault(),
            });
            kills += usize::from(is_killed);
            let departs = || programs.iter().any(|program| program.holds(input) != Ok(false));
            assert!(!is_killed || departs(), "{} at {}\n{text}\n{input:?}", mutant.description, mutant.place);
        }
    }
    kills
}

#[test]
fn a_mutant_that_is_killed_departs_from_its_step() {
    let metamodels = [Metamodel::parse("m", PAIRED).unwrap()];
    let atl = Atl { metamodels: &metamodels, libraries: &[], parameters: &[] };
    let step = |rules: &&str| match atl.read(&*format!("module S; create OUT : m from IN : m; {rules}")) {
        Ok(Unit::Module(step, _)) => *step,
        _ => panic!("{rules}"),
    };
    let (mut generator, mut kills) = (Generator::new(0, Options::ALL), 0);
    let count = 5 * seeds(12).count().min(400);
    let mut inputs = Vec::from_iter((0..count).map(|index| generator.model(&metamodels[0], 3 + index % 4)));
    // Few random models have so many children in one list.
    let siblings = r#"<m:N xmlns:m="m" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
        <kids/><kids b="true"/><kids xsi:type="m:M"/></m:N>"#;
    inputs.push(Model::parse(inputs[0].schema().clone(), Format::Xmi, siblings).unwrap());
    let last = &PAIRING[PAIRING.len() - 1];
    let chains = [[PAIRING[0], last], [PAIRING[1], last], [PAIRING[1], PAIRING[0]], [PAIRING[2], PAIRING[0]]];
    for rules in PAIRING.iter().map(std::slice::from_ref).chain(chains.iter().map(|each| &each[..])) {
        kills += check_departures(&Vec::from_iter(rules.iter().map(step)), &inputs, &rules.join("\n>>\n"));
    }
    for seed in seeds(12) {
        let mut generator = Generator::new(seed, Options { classes: 2, depth: 2, ..Options::ALL });
        let chain = generator.chain(1 + seed as usize % 2);
        let inputs = Vec::from_iter((0..6).map(|_| generator.input(&chain, 3)));
        let steps = Vec::from_iter(chain.steps.iter().map(|step| step.checked.clone()));
        kills += check_departures(&steps, &inputs, &chain.to_string());
    }
    assert!(kills > 200, "only {kills} runs are killed");
}
