//! The few forms of MATLAB expression that a parameter may have.

use crate::diagram::Type;

/// The most numbers that `zeros` and `ones` may make.
const MAX_NUMBERS: f64 = 1e6;

/// A scalar, a vector or a matrix, by rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub columns: usize,
    pub numbers: Vec<f64>,
    /// The type that it was cast to, if any.
    pub ty: Option<Type>,
}

/// The variables of the masks around a block, innermost last. One that cannot be evaluated is `None`.
pub type Workspace = [(String, Option<Array>)];

pub fn data_type(name: &str) -> Option<Type> {
    Some(match name {
        "double" => Type::Double,
        "single" => Type::Single,
        "int8" => Type::Int8,
        "uint8" => Type::Uint8,
        "int16" => Type::Int16,
        "uint16" => Type::Uint16,
        "int32" => Type::Int32,
        "uint32" => Type::Uint32,
        "boolean" | "logical" => Type::Boolean,
        _ => return None,
    })
}

impl Array {
    pub fn rows(&self) -> usize {
        self.numbers.len() / self.columns
    }

    pub fn scalar(&self) -> Option<f64> {
        (self.numbers.len() == 1).then(|| self.numbers[0])
    }

    fn transposed(self) -> Array {
        let numbers =
            (0..self.columns).flat_map(|column| self.numbers.iter().skip(column).step_by(self.columns));
        Array { columns: self.rows(), numbers: numbers.copied().collect(), ty: self.ty }
    }

    /// MATLAB's conversions round, and saturate.
    fn cast(self, ty: Type) -> Array {
        let convert = |number: f64| match ty {
            Type::Single => f64::from(number as f32),
            Type::Int8 => f64::from(number.round() as i8),
            Type::Uint8 => f64::from(number.round() as u8),
            Type::Int16 => f64::from(number.round() as i16),
            Type::Uint16 => f64::from(number.round() as u16),
            Type::Int32 => f64::from(number.round() as i32),
            Type::Uint32 => f64::from(number.round() as u32),
            Type::Boolean => f64::from(number != 0.0),
            Type::Double | Type::Inherit => number,
        };
        Array { numbers: self.numbers.into_iter().map(convert).collect(), ty: Some(ty), ..self }
    }
}

/// A name or a number, perhaps negated.
fn atom(text: &str, workspace: &Workspace) -> Option<Array> {
    let (sign, name) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest.trim_start()));
    let scalar = |number, ty| Array { columns: 1, numbers: vec![number], ty };
    let value = match (workspace.iter().rfind(|(known, _)| known == name), name) {
        (Some((_, value)), _) => value.clone()?,
        (None, "true" | "false") => scalar(f64::from(name == "true"), Some(Type::Boolean)),
        (None, "pi") => scalar(std::f64::consts::PI, None),
        _ => scalar(
            name.parse().ok().filter(|number: &f64| !number.is_nan() && number.abs() != f64::MAX)?,
            None,
        ),
    };
    let numbers = value.numbers.iter().map(|number| number * sign).collect();
    (sign > 0.0 || value.ty.is_none()).then_some(Array { numbers, ..value })
}

/// An atom, or a quotient of two plain scalars.
fn element(text: &str, workspace: &Workspace) -> Option<Array> {
    let Some((top, bottom)) = text.split_once('/') else { return atom(text, workspace) };
    let plain = |text: &str| atom(text.trim(), workspace).filter(|array| array.ty.is_none())?.scalar();
    let quotient = plain(top)? / plain(bottom)?;
    (!quotient.is_nan()).then(|| Array { columns: 1, numbers: vec![quotient], ty: None })
}

fn listed(text: &str, workspace: &Workspace) -> Option<Array> {
    let mut rows: Vec<Vec<Array>> = Vec::new();
    for row in text.split([';', '\n']).filter(|row| !row.trim().is_empty()) {
        let words = row.split([',', ' ', '\t', '\r']).filter(|word| !word.is_empty());
        rows.push(words.map(|word| element(word, workspace)).collect::<Option<_>>()?);
    }
    let (columns, ty) = (rows.first()?.len(), rows[0].first()?.ty);
    let numbers =
        rows.iter().flatten().map(|each| each.scalar().filter(|_| each.ty == ty)).collect::<Option<_>>()?;
    rows.iter().all(|row| row.len() == columns).then_some(Array { columns, numbers, ty })
}

fn filled(number: f64, arguments: &str, workspace: &Workspace) -> Option<Array> {
    let (rows, columns) = match listed(arguments, workspace)?.numbers[..] {
        [side] => (side, side),
        [rows, columns] => (rows, columns),
        _ => return None,
    };
    let is_size = [rows, columns].iter().all(|size| *size >= 1.0 && size.fract() == 0.0)
        && rows * columns <= MAX_NUMBERS;
    is_size.then(|| Array {
        columns: columns as usize,
        numbers: vec![number; (rows * columns) as usize],
        ty: None,
    })
}

fn uncast(text: &str, workspace: &Workspace) -> Option<Array> {
    let (text, is_transposed) = text.strip_suffix('\'').map_or((text, false), |rest| (rest, true));
    let array = match (text.strip_prefix('['), call(text)) {
        (Some(rest), _) => listed(rest.strip_suffix(']')?, workspace),
        (_, Some(("zeros", arguments))) => filled(0.0, arguments, workspace),
        (_, Some(("ones", arguments))) => filled(1.0, arguments, workspace),
        _ => element(text, workspace),
    }?;
    Some(if is_transposed { array.transposed() } else { array })
}

fn call(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(')')?.split_once('(').map(|(name, arguments)| (name.trim(), arguments.trim()))
}

/// The value of an expression, unless it is of another form.
pub fn evaluate(text: &str, workspace: &Workspace) -> Option<Array> {
    match call(text.trim()).and_then(|(name, argument)| Some((data_type(name)?, argument))) {
        Some((ty, argument)) => uncast(argument, workspace).map(|array| array.cast(ty)),
        None => uncast(text.trim(), workspace),
    }
}
