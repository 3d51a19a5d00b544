//! Gives each reader seeded mutants of its samples. `.ci/fuzz` does the same for longer, guided by coverage.

use crate::readers::{self, Reader};
use fastrand::Rng;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The words, numbers and single characters of a text.
fn tokens(text: &str) -> Vec<&str> {
    let mut starts: Vec<usize> =
        text.match_indices(|c: char| !c.is_alphanumeric()).flat_map(|(at, c)| [at, at + c.len()]).collect();
    starts.insert(0, 0);
    starts.push(text.len());
    starts.dedup();
    starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

/// A text with a few of its tokens dropped, or replaced by some from another. Most changes swap a word
/// for one of its kind, since those get past the parser.
fn mutated(rng: &mut Rng, text: &str, donor: &str) -> String {
    let (mut own, donor) = (tokens(text), [tokens(donor), tokens(text)].concat());
    let kind = |token: &str| token.chars().next().filter(|c| c.is_alphanumeric()).map(char::is_uppercase);
    for _ in 0..=rng.usize(..3) {
        let (at, from) = (rng.usize(..own.len()), rng.usize(..donor.len()));
        let (cut, taken) =
            (at..own.len().min(at + rng.usize(..6)), &donor[from..donor.len().min(from + rng.usize(..12))]);
        if rng.usize(..4) == 0 {
            own.splice(cut, taken.iter().copied().chain([""]));
        } else if let Some(word) = own[at..].iter_mut().find(|token| kind(token).is_some()) {
            *word = donor[from..].iter().find(|other| kind(other) == kind(word)).unwrap_or(&"null");
        }
    }
    own.concat()
}

fn fuzz(Reader { samples, attempt }: Reader) {
    let count = std::env::var("BACKCHAIN_CASES").map_or(1500, |count| count.parse().unwrap());
    let (rng, mut accepted, mut findings) = (&mut Rng::with_seed(1), 0, Vec::new());
    for _ in 0..count {
        let [own, donor] = [(); 2].map(|()| &samples[rng.usize(..samples.len())]);
        let text = mutated(rng, own, donor);
        match catch_unwind(AssertUnwindSafe(|| attempt(&text))) {
            Ok(is_accepted) => accepted += usize::from(is_accepted),
            Err(_) => findings.push(text),
        }
    }
    assert!(findings.is_empty(), "{} findings:\n{}", findings.len(), findings.join("\n----\n"));
    assert!(accepted > count / 100, "only {accepted} mutants got past the checker");
}

#[test]
fn mutated_ocl() {
    fuzz(readers::ocl());
}

#[test]
fn mutated_rules() {
    fuzz(readers::rules());
}

#[test]
fn mutated_patterns() {
    fuzz(readers::patterns());
}

#[test]
fn mutated_models() {
    fuzz(readers::models());
}
