//! Rewrites a constraint into what a person would write. Every rewrite keeps the value, or where only
//! that matters, whether it is `true`.

mod collections;
mod entailment;
mod facts;
mod logic;
mod quantifiers;
mod shapes;
mod values;

use backchain_lang::core::{Def, DefId, Expr, ExprKind, Loop, Op, Query, Side, Type, Variable, deeper};
use facts::Facts;
use hashbrown::HashMap;

/// What may be taken for granted of the source model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assume {
    /// Only what any run's output has too: types, upper bounds, opposites and one container.
    Structure,
    /// Its lower bounds as well.
    Conformance,
}

/// How much work a conjunct is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// It is what the user asked for.
    Full,
    /// It is a check of the latest step.
    First,
    /// It is a check of a later step, and has been simplified so far.
    Again,
    /// It has outgrown its budget.
    None,
}

/// What matters of a Boolean value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Want {
    Value,
    /// Only whether it is this one.
    Is(bool),
}

impl Want {
    fn negated(self) -> Want {
        if let Want::Is(value) = self { Want::Is(!value) } else { self }
    }
}

/// The nodes that the work on one conjunct may visit, and that its result may have.
const FULL: (isize, usize) = (60_000, 1_500);
const CHECK: (isize, usize) = (4_000, 150);

/// The nodes that one step may visit in the checks of later steps.
const AGAIN: isize = 15_000;

/// A helper of the user's with more nodes than this stays a helper.
const INLINED: usize = 40;

struct Simplifier<'q> {
    query: &'q Query,
    assume: Assume,
    /// What each variable of the input stands for in the output.
    values: HashMap<Variable, Expr>,
    /// What is known of each variable of the output.
    variables: HashMap<Variable, Facts>,
    /// The tests whose value is known here.
    known: Vec<(Expr, bool)>,
    recursive: &'q [bool],
    results: HashMap<DefId, Facts>,
    /// Once it is negative, the result is not to be used.
    fuel: isize,
}

/// Simplifies each of some conjuncts that call a query's definitions, as far as it is worth.
pub(crate) fn conjunction(
    query: &Query,
    conjuncts: Vec<(Expr, Effort)>,
    assume: Assume,
) -> Vec<(Expr, Effort)> {
    let recursive = query.defs.recursive();
    let (mut spare, mut simplified) = (AGAIN, Vec::<(Expr, Effort)>::new());
    for (conjunct, effort) in conjuncts {
        let (fuel, size) = match effort {
            Effort::Full => (FULL.0, FULL.1.max(conjunct.nodes().count())),
            Effort::First => CHECK,
            Effort::Again => (CHECK.0.min(spare), CHECK.1),
            Effort::None => (-1, 0),
        };
        let mut simplifier = Simplifier::new(query, &recursive, assume, fuel);
        let result = simplifier.expr(&conjunct, Want::Is(true));
        spare -= if effort == Effort::Again { fuel - simplifier.fuel } else { 0 };
        match Some(result).filter(|result| simplifier.fuel >= 0 && result.nodes().count() <= size) {
            None => simplified.push((conjunct, Effort::None)),
            Some(result) if result == Expr::boolean(false) => return vec![(result, effort)],
            Some(result) if result == Expr::boolean(true) => {}
            Some(result) if effort == Effort::Full => simplified.push((simplifier.minimal(result), effort)),
            Some(result) if simplified.iter().rev().take(16).any(|(other, _)| other.is_like(&result)) => {}
            Some(result) => simplified.push((result, Effort::Again)),
        }
    }
    simplified
}

/// A constraint that holds of the same models, and is as plain as a budget allows.
pub fn simplified(constraint: &Query, assume: Assume) -> Query {
    let conjuncts = constraint
        .body
        .operands_of(Op::And)
        .into_iter()
        .map(|conjunct| (conjunct.clone(), Effort::Full))
        .collect();
    let body =
        Expr::all(conjunction(constraint, conjuncts, assume).into_iter().map(|(conjunct, _)| conjunct));
    polished(Query { body, ..constraint.clone() }.pruned(), assume)
}

/// Gives a small constraint a last pass as a whole, definitions and all, and its usual phrasing.
pub(crate) fn polished(mut query: Query, assume: Assume) -> Query {
    if query.size() > FULL.1 {
        return query;
    }
    let recursive = query.defs.recursive();
    let attempt = |parameters: &[Variable], has_receiver: bool, body: &Expr, want| {
        let mut simplifier = Simplifier::new(&query, &recursive, assume, FULL.0);
        simplifier.variables.extend(
            parameters
                .iter()
                .enumerate()
                .map(|(index, each)| (each.clone(), Facts::argument(has_receiver && index == 0))),
        );
        let result = simplifier.expr(body, want);
        logic::phrased(
            if simplifier.fuel >= 0 && result.nodes().count() <= 2 * body.nodes().count() + INLINED {
                &result
            } else {
                body
            },
        )
    };
    let defs = query
        .defs
        .0
        .iter()
        .map(|def| Def {
            body: attempt(&def.parameters, def.has_receiver, &def.body, Want::Value),
            ..def.clone()
        })
        .collect();
    (query.body, query.defs.0) = (attempt(&[], false, &query.body, Want::Is(true)), defs);
    query.pruned()
}

impl<'q> Simplifier<'q> {
    fn new(query: &'q Query, recursive: &'q [bool], assume: Assume, fuel: isize) -> Self {
        Simplifier {
            query,
            assume,
            values: HashMap::new(),
            variables: HashMap::new(),
            known: Vec::new(),
            recursive,
            results: HashMap::new(),
            fuel,
        }
    }

    fn conforms(&self, ty: &Type, wanted: &Type) -> bool {
        ty.conforms(wanted, &|side| self.query.schema(side))
    }

    fn overlaps(&self, ty: &Type, other: &Type) -> bool {
        ty.overlaps(other, &|side| self.query.schema(side))
    }

    fn join(&self, a: &Type, b: &Type) -> Type {
        a.join_with(b, &|side: Side, a, b| self.query.schema(side).common_superclass(a, b))
    }

    /// Takes one step's fuel, and says whether there was any.
    fn step(&mut self) -> bool {
        self.fuel -= 1;
        self.fuel >= 0
    }

    fn value(&mut self, expr: &Expr) -> Expr {
        self.expr(expr, Want::Value)
    }

    /// Simplifies an expression of the input, or again one of the output.
    fn expr(&mut self, expr: &Expr, want: Want) -> Expr {
        if !self.step() {
            return expr.clone();
        }
        let result = deeper(|| self.node(expr, want));
        self.settled(result, want)
    }

    fn node(&mut self, expr: &Expr, want: Want) -> Expr {
        match expr.kind() {
            ExprKind::Literal(_) => expr.clone(),
            ExprKind::Variable(variable) => match self.values.get(variable).cloned() {
                Some(value) if matches!(value.kind(), ExprKind::Variable(_) | ExprKind::Literal(_)) => {
                    self.narrowed(value)
                }
                Some(value) => self.expr(&value, want),
                None => self.narrowed(variable.expr()),
            },
            ExprKind::Let(variable, value, body) => {
                let value = self.value(value);
                self.bound(variable, value, body, want)
            }
            ExprKind::If(test, yes, no) => {
                let test = self.value(test);
                self.branch(test, want, |simplifier, is_yes| {
                    simplifier.expr(if is_yes { yes } else { no }, want)
                })
            }
            ExprKind::Loop(kind, source, variable, body) => {
                let source = self.value(source);
                match kind {
                    Loop::Exists | Loop::ForAll => self.quantifier(*kind, source, variable, body, want),
                    _ => self.looped(*kind, source, variable, body),
                }
            }
            ExprKind::Iterate { source, element, accumulator, initial, body } => {
                let (source, initial, fresh) = (
                    self.value(source),
                    self.value(initial),
                    Variable::fresh(accumulator.name.clone(), accumulator.ty.clone()),
                );
                let (element, body) = self.given(accumulator, fresh.expr(), |simplifier| {
                    simplifier.enter(&source, element, |simplifier| simplifier.value(body))
                });
                Expr::new(
                    ExprKind::Iterate { source, element, accumulator: fresh, initial, body },
                    expr.ty().clone(),
                )
            }
            ExprKind::Call(def, arguments) => self.call(*def, arguments, want),
            ExprKind::Op(op @ (Op::And | Op::Or | Op::Implies | Op::Not | Op::Holds), operands) => {
                self.connective(*op, operands, want)
            }
            ExprKind::Op(Op::Equal, sides)
                if want == Want::Is(true)
                    && sides[1] == Expr::boolean(true)
                    && *sides[0].ty() == Type::Boolean =>
            {
                self.expr(&sides[0], want)
            }
            _ => {
                let operands = expr.children().map(|operand| self.value(operand)).collect();
                self.strict(expr, operands, want)
            }
        }
    }

    /// Builds something in which a variable stands for a value of the output.
    fn given<T>(&mut self, variable: &Variable, value: Expr, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.values.insert(variable.clone(), value);
        let built = build(self);
        match outer {
            Some(outer) => self.values.insert(variable.clone(), outer),
            None => self.values.remove(variable),
        };
        built
    }

    /// Builds something in which a variable stands for a fresh one, an element of a collection.
    fn enter<T>(
        &mut self,
        source: &Expr,
        variable: &Variable,
        build: impl FnOnce(&mut Self) -> T,
    ) -> (Variable, T) {
        let element =
            Some(source.ty().element()).filter(|ty| *ty != Type::Any).unwrap_or_else(|| variable.ty.clone());
        let (fresh, facts) = (Variable::fresh(variable.name.clone(), element), self.facts(source).element());
        self.variables.insert(fresh.clone(), facts);
        let outer = self.known.len();
        self.assume_element(source, &fresh);
        let built = self.given(variable, fresh.expr(), build);
        self.known.truncate(outer);
        (fresh, built)
    }

    /// `let`, with a value that has been simplified.
    fn bound(&mut self, variable: &Variable, value: Expr, body: &Expr, want: Want) -> Expr {
        if let ExprKind::If(test, yes, no) = value.kind()
            && shapes::is_tagged(&value)
            && self.is_total(test)
        {
            return self.branch(test.clone(), want, |simplifier, is_yes| {
                simplifier.bound(variable, if is_yes { yes } else { no }.clone(), body, want)
            });
        }
        let uses = |body: &Expr, variable: &Variable| {
            body.nodes()
                .filter(|node| matches!(node.kind(), ExprKind::Variable(found) if found == variable))
                .count()
        };
        let is_plain = matches!(body.ty(), Type::Boolean | Type::Integer | Type::Real | Type::String);
        if !is_plain
            || value.nodes().count() <= 12
            || value.nodes().any(|node| matches!(node.kind(), ExprKind::Tuple(_)))
            || uses(body, variable) <= 1
        {
            return self.given(variable, value, |simplifier| simplifier.expr(body, want));
        }
        let (fresh, facts) = (Variable::fresh(variable.name.clone(), value.ty().clone()), self.facts(&value));
        self.variables.insert(fresh.clone(), facts);
        let body = self.given(variable, fresh.expr(), |simplifier| simplifier.expr(body, want));
        if uses(&body, &fresh) > 1 {
            Expr::let_in(fresh, value, body)
        } else {
            self.given(&fresh, value, |simplifier| simplifier.expr(&body, want))
        }
    }

    fn call(&mut self, id: DefId, arguments: &[Expr], want: Want) -> Expr {
        let (def, arguments): (_, Vec<Expr>) =
            (&self.query.defs[id], arguments.iter().map(|argument| self.value(argument)).collect());
        let is_users = def.place.position.line > 0
            && def.body.nodes().nth(INLINED).is_some()
            && !arguments.iter().any(shapes::is_tagged);
        if self.recursive[id.index()] || is_users || matches!(def.body.kind(), ExprKind::Native(..)) {
            return self.query.defs.call(id, arguments);
        }
        // The arguments are of the output, so no parameter is free in them.
        let refusals = def.parameters.iter().enumerate().map(|(index, each)| {
            each.expr().then(if index == 0 && def.has_receiver { Op::IsUndefined } else { Op::IsInvalid })
        });
        let body = Expr::if_else(Expr::any(refusals), Expr::invalid(), def.body.clone());
        let inlined = def
            .parameters
            .iter()
            .zip(arguments)
            .rev()
            .fold(body, |body, (parameter, argument)| Expr::let_in(parameter.clone(), argument, body));
        self.expr(&inlined, want)
    }
}
