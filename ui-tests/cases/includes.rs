use backchain::prelude::*;

include!("files/metamodels.rs");

metamodel!(mod absent = include "$UI_UNSET/absent.ecore");
transformation!(Missing: shop -> web = include "absent.atl");
transformation!(Typos: shop -> web = include "$UI_FILES/Typos.atl");
transformation!(Counts: (shop, shop) -> web = include "$UI_FILES/Typos.atl");
transformation!(Refines: refining shop = include "$UI_FILES/Typos.atl");
metamodel!(mod constrained { class Book { pages: Integer } include "absent.ocl"; });

fn main() {}
