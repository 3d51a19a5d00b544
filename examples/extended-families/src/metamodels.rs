//! The source and the target.

use backchain::prelude::*;

metamodel! {
    /// Families, and where their members live, work and go to school.
    pub mod countries = "http://example.org/countries" {
        abstract class Named { name: String }
        class Country: Named {
            contains families: Family[1..*],
            contains cities: City[1..*],
            contains companies: Company[*],
        }
        class Family {
            lastName: String,
            contains fathers: Parent[0..2],
            contains mothers: Parent[0..2],
            contains sons: Child[*],
            contains daughters: Child[*],
            registeredIn: Neighborhood opposite residents,
        }
        abstract class Member { firstName: String, family: Family, livesIn: City }
        class Parent: Member { worksIn: Company[0..1] opposite employees }
        class Child: Member { goesTo: School opposite students }
        class City: Named {
            contains neighborhoods: Neighborhood[1..*],
            companies: Company[*] opposite isIn,
        }
        class Neighborhood: Named {
            contains schools: School[*],
            residents: Family[1..*] opposite registeredIn,
        }
        class School: Named {
            contains ordinary: Service[*],
            contains special: Service[*],
            students: Child[*] opposite goesTo,
        }
        class Service {}
        class Company: Named {
            employees: Parent[*] opposite worksIn,
            isIn: City[1..*] opposite companies,
        }
    }
}

metamodel! {
    /// Persons, and the institutions of their community.
    pub mod communities = "http://example.org/communities" {
        abstract class Named { name: String }
        class Community {
            contains persons: Person[*],
            contains townHalls: TownHall[*],
            contains associations: Association[*],
        }
        abstract class Person { fullName: String }
        class Man: Person {}
        class Woman: Person {}
        class TownHall: Named {
            contains committee: Committee,
            contains districts: District[*],
            workers: Person[*],
        }
        class Committee: Named {}
        class District: Named { contains facilities: Facility[*] }
        abstract class Facility: Named { members: Person[*] }
        class OrdinaryFacility: Facility {}
        class SpecialFacility: Facility {}
        class Association: Named { committee: Committee }
    }
}
