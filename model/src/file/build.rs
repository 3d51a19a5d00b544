//! What the readers of both formats do with what they read: make objects, give them values, and
//! note references for when all objects exist.

use std::borrow::Cow;

use super::spelling::Spelling;
use super::{Fault, Loader};
use crate::{ClassId, FeatureId, FeatureType, Model, ObjId, Primitive, Schema, Slot};

/// References as a file spells them.
pub(super) struct Pending<'t> {
    pub object: ObjId,
    pub feature: FeatureId,
    pub text: Cow<'t, str>,
    /// Whether the text is a list, with spaces between its references.
    pub is_list: bool,
    /// The class that the file gives the target.
    pub class: Option<ClassId>,
    pub offset: usize,
}

/// Builds one document of a model from one text.
pub(super) struct Builder<'a, 't> {
    pub model: &'a mut Model,
    pub schema: &'a Schema,
    pub spelling: Spelling<'a>,
    pub loader: &'a Loader,
    pub document: usize,
    pub text: &'t str,
    pub pending: Vec<Pending<'t>>,
    /// Stand-ins for objects of unknown classes, which keep the positions of their siblings.
    pub stand_ins: Vec<ObjId>,
    pub skipped: usize,
    /// An offset, and its line.
    pub counted: (usize, u32),
}

impl<'t> Builder<'_, 't> {
    /// Passes over a fault that comes of a metamodel smaller than the file's, if that was asked for.
    pub fn skip_or(&mut self, fault: impl FnOnce(&Self) -> Fault) -> Result<(), Fault> {
        if !self.loader.skip_unknown {
            return Err(fault(self));
        }
        self.skipped += 1;
        Ok(())
    }

    pub fn unknown_feature(&mut self, class: ClassId, name: &str, offset: usize) -> Result<(), Fault> {
        self.skip_or(|this| {
            Fault(offset, format!("the class `{}` has no feature `{name}`", this.schema[class].name))
        })
    }

    /// Adds an object of a class that the reader may have failed to find. `None` if it is skipped.
    #[inline]
    pub fn object(
        &mut self,
        class: Result<ClassId, String>,
        holder: Option<(ObjId, FeatureId)>,
        offset: usize,
    ) -> Result<Option<ObjId>, Fault> {
        let schema = self.schema;
        let declared = holder.and_then(|(_, feature)| schema[feature].target());
        let class = class.and_then(|class| match holder.zip(declared) {
            _ if schema[class].is_abstract && !self.loader.partial => {
                Err(format!("the class `{}` is abstract", schema[class].name))
            }
            Some(((_, feature), declared)) if !schema.conforms(class, declared) => {
                Err(self.misfit(feature, class))
            }
            _ => Ok(class),
        });
        match class {
            Ok(class) => self.place(class, holder, offset).map(Some),
            Err(cause) => {
                self.skip_or(|_| Fault(offset, cause))?;
                if let Some(class) = declared.or(schema.classes().next()) {
                    let stand_in = self.place(class, holder, offset)?;
                    self.stand_ins.push(stand_in);
                }
                Ok(None)
            }
        }
    }

    pub fn misfit(&self, feature: FeatureId, class: ClassId) -> String {
        let schema = self.schema;
        let wanted = schema.type_name(&schema[feature].ty);
        format!(
            "`{}` holds objects of class `{wanted}`, and this is of class `{}`",
            schema.qualified_name(feature),
            schema[class].name
        )
    }

    #[inline]
    fn place(
        &mut self,
        class: ClassId,
        holder: Option<(ObjId, FeatureId)>,
        offset: usize,
    ) -> Result<ObjId, Fault> {
        let object = self.model.raw_add(class).map_err(|cause| Fault(offset, cause.to_string()))?;
        let line = self.line(offset);
        self.model.set_line(object, line);
        match holder {
            Some((container, feature)) => {
                if self.model.reference(container, feature).is_some() {
                    return Err(self.too_many(feature, offset));
                }
                self.model.raw_push_reference(container, feature, object);
                self.model.raw_set_container(object, container, feature);
            }
            None if self.document != 0 => self.model.raw_set_root(object, self.document),
            None => {}
        }
        Ok(object)
    }

    pub fn too_many(&self, feature: FeatureId, offset: usize) -> Fault {
        Fault(
            offset,
            format!("`{}` holds one value, and is given several", self.schema.qualified_name(feature)),
        )
    }

    #[inline]
    fn line(&mut self, offset: usize) -> u32 {
        let (from, line) = self.counted;
        let line = if from <= offset {
            line + newlines(&self.text[from..offset])
        } else {
            line - newlines(&self.text[offset..from])
        };
        self.counted = (offset, line);
        line
    }

    /// Gives an attribute one value, or notes one reference.
    #[inline]
    pub fn value(
        &mut self,
        object: ObjId,
        feature: FeatureId,
        text: Cow<'t, str>,
        offset: usize,
    ) -> Result<(), Fault> {
        let declared = &self.schema[feature];
        if declared.target().is_some() {
            self.pending.push(Pending { object, feature, text, is_list: false, class: None, offset });
            return Ok(());
        }
        match self.schema.parse_value(&declared.ty, &text) {
            Some(value) => self.store(object, feature, value),
            None => return Err(self.bad_value(feature, &text, offset)),
        }
        Ok(())
    }

    #[inline]
    pub fn store(&mut self, object: ObjId, feature: FeatureId, value: Slot<'_>) {
        match self.schema[feature].is_many() {
            true => self.model.raw_push(object, feature, value),
            false if value == Slot::Null => _ = self.model.set(object, feature, value),
            false => self.model.raw_set(object, feature, value),
        }
    }

    fn bad_value(&self, feature: FeatureId, text: &str, offset: usize) -> Fault {
        let ty = &self.schema[feature].ty;
        let range = match ty {
            FeatureType::Data(data) => match data.primitive {
                Primitive::Integer { min, max } => format!(" (an integer from {min} to {max})"),
                _ => String::new(),
            },
            _ => String::new(),
        };
        let (feature, ty) = (self.schema.qualified_name(feature), self.schema.type_name(ty));
        Fault(offset, format!("`{}` is no value for `{feature}`, of type `{ty}`{range}", text.escape_debug()))
    }
}

#[inline]
pub(super) fn newlines(text: &str) -> u32 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32
}
