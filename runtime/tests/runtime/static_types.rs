//! The prover trusts static types, so a value that is not of its type would be a false proof. In each case here the
//! contract is false for one quantity, which no random input is likely to have.

use crate::desk::{Desk, package};

const RARE: &str = "o.quantity - 7000 = 116457";
const FILES: &str = "-m campaign/Orders.ecore -m campaign/Bills.ecore";

/// A desk with `M.atl`, whose one rule gives a bill 1 cent if a test holds, and else none.
fn billing(helpers: &str, test: &str) -> Desk {
    let desk = Desk::new();
    let rule = format!(
        "rule R {{ from o : Orders!Order to b : Bills!Bill (cents <- if {test} then 1 else 0 endif) }}"
    );
    desk.write(
        "M.atl",
        &format!("module M; create OUT : Bills from IN : Orders; {helpers} {rule}").replace("RARE", RARE),
    );
    let order = desk.read("campaign/out/tests/t-307935cb.xmi");
    desk.write("rare.xmi", &order.replace("\"1001\"", "\"123457\""));
    desk
}

/// Asserts that the prover says of "each bill has 1 cent" just what the run on the rare input shows, or is undecided.
#[track_caller]
fn assert_not_wrongly_proved(helpers: &str, test: &str) {
    let (desk, post) = (billing(helpers, test), "Bill.allInstances()->forAll(b | b.cents = 1)");
    assert!(desk.read("rare.xmi").contains("123457"));
    let holds = desk.run(&format!("run M.atl {FILES} rare.xmi -o out.xmi")).0 == 0
        && desk.succeeds(&format!("eval -m campaign/Bills.ecore out.xmi -e | {post}")).trim() == "true";
    let (status, out, err) = desk.run(&format!("prove M.atl {FILES} --effort 0.1 --post | {post}"));
    assert!(status == 3 || status == i32::from(!holds), "status {status}: {out}{err}");
}

#[test]
fn a_helper_of_null_is_not_applied_to_an_object() {
    assert_not_wrongly_proved(
        "helper context OclUndefined def : me() : Boolean = self;",
        "not (RARE) or o.me().oclIsUndefined()",
    );
}

#[test]
fn a_map_is_no_collection() {
    let helper = "helper def : m(o : Orders!Order) : OclAny =
        Sequence{1}->iterate(i; r : OclAny = 0 | if RARE then Map{(1, 2)} else Sequence{1} endif);";
    assert_not_wrongly_proved(
        helper,
        "thisModule.m(o).oclIsUndefined() or thisModule.m(o)->forAll(x | true)",
    );
}

#[test]
fn adding_nothing_to_a_number_gives_no_collection() {
    let test = "let v : OclAny = if RARE then 5 else Set{} endif in
        let w : OclAny = v.includingAll(Set{}) in w.oclIsUndefined() or w->forAll(x | true)";
    assert_not_wrongly_proved("", test);
}

#[test]
fn a_target_object_is_no_tuple() {
    let helper = "helper def : m(o : Orders!Order, b : OclAny) : OclAny = if RARE then b else o endif;";
    let test = "not (RARE) or thisModule.m(o, b).oclIsKindOf(TupleType(tag : String, o : Orders!Order))";
    assert_not_wrongly_proved(helper, test);
}

#[test]
fn nothing_is_proved_of_a_rule_that_asks_for_the_model_of_a_target_object() {
    billing("", "b.oclIsInModel(0)").ends(&format!("lint M.atl {FILES}"), 3, &["a reading of the target"]);
}

#[test]
fn a_refining_step_keeps_its_metamodel() {
    let desk = Desk::new();
    for outputs in ["OUT : Bills", "OUT : Orders, MORE : Bills"] {
        desk.write("M.atl", &format!("module M; create {outputs} refining IN : Orders;"));
        desk.refuses(&format!("lint M.atl {FILES}"), &["the metamodel of its input"]);
    }
}

#[test]
fn the_model_of_an_object_is_known_through_ocl_any() {
    let desk = billing("", "true");
    let split = "module Split; create A : Orders, B : Orders from IN : Orders; rule R { from o : Orders!Order
        to a : Orders!Order in A (quantity <- 0), b : Orders!Order in B (quantity <- o.quantity) }";
    let pick = format!(
        "module Pick; create OUT : Bills from A : Orders, B : Orders; rule R {{ from o : Orders!Order in B ({RARE} and
            (let x : OclAny = if o.quantity.mod(2) = 1 then o else o.quantity endif in
             if x.oclIsKindOf(Orders!Order) then x.oclAsType(Orders!Order).oclIsInModel(1) else OclUndefined endif))
         to b : Bills!Bill (cents <- 1) }}"
    );
    desk.write("Split.atl", split);
    desk.write("Pick.atl", &pick);
    let post = "--post | Bill.allInstances()->notEmpty()";
    desk.write("pre.ocl", &desk.succeeds(&format!("pre Split.atl Pick.atl {FILES} {post}")));
    assert_eq!(desk.succeeds("eval -m campaign/Orders.ecore rare.xmi -e @pre.ocl").trim(), "true");
}

#[test]
fn a_lazy_rule_finds_a_target_object_in_no_input() {
    let desk = Desk::new();
    let rules = format!(
        "-- @atlcompiler emftvm
         module M; create OUT : Bills from A : Orders, B : Orders;
         lazy rule L {{ from x : Orders!Order in A to c : Bills!Bill (cents <- 1) }}
         rule R {{ from o : Orders!Order to b : Bills!Bill (cents <- 1), d : Bills!Bill (cents <-
            if thisModule.L(if {RARE} then b else o endif).oclIsUndefined() then 0 else 1 endif) }}"
    );
    desk.write("M.atl", &rules);
    let (status, out, err) = desk.run(&format!("prove M.atl {FILES} --post true"));
    assert!(matches!(status, 1 | 3), "{out}{err}");
}

#[test]
fn the_objects_of_two_rules_are_told_apart_whatever_their_names() {
    let desk = Desk::new();
    let rules = format!(
        r#"module M; create OUT : Bills from IN : Orders;
         rule "A.b" {{ from o : Orders!Order (not ({RARE})) to c : Bills!Bill (cents <- 1) }}
         rule A {{ from o : Orders!Order ({RARE}) to "b.c" : Bills!Bill (cents <- 0) }}"#
    );
    desk.write("M.atl", &rules);
    desk.ends(
        &format!("prove M.atl {FILES} --post | Bill.allInstances()->forAll(cents = 1)"),
        1,
        &["123457"],
    );
}

#[test]
fn a_type_as_a_value_is_refused_where_the_two_sides_would_confuse_it() {
    let desk = Desk::new();
    let version = |supertypes: &str, kinds: &str| {
        let classes = format!(
            "<eClassifiers xsi:type='e:EClass' name='Base'/><eClassifiers xsi:type='e:EClass' name='Item' {supertypes}/>
             <eClassifiers xsi:type='e:EEnum' name='{kinds}'><eLiterals name='old'/></eClassifiers>"
        );
        package("shop", &classes)
    };
    desk.write("V1.ecore", &version("eSuperTypes='#//Base'", "Kind"));
    desk.write("V2.ecore", &version("", "Legacy"));
    desk.write("M.atl", "module M; create OUT : V2 from IN : V1; rule R { from s : V1!Item to t : V2!Item }");
    let prove = "prove M.atl -m V1.ecore -m V2.ecore --post";
    desk.refuses(&format!("{prove} | Item.conformsTo(Base)"), &["inherit differently"]);
    desk.refuses(&format!("{prove} | (#old).oclType() <> Legacy"), &["several enumerations"]);
}

#[test]
fn the_keys_of_a_map_between_steps_are_not_taken_to_differ() {
    let desk = Desk::new();
    let classes = "<eClassifiers xsi:type='e:EClass' name='Table'>
          <eStructuralFeatures xsi:type='e:EReference' name='rows' upperBound='-1' eType='#//Row' containment='true'/>
        </eClassifiers>
        <eClassifiers xsi:type='e:EClass' name='Row' instanceClassName='java.util.Map$Entry'>
          <eStructuralFeatures xsi:type='e:EAttribute' name='key' eType='E:EInt'/>
          <eStructuralFeatures xsi:type='e:EAttribute' name='value' eType='E:EInt'/>
        </eClassifiers>";
    desk.write("Maps.ecore", &package("maps", classes));
    let fill = format!(
        "module Fill; create OUT : Maps from IN : Orders; rule R {{ from o : Orders!Order to t : Maps!Table (rows <- Sequence{{a, b}}),
         a : Maps!Row (key <- 0), b : Maps!Row (key <- if {RARE} then 0 else 1 endif) }}"
    );
    desk.write("Fill.atl", &fill);
    desk.write(
        "Read.atl",
        "module Read; create OUT : Bills from IN : Maps;
         rule Twice { from t : Maps!Table (not t.rows->isUnique(r | r.key)) to b : Bills!Bill (cents <- 1) }",
    );
    desk.run(&format!("qualify Fill.atl Read.atl {FILES} -m Maps.ecore --mutation off -o evidence"));
    let report = desk.read("evidence/report.json");
    assert!(
        report.contains("`Twice` fires") && !report.contains("whatever the steps before it do"),
        "{report}"
    );
}

/// A desk with `M.atl`, from nodes to parents with children, where `Parent.kids` has some more attributes.
fn with_parents(kids: &str, rules: &str) -> Desk {
    let (desk, class, feature) =
        (Desk::new(), "<eClassifiers xsi:type='e:EClass'", "<eStructuralFeatures xsi:type");
    let nodes = format!(
        "{class} name='Node'>{feature}='e:EAttribute' name='x' eType='E:EInt'/>
         {feature}='e:EReference' name='up' eType='#//Node'/>{feature}='e:EReference' name='one' eType='#//Node'/></eClassifiers>"
    );
    let parents = format!(
        "{class} name='Parent'>{feature}='e:EReference' name='kids' upperBound='-1' eOpposite='#//Child/parent' {kids}/></eClassifiers>
         {class} name='Base'/>{class} name='Child' eSuperTypes='#//Base'>
         {feature}='e:EReference' name='parent' eType='#//Parent' eOpposite='#//Parent/kids'/></eClassifiers>"
    );
    desk.write("S.ecore", &package("s", &nodes));
    desk.write("T.ecore", &package("t", &parents));
    let child = "rule C { from s : S!Node (s.x < 0) to c : T!Child (parent <- s.up) }";
    desk.write("M.atl", &format!("module M; create OUT : T from IN : S; {child} {rules}"));
    desk
}

#[test]
fn an_object_that_lacks_the_end_of_a_containment_has_no_container() {
    let desk = with_parents(
        "containment='true' eType='#//Base'",
        "rule P { from s : S!Node (s.x = 0) to p : T!Parent } rule B { from s : S!Node (s.x = 48271) to b : T!Base }",
    );
    desk.write("pre.ocl", "Node.allInstances()->forAll(n | n.x <> 0 implies n.up <> null and n.up.x = 0)");
    let post = "Base.allInstances()->forAll(b | b.oclContainer() <> null)";
    desk.ends(&format!("prove M.atl -m S.ecore -m T.ecore --pre @pre.ocl --post | {post}"), 1, &["48271"]);
}

#[test]
fn an_earlier_parent_is_not_among_the_children_of_a_later_one() {
    let desk = with_parents(
        "eType='#//Child'",
        "rule P { from s : S!Node (s.x >= 0) to p : T!Parent (kids <- s.one) }",
    );
    desk.write("in.xmi", "<xmi:XMI xmlns:xmi='http://www.omg.org/XMI' xmlns:s='urn:s'><s:Node up='/1'/><s:Node up='/0'/></xmi:XMI>");
    let post = "Parent.allInstances()->forAll(p | p.kids->asSequence() = Sequence{})";
    desk.write("pre.ocl", &desk.succeeds(&format!("pre M.atl -m S.ecore -m T.ecore --post | {post}")));
    assert_eq!(desk.succeeds("eval -m S.ecore in.xmi -e @pre.ocl").trim(), "true");
}
