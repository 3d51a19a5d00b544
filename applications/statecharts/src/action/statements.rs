//! Assignments, calls, sends and returns.

use super::Parser;
use crate::Result;
use crate::code::Signature;
use crate::code::{Address, Delivery, Expr, Invocation, Statement, Type};

/// Whom a message is written to.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Unsaid,
    Instance(usize),
    Environment,
}

impl Parser<'_> {
    /// The whole text as statements.
    pub fn statements(mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while !self.peek(0).is_empty() {
            if self.eat(";") {
                continue;
            }
            statements.push(self.statement()?);
            if !self.peek(0).is_empty() {
                self.expect(";")?;
            }
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Statement> {
        if self.eat("return") || self.eat("Return") {
            return self.returned();
        }
        if self.peek(1).starts_with(char::is_alphabetic) && self.eat("send") {
            return self.invocation(true, None);
        }
        let length = if self.peek(0) == "self" { 3 } else { 1 };
        if !["=", ":="].contains(&self.peek(length)) {
            return self.invocation(false, None);
        }
        let (slot, ty) = self.variable()?;
        self.next += 1;
        if self.is_at_call() {
            return self.invocation(false, Some((slot, ty)));
        }
        Ok(Statement::Assign(slot, self.typed(&ty)?))
    }

    fn returned(&mut self) -> Result<Statement> {
        if ["", ";"].contains(&self.peek(0)) {
            return Ok(Statement::Return(None));
        }
        match self.scope.event.and_then(|event| self.instance().events[event].signature.result.as_ref()) {
            Some(result) => Ok(Statement::Return(Some(self.typed(&result.ty)?))),
            None => self.mistake(self.next, "only an operation with a return parameter can return a value"),
        }
    }

    /// Whether an operation of the model is called here.
    fn is_at_call(&self) -> bool {
        let name = (0..).step_by(2).find(|&ahead| ![".", "->"].contains(&self.peek(ahead + 1))).unwrap_or(0);
        let is_on_object = name == 0 || self.target_named(self.peek(name - 2)).is_some();
        is_on_object
            && self.peek(name + 1) == "("
            && self.instance().outputs.iter().any(|output| output.name == self.peek(name))
    }

    /// What a name leads to. The inner `None` is a link that could lead to several instances.
    fn target_named(&self, name: &str) -> Option<Option<Target>> {
        let named = |name: &str| self.scope.instances.iter().position(|instance| instance.name == name);
        match self.instance().links.get(name) {
            _ if name == "self" => Some(Some(Target::Instance(self.scope.instance))),
            Some(peer) => {
                Some(peer.as_deref().map(|peer| named(peer).map_or(Target::Environment, Target::Instance)))
            }
            None => named(name).map(|instance| Some(Target::Instance(instance))),
        }
    }

    fn target(&mut self) -> Result<Target> {
        if self.peek(0) == "self" && self.peek(1) == "." && self.instance().links.contains_key(self.peek(2)) {
            self.next += 2;
        }
        let (token, name) = (self.next, self.word()?);
        match self.target_named(name) {
            Some(Some(target)) => Ok(target),
            Some(None) => {
                self.mistake(token, &format!("`{name}` could be several instances; give it one in a slot"))
            }
            None => {
                self.mistake(token, &format!("`{name}` is no instance, and no attribute that leads to one"))
            }
        }
    }

    fn invocation(&mut self, mut is_sent: bool, result: Option<(usize, Type)>) -> Result<Statement> {
        let mut target = Target::Unsaid;
        if [".", "->", "^"].contains(&self.peek(1)) {
            target = self.target()?;
            if self.eat("^") {
                is_sent = true;
            } else if !self.eat("->") {
                self.expect(".")?;
            }
        }
        let (token, name) = (self.next, self.word()?);
        let mut given = Vec::new();
        if self.eat("(") && !self.eat(")") {
            loop {
                given.push((self.next, self.infix(0)?));
                if !self.eat(",") {
                    break;
                }
            }
            self.expect(")")?;
        }
        if is_sent && target == Target::Unsaid && self.eat("to") {
            target = self.target()?;
        }
        let (signature, delivery) = self.resolve(token, name, target, is_sent)?;
        if given.len() != signature.parameters.len() {
            let wanted = signature.parameters.len();
            return self.mistake(token, &format!("`{name}` takes {wanted} arguments, not {}", given.len()));
        }
        let checked = given.into_iter().zip(&signature.parameters);
        let arguments =
            checked.map(|((at, value), to)| self.check(at, value, &to.ty)).collect::<Result<_>>()?;
        if let Some((_, ty)) = &result {
            let Some(returned) = &signature.result else {
                return self.mistake(token, &format!("`{name}` returns nothing"));
            };
            self.check(token, (Expr::Constant(0), returned.ty.clone()), ty)?;
        }
        let (result, unanswered) = (result.map(|(slot, _)| slot), format!("the result of `{name}`"));
        Ok(Statement::Invoke(Invocation { signature, delivery, arguments, result, unanswered }))
    }

    fn resolve(
        &self,
        token: usize,
        name: &str,
        target: Target,
        is_sent: bool,
    ) -> Result<(Signature, Delivery)> {
        let (instances, own) = (self.scope.instances, self.scope.instance);
        let address = |instance: usize| {
            let event = instances[instance].events.iter().position(|event| event.signature.name == name)?;
            Some(Address { instance, event })
        };
        let event = |address: Address| &instances[address.instance].events[address.event];
        let addressed = match target {
            Target::Unsaid => address(own),
            Target::Instance(instance) => address(instance),
            Target::Environment => None,
        };
        let declared = || self.instance().outputs.iter().find(|output| output.name == name);
        let Some(signature) = addressed.map(|address| &event(address).signature).or_else(declared) else {
            return self.mistake(token, &format!("`{name}` is no operation or signal"));
        };
        let delivery = match addressed {
            _ if signature.is_signal && target == Target::Unsaid => {
                let all = (0..instances.len()).filter_map(address);
                Delivery::Post(all.filter(|&each| event(each).signature == *signature).collect())
            }
            Some(address) if event(address).is_handled => match address.instance == own {
                _ if is_sent || signature.is_signal => Delivery::Post(vec![address]),
                true if event(address).method.is_some() => Delivery::Local(address.event),
                true => Delivery::Post(vec![address]),
                false => Delivery::Call(address),
            },
            _ => Delivery::Post(Vec::new()),
        };
        Ok((signature.clone(), delivery))
    }
}
