//! Walking and rebuilding expressions.

use super::{DefId, Expr, ExprKind, Item, Side, Type, TypeTest, Variable};
use hashbrown::HashMap;

/// Runs a step of a recursion over an expression, on more stack if little is left.
pub fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 * 1024, 4 * 1024 * 1024, step)
}

impl Expr {
    /// The direct operands in the order of their evaluation, each with the variables that this node
    /// binds in it.
    pub fn scoped_children(&self) -> Vec<(&Expr, Vec<&Variable>)> {
        use ExprKind::*;
        let plain: Vec<&Expr> = match self.kind() {
            Let(variable, first, body) | Loop(_, first, variable, body) => {
                return vec![(first, vec![]), (body, vec![variable])];
            }
            Iterate { source, element, accumulator, initial, body } => {
                return vec![(source, vec![]), (initial, vec![]), (body, vec![element, accumulator])];
            }
            Literal(_) | Variable(_) | AllInstances(..) | Parameter(_) => vec![],
            If(condition, yes, no) => vec![condition, yes, no],
            Collection(_, items) => items
                .iter()
                .flat_map(|item| match item {
                    Item::One(element) => vec![element],
                    Item::Range(low, high) => vec![low, high],
                })
                .collect(),
            Tuple(parts) => parts.iter().map(|(_, part)| part).collect(),
            Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            Part(x, _)
            | Get(x, ..)
            | Is(x, _)
            | Cast(x, _)
            | InModel(x, _)
            | Traced(_, x)
            | Resolve(x)
            | MadeBy(x, _)
            | Argument(x, _)
            | Sibling(x, _)
            | Sources(x) => vec![x],
            Op(_, xs) | Call(_, xs) | Native(_, xs) | Made(_, xs) | Fire(_, xs) => xs.iter().collect(),
        };
        plain.into_iter().map(|child| (child, vec![])).collect()
    }

    /// The direct operands, in the order of their evaluation.
    pub fn children(&self) -> impl Iterator<Item = &Expr> {
        self.scoped_children().into_iter().map(|(child, _)| child)
    }

    /// This node, with its binders, type and position, over new operands.
    pub fn map_children(&self, mut map: impl FnMut(&Expr) -> Expr) -> Expr {
        use ExprKind::*;
        let mut kind = self.kind().clone();
        let mut replace = |child: &mut Expr| *child = deeper(|| map(child));
        match &mut kind {
            Literal(_) | Variable(_) | AllInstances(..) | Parameter(_) => return self.clone(),
            Let(_, first, body) | Loop(_, first, _, body) => [first, body].into_iter().for_each(replace),
            If(a, b, c) | Iterate { source: a, initial: b, body: c, .. } => {
                [a, b, c].into_iter().for_each(replace);
            }
            Collection(_, items) => items.iter_mut().for_each(|item| match item {
                Item::One(element) => replace(element),
                Item::Range(low, high) => [low, high].into_iter().for_each(&mut replace),
            }),
            Tuple(parts) => parts.iter_mut().for_each(|(_, part)| replace(part)),
            Map(entries) => entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(replace),
            Part(x, _)
            | Get(x, ..)
            | Is(x, _)
            | Cast(x, _)
            | InModel(x, _)
            | Traced(_, x)
            | Resolve(x)
            | MadeBy(x, _)
            | Argument(x, _)
            | Sibling(x, _)
            | Sources(x) => replace(x),
            Op(_, xs) | Call(_, xs) | Native(_, xs) | Made(_, xs) | Fire(_, xs) => {
                xs.iter_mut().for_each(replace);
            }
        }
        Expr::located(kind, self.ty().clone(), self.position())
    }

    /// Rebuilds every node, operands first.
    pub fn rewrite(&self, rewrite: &mut impl FnMut(Expr) -> Expr) -> Expr {
        let rebuilt = self.map_children(|child| child.rewrite(rewrite));
        rewrite(rebuilt)
    }

    /// Every node, each before its operands.
    pub fn nodes(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.scoped_children().into_iter().rev().map(|(child, _)| child));
            Some(node)
        })
    }

    /// The definitions that it calls directly, with repeats.
    pub fn calls(&self) -> impl Iterator<Item = DefId> {
        self.nodes().filter_map(|node| match node.kind() {
            ExprKind::Call(def, _) => Some(*def),
            _ => None,
        })
    }

    /// The variables that it reads and does not bind, in the order of their first use.
    pub fn free_variables(&self) -> Vec<Variable> {
        fn collect<'e>(expr: &'e Expr, bound: &mut Vec<&'e Variable>, free: &mut Vec<Variable>) {
            if let ExprKind::Variable(variable) = expr.kind()
                && !bound.contains(&variable)
                && !free.contains(variable)
            {
                free.push(variable.clone());
            }
            for (child, binders) in expr.scoped_children() {
                let outer = bound.len();
                bound.extend(binders);
                deeper(|| collect(child, bound, free));
                bound.truncate(outer);
            }
        }
        let mut free = Vec::new();
        collect(self, &mut Vec::new(), &mut free);
        free
    }

    /// This expression with its variables numbered through a table, so that it can be stored.
    pub fn renumbered(&self, ids: &mut HashMap<u64, u64>) -> Expr {
        self.rewrite(&mut |node| {
            let mut kind = node.kind().clone();
            match &mut kind {
                ExprKind::Variable(variable)
                | ExprKind::Let(variable, ..)
                | ExprKind::Loop(_, _, variable, _) => variable.renumber(ids),
                ExprKind::Iterate { element, accumulator, .. } => {
                    [element, accumulator].into_iter().for_each(|each| each.renumber(ids))
                }
                _ => return node,
            }
            Expr::located(kind, node.ty().clone(), node.position())
        })
    }

    /// Replaces free variables by expressions. Each binder is made fresh, so none captures.
    pub fn substitute(&self, values: impl IntoIterator<Item = (Variable, Expr)>) -> Expr {
        self.substituted(&mut values.into_iter().collect())
    }

    fn substituted(&self, values: &mut HashMap<Variable, Expr>) -> Expr {
        let under = |binders: &mut [&mut Variable], body: &mut Expr, values: &mut HashMap<_, _>| {
            let mut shadowed = Vec::new();
            for binder in binders {
                let fresh = Variable::fresh(binder.name.clone(), binder.ty.clone());
                let old = std::mem::replace(*binder, fresh.clone());
                shadowed.push((old.clone(), values.insert(old, fresh.expr())));
            }
            *body = deeper(|| body.substituted(values));
            for (variable, value) in shadowed.into_iter().rev() {
                match value {
                    Some(value) => values.insert(variable, value),
                    None => values.remove(&variable),
                };
            }
        };
        let mut kind = self.kind().clone();
        match &mut kind {
            ExprKind::Variable(variable) => return values.get(variable).unwrap_or(self).clone(),
            ExprKind::Let(variable, first, body) | ExprKind::Loop(_, first, variable, body) => {
                *first = deeper(|| first.substituted(values));
                under(&mut [variable], body, values);
            }
            ExprKind::Iterate { source, element, accumulator, initial, body } => {
                *source = deeper(|| source.substituted(values));
                *initial = deeper(|| initial.substituted(values));
                under(&mut [element, accumulator], body, values);
            }
            _ => return self.map_children(|child| child.substituted(values)),
        }
        Expr::located(kind, self.ty().clone(), self.position())
    }

    /// This expression with each static type, of a node, a variable, a test or a cast, replaced.
    pub fn map_types(&self, map: &dyn Fn(&Type) -> Type) -> Expr {
        self.rewrite(&mut |node| {
            let mut kind = node.kind().clone();
            match &mut kind {
                ExprKind::Variable(Variable { ty, .. })
                | ExprKind::Let(Variable { ty, .. }, ..)
                | ExprKind::Loop(_, _, Variable { ty, .. }, _)
                | ExprKind::Is(_, TypeTest { ty, .. })
                | ExprKind::Cast(_, ty) => *ty = map(ty),
                ExprKind::Iterate { element, accumulator, .. } => {
                    element.ty = map(&element.ty);
                    accumulator.ty = map(&accumulator.ty);
                }
                _ => {}
            }
            Expr::located(kind, map(node.ty()), node.position())
        })
    }

    /// This expression with everything in it, of either side, moved to one side.
    pub fn on_side(&self, side: Side) -> Expr {
        self.map_types(&|ty| ty.on_side(side)).rewrite(&mut |node| {
            let kind = match node.kind() {
                ExprKind::Get(object, _, feature) => ExprKind::Get(object.clone(), side, *feature),
                ExprKind::AllInstances(_, class) => ExprKind::AllInstances(side, *class),
                _ => return node,
            };
            Expr::located(kind, node.ty().clone(), node.position())
        })
    }

    /// This expression on one schema, as an expression on a union that holds it.
    pub fn embedded(&self, embedding: &backchain_model::Embedding) -> Expr {
        self.map_types(&|ty| ty.embedded(embedding)).rewrite(&mut |node| {
            let kind = match node.kind() {
                ExprKind::Get(object, side, feature) => {
                    ExprKind::Get(object.clone(), *side, embedding.feature(*feature))
                }
                ExprKind::AllInstances(side, class) => ExprKind::AllInstances(*side, embedding.class(*class)),
                _ => return node,
            };
            Expr::located(kind, node.ty().clone(), node.position())
        })
    }

    /// Whether a variable is free in it.
    pub fn reads(&self, variable: &Variable) -> bool {
        let reads = |(child, binders): (&Expr, Vec<&Variable>)| {
            !binders.contains(&variable) && deeper(|| child.reads(variable))
        };
        matches!(self.kind(), ExprKind::Variable(found) if found == variable)
            || self.scoped_children().into_iter().any(reads)
    }

    /// This expression with each call sent to another definition.
    pub fn map_calls(&self, map: &dyn Fn(DefId) -> DefId) -> Expr {
        self.rewrite(&mut |node| match node.kind() {
            ExprKind::Call(def, arguments) => {
                let kind = ExprKind::Call(map(*def), arguments.clone());
                Expr::located(kind, node.ty().clone(), node.position())
            }
            _ => node,
        })
    }
}

impl Type {
    /// This type in one schema, as a type in a union that holds it.
    pub fn embedded(&self, embedding: &backchain_model::Embedding) -> Type {
        self.map_objects(&|side, class| Type::Object(side, class.map(|class| embedding.class(class))))
    }

    /// This type with each object in it moved to one side.
    pub fn on_side(&self, side: Side) -> Type {
        self.map_objects(&|_, class| Type::Object(side, class))
    }
}
