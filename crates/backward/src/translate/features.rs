//! The value of each feature of a target object: what is bound to it, and what comes through its
//! opposite.

use super::types::class_of;
use super::within::{Firing, Within};
use super::{End, Maker, Piece, Translator, all, choice, joined, sequence, sequence_type};
use backchain_lang::core::{
    Contribution, CreationId, Expr, ExprKind, Kind, Literal, Loop, Op, Order, Owner, Rule, RuleId, Side, Type,
};
use backchain_model::{FeatureId, FeatureType};

impl<'a> Translator<'a> {
    /// The contributions to a feature, each with its rule.
    pub(super) fn contributions(
        &self,
        feature: FeatureId,
    ) -> impl Iterator<Item = (RuleId, &'a Contribution)> + use<'a> {
        let all =
            self.module.rules().flat_map(|(id, rule)| rule.contributions.iter().map(move |each| (id, each)));
        all.filter(move |(_, each)| each.feature == feature)
    }

    /// The makers of the objects that may have a contribution to a feature.
    pub(super) fn binders(&self, feature: FeatureId) -> Vec<Maker> {
        let mut makers: Vec<Maker> =
            self.contributions(feature).flat_map(|(rule, each)| self.owners(rule, each)).collect();
        makers.sort();
        makers.dedup();
        makers
    }

    pub(super) fn owners(&self, rule: RuleId, contribution: &Contribution) -> Vec<Maker> {
        match contribution.owner {
            Owner::Created(index) => vec![self.maker_of(CreationId { rule, index })],
            Owner::Matched(index) => match self.module[rule].domains[index].as_op(Op::ToCollection) {
                Some([only]) if let ExprKind::Made(creations, _) = only.kind() => {
                    creations.iter().map(|&creation| self.maker_of(creation)).collect()
                }
                _ => self.makers(class_of(&self.module[rule].variables[index].ty)),
            },
        }
    }

    /// The feature that holds an end, and the one that holds the other.
    pub(super) fn features_of(&self, end: End) -> [Option<FeatureId>; 2] {
        match end {
            End::Forward(feature) => [Some(feature), self.target[feature].opposite],
            End::Backward(feature) => [self.target[feature].opposite, Some(feature)],
        }
    }

    /// Whether a contribution gives at most one value.
    pub(super) fn is_single(&self, contribution: &Contribution) -> bool {
        match contribution.value.ty() {
            Type::Object(Side::Source, class) => !self.has_several_defaults(*class),
            ty => !ty.may_be_collection(),
        }
    }

    /// What a contribution gives, with source objects resolved: one value, or if it is not
    /// [single](Self::is_single) a flat sequence. Either may have `null`s.
    pub(super) fn given(
        &mut self,
        rule: RuleId,
        contribution: &Contribution,
        within: &mut Within,
        order: Order,
    ) -> Expr {
        self.shaping.insert((rule, Some(contribution.feature)));
        let value = self.linkable(contribution, within, order);
        self.movable(rule, contribution, value)
    }

    fn linkable(&mut self, contribution: &Contribution, within: &mut Within, order: Order) -> Expr {
        let known = contribution.value.ty();
        let mut value =
            self.expr(&contribution.value, within, if order == Order::Kept { order } else { Order::Deep });
        if self.is_single(contribution) {
            return match (self.target[contribution.feature].target(), known) {
                (Some(_), Type::Object(Side::Source, class)) => self.link(value, *class, contribution),
                _ => value,
            };
        }
        value = match known {
            Type::Collection(_, element) if !element.may_be_collection() => {
                value.or_else(sequence([])).converted(Kind::Sequence)
            }
            _ => sequence([value]).then(Op::Flatten),
        };
        let leaf = known.innermost();
        if self.target[contribution.feature].target().is_none()
            || !matches!(leaf, Type::Any | Type::Object(Side::Source, _))
        {
            return value;
        }
        let resolved = value.each(Loop::Map, "source", |source| match leaf {
            Type::Any => {
                let ty = Type::Object(self.from, None);
                Expr::if_else(
                    source.clone().is_a(ty.clone()),
                    self.link(source.with_type(ty), None, contribution),
                    source,
                )
            }
            _ => self.link(source.with_type(self.ty(leaf, true)), class_of(leaf), contribution),
        });
        if self.has_several_defaults(class_of(leaf)) { resolved.then(Op::Flatten) } else { resolved }
    }

    /// Like [`Self::given`], but always a sequence.
    pub(super) fn listed(
        &mut self,
        rule: RuleId,
        contribution: &Contribution,
        within: &mut Within,
        order: Order,
    ) -> Expr {
        let value = self.given(rule, contribution, within, order);
        if self.is_single(contribution) { sequence([value]) } else { value }
    }

    /// What `build` makes of the contributions to an object that a creation made.
    pub(super) fn in_creation(
        &mut self,
        object: &Expr,
        id: CreationId,
        build: impl FnOnce(&mut Self, &mut Within) -> Expr,
    ) -> Expr {
        self.as_first_fired(object, id, |translator, firing| {
            translator.in_firing(&firing, |translator, within| {
                let turn = translator.turn_of(object, id);
                translator.in_turn(id, &turn, within);
                build(translator, within)
            })
        })
    }

    /// What `build` makes of the firing that made an object. Its arguments are those of the first of all equal calls.
    pub(super) fn as_first_fired(
        &mut self,
        object: &Expr,
        id: CreationId,
        build: impl FnOnce(&mut Self, Firing) -> Expr,
    ) -> Expr {
        let firing = self.firing_of(object, id);
        if !super::remembered::takes_first_arguments(&self.module[id.rule]) {
            return build(self, firing);
        }
        let record = self.record(Expr::string(self.rule_tag(id.rule)), &firing, []);
        let first =
            self.calls().each(Loop::Select, "call", |call| call.with(Op::Equal, record)).then(Op::Only);
        first.shared("call", |call| build(self, self.firing_in(&call, id.rule)))
    }

    /// Brings the element and the position of a creation's loop into scope, if it has one.
    pub(super) fn in_turn(&self, id: CreationId, turn: &[Expr], within: &mut Within) {
        if let (Some(each), [element, position]) = (self.module[id].each(), turn) {
            within.values.splice(
                0..0,
                [(each.element.clone(), element.clone()), (each.position.clone(), position.clone())],
            );
            within.turn = Some(position.clone());
        }
    }

    /// By maker, what `build` makes of its contributions to a feature. A copy that no rule binds it
    /// for has `unbound`.
    pub(super) fn by_binder(
        &mut self,
        object: &Expr,
        feature: FeatureId,
        unbound: Expr,
        build: &impl Fn(&mut Self, RuleId, &[&Contribution], &mut Within) -> Expr,
    ) -> Vec<(Maker, Expr)> {
        let (mut cases, mut for_copy) = (Vec::new(), unbound);
        for (id, _) in self.module.creations() {
            let own = self.module[id.rule]
                .contributions
                .iter()
                .filter(|each| each.feature == feature && each.owner == Owner::Created(id.index));
            let own: Vec<&Contribution> = own.collect();
            if own.is_empty() {
                continue;
            }
            let value =
                self.in_creation(object, id, |translator, within| build(translator, id.rule, &own, within));
            match self.maker_of(id) {
                Maker::Copy => {
                    for_copy =
                        choice(self.matches(id.rule, &[self.original(object, None)]).0, value, for_copy)
                }
                maker => cases.push((maker, value)),
            }
        }
        cases.extend(self.module.refining.then_some((Maker::Copy, for_copy)));
        cases
    }

    /// The value by maker, where the makers that have the feature and no case have `otherwise`.
    fn by_owner(
        &self,
        object: &Expr,
        feature: FeatureId,
        cases: Vec<(Maker, Expr)>,
        otherwise: Expr,
    ) -> Expr {
        let is_partial =
            cases.len() < self.makers(Some(self.target[feature].owner)).len() || cases.is_empty();
        self.by_maker(object, cases, is_partial.then_some(otherwise))
    }

    /// The [own](Self::own) values of any target object. One whose class lacks the feature has none.
    pub(super) fn own_if_any(&mut self, object: &Expr, feature: FeatureId, order: Order) -> Expr {
        let has_it = self.is_of_class(object, Some(self.target[feature].owner), false, None);
        choice(has_it, self.own(object.clone(), feature, order), sequence([]))
    }

    /// The sequence of an object's own values of a feature, with no `null` but perhaps duplicates. The object must have
    /// the feature, since its maker is not always tested.
    pub(super) fn own(&mut self, object: Expr, feature: FeatureId, order: Order) -> Expr {
        if self.contributions(feature).next().is_none() {
            return sequence([]);
        }
        let (order, name) = (order.min(Order::Free), format!("{}Bound", self.target[feature].name));
        self.on_object(Piece::Own(feature, order), &name, sequence_type(), object, |translator, object| {
            let cases =
                translator.by_binder(&object, feature, sequence([]), &|translator, rule, own, within| {
                    joined(
                        own.iter()
                            .map(|each| translator.listed(rule, each, within, order))
                            .collect::<Vec<_>>(),
                    )
                });
            let mut parts = vec![translator.by_owner(&object, feature, cases, sequence([]))];
            let later: Vec<_> = translator
                .contributions(feature)
                .filter(|(_, each)| matches!(each.owner, Owner::Matched(_)))
                .collect();
            for group in later.chunk_by(|a, b| a.0 == b.0) {
                parts.push(translator.contributed_later(&object, group, order));
            }
            joined(parts).with(Op::Excluding, Expr::null())
        })
    }

    /// What one rule gives to an object that an earlier one made.
    fn contributed_later(&mut self, object: &Expr, group: &[(RuleId, &Contribution)], order: Order) -> Expr {
        let rule = group[0].0;
        let (domains, firing) = self.domains(rule);
        let is_owner = |each: &Contribution| match each.owner {
            Owner::Matched(index) => firing.tuple[index].clone().with(Op::Equal, object.clone()),
            Owner::Created(_) => Expr::boolean(false),
        };
        let guard =
            all([Expr::any(group.iter().map(|(_, each)| is_owner(each))), self.passes(rule, &firing.tuple)]);
        let body = self.in_firing(&firing, |translator, within| {
            let values = group.iter().map(|(_, each)| {
                let value = translator.listed(rule, each, within, order);
                if group.len() == 1 { value } else { Expr::if_else(is_owner(each), value, sequence([])) }
            });
            joined(values.collect::<Vec<_>>())
        });
        Rule::over(&domains, guard, body)
    }

    /// The sequence of the objects at one end of an object's links, with duplicates, before any drop.
    pub(super) fn linked(&mut self, object: Expr, end: End, order: Order) -> Expr {
        // An opposite may be declared on a subclass of the far end's type. A run fails if it links an object that lacks it.
        if let (End::Backward(far), [Some(near), _]) = (end, self.features_of(end))
            && let owner = self.target[near].owner
            && self.target[far].target().is_none_or(|held| !self.target.conforms(held, owner))
        {
            let has_it = self.is_of_class(&object, Some(owner), false, None);
            return choice(has_it, self.linked_to_holder(object, end, order), sequence([]));
        }
        self.linked_to_holder(object, end, order)
    }

    /// The same, of an object that has the near end, if there is one.
    fn linked_to_holder(&mut self, object: Expr, end: End, order: Order) -> Expr {
        let [near, far] = self.features_of(end);
        let binders = far.map(|far| self.binders(far)).unwrap_or_default();
        let is_in_turn =
            |near: FeatureId| order == Order::Kept && self.module.links_in_turn(self.target, near);
        let in_turn = near.filter(|&near| is_in_turn(near));
        if binders.is_empty() && !self.module.refining
            || in_turn.is_none() && near.is_some_and(|near| self.is_mirrored(near))
        {
            return near.map_or_else(|| sequence([]), |near| self.own(object, near, order));
        }
        let order = order.min(Order::Free);
        let name = match end {
            End::Forward(feature) => format!("{}Linked", self.target[feature].name),
            End::Backward(feature) => format!("{}Owners", self.target[feature].name),
        };
        self.on_object(Piece::Linked(end, order), &name, sequence_type(), object, |translator, object| {
            let old = translator.module.refining.then(|| translator.staying(&object, end));
            let own = near.map(|near| translator.own(object.clone(), near, order));
            let early = in_turn.zip(far).map(|(near, far)| translator.linked_early(&object, near, far));
            let pointing = far.map(|far| {
                let owners = translator.objects(binders, Some(translator.target[far].owner), order);
                owners.each(Loop::Select, "other", |other| {
                    translator.own(other, far, Order::Free).with(Op::Includes, object.clone())
                })
            });
            joined([old, early, own, pointing].into_iter().flatten())
        })
    }

    /// The objects that matched rules made before an object of a matched rule, and that link to it by the far end.
    fn linked_early(&mut self, object: &Expr, near: FeatureId, far: FeatureId) -> Expr {
        let mut makers = [self.binders(near), self.binders(far)].concat();
        makers.retain(
            |maker| matches!(maker, Maker::Creation(id) if self.module[id.rule].trigger.is_matched()),
        );
        makers.sort();
        makers.dedup();
        self.objects(makers, None, Order::Kept).shared("made", |all| {
            let place = |each: &Expr| all.clone().with(Op::IndexOf, each.clone());
            let early = all.clone().each(Loop::Select, "other", |other| {
                let links = self.own_if_any(&other, far, Order::Free).with(Op::Includes, object.clone());
                Expr::if_else(place(&other).with(Op::Less, place(object)), links, Expr::boolean(false))
            });
            Expr::if_else(all.clone().with(Op::Includes, object.clone()), early, sequence([]))
        })
    }

    /// Whether a single-valued feature of each object gets at most one value, from one contribution.
    pub(super) fn is_simple(&self, feature: FeatureId) -> bool {
        let all: Vec<_> = self.contributions(feature).collect();
        let is_alone = |&(rule, one): &(RuleId, &Contribution)| {
            let own = self.module[rule].contributions.iter();
            own.filter(|other| other.feature == feature && other.owner == one.owner).count() == 1
        };
        let is_linked = self.target[feature]
            .opposite
            .is_some_and(|opposite| self.contributions(opposite).next().is_some())
            && !self.is_mirrored(feature);
        let is_refined = self.module.refining && self.target[feature].target().is_some();
        self.target[feature].upper == Some(1)
            && !(is_linked || is_refined)
            && all.iter().all(|each| {
                matches!(each.1.owner, Owner::Created(_)) && self.is_single(each.1) && is_alone(each)
            })
    }

    /// A feature of a target object that has it, or of `null`.
    pub(super) fn value(&mut self, object: Expr, feature: FeatureId, order: Order) -> Expr {
        let (target, declared) = (self.target, &self.target[feature]);
        let order = if declared.is_many() { order.min(Order::Free) } else { Order::Free };
        let ty = self.ty(&Type::of_feature(target, Side::Target, feature), false);
        self.on_object(
            Piece::Value(feature, order),
            &format!("{}Of{}", declared.name, target[declared.owner].name),
            ty,
            object,
            |translator, object| {
                translator.or_built_in_feature(object, feature, |translator, object| {
                    translator.held(object, feature, order)
                })
            },
        )
    }

    /// Whether a value is nothing, or dates in the form that a file of some type of dates is read in.
    fn is_read_date(&self, ty: &FeatureType, value: &Expr) -> bool {
        const DAY: &str = "2000-01-01";
        match value.kind() {
            ExprKind::Get(_, Side::Source, feature) => self.source[*feature].ty.date(DAY) == ty.date(DAY),
            ExprKind::If(_, yes, no) => self.is_read_date(ty, yes) && self.is_read_date(ty, no),
            ExprKind::Op(Op::AsSequence, inner) => self.is_read_date(ty, &inner[0]),
            ExprKind::Literal(Literal::String(text)) => ty.date(text).is_some_and(|date| *date == **text),
            ExprKind::Literal(literal) => *literal == Literal::Null,
            _ => false,
        }
    }

    /// Whether a feature is one of Ecore's that follows from generic types, and the step may set the two apart. A refining
    /// step copies generic types, so it also does that by binding the feature itself, or by dropping an object.
    fn is_erasure(&self, feature: FeatureId) -> bool {
        let is_among = |id: FeatureId, names: &str| {
            let declared = &self.target[id];
            self.target[self.target[declared.owner].package].namespace() == backchain_model::ECORE_URI
                && names.split(' ').any(|name| name == &*declared.name)
        };
        let generic = "eGenericType eGenericSuperTypes eGenericExceptions eClassifier eTypeParameter eBounds eUpperBound";
        let is_bound = |id: FeatureId| self.contributions(id).next().is_some();
        is_among(feature, "eType eSuperTypes eExceptions")
            && (self.target.features().any(|id| is_among(id, generic) && is_bound(id))
                || self.module.refining
                    && (is_bound(feature) || self.module.rules.iter().any(|rule| rule.drops)))
    }

    /// Why a feature may read otherwise once the output has been saved and loaded.
    pub(super) fn changed_by_saving(&self, feature: FeatureId, order: Order) -> Option<&'static str> {
        let declared = &self.target[feature];
        let mut bound = self.contributions(feature);
        if let FeatureType::Enum(id) = &declared.ty {
            let literals = &self.target[*id].literals;
            let texts: hashbrown::HashSet<&str> = literals.iter().map(|each| &*each.literal).collect();
            (texts.len() < literals.len() && (self.module.refining || bound.next().is_some()))
                .then_some("it writes an enumeration of which files spell two literals alike")
        } else if self.target.saved_as(feature).is_some() {
            self.writes_guests()
        } else if self.is_erasure(feature) {
            Some("it writes generic types, whose erasures are filled in when the output is loaded")
        } else if declared.ty.is_date() {
            bound
                .any(|(_, each)| !self.is_read_date(&declared.ty, &each.value))
                .then_some("it binds a date to a text that may be read back in another form")
        } else {
            (declared.transient && declared.is_many() && order == Order::Kept)
                .then_some("the order of a transient reference is read, which no file keeps")
        }
    }

    /// Why saving the output may change what its objects contain, and their order, if it may.
    pub(super) fn writes_guests(&self) -> Option<&'static str> {
        let mut moved = self.target.features().filter(|&feature| self.target.saved_as(feature).is_some());
        moved.any(|feature| self.module.refining || self.contributions(feature).next().is_some()).then_some(
            "it writes the nodes or the groups of an activity, which files hold in another feature",
        )
    }

    /// What a feature holds in an object that the step made or copied.
    fn held(&mut self, object: Expr, feature: FeatureId, order: Order) -> Expr {
        let (target, declared) = (self.target, &self.target[feature]);
        let kind = Type::of_feature(target, Side::Target, feature).kind();
        let default = self.constraint(&Expr::default_of(target, feature));
        // No rule can bind a transient feature, and no copy keeps its values.
        if !target.is_stored(feature) {
            return kind.map_or(default, |kind| Expr::collection(kind, []));
        }
        if let Some(reason) = self.changed_by_saving(feature, order) {
            return self.refuse(reason);
        }
        let old = self.original(&object, Some(declared.owner)).get(target, self.from, feature);
        if self.is_simple(feature) {
            let cases = self.by_binder(&object, feature, old, &|translator, rule, own, within| {
                let value = translator.given(rule, own[0], within, order);
                if declared.target().is_some() {
                    return value;
                }
                let value = translator.converted(value, |value| value.stored(target, feature));
                if translator.facts(rule, &own[0].value).may_be_null {
                    value.or_else(default.clone())
                } else {
                    value
                }
            });
            return self.by_owner(&object, feature, cases, default);
        }
        if declared.target().is_some() {
            let linked = self.linked(object, End::Forward(feature), order);
            let mut values = self.surviving(linked);
            if target.is_distinct(feature) && !declared.unique {
                values = values.then(Op::AsOrderedSet);
            }
            return match kind {
                Some(kind) => values.converted(kind),
                None => values.then(Op::Only),
            };
        }
        let own = self.own(object.clone(), feature, order);
        let held = self.converted(own, |values| values.held(target, feature));
        if !self.module.refining {
            return held;
        }
        let is_kept =
            all([self.is_made_by(&object, Maker::Copy), self.is_bound(object, feature).then(Op::Not)]);
        Expr::if_else(is_kept, old, held)
    }

    /// Plain values as an attribute holds them, by a function that speaks of the target's types.
    pub(super) fn converted(&mut self, value: Expr, convert: impl FnOnce(Expr) -> Expr) -> Expr {
        let variable = backchain_lang::core::Variable::fresh("value", value.ty().clone());
        let mut within = Within { values: vec![(variable.clone(), variable.expr())], ..Within::default() };
        let converted = self.expr(&convert(variable.expr()), &mut within, Order::Kept);
        if converted == variable.expr() { value } else { Expr::let_in(variable, value, converted) }
    }
}
