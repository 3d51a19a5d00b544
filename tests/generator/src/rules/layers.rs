//! Writes DSLTrans layers, whose backward links lead to what earlier rules made.

use super::{Outline, Rules, source, target};
use backchain_lang::core::{Side, Type};
use backchain_model::ClassId;

impl Rules<'_> {
    /// A layer of one rule.
    pub(super) fn layer(&mut self, index: usize) -> String {
        let (mut matched, mut tuple, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        self.writer.known.clear();
        let earlier: Vec<Outline> =
            self.outlines.iter().filter(|each| !each.is_lazy() && !each.to.is_empty()).cloned().collect();
        for number in 0..self.writer.random.one_of([1, 2, 2]) {
            let (name, maker) = (format!("a{number}"), self.writer.random.pick(&earlier));
            let ty = maker.as_ref().map_or_else(|| self.writer.object_type(), |maker| maker.from[0].clone());
            let is_witness = number > 0 && self.chance(20);
            matched.push(format!(
                "{}{name}: {}",
                if is_witness { "exists " } else { "" },
                self.writer.spell(&ty)
            ));
            matched.extend(self.arrow("a0", tuple.first(), &ty, Side::Source).map(|arrow| arrow + &name));
            self.writer.known.push((name.clone(), ty.clone()));
            if let Some(maker) = maker.filter(|_| !is_witness && self.chance(70)) {
                let class = maker.to[self.writer.random.below(maker.to.len())].0;
                matched.push(format!("b{number}: {} from {name}", self.writer.spell(&target(class))));
                targets.push((format!("b{number}"), class));
            }
            tuple.extend((!is_witness).then_some(ty));
        }
        if self.chance(15) {
            let ty = source(self.writer.class(Side::Source));
            let arrow = self.arrow("a0", tuple.first(), &ty, Side::Source);
            matched.extend(arrow.map(|arrow| format!("{arrow}no absent: {}", self.writer.spell(&ty))));
        }
        if self.chance(35) {
            matched.push(format!("where {}", self.writer.term(&Type::Boolean, 1)));
        }
        let mut to = self.elements(None);
        to.truncate(usize::from(targets.len() < 2 || self.chance(40)));
        to.iter_mut().for_each(|(_, is_each)| *is_each = false);
        targets.extend(to.first().map(|(class, _)| ("c".to_string(), *class)));
        let applied = self.applied(&targets);
        self.outlines.push(Outline { modifier: "nodefault ", from: tuple, to, ..Outline::default() });
        format!(
            "layer {{ rule L{index} {{\n    match {{ {} }}\n    apply {{ {applied} }}\n}} }}\n",
            matched.join(", ")
        )
    }

    /// Attributes and links of some target elements, of which `c` is new.
    fn applied(&mut self, targets: &[(String, ClassId)]) -> String {
        let (schema, mut elements, mut links) = (self.writer.schema(Side::Target), Vec::new(), Vec::new());
        for (name, class) in targets {
            let is_new = name == "c";
            let attributes: Vec<String> = (schema.all_features(*class).iter())
                .filter(|&&feature| {
                    schema[feature].target().is_none() && (is_new || schema[feature].is_many())
                })
                .filter_map(|&feature| {
                    Some(format!("{} <- {}", schema[feature].name, self.binding(feature)?))
                })
                .collect();
            let declared =
                if is_new { format!(": {}", self.writer.spell(&target(*class))) } else { String::new() };
            elements.push(format!("{name}{declared} ({})", attributes.join(", ")));
            for (other, held) in targets.iter().filter(|(other, _)| other != name) {
                let arrow = self.arrow(name, Some(&target(*class)), &target(*held), Side::Target);
                links.extend(arrow.map(|arrow| arrow + other));
            }
        }
        [elements, links].concat().join(", ")
    }

    /// The start of a link from an element, by a reference that can hold a type.
    fn arrow(&mut self, name: &str, from: Option<&Type>, to: &Type, side: Side) -> Option<String> {
        let (schema, Type::Object(_, Some(class))) = (self.writer.schema(side), from?) else { return None };
        let mut features = schema.all_features(*class).to_vec();
        features.retain(|&feature| self.writer.conforms(to, &Type::of_value(schema, side, feature)));
        let feature = self.writer.random.pick(&features).filter(|_| self.chance(80))?;
        let repeats =
            if side == Side::Source && self.writer.options.recursion && self.chance(15) { "*" } else { "" };
        Some(format!("{name} -{}{repeats}-> ", schema[feature].name))
    }
}
