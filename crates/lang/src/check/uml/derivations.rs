//! Writes the part of UML's library that follows from the metamodel: unions, subsets, and the stereotypes of profiles.

use backchain_model::{ClassId, FeatureId, PackageId, Schema};

/// The name of the helper that adds the values of a feature to its supersets, or to those of its opposite.
pub(super) fn spreader(feature: &str, is_far_end: bool) -> String {
    format!("supersets of {feature}{}", if is_far_end { " at the far end" } else { "" })
}

/// The text of an ATL library. `defined` has the features that need no derivation, and `qualifier` gives the name under
/// which the library knows a package.
pub(super) fn text(
    schema: &Schema,
    uml: PackageId,
    defined: &[&str],
    qualifier: &dyn Fn(PackageId) -> String,
) -> String {
    let mut writer = Writer { schema, defined, qualifier, text: "library Derivations;\n".into() };
    let classes = Vec::from_iter(schema.classes().filter(|&class| schema[class].package == uml));
    let pairs = classes.iter().flat_map(|&class| schema.own_subsets(class).map(move |(a, b)| (class, a, b)));
    let mut pairs = Vec::from_iter(pairs);
    // Inherited features come first, as they do in a class.
    pairs.sort_by_key(|&(class, subset, _)| schema.all_features(class).iter().position(|&id| id == subset));
    for &feature in classes.iter().flat_map(|&class| &schema[class].features) {
        if schema.is_stored(feature) {
            writer.spreaders(feature);
        } else if !defined.contains(&&*schema[feature].name) {
            writer.derivation(feature, &pairs);
        }
    }
    if let Some(element) = classes.iter().find(|&&class| &*schema[class].name == "Element") {
        writer.stereotypes(*element);
    }
    writer.text
}

/// Any text between quotes, as a name or as a string.
fn quoted(text: &str, quote: char) -> String {
    format!("{quote}{}{quote}", text.replace('\\', "\\\\").replace(quote, &format!("\\{quote}")))
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    format!("Sequence{{{}}}->flatten()->excluding(OclUndefined)", Vec::from_iter(items).join(",\n  "))
}

struct Writer<'a> {
    schema: &'a Schema,
    defined: &'a [&'a str],
    qualifier: &'a dyn Fn(PackageId) -> String,
    text: String,
}

impl Writer<'_> {
    fn class(&self, class: ClassId) -> String {
        let class = &self.schema[class];
        format!("\"{}\"!{}", (self.qualifier)(class.package), quoted(&class.name, '"'))
    }

    fn name(&self, feature: FeatureId, quote: char) -> String {
        quoted(&self.schema[feature].name, quote)
    }

    fn helper(&mut self, context: ClassId, signature: &str, body: &str) {
        self.text += &format!("helper context {} def: {signature} =\n  {body};\n", self.class(context));
    }

    /// A derived reference, as the union of its subsets, or as the part of a superset that has its type.
    fn derivation(&mut self, feature: FeatureId, pairs: &[(ClassId, FeatureId, FeatureId)]) {
        let (schema, declared) = (self.schema, &self.schema[feature]);
        let Some(ty) = declared.target().map(|class| self.class(class)) else { return };
        let is_known = |&id: &FeatureId| schema.is_stored(id) || self.defined.contains(&&*schema[id].name);
        let values = if schema.is_union(feature) {
            let subsets = pairs.iter().filter(|&&(.., superset)| superset == feature);
            listed(subsets.map(|&(class, subset, _)| {
                let (class, subset) = (self.class(class), self.name(subset, '"'));
                format!("if self.oclIsKindOf({class}) then self.oclAsType({class}).{subset} else OclUndefined endif")
            }))
        } else if let Some(superset) = schema.supersets(declared.owner, feature).into_iter().find(is_known) {
            listed([format!("self.{}", self.name(superset, '"'))])
        } else {
            return;
        };
        let (values, name) = (format!("{values}->selectByKind({ty})"), self.name(feature, '"'));
        let (signature, body) = match declared.is_many() {
            true => (format!("{name} : Sequence({ty})"), format!("{values}->asOrderedSet()->asSequence()")),
            false => (format!("{name} : {ty}"), format!("{values}->first()")),
        };
        self.helper(declared.owner, &signature, &body);
    }

    /// The helpers that keep the stored supersets of a stored reference, and those of its opposite.
    fn spreaders(&mut self, feature: FeatureId) {
        let (schema, declared) = (self.schema, &self.schema[feature]);
        let Some(target) = declared.target() else { return };
        let near = schema.stored_supersets(declared.owner, feature);
        let mut far = declared.opposite.map(|end| schema.stored_supersets(target, end)).unwrap_or_default();
        far.retain(|&end| !schema[end].opposite.is_some_and(|end| near.contains(&end)));
        let values = listed([format!("self.{}", self.name(feature, '"'))]);
        for (supersets, is_far_end, owner, value) in
            [(near, false, "self", "value"), (far, true, "value", "self")]
        {
            let each =
                supersets.iter().map(|&id| format!("{owner}.refSetValue({}, {value})", self.name(id, '\'')));
            let each = Vec::from_iter(each).join(", ");
            if !each.is_empty() {
                let signature = format!("\"{}\"() : OclAny", spreader(&declared.name, is_far_end));
                self.helper(
                    declared.owner,
                    &signature,
                    &format!("{values}->collect(value | Sequence{{{each}}})"),
                );
            }
        }
    }

    /// What the library needs to know of the classes that profiles define.
    fn stereotypes(&mut self, element: ClassId) {
        let schema = self.schema;
        let (mut applications, mut makers, mut made) = (Vec::new(), Vec::new(), Vec::new());
        for (class, stereotype) in
            schema.classes().filter_map(|class| Some((class, schema.stereotype(class)?)))
        {
            let (name, stereotype) = (self.class(class), quoted(stereotype, '\''));
            let (bases, values): (Vec<FeatureId>, Vec<FeatureId>) =
                schema.all_features(class).iter().partition(|&&id| schema[id].name.starts_with("base_"));
            for &base in bases.iter().filter(|&&base| schema[base].owner == class) {
                applications
                    .push(format!("{name}.allInstances()->select(a | a.{} = self)", self.name(base, '"')));
            }
            // An older definition of a profile comes after the newer, and gets no new application.
            if !schema[class].is_abstract && !made.contains(&stereotype) {
                let choices =
                    bases.iter().filter_map(|&base| Some((self.class(schema[base].target()?), base)));
                let choices = choices.rfold("OclUndefined".into(), |otherwise: String, (extended, base)| {
                    let made = format!("{name}.newInstance().refSetValue({}, self)", self.name(base, '\''));
                    format!("if self.oclIsKindOf({extended}) then {made} else {otherwise} endif")
                });
                makers.push(format!("if name = {stereotype} then {choices} else OclUndefined endif"));
                made.push(stereotype.clone());
            }
            let parts = values.iter().chain(&bases).map(|&id| {
                format!("Tuple{{name = {}, value = self.{}}}", self.name(id, '\''), self.name(id, '"'))
            });
            let value = format!(
                "Sequence{{{}}}->any(each | each.name = name).value",
                Vec::from_iter(parts).join(", ")
            );
            self.helper(class, "stereotypeName() : String", &stereotype);
            self.helper(class, "taggedValue(name : String) : OclAny", &value);
        }
        self.helper(element, "applications() : Sequence(OclAny)", &listed(applications));
        self.helper(
            element,
            "newApplication(name : String) : OclAny",
            &format!("{}->first()", listed(makers)),
        );
    }
}
