//! Mutants that change only what never reaches the chain's output.
//!
//! Such a mutant makes the same objects as the original, since its fault is in bindings alone. It is equivalent if its
//! run succeeds whenever the original's does, and each feature that is *observed* has the same values.

use super::code::Code;
use super::edit::Edit;
use super::mutants::Mutant;
use backchain_analysis::dynamic::{
    Backward, ClassId, Compared, Departures, FeatureId, Recursion, Schema, Side, Variant,
};
use backchain_lang::core::{Contribution, Expr, ExprKind, Owner, Rule, RuleId, Type};
use backchain_model::{FeatureType, Primitive};
use std::collections::{BTreeMap, BTreeSet};

/// The part of a step's output on which it depends whether the later steps succeed, and what they give.
pub struct Observed {
    /// By feature, the concrete classes of the objects whose values of it count.
    owners: BTreeMap<FeatureId, BTreeSet<ClassId>>,
    /// Whether the order of a feature counts even if it is declared unordered, as it does for whatever reads it.
    is_read: bool,
}

impl Observed {
    fn of_features(schema: &Schema, is_read: bool, counts: impl Fn(FeatureId) -> bool) -> Observed {
        let owners =
            |feature: FeatureId| schema.concrete_subclasses(schema[feature].owner).iter().copied().collect();
        let features = schema.features().filter(|&feature| counts(feature));
        Observed { owners: features.map(|feature| (feature, owners(feature))).collect(), is_read }
    }

    /// That of the output of each step of a chain, which may end in text.
    pub fn of_chain(codes: &[Code], ends_in_text: bool) -> Vec<Observed> {
        let Some((last, earlier)) = codes.split_last() else { return Vec::new() };
        let mut all = vec![Observed::of_features(last.schema(Side::Target), ends_in_text, |_| true)];
        for reader in codes[1..=earlier.len()].iter().rev() {
            all.push(all[all.len() - 1].before(reader));
        }
        all.reverse();
        all
    }

    /// Whether this has the values that a binding gives.
    fn has(&self, rule: &Rule, binding: &Contribution) -> bool {
        self.owners.get(&binding.feature).is_some_and(|owners| match binding.owner {
            Owner::Created(index) => owners.contains(&rule.creations[index].class),
            Owner::Matched(_) => true,
        })
    }

    /// If a binding only copies an attribute to where it is not observed, and no value can make it fail: the object
    /// that it copies from.
    fn idle_copy<'c>(&self, code: &Code, rule: &Rule, binding: &'c Contribution) -> Option<&'c Expr> {
        let ExprKind::Get(object, Side::Source, read) = binding.value.kind() else { return None };
        let plain = |side, feature: FeatureId| {
            let declared = &code.schema(side)[feature];
            let FeatureType::Data(data) = &declared.ty else { return None };
            let is_plain = matches!(data.primitive, Primitive::String | Primitive::Boolean);
            (is_plain && declared.upper == Some(1) && !declared.ty.is_date()).then_some(data.primitive)
        };
        let rivals = rule.contributions.iter().filter(|other| other.feature == binding.feature);
        let is_alone = rivals.filter(|other| other.owner == binding.owner).count() == 1;
        let fits =
            plain(Side::Source, *read).is_some_and(|own| plain(Side::Target, binding.feature) == Some(own));
        (fits && is_alone && !self.has(rule, binding)).then_some(object)
    }

    /// That of a step's input, if this is that of its output. The containments always count, since they give the order
    /// of `allInstances()`.
    fn before(&self, code: &Code) -> Observed {
        let (module, schema) = (code.module(), code.schema(Side::Source));
        let mut bindings = module.rules.iter().flat_map(|rule| &rule.contributions);
        let mut nodes = module.expressions().flat_map(Expr::nodes);
        if module.refining
            || code.runs_in_order()
            || bindings.any(|each| matches!(each.owner, Owner::Matched(_)))
            || nodes.any(|node| matches!(node.kind(), ExprKind::Native(..)))
        {
            return Observed::of_features(schema, true, |_| true);
        }
        let idle = module.rules.iter().flat_map(|rule| {
            let own =
                rule.contributions.iter().filter(move |each| self.idle_copy(code, rule, each).is_some());
            own.map(|each| each.value.address())
        });
        let idle = BTreeSet::from_iter(idle);
        let mut observed = Observed::of_features(schema, true, |feature| schema[feature].containment);
        for node in module.expressions().flat_map(Expr::nodes).filter(|node| !idle.contains(&node.address()))
        {
            if let ExprKind::Get(object, _, feature) = node.kind() {
                let may_be = |&&class: &&ClassId| match object.ty() {
                    &Type::Object(Side::Source, Some(known)) => {
                        schema.is_eobject(known) || schema.conforms(class, known)
                    }
                    _ => true,
                };
                let owners = schema.concrete_subclasses(schema[*feature].owner).iter().filter(may_be);
                observed.owners.entry(*feature).or_default().extend(owners);
            }
        }
        observed
    }

    /// The ways in which a mutant may come to be killed. `None` if the
    /// fault may change more than bindings, or an attribute that is observed.
    pub fn departures(&self, code: &Code, mutant: &Mutant) -> Option<Departures> {
        let (module, schema, step) = (code.module(), code.schema(Side::Target), mutant.applied(code));
        let is_fault = |node: &Expr| mutant.replacement(node).is_some();
        let (faulty, firing) = (module.defs.reaching(is_fault), module.defs.reaching(Expr::is_firing));
        let (mut changed, mut rebound) = (Vec::new(), Vec::new());
        for edit in &mutant.edits {
            match edit {
                Edit::Replace { .. } => {}
                Edit::Unbind(rule, index) => changed.push((*rule, &module[*rule].contributions[*index])),
                Edit::Bind(rule, binding) => {
                    changed.push((*rule, binding));
                    rebound.extend(
                        (module[*rule].contributions.len()..step.module[*rule].contributions.len())
                            .map(|index| (*rule, index)),
                    );
                }
                Edit::Recast(..) => return None,
            }
        }
        let mut replaced = 0;
        for (id, rule) in module.rules() {
            replaced += rule.expressions().filter(|root| root.reaches(&faulty, is_fault)).count();
            for (index, binding) in rule.contributions.iter().enumerate() {
                if binding.value.reaches(&faulty, is_fault) {
                    changed.push((id, binding));
                    rebound.push((id, index));
                    replaced -= 1;
                }
            }
        }
        let is_beyond = |&(rule, binding): &(RuleId, &Contribution)| {
            binding.value.reaches(&firing, Expr::is_firing)
                || schema[binding.feature].target().is_none() && self.has(&module[rule], binding)
        };
        if replaced > 0
            || mutant.breaks_types(module)
            || module.refining
            || code.runs_in_order()
            || changed.iter().any(is_beyond)
            || !rebound.is_empty() && !Recursion::of_step(&step).is_empty()
        {
            return None;
        }
        let bound = BTreeSet::from_iter(changed.iter().map(|(_, binding)| binding.feature));
        let references = bound.iter().filter(|&&feature| schema[feature].target().is_some());
        let ends = references.flat_map(|&feature| [Some(feature), schema[feature].opposite]).flatten();
        let compared = BTreeSet::from_iter(ends).into_iter().filter_map(|feature| {
            Some(Compared {
                feature,
                owners: self.owners.get(&feature)?.iter().copied().collect(),
                is_ordered: schema[feature].is_many() && (self.is_read || schema[feature].ordered),
            })
        });
        Backward::departures(
            &code.transformation,
            &Variant { step: &step, rebound, compared: compared.collect() },
        )
    }
}
