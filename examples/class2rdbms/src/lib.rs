//! From class models to relational tables: the case of Sen, Mottu, Tisi and Cabot, "Using Models of
//! Partial Knowledge to Test Model Transformations".

use backchain::prelude::*;

metamodel! {
    /// Classes, with their attributes and associations.
    pub mod classes = "http://example.org/classes" {
        class ClassModel { contains classifiers: Classifier[*], contains associations: Association[*] }
        abstract class Classifier { name: String }
        class PrimitiveDataType: Classifier {}
        class Class: Classifier { is_persistent: Boolean, parent: Class[0..1], contains attrs: Attribute[1..*] }
        class Attribute { name: String, is_primary: Boolean, type: Classifier }
        class Association { name: String, src: Class, dest: Class }

        def Class::ancestors: Set(Class) = self.parent->closure(c | c.parent);
        def Class::outgoing: Set(Association) = Association.allInstances()->select(a | a.src = self);
        def Class::embeds: Set(Class) =
            self.attrs.type->selectByKind(Class)->asSet()->union(self.outgoing.dest->asSet())
                ->reject(c | c.is_persistent or c.ancestors->exists(a | a.is_persistent));

        inv ClassModel::isOnly: ClassModel.allInstances()->size() = 1;
        inv Classifier::isInModel: self.oclContainer() <> null;
        inv Association::isInModel: self.oclContainer() <> null;
        inv Attribute::isInClass: self.oclContainer() <> null;
        inv ClassModel::hasUniqueNames: self.classifiers->isUnique(c | c.name);
        inv Class::hasUniqueAttributes: self.attrs->isUnique(a | a.name);
        inv Class::hasUniqueAssociations: self.outgoing->isUnique(a | a.name);
        inv Class::hasKey: self.attrs->exists(a | a.is_primary and a.type.oclIsKindOf(PrimitiveDataType));
        inv Class::isNotItsAncestor: self.ancestors->excludes(self);
        inv Class::inliningEnds: self.embeds->closure(c | c.embeds)->excludes(self);
    }
}

metamodel! {
    /// Tables, with their columns and keys.
    pub mod rdbms = "http://example.org/rdbms" {
        class RDBMSModel { contains tables: Table[*] }
        class Table { name: String, contains cols: Column[1..*], pkey: Column[1..*], contains fkeys: FKey[*] }
        class Column { name: String, type: String }
        class FKey { references: Table, cols: Column[1..*] }

        inv Table::ownsItsKey: self.cols->includesAll(self.pkey);
    }
}

transformation! {
    /// Gives each topmost persistent class a table, which also stores the classes below it.
    pub ClassToRdbms: classes -> rdbms {
        // The class whose table stores this one, if any does.
        def Class::home: Class =
            if self.parent <> null and self.parent.home <> null then self.parent.home
            elseif self.is_persistent then self else null endif;
        def Class::stored: Sequence(Class) = Class.allInstances()->select(c | c.home = self)->asSequence();
        def Class::keys: Sequence(Attribute) =
            self.stored.attrs->select(a | a.is_primary and a.type.oclIsKindOf(PrimitiveDataType));

        // A field leads to a data type or to a stored class. Any other class is inlined.
        def Class::fields(prefix: String): Sequence(Tuple(name: String, type: Classifier)) =
            self.attrs->collect(a | a.type.flattened(prefix + a.name))
                ->union(self.outgoing->asSequence()->collect(a | a.dest.flattened(prefix + a.name)));
        def Classifier::flattened(name: String): Sequence(Tuple(name: String, type: Classifier)) =
            if self.oclIsKindOf(Class) and self.oclAsType(Class).home = null
            then self.oclAsType(Class).fields(name + "_")
            else Sequence{Tuple{name = name, type = self}} endif;

        rule ModelToModel {
            from m: ClassModel
            to   r: RDBMSModel (tables <- m.classifiers)
        }
        rule ClassToTable {
            from c: Class (c.is_persistent and (c.parent = null or c.parent.home = null))
            using {
                fields: Sequence(Tuple(name: String, type: Classifier)) = c.stored->collect(s | s.fields(""));
                keys: Sequence(FKey) = fields->select(f | f.type.oclIsKindOf(Class))
                    ->collect(f | ForeignKey(c, f.name, f.type.oclAsType(Class).home));
            }
            to   t: Table (
                name <- c.name,
                cols <- fields->collect(f |
                    if f.type.oclIsKindOf(Class)
                    then f.type.oclAsType(Class).home.keys->collect(k | ColumnOf(c, f.name + "_" + k.name, k.type))
                    else Sequence{ColumnOf(c, f.name, f.type)} endif),
                pkey <- c.keys->collect(k | ColumnOf(c, k.name, k.type)),
                fkeys <- keys,
            )
        }
        unique lazy rule ColumnOf {
            from owner: Class, name: String, type: Classifier
            to   column: Column (name <- name, type <- type.name)
        }
        lazy rule ForeignKey {
            from owner: Class, name: String, target: Class
            to   key: FKey (
                references <- target,
                cols <- target.keys->collect(k | ColumnOf(owner, name + "_" + k.name, k.type)),
            )
        }
    }
}
