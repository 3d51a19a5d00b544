//! Guards, effects and methods: text, or an activity.

use super::{Reader, names, refuse, uml};
use crate::Result;
use crate::translation::chart;
use backchain::prelude::*;
use std::collections::HashMap;

/// The body that is tagged `OCL` or has no language.
fn readable<'m>(
    languages: impl Iterator<Item = &'m str>,
    bodies: impl Iterator<Item = &'m str>,
) -> Option<String> {
    let is_ours = |language: &str| language.is_empty() || language.eq_ignore_ascii_case("OCL");
    let mut tagged = languages.chain(std::iter::repeat("")).zip(bodies);
    tagged
        .find(|(language, body)| is_ours(language.trim()) && !body.trim().is_empty())
        .map(|(_, body)| body.into())
}

/// A value as OCL, or `None` if it is in another language.
pub(super) fn text_of(source: &uml::Model, value: uml::ValueSpecification) -> Option<String> {
    if let Some(opaque) = value.cast::<uml::OpaqueExpression>(source) {
        return readable(opaque.language(source), opaque.body(source));
    }
    if let Some(instance) = value.cast::<uml::InstanceValue>(source) {
        return Some(instance.instance(source)?.name(source).into());
    }
    if let Some(expression) = value.cast::<uml::Expression>(source) {
        return (expression.symbol(source) == "else").then(|| "else".into());
    }
    let text = value.cast::<uml::Literal>(source)?.value(source);
    Some(match text {
        _ if value.cast::<uml::LiteralString>(source).is_some() => {
            format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
        }
        "" if value.cast::<uml::LiteralBoolean>(source).is_some() => "false".into(),
        "" => "0".into(),
        _ => text.into(),
    })
}

/// A guard as OCL. Editors often save its text as a string literal.
pub(super) fn guard_text(source: &uml::Model, value: uml::ValueSpecification) -> Option<String> {
    match value.cast::<uml::LiteralString>(source) {
        Some(literal) => Some(literal.value(source).into()),
        None => text_of(source, value),
    }
}

impl Reader<'_> {
    /// A body that may use the parameters of `event`. It is unknown if it has no text.
    pub(super) fn body(
        &mut self,
        text: Option<String>,
        owner: &str,
        event: Option<chart::Event>,
    ) -> chart::Body {
        let body = chart::Body::new(self.out);
        body.set_owner(self.out, owner);
        body.set_is_unknown(self.out, text.is_none());
        body.set_text(self.out, &text.unwrap_or_default());
        if let Some(event) = event {
            body.set_event(self.out, event);
        }
        self.chart.add_bodies(self.out, body);
        body
    }

    /// A transition with its guard, whose text is `None` if it is unknown.
    pub(super) fn transition(
        &mut self,
        name: &str,
        [source, target]: [chart::Vertex; 2],
        guard: Option<String>,
        event: Option<chart::Event>,
    ) -> chart::Transition {
        let transition = chart::Transition::new(self.out);
        let is_else = guard.as_deref().is_some_and(|text| text.trim() == "else");
        let guard = if is_else { Some("true".into()) } else { guard };
        let guard = self.body(guard, &format!("the guard of `{name}`"), event);
        transition.set_name(self.out, name);
        transition.set_is_else(self.out, is_else);
        transition.set_guard(self.out, guard);
        transition.set_target(self.out, target);
        source.add_outgoing(self.out, transition);
        transition
    }

    pub(super) fn behaviour(
        &mut self,
        behaviour: uml::Behavior,
        owner: &str,
        event: Option<chart::Event>,
    ) -> Result<chart::Body> {
        let source = self.source;
        if let Some(activity) =
            behaviour.cast::<uml::Activity>(source).filter(|it| !nodes(source, *it).is_empty())
        {
            let (start, body) =
                (self.activity(activity, event)?, self.body(Some(String::new()), owner, event));
            body.set_start(self.out, start);
            return Ok(body);
        }
        if behaviour.cast::<uml::StateMachine>(source).is_some() {
            return refuse(source, behaviour, &format!("a state machine is not supported as {owner}"));
        }
        let opaque = behaviour.cast::<uml::OpaqueBehavior>(source);
        Ok(self.body(opaque.and_then(|it| readable(it.language(source), it.body(source))), owner, event))
    }

    /// The vertex at which an activity starts.
    fn activity(&mut self, activity: uml::Activity, event: Option<chart::Event>) -> Result<chart::Vertex> {
        let source = self.source;
        let (mut vertices, mut starts) = (HashMap::new(), Vec::new());
        let mut entered = Vec::new();
        for node in nodes(source, activity) {
            let flows: Vec<_> =
                activity.edge(source).filter(|flow| flow.source(source) == Some(node)).collect();
            let name = names::of_vertex(source, node.into());
            let vertex =
                self.vertex(&name, if flows.is_empty() { chart::Kind::Stop } else { chart::Kind::Branch });
            vertices.insert(node, vertex);
            let kind = &*source.schema()[source.class_of(node.object_id())].name;
            if kind != "DecisionNode" && flows.iter().filter(|&&flow| !is_guarded(source, flow)).count() > 1 {
                return refuse(source, node, "parallel flows are not supported");
            }
            match kind {
                "InitialNode" => starts.push(vertex),
                "ActivityFinalNode"
                | "FlowFinalNode"
                | "DecisionNode"
                | "MergeNode"
                | "ActivityParameterNode" => {}
                _ => {
                    let body = self.body(statement(source, node)?, &format!("the action `{name}`"), event);
                    vertex.set_entry(self.out, body);
                    entered.push(node);
                }
            }
        }
        for flow in activity.edge(source) {
            let ends = [flow.source(source), flow.target(source)].map(|end| vertices.get(&end?).copied());
            let ([Some(from), Some(to)], Some(_)) = (ends, flow.cast::<uml::ControlFlow>(source)) else {
                return refuse(source, flow, "only control flows between supported nodes are supported");
            };
            let guard = flow.guard(source).map_or(Some("true".into()), |guard| guard_text(source, guard));
            let name = self.names.get(&flow.object_id()).map_or("", String::as_str);
            let transition = self.transition(name, [from, to], guard, event);
            if !is_guarded(source, flow) {
                transition.set_name(self.out, "");
            }
            entered.retain(|&node| flow.target(source) != Some(node));
        }
        match (&starts[..], entered.first()) {
            (_, Some(&node)) => refuse(source, node, "an action with no incoming flow is not supported"),
            ([start], _) => Ok(*start),
            _ => refuse(source, activity, "an activity needs exactly one initial node"),
        }
    }
}

fn nodes(source: &uml::Model, activity: uml::Activity) -> Vec<uml::ActivityNode> {
    let mut nodes: Vec<_> = activity
        .node(source)
        .chain(activity.owned_node(source))
        .chain(activity.structured_node(source))
        .collect();
    nodes.sort();
    nodes.dedup();
    nodes
}

fn is_guarded(source: &uml::Model, flow: uml::ActivityEdge) -> bool {
    flow.guard(source).is_some_and(|guard| guard_text(source, guard).as_deref() != Some("true"))
}

/// What an action does, as a statement, or `None` if that is unknown.
fn statement(source: &uml::Model, node: uml::ActivityNode) -> Result<Option<String>> {
    if let Some(action) = node.cast::<uml::OpaqueAction>(source) {
        return Ok(readable(action.language(source), action.body(source)));
    }
    let Some(action) = node.cast::<uml::InvocationAction>(source) else {
        return refuse(source, node, "this kind of node is not supported");
    };
    let mut arguments = Vec::new();
    for pin in action.argument(source) {
        let Some(value) = pin.value(source) else {
            return refuse(source, node, "each argument must be a value pin");
        };
        arguments.push(text_of(source, value));
    }
    let Some(arguments) = arguments.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
    let target =
        match action.target(source).and_then(|pin| pin.value(source)).map(|it| guard_text(source, it)) {
            Some(None) => return Ok(None),
            target => target.flatten().map(|target| format!("{target}.")).unwrap_or_default(),
        };
    let call = node.cast::<uml::CallOperationAction>(source);
    let signal = || Some(node.cast::<uml::SendSignalAction>(source)?.signal(source)?.name(source));
    let Some(name) = call.and_then(|call| Some(call.operation(source)?.name(source))).or_else(signal) else {
        return refuse(source, node, "it names no operation or signal");
    };
    let verb = if call.is_some_and(|call| call.is_synchronous(source)) { "" } else { "send " };
    Ok(Some(format!("{verb}{target}{name}({});", arguments.join(", "))))
}
