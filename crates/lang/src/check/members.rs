//! Checks `receiver.name` and its kin: finds the features and helpers that a name may mean, and applies them.

use super::callables::{Arguments, Callable};
use super::dispatch::{Candidate, Meaning};
use super::iterators::ITERATORS;
use super::reflection::{TYPE_OPERATIONS, is_type_query, name_of_type};
use super::{Checker, library};
use crate::core::{Expr, ExprKind, Kind, Literal, Loop, Name, Op, Side, Type, TypeTest, Variable};
use crate::syntax::tree::{Access, Term, TermKind, Word};
use crate::{Diagnostic, Span};
use backchain_model::FeatureId;

impl<'a> Checker<'a> {
    pub(super) fn access(&mut self, access: &Access) -> Expr {
        let name = &access.name;
        if let Some(value) = self.atl_access(access) {
            return value;
        }
        let Some(term) = access.receiver.as_ref().filter(|term| !self.is_module(term)) else {
            let arguments = self.arguments(access);
            let arguments = arguments.as_deref();
            let found = if access.receiver.is_some() {
                self.offer_globals(name);
                self.global(name, arguments)
            } else {
                self.implicit(name, arguments)
            };
            return found.unwrap_or_else(|| self.implicit_operation(access, arguments));
        };
        let is_member = |checker: &Self, word: &Word| {
            checker.frame.receivers.iter().any(|each| !checker.candidates(&each.ty, word, None).is_empty())
                || checker.implicit_owner(word).is_some() && !checker.global_names().contains(&name.name)
        };
        let is_value = matches!(&*term.kind, TermKind::Path(path) if path.bare().is_some_and(|word| is_member(self, word)) && &*name.name != "allInstances");
        let as_type = self.as_type(term, self.scope.prefers).filter(|_| !is_value);
        as_type.as_ref().inspect(|_| self.offer_instances(name));
        match as_type {
            Some(Ok(ty))
                if self.is_atl()
                    || matches!(&*name.name, "allInstances" | "allInstancesFrom" | "toString") =>
            {
                return self.on_type(ty, access);
            }
            Some(Ok(_)) if &*name.name != "name" && self.global_names().contains(&name.name) => {
                return self.access(&Access { receiver: None, ..access.clone() });
            }
            Some(Ok(_)) => {}
            Some(Err(mistake)) => return self.report(mistake),
            None => {}
        }
        if let Some(value) =
            (self.is_atl() && is_type_query(term)).then(|| self.on_type_query(term, access)).flatten()
        {
            return value;
        }
        let receiver = self.term(term);
        self.offer_members(name, receiver.ty(), access.is_arrow);
        match (access.is_safe, receiver.ty()) {
            (false, _) => self.on_value(receiver, access, None),
            (true, Type::Collection(..)) => {
                self.on_value(receiver.with(Op::Excluding, Expr::null()), access, None)
            }
            (true, _) if access.is_arrow => self.on_value(receiver, access, None),
            (true, _) => receiver.shared("value", |value| {
                Expr::if_else(
                    value.clone().with(Op::Equal, Expr::null()),
                    Expr::null(),
                    self.on_value(value, access, None),
                )
            }),
        }
    }

    pub(super) fn is_module(&self, term: &Term) -> bool {
        let word = if let TermKind::Path(path) = &*term.kind { path.bare() } else { None };
        word.is_some_and(|word| {
            self.variable(&word.name).is_none()
                && (&*word.name == "thisModule" || &*word.name == "self" && self.is_atl())
        })
    }

    /// The arguments, unless they are types or the body of an iterator.
    fn arguments(&mut self, access: &Access) -> Option<Vec<(Expr, Span)>> {
        let terms = access
            .arguments
            .as_ref()?
            .iter()
            .filter(|_| !TYPE_OPERATIONS.contains(&&*access.name.name) && access.iterators.is_empty());
        Some(terms.map(|term| (self.term(term), term.span)).collect())
    }

    /// A name with no receiver: a member of an implicit iterator or of `self`, or else a global one.
    pub(super) fn implicit(&mut self, name: &Word, arguments: Arguments<'_>) -> Option<Expr> {
        let is_global = self.global_names().contains(&name.name);
        for receiver in self.frame.receivers.clone().iter().rev() {
            let has_part = matches!(&receiver.ty, Type::Tuple(parts) if arguments.is_none() && parts.iter().any(|(part, _)| *part == name.name));
            let is_vague = matches!(receiver.ty, Type::Any | Type::Object(_, None));
            if has_part
                || !(self.candidates(&receiver.ty, name, arguments).is_empty() || is_vague && is_global)
            {
                return self.member(receiver.expr(), name, arguments);
            }
        }
        self.global(name, arguments).or_else(|| {
            match self.implicit_owner(name).filter(|_| arguments.is_none()) {
                Some(receiver) => self.opposite(receiver, name),
                None => self.implicit(&self.unescaped(name)?, arguments),
            }
        })
    }

    /// An operation of the standard library on an implicit receiver.
    fn implicit_operation(&mut self, access: &Access, arguments: Arguments<'_>) -> Expr {
        let name = &*access.name.name;
        let has_it = |receiver: &&Variable| {
            TYPE_OPERATIONS.contains(&name)
                || name == "eClass"
                || library::names(&receiver.ty).any(|known| known == name)
        };
        match self.frame.receivers.iter().rev().find(has_it).filter(|_| access.receiver.is_none()) {
            Some(receiver) => self.on_value(receiver.expr(), access, arguments),
            None => self.unknown_name(&access.name),
        }
    }

    /// `checked` has the arguments, if they have been checked already.
    pub(super) fn on_value(&mut self, receiver: Expr, access: &Access, checked: Arguments<'_>) -> Expr {
        let (word, name) = (&access.name, &*access.name.name);
        let is_collection = matches!(receiver.ty(), Type::Collection(..));
        if let Some(value) = access.is_arrow.then(|| self.on_implicit_set(&receiver, word)).flatten() {
            return value;
        }
        let is_whole = access.is_arrow || self.is_atl() && access.arguments.is_some();
        let is_iterator = ITERATORS.contains(&name) && (access.is_arrow || !access.iterators.is_empty());
        if let Some(declared) = access.iterators.first().filter(|_| !is_iterator) {
            let span = if access.is_arrow { word.span } else { declared.name.span };
            return self.report(Diagnostic::unknown(
                span,
                format!("`{name}` is no iterator"),
                name,
                ITERATORS,
            ));
        }
        let names_collection =
            || access.arguments.iter().flatten().any(|term| matches!(&*term.kind, TermKind::Type(_)));
        let is_own = matches!(name, "oclIsUndefined" | "oclIsInvalid" | "oclAsSet")
            || name == "oclType" && self.is_atl()
            || TYPE_OPERATIONS.contains(&name) && names_collection();
        if is_collection
            && !is_whole
            && !is_iterator
            && !is_own
            && self.candidates(receiver.ty(), word, None).is_empty()
        {
            let variable = Variable::fresh("each", receiver.ty().element());
            let body = self.on_value(variable.expr(), access, checked).at(word.span.position);
            return receiver.looped(Loop::Map, variable, body).flattened();
        }
        let wrapped = || {
            if is_collection || matches!(receiver.ty(), Type::Map(..)) {
                receiver.clone()
            } else {
                receiver.clone().then(Op::ToCollection)
            }
        };
        if is_iterator {
            self.observe_collection(word, receiver.ty());
            return self.iterator(wrapped(), access);
        } else if TYPE_OPERATIONS.contains(&name) {
            let receiver = if name.starts_with("select") { wrapped() } else { receiver };
            return self
                .unusual_test(&receiver, access)
                .unwrap_or_else(|| self.type_operation(receiver, access));
        }
        let arguments = checked.map(<[_]>::to_vec).or_else(|| self.arguments(access));
        let is_textual = self.is_atl()
            && matches!(receiver.ty(), Type::String | Type::Any)
            && (library::names(&Type::String).any(|known| known == name)
                || name == "isEmpty" && !access.is_arrow && *receiver.ty() == Type::String);
        let needs_collection = is_whole
            && library::takes_collection(name)
            && !is_textual
            && !(self.is_atl() && matches!(name, "max" | "min"));
        let is_overridden = !self.candidates(receiver.ty(), word, arguments.as_deref()).is_empty()
            && (self.is_atl() || !access.is_arrow);
        let map = Type::Map(Type::Any.into(), Type::Any.into());
        let may_be_map =
            self.is_atl() && *receiver.ty() == Type::Any && library::names(&map).any(|known| known == name);
        let receiver = match needs_collection && !is_overridden {
            true if may_be_map => receiver.shared("value", |value| {
                Expr::if_else(value.clone().is_a(map), value.clone(), value.then(Op::ToCollection))
            }),
            true => {
                self.observe_collection(word, receiver.ty());
                wrapped()
            }
            false => receiver,
        };
        let ty = receiver.ty().clone();
        let found = self.member(receiver.clone(), word, arguments.as_deref()).or_else(|| {
            // An operation that Ecore declares, and gives no body, is not left to the subclasses that have one.
            self.overlapping(&ty, word, arguments.as_deref())
                .first()
                .filter(|_| !self.declares_operation(&ty, name))?;
            self.member(self.of_any_class(&receiver, word.span)?, word, arguments.as_deref())
        });
        found.unwrap_or_else(|| self.unknown_member(&receiver, access))
    }

    fn unknown_member(&mut self, receiver: &Expr, access: &Access) -> Expr {
        let (ty, Word { name, span }) = (receiver.ty(), &access.name);
        if ty.innermost() == &Type::Void && !access.is_arrow {
            return Expr::invalid();
        }
        let mut known = self.member_names(ty);
        let (spelled, what) =
            (self.scope.spell(ty), if access.arguments.is_some() { "operation" } else { "feature" });
        let mut message = format!("`{spelled}` has no {what} `{name}`");
        if known.contains(name)
            || access.arguments.is_none() && library::names(ty).any(|known| known == &**name)
        {
            message +=
                if access.arguments.is_some() { " with these arguments" } else { "; add `()` to call it" };
        } else if access.arguments.is_some() && self.declares_operation(ty, name) {
            message = format!("`{name}` has no body in OCL for a `{spelled}`; give it a definition");
        } else if *ty == Type::Real && library::names(&Type::Integer).any(|known| known == &**name) {
            message += super::hints::on_quotient(receiver);
        } else if matches!(&**name, "oclIsNew" | "oclIsInState" | "oclInState") {
            message = format!("`{name}` is about a running system, and has no meaning on a model");
        } else if !access.is_arrow && (library::takes_collection(name) || ITERATORS.contains(&&**name)) {
            message += &format!("; for a collection, write `->{name}`");
        } else if let Some(Candidate { context, .. }) = self.overlapping(ty, &access.name, None).first() {
            message += &format!("; `{0}` has, so cast it with `oclAsType({0})`", self.scope.spell(context));
        } else {
            known.extend(
                library::names(ty)
                    .chain(ITERATORS.iter().chain(TYPE_OPERATIONS).copied())
                    .filter(|_| access.arguments.is_some())
                    .map(Name::from),
            );
            return self.report_latent(Diagnostic::unknown(*span, message, name, known));
        }
        self.report_latent(Diagnostic::new(*span, message))
    }

    /// The names of the features, parts and helpers of a type.
    pub(super) fn member_names(&self, ty: &Type) -> Vec<Name> {
        let applies = |callable: &Callable<'_>| {
            callable.context.as_ref().is_some_and(|context| self.scope.conforms(ty, context))
        };
        let helpers =
            self.callables.iter().filter(|(_, all)| all.iter().any(applies)).map(|(name, _)| name.clone());
        let own = match ty {
            Type::Object(side, Some(class)) => self
                .scope
                .schema(*side)
                .all_features(*class)
                .iter()
                .map(|&id| self.scope.schema(*side)[id].name.clone())
                .collect(),
            Type::Tuple(parts) => parts.iter().map(|(name, _)| name.clone()).collect(),
            _ => Vec::new(),
        };
        helpers.chain(own).collect()
    }

    /// What a name means for any value that may be of a type, earlier declarations first.
    fn overlapping(&self, ty: &Type, name: &Word, arguments: Arguments<'_>) -> Vec<Candidate<'a>> {
        let mut found = Vec::new();
        for side in self.scope.sides(self.scope.prefers).into_iter().filter(|_| arguments.is_none()) {
            // Rules with no statements read the target only where its type shows it, or where no source could be meant.
            if *ty == Type::Any
                && self.in_rules
                && !(self.learned.reads_target || self.learned.mixes_sides)
                && !found.is_empty()
            {
                break;
            }
            let schema = self.scope.schema(side);
            let is_named = |id: &FeatureId| schema[*id].name == name.name;
            let mut named = match *ty {
                Type::Object(own, _) if own != side => continue,
                Type::Object(_, Some(class)) if schema.concrete_subclasses(class) == [class] => {
                    schema.all_features(class).iter().copied().filter(is_named).collect()
                }
                _ => Vec::new(),
            };
            if named.len() != 1 {
                named = schema.features().filter(is_named).collect();
            }
            // In a class with two features of one name, the name means the first, as it does in files.
            let has_two = |class| named.iter().filter(|&&id| schema.has_feature(class, id)).nth(1).is_some();
            let unclear = Vec::from_iter(schema.classes().filter(|&class| named.len() > 1 && has_two(class)));
            let firsts =
                unclear.iter().filter_map(|&class| Some((class, schema.feature_named(class, &name.name)?)));
            let owned = named.iter().map(|&id| (schema[id].owner, id));
            found.extend(
                (owned.filter(|(class, _)| !unclear.contains(class)).chain(firsts))
                    .map(|(class, id)| (Type::Object(side, Some(class)), Meaning::Feature(side, id))),
            );
        }
        let helpers =
            self.overloads(name, Some(ty), arguments).into_iter().filter(|_| self.may_be_helper(name));
        // In ATL a helper hides a feature of its name, even one of a subclass.
        let helpers = Vec::from_iter(helpers);
        let hiding =
            helpers.iter().filter(|helper| helper.is_from_atl()).filter_map(|helper| helper.context.as_ref());
        found.retain(|(owner, _)| !hiding.clone().any(|context| self.scope.conforms(owner, context)));
        found.extend(
            helpers
                .into_iter()
                .filter_map(|callable| Some((callable.context.clone()?, Meaning::Helper(callable.clone())))),
        );
        let applies = |(context, _): &(Type, _)| {
            matches!(context, Type::Void | Type::Any) || self.scope.overlaps(ty, context)
        };
        found.retain(applies);
        if found.is_empty() {
            let others = self.uml_names(name, arguments).into_iter();
            let mut others = others
                .map(|(name, is_feature)| self.overlapping(ty, &name, arguments.filter(|_| !is_feature)));
            return others.find(|found| !found.is_empty()).unwrap_or_default();
        }
        found.into_iter().map(|(context, meaning)| Candidate { context, meaning, exact: false }).collect()
    }

    /// Like `overlapping`, but OCL wants a meaning for the type itself, where that is known.
    fn candidates(&self, ty: &Type, name: &Word, arguments: Arguments<'_>) -> Vec<Candidate<'a>> {
        let found = self.overlapping(ty, name, arguments);
        let is_vague = match ty {
            Type::Object(side, class) => class.is_none_or(|class| self.scope.schema(*side).is_eobject(class)),
            ty => *ty == Type::Any,
        };
        if self.is_atl()
            || is_vague
            || found.iter().any(|candidate| self.scope.conforms(ty, &candidate.context))
            || arguments.is_some()
                && self.is_abstract_operation(ty, &name.name, found.iter().map(|each| &each.context))
        {
            found
        } else {
            Vec::new()
        }
    }

    /// A feature, part, helper or library operation of one value.
    pub(super) fn member(&mut self, receiver: Expr, name: &Word, arguments: Arguments<'_>) -> Option<Expr> {
        let has_it = |ty: &Type| !self.candidates(ty, name, arguments).is_empty();
        let declared = self.as_declared(&receiver).clone();
        let is_narrowed = declared != *receiver.ty() && !has_it(receiver.ty()) && has_it(&declared);
        let receiver = if is_narrowed { receiver.cast(declared) } else { receiver };
        let (tests, is_total) = self.dispatch(receiver.ty(), self.candidates(receiver.ty(), name, arguments));
        let is_miscounted = |each: &Candidate<'_>| matches!(&each.meaning, Meaning::Helper(helper) if !helper.takes(arguments));
        if !tests.is_empty() && tests.iter().all(is_miscounted) {
            self.report_latent(Diagnostic::new(
                name.span,
                format!("`{}` takes another number of arguments", name.name),
            ));
        }
        if let ([only], true) = (&tests[..], is_total) {
            return Some(self.apply(only, receiver, name, arguments));
        } else if tests.is_empty() {
            let found = self.built_in(receiver.clone(), name, arguments);
            return found
                .or_else(|| arguments.is_none().then(|| self.opposite(receiver.clone(), name))?)
                .or_else(|| self.member(receiver, &self.unescaped(name)?, arguments));
        }
        // Each operand is evaluated once, whichever meaning is chosen.
        let operands = std::iter::once((receiver, name.span)).chain(arguments.into_iter().flatten().cloned());
        let (mut lets, mut shared) = (Vec::new(), Vec::new());
        for (operand, span) in operands {
            let variable = Variable::fresh("value", operand.ty().clone());
            let is_plain = matches!(operand.kind(), ExprKind::Variable(_) | ExprKind::Literal(_));
            shared.push((if is_plain { operand.clone() } else { variable.expr() }, span));
            lets.extend((!is_plain).then_some((variable, operand)));
        }
        let (receiver, arguments) = (&shared[0].0, arguments.map(|_| &shared[1..]));
        let mut result = if is_total { None } else { self.built_in(receiver.clone(), name, arguments) };
        for candidate in tests.iter().rev() {
            let value = self.apply(candidate, receiver.clone(), name, arguments).at(name.span.position);
            let test = match candidate.context.clone() {
                Type::Void => receiver.clone().with(Op::Equal, Expr::null()),
                ty => Expr::new(
                    ExprKind::Is(
                        receiver.clone(),
                        TypeTest { ty, exact: candidate.exact, null_is_false: true },
                    ),
                    Type::Boolean,
                ),
            };
            result = Some(result.map_or(value.clone(), |otherwise| self.choice(test, value, otherwise)));
        }
        lets.into_iter()
            .rev()
            .fold(result, |body, (variable, value)| Some(Expr::let_in(variable, value, body?)))
    }

    fn built_in(&mut self, receiver: Expr, name: &Word, arguments: Arguments<'_>) -> Option<Expr> {
        let own = self.atl_member(&receiver, name, arguments);
        if let Some(value) = own.or_else(|| self.about_types(&receiver, name, arguments)) {
            return Some(value);
        }
        match (&*name.name, arguments, receiver.ty()) {
            (_, None, Type::Tuple(parts)) if parts.iter().any(|(part, _)| *part == name.name) => {
                Some(receiver.part(name.name.clone()))
            }
            (_, None, Type::Any) => Some(receiver.part(name.name.clone())),
            ("oclContainer", None, Type::Object(..)) => Some(receiver.then(Op::Container)),
            ("oclContents", None, Type::Object(..)) => Some(receiver.then(Op::Contents)),
            (_, None, _) => None,
            ("debug", Some([] | [_]), _) | ("println", Some([]), _) if self.is_atl() => Some(receiver),
            ("writeTo", Some([path]), _) if self.is_atl() => Some(self.write_to(receiver, name, path)),
            ("writeToWithCharset", Some([path, (charset, span)]), _) if self.is_atl() => Some(match charset
                .as_literal()
            {
                Some(Literal::String(charset)) if matches!(&*charset.to_uppercase(), "UTF-8" | "UTF8") => {
                    self.write_to(receiver, name, path)
                }
                _ => self.error(*span, "files are written in 'UTF-8', and in no other encoding"),
            }),
            ("toString", Some([]), _) if let Some(name) = name_of_type(&receiver) => Some(name),
            ("concat", Some([(ty, span)]), _) if let Some(text) = name_of_type(ty) => {
                self.library(name, receiver, &[(text, *span)])
            }
            ("refSetValue" | "refUnsetValue", ..) if self.is_atl() => {
                self.reflective_assignment(receiver, name, arguments)
            }
            ("refGetValue", Some([(feature, span)]), _) => match feature.as_literal() {
                Some(Literal::String(feature)) => {
                    self.member(receiver, &Word { name: feature.clone(), span: *span }, None)
                }
                _ => Some(self.error(*span, "the name of the feature must be a constant")),
            },
            ("oclIsInModel", Some([(model, span)]), Type::Object(..)) => Some(match model.as_literal() {
                Some(&Literal::Integer(model @ 0..)) => {
                    Expr::new(ExprKind::InModel(receiver, model as usize), Type::Boolean)
                }
                _ => self.error(*span, "expected the number of a model, counted from 0"),
            }),
            ("oclSources", Some([]), Type::Object(Side::Target, _)) if !self.in_rules => {
                Some(super::links::sources(receiver))
            }
            (_, Some(arguments), _) => self.library(name, receiver, arguments),
        }
    }

    fn write_to(&mut self, text: Expr, name: &Word, (path, span): &(Expr, Span)) -> Expr {
        if self.in_rules {
            return self.error(name.span, "only a query can write a file");
        }
        Expr::write_to(self.fit(text, &Type::String, name.span), self.fit(path.clone(), &Type::String, *span))
    }

    fn apply(
        &mut self,
        candidate: &Candidate<'a>,
        receiver: Expr,
        name: &Word,
        arguments: Arguments<'_>,
    ) -> Expr {
        if let Meaning::Feature(side, feature) = candidate.meaning {
            self.sight_feature(name, side, feature);
            if let Some(value) = self.uml_feature(&receiver, side, feature, name) {
                return value;
            }
        }
        match &candidate.meaning {
            &Meaning::Feature(side, feature)
                if self.scope.schema(side)[feature].derived
                    && !self.scope.schema(side).is_stored(feature) =>
            {
                let message = format!(
                    "`{}` is derived, and its metamodel does not say how; give it a definition",
                    name.name
                );
                self.error(name.span, message)
            }
            Meaning::Feature(side, feature) => {
                let schema = self.scope.schema(*side);
                let value = super::reflection::read(receiver, schema, *side, *feature).at(name.span.position);
                let value = self.by_literal(value, schema, &schema[*feature].ty);
                if self.is_atl() && value.ty().kind().is_some() {
                    value.converted(Kind::Sequence)
                } else {
                    value
                }
            }
            Meaning::Helper(callable) => {
                let context =
                    callable.context.clone().filter(|context| !self.scope.conforms(receiver.ty(), context));
                let receiver = context.map_or(receiver.clone(), |context| receiver.cast(context));
                let value = self.call(callable, Some(receiver), name, arguments);
                // A derived feature reads as any other.
                let is_feature = self.is_atl() && !callable.is_from_atl() && arguments.is_none();
                if is_feature && value.ty().kind().is_some() {
                    value.converted(Kind::Sequence)
                } else {
                    value
                }
            }
        }
    }
}
