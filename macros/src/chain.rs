//! `chain!`: a transformation that is several in a row, and that may end in text.

use crate::declaration::Declaration;
use crate::expansion::Expansion;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Path, Token};

syn::custom_keyword!(specified);
syn::custom_keyword!(by);

/// `Name = Step >> Step >> ... [, specified by Patterns]`.
struct Header {
    declaration: Declaration,
    steps: Vec<Path>,
    specification: Option<Path>,
}

impl Parse for Header {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let declaration = input.parse()?;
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
        Ok(Header { declaration, steps: steps.into_iter().collect(), specification })
    }
}

pub fn expand(expansion: &Expansion) -> syn::Result<TokenStream> {
    let (Header { declaration, steps, specification }, krate) = (expansion.header()?, &expansion.krate);
    let (first, last) = (&steps[0], &steps[steps.len() - 1]);
    let joints = steps.windows(2).enumerate().map(|(index, pair)| {
        let (before, step) = (&pair[0], &pair[1]);
        let join = if index + 2 == steps.len() { quote!(end) } else { quote!(then) };
        quote_spanned!(step.span()=> #krate::__private::#join::<<#before as #krate::Transformation>::Target, #step>)
    });
    let specification = specification.iter().map(
        |patterns| quote_spanned!(patterns.span()=> #krate::__private::specification::<Self, #patterns>()),
    );
    let ends = [
        quote!(<#first as #krate::Transformation>::Source),
        quote!(<#last as #krate::__private::LastStep>::Target),
    ];
    let chain = quote!({
        let chain = <#first as #krate::Transformation>::chain().clone();
        #(let chain = #joints(chain);)*
        chain
    });
    let text = quote! {
        fn declared_text() -> #krate::patterns::Text<'static> {
            #krate::patterns::Text {
                printer: <#last as #krate::__private::LastStep>::printer(),
                specification: ::core::option::Option::None #(.or(#specification))*,
            }
        }
    };
    Ok(declaration.transformation(krate, ends, chain, text))
}
