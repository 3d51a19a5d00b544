//! Helpers and invariants.

use super::{Callable, Writer};
use backchain_lang::core::{Metamodel, Side, Type};

fn callable(name: &str, context: Option<&Type>, parameters: Option<Vec<Type>>, ty: Type) -> Callable {
    let arguments = parameters.as_ref().map(|all| format!("({})", vec!["$"; all.len()].join(", ")));
    Callable {
        pattern: format!(
            "{}{name}{}",
            if context.is_some() { "$." } else { "" },
            arguments.unwrap_or_default()
        ),
        operands: context.cloned().into_iter().chain(parameters.into_iter().flatten()).collect(),
        ty,
    }
}

/// The helpers of a metamodel. Those of a target are left out unless they have a receiver.
pub(super) fn members(metamodel: Option<&Metamodel>, side: Side) -> Vec<Callable> {
    let Some(metamodel) = metamodel else { return Vec::new() };
    let members = metamodel.members.iter().filter(|member| member.context.is_some());
    let callables = members.map(|member| {
        let def = &metamodel.defs[member.def];
        let types: Vec<Type> = def.parameters.iter().map(|each| each.ty.on_side(side)).collect();
        let parameters = (!member.is_attribute).then(|| types[1..].to_vec());
        callable(&member.name, types.first(), parameters, def.ty.on_side(side))
    });
    callables.collect()
}

impl Writer<'_> {
    /// At most so many definitions, which later expressions can call.
    pub fn helpers(&mut self, most: usize) -> String {
        (0..self.random.below(most + 1)).map(|_| self.helper()).collect()
    }

    fn helper(&mut self) -> String {
        let name = self.fresh("h") + &"x".repeat(self.callables.len());
        let context = self.random.chance(75).then(|| self.object_type());
        let ty = if self.random.chance(35) { Type::Boolean } else { self.any_type(1) };
        let is_recursive = self.options.recursion && self.random.chance(30);
        let parameters = match self.random.below(3) {
            _ if is_recursive => Some(vec![Type::Integer]),
            0 => Some(vec![self.any_type(1)]),
            1 => Some(Vec::new()),
            _ => None,
        };
        let own = callable(&name, context.as_ref(), parameters.clone(), ty.clone());
        let mut contexts = vec![context.clone()];
        if let Some(Type::Object(side, Some(class))) = context {
            let subclass = self.random.pick(self.schema(side).concrete_subclasses(class));
            contexts.extend(
                subclass.filter(|other| *other != class).map(|other| Some(Type::Object(side, Some(other)))),
            );
        }
        let mut text = String::new();
        for context in contexts {
            self.known.extend(context.clone().map(|ty| ("self".into(), ty)));
            self.known.extend(parameters.iter().flatten().map(|ty| ("k".into(), ty.clone())));
            let body =
                if is_recursive { self.countdown(&own) } else { self.term(&ty, self.options.depth.min(2)) };
            self.known.clear();
            let owner = context.map(|ty| self.spell(&ty) + "::").unwrap_or_default();
            let declared = parameters.as_ref().map(|all| {
                format!("({})", all.iter().map(|ty| format!("k : {}", self.spell(ty))).collect::<String>())
            });
            text += &format!(
                "def {owner}{name}{}: {} = {body};\n",
                declared.unwrap_or_default(),
                self.spell(&ty)
            );
        }
        self.callables.push(own);
        text
    }

    /// The body of a helper that calls itself with a smaller `k`.
    fn countdown(&mut self, own: &Callable) -> String {
        let operands = own.operands[..own.operands.len() - 1].to_vec();
        let smaller =
            Callable { pattern: own.pattern.replace("($)", "(k - 1)"), operands, ty: own.ty.clone() };
        let (base, again) =
            (self.term(&own.ty, 1), self.applied(&smaller, 0).unwrap_or_else(|| "null".into()));
        let step = self
            .under(&own.ty, |writer, name| format!("let {name} = {again} in {}", writer.term(&own.ty, 2)));
        format!("if k <= 0 or k > 3 then {base} else {step} endif")
    }

    /// One or two invariants, of the kinds that most objects satisfy.
    pub fn invariants(&mut self) -> String {
        let invariant = |writer: &mut Self, index| {
            let context = writer.object_type();
            writer.known.push(("self".into(), context.clone()));
            let body = match writer.path_where(|_, _| true).filter(|_| writer.random.chance(60)) {
                Some((path, Type::Integer)) => format!("{path} >= 0"),
                Some((path, Type::Collection(..))) => format!("{path}->notEmpty()"),
                Some((path, _)) => format!("{path} <> null"),
                None => writer.filled("$B or $B", 1),
            };
            writer.known.clear();
            format!("inv {}::i{index}: {body};\n", writer.spell(&context))
        };
        (0..=self.random.below(2)).map(|index| invariant(self, index)).collect()
    }
}
