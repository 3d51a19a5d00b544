//! Collections, and their single elements.

use super::{KINDS, Writer};
use crate::Options;
use backchain_lang::core::{Kind, Side, Type};

impl Writer<'_> {
    /// A collection of any kind whose elements conform to a type.
    pub fn collection(&mut self, element: &Type, depth: usize) -> (String, Kind) {
        let tries = if depth == 0 || self.random.chance(25) { 0 } else { 4 };
        (0..tries).find_map(|_| self.derived(element, depth - 1)).unwrap_or_else(|| self.basic(element))
    }

    fn basic(&mut self, element: &Type) -> (String, Kind) {
        let wanted = Type::Collection(None, element.clone().into());
        let path =
            self.path_where(|writer, ty| writer.conforms(ty, &wanted)).filter(|_| self.random.chance(75));
        if let Some((text, Type::Collection(Some(kind), _))) = path {
            return (text, kind);
        }
        let is_listed = |side| side == Side::Source || self.unreadable.is_none();
        match element {
            Type::Object(side, _)
                if is_listed(*side) && (self.known.is_empty() || self.random.chance(85)) =>
            {
                (format!("{}.allInstances()", self.spell(element)), Kind::Set)
            }
            _ => self.gathered(element).unwrap_or_else(|| self.listed(element, 0)),
        }
    }

    /// A feature of all the objects of a class.
    fn gathered(&mut self, element: &Type) -> Option<(String, Kind)> {
        let owner = self.object_type();
        let mut steps = self.steps(&(format!("{}.allInstances()", self.spell(&owner)), owner));
        steps.retain(|(_, ty)| self.conforms(ty.innermost(), element));
        self.random.pick(&steps).map(|(text, _)| (text, Kind::Bag))
    }

    fn listed(&mut self, element: &Type, depth: usize) -> (String, Kind) {
        let kind = self.random.one_of(KINDS);
        let items: Vec<String> =
            (0..self.random.one_of([0, 1, 1, 2, 2, 2, 3])).map(|_| self.term(element, depth)).collect();
        let declared = if items.is_empty() { format!("({})", self.spell(element)) } else { String::new() };
        (format!("{}{declared}{{{}}}", kind.name(), items.join(", ")), kind)
    }

    fn ordered(&mut self, element: &Type, depth: usize) -> (String, Kind) {
        match self.collection(element, depth) {
            (text, kind) if kind.is_ordered() => (text, kind),
            (text, _) => (text + "->asSequence()", Kind::Sequence),
        }
    }

    pub(super) fn element(&mut self, ty: &Type, depth: usize) -> String {
        let source = self.ordered(ty, depth).0;
        match self.random.below(6) {
            0 => format!("{source}->any({})", self.lambda(ty, &Type::Boolean, depth)),
            1 => source + &self.any_of(["->at($X)", "->first()", "->last()"], depth),
            2 => format!("{source}->append({})->first()", self.term(ty, 0)),
            _ => source + self.random.one_of(["->firstOrNull()", "->lastOrNull()"]),
        }
    }

    fn derived(&mut self, element: &Type, depth: usize) -> Option<(String, Kind)> {
        let Options { order, recursion, structures, .. } = self.options;
        Some(match self.random.below(22) {
            0..4 => {
                let ((source, kind), name) =
                    (self.collection(element, depth), self.random.one_of(["select", "select", "reject"]));
                (format!("{source}->{name}({})", self.lambda(element, &Type::Boolean, depth)), kind)
            }
            4..8 => {
                let from = self.likely_type();
                let (source, kind) = self.collection(&from, depth);
                let (name, body) = match element {
                    Type::Collection(..) | Type::Any => ("collectNested", element.clone()),
                    _ if self.random.chance(25) => {
                        ("collect", Type::Collection(None, element.clone().into()))
                    }
                    _ => ("collect", element.clone()),
                };
                (
                    format!("{source}->{name}({})", self.lambda(&from, &body, depth)),
                    Kind::new(kind.is_ordered(), false),
                )
            }
            8 => self.listed(element, depth),
            9 => {
                let kind = self.random.one_of(KINDS);
                (format!("{}->{}()", self.collection(element, depth).0, kind.conversion().name()), kind)
            }
            10 | 11 => self.combined(element, depth),
            12 => {
                let ((source, kind), name) =
                    (self.collection(element, depth), self.random.one_of(["including", "excluding"]));
                (format!("{source}->{name}({})", self.term(element, depth)), kind)
            }
            13 if order => {
                let ((source, kind), value) = (self.ordered(element, depth), self.term(element, 0));
                let pattern = self.random.one_of([
                    "append(@)",
                    "prepend(@)",
                    "insertAt($X, @)",
                    "reverse()",
                    "subSequence(1, $X)",
                ]);
                (format!("{source}->{}", self.filled(pattern, 0).replacen('@', &value, 1)), kind)
            }
            14 if order => {
                let ((source, kind), key) = (
                    self.collection(element, depth),
                    if self.random.chance(70) { Type::Integer } else { Type::String },
                );
                (
                    format!("{source}->sortedBy({})", self.lambda(element, &key, depth)),
                    Kind::new(true, kind.is_unique()),
                )
            }
            15 if recursion && matches!(element, Type::Object(Side::Source, _))
                || recursion && self.unreadable.is_none() && matches!(element, Type::Object(..)) =>
            {
                let (source, kind) = self.collection(element, depth);
                let body = if self.random.chance(50) {
                    element.clone()
                } else {
                    Type::Collection(None, element.clone().into())
                };
                (
                    format!("{source}->closure({})", self.lambda(element, &body, depth)),
                    Kind::new(kind.is_ordered(), true),
                )
            }
            16 if structures && !element.may_be_collection() => {
                let inner = Type::collection(self.random.one_of(KINDS), element.clone());
                let (source, kind) = self.collection(&inner, depth);
                (source + "->flatten()", kind)
            }
            17 if structures => {
                let other = self.likely_type();
                match self.random.below(3) {
                    0 => (self.map(element, &other, depth) + ".getKeys()", Kind::Set),
                    1 => (self.map(&other, element, depth) + ".getValues()", Kind::Bag),
                    _ => {
                        let (left, right) = (self.collection(element, depth).0, self.collection(&other, 0).0);
                        (format!("{left}->product({right})->collectNested(first)"), Kind::Bag)
                    }
                }
            }
            18 if !element.may_be_collection() => {
                (format!("({}).oclAsSet()", self.term(element, depth)), Kind::Set)
            }
            _ => self.particular(element, depth)?,
        })
    }

    fn combined(&mut self, element: &Type, depth: usize) -> (String, Kind) {
        let ((left, a), (right, b)) = (self.collection(element, depth), self.collection(element, depth));
        let (name, kind) = match self.random.below(6) {
            0 => ("->intersection", Kind::new(a.is_ordered(), a.is_unique() || b.is_unique())),
            1 => (" - ", a),
            2 => ("->symmetricDifference", Kind::Set),
            _ => ("->union", Kind::new(a.is_ordered(), a.is_unique() && b.is_unique())),
        };
        (format!("({left}{name}({right}))"), kind)
    }

    /// The collections that only some types of element have.
    fn particular(&mut self, element: &Type, depth: usize) -> Option<(String, Kind)> {
        Some(match element {
            Type::Integer if self.options.counting => {
                (self.filled("Sequence{1 .. ($I).min(3)}", depth), Kind::Sequence)
            }
            Type::String if self.options.strings => {
                (self.any_of(["$S.characters()", "$S.split(\"b\")"], depth), Kind::Sequence)
            }
            Type::Object(side, _) if *side == Side::Source || self.unreadable.is_none() => {
                let is_traced = *side == Side::Source && self.target.is_some() && self.unreadable.is_none();
                let (source, kind) = match self.random.below(4) {
                    _ if is_traced => {
                        (self.path(&Type::Object(Side::Target, None))? + ".oclSources()", Kind::OrderedSet)
                    }
                    0 => (self.path(&Type::Object(*side, None))? + ".oclContents()", Kind::OrderedSet),
                    _ => {
                        let class = self.class(*side);
                        self.collection(&Type::Object(*side, Some(class)), depth)
                    }
                };
                let name = self.random.one_of(["selectByKind", "selectByKind", "selectByType"]);
                (format!("{source}->{name}({})", self.spell(element)), kind)
            }
            _ => return None,
        })
    }
}
