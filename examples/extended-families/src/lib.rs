//! Extended Families-to-Persons, a transformation of 19 rules in DSLTrans, with its contracts. The case
//! is that of Oakes, Lúcio, Gomes and Vangheluwe's 2017 report on proving DSLTrans contracts.

pub mod contracts;
mod metamodels;
mod rules;

pub use metamodels::{communities, countries};
pub use rules::CountriesToCommunities;
