//! How much a rule has to do with a postcondition, by the classes, features and constants that both speak of. After Burgueño,
//! Troya, Wimmer and Vallecillo.

use super::nearest::likeness;
use crate::dynamic::{ClassId, FeatureId, Place, Query, RuleSet, Side};
use backchain_lang::core::{Contribution, Expr, ExprKind, Literal, Owner, Rule, Type};

/// The least [`likeness`] of two spellings of one constant.
const ALIKE: f64 = 0.3;

/// Something that a postcondition speaks of.
#[derive(Clone, Copy, PartialEq)]
enum Topic<'r> {
    Class(Side, ClassId),
    /// A feature of the target, with the class of the objects that it is read of.
    Feature(FeatureId, Option<ClassId>),
    /// A string, or a literal of an enumeration.
    Constant(&'r Literal),
    /// A string that no binding has, so that one which is like it may be a mistake.
    Misspelt(&'r str),
}

/// Whether a binding's value has a constant that passes a test.
fn has_constant(binding: &Contribution, test: impl FnMut(&Literal) -> bool) -> bool {
    binding.value.nodes().filter_map(Expr::as_literal).any(test)
}

/// The topics of a postcondition that one step can have to do with.
pub(super) struct Relevance<'r> {
    step: &'r RuleSet,
    /// Each with its weight, which is less the more rules it is a topic of.
    topics: Vec<(Topic<'r>, f64)>,
    /// The most weight that one rule has.
    most: f64,
}

impl<'r> Relevance<'r> {
    /// `ends` says whether the step reads the chain's input, and whether it makes its output.
    pub fn new(step: &'r RuleSet, post: Option<&'r Query>, ends: [bool; 2]) -> Self {
        let mut topics = Vec::new();
        for (post, node) in post.iter().flat_map(|post| post.nodes().map(move |node| (post, node))) {
            let real = |side: Side| if post.target.is_some() { side } else { Side::Target };
            let class_of = |ty: &Type| if let Type::Object(_, class) = ty { *class } else { None };
            let (side, topic) = match node.kind() {
                &ExprKind::AllInstances(side, Some(class)) => (real(side), Topic::Class(real(side), class)),
                ExprKind::Is(_, test) if let Type::Object(side, Some(class)) = test.ty => {
                    (real(side), Topic::Class(real(side), class))
                }
                ExprKind::Get(object, side, feature) if real(*side) == Side::Target => {
                    (Side::Target, Topic::Feature(*feature, class_of(object.ty())))
                }
                ExprKind::Literal(constant @ (Literal::String(_) | Literal::Enum(_))) => {
                    let mut bindings = step.module.rules.iter().flat_map(|rule| &rule.contributions);
                    let is_there = bindings.any(|each| has_constant(each, |own| own == constant));
                    match constant {
                        Literal::String(text) if !is_there => (Side::Target, Topic::Misspelt(text)),
                        _ => (Side::Target, Topic::Constant(constant)),
                    }
                }
                _ => continue,
            };
            if ends[side as usize] && !topics.contains(&topic) {
                topics.push(topic);
            }
        }
        let mut relevance = Relevance { step, topics: Vec::new(), most: 1.0 };
        let weight = |topic: Topic<'r>| {
            let rules = step.module.rules.iter().filter(|rule| relevance.concerns(rule, topic, &|_| true));
            (topic, 1.0 / (rules.count().max(1) as f64).sqrt())
        };
        relevance.topics = topics.into_iter().map(weight).collect();
        let all = step.module.rules.iter().map(|rule| relevance.of_rule(rule, &|_| true));
        Relevance { most: all.fold(f64::MIN_POSITIVE, f64::max), ..relevance }
    }

    fn binds(&self, binding: &Contribution, feature: FeatureId) -> bool {
        binding.feature == feature || self.step.target.schema[feature].opposite == Some(binding.feature)
    }

    /// Whether a topic is one of the parts of a rule whose places pass a test.
    fn concerns(&self, rule: &Rule, topic: Topic<'_>, is_here: &dyn Fn(&Place) -> bool) -> bool {
        let (source, target) = (&self.step.source.schema, &self.step.target.schema);
        let has = |test: &dyn Fn(&Literal) -> bool| {
            rule.contributions.iter().any(|each| is_here(&each.place) && has_constant(each, test))
        };
        match topic {
            Topic::Class(Side::Source, class) => {
                let wanted = Type::Object(Side::Source, Some(class));
                is_here(&rule.place)
                    && rule.trigger.is_matched()
                    && rule.variables.iter().any(|each| each.ty.overlaps(&wanted, &|_| source))
            }
            Topic::Class(Side::Target, class) => {
                rule.creations.iter().any(|each| is_here(&each.place) && target.conforms(each.class, class))
            }
            Topic::Feature(feature, class) => rule.contributions.iter().any(|each| {
                let fits = match (&each.owner, class) {
                    (Owner::Created(index), Some(class)) if each.feature == feature => {
                        target.conforms(rule.creations[*index].class, class)
                    }
                    _ => true,
                };
                is_here(&each.place) && self.binds(each, feature) && fits
            }),
            Topic::Constant(constant) => has(&|own| own == constant),
            Topic::Misspelt(text) => {
                has(&|own| matches!(own, Literal::String(own) if likeness([own, text]) >= ALIKE))
            }
        }
    }

    /// From 0 to 1, for the parts of a rule whose places pass a test.
    pub fn of_rule(&self, rule: &Rule, is_here: &dyn Fn(&Place) -> bool) -> f64 {
        let own = self.topics.iter().filter(|(topic, _)| self.concerns(rule, *topic, is_here));
        own.map(|(_, weight)| weight).sum::<f64>() / self.most
    }

    /// 1 if the postcondition reads what a binding gives, and else 0.
    pub fn of_binding(&self, binding: &Contribution) -> f64 {
        let is_read = |(topic, _): &(Topic<'_>, f64)| matches!(topic, Topic::Feature(read, _) if self.binds(binding, *read));
        f64::from(u8::from(self.topics.iter().any(is_read)))
    }
}
