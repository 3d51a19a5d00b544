//! The front end as a whole: from files and text, through syntax and checking, to the core form.

use crate::check::{self, Scope};
use crate::core::{Literal, Metamodel, Name, Position, Query, Transformation};
use crate::syntax::tree::{self, Constraints, Word};
use crate::syntax::{Dialect, Parsed, Parser, lex};
use crate::{CompileError, Diagnostic, Sources, Span};
use backchain_model::{Package, Schema};
use std::path::Path;
use std::sync::Arc;

impl Sources {
    /// Reads and parses the `.ocl` files that a metamodel includes, into its constraints.
    pub fn gather(&mut self, syntax: &mut tree::Metamodel, folder: &Path) {
        for name in std::mem::take(&mut syntax.includes) {
            syntax.constraints.extend(
                self.include(&folder.join(&*name.name), &name, Dialect::Ocl, Parser::constraints)
                    .unwrap_or_default(),
            );
        }
    }

    /// Parses one source of text. `None` if it has a mistake, which is recorded.
    pub fn parse<T>(
        &mut self,
        source: u32,
        dialect: Dialect,
        grammar: impl FnOnce(&mut Parser) -> Parsed<T>,
    ) -> Option<T> {
        let tokens = lex(&self.all[source as usize], source, dialect)
            .map_err(|mistake| self.diagnostics.push(mistake))
            .ok()?;
        self.parse_with(Parser::new(tokens, dialect), grammar)
    }

    /// Parses all the tokens that a parser has.
    pub fn parse_with<T>(
        &mut self,
        mut parser: Parser,
        grammar: impl FnOnce(&mut Parser) -> Parsed<T>,
    ) -> Option<T> {
        let result = grammar(&mut parser).and_then(|parsed| parser.end().map(|()| parsed));
        let is_clean = parser.recovered.is_empty();
        self.diagnostics.append(&mut parser.recovered);
        result
            .map_err(|mistake| self.diagnostics.extend(is_clean.then_some(mistake)))
            .ok()
            .filter(|_| is_clean)
    }

    /// Reads and parses the file at a path, which a string names.
    pub fn include<T>(
        &mut self,
        path: &Path,
        name: &Word,
        dialect: Dialect,
        grammar: impl FnOnce(&mut Parser) -> Parsed<T>,
    ) -> Option<T> {
        let source = self.read(name.name.clone(), path);
        let source = source.map_err(|cause| self.diagnostics.push(Diagnostic::new(name.span, cause))).ok()?;
        self.parse(source, dialect, grammar)
    }

    /// Takes into a module the helpers of the files that it includes, and of the libraries that it
    /// uses. A library is one of `libraries`, or else a file of its name in `folder`.
    pub fn link(
        &mut self,
        module: &mut tree::Module,
        folder: &Path,
        mut libraries: Vec<tree::Module>,
    ) -> Option<()> {
        for name in std::mem::take(&mut module.includes) {
            libraries.push(match name.name.ends_with(".atl") {
                true => self.include(&folder.join(&*name.name), &name, Dialect::Atl, Parser::atl)?,
                false => tree::Module {
                    helpers: self
                        .include(&folder.join(&*name.name), &name, Dialect::Ocl, Parser::constraints)?
                        .helpers,
                    ..tree::Module::default()
                },
            });
        }
        let mut wanted: Vec<Word> =
            libraries.iter().chain([&*module]).flat_map(|each| each.uses.clone()).collect();
        let mut known: Vec<Name> = libraries
            .iter()
            .chain([&*module])
            .filter_map(|each| Some(each.name.as_ref()?.name.clone()))
            .collect();
        let given = libraries.len();
        while let Some(name) = wanted.pop() {
            let file = Word { name: format!("{}.atl", name.name).into(), span: name.span };
            if known.contains(&name.name) || given > 0 && !folder.join(&*file.name).exists() {
                continue;
            }
            known.push(name.name);
            let library = self.include(&folder.join(&*file.name), &file, Dialect::Atl, Parser::atl)?;
            wanted.extend(library.uses.clone());
            libraries.push(library);
        }
        module.helpers.splice(0..0, libraries.into_iter().flat_map(|library| library.helpers));
        Some(())
    }

    /// The metamodel of a schema that was read from a file, with the OCL in its annotations.
    pub fn ecore(
        &mut self,
        name: Name,
        schema: Arc<Schema>,
        file: &str,
        constraints: &Constraints,
    ) -> Metamodel {
        check::metamodel(self, Metamodel::new(name, schema), Some(&file.into()), constraints)
    }

    /// The metamodel that a `metamodel!` declares.
    pub fn declared(&mut self, package: Package, syntax: &tree::Metamodel) -> Metamodel {
        let (name, before) = (package.name.clone(), self.diagnostics.len());
        let base = Metamodel::new(name, Arc::new(check::schema(self, package, syntax)));
        if self.diagnostics.len() > before {
            base
        } else {
            check::metamodel(self, base, None, &syntax.constraints)
        }
    }
}

/// The input of [`Query::parse`] and its kin.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// Text, with what messages should call it.
    Text(&'a str, &'a str),
    /// A file.
    File(&'a Path),
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Self {
        Input::Text("<text>", text)
    }
}

impl<'a> From<&'a Path> for Input<'a> {
    fn from(path: &'a Path) -> Self {
        Input::File(path)
    }
}

impl<'a> Input<'a> {
    /// Adds it to some sources and parses it.
    pub fn parse<T>(
        self,
        sources: &mut Sources,
        dialect: Dialect,
        grammar: impl FnOnce(&mut Parser) -> Parsed<T>,
    ) -> Result<T, CompileError> {
        let source = match self {
            Input::Text(name, text) => sources.add(name, Some(text.into())),
            Input::File(path) => sources.read(path.display().to_string(), path)?,
        };
        let parsed = sources.parse(source, dialect, grammar);
        sources.finish(parsed)
    }

    fn folder(self) -> &'a Path {
        match self {
            Input::File(path) => path.parent().unwrap_or(path),
            Input::Text(..) => Path::new(""),
        }
    }
}

impl Metamodel {
    /// The metamodel of a schema, with the OCL in its annotations.
    pub fn of(name: impl Into<Name>, schema: Arc<Schema>, file: &str) -> Metamodel {
        Sources::default().ecore(name.into(), schema, file, &Constraints::default())
    }

    /// Reads the body of a `metamodel!` from text.
    pub fn parse(name: &str, text: &str) -> Result<Arc<Metamodel>, CompileError> {
        let mut sources = Sources::default();
        let mut syntax =
            Input::Text(name, text).parse(&mut sources, Dialect::Ocl, |parser| Ok(parser.metamodel()))?;
        sources.gather(&mut syntax, Path::new(""));
        let metamodel = sources.declared(Package::new(name, None), &syntax);
        sources.finish(Some(Arc::new(metamodel)))
    }

    /// Adds the declarations of an `.ocl` file, each to those metamodels that have its context.
    pub fn constrain(metamodels: &mut [Arc<Metamodel>], input: Input<'_>) -> Result<(), CompileError> {
        let mut sources = Sources::default();
        let all = input.parse(&mut sources, Dialect::Ocl, Parser::constraints)?;
        let scopes: Vec<Scope> = metamodels.iter().map(Scope::of).collect();
        for (index, metamodel) in metamodels.iter_mut().enumerate() {
            let is_here = |context: &tree::TypeName| {
                scopes[index].knows(context) || index == 0 && !scopes.iter().any(|scope| scope.knows(context))
            };
            let mut own = all.clone();
            own.invariants.retain(|invariant| is_here(&invariant.context));
            own.helpers.retain(|helper| helper.context.as_ref().is_some_and(is_here));
            if !(own.helpers.is_empty() && own.invariants.is_empty()) || index == 0 {
                own.helpers.extend(all.helpers.iter().filter(|helper| helper.context.is_none()).cloned());
                *metamodel = Arc::new(check::metamodel(&mut sources, (**metamodel).clone(), None, &own));
            }
        }
        sources.finish(Some(()))
    }
}

impl Query {
    /// Reads definitions and one expression, of any type.
    pub fn parse<'a>(scope: &Scope, input: impl Into<Input<'a>>) -> Result<Query, CompileError> {
        Query::read(scope, input.into(), false)
    }

    /// Reads definitions and one Boolean expression.
    pub fn constraint<'a>(scope: &Scope, input: impl Into<Input<'a>>) -> Result<Query, CompileError> {
        Query::read(scope, input.into(), true)
    }

    fn read(scope: &Scope, input: Input<'_>, is_constraint: bool) -> Result<Query, CompileError> {
        let mut sources = Sources::default();
        let syntax = input.parse(&mut sources, Dialect::Ocl, Parser::query)?;
        let query = check::query(&mut sources, scope, &syntax, is_constraint);
        sources.finish(Some(query))
    }
}

impl Transformation {
    /// Reads the body of a `transformation!` from text.
    pub fn parse(
        name: &str,
        text: &str,
        source: &Arc<Metamodel>,
        target: &Arc<Metamodel>,
        refining: bool,
    ) -> Result<Transformation, CompileError> {
        let mut sources = Sources::default();
        let mut module = tree::Module { refining, ..tree::Module::default() };
        Input::Text(name, text).parse(&mut sources, Dialect::Ocl, |parser| {
            module.name = Some(Word { name: name.into(), span: parser.span() });
            parser.module_items(&mut module);
            Ok(())
        })?;
        let mut scope = Scope::between(source, target);
        scope.prefers = crate::core::Side::Source;
        let linked = sources.link(&mut module, Path::new(""), Vec::new());
        let transformation = linked.map(|()| check::module(&mut sources, &scope, &module));
        sources.finish(transformation)
    }
}

/// What an `.atl` file holds.
#[derive(Clone, Debug)]
pub enum Unit {
    /// A module, with the metamodel of each input and of each output.
    Module(Box<Transformation>, [Vec<Arc<Metamodel>>; 2]),
    /// A query, on the union of all the metamodels.
    Query(Query),
}

/// What an `.atl` file is read with.
#[derive(Clone, Debug, Default)]
pub struct Atl<'a> {
    /// The metamodels, which the file names by [`Metamodel::name`] or by one of their packages.
    pub metamodels: &'a [Arc<Metamodel>],
    /// Libraries. Others that it `uses` are looked for beside it.
    pub libraries: &'a [Input<'a>],
    /// Values for the attributes of `thisModule`, as the command line spells them.
    pub parameters: &'a [(String, String)],
}

impl Atl<'_> {
    /// Reads a module or a query.
    pub fn read<'a>(&self, input: impl Into<Input<'a>>) -> Result<Unit, CompileError> {
        Ok(self.read_all([input.into()], None)?.swap_remove(0))
    }

    /// Reads several. Each parameter must be an attribute that one of them declares or reads.
    ///
    /// With `warnings`, a mistake that ATL meets only when a run reaches it goes there, and is left to
    /// the run.
    pub fn read_all<'a>(
        &self,
        inputs: impl IntoIterator<Item = Input<'a>>,
        mut warnings: Option<&mut Vec<String>>,
    ) -> Result<Vec<Unit>, CompileError> {
        let (mut units, mut known) = (Vec::new(), Vec::new());
        for input in inputs {
            let mut sources = Sources { tolerated: warnings.is_some().then(Vec::new), ..Sources::default() };
            let mut module = input.parse(&mut sources, Dialect::Atl, Parser::atl)?;
            let libraries =
                self.libraries.iter().map(|library| library.parse(&mut sources, Dialect::Atl, Parser::atl));
            let libraries = libraries.collect::<Result<Vec<_>, _>>()?;
            let linked = sources.link(&mut module, input.folder(), libraries);
            known.extend(
                module
                    .helpers
                    .iter()
                    .filter(|helper| is_setting(helper))
                    .map(|helper| helper.name.name.clone()),
            );
            self.set_parameters(&mut sources, &mut module);
            let unit = linked.and_then(|()| self.check(&mut sources, module));
            let unit = sources.finish(unit)?;
            warnings.iter_mut().for_each(|warnings| warnings.extend(sources.warnings()));
            let defs = match &unit {
                Unit::Module(step, _) => &step.module.defs,
                Unit::Query(query) => &query.defs,
            };
            known.extend(
                defs.0
                    .iter()
                    .filter(|def| def.cached && def.parameters.is_empty())
                    .map(|def| def.name.clone()),
            );
            units.push(unit);
        }
        match self.parameters.iter().find(|(name, _)| !known.iter().any(|other| **other == **name)) {
            Some((name, _)) => {
                let message = format!("no step has a parameter `{name}`");
                Err(Diagnostic::unknown(Span::default(), message, name, known).message.into())
            }
            None => Ok(units),
        }
    }

    /// Makes each parameter an attribute of `thisModule`, in place of any that has its name.
    fn set_parameters(&self, sources: &mut Sources, module: &mut tree::Module) {
        for (name, text) in self.parameters {
            let declared = module
                .helpers
                .extract_if(.., |helper| *helper.name.name == **name && is_setting(helper))
                .last();
            let ty = declared.and_then(|helper| helper.ty);
            let is_text = matches!(&ty, Some(tree::TypeName::Named(path)) if &*path.last.name == "String");
            let argument = format!("{name}={text}");
            let (start, end) = (name.len() as u32 + 1, argument.len() as u32);
            let source = sources.add("--param", Some(argument));
            let span = Span { source, start, end, position: Position { line: 1, column: start + 1 } };
            let kind = Box::new(tree::TermKind::Literal(Literal::spelled(text, is_text)));
            module.helpers.push(tree::Helper {
                dialect: Dialect::Ocl,
                context: None,
                receiver: None,
                name: Word { name: (**name).into(), span: Span { start: 0, end: start - 1, ..span } },
                parameters: None,
                ty,
                body: Some(tree::Term { kind, span, depth: 1 }),
            });
        }
    }

    fn check(&self, sources: &mut Sources, module: tree::Module) -> Option<Unit> {
        let span = module.name.as_ref()?.span;
        if let Some(body) = module.query {
            let mut all = self.metamodels.to_vec();
            all.extend(all.is_empty().then(ecore));
            let models: Vec<_> =
                all.iter().map(|each| ("IN".into(), each.name.clone(), each.clone())).collect();
            let query = tree::Query { dialect: Dialect::Atl, helpers: module.helpers, body };
            return Some(Unit::Query(check::query(sources, &Scope::new(&models, &[]), &query, false)));
        } else if module.inputs.is_empty() {
            sources.diagnostics.push(Diagnostic::new(span, "this is a library, and cannot be run"));
            return None;
        }
        let [inputs, outputs] = [&module.inputs, &module.outputs].map(|models| {
            let found = models.iter().map(|(model, name)| {
                Some((model.name.clone(), name.name.clone(), self.metamodel(sources, name)?))
            });
            found.collect::<Vec<_>>().into_iter().collect::<Option<Vec<_>>>()
        });
        let (inputs, mut outputs) = (inputs?, outputs?);
        if module.refining {
            // The inputs that are only read pass through unchanged.
            outputs.extend(inputs.iter().skip(outputs.len()).cloned().collect::<Vec<_>>());
        }
        let transformation = check::module(sources, &Scope::new(&inputs, &outputs), &module);
        Some(Unit::Module(
            transformation.into(),
            [inputs, outputs].map(|models| models.into_iter().map(|(.., metamodel)| metamodel).collect()),
        ))
    }

    fn metamodel(&self, sources: &mut Sources, word: &Word) -> Option<Arc<Metamodel>> {
        let name = &*word.name;
        let has_package = |each: &&Arc<Metamodel>| {
            each.name.eq_ignore_ascii_case(name)
                || each.schema.packages().any(|id| each.schema[id].name.eq_ignore_ascii_case(name))
        };
        let all = self.metamodels.iter();
        let found =
            all.clone().find(|each| &*each.name == name).or_else(|| all.clone().find(has_package)).cloned();
        let found = found
            .or_else(|| ["ecore", "mof"].iter().any(|known| name.eq_ignore_ascii_case(known)).then(ecore));
        if found.is_none() {
            let message =
                format!("no metamodel was given under the name `{name}`, as with `-m {name}=FILE.ecore`");
            sources.diagnostics.push(Diagnostic::unknown(
                word.span,
                message,
                name,
                all.map(|each| &each.name),
            ));
        }
        found
    }
}

/// Whether a helper is an attribute of `thisModule`.
fn is_setting(helper: &tree::Helper) -> bool {
    helper.context.is_none() && helper.parameters.is_none()
}

fn ecore() -> Arc<Metamodel> {
    Arc::new(Metamodel::of("Ecore", Schema::ecore(), "Ecore.ecore"))
}
