//! The metamodel of several models that a step reads or writes together, as the documents of one.
//!
//! Each of those models is valid on its own. So an invariant is asked only of the objects of its own
//! document, and its `allInstances()` sees only those.

use super::{Expr, ExprKind, Invariant, Loop, Member, Metamodel, Op, Side, Type, Variable};
use backchain_model::{ClassId, Embedding, Schema};
use std::sync::Arc;

impl Metamodel {
    /// One metamodel with the classes and the OCL of several, and where each of those is in it.
    pub fn union(parts: &[Arc<Metamodel>]) -> (Arc<Metamodel>, Vec<Embedding>) {
        let (name, schema, embeddings) = match parts {
            [only] => return (only.clone(), vec![Embedding::identity(&only.schema)]),
            [first, rest @ ..] if rest.iter().all(|other| other == first) => (
                first.name.clone(),
                first.schema.clone(),
                vec![Embedding::identity(&first.schema); parts.len()],
            ),
            _ => {
                let schemas: Vec<_> = parts.iter().map(|part| part.schema.clone()).collect();
                let (schema, embeddings) = Schema::union(&schemas);
                let names: Vec<&str> = parts.iter().map(|part| &*part.name).collect();
                (names.join("_").into(), Arc::new(schema), embeddings)
            }
        };
        let documents = embeddings.iter().map(|embedding| embedding.classes.clone()).collect();
        let mut whole = Metamodel { documents, ..Metamodel::new(name, schema) };
        for (document, (part, embedding)) in parts.iter().zip(&embeddings).enumerate() {
            if !parts[..document].contains(part) {
                whole.add_members(part, embedding);
                whole.unapplied.extend(part.unapplied.iter().cloned());
            }
            whole.add_invariants(part, embedding, document);
        }
        (Arc::new(whole), embeddings)
    }

    fn add_members(&mut self, part: &Metamodel, embedding: &Embedding) {
        let moved = self
            .defs
            .absorb(&part.defs.mapped(&|ty| ty.embedded(embedding), &|body| body.embedded(embedding)));
        self.members.extend(part.members.iter().map(|member| Member {
            context: member.context.as_ref().map(|ty| ty.embedded(embedding)),
            def: moved(member.def),
            ..member.clone()
        }));
    }

    fn add_invariants(&mut self, part: &Metamodel, embedding: &Embedding, document: usize) {
        let (mut defs, mut invariants) = (part.defs.clone(), part.invariants.clone());
        defs.prune(invariants.iter_mut().flat_map(|each| each.message.iter_mut().chain([&mut each.body])));
        let confined = |whole: &Metamodel, expr: &Expr| {
            expr.embedded(embedding).rewrite(&mut |node| match *node.kind() {
                ExprKind::AllInstances(_, class) => whole.instances_in(document, class),
                _ => node,
            })
        };
        let defs = defs.mapped(&|ty| ty.embedded(embedding), &|body| confined(self, body));
        let moved = self.defs.absorb(&defs);
        for invariant in invariants {
            let context = embedding.class(invariant.context);
            let variable = Variable { ty: invariant.variable.ty.embedded(embedding), ..invariant.variable };
            let mut body = confined(self, &invariant.body).map_calls(&moved);
            if self.is_shared(document, Some(context)) {
                body = is_in(variable.expr(), document).with(Op::Implies, body);
            }
            let message = invariant.message.as_ref().map(|message| confined(self, message).map_calls(&moved));
            self.invariants.push(Invariant { context, variable, body, message, ..invariant });
        }
    }

    /// Whether a document other than this one can have an object of a class, or with `None` of any.
    fn is_shared(&self, document: usize, class: Option<ClassId>) -> bool {
        let others = self.documents.iter().enumerate().filter(|(other, _)| *other != document);
        let mut classes = others.flat_map(|(_, classes)| classes);
        classes.any(|&own| class.is_none_or(|class| self.schema.conforms(own, class)))
    }

    /// The objects of a class, or with `None` of any, that are in one document.
    pub fn instances_in(&self, document: usize, class: Option<ClassId>) -> Expr {
        let all = Expr::all_instances(Side::Source, class);
        if self.is_shared(document, class) {
            all.each(Loop::Select, "object", |object| is_in(object, document))
        } else {
            all
        }
    }
}

fn is_in(object: Expr, document: usize) -> Expr {
    Expr::new(ExprKind::InModel(object, document), Type::Boolean)
}
