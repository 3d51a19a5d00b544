//! The Rust types of a metamodel's classes and enumerations. A handle wraps that of its first
//! superclass and dereferences to it, so it declares only the accessors that it does not get that way.

use crate::names::{Names, ident};
use backchain_model::{ClassId, EnumId, FeatureId, FeatureType, Primitive, Schema};
use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;

const PREFIXES: &[&str] = &["", "set_", "unset_", "add_", "remove_"];

/// The methods that every handle has.
const METHODS: &[&str] =
    &["object_id", "cast", "clone", "into", "eq", "ne", "hash", "cmp", "max", "min", "deref"];

struct Handles<'a> {
    krate: &'a TokenTree,
    schema: &'a Schema,
    classes: Vec<Ident>,
    enums: Vec<Ident>,
}

pub fn generate(krate: &TokenTree, schema: &Schema) -> TokenStream {
    let mut names = Names::new(&["Model"]);
    let classes = schema.classes().map(|id| ident(&names.take(&schema[id].name, &[""]))).collect();
    let enums = schema.enums().map(|id| ident(&names.take(&schema[id].name, &[""]))).collect();
    let handles = Handles { krate, schema, classes, enums };
    schema
        .classes()
        .map(|id| handles.class(id))
        .chain(schema.enums().map(|id| handles.enumeration(id)))
        .collect()
}

impl Handles<'_> {
    fn enumeration(&self, id: EnumId) -> TokenStream {
        let (krate, name, declared) = (self.krate, &self.enums[id.index()], &self.schema[id]);
        let mut names = Names::new(&[]);
        let variants: Vec<Ident> = declared
            .literals
            .iter()
            .map(|literal| ident(&names.take(&literal.name.to_upper_camel_case(), &[""])))
            .collect();
        let docs = declared.literals.iter().map(|literal| format!("`{}`.", literal.name));
        let doc = format!("The enumeration `{}`.", declared.name);
        quote!(#krate::__private::enumeration!(#doc #name #(#docs #variants)*);)
    }

    /// The features of a class, those of its first superclass first, with their Rust names.
    fn features(&self, class: ClassId) -> impl Iterator<Item = (FeatureId, String)> {
        let mut names = Names::new(METHODS);
        self.schema
            .all_features(class)
            .iter()
            .map(move |&id| (id, names.take(&self.schema[id].name.to_snake_case(), PREFIXES)))
    }

    fn class(&self, id: ClassId) -> TokenStream {
        let (krate, schema, name, number) = (self.krate, self.schema, &self.classes[id.index()], id.0);
        let parent = schema[id].supertypes.first();
        let base = parent.map(|parent| &self.classes[parent.index()]).into_iter();
        let inherited = parent.map_or(0, |&parent| schema.all_features(parent).len());
        let accessors = self
            .features(id)
            .skip(inherited)
            .filter(|(feature, _)| schema.is_stored(*feature))
            .map(|(feature, name)| self.accessors(feature, &name));
        let ancestors = schema
            .classes()
            .filter(|&other| other != id && schema.conforms(id, other))
            .map(|other| &self.classes[other.index()]);
        let concrete = (!schema[id].is_abstract).then(|| quote!(impl #krate::Concrete for #name {}));
        let doc = format!("An object of the class `{}`.", schema[id].name);
        quote! {
            #krate::__private::class!(#doc #name #number [#(#base)*] #(#ancestors)*);
            #concrete
            impl #name { #(#accessors)* }
        }
    }

    /// The Rust type of one value, and whether a single value may be missing.
    fn value(&self, feature: FeatureId) -> (TokenStream, bool) {
        let declared = &self.schema[feature];
        match &declared.ty {
            FeatureType::Class(class) => {
                (quote::ToTokens::to_token_stream(&self.classes[class.index()]), true)
            }
            FeatureType::Enum(id) => (
                quote::ToTokens::to_token_stream(&self.enums[id.index()]),
                self.schema[*id].literals.is_empty(),
            ),
            FeatureType::Data(data) => {
                let ty = match data.primitive {
                    Primitive::Boolean => quote!(::core::primitive::bool),
                    Primitive::Real => quote!(::core::primitive::f64),
                    Primitive::String => quote!(&'m ::core::primitive::str),
                    Primitive::Integer { max, .. } => {
                        let width = ident(&format!("i{}", (max.ilog2() + 2).next_power_of_two().max(8)));
                        quote!(::core::primitive::#width)
                    }
                };
                (ty, data.nullable && (declared.lower == 0 || data.primitive != Primitive::String))
            }
        }
    }

    /// Whether the classes allow a link of this feature to make an object contain itself.
    fn may_enclose(&self, feature: FeatureId) -> bool {
        let schema = self.schema;
        let Some(containment) = [Some(feature), schema[feature].opposite]
            .into_iter()
            .flatten()
            .find(|&each| schema[each].containment)
        else {
            return false;
        };
        let (mut pending, mut seen) = (vec![containment], std::collections::HashSet::new());
        while let Some(next) = pending.pop() {
            let held = schema[next].target().into_iter().flat_map(|class| schema.concrete_subclasses(class));
            pending.extend(
                held.flat_map(|&class| schema.containments(class)).filter(|&&inner| seen.insert(inner)),
            );
        }
        seen.contains(&containment)
    }

    fn accessors(&self, feature: FeatureId, name: &str) -> TokenStream {
        let (krate, declared, number) = (self.krate, &self.schema[feature], feature.0);
        let rt = quote!(#krate::__private);
        let (ty, is_optional) = self.value(feature);
        let [get, set, unset, add, remove] =
            [0, 1, 2, 3, 4].map(|index| ident(&format!("{}{name}", PREFIXES[index])));
        let docs = ["The value of", "Sets", "Empties", "Appends to", "Removes a value from"]
            .map(|verb| format!("{verb} `{}`.", declared.name));
        let [get_doc, set_doc, unset_doc, add_doc, remove_doc] = docs;
        let (given, taken) = match declared.target() {
            Some(_) => {
                (quote!(impl ::core::convert::Into<#ty>), quote!(::core::convert::Into::<#ty>::into(value)))
            }
            None => (ty.clone(), quote!(value)),
        };
        let (result, end) = if self.may_enclose(feature) {
            (quote!(-> #krate::Result<()>), quote!(::core::convert::identity))
        } else {
            (quote!(), quote!(#rt::done))
        };
        let own = if declared.is_many() {
            quote! {
                #[doc = #get_doc]
                #[track_caller]
                pub fn #get<'m>(self, model: &'m Model) -> #krate::Values<'m, #ty> { #rt::values(model, self, #number) }
                #[doc = #add_doc]
                #[track_caller]
                pub fn #add<'m>(self, model: &mut Model, value: #given) #result { #end(#rt::add(model, self, #number, #taken)) }
                #[doc = #remove_doc]
                #[track_caller]
                pub fn #remove<'m>(self, model: &mut Model, value: #given) -> ::core::primitive::bool { #rt::remove(model, self, #number, #taken) }
            }
        } else {
            let (read, finish) = match (is_optional, &declared.ty) {
                (true, _) => (quote!(::core::option::Option<#ty>), quote!()),
                (false, _) => (ty, quote!(.unwrap_or_default())),
            };
            quote! {
                #[doc = #get_doc]
                #[track_caller]
                pub fn #get<'m>(self, model: &'m Model) -> #read { #rt::get(model, self, #number) #finish }
                #[doc = #set_doc]
                #[track_caller]
                pub fn #set<'m>(self, model: &mut Model, value: #given) #result { #end(#rt::set(model, self, #number, #taken)) }
            }
        };
        quote! {
            #own
            #[doc = #unset_doc]
            #[track_caller]
                pub fn #unset(self, model: &mut Model) { #rt::unset(model, self, #number) }
        }
    }
}
