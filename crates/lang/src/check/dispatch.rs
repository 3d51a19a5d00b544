//! Chooses among the features and helpers of one name by the receiver's own class.

use super::Checker;
use super::callables::Callable;
use super::schema::ancestors;
use crate::core::{Side, Type};
use backchain_model::FeatureId;

#[derive(Clone)]
pub(super) enum Meaning<'a> {
    Feature(Side, FeatureId),
    Helper(Callable<'a>),
}

/// What a name means for the receivers of a type.
#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub context: Type,
    pub meaning: Meaning<'a>,
    /// Whether subclasses of the context are left out.
    pub exact: bool,
}

impl<'a> Checker<'a> {
    /// The candidates in the order in which to test them, and whether one always applies.
    pub(super) fn dispatch(
        &self,
        ty: &Type,
        mut candidates: Vec<Candidate<'a>>,
    ) -> (Vec<Candidate<'a>>, bool) {
        candidates.reverse();
        let all = candidates.clone();
        let breadth = |candidate: &Candidate<'_>| {
            all.iter().filter(|other| self.scope.conforms(&candidate.context, &other.context)).count()
        };
        candidates.sort_by_cached_key(|candidate| std::cmp::Reverse(breadth(candidate)));
        let mut exceptions = Vec::new();
        let mut wins = vec![false; candidates.len()];
        let mut is_covered = matches!(ty, Type::Object(..));
        for side in self.scope.sides(Side::Source).into_iter().filter(|_| {
            candidates.len() > 1 || !candidates.iter().all(|only| self.scope.conforms(ty, &only.context))
        }) {
            let schema = self.scope.schema(side);
            for class in schema.classes().filter(|&class| {
                !schema[class].is_abstract && self.scope.conforms(&Type::Object(side, Some(class)), ty)
            }) {
                let own = Type::Object(side, Some(class));
                let applying: Vec<usize> = (0..candidates.len())
                    .filter(|&index| self.scope.conforms(&own, &candidates[index].context))
                    .collect();
                let context = |index: usize| &candidates[index].context;
                let is_closest = |&&index: &&usize| {
                    !applying.iter().any(|&other| {
                        context(other) != context(index)
                            && self.scope.conforms(context(other), context(index))
                    })
                };
                let order =
                    if applying.len() > 1 { ancestors(|class| &schema[class], class) } else { Vec::new() };
                let rank = |&&index: &&usize| {
                    order.iter().position(|&ancestor| *context(index) == Type::Object(side, Some(ancestor)))
                };
                match applying.iter().filter(is_closest).min_by_key(rank) {
                    Some(&winner) if winner == applying[0] => wins[winner] = true,
                    Some(&winner) => {
                        exceptions.push(Candidate { context: own, exact: true, ..candidates[winner].clone() })
                    }
                    None => is_covered = false,
                }
            }
        }
        let mut tests = exceptions;
        let has_winner = wins.contains(&true) || !tests.is_empty();
        for (candidate, wins) in candidates.into_iter().zip(wins) {
            let covers = self.scope.conforms(ty, &candidate.context);
            if wins || !matches!(candidate.context, Type::Object(..)) || covers && !has_winner {
                tests.push(candidate);
                if covers {
                    return (tests, true);
                }
            }
        }
        (tests, is_covered && has_winner)
    }
}
