//! Joins a module with its libraries, the modules that it uses, and those that are superimposed on it.

use crate::check::{JAVA, STRINGS};
use crate::core::Name;
use crate::syntax::tree::{Module, Rule, Word};
use crate::syntax::{Dialect, Parser};
use crate::{Diagnostic, Sources};
use std::path::Path;

/// Adds rules to others, each in place of any that has its name.
fn superimpose(rules: &mut Vec<Rule>, added: Vec<Rule>) {
    let own = rules.len();
    for rule in added {
        match rules[..own].iter_mut().find(|other| other.name.name == rule.name.name) {
            Some(other) => *other = rule,
            None => rules.push(rule),
        }
    }
    rules.sort_by_key(|rule| rule.moment);
}

fn name_of(module: &Module) -> Option<Name> {
    module.name.as_ref().map(|word| word.name.clone())
}

impl Sources {
    /// Takes into a module the files that it includes, and the libraries and modules that it uses. Each of those is one of
    /// `given`, or else a file of its name in `folder`. Any other module in `given` is superimposed.
    pub fn link(&mut self, module: &mut Module, folder: &Path, given: Vec<Module>) -> Option<()> {
        let mut wanted = Vec::from_iter(given.iter().chain([&*module]).flat_map(|each| each.uses.clone()));
        let mut known = Vec::from_iter(given.iter().chain([&*module]).filter_map(name_of));
        let is_used = |each: &Module| {
            each.inputs.is_empty() || wanted.iter().any(|word| Some(&word.name) == name_of(each).as_ref())
        };
        let (mut used, superimposed): (Vec<_>, Vec<_>) = given.into_iter().partition(is_used);
        for name in std::mem::take(&mut module.includes) {
            let mut included = match name.name.ends_with(".atl") {
                true => self.include(&folder.join(&*name.name), &name, Dialect::Atl, Parser::atl)?,
                false => {
                    Module { helpers: self.include_constraints(folder, &name)?.helpers, ..Module::default() }
                }
            };
            included.rules.clear();
            wanted.extend(included.uses.clone());
            known.extend(name_of(&included));
            used.push(included);
        }
        while let Some(name) = wanted.pop() {
            if known.contains(&name.name) {
                continue;
            }
            known.push(name.name.clone());
            // EMFTVM writes the folders of a module before its name.
            let files = [name.name.replace("::", "/"), name.name.rsplit("::").next()?.into()]
                .map(|stem| format!("{stem}.atl"));
            match files.iter().find(|file| folder.join(file).exists()) {
                None if &*name.name == "strings" => used.insert(0, self.built_in(STRINGS)?),
                None if module.is_atl => {
                    let message = format!("there is no library `{}` here; give it with --lib", name.name);
                    self.absent.push(Diagnostic::new(name.span, message));
                }
                found => {
                    let file = Word { name: found.unwrap_or(&files[0]).as_str().into(), span: name.span };
                    let library =
                        self.include(&folder.join(&*file.name), &file, Dialect::Atl, Parser::atl)?;
                    wanted.extend(library.uses.clone());
                    used.push(library);
                }
            }
        }
        if module.is_atl {
            used.insert(0, self.built_in(JAVA)?);
        }
        for each in &superimposed {
            for (models, more) in [(&mut module.inputs, &each.inputs), (&mut module.outputs, &each.outputs)] {
                let is_new =
                    |(name, _): &&(Word, Word)| models.iter().all(|(other, _)| other.name != name.name);
                models.extend(Vec::from_iter(more.iter().filter(is_new).cloned()));
            }
        }
        let own = Module {
            helpers: std::mem::take(&mut module.helpers),
            rules: std::mem::take(&mut module.rules),
            ..Module::default()
        };
        for each in used.into_iter().chain([own]).chain(superimposed) {
            module.helpers.extend(each.helpers);
            superimpose(&mut module.rules, each.rules);
        }
        Some(())
    }

    fn built_in(&mut self, (name, text): (&str, &str)) -> Option<Module> {
        let source = self.add(name, Some(text.into()));
        self.parse(source, Dialect::Atl, Parser::atl)
    }
}
