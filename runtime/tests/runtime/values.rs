//! What a run keeps of its input: digits, dates, links to outside, and the children in other files.

use crate::desk::Desk;

/// A desk with `T.atl`, which has one rule for each item.
fn with_rule(mode: &str, bindings: &str) -> Desk {
    let desk = Desk::new();
    let helper = "helper def : same(x : Real) : Real = if x > 0 then x else 0 endif;";
    desk.write("T.atl", &format!("module T; create OUT : shop {mode} IN : shop; {helper} rule I {{ from i : shop!Item to o : shop!Item ({bindings}) }}"));
    desk
}

const RUN: &str = "run T.atl -m shop.ecore kit.xmi -o";

#[test]
fn a_copy_keeps_every_digit_and_the_spelling_of_a_date() {
    let price = "if i.price.oclIsUndefined() then i.price else thisModule.same(i.price) endif";
    let desk = with_rule(
        "from",
        &format!(
            "name <- i.name, parts <- i.parts, like <- i.like, price <- {price}, rates <- i.rates->select(r | r > 0), sold <- i.sold"
        ),
    );
    for name in ["out.xmi", "out.json"] {
        desk.succeeds(&format!("{RUN} {name}"));
        desk.succeeds(&format!("diff -m shop.ecore kit.xmi {name}"));
        for text in ["543.21", "543.22", "0.50", "0.1000000000000000000001", "09:00:00.000+0200"] {
            assert!(desk.read(name).contains(text), "{text}");
        }
    }
    let desk = with_rule("refining", "price <- 98765432109876543.0");
    desk.succeeds(&format!("{RUN} out.xmi"));
    assert!(!desk.read("out.xmi").contains("543.2"));
    let output = with_rule("from", "price <- 9007199254740993").succeeds(&format!("{RUN} -"));
    assert!(output.contains("\"9007199254740993\""), "{output}");
}

#[test]
fn decimals_and_dates_are_compared_by_their_values() {
    let desk = Desk::new();
    for (old, new, status) in [
        ("543.22", "543.23", 1),
        ("00001<", "00002<", 1),
        ("0.50", "5e-1", 0),
        ("09:00:00.000+0200", "07:00", 0),
        ("+0200", "+0300", 1),
    ] {
        desk.edit("kit.xmi", old, new, "other.xmi");
        desk.ends("diff -m shop.ecore kit.xmi other.xmi", status, &[]);
    }
    let eval =
        |ocl: &str| desk.succeeds(&format!("eval -m shop.ecore kit.xmi -e | Item.allInstances()->{ocl}"));
    assert_eq!(eval("sortedBy(sold).name"), "Sequence{null, 'kit', 'nut'}\n");
    assert_eq!(eval("select(sold = '2021-06-01T10:00:00.000+0200' or sold = '2021-05-31')->size()"), "2\n");
}

#[test]
fn a_type_is_no_string() {
    for value in ["String", "i.oclType()", "if i.name = 'nut' then shop!Item else i.name endif"] {
        with_rule("from", &format!("name <- {value}")).refuses(&format!("{RUN} out.xmi"), &["`name`"]);
    }
    let desk = Desk::new();
    let tests = "Sequence{i.oclType() = t, i.oclIsKindOf(t), t = 'Item', t.name, 'a ' + i.oclType()}";
    desk.write("Q.atl", &format!("query Q = let i : shop!Item = shop!Item.allInstances()->first() in let t : OclType = shop!Item in {tests};"));
    assert_eq!(
        desk.succeeds("run Q.atl -m shop.ecore kit.xmi"),
        "Sequence{true, true, false, 'Item', 'a shop!Item'}\n"
    );
}

#[test]
fn no_step_passes_a_transient_value_on() {
    let desk = with_rule("refining", "name <- i.name + i.seen");
    desk.write("kit.xmi", "<Item xmlns='urn:shop' name='n' seen='5'/>");
    assert!(desk.succeeds("run T.atl T.atl -m shop.ecore kit.xmi -o -").contains("name=\"n50\""));
}

#[test]
fn a_link_to_outside_stays_a_link() {
    let desk = with_rule("from", "name <- i.name + i.like.name, like <- i.like, parts <- i.like");
    desk.write("kit.xmi", "<Item xmlns='urn:shop' name='a' like='lib/lib.xmi#//@parts.0'/>");
    desk.write("lib/lib.xmi", "<Item xmlns='urn:shop'><parts name='b'/></Item>");
    desk.ends(
        "run T.atl T.atl -m shop.ecore kit.xmi -o lib/out.xmi --trace t.json",
        0,
        &["left out 2 objects", "`parts` in rule `I`"],
    );
    let output = desk.read("lib/out.xmi");
    assert!(
        output.contains("\"abb\"") && output.contains("\"lib.xmi#//@parts.0\"") && !output.contains("<parts"),
        "{output}"
    );

    desk.write("E.atl", "module E; create OUT : Ecore from IN : Ecore; rule A { from a : Ecore!EAttribute to b : Ecore!EParameter (eType <- a.eType) }");
    desk.succeeds("run E.atl shop.ecore -o out.ecore");
    assert_eq!(
        desk.succeeds("eval out.ecore -e EParameter.allInstances().eType.name"),
        "Bag{'EString', 'EBigDecimal', 'EBigDecimal', 'EDate', 'EInt'}\n"
    );
}

#[test]
fn a_model_in_several_files_is_refined_as_one() {
    let desk = with_rule(
        "refining",
        "name <- if i.refImmediateComposite().oclIsUndefined() then 'root' else i.name + '!' endif",
    );
    desk.write("kit.xmi", "<Item xmlns='urn:shop' name='a'><parts href='part.xmi#/'/></Item>");
    desk.write("part.xmi", "<Item xmlns='urn:shop' name='b'/>");
    let names = |file| desk.succeeds(&format!("eval -m shop.ecore {file} -e Item.allInstances().name"));
    desk.succeeds(&format!("{RUN} out.xmi"));
    desk.refuses(&format!("{RUN} part.xmi"), &["part.xmi"]);
    assert_eq!([names("out.xmi"), names("kit.xmi")], ["Bag{'root', 'b!'}\n", "Bag{'a', 'b'}\n"]);
    desk.succeeds(&format!("{RUN} kit.xmi"));
    assert!(desk.read("part.xmi").contains("b!"));
    desk.write("part.xmi", "\n<Item xmlns='urn:shop'/>");
    desk.ends("check -m shop.ecore kit.xmi", 1, &["part.xmi:2: Item"]);
}

#[test]
fn a_run_rounds_no_decimal_unless_it_is_told_to() {
    for binding in
        ["price <- i.rates->sum()", "rates <- i.rates->collect(r | -r)", "name <- i.price.toString()"]
    {
        with_rule("from", binding).refuses(&format!("{RUN} -"), &["would round it", "`I`"]);
    }
    for test in [
        "i.rates->includes(0.1)",
        "i.rates->exists(r | r <= 0.1)",
        "i.rates->including(0.1)->asSet()->size() = 1",
    ] {
        let desk = with_rule("from", &format!("name <- ({test}).toString()"));
        desk.refuses(&format!("{RUN} -"), &["comparing the decimal 0.1000000000000000000001"]);
        desk.refuses(
            &format!("eval -m shop.ecore kit.xmi -e | Item.allInstances()->collect(i | {test})"),
            &["would round it"],
        );
    }
    let bindings = "rates <- i.rates->collect(r | if r > 0.2 then r * 3 else r.toReal() * 2 endif)";
    with_rule("from", bindings).ends(&format!("{RUN} -"), 0, &["<rates>1.5<", "<rates>0.2<"]);
}
