//! `patterns!`: a type with a checked set of patterns.

use crate::declaration::Declaration;
use crate::expansion::{Carried, Expansion, Models};
use backchain_lang::check::Environment;
use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, ExprLit, Lit, LitStr, Meta, Token};

/// `Name: metamodel { declarations }`.
struct Header {
    declaration: Declaration,
    models: Models,
    body: Group,
}

impl Parse for Header {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let declaration = input.parse()?;
        input.parse::<Token![:]>()?;
        Ok(Header { declaration, models: input.parse()?, body: input.parse()? })
    }
}

/// The text of an attribute that is a doc comment.
fn doc(meta: &Meta) -> Option<&LitStr> {
    match &meta.require_name_value().ok().filter(|pair| pair.path.is_ident("doc"))?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        _ => None,
    }
}

/// Declarations with each doc comment as `doc "text"`, which the lexer keeps. Only those of the
/// declarations and of a group's members are turned.
fn with_docs(stream: TokenStream, is_top: bool) -> TokenStream {
    let (mut turned, mut is_group): (Vec<TokenTree>, _) = (Vec::new(), false);
    for tree in stream {
        let is_attribute = matches!(turned.last(), Some(TokenTree::Punct(hash)) if hash.as_char() == '#');
        match &tree {
            TokenTree::Ident(word)
                if is_top && ["group", "template", "file", "def"].iter().any(|each| word == each) =>
            {
                is_group = word == "group";
            }
            TokenTree::Group(members) if is_group && members.delimiter() == Delimiter::Brace => {
                let mut group = Group::new(Delimiter::Brace, with_docs(members.stream(), false));
                group.set_span(members.span());
                turned.push(group.into());
                continue;
            }
            TokenTree::Group(attribute) if is_attribute => {
                if let Some(text) = syn::parse2(attribute.stream()).ok().as_ref().and_then(doc) {
                    turned.pop();
                    turned.extend(quote!(doc #text));
                    continue;
                }
            }
            _ => {}
        }
        turned.push(tree);
    }
    turned.into_iter().collect()
}

pub fn expand(expansion: &mut Expansion) -> syn::Result<TokenStream> {
    let Header { declaration, models, body } = expansion.header()?;
    let Declaration { attributes, name, .. } = &declaration;
    let lines: Vec<String> =
        attributes.iter().filter_map(|attribute| Some(doc(&attribute.meta)?.value().trim().into())).collect();
    let set = match expansion.metamodels(&models, None) {
        Carried::Pending(call) => return Ok(call),
        Carried::Broken => None,
        Carried::Ready([sources, targets]) => {
            let scope = Environment::new(&sources, &targets);
            let parser = expansion.lexer.parser(with_docs(body.stream(), true), body.span());
            backchain_patterns::front::compile(
                &mut expansion.sources,
                &scope,
                parser,
                &name.to_string(),
                &lines.join("\n"),
            )
        }
    };
    let (krate, model, reports) = (&expansion.krate, models.ty(), expansion.reports());
    let bytes = Literal::byte_string(&set.map(|set| set.to_bytes()).unwrap_or_default());
    let unit_struct = declaration.unit_struct("patterns");
    Ok(quote! {
        #reports
        #unit_struct
        #krate::__patterns!(#name #bytes #model);
    })
}
