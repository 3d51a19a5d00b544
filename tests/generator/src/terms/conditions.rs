//! Boolean expressions.

use super::Writer;
use super::scalars::is_plain;
use crate::Options;
use backchain_lang::core::Type;

impl Writer<'_> {
    /// A test of something at hand that nests no other condition.
    pub(super) fn simple_condition(&mut self) -> String {
        let Some((path, ty)) = self.path_where(|_, _| true) else {
            let ty = self.object_type();
            return format!(
                "{}.allInstances()->{}()",
                self.spell(&ty),
                self.random.one_of(["isEmpty", "notEmpty"])
            );
        };
        let equality = self.random.one_of(["=", "<>"]);
        match ty {
            Type::Boolean => path,
            Type::Collection(..) => format!("{path}->{}()", self.random.one_of(["isEmpty", "notEmpty"])),
            Type::Integer | Type::Real => self.compared(path, &ty, 0),
            _ if is_plain(&ty) => format!("({path} {equality} {})", self.literal(&ty)),
            _ => {
                let other = self.path(&ty).filter(|other| *other != path);
                format!("({path} {equality} {})", other.as_deref().unwrap_or("null"))
            }
        }
    }

    fn compared(&mut self, left: String, ty: &Type, depth: usize) -> String {
        let is_ordered =
            matches!(ty, Type::Integer | Type::Real) || *ty == Type::String && self.options.strings;
        let operator = match is_ordered && self.random.chance(60) {
            true => self.random.one_of(["<", "<=", ">", ">="]),
            false => self.random.one_of(["=", "<>"]),
        };
        let right =
            if is_plain(ty) && self.random.chance(50) { self.literal(ty) } else { self.term(ty, depth) };
        format!("({left} {operator} {right})")
    }

    pub(super) fn quantified(&mut self, element: &Type, depth: usize) -> String {
        let source = self.collection(element, depth.min(1)).0;
        let name = self.random.one_of(["exists", "forAll"]);
        let body = match self.random.chance(15) {
            true => self.under(element, |writer, first| {
                format!("{first}, {}", writer.lambda(element, &Type::Boolean, depth))
            }),
            false => self.lambda(element, &Type::Boolean, depth),
        };
        format!("{source}->{name}({body})")
    }

    pub(super) fn condition(&mut self, depth: usize) -> Option<String> {
        let Options { counting, strings, order, undefined, .. } = self.options;
        let ty = self.likely_type();
        Some(match self.random.below(24) {
            0..5 => self
                .any_of(["($B and $B)", "($B and $B)", "($B or $B)", "($B implies $B)", "(not $B)"], depth),
            5 => self.any_of(["($B xor $B)", "($B = $B)", "(not $B)"], depth),
            6..10 => self.quantified(&ty, depth),
            10..14 if order || !ty.may_be_collection() => {
                let left = self.term(&ty, depth);
                self.compared(left, &ty, depth)
            }
            14 if counting => {
                let left = self.integer(depth)?;
                self.compared(left, &Type::Integer, 0)
            }
            15 => format!(
                "{}->{}()",
                self.collection(&ty, depth).0,
                self.random.one_of(["isEmpty", "notEmpty"])
            ),
            16 => {
                let name = self.random.one_of(["includes", "excludes"]);
                format!("{}->{name}({})", self.collection(&ty, depth).0, self.term(&ty, depth))
            }
            17 => {
                let name = self.random.one_of(["->includesAll", "->excludesAll", " = "]);
                let name = if order { name } else { "->includesAll" };
                format!("({}{name}({}))", self.collection(&ty, depth).0, self.collection(&ty, depth).0)
            }
            18 if counting => {
                let (name, body) = if self.random.chance(50) {
                    ("one", Type::Boolean)
                } else {
                    ("isUnique", self.likely_type())
                };
                format!("{}->{name}({})", self.collection(&ty, depth).0, self.lambda(&ty, &body, depth))
            }
            19 => {
                let test =
                    self.random.one_of([".oclIsUndefined()", " = null", " <> null", ".oclIsInvalid()"]);
                format!("(({}){})", self.term(&ty, depth), if undefined { test } else { " <> null" })
            }
            20 | 21 => {
                let tested = match ty {
                    Type::Object(side, _) => Type::Object(side, Some(self.class(side))),
                    Type::Any => self.any_type(1),
                    _ => return None,
                };
                let name = self.random.one_of(["oclIsKindOf", "oclIsTypeOf"]);
                format!("{}.{name}({})", self.term(&ty, depth), self.spell(&tested))
            }
            22 if strings => self.any_of(
                [
                    "$S.startsWith($S)",
                    "$S.endsWith($S)",
                    "$S.matches(\"a.*\")",
                    "$S.equalsIgnoreCase($S)",
                    "$S.toBoolean()",
                ],
                depth,
            ),
            23 if self.unreadable.is_none() && matches!(ty, Type::Object(..)) => {
                format!("({}.oclContainer() {} null)", self.path(&ty)?, self.random.one_of(["=", "<>"]))
            }
            _ => return None,
        })
    }
}
