//! Attributes, links to other instances, and the signatures of operations and signals.

use super::behaviours::text_of;
use super::{Instance, Reader, refuse, uml};
use crate::Result;
use crate::translation::chart;
use backchain::prelude::*;

/// The name of the primitive type that a library's type stands for.
fn primitive(name: &str) -> &str {
    match name {
        "int" | "long" | "short" | "EInt" | "ELong" | "EShort" | "integer" => "Integer",
        "boolean" | "bool" | "EBoolean" => "Boolean",
        "EString" | "string" => "String",
        other => other,
    }
}

impl<'a> Reader<'a> {
    fn variable(&mut self, element: uml::TypedElement) -> chart::Variable {
        let (source, variable) = (self.source, chart::Variable::new(self.out));
        let ty = element.r#type(source);
        let name = ty.map(|ty| match source.proxy(ty.object_id()) {
            Some(uri) => uri.rsplit(['#', '/']).next().unwrap_or(uri),
            None => ty.name(source),
        });
        let implied = element.default_value(source).and_then(|value| {
            source.schema()[source.class_of(value.object_id())].name.strip_prefix("Literal")
        });
        let is_many =
            element.upper_value(source).is_some_and(|upper| text_of(source, upper).as_deref() != Some("1"));
        let name = if is_many { "a collection" } else { primitive(name.or(implied).unwrap_or("no type")) };
        variable.set_name(self.out, element.name(source));
        variable.set_type(self.out, name);
        let enumeration = ty.and_then(|ty| ty.cast::<uml::Enumeration>(source)).filter(|_| !is_many);
        for literal in enumeration.into_iter().flat_map(|each| each.owned_literal(source)) {
            variable.add_literals(self.out, literal.name(source));
        }
        variable
    }

    pub(super) fn attributes(&mut self) -> Result<()> {
        let source = self.source;
        for attribute in self.declarers().into_iter().flat_map(|class| class.owned_attribute(source)) {
            if attribute.is_static(source) {
                return refuse(source, attribute, "static attributes are not supported");
            }
            let slots = self.instance.declared.into_iter().flat_map(|declared| declared.slot(source));
            let given: Vec<_> = slots
                .filter(|slot| slot.defining_feature(source) == Some(attribute))
                .flat_map(|slot| slot.value(source))
                .collect();
            let value = given.first().copied().or(attribute.default_value(source));
            let is_object = |ty: &uml::Classifier| {
                ty.cast::<uml::Class>(source).is_some() || ty.cast::<uml::Interface>(source).is_some()
            };
            if let Some(ty) = attribute.r#type(source).filter(is_object) {
                let link = chart::Link::new(self.out);
                link.set_name(self.out, attribute.name(source));
                let peers =
                    if given.len() > 1 { self.instances.iter().collect() } else { self.peers(ty, value) };
                link.set_is_ambiguous(self.out, peers.len() > 1 || given.len() > 1);
                link.set_peer(self.out, peers.first().map_or("", |peer| &peer.name));
                self.chart.add_links(self.out, link);
                continue;
            }
            let variable = self.variable(attribute.into());
            if let Some(value) = value.filter(|value| value.cast::<uml::LiteralNull>(source).is_none()) {
                let owner = format!("the initial value of `{}`", attribute.name(source));
                let initial = self.body(text_of(source, value), &owner, None);
                variable.set_initial(self.out, initial);
            }
            self.chart.add_variables(self.out, variable);
        }
        Ok(())
    }

    /// The instances that an attribute may lead to: its value, or else the others that have its type.
    fn peers(&self, ty: uml::Classifier, value: Option<uml::ValueSpecification>) -> Vec<&'a Instance> {
        let source = self.source;
        let named = value.and_then(|value| value.cast::<uml::InstanceValue>(source)?.instance(source));
        let fits = |other: &&Instance| match named {
            Some(named) => other.declared.map(Into::into) == Some(named),
            None => {
                let mut provided = other.class.interface_realization(source);
                other.name != self.instance.name
                    && (ty == other.class.into() || provided.any(|each| each.contract(source) == Some(ty)))
            }
        };
        self.instances.iter().filter(fits).collect()
    }

    /// The signature of an operation or a signal.
    fn signature(&mut self, element: uml::NamedElement) -> chart::Event {
        let (source, event) = (self.source, chart::Event::new(self.out));
        let name = element.name(source);
        event.set_name(self.out, name);
        event.set_rank(self.out, self.mailboxes.ranks.get(name).map_or(i64::MAX, |&rank| rank.into()));
        event.set_is_signal(self.out, element.cast::<uml::Signal>(source).is_some());
        event.set_is_private(self.out, matches!(element.visibility(source), "private" | "protected"));
        for attribute in
            element.cast::<uml::Signal>(source).into_iter().flat_map(|it| it.owned_attribute(source))
        {
            let variable = self.variable(attribute.into());
            event.add_parameters(self.out, variable);
        }
        for parameter in
            element.cast::<uml::Operation>(source).into_iter().flat_map(|it| it.owned_parameter(source))
        {
            match parameter.direction(source) {
                "out" => {}
                "return" => {
                    let variable = self.variable(parameter.into());
                    event.set_result(self.out, variable);
                }
                _ => {
                    let variable = self.variable(parameter.into());
                    event.add_parameters(self.out, variable);
                }
            }
        }
        event
    }

    /// The event by which the instance receives an operation or a signal. An interface's operation is
    /// the same event as the class's operation of that name.
    pub(super) fn event(&mut self, element: uml::NamedElement) -> chart::Event {
        let name = element.name(self.source);
        self.events.get(name).copied().unwrap_or_else(|| {
            let event = self.signature(element);
            self.chart.add_events(self.out, event);
            self.events.insert(name, event);
            event
        })
    }

    pub(super) fn operations(&mut self) -> Result<()> {
        let source = self.source;
        for operation in self.declarers().into_iter().flat_map(|class| class.owned_operation(source)) {
            if self.events.contains_key(operation.name(source)) {
                return refuse(source, operation, "overloaded operations are not supported");
            }
            let event = self.event(operation.into());
            let specified =
                || uml::Behavior::all(source).find(|it| it.specification(source) == Some(operation));
            if let Some(method) = operation.method(source).next().or_else(specified) {
                let owner = format!("the method of `{}`", operation.name(source));
                let method = self.behaviour(method, &owner, Some(event))?;
                event.set_method(self.out, method);
            }
        }
        Ok(())
    }

    /// Declares everything that an effect may send or call.
    pub(super) fn outputs(&mut self) {
        let signals = uml::Signal::all(self.source).map(uml::NamedElement::from);
        for element in signals.chain(uml::Operation::all(self.source).map(Into::into)) {
            let event = self.signature(element);
            self.chart.add_outputs(self.out, event);
        }
    }
}
