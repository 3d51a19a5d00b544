//! Edits of whole models: shrinking one, and joining two.

use backchain_model::{ClassId, FeatureId, Model, ObjId, Schema, Slot};

/// How many other objects are tried as the new end of the references to one that is deleted.
const BYPASSES: usize = 3;

/// The features of a class that an edit can set.
pub(crate) fn editable(schema: &Schema, class: ClassId) -> Vec<FeatureId> {
    let features = schema.all_features(class).iter().copied();
    features.filter(|&feature| schema.is_saved(feature) && !schema.is_container_end(feature)).collect()
}

/// The values of a feature, whether it has one or many.
pub fn values(model: &Model, object: ObjId, feature: FeatureId) -> impl Iterator<Item = Slot<'_>> {
    let is_many = model.schema()[feature].is_many();
    let one = (!is_many).then(|| model.get(object, feature)).filter(|value| *value != Slot::Null);
    is_many.then(|| model.list(object, feature)).into_iter().flatten().chain(one)
}

/// Gives a feature a value. One that the model refuses is left out.
pub(crate) fn put(model: &mut Model, object: ObjId, feature: FeatureId, value: Slot<'_>) {
    let is_many = model.schema()[feature].is_many();
    if is_many { model.push(object, feature, value) } else { model.set(object, feature, value) }.ok();
}

/// A model without an object and what that contains.
fn without(model: &Model, object: ObjId) -> Model {
    let (mut smaller, gone) = (model.clone(), model.subtrees(&[object]));
    smaller.retain(|each| !gone.contains(&each));
    smaller
}

/// The same, with the references to the object sent to another, for each other that can take them.
fn bypassing(model: &Model, object: ObjId) -> impl Iterator<Item = Model> {
    let (schema, gone) = (model.schema(), model.subtrees(&[object]));
    let links: Vec<_> = (model.objects().filter(|each| !gone.contains(each)))
        .flat_map(|owner| {
            editable(schema, model.class_of(owner)).into_iter().map(move |feature| (owner, feature))
        })
        .filter(|&(owner, feature)| {
            !schema[feature].containment
                && values(model, owner, feature).any(|value| value == Slot::Object(object))
        })
        .collect();
    let takes = |other: &ObjId| {
        let fits = |feature: FeatureId| {
            schema[feature].target().is_some_and(|class| schema.conforms(model.class_of(*other), class))
        };
        !links.is_empty() && !gone.contains(other) && links.iter().all(|(_, feature)| fits(*feature))
    };
    let others: Vec<ObjId> = model.objects().filter(takes).collect();
    others.into_iter().map(move |other| {
        let mut moved = model.clone();
        links.iter().for_each(|&(owner, feature)| put(&mut moved, owner, feature, Slot::Object(other)));
        without(&moved, object)
    })
}

/// Deletes objects from a model for as long as `keep` takes what is left, and gives the last thing that it
/// made of that. `model_of` gives the model in such a thing.
pub fn shrunk<T>(
    model: &Model,
    model_of: impl Fn(&T) -> &Model,
    mut keep: impl FnMut(Model) -> Option<T>,
) -> Option<T> {
    let (mut best, mut next, mut idle) = (None::<T>, 0, 0);
    loop {
        let model = best.as_ref().map_or(model, &model_of);
        let objects = model.document_order();
        if idle >= objects.len() {
            return best;
        }
        let object = objects[next % objects.len()];
        let smaller = std::iter::once(without(model, object)).chain(bypassing(model, object).take(BYPASSES));
        let found = smaller.filter(|each| !each.is_empty()).find_map(&mut keep);
        match found {
            Some(found) => (best, idle) = (Some(found), 0),
            None => (next, idle) = (next + 1, idle + 1),
        }
    }
}

/// One model with the objects of two. With `one_root`, the second's root gives its contents to the
/// first's. The second's strings gain a suffix.
pub fn joined(first: &Model, second: &Model, one_root: bool, suffix: &str) -> Option<Model> {
    let mut model = first.clone();
    let roots = match (first.roots(), second.roots()) {
        _ if !one_root => None,
        (&[ours], &[theirs]) if first.class_of(ours) == second.class_of(theirs) => Some((ours, theirs)),
        _ => return None,
    };
    let copy = |object| match roots {
        Some((ours, theirs)) if theirs == object => Some(ours),
        _ => model.add(second.class_of(object)).ok(),
    };
    let copies: Vec<ObjId> = second.objects().map(copy).collect::<Option<_>>()?;
    for object in second.objects() {
        let is_merged = roots.is_some_and(|(_, theirs)| theirs == object);
        for feature in editable(second.schema(), second.class_of(object)) {
            for value in
                values(second, object, feature).filter(|_| !is_merged || second.schema()[feature].is_many())
            {
                let owner = copies[object.index()];
                match value {
                    Slot::Object(other) => {
                        put(&mut model, owner, feature, Slot::Object(copies[other.index()]))
                    }
                    Slot::String(text) if !text.is_empty() => {
                        put(&mut model, owner, feature, Slot::String(&format!("{text}{suffix}")))
                    }
                    _ => put(&mut model, owner, feature, value),
                }
            }
        }
    }
    Some(model)
}
