//! One call of a macro: its input, the metamodels that carriers have brought, and its mistakes.

use crate::lexer::Lexer;
use backchain_lang::core::{Metamodel, Name, load};
use backchain_lang::syntax::tree::Word;
use backchain_lang::{Diagnostic, Sources};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{LitByteStr, Token};

pub struct Expansion {
    /// The path of the `backchain` crate.
    pub krate: TokenTree,
    pub kind: Ident,
    carried: Vec<LitByteStr>,
    body: Group,
    pub lexer: Lexer,
    pub sources: Sources,
    /// The files that were read, besides those among the sources.
    pub files: Vec<PathBuf>,
    /// The environment variables that were read.
    variables: Vec<String>,
    /// Where to report a mistake that is in an included file.
    pub inclusion: Span,
}

impl Parse for Expansion {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (krate, kind, brought) = (input.parse()?, input.parse()?, input.parse::<Group>()?);
        let carried = brought
            .stream()
            .into_iter()
            .map(|bytes| syn::parse2(bytes.into()))
            .collect::<syn::Result<_>>()?;
        let body: Group = input.parse()?;
        let inclusion = body.stream().into_iter().next().map_or(body.span(), |first| first.span());
        let mut sources = Sources::default();
        sources.add(inclusion.file(), None);
        Ok(Expansion {
            krate,
            kind,
            carried,
            body,
            lexer: Lexer::default(),
            sources,
            files: Vec::new(),
            variables: Vec::new(),
            inclusion,
        })
    }
}

/// The models on one side of a macro's header: `path`, or `([name:] path, ...)`.
#[derive(Clone)]
pub struct Models(pub Vec<(Option<Ident>, syn::Path)>);

impl Parse for Models {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        if !input.peek(syn::token::Paren) {
            return Ok(Models(vec![(None, syn::Path::parse_mod_style(input)?)]));
        }
        let inner;
        syn::parenthesized!(inner in input);
        let models = Punctuated::<_, Token![,]>::parse_terminated_with(&inner, |input| {
            let is_named = input.peek2(Token![:]) && !input.peek2(Token![::]);
            let name = is_named
                .then(|| Ok::<_, syn::Error>((input.parse()?, input.parse::<Token![:]>()?)))
                .transpose()?;
            Ok((name.map(|(name, _)| name), syn::Path::parse_mod_style(input)?))
        })?;
        if models.is_empty() {
            Err(inner.error("expected a metamodel"))
        } else {
            Ok(Models(models.into_iter().collect()))
        }
    }
}

/// A model's name, its metamodel's, and its metamodel.
pub type Named = Vec<(Name, Name, Arc<Metamodel>)>;

impl Models {
    /// Their Rust type.
    pub fn ty(&self) -> TokenStream {
        let paths = self.0.iter().map(|(_, path)| path);
        if self.0.len() == 1 { quote!(#(#paths::Model)*) } else { quote!((#(#paths::Model),*)) }
    }

    /// `only` is the name of a model that has no other beside it.
    fn named(&self, only: &str, metamodels: &mut impl Iterator<Item = Arc<Metamodel>>) -> Named {
        let named = self.0.iter().zip(metamodels).map(|((name, path), metamodel)| {
            let module: Name =
                path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default().into();
            let unnamed = if self.0.len() == 1 { only.into() } else { module.clone() };
            (name.as_ref().map_or(unnamed, |name| name.to_string().into()), module, metamodel)
        });
        named.collect()
    }
}

/// How far the metamodels of a header have come.
pub enum Carried {
    /// This call of a carrier will bring the next.
    Pending(TokenStream),
    /// One has a mistake, which has been reported where it is.
    Broken,
    /// The sources and the targets.
    Ready([Named; 2]),
}

impl Expansion {
    /// Parses the user's tokens.
    pub fn header<T: Parse>(&self) -> syn::Result<T> {
        syn::parse2(self.body.stream())
    }

    pub fn metamodels(&self, source: &Models, target: Option<&Models>) -> Carried {
        let Expansion { krate, kind, carried, body, .. } = self;
        if let Some((_, next)) =
            source.0.iter().chain(target.iter().flat_map(|target| &target.0)).nth(carried.len())
        {
            return Carried::Pending(quote!(#next! { #krate #kind [#(#carried)*] #body }));
        }
        let Some(all) =
            carried.iter().map(|bytes| load(&bytes.value()).map(Arc::new)).collect::<Option<Vec<_>>>()
        else {
            return Carried::Broken;
        };
        let all = &mut all.into_iter();
        Carried::Ready([
            source.named("source", all),
            target.map(|target| target.named("target", all)).unwrap_or_default(),
        ])
    }

    /// The folder that paths are relative to.
    pub fn folder(&self) -> PathBuf {
        std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into()
    }

    /// The path that a string names, relative to that folder. A first part `$NAME` is the value of an
    /// environment variable.
    pub fn path(&mut self, written: &Word) -> PathBuf {
        let (first, rest) = written.name.split_once('/').unwrap_or((&written.name, ""));
        let Some(variable) = first.strip_prefix('$') else { return self.folder().join(&*written.name) };
        self.variables.push(variable.into());
        let value = std::env::var_os(variable).unwrap_or_else(|| {
            let message = format!("the environment variable `{variable}` is not set");
            self.sources.diagnostics.push(Diagnostic::new(written.span, message));
            first.into()
        });
        self.folder().join(value).components().chain(Path::new(rest).components()).collect()
    }

    pub fn is_clean(&self) -> bool {
        self.sources.diagnostics.is_empty()
    }

    /// Items that report each mistake, and that make cargo rebuild when an included file changes.
    pub fn reports(&self) -> TokenStream {
        let mistakes = self.sources.mistakes().into_iter().map(|mistake| match mistake.span.source {
            0 => syn::Error::new_spanned(self.lexer.ends(mistake.span), mistake.message),
            _ => syn::Error::new(self.inclusion, self.sources.render(&mistake).trim_start_matches("error: ")),
        });
        let mistakes = mistakes.map(syn::Error::into_compile_error);
        let files = self
            .sources
            .all
            .iter()
            .filter_map(|source| source.path.as_ref())
            .chain(&self.files)
            .map(|path| path.display().to_string());
        let variables = &self.variables;
        quote! {
            #(#mistakes)*
            #(const _: ::core::option::Option<&::core::primitive::str> = ::core::option_env!(#variables);)*
            #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#files);)*
        }
    }
}
