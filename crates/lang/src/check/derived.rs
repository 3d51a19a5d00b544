//! The operations of Eclipse's library that are written in OCL with the others, so that no back end knows of them.

use super::{Checker, Frame};
use crate::core::{Expr, Literal, Op, Operand, Type, Variable};
use crate::syntax::tree::Word;
use crate::syntax::{Dialect, Parser, lex};
use crate::{Sources, Span};

/// Whether a value of a type may be one that an operand takes. The elements of a collection are
/// checked apart, for a better message.
pub(super) fn admits(operand: Operand, ty: &Type) -> bool {
    *ty == Type::Any || if operand == Operand::Numbers { Operand::Collection } else { operand }.takes(ty)
}

/// Each one's name, its operands with the receiver first, and its body, which calls those `a`, `b` and `c`. It is `invalid`
/// if an operand is, or if one that is not `Any` is `null`.
pub(super) const DERIVED: &[(&str, &[Operand], &str)] = {
    use Operand::*;
    const COMPARE: &str = "if a < b then -1 elseif a = b then 0 else 1 endif";
    &[
        ("compareTo", &[Number, Number], COMPARE),
        ("compareTo", &[String, String], COMPARE),
        ("toUnlimitedNatural", &[Integer], "if a >= 0 then a else invalid endif"),
        (
            "substituteFirst",
            &[String, String, String],
            "let start = a.indexOf(b), rest = start + b.size() in
             if b = '' then c + a elseif start = 0 then invalid
             else (if start = 1 then '' else a.substring(1, start - 1) endif) + c
                + (if rest > a.size() then '' else a.substring(rest, a.size()) endif) endif",
        ),
        ("tokenize", &[String], r"a.split('[ \t\n\r\f]')->excluding('')"),
        (
            "tokenize",
            &[String, String],
            r"if b = '' then Sequence{a} else a.split('[' + b.replaceAll('\\p{Punct}', '\\\\$0') + ']') endif->excluding('')",
        ),
        (
            "tokenize",
            &[String, String, Condition],
            "if not c then a.tokenize(b) else
             a.characters()->iterate(each; all : Sequence(String) = Sequence{} |
                 if all->isEmpty() or b.indexOf(each) > 0 or b.indexOf(all->last().at(1)) > 0 then all->append(each)
                 elseif all->size() = 1 then Sequence{all->last() + each}
                 else all->subSequence(1, all->size() - 1)->append(all->last() + each) endif) endif",
        ),
        ("prependAll", &[Collection, Collection], "b->asSequence()->reverse()->iterate(each; all = a | all->prepend(each))"),
        ("at", &[Map, Any], "if a->includes(b) then a->get(b) else invalid endif"),
        ("includes", &[Map, Any], "a->get(b) <> null or a->keys()->includes(b)"),
        ("excludes", &[Map, Any], "not a->includes(b)"),
        ("includes", &[Map, Any, Any], "a->includes(b) and a->get(b) = c"),
        ("excludes", &[Map, Any, Any], "not a->includes(b, c)"),
        ("includesAll", &[Map, Collection], "a->keys()->includesAll(b)"),
        ("excludesAll", &[Map, Collection], "a->keys()->excludesAll(b)"),
        ("includesValue", &[Map, Any], "a->values()->includes(b)"),
        ("excludesValue", &[Map, Any], "a->values()->excludes(b)"),
        ("includesMap", &[Map, Map], "b->forAll(key with value | a->includes(key, value))"),
        ("excludesMap", &[Map, Map], "b->forAll(key with value | a->excludes(key, value))"),
        ("includingMap", &[Map, Map], "a->union(b)"),
        ("excluding", &[Map, Any], "a->reject(key | key = b)"),
        ("excluding", &[Map, Any, Any], "a->reject(key with value | key = b and value = c)"),
        ("excludingAll", &[Map, Collection], "a->reject(key | b->includes(key))"),
        ("excludingMap", &[Map, Map], "a->reject(key with value | b->includes(key, value))"),
    ]
};

impl Checker<'_> {
    /// A call of one of [`DERIVED`], if one takes these operands.
    pub(super) fn derived(
        &mut self,
        name: &Word,
        receiver: &Expr,
        arguments: &[(Expr, Span)],
    ) -> Option<Expr> {
        let operands =
            Vec::from_iter([receiver].into_iter().chain(arguments.iter().map(|(argument, _)| argument)));
        let fits = |form: &[Operand]| {
            // A receiver whose type is open is taken for a collection, which has these names too.
            (form[0] != Operand::Map || matches!(receiver.ty(), Type::Map(..)))
                && form.len() == operands.len()
                && form.iter().zip(&operands).all(|(operand, value)| admits(*operand, value.ty()))
        };
        let &(_, form, text) = DERIVED.iter().find(|(known, form, _)| *known == &*name.name && fits(form))?;
        let mut sources = Sources::default();
        sources.add("", Some(text.into()));
        let mut tokens = lex(&sources.all[0], 0, Dialect::Ocl).ok()?;
        tokens.iter_mut().for_each(|token| token.span = name.span);
        let term = Parser::new(tokens, Dialect::Ocl).term().ok()?;
        let operands = Vec::from_iter(operands.into_iter().zip(form).map(|(value, operand)| {
            match (value.ty(), operand) {
                (Type::Any | Type::Void, Operand::Map) => {
                    value.clone().cast(Type::Map(Type::Any.into(), Type::Any.into()))
                }
                (Type::Any | Type::Void, Operand::Collection) => {
                    value.clone().cast(Type::Collection(None, Type::Any.into()))
                }
                (Type::Any | Type::Void, Operand::String) => value.clone().cast(Type::String),
                _ => value.clone(),
            }
        }));
        let variables = Vec::from_iter(
            ["a", "b", "c"]
                .into_iter()
                .zip(&operands)
                .map(|(name, value)| Variable::fresh(name, value.ty().clone())),
        );
        let outer =
            std::mem::replace(&mut self.frame, Frame { variables: variables.clone(), ..Frame::default() });
        // Neither a user's helpers nor the warning of a futile comparison have a say in the body.
        let (callables, latent) = (std::mem::take(&mut self.callables), self.latent.len());
        let body = self.term(&term);
        (self.frame, self.callables) = (outer, callables);
        self.latent.truncate(latent);
        let may_fail =
            |value: &Expr| matches!(value.as_literal(), None | Some(Literal::Null | Literal::Invalid));
        let refusals = variables.iter().zip(form).zip(&operands).filter(|(_, value)| may_fail(value)).map(
            |((variable, operand), _)| {
                variable.expr().then(if *operand == Operand::Any { Op::IsInvalid } else { Op::IsUndefined })
            },
        );
        let body = Expr::balanced(Op::Or, refusals)
            .map_or(body.clone(), |refused| Expr::if_else(refused, Expr::invalid(), body));
        Some(
            variables
                .into_iter()
                .zip(operands)
                .rfold(body, |body, (variable, value)| Expr::let_in(variable, value, body)),
        )
    }
}
