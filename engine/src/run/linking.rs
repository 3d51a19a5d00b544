//! The third phase: writes the logs into the target, joins opposites, and checks what must hold.

use super::binding::{Log, Write, Written};
use super::layout::Layout;
use crate::FailureKind;
use backchain_model::{FeatureId, Model, ObjId, Schema, Slot};
use hashbrown::HashSet;

/// A list shorter than this is searched for a duplicate, and a longer one is hashed.
const SHORT: usize = 16;

/// A write that the target cannot take.
pub(super) struct Refusal {
    pub owner: ObjId,
    pub site: Option<u32>,
    pub kind: FailureKind,
    pub message: String,
}

/// What linking needs to know of a feature, close at hand.
#[derive(Clone, Copy)]
struct End {
    upper: usize,
    is_distinct: bool,
    containment: bool,
    is_container: bool,
    opposite: Option<FeatureId>,
    class: Option<backchain_model::ClassId>,
}

pub(super) struct Linker<'a> {
    pub model: Model,
    pub schema: &'a Schema,
    pub layout: &'a Layout,
    /// By site: its feature, and the opposite of that.
    ends: Vec<[End; 2]>,
    /// In a refining step, the links wait here until the old ones have made room.
    pub held: Option<Vec<Write>>,
    /// The links whose other end is yet to be written.
    halves: Vec<(ObjId, u32, ObjId)>,
    pub unresolved: Vec<(ObjId, u32, ObjId)>,
    /// The attributes that have lost their old values, and those that have been given one.
    cleared: HashSet<(ObjId, FeatureId)>,
    given: HashSet<(ObjId, FeatureId)>,
    /// The long lists, and their elements.
    long: HashSet<(ObjId, FeatureId)>,
    links: HashSet<(ObjId, FeatureId, ObjId)>,
    values: HashSet<(ObjId, FeatureId, String)>,
}

impl<'a> Linker<'a> {
    pub fn new(model: Model, schema: &'a Schema, layout: &'a Layout, refining: bool) -> Self {
        let end = |id: FeatureId| End {
            upper: schema[id].upper.map_or(usize::MAX, |upper| upper as usize),
            is_distinct: schema.is_distinct(id),
            containment: schema[id].containment,
            is_container: schema.is_container_end(id),
            opposite: schema[id].opposite,
            class: schema[id].target(),
        };
        Linker {
            model,
            schema,
            layout,
            ends: layout
                .sites
                .iter()
                .map(|site| [site.feature, schema[site.feature].opposite.unwrap_or(site.feature)].map(end))
                .collect(),
            held: refining.then(Vec::new),
            halves: Vec::new(),
            unresolved: Vec::new(),
            cleared: HashSet::new(),
            given: HashSet::new(),
            long: HashSet::new(),
            links: HashSet::new(),
            values: HashSet::new(),
        }
    }

    pub fn apply(&mut self, log: Log) -> Result<(), Refusal> {
        for class in log.created {
            self.model.raw_add(class).map_err(|cause| Refusal {
                owner: ObjId(0),
                site: None,
                kind: FailureKind::Resource,
                message: cause.to_string(),
            })?;
        }
        let buffer = (!log.text.is_empty()).then(|| self.model.raw_adopt(log.text));
        for write in log.writes {
            let (Write { owner, value, .. }, site) = (write, &self.layout.sites[write.site as usize]);
            let slot = match (value, &mut self.held, buffer) {
                (Written::Object(_), Some(held), _) => Err(held.push(write)),
                (Written::Object(target), None, _) => Err(self.link(owner, write.site, target)?),
                (Written::Bound, Some(held), _) if self.ends[write.site as usize][0].class.is_some() => {
                    Err(held.push(write))
                }
                (Written::Bound, ..) if site.is_simple || self.cleared.insert((owner, site.feature)) => {
                    Err(self.model.raw_unset(owner, site.feature))
                }
                (Written::Bound, ..) => Err(()),
                (Written::Unresolved(source), ..) => Err(self.unresolved.push((owner, write.site, source))),
                (Written::Text(start, end), _, Some(buffer)) => {
                    let span = self.model.raw_span(buffer, start as usize..end as usize);
                    if site.is_simple {
                        self.model.raw_set_span(owner, site.feature, span);
                    } else {
                        self.add_value(write, Slot::String(&self.model.raw_text(span).to_owned()))?;
                    }
                    Err(())
                }
                (Written::Text(..), ..) => Ok(Slot::String("")),
                (Written::Boolean(value), ..) => Ok(Slot::Boolean(value)),
                (Written::Integer(value), ..) => Ok(Slot::Integer(value)),
                (Written::Real(value), ..) => Ok(Slot::Real(value)),
                (Written::Literal(position), ..) => Ok(Slot::Enum(position)),
            };
            match slot {
                Ok(slot) if site.is_simple => self.model.raw_set(owner, site.feature, slot),
                Ok(slot) => self.add_value(write, slot)?,
                Err(()) => {}
            }
        }
        Ok(())
    }

    /// Gives a value to an attribute that may have others.
    fn add_value(&mut self, Write { owner, site, .. }: Write, value: Slot<'_>) -> Result<(), Refusal> {
        let (feature, end) = (self.layout.sites[site as usize].feature, self.ends[site as usize][0]);
        if end.upper == 1 && self.given.insert((owner, feature)) {
            self.model.raw_set(owner, feature, value);
            return Ok(());
        }
        let mut list = self.model.list(owner, feature);
        let len = list.len();
        let key = |value| {
            (
                owner,
                feature,
                self.schema
                    .spell(
                        &self.schema[feature].ty,
                        if value == Slot::Real(0.0) { Slot::Real(0.0) } else { value },
                    )
                    .into_owned(),
            )
        };
        if end.is_distinct && len >= SHORT && self.long.insert((owner, feature)) {
            self.values.extend(list.clone().map(key));
        }
        if end.is_distinct
            && if len < SHORT { list.any(|held| held == value) } else { !self.values.insert(key(value)) }
        {
            return Ok(());
        } else if len >= end.upper {
            return Err(self.too_many(owner, site, feature, ""));
        }
        self.model.raw_push(owner, feature, value);
        Ok(())
    }

    #[cold]
    fn too_many(&self, owner: ObjId, site: u32, feature: FeatureId, why: &str) -> Refusal {
        let upper = self.schema[feature].upper.unwrap_or_default();
        let message = format!(
            "`{}` would have more than {upper} value{}{why}",
            self.schema.qualified_name(feature),
            if upper == 1 { "" } else { "s" }
        );
        Refusal { owner, site: Some(site), kind: FailureKind::TooManyValues, message }
    }

    /// Writes the end of a link that was bound.
    #[inline]
    pub fn link(&mut self, owner: ObjId, site: u32, target: ObjId) -> Result<(), Refusal> {
        let (feature, end) = (self.layout.sites[site as usize].feature, self.ends[site as usize][0]);
        let class = self.model.class_of(target);
        if end.class.is_some_and(|wanted| wanted != class && !self.schema.conforms(class, wanted)) {
            let message = format!(
                "a `{}` does not fit `{}`, of type `{}`",
                self.schema[class].name,
                self.schema[feature].name,
                self.schema.type_name(&self.schema[feature].ty)
            );
            return Err(Refusal { owner, site: Some(site), kind: FailureKind::Misfit, message });
        }
        if end.opposite.is_some() && !end.containment {
            self.halves.push((owner, site, target));
        }
        if end.is_container { Ok(()) } else { self.add_target(owner, feature, end, target, (owner, site)) }
    }

    /// Adds an object to one end. `cause` is the owner and the site of the binding that asks for it.
    #[inline]
    fn add_target(
        &mut self,
        owner: ObjId,
        feature: FeatureId,
        end: End,
        target: ObjId,
        cause: (ObjId, u32),
    ) -> Result<(), Refusal> {
        let list = if end.containment && end.upper == usize::MAX {
            &[]
        } else {
            self.model.references(owner, feature)
        };
        if end.containment {
            match self.model.container(target).zip(self.model.containing_feature(target)) {
                Some(holder) if holder == (owner, feature) => return Ok(()),
                Some((_, other)) => return Err(self.two_containers(target, [other, feature], cause)),
                None => {}
            }
        } else if end.is_distinct {
            if list.len() >= SHORT && self.long.insert((owner, feature)) {
                self.links.extend(list.iter().map(|&held| (owner, feature, held)));
            }
            if if list.len() < SHORT {
                list.contains(&target)
            } else {
                !self.links.insert((owner, feature, target))
            } {
                return Ok(());
            }
        }
        if list.len() >= end.upper {
            let is_own = self.layout.sites[cause.1 as usize].feature == feature && cause.0 == owner;
            return Err(self.too_many(
                cause.0,
                cause.1,
                feature,
                if is_own { "" } else { ", with what its opposite is bound to: the two ends disagree" },
            ));
        }
        self.model.raw_push_reference(owner, feature, target);
        if end.containment {
            self.model.raw_set_container(target, owner, feature);
        }
        Ok(())
    }

    #[cold]
    fn two_containers(&self, child: ObjId, features: [FeatureId; 2], (owner, site): (ObjId, u32)) -> Refusal {
        let ([first, second], class) = (
            features.map(|feature| self.schema.qualified_name(feature)),
            &self.schema[self.model.class_of(child)].name,
        );
        let label =
            self.model.label(child).map_or(String::new(), |label| format!(" '{}'", label.escape_debug()));
        Refusal {
            owner,
            site: Some(site),
            kind: FailureKind::TwoContainers,
            message: format!("the {class}{label} would have two containers, by `{first}` and by `{second}`"),
        }
    }

    /// Writes the other ends. `rank` gives the order of creation.
    pub fn finish(&mut self, rank: impl Fn(ObjId) -> u32) -> Result<(), Refusal> {
        let mut halves = std::mem::take(&mut self.halves);
        halves.sort_by_key(|(owner, ..)| rank(*owner));
        for (owner, site, target) in halves {
            let [end, other] = self.ends[site as usize];
            let opposite = end.opposite.unwrap_or(self.layout.sites[site as usize].feature);
            let fits = self.schema.has_feature(self.model.class_of(target), opposite)
                && other.class.is_none_or(|wanted| self.schema.conforms(self.model.class_of(owner), wanted));
            if !fits {
                return Err(Refusal {
                    owner,
                    site: Some(site),
                    kind: FailureKind::Misfit,
                    message: format!(
                        "the link does not fit the opposite end, `{}`",
                        self.schema.qualified_name(opposite)
                    ),
                });
            }
            self.add_target(target, opposite, other, owner, (owner, site))?;
        }
        self.layout.may_have_cycles.then(|| self.cycle()).flatten().map_or(Ok(()), Err)
    }

    fn cycle(&self) -> Option<Refusal> {
        // Each object is marked with the first one whose walk up the tree passed it.
        let mut marks = vec![u32::MAX; self.model.len()];
        let owner = self.model.objects().find_map(|start| {
            let met = self.model.lineage(start).find(|above| {
                marks[above.index()] != u32::MAX
                    || std::mem::replace(&mut marks[above.index()], start.0) != u32::MAX
            })?;
            (marks[met.index()] == start.0).then_some(met)
        })?;
        let feature = self.model.containing_feature(owner)?;
        let message = format!(
            "a `{}` would contain itself, by `{}`",
            self.schema[self.model.class_of(owner)].name,
            self.schema.qualified_name(feature)
        );
        Some(Refusal { owner, site: None, kind: FailureKind::ContainmentCycle, message })
    }
}
