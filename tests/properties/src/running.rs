//! Matches and binds. `None` stands for a run that fails.

use crate::Entry;
use crate::evaluation::{Naive, TooLong};
use crate::operations::{collection, equal, leaves};
use backchain_engine::Value;
use backchain_lang::core::{
    CreationId, Expr, ExprKind, Kind, Making, Module, Owner, RuleId, RuleSet, Side, Trigger, Variable,
};
use backchain_model::{ClassId, FeatureId, Model, ObjId};
use std::collections::BTreeMap;

pub(crate) struct Object {
    pub class: ClassId,
    /// The one that it is in if it ends as a root.
    pub document: usize,
    /// Its firing, its creation, and the element and the position of a loop.
    origin: Option<(usize, usize, Vec<Value>)>,
}

#[derive(Clone)]
struct Firing {
    rule: RuleId,
    tuple: Vec<Value>,
    made: Vec<Value>,
}

pub(crate) struct Run<'a> {
    pub module: &'a Module,
    /// In a refining step, a copy has the id of its original.
    pub objects: Vec<Object>,
    firings: Vec<Firing>,
    /// What has been contributed, flattened and resolved.
    pub own: BTreeMap<(ObjId, FeatureId), Vec<Value>>,
    pub dropped: Vec<ObjId>,
    /// Whether a lazy rule has failed, which no expression can recover from.
    has_failed: bool,
}

/// The output of a step, or `None` if the run fails.
pub fn run(step: &RuleSet, input: &Model) -> Result<Option<Vec<Entry>>, TooLong> {
    let (module, mut naive) = (&step.module, Naive::new(input, &step.target.schema, &step.module.defs));
    let copy = |old| Object { class: input.class_of(old), document: input.document_of(old), origin: None };
    let objects = input.objects().filter(|_| module.refining).map(copy).collect();
    naive.run = Some(Run {
        module,
        objects,
        firings: Vec::new(),
        own: BTreeMap::new(),
        dropped: Vec::new(),
        has_failed: false,
    });
    let bound = (module.rules().filter(|(_, rule)| rule.trigger.is_matched()))
        .try_for_each(|(id, _)| naive.search(id, &mut Vec::new()))
        .and_then(|()| (0..naive.state().firings.len()).try_for_each(|firing| naive.bind(firing)));
    if naive.fuel < 0 || naive.state().objects.len() > 600 {
        return Err(TooLong);
    }
    Ok(bound.filter(|()| !naive.state().has_failed).and_then(|()| naive.link()))
}

fn given<'v>(
    variables: impl IntoIterator<Item = &'v Variable>,
    values: &[Value],
) -> Vec<(Variable, Option<Value>)> {
    variables.into_iter().cloned().zip(values.iter().cloned().map(Some)).collect()
}

impl<'a> Naive<'a> {
    fn state(&mut self) -> &mut Run<'a> {
        self.run.as_mut().expect("only rules ask for a run")
    }

    fn passes(&mut self, id: RuleId, tuple: &[Value]) -> Option<bool> {
        let rule = &self.state().module[id];
        self.under(given(&rule.variables, tuple), &rule.guard).map(|value| value.is_true())
    }

    fn search(&mut self, id: RuleId, tuple: &mut Vec<Value>) -> Option<()> {
        let module = self.state().module;
        if let Some(domain) = module[id].domains.get(tuple.len()) {
            for object in self.under(given(&module[id].variables, tuple), domain)?.elements() {
                tuple.push(object.clone());
                self.search(id, tuple)?;
                tuple.pop();
            }
        } else if self.passes(id, tuple)? {
            let claims = |rule: RuleId| module[rule].trigger == Trigger::Claiming;
            if claims(id)
                && self.state().firings.iter().any(|other| claims(other.rule) && other.tuple == *tuple)
            {
                return None;
            }
            self.state().dropped.extend(tuple[0].object().filter(|_| module[id].drops));
            self.create(id, tuple)?;
        }
        Some(())
    }

    /// Makes the objects of a firing, and gives its index.
    fn create(&mut self, id: RuleId, tuple: &[Value]) -> Option<usize> {
        let (rule, firing, mut made) = (&self.state().module[id], self.state().firings.len(), Vec::new());
        for (index, creation) in rule.creations.iter().enumerate() {
            let add = |run: &mut Run<'_>, turn| {
                run.objects.push(Object {
                    class: creation.class,
                    document: creation.model,
                    origin: Some((firing, index, turn)),
                });
                Value::Object(Side::Target, ObjId(run.objects.len() as u32 - 1))
            };
            made.push(match &creation.making {
                Making::One => add(self.state(), Vec::new()),
                Making::Keep => {
                    self.state().objects[tuple[0].object()?.index()].origin =
                        Some((firing, index, Vec::new()));
                    Value::Object(Side::Target, tuple[0].object()?)
                }
                Making::Each(each) => {
                    let Value::Collection(_, elements) =
                        self.under(given(&rule.variables, tuple), &each.of)?
                    else {
                        return None;
                    };
                    let turns = elements
                        .into_iter()
                        .zip(1..)
                        .map(|(element, position)| vec![element, Value::Integer(position)]);
                    Value::Collection(Kind::Sequence, turns.map(|turn| add(self.state(), turn)).collect())
                }
            });
        }
        self.state().firings.push(Firing { rule: id, tuple: tuple.to_vec(), made });
        self.fuel -= firing as isize;
        Some(firing)
    }

    fn bind(&mut self, firing: usize) -> Option<()> {
        let Firing { rule, tuple, made } = self.state().firings[firing].clone();
        let rule = &self.state().module[rule];
        let mut frame = given(rule.frame(), &[&tuple[..], &made].concat());
        for (local, value) in &rule.locals {
            frame.push((local.clone(), Some(self.under(frame.clone(), value)?)));
        }
        for contribution in &rule.contributions {
            let (owners, each) = match contribution.owner {
                Owner::Created(index) => (&made[index], rule.creations[index].each()),
                Owner::Matched(index) => (&tuple[index], None),
            };
            for owner in leaves(owners).iter().filter_map(Value::object) {
                let turn = self.state().objects[owner.index()].origin.clone()?.2;
                let turn = given(each.into_iter().flat_map(|each| [&each.element, &each.position]), &turn);
                let value = self.under([frame.clone(), turn].concat(), &contribution.value)?;
                let is_reference = self.schemas[1][contribution.feature].target().is_some();
                let value = if is_reference { self.resolved(&value) } else { value };
                let values = leaves(&value).into_iter().filter(|value| *value != Value::Null);
                self.state().own.entry((owner, contribution.feature)).or_default().extend(values);
            }
        }
        Some(())
    }

    fn resolved(&mut self, value: &Value) -> Value {
        match value {
            Value::Collection(kind, all) => collection(*kind, all.iter().map(|each| self.resolved(each))),
            Value::Object(Side::Source, object) => {
                let run = self.state();
                let giver = run
                    .firings
                    .iter()
                    .find(|each| run.module[each.rule].gives_default() && each.tuple[0] == *value);
                let is_copied = run.module.refining && !run.dropped.contains(object);
                giver.map_or(
                    if is_copied { Value::Object(Side::Target, *object) } else { Value::Null },
                    |giver| giver.made[0].clone(),
                )
            }
            other => other.clone(),
        }
    }

    fn fire(&mut self, id: RuleId, tuple: &[Value]) -> Option<Value> {
        let is_unique = self.state().module[id].trigger == Trigger::UniqueLazy;
        let is_same = |other: &Firing| {
            is_unique && other.rule == id && other.tuple.iter().zip(tuple).all(|(a, b)| equal(a, b))
        };
        let firing = match self.state().firings.iter().position(is_same) {
            Some(earlier) => earlier,
            None if !self.passes(id, tuple)? => return Some(Value::Null),
            None => self.create(id, tuple).and_then(|firing| self.bind(firing).map(|()| firing))?,
        };
        Some(self.state().firings[firing].made.first().cloned().unwrap_or(Value::Null))
    }

    /// The nodes that only rules have.
    pub(crate) fn traced(&mut self, expr: &Expr, operands: Vec<Value>) -> Option<Value> {
        let run = self.run.as_ref()?;
        let made_from = |creations: &[CreationId], test: &dyn Fn(&[Value]) -> bool| -> Vec<Value> {
            let firings = run.firings.iter().filter(|firing| test(&firing.tuple));
            firings
                .flat_map(|firing| {
                    creations
                        .iter()
                        .filter(|id| id.rule == firing.rule)
                        .map(|id| firing.made[id.index].clone())
                })
                .collect()
        };
        let origin = match operands.first() {
            Some(Value::Object(Side::Target, object)) => run.objects[object.index()].origin.as_ref(),
            _ => None,
        };
        let origin = origin.map(|(firing, creation, turn)| (&run.firings[*firing], *creation, turn));
        Some(match expr.kind() {
            ExprKind::Made(creations, _) => {
                made_from(creations, &|tuple| *tuple == operands).into_iter().next().unwrap_or(Value::Null)
            }
            ExprKind::Traced(creations, _) => collection(
                Kind::Sequence,
                made_from(creations, &|tuple| tuple.contains(&operands[0])).iter().flat_map(leaves),
            ),
            ExprKind::MadeBy(_, id) => Value::Boolean(
                origin.is_some_and(|(firing, index, _)| (firing.rule, index) == (id.rule, id.index)),
            ),
            ExprKind::Argument(_, index) => {
                origin.and_then(|(firing, _, turn)| firing.tuple.iter().chain(turn).nth(*index))?.clone()
            }
            ExprKind::Sibling(_, index) => origin?.0.made.get(*index)?.clone(),
            ExprKind::Resolve(_) => self.resolved(&operands[0]),
            ExprKind::Fire(rule, _) => {
                let made = self.fire(*rule, &operands);
                self.state().has_failed |= made.is_none();
                made?
            }
            _ => return None,
        })
    }
}
