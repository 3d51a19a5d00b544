//! `diff` is exact: it agrees with a search of all permutations, and with known hard graphs.

use backchain_model::{Model, ObjId, Slot, diff, fingerprint};
use fastrand::Rng;

use crate::{random, zoo};

/// Objects as plain data: whether each is a pen, its name, and its links as (feature, from, to).
#[derive(Clone, Debug)]
struct Sketch {
    objects: Vec<(bool, u8)>,
    links: Vec<(&'static str, usize, usize)>,
}

impl Sketch {
    fn of_friends(count: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Sketch {
        let links = pairs.into_iter().flat_map(|(a, b)| [("friends", a, b), ("friends", b, a)]);
        Sketch { objects: vec![(false, 0); count], links: links.collect() }
    }

    fn of_rings(sizes: &[usize]) -> Sketch {
        let starts = sizes.iter().scan(0, |next, &size| Some((std::mem::replace(next, *next + size), size)));
        let ring =
            |(start, size): (usize, usize)| (0..size).map(move |i| (start + i, start + (i + 1) % size));
        Sketch::of_friends(sizes.iter().sum(), starts.flat_map(ring))
    }

    fn random(rng: &mut Rng, count: usize, is_regular: bool) -> Sketch {
        let mut sketch = Sketch::of_friends(count, []);
        if is_regular {
            for feature in ["follows", "friends"].into_iter().take(rng.usize(1..3)) {
                let mut targets: Vec<usize> = (0..count).collect();
                rng.shuffle(&mut targets);
                sketch.links.extend(targets.into_iter().enumerate().map(|(from, to)| (feature, from, to)));
            }
            return sketch;
        }
        sketch.objects.fill_with(|| (rng.u8(..3) == 0, rng.u8(..8) / 7));
        for _ in 0..rng.usize(..2 * count) {
            let (from, to) = (rng.usize(..count), rng.usize(..count));
            let feature = match (sketch.objects[from].0, sketch.objects[to].0) {
                (true, true) if from < to => "pens",
                (true, false) => "animals",
                (false, false) => ["friends", "prey"][rng.usize(..2)],
                _ => continue,
            };
            let holds = |name| matches!(name, "pens" | "animals");
            let clashes = |&(other, a, b): &(_, _, _)| {
                b == to
                    && (holds(other) && holds(feature) || (other, feature, a) == ("friends", "friends", from))
            };
            if !sketch.links.iter().any(clashes) {
                sketch.links.push((feature, from, to));
            }
        }
        sketch
    }

    /// The model, with its objects made and its unordered features filled in a random order.
    fn build(&self, rng: &mut Rng) -> Model {
        let mut model = Model::new(zoo::schema());
        let mut order: Vec<usize> = (0..self.objects.len()).collect();
        rng.shuffle(&mut order);
        let (mut ids, name) = (vec![ObjId(0); order.len()], zoo::feature("name"));
        for index in order {
            let (is_pen, label) = self.objects[index];
            ids[index] = zoo::add(&mut model, if is_pen { "Pen" } else { "Animal" });
            model.set(ids[index], name, Slot::String(&label.to_string())).unwrap();
        }
        let (ordered, mut rest): (Vec<_>, Vec<_>) = self.links.iter().partition(|link| is_ordered(link.0));
        rng.shuffle(&mut rest);
        for &(name, from, to) in ordered.into_iter().chain(rest) {
            let change = if name == "follows" { Model::set } else { Model::push };
            let feature = model.schema().feature_named(model.class_of(ids[from]), name).unwrap();
            change(&mut model, ids[from], feature, Slot::Object(ids[to])).unwrap();
        }
        model
    }

    fn renamed_links(&self, images: &[usize]) -> Vec<(&'static str, usize, usize)> {
        let mut links: Vec<_> = self.links.iter().map(|&(name, a, b)| (name, images[a], images[b])).collect();
        links.sort_by_key(|&(name, from, to)| (name, from, if is_ordered(name) { 0 } else { to }));
        links
    }

    fn some_permutation_gives(&self, other: &Sketch, images: &mut Vec<usize>) -> bool {
        let Some(object) = self.objects.get(images.len()) else {
            return self.renamed_links(images) == other.renamed_links(&Vec::from_iter(0..images.len()));
        };
        (0..other.objects.len()).any(|image| {
            if images.contains(&image) || other.objects[image] != *object {
                return false;
            }
            images.push(image);
            let found = self.some_permutation_gives(other, images);
            images.pop();
            found
        })
    }
}

fn is_ordered(feature: &str) -> bool {
    matches!(feature, "animals" | "prey")
}

fn are_equal(a: &Sketch, b: &Sketch, rng: &mut Rng) -> bool {
    let (a, b) = (a.build(rng), b.build(rng));
    let differences = diff(&a, &b);
    assert!(differences.iter().all(|each| each.first.or(each.second).is_some()), "{a:?} {b:?}");
    assert!(!differences.is_empty() || fingerprint(&a) == fingerprint(&b));
    differences.is_empty()
}

#[test]
fn diff_agrees_with_brute_force() {
    let mut verdicts = [0, 0];
    for (seed, mut rng) in random::cases(3000) {
        let (count, is_regular) = (rng.usize(1..7), rng.bool());
        let [a, b] = [(); 2].map(|()| Sketch::random(&mut rng, count, is_regular));
        let expected = a.some_permutation_gives(&b, &mut Vec::new());
        assert_eq!(are_equal(&a, &b, &mut rng), expected, "seed {seed}: {a:?} {b:?}");
        verdicts[usize::from(expected)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 200), "{verdicts:?}");
}

#[test]
fn a_shuffled_copy_is_equal() {
    for (seed, mut rng) in random::cases(300) {
        let (count, is_regular) = (rng.usize(1..40), rng.bool());
        let sketch = Sketch::random(&mut rng, count, is_regular);
        assert!(are_equal(&sketch, &sketch, &mut rng), "seed {seed}");
    }
}

#[test]
fn one_odd_ring_is_found_among_thousands() {
    let rng = &mut Rng::with_seed(1);
    let sizes = [3, 6].repeat(1000);
    let [a, b] = [&[6][..], &[3, 3]].map(|last| Sketch::of_rings(&[&sizes, last].concat()));
    assert!(are_equal(&a, &a, rng));
    assert!(!are_equal(&a, &b, rng));
}

/// Both are strongly regular with the parameters (16, 6, 2, 2), so refinement cannot part them.
#[test]
fn the_rook_graph_is_not_the_shrikhande_graph() {
    let torus = |offset: usize, steps: &[(usize, usize)]| {
        let step = |node: usize, &(x, y): &(usize, usize)| (node / 4 + x) % 4 * 4 + (node + y) % 4;
        let pairs =
            (0..16).flat_map(|node| steps.iter().map(move |by| (offset + node, offset + step(node, by))));
        pairs.collect::<Vec<_>>()
    };
    let (rook, shrikhande) = (&[(0, 1), (0, 2), (1, 0), (2, 0)][..], &[(0, 1), (1, 0), (1, 1)][..]);
    let three =
        |kinds: [_; 3]| Sketch::of_friends(48, (0..3).flat_map(|index| torus(16 * index, kinds[index])));
    for (_, mut rng) in random::cases(10).take(100) {
        assert!(are_equal(&three([rook, shrikhande, rook]), &three([shrikhande, rook, rook]), &mut rng));
        assert!(!are_equal(
            &three([rook, shrikhande, rook]),
            &three([shrikhande, rook, shrikhande]),
            &mut rng
        ));
    }
}

#[test]
fn large_models_of_identical_objects_are_compared() {
    let rng = &mut Rng::with_seed(2);
    let (roots, ring) = (Sketch::of_friends(100_000, []), Sketch::of_rings(&[20_000]));
    assert!(are_equal(&roots, &roots, rng));
    assert!(are_equal(&ring, &ring, rng));
    assert!(!are_equal(&ring, &Sketch::of_rings(&[10_000, 10_000]), rng));
    let mut linked = roots.clone();
    linked.links.push(("follows", 5, 7));
    assert_eq!(diff(&roots.build(rng), &linked.build(rng)).len(), 1);
}
