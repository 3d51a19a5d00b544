//! Each operation or iterator of the table on the result of each other one.

use super::choices::Choices;
use super::world::World;
use backchain_lang::core::{Expr, Loop, Op, Operand, Type, Variable};

/// A value of each kind, and some that are `null` or `invalid` in only some models.
const ATOMS: &[&str] = &[
    "null",
    "invalid",
    "a.next.b",
    "a.n",
    "a.k",
    "1",
    "a.r",
    "a.s",
    "a.next",
    "a.links",
    "a.ns",
    "Set{a.k, a.r}",
    "Sequence{a.ss, null}",
    "Map{(a.s, a.k)}",
    "loose(a.k)",
];

const CONDITIONS: &[&str] = &["a.b", "a.n > 0", "a.next.oclIsKindOf(S)"];

#[derive(Clone, Copy)]
enum Head {
    Op(Op),
    Loop(Loop),
}

/// An operation or an iterator, in one of its forms.
type Construct = (Head, &'static [Operand]);

pub struct Pairs {
    atoms: Vec<Expr>,
    conditions: Vec<Expr>,
    constructs: Vec<Construct>,
}

fn fits(operand: Operand, value: &Expr) -> bool {
    *value.ty() == Type::Any || operand.takes(value.ty())
}

impl Pairs {
    pub fn new(world: &World) -> Pairs {
        // `Only` has a meaning only where its promise is kept.
        let ops = Op::ALL.iter().filter(|op| **op != Op::Only).map(|op| (Head::Op(*op), op.signature()));
        let heads = ops.chain(Loop::ALL.iter().map(|kind| (Head::Loop(*kind), kind.signature())));
        let constructs =
            heads.flat_map(|(head, signature)| signature.forms.iter().map(move |form| (head, form.operands)));
        let parsed = |texts: &[&str]| texts.iter().map(|text| world.parse(text, &[])).collect();
        Pairs { atoms: parsed(ATOMS), conditions: parsed(CONDITIONS), constructs: constructs.collect() }
    }

    /// A construct with a value as one of its operands, and atoms as the others.
    fn around(&self, value: &Expr, choices: &mut Choices) -> Option<Expr> {
        let places = self.constructs.iter().flat_map(|&(head, operands)| {
            (0..operands.len())
                .filter(move |&at| fits(operands[at], value))
                .map(move |at| (head, operands, at))
        });
        let (head, operands, at) = choices.pick(&places.collect::<Vec<_>>())?;
        let mut operand = |index: usize, more: Option<Expr>| {
            let fitting = self.atoms.iter().chain(&more).filter(|atom| fits(operands[index], atom));
            if index == at {
                Some(value.clone())
            } else {
                choices.pick(&fitting.collect::<Vec<_>>()).cloned()
            }
        };
        match head {
            Head::Op(op) => Some(Expr::op(
                op,
                (0..operands.len()).map(|index| operand(index, None)).collect::<Option<Vec<_>>>()?,
            )),
            Head::Loop(kind) => {
                let source = operand(0, None)?;
                let element = Variable::fresh(
                    "y",
                    if kind == Loop::Closure { Type::Any } else { source.ty().element() },
                );
                let body = operand(1, Some(element.expr()))?;
                Some(source.looped(kind, element, body))
            }
        }
    }

    fn pair(&self, value: &Expr, choices: &mut Choices) -> Option<Expr> {
        let inner = self.around(value, choices)?;
        self.around(&inner, choices)
    }

    pub fn build(&self, choices: &mut Choices) -> Option<Expr> {
        let (place, atom) =
            (choices.pick(&["alone", "let", "if", "quantifier"])?, choices.pick(&self.atoms)?);
        match place {
            "alone" => self.pair(&atom, choices),
            "let" => {
                let variable = Variable::fresh("v", atom.ty().clone());
                let body = self.pair(&variable.expr(), choices)?;
                Some(Expr::let_in(variable, atom, body))
            }
            "if" => Some(Expr::if_else(choices.pick(&self.conditions)?, self.pair(&atom, choices)?, atom)),
            _ => {
                let element = Variable::fresh("x", atom.ty().kind().map(|_| atom.ty().element())?);
                let body = self.pair(&element.expr(), choices)?;
                let test =
                    if *body.ty() == Type::Boolean { body } else { body.with(Op::Equal, element.expr()) };
                Some(atom.looped(choices.pick(&[Loop::Exists, Loop::ForAll])?, element, test))
            }
        }
    }
}
