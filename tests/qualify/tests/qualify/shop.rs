//! A chain of three steps and ten rules.

use backchain::prelude::*;

metamodel! {
    pub mod orders = "http://example.org/orders" {
        class Order { customer: String, express: Boolean, contains items: Item[*] }
        class Item { name: String, count: Integer, fragile: Boolean }
        inv Item::isOrdered: self.oclContainer() <> null;
        inv Item::isCounted: self.count >= 1 and self.count <= 1000;
    }
}

metamodel! {
    pub mod parcels = "http://example.org/parcels" {
        class Shipment { label: String, urgent: Boolean, contains parcels: Parcel[*] }
        abstract class Parcel { weight: Integer }
        class Carton: Parcel {}
        class Chest: Parcel {}
    }
}

metamodel! {
    pub mod trips = "http://example.org/trips" {
        enum Vehicle { van, plane }
        class Trip { label: String, vehicle: Vehicle, contains loads: Load[*] }
        class Load { weight: Integer, careful: Boolean }
    }
}

metamodel! {
    pub mod bills = "http://example.org/bills" {
        class Bill { title: String, extras: Integer, contains fees: Fee[*] }
        class Fee { cents: Integer }
    }
}

transformation! {
    pub Pack: orders -> parcels {
        rule Ship {
            from o: Order
            to   s: Shipment (label <- o.customer, urgent <- o.express, parcels <- o.items)
        }
        rule InCarton {
            from i: Item (not i.fragile)
            to   p: Carton (weight <- i.count)
        }
        rule InChest {
            from i: Item (i.fragile)
            to   p: Chest (weight <- i.count + 5)
        }
    }
}

transformation! {
    pub Route: parcels -> trips {
        rule Fly {
            from s: Shipment (s.urgent and s.parcels->notEmpty())
            to   t: Trip (label <- s.label, vehicle <- Vehicle::plane, loads <- s.parcels)
        }
        rule Drive {
            from s: Shipment (not s.urgent and s.parcels->notEmpty())
            to   t: Trip (label <- s.label, loads <- s.parcels)
        }
        rule Stow {
            from p: Parcel
            to   l: Load (weight <- p.weight, careful <- p.oclIsKindOf(Chest))
        }
    }
}

transformation! {
    pub Charge: trips -> bills {
        rule ByAir {
            from t: Trip (t.vehicle = Vehicle::plane)
            to   b: Bill (title <- "Air: " + t.label, extras <- t.loads->select(l | l.careful)->size(), fees <- t.loads)
        }
        rule ByRoad {
            from t: Trip (t.vehicle = Vehicle::van)
            to   b: Bill (title <- t.label, fees <- t.loads)
        }
        rule Weigh {
            from l: Load (l.weight > 0)
            to   f: Fee (cents <- if l.weight > 700 then 900 else 400 endif)
        }
        // No load is weightless, since every item is counted.
        rule Waive {
            from l: Load (l.weight <= 0)
            to   f: Fee (cents <- 1)
        }
    }
}

chain!(pub Shop = Pack >> Route >> Charge);
