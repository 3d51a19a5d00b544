//! What an `.atl` file means on EMFVM. Each expected value in `emfvm/` is from the output of Eclipse ATL's engine.

use crate::desk::Desk;
use crate::fixtures::file;
use backchain::Value;
use backchain::dynamic::{Answer, Atl, Chain, Environment, Metamodel, Model, Program, Query, Schema, Unit};
use std::sync::Arc;

fn read(text: &str) -> (Unit, Model) {
    let schema = Schema::load(file("emfvm/Net.ecore")).unwrap();
    let metamodels = [Arc::new(Metamodel::of("Net", schema.clone(), "Net.ecore"))];
    let unit = Atl { metamodels: &metamodels, ..Atl::default() }.read(text).unwrap();
    (unit, Model::load(schema, file("emfvm/net.xmi")).unwrap())
}

fn cases(name: &str) -> String {
    std::fs::read_to_string(file("emfvm").join(name)).unwrap()
}

#[test]
fn modules_give_what_emfvm_gives() {
    for case in cases("modules.txt").split("\n== ").skip(1) {
        let (title, rest) = case.split_once('\n').unwrap();
        let (rules, line) = rest.trim_end().rsplit_once('\n').unwrap();
        let (ocl, expected) = line.split_once(" ==> ").unwrap();
        let mode = if title.starts_with("refining") { "refining" } else { "from" };
        let (Unit::Module(step, _), input) =
            read(&format!("module M; create OUT : Net {mode} IN : Net;\n{rules}"))
        else {
            panic!("{title} is a module")
        };
        let chain = Chain::from(*step);
        let output = chain.run(&input).unwrap().model;
        let query = Query::parse(&Environment::of(chain.target()), ocl).unwrap();
        assert_eq!(Program::new(&query).evaluate(&output).unwrap().to_string(), expected, "{title}");
    }
}

#[test]
fn queries_give_what_emfvm_gives() {
    for (term, expected) in cases("queries.txt").lines().filter_map(|line| line.split_once(" ==> ")) {
        let (term, uses) = term.strip_prefix("strings: ").map_or((term, ""), |term| (term, "uses strings;"));
        let text = format!(
            "query Q = let hub : Net!Host = Net!Host.allInstances()->first() in ({term}).toString(); {uses}"
        );
        let (Unit::Query(query), input) = read(&text) else { panic!("{term} is a query") };
        assert_eq!(Answer::of(&query, "Q", &input).unwrap().value, Value::String(expected.into()), "{term}");
    }
}

const RUN: &str = "run M.atl -m Net.ecore net.xmi -o out.xmi";

fn desk(rules: &str) -> Desk {
    let desk = Desk::new();
    for name in ["Net.ecore", "net.xmi"] {
        desk.write(name, &cases(name));
    }
    desk.write("M.atl", &format!("module M; create OUT : Net from IN : Net;\n{rules}"));
    desk
}

fn names(desk: &Desk) -> String {
    desk.succeeds("eval -m Net.ecore out.xmi -e Host.allInstances().name").trim().into()
}

#[test]
fn a_precondition_knows_the_order_of_links_that_both_ends_give() {
    let desk = desk(
        "rule A { from s : Net!Router to t : Net!Host (name <- s.name, server <- s.server) }
         rule B { from s : Net!Host (s.oclIsTypeOf(Net!Host)) to t : Net!Host (name <- s.name, clients <- s.clients) }",
    );
    for (first, holds) in [("gate", "true"), ("desk", "false")] {
        let post =
            format!("Host.allInstances()->exists(clients->notEmpty() and clients->first().name = '{first}')");
        desk.write("pre.ocl", &desk.succeeds(&format!("pre M.atl -m Net.ecore --post | {post}")));
        assert_eq!(desk.succeeds("eval -m Net.ecore net.xmi -e @pre.ocl").trim(), holds);
    }
}

#[test]
fn a_superimposed_module_replaces_rules_and_helpers_and_adds_others() {
    let desk = desk(
        "helper def : mark : String = '?';
         rule A { from s : Net!Host (s.port = 80) to t : Net!Host (name <- 'A' + thisModule.mark) }
         rule B { from s : Net!Router to t : Net!Host (name <- 'old') }",
    );
    desk.write(
        "Top.atl",
        "module Top; create OUT : Net from IN : Net; helper def : mark : String = '!';
         rule C { from s : Net!Host (s.port = 22) to t : Net!Host (name <- 'C') }
         rule B { from s : Net!Router to t : Net!Host (name <- 'new') }",
    );
    desk.succeeds(&format!("{RUN} --superimpose Top.atl"));
    assert_eq!(names(&desk), "Bag{'A!', 'new', 'C'}");
}

#[test]
fn a_file_for_emftvm_has_its_additions_and_its_meaning() {
    let desk = desk(
        "-- @atlcompiler emftvm
         helper def : byServer : Map(Net!Host, Set(Net!Host)) = Net!Host.allInstances()->mappedBy(h | h.server);
         helper def : byAlias : Map(String, Net!Host) = Net!Host.allInstances()->mappedBySingle(h | h.aliases);
         lazy rule Never { from s : Net!Host (false) to t : Net!Host (name <- 'never') }
         rule R { from s : Net!Router to t : Net!Host (peer <- thisModule.Never(s),
             name <- thisModule.byAlias.get('www').name + thisModule.byServer.get(s.server)->size() + Sequence{0}->includingRange(1, 3)->sum()) }",
    );
    desk.succeeds(RUN);
    assert_eq!(names(&desk), "Bag{'hub26'}");
}

#[test]
fn a_file_in_another_encoding_loads_once_that_is_named() {
    let desk = desk("uses Words; rule R { from s : Net!Router to t : Net!Host (name <- thisModule.word) }");
    desk.write_bytes("Words.atl", b"library Words; helper def : word : String = 'caf\xe9 \x80';");
    desk.refuses(RUN, &["Words.atl:1:", "--encoding"]);
    desk.refuses(&format!("{RUN} --encoding runic"), &["no encoding `runic`"]);
    desk.succeeds(&format!("{RUN} --encoding windows-1252"));
    assert_eq!(names(&desk), "Bag{'café €'}");
    desk.write_bytes("Word.ocl", b"context Host inv isWord: name = 'caf\xe9 \x80'");
    desk.succeeds("check -m Net.ecore out.xmi -c Word.ocl --encoding windows-1252");
}

#[test]
fn what_is_still_refused_is_named_with_its_line_even_if_the_run_is_lenient() {
    for (rules, words) in [
        (
            "rule R { from s : Net!Host to t : Net!Host (name <- \"#native\"!\"java::util::UUID\".newInstance()) }",
            "a call into Java",
        ),
        ("rule R extends A, B { from s : Net!Host }", "multiple inheritance"),
        ("lazy rule R { to t : Net!Host }", "needs `from`"),
        ("rule R { from s : Net!Host to t : Net!Host -> (s) }", "a reverse binding names a feature"),
    ] {
        desk(rules).refuses(&format!("{RUN} --lenient"), &["M.atl:2:", words]);
    }
}

#[test]
fn a_lenient_run_fails_on_a_mistake_only_if_it_gets_there() {
    for mistaken in [
        "Net!Gone",
        "Net!Host (name <- s.name.size(1))",
        "Net!Host (up <- s.oclIsKindOf(Net!Gone))",
        "Net!Host (port <- thisModule.gone)",
    ] {
        for (guard, status) in [("false", 0), ("true", 2)] {
            let desk =
                desk(&format!("uses Missing; rule R {{ from s : Net!Host ({guard}) to t : {mistaken} }}"));
            desk.refuses(RUN, &["M.atl:2:"]);
            desk.ends(&format!("{RUN} --lenient"), status, &["warning", "M.atl:2:"]);
        }
    }
}

#[test]
fn a_lenient_run_moves_an_object_to_the_container_that_it_names() {
    let desk = desk("rule R { from s : Net!Router to t : Net!Host (name <- s.server.name) }");
    desk.edit("net.xmi", "name=\"gate\"", "name=\"gate\" server=\"//@clients.0\"", "net.xmi");
    desk.refuses(RUN, &["net.xmi:6"]);
    desk.ends(&format!("{RUN} --lenient"), 0, &["warning: net.xmi:6"]);
    assert_eq!(names(&desk), "Bag{'desk'}");
}
