//! The idioms of modules that read XML.

use crate::case::Case;

const XML: &str = "
    abstract class Node { name: String, value: String, parent: Element[0..1] opposite children }
    class Attribute: Node {}
    class Element: Node { contains children: Node[*] opposite parent }";

const PARTS: &str = "
    class Kit { contains nuts: Nut[*], contains spares: Nut[*], contains bolts: Bolt[*], words: String[*] }
    class Nut {}
    class Bolt {}";

/// A module with a rule for each class, in which that for a kit has some bindings.
fn case(helpers: &str, bindings: &str) -> Case {
    let rules = format!(
        "helper context S!Element def : named(names : Sequence(String)) : Sequence(S!Node) =
            self.children->select(c | names->includes(c.name));
        {helpers}
        rule Kit {{ from e : S!Element (e.name = 'kit') to k : T!Kit ({bindings}) }}
        rule Nut {{ from e : S!Element (e.name = 'nut') to n : T!Nut }}
        rule Bolt {{ from e : S!Element (e.name = 'bolt') to b : T!Bolt }}"
    );
    Case::atl(XML, &rules, PARTS)
}

#[test]
fn a_filter_by_name_tells_which_rules_can_resolve_a_binding() {
    let sound = case("", "nuts <- e.named(Sequence{'nut', 'washer'}), bolts <- e.named(Sequence{'bolt'})");
    assert_eq!(
        backchain::dynamic::precondition(&sound.0.chain, &any_output(&sound)).unwrap().to_string(),
        "true"
    );
    sound.assert_proved("true", "true");
    // The first is a misfit, and the second gives a nut two containers.
    case("", "nuts <- e.named(Sequence{'nut', 'bolt'})").assert_refuted("true", "true");
    case("", "nuts <- e.named(Sequence{'nut'}), spares <- e.named(Sequence{'washer', 'nut'})")
        .assert_refuted("true", "true");
}

fn any_output(case: &Case) -> backchain::dynamic::Query {
    backchain::dynamic::Query::constraint(&backchain::dynamic::Environment::of(case.0.chain.target()), "true")
        .unwrap()
}

#[test]
fn a_helper_that_leaves_the_tree_can_give_an_object_two_containers() {
    let beside = "helper context S!Element def : beside : Sequence(S!Node) =
        if self.parent.oclIsUndefined() then Sequence{} else self.parent.named(Sequence{'nut'}) endif;";
    case(beside, "nuts <- e.beside").assert_refuted("true", "true");
}

#[test]
fn a_helper_that_scans_a_string_stays_inside_it() {
    let scan = |start: usize| {
        format!(
            "helper def : count(text : String, at : Integer) : Integer =
                if at > text.size() then 0 else if text.substring(at, at) = ',' then 1 else thisModule.count(text, at + 1) endif endif;
            helper context S!Element def : word : String = if thisModule.count(self.value, {start}) = 0 then 'one' else 'many' endif;"
        )
    };
    case(&scan(1), "words <- e.word").assert_proved("true", "true");
    case(&scan(0), "words <- e.word").assert_refuted("true", "true");
}

#[test]
fn a_unique_lazy_rule_makes_an_object_for_each_element_of_a_helper() {
    let helpers =
        "helper def : all : Sequence(S!Attribute) = S!Attribute.allInstances()->sortedBy(a | a.name);
        unique lazy rule Spare { from a : S!Attribute to n : T!Nut }";
    let case = case(helpers, "spares <- thisModule.all->collect(a | thisModule.Spare(a))");
    let one_kit = "Element.allInstances()->size() = 1";
    case.assert_proved(
        one_kit,
        "Kit.allInstances()->forAll(k | k.spares->size() = S!Attribute.allInstances()->size())",
    );
}

#[test]
fn a_counterexample_may_need_a_dozen_particular_strings() {
    let has = |name| {
        format!(
            "e.children->exists(c | c.name = '{name}' and c.oclIsKindOf(S!Element) and c.children->exists(d | d.value = 'of {name}'))"
        )
    };
    let all = ["a", "b", "c", "d", "e", "f"].map(has).join(" and ");
    let input = case("", &format!("words <- if {all} then 'whole' else 'part' endif"))
        .assert_refuted("true", "Kit.allInstances()->forAll(k | k.words->excludes('whole'))");
    assert_eq!(input.len(), 13);
}
