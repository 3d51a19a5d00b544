//! `closure`, as a new relation with lemmas that hold of reachability in every finite graph.

use super::Approximate;
use super::sites::{Site, Subject};
use crate::formula::{Aspect, Lemma, Sort, Term};
use crate::symbolic::encoding::Walk;
use crate::symbolic::{Env, Evaluator};
use crate::universe::Universe;
use crate::value::{Atom, Collection, Item};
use backchain_lang::core::{Expr, Kind, Loop, Type};
use backchain_model::ClassId;

/// The graph of a closure's body, at three variables.
struct Graph {
    site: Site,
    class: Option<ClassId>,
    nodes: [Term; 3],
    x_to_y: Term,
    x_to_z: Term,
    z_to_y: Term,
}

impl Evaluator<'_, Approximate> {
    /// The objects that are reached from one at the start, and whether a body fails.
    pub(super) fn related(
        &mut self,
        expr: &Expr,
        walk: &Walk<'_>,
        start: &[Item],
        env: &mut Env,
    ) -> Option<(Collection, Term)> {
        let Type::Object(_, class) = walk.variable.ty else { return None };
        let is_object =
            |item: &Item| self.values.cases(item.value).iter().all(|case| matches!(case.1, Atom::Object(_)));
        if !start.iter().all(is_object) {
            return None;
        }
        let nodes @ [x, y, z] = [(); 3].map(|()| self.values.variable(Sort::Object));
        let mut edge = |from: Term, to: Term| {
            let [from_value, to_value] = [from, to].map(|end| self.values.just(Atom::Object(end)));
            let step = self.step(walk, from_value, env)?;
            let tests = [from, to].map(|end| self.is_node(end, class));
            let leads = self.includes(&Collection::unlisted(Kind::Sequence, step.next.clone()), to_value);
            Some((self.values.all([tests[0], tests[1], leads]), step.fails))
        };
        let ((x_to_y, _), (x_to_z, _), (z_to_y, _), (_, y_fails)) =
            (edge(x, y)?, edge(x, z)?, edge(z, y)?, edge(y, z)?);
        // Closures with the same body, over one class, share a relation, wherever they start.
        let body = Expr::null().looped(Loop::Closure, walk.variable.clone(), walk.body.clone());
        let subject = Subject::Graph { variables: [x, y], is_node: self.is_node(x, class), edge: x_to_y };
        let occurrence = self.occurrence(&body, env, subject);
        let site = self.shared_site(occurrence, &walk.variable.ty);
        self.note_approximation(expr);
        let graph = Graph { site, class, nodes, x_to_y, x_to_z, z_to_y };
        self.state_paths(&graph);
        self.state_ends(&graph);
        self.state_depths(&graph);
        let is_reached =
            self.some(&Collection::unlisted(Kind::Sequence, start.to_vec()), |evaluator, from| {
                let cases = evaluator.values.cases(from);
                let ways = cases.iter().filter_map(|(guard, atom)| {
                    let Atom::Object(from) = atom else { return None };
                    Some((*guard, evaluator.reaches(&graph, *from, y)))
                });
                let ways: Vec<(Term, Term)> = ways.collect();
                evaluator.values.chosen(&ways)
            });
        let is_node = self.is_node(y, class);
        let guard = self.values.and(is_node, is_reached);
        let fails = self.values.and(guard, y_fails);
        let item = Item { variables: vec![y], guard, value: self.values.just(Atom::Object(y)) };
        Some((Collection::unlisted(Kind::Sequence, [item]), self.values.exists(&[y], fails)))
    }

    fn is_node(&mut self, object: Term, class: Option<ClassId>) -> Term {
        self.universe.is_of(&mut self.values, object, class, false)
    }

    fn reaches(&mut self, graph: &Graph, from: Term, to: Term) -> Term {
        self.encoding.sites.apply(
            &mut self.values,
            (&graph.site, &[from, to]),
            Aspect::Reaches,
            Sort::Bool,
            None,
        )
    }

    fn state_paths(&mut self, graph: &Graph) {
        let (site, [x, y, z]) = (&graph.site, graph.nodes);
        let [xx, xy, xz, zy] =
            [(x, x), (x, y), (x, z), (z, y)].map(|(from, to)| self.reaches(graph, from, to));
        let (edge, both) = (self.values.implies(graph.x_to_y, xy), self.values.and(xz, zy));
        let joined = self.values.implies(both, xy);
        self.lemma(site, Lemma::ReachIsReflexive, xx);
        self.lemma(site, Lemma::EdgeReaches, edge);
        self.lemma(site, Lemma::ReachIsTransitive, joined);
        // Unfolding a path never ends by itself, so a lean proof does without.
        if self.encoding.is_lean {
            return;
        }
        for (near, far) in [(graph.x_to_z, zy), (graph.z_to_y, xz)] {
            let values = &mut self.values;
            let (through, is_same) = (values.and(near, far), values.equal(x, y));
            let through = values.exists(&[z], through);
            let unfolded = values.or(is_same, through);
            let fact = values.implies(xy, unfolded);
            self.lemma(site, Lemma::PathUnfolds, fact);
        }
    }

    fn state_ends(&mut self, graph: &Graph) {
        let (site, [x, y, z]) = (&graph.site, graph.nodes);
        let yx = self.reaches(graph, y, x);
        let returns = self.values.implies(graph.x_to_y, yx);
        let ends = [(Aspect::Bottom, x), (Aspect::Top, y)];
        for (aspect, at) in ends {
            let end = self.encoding.sites.apply(&mut self.values, (site, &[z]), aspect, Sort::Object, None);
            let to_end = if aspect == Aspect::Bottom {
                self.reaches(graph, z, end)
            } else {
                self.reaches(graph, end, z)
            };
            let is_end = self.values.instance(returns, &[at], &[end]);
            self.lemma(site, Lemma::PathsEnd, to_end);
            self.lemma(site, Lemma::PathsEnd, is_end);
        }
        // Naming one end of each kind gives the solver somewhere to start.
        for (aspect, at) in ends {
            let end = self.aspect(site, aspect, Sort::Object, None);
            let is_end = self.values.instance(returns, &[at], &[end]);
            let [is_node, has_node] = [end, z].map(|object| self.is_node(object, graph.class));
            let is_node = self.values.implies(has_node, is_node);
            self.lemma(site, Lemma::GraphHasEnds, is_end);
            self.lemma(site, Lemma::GraphHasEnds, is_node);
        }
    }

    fn state_depths(&mut self, graph: &Graph) {
        let ([x, y, _], [from, to]) = (graph.nodes, [(); 2].map(|()| self.values.variable(Sort::Object)));
        let [Some(dx), Some(dy), Some(first), Some(last)] =
            [x, y, from, to].map(|object| self.universe.depth(&mut self.values, object))
        else {
            return;
        };
        for (edge, path) in [([dx, dy], [first, last]), ([dy, dx], [last, first])] {
            let (is_path, values) = (self.reaches(graph, from, to), &mut self.values);
            let is_monotone = values.less(edge[0], edge[1]);
            let strays = values.and_not(graph.x_to_y, is_monotone);
            let ways = [values.exists(&[x, y], strays), values.less_or_equal(path[0], path[1])];
            let follows = values.any(ways);
            let fact = values.implies(is_path, follows);
            self.lemma(&graph.site, Lemma::PathFollowsDepth, fact);
        }
    }
}
