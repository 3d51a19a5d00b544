//! Target objects as tagged tuples: making them, taking them apart, and listing them.

use super::types::class_of;
use super::within::{Firing, Within};
use super::{Maker, Piece, Signature, Translator, all, choice, joined, sequence, sequence_type};
use backchain_lang::core::{
    CreationId, Expr, ExprKind, Item, Kind, Loop, Making, Name, Op, Order, Rule, RuleId, Side, Trigger, Type,
    Variable,
};
use backchain_model::ClassId;

/// The positions of a collection's elements.
pub(super) fn positions(collection: &Expr) -> Expr {
    let range = Item::Range(Expr::integer(1), collection.clone().then(Op::Size));
    Expr::new(
        ExprKind::Collection(Kind::Sequence, vec![range]),
        Type::collection(Kind::Sequence, Type::Integer),
    )
}

/// What the part for a rule's variable is called, without its step's suffix.
pub(crate) fn variable_name(variables: &[Variable], index: usize) -> String {
    let name = &variables[index].name;
    if !["tag", "path", "element", "position"].contains(&&**name) {
        return name.to_string();
    }
    let mut other = format!("{name}{index}");
    while variables.iter().any(|each| &*each.name == other.as_str()) {
        other.push('_');
    }
    other
}

impl Translator<'_> {
    pub(super) fn part(&self, name: &str) -> Name {
        format!("{name}{}", self.suffix).into()
    }

    fn variable_part(&self, rule: RuleId, index: usize) -> Name {
        self.part(&variable_name(&self.module[rule].variables, index))
    }

    pub(super) fn rule_tag(&self, rule: RuleId) -> String {
        self.rule_tags[rule.index()].clone()
    }

    fn tag(&self, maker: Maker) -> Expr {
        Expr::string(match maker {
            Maker::Copy => "copy".into(),
            Maker::Creation(id) => format!("{}.{}", self.rule_tag(id.rule), self.module[id].variable.name),
        })
    }

    pub(super) fn maker_of(&self, id: CreationId) -> Maker {
        if self.module[id].making == Making::Keep { Maker::Copy } else { Maker::Creation(id) }
    }

    /// All that may make an object of a class, in the order of creation but for lazy rules.
    pub(super) fn makers(&self, class: Option<ClassId>) -> Vec<Maker> {
        let made = self.module.creations().filter(|(_, creation)| {
            creation.making != Making::Keep
                && class.is_none_or(|class| self.target.conforms(creation.class, class))
        });
        self.module
            .refining
            .then_some(Maker::Copy)
            .into_iter()
            .chain(made.map(|(id, _)| Maker::Creation(id)))
            .collect()
    }

    pub(super) fn has_tag(&self, object: &Expr, tag: Expr) -> Expr {
        object.clone().part(self.part("tag")).with_type(Type::String).with(Op::Equal, tag)
    }

    pub(super) fn is_made_by(&self, object: &Expr, maker: Maker) -> Expr {
        self.has_tag(object, self.tag(maker))
    }

    /// The value for an object's maker, or `otherwise`; or the last value if that is not given.
    pub(super) fn by_maker(&self, object: &Expr, cases: Vec<(Maker, Expr)>, otherwise: Option<Expr>) -> Expr {
        let mut groups: Vec<(Vec<Maker>, Expr)> = Vec::new();
        for (maker, value) in
            cases.into_iter().filter(|(_, value)| Some(value) != otherwise.as_ref() || value.size() > 1)
        {
            match groups.iter_mut().find(|(_, other)| {
                *other == value && value.nodes().all(|node| node.binders().next().is_none())
            }) {
                Some((makers, other)) => {
                    makers.push(maker);
                    *other = other.widened(&value, &|a, b| self.join(a, b));
                }
                None => groups.push((vec![maker], value)),
            }
        }
        groups.sort_by_key(|(makers, _)| makers.len());
        let last = otherwise.or_else(|| groups.pop().map(|(_, value)| value)).unwrap_or_else(Expr::invalid);
        self.by_halves(object, &groups, last)
    }

    /// A type of the result that admits the values of two others.
    pub(super) fn join(&self, a: &Type, b: &Type) -> Type {
        a.join_with(b, &|side, a, b| {
            if side == self.from { self.source.common_superclass(a, b) } else { None }
        })
    }

    /// A long list of cases is searched by halves, which also keeps the tree shallow.
    fn by_halves(&self, object: &Expr, cases: &[(Vec<Maker>, Expr)], last: Expr) -> Expr {
        if cases.len() <= 32 {
            return cases.iter().rev().fold(last, |rest, (makers, value)| {
                Expr::if_else(
                    Expr::any(makers.iter().map(|&maker| self.is_made_by(object, maker))),
                    value.clone(),
                    rest,
                )
            });
        }
        let (front, back) = cases.split_at(cases.len() / 2);
        let tags = sequence(front.iter().flat_map(|(makers, _)| makers).map(|&maker| self.tag(maker)));
        Expr::if_else(
            tags.with(Op::Includes, object.clone().part(self.part("tag"))),
            self.by_halves(object, &front[1..], front[0].1.clone()),
            self.by_halves(object, back, last),
        )
    }

    pub(super) fn copy(&self, source: Expr) -> Expr {
        Expr::tuple([(self.part("tag"), self.tag(Maker::Copy)), (self.part("of"), source)])
    }

    /// The source object of a copy, which is known to be of a class.
    pub(super) fn original(&self, copy: &Expr, class: Option<ClassId>) -> Expr {
        copy.clone().part(self.part("of")).with_type(Type::Object(self.from, class))
    }

    /// A tuple that holds a firing, under a tag.
    pub(super) fn record(
        &self,
        tag: Expr,
        firing: &Firing,
        more: impl IntoIterator<Item = (Name, Expr)>,
    ) -> Expr {
        let tuple = firing
            .tuple
            .iter()
            .enumerate()
            .map(|(index, value)| (self.variable_part(firing.rule, index), value.clone()));
        let path = firing.path.iter().map(|path| (self.part("path"), path.clone()));
        Expr::tuple([(self.part("tag"), tag)].into_iter().chain(tuple).chain(path).chain(more))
    }

    /// The firing in a record of a rule, which an object of one of its creations is.
    pub(super) fn firing_in(&self, record: &Expr, id: RuleId) -> Firing {
        let rule = &self.module[id];
        let value = |(index, variable): (usize, &Variable)| {
            record.clone().part(self.variable_part(id, index)).with_type(self.ty(&variable.ty, true))
        };
        let path = (rule.trigger == Trigger::Lazy)
            .then(|| record.clone().part(self.part("path")).with_type(sequence_type()));
        Firing { rule: id, tuple: rule.variables.iter().enumerate().map(value).collect(), path }
    }

    /// The firing that made an object, or that took a copy.
    pub(super) fn firing_of(&self, object: &Expr, id: CreationId) -> Firing {
        match (self.maker_of(id), self.module[id.rule].variables.first().map(|first| &first.ty)) {
            (Maker::Copy, Some(Type::Object(_, class))) => {
                Firing { rule: id.rule, tuple: vec![self.original(object, *class)], path: None }
            }
            _ => self.firing_in(object, id.rule),
        }
    }

    /// The element and the position of an object that a loop made.
    pub(super) fn turn_of(&self, object: &Expr, id: CreationId) -> Vec<Expr> {
        let each = self.module[id].each().into_iter();
        let parts =
            each.flat_map(|each| [("element", self.ty(&each.element.ty, true)), ("position", Type::Integer)]);
        parts.map(|(name, ty)| object.clone().part(self.part(name)).with_type(ty)).collect()
    }

    /// What a creation makes in a firing: an object, or a sequence of them.
    pub(super) fn made(&mut self, firing: &Firing, index: usize) -> Expr {
        let id = CreationId { rule: firing.rule, index };
        match &self.module[id].making {
            Making::Keep => self.copy(firing.tuple[0].clone()),
            Making::One => self.record(self.tag(Maker::Creation(id)), firing, []),
            Making::Each(each) => {
                let elements = self.expr(&each.of, &mut Within::firing(self.module, firing), Order::Kept);
                let object = |element, position| {
                    let turn = [(self.part("element"), element), (self.part("position"), position)];
                    self.record(self.tag(Maker::Creation(id)), firing, turn)
                };
                // In a range the position follows from the element. The prover knows that, and little of `at`.
                if let ExprKind::Collection(Kind::Sequence, items) = elements.clone().unsequenced().kind()
                    && let [Item::Range(low, _)] = &items[..]
                {
                    return elements.each(Loop::Map, "element", |element| {
                        let position =
                            element.clone().with(Op::Subtract, low.clone()).with(Op::Add, Expr::integer(1));
                        object(element, position)
                    });
                }
                elements.shared("elements", |elements| {
                    positions(&elements).each(Loop::Map, "position", |position| {
                        object(elements.with(Op::At, position.clone()), position)
                    })
                })
            }
        }
    }

    /// The value of a rule's guard for a tuple of the right types.
    pub(super) fn guard(&mut self, id: RuleId, tuple: &[Expr]) -> Expr {
        let rule = &self.module[id];
        if rule.guard == Expr::boolean(true) {
            return rule.guard.clone();
        }
        self.shaping.insert((id, None));
        let body = |translator: &mut Self, tuple: &[Expr]| {
            let firing = Firing { rule: id, tuple: tuple.to_vec(), path: None };
            translator.expr(&rule.guard, &mut Within::firing(translator.module, &firing), Order::Kept)
        };
        // The planner finds the equalities of a join only where they are spelled out.
        if rule.guard.size() <= if rule.domains.len() > 1 { 60 } else { 6 } {
            return body(self, tuple);
        }
        let signature = |translator: &Self| Signature {
            name: format!("matches{}", rule.name).into(),
            parameters: rule
                .variables
                .iter()
                .map(|variable| Variable::fresh(variable.name.clone(), translator.ty(&variable.ty, true)))
                .collect(),
            has_receiver: rule.trigger.is_matched(),
            ty: Type::Boolean,
        };
        self.call(Piece::Guard(id), tuple.to_vec(), signature, body)
    }

    pub(super) fn passes(&mut self, id: RuleId, tuple: &[Expr]) -> Expr {
        let guard = self.guard(id, tuple);
        if self.is_total[id.index()] { guard } else { guard.then(Op::Holds) }
    }

    /// Whether a value is among the instances of a source class, which no built-in object is.
    fn is_instance(&self, value: &Expr, class: Option<ClassId>) -> Expr {
        if Type::Object(Side::Source, class).may_hold_built_in(&|_| self.source) {
            Expr::all_instances(self.from, class).with(Op::Includes, value.clone())
        } else {
            value.clone().is_a(Type::Object(self.from, class))
        }
    }

    /// Whether a matched rule fires for some values, which are cheap to repeat; and that firing.
    pub(super) fn matches(&mut self, id: RuleId, values: &[Expr]) -> (Expr, Firing) {
        let rule = &self.module[id];
        let tuple = values
            .iter()
            .zip(&rule.variables)
            .map(|(value, variable)| value.with_type(self.ty(&variable.ty, true)))
            .collect();
        let firing = Firing { rule: id, tuple, path: None };
        let ranges = values.iter().zip(&rule.domains).map(|(value, domain)| match domain.kind() {
            ExprKind::AllInstances(Side::Source, class) => self.is_instance(value, *class),
            _ => self
                .expr(domain, &mut Within::firing(self.module, &firing), Order::Free)
                .with(Op::Includes, value.clone()),
        });
        let in_range = all(ranges.collect::<Vec<_>>());
        (all([in_range, self.passes(id, &firing.tuple)]), firing)
    }

    /// The variables of a matched rule, each with its domain; and the firing that they stand for.
    pub(super) fn domains(&mut self, id: RuleId) -> (Vec<(Variable, Expr)>, Firing) {
        let rule = &self.module[id];
        let variables: Vec<Variable> = rule
            .variables
            .iter()
            .map(|variable| Variable::fresh(variable.name.clone(), self.ty(&variable.ty, true)))
            .collect();
        let firing = Firing { rule: id, tuple: variables.iter().map(Variable::expr).collect(), path: None };
        let domains = rule
            .domains
            .iter()
            .map(|domain| self.expr(domain, &mut Within::firing(self.module, &firing), Order::Kept));
        (variables.into_iter().zip(domains).collect(), firing)
    }

    /// The sequence of the elements that `body` gives, as a sequence, for each firing of a matched rule.
    pub(super) fn for_each_match(
        &mut self,
        id: RuleId,
        body: impl FnOnce(&mut Self, &Firing) -> Expr,
    ) -> Expr {
        let (domains, firing) = self.domains(id);
        let (guard, body) = (self.passes(id, &firing.tuple), body(self, &firing));
        let only = if let ExprKind::Collection(_, items) = body.kind()
            && let [Item::One(only)] = &items[..]
            && matches!(only.kind(), ExprKind::Tuple(_))
        {
            only.clone()
        } else {
            body
        };
        Rule::over(&domains, guard, only)
    }

    /// What some creations of one rule make in a firing, as a sequence.
    fn all_made(&mut self, firing: &Firing, makers: &[Maker]) -> Expr {
        let own = makers
            .iter()
            .filter_map(|maker| if let Maker::Creation(id) = maker { Some(*id) } else { None })
            .filter(|id| id.rule == firing.rule);
        let made: Vec<(bool, Expr)> =
            own.map(|id| (self.module[id].each().is_some(), self.made(firing, id.index))).collect();
        joined(made.chunk_by(|a, b| !a.0 && !b.0).map(|run| {
            if run[0].0 { run[0].1.clone() } else { sequence(run.iter().map(|(_, object)| object.clone())) }
        }))
    }

    /// What the list of the objects of some makers is called: after its rules, or after its class if those are many.
    fn name_of_list(&self, makers: &[Maker], class: Option<ClassId>) -> String {
        let rule_of = |maker: &Maker| match maker {
            Maker::Copy => "Copying",
            Maker::Creation(id) => &*self.module[id.rule].name,
        };
        let mut rules = Vec::from_iter(makers.iter().map(rule_of));
        rules.dedup();
        match (makers, class) {
            (&[Maker::Creation(id)], _) if self.module[id.rule].creations.len() > 1 => {
                format!("{}MadeBy{}", self.module[id].variable.name, rules[0])
            }
            (_, Some(class)) if rules.len() > 2 || makers.contains(&Maker::Copy) => {
                format!("made{}", self.target[class].name)
            }
            _ if rules.len() > 2 => format!("madeBy{}To{}", rules[0], rules[rules.len() - 1]),
            _ => format!("madeBy{}", rules.join("Or")),
        }
    }

    /// The objects of some makers, with only the copies of a class, dropped or not. They are in the
    /// order of their creation if that is observed.
    pub(super) fn objects(&mut self, makers: Vec<Maker>, class: Option<ClassId>, order: Order) -> Expr {
        if makers.is_empty() {
            return sequence([]);
        }
        let is_one_list =
            matches!(makers[..], [Maker::Creation(id)] if self.module[id.rule].trigger.is_matched());
        let (is_ordered, name) = (order == Order::Kept || is_one_list, self.name_of_list(&makers, class));
        let class = class.filter(|_| makers.contains(&Maker::Copy));
        self.listing(Piece::Objects(makers.clone(), class, is_ordered), &name, |translator| {
            let rule_of = |maker: &Maker| if let Maker::Creation(id) = maker { Some(id.rule) } else { None };
            let (lazy, matched): (Vec<Maker>, Vec<Maker>) = makers.iter().partition(|maker| {
                rule_of(maker).is_some_and(|rule| !translator.module[rule].trigger.is_matched())
            });
            translator.shaping.extend(makers.iter().filter_map(rule_of).map(|rule| (rule, None)));
            let mut parts = Vec::new();
            for group in matched.chunk_by(|a, b| is_ordered && rule_of(a) == rule_of(b)) {
                parts.push(match rule_of(&group[0]) {
                    None => Expr::all_instances(translator.from, class).then(Op::AsSequence).each(
                        Loop::Map,
                        "old",
                        |old| translator.copy(old),
                    ),
                    Some(rule) => translator
                        .for_each_match(rule, |translator, firing| translator.all_made(firing, group)),
                });
            }
            let mut rules: Vec<RuleId> = lazy.iter().filter_map(rule_of).collect();
            rules.dedup();
            parts.extend((!rules.is_empty()).then(|| {
                let made = translator.calls().each(Loop::Map, "call", |call| {
                    translator.by_call(&call, &rules, sequence([]), |translator, firing| {
                        choice(
                            translator.passes(firing.rule, &firing.tuple),
                            translator.all_made(firing, &lazy),
                            sequence([]),
                        )
                    })
                });
                made.then(Op::Flatten)
            }));
            joined(parts)
        })
    }

    /// `allInstances` of a target class.
    pub(super) fn instances(&mut self, class: Option<ClassId>, order: Order) -> Expr {
        let makers = self.makers(class);
        let is_plain = !self.module.refining
            && self.module.outputs.len() <= 1
            && !makers.iter().any(|&maker| self.may_be_contained(maker));
        let (order, name) = (
            order.min(Order::Free),
            format!("all{}", class.map_or("Objects", |class| &self.target[class].name)),
        );
        let all = match order {
            _ if is_plain || order == Order::Free && !self.module.rules.iter().any(|rule| rule.drops) => {
                self.objects(makers, class, order)
            }
            Order::Kept => self.listing(Piece::Instances(class, order), &name, |translator| match class {
                None => translator
                    .roots()
                    .each(Loop::Closure, "object", |object| translator.contents(object))
                    .then(Op::AsSequence),
                Some(_) => translator.instances(None, order).then(Op::AsSequence).each(
                    Loop::Select,
                    "object",
                    |object| translator.is_of_class(&object, class, false, None),
                ),
            }),
            _ => self.listing(Piece::Instances(class, order), &name, |translator| {
                let objects = translator.objects(makers, class, order);
                translator.surviving(objects)
            }),
        };
        all.then(Op::AsSet)
    }

    /// The roots of the target, in order.
    fn roots(&mut self) -> Expr {
        let mut objects = self.objects(self.makers(None), None, Order::Kept);
        if self.module.refining {
            let old =
                Expr::all_instances(self.from, None)
                    .then(Op::AsSequence)
                    .each(Loop::Select, "old", |old| old.then(Op::Container).with(Op::Equal, Expr::null()));
            objects = joined([old.each(Loop::Map, "old", |old| self.copy(old)), objects]);
        }
        let roots = self
            .surviving(objects)
            .each(Loop::Select, "object", |object| self.container(object).with(Op::Equal, Expr::null()));
        if self.module.outputs.len() > 1 {
            roots.each(Loop::SortedBy, "root", |root| self.document(&root))
        } else {
            roots
        }
    }

    /// The output model that an object is in if it is a root.
    pub(super) fn document(&mut self, root: &Expr) -> Expr {
        let document = |maker| match maker {
            Maker::Creation(id) => Expr::integer(self.module[id].model as i64),
            Maker::Copy => (1..self.module.outputs.len()).fold(Expr::integer(0), |other, model| {
                Expr::if_else(
                    Expr::new(ExprKind::InModel(self.original(root, None), model), Type::Boolean),
                    Expr::integer(model as i64),
                    other,
                )
            }),
        };
        self.by_maker(
            root,
            self.makers(None).into_iter().map(|maker| (maker, document(maker))).collect(),
            None,
        )
    }

    /// The rules that may give a default target to a source object of a class.
    pub(super) fn givers(&self, class: Option<ClassId>) -> Vec<RuleId> {
        let rules = self.module.rules().filter(|(id, rule)| {
            rule.gives_default() && self.matchable.by_rule[id.index()].may_start_with(self.source, class)
        });
        rules.map(|(id, _)| id).collect()
    }

    /// Whether some default target of a class is a sequence.
    pub(super) fn has_several_defaults(&self, class: Option<ClassId>) -> bool {
        self.givers(class).into_iter().any(|rule| self.module[rule].creations[0].each().is_some())
    }

    /// The default target of a source object, or `null`, of a class. No rule but the `givers` can match it.
    pub(super) fn default_target(
        &mut self,
        source: Expr,
        class: Option<ClassId>,
        mut givers: Vec<RuleId>,
    ) -> Expr {
        let signature = |translator: &Self| Signature {
            name: format!("targetOf{}", class.map_or("", |class| &translator.source[class].name)).into(),
            parameters: vec![Variable::fresh("source", Type::Object(translator.from, class))],
            has_receiver: false,
            ty: Type::Any,
        };
        self.call(Piece::Default(class, givers.clone()), vec![source], signature, |translator, source| {
            let mut rest = Expr::null();
            if translator.module.refining {
                let is_left_out = source[0]
                    .clone()
                    .with(Op::Equal, Expr::null())
                    .with(Op::Or, translator.is_dropped(source[0].clone()));
                rest = Expr::if_else(is_left_out, Expr::null(), translator.copy(source[0].clone()));
            }
            givers.retain(|&rule| translator.module[rule].creations[0].making != Making::Keep);
            let (module, unmatched) = (translator.module, rest.clone());
            let matched = |rule: &RuleId| &module[*rule].variables[0].ty;
            for group in givers.chunk_by(|a, b| matched(a) == matched(b)).rev() {
                let (ty, last) = (matched(&group[0]), group[group.len() - 1]);
                // Rules that compete for a class, which no later one can match, share the test of it.
                let is_apart =
                    |later: &RuleId| *later <= last || !matched(later).overlaps(ty, &|_| translator.source);
                let is_whole = |rule: &RuleId| matches!(module[*rule].domains[0].kind(), ExprKind::AllInstances(_, class) if *class == class_of(ty));
let is_shared = group.len() > 1 && group.iter().all(is_whole) && givers.iter().all(is_apart);
                let mut inner = if is_shared { unmatched.clone() } else { rest.clone() };
                for &rule in group.iter().rev() {
                    let (test, firing) = translator.matches(rule, source);
                    let test = if is_shared { translator.passes(rule, &firing.tuple) } else { test };
                    inner = Expr::if_else(test, translator.made(&firing, 0), inner);
                }
                rest = if is_shared {
                    Expr::if_else(translator.is_instance(&source[0], class_of(ty)), inner, rest)
                } else {
                    inner
                };
            }
            rest
        })
    }
}
