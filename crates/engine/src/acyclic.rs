//! Checks the usual invariant against cycles, `self.next->closure(next)->excludes(self)`, in linear time. Evaluated as
//! it is written, it would walk the model from each object.
//!
//! One walk finds the objects that surely are not in their own closure. For those the invariant is evaluated with that
//! test taken as passed, and for any other as it is written.

use crate::{Evaluator, Value};
use backchain_lang::core::{Expr, ExprKind, Invariant, Loop, Op, Side, Variable};
use backchain_model::ObjId;
use hashbrown::{HashMap, HashSet};
use petgraph::graph::{DiGraph, NodeIndex};

/// An invariant's test against cycles. Each field is the index of an expression in the checker's program.
pub(crate) struct CycleTest {
    /// The closure's sources, given `self`.
    sources: usize,
    /// The closure's body, given an element.
    step: usize,
    /// The invariant, for an object that is not in its own closure.
    pub rest: usize,
}

/// The objects in a value, unless it has anything else but `null`.
fn objects(values: &[Value]) -> Option<Vec<ObjId>> {
    values.iter().filter(|value| **value != Value::Null).map(Value::object).collect()
}

impl CycleTest {
    /// Finds the test in an invariant, and adds its expressions to those of a program.
    pub fn find(invariant: &Invariant, roots: &mut Vec<(Vec<Variable>, Expr)>) -> Option<CycleTest> {
        let own = &invariant.variable;
        let reads_only =
            |expr: &Expr, variable: &Variable| expr.free_variables().iter().all(|free| free == variable);
        let (test, passed, sources, element, step) = invariant.body.nodes().find_map(|node| {
            let ExprKind::Op(op @ (Op::Includes | Op::Excludes), operands) = node.kind() else { return None };
            let ExprKind::Loop(Loop::Closure, sources, element, step) = operands[0].kind() else {
                return None;
            };
            let is_own = matches!(operands[1].kind(), ExprKind::Variable(sought) if sought == own);
            (is_own && reads_only(sources, own) && reads_only(step, element)).then_some((
                node,
                *op == Op::Excludes,
                sources,
                element,
                step,
            ))
        })?;
        let rest =
            invariant.body.rewrite(&mut |node| if node == *test { Expr::boolean(passed) } else { node });
        let first = roots.len();
        roots.extend(
            [(own, sources.clone()), (element, step.clone()), (own, rest)]
                .map(|(free, expr)| (vec![free.clone()], expr)),
        );
        Some(CycleTest { sources: first, step: first + 1, rest: first + 2 })
    }

    /// Those of some objects whose closure is valid and lacks them. `None` if a step fails, or gives no objects.
    pub fn passing(&self, evaluator: &mut Evaluator<'_, '_>, candidates: &[ObjId]) -> Option<HashSet<ObjId>> {
        let mut value = |index, object| evaluator.value(index, &[Value::Object(Side::Source, object)]).ok();
        let (mut graph, mut nodes) = (DiGraph::<ObjId, ()>::new(), HashMap::new());
        let mut node = |graph: &mut DiGraph<_, _>, object| {
            *nodes.entry(object).or_insert_with(|| graph.add_node(object))
        };
        let mut starts = Vec::new();
        for &object in candidates {
            if let Value::Collection(_, sources) = value(self.sources, object)? {
                starts.push((
                    object,
                    Vec::from_iter(objects(&sources)?.into_iter().map(|source| node(&mut graph, source))),
                ));
            }
        }
        let mut done = 0;
        while let Some(&object) = graph.node_weight(NodeIndex::new(done)) {
            let next = match value(self.step, object)? {
                Value::Collection(_, elements) => objects(&elements),
                single => objects(&[single]),
            };
            for target in next? {
                let target = node(&mut graph, target);
                graph.add_edge(NodeIndex::new(done), target, ());
            }
            done += 1;
        }
        // Components come after all that they lead to, so no path leads from an earlier one to a later.
        let mut ranks = vec![0; graph.node_count()];
        for (rank, component) in petgraph::algo::kosaraju_scc(&graph).iter().enumerate() {
            component.iter().for_each(|member| ranks[member.index()] = rank);
        }
        let is_out_of_reach = |(object, sources): &(ObjId, Vec<NodeIndex>)| {
            nodes
                .get(object)
                .is_none_or(|own| sources.iter().all(|source| ranks[source.index()] < ranks[own.index()]))
        };
        Some(starts.into_iter().filter(is_out_of_reach).map(|(object, _)| object).collect())
    }
}
