//! `closure`. Over a bounded universe it is unrolled. Over all sizes it is a fresh relation, with
//! facts that hold of reachability in every finite graph.

use super::{Env, Evaluator};
use crate::formula::{FALSE, Sort, T, TRUE};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_lang::core::{Expr, ExprKind, Kind, Loop, Op, Type, Variable, deeper};
use hashbrown::HashMap;
use std::rc::Rc;

/// The most constants that a closure is followed to.
const NODES: usize = 3000;

/// Where a body leads from one value.
pub(super) struct Step {
    next: Vec<Item>,
    fails: T,
    stuck: T,
}

/// A closure's body, by its address and the values of its other free variables.
type Key = (usize, Vec<Sym>);

#[derive(Default)]
pub(super) struct Graphs {
    pub steps: HashMap<(Key, Sym), Option<Rc<Step>>>,
    /// A number for each node that every edge makes greater.
    ranks: HashMap<(Key, Sym), T>,
}

/// The closure that is being evaluated.
struct Walk<'e> {
    key: Key,
    variable: &'e Variable,
    body: &'e Expr,
}

impl Evaluator<'_> {
    fn walk<'e>(&mut self, variable: &'e Variable, body: &'e Expr, env: &mut Env) -> Walk<'e> {
        env.push((variable.clone(), Values::NULL));
        let key = (body.address(), self.free_values(body, env));
        env.pop();
        Walk { key, variable, body }
    }

    /// Some items without `null`.
    fn present(&mut self, items: &[Item]) -> Vec<Item> {
        let present = items.iter().map(|item| {
            let (is_null, cases) = (self.values.is_null(item.value), self.values.cases(item.value));
            let value = self.values.of(cases.iter().filter(|(_, atom)| *atom != Atom::Null).cloned());
            Item { variables: item.variables.clone(), guard: self.values.and_not(item.guard, is_null), value }
        });
        present.filter(|item| item.guard != FALSE).collect()
    }

    fn step(&mut self, walk: &Walk<'_>, from: Sym, env: &mut Env) -> Option<Rc<Step>> {
        let key = (walk.key.clone(), from);
        if let Some(known) = self.graphs.steps.get(&key) {
            return known.clone();
        }
        let (value, stuck) = self.apart(|evaluator| evaluator.under(walk.variable, from, walk.body, env));
        let (fails, mut next) = (self.values.is_invalid(value), Collection::new(Kind::Sequence, []));
        let own = Item::new(self.values.not(fails), self.values.valid(value));
        let step = self
            .spread(&own, false, &mut next)
            .map(|()| Rc::new(Step { next: self.present(&next.items), fails, stuck }));
        self.graphs.steps.entry(key).or_insert(step).clone()
    }

    pub(super) fn closure(
        &mut self,
        expr: &Expr,
        all: &Collection,
        variable: &Variable,
        body: &Expr,
        env: &mut Env,
    ) -> Option<Sym> {
        let (walk, start) = (self.walk(variable, body, env), self.present(&all.items));
        let is_ordered = self.observed.ordered.contains(&expr.address());
        let (items, fails) = if !self.is_bounded() {
            self.related(expr, &walk, &start, env)?
        } else if let Some(reached) = (!is_ordered).then(|| self.reached(&walk, &start, env)).flatten() {
            reached
        } else {
            let (mut items, mut failures) = (Vec::new(), Vec::new());
            self.paths(&walk, &start, TRUE, &mut Vec::new(), (&mut items, &mut failures), env)?;
            (self.distinct(&items, is_ordered), self.values.any(failures))
        };
        let result = self.values.collection(Collection::new(Kind::new(all.kind.is_ordered(), true), items));
        Some(self.values.unless(fails, result))
    }

    /// The ends of all the paths without a repeat, in order. Their first occurrences are the preorder.
    fn paths(
        &mut self,
        walk: &Walk<'_>,
        next: &[Item],
        guard: T,
        path: &mut Vec<Item>,
        found: (&mut Vec<Item>, &mut Vec<T>),
        env: &mut Env,
    ) -> Option<()> {
        for item in self.split(next).unwrap_or_else(|| next.to_vec()) {
            let is_repeat = self.includes(&Collection::new(Kind::Sequence, path.clone()), item.value);
            let guard = self.values.and(guard, item.guard);
            let guard = self.values.and_not(guard, is_repeat);
            if guard == FALSE || self.is_over() {
                continue;
            } else if path.len() >= self.bounds.depth && (guard != TRUE || path.len() >= NODES) {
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
    ) -> Option<(Vec<(Sym, Rc<Step>, Vec<(T, usize)>)>, Vec<(T, usize)>)> {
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
    fn reached(&mut self, walk: &Walk<'_>, start: &[Item], env: &mut Env) -> Option<(Vec<Item>, T)> {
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
                let ways: Vec<T> =
                    incoming[to].iter().map(|&(guard, from)| self.values.and(guard, reached[from])).collect();
                reached[to] = self.values.any(ways.into_iter().chain([reached[to]]));
                (!self.is_over()).then_some(())?;
            }
        }
        let failures: Vec<T> = nodes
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
        self.bounds.assumes_acyclic.then_some(())?;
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

    fn rank(&mut self, walk: &Walk<'_>, node: Sym, env: &mut Env) -> Option<T> {
        let key = |node| (walk.key.clone(), node);
        if !self.graphs.ranks.contains_key(&key(node)) {
            let (nodes, _) = self.graph(walk, &[Item::new(TRUE, node)], env)?;
            let ranks: Vec<T> = nodes
                .iter()
                .map(|node| {
                    *self
                        .graphs
                        .ranks
                        .entry(key(node.0))
                        .or_insert_with(|| self.values.fresh(Sort::Int, None, &[]))
                })
                .collect();
            for (index, (_, _, edges)) in nodes.iter().enumerate() {
                for &(guard, to) in edges {
                    let rises = self.values.less(ranks[index], ranks[to]);
                    let rises = self.values.implies(guard, rises);
                    self.values.axiom(rises);
                }
            }
        }
        self.graphs.ranks.get(&key(node)).copied()
    }

    /// Over all sizes: the objects that are related to one at the start, and whether a body fails.
    fn related(
        &mut self,
        expr: &Expr,
        walk: &Walk<'_>,
        start: &[Item],
        env: &mut Env,
    ) -> Option<(Vec<Item>, T)> {
        let Type::Object(_, class) = walk.variable.ty else { return None };
        let [x, y, z] = [(); 3].map(|()| self.values.variable(Sort::Object));
        let object = |evaluator: &mut Self, term| evaluator.values.just(Atom::Object(term));
        let mut edge = |evaluator: &mut Self, from: T, to: T| {
            let (from_value, to_value) = (object(evaluator, from), object(evaluator, to));
            let step = evaluator.step(walk, from_value, env)?;
            let tests =
                [from, to].map(|end| evaluator.universe.is_of(&mut evaluator.values, end, class, false));
            let leads = evaluator.includes(&Collection::new(Kind::Sequence, step.next.clone()), to_value);
            Some((evaluator.values.all([tests[0], tests[1], leads]), step.fails))
        };
        let ((x_to_y, _), (x_to_z, _), (z_to_y, _), (_, y_fails)) =
            (edge(self, x, y)?, edge(self, x, z)?, edge(self, z, y)?, edge(self, y, z)?);
        // Closures with the same body, over one class, share a relation, wherever they start.
        let body = Expr::null().looped(Loop::Closure, walk.variable.clone(), walk.body.clone());
        let mut site = self.site(&body, &walk.variable.ty, env);
        self.note_approximation(expr);
        let relation = self.site_function(&mut site, &[Sort::Object; 2], Sort::Bool, None);
        let [top, bottom] =
            [(); 2].map(|()| self.site_function(&mut site, &[Sort::Object], Sort::Object, None));
        let ends = [(); 2].map(|()| {
            let end = self.site_function(&mut site, &[], Sort::Object, None);
            self.values.apply(end, &site.arguments)
        });
        let values = &mut self.values;
        let reaches = |values: &mut Values, from, to| {
            values.apply(relation, &[&site.arguments[..], &[from, to]].concat())
        };
        let [xx, xy, xz, zy, yx] =
            [(x, x), (x, y), (x, z), (z, y), (y, x)].map(|(from, to)| reaches(values, from, to));
        let mut facts = vec![xx, values.implies(x_to_y, xy)];
        let both = values.and(xz, zy);
        facts.push(values.implies(both, xy));
        // Unfolding a path never ends by itself, so a lean proof does without.
        for (near, far) in [(x_to_z, zy), (z_to_y, xz)].into_iter().filter(|_| !self.bounds.is_lean) {
            let (through, is_same) = (values.and(near, far), values.equal(x, y));
            let through = values.exists(&[z], through);
            let unfolded = values.or(is_same, through);
            facts.push(values.implies(xy, unfolded));
        }
        // In a finite graph, each node leads to one that all its successors lead back to, and dually.
        for (end, leads, returns) in [(bottom, x_to_y, yx), (top, x_to_y, yx)] {
            let last = values.apply(end, &[&site.arguments[..], &[z]].concat());
            let is_bottom = end == bottom;
            let (to_end, closed) = (
                if is_bottom { reaches(values, z, last) } else { reaches(values, last, z) },
                values.implies(leads, returns),
            );
            let closed = values.substitute(
                closed,
                &mut crate::formula::Substitution::new([(if is_bottom { x } else { y }, last)]),
            );
            facts.extend([to_end, closed]);
        }
        // So a graph with a node has two such. Naming them gives the solver somewhere to start.
        for (end, at) in ends.into_iter().zip([x, y]) {
            let (is_node, returns) =
                (self.universe.is_of(values, end, class, false), values.implies(x_to_y, yx));
            facts.push(values.substitute(returns, &mut crate::formula::Substitution::new([(at, end)])));
            let has_node = self.universe.is_of(values, z, class, false);
            facts.push(values.implies(has_node, is_node));
        }
        // If every edge leads down the containment tree, so does every path, and likewise up.
        let [from, to] = [(); 2].map(|()| values.variable(Sort::Object));
        if let [Some(dx), Some(dy), Some(first), Some(last)] =
            [x, y, from, to].map(|object| self.universe.depth(values, object))
        {
            for (edge, path) in [([dx, dy], [first, last]), ([dy, dx], [last, first])] {
                let is_monotone = values.less(edge[0], edge[1]);
                let strays = values.and_not(x_to_y, is_monotone);
                let ways = [values.exists(&[x, y], strays), values.less_or_equal(path[0], path[1])];
                let (is_path, follows) = (reaches(values, from, to), values.any(ways));
                facts.push(values.implies(is_path, follows));
            }
        }
        facts.into_iter().for_each(|fact| self.lemma(&site, fact));
        let is_reached = self.some(&Collection::new(Kind::Sequence, start.to_vec()), |evaluator, from| {
            let cases = evaluator.values.cases(from);
            let ways: Vec<(T, T)> = cases
                .iter()
                .map(|(guard, atom)| {
                    (
                        *guard,
                        if let Atom::Object(from) = atom {
                            reaches(&mut evaluator.values, *from, y)
                        } else {
                            evaluator.unknown_flag(&[from])
                        },
                    )
                })
                .collect();
            evaluator.values.chosen(&ways)
        });
        let is_object = self.universe.is_of(&mut self.values, y, class, false);
        let guard = self.values.and(is_object, is_reached);
        let fails = self.values.and(guard, y_fails);
        Some((
            vec![Item { variables: vec![y], guard, value: object(self, y) }],
            self.values.exists(&[y], fails),
        ))
    }
}
