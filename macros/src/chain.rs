//! `chain!`: a transformation that is several in a row.

use crate::expansion::Expansion;
use crate::transformation::Declaration;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Token;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

/// `Name = Step >> Step >> ...`.
struct Header(Declaration, Vec<syn::Path>);

impl Parse for Header {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let declaration = input.parse()?;
        input.parse::<Token![=]>()?;
        let steps =
            Punctuated::<_, Token![>>]>::parse_separated_nonempty_with(input, syn::Path::parse_mod_style)?;
        input.parse::<Option<Token![;]>>()?;
        Ok(Header(declaration, steps.into_iter().collect()))
    }
}

pub fn expand(expansion: &Expansion) -> syn::Result<TokenStream> {
    let (Header(declaration, steps), krate) = (expansion.header()?, &expansion.krate);
    let (first, last) = (&steps[0], &steps[steps.len() - 1]);
    let joints = steps.windows(2).map(|pair| {
        let (before, step) = (&pair[0], &pair[1]);
        quote_spanned!(step.span()=> #krate::__private::then::<<#before as #krate::Transformation>::Target, #step>)
    });
    let chain = quote!({
        let chain = <#first as #krate::Transformation>::chain().clone();
        #(let chain = #joints(chain);)*
        chain
    });
    Ok(declaration.generate(
        krate,
        &quote!(<#first as #krate::Transformation>::Source),
        &quote!(<#last as #krate::Transformation>::Target),
        &chain,
    ))
}
