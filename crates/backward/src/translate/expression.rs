//! Translates expressions: those of the constraint, and those of the rules that it comes to need.

use super::types::{class_of, is_of_target, may_hold_target};
use super::within::{Firing, Within};
use super::{Maker, Piece, Signature, Translator, all, choice, sequence, sequence_type};
use backchain_lang::core::{
    CreationId, DefId, Expr, ExprKind, Kind, Loop, Module, Op, Order, Side, Type, Variable, deeper,
};

impl Within {
    pub fn firing(module: &Module, firing: &Firing) -> Within {
        let values =
            module[firing.rule].variables.iter().cloned().zip(firing.tuple.iter().cloned()).collect();
        Within { in_rules: true, values, firing: Some(firing.clone()), ..Within::default() }
    }
}

impl Translator<'_> {
    /// An expression of the constraint.
    pub fn constraint(&mut self, expr: &Expr) -> Expr {
        if expr.nodes().any(Self::touches_target) {
            self.expr(expr, &mut Within::default(), Order::Kept)
        } else {
            expr.clone()
        }
    }

    /// Translates, in place, the definitions that some expressions of the constraint reach.
    pub fn definitions<'e>(&mut self, roots: impl IntoIterator<Item = &'e Expr>) {
        let roots: Vec<Expr> = roots.into_iter().cloned().collect();
        for (index, order) in self.defs.observed(&roots, |_, _| ()).into_iter().enumerate() {
            let (id, def) = (DefId(index as u32), self.defs.0[index].clone());
            let is_touched = || {
                is_of_target(&def.ty)
                    || def.parameters.iter().any(|each| is_of_target(&each.ty))
                    || def.body.nodes().any(Self::touches_target)
            };
            if let Some(order) = order.filter(|_| is_touched()) {
                let Signature { parameters, ty, .. } = self.signature(&def, false, false);
                let mut within = self.within_helper(
                    id,
                    &def,
                    &parameters.iter().map(Variable::expr).collect::<Vec<_>>(),
                    false,
                );
                self.defs.0[index] = backchain_lang::core::Def {
                    body: self.expr(&def.body, &mut within, order),
                    parameters,
                    ty,
                    ..def
                };
            }
        }
    }

    /// Whether a node of a constraint has anything to do with the target.
    fn touches_target(node: &Expr) -> bool {
        is_of_target(node.ty())
            || match node.kind() {
                ExprKind::Get(_, side, _) => *side == Side::Target,
                ExprKind::Is(_, test) => is_of_target(&test.ty),
                ExprKind::Op(Op::ToString | Op::TypeName | Op::Container | Op::Contents, operands) => {
                    may_hold_target(operands[0].ty())
                }
                ExprKind::InModel(..) | ExprKind::Sources(_) => true,
                _ => node.binders().any(|variable| is_of_target(&variable.ty)),
            }
    }

    pub(super) fn expr(&mut self, expr: &Expr, within: &mut Within, order: Order) -> Expr {
        if self.budget.spend(1) { deeper(|| self.node(expr, within, order)) } else { expr.clone() }
    }

    /// Builds something with fresh variables in the place of some.
    pub(super) fn under<T>(
        &mut self,
        variables: &[&Variable],
        within: &mut Within,
        build: impl FnOnce(&mut Self, &mut Within) -> T,
    ) -> (Vec<Variable>, T) {
        let fresh: Vec<Variable> = variables
            .iter()
            .map(|each| Variable::fresh(each.name.clone(), self.ty(&each.ty, within.in_rules)))
            .collect();
        within.values.extend(variables.iter().zip(&fresh).map(|(&old, new)| (old.clone(), new.expr())));
        let built = build(self, within);
        within.values.truncate(within.values.len() - fresh.len());
        (fresh, built)
    }

    fn node(&mut self, expr: &Expr, within: &mut Within, order: Order) -> Expr {
        if within.in_rules
            && let Some(positioned) = self.firing_loop(expr, within)
        {
            return positioned;
        }
        let ty = self.ty(expr.ty(), within.in_rules);
        let (mut binders, mut operands) = (Vec::new(), Vec::new());
        for ((child, variables), order) in expr.scoped_children().zip(expr.orders(order)) {
            let (fresh, operand) =
                self.under(&variables, within, |translator, within| translator.expr(child, within, order));
            binders.extend(fresh);
            operands.push(operand);
        }
        let side = |side: Side| if within.in_rules && side == Side::Source { self.from } else { side };
        let known = expr.children().next().map_or(Type::Void, |first| first.ty().clone());
        let first = || operands[0].clone();
        let kind = match expr.kind() {
            ExprKind::Variable(variable) => return self.variable(variable, within),
            ExprKind::Let(..) => ExprKind::Let(binders[0].clone(), first(), operands[1].clone()),
            // The list of a class's objects has no duplicates, so it need not become a set.
            ExprKind::Loop(kind @ (Loop::Exists | Loop::ForAll), source, ..)
                if let Some(list) = listing(source, &operands[0]) =>
            {
                ExprKind::Loop(*kind, list, binders[0].clone(), operands[1].clone())
            }
            ExprKind::Op(Op::AsSequence, source) if let Some(list) = listing(&source[0], &operands[0]) => {
                return list;
            }
            ExprKind::Loop(kind, ..) => {
                ExprKind::Loop(*kind, first(), binders[0].clone(), operands[1].clone())
            }
            ExprKind::Iterate { .. } => ExprKind::Iterate {
                source: first(),
                element: binders[0].clone(),
                accumulator: binders[1].clone(),
                initial: operands[1].clone(),
                body: operands[2].clone(),
            },
            ExprKind::Get(_, Side::Source, feature) => ExprKind::Get(first(), side(Side::Source), *feature),
            ExprKind::Get(_, Side::Target, feature) => {
                let object = self.cast(
                    first(),
                    &known,
                    &Type::Object(Side::Target, Some(self.target[*feature].owner)),
                    false,
                );
                return self.value(object, *feature, order);
            }
            ExprKind::AllInstances(Side::Source, class) => ExprKind::AllInstances(side(Side::Source), *class),
            ExprKind::AllInstances(Side::Target, _)
                if order == Order::Kept
                    && let Some(reason) = self.writes_guests() =>
            {
                return self.refuse(reason);
            }
            ExprKind::AllInstances(Side::Target, class) => return self.instances(*class, order),
            ExprKind::Is(_, test) if is_of_target(&test.ty) => {
                return first().shared("value", |value| {
                    let is = self.is(&value, &known, &test.ty, test.exact, within.in_rules);
                    let is_there = value.with(Op::NotEqual, Expr::null());
                    // On an object, any test of the tag is `invalid` for `null` and for `invalid`.
                    match (matches!(known, Type::Object(..)) && is.as_literal().is_none(), test.null_is_false)
                    {
                        (true, true) if matches!(test.ty, Type::Object(Side::Target, _)) => {
                            is_there.with(Op::And, is)
                        }
                        (true, false) if matches!(test.ty, Type::Object(Side::Target, _)) => is,
                        (_, true) => Expr::if_else(is_there, is, Expr::boolean(false)),
                        (_, false) => Expr::if_else(is_there, is, Expr::invalid()),
                    }
                });
            }
            ExprKind::Is(_, test) => ExprKind::Is(
                first(),
                backchain_lang::core::TypeTest { ty: self.ty(&test.ty, within.in_rules), ..test.clone() },
            ),
            ExprKind::Cast(_, wanted) => return self.cast(first(), &known, wanted, within.in_rules),
            ExprKind::Op(op @ (Op::ToString | Op::TypeName | Op::Container | Op::Contents), _)
                if may_hold_target(&known) =>
            {
                return self.reflection(*op, first(), &known, within.in_rules);
            }
            ExprKind::Call(def, _) if within.in_rules => {
                return self.helper(*def, operands, expr, within, order);
            }
            ExprKind::InModel(..) if may_hold_target(&known) && self.may_be_built_in(class_of(&known)) => {
                return self.refuse("it asks which output model holds an object that may be built in");
            }
            // The simplifier may have widened the operand to `OclAny`, by dropping a cast. In rules, the
            // question is `invalid` for a target object, as it is for its tuple.
            ExprKind::InModel(_, model)
                if !within.in_rules && matches!(known, Type::Any | Type::Object(Side::Target, _)) =>
            {
                let on_object = |translator: &mut Self, object: Expr| {
                    let root = sequence([object])
                        .each(Loop::Closure, "object", |object| translator.container(object))
                        .then(Op::Last);
                    root.shared("root", |root| {
                        translator.document(&root).with(Op::Equal, Expr::integer(*model as i64))
                    })
                };
                return self.if_target(first(), &known, on_object, |_, other| {
                    Expr::new(ExprKind::InModel(other, *model), Type::Boolean)
                });
            }
            ExprKind::Sources(_) => return self.sources(first(), class_of(&known)),
            ExprKind::Made(..)
            | ExprKind::Traced(..)
            | ExprKind::Fire(..)
            | ExprKind::MadeBy(..)
            | ExprKind::Argument(..)
            | ExprKind::Sibling(..)
            | ExprKind::Resolve(_) => {
                return strictly(operands, &mut Vec::new(), &mut |values| {
                    self.traced(expr, values, &known, within)
                })
                .with_type(ty);
            }
            _ => expr.with_children(operands).kind().clone(),
        };
        Expr::new(kind, ty)
    }

    fn variable(&mut self, variable: &Variable, within: &mut Within) -> Expr {
        if let Some((_, value)) = within.values.iter().rfind(|(each, _)| each == variable) {
            return value.clone();
        }
        let Some(firing) = within.firing.clone() else { return Expr::invalid() };
        let rule = &self.module[firing.rule];
        match rule.creations.iter().position(|creation| creation.variable == *variable) {
            Some(index) => self.made(&firing, index),
            None => Expr::invalid(),
        }
    }

    /// What `build` makes of a firing's expressions, under those of its locals that they read.
    pub(super) fn in_firing(
        &mut self,
        firing: &Firing,
        build: impl FnOnce(&mut Self, &mut Within) -> Expr,
    ) -> Expr {
        let rule = &self.module[firing.rule];
        let mut within = Within::firing(self.module, firing);
        within.path = Some(firing.path.clone().unwrap_or_else(|| {
            sequence([self.record(Expr::string(self.rule_tag(firing.rule)), firing, [])])
        }));
        let (variables, (values, body)) = self.under(
            &rule.locals.iter().map(|(variable, _)| variable).collect::<Vec<_>>(),
            &mut within,
            |translator, within| {
                let body = build(translator, within);
                (Within { turn: None, ..within.clone() }, body)
            },
        );
        variables.into_iter().zip(&rule.locals).rev().fold(body, |body, (variable, (_, value))| {
            match body.reads(&variable) {
                true => Expr::let_in(variable, self.expr(value, &mut values.clone(), Order::Kept), body),
                false => body,
            }
        })
    }

    fn cast(&mut self, value: Expr, known: &Type, wanted: &Type, in_rules: bool) -> Expr {
        let schemas = if in_rules { [self.source, self.target] } else { self.asked };
        let ty = self.ty(wanted, in_rules);
        if known.conforms(wanted, &|side| schemas[side as usize]) {
            return value;
        } else if !is_of_target(wanted) {
            return value.cast(ty);
        }
        value.shared("value", |value| {
            let fits = value
                .clone()
                .with(Op::Equal, Expr::null())
                .with(Op::Or, self.is(&value, known, wanted, false, in_rules));
            Expr::if_else(fits, value.with_type(ty), Expr::invalid())
        })
    }

    /// An operation that tells an object from a tuple, on a value that may be a target object.
    fn reflection(&mut self, op: Op, value: Expr, known: &Type, in_rules: bool) -> Expr {
        let otherwise = |translator: &mut Self, value: Expr| {
            if op == Op::ToString && !matches!(known, Type::Object(..)) {
                translator.text(value)
            } else {
                value.then(op)
            }
        };
        if !matches!(known, Type::Any | Type::Object(..)) {
            return otherwise(self, value);
        }
        let on_object = |translator: &mut Self, object: Expr| match op {
            Op::Container | Op::Contents if in_rules => Expr::invalid(),
            Op::Container => {
                translator.or_built_in(object, class_of(known), |old| old.then(op), Self::container)
            }
            Op::Contents if let Some(reason) = translator.writes_guests() => translator.refuse(reason),
            Op::Contents => translator
                .or_built_in(object, class_of(known), |old| old.then(op), Self::contents)
                .then(Op::AsOrderedSet),
            _ => translator.class_name(object),
        };
        self.if_target(value, known, on_object, otherwise)
    }

    fn helper(
        &mut self,
        id: DefId,
        mut arguments: Vec<Expr>,
        call: &Expr,
        within: &Within,
        order: Order,
    ) -> Expr {
        let def = &self.module.defs[id];
        let order = if def.ty.may_be_collection() { order } else { Order::Kept };
        let takes_path = self.firing[id.index()] && !def.cached;
        arguments.extend(takes_path.then(|| self.path_at(call, within)));
        let call = self.call(
            Piece::Helper(id, order),
            arguments,
            |translator| translator.signature(def, true, takes_path),
            |translator, reads| {
                translator.expr(&def.body, &mut translator.within_helper(id, def, reads, true), order)
            },
        );
        call.calls().take(1).for_each(|translated| self.defs[translated].place = def.place.clone());
        call
    }

    pub(super) fn signature(
        &self,
        def: &backchain_lang::core::Def,
        in_rules: bool,
        takes_path: bool,
    ) -> Signature {
        let parameters =
            def.parameters.iter().map(|each| Variable::fresh(each.name.clone(), self.ty(&each.ty, in_rules)));
        let parameters =
            parameters.chain(takes_path.then(|| Variable::fresh("path", sequence_type()))).collect();
        Signature {
            name: def.name.clone(),
            parameters,
            has_receiver: def.has_receiver,
            ty: self.ty(&def.ty, in_rules),
        }
    }

    pub(super) fn within_helper(
        &self,
        id: DefId,
        def: &backchain_lang::core::Def,
        reads: &[Expr],
        in_rules: bool,
    ) -> Within {
        // A cached definition fires once for each list of arguments, whoever calls it.
        let own = || sequence([Expr::integer(-1 - i64::from(id.0))].into_iter().chain(reads.iter().cloned()));
        let path = (in_rules && self.firing[id.index()])
            .then(|| reads.get(def.parameters.len()).cloned().unwrap_or_else(own));
        Within {
            in_rules,
            values: def.parameters.iter().cloned().zip(reads.iter().cloned()).collect(),
            path,
            ..Within::default()
        }
    }

    /// A node that asks the trace, on operands that are not `invalid` and are cheap to repeat.
    fn traced(&mut self, expr: &Expr, values: &[Expr], known: &Type, within: &Within) -> Expr {
        let (object, module) = (&values.first().cloned().unwrap_or_else(Expr::null), self.module);
        let may_make = |id: &CreationId| {
            module[*id]
                .variable
                .ty
                .innermost()
                .overlaps(known, &|side| [self.source, self.target][side as usize])
        };
        let creations: Vec<CreationId> = module.creations().map(|(id, _)| id).filter(may_make).collect();
        let mut by_creation = |value: &dyn Fn(&mut Self, CreationId) -> Expr| {
            creations.iter().rev().fold(Expr::invalid(), |rest, &id| {
                Expr::if_else(self.was_made_by(object, id), value(self, id), rest)
            })
        };
        match expr.kind() {
            ExprKind::Argument(_, index) => by_creation(&|translator, id| {
                let values =
                    [translator.firing_of(object, id).tuple, translator.turn_of(object, id)].concat();
                values.get(*index).cloned().unwrap_or_else(Expr::invalid)
            }),
            ExprKind::Sibling(_, index) => {
                by_creation(&|translator, id| match *index < module[id.rule].creations.len() {
                    true => translator.made(&translator.firing_of(object, id), *index),
                    false => Expr::invalid(),
                })
            }
            ExprKind::MadeBy(_, id) => self.was_made_by(object, *id).then(Op::Holds),
            ExprKind::Made(creations, _) => creations.iter().rev().fold(Expr::null(), |rest, id| {
                let (test, firing) = self.matches(id.rule, values);
                Expr::if_else(test, self.made(&firing, id.index), rest)
            }),
            ExprKind::Traced(creations, _) => {
                let made = self.objects(
                    creations.iter().map(|&id| Maker::Creation(id)).collect(),
                    None,
                    Order::Kept,
                );
                made.each(Loop::Select, "made", |made| {
                    let tuples = creations
                        .iter()
                        .map(|&id| (Maker::Creation(id), sequence(self.firing_of(&made, id).tuple)))
                        .collect();
                    self.by_maker(&made, tuples, None).with(Op::Includes, object.clone())
                })
            }
            ExprKind::Fire(rule, _) => {
                let firing = self.firing_at(expr, *rule, values, within);
                let made =
                    if module[*rule].creations.is_empty() { Expr::null() } else { self.made(&firing, 0) };
                choice(self.passes(*rule, values), made, Expr::null())
            }
            _ => self.resolved(object.clone(), known),
        }
    }

    fn was_made_by(&mut self, object: &Expr, id: CreationId) -> Expr {
        let is_taken = (self.maker_of(id) == Maker::Copy)
            .then(|| self.matches(id.rule, &[self.original(object, None)]).0);
        all([self.is_made_by(object, self.maker_of(id))].into_iter().chain(is_taken))
    }

    /// A value of the rules with each source object in it replaced by its default target.
    pub(super) fn resolved(&mut self, value: Expr, known: &Type) -> Expr {
        match known {
            Type::Object(Side::Source, class) => self.default_target(value, *class, self.givers(*class)),
            Type::Collection(_, element)
                if !matches!(element.innermost(), Type::Any | Type::Object(Side::Source, _)) =>
            {
                value
            }
            // Only bindings resolve, and they ignore the kinds of collections.
            Type::Collection(_, element) => {
                value.converted(Kind::Sequence).each(Loop::Map, "each", |each| self.resolved(each, element))
            }
            Type::Any => {
                let signature = |_: &Self| Signature {
                    name: "resolved".into(),
                    parameters: vec![Variable::fresh("value", Type::Any)],
                    has_receiver: false,
                    ty: Type::Any,
                };
                self.call(Piece::Resolve, vec![value], signature, |translator, value| {
                    let value = &value[0];
                    let [object, collection] =
                        [Type::Object(Side::Source, None), Type::Collection(None, Type::Any.into())].map(
                            |ty| {
                                let own = translator.ty(&ty, true);
                                (
                                    value.clone().is_a(own.clone()),
                                    translator.resolved(value.with_type(own), &ty),
                                )
                            },
                        );
                    Expr::if_else(
                        object.0,
                        object.1,
                        Expr::if_else(collection.0, collection.1, value.clone()),
                    )
                })
            }
            _ => value,
        }
    }
}

/// The sequence behind the translation of `allInstances` of a target class.
fn listing(original: &Expr, translated: &Expr) -> Option<Expr> {
    let is_all = matches!(original.kind(), ExprKind::AllInstances(Side::Target, _));
    translated.as_op(Op::AsSet).filter(|_| is_all).map(|list| list[0].clone())
}

/// `build` on operands that are evaluated once; `invalid` if one of them is.
fn strictly(operands: Vec<Expr>, values: &mut Vec<Expr>, build: &mut dyn FnMut(&[Expr]) -> Expr) -> Expr {
    match operands.get(values.len()).cloned() {
        None => Expr::if_else(
            Expr::any(values.iter().map(|value| value.clone().then(Op::IsInvalid))),
            Expr::invalid(),
            build(values),
        ),
        Some(next) => next.shared("source", |value| {
            values.push(value);
            strictly(operands, values, build)
        }),
    }
}
