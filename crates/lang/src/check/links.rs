//! Checks the links and the attribute matches of a graph pattern.

use super::Checker;
use super::graph::{Condition, Shortcut};
use crate::Diagnostic;
use crate::core::{Expr, ExprKind, Kind, Loop, Op, Side, Type, Variable};
use crate::syntax::tree::{Link, LinkKind, Term, TermKind, Word};
use backchain_model::{FeatureId, Schema};

/// Whether a value is some other, or if it is a collection, holds it.
fn holds(value: Expr, wanted: Expr) -> Expr {
    match value.ty() {
        Type::Collection(..) => value.with(Op::Includes, wanted),
        _ => value.with(Op::Equal, wanted),
    }
}

impl Checker<'_> {
    /// The variable that a pattern names. `None` after a mistake.
    pub(super) fn end(&mut self, word: &Word) -> Option<Variable> {
        let found = self.variable(&word.name).cloned();
        match found.as_ref().map(|variable| &variable.ty) {
            Some(Type::Object(..)) => return found,
            Some(Type::Void) => {}
            Some(ty) => {
                _ = self.error(word.span, format!("expected an object, found `{}`", self.scope.spell(ty)))
            }
            None => {
                let known: Vec<_> =
                    self.frame.variables.iter().map(|variable| variable.name.clone()).collect();
                let message = format!("there is no element `{}`", word.name);
                self.report(Diagnostic::unknown(word.span, message, &word.name, known));
            }
        }
        None
    }

    /// What a feature or a definition gives for an element. `None` after a mistake.
    fn feature_of(&mut self, element: &Variable, name: &Word) -> Option<Expr> {
        let value = self.member(element.expr(), name, None);
        if value.is_none() {
            let message = format!("`{}` has no feature `{}`", self.scope.spell(&element.ty), name.name);
            self.report(Diagnostic::unknown(name.span, message, &name.name, self.member_names(&element.ty)));
        }
        value.filter(|value| *value.ty() != Type::Void).map(|value| value.at(name.span.position))
    }

    pub(super) fn link(&mut self, link: &Link) -> Condition {
        let ends = self.end(&link.from).zip(self.end(&link.to));
        let condition = ends.and_then(|(from, to)| match &link.kind {
            LinkKind::Direct(name) => self.direct(&from, name, &to, link),
            LinkKind::Indirect(name) => self.indirect(&from, name.as_ref(), &to, link),
            LinkKind::Trace => self.trace(&from, &to, link),
        });
        match condition {
            Some(condition) if link.is_negative => condition.test.then(Op::Not).into(),
            Some(condition) => condition,
            None => Expr::invalid().into(),
        }
    }

    /// That an element is among the objects in a value.
    fn among(&mut self, value: Expr, to: &Variable, link: &Link) -> Option<Condition> {
        if !self.scope.overlaps(value.ty().innermost(), &to.ty) {
            let (found, wanted) = (self.scope.spell(value.ty().innermost()), self.scope.spell(&to.ty));
            self.error(
                link.to.span,
                format!("this link leads to a `{found}`, and `{}` is a `{wanted}`", to.name),
            );
            return None;
        }
        let shortcut =
            Shortcut { element: to.clone(), domain: self.narrowed(value.clone(), to), is_exact: true };
        Some(Condition { test: holds(value, to.expr()), shortcuts: vec![shortcut] })
    }

    fn direct(&mut self, from: &Variable, name: &Word, to: &Variable, link: &Link) -> Option<Condition> {
        let value = self.feature_of(from, name)?;
        let mut condition = self.among(value.clone(), to, link)?;
        if let &ExprKind::Get(_, side, feature) = value.kind() {
            let schema = self.scope.schema(side);
            let is_usable = |&opposite: &FeatureId| {
                schema.is_stored(opposite)
                    && self.scope.conforms(&to.ty, &Type::Object(side, Some(schema[opposite].owner)))
            };
            let back = match schema[feature].opposite.filter(is_usable) {
                Some(opposite) => Some((to.expr().get(schema, side, opposite), true)),
                None => schema[feature].containment.then(|| (to.expr().then(Op::Container), false)),
            };
            condition.shortcuts.extend(back.map(|(value, is_exact)| Shortcut {
                element: from.clone(),
                domain: self.narrowed(value, from),
                is_exact,
            }));
        }
        Some(condition)
    }

    /// A path of one or more links: of any reference, of containments, or of the features of a name.
    fn indirect(
        &mut self,
        from: &Variable,
        name: Option<&Word>,
        to: &Variable,
        link: &Link,
    ) -> Option<Condition> {
        let Type::Object(side, _) = from.ty else { return None };
        let schema = self.scope.schema(side);
        let has_name = |name: &Word| schema.features().any(|id| schema[id].name == name.name);
        let admits = |&id: &FeatureId| match name {
            Some(name) if &*name.name == "contains" && !has_name(name) => schema[id].containment,
            Some(name) => schema[id].name == name.name,
            None => true,
        };
        let references =
            schema.features().filter(|&id| schema[id].target().is_some() && schema.is_stored(id));
        let owner = |id: FeatureId| Type::Object(side, Some(schema[id].owner));
        let target = |id: FeatureId| Type::of_value(schema, side, id);
        let onward = self.connected(references.filter(admits).collect(), &from.ty, &owner, &target);
        let features = self.connected(onward, &to.ty, &target, &owner);
        if features.is_empty() {
            let (start, end) = (self.scope.spell(&from.ty), self.scope.spell(&to.ty));
            self.error(link.to.span, format!("no path of such links leads from a `{start}` to a `{end}`"));
            return None;
        }
        let passed = Variable::fresh("passed", Type::Object(side, None));
        let first = self.neighbours(schema, side, &features, from).then(Op::AsOrderedSet);
        let reached =
            first.looped(Loop::Closure, passed.clone(), self.neighbours(schema, side, &features, &passed));
        self.among(reached.with(Op::Excluding, from.expr()), to, link)
    }

    /// The references that a walk from a type can take, each of which it enters and leaves by a type.
    fn connected(
        &self,
        mut left: Vec<FeatureId>,
        start: &Type,
        enters: &dyn Fn(FeatureId) -> Type,
        leaves: &dyn Fn(FeatureId) -> Type,
    ) -> Vec<FeatureId> {
        let (mut taken, mut pending) = (Vec::new(), vec![start.clone()]);
        while let Some(ty) = pending.pop() {
            for id in left.extract_if(.., |id| self.scope.overlaps(&ty, &enters(*id))) {
                taken.push(id);
                pending.push(leaves(id));
            }
        }
        taken.sort();
        taken
    }

    /// The sequence of what an object refers to, by those of some references that it has.
    fn neighbours(&self, schema: &Schema, side: Side, features: &[FeatureId], object: &Variable) -> Expr {
        let values = features.iter().filter_map(|&id| {
            let (owner, value) =
                (Type::Object(side, Some(schema[id].owner)), object.expr().get(schema, side, id));
            match self.scope.conforms(&object.ty, &owner) {
                true => Some(value),
                false => (self.scope.overlaps(&object.ty, &owner))
                    .then(|| Expr::if_else(object.expr().is_a(owner), value, Expr::null())),
            }
        });
        let ty = Type::collection(Kind::Sequence, Type::Object(side, None));
        Expr::flat(values).with(Op::Excluding, Expr::null()).with_type(ty)
    }

    fn trace(&mut self, made: &Variable, source: &Variable, link: &Link) -> Option<Condition> {
        if !matches!((&made.ty, &source.ty), (Type::Object(Side::Target, _), Type::Object(Side::Source, _))) {
            self.error(link.to.span, "`from` links an object of the target to one of the source");
            return None;
        } else if !self.in_rules {
            return Some(holds(sources(made.expr()), source.expr()).into());
        }
        let traced = self.traced(made, source.expr());
        if traced.is_none() && !self.earlier.is_in_error {
            let (class, origin) = (self.scope.spell(&made.ty), self.scope.spell(&source.ty));
            self.error(
                link.to.span,
                format!("no rule of an earlier layer creates a `{class}` from a `{origin}`"),
            );
        }
        let traced = traced?;
        let shortcut = Shortcut { element: made.clone(), domain: traced.clone(), is_exact: true };
        Some(Condition { test: holds(traced, made.expr()), shortcuts: vec![shortcut] })
    }

    /// `feature = value`, where a value that is a concatenation may have wildcards.
    pub(super) fn attribute_match(&mut self, element: &Word, feature: &Word, term: &Term) -> Expr {
        let Some(value) = self.end(element).and_then(|element| self.feature_of(&element, feature)) else {
            return Expr::invalid();
        };
        let stretches = between_wildcards(term);
        if stretches.len() == 1 {
            let (wanted, held) = (self.term(term), value.ty().innermost());
            if *wanted.ty() != Type::Void && !self.scope.overlaps(wanted.ty(), held) {
                return self.fit(wanted, held, term.span);
            }
            return holds(value, wanted);
        } else if *value.ty().innermost() != Type::String {
            return self
                .error(feature.span, format!("`{}` is no string, so it takes no wildcard", feature.name));
        }
        let mut text = |term: &Term| {
            let piece = self.term(term);
            self.fit(piece, &Type::String, term.span)
        };
        let pieces: Vec<Option<Expr>> = stretches
            .into_iter()
            .map(|terms| terms.into_iter().map(&mut text).reduce(|a, b| a.with(Op::Add, b)))
            .collect();
        match value.ty() {
            Type::Collection(..) => value.each(Loop::Exists, "text", |text| wildcard_match(text, &pieces)),
            _ => value.shared("text", |text| wildcard_match(text, &pieces)),
        }
    }
}

/// The source objects that a target object was made from.
pub(super) fn sources(made: Expr) -> Expr {
    Expr::new(ExprKind::Sources(made), Type::collection(Kind::OrderedSet, Type::Object(Side::Source, None)))
}

/// The operands of a concatenation, split at each `_`.
fn between_wildcards(term: &Term) -> Vec<Vec<&Term>> {
    let (mut pending, mut operands) = (vec![term], Vec::new());
    while let Some(term) = pending.pop() {
        match &*term.kind {
            TermKind::Operator(Op::Add, _, inner) => pending.extend(inner.iter().rev()),
            _ => operands.push(term),
        }
    }
    let is_wildcard = |term: &&Term| matches!(&*term.kind, TermKind::Path(path) if path.bare().is_some_and(|word| &*word.name == "_"));
    operands.split(is_wildcard).map(<[_]>::to_vec).collect()
}

/// Whether a string is some pieces, of which a missing one is empty, with any text between them.
fn wildcard_match(text: Expr, pieces: &[Option<Expr>]) -> Expr {
    let [first, middle @ .., last] = pieces else { return Expr::invalid() };
    let size = |piece: &Option<Expr>| piece.clone().map_or(Expr::integer(0), |piece| piece.then(Op::Size));
    let (one, len) = (Expr::integer(1), text.clone().then(Op::Size));
    let mut tests = vec![text.clone().with(Op::NotEqual, Expr::null())];
    tests.extend(first.clone().map(|first| text.clone().with(Op::StartsWith, first)));
    tests.extend(last.clone().map(|last| text.clone().with(Op::EndsWith, last)));
    let middle: Vec<&Expr> = middle.iter().flatten().collect();
    if middle.is_empty() && (first.is_none() || last.is_none()) {
        return Expr::all(tests);
    }
    // Each piece takes its leftmost place after what the earlier ones have used.
    let used: Vec<Variable> = (0..=middle.len()).map(|_| Variable::fresh("used", Type::Integer)).collect();
    let has_room = |used: &Variable| used.expr().with(Op::Add, size(last)).with(Op::LessOrEqual, len.clone());
    let fits =
        middle.iter().enumerate().rev().fold(has_room(&used[middle.len()]), |later, (index, &piece)| {
            // No substring is empty, so the rest gets one more character, which `has_room` rules out.
            let padded = text.clone().with(Op::Add, Expr::string(" "));
            let bounds = [used[index].expr(), len.clone()].map(|bound| bound.with(Op::Add, one.clone()));
            let rest = Expr::op(Op::Substring, [padded].into_iter().chain(bounds));
            let placed = rest.with(Op::IndexOf, piece.clone()).shared("found", |found| {
                let length =
                    found.clone().with(Op::Subtract, one.clone()).with(Op::Add, piece.clone().then(Op::Size));
                let later =
                    Expr::let_in(used[index + 1].clone(), used[index].expr().with(Op::Add, length), later);
                found.with(Op::Greater, Expr::integer(0)).with(Op::And, later)
            });
            has_room(&used[index]).with(Op::And, placed)
        });
    tests.push(Expr::let_in(used[0].clone(), size(first), fits));
    Expr::all(tests).substitute([])
}
