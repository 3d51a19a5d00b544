//! Java to Graph, from Burgueño, Hilken, Vallecillo and Gogolla's paper on testing transformation models
//! with classifying terms. A class becomes a node, and an attribute whose type is a class becomes an edge.

use backchain::Tract;
use backchain::prelude::*;

metamodel! {
    /// The classes of a program.
    pub mod java = "http://example.org/java" {
        enum Kind { regularClass, abstractClass, finalClass }
        class Program { contains types: Type[*] unordered }
        abstract class NamedElement { name: String }
        abstract class Type: NamedElement {}
        class DataType: Type {}
        class Class: Type {
            kind: Kind,
            contains attrs: Attribute[*] unordered opposite owner,
            contains methods: Method[*] unordered,
        }
        class Attribute: NamedElement { type: Type, owner: Class opposite attrs }
        class Method: NamedElement {}

        def Class::references: Set(Attribute) = self.attrs->select(a | a.type.oclIsKindOf(Class));
        def Class::weight: Integer = self.attrs->size() + self.methods->size();
        def Class::lighter: Integer = Class.allInstances()->select(c | c.weight < self.weight)->size();

        inv Program::alone: Program.allInstances()->size() = 1;
        inv NamedElement::inTheProgram: self.oclContainer() <> null;
        inv NamedElement::uniqueName:
            self.name <> "" and NamedElement.allInstances()->forAll(e | e = self or e.name <> self.name);
        inv DataType::used: Attribute.allInstances()->exists(a | a.type = self);
    }
}

metamodel! {
    /// A graph to draw.
    pub mod graph = "http://example.org/graph" {
        enum Shape { circle, triangle, square }
        enum Colour { yellow, green, red }
        class Graph { contains nodes: Node[*] unordered, contains edges: Edge[*] unordered }
        class Node { name: String, shape: Shape, colour: Colour, size: Integer }
        class Edge { name: String, label: String, source: Node, target: Node }

        inv Node::valid: self.oclContainer() <> null and self.name <> "" and self.size >= 0;
        inv Edge::valid: self.oclContainer() <> null and self.label <> "";
    }
}

transformation! {
    /// A node's colour says how many of the other classes have fewer members than its own.
    pub JavaToGraph: java -> graph {
        rule Whole {
            from p: Program
            to   g: Graph (nodes <- Class.allInstances(), edges <- Class.allInstances().references)
        }
        rule ClassToNode {
            from c: Class
            to   n: Node (
                name <- c.name,
                size <- c.references->size(),
                shape <- if c.kind = Kind::abstractClass then Shape::triangle
                    else if c.kind = Kind::finalClass then Shape::square
                    else Shape::circle endif endif,
                colour <- let others = Class.allInstances()->size() - 1 in
                    if 10 * c.lighter > 7 * others then Colour::red
                    else if 10 * c.lighter < 3 * others then Colour::yellow
                    else Colour::green endif endif,
            )
        }
        rule AttributeToEdge {
            from a: Attribute (a.type.oclIsKindOf(Class))
            to   e: Edge (name <- a.name, label <- a.name, source <- a.owner, target <- a.type.oclAsType(Class))
        }
    }
}

/// There is a class of each kind.
pub fn three_kinds() -> Constraint<java::Model> {
    ocl!(java: Class.allInstances()->exists(a, b, c |
        a.kind = Kind::abstractClass and b.kind = Kind::finalClass and c.kind = Kind::regularClass))
}

/// One class refers to every other.
pub fn god_class() -> Constraint<java::Model> {
    ocl!(java: Class.allInstances()->exists(c | c.attrs.type->includesAll(Class.allInstances()->excluding(c))))
}

/// Three classes refer to each other in a ring.
pub fn ring_of_three() -> Constraint<java::Model> {
    ocl!(java: Class.allInstances()->exists(a, b, c | Set{a, b, c}->size() = 3 and
        a.attrs.type->includes(b) and b.attrs.type->includes(c) and c.attrs.type->includes(a)))
}

/// The specification.
pub fn tract() -> Tract<java::Model, graph::Model> {
    tract!(java -> graph {
        target sizeIsDegree {
            Node.allInstances()->forAll(n | n.size = Edge.allInstances()->select(e | e.source = n)->size())
        }
        both sameSizes {
            Program.allInstances()->size() = Graph.allInstances()->size() and
            Class.allInstances()->size() = Node.allInstances()->size() and
            Attribute.allInstances()->select(a | a.type.oclIsKindOf(Class))->size() = Edge.allInstances()->size()
        }
        both shapes {
            Class.allInstances()->forAll(c | Node.allInstances()->one(n | n.name = c.name and
                (n.shape = Shape::triangle) = (c.kind = Kind::abstractClass) and
                (n.shape = Shape::square) = (c.kind = Kind::finalClass)))
        }
        both colours {
            Class.allInstances()->forAll(c | Node.allInstances()->forAll(n | n.name = c.name implies
                let others = Class.allInstances()->excluding(c)->size() in
                (n.colour = Colour::red) = (100 * c.lighter > 70 * others) and
                (n.colour = Colour::yellow) = (100 * c.lighter < 30 * others)))
        }
        both edges {
            Class.allInstances()->forAll(c | c.references->forAll(a | Edge.allInstances()->one(e |
                e.name = a.name and e.label = a.name and e.source.name = c.name and e.target.name = a.type.name)))
        }
    })
}
