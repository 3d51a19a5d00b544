//! UML on the command line, with a small metamodel in the form of Eclipse UML2's. The expected values follow from the
//! definitions in the UML specification.

use crate::desk::{Desk, package};

/// On each line: a class, its supertype, and its features. A feature is `name:Type`, with `*` if it has many values,
/// `/` first if it is derived, `+` first if it contains, and then what it subsets, or `U` if it is a union.
const CLASSES: &str = "Element E:EModelElement /owner:Element<U /ownedElement:Element*<U
    NamedElement Element name:E:EString /qualifiedName:E:EString /namespace:Namespace<U
    Namespace NamedElement /ownedMember:NamedElement*<U
    Package Namespace +packagedElement:NamedElement*<Namespace/ownedMember /ownedType:Type*<Package/packagedElement +profileApplication:ProfileApplication*
    Model Package
    Profile Package metaclassReference:Element*
    ProfileApplication Element appliedProfile:Profile
    Type Namespace /package:Package<NamedElement/namespace
    PrimitiveType Type
    Enumeration Type +ownedLiteral:EnumerationLiteral*<Namespace/ownedMember
    EnumerationLiteral NamedElement
    Classifier Type /attribute:Property*<U /general:Classifier* +generalization:Generalization*
    Generalization Element general:Classifier
    Class Classifier +ownedAttribute:Property*<Classifier/attribute<Namespace/ownedMember
    Stereotype Class
    Association Classifier memberEnd:Property* +ownedEnd:Property*<Association/memberEnd<Namespace/ownedMember
    MultiplicityElement NamedElement /upper:UnlimitedNatural +upperValue:ValueSpecification
    Property MultiplicityElement type:Type /class:Class<NamedElement/namespace
    ValueSpecification NamedElement
    LiteralUnlimitedNatural ValueSpecification value:UnlimitedNatural
    Activity Class /node:ActivityNode*<Element/ownedElement +ownedNode:ActivityNode*<Activity/node +structuredNode:ActivityNode*
    ActivityNode NamedElement next:ActivityNode";

fn feature(text: &str) -> String {
    let mut parts = text.trim_start_matches(['/', '+']).split('<');
    let (name, ty) = parts.next().unwrap().split_once(':').unwrap();
    let (bound, ty) = ty.strip_suffix('*').map_or((1, ty), |ty| (-1, ty));
    let kind = if ty == "E:EString" || ty == "UnlimitedNatural" { "EAttribute" } else { "EReference" };
    let notes = String::from_iter(parts.map(|part| match part {
        "U" => "<eAnnotations source='union'/>".into(),
        _ => format!("<eAnnotations source='subsets' references='#//{part}'/>"),
    }));
    let spelling = "<eAnnotations source='http:///org/eclipse/emf/ecore/util/ExtendedMetaData'><details key='name' value='node'/></eAnnotations>";
    let notes = notes + if name == "ownedNode" { spelling } else { "" };
    let (is_derived, contains, ty) = (text.starts_with('/'), text.starts_with('+'), reference(ty));
    let contains = if contains { "containment='true'" } else { "" };
    format!(
        "<eStructuralFeatures xsi:type='e:{kind}' name='{name}' eType='{ty}' upperBound='{bound}' \
         derived='{is_derived}' transient='{is_derived}' {contains}>{notes}</eStructuralFeatures>"
    )
}

fn reference(name: &str) -> String {
    if name.starts_with("E:") { name.into() } else { format!("#//{name}") }
}

fn namespace(version: &str) -> String {
    format!("http://www.eclipse.org/uml2/{version}/UML")
}

fn file(version: &str, more: &str, contents: &str) -> String {
    format!(
        "<xmi:XMI xmlns:xmi='http://www.omg.org/XMI' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' \
         xmlns:e='http://www.eclipse.org/emf/2002/Ecore' xmlns:uml='{}' {more}>{contents}</xmi:XMI>",
        namespace(version)
    )
}

const SHOP: &str = "<uml:Model name='shop'>
    <packagedElement xmi:type='uml:Package' name='stock'>
      <packagedElement xmi:type='uml:Class' xmi:id='item' name='Item'>
        <ownedAttribute name='tags'><upperValue xmi:type='uml:LiteralUnlimitedNatural' value='*'/>
          <type xmi:type='uml:PrimitiveType' href='pathmap://UML_LIBRARIES/UMLPrimitiveTypes.library.uml#String'/>
        </ownedAttribute>
      </packagedElement>
      <packagedElement xmi:type='uml:Class' xmi:id='book' name='Book'><generalization general='item'/></packagedElement>
    </packagedElement></uml:Model>";

fn desk() -> Desk {
    let desk = Desk::new();
    let classes = String::from_iter(CLASSES.lines().map(|line| {
        let words = Vec::from_iter(line.split_whitespace());
        let features = String::from_iter(words[2..].iter().map(|word| feature(word)));
        let (name, supertype) = (words[0], reference(words[1]));
        format!("<eClassifiers xsi:type='e:EClass' name='{name}' eSuperTypes='{supertype}'>{features}</eClassifiers>")
    }));
    let unlimited = "<eClassifiers xsi:type='e:EDataType' name='UnlimitedNatural' instanceClassName='int'/>";
    desk.write("UML.ecore", &package("uml", &(classes + unlimited)).replace("urn:uml", &namespace("5.0.0")));
    desk.write("shop.uml", &file("2.1.0", "", SHOP));
    desk
}

#[track_caller]
fn assert_reads(desk: &Desk, model: &str, cases: &[(&str, &str)]) {
    for (query, expected) in cases {
        assert_eq!(
            desk.succeeds(&format!("eval -m UML.ecore {model} -e | {query}")).trim(),
            *expected,
            "{query}"
        );
    }
}

fn run(desk: &Desk, rules: &str) {
    desk.write("M.atl", &format!("module M; create OUT : UML from IN : UML;\n{rules}"));
    desk.succeeds("run M.atl -m UML.ecore shop.uml -o out.uml");
}

#[test]
fn derived_features_and_operations_have_values() {
    let cases = [
        ("Property.allInstances().qualifiedName", "Bag{'shop::stock::Item::tags'}"),
        ("Package.allInstances()->asSequence()->collect(ownedType->size())", "Sequence{0, 2}"),
        (
            "Class.allInstances()->asSequence()->collect(ownedMember->size() + attribute->size())",
            "Sequence{2, 0}",
        ),
        ("Class.allInstances()->asSequence()->collect(package.name)", "Sequence{'stock', 'stock'}"),
        ("Class.allInstances()->collect(allParents()).getName()", "Bag{'Item'}"),
        (
            "Property.allInstances()->collect(class.name + type.name + upper.toString())",
            "Bag{'ItemString-1'}",
        ),
    ];
    assert_reads(&desk(), "shop.uml", &cases);
}

#[test]
fn a_helper_of_the_user_wins_and_leaves_the_library_alone() {
    let desk = desk();
    let rules = "helper context UML!NamedElement def : name : String = 'x';
        helper context UML!Element def : allParents() : String = '!';
        rule R { from p : UML!Property to c : UML!Class (name <- p.name + p.qualifiedName + p.class.allParents()) }";
    run(&desk, rules);
    assert_reads(&desk, "out.uml", &[("Class.allInstances().name", "Bag{'xshop::stock::Item::tags!'}")]);
}

#[test]
fn bindings_of_derived_features_and_of_subsets_reach_what_is_stored() {
    let desk = desk();
    let rules = "rule P { from p : UML!Package (p.name = 'stock') to t : UML!Package (ownedType <- p.ownedType) }
        rule C { from c : UML!Class to t : UML!Class (name <- c.name, general <- c.general) }
        rule A { from p : UML!Property to a : UML!Association (package <- p.class.package, ownedEnd <- thisModule.End(p)) }
        lazy rule End { from p : UML!Property to e : UML!Property (name <- p.name) do { e.upper <- p.upper; } }";
    run(&desk, rules);
    let cases = [
        ("Package.allInstances().packagedElement->size()", "3"),
        ("Generalization.allInstances().general.name", "Bag{'Item'}"),
        ("Association.allInstances().memberEnd.name", "Bag{'tags'}"),
        ("Property.allInstances()->size()", "1"),
    ];
    assert_reads(&desk, "out.uml", &cases);
    assert!(desk.read("out.uml").contains("value=\"*\""));
}

#[test]
fn the_nodes_of_an_activity_are_saved_as_uml2_saves_them() {
    let desk = desk();
    let rules = "rule P { from p : UML!Model to t : UML!Activity (node <- UML!Class.allInstancesFrom('IN')) }
        rule C { from c : UML!Class to t : UML!ActivityNode (name <- c.name, next <- c.general) }";
    run(&desk, rules);
    assert!(desk.read("out.uml").contains("<node name=\"Item\""));
    let cases = [
        ("Activity.allInstances().node->size()", "2"),
        ("Activity.allInstances().ownedNode.next->excluding(null).name", "Bag{'Item'}"),
    ];
    assert_reads(&desk, "out.uml", &cases);
}

#[test]
#[cfg(feature = "solver")]
fn nothing_is_proved_of_the_order_that_saving_an_activity_changes() {
    let desk = desk();
    let rule = "rule R { from m : UML!Model to a : UML!Activity (ownedNode <- n, structuredNode <- s), n : UML!ActivityNode (name <- 'n'), s : UML!ActivityNode }";
    run(&desk, rule);
    let claim = "Activity.allInstances()->forAll(oclContents()->first().oclAsType(ActivityNode).name = 'n')";
    assert_reads(&desk, "out.uml", &[(claim, "false")]);
    desk.ends(&format!("prove M.atl -m UML.ecore --post | {claim}"), 3, &["the nodes or the groups"]);
}

#[test]
fn files_and_rules_of_the_first_version_use_its_names() {
    let desk = desk();
    let old = "<uml:Model name='m'><ownedMember xmi:type='uml:Class' name='A'>
        <ownedAttribute name='a' type='/0/@ownedMember.0'/></ownedMember></uml:Model><uml:Model name='n'/>";
    desk.write("shop.uml", &file("1.0.0", "", old));
    let rules =
        "rule M { from m : UML!Model to t : UML!Model (name <- m.name, ownedMember <- m.ownedMember) }
        rule C { from c : UML!Class to t : UML!Class (name <- c.name, ownedAttribute <- c.ownedAttribute) }
        rule P { from p : UML!Property to t : UML!Property (name <- p.name, type <- p.class_) }";
    run(&desk, rules);
    desk.succeeds("diff -m UML.ecore shop.uml out.uml");
}

#[test]
fn stereotypes_are_applied_and_read_back() {
    let desk = desk();
    let (definition, uml) = (namespace("2.0.0"), namespace("2.1.0"));
    let profile = format!(
        "<uml:Profile xmi:id='db' name='db'><eAnnotations source='{definition}'>
           <contents xmi:type='e:EPackage' xmi:id='p' name='db' nsURI='urn:db' nsPrefix='db'>
             <eClassifiers xmi:type='e:EClass' name='Class'><eAnnotations source='{definition}' references='s'/>
               <eStructuralFeatures xmi:type='e:EReference' name='base_Class' eType='e:EClass {uml}#//Class'/>
               <eStructuralFeatures xmi:type='e:EAttribute' name='rows' eType='e:EDataType http://www.eclipse.org/emf/2002/Ecore#//EInt'/>
             </eClassifiers></contents></eAnnotations>
           <packagedElement xmi:type='uml:Stereotype' xmi:id='s' name='Class'/></uml:Profile>"
    );
    desk.write("db.profile.uml", &file("2.1.0", "", &profile));
    let module = "module M; create OUT : UML from IN : UML, PRO : UML;
        helper def : table : UML!Stereotype = UML!Stereotype.allInstancesFrom('PRO')->asSequence()->first();
        rule M { from m : UML!Model to t : UML!Model (packagedElement <- UML!Class.allInstancesFrom('IN'))
          do { t.applyProfile(UML!Profile.allInstancesFrom('PRO')->asSequence()->first()); } }
        rule C { from c : UML!Class in IN to t : UML!Class (name <- c.name)
          do { if (c.general->isEmpty()) { t.applyStereotype(thisModule.table); t.setValue(thisModule.table, 'rows', 7); } } }";
    desk.write("M.atl", module);
    desk.succeeds("run M.atl -m UML.ecore --in IN=shop.uml --in PRO=db.profile.uml -o out.uml");
    let cases = [
        ("Class.allInstances()->asSequence()->collect(getAppliedStereotypes()->size())", "Sequence{1, 0}"),
        (
            "let c = Class.allInstances()->any(name = 'Item') in c.getValue(c.getAppliedStereotype('db::Class'), 'rows')",
            "7",
        ),
    ];
    assert_reads(&desk, "out.uml", &cases);
}
