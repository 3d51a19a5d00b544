//! The rules, which are the meaning that this tool gives to UML.

use super::{chart, stga};

backchain::transformation! {
    /// Removes the hierarchy. A state has a node at which it is entered and may complete, and one at
    /// which it waits. There it has an edge for each transition of its own or of a state around it.
    pub Flatten: chart -> stga {
        def Vertex::above: OrderedSet(Vertex) = OrderedSet{self.parent}->excluding(null);
        // From the inside out.
        def Vertex::ancestors: Sequence(Vertex) = self.above->closure(v | v.above)->asSequence();
        def Vertex::lineage: Sequence(Vertex) = self.ancestors->prepend(self);

        // A state that defers an event hides it from the states around.
        def Vertex::hides(t: Transition): Boolean =
            self.lineage->exists(s | s.defers->includes(t.event) and s.ancestors->includes(t.source));
        def Vertex::offers(e: chart!Event): Sequence(Transition) =
            self.lineage.outgoing->select(t | t.event = e and not self.hides(t));
        def Vertex::completions: Bag(Transition) =
            (if self.kind = Kind::final then self.above.outgoing->asBag() else self.outgoing->asBag() endif)
                ->select(t | t.event = null);

        def Transition::rivals: OrderedSet(Transition) =
            self.source.outgoing->select(o | self.isElse and not o.isElse and o.event = self.event);
        def Transition::crosses(v: Vertex): Boolean =
            not self.isInternal and not (self.source.ancestors->includes(v) and self.target.ancestors->includes(v));
        def Transition::actions(v: Vertex): Sequence(chart!Body) =
            v.lineage->select(s | self.crosses(s))->collect(s | s.exit)
                ->append(if self.event = null then null else self.event.method endif)
                ->append(self.effect)
                ->union(self.target.lineage->reverse()->select(s | self.crosses(s))->collect(s | s.entry));

        rule ChartToGraph {
            from c: Chart
            to   g: Graph (
                name <- c.name, capacity <- c.capacity, policy <- c.policy, root <- c.start,
                nodes <- Sequence{
                    c.vertices, c.vertices->select(v | v.isState)->collect(v | resolveTemp(v, "rest"))
                },
                variables <- c.variables, links <- c.links, events <- c.events, outputs <- c.outputs,
                bodies <- c.bodies,
            )
        }
        rule Pseudostate {
            from v: Vertex (not v.isState)
            to   n: Node (
                name <- v.name, isBranch <- v.kind = Kind::branch,
                role <- if v.kind = Kind::stop then Role::returning else Role::transient endif,
            )
        }
        rule State {
            from v: Vertex (v.isState)
            to   n: Node (name <- v.name),
                 rest: Node (
                    name <- v.name,
                    role <- if v.kind = Kind::final and v.parent = null then Role::finished else Role::waiting endif,
                 ),
                 settle: Edge (
                    transition <- "", source <- n,
                    target <- if v.initial = null then rest else resolveTemp(v.initial, "n") endif,
                    blockers <- v.completions->select(t | v.initial = null).guard,
                 )
        }

        // A composite state completes from its final states, so its own edge for that is never taken.
        rule Fire {
            from t: Transition
            to   e: Edge (
                transition <- t.name, outcome <- stga!Outcome::fire, event <- t.event,
                source <- if t.source.isState and (t.event <> null or t.source.initial <> null)
                    then resolveTemp(t.source, "rest") else resolveTemp(t.source, "n") endif,
                target <- if t.isInternal and t.source.isState
                    then resolveTemp(t.source, "rest") else resolveTemp(t.target, "n") endif,
                guard <- t.guard, blockers <- t.rivals.guard, actions <- t.actions(t.source),
            )
        }
        rule Inherit {
            from v: Vertex, t: Transition (
                v.isState and t.event <> null and v.ancestors->includes(t.source) and not v.hides(t)
            )
            to   e: Edge (
                transition <- t.name, outcome <- stga!Outcome::fire, event <- t.event,
                source <- resolveTemp(v, "rest"),
                target <- if t.isInternal then resolveTemp(v, "rest") else resolveTemp(t.target, "n") endif,
                guard <- t.guard,
                blockers <- Sequence{
                    t.rivals.guard, v.offers(t.event)->select(o | o.source.ancestors->includes(t.source)).guard
                },
                actions <- t.actions(v),
            )
        }
        rule Complete {
            from v: Vertex, t: Transition (v.kind = Kind::final and t.event = null and t.source = v.parent)
            to   e: Edge (
                transition <- t.name, outcome <- stga!Outcome::fire, source <- v, target <- t.target,
                guard <- t.guard, blockers <- t.rivals.guard, actions <- t.actions(v),
            )
        }
        // What no transition takes. An operation that triggers none at all runs in any state.
        rule Otherwise {
            from v: Vertex, m: chart!Event (v.isState and v.chart.events->includes(m))
            using {
                waits: Boolean = v.lineage->exists(s | s.defers->includes(m));
                serves: Boolean = not waits and m.triggered->isEmpty() and m.method <> null;
            }
            to   e: Edge (
                outcome <- if waits then stga!Outcome::defer
                    elseif serves then stga!Outcome::serve
                    elseif v.chart.rejects then stga!Outcome::reject else stga!Outcome::ignore endif,
                transition <- "", event <- m, source <- resolveTemp(v, "rest"), target <- resolveTemp(v, "rest"),
                blockers <- v.offers(m).guard,
                actions <- if serves then m.method else null endif,
            )
        }

        rule CopyEvent {
            from s: chart!Event
            to   t: stga!Event (
                name <- s.name, rank <- s.rank, isSignal <- s.isSignal, isPrivate <- s.isPrivate,
                method <- s.method, parameters <- s.parameters, result <- s.result,
            )
        }
        rule CopyVariable {
            from s: chart!Variable
            to   t: stga!Variable (name <- s.name, type <- s.type, literals <- s.literals, initial <- s.initial)
        }
        rule CopyLink {
            from s: chart!Link
            to   t: stga!Link (name <- s.name, peer <- s.peer, isAmbiguous <- s.isAmbiguous)
        }
        rule CopyBody {
            from s: chart!Body
            to   t: stga!Body (
                owner <- s.owner, text <- s.text, isUnknown <- s.isUnknown, holds <- s.holds,
                event <- s.event, start <- s.start,
            )
        }
    }
}

backchain::transformation! {
    /// Gives each graph its mailbox. First in, first out is the case in which all ranks are equal.
    pub AddMailboxes: refining stga {
        rule AddMailbox {
            from s: Graph
            to   t: Graph (mailbox <- m),
                 m: Mailbox (capacity <- s.capacity, ages <- s.policy = Policy::deadline)
        }
        rule LevelRank {
            from s: Event (Graph.allInstances()->exists(g | g.policy = Policy::fifo and g.events->includes(s)))
            to   t: Event (rank <- 0)
        }
    }
}
