//! `closure`, unrolled.

use super::Exact;
use crate::formula::{FALSE, Restriction, Sort, TRUE, Term};
use crate::symbolic::encoding::{Step, Walk};
use crate::symbolic::{Encoding, Env, Evaluator};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_lang::core::{Expr, ExprKind, Kind, Loop, Op, deeper};
use hashbrown::HashMap;
use std::rc::Rc;

/// The most constants that a closure is followed to.
const NODES: usize = 3000;

impl Evaluator<'_, Exact<'_>> {
    /// The elements that are reached from some, and whether a body fails.
    pub(super) fn unrolled(
        &mut self,
        expr: &Expr,
        walk: &Walk<'_>,
        start: &[Item],
        env: &mut Env,
    ) -> Option<(Vec<Item>, Term)> {
        let is_ordered = self.encoding.keeps_order(expr);
        if !is_ordered && let Some(reached) = self.reached(walk, start, env) {
            return Some(reached);
        }
        let (mut items, mut failures) = (Vec::new(), Vec::new());
        self.paths(walk, start, TRUE, &mut Vec::new(), (&mut items, &mut failures), env)?;
        Some((self.distinct(&items, is_ordered), self.values.any(failures)))
    }

    /// The ends of all the paths without a repeat, in order. Their first occurrences are the preorder.
    fn paths(
        &mut self,
        walk: &Walk<'_>,
        next: &[Item],
        guard: Term,
        path: &mut Vec<Item>,
        found: (&mut Vec<Item>, &mut Vec<Term>),
        env: &mut Env,
    ) -> Option<()> {
        for item in self.split(next).unwrap_or_else(|| next.to_vec()) {
            let is_repeat = self.includes(&Collection::listed(Kind::Sequence, path.clone()), item.value);
            let guard = self.values.and(guard, item.guard);
            let guard = self.values.and_not(guard, is_repeat);
            if guard == FALSE || self.is_over() {
                continue;
            } else if path.len() >= self.encoding.bounds.depth && (guard != TRUE || path.len() >= NODES) {
                self.cut(guard);
                continue;
            }
            let step = self.step(walk, item.value, env)?;
            found.0.push(Item::new(guard, item.value));
            found.1.push(self.values.and(guard, step.fails));
            self.when(guard, |evaluator| evaluator.stuck = step.stuck);
            path.push(Item::new(TRUE, item.value));
            deeper(|| self.paths(walk, &step.next, guard, path, (&mut *found.0, &mut *found.1), env))?;
            path.pop();
        }
        Some(())
    }

    /// The constants that may be reached, each with its step and its edges, by the index of their end.
    #[expect(clippy::type_complexity, reason = "it has two callers, which take it apart")]
    fn graph(
        &mut self,
        walk: &Walk<'_>,
        start: &[Item],
        env: &mut Env,
    ) -> Option<(Vec<(Sym, Rc<Step>, Vec<(Term, usize)>)>, Vec<(Term, usize)>)> {
        let (mut places, mut values, mut nodes) = (HashMap::new(), Vec::new(), Vec::new());
        let mut edges = |evaluator: &mut Self, values: &mut Vec<Sym>, items: &[Item]| {
            let split = evaluator.split(items)?;
            let edges = evaluator.distinct(&split, false).into_iter().map(|item| {
                let place = *places.entry(item.value).or_insert(values.len());
                values.resize(values.len().max(place + 1), item.value);
                (item.guard, place)
            });
            Some(edges.collect::<Vec<_>>())
        };
        let first = edges(self, &mut values, start)?;
        while let Some(&value) = values.get(nodes.len()) {
            let step = self.step(walk, value, env).filter(|_| values.len() < NODES && !self.is_over())?;
            let own = edges(self, &mut values, &step.next)?;
            nodes.push((value, step, own));
        }
        Some((nodes, first))
    }

    /// Reachability, by as many rounds as the longest path may need.
    fn reached(&mut self, walk: &Walk<'_>, start: &[Item], env: &mut Env) -> Option<(Vec<Item>, Term)> {
        let (nodes, first) = self.graph(walk, start, env)?;
        let mut incoming = vec![Vec::new(); nodes.len()];
        nodes.iter().enumerate().for_each(|(from, node)| {
            node.2
                .iter()
                .filter(|(_, to)| *to != from)
                .for_each(|&(guard, to)| incoming[to].push((guard, from)))
        });
        let mut reached = vec![FALSE; nodes.len()];
        first.into_iter().for_each(|(guard, place)| reached[place] = guard);
        let graph = petgraph::graphmap::DiGraphMap::<usize, ()>::from_edges(
            incoming
                .iter()
                .enumerate()
                .flat_map(|(to, edges)| edges.iter().map(move |(_, from)| (to, *from))),
        );
        for group in petgraph::algo::tarjan_scc(&graph) {
            for &to in group.iter().cycle().take(group.len() * group.len()) {
                let ways: Vec<Term> =
                    incoming[to].iter().map(|&(guard, from)| self.values.and(guard, reached[from])).collect();
                reached[to] = self.values.any(ways.into_iter().chain([reached[to]]));
                if self.is_over() {
                    return None;
                }
            }
        }
        let failures: Vec<Term> = nodes
            .iter()
            .zip(&reached)
            .map(|((_, step, _), &guard)| {
                self.when(guard, |evaluator| evaluator.stuck = step.stuck);
                self.values.and(guard, step.fails)
            })
            .collect();
        Some((
            nodes.iter().zip(reached).map(|(node, guard)| Item::new(guard, node.0)).collect(),
            self.values.any(failures),
        ))
    }

    /// Whether a closure has a value, where the graph is taken to be acyclic and its body defined. It
    /// is `false` only where it should be, and may be `true` where it should not.
    pub(super) fn by_ranks(&mut self, expr: &Expr, env: &mut Env) -> Option<Sym> {
        let ExprKind::Op(op @ (Op::Includes | Op::Excludes), operands) = expr.kind() else { return None };
        let ExprKind::Loop(Loop::Closure, source, variable, body) = operands[0].kind() else { return None };
        if !self.encoding.bounds.assumes_acyclic {
            return None;
        }
        let (walk, source, sought) =
            (self.walk(variable, body, env), self.expr(source, env), self.expr(&operands[1], env));
        let [(_, Atom::Object(_))] = self.values.cases(sought)[..] else { return None };
        self.by_case(source, |evaluator, atom| {
            let Atom::Collection(all) = atom else { return Some(Values::INVALID) };
            let start = evaluator.present(&all.items);
            let (limit, mut reaches) = (evaluator.rank(&walk, sought, env)?, Vec::new());
            for item in evaluator.split(&start)? {
                let rank = evaluator.rank(&walk, item.value, env)?;
                let is_below = evaluator.values.less_or_equal(rank, limit);
                reaches.push(evaluator.values.and(item.guard, is_below));
            }
            let reaches = evaluator.values.any(reaches);
            let result = if *op == Op::Includes { reaches } else { evaluator.values.not(reaches) };
            Some(evaluator.values.plain(result))
        })
    }

    fn rank(&mut self, walk: &Walk<'_>, node: Sym, env: &mut Env) -> Option<Term> {
        let key = |node| (walk.key.clone(), node);
        if !self.encoding.ranks.contains_key(&key(node)) {
            let (nodes, _) = self.graph(walk, &[Item::new(TRUE, node)], env)?;
            let ranks: Vec<Term> = nodes
                .iter()
                .map(|node| {
                    *self
                        .encoding
                        .ranks
                        .entry(key(node.0))
                        .or_insert_with(|| self.values.fresh(Sort::Int, None))
                })
                .collect();
            for (index, (_, _, edges)) in nodes.iter().enumerate() {
                for &(guard, to) in edges {
                    let rises = self.values.less(ranks[index], ranks[to]);
                    let rises = self.values.implies(guard, rises);
                    self.values.restrict(Restriction::Acyclic, rises);
                }
            }
        }
        self.encoding.ranks.get(&key(node)).copied()
    }
}
