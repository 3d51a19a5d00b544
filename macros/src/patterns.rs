//! `patterns!`.

use crate::expansion::Expansion;

pub fn expand(expansion: &mut Expansion) -> syn::Result<proc_macro2::TokenStream> {
    expansion.header()
}
