//! Divides the values of each feature that a step reads into ranges, after Fleurey, Baudry, Muller and
//! Le Traon.

use super::code::{Code, Holder, callee, read};
use super::reach::Probe;
use backchain_analysis::dynamic::{FeatureId, Schema, Side};
use backchain_lang::core::{Expr, Literal, Loop, Op, RuleId, Type, Variable};
use backchain_model::{FeatureType, Primitive};

/// The most ranges of a feature that is combined with others, and the most such features of a rule.
const COMBINED: usize = 4;

/// Some of the values of a feature.
pub struct Range {
    /// As in `is empty`.
    pub words: String,
    op: Op,
    other: Expr,
    of_size: bool,
}

impl Range {
    /// Whether an object's value is in it.
    pub fn test(&self, schema: &Schema, object: Expr, feature: FeatureId) -> Expr {
        let value = object.get(schema, Side::Source, feature);
        if self.of_size { value.then(Op::Size) } else { value }.with(self.op, self.other.clone())
    }

    /// Whether any object's value is in it.
    pub fn occurs(&self, schema: &Schema, feature: FeatureId) -> Expr {
        Expr::all_instances(Side::Source, schema[feature].owner)
            .each(Loop::Exists, "each", |object| self.test(schema, object, feature))
    }
}

/// The features of its source that a step reads.
pub fn footprint(code: &Code) -> Vec<FeatureId> {
    let mut features: Vec<_> = code.module().expressions().flat_map(Expr::nodes).filter_map(read).collect();
    features.sort();
    features.dedup();
    features
}

/// Each integer next to or at a boundary, or at `usual` if there is none, within limits.
fn around(boundaries: &[Literal], usual: i64, limits: std::ops::RangeInclusive<i64>) -> Vec<i64> {
    let integers =
        boundaries.iter().filter_map(|each| if let Literal::Integer(n) = each { Some(*n) } else { None });
    let mut points: Vec<i64> = integers.collect();
    points.extend(points.is_empty().then_some(usual));
    let near = points.iter().flat_map(|point| [point.saturating_sub(1), *point, point.saturating_add(1)]);
    let mut points: Vec<i64> = near.filter(|point| limits.contains(point)).collect();
    points.sort();
    points.dedup();
    points
}

pub fn ranges(code: &Code, feature: FeatureId) -> Vec<Range> {
    let schema = code.schema(Side::Source);
    let declared = &schema[feature];
    let range = |words: String, op, other, of_size| Range { words, op, other, of_size };
    let is = |value: Expr| range(format!("is {}", code.text(&value)), Op::Equal, value, false);
    if declared.is_many() {
        let limits = declared.lower.into()..=declared.upper.map_or(i64::MAX, i64::from);
        let mut sizes = around(&code.boundaries(feature, true), 1, limits.clone());
        sizes.extend(
            [0, 1, *limits.start(), limits.start() + 1].into_iter().filter(|size| limits.contains(size)),
        );
        sizes.sort();
        sizes.dedup();
        let last = sizes.last().copied();
        let sized = |size: i64| match Some(size) == last && size < *limits.end() {
            true => range(format!("has {size} or more"), Op::GreaterOrEqual, Expr::integer(size), true),
            false => range(format!("has {size}"), Op::Equal, Expr::integer(size), true),
        };
        return sizes.into_iter().map(sized).collect();
    }
    let literals = code.boundaries(feature, false);
    let mut ranges = match (&declared.ty, Type::of_value(schema, Side::Source, feature)) {
        (FeatureType::Class(_), _) => vec![range("is set".into(), Op::NotEqual, Expr::null(), false)],
        (FeatureType::Enum(id), ty) => (schema[*id].literals.iter())
            .map(|literal| is(Expr::from(Literal::Enum(literal.name.clone())).with_type(ty.clone())))
            .collect(),
        (_, Type::Boolean) => [true, false].map(Expr::boolean).map(is).into(),
        (FeatureType::Data(data), Type::Integer) => {
            let limits = if let Primitive::Integer { min, max, .. } = data.primitive {
                min..=max
            } else {
                i64::MIN..=i64::MAX
            };
            around(&literals, 0, limits).into_iter().map(Expr::integer).map(is).collect()
        }
        (_, Type::Real) => {
            let mut points: Vec<Expr> = (literals.into_iter())
                .filter(|each| matches!(each, Literal::Integer(_) | Literal::Real(_)))
                .map(Expr::from)
                .collect();
            points.extend(points.is_empty().then(|| Expr::real(0.0)));
            let beside = |word: &str, op, point: &Expr| {
                range(format!("is {word} {}", code.text(point)), op, point.clone(), false)
            };
            let three = |point: Expr| {
                [beside("below", Op::Less, &point), beside("above", Op::Greater, &point), is(point)]
            };
            points.into_iter().flat_map(three).collect()
        }
        (_, Type::String) => {
            let texts =
                literals.into_iter().filter(|each| matches!(each, Literal::String(_))).map(Expr::from);
            let lengths = code.boundaries(feature, true);
            let lengths = if lengths.is_empty() { Vec::new() } else { around(&lengths, 0, 1..=i64::MAX) };
            let long =
                |length| range(format!("has {length} characters"), Op::Equal, Expr::integer(length), true);
            let filled = range("is not empty".into(), Op::Greater, Expr::integer(0), true);
            [is(Expr::string("")), filled]
                .into_iter()
                .chain(texts.map(is))
                .chain(lengths.into_iter().map(long))
                .collect()
        }
        _ => Vec::new(),
    };
    if declared.lower == 0 && Expr::default_of(schema, feature).as_literal() == Some(&Literal::Null) {
        ranges.push(range("is unset".into(), Op::Equal, Expr::null(), false));
    }
    let distinct = super::grouped(ranges.into_iter().map(|range| (range.words.clone(), range)));
    distinct.into_iter().filter_map(|(_, same)| same.into_iter().next()).collect()
}

/// For each two features that a matched rule reads of the objects that it fires for, each pair of their ranges.
pub fn combinations(code: &Code, id: RuleId) -> Vec<(String, Probe)> {
    let (schema, rule) = (code.schema(Side::Source), &code.module()[id]);
    let (mut holders, mut features, mut next) = (vec![Holder::Rule(id)], Vec::new(), 0);
    while let Some(&holder) = holders.get(next) {
        for node in code.expressions(holder).into_iter().flat_map(Expr::nodes) {
            features.extend(read(node).filter(|feature| !features.contains(feature)));
            holders.extend(callee(node).filter(|called| !holders.contains(called)));
        }
        next += 1;
    }
    let has = |variable: &Variable, feature: FeatureId| matches!(variable.ty, Type::Object(Side::Source, Some(class)) if schema.has_feature(class, feature));
    let is_shape = |feature: FeatureId| {
        let ty = Type::of_feature(schema, Side::Source, feature);
        !matches!(ty, Type::String | Type::Integer | Type::Real)
    };
    let pairs =
        rule.variables.iter().flat_map(|variable| features.iter().map(move |&feature| (variable, feature)));
    let axes: Vec<Vec<(String, Expr)>> = pairs
        .filter(|&(variable, feature)| {
            rule.trigger.is_matched() && has(variable, feature) && is_shape(feature)
        })
        .map(|(variable, feature)| {
            let case = |range: Range| {
                let words = format!("`{}.{}` {}", variable.name, schema[feature].name, range.words);
                (words, range.test(schema, variable.expr(), feature))
            };
            ranges(code, feature).into_iter().map(case).collect::<Vec<_>>()
        })
        .filter(|axis| (2..=COMBINED).contains(&axis.len()))
        .take(COMBINED)
        .collect();
    let mut all = Vec::new();
    for (index, axis) in axes.iter().enumerate() {
        for ((words, test), (more, other)) in
            axis.iter().flat_map(|a| axes[index + 1..].iter().flatten().map(move |b| (a, b)))
        {
            let probe = Probe {
                holder: Holder::Rule(id),
                node: None,
                test: test.clone().with(Op::And, other.clone()),
            };
            all.push((format!("`{}` fires where {words} and {more}", rule.name), probe));
        }
    }
    all
}
