//! Writes transformations: first the outline of every rule, and then guards and bindings, which can
//! refer to any of them.

mod layers;

use crate::terms::{Callable, Writer};
use crate::{Generator, Written};
use backchain_lang::check::{self, Environment};
use backchain_lang::core::{Metamodel, RuleSet, Side, Type};
use backchain_lang::syntax::{Dialect, tree};
use backchain_lang::{CompileError, Input, Sources};
use backchain_model::{ClassId, FeatureId};
use std::sync::Arc;

#[derive(Clone, Default)]
struct Outline {
    /// What stands before `rule`.
    modifier: &'static str,
    extends: Option<usize>,
    from: Vec<Type>,
    guards: Vec<String>,
    /// Each target element's class, and whether it is a `foreach`.
    to: Vec<(ClassId, bool)>,
    drops: bool,
}

impl Outline {
    fn is_lazy(&self) -> bool {
        self.modifier.contains("lazy")
    }
}

struct Rules<'a> {
    writer: Writer<'a>,
    outlines: Vec<Outline>,
    models: [usize; 2],
    refining: bool,
}

const VARIABLES: [&str; 2] = ["s", "u"];
const MODELS: [[&str; 2]; 2] = [["source", "extra"], ["target", "spare"]];

impl Generator {
    /// A transformation from one model to another.
    pub fn transformation(&mut self, source: &Arc<Metamodel>, target: &Arc<Metamodel>) -> Written<RuleSet> {
        self.step("Step", [source, target], [1, 1], false)
    }

    /// A refining transformation.
    pub fn refinement(&mut self, metamodel: &Arc<Metamodel>) -> Written<RuleSet> {
        self.step("Step", [metamodel, metamodel], [1, 1], true)
    }

    pub(crate) fn step(
        &mut self,
        name: &str,
        metamodels: [&Arc<Metamodel>; 2],
        models: [usize; 2],
        refining: bool,
    ) -> Written<RuleSet> {
        self.accepted(|generator| {
            let mut writer = Writer::new(generator, metamodels[0], Some(metamodels[1]));
            writer.unreadable = Some(FeatureId(0));
            writer.callables.retain(|callable| matches!(callable.operands[0], Type::Object(Side::Source, _)));
            let text = Rules { writer, outlines: Vec::new(), models, refining }.text();
            let checked = read(name, &text, metamodels, models, refining);
            (text, checked)
        })
    }
}

/// Like [`Transformation::parse`], with one or two models on each side.
fn read(
    name: &str,
    text: &str,
    metamodels: [&Arc<Metamodel>; 2],
    models: [usize; 2],
    refining: bool,
) -> Result<RuleSet, CompileError> {
    let (mut sources, mut module) =
        (Sources::default(), tree::Module { refining, ..tree::Module::default() });
    Input::Text(name, text).parse(&mut sources, Dialect::Ocl, |parser| {
        module.name = Some(tree::Word { name: name.into(), span: parser.span() });
        parser.module_items(&mut module);
        Ok(())
    })?;
    let [inputs, outputs] = [0, 1].map(|side| {
        let model = |&name: &&str| (name.into(), metamodels[side].name.clone(), metamodels[side].clone());
        MODELS[side][..models[side]].iter().map(model).collect::<Vec<_>>()
    });
    let transformation = check::module(&mut sources, &Environment::new(&inputs, &outputs), &module);
    sources.finish(Some(transformation))
}

fn source(class: ClassId) -> Type {
    Type::Object(Side::Source, Some(class))
}

fn target(class: ClassId) -> Type {
    Type::Object(Side::Target, Some(class))
}

impl Rules<'_> {
    fn chance(&mut self, percent: u32) -> bool {
        self.writer.random.chance(percent)
    }

    fn text(mut self) -> String {
        let helpers = self.writer.helpers(2);
        self.outline_matched();
        if self.chance(35) {
            let from = vec![self.writer.object_type(), self.writer.object_type()];
            let (modifier, guards) =
                (self.writer.random.one_of(["", "", "nodefault "]), vec![self.guard(&from)]);
            let to = self.elements(None);
            self.outlines.push(Outline { modifier, from, guards, to, ..Outline::default() });
        }
        for _ in 0..if self.writer.options.lazy { self.writer.random.one_of([0, 0, 0, 1, 1, 2]) } else { 0 } {
            self.outline_lazy();
        }
        let rules = (0..self.outlines.len()).fold(helpers, |text, index| text + &self.rule(index));
        let layers = if self.writer.options.layers && !self.refining && self.chance(25) {
            self.writer.random.one_of([1, 1, 2])
        } else {
            0
        };
        (0..layers).fold(rules, |text, index| text + &self.layer(index))
    }

    fn enter(&mut self, from: &[Type]) {
        self.writer.known = VARIABLES.iter().map(|name| name.to_string()).zip(from.iter().cloned()).collect();
    }

    fn guard(&mut self, from: &[Type]) -> String {
        self.enter(from);
        let depth = self.writer.random.below(self.writer.options.depth.clamp(1, 3));
        self.writer.term(&Type::Boolean, depth)
    }

    /// Target elements. In a refining rule the first is the object that is kept.
    fn elements(&mut self, kept: Option<ClassId>) -> Vec<(ClassId, bool)> {
        let schema = self.writer.schema(Side::Target);
        let concrete: Vec<ClassId> = schema.classes().filter(|&class| !schema[class].is_abstract).collect();
        let mut to: Vec<_> = kept.map(|class| (class, false)).into_iter().collect();
        for index in to.len()..self.writer.random.one_of([1, 1, 1, 2, 2, 3]) {
            let is_each = self.writer.options.foreach && self.chance(if index == 0 { 3 } else { 25 });
            to.extend(self.writer.random.pick(&concrete).map(|class| (class, is_each)));
        }
        to
    }

    fn outline_matched(&mut self) {
        let schema = self.writer.schema(Side::Source);
        let mut covered: Vec<ClassId> = Vec::new();
        for class in schema.classes() {
            if self.chance(if self.refining { 40 } else { 12 }) {
                continue;
            }
            let from = vec![source(class)];
            let mut outline = Outline { from: from.clone(), ..Outline::default() };
            outline.drops = self.refining && self.chance(30);
            let kept = Some(class).filter(|_| self.refining && !outline.drops);
            if !outline.drops || self.chance(40) {
                outline.to = self.elements(kept);
            }
            if self.chance(50) {
                outline.guards.push(self.guard(&from));
            }
            let subclasses = schema.concrete_subclasses(class);
            if subclasses.iter().any(|each| covered.contains(each)) && self.chance(92) {
                let parent =
                    self.outlines.iter().rposition(|other| self.writer.conforms(&from[0], &other.from[0]));
                match parent
                    .filter(|&parent| !self.outlines[parent].drops && !outline.drops && self.chance(75))
                {
                    Some(parent) => {
                        outline.extends = Some(parent);
                        outline.to.splice(..1, self.outlines[parent].to.clone());
                    }
                    None if outline.drops => continue,
                    None => (outline.modifier, outline.to) = ("nodefault ", self.elements(None)),
                }
            } else if subclasses.len() > 1 && !schema[class].is_abstract && self.chance(30) {
                outline.guards.push(format!("s.oclIsTypeOf({})", self.writer.spell(&from[0])));
                covered.push(class);
            } else {
                covered.extend(subclasses);
            }
            self.outlines.push(outline.clone());
            if let ([guard], None, true) = (&outline.guards[..], outline.extends, self.chance(45)) {
                let guard = if self.chance(88) { format!("(not {guard})") } else { self.guard(&from) };
                let kept = Some(class).filter(|_| self.refining && outline.modifier.is_empty());
                let to = self.elements(kept);
                self.outlines.push(Outline { guards: vec![guard], to, drops: false, ..outline });
            }
        }
    }

    fn outline_lazy(&mut self) {
        let mut from =
            vec![if self.chance(75) { self.writer.object_type() } else { self.writer.any_type(1) }];
        let mut guards = Vec::from_iter(self.chance(25).then(|| self.guard(&from)));
        if self.writer.options.recursion && self.chance(30) {
            from.push(Type::Integer);
            guards.insert(0, "u > 0 and u < 3".into());
        }
        let (modifier, mut to) = (self.writer.random.one_of(["lazy ", "unique lazy "]), self.elements(None));
        to.iter_mut().take(1).for_each(|(_, is_each)| *is_each = false);
        self.outlines.push(Outline { modifier, from, guards, to, ..Outline::default() });
    }

    /// Elements of one name have one type in every rule, so that `resolveTemp` has that type.
    fn element_name(&self, index: usize, (class, is_each): (ClassId, bool)) -> String {
        let class = self.writer.schema(Side::Target)[class].name.to_lowercase();
        format!("{}{index}{class}", if is_each { "ts" } else { "t" })
    }

    /// The lazy rules and `resolveTemp`s that a rule can use without recursing for ever.
    fn makers(&self, caller: usize) -> Vec<Callable> {
        let mut callables = Vec::new();
        for (index, outline) in self.outlines.iter().enumerate() {
            let holes = vec!["$"; outline.from.len()].join(", ");
            let mut add = |pattern, operands: &[Type], ty| {
                callables.push(Callable { pattern, operands: operands.to_vec(), ty })
            };
            if !outline.is_lazy() {
                for (position, &element) in outline.to.iter().enumerate() {
                    let name = self.element_name(position, element);
                    add(
                        format!("thisModule.resolveTemp({holes}, \"{name}\")"),
                        &outline.from,
                        element_type(element),
                    );
                }
                continue;
            }
            let made = target(outline.to[0].0);
            let is_finite =
                outline.modifier.starts_with("unique") && matches!(outline.from[..], [Type::Object(..)]);
            if index > caller || index == caller && is_finite && self.writer.options.recursion {
                (0..3)
                    .for_each(|_| add(format!("thisModule.R{index}({holes})"), &outline.from, made.clone()));
            } else if index == caller && outline.from.len() == 2 {
                (0..3).for_each(|_| {
                    add(format!("thisModule.R{index}($, u - 1)"), &outline.from[..1], made.clone())
                });
            }
        }
        callables
    }

    fn rule(&mut self, index: usize) -> String {
        let outline = self.outlines[index].clone();
        self.enter(&outline.from);
        let mut text = format!("{}rule R{index}", outline.modifier);
        text.extend(outline.extends.map(|parent| format!(" extends R{parent}")));
        let from: Vec<String> = (VARIABLES.iter().zip(&outline.from))
            .map(|(name, ty)| {
                format!("{name}: {}{}", self.writer.spell(ty), self.model(0, !outline.is_lazy()))
            })
            .collect();
        text += &format!(" {{\n    from {}", from.join(", "));
        if !outline.guards.is_empty() {
            text += &format!(" ({})", outline.guards.join(" and "));
        }
        let inherited = outline.extends.map_or(0, |parent| self.outlines[parent].to.len());
        let loops: Vec<Option<(String, Type)>> = (outline.to.iter().enumerate())
            .map(|(position, &(_, is_each))| {
                let element = self.writer.any_type(0);
                (is_each && position >= inherited).then(|| (self.writer.collection(&element, 1).0, element))
            })
            .collect();
        let helpers = self.writer.callables.len();
        self.writer.callables.extend(self.makers(index));
        if self.chance(20) {
            let ty = if self.chance(25) {
                target(self.writer.class(Side::Target))
            } else {
                self.writer.any_type(1)
            };
            text += &format!(
                "\n    using {{ w{index} : {} = {}; }}",
                self.writer.spell(&ty),
                self.writer.term(&ty, 1)
            );
            self.writer.known.push((format!("w{index}"), ty));
        }
        let made = outline
            .to
            .iter()
            .enumerate()
            .map(|(at, &each)| (self.element_name(at, each), element_type(each)));
        self.writer.known.splice(0..0, made.collect::<Vec<_>>());
        let mut to = Vec::from_iter(outline.drops.then(|| "drop".to_string()));
        for (position, (&element, each)) in outline.to.iter().zip(loops).enumerate() {
            if !element.1 || each.is_some() {
                to.push(self.element(position, element, each));
            }
        }
        self.writer.callables.truncate(helpers);
        format!("{text}\n    to {}\n}}\n", to.join(",\n        "))
    }

    fn model(&mut self, side: usize, may_name: bool) -> String {
        let is_named = may_name && self.models[side] > 1 && self.chance(50);
        if is_named { format!(" in {}", self.writer.random.one_of(MODELS[side])) } else { String::new() }
    }

    fn element(&mut self, position: usize, element: (ClassId, bool), each: Option<(String, Type)>) -> String {
        let (name, outer) = (self.element_name(position, element), self.writer.known.len());
        let class = self.writer.spell(&target(element.0)) + &self.model(1, true);
        let head = match each {
            Some((collection, ty)) => {
                self.writer.known.extend([("i".into(), Type::Integer), ("e".into(), ty)]);
                format!("{name}: distinct {class} foreach (e at i in {collection})")
            }
            None => format!("{name}: {class}"),
        };
        let schema = self.writer.schema(Side::Target);
        let bindings: Vec<String> = (schema.all_features(element.0).iter())
            .filter_map(|&feature| Some(format!("{} <- {}", schema[feature].name, self.binding(feature)?)))
            .collect();
        self.writer.known.truncate(outer);
        format!("{head} ({})", bindings.join(", "))
    }

    fn binding(&mut self, feature: FeatureId) -> Option<String> {
        let schema = self.writer.schema(Side::Target);
        let declared = &schema[feature];
        if self.chance(if self.refining || declared.opposite.is_some() { 55 } else { 25 }) {
            return None;
        }
        let mut ty = Type::of_value(schema, Side::Target, feature);
        let resolved = self.resolved_to(&ty);
        if let Some(from) = self.writer.random.pick(&resolved).filter(|_| self.chance(65)) {
            ty = from;
        }
        // Reading only earlier features of the target keeps the bindings from depending on themselves.
        self.writer.unreadable = Some(if self.chance(12) { feature } else { FeatureId(0) });
        let depth = self.writer.random.below(self.writer.options.depth.clamp(1, 3));
        let is_many = self.chance(if declared.is_many() { 65 } else { 3 });
        let value = match self.writer.call(&ty, 0).filter(|_| declared.target().is_some() && self.chance(40))
        {
            Some(call) => call,
            None if is_many => self.writer.collection(&ty, depth).0,
            None => self.writer.term(&ty, depth),
        };
        self.writer.unreadable = Some(FeatureId(0));
        Some(value).filter(|value| !value.starts_with("null") || self.chance(15))
    }

    /// The source classes whose default targets can be of a type.
    fn resolved_to(&self, ty: &Type) -> Vec<Type> {
        let gives = |outline: &&Outline| {
            outline.modifier.is_empty()
                && outline.from.len() == 1
                && outline.to.first().is_some_and(|(class, _)| self.writer.conforms(&target(*class), ty))
        };
        let kept = Some(ty.on_side(Side::Source)).filter(|_| self.refining);
        self.outlines.iter().filter(gives).map(|outline| outline.from[0].clone()).chain(kept).collect()
    }
}

fn element_type((class, is_each): (ClassId, bool)) -> Type {
    if is_each {
        Type::collection(backchain_lang::core::Kind::Sequence, target(class))
    } else {
        target(class)
    }
}
