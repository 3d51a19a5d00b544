//! What a feature holds once it is bound, and what a matched rule ranges over, as expressions.

use super::{Expr, ExprKind, Kind, Literal, Loop, Op, Rule, Side, Type, Variable};
use backchain_model::{FeatureId, FeatureType, Schema, Slot};

impl Expr {
    /// What a single-valued feature reads as when it is unset.
    pub fn default_of(schema: &Schema, feature: FeatureId) -> Expr {
        Expr::of_slot(schema, feature, schema.default_of(feature))
    }

    /// What a plain value of a feature reads as.
    pub fn of_slot(schema: &Schema, feature: FeatureId, slot: Slot<'_>) -> Expr {
        match (slot, &schema[feature].ty) {
            (Slot::Boolean(value), _) => Expr::boolean(value),
            (Slot::Integer(value), _) => Expr::integer(value),
            (Slot::Real(value), _) if value.is_finite() => Expr::real(value),
            (Slot::Real(_), _) => Expr::invalid(),
            (Slot::String(value), _) => Expr::string(value),
            (Slot::Enum(position), FeatureType::Enum(id)) => {
                let declared = &schema[*id];
                Expr::from(Literal::Enum(declared.literals[position as usize].name.clone()))
                    .with_type(Type::Enum(Some(declared.name.clone())))
            }
            _ => Expr::null(),
        }
    }

    /// This value, or another if it is `null`.
    pub fn or_else(self, other: Expr) -> Expr {
        if other.as_literal() == Some(&Literal::Null) {
            return self;
        }
        self.shared("value", |value| Expr::if_else(value.clone().with(Op::Equal, Expr::null()), other, value))
    }

    /// Whether this is `true`, which is `false` for `null`.
    pub fn is_true(self) -> Expr {
        self.with(Op::Equal, Expr::boolean(true))
    }

    /// The flat sequence of what some bound values hold, with any `null`s.
    pub fn flat(values: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::collection(Kind::Sequence, values).flattened()
    }

    /// This collection without nesting.
    pub fn flattened(self) -> Expr {
        if self.ty().element().may_be_collection() { self.then(Op::Flatten) } else { self }
    }

    /// One plain value, which fits an attribute, as the attribute holds it. `null` stays.
    pub fn stored(self, schema: &Schema, feature: FeatureId) -> Expr {
        let wanted = Type::of_value(schema, Side::Target, feature);
        match (&schema[feature].ty, &wanted, self.ty()) {
            (_, _, Type::Void) => self,
            (_, Type::Real, _) => self.shared("value", |value| {
                Expr::if_else(
                    value.clone().with(Op::Equal, Expr::null()),
                    Expr::null(),
                    value.then(Op::ToReal),
                )
            }),
            (FeatureType::Enum(id), _, ty) if !matches!(ty, Type::Enum(_)) => self.shared("value", |value| {
                schema[*id].literals.iter().rev().fold(
                    value.clone().cast(wanted.clone()),
                    |otherwise, literal| {
                        let is_named = value.clone().with(Op::Equal, Expr::string(literal.name.clone()));
                        Expr::if_else(
                            is_named,
                            Expr::from(Literal::Enum(literal.name.clone())).with_type(wanted.clone()),
                            otherwise,
                        )
                    },
                )
            }),
            (FeatureType::Data(_), _, Type::Any) => self.cast(wanted),
            _ => self,
        }
    }

    /// What a feature reads as, given the flat sequence of its values, which has no `null`.
    pub fn held(self, schema: &Schema, feature: FeatureId) -> Expr {
        let declared = &schema[feature];
        let values = match declared.target() {
            Some(_) => self,
            None => self.each(Loop::Map, "value", |value| value.stored(schema, feature)),
        };
        if !declared.is_many() {
            return values.then(Op::FirstOrNull).or_else(Expr::default_of(schema, feature));
        }
        values.converted(Kind::new(declared.ordered, declared.unique))
    }

    /// This collection as one of some kind.
    pub fn converted(self, kind: Kind) -> Expr {
        if self.ty().kind() == Some(kind) { self } else { self.then(kind.conversion()) }
    }

    /// This collection without any conversion to a sequence around it, for where kind is no matter.
    pub fn unsequenced(self) -> Expr {
        match self.kind() {
            ExprKind::Op(Op::AsSequence, inner) if matches!(inner[0].ty(), Type::Collection(..)) => {
                inner[0].clone()
            }
            _ => self,
        }
    }
}

impl Kind {
    /// The operation that converts to it.
    pub fn conversion(self) -> Op {
        match self {
            Kind::Set => Op::AsSet,
            Kind::OrderedSet => Op::AsOrderedSet,
            Kind::Bag => Op::AsBag,
            Kind::Sequence => Op::AsSequence,
        }
    }
}

impl Rule {
    /// The flat sequence of `body` for each tuple of a matched rule that passes `guard`, given each
    /// variable with its domain.
    pub fn over(domains: &[(Variable, Expr)], guard: Expr, body: Expr) -> Expr {
        if domains.is_empty() {
            return Expr::if_else(guard, Expr::flat([body]), Expr::collection(Kind::Sequence, []));
        }
        let mut nested = body;
        for (index, (variable, domain)) in domains.iter().enumerate().rev() {
            let is_last = index + 1 == domains.len();
            let mut domain = domain.clone().converted(Kind::Sequence);
            if is_last && guard.as_literal() != Some(&Literal::Boolean(true)) {
                domain = domain.looped(Loop::Select, variable.clone(), guard.clone());
            }
            nested = domain.looped(Loop::Map, variable.clone(), nested);
        }
        nested.flattened()
    }
}
