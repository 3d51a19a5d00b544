//! Expressions with holes, which between them lead to every rewrite and every kind of fact. They are the
//! lines of `patterns.txt`, and `fillers.txt` has what each sort of hole is filled with.

use super::choices::Choices;
use super::world::World;
use backchain_lang::core::{Expr, ExprKind, Variable};
use std::collections::BTreeSet;

fn lines(text: &'static str) -> impl Iterator<Item = &'static str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with("--"))
}

pub fn all() -> impl Iterator<Item = &'static str> {
    lines(include_str!("patterns.txt"))
}

/// One sort of hole.
struct Sort {
    letter: char,
    ty: &'static str,
    /// The loop variable that its fillers read, if any.
    element: Variable,
    fillers: Vec<Expr>,
}

pub struct Fillers(Vec<Sort>);

/// A pattern, with a variable for each hole.
pub struct Template<'f> {
    body: Expr,
    holes: Vec<(Variable, &'f Sort)>,
}

impl Fillers {
    pub fn new(world: &World) -> Fillers {
        let sort = |line: &'static str| {
            let (head, fillers) = line.split_once(" := ").unwrap();
            let (head, element_type) = head.split_once(" of x: ").unwrap_or((head, "N"));
            let ty = world.parse(&format!("let v: {element_type} = null in v"), &[]).ty().clone();
            let element = Variable::fresh("x", ty);
            let fillers = fillers
                .split(" ; ")
                .map(|text| world.parse(text, &[(element.clone(), element_type)]))
                .collect();
            Sort { letter: head.chars().next().unwrap(), ty: &head[3..], element, fillers }
        };
        Fillers(lines(include_str!("fillers.txt")).map(sort).collect())
    }

    /// A hole is a `$`, the letter of its sort and a digit. Each of its occurrences gets the same filler.
    pub fn template(&self, world: &World, pattern: &str) -> Template<'_> {
        let names: BTreeSet<&str> = pattern.split('$').skip(1).map(|rest| &rest[..2]).collect();
        let holes = names.into_iter().map(|name| {
            let sort = self.0.iter().find(|sort| name.starts_with(sort.letter)).unwrap();
            let ty = world.parse(&format!("let v: {} = null in v", sort.ty), &[]).ty().clone();
            (Variable::fresh(format!("hole{name}"), ty), sort)
        });
        let holes: Vec<_> = holes.collect();
        let declared: Vec<_> = holes.iter().map(|(variable, sort)| (variable.clone(), sort.ty)).collect();
        Template { body: world.parse(&pattern.replace('$', "hole"), &declared), holes }
    }
}

impl Template<'_> {
    pub fn filled(&self, choices: &mut Choices) -> Option<Expr> {
        let chosen = self.holes.iter().map(|(_, sort)| choices.pick(&sort.fillers));
        Some(self.fill(&self.body, None, &chosen.collect::<Option<Vec<_>>>()?))
    }

    /// `element` is the innermost variable that is called `x`.
    fn fill(&self, expr: &Expr, element: Option<&Variable>, chosen: &[Expr]) -> Expr {
        if let ExprKind::Variable(variable) = expr.kind()
            && let Some(index) = self.holes.iter().position(|(hole, _)| hole == variable)
        {
            return chosen[index]
                .substitute(element.map(|element| (self.holes[index].1.element.clone(), element.expr())));
        }
        expr.with_children(expr.scoped_children().map(|(child, binders)| {
            self.fill(child, binders.into_iter().find(|binder| &*binder.name == "x").or(element), chosen)
        }))
    }
}
