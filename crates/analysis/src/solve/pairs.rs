//! A source and a target as the two documents of one model, so that both can be solved for with no rules.

use super::{Extent, Finder, Settings};
use crate::Result;
use crate::dynamic::{Metamodel, Model, Query, Side};
use backchain_lang::core::{Expr, ExprKind, Loop, Type};
use backchain_model::{Embedding, Schema};
use std::sync::Arc;

/// The metamodel of a source and a target together.
pub struct Pairs {
    /// Its documents are the two sides.
    pub metamodel: Arc<Metamodel>,
    embeddings: Vec<Embedding>,
}

impl Pairs {
    /// Those of two metamodels.
    pub fn new(source: Arc<Metamodel>, target: &Metamodel) -> Pairs {
        let parts = [
            source,
            Arc::new(Metamodel { schema: Arc::new(target.schema.renamed("-target")), ..target.clone() }),
        ];
        let (metamodel, embeddings) = Metamodel::union(&parts);
        Pairs { metamodel, embeddings }
    }

    /// A query on both sides, or on the one that is given, as a query on the pair.
    pub fn query(&self, query: &Query, only: Option<Side>) -> Query {
        let of = |side: Side| &self.embeddings[only.unwrap_or(side) as usize];
        let ty = |ty: &Type| {
            ty.map_objects(&|side, class| {
                Type::Object(Side::Source, class.map(|class| of(side).class(class)))
            })
        };
        let moved = |expr: &Expr| {
            expr.map_types(&ty).rewrite(&mut |node| match node.kind() {
                ExprKind::Get(object, side, feature) => Expr::new(
                    ExprKind::Get(object.clone(), Side::Source, of(*side).feature(*feature)),
                    node.ty().clone(),
                ),
                ExprKind::AllInstances(side, Some(class)) => {
                    Expr::all_instances(Side::Source, of(*side).class(*class))
                }
                ExprKind::AllInstances(side, None) => {
                    Expr::all_instances(Side::Source, None).each(Loop::Select, "object", |object| {
                        Expr::new(ExprKind::InModel(object, only.unwrap_or(*side) as usize), Type::Boolean)
                    })
                }
                _ => node,
            })
        };
        Query {
            defs: query.defs.mapped(&ty, &moved),
            ..Query::new(self.metamodel.schema.clone(), moved(&query.body))
        }
    }

    /// One side of a pair, as a model of that side's own schema.
    pub fn side(&self, pair: &Model, side: Side, schema: &Arc<Schema>) -> Result<Model> {
        Ok(pair.extract(side as usize, schema.clone(), &self.embeddings[side as usize])?.0)
    }

    /// The pairs whose one side is exactly a model.
    pub fn fixing(&self, finder: Finder, side: Side, model: &Model) -> Finder {
        let (embedding, schema): (_, &Schema) = (&self.embeddings[side as usize], model.schema());
        let given = Model::merge(self.metamodel.schema.clone(), &[(model, embedding)]);
        let finder =
            schema.classes().filter(|&class| !schema.is_eobject(class)).fold(finder, |finder, class| {
                finder.scope(embedding.class(class), 0..=model.instances(class).len())
            });
        let settings = Settings { objects: finder.settings().objects.max(model.len()), ..finder.settings() };
        finder.with(settings).expecting(model.len()).completing(given, Extent::Whole)
    }
}
