//! The part of UML that is read. What is not understood is declared too, so that it is not skipped unseen.

/// The namespace of [`uml`].
pub const NAMESPACE: &str = "http://www.eclipse.org/uml2/5.0.0/UML";

backchain::metamodel! {
    /// A model as its file has it, before submachines and inheritance are expanded.
    pub mod uml = "http://www.eclipse.org/uml2/5.0.0/UML" {
        class NamedElement { name: String, visibility: String, contains ownedRule: Constraint[*] }
        class Package: NamedElement { contains packagedElement: NamedElement[*] }
        class Model: Package {}
        class Profile: Package {}

        class Classifier: NamedElement {
            contains ownedAttribute: Property[*],
            contains ownedOperation: Operation[*],
            contains ownedReception: Reception[*],
            contains ownedUseCase: UseCase[*],
            contains nestedClassifier: NamedElement[*],
            contains generalization: Generalization[*],
            isAbstract: Boolean,
        }
        class Generalization { general: Classifier[0..1] }
        class PrimitiveType: Classifier {}
        class DataType: Classifier {}
        class Enumeration: Classifier { contains ownedLiteral: EnumerationLiteral[*] }
        class EnumerationLiteral: NamedElement {}
        class Signal: Classifier {}
        class Interface: Classifier { contains protocol: StateMachine[0..1] }
        class Class: Classifier {
            contains ownedBehavior: Behavior[*],
            contains interfaceRealization: InterfaceRealization[*],
            classifierBehavior: Behavior[0..1],
        }
        class Component: Class { contains packagedElement: NamedElement[*] }
        class Stereotype: Class {}
        class Actor: Class {}
        class UseCase: Class {}
        class Collaboration: Class {}
        class AssociationClass: Class {}
        class Node: Class { contains nestedNode: Node[*] }
        class Device: Node {}
        class ExecutionEnvironment: Node {}
        class InterfaceRealization { contract: Classifier[0..1] }

        class TypedElement: NamedElement {
            type: Classifier[0..1],
            contains defaultValue: ValueSpecification[0..1],
            contains upperValue: ValueSpecification[0..1],
        }
        class Property: TypedElement { isStatic: Boolean, isDerived: Boolean, redefinedProperty: Property[*] }
        class Port: Property {}
        class Parameter: TypedElement { direction: String }
        class BehavioralFeature: NamedElement { method: Behavior[*] }
        class Operation: BehavioralFeature {
            isQuery: Boolean,
            contains ownedParameter: Parameter[*],
            postcondition: Constraint[*],
        }
        class Reception: BehavioralFeature { signal: Signal[0..1] }

        class InstanceSpecification: NamedElement { classifier: Classifier[*], contains slot: Slot[*] }
        class Slot { definingFeature: Property[0..1], contains value: ValueSpecification[*] }

        // Only a time has an `expr`, but older files do not say that the `when` of an event is one.
        class ValueSpecification: NamedElement { contains expr: ValueSpecification[0..1] }
        class Literal: ValueSpecification { value: String }
        class LiteralInteger: Literal {}
        class LiteralUnlimitedNatural: Literal {}
        class LiteralBoolean: Literal {}
        class LiteralString: Literal {}
        class LiteralReal: Literal {}
        class LiteralNull: ValueSpecification {}
        class Duration: ValueSpecification {}
        class TimeExpression: ValueSpecification {}
        class Interval: ValueSpecification {}
        class StringExpression: ValueSpecification {}
        class InstanceValue: ValueSpecification { instance: NamedElement[0..1] }
        class Expression: ValueSpecification { symbol: String }
        class OpaqueExpression: ValueSpecification { language: String[*] nonunique, body: String[*] nonunique }
        class Constraint: NamedElement { contains specification: ValueSpecification[0..1] }
        class TimeConstraint: Constraint {}
        class DurationConstraint: Constraint {}
        class IntervalConstraint: Constraint {}
        class InteractionConstraint: Constraint {}

        class Behavior: Class {
            specification: BehavioralFeature[0..1],
            contains ownedParameter: Parameter[*],
        }
        class OpaqueBehavior: Behavior { language: String[*] nonunique, body: String[*] nonunique }
        class FunctionBehavior: OpaqueBehavior {}
        class Interaction: Behavior {}

        class StateMachine: Behavior {
            contains region: Region[*],
            contains connectionPoint: Pseudostate[*],
            extendedStateMachine: StateMachine[*],
        }
        class ProtocolStateMachine: StateMachine {}
        class Region: NamedElement {
            extendedRegion: Region[0..1],
            contains subvertex: Vertex[*],
            contains transition: Transition[*],
        }
        class Vertex: NamedElement { redefinedVertex: Vertex[0..1], redefinedState: Vertex[0..1] }
        class ConnectionPointReference: Vertex { entry: Pseudostate[*], exit: Pseudostate[*] }
        class Pseudostate: Vertex { kind: String }
        class State: Vertex {
            contains region: Region[*],
            contains entry: Behavior[0..1],
            contains exit: Behavior[0..1],
            contains doActivity: Behavior[0..1],
            contains deferrableTrigger: Trigger[*],
            contains connectionPoint: Pseudostate[*],
            contains connection: ConnectionPointReference[*],
            submachine: StateMachine[0..1],
        }
        class FinalState: State {}
        class Transition: NamedElement {
            kind: String,
            redefinedTransition: Transition[0..1],
            source: Vertex[0..1],
            target: Vertex[0..1],
            guard: Constraint[0..1],
            preCondition: Constraint[0..1],
            postCondition: Constraint[0..1],
            contains effect: Behavior[0..1],
            contains trigger: Trigger[*],
        }
        class ProtocolTransition: Transition {}
        class Trigger: NamedElement { event: Event[0..1], port: Property[*] }
        class Event: NamedElement { operation: Operation[0..1], signal: Signal[0..1] }
        class CallEvent: Event {}
        class SignalEvent: Event {}
        class ReceiveOperationEvent: Event {}
        class ReceiveSignalEvent: Event {}
        class TimeEvent: Event { isRelative: Boolean, contains when: ValueSpecification[0..1] }
        class ChangeEvent: Event { contains changeExpression: ValueSpecification[0..1] }
        class AnyReceiveEvent: Event {}

        class Activity: Behavior {
            node: ActivityNode[*],
            contains ownedNode: ActivityNode[*],
            contains structuredNode: ActivityNode[*],
            contains edge: ActivityEdge[*],
        }
        class ActivityNode: NamedElement {}
        class InitialNode: ActivityNode {}
        class ActivityFinalNode: ActivityNode {}
        class FlowFinalNode: ActivityNode {}
        class DecisionNode: ActivityNode {}
        class MergeNode: ActivityNode {}
        class ForkNode: ActivityNode {}
        class JoinNode: ActivityNode {}
        class ActivityParameterNode: ActivityNode {}
        class StructuredActivityNode: ActivityNode {}
        class CallBehaviorAction: ActivityNode {}
        class AcceptEventAction: ActivityNode {}
        class AcceptCallAction: ActivityNode {}
        class AddStructuralFeatureValueAction: ActivityNode {}
        class AddVariableValueAction: ActivityNode {}
        class BroadcastSignalAction: ActivityNode {}
        class CentralBufferNode: ActivityNode {}
        class ClearAssociationAction: ActivityNode {}
        class ClearStructuralFeatureAction: ActivityNode {}
        class ClearVariableAction: ActivityNode {}
        class ConditionalNode: ActivityNode {}
        class CreateLinkAction: ActivityNode {}
        class CreateLinkObjectAction: ActivityNode {}
        class CreateObjectAction: ActivityNode {}
        class DataStoreNode: ActivityNode {}
        class DestroyLinkAction: ActivityNode {}
        class DestroyObjectAction: ActivityNode {}
        class ExpansionNode: ActivityNode {}
        class ExpansionRegion: ActivityNode {}
        class LoopNode: ActivityNode {}
        class RaiseExceptionAction: ActivityNode {}
        class ReadExtentAction: ActivityNode {}
        class ReadIsClassifiedObjectAction: ActivityNode {}
        class ReadLinkAction: ActivityNode {}
        class ReadLinkObjectEndAction: ActivityNode {}
        class ReadLinkObjectEndQualifierAction: ActivityNode {}
        class ReadSelfAction: ActivityNode {}
        class ReadStructuralFeatureAction: ActivityNode {}
        class ReadVariableAction: ActivityNode {}
        class ReclassifyObjectAction: ActivityNode {}
        class ReduceAction: ActivityNode {}
        class RemoveStructuralFeatureValueAction: ActivityNode {}
        class RemoveVariableValueAction: ActivityNode {}
        class ReplyAction: ActivityNode {}
        class SendObjectAction: ActivityNode {}
        class SequenceNode: ActivityNode {}
        class StartClassifierBehaviorAction: ActivityNode {}
        class StartObjectBehaviorAction: ActivityNode {}
        class TestIdentityAction: ActivityNode {}
        class UnmarshallAction: ActivityNode {}
        class ValueSpecificationAction: ActivityNode {}
        class OpaqueAction: ActivityNode { language: String[*] nonunique, body: String[*] nonunique }
        class InvocationAction: ActivityNode { contains argument: InputPin[*], contains target: InputPin[0..1] }
        class SendSignalAction: InvocationAction { signal: Signal[0..1] }
        class CallOperationAction: InvocationAction { operation: Operation[0..1], isSynchronous: Boolean = true }
        class InputPin: ActivityNode { contains value: ValueSpecification[0..1] }
        class ValuePin: InputPin {}
        class ActionInputPin: InputPin {}
        class ActivityEdge: NamedElement {
            source: ActivityNode[0..1],
            target: ActivityNode[0..1],
            contains guard: ValueSpecification[0..1],
        }
        class ControlFlow: ActivityEdge {}
        class ObjectFlow: ActivityEdge {}
    }
}
