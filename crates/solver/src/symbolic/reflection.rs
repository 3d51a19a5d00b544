//! Type tests, the names of types, and the places of objects.

use super::families::Reflection;
use super::{Encoding, Evaluator};
use crate::formula::{Sort, TRUE, Term};
use crate::universe::Universe;
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_lang::core::{Kind, Side, Type, deeper};

impl<E: Encoding> Evaluator<'_, E> {
    pub(super) fn reflect(&mut self, op: Reflection, atom: &Atom, is_ordered: bool) -> Option<Sym> {
        let Evaluator { universe, values, .. } = self;
        Some(match (op, atom) {
            (Reflection::TypeName, _) => return self.type_name(atom),
            (Reflection::ToCollection, Atom::Collection(_)) => values.just(atom.clone()),
            (Reflection::ToCollection, _) => {
                let item = (*atom != Atom::Null).then(|| Item::new(TRUE, values.just(atom.clone())));
                values.collection(Collection::listed(Kind::Set, item))
            }
            (Reflection::Container, Atom::Object(object)) => universe.container(values, *object),
            (Reflection::Contents, Atom::Object(object)) => universe.contents(values, *object, is_ordered),
            (Reflection::Container | Reflection::Contents, _) => Values::INVALID,
        })
    }

    fn type_name(&mut self, atom: &Atom) -> Option<Sym> {
        let Evaluator { universe, values, schema, .. } = self;
        let name = match atom {
            Atom::Object(object) => {
                let classes = schema.classes().filter(|&class| !schema[class].is_abstract);
                let names = classes.map(|class| {
                    let is_it = universe.is_of(values, *object, Some(class), true);
                    (is_it, Atom::Plain(values.text(schema[class].name.clone())))
                });
                let names: Vec<_> = names.collect();
                return Some(values.of(names));
            }
            Atom::Plain(term) => ["Boolean", "Integer", "Real", "String"].get(values[*term].sort as usize)?,
            Atom::Collection(all) => all.kind.name(),
            Atom::Enum(_) => "EnumLiteral",
            Atom::Tuple(_) => "Tuple",
            Atom::Map(_) => "Map",
            Atom::Null => "OclVoid",
            Atom::Invalid | Atom::Unknown(_) => return None,
        };
        let name = values.text(name);
        Some(values.plain(name))
    }

    /// Whether an atom is `null` or of a type.
    pub(super) fn is(&mut self, atom: &Atom, ty: &Type, exact: bool) -> Term {
        let admits = |evaluator: &mut Self, value: Sym, ty: &Type| {
            let cases = evaluator.values.cases(value);
            let fitting: Vec<Term> = cases
                .iter()
                .map(|(guard, atom)| {
                    let fits = if matches!(atom, Atom::Unknown(_)) && *ty != Type::Any {
                        E::unknown_test(evaluator, &[value], &|it| it[0].clone().is_a(ty.clone()))
                    } else {
                        deeper(|| evaluator.is(atom, ty, false))
                    };
                    evaluator.values.implies(*guard, fits)
                })
                .collect();
            evaluator.values.all(fitting)
        };
        let is = match (atom, ty) {
            (Atom::Null, _) => true,
            (_, Type::Any) | (Atom::Enum(_), Type::Enum(None)) => !exact,
            (Atom::Plain(term), _) => matches!(
                (self.values[*term].sort, ty, exact),
                (Sort::Bool, Type::Boolean, _)
                    | (Sort::Int, Type::Integer, _)
                    | (Sort::Int, Type::Real, false)
                    | (Sort::Real, Type::Real, _)
                    | (Sort::Text, Type::String, _)
            ),
            (Atom::Enum(literal), Type::Enum(Some(name))) => self
                .schema
                .enums()
                .any(|id| self.schema[id].name == *name && self.schema[id].literal_named(literal).is_some()),
            (Atom::Object(_), Type::Object(Side::Source, None)) => !exact,
            (Atom::Object(object), Type::Object(Side::Source, class)) => {
                return self.universe.is_of(&mut self.values, *object, *class, exact);
            }
            (Atom::Tuple(parts), Type::Tuple(types))
                if parts.iter().map(|part| &part.0).eq(types.iter().map(|part| &part.0)) =>
            {
                let fitting: Vec<Term> =
                    parts.iter().zip(types.iter()).map(|(part, ty)| admits(self, part.1, &ty.1)).collect();
                return self.values.all(fitting);
            }
            (Atom::Collection(all), Type::Collection(kind, element))
                if kind.map_or(!exact, |kind| kind == all.kind) =>
            {
                return self.every(all, |evaluator, value| admits(evaluator, value, element));
            }
            (Atom::Map(all), Type::Map(key, value)) => {
                let entry =
                    Type::tuple([("key".into(), (**key).clone()), ("value".into(), (**value).clone())]);
                return self.every(all, |evaluator, value| admits(evaluator, value, &entry));
            }
            _ => false,
        };
        Term::from(is)
    }
}
