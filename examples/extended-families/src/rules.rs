//! The rules, one to a layer: eight that make objects, nine that link them, and two for facilities.

use crate::{communities, countries};
use backchain::prelude::*;

transformation! {
    /// Makes a community of each country.
    pub CountriesToCommunities: countries -> communities {
        layer {
            rule CountryToCommunity {
                match { country: Country }
                apply { community: Community }
            }
        }
        layer {
            rule FatherToMan {
                match { father: Parent -family-> family: Family -fathers-> father }
                apply { man: Man (fullName <- father.firstName + family.lastName) }
            }
        }
        layer {
            rule MotherToWoman {
                match { mother: Parent -family-> family: Family -mothers-> mother }
                apply { woman: Woman (fullName <- mother.firstName + family.lastName) }
            }
        }
        layer {
            rule SonToMan {
                match { son: Child -family-> family: Family -sons-> son }
                apply { man: Man (fullName <- son.firstName + family.lastName) }
            }
        }
        layer {
            rule DaughterToWoman {
                match { daughter: Child -family-> family: Family -daughters-> daughter }
                apply { woman: Woman (fullName <- daughter.firstName + family.lastName) }
            }
        }
        layer {
            rule CityToTownHall {
                match { city: City }
                apply {
                    hall: TownHall (name <- city.name + "_TownHall"),
                    committee: Committee (name <- city.name + "_Committee"),
                    hall -committee-> committee,
                }
            }
        }
        layer {
            rule CompanyToAssociation {
                match { city: City -companies-> company: Company }
                apply { association: Association (name <- city.name + company.name) }
            }
        }
        layer {
            rule NeighborhoodToDistrict {
                match { neighborhood: Neighborhood -residents-> exists family: Family }
                apply { district: District (name <- neighborhood.name) }
            }
        }
        layer {
            rule FatherJoinsCommunity {
                match {
                    country: Country -families-> family: Family -fathers-> father: Parent,
                    community: Community from country,
                    man: Man from father,
                }
                apply { community -persons-> man }
            }
        }
        layer {
            rule MotherJoinsCommunity {
                match {
                    country: Country -families-> family: Family -mothers-> mother: Parent,
                    community: Community from country,
                    woman: Woman from mother,
                }
                apply { community -persons-> woman }
            }
        }
        layer {
            rule SonJoinsCommunity {
                match {
                    country: Country -families-> family: Family -sons-> son: Child,
                    community: Community from country,
                    man: Man from son,
                }
                apply { community -persons-> man }
            }
        }
        layer {
            rule DaughterJoinsCommunity {
                match {
                    country: Country -families-> family: Family -daughters-> daughter: Child,
                    community: Community from country,
                    woman: Woman from daughter,
                }
                apply { community -persons-> woman }
            }
        }
        layer {
            rule TownHallJoinsCommunity {
                match {
                    country: Country -cities-> city: City,
                    community: Community from country,
                    hall: TownHall from city,
                }
                apply { community -townHalls-> hall }
            }
        }
        layer {
            rule DistrictJoinsTownHall {
                match {
                    city: City -neighborhoods-> neighborhood: Neighborhood,
                    hall: TownHall from city,
                    district: District from neighborhood,
                }
                apply { hall -districts-> district }
            }
        }
        layer {
            rule AssociationJoinsCommunity {
                match {
                    country: Country -cities-> city: City -companies-> company: Company,
                    community: Community from country,
                    association: Association from city and company,
                }
                apply { community -associations-> association }
            }
        }
        layer {
            rule WorkerJoinsTownHall {
                match {
                    city: City -companies-> company: Company -employees-> parent: Parent,
                    hall: TownHall from city,
                    worker: Person from parent,
                }
                apply { hall -workers-> worker }
            }
        }
        layer {
            rule AssociationGetsCommittee {
                match {
                    city: City -companies-> company: Company,
                    association: Association from city and company,
                    committee: Committee from city,
                }
                apply { association -committee-> committee }
            }
        }
        layer {
            rule SchoolToOrdinaryFacility {
                match {
                    neighborhood: Neighborhood -schools-> school: School -students-> child: Child,
                    school -ordinary-> exists service: Service,
                    district: District from neighborhood,
                    person: Person from child,
                }
                apply {
                    facility: OrdinaryFacility (name <- "Ordinary " + school.name),
                    district -facilities-> facility -members-> person,
                }
            }
        }
        layer {
            rule SchoolToSpecialFacility {
                match {
                    neighborhood: Neighborhood -schools-> school: School -students-> child: Child,
                    school -special-> exists service: Service,
                    district: District from neighborhood,
                    person: Person from child,
                }
                apply {
                    facility: SpecialFacility (name <- "Special " + school.name),
                    district -facilities-> facility -members-> person,
                }
            }
        }
    }
}
