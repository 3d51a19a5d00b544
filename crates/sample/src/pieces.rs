//! Inverts a large output piece by piece: cuts it into small models, and joins the input that is found for each.
//!
//! It is a guess, which holds where rules read only what is near their match. The caller must confirm the result.

use crate::edits::{editable, joined, put, values};
use backchain_model::{Model, ObjId, Slot};
use hashbrown::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

/// Small groups share a piece, up to so many objects.
const BATCH: usize = 4;

/// The most objects of an output. Cutting and joining copy all of it for each piece.
const WHOLE: usize = 10_000;

/// How many of the pieces that were inverted last are tried as a pattern for another.
const PATTERNS: usize = 64;

/// The most objects of a piece.
const LARGEST: usize = 100;

/// A word of an object's first string. Objects that share it may come from the same part of the input.
type Word = fn(&str) -> Option<&str>;

const WORDS: [Word; 3] = [
    |_| None,
    |text| text.rsplit(|c: char| !c.is_alphanumeric()).next(),
    |text| text.split(|c: char| !c.is_alphanumeric()).next(),
];

fn slots(model: &Model, object: ObjId) -> impl Iterator<Item = Slot<'_>> {
    let features = editable(model.schema(), model.class_of(object)).into_iter();
    features.flat_map(move |feature| values(model, object, feature))
}

fn strings(model: &Model, object: ObjId) -> impl Iterator<Item = &str> {
    slots(model, object).filter_map(|slot| if let Slot::String(text) = slot { Some(text) } else { None })
}

fn links(model: &Model, object: ObjId) -> impl Iterator<Item = ObjId> {
    slots(model, object).filter_map(|slot| if let Slot::Object(other) = slot { Some(other) } else { None })
}

/// An output as *trees*: its roots, or the children of its only root. What is in no tree is in every piece.
struct Forest<'m> {
    model: &'m Model,
    trees: Vec<Vec<ObjId>>,
    tree_of: HashMap<ObjId, usize>,
    /// The trees of one object with no link, to which several links lead, as to a type. A piece has those that it needs.
    shared: HashSet<ObjId>,
}

impl<'m> Forest<'m> {
    fn new(model: &'m Model) -> Self {
        let tops = match model.roots() {
            &[root] => model.contents(root).collect(),
            roots => roots.to_vec(),
        };
        let trees = Vec::from_iter(tops.iter().map(|&top| model.subtrees(&[top])));
        let tree_of =
            trees.iter().enumerate().flat_map(|(tree, all)| all.iter().map(move |&each| (each, tree)));
        let mut uses = HashMap::<ObjId, usize>::new();
        for target in trees.iter().flatten().flat_map(|&object| links(model, object)) {
            *uses.entry(target).or_default() += 1;
        }
        let is_shared = |top: &ObjId| uses.get(top) > Some(&1) && links(model, *top).next().is_none();
        Forest {
            model,
            tree_of: tree_of.collect(),
            shared: tops.into_iter().filter(is_shared).collect(),
            trees,
        }
    }

    /// Its pieces. Trees stay together if a link joins them, or they share a word.
    fn pieces(&self, word: Word) -> Option<Vec<Model>> {
        let (mut joins, mut first_with) = (UnionFind::new(self.trees.len()), HashMap::new());
        let own = || self.trees.iter().enumerate().filter(|(_, all)| !self.shared.contains(&all[0]));
        let targets = |all: &[ObjId]| Vec::from_iter(all.iter().flat_map(|&each| links(self.model, each)));
        for (tree, all) in own() {
            let linked = targets(all).into_iter().filter(|target| !self.shared.contains(target));
            let word = strings(self.model, all[0]).next().and_then(word);
            let namesake = word.map(|word| *first_with.entry(word).or_insert(tree));
            for other in linked.filter_map(|target| self.tree_of.get(&target).copied()).chain(namesake) {
                joins.union(tree, other);
            }
        }
        let (mut groups, mut place) = (Vec::<Vec<ObjId>>::new(), HashMap::new());
        for (tree, all) in own() {
            let place = *place.entry(joins.find_mut(tree)).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].extend(all);
        }
        let mut batches = Vec::<Vec<ObjId>>::new();
        for group in groups {
            match batches.last_mut() {
                Some(last) if last.len() + group.len() <= BATCH => last.extend(group),
                _ => batches.push((group.len() <= LARGEST).then_some(group)?),
            }
        }
        let piece = |batch: &Vec<ObjId>| {
            let kept = HashSet::<ObjId>::from_iter(targets(batch).into_iter().chain(batch.iter().copied()));
            let mut piece = self.model.clone();
            piece.retain(|object| kept.contains(&object) || !self.tree_of.contains_key(&object));
            piece
        };
        (batches.len() > 1).then(|| batches.iter().map(piece).collect())
    }

    /// An input with one of each object that stands for a shared one. Such an object has no link, and a shared one's string.
    fn without_twins(&self, mut input: Model) -> Model {
        let names =
            HashSet::<&str>::from_iter(self.shared.iter().flat_map(|&each| strings(self.model, each)));
        let (mut first, mut twins) = (HashMap::new(), HashMap::new());
        for object in input.objects().filter(|&object| links(&input, object).next().is_none()) {
            if let Some(name) = strings(&input, object).find(|name| names.contains(name)) {
                let original = *first.entry((input.class_of(object), name.to_owned())).or_insert(object);
                twins.extend((original != object).then_some((object, original)));
            }
        }
        for object in input.objects() {
            for feature in editable(input.schema(), input.class_of(object)) {
                let targets = input.references(object, feature).to_vec();
                if !input.schema()[feature].containment && targets.iter().any(|each| twins.contains_key(each))
                {
                    input.unset(object, feature).ok();
                    for target in targets {
                        put(
                            &mut input,
                            object,
                            feature,
                            Slot::Object(*twins.get(&target).unwrap_or(&target)),
                        );
                    }
                }
            }
        }
        input.retain(|object| !twins.contains_key(&object));
        input
    }
}

/// The runs of letters and digits in a text, and the runs between them.
fn runs(text: &str) -> impl Iterator<Item = String> {
    let all = Vec::from_iter(text.chars());
    Vec::from_iter(all.chunk_by(|a, b| a.is_alphanumeric() == b.is_alphanumeric()).map(String::from_iter))
        .into_iter()
}

/// The input of a known piece, in which each word of that piece gives way to the word at its place in another.
fn reworded((known, input): &(Model, Model), piece: &Model) -> Option<Model> {
    let classes = |model: &Model| Vec::from_iter(model.objects().map(|object| model.class_of(object)));
    if classes(known) != classes(piece) {
        return None;
    }
    let texts = known.objects().flat_map(|object| strings(known, object).zip(strings(piece, object)));
    let words = HashMap::<_, _>::from_iter(texts.flat_map(|(old, new)| runs(old).zip(runs(new))));
    let mut result = input.clone();
    for object in input.objects() {
        for feature in editable(input.schema(), input.class_of(object)) {
            if let (false, Some(Slot::String(text))) =
                (input.schema()[feature].is_many(), values(input, object, feature).next())
            {
                let text = String::from_iter(runs(text).map(|run| words.get(&run).cloned().unwrap_or(run)));
                put(&mut result, object, feature, Slot::String(&text));
            }
        }
    }
    Some(result)
}

/// The first input that `accept` takes, of those that are joined from an input for each piece of an output. `invert` finds
/// such an input, and `gives` says whether an input gives a piece.
pub fn assembled(
    output: &Model,
    invert: &dyn Fn(&Model) -> Option<Model>,
    gives: &dyn Fn(&Model, &Model) -> bool,
    accept: &dyn Fn(Model) -> Option<Model>,
) -> Option<Model> {
    let (forest, mut known) = ((output.len() <= WHOLE).then(|| Forest::new(output))?, Vec::new());
    WORDS.into_iter().find_map(|word| {
        let input_of = |piece: Model| {
            let patterns = known.iter().rev().take(PATTERNS);
            let alike = patterns.filter_map(|each| reworded(each, &piece)).find(|input| gives(input, &piece));
            alike.or_else(|| invert(&piece).inspect(|input| known.push((piece, input.clone()))))
        };
        let inputs: Vec<Model> = forest.pieces(word)?.into_iter().map(input_of).collect::<Option<_>>()?;
        [true, false].into_iter().find_map(|one_root| {
            let whole = inputs[1..]
                .iter()
                .try_fold(inputs[0].clone(), |all, next| joined(&all, next, one_root, ""))?;
            accept(forest.without_twins(whole))
        })
    })
}
