//! ATL's statements. A module that is lowered to the declarative form gives what it gives when it runs in order, and its
//! preconditions are exact. A declarative module gives the same in order as in phases.

use crate::cases::{Checked, for_each_seed};
use crate::census::is_exact;
use crate::preconditions::runs;
use backchain_engine::{Limits, Step};
use backchain_generator::{Generator, Written, WrittenChain};
use backchain_lang::core::{Expr, Imperative, Metamodel, RuleSet};
use backchain_lang::{Atl, Unit};
use backchain_model::diff;

const SOURCE: &str = "class S { n: Integer, s: String[0..1], next: S[0..1], contains kids: S[*] }";
const TARGET: &str = "class T {
    n: Integer, s: String[0..1], tags: String[*] nonunique, link: T[0..1], links: T[*] nonunique,
    contains parts: T[*], contains spare: T[0..1], mates: T[*] opposite backs, backs: T[*] opposite mates }";

/// A rule that nothing calls, and that has no declarative meaning.
const SPOILER: &str = "helper def : turn : Integer = 0; rule Spoil() { do { thisModule.turn <- 1; } }";

/// Writes the statements of a rule that has the source object `a`, and the target objects `t` and `u`.
struct Writer<'g> {
    generator: &'g mut Generator,
    is_matched: bool,
}

impl Writer<'_> {
    fn one_of(&mut self, choices: &[&str]) -> String {
        choices[self.generator.below(choices.len())].into()
    }

    fn object(&mut self) -> String {
        match self.is_matched {
            true => self.one_of(&[
                "u",
                "u",
                "thisModule.Leaf(a.n)",
                "thisModule.Make(a)",
                "thisModule.root",
                "thisModule.resolveTemp(a.next, 'u')",
            ]),
            false => self.one_of(&["u", "thisModule.Leaf(a.n)", "OclUndefined"]),
        }
    }

    /// A feature, an arrow and a value.
    fn binding(&mut self) -> String {
        match self.generator.below(10) {
            0 => format!("n <- {}", self.one_of(&["a.n", "a.n + 1", "a.next.n", "u.n", "7"])),
            1 | 2 => format!("s <- {}", self.one_of(&["a.s", "'x'", "OclUndefined"])),
            3 => format!("tags <- {}", self.one_of(&["a.s", "Sequence{'p', a.s}", "'q'"])),
            4 => format!("{} <- {}", self.one_of(&["link", "links"]), self.one_of(&["a.next", "t"])),
            _ => format!(
                "{} <- {}",
                self.one_of(&["link", "links", "links", "parts", "spare", "mates", "backs"]),
                self.object()
            ),
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        let condition = self.one_of(&[
            "a.n > 0",
            "a.s.oclIsUndefined()",
            "not a.next.oclIsUndefined()",
            "a.kids->isEmpty()",
        ]);
        match self.generator.below(if depth == 0 { 6 } else { 10 }) {
            0 => format!("{};", self.object()).replace("u;", "thisModule.Leaf(1);"),
            1 if self.is_matched => {
                let owner = self.one_of(&[
                    "thisModule.root",
                    "thisModule.root",
                    "thisModule.resolveTemp(a.next, 't')",
                ]);
                format!(
                    "{owner}.{};",
                    self.one_of(&["parts <- t", "links <- u", "tags <- a.s", "mates <- t"])
                )
            }
            1..6 => format!("{}.{};", self.one_of(&["t", "t", "u"]), self.binding()),
            6 | 7 => format!("if ({condition}) {}", self.block(depth - 1)),
            8 => format!("if ({condition}) {} else {}", self.block(depth - 1), self.statement(depth - 1)),
            _ => format!("for (k in a.kids) {{ {} }}", self.statement(depth - 1).replace("a.n", "k.n")),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        format!(
            "{{ {} }}",
            String::from_iter((0..=self.generator.below(2)).map(|_| self.statement(depth) + " "))
        )
    }

    /// The target elements and the statements of a rule, with one more at the end.
    fn body(&mut self, is_matched: bool, last: &str) -> String {
        self.is_matched = is_matched;
        let bindings = Vec::from_iter((0..self.generator.below(3)).map(|_| self.binding())).join(", ");
        let statements = self.block(2);
        format!("to t : t!T ({bindings}), u : t!T (n <- 3) do {} {last} }}", statements.trim_end_matches('}'))
    }

    fn module(&mut self) -> String {
        let result = self.one_of(&["", "t;", "u;"]);
        format!(
            "module M; create OUT : t from IN : s;
             helper def : root : t!T = OclUndefined;
             entrypoint rule Start() {{ to r : t!T (tags <- 'first') do {{ thisModule.root <- r; {} }} }}
             rule Leaf(number : Integer) {{ to leaf : t!T (n <- number) do {{ leaf; }} }}
             rule Make(a : s!S) {{ {} }}
             rule Low {{ from a : s!S (a.n <= 0) {} }}
             rule High {{ from a : s!S (a.n > 0) {} }}
             {}",
            self.one_of(&["", "r.parts <- thisModule.Leaf(0);", "thisModule.root.s <- 'root';"]),
            self.body(false, &result),
            self.body(true, ""),
            self.body(true, ""),
            self.one_of(&["", "endpoint rule End() { to e : t!T do { thisModule.root.links <- e; } }"]),
        )
    }
}

/// Two steps must fail or succeed alike, and give the same output. With `may_reorder`, only its size is compared.
fn are_alike(generator: &mut Generator, chain: &WrittenChain, other: RuleSet, may_reorder: bool) -> Checked {
    let other = Step::new(other).limited(Limits::SMALL);
    for run in runs(generator, chain, 8) {
        let (ours, theirs) =
            (run.output.map(|output| output.model), other.attempt(&run.input).map(|output| output.model));
        let is_alike = match (&ours, &theirs) {
            (_, Err(failure)) if !failure.kind.is_fault() => true,
            (Ok(ours), Ok(theirs)) => {
                diff(ours, theirs).is_empty() || may_reorder && ours.len() == theirs.len()
            }
            _ => ours.is_ok() == theirs.is_ok(),
        };
        if !is_alike {
            return Err(format!("{chain}\n{:?}\nin phases: {ours:?}\nin order: {theirs:?}", run.input));
        }
    }
    Ok(())
}

#[test]
fn a_module_that_is_lowered_keeps_its_meaning_and_has_exact_preconditions() {
    let metamodels = [("s", SOURCE), ("t", TARGET)].map(|(name, text)| Metamodel::parse(name, text).unwrap());
    let read = |text: &str| match (Atl { metamodels: &metamodels, ..Atl::default() }).read(text) {
        Ok(Unit::Module(step, _)) => Ok(*step),
        other => Err(format!("{text}\n{other:?}")),
    };
    let (mut cases, mut lowered, mut outputs) = (0, 0, 0);
    for_each_seed(300, |generator| {
        let text = Writer { generator, is_matched: true }.module();
        let (step, spoiled) = (read(&text)?, read(&format!("{text} {SPOILER}"))?);
        assert!(spoiled.module.imperative.is_some());
        cases += 1;
        if step.module.imperative.is_some() {
            return Ok(());
        }
        let sides = [(SOURCE, &step.source), (TARGET, &step.target)];
        let metamodels =
            sides.map(|(text, side)| Written { text: text.into(), checked: side.clone() }).into();
        let chain = WrittenChain { metamodels, steps: vec![Written { text, checked: step }] };
        are_alike(generator, &chain, spoiled, false)?;
        lowered += 1;
        outputs += is_exact(&chain, &runs(generator, &chain, 4))?.ok_or("it is not translated")?;
        Ok(())
    });
    assert!(
        lowered * 5 >= cases && outputs >= lowered,
        "of {cases}, {lowered} are lowered, with {outputs} outputs"
    );
}

#[test]
fn links_that_are_made_against_the_order_of_the_elements_are_not_lowered() {
    let metamodels = [("s", SOURCE), ("t", TARGET)].map(|(name, text)| Metamodel::parse(name, text).unwrap());
    let runs_in_order = |statements: &str| {
        let text = format!(
            "module M; create OUT : t from IN : s;
             rule R {{ from a : s!S to t : t!T, u : t!T, v : t!T do {{ {statements} }} }}"
        );
        match (Atl { metamodels: &metamodels, ..Atl::default() }).read(&*text) {
            Ok(Unit::Module(step, _)) => step.module.imperative.is_some(),
            other => panic!("{other:?}"),
        }
    };
    assert!(runs_in_order("u.mates <- v; t.backs <- u;"));
    assert!(!runs_in_order("t.backs <- u; u.mates <- v;"));
}

#[test]
fn a_declarative_step_gives_the_same_in_order() {
    for_each_seed(300, |generator| {
        // Only ATL runs in order, and that has no layers.
        generator.options.layers = false;
        let chain = generator.chain(1);
        let mut step = chain.steps[0].checked.clone();
        let (prologue, epilogue) = (Expr::null(), Expr::null());
        step.module.imperative = Some(Imperative {
            construct: String::new(),
            place: Default::default(),
            prologue,
            epilogue,
            is_emfvm: false,
        });
        let schema = step.target.schema.clone();
        are_alike(
            generator,
            &chain,
            step,
            schema.features().any(|feature| schema[feature].opposite.is_some()),
        )
    });
}
