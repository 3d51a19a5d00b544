//! What starts the declaration of a transformation, a chain or patterns, and the type that it gives.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Visibility};

pub struct Declaration {
    pub attributes: Vec<Attribute>,
    visibility: Visibility,
    pub name: Ident,
}

impl Parse for Declaration {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Declaration {
            attributes: Attribute::parse_outer(input)?,
            visibility: input.parse()?,
            name: input.parse()?,
        })
    }
}

/// Some attributes, with a doc comment if they have none.
pub fn documented(attributes: &[Attribute], kind: &str, name: &Ident) -> TokenStream {
    let has_none = attributes.iter().all(|each| !each.path().is_ident("doc"));
    let doc = has_none.then(|| format!("The {kind} `{name}`.")).into_iter();
    quote!(#(#attributes)* #(#[doc = #doc])*)
}

impl Declaration {
    pub fn unit_struct(&self, kind: &str) -> TokenStream {
        let Declaration { attributes, visibility, name } = self;
        let attributes = documented(attributes, kind, name);
        quote! {
            #attributes
            #[derive(Clone, Copy, Debug)]
            #[allow(dead_code)]
            #visibility struct #name;
        }
    }

    /// A type that is a transformation, given an expression that builds its chain, and its other methods.
    pub fn transformation(
        &self,
        krate: &TokenTree,
        [source, target]: [TokenStream; 2],
        chain: TokenStream,
        methods: TokenStream,
    ) -> TokenStream {
        let (unit_struct, name) = (self.unit_struct("transformation"), &self.name);
        quote! {
            #unit_struct

            impl #krate::Transformation for #name {
                type Source = #source;
                type Target = #target;
            }

            impl #krate::__private::Declared for #name {
                fn declared_chain() -> &'static #krate::dynamic::Chain {
                    static CHAIN: ::std::sync::OnceLock<#krate::dynamic::Chain> = ::std::sync::OnceLock::new();
                    CHAIN.get_or_init(|| #chain)
                }

                #methods
            }
        }
    }
}
