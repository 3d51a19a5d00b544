//! `chain!`: a transformation that is several in a row, and that may end in text.

use crate::expansion::Expansion;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Path, Token, Visibility};

syn::custom_keyword!(specified);
syn::custom_keyword!(by);

/// `Name = Step >> Step >> ... [, specified by Patterns]`.
struct Header {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    steps: Vec<Path>,
    specification: Option<Path>,
}

impl Parse for Header {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, visibility, name) = (Attribute::parse_outer(input)?, input.parse()?, input.parse()?);
        input.parse::<Token![=]>()?;
        let steps = Punctuated::<_, Token![>>]>::parse_separated_nonempty_with(input, Path::parse_mod_style)?;
        let specification = input.parse::<Option<Token![,]>>()?.map(|_| {
            input
                .parse::<specified>()
                .and_then(|_| input.parse::<by>())
                .and_then(|_| Path::parse_mod_style(input))
        });
        let specification = specification.transpose()?;
        input.parse::<Option<Token![;]>>()?;
        Ok(Header { attributes, visibility, name, steps: steps.into_iter().collect(), specification })
    }
}

pub fn expand(expansion: &Expansion) -> syn::Result<TokenStream> {
    let (Header { attributes, visibility, name, steps, specification }, krate) =
        (expansion.header()?, &expansion.krate);
    let (first, last) = (&steps[0], &steps[steps.len() - 1]);
    let joints = steps.windows(2).enumerate().map(|(index, pair)| {
        let (before, step) = (&pair[0], &pair[1]);
        let join = if index + 2 == steps.len() { quote!(patterns::end) } else { quote!(__private::then) };
        quote_spanned!(step.span()=> #krate::#join::<<#before as #krate::Transformation>::Target, #step>)
    });
    let specification = specification.iter().map(
        |patterns| quote_spanned!(patterns.span()=> #krate::patterns::specification::<Self, #patterns>()),
    );
    let is_documented = attributes.iter().any(|attribute| attribute.path().is_ident("doc"));
    let default_doc = (!is_documented).then(|| format!("The chain `{name}`.")).into_iter();
    Ok(quote! {
        #(#attributes)*
        #(#[doc = #default_doc])*
        #[derive(Clone, Copy, Debug)]
        #[allow(dead_code)]
        #visibility struct #name;

        impl #krate::Transformation for #name {
            type Source = <#first as #krate::Transformation>::Source;
            type Target = <#last as #krate::patterns::LastStep>::Target;

            fn chain() -> &'static #krate::dynamic::Chain {
                static CHAIN: ::std::sync::OnceLock<#krate::dynamic::Chain> = ::std::sync::OnceLock::new();
                CHAIN.get_or_init(|| {
                    let chain = <#first as #krate::Transformation>::chain().clone();
                    #(let chain = #joints(chain);)*
                    chain
                })
            }

            fn text() -> #krate::patterns::Text<'static> {
                #krate::patterns::Text {
                    printer: <#last as #krate::patterns::LastStep>::printer(),
                    specification: ::core::option::Option::None #(.or(#specification))*,
                }
            }
        }
    })
}
