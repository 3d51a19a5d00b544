//! Writes an expression of a wanted type. Each is safe to use as an operand or a receiver.

mod collections;
mod conditions;
mod definitions;
mod scalars;

use crate::{Generator, Options};
use backchain_lang::core::{Kind, Metamodel, Side, Type};
use backchain_model::{ClassId, FeatureId, Schema};

const KINDS: [Kind; 4] = [Kind::Set, Kind::OrderedSet, Kind::Bag, Kind::Sequence];

/// A helper, a lazy rule or a `resolveTemp`, as text with a `$` for each operand.
#[derive(Clone)]
pub struct Callable {
    pub pattern: String,
    pub operands: Vec<Type>,
    pub ty: Type,
}

/// Writes expressions in one scope.
pub struct Writer<'a> {
    pub random: &'a mut Generator,
    pub options: Options,
    source: &'a Schema,
    target: Option<&'a Schema>,
    /// Variables, and other expressions that need no operands.
    pub known: Vec<(String, Type)>,
    pub callables: Vec<Callable>,
    /// In rules, which cannot list the target, the first of its features that cannot be read.
    pub unreadable: Option<FeatureId>,
    names: usize,
}

impl<'a> Writer<'a> {
    pub fn new(random: &'a mut Generator, source: &'a Metamodel, target: Option<&'a Metamodel>) -> Self {
        let sides = [(Side::Source, Some(source)), (Side::Target, target)];
        let callables = sides.into_iter().flat_map(|(side, metamodel)| definitions::members(metamodel, side));
        Writer {
            options: random.options,
            random,
            source: &source.schema,
            target: target.map(|target| &*target.schema),
            known: Vec::new(),
            callables: callables.collect(),
            unreadable: None,
            names: 0,
        }
    }

    pub fn schema(&self, side: Side) -> &'a Schema {
        self.target.filter(|_| side == Side::Target).unwrap_or(self.source)
    }

    pub fn conforms(&self, ty: &Type, wanted: &Type) -> bool {
        ty.conforms(wanted, &|side| self.schema(side))
    }

    pub fn spell(&self, ty: &Type) -> String {
        ty.spelled(&|side, class| {
            let name = &self.schema(side)[class].name;
            let is_shared = self.target.is_some_and(|target| {
                target.class_named(name).is_some() && self.source.class_named(name).is_some()
            });
            let qualifier = if side == Side::Source { "source!" } else { "target!" };
            format!("{}{name}", if is_shared { qualifier } else { "" })
        })
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn class(&mut self, side: Side) -> ClassId {
        ClassId(self.random.below(self.schema(side).classes().len()) as u32)
    }

    /// A class whose objects can be listed.
    pub fn object_type(&mut self) -> Type {
        let is_target = self.target.is_some() && self.unreadable.is_none() && self.random.chance(60);
        let side = if is_target { Side::Target } else { Side::Source };
        Type::Object(side, Some(self.class(side)))
    }

    pub fn plain_type(&mut self) -> Type {
        match self.random.below(9) {
            0 => Type::Boolean,
            1 => Type::Enum(Some("Colour".into())),
            2 if self.options.reals => Type::Real,
            3..5 => Type::String,
            _ => Type::Integer,
        }
    }

    /// A type with collections nested at most so deep.
    pub fn any_type(&mut self, nesting: usize) -> Type {
        let inner = if self.options.structures { nesting.saturating_sub(1) } else { 0 };
        match self.random.below(16) {
            0..5 if nesting > 0 => Type::collection(self.random.one_of(KINDS), self.any_type(inner)),
            5 if self.options.structures => {
                Type::tuple([("p".into(), self.any_type(0)), ("q".into(), self.plain_type())])
            }
            6 if self.options.structures && self.random.chance(40) => Type::Any,
            7..12 => self.object_type(),
            _ => self.plain_type(),
        }
    }

    /// The type of something at hand, or of its elements.
    fn likely_type(&mut self) -> Type {
        let paths = self.paths();
        match self.random.pick(&paths).filter(|_| self.random.chance(75)) {
            Some((_, Type::Collection(_, element))) => (*element).clone(),
            Some((_, ty)) => ty,
            None if self.random.chance(50) => self.object_type(),
            None => self.any_type(1),
        }
    }

    /// Writes something with one more variable in scope, whose name it is given.
    pub fn under<T>(&mut self, ty: &Type, write: impl FnOnce(&mut Self, &str) -> T) -> T {
        let name = self.fresh("v");
        self.known.push((name.clone(), ty.clone()));
        let written = write(self, &name);
        self.known.pop();
        written
    }

    /// `v | body`.
    fn lambda(&mut self, element: &Type, body: &Type, depth: usize) -> String {
        self.under(element, |writer, name| format!("{name} | {}", writer.term(body, depth)))
    }

    fn steps(&self, (text, ty): &(String, Type)) -> Vec<(String, Type)> {
        match ty {
            Type::Object(side, Some(class)) => {
                let schema = self.schema(*side);
                let is_readable = |id: &&FeatureId| {
                    *side == Side::Source || self.unreadable.is_none_or(|unreadable| **id < unreadable)
                };
                let step = |&id: &FeatureId| {
                    (format!("{text}.{}", schema[id].name), Type::of_feature(schema, *side, id))
                };
                schema.all_features(*class).iter().filter(is_readable).map(step).collect()
            }
            Type::Tuple(parts) => {
                parts.iter().map(|(name, ty)| (format!("{text}.{name}"), ty.clone())).collect()
            }
            _ => Vec::new(),
        }
    }

    /// What is known, and what one or sometimes two steps lead to. The latest variable counts twice.
    fn paths(&mut self) -> Vec<(String, Type)> {
        let known = || self.known.iter().chain(self.known.last());
        let near: Vec<_> = known().flat_map(|known| self.steps(known)).collect();
        let mut paths: Vec<_> = known().chain(&near).cloned().collect();
        if self.random.chance(15) {
            paths.extend(near.iter().flat_map(|near| self.steps(near)));
        }
        paths
    }

    fn path_where(&mut self, test: impl Fn(&Self, &Type) -> bool) -> Option<(String, Type)> {
        let mut paths = self.paths();
        paths.retain(|(_, ty)| test(self, ty));
        self.random.pick(&paths)
    }

    pub fn path(&mut self, wanted: &Type) -> Option<String> {
        self.path_where(|writer, ty| writer.conforms(ty, wanted)).map(|(text, _)| text)
    }

    /// The body of a query.
    pub fn closed(&mut self, ty: &Type) -> String {
        let depth = self.options.depth;
        if *ty == Type::Boolean && self.random.chance(70) {
            let element = self.object_type();
            return self.quantified(&element, depth);
        }
        self.term(ty, depth + 1)
    }

    /// An expression whose type conforms to the one wanted.
    pub fn term(&mut self, ty: &Type, depth: usize) -> String {
        if self.options.undefined && self.random.below(120) == 0 {
            return format!(
                "{}.oclAsType({})",
                self.random.one_of(["null", "null", "invalid"]),
                self.spell(ty)
            );
        }
        for _ in 0..if depth == 0 { 0 } else { 6 } {
            let written = match self.random.below(10) {
                0 | 1 => self.path(ty),
                2 | 3 => self.generic(ty, depth - 1),
                _ => self.specific(ty, depth - 1),
            };
            if let Some(text) = written {
                return text;
            }
        }
        self.leaf(ty)
    }

    fn leaf(&mut self, ty: &Type) -> String {
        let is_object = matches!(ty, Type::Object(..));
        if let Some(path) = self.path(ty).filter(|_| is_object || self.random.chance(70)) {
            return path;
        }
        match ty {
            Type::Boolean => self.simple_condition(),
            Type::Object(..) => {
                self.object(ty, 0).unwrap_or_else(|| format!("null.oclAsType({})", self.spell(ty)))
            }
            _ if scalars::is_plain(ty) => self.literal(ty),
            _ => self.specific(ty, 0).unwrap_or_else(|| "null".into()),
        }
    }

    fn specific(&mut self, ty: &Type, depth: usize) -> Option<String> {
        match ty {
            Type::Boolean => self.condition(depth),
            Type::Integer => self.integer(depth),
            Type::Real => self.real(depth),
            Type::String => self.string(depth),
            Type::Object(..) => self.object(ty, depth),
            Type::Collection(wanted, element) => {
                let (text, kind) = self.collection(element, depth);
                let conversion = wanted.filter(|wanted| *wanted != kind).map(Kind::conversion);
                Some(conversion.map_or(text.clone(), |op| format!("{text}->{}()", op.name())))
            }
            Type::Tuple(parts) => {
                let parts: Vec<_> =
                    parts.iter().map(|(name, ty)| format!("{name} = {}", self.term(ty, depth))).collect();
                Some(format!("Tuple{{{}}}", parts.join(", ")))
            }
            Type::Any => {
                let ty = Some(self.likely_type()).filter(|ty| *ty != Type::Any)?;
                Some(format!("{}.oclAsType(OclAny)", self.term(&ty, depth)))
            }
            _ => None,
        }
    }

    /// The forms that can have any type.
    fn generic(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let Options { order, structures, recursion, .. } = self.options;
        Some(match self.random.below(14) {
            0..3 => {
                let condition = self.term(&Type::Boolean, depth);
                format!("(if {condition} then {} else {} endif)", self.term(ty, depth), self.term(ty, depth))
            }
            3 => {
                let bound = self.likely_type();
                let value = self.term(&bound, depth);
                self.under(&bound, |writer, name| {
                    format!("(let {name} = {value} in {})", writer.term(ty, depth))
                })
            }
            4..8 => self.call(ty, depth)?,
            8 if order => self.element(ty, depth),
            9 if recursion => {
                let element = self.likely_type();
                let (source, initial) = (self.collection(&element, depth).0, self.term(ty, 0));
                self.under(&element, |writer, each| {
                    writer.under(ty, |writer, sum| {
                        let (spelled, body) = (writer.spell(ty), writer.term(ty, depth.max(1)));
                        format!("{source}->iterate({each}; {sum} : {spelled} = {initial} | {body})")
                    })
                })
            }
            10 if structures => {
                let other = self.likely_type();
                format!("Tuple{{p = {}, q = {}}}.p", self.term(ty, depth), self.term(&other, 0))
            }
            11 if structures && self.random.chance(50) => {
                let key = self.likely_type();
                format!("{}.get({})", self.map(&key, ty, depth), self.term(&key, 0))
            }
            12 => {
                let (wide, _) = self.path_where(|writer, wide| wide != ty && writer.conforms(ty, wide))?;
                let (spelled, other) = (self.spell(ty), self.term(ty, 0));
                format!(
                    "(if {wide}.oclIsKindOf({spelled}) then {wide}.oclAsType({spelled}) else {other} endif)"
                )
            }
            _ => {
                let owner = self.object_type();
                let mut steps = self.steps(&(String::new(), owner.clone()));
                steps.retain(|(_, found)| self.conforms(found, ty));
                let (step, _) = self.random.pick(&steps)?;
                let safe = if self.random.chance(40) { "?" } else { "" };
                format!("{}{safe}{step}", self.path(&owner).or_else(|| self.object(&owner, depth))?)
            }
        })
    }

    /// A call of something whose result conforms to a type.
    pub fn call(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let fitting: Vec<_> =
            self.callables.iter().filter(|each| self.conforms(&each.ty, ty)).cloned().collect();
        let callable = self.random.pick(&fitting)?;
        self.applied(&callable, depth)
    }

    pub fn applied(&mut self, callable: &Callable, depth: usize) -> Option<String> {
        callable.operands.iter().try_fold(callable.pattern.clone(), |text, ty| {
            let operand = if matches!(ty, Type::Object(..)) { self.path(ty)? } else { self.term(ty, depth) };
            Some(text.replacen('$', &operand, 1))
        })
    }

    fn object(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let Type::Object(side, _) = ty else { return None };
        let is_readable = *side == Side::Source || self.unreadable.is_none();
        match self.random.below(4) {
            0 if is_readable => {
                let (child, name) = (self.path(&Type::Object(*side, None))?, self.spell(ty));
                Some(format!("{child}.oclContainer().oclAsType({name})"))
            }
            1 if is_readable && self.options.order => Some(self.element(ty, depth)),
            _ => self.call(ty, depth).or_else(|| self.path(ty)),
        }
    }

    fn map(&mut self, key: &Type, value: &Type, depth: usize) -> String {
        let mut entry = |depth| format!("{}, {}", self.term(key, 0), self.term(value, depth));
        let (first, second) = (entry(depth), entry(0));
        match self.random.below(3) {
            0 => format!("Map{{({first})}}->including({second})"),
            1 => format!("Map{{({first})}}->union(Map{{({second})}})"),
            _ => format!("Map{{({first}), ({second})}}"),
        }
    }
}
