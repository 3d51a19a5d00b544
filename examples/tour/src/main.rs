//! A two-step chain, run forward and solved backward.

use backchain::prelude::*;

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

metamodel! {
    pub mod badges = "http://example.org/badges" {
        enum Colour { green, orange }
        class Badge { text: String, colour: Colour }
    }
}

transformation! {
    pub FamiliesToPersons: families -> persons {
        rule MemberToMale {
            from s: Member (not s.isFemale)
            to   t: Male (fullName <- s.firstName + " " + s.family.lastName)
        }
        rule MemberToFemale {
            from s: Member (s.isFemale)
            to   t: Female (fullName <- s.firstName + " " + s.family.lastName)
        }
    }
}

transformation! {
    pub PersonsToBadges: persons -> badges {
        rule PersonToBadge {
            from p: Person
            to   b: Badge (
                text <- if p.oclIsKindOf(Female) then "Ms " else "Mr " endif + p.fullName,
                colour <- if p.fullName.size() > 12 then Colour::orange else Colour::green endif,
            )
        }
    }
}

chain!(pub Pipeline = FamiliesToPersons >> PersonsToBadges);

fn main() -> std::process::ExitCode {
    backchain::cli::main::<Pipeline>()
}
