//! Builds a small model for some constraints by repairs alone.
//!
//! Code that reads XML asks for a dozen particular strings in particular places, and chance finds none of them. Each repair
//! supplies one. They add up because a later repair keeps what an earlier one has set, and goes on with the same witness.

use crate::draft::Draft;
use crate::editor::Editor;
use crate::memory::Memory;
use crate::wish::{Goal, Scope, Ways, Wish, way};
use crate::{Aim, Varier};
use backchain_engine::Value;
use backchain_model::{FeatureId, Model, ObjId};
use fastrand::Rng;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The most repairs for one constraint.
const REPAIRS: usize = 48;

/// The turns of the interpreter after which a model gets no more repairs.
const WORK: u64 = 600_000;

/// How many constraints one try meets in turn, and how many of those it may fail to.
const TURNS: usize = 60;
const MISSES: usize = 2;

/// How many times the usual most objects a model may have.
const ROOM: usize = 4;

/// How many elements an iterator may ask for.
const ADDED: usize = 4;

/// A number for an object, or for a tuple that stands for one of a later model. It is larger for a newer one.
fn identity(value: &Value, draft: &Draft<'_>) -> u64 {
    match value {
        Value::Object(_, object) => draft.birth(*object) << 32,
        Value::Tuple(parts) => parts.iter().fold(0, |sum, (_, part)| sum.wrapping_add(identity(part, draft))),
        Value::String(tag) => {
            tag.bytes().fold(0u16, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into())).into()
        }
        _ => 0,
    }
}

impl Editor<'_> {
    pub fn is_steered(&self) -> bool {
        self.memory.is_some()
    }

    /// Notes that a feature has been set on purpose.
    pub fn settle(&mut self, object: ObjId, feature: FeatureId) {
        let birth = self.draft.birth(object);
        self.memory.iter_mut().for_each(|memory| _ = memory.settled.insert((birth, feature)));
    }

    pub fn is_settled(&self, object: ObjId, feature: FeatureId) -> bool {
        let own = (self.draft.birth(object), feature);
        self.memory.as_ref().is_some_and(|memory| !memory.is_rash && memory.settled.contains(&own))
    }

    /// Whether a feature of an object, or of one inside it, is settled.
    pub fn holds_settled(&self, top: ObjId) -> bool {
        let is_used = |object: ObjId| {
            let features = &self.blueprint.profile(self.draft.model.class_of(object)).features;
            features.iter().any(|&feature| self.is_settled(object, feature))
        };
        self.is_steered() && self.draft.model.subtrees(&[top]).into_iter().any(is_used)
    }

    /// The ways to a witness of an iterator: one of some goals, each about an element, or else the goal of a further element.
    pub fn witness_among(&mut self, iterator: &Goal, mut goals: Vec<(Value, Goal)>, more: Goal) -> Ways {
        let mut hasher = DefaultHasher::new();
        let planned = iterator.scope.aim.planned(&iterator.expr);
        (iterator.expr.address(), format!("{:?}", iterator.scope.values(&planned))).hash(&mut hasher);
        let (key, draft, Some(memory)) = (hasher.finish(), &self.draft, &mut self.memory) else {
            return Vec::new();
        };
        let known_as = |element: &Value| {
            Some(identity(element, draft)).filter(|_| matches!(element, Value::Object(..) | Value::Tuple(_)))
        };
        goals.retain(|(element, _)| {
            known_as(element).is_none_or(|own| !memory.hopeless.contains(&(key, own)))
        });
        let former = memory.witnesses.get(&key).copied();
        let Some((element, goal)) =
            goals.into_iter().max_by_key(|(element, _)| (known_as(element) == former, known_as(element)))
        else {
            // Where further elements are of no use either, an iterator around this one must take another witness.
            let added = memory.added.entry(key).or_default();
            *added += 1;
            return Vec::from_iter((*added <= ADDED || planned.variables.is_empty()).then(|| way(1.0, more)));
        };
        let candidate = known_as(&element).map(|own| (key, own));
        memory.witnesses.extend(candidate);
        let goal = way(1.0, Goal { candidate, ..goal });
        // Once this one proves hopeless, the others get their turn.
        let again = candidate.map(|_| way(1e-6, Goal { candidate: None, ..iterator.clone() }));
        [goal, again.unwrap_or_else(|| way(0.02, more))].into()
    }
}

/// A valid model that is being steered.
pub struct Steering<'v> {
    editor: Editor<'v>,
    /// The most repairs for one constraint.
    repairs: usize,
}

impl Varier {
    /// Starts from a valid model. The limits on repairs are so many `times` the least.
    pub fn steering(&self, start: Model, times: usize, rng: &mut Rng) -> Steering<'_> {
        let mut editor = self.editor(start, rng);
        editor.caps.iter_mut().for_each(|(_, most)| *most = self.objects.saturating_mul(ROOM).max(*most));
        (editor.memory, editor.budget) = (Some(Memory::default()), WORK * times as u64);
        Steering { editor, repairs: REPAIRS * times }
    }

    /// A valid model that meets all of some constraints, if one try from nothing gives one. The last is what is wanted, and each
    /// may rely on those before it.
    pub fn steered(
        &self,
        aims: &[Aim],
        times: usize,
        rng: &mut Rng,
        must_stop: &dyn Fn() -> bool,
    ) -> Option<Model> {
        let (mut steering, mut misses) = (self.steering(self.empty(), times, rng), 0);
        let wanted = aims.last()?;
        steering.meet(wanted).then(|| steering.tidy(wanted))?;
        for _ in (0..TURNS).take_while(|_| !must_stop()) {
            let Some(open) = [wanted].into_iter().chain(aims).find(|aim| !steering.meets(aim)) else {
                return Some(steering.model());
            };
            if !steering.meet(open) {
                misses += 1;
                (misses <= MISSES).then(|| steering.disturb(open))?;
            }
        }
        None
    }
}

impl Aim {
    pub(crate) fn goal(&self) -> Goal {
        Goal::new(&self.query().body, &Scope::of(self), Wish::truth(true))
    }
}

impl Steering<'_> {
    /// Whether the model meets a constraint.
    pub fn meets(&self, aim: &Aim) -> bool {
        self.editor.value(&aim.query().body, &Scope::of(aim)).is_true()
    }

    /// Makes the model meet a constraint, or else leaves it as it is and says so. Others that it met may break.
    pub fn meet(&mut self, aim: &Aim) -> bool {
        self.editor.transaction(self.repairs, Some(&aim.goal()), |_| Some(())).is_some()
    }

    /// Deletes the objects that a constraint can do without, which false starts have left, and renews the limit of work.
    pub fn tidy(&mut self, aim: &Aim) {
        let (editor, goal) = (&mut self.editor, aim.goal());
        for object in editor.draft.extent(None).to_vec().into_iter().rev() {
            if editor.draft.birth(object) > 0 {
                editor.transaction(0, Some(&goal), |editor| editor.draft.delete(object));
            }
        }
        editor.budget = editor.budget.saturating_add(editor.work());
    }

    /// Changes at random something that a constraint reads, or anything.
    pub fn disturb(&mut self, aim: &Aim) {
        self.editor.transaction(crate::vary::REPAIRS, None, |editor| match editor.one_in(3) {
            true => editor.atomic(|editor| editor.mutate(None)),
            false => editor.shake(&aim.goal()),
        });
    }

    /// The model as it stands.
    pub fn model(&self) -> Model {
        self.editor.draft.finished()
    }
}
