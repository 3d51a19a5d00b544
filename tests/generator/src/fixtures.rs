//! Worked cases, each postcondition with a precondition that was worked out from the rules.
//!
//! SimpleATL, PointsToLines and SimpleCMG follow the descriptions in Richa, *Qualification of Source
//! Code Generators in the Avionics Domain: Automated Testing of Model Transformation Chains*.

use crate::{Written, WrittenChain};
use backchain_lang::core::Query;

/// A chain, with requirements on its output.
#[derive(Clone, Debug)]
pub struct Fixture {
    /// Its name, in snake case.
    pub name: &'static str,
    /// The chain.
    pub chain: WrittenChain,
    /// The requirements.
    pub rows: Vec<Row>,
}

/// A postcondition, and what its precondition is equivalent to on valid inputs.
#[derive(Clone, Debug)]
pub struct Row {
    /// On the output.
    pub post: Written<Query>,
    /// On the input.
    pub expected: Written<Query>,
}

impl Fixture {
    fn read(
        name: &'static str,
        metamodels: &[(&str, &str)],
        steps: &[(&str, &str)],
        rows: &[(&str, &str)],
    ) -> Fixture {
        let chain = WrittenChain::read(metamodels, steps);
        let rows = rows.iter().map(|(post, expected)| Row {
            post: Written::constraint(chain.target(), post),
            expected: Written::constraint(chain.source(), expected),
        });
        Fixture { name, rows: rows.collect(), chain }
    }
}

/// Every fixture.
pub fn all() -> Vec<Fixture> {
    vec![simple_atl(), points_to_lines(), simple_cmg(), families(), badges()]
}

/// An `A` with a `refB` gives two `D`s, and a `B` gives an `E`. It has ten rows.
pub fn simple_atl() -> Fixture {
    let source = "class A { refB: B[*] }  class B { refA: A[0..1] }";
    let target = "class D { refD: D[0..1], refE: E[*] }  class E { refD: D[0..1] }";
    let rules = r#"
        rule AToDs {
            from a: A (a.refB->notEmpty())
            to   first: D (refD <- second, refE <- a.refB), second: D
        }
        rule BToE {
            from b: B
            to   e: E (refD <- thisModule.resolveTemp(b.refA, "second"))
        }"#;
    let some_live = "A.allInstances()->exists(a | a.refB->notEmpty())";
    let rows = [
        ("D.allInstances()->exists(d | d.refD <> null)", some_live),
        ("D.allInstances()->exists(d | d.refE->notEmpty())", some_live),
        (
            "E.allInstances()->exists(e | e.refD <> null)",
            "B.allInstances()->exists(b | b.refA <> null and b.refA.refB->notEmpty())",
        ),
        (
            "E.allInstances()->exists(e | e.refD = null)",
            "B.allInstances()->exists(b | b.refA = null or b.refA.refB->isEmpty())",
        ),
        (
            "E.allInstances()->forAll(e | e.refD <> null)",
            "B.allInstances()->forAll(b | b.refA <> null and b.refA.refB->notEmpty())",
        ),
        (
            "D.allInstances()->forAll(d | d.refE->notEmpty())",
            "A.allInstances()->forAll(a | a.refB->isEmpty())",
        ),
        ("D.allInstances()->exists(d | d.refE->exists(e | e.refD = d))", "false"),
        (
            "D.allInstances()->exists(x, y, z | x <> y and x <> z and y <> z)",
            "A.allInstances()->exists(x, y | x <> y and x.refB->notEmpty() and y.refB->notEmpty())",
        ),
        ("E.allInstances()->size() <= 2", "B.allInstances()->size() <= 2"),
        (
            "E.allInstances()->forAll(e | D.allInstances()->one(d | d.refE->includes(e)))",
            "B.allInstances()->forAll(b | A.allInstances()->one(a | a.refB->includes(b)))",
        ),
    ];
    Fixture::read("simple_atl", &[("ab", source), ("de", target)], &[("SimpleAtl", rules)], &rows)
}

/// A point gives a cross, and each ordered pair of points a line.
pub fn points_to_lines() -> Fixture {
    let source = "class PointSet { contains points: Point[*] }  class Point { x: Integer, y: Integer }";
    let target = "
        class LineSet { contains crosses: Cross[*], contains lines: Line[*] }
        class Cross { x: Integer, y: Integer }
        class Line { start: Cross, end: Cross }";
    let rules = r#"
        rule SetToSet {
            from s: PointSet
            to   t: LineSet (
                crosses <- s.points,
                lines <- s.points->collect(p | s.points->collect(q | thisModule.resolveTemp(p, q, "line"))),
            )
        }
        rule PointToCross { from p: Point to cross: Cross (x <- p.x, y <- p.y) }
        rule PairToLine { from p: Point, q: Point (p <> q) to line: Line (start <- p, end <- q) }"#;
    let rows = [
        ("Line.allInstances()->exists(a, b | a <> b and a.start = b.start and a.end = b.end)", "false"),
        ("Line.allInstances()->notEmpty()", "Point.allInstances()->size() >= 2"),
        (
            "Line.allInstances()->exists(l | l.start.x = l.end.x)",
            "Point.allInstances()->exists(p, q | p <> q and p.x = q.x)",
        ),
        (
            "LineSet.allInstances()->exists(s | s.lines->notEmpty())",
            "PointSet.allInstances()->exists(s | s.points->size() >= 2)",
        ),
    ];
    Fixture::read(
        "points_to_lines",
        &[("points", source), ("lines", target)],
        &[("PointsToLines", rules)],
        &rows,
    )
}

/// A block diagram gives assignments.
pub fn simple_cmg() -> Fixture {
    let source = "
        class System { contains blocks: Block[*], contains signals: Signal[*] }
        abstract class Block { name: String, contains output: OutPort }
        class Source: Block {}
        class Sum: Block { contains first: InPort, contains second: InPort }
        class Delay: Block { contains input: InPort }
        class OutPort { name: String }
        class InPort { signal: Signal[0..1] opposite destination }
        class Signal { origin: OutPort, destination: InPort opposite signal }";
    let target = "
        class CodeModel { contains variables: Variable[*], contains statements: Statement[*] }
        class Variable { name: String }
        abstract class Statement {}
        class Compound: Statement { contains statements: Statement[*] }
        class Assignment: Statement { contains left: Expression[0..1], contains right: Expression[0..1] }
        abstract class Expression {}
        class VariableExpression: Expression { variable: Variable[0..1] }
        class BinaryExpression: Expression {
            operator: String, contains left: Expression[0..1], contains right: Expression[0..1],
        }";
    let rules = r#"
        rule SystemToCode {
            from s: System
            to   code: CodeModel (
                variables <- s.blocks->collect(b | Sequence{b.output, thisModule.resolveTemp(b, b.output, "memory")}),
                statements <- s.blocks->collect(b | Sequence{b, thisModule.resolveTemp(b, b.output, "compound")}),
            )
        }
        rule PortToVariable { from port: OutPort to variable: Variable (name <- port.name) }
        rule SignalToRead { from signal: Signal to read: VariableExpression (variable <- signal.origin) }
        rule SourceToAssignment { from block: Source to assignment: Assignment }
        rule SumToAssignment {
            from sum: Sum
            to   assignment: Assignment (left <- result, right <- plus),
                 result: VariableExpression (variable <- sum.output),
                 plus: BinaryExpression (operator <- "+", left <- sum.first.signal, right <- sum.second.signal)
        }
        rule DelayToCompound {
            from delay: Delay, port: OutPort (delay.output = port)
            to   memory: Variable (name <- delay.name + "_memory"),
                 compound: Compound (statements <- Sequence{load, store}),
                 load: Assignment (left <- result, right <- stored),
                 result: VariableExpression (variable <- port),
                 stored: VariableExpression (variable <- memory),
                 store: Assignment (left <- cell, right <- delay.input.signal),
                 cell: VariableExpression (variable <- memory)
        }"#;
    let shape = "Assignment.allInstances()->exists(a | a.left.oclIsKindOf(VariableExpression) and a.right.oclIsKindOf(BinaryExpression)";
    let posts =
        [format!("{shape})"), format!("{shape} and a.left.oclAsType(VariableExpression).variable <> null)")];
    let rows = [
        (&*posts[0], "Sum.allInstances()->notEmpty()"),
        (&*posts[1], "Sum.allInstances()->notEmpty()"),
        (
            "BinaryExpression.allInstances()->exists(e | e.left <> null and e.right = null)",
            "Sum.allInstances()->exists(s | s.first.signal <> null and s.second.signal = null)",
        ),
        ("Compound.allInstances()->notEmpty()", "Delay.allInstances()->notEmpty()"),
    ];
    Fixture::read("simple_cmg", &[("blocks", source), ("code", target)], &[("SimpleCmg", rules)], &rows)
}

/// The name and the body of each of the tour's metamodels of Families to Persons.
fn families_and_persons() -> [(&'static str, &'static str); 2] {
    let source = include_str!("../../../examples/tour/src/families.rs");
    ["families", "persons"].map(|name| {
        let body =
            source.split_once(&format!("/{name}\" {{")).and_then(|(_, rest)| rest.split_once("\n    }\n}"));
        (name, body.expect("the tour declares it").0)
    })
}

const FAMILIES_TO_PERSONS: &str = r#"
    rule MemberToMale {
        from s: Member (not s.isFemale)
        to   t: Male (fullName <- s.firstName + " " + s.family.lastName)
    }
    rule MemberToFemale {
        from s: Member (s.isFemale)
        to   t: Female (fullName <- s.firstName + " " + s.family.lastName)
    }"#;

/// Each member of a family gives a person.
pub fn families() -> Fixture {
    let rows = [
        (
            "Female.allInstances()->exists(a, b | a <> b and a.fullName = b.fullName)",
            r#"Member.allInstances()->select(isFemale)->exists(a, b | a <> b
                and a.firstName + " " + a.family.lastName = b.firstName + " " + b.family.lastName)"#,
        ),
        ("true", "true"),
        ("Person.allInstances()->size() = 3", "Member.allInstances()->size() = 3"),
        ("Person.allInstances()->forAll(p | p.fullName <> null)", "true"),
    ];
    let metamodels = families_and_persons();
    Fixture::read("families", &metamodels, &[("FamiliesToPersons", FAMILIES_TO_PERSONS)], &rows)
}

/// [`families`], and then a badge for each person.
pub fn badges() -> Fixture {
    let badges = "enum Colour { green, orange }  class Badge { text: String, colour: Colour }";
    let rules = r#"
        rule PersonToBadge {
            from p: Person
            to   b: Badge (
                text <- if p.oclIsKindOf(Female) then "Ms " else "Mr " endif + p.fullName,
                colour <- if p.fullName.size() > 12 then Colour::orange else Colour::green endif,
            )
        }"#;
    let rows = [
        (
            "Badge.allInstances()->exists(a, b | a <> b and a.text = b.text and a.colour = Colour::orange)",
            r#"def Member::name: String = self.firstName + " " + self.family.lastName;
            Member.allInstances()->exists(a, b |
                a <> b and a.isFemale = b.isFemale and a.name = b.name and a.name.size() > 12)"#,
        ),
        (
            "Badge.allInstances()->forAll(b | b.colour = Colour::green)",
            r#"Member.allInstances()->forAll(m | (m.firstName + " " + m.family.lastName).size() <= 12)"#,
        ),
    ];
    let [families, persons] = families_and_persons();
    let metamodels = [families, persons, ("badges", badges)];
    let steps = [("FamiliesToPersons", FAMILIES_TO_PERSONS), ("PersonsToBadges", rules)];
    Fixture::read("badges", &metamodels, &steps, &rows)
}
