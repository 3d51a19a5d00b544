//! One step of the backward translation: from expressions on a target to expressions on its source.
//!
//! What is generated here need be right only if the run succeeds, since [`success`] says that it does
//! in a separate conjunct.

mod built_ins;
mod claims;
mod containment;
mod ending;
mod expression;
mod features;
mod lazy;
mod link_order;
mod mirror;
mod objects;
mod refining;
mod remembered;
mod rivals;
mod sources;
mod success;
mod text;
mod types;
mod variant;
mod within;

pub(crate) use objects::variable_name;
pub(crate) use success::Check;
pub use success::Fault;
pub use variant::{Compared, Departures, Variant};

use crate::budget::{Budget, Obstacle};
use crate::simplify::{Definedness, Facts};
use backchain_lang::core::{
    CreationId, Def, DefId, Definitions, Expr, Module, Name, Order, Place, Query, RuleId, RuleSet, Side,
    Type, Variable, deeper,
};
use backchain_model::{ClassId, FeatureId, Schema};
use hashbrown::{HashMap, HashSet};
use rivals::Matchables;
use std::collections::BTreeSet;

/// Through how many calls of helpers the origin of a value is followed.
const FOLLOWED: usize = 4;

/// What makes a target object, and so which tag it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Maker {
    /// Refining, which copies each source object.
    Copy,
    Creation(CreationId),
}

/// A reference as seen from its owner, or from its target whether or not it has an opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum End {
    Forward(FeatureId),
    Backward(FeatureId),
}

/// A named piece of the translation. Each is generated once, when something first needs it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Piece {
    /// A definition of the transformation.
    Helper(DefId, Order),
    /// The calls of lazy rules that one makes, exactly or as long as it is not `invalid`.
    CallsOf(DefId, bool),
    Guard(RuleId),
    Objects(Vec<Maker>, Option<ClassId>, bool),
    Instances(Option<ClassId>, Order),
    /// The default target of an object that only some rules can match.
    Default(Option<ClassId>, Vec<RuleId>),
    Resolve,
    Calls,
    Value(FeatureId, Order),
    Own(FeatureId, Order),
    Linked(End, Order),
    Bound(FeatureId),
    Stays(FeatureId),
    Dropped,
    Gone,
    Container,
    Contents,
    Text,
    Sources(Option<ClassId>),
    Descends(Vec<Maker>),
    /// What a reference holds for a source object, where a built-in one stays a link.
    Link(FeatureId, Option<ClassId>),
}

pub(crate) struct Translator<'a> {
    module: &'a Module,
    source: &'a Schema,
    target: &'a Schema,
    /// The schemas of the two sides of the constraint.
    asked: [&'a Schema; 2],
    /// The names of the parts of each of the user's tuples.
    shapes: &'a BTreeSet<Vec<Name>>,
    definedness: Definedness,
    /// By rule, whether its guard is always `true` or `false`.
    is_total: Vec<bool>,
    /// What each rule's tuples can be.
    matchable: Matchables,
    /// By rule, a name that no other has.
    rule_tags: Vec<String>,
    has_lazy_rules: bool,
    /// The references that may come to link to built-in objects, in a step that is not refining.
    built_in_links: HashSet<FeatureId>,
    /// The side that the step's source is on in the result.
    from: Side,
    /// The definitions of the constraint, and then the new ones.
    pub defs: Definitions,
    pieces: HashMap<Piece, DefId>,
    /// By definition of the transformation, whether it can fire a lazy rule.
    firing: Vec<bool>,
    /// What makes the names of this step's tuple parts differ from all others.
    suffix: String,
    /// Numbers the places that can fire a lazy rule.
    sites: HashMap<usize, i64>,
    /// The rules whose contributions have been read, each with the feature.
    pub shaping: HashSet<(RuleId, Option<FeatureId>)>,
    /// Once it has an obstacle, the result is not to be used.
    budget: &'a Budget<'a>,
}

impl<'a> Translator<'a> {
    /// A translator of expressions that call `defs`, and that use none of the `suffix`ed part names.
    pub fn new(
        step: &'a RuleSet,
        input: &'a Schema,
        from: Side,
        defs: Definitions,
        suffix: String,
        shapes: &'a BTreeSet<Vec<Name>>,
        budget: &'a Budget<'a>,
    ) -> Self {
        let definedness = Definedness::new(Query {
            target: Some(step.target.schema.clone()),
            defs: step.module.defs.clone(),
            ..Query::new(step.source.schema.clone(), Expr::null())
        });
        let is_total = |rule: &backchain_lang::core::Rule| definedness.of(rule, &rule.guard).is_defined();
        let mut names = HashSet::new();
        let rule_tags = step.module.rules().map(|(id, rule)| {
            // In a tag, a dot ends the rule's name, and a space comes before its number.
            if names.insert(&rule.name) && !rule.name.contains(['.', ' ']) {
                rule.name.to_string()
            } else {
                format!("{} {}", rule.name.replace('.', "_"), id.0)
            }
        });
        let firing = step.module.defs.reaching(Expr::is_firing);
        remembered::obstacle(&step.module, &firing).inspect(|reason| budget.end(Obstacle::Construct, reason));
        if !lazy::has_distinct_sites(&step.module, &firing) {
            budget.end(Obstacle::Construct, "one call of a lazy rule stands in two places");
        }
        Translator {
            rule_tags: rule_tags.collect(),
            matchable: Matchables::of(&step.module, &step.source.schema),
            built_in_links: built_ins::links(step, &definedness),
            is_total: step.module.rules.iter().map(is_total).collect(),
            definedness,
            module: &step.module,
            source: &step.source.schema,
            target: &step.target.schema,
            asked: [input, &step.target.schema],
            shapes,
            has_lazy_rules: step.module.rules.iter().any(|rule| !rule.trigger.is_matched()),
            from,
            defs,
            pieces: HashMap::new(),
            firing,
            suffix,
            sites: HashMap::new(),
            shaping: HashSet::new(),
            budget,
        }
    }

    /// What is sure of an expression of a rule.
    fn facts(&self, rule: RuleId, expr: &Expr) -> Facts {
        self.definedness.of(&self.module[rule], expr)
    }

    fn refuse(&mut self, reason: &str) -> Expr {
        self.budget.end(Obstacle::Construct, reason);
        Expr::invalid()
    }

    /// A call of a piece, whose body is built the first time. Its type is given, as it may recur.
    fn call(
        &mut self,
        piece: Piece,
        arguments: Vec<Expr>,
        signature: impl FnOnce(&Self) -> Signature,
        body: impl FnOnce(&mut Self, &[Expr]) -> Expr,
    ) -> Expr {
        let def = self.pieces.get(&piece).copied().unwrap_or_else(|| {
            let Signature { name, parameters, has_receiver, ty } = signature(self);
            let reads: Vec<Expr> = parameters.iter().map(Variable::expr).collect();
            // The same piece may be needed of each step of a chain.
            let name = if matches!(piece, Piece::Helper(..)) { name } else { self.part(&name) };
            let def = self.defs.push(Def {
                name,
                place: Place::default(),
                parameters,
                has_receiver,
                cached: true,
                ty,
                body: Expr::invalid(),
            });
            self.pieces.insert(piece, def);
            if self.budget.spend(1) {
                self.defs[def].body = deeper(|| body(self, &reads));
                self.budget.spend(self.defs[def].body.size());
            }
            def
        });
        self.defs.call(def, arguments)
    }

    /// A call of a piece that takes one target object.
    fn on_object(
        &mut self,
        piece: Piece,
        name: &str,
        ty: Type,
        object: Expr,
        body: impl FnOnce(&mut Self, Expr) -> Expr,
    ) -> Expr {
        let signature = |_: &Self| Signature {
            name: name.into(),
            parameters: vec![Variable::fresh("object", Type::Any)],
            has_receiver: true,
            ty,
        };
        self.call(piece, vec![object], signature, |translator, reads| body(translator, reads[0].clone()))
    }

    /// A call of a piece that takes nothing, and gives a sequence.
    fn listing(&mut self, piece: Piece, name: &str, body: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let signature = |_: &Self| Signature {
            name: name.into(),
            parameters: Vec::new(),
            has_receiver: false,
            ty: sequence_type(),
        };
        self.call(piece, Vec::new(), signature, |translator, _| body(translator))
    }
}

struct Signature {
    name: Name,
    parameters: Vec<Variable>,
    has_receiver: bool,
    ty: Type,
}

fn sequence_type() -> Type {
    Type::collection(backchain_lang::core::Kind::Sequence, Type::Any)
}

fn sequence(elements: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::collection(backchain_lang::core::Kind::Sequence, elements)
}

/// Sequences end to end.
fn joined(sequences: impl IntoIterator<Item = Expr>) -> Expr {
    let empty = sequence([]);
    Expr::balanced(backchain_lang::core::Op::Union, sequences.into_iter().filter(|each| *each != empty))
        .unwrap_or(empty)
}

/// `yes` if the test is `true`, and `no` if it is `false`, without the `if` where that is plain.
fn choice(test: Expr, yes: Expr, no: Expr) -> Expr {
    match test {
        _ if test == Expr::boolean(true) => yes,
        _ if test == Expr::boolean(false) => no,
        _ => Expr::if_else(test, yes, no),
    }
}

/// The tests that are not plainly `true`, joined by `and`.
fn all(tests: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::all(tests.into_iter().filter(|test| *test != Expr::boolean(true)))
}
