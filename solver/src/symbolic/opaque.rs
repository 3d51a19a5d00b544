//! What has no exact encoding gets an unknown value of its type.
//!
//! Over all sizes, that is a function of what the value depends on, and nothing more is known of it.
//! Over a bounded universe, each model that gets it wrong teaches the solver its value at one point.

use super::{Env, Evaluator};
use crate::formula::{Assignment, FALSE, Function, Range, Sort, T, TRUE, Terms};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_engine::{Program, Value, fold};
use backchain_lang::core::{DefId, Expr, ExprKind, Kind, Literal, Loop, Op, Query, Type, Variable};
use backchain_model::Model;
use hashbrown::HashMap;

/// The elements that an unknown list may have over a bounded universe.
const LISTED: usize = 6;

/// An application whose result is learnt point by point.
struct Pending {
    expr: Expr,
    operands: Vec<Sym>,
    result: Sym,
}

#[derive(Default)]
pub(crate) struct Opaque {
    pub(super) rounding: Option<Function>,
    /// The expressions that have been left unknown, over [standard](Opaque::standard) variables, each with
    /// the type that says what its functions stand for.
    shapes: Vec<(Expr, Type)>,
    standard: Vec<Variable>,
    /// By shape, the sorts of the arguments, and the number among that site's functions.
    functions: HashMap<(usize, Vec<Sort>, usize), Function>,
    pending: Vec<Pending>,
}

impl Opaque {
    /// How many applications are learnt point by point.
    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.pending.truncate(len);
    }
}

/// A place where unknown functions are applied. Places with the same shape share them.
pub(super) struct Site {
    shape: Option<usize>,
    pub arguments: Vec<T>,
    used: usize,
    /// When the arguments are those of real values. Elsewhere two places of one shape may disagree, so
    /// whatever is stated of the functions must be stated under this.
    pub premise: T,
}

impl Site {
    /// One that shares nothing.
    fn own(arguments: Vec<T>) -> Site {
        Site { shape: None, arguments, used: 0, premise: TRUE }
    }
}

impl Evaluator<'_> {
    pub(super) fn has_unknown(&self, value: Sym) -> bool {
        !self.is_bounded() && self.values.cases(value).iter().any(|(_, atom)| *atom == Atom::Unknown)
    }

    /// Whether two values that are the same symbolically may yet differ.
    pub(super) fn is_lossy(&self, values: impl IntoIterator<Item = Sym>) -> bool {
        !self.is_bounded()
            && values.into_iter().any(|value| {
                self.values.cases(value).iter().any(|(_, atom)| match atom {
                    Atom::Tuple(parts) => {
                        self.is_lossy(parts.iter().map(|(_, part)| *part).collect::<Vec<_>>())
                    }
                    Atom::Collection(all) | Atom::Map(all) => {
                        self.is_lossy(all.items.iter().map(|item| item.value).collect::<Vec<_>>())
                    }
                    _ => *atom == Atom::Unknown,
                })
            })
    }

    /// A new function of the free variables of some values.
    pub(super) fn unknown_term(&mut self, sort: Sort, range: Option<Range>, values: &[Sym]) -> T {
        let free = self.values.free_in(values.iter().copied());
        self.values.fresh(sort, range, &free)
    }

    pub(super) fn unknown_flag(&mut self, values: &[Sym]) -> T {
        self.unknown_term(Sort::Bool, None, values)
    }

    /// Any value of a type, for each value of the variables in scope.
    pub(super) fn unknown(&mut self, ty: &Type, values: &[Sym], env: &Env) -> Sym {
        let arguments = self.values.free_in(values.iter().chain(env.iter().map(|(_, value)| value)).copied());
        self.arbitrary(ty, true, &mut Site::own(arguments))
    }

    /// Terms that determine some values wholly, if there are any. A real's term does not say whether
    /// it is -0, and a collection's items do not give its order.
    fn determining(&mut self, values: &[Sym]) -> Option<Vec<T>> {
        let mut terms = Vec::new();
        for &value in values {
            let cases = self.values.cases(value);
            let mut forms = Vec::new();
            for (guard, atom) in cases.iter() {
                let form = match atom {
                    Atom::Plain(term) if self.values[*term].sort == Sort::Real => return None,
                    Atom::Plain(term) | Atom::Object(term)
                        if cases
                            .iter()
                            .filter(|(_, other)| matches!(other, Atom::Plain(_) | Atom::Object(_)))
                            .count()
                            == 1 =>
                    {
                        terms.push(*term);
                        "value".into()
                    }
                    Atom::Null | Atom::Invalid | Atom::Enum(_) => format!("{atom:?}"),
                    _ => return None,
                };
                forms.push((*guard, self.values.text(form)));
            }
            terms.push(self.values.chosen(&forms));
        }
        Some(terms)
    }

    /// An expression as a function of its free variables.
    pub(super) fn site(&mut self, expr: &Expr, ty: &Type, env: &Env) -> Site {
        let variables = expr.free_variables();
        let values: Vec<Sym> = variables
            .iter()
            .filter_map(|variable| env.iter().rfind(|(each, _)| each == variable))
            .map(|(_, value)| *value)
            .collect();
        let Some(arguments) = self.determining(&values) else {
            return Site::own(self.values.free_in(values));
        };
        let Opaque { shapes, standard, .. } = &mut self.opaque;
        standard.resize_with(standard.len().max(variables.len()), || Variable::fresh("x", Type::Any));
        let shape = expr.substitute(variables.into_iter().zip(standard.iter().map(Variable::expr)));
        let known = shapes.iter().position(|(other, theirs)| theirs == ty && other.is_like(&shape));
        let index = known.unwrap_or_else(|| {
            shapes.push((shape, ty.clone()));
            shapes.len() - 1
        });
        let has_a_case = |&value: &Sym| {
            let cases = self.values.cases(value);
            self.values.any(cases.iter().map(|(guard, _)| *guard))
        };
        let premises: Vec<T> = values.iter().map(has_a_case).collect();
        Site { shape: Some(index), arguments, used: 0, premise: self.values.all(premises) }
    }

    /// The site of the strict node that is being evaluated, for a function that lemmas tie to its operands.
    /// Those are what they seem only where they are valid, and in the case at hand.
    pub(super) fn operation_site(&mut self, expr: &Expr, env: &Env) -> Site {
        self.note_approximation(expr);
        let site = self.site(expr, &Type::Void, env);
        Site { premise: self.values.all(self.conditions.iter().copied().chain([site.premise])), ..site }
    }

    /// States something of a site's functions.
    pub(super) fn lemma(&mut self, site: &Site, fact: T) {
        let fact = if site.shape.is_some() { self.values.implies(site.premise, fact) } else { fact };
        self.values.axiom(fact);
    }

    /// A site's next function, which takes its arguments and some more.
    pub(super) fn site_function(
        &mut self,
        site: &mut Site,
        more: &[Sort],
        sort: Sort,
        range: Option<Range>,
    ) -> Function {
        let sorts: Vec<Sort> = site
            .arguments
            .iter()
            .map(|&argument| self.values[argument].sort)
            .chain(more.iter().copied())
            .collect();
        site.used += 1;
        let key = site.shape.map(|shape| (shape, [&sorts[..], &[sort]].concat(), site.used));
        let is_usable = |function: &Function| {
            range.is_none_or(|range| self.values.functions[function.0 as usize].range == range)
        };
        let function = key
            .as_ref()
            .and_then(|key| self.opaque.functions.get(key).copied())
            .filter(is_usable)
            .unwrap_or_else(|| self.values.function("", sorts, sort, range));
        self.opaque.functions.extend(key.map(|key| (key, function)));
        function
    }

    pub(super) fn next(&mut self, site: &mut Site, sort: Sort, range: Option<Range>) -> T {
        let function = self.site_function(site, &[], sort, range);
        self.values.apply(function, &site.arguments)
    }

    pub(super) fn note_approximation(&mut self, expr: &Expr) {
        let name = match expr.kind() {
            ExprKind::Op(op, _) => op.name(),
            ExprKind::Native(name, _) => name,
            ExprKind::Call(def, _) => &self.defs[*def].name,
            ExprKind::Loop(Loop::Closure, ..) => "closure",
            ExprKind::Iterate { .. } => "iterate",
            _ => return,
        };
        self.notes
            .approximated
            .extend((!self.notes.approximated.iter().any(|other| other == name)).then(|| name.to_owned()));
    }

    /// An element of a collection, if it has any, that an operation picks.
    pub(super) fn some_element(&mut self, site: &mut Site, all: &Collection) -> Sym {
        // One expression may give different items in two places, so only a lone variable is shared.
        let is_variable = |item: &Item| match (&item.variables[..], &self.values.cases(item.value)[..]) {
            ([variable], [(_, Atom::Object(term))]) => term == variable,
            _ => false,
        };
        site.shape = site.shape.filter(|_| matches!(&all.items[..], [only] if is_variable(only)));
        let (which, mut chosen) = (self.next(site, Sort::Int, None), Vec::new());
        for (index, item) in all.items.iter().enumerate() {
            let values = item
                .variables
                .iter()
                .map(|&variable| self.next(site, self.values[variable].sort, None))
                .collect();
            let (item, is_it) = (
                self.values.at(item, values),
                if all.items.len() == 1 { TRUE } else { self.values.equals_int(which, index as i128) },
            );
            chosen.push((self.values.and(is_it, item.guard), item.value));
        }
        let (has_any, is_one) =
            (self.some(all, |_, _| TRUE), self.values.any(chosen.iter().map(|(guard, _)| *guard)));
        let lemma = self.values.implies(has_any, is_one);
        self.lemma(site, lemma);
        self.values.choice(chosen)
    }

    /// Any value of a type: `null`, if `may_fail` then `invalid`, or one of its own.
    fn arbitrary(&mut self, ty: &Type, may_fail: bool, site: &mut Site) -> Sym {
        let mut plain = |evaluator: &mut Self, sort, range| {
            Some(evaluator.next(site, sort, range)).map(|term| evaluator.values.plain(term))
        };
        let integers = Some((i64::MIN.into(), i64::MAX.into()));
        let own = match ty {
            Type::Void => Some(Values::NULL),
            Type::Boolean => plain(self, Sort::Bool, None),
            Type::Integer => plain(self, Sort::Int, integers),
            Type::String => plain(self, Sort::Text, None),
            Type::Real => {
                let (both, is_real) = (
                    plain(self, Sort::Real, None).zip(plain(self, Sort::Int, integers)),
                    self.next(site, Sort::Bool, None),
                );
                both.map(|(real, integer)| self.values.either(is_real, real, integer))
            }
            Type::Object(_, class) if !self.is_bounded() => {
                let object = self.next(site, Sort::Object, None);
                let (is_typed, value) = (
                    self.universe.is_of(&mut self.values, object, *class, false),
                    self.values.just(Atom::Object(object)),
                );
                Some(self.values.either(is_typed, value, Values::NULL))
            }
            Type::Collection(kind, element) if self.is_bounded() || kind.is_some() => {
                Some(self.arbitrary_collection(kind.unwrap_or(Kind::Sequence), element, site))
            }
            _ => None,
        };
        let own = own.unwrap_or_else(|| {
            self.notes.failure = self
                .notes
                .failure
                .take()
                .or(self.is_bounded().then(|| "a value that is not plain cannot be left unknown".into()));
            // The flag keeps two unknown values apart, and records what each depends on.
            let flag = self.next(site, Sort::Bool, None);
            let other = self.values.not(flag);
            self.values.of([(flag, Atom::Unknown), (other, Atom::Null)])
        });
        let (is_null, fails) = (
            self.next(site, Sort::Bool, None),
            if may_fail { self.next(site, Sort::Bool, None) } else { FALSE },
        );
        let value = self.values.either(is_null, Values::NULL, own);
        self.values.unless(fails, value)
    }

    fn arbitrary_collection(&mut self, kind: Kind, element: &Type, site: &mut Site) -> Sym {
        let count = if self.is_bounded() { LISTED } else { 1 };
        self.notes.has_cut_depth |= self.is_bounded();
        let length = self.next(
            site,
            Sort::Int,
            Some((0, if self.is_bounded() { count as i128 } else { i32::MAX.into() })),
        );
        let items: Vec<Item> = (0..count)
            .map(|index| {
                let (position, zero) = (
                    if self.is_bounded() {
                        self.values.int(index as i128)
                    } else {
                        self.values.variable(Sort::Int)
                    },
                    self.values.int(0),
                );
                let variables: Vec<T> = self.values.free([position]);
                site.arguments.extend(&variables);
                let value = self.arbitrary(element, false, site);
                site.arguments.truncate(site.arguments.len() - variables.len());
                let last = self.values.plus(length, -1);
                Item { variables, guard: self.values.between(zero, position, last), value }
            })
            .collect();
        self.values.collection(Collection::new(kind, items))
    }

    /// A call at which a recursion is no longer unrolled. Its equation is never assumed, and so its
    /// function is not that of a call that is unrolled.
    pub(super) fn unknown_call(&mut self, id: DefId, arguments: &[Sym]) -> Sym {
        let def = &self.defs[id];
        let call = self.defs.call(id, def.parameters.iter().map(Variable::expr));
        self.note_approximation(&call);
        let mut site = self.site(
            &call,
            &def.ty,
            &def.parameters.iter().cloned().zip(arguments.iter().copied()).collect(),
        );
        self.arbitrary(&def.ty, true, &mut site)
    }

    /// A node that has no exact encoding. The operands of a strict one are given, and are valid.
    pub(super) fn approximate(&mut self, expr: &Expr, operands: &[Sym], env: &mut Env) -> Sym {
        self.note_approximation(expr);
        let is_pointwise = matches!(expr.kind(), ExprKind::Op(..) | ExprKind::Native(..));
        let variables: Vec<Variable> = operands.iter().map(|_| Variable::fresh("x", Type::Any)).collect();
        let mut site = match is_pointwise && !self.is_bounded() && self.determining(operands).is_some() {
            true => self.site(
                &expr.with_children(variables.iter().map(Variable::expr)),
                expr.ty(),
                &variables.into_iter().zip(operands.iter().copied()).collect(),
            ),
            false if self.is_bounded() => Site::own(Vec::new()),
            false => self.site(expr, expr.ty(), env),
        };
        if self.is_bounded() {
            self.notes.needs_listing |= self.witnesses.is_choosing();
            self.notes.spells_reals |= matches!(expr.as_op(Op::ToString), Some([value]) if value.ty().mentions(&|ty| matches!(ty, Type::Real | Type::Any)));
            self.notes.failure =
                self.notes.failure.take().or((!is_pointwise).then(|| "a loop has no encoding".into()));
            if let Some(known) = self.opaque.pending.iter().find(|other| {
                other.operands == operands && other.expr.with_children(expr.children().cloned()) == *expr
            }) {
                return known.result;
            }
        }
        let mut result = self.arbitrary(expr.ty(), true, &mut site);
        if let ExprKind::Op(op, _) = expr.kind()
            && !matches!(
                op,
                Op::Greatest
                    | Op::Least
                    | Op::MapGet
                    | Op::First
                    | Op::Last
                    | Op::At
                    | Op::Only
                    | Op::FirstOrNull
                    | Op::LastOrNull
                    | Op::Container
                    | Op::Not
                    | Op::Xor
            )
        {
            let is_text = |value: &Sym| {
                self.values.cases(*value).iter().all(
                    |(_, atom)| matches!(atom, Atom::Plain(term) if self.values[*term].sort == Sort::Text),
                )
            };
            let is_total = *op == Op::ToString
                || matches!(
                    op,
                    Op::ToUpper
                        | Op::ToLower
                        | Op::Trim
                        | Op::SubstituteAll
                        | Op::LastIndexOf
                        | Op::Characters
                ) && operands.iter().all(is_text);
            let cases = self.values.cases(result);
            let is_possible =
                |(_, atom): &&(T, Atom)| *atom != Atom::Null && !(is_total && *atom == Atom::Invalid);
            let (possible, impossible): (Vec<_>, Vec<_>) = cases.iter().partition(is_possible);
            if is_total && !self.has_unknown(result) {
                let excluded = self.values.any(impossible.iter().map(|(guard, _)| *guard));
                let excluded = self.values.not(excluded);
                self.lemma(&site, excluded);
                result = self.values.of(possible.into_iter().cloned());
            }
        }
        if self.is_bounded() {
            self.opaque.pending.push(Pending { expr: expr.clone(), operands: operands.to_vec(), result });
            // With constant operands, the lesson can come before any model does.
            let constants = operands
                .iter()
                .map(|&operand| self.constants(operand))
                .collect::<Option<Vec<_>>>()
                .filter(|all| all.iter().map(Vec::len).product::<usize>() <= 256);
            let points = constants.into_iter().flat_map(|all| {
                all.into_iter().fold(vec![Vec::new()], |points, choices| {
                    points
                        .iter()
                        .flat_map(|point| {
                            choices.iter().map(move |(_, value)| [&point[..], &[*value]].concat())
                        })
                        .collect()
                })
            });
            for point in points.collect::<Vec<Vec<Sym>>>() {
                let lemma = self.lesson(self.opaque.pending.len() - 1, &point, &mut |_, term| term);
                lemma.inspect(|&lemma| self.values.axiom(lemma));
            }
        }
        result
    }

    /// What a pending application gives at the point that some operands have.
    fn lesson(
        &mut self,
        index: usize,
        at: &[Sym],
        value_of: &mut dyn FnMut(&mut Terms, T) -> T,
    ) -> Option<T> {
        let whole = self
            .values
            .collection(Collection::new(Kind::Sequence, at.iter().map(|&operand| Item::new(TRUE, operand))));
        let point = self.values.concrete(&self.values.cases(whole)[0].1, value_of)?;
        let Pending { expr, operands, result } = &self.opaque.pending[index];
        let (operands, result) = (operands.clone(), *result);
        let value = match expr.kind() {
            ExprKind::Op(op, _) => fold(*op, point.elements())?,
            _ => {
                let call = expr.with_children(
                    point
                        .elements()
                        .iter()
                        .map(|value| value.expr().unwrap_or_else(|| Literal::Invalid.into())),
                );
                let schema = backchain_model::Schema::ecore();
                Program::new(&Query::new(schema.clone(), call)).evaluate(&Model::new(schema)).ok()?
            }
        };
        let mut is = |value: Sym, constant: &Value| match self.values.constant(constant) {
            Values::INVALID => self.values.is_invalid(value),
            constant => {
                let (fails, valid) = (self.values.is_invalid(value), self.values.valid(value));
                let equal = self.equal(valid, constant);
                self.values.and_not(equal, fails)
            }
        };
        let (is_there, has_it): (Vec<T>, _) = (
            operands.iter().zip(point.elements()).map(|(&operand, constant)| is(operand, constant)).collect(),
            is(result, &value),
        );
        let is_there = self.values.all(is_there);
        Some(self.values.implies(is_there, has_it))
    }

    /// The lessons that an assignment has not learnt.
    pub fn lessons(&mut self, assignment: &mut Assignment) -> Vec<T> {
        let all = (0..self.opaque.pending.len()).filter_map(|index| {
            let operands = self.opaque.pending[index].operands.clone();
            self.lesson(index, &operands, &mut |terms, term| assignment.value(terms, term))
                .filter(|&lemma| !assignment.holds(&mut self.values, lemma))
        });
        all.collect()
    }
}
