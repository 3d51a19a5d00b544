//! Guards and statements, once they are checked.

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub name: String,
    pub is_signal: bool,
    pub parameters: Vec<Variable>,
    pub result: Option<Variable>,
}

/// The type of a variable. Every value is held as an integer.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Integer,
    Boolean,
    /// An index into the system's strings, or beyond them for any other string.
    Text,
    Enumeration(String, Vec<String>),
    /// One that can be declared, but not used.
    Unsupported(String),
}

/// An event of an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub instance: usize,
    pub event: usize,
}

impl Type {
    pub(crate) fn name(&self) -> &str {
        match self {
            Type::Integer => "Integer",
            Type::Boolean => "Boolean",
            Type::Text => "String",
            Type::Enumeration(name, _) | Type::Unsupported(name) => name,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Min,
    Max,
    Equal,
    Less,
    And,
    Or,
}

/// A checked expression.
#[derive(Clone, Debug)]
pub enum Expr {
    Constant(i64),
    Slot(usize),
    Not(Box<Expr>),
    Abs(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
}

/// Who gets a message, and when.
#[derive(Clone, Debug)]
pub enum Delivery {
    /// It goes into these mailboxes. If there are none, it is for the environment.
    Post(Vec<Address>),
    /// Another instance takes it at once, and the caller waits.
    Call(Address),
    /// The instance runs the method of one of its own events.
    Local(usize),
}

#[derive(Clone, Debug)]
pub struct Invocation {
    pub signature: Signature,
    pub delivery: Delivery,
    pub arguments: Vec<Expr>,
    /// The slot that takes the result.
    pub result: Option<usize>,
    /// What to call the result, which is unknown, if no method gives one.
    pub unanswered: String,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Assign(usize, Expr),
    Return(Option<Expr>),
    Invoke(Invocation),
}
