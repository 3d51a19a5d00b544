//! Which rules may claim one match, and the checks that no two of them do.

use super::types::class_of;
use super::{FOLLOWED, Translator};
use crate::simplify::are_apart;
use backchain_lang::core::{
    Expr, ExprKind, Item, Literal, Loop, Module, Op, RuleId, Side, Trigger, Type, Variable,
};
use backchain_model::{ClassId, Schema};
use hashbrown::HashMap;

/// With more pairs of rivals than this, they are checked by halves and not pair by pair.
const PAIRS: usize = 256;

/// What the types of a rule's variables and the conjuncts of its guard show of its tuples.
pub(super) struct Matchable {
    /// For each variable that holds a source object of a class, its possible concrete classes, in order.
    classes: Vec<Option<Vec<ClassId>>>,
    /// The values that are compared with a constant, by their numbers in the [`Matchables`].
    pinned: Vec<(usize, Pin)>,
}

/// Those of a step's rules, in terms that they share.
#[derive(Default)]
pub(super) struct Matchables {
    pub by_rule: Vec<Matchable>,
    /// What stands for the variable at each place of a tuple.
    shared: Vec<Expr>,
    /// The values that some guard compares with a constant.
    values: Vec<Expr>,
}

/// What a comparison with a constant leaves of a value.
enum Pin {
    /// One of these literals.
    Among(Vec<Expr>),
    /// An integer from the first to the second.
    Within(i128, i128),
}

/// The elements of a collection that is written as a list of literals.
fn literals(all: &Expr) -> Option<Vec<Expr>> {
    let ExprKind::Collection(_, items) = all.kind() else { return None };
    let literal =
        |item: &Item| if let Item::One(one) = item { one.as_literal().map(|_| one.clone()) } else { None };
    items.iter().map(literal).collect()
}

impl Pin {
    /// The value that a test compares, and what is left of it where the test is `true`.
    fn of(test: &Expr) -> Option<(&Expr, Pin)> {
        let ExprKind::Op(op, sides) = test.kind() else { return None };
        let [value, constant] = match &sides[..] {
            [all, value] if *op == Op::Includes => return Some((value, Pin::Among(literals(all)?))),
            [value, constant] if constant.as_literal().is_some() => [value, constant],
            [constant, value] if constant.as_literal().is_some() && *op == Op::Equal => [value, constant],
            _ => return None,
        };
        let limit = match constant.as_literal() {
            Some(&Literal::Integer(limit)) if *value.ty() == Type::Integer => i128::from(limit),
            _ => return (*op == Op::Equal).then(|| (value, Pin::Among(vec![constant.clone()]))),
        };
        let pin = match op {
            Op::Equal => Pin::Within(limit, limit),
            Op::Less => Pin::Within(i128::MIN, limit - 1),
            Op::LessOrEqual => Pin::Within(i128::MIN, limit),
            Op::Greater => Pin::Within(limit + 1, i128::MAX),
            Op::GreaterOrEqual => Pin::Within(limit, i128::MAX),
            _ => return None,
        };
        Some((value, pin))
    }

    fn excludes(&self, other: &Pin) -> bool {
        match (self, other) {
            (Pin::Among(ours), Pin::Among(theirs)) => {
                ours.iter().all(|a| theirs.iter().all(|b| are_apart(a, b)))
            }
            (Pin::Within(low, high), Pin::Within(from, to)) => high < from || to < low,
            _ => false,
        }
    }
}

/// Whether a test can be `true` if a variable holds an object of exactly one class.
fn may_pass(test: &Expr, variable: &Variable, class: ClassId, schema: &Schema) -> bool {
    let (test, wanted) = test.as_op(Op::Not).map_or((test, true), |operands| (&operands[0], false));
    match test.kind() {
        ExprKind::Is(value, test)
            if let Type::Object(Side::Source, Some(tested)) = test.ty
                && *value == variable.expr() =>
        {
            wanted == if test.exact { class == tested } else { schema.conforms(class, tested) }
        }
        _ => true,
    }
}

fn intersect(ours: &[ClassId], theirs: &[ClassId]) -> bool {
    let (few, many) = if ours.len() < theirs.len() { (ours, theirs) } else { (theirs, ours) };
    few.iter().any(|class| many.binary_search(class).is_ok())
}

impl Matchables {
    pub fn of(module: &Module, schema: &Schema) -> Matchables {
        let most = module.rules.iter().map(|rule| rule.variables.len()).max().unwrap_or(0);
        let shared = (0..most.max(1)).map(|_| Variable::fresh("matched", Type::Any).expr()).collect();
        let mut all = Matchables { shared, ..Matchables::default() };
        for rule in &module.rules {
            let tests = rule.guard.operands_of(Op::And);
            let pins = pins(&rule.variables, &all.shared, &tests);
            for (value, _) in &pins {
                if all.number(value).is_none() {
                    all.values.push(value.clone());
                }
            }
            all.by_rule.push(all.passing(&rule.variables, &tests, pins, schema));
        }
        all
    }

    fn number(&self, value: &Expr) -> Option<usize> {
        self.values.iter().position(|other| other.is_like(value))
    }

    /// The tuples of which some tests are `true`, given the pins among those.
    fn passing(
        &self,
        variables: &[Variable],
        tests: &[&Expr],
        pins: Vec<(Expr, Pin)>,
        schema: &Schema,
    ) -> Matchable {
        let classes = variables.iter().map(|variable| {
            let Type::Object(Side::Source, Some(class)) = variable.ty else { return None };
            let passes = |class: &ClassId| tests.iter().all(|test| may_pass(test, variable, *class, schema));
            Some(schema.concrete_subclasses(class).iter().copied().filter(passes).collect())
        });
        let pinned = pins.into_iter().filter_map(|(value, pin)| Some((self.number(&value)?, pin)));
        Matchable { classes: classes.collect(), pinned: pinned.collect() }
    }
}

/// The comparisons with constants among some tests, with `shared` in place of some variables.
fn pins(variables: &[Variable], shared: &[Expr], tests: &[&Expr]) -> Vec<(Expr, Pin)> {
    let renamed = |value: &Expr| value.substitute(variables.iter().cloned().zip(shared.iter().cloned()));
    tests.iter().filter_map(|test| Pin::of(test)).map(|(value, pin)| (renamed(value), pin)).collect()
}

impl Matchable {
    /// Whether the first object of a tuple may be of a class.
    pub fn may_start_with(&self, schema: &Schema, class: Option<ClassId>) -> bool {
        let both = self.classes[0].as_ref().zip(class);
        both.is_none_or(|(own, class)| intersect(own, schema.concrete_subclasses(class)))
    }

    fn may_meet(&self, other: &Matchable) -> bool {
        let mut classes = self.classes.iter().zip(&other.classes);
        let differs = |(value, pin): &(usize, Pin)| {
            other.pinned.iter().any(|(same, other)| value == same && pin.excludes(other))
        };
        self.classes.len() == other.classes.len()
            && classes.all(|(a, b)| a.as_ref().zip(b.as_ref()).is_none_or(|(a, b)| intersect(a, b)))
            && !self.pinned.iter().any(differs)
    }
}

/// Checks, each with its description, by the last rule that they speak of.
type Conflicts = HashMap<RuleId, Vec<(String, Expr)>>;

impl Translator<'_> {
    fn may_compete(&self, a: RuleId, b: RuleId) -> bool {
        self.matchable.by_rule[a.index()].may_meet(&self.matchable.by_rule[b.index()])
    }

    /// What the filters that every object of a value has passed show of it. The value is followed through so many calls.
    fn filters(&self, value: &Expr, calls: usize, found: &mut Vec<Matchable>) {
        use Op::*;
        match value.kind() {
            ExprKind::Loop(Loop::Select, source, variable, test) => {
                let (variables, tests) = (std::slice::from_ref(variable), test.operands_of(And));
                let pins = pins(variables, &self.matchable.shared, &tests);
                found.push(self.matchable.passing(variables, &tests, pins, self.source));
                self.filters(source, calls, found)
            }
            ExprKind::Op(
                AsSequence | AsSet | AsOrderedSet | First | FirstOrNull | Last | LastOrNull | At,
                inner,
            ) => self.filters(&inner[0], calls, found),
            ExprKind::Cast(inner, _) => self.filters(inner, calls, found),
            ExprKind::Call(def, arguments) if calls > 0 => {
                let def = &self.module.defs[*def];
                let given = def.parameters.iter().cloned().zip(arguments.iter().cloned());
                let constants =
                    given.filter(|(_, value)| value.as_literal().is_some() || literals(value).is_some());
                self.filters(&def.body.substitute(constants), calls - 1, found)
            }
            _ => {}
        }
    }

    /// The rules that may give a default target to a source object in a value.
    pub(super) fn givers_of(&self, value: &Expr) -> Vec<RuleId> {
        let class =
            if let Type::Object(Side::Source, class) = value.ty().innermost() { *class } else { None };
        let (mut givers, mut filters) = (self.givers(class), Vec::new());
        self.filters(value, FOLLOWED, &mut filters);
        // A filter on anything but objects says nothing of those inside.
        filters.retain(|filter| filter.classes[0].is_some());
        givers.retain(|rule| {
            filters.iter().all(|filter| filter.may_meet(&self.matchable.by_rule[rule.index()]))
        });
        givers
    }

    /// The checks that all hold exactly if no two rules claim one match.
    pub(super) fn conflicts(&mut self) -> Conflicts {
        let claiming = self.module.rules().filter(|(_, rule)| rule.trigger == Trigger::Claiming);
        let (mut rules, mut conflicts): (Vec<RuleId>, _) =
            (claiming.map(|(id, _)| id).collect(), Conflicts::new());
        let arity = |id: &RuleId| self.module[*id].variables.len();
        rules.sort_by_key(arity);
        for group in rules.chunk_by(|a, b| arity(a) == arity(b)).collect::<Vec<_>>() {
            self.conflicts_among(group, &mut conflicts);
        }
        conflicts
    }

    fn conflicts_among(&mut self, rules: &[RuleId], conflicts: &mut Conflicts) {
        let is_on_source = |id: &RuleId| {
            self.module[*id].variables.iter().all(|each| matches!(each.ty, Type::Object(Side::Source, _)))
                && self.module[*id]
                    .domains
                    .iter()
                    .all(|each| matches!(each.kind(), ExprKind::AllInstances(..)))
        };
        let most = if rules.iter().all(is_on_source) { PAIRS.max(2 * rules.len()) } else { usize::MAX - 1 };
        let later = rules.iter().enumerate().take_while(|_| self.budget.spend(1));
        let pairs =
            later.flat_map(|(index, &later)| rules[..index].iter().map(move |&earlier| (earlier, later)));
        let pairs: Vec<_> = pairs.filter(|&(a, b)| self.may_compete(a, b)).take(most + 1).collect();
        if pairs.len() > most {
            return self.conflicts_by_halves(rules, conflicts);
        }
        for (earlier, later) in pairs {
            let body = self.for_all_firings(later, |translator, firing, _| {
                translator.matches(earlier, &firing.tuple).0.then(Op::Not)
            });
            let [first, second] = [earlier, later].map(|id| &self.module[id].name);
            let description = format!("`{first}` and `{second}` claim the same match");
            conflicts.entry(later).or_default().push((description, body));
        }
    }

    /// One check that no rule of the first half meets one of the second, and the same for each half.
    /// Their size is n log n in all, where that of the pairs is n².
    fn conflicts_by_halves(&mut self, rules: &[RuleId], conflicts: &mut Conflicts) {
        let [_, .., last] = *rules else { return };
        let halves = <[&[RuleId]; 2]>::from(rules.split_at(rules.len() / 2));
        halves.iter().for_each(|half| self.conflicts_by_halves(half, conflicts));
        let sides = [0, 1].map(|side| {
            let has_rival = |id: &RuleId| halves[1 - side].iter().any(|other| self.may_compete(*id, *other));
            halves[side].iter().copied().filter(has_rival).collect::<Vec<_>>()
        });
        if sides[0].is_empty() {
            return;
        }
        let variables = (0..self.module[last].variables.len()).map(|index| {
            let types = sides.iter().flatten().map(|id| self.ty(&self.module[*id].variables[index].ty, true));
            Variable::fresh("matched", types.fold(Type::Void, |all, ty| self.join(&all, &ty)))
        });
        let variables: Vec<Variable> = variables.collect();
        let tuple: Vec<Expr> = variables.iter().map(Variable::expr).collect();
        let claims =
            sides.each_ref().map(|side| Expr::any(side.iter().map(|&id| self.matches(id, &tuple).0)));
        let body = variables.into_iter().rev().fold(Expr::all(claims).then(Op::Not), |body, variable| {
            Expr::all_instances(self.from, class_of(&variable.ty)).looped(Loop::ForAll, variable, body)
        });
        let [first, second] = sides.map(|side| match side[..] {
            [first, .., last] => {
                format!("a rule from `{}` to `{}`", self.module[first].name, self.module[last].name)
            }
            _ => format!("`{}`", self.module[side[0]].name),
        });
        conflicts.entry(last).or_default().push((format!("{first} and {second} claim the same match"), body));
    }
}
