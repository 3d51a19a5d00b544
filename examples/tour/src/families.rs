// The metamodels of Families to Persons. Tests and benchmarks include this file too.

metamodel! {
    pub mod families = "http://example.org/families" {
        class Family {
            lastName: String,
            contains father: Member opposite familyFather,
            contains mother: Member opposite familyMother,
            contains sons: Member[*] opposite familySon,
            contains daughters: Member[*] opposite familyDaughter,
        }
        class Member {
            firstName: String,
            familyFather: Family[0..1] opposite father,
            familyMother: Family[0..1] opposite mother,
            familySon: Family[0..1] opposite sons,
            familyDaughter: Family[0..1] opposite daughters,
        }
        def Member::family: Family = self.oclContainer().oclAsType(Family);
        def Member::isFemale: Boolean = self.familyMother <> null or self.familyDaughter <> null;
        inv Member::inAFamily: self.oclContainer() <> null;
    }
}

metamodel! {
    pub mod persons = "http://example.org/persons" {
        abstract class Person { fullName: String }
        class Male: Person {}
        class Female: Person {}
    }
}
