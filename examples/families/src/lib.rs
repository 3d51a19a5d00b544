//! Families to Persons, from Burgueño, Hilken, Vallecillo and Gogolla's paper on testing transformation
//! models with classifying terms. A child of one family can be a parent in another. The paper's tool needed
//! digits for names, and here they are strings.

use backchain::Tract;
use backchain::prelude::*;

metamodel! {
    /// Families over several generations. A family contains its children, and refers to its parents.
    pub mod kin = "http://example.org/kin" {
        class Family {
            lastName: String,
            father: Member opposite familyFather,
            mother: Member opposite familyMother,
            contains sons: Member[*] unordered opposite familySon,
            contains daughters: Member[*] unordered opposite familyDaughter,
        }
        class Member {
            firstName: String,
            familyFather: Family[0..1] opposite father,
            familyMother: Family[0..1] opposite mother,
            familySon: Family[0..1] opposite sons,
            familyDaughter: Family[0..1] opposite daughters,
        }

        def Family::next: Set(Family) =
            self.sons.familyFather->union(self.daughters.familyMother)->asSet()->excluding(null);
        def Member::isFemale: Boolean = self.familyMother <> null or self.familyDaughter <> null;
        def Member::family: Family =
            if self.familyFather <> null then self.familyFather
            else if self.familyMother <> null then self.familyMother
            else if self.familySon <> null then self.familySon
            else self.familyDaughter endif endif endif;
        def Member::wholeName: String = self.firstName + " " + self.family.lastName;

        inv Family::named: self.lastName <> "";
        inv Family::noCycle: self.next->closure(f | f.next)->excludes(self);
        inv Member::named: self.firstName <> "";
        inv Member::noOrphan: self.family <> null;
        inv Member::oneGender: self.isFemale implies self.familyFather = null and self.familySon = null;
    }
}

metamodel! {
    /// Men and women.
    pub mod persons = "http://example.org/persons" {
        abstract class Person { fullName: String }
        class Male: Person {}
        class Female: Person {}
    }
}

transformation! {
    /// A member takes the last name of the family that they founded, or else of their parents'.
    pub FamiliesToPersons: kin -> persons {
        rule Man { from m: Member (not m.isFemale) to p: Male (fullName <- m.wholeName) }
        rule Woman { from m: Member (m.isFemale) to p: Female (fullName <- m.wholeName) }
    }
}

/// Every family has one son and one daughter.
pub fn one_daughter_one_son() -> Constraint<kin::Model> {
    ocl!(kin: Family.allInstances()->forAll(f | f.sons->size() = 1 and f.daughters->size() = 1))
}

/// Somebody has a grandchild.
pub fn three_generations() -> Constraint<kin::Model> {
    ocl!(kin: Family.allInstances()->exists(f | f.next->exists(g | g.sons->notEmpty() or g.daughters->notEmpty())))
}

/// The specification that comes to mind first. Two members of one name can share a person, and that leaves
/// the name of another free.
pub fn loose_tract() -> Tract<kin::Model, persons::Model> {
    tract!(kin -> persons {
        source smallFamilies { Family.allInstances()->forAll(f | f.sons->size() + f.daughters->size() <= 3) }
        both sameSize { Member.allInstances()->size() = Person.allInstances()->size() }
        both eachHasAPerson {
            Member.allInstances()->forAll(m | Person.allInstances()->exists(p |
                p.fullName = m.wholeName and p.oclIsKindOf(Female) = m.isFemale))
        }
    })
}

/// The specification, in which each name is as frequent on both sides.
pub fn tract() -> Tract<kin::Model, persons::Model> {
    let as_frequent = ocl!(kin -> persons: Member.allInstances()->forAll(m |
        Member.allInstances()->select(n | n.wholeName = m.wholeName and n.isFemale = m.isFemale)->size() =
        Person.allInstances()->select(p | p.fullName = m.wholeName and p.oclIsKindOf(Female) = m.isFemale)->size()));
    loose_tract().both("asFrequent", as_frequent)
}
