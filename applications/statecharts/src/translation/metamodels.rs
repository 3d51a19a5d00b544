//! The two sides of the translation. Guards and statements go through it as text.

backchain::metamodel! {
    /// The state machine and the activities of each instance, element for element as UML has them.
    pub mod chart = "http://example.org/statecharts/chart" {
        // A choice point, and a node of an activity, is a `branch`. An activity ends at a `stop`.
        enum Kind { state, final, initial, branch, stop }
        enum Policy { fifo, priority, deadline }

        class Chart {
            name: String,
            capacity: Integer,
            policy: Policy,
            rejects: Boolean,
            start: Vertex,
            contains vertices: Vertex[*] opposite chart,
            contains variables: Variable[*],
            contains links: Link[*],
            contains events: Event[*],
            contains outputs: Event[*],
            contains bodies: Body[*],
        }
        class Vertex {
            name: String,
            kind: Kind,
            chart: Chart opposite vertices,
            parent: Vertex[0..1],
            initial: Vertex[0..1],
            entry: Body[0..1],
            exit: Body[0..1],
            defers: Event[*],
            contains outgoing: Transition[*] opposite source,
        }
        class Transition {
            name: String,
            source: Vertex opposite outgoing,
            target: Vertex,
            event: Event[0..1] opposite triggered,
            guard: Body,
            effect: Body[0..1],
            isElse: Boolean,
            isInternal: Boolean,
        }
        class Event {
            name: String,
            rank: Integer,
            isSignal: Boolean,
            isPrivate: Boolean,
            method: Body[0..1],
            contains parameters: Variable[*],
            contains result: Variable[0..1],
            triggered: Transition[*] unordered opposite event,
        }
        class Variable { name: String, type: String, literals: String[*], initial: Body[0..1] }
        // An empty `peer` is the environment.
        class Link { name: String, peer: String, isAmbiguous: Boolean }
        // Only the contracts read `holds`. It stands for a guard's value at any one moment.
        class Body {
            owner: String,
            text: String,
            isUnknown: Boolean,
            holds: Boolean,
            event: Event[0..1],
            start: Vertex[0..1],
        }

        def Vertex::isState: Boolean = self.kind = Kind::state or self.kind = Kind::final;
    }
}

backchain::metamodel! {
    /// A flat graph and a mailbox for each instance.
    pub mod stga = "http://example.org/statecharts/stga" {
        enum Role { transient, waiting, finished, returning }
        enum Outcome { proceed, fire, serve, defer, ignore, reject }
        enum Policy { fifo, priority, deadline }

        class Graph {
            name: String,
            capacity: Integer,
            policy: Policy,
            root: Node,
            contains nodes: Node[*],
            contains variables: Variable[*],
            contains links: Link[*],
            contains events: Event[*],
            contains outputs: Event[*],
            contains bodies: Body[*],
            contains mailbox: Mailbox[0..1],
        }
        // It gives out the first message of the lowest rank. If it `ages`, ranks fall as messages wait.
        class Mailbox { capacity: Integer, ages: Boolean }
        class Node { name: String, role: Role, isBranch: Boolean, contains edges: Edge[*] opposite source }
        // It can be taken if its event has come, its guard holds, and none of its blockers does.
        class Edge {
            transition: String,
            outcome: Outcome,
            source: Node opposite edges,
            target: Node,
            event: Event[0..1],
            guard: Body[0..1],
            blockers: Body[*],
            actions: Body[*] nonunique,
        }
        class Event {
            name: String,
            rank: Integer,
            isSignal: Boolean,
            isPrivate: Boolean,
            method: Body[0..1],
            contains parameters: Variable[*],
            contains result: Variable[0..1],
        }
        class Variable { name: String, type: String, literals: String[*], initial: Body[0..1] }
        class Link { name: String, peer: String, isAmbiguous: Boolean }
        class Body {
            owner: String,
            text: String,
            isUnknown: Boolean,
            holds: Boolean,
            event: Event[0..1],
            start: Node[0..1],
        }

        def Edge::isEnabled: Boolean =
            (self.guard = null or self.guard.holds) and self.blockers->forAll(b | not b.holds);
    }
}
