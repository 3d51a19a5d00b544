//! Walking and rebuilding expressions.

use super::{DefId, Expr, ExprKind, Item, Side, Type, TypeTest, Variable};
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

/// Runs a step of a recursion over an expression, on more stack if little is left.
pub fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 * 1024, 4 * 1024 * 1024, step)
}

impl ExprKind {
    #[inline]
    pub(super) fn operands(&self) -> SmallVec<[&Expr; 4]> {
        use ExprKind::*;
        match self {
            Literal(_) | Variable(_) | AllInstances(..) | Parameter(_) => smallvec![],
            Let(_, first, body) | Loop(_, first, _, body) => smallvec![first, body],
            If(a, b, c) | Iterate { source: a, initial: b, body: c, .. } => smallvec![a, b, c],
            Collection(_, items) => items
                .iter()
                .flat_map(|item| match item {
                    Item::One(element) => [Some(element), None],
                    Item::Range(low, high) => [Some(low), Some(high)],
                })
                .flatten()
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
            | Sources(x) => smallvec![x],
            Op(_, xs) | Call(_, xs) | Native(_, xs) | Made(_, xs) | Fire(_, xs) | Instruction(_, xs) => {
                match &xs[..] {
                    [x] => smallvec![x],
                    [x, y] => smallvec![x, y],
                    _ => xs.iter().collect(),
                }
            }
        }
    }
}

impl Expr {
    /// The variables that this node binds in its last operand.
    pub fn binders(&self) -> impl Iterator<Item = &Variable> + Clone {
        let binders = match self.kind() {
            ExprKind::Let(variable, ..) | ExprKind::Loop(_, _, variable, _) => [Some(variable), None],
            ExprKind::Iterate { element, accumulator, .. } => [Some(element), Some(accumulator)],
            _ => [None, None],
        };
        binders.into_iter().flatten()
    }

    /// The direct operands in the order of their evaluation, each with the variables that this node
    /// binds in it.
    pub fn scoped_children(&self) -> impl Iterator<Item = (&Expr, SmallVec<[&Variable; 2]>)> {
        let children = self.children();
        let count = children.len();
        children
            .enumerate()
            .map(move |(index, child)| (child, self.binders().filter(|_| index + 1 == count).collect()))
    }

    /// The direct operands, in the order of their evaluation.
    #[inline]
    pub fn children(&self) -> smallvec::IntoIter<[&Expr; 4]> {
        self.kind().operands().into_iter()
    }

    /// This node over these operands.
    pub fn with_children(&self, children: impl IntoIterator<Item = Expr>) -> Expr {
        let mut children = children.into_iter();
        self.map_children(|old| children.next().unwrap_or_else(|| old.clone()))
    }

    /// Whether two expressions differ at most in the variables that they bind.
    #[inline]
    pub fn is_like(&self, other: &Expr) -> bool {
        fn like<'e>(a: &'e Expr, b: &'e Expr, pairs: &mut Vec<(&'e Variable, &'e Variable)>) -> bool {
            use ExprKind::*;

            let are_heads_alike = match (a.kind(), b.kind()) {
                (Variable(a), Variable(b)) => {
                    return pairs
                        .iter()
                        .rfind(|pair| pair.0 == a || pair.1 == b)
                        .map_or(a == b, |pair| *pair == (a, b));
                }
                (Let(..), Let(..)) | (Iterate { .. }, Iterate { .. }) => true,
                (Loop(a, ..), Loop(b, ..)) => a == b,
                (Op(a, _), Op(b, _)) => a == b,
                (Get(_, side, a), Get(_, other, b)) => (side, a) == (other, b),
                (x, y) => {
                    std::mem::discriminant(x) == std::mem::discriminant(y)
                        && a.with_children(b.children().cloned()) == *b
                }
            };
            are_heads_alike
                && a.children().len() == b.children().len()
                && a.scoped_children().zip(b.scoped_children()).all(|((a, ours), (b, theirs))| {
                    let outer = pairs.len();
                    pairs.extend(ours.into_iter().zip(theirs));
                    let are_alike = deeper(|| like(a, b, pairs));
                    pairs.truncate(outer);
                    are_alike
                })
        }
        self.address() == other.address()
            || self.outline() == other.outline() && like(self, other, &mut Vec::new())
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
            Op(_, xs) | Call(_, xs) | Native(_, xs) | Made(_, xs) | Fire(_, xs) | Instruction(_, xs) => {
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
        self.nodes_within(|node| node.size() > 1)
    }

    /// The same, but for the operands of a node that fails a test.
    fn nodes_within(&self, is_entered: impl Fn(&Expr) -> bool) -> impl Iterator<Item = &Expr> {
        let mut pending: SmallVec<[&Expr; 16]> = smallvec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            if is_entered(node) {
                node.kind().operands().iter().rev().for_each(|&operand| pending.push(operand));
            }
            Some(node)
        })
    }

    /// The definitions that it calls directly, with repeats.
    pub fn calls(&self) -> impl Iterator<Item = DefId> {
        self.nodes_within(Expr::has_call).filter_map(|node| match node.kind() {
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
                ExprKind::AllInstances(side, class) => {
                    ExprKind::AllInstances(*side, class.map(|class| embedding.class(class)))
                }
                _ => return node,
            };
            Expr::located(kind, node.ty().clone(), node.position())
        })
    }

    /// Whether a variable is free in it.
    pub fn reads(&self, variable: &Variable) -> bool {
        let operands = self.kind().operands();
        let visible = operands.len() - usize::from(self.binders().any(|binder| binder == variable));
        matches!(self.kind(), ExprKind::Variable(found) if found == variable)
            || operands[..visible].iter().any(|operand| deeper(|| operand.reads(variable)))
    }

    /// This expression with each call sent to another definition.
    pub fn map_calls(&self, map: &dyn Fn(DefId) -> DefId) -> Expr {
        self.with_calls(map).unwrap_or_else(|| self.clone())
    }

    /// `None` if no call changes, so that the parts without one stay shared.
    fn with_calls(&self, map: &dyn Fn(DefId) -> DefId) -> Option<Expr> {
        if !self.has_call() {
            return None;
        }
        let changed: SmallVec<[Option<Expr>; 4]> =
            self.children().map(|operand| deeper(|| operand.with_calls(map))).collect();
        let is_changed = changed.iter().any(Option::is_some);
        let operands =
            changed.into_iter().zip(self.children()).map(|(new, old)| new.unwrap_or_else(|| old.clone()));
        match self.kind() {
            ExprKind::Call(def, _) if map(*def) != *def => Some(Expr::located(
                ExprKind::Call(map(*def), operands.collect()),
                self.ty().clone(),
                self.position(),
            )),
            _ => is_changed.then(|| self.with_children(operands)),
        }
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
