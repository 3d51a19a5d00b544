//! The worked cases, as macros.

use backchain::prelude::*;

metamodel!(pub mod families = include "$CORPUS/cases/Families2Persons/Families.ecore");
metamodel!(pub mod persons = include "$CORPUS/cases/Families2Persons/Persons.ecore");

transformation! {
    pub Families2Persons: families -> persons {
        abstract rule MemberToPerson {
            from s: Member
            to   t: Person (fullName <- s.firstName + " " + s.oclContainer().oclAsType(Family).lastName)
        }
        rule MemberToMale extends MemberToPerson {
            from s: Member (s.familyFather <> null or s.familySon <> null)
            to   t: Male
        }
        rule MemberToFemale extends MemberToPerson {
            from s: Member (s.familyMother <> null or s.familyDaughter <> null)
            to   t: Female
        }
    }
}

metamodel!(pub mod classes = include "$CORPUS/cases/Class2Relational/Class.ecore");
metamodel!(pub mod relational = include "$CORPUS/cases/Class2Relational/Relational.ecore");

transformation! {
    pub Class2Relational: classes -> relational {
        def idType: DataType = DataType.allInstances()->any(name = "Integer");
        def Attribute::columnName: String = if type.oclIsKindOf(DataType) then name else name + "Id" endif;
        def Attribute::columnType: Classifier = if type.oclIsKindOf(DataType) then type else idType endif;

        rule ClassToTable {
            from c: Class
            to   table: Table (name <- c.name, col <- Sequence{id, c.attr->reject(multiValued)}, key <- id),
                 id: Column (name <- "objectId", type <- idType)
        }
        rule DataTypeToType { from d: DataType to t: Type (name <- d.name) }
        rule SingleToColumn {
            from a: Attribute (not a.multiValued)
            to   column: Column (name <- a.columnName, type <- a.columnType)
        }
        rule ManyToTable {
            from a: Attribute (a.multiValued)
            to   table: Table (name <- a.owner.name + "_" + a.name, col <- Sequence{id, value}),
                 id: Column (name <- a.owner.name + "Id", type <- idType),
                 value: Column (name <- a.columnName, type <- a.columnType)
        }
    }
}

metamodel!(pub mod bibtex = include "$CORPUS/cases/BibTeX2DocBook/BibTeX.ecore");
metamodel!(pub mod docbook = include "$CORPUS/cases/BibTeX2DocBook/DocBook.ecore");

transformation! {
    pub BibTeX2DocBook: bibtex -> docbook {
        def BibTeXEntry::fields: Sequence(String) = Sequence{
            self->selectByKind(TitledEntry).title,
            self->selectByKind(AuthoredEntry).authors.author,
            self->selectByKind(DatedEntry).year,
            self->selectByKind(BookTitledEntry).booktitle,
            self->selectByKind(ThesisEntry).school,
            self->selectByKind(Article).journal,
            self->selectByKind(Unpublished).note,
            self->selectByKind(Book).publisher,
            self->selectByKind(InBook).chapter.toString(),
        }->flatten();
        def listed(texts: Bag(String)): Sequence(Para) =
            texts->asSet()->sortedBy(text | text)->collect(text | Paragraph(text));

        rule FileToBook {
            from f: BibTeXFile
            to   root: DocBook (books <- book),
                 book: Book (articles <- article),
                 article: Article (title <- "BibTeXML to DocBook", sections_1 <- Sequence{a, b, c, d}),
                 a: Sect1 (title <- "References List", paras <- f.entries->sortedBy(id)),
                 b: Sect1 (title <- "Authors list", paras <- listed(Author.allInstances().author)),
                 c: Sect1 (title <- "Titles List", paras <- listed(TitledEntry.allInstances().title)),
                 d: Sect1 (title <- "Journals List", paras <- listed(Article.allInstances().journal))
        }
        rule EntryToParagraph {
            from e: BibTeXEntry
            to   p: Para (content <- e.fields->iterate(
                     field; line: String = "[" + e.id + "] " + e.oclType().name | line + " " + field))
        }
        lazy rule Paragraph { from text: String to p: Para (content <- text) }
    }
}

metamodel!(pub mod books = include "$CORPUS/cases/Book2Publication/Book.ecore");
metamodel!(pub mod publications = include "$CORPUS/cases/Book2Publication/Publication.ecore");

transformation! {
    pub Book2Publication: books -> publications {
        rule BookToPublication {
            from b: Book (b.chapters.nbPages->sum() > 2)
            to   p: Publication (
                title <- b.title,
                nbPages <- b.chapters.nbPages->sum(),
                authors <- b.chapters.author->asOrderedSet()->iterate(
                    author; line: String = "" | if line = "" then author else line + " and " + author endif),
            )
        }
    }
}

metamodel!(pub mod er = include "$CORPUS/cases/ER2REL/InputMM/ER.ecore");
metamodel!(pub mod rel = include "$CORPUS/cases/ER2REL/OutputMM/REL.ecore");

transformation! {
    pub Er2Rel: er -> rel {
        rule Schemas { from s: ERSchema to t: RELSchema (relations <- Sequence{s.entities, s.relships}) }
        rule Entities { from e: Entity to r: Relation (name <- e.name, attrs <- e.attrs) }
        rule Relships { from s: Relship to r: Relation (name <- s.name, attrs <- s.attrs) }
        rule Attributes { from a: ERAttribute to t: RELAttribute (name <- a.name, isKey <- a.isKey) }
        rule KeyOfEnd {
            from a: ERAttribute, e: RelshipEnd (a.entity = e.entity and a.isKey)
            to   t: RELAttribute (name <- a.name, isKey <- true, relation <- e.relship)
        }
    }
}

metamodel!(pub mod ab = include "$CORPUS/cases/ForPhDPost2Pre/InputMM/in.ecore");
metamodel!(pub mod de = include "$CORPUS/cases/ForPhDPost2Pre/OutputMM/out.ecore");

transformation! {
    pub SimpleAtl: ab -> de {
        rule AToDs { from a: A (a.refB->notEmpty()) to first: D (refD <- second, refE <- a.refB), second: D }
        rule BToE { from b: B to e: E (refD <- resolveTemp(b.refA, "second")) }
    }
}

metamodel!(pub mod systems = include "$CORPUS/cases/SimpleCMG/InputMM/systemmodel.ecore");
metamodel!(pub mod code = include "$CORPUS/cases/SimpleCMG/OutputMM/codemodel.ecore");

transformation! {
    pub SimpleCmg: systems -> code {
        rule SystemToCode {
            from s: SystemModel
            to   t: CodeModel (name <- s.name + "_codemodel", vars <- s.blocks.outports, stmts <- s.blocks)
        }
        rule OutportToVariable { from p: Outport to v: Variable (name <- p.parentBlock.name + "_out") }
        rule SignalToExpression {
            from s: Signal
            to   e: VarExp (
                name <- "VarExp to " + s.srcPort.parentBlock.name + "_out from " + s.name,
                variable <- s.srcPort,
            )
        }
        rule SumToAssignment {
            from b: Sum
            to   t: AsgnStmt (name <- "AsgnStmt for " + b.name, leftExp <- result, rightExp <- sum),
                 result: VarExp (name <- "VarExp to " + b.name + "_out", variable <- b.outports->first()),
                 sum: BinExp (
                     operator <- "+", left <- b.inports->at(1).inSignal, right <- b.inports->at(2).inSignal)
        }
        rule SourceToAssignment { from b: SrcBlock to t: AsgnStmt (name <- "dummy stmt for " + b.name) }
        rule DelayToCompound {
            from b: UnitDelay, p: Outport (p.parentBlock = b)
            to   t: CompStmt (name <- "CompStmt for " + b.name, statements <- Sequence{emit, store}),
                 memory: Variable (name <- b.name + "_mem"),
                 emit: AsgnStmt (name <- "assgnStmt", leftExp <- result, rightExp <- recalled),
                 result: VarExp (name <- "VarExp to " + b.name + "_out", variable <- p),
                 recalled: VarExp (name <- "VarExp to " + memory.name, variable <- memory),
                 store: AsgnStmt (
                     name <- "memAssgnStmt", leftExp <- stored, rightExp <- b.inports->at(1).inSignal),
                 stored: VarExp (name <- recalled.name, variable <- memory)
        }
    }
}
