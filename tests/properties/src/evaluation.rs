//! Evaluates expressions by walking them. `None` stands for `invalid`.

use crate::operations::{apply, collection, distinct, has, map};
use crate::running::Run;
use backchain_engine::Value;
use backchain_lang::core::{
    DefId, Definitions, Expr, ExprKind, Item, Kind, Loop, Op, Query, Side, Type, Variable, deeper,
};
use backchain_model::{ClassId, Model, ObjId, Schema};

/// The evaluation was given up, since it takes too long to do naively.
#[derive(Debug)]
pub struct TooLong;

pub(crate) struct Naive<'a> {
    pub model: &'a Model,
    pub schemas: [&'a Schema; 2],
    defs: &'a Definitions,
    pub scope: Vec<(Variable, Option<Value>)>,
    cached: Vec<(DefId, Vec<Value>, Option<Value>)>,
    pub run: Option<Run<'a>>,
    /// The work that is left: one for each node, and for each element of its value.
    pub fuel: isize,
    /// What takes the place of a value that is not of its node's static type, if those are checked.
    stand_in: Option<Value>,
    has_met_wrong_type: bool,
}

/// The value of a query on one model.
pub fn evaluate(query: &Query, model: &Model) -> Result<Value, TooLong> {
    let mut naive = Naive::new(model, &query.source, &query.defs);
    let value = naive.value(&query.body).unwrap_or(Value::Invalid);
    if naive.fuel < 0 { Err(TooLong) } else { Ok(value) }
}

/// The values of an expression, given that of one variable, with `invalid` and then `null` in place of
/// each value that is not of its node's static type. None if there is no such value.
pub fn evaluate_distrusting(
    query: &Query,
    model: &Model,
    given: (&Variable, &Value),
    expr: &Expr,
) -> Vec<Value> {
    let with = |stand_in| {
        let mut naive = Naive { stand_in: Some(stand_in), ..Naive::new(model, &query.source, &query.defs) };
        let value = naive.under([(given.0.clone(), Some(given.1.clone()))], expr);
        naive.has_met_wrong_type.then(|| value.unwrap_or(Value::Invalid))
    };
    [Value::Invalid, Value::Null].into_iter().map_while(with).collect()
}

/// `and` if `decisive` is `false`, and `or` if it is `true`. It takes no operand after a decisive one.
fn junction(decisive: bool, operands: impl Iterator<Item = Option<Value>>) -> Option<Value> {
    let mut result = Some(Value::Boolean(!decisive));
    for operand in operands {
        result = match operand {
            Some(Value::Boolean(value)) if value == decisive => return operand,
            Some(Value::Boolean(_)) => result,
            Some(Value::Null) => result.and(operand),
            _ => None,
        };
    }
    result
}

impl<'a> Naive<'a> {
    pub fn new(model: &'a Model, target: &'a Schema, defs: &'a Definitions) -> Self {
        Naive {
            model,
            schemas: [model.schema(), target],
            defs,
            scope: Vec::new(),
            cached: Vec::new(),
            run: None,
            fuel: 3_000_000,
            stand_in: None,
            has_met_wrong_type: false,
        }
    }

    pub fn value(&mut self, expr: &Expr) -> Option<Value> {
        let value = (self.fuel >= 0).then(|| deeper(|| self.node(expr)))?;
        self.fuel -= 1 + value.as_ref().map_or(0, |value| value.elements().len() as isize);
        let is_wrong = |ty: &Type| {
            value.as_ref().is_some_and(|value| *value != Value::Invalid && !self.is(value, ty, false))
        };
        let declared = if let ExprKind::Variable(variable) = expr.kind() { &variable.ty } else { &Type::Any };
        let is_replaced = self.stand_in.is_some() && (is_wrong(expr.ty()) || is_wrong(declared));
        self.has_met_wrong_type |= is_replaced;
        if is_replaced { self.stand_in.clone() } else { value }.filter(|value| *value != Value::Invalid)
    }

    pub fn under(
        &mut self,
        bound: impl IntoIterator<Item = (Variable, Option<Value>)>,
        body: &Expr,
    ) -> Option<Value> {
        let outer = self.scope.len();
        self.scope.extend(bound);
        let value = self.value(body);
        self.scope.truncate(outer);
        value
    }

    pub fn elements(&mut self, source: &Expr) -> Option<(Kind, Vec<Value>)> {
        if let Value::Collection(kind, elements) = self.value(source)? {
            Some((kind, elements))
        } else {
            None
        }
    }

    fn node(&mut self, expr: &Expr) -> Option<Value> {
        match expr.kind() {
            ExprKind::Literal(literal) => Some(literal.into()),
            ExprKind::Variable(variable) => self.scope.iter().rfind(|(each, _)| each == variable)?.1.clone(),
            ExprKind::Let(variable, value, body) => {
                let value = self.value(value);
                self.under([(variable.clone(), value)], body)
            }
            ExprKind::If(test, yes, no) => {
                let Value::Boolean(test) = self.value(test)? else { return None };
                self.value(if test { yes } else { no })
            }
            ExprKind::Op(op @ (Op::And | Op::Or), operands) => {
                junction(*op == Op::Or, operands.iter().map(|each| self.value(each)))
            }
            ExprKind::Op(Op::Implies, sides) => {
                self.value(&sides[0].clone().then(Op::Not).with(Op::Or, sides[1].clone()))
            }
            ExprKind::Op(op, operands) if !op.is_strict() => {
                Some(Value::Boolean(match (op, self.value(&operands[0])) {
                    (Op::Holds, value) => value == Some(Value::Boolean(true)),
                    (Op::IsUndefined, Some(Value::Null)) => true,
                    (_, value) => value.is_none(),
                }))
            }
            ExprKind::Loop(kind, source, variable, body) => self.looped(*kind, source, variable, body),
            ExprKind::Iterate { source, element, accumulator, initial, body } => {
                let (elements, initial) = (self.elements(source)?.1, self.value(initial));
                let turn = |so_far, each| {
                    self.under([(element.clone(), Some(each)), (accumulator.clone(), so_far)], body)
                };
                elements.into_iter().fold(initial, turn)
            }
            _ => {
                let operands =
                    expr.children().map(|operand| self.value(operand)).collect::<Option<Vec<_>>>()?;
                self.strict(expr, operands)
            }
        }
    }

    fn looped(&mut self, kind: Loop, source: &Expr, variable: &Variable, body: &Expr) -> Option<Value> {
        let (from, elements) = self.elements(source)?;
        let mut on = |element: &Value| self.under([(variable.clone(), Some(element.clone()))], body);
        Some(match kind {
            Loop::Exists | Loop::ForAll => junction(kind == Loop::Exists, elements.iter().map(on))?,
            Loop::Select => {
                let mut test =
                    |element: &Value| if let Value::Boolean(test) = on(element)? { Some(test) } else { None };
                let kept = elements.iter().map(|element| Some(test(element)?.then(|| element.clone())));
                Value::Collection(from, kept.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
            }
            Loop::Map => Value::Collection(
                Kind::new(from.is_ordered(), false),
                elements.iter().map(on).collect::<Option<_>>()?,
            ),
            Loop::IsUnique => Value::Boolean(
                distinct(elements.iter().map(on).collect::<Option<Vec<_>>>()?).len() == elements.len(),
            ),
            Loop::SortedBy => {
                let keys = elements.iter().map(on).collect::<Option<Vec<_>>>()?;
                let is_less = |a: &Value, b: &Value| {
                    apply(Op::Less, &[a.clone(), b.clone()]).filter(|less| *less != Value::Invalid)
                };
                keys.iter().try_for_each(|key| is_less(key, &keys[0]).map(drop))?;
                let mut pairs: Vec<(Value, Value)> = keys.into_iter().zip(elements).collect();
                let is_less = |a, b| is_less(a, b).is_some_and(|less| less.is_true());
                let mut order: Vec<usize> = (0..pairs.len()).collect();
                order.sort_by(|&a, &b| {
                    is_less(&pairs[b].0, &pairs[a].0).cmp(&is_less(&pairs[a].0, &pairs[b].0))
                });
                let sorted = order.into_iter().map(|at| std::mem::replace(&mut pairs[at].1, Value::Null));
                Value::Collection(Kind::new(true, from.is_unique()), sorted.collect())
            }
            Loop::Closure => {
                let (mut found, mut pending) = (Vec::new(), Vec::from_iter(elements.into_iter().rev()));
                while let Some(next) = pending.pop() {
                    if next != Value::Null && !has(&found, &next) {
                        pending
                            .extend(apply(Op::ToCollection, &[on(&next)?])?.elements().iter().rev().cloned());
                        found.push(next);
                    }
                }
                Value::Collection(Kind::new(from.is_ordered(), true), found)
            }
        })
    }

    fn strict(&mut self, expr: &Expr, operands: Vec<Value>) -> Option<Value> {
        let model = self.model;
        let objects = |kind, all: &[ObjId]| {
            Value::Collection(kind, all.iter().map(|&each| Value::Object(Side::Source, each)).collect())
        };
        Some(match (expr.kind(), &operands[..]) {
            (ExprKind::Collection(kind, items), _) => {
                let (mut operands, mut elements) = (operands.into_iter(), Vec::new());
                for item in items {
                    match (item, operands.next()?) {
                        (Item::One(_), element) => elements.push(element),
                        (_, Value::Integer(low)) if let Value::Integer(high) = operands.next()? => {
                            elements.extend((low..=high).map(Value::Integer))
                        }
                        _ => return None,
                    }
                }
                collection(*kind, elements)
            }
            (ExprKind::Tuple(parts), _) => {
                let mut parts: Vec<_> = parts.iter().map(|(name, _)| name.clone()).zip(operands).collect();
                parts.sort_by(|a, b| a.0.cmp(&b.0));
                Value::Tuple(parts)
            }
            (ExprKind::Map(_), _) => {
                map(operands.chunks(2).map(|entry| (entry[0].clone(), entry[1].clone())))
            }
            (ExprKind::Part(_, name), [Value::Tuple(parts)]) => {
                parts.iter().find(|(part, _)| part == name)?.1.clone()
            }
            (ExprKind::Get(_, _, feature), &[Value::Object(Side::Source, object)])
                if model.schema().has_feature(model.class_of(object), *feature) =>
            {
                let values = crate::values(model, object, *feature);
                match Type::of_feature(model.schema(), Side::Source, *feature).kind() {
                    Some(kind) => Value::Collection(kind, values),
                    None => values.into_iter().next().unwrap_or(Value::Null),
                }
            }
            (ExprKind::AllInstances(_, class), _) => {
                let mut all = model.document_order().to_vec();
                all.retain(|&object| {
                    class.is_none_or(|class| model.schema().conforms(model.class_of(object), class))
                });
                objects(Kind::Set, &all)
            }
            (ExprKind::Is(_, test), [Value::Null]) => test.null_is_false.then_some(Value::Boolean(false))?,
            (ExprKind::Is(_, test), [value]) => Value::Boolean(self.is(value, &test.ty, test.exact)),
            (ExprKind::Cast(_, ty), [value]) => self.is(value, ty, false).then(|| value.clone())?,
            (ExprKind::InModel(_, index), &[Value::Object(Side::Source, object)]) => {
                Value::Boolean(model.document_of(object) == *index)
            }
            (ExprKind::Op(Op::Container, _), &[Value::Object(Side::Source, object)]) => model
                .container(object)
                .map_or(Value::Null, |container| Value::Object(Side::Source, container)),
            (ExprKind::Op(Op::Contents, _), &[Value::Object(Side::Source, object)]) => {
                objects(Kind::OrderedSet, &Vec::from_iter(model.contents(object)))
            }
            (ExprKind::Op(op @ (Op::ToString | Op::TypeName), _), [value]) => {
                match (value, self.named(value)) {
                    (Value::Object(..), Value::Enum(name)) => Value::String(name.to_string()),
                    (_, named) => apply(*op, &[named])?,
                }
            }
            (ExprKind::Op(op, _), _) => apply(*op, &operands)?,
            (ExprKind::Call(id, _), _) => self.call(*id, operands)?,
            _ => self.traced(expr, operands)?,
        })
    }

    fn call(&mut self, id: DefId, arguments: Vec<Value>) -> Option<Value> {
        let def = &self.defs[id];
        if def.has_receiver && arguments[0] == Value::Null {
            return None;
        } else if let Some((.., value)) =
            self.cached.iter().find(|(other, given, _)| *other == id && *given == arguments)
        {
            return value.clone();
        }
        let value =
            self.under(def.parameters.iter().cloned().zip(arguments.iter().cloned().map(Some)), &def.body);
        self.cached.extend(def.cached.then(|| (id, arguments, value.clone())));
        value
    }

    pub fn class_of(&self, side: Side, object: ObjId) -> ClassId {
        match self.run.as_ref().filter(|_| side == Side::Target) {
            Some(run) => run.objects[object.index()].class,
            None => self.model.class_of(object),
        }
    }

    /// A value with the name of its class in place of each object.
    fn named(&self, value: &Value) -> Value {
        match value {
            Value::Object(side, object) => {
                Value::Enum(self.schemas[*side as usize][self.class_of(*side, *object)].name.clone())
            }
            Value::Collection(kind, all) => {
                Value::Collection(*kind, all.iter().map(|each| self.named(each)).collect())
            }
            Value::Tuple(parts) => {
                Value::Tuple(parts.iter().map(|(name, part)| (name.clone(), self.named(part))).collect())
            }
            Value::Map(entries) => {
                Value::Map(entries.iter().map(|(key, value)| (self.named(key), self.named(value))).collect())
            }
            plain => plain.clone(),
        }
    }

    /// Whether a value is `null` or of a type.
    pub fn is(&self, value: &Value, ty: &Type, exact: bool) -> bool {
        match (value, ty) {
            (Value::Null, _) => true,
            (_, Type::Any) | (Value::Integer(_), Type::Real) => !exact,
            (Value::Object(side, object), Type::Object(wanted, class)) if side == wanted => {
                let (own, schema) = (self.class_of(*side, *object), self.schemas[*side as usize]);
                Some(own) == *class || !exact && class.is_none_or(|class| schema.conforms(own, class))
            }
            (Value::Enum(literal), Type::Enum(name)) => {
                let mut enums = self.schemas.iter().flat_map(|schema| schema.enums().map(|id| &schema[id]));
                name.as_ref().is_none_or(|name| {
                    enums.any(|each| each.name == *name && each.literal_named(literal).is_some())
                })
            }
            (Value::Collection(kind, all), Type::Collection(wanted, element)) => {
                wanted.map_or(!exact, |wanted| wanted == *kind)
                    && all.iter().all(|each| self.is(each, element, false))
            }
            (Value::Tuple(parts), Type::Tuple(types)) => {
                parts.len() == types.len()
                    && parts
                        .iter()
                        .zip(&**types)
                        .all(|(part, ty)| part.0 == ty.0 && self.is(&part.1, &ty.1, false))
            }
            (Value::Map(entries), Type::Map(key, value)) => {
                entries.iter().all(|entry| self.is(&entry.0, key, false) && self.is(&entry.1, value, false))
            }
            _ => value.literal().is_some_and(|literal| Expr::from(literal).ty() == ty),
        }
    }
}
