//! True statements on a random graph, dense in what the prover has lemmas for: closures, counts, sums and
//! choices.

use crate::{Generator, Written};
use backchain_engine::{Program, Value};
use backchain_lang::check::Environment;
use backchain_lang::core::{Metamodel, Query};
use backchain_model::{Model, Slot};
use std::sync::Arc;

const GRAPH: &str = "class Node {
    id: Integer, n: Integer, ns: Integer[*] nonunique, next: Node[0..1], sub: Sub[0..1],
    links: Node[*], again: Node[*] nonunique, contains parts: Node[*],
}
class Sub: Node {}";

/// The forms of each sort, apart by `;`. `$N` is a node, `$S` some nodes, `$V` some integers, `$I` an integer and
/// `$B` a condition; `$T` is a step from `x`, and `$P` a test of it. Each sort has a form without a hole.
const FORMS: [(char, &str); 7] = [
    (
        'N',
        "a; a; a.next; a.sub; $N.next; $S->any(x | $P); $S->any(true); $S->asSequence()->first();
         $S->asSequence()->last(); $S->asSequence()->at(2); (if $B then $N else $N endif);
         $N.oclContainer().oclAsType(Node)",
    ),
    (
        'S',
        "a.links; a.parts; a.again; Set{a}; Node.allInstances(); Sub.allInstances(); a.links->asSet();
         $N.links; $N.parts; $S.links; $S.again; Set{$N}; $S->select(x | $P); $S->reject(x | $P);
         $S->closure(x | $T); $S->closure(x | $T); $S->closure(x | $T); $S->closure(x | $T);
         (if $B then $S else $S endif); (if $B then $S else $S->asSet() endif); $S->asSet(); $S->asBag();
         $S->asSequence(); $S->union($S); $S->intersection($S); $S->including($N); $S->excluding($N);
         $S->selectByKind(Sub); $S->sortedBy(x | x.n); $S->collect(x | $T)->excluding(null)",
    ),
    (
        'V',
        "a.ns; a.links.n; $S.n; $S.n; $S.ns; $S->collect(x | x.links->size()); $S->collect(x | 1); $V->asSet();
         $V->select(v | v > 0); $V->union($V); $V->including($I); (if $B then $V else $V endif)",
    ),
    (
        'I',
        "a.n; a.links->size(); $N.id; $S->size(); $S->size(); $S->size(); $S->count($N); $V->sum(); $V->sum();
         $V->max(); $V->min(); $V->size(); $V->count($I); $S->asSequence()->indexOf($N); ($I + $I)",
    ),
    (
        'B',
        "(a.n > 0); a.oclIsKindOf(Sub); (a.next = null); $S->includes($N); $S->includes($N); $S->isEmpty();
         $S->forAll(x | $P); $S->exists(x | $P); $S->one(x | $P); $S->isUnique(x | x.n); $S->includesAll($S);
         $S->excludesAll($S); ($S = $S); ($N = $N); ($I < $I); ($I = $I); $V->includes($I)",
    ),
    (
        'T',
        "x.links; x.parts; x.next; x.sub; x.sub; x.again; x.next.next; x.links.parts; x.links->union(x.parts);
         x.oclContainer().oclAsType(Node); x.links->select(y | y.n > a.n); x.links->select(y | y.n >= x.n);
         if x.n > 0 then x.links else x.parts endif; x.links->excluding(a); x.oclAsType(Sub).links",
    ),
    (
        'P',
        "x.n > 0; x.n = a.n; x <> a; x.next <> null; x.next.n > 0; x.oclIsKindOf(Sub); x.links->includes(a);
         x.links->size() > 1; x.parts->isEmpty(); x.links->closure(y | y.links)->includes(x)",
    ),
];

impl Generator {
    /// A metamodel of graphs, a constraint, and a graph of which it is true.
    pub fn true_of_a_graph(&mut self) -> (Written<Arc<Metamodel>>, Written<Query>, Model) {
        let metamodel = Written::read(GRAPH, |text| Metamodel::parse("graph", text));
        let mut models = std::iter::repeat_with(|| self.model(&metamodel.checked, 4));
        let mut model = models.find(|model| model.len() > 1).expect("there is no end to them");
        let schema = model.schema().clone();
        let id = schema.class_named("Node").and_then(|node| schema.feature_named(node, "id"));
        for object in model.objects() {
            let number = Slot::Integer(object.0.into());
            model.set(object, id.expect("it is declared"), number).expect("it is an integer");
        }
        // Each case keeps to a few of the forms, so that they meet often.
        let mut grammar = Vec::new();
        for (sort, forms) in FORMS {
            let (leaves, others): (Vec<_>, Vec<_>) =
                forms.split(';').map(str::trim).partition(|form| !form.contains('$'));
            for (forms, count) in [(leaves, if sort == 'T' { 1 } else { 3 }), (others, 3)] {
                grammar.extend((0..count).filter_map(|_| Some((sort, self.pick(&forms)?))));
            }
        }
        let mut statements = Vec::new();
        for sort in ['I', 'B', 'B', 'B'] {
            let term = self.form(&grammar, sort, 3);
            statements.extend(statement(&metamodel.checked, &model, &term));
        }
        let constraint = Written::constraint(&metamodel.checked, &(statements.concat() + "true"));
        (metamodel, constraint, model)
    }

    fn form(&mut self, grammar: &[(char, &str)], sort: char, depth: usize) -> String {
        let fits = |(own, form): &&(char, &str)| *own == sort && (depth > 0 || !form.contains('$'));
        let forms: Vec<_> = grammar.iter().filter(fits).map(|(_, form)| *form).collect();
        let is_deep = depth == 3 || self.chance(40);
        let deep: Vec<_> = forms.iter().copied().filter(|form| is_deep && form.contains('$')).collect();
        let mut pieces = self.pick(&deep).or_else(|| self.pick(&forms)).unwrap_or_default().split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            text += &self.form(grammar, char::from(piece.as_bytes()[0]), depth - 1);
            text += &piece[1..];
        }
        text
    }
}

/// What the value of a term is when `a` is each node, followed by `and`; unless the checker refuses the term.
fn statement(metamodel: &Arc<Metamodel>, model: &Model, term: &str) -> Option<String> {
    let of_node = |id| {
        let value = format!("let a = Node.allInstances()->any(a | a.id = {id}) in {term}");
        let value =
            Program::new(&Query::parse(&Environment::of(metamodel), &*value).ok()?).evaluate(model).ok()?;
        let test = match value {
            Value::Invalid => ".oclIsInvalid()".into(),
            value => format!(" = {value}"),
        };
        Some(format!("Node.allInstances()->exists(a | a.id = {id} and {term}{test}) and\n"))
    };
    (0..model.len()).map(of_node).collect()
}
