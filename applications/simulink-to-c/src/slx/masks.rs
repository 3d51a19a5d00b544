//! Reads a block's mask, which recent files have as a `Mask`, and older ones as an `Object`.

use super::matlab::{self, Variable};
use super::settings::written;
use roxmltree::Node;

/// The code of a Signal Builder's mask. It only hands the signals to the From Workspace inside, which stores them too.
const BUILDER: &str = "if ~strcmp(get_param(bdroot(gcbh),'SimulationStatus'),'stopped') tuvar = sigbuilder_block('maskInit'); end";

#[derive(Default)]
pub struct Mask<'x> {
    /// Each name, with its expression if it has one.
    parameters: Vec<(&'x str, Option<String>)>,
    /// Whether it runs code, which can change any block inside.
    pub has_code: bool,
    /// Whether it is in a form that is not read, so that its variables could hide any other.
    is_opaque: bool,
}

/// A property, which may be an attribute, an element of its name, or a `P`.
fn property<'x>(owner: Node<'x, 'x>, name: &str) -> Option<&'x str> {
    let element = || owner.children().find(|child| child.has_tag_name(name))?.text();
    owner
        .attribute(name)
        .or_else(element)
        .or_else(|| written(owner).find(|(own, _)| *own == name).map(|(_, value)| value))
}

fn is_a(node: &Node<'_, '_>, class: &str) -> bool {
    node.has_tag_name(class)
        || node.attribute("ClassName").and_then(|name| name.strip_prefix("Simulink.")) == Some(class)
}

/// What a parameter's variable is. For a popup, that is the place of the choice, from 1.
fn expression(parameter: Node<'_, '_>) -> Option<String> {
    let value = property(parameter, "Value").filter(|_| property(parameter, "Evaluate") != Some("off"))?;
    match property(parameter, "Type")? {
        "edit" => Some(value.into()),
        "checkbox" => ["off", "on"].iter().position(|known| *known == value).map(|place| place.to_string()),
        "popup" => {
            let is_list = |node: &Node<'_, '_>| {
                node.has_tag_name("TypeOptions") || node.attribute("PropName") == Some("TypeOptions")
            };
            let mut options = parameter.children().find(is_list)?.children().filter(Node::is_element);
            options.position(|option| option.text() == Some(value)).map(|place| (place + 1).to_string())
        }
        _ => None,
    }
}

impl<'x> Mask<'x> {
    pub fn of(block: Node<'x, 'x>, system: Option<Node<'x, 'x>>) -> Mask<'x> {
        let system = system.unwrap_or(block);
        let Some(mask) = block.children().chain(system.children()).find(|child| is_a(child, "Mask")) else {
            return Mask {
                is_opaque: [block, system].iter().any(|owner| property(*owner, "MaskVariables").is_some()),
                ..Mask::default()
            };
        };
        let parameters = mask.descendants().filter(|each| is_a(each, "MaskParameter"));
        let parameters =
            parameters.map(|each| (property(each, "Name").unwrap_or_default(), expression(each)));
        let has_code = property(mask, "Initialization").is_some_and(|code| {
            code.trim() != BUILDER
                && code.lines().any(|line| !line.trim().is_empty() && !line.trim().starts_with('%'))
        }) || property(mask, "CallbackFile").is_some_and(|file| !file.trim().is_empty());
        Mask { parameters: parameters.collect(), has_code, is_opaque: false }
    }

    /// The variables under the mask, unless they are those outside it.
    pub fn scope(&self, outer: &[Variable]) -> Option<Vec<Variable>> {
        let own = self.parameters.iter().map(|(name, text)| Variable {
            name: (*name).into(),
            value: text.as_ref().and_then(|text| matlab::evaluate(text, outer)),
            definition: text.clone().map(|text| (text, outer.len())),
            condition: None,
        });
        let own = Vec::from_iter(self.is_opaque.then(Variable::default).into_iter().chain(own));
        (!own.is_empty()).then(|| [outer, &own].concat())
    }
}
