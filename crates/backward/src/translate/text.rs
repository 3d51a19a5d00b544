//! `toString` of a value that may have target objects in it, which must not show their tags.

use super::{Piece, Signature, Translator};
use backchain_lang::core::{Expr, ExprKind, Name, Op, Type, Variable};

fn concatenated(pieces: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::balanced(Op::Add, pieces).unwrap_or_else(|| Expr::string(""))
}

/// The texts of a collection's elements, with commas between them.
fn enumerated(source: Expr, text: impl FnOnce(Expr) -> Expr) -> Expr {
    let (element, accumulator) =
        (Variable::fresh("element", Type::Any), Variable::fresh("text", Type::String));
    let so_far = accumulator.expr();
    let start = Expr::if_else(
        so_far.clone().with(Op::Equal, Expr::null()),
        Expr::string(""),
        so_far.with(Op::Add, Expr::string(", ")),
    );
    let body = start.with(Op::Add, text(element.expr()));
    let fold = ExprKind::Iterate { source, element, accumulator, initial: Expr::null(), body };
    Expr::new(fold, Type::String).or_else(Expr::string(""))
}

impl Translator<'_> {
    /// `toString` of a value that is not itself a target object.
    pub(super) fn text(&mut self, value: Expr) -> Expr {
        let signature = |_: &Self| Signature {
            name: "text".into(),
            parameters: vec![Variable::fresh("value", Type::Any)],
            has_receiver: false,
            ty: Type::String,
        };
        self.call(Piece::Text, vec![value], signature, |translator, value| {
            let value = &value[0];
            let entries = enumerated(value.clone().then(Op::MapKeys), |key| {
                let [key, entry] = [key.clone(), value.clone().with(Op::MapGet, key)]
                    .map(|side| translator.inner_text(side));
                concatenated([Expr::string("("), key, Expr::string(", "), entry, Expr::string(")")])
            });
            let mut cases = vec![
                (
                    Type::Collection(None, Type::Any.into()),
                    enumerated(value.clone(), |each| translator.inner_text(each)),
                ),
                (Type::Map(Type::Any.into(), Type::Any.into()), entries),
            ];
            for names in translator.shapes {
                let shape = Type::tuple(names.iter().map(|name| (name.clone(), Type::Any)));
                cases.push((shape, translator.parts_text(value, names)));
            }
            cases.into_iter().rev().fold(value.clone().then(Op::ToString), |otherwise, (ty, inside)| {
                let name = value.clone().then(Op::TypeName);
                let whole = concatenated([name, Expr::string("{"), inside, Expr::string("}")]);
                Expr::if_else(value.clone().is_a(ty), whole, otherwise)
            })
        })
    }

    fn parts_text(&mut self, tuple: &Expr, names: &[Name]) -> Expr {
        concatenated(names.iter().enumerate().flat_map(|(index, name)| {
            let label = format!("{}{name} = ", if index == 0 { "" } else { ", " });
            [Expr::string(label), self.inner_text(tuple.clone().part(name.clone()))]
        }))
    }

    /// The text of a value inside another, where a string has quotes.
    fn inner_text(&mut self, value: Expr) -> Expr {
        self.if_target(value, &Type::Any, Self::class_name, |translator, value| {
            let quoted = concatenated([Expr::string("'"), value.with_type(Type::String), Expr::string("'")]);
            Expr::if_else(value.clone().is_a(Type::String), quoted, translator.text(value))
        })
    }
}
