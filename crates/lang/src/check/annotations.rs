//! Finds the OCL in the annotations of an Ecore file, in both of Eclipse's forms.

use crate::core::{Kind, Name, Place, Position, Unapplied};
use crate::diagnostic::Embedded;
use crate::syntax::tree::{Constraints, Declared, Helper, Invariant, Path, Term, TypeName, Word};
use crate::syntax::{Dialect, Parser, lex};
use crate::{Diagnostic, Sources, Span};
use backchain_model::{Annotation, ClassId, FeatureType, Operation, Schema};

/// One invariant or body, which has a source of its own.
pub(super) struct Annotated {
    pub source: u32,
    pub constraints: Result<Constraints, Diagnostic>,
    /// What to record if it cannot be used.
    pub unapplied: Unapplied,
}

fn details(annotations: &[Annotation]) -> impl Iterator<Item = (&str, &str, &Annotation)> {
    let is_ocl = |note: &&Annotation| {
        note.source.contains("eclipse.org/")
            && (note.source.ends_with("/OCL") || note.source.contains("/Ecore/OCL/"))
    };
    annotations
        .iter()
        .filter(is_ocl)
        .flat_map(|note| note.details.iter().map(move |(key, value)| (&**key, &**value, note)))
}

/// Whether an operation is how EMF declares an invariant.
pub(super) fn is_invariant(schema: &Schema, operation: &Operation) -> bool {
    let first = operation.parameters.first().and_then(|first| first.ty.as_ref());
    first.is_some_and(|ty| schema.type_name(ty) == "EDiagnosticChain")
}

pub(super) fn annotated(sources: &mut Sources, schema: &Schema, file: &Name) -> Vec<Annotated> {
    let mut found = Vec::new();
    for class in schema.classes() {
        let mut add = |name: &str,
                       text: &str,
                       note: &Annotation,
                       (is_feature, parameters),
                       declare: &dyn Fn(Types<'_>, Term) -> Constraints| {
            let source = sources.add(file.clone(), Some(text.into()));
            let is_classic = !note.source.contains("/Pivot");
            sources.all[source as usize].annotation =
                Some(Embedded { package: schema[class].package, is_classic });
            let position = Position { line: note.line, column: 0 };
            let constraints =
                lex(&sources.all[source as usize], source, Dialect::Ocl).and_then(|mut tokens| {
                    tokens.iter_mut().for_each(|token| token.span.position = position);
                    let mut parser = Parser::new(tokens, Dialect::Ocl);
                    let body = parser.term()?;
                    parser.end().map(|()| {
                        declare(
                            Types { schema, class, span: Span { source, start: 0, end: 0, position } },
                            body,
                        )
                    })
                });
            let (name, place) =
                (format!("{}::{name}", schema[class].name).into(), Place { file: file.clone(), position });
            found.push(Annotated {
                source,
                constraints,
                unapplied: Unapplied { name, place, reason: String::new(), is_feature, parameters },
            });
        };
        for (name, text, note) in details(&schema[class].annotations).filter(|(name, ..)| !name.contains('$'))
        {
            add(name, text, note, (false, None), &|types, body| types.invariant(name, body));
        }
        for feature in schema[class].features.iter().map(|&id| &schema[id]) {
            let is_derivation =
                |key: &str| matches!(key, "derivation" | "derive") || key == "initial" && feature.derived;
            if let Some((_, text, note)) = details(&feature.annotations).find(|(key, ..)| is_derivation(key))
            {
                add(&feature.name, text, note, (true, None), &|types, body| {
                    types.helper(
                        &feature.name,
                        None,
                        types.of(Some(&feature.ty), feature.upper, feature.ordered, feature.unique),
                        body,
                    )
                });
            }
        }
        for operation in &schema[class].operations {
            let Some((_, text, note)) = details(&operation.annotations).find(|(key, ..)| *key == "body")
            else {
                continue;
            };
            let is_invariant = is_invariant(schema, operation);
            let parameters = (!is_invariant).then_some(operation.parameters.len());
            add(&operation.name, text, note, (false, parameters), &|types, body| {
                if is_invariant {
                    return types.invariant(&operation.name, body);
                }
                let parameters = operation.parameters.iter().map(|each| Declared {
                    name: types.word(&each.name),
                    ty: types.of(each.ty.as_ref(), each.upper, each.ordered, each.unique),
                });
                types.helper(
                    &operation.name,
                    Some(parameters.collect()),
                    types.of(operation.ty.as_ref(), operation.upper, operation.ordered, operation.unique),
                    body,
                )
            });
        }
    }
    found
}

/// Writes the declarations of one class as syntax.
#[derive(Clone, Copy)]
struct Types<'s> {
    schema: &'s Schema,
    class: ClassId,
    span: Span,
}

impl Types<'_> {
    fn word(self, name: &str) -> Word {
        Word { name: name.into(), span: self.span }
    }

    fn named(self, ty: &FeatureType) -> TypeName {
        let (package, name) = match ty {
            FeatureType::Class(class) => {
                (Some(self.schema[*class].package), self.schema[*class].name.to_string())
            }
            FeatureType::Enum(id) => (Some(self.schema[*id].package), self.schema[*id].name.to_string()),
            FeatureType::Data(data) => {
                (None, format!("{:?}", crate::core::Type::of_primitive(data.primitive)))
            }
        };
        TypeName::Named(Path {
            model: None,
            outer: package
                .iter()
                .flat_map(|&id| super::package_path(self.schema, id))
                .map(|name| self.word(name))
                .collect(),
            last: self.word(&name),
        })
    }

    fn of(
        self,
        ty: Option<&FeatureType>,
        upper: Option<u32>,
        ordered: bool,
        unique: bool,
    ) -> Option<TypeName> {
        let element = self.named(ty?);
        Some(if upper.is_some_and(|upper| upper <= 1) {
            element
        } else {
            TypeName::Collection(Some(Kind::new(ordered, unique)), element.into())
        })
    }

    fn invariant(self, name: &str, body: Term) -> Constraints {
        let invariant = Invariant {
            context: self.named(&FeatureType::Class(self.class)),
            receiver: None,
            name: self.word(name),
            body,
        };
        Constraints { invariants: vec![invariant], ..Constraints::default() }
    }

    fn helper(
        self,
        name: &str,
        parameters: Option<Vec<Declared>>,
        ty: Option<TypeName>,
        mut body: Term,
    ) -> Constraints {
        // Eclipse converts a result to the kind of collection that its feature declares.
        if let Some(TypeName::Collection(Some(kind), _)) = &ty {
            let access = crate::syntax::tree::Access {
                name: self.word(kind.conversion().name()),
                receiver: Some(body.clone()),
                is_arrow: true,
                is_safe: false,
                iterators: Vec::new(),
                accumulator: None,
                arguments: Some(Vec::new()),
            };
            *body.kind = crate::syntax::tree::TermKind::Access(access);
        }
        let context = Some(self.named(&FeatureType::Class(self.class)));
        let helper = Helper {
            dialect: Dialect::Ocl,
            context,
            receiver: None,
            name: self.word(name),
            parameters,
            ty,
            body: Some(body),
        };
        Constraints { helpers: vec![helper], ..Constraints::default() }
    }
}
