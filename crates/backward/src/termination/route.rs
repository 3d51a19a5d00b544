//! Where the objects in a value come from: which parameter, and by which links.

use backchain_lang::core::{Expr, ExprKind, Item, Loop, Op, Side, Type, Variable, deeper};
use backchain_model::FeatureId;
use std::collections::BTreeSet;

/// A route with more paths than this, or a longer path, is taken to lead anywhere.
const PATHS: usize = 64;
const LENGTH: usize = 8;

/// One link from an object to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Link {
    Feature(Side, FeatureId),
    Container(Side),
    Contents(Side),
}

pub(super) type Path = Vec<Link>;

/// How each object in a value, or in its collections, is reached from some object in a parameter: by any
/// number of the `repeated` paths, and then by one of the `last`.
#[derive(Clone, Debug)]
pub(super) struct Route {
    pub parameter: usize,
    pub repeated: BTreeSet<Path>,
    pub last: BTreeSet<Path>,
    /// Whether it follows at least one link.
    pub has_moved: bool,
    /// Whether the value is `invalid` unless the parameter holds an object.
    pub needs_object: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Origin {
    /// The value holds no object.
    Nothing,
    From(Route),
    Anywhere,
}

impl Route {
    fn along(parameter: usize, path: Path) -> Route {
        let has_moved = !path.is_empty();
        Route {
            parameter,
            repeated: BTreeSet::new(),
            last: [path].into(),
            has_moved,
            needs_object: has_moved,
        }
    }

    /// The paths that it is made of.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.repeated.iter().chain(&self.last).filter(|path| !path.is_empty())
    }

    fn bounded(self) -> Origin {
        let is_small = self.paths().count() <= PATHS && self.paths().all(|path| path.len() <= LENGTH);
        if is_small { Origin::From(self) } else { Origin::Anywhere }
    }
}

impl Origin {
    /// A parameter itself.
    pub fn parameter(index: usize) -> Origin {
        Origin::From(Route::along(index, Vec::new()))
    }

    /// That of a value that holds the objects of either of two.
    fn or(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Nothing, other) | (other, Origin::Nothing) => other.needing(false),
            (Origin::From(a), Origin::From(b)) if a.parameter == b.parameter => Route {
                parameter: a.parameter,
                repeated: &a.repeated | &b.repeated,
                last: &a.last | &b.last,
                has_moved: a.has_moved && b.has_moved,
                needs_object: a.needs_object && b.needs_object,
            }
            .bounded(),
            _ => Origin::Anywhere,
        }
    }

    /// That of what a route leads to from this.
    fn then(self, next: &Route) -> Origin {
        let Origin::From(first) = self else { return self };
        let (repeated, last) = if next.repeated.is_empty() {
            let joined = first.last.iter().flat_map(|a| next.last.iter().map(move |b| [&a[..], b].concat()));
            (first.repeated.clone(), joined.collect())
        } else {
            (first.paths().chain(&next.repeated).cloned().collect(), next.last.clone())
        };
        let (has_moved, needs_object) =
            (first.has_moved || next.has_moved, first.needs_object || next.needs_object);
        Route { parameter: first.parameter, repeated, last, has_moved, needs_object }.bounded()
    }

    fn needing(self, needs_object: bool) -> Origin {
        match self {
            Origin::From(route) => Origin::From(Route { needs_object, ..route }),
            other => other,
        }
    }

    /// The same, for a value that is `invalid` whenever an operand is, and perhaps only then.
    fn strict_in(self, operand: &Origin) -> Origin {
        let needs_object = matches!((&self, operand),
            (Origin::From(own), Origin::From(other)) if own.parameter == other.parameter && other.needs_object);
        self.needing(needs_object)
    }
}

fn may_hold_objects(ty: &Type) -> bool {
    !matches!(
        ty.innermost(),
        Type::Void | Type::Boolean | Type::Integer | Type::Real | Type::String | Type::Enum(_)
    )
}

/// Whether an operation's result has only objects of its receiver. An operation that is in neither this
/// list nor the next may give any object.
fn selects(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ToCollection
            | AsSet
            | AsOrderedSet
            | AsBag
            | AsSequence
            | Flatten
            | Reverse
            | Slice
            | At
            | First
            | Last
            | FirstOrNull
            | LastOrNull
            | Excluding
            | Subtract
            | Intersection
    )
}

/// Whether an operation's result has only objects of its operands.
fn gathers(op: Op) -> bool {
    matches!(
        op,
        Op::Union | Op::Including | Op::Append | Op::Prepend | Op::InsertAt | Op::SymmetricDifference
    )
}

/// Works out the origins of the values in the body of one helper or lazy rule.
pub(super) struct Tracer<'t> {
    /// By definition, the origin of its result.
    results: &'t [Origin],
    variables: Vec<(Variable, Origin)>,
    /// Each call and each firing that it has met, with the origins of the arguments.
    pub calls: Vec<(Expr, Vec<Origin>)>,
}

impl<'t> Tracer<'t> {
    pub fn new(results: &'t [Origin], parameters: &[Variable]) -> Self {
        let variables = parameters.iter().cloned().zip((0..).map(Origin::parameter)).collect();
        Tracer { results, variables, calls: Vec::new() }
    }

    pub fn bind(&mut self, variable: &Variable, origin: Origin) {
        self.variables.push((variable.clone(), origin));
    }

    fn under(&mut self, variable: &Variable, origin: Origin, body: &Expr) -> Origin {
        self.bind(variable, origin);
        let result = self.origin(body);
        self.variables.pop();
        result
    }

    pub fn origin(&mut self, expr: &Expr) -> Origin {
        let origin = deeper(|| self.node(expr));
        if may_hold_objects(expr.ty()) { origin } else { Origin::Nothing }
    }

    fn node(&mut self, expr: &Expr) -> Origin {
        match expr.kind() {
            ExprKind::Literal(_) => Origin::Nothing,
            ExprKind::Variable(variable) => {
                let bound = self.variables.iter().rfind(|(own, _)| own == variable);
                bound.map_or(Origin::Anywhere, |(_, origin)| origin.clone())
            }
            ExprKind::Let(variable, value, body) => {
                let value = self.origin(value);
                self.under(variable, value, body)
            }
            ExprKind::If(condition, yes, no) => {
                self.origin(condition);
                self.origin(yes).or(self.origin(no))
            }
            ExprKind::Cast(value, _) => self.origin(value),
            ExprKind::Get(object, side, feature) => {
                self.origin(object).then(&Route::along(0, vec![Link::Feature(*side, *feature)]))
            }
            ExprKind::Collection(_, items) if items.iter().all(|item| matches!(item, Item::One(_))) => {
                self.operands(expr).into_iter().reduce(Origin::or).unwrap_or(Origin::Nothing)
            }
            ExprKind::Op(op, operands) => {
                let origins = self.operands(expr);
                let first = origins[0].clone();
                match (*op, operands[0].ty()) {
                    (Op::Container, Type::Object(side, _)) => {
                        first.then(&Route::along(0, vec![Link::Container(*side)]))
                    }
                    (Op::Contents, Type::Object(side, _)) => {
                        first.then(&Route::along(0, vec![Link::Contents(*side)]))
                    }
                    _ if selects(*op) => first,
                    _ if gathers(*op) => {
                        origins.into_iter().fold(Origin::Nothing, Origin::or).strict_in(&first)
                    }
                    _ => Origin::Anywhere,
                }
            }
            ExprKind::Loop(kind, source, variable, body) => self.looped(*kind, source, variable, body),
            ExprKind::Iterate { source, element, accumulator, initial, body } => {
                let source = self.origin(source);
                self.origin(initial);
                self.bind(accumulator, Origin::Anywhere);
                self.under(element, source, body);
                self.variables.pop();
                Origin::Anywhere
            }
            ExprKind::Call(def, _) => {
                let arguments = self.operands(expr);
                let result = match &self.results[def.index()] {
                    Origin::From(route) => arguments[route.parameter].clone().then(route),
                    other => other.clone(),
                };
                self.calls.push((expr.clone(), arguments));
                result
            }
            ExprKind::Fire(..) => {
                let arguments = self.operands(expr);
                self.calls.push((expr.clone(), arguments));
                Origin::Anywhere
            }
            _ => {
                self.operands(expr);
                Origin::Anywhere
            }
        }
    }

    fn operands(&mut self, expr: &Expr) -> Vec<Origin> {
        expr.children().map(|operand| self.origin(operand)).collect()
    }

    fn looped(&mut self, kind: Loop, source: &Expr, variable: &Variable, body: &Expr) -> Origin {
        let mut elements = self.origin(source);
        if kind == Loop::Closure {
            // The body is traced from the variable, as if that were one more parameter.
            let (own, known) = (usize::MAX - self.variables.len(), self.calls.len());
            elements = match self.under(variable, Origin::parameter(own), body) {
                Origin::Nothing => elements,
                Origin::From(turn) if turn.parameter == own => elements.then(&Route {
                    repeated: turn.paths().cloned().collect(),
                    ..Route::along(0, Vec::new())
                }),
                Origin::From(_) | Origin::Anywhere => Origin::Anywhere,
            };
            self.calls.truncate(known);
        }
        let bodies = self.under(variable, elements.clone(), body);
        match kind {
            Loop::Select | Loop::SortedBy | Loop::Closure => elements,
            Loop::Map => bodies.strict_in(&elements),
            Loop::Exists | Loop::ForAll | Loop::IsUnique => Origin::Nothing,
        }
    }
}
