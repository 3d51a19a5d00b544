//! Each kind of node, calls, equality and type tests.

use super::{Env, Evaluator};
use crate::formula::{FALSE, Sort, T, TRUE};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_lang::core::{self as core, DefId, Expr, ExprKind, Kind, Op, Side, Type, Variable, deeper};
use backchain_model::FeatureId;
use hashbrown::HashMap;
use std::rc::Rc;

/// The levels to which a recursion is unrolled over all sizes, before its result is left unknown.
const UNROLLED: usize = 2;

impl Evaluator<'_> {
    pub(super) fn expr(&mut self, expr: &Expr, env: &mut Env) -> Sym {
        if self.is_over() {
            return Values::INVALID;
        }
        deeper(|| match expr.kind() {
            ExprKind::Literal(literal) => self.values.constant(&literal.into()),
            ExprKind::Variable(variable) => {
                env.iter().rfind(|(each, _)| each == variable).map_or(Values::INVALID, |(_, value)| *value)
            }
            ExprKind::Let(variable, value, body) => {
                let value = self.expr(value, env);
                self.under(variable, value, body, env)
            }
            ExprKind::If(..) => {
                let mut ends = Vec::new();
                self.branches(expr, TRUE, env, &mut ends);
                self.values.choice(ends)
            }
            ExprKind::Op(op @ (Op::And | Op::Or | Op::Implies), sides) => self.connective(*op, sides, env),
            ExprKind::Op(op @ (Op::Holds | Op::IsInvalid | Op::IsUndefined), operands) => {
                let value = if *op == Op::Holds {
                    self.test(&operands[0], env)
                } else {
                    self.expr(&operands[0], env)
                };
                let is_wanted =
                    |atom: &Atom| *atom == Atom::Invalid || *op == Op::IsUndefined && *atom == Atom::Null;
                let result = if *op == Op::Holds {
                    self.values.is(value, true)
                } else {
                    self.values.guard(value, is_wanted)
                };
                self.values.plain(result)
            }
            ExprKind::Loop(..) | ExprKind::Iterate { .. } => {
                let key = (expr.address(), self.free_values(expr, env), self.open.len());
                let (value, stuck) = self
                    .loops
                    .get(&key)
                    .copied()
                    .unwrap_or_else(|| self.apart(|evaluator| evaluator.looped(expr, env)));
                self.loops.insert(key, (value, stuck));
                self.stuck = self.values.or(self.stuck, stuck);
                value
            }
            _ => self
                .by_witness(expr, env)
                .or_else(|| self.by_ranks(expr, env))
                .unwrap_or_else(|| self.strict(expr, env)),
        })
    }

    /// Each end of a tree of `if`s, with the condition on which it is reached. Choosing among them all at once
    /// is linear, where choosing at each level is not.
    fn branches(&mut self, expr: &Expr, path: T, env: &mut Env, ends: &mut Vec<(T, Sym)>) {
        let ExprKind::If(test, yes, no) = expr.kind() else {
            return ends.push((path, self.when(path, |evaluator| evaluator.expr(expr, env))));
        };
        let test = self.when(path, |evaluator| evaluator.test(test, env));
        for (truth, branch) in [(true, yes), (false, no)] {
            let guard = self.values.is(test, truth);
            let guard = self.values.and(path, guard);
            if guard != FALSE {
                deeper(|| self.branches(branch, guard, env, ends));
            }
        }
        let is_defined = self.values.term(test, Sort::Bool).map_or(FALSE, |(guard, _)| guard);
        ends.push((self.values.and_not(path, is_defined), Values::INVALID));
    }

    /// A value that should be a test. One of which nothing is known may be any.
    pub(super) fn test(&mut self, expr: &Expr, env: &mut Env) -> Sym {
        let value = self.expr(expr, env);
        if self.has_unknown(value) { self.unknown(&Type::Boolean, &[value], env) } else { value }
    }

    pub(super) fn under(&mut self, variable: &Variable, value: Sym, body: &Expr, env: &mut Env) -> Sym {
        env.push((variable.clone(), value));
        let result = self.expr(body, env);
        env.pop();
        result
    }

    pub(super) fn free_variables(&mut self, expr: &Expr) -> Rc<[Variable]> {
        self.free.entry(expr.address()).or_insert_with(|| expr.free_variables().into()).clone()
    }

    pub(super) fn free_values(&mut self, expr: &Expr, env: &Env) -> Vec<Sym> {
        self.free_variables(expr)
            .iter()
            .filter_map(|variable| env.iter().rfind(|(each, _)| each == variable))
            .map(|(_, value)| *value)
            .collect()
    }

    fn connective(&mut self, op: Op, sides: &[Expr], env: &mut Env) -> Sym {
        let (truth, left) = (op != Op::And, self.test(&sides[0], env));
        let decides = self.values.is(left, op == Op::Or);
        let goes_on = self.values.not(decides);
        let right = if goes_on == FALSE {
            left
        } else {
            self.when(goes_on, |evaluator| evaluator.test(&sides[1], env))
        };
        let values = &mut self.values;
        let tests = [
            [decides, values.is(right, truth)],
            [left, right].map(|side| values.is_no_test(side)),
            [left, right].map(|side| values.is_null(side)),
        ];
        let [is_decided, is_invalid, is_null] = tests.map(|either| values.any(either));
        values.four_valued(truth, is_decided, is_invalid, is_null)
    }

    fn strict(&mut self, expr: &Expr, env: &mut Env) -> Sym {
        let (mut operands, mut fails) = (Vec::new(), FALSE);
        for child in expr.children() {
            let goes_on = self.values.not(fails);
            let operand = self.when(goes_on, |evaluator| evaluator.expr(child, env));
            let is_invalid = self.values.is_invalid(operand);
            fails = self.values.or(fails, is_invalid);
            if fails == TRUE {
                return Values::INVALID;
            }
            operands.push(self.values.valid(operand));
        }
        let (goes_on, outer) = (self.values.not(fails), std::mem::take(&mut self.conditions));
        let exact = self.when(goes_on, |evaluator| evaluator.node(expr, &operands, env));
        self.conditions = outer;
        let value = exact.unwrap_or_else(|| self.approximate(expr, &operands, env));
        self.values.unless(fails, value)
    }

    /// What `each` makes of each case of a value.
    pub(super) fn by_case(
        &mut self,
        value: Sym,
        mut each: impl FnMut(&mut Self, &Atom) -> Option<Sym>,
    ) -> Option<Sym> {
        let cases = self.values.cases(value);
        let results = cases.iter().map(|(guard, atom)| {
            Some((
                *guard,
                self.when(*guard, |evaluator| {
                    (*atom != Atom::Unknown).then(|| each(evaluator, atom)).flatten()
                })?,
            ))
        });
        let results = results.collect::<Option<Vec<_>>>()?;
        Some(self.values.choice(results))
    }

    /// A strict node on operands that are valid; `None` if it has no exact encoding.
    fn node(&mut self, expr: &Expr, operands: &[Sym], env: &mut Env) -> Option<Sym> {
        let is_ordered = self.observed.ordered.contains(&expr.address());
        match expr.kind() {
            ExprKind::Collection(kind, items) => self.literal(*kind, items, operands, is_ordered),
            ExprKind::Tuple(parts) => {
                let names = parts.iter().map(|(name, _)| name.clone());
                Some(self.values.tuple(names.zip(operands.iter().copied()).collect()))
            }
            ExprKind::Map(_) => {
                let entries: Vec<Item> =
                    operands.chunks(2).map(|entry| self.entry(TRUE, entry[0], entry[1])).collect();
                Some(self.map(&entries))
            }
            ExprKind::Part(_, name) => self.by_case(operands[0], |_, atom| Some(atom.part(name))),
            ExprKind::Get(object, _, feature) => {
                self.by_case(operands[0], |evaluator, atom| Some(evaluator.get(atom, object.ty(), *feature)))
            }
            ExprKind::AllInstances(_, class) => {
                Some(self.universe.instances(&mut self.values, *class, is_ordered))
            }
            ExprKind::Is(_, test) => self.by_case(operands[0], |evaluator, atom| {
                let is = if *atom == Atom::Null {
                    test.null_is_false.then_some(FALSE)
                } else {
                    Some(evaluator.is(atom, &test.ty, test.exact))
                };
                Some(is.map_or(Values::INVALID, |is| evaluator.values.plain(is)))
            }),
            ExprKind::Cast(_, ty) => self.by_case(operands[0], |evaluator, atom| {
                let (fits, value) = (evaluator.is(atom, ty, false), evaluator.values.just(atom.clone()));
                Some(evaluator.values.either(fits, value, Values::INVALID))
            }),
            ExprKind::InModel(_, document) => self.by_case(operands[0], |evaluator, atom| {
                let Atom::Object(object) = *atom else { return Some(Values::INVALID) };
                let own = evaluator.universe.document(&mut evaluator.values, object);
                let is_in = evaluator.values.equals_int(own, *document as i128);
                Some(evaluator.values.plain(is_in))
            }),
            ExprKind::Call(def, _) => self.call(*def, operands),
            ExprKind::Op(op @ (Op::Equal | Op::NotEqual), _) => {
                let equal = self.equal(operands[0], operands[1]);
                let result = if *op == Op::Equal { equal } else { self.values.not(equal) };
                Some(self.values.plain(result))
            }
            ExprKind::Op(op, _) => self.by_case(operands[0], |evaluator, atom| match atom {
                _ if matches!(op, Op::TypeName | Op::ToCollection | Op::Container | Op::Contents) => {
                    evaluator.reflect(*op, atom, is_ordered)
                }
                Atom::Object(_) if *op == Op::ToString => evaluator.reflect(Op::TypeName, atom, false),
                _ if let Some(folded) = evaluator.folded(*op, atom, &operands[1..]) => Some(folded),
                Atom::Collection(all) => evaluator.on_collection(expr, *op, all, &operands[1..], env),
                Atom::Map(all) => evaluator.on_map(*op, all, &operands[1..]),
                _ => evaluator.on_scalars(*op, &mut vec![atom.clone()], &operands[1..]),
            }),
            _ => None,
        }
    }

    /// A feature of a value of some type.
    fn get(&mut self, atom: &Atom, ty: &Type, feature: FeatureId) -> Sym {
        let Atom::Object(object) = *atom else { return Values::INVALID };
        let Evaluator { universe, values, schema, .. } = self;
        let has_it = match ty {
            Type::Object(_, Some(class)) if !universe.is_bounded() && schema.has_feature(*class, feature) => {
                TRUE
            }
            _ => universe.is_of(values, object, Some(schema[feature].owner), false),
        };
        let value = if has_it == FALSE { Values::INVALID } else { universe.get(values, object, feature) };
        values.either(has_it, value, Values::INVALID)
    }

    fn reflect(&mut self, op: Op, atom: &Atom, is_ordered: bool) -> Option<Sym> {
        let Evaluator { universe, values, schema, .. } = self;
        let name = match (op, atom) {
            (Op::ToCollection, Atom::Collection(_) | Atom::Map(_)) => return Some(values.just(atom.clone())),
            (Op::ToCollection, _) => {
                let item = (*atom != Atom::Null).then(|| Item::new(TRUE, values.just(atom.clone())));
                return Some(values.collection(Collection::new(Kind::Set, item)));
            }
            (Op::Container, Atom::Object(object)) => return Some(universe.container(values, *object)),
            (Op::Contents, Atom::Object(object)) => {
                return Some(universe.contents(values, *object, is_ordered));
            }
            (Op::Container | Op::Contents, _) => return Some(Values::INVALID),
            (_, Atom::Object(object)) => {
                let classes = schema.classes().filter(|&class| !schema[class].is_abstract);
                let names: Vec<_> = classes
                    .map(|class| {
                        (
                            universe.is_of(values, *object, Some(class), true),
                            Atom::Plain(values.text(schema[class].name.clone())),
                        )
                    })
                    .collect();
                return Some(values.of(names));
            }
            (_, Atom::Plain(term)) => {
                ["Boolean", "Integer", "Real", "String"].get(values[*term].sort as usize)?
            }
            (_, Atom::Collection(all)) => all.kind.name(),
            (_, Atom::Enum(_)) => "EnumLiteral",
            (_, Atom::Tuple(_)) => "Tuple",
            (_, Atom::Map(_)) => "Map",
            _ => "OclVoid",
        };
        let name = values.text(name);
        Some(values.plain(name))
    }

    fn literal(
        &mut self,
        kind: Kind,
        items: &[core::Item],
        operands: &[Sym],
        is_ordered: bool,
    ) -> Option<Sym> {
        let (mut operands, mut all, mut is_defined) = (operands.iter().copied(), Vec::new(), TRUE);
        for item in items {
            let first = operands.next()?;
            if matches!(item, core::Item::One(_)) {
                all.push(Item::new(TRUE, first));
                continue;
            }
            let last = operands.next().filter(|&last| !self.has_unknown(last) && !self.has_unknown(first))?;
            let Some(((has_low, low), (has_high, high))) =
                self.values.term(first, Sort::Int).zip(self.values.term(last, Sort::Int))
            else {
                return Some(Values::INVALID);
            };
            is_defined = self.values.all([is_defined, has_low, has_high]);
            all.extend(self.when(is_defined, |evaluator| evaluator.range(low, high)));
        }
        let all = self.converted(&Collection::new(Kind::Sequence, all), kind, is_ordered);
        let all = self.values.collection(all);
        Some(self.values.either(is_defined, all, Values::INVALID))
    }

    fn range(&mut self, low: T, high: T) -> Vec<Item> {
        let most = (self.values[high].range.1 - self.values[low].range.0 + 1).max(0);
        let is_constant = self.values.is_constant(low) && self.values.is_constant(high);
        let count = if most <= if is_constant && self.is_bounded() { 10_000 } else { 64 } {
            most
        } else {
            self.bounds.depth as i128
        };
        if count < most && !self.is_bounded() {
            let variable = self.values.variable(Sort::Int);
            return vec![Item {
                variables: vec![variable],
                guard: self.values.between(low, variable, high),
                value: self.values.plain(variable),
            }];
        }
        let mut items: Vec<Item> = (0..=count)
            .map(|offset| {
                let element = self.values.plus(low, offset);
                Item::new(self.values.less_or_equal(element, high), self.values.plain(element))
            })
            .collect();
        let beyond = items.pop().filter(|_| count < most);
        self.cut(beyond.map_or(FALSE, |beyond| beyond.guard));
        items
    }

    fn call(&mut self, id: DefId, arguments: &[Sym]) -> Option<Sym> {
        let (defs, is_recursive) = (self.defs, self.recursive[id.index()]);
        let def = &defs[id];
        let is_refused = if def.has_receiver { self.values.is_null(arguments[0]) } else { FALSE };
        // Taking the objects one by one lets the calls of a recursion share their work. So it does for a
        // tuple, which is the same whatever else the argument may be.
        let is_split = |(index, &value): (usize, &Sym)| {
            let cases = self.values.cases(value);
            let are_objects = cases.iter().all(|(_, atom)| matches!(atom, Atom::Null | Atom::Object(_)));
            let is_tuple = cases.iter().all(|(_, atom)| matches!(atom, Atom::Null | Atom::Tuple(_)));
            cases.len() > 1
                && (are_objects && (is_recursive && self.is_bounded() || index == 0 && is_refused != FALSE)
                    || is_tuple && arguments.len() == 1)
        };
        if let Some(index) = arguments.iter().enumerate().position(is_split) {
            return self.by_case(arguments[index], |evaluator, atom| {
                let mut arguments = arguments.to_vec();
                arguments[index] = evaluator.values.just(atom.clone());
                evaluator.call(id, &arguments)
            });
        } else if is_refused == TRUE {
            return Some(Values::INVALID);
        } else if is_recursive
            && !self.is_bounded()
            && self.open.iter().filter(|(def, _)| *def == id).count() >= UNROLLED
        {
            return Some(self.unknown_call(id, arguments));
        }
        let is_constant = |value: Sym| matches!(&self.values.cases(value)[..], [(_, Atom::Plain(term))] if self.values.is_constant(*term));
        let depth = if arguments.iter().all(|&argument| is_constant(argument)) && !arguments.is_empty() {
            self.bounds.depth.max(200)
        } else {
            self.bounds.depth
        };
        if is_recursive
            && self.is_bounded()
            && self.open.iter().filter(|(def, _)| *def == id).count() >= depth
        {
            self.cut(TRUE);
            return Some(Values::INVALID);
        }
        let key = (id, arguments.to_vec(), if is_recursive { self.open.len() } else { 0 });
        let (value, stuck) =
            self.calls.get(&key).copied().or_else(|| self.merged_call(&key)).unwrap_or_else(|| {
                self.open.extend(is_recursive.then(|| (id, arguments.to_vec())));
                let result = self.apart(|evaluator| {
                    evaluator.expr(
                        &def.body,
                        &mut def.parameters.iter().cloned().zip(arguments.iter().copied()).collect(),
                    )
                });
                self.open.truncate(self.open.len() - usize::from(is_recursive));
                result
            });
        self.calls.insert(key, (value, stuck));
        let stuck = self.values.and_not(stuck, is_refused);
        self.stuck = self.values.or(self.stuck, stuck);
        Some(self.values.unless(is_refused, value))
    }

    /// A call on one of two values for which it is known. Late in a chain, that saves going down the whole
    /// derivation of an object again.
    fn merged_call(&mut self, (id, arguments, depth): &(DefId, Vec<Sym>, usize)) -> Option<(Sym, T)> {
        let ([argument], true) = (&arguments[..], self.is_bounded()) else { return None };
        let (is_first, both) = *self.values.merged.get(argument)?;
        let [a, b] = both.map(|each| self.calls.get(&(*id, vec![each], *depth)).copied());
        let (a, b) = a.zip(b)?;
        Some((self.values.either(is_first, a.0, b.0), self.values.ite(is_first, a.1, b.1)))
    }

    /// OCL's `=`, of values that are valid.
    pub(super) fn equal(&mut self, a: Sym, b: Sym) -> T {
        let (ours, theirs) = (self.values.cases(a), self.values.cases(b));
        if let (
            [(_, x @ (Atom::Object(_) | Atom::Plain(_)))],
            [(_, y @ (Atom::Object(_) | Atom::Plain(_)))],
        ) = (&ours[..], &theirs[..])
        {
            return self.equal_atoms(x, y, [a, b]);
        } else if a == b && self.is_bounded() {
            return TRUE;
        } else if let Some(&known) = self.values.equalities.get(&(a, b)) {
            return known;
        }
        let is_key = |values: &Values, atom: &Atom| match atom {
            Atom::Object(term) => values.is_constant(*term),
            Atom::Plain(term) => values.is_constant(*term) && values[*term].sort == Sort::Text,
            _ => matches!(atom, Atom::Null | Atom::Enum(_)),
        };
        let (keyed, others): (Vec<_>, Vec<_>) =
            theirs.iter().partition(|(_, atom)| is_key(&self.values, atom));
        let (by_key, mut cases): (HashMap<&Atom, T>, _) =
            (keyed.iter().map(|(guard, atom)| (atom, *guard)).collect(), Vec::new());
        for (guard, atom) in ours.iter() {
            let is_keyed = is_key(&self.values, atom);
            cases.extend(by_key.get(atom).map(|other| self.values.and(*guard, *other)));
            for (other_guard, other) in others.iter().chain(keyed.iter().filter(|_| !is_keyed)) {
                let equal =
                    if self.is_over() { FALSE } else { deeper(|| self.equal_atoms(atom, other, [a, b])) };
                cases.push(self.values.all([*guard, *other_guard, equal]));
            }
        }
        let equal = self.values.any(cases);
        self.values.equalities.extend((!self.is_lossy([a, b])).then_some(((a, b), equal)));
        equal
    }

    fn equal_atoms(&mut self, a: &Atom, b: &Atom, whole: [Sym; 2]) -> T {
        match (a, b) {
            (Atom::Null, _) | (_, Atom::Null) => FALSE,
            (Atom::Unknown, _) | (_, Atom::Unknown) => self.unknown_flag(&whole),
            (Atom::Object(a), Atom::Object(b)) => self.values.equal(*a, *b),
            (&Atom::Plain(a), &Atom::Plain(b)) => {
                self.comparable(a, b).map_or(FALSE, |(a, b)| self.values.equal(a, b))
            }
            (Atom::Tuple(a), Atom::Tuple(b))
                if a.iter().map(|part| &part.0).eq(b.iter().map(|part| &part.0)) =>
            {
                let mut pairs: Vec<(Sym, Sym)> = a.iter().zip(b.iter()).map(|(a, b)| (a.1, b.1)).collect();
                // A tag settles most comparisons, and is cheap.
                pairs.sort_by_key(|&(a, _)| !matches!(self.values.cases(a)[..], [(_, Atom::Plain(_))]));
                pairs.into_iter().fold(TRUE, |so_far, (a, b)| {
                    let equal = if so_far == FALSE { FALSE } else { self.equal(a, b) };
                    self.values.and(so_far, equal)
                })
            }
            (Atom::Collection(a), Atom::Collection(b)) | (Atom::Map(a), Atom::Map(b)) if a.kind == b.kind => {
                self.equal_collections(a, b, whole)
            }
            _ => FALSE,
        }
    }

    /// Two numbers or two strings, or two truth values, as terms of one sort.
    pub(super) fn comparable(&mut self, a: T, b: T) -> Option<(T, T)> {
        let exact =
            |values: &mut Values, term| match values.as_int(term).filter(|value| value.abs() < 1 << 53) {
                Some(value) => values.real(value as f64),
                None => values.widened(term),
            };
        match (self.values[a].sort, self.values[b].sort) {
            (x, y) if x == y => Some((a, b)),
            (Sort::Int, Sort::Real) | (Sort::Real, Sort::Int) => {
                Some((exact(&mut self.values, a), exact(&mut self.values, b)))
            }
            _ => None,
        }
    }

    /// Whether an atom is `null` or of a type.
    fn is(&mut self, atom: &Atom, ty: &Type, exact: bool) -> T {
        let admits = |evaluator: &mut Self, value: Sym, ty: &Type| {
            let cases = evaluator.values.cases(value);
            let fitting: Vec<T> = cases
                .iter()
                .map(|(guard, atom)| {
                    let fits = if *atom == Atom::Unknown && *ty != Type::Any {
                        evaluator.unknown_flag(&[value])
                    } else {
                        deeper(|| evaluator.is(atom, ty, false))
                    };
                    evaluator.values.implies(*guard, fits)
                })
                .collect();
            evaluator.values.all(fitting)
        };
        let is = match (atom, ty) {
            (Atom::Null, _) => true,
            (_, Type::Any) | (Atom::Enum(_), Type::Enum(None)) => !exact,
            (Atom::Plain(term), _) => matches!(
                (self.values[*term].sort, ty, exact),
                (Sort::Bool, Type::Boolean, _)
                    | (Sort::Int, Type::Integer, _)
                    | (Sort::Int, Type::Real, false)
                    | (Sort::Real, Type::Real, _)
                    | (Sort::Text, Type::String, _)
            ),
            (Atom::Enum(literal), Type::Enum(Some(name))) => self
                .schema
                .enums()
                .any(|id| self.schema[id].name == *name && self.schema[id].literal_named(literal).is_some()),
            (Atom::Object(_), Type::Object(Side::Source, None)) => !exact,
            (Atom::Object(object), Type::Object(Side::Source, class)) => {
                return self.universe.is_of(&mut self.values, *object, *class, exact);
            }
            (Atom::Tuple(parts), Type::Tuple(types))
                if parts.iter().map(|part| &part.0).eq(types.iter().map(|part| &part.0)) =>
            {
                let fitting: Vec<T> =
                    parts.iter().zip(types.iter()).map(|(part, ty)| admits(self, part.1, &ty.1)).collect();
                return self.values.all(fitting);
            }
            (Atom::Collection(all), Type::Collection(kind, element))
                if kind.map_or(!exact, |kind| kind == all.kind) =>
            {
                return self.every(all, |evaluator, value| admits(evaluator, value, element));
            }
            (Atom::Map(all), Type::Map(key, value)) => {
                let entry =
                    Type::tuple([("key".into(), (**key).clone()), ("value".into(), (**value).clone())]);
                return self.every(all, |evaluator, value| admits(evaluator, value, &entry));
            }
            _ => false,
        };
        T(u32::from(is))
    }
}
