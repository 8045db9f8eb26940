//! A C++ name taken apart. Nodes refer to earlier nodes, which back-references share.

use std::borrow::Cow;

pub type Id = usize;

pub enum Node<'a> {
    Text(Cow<'a, str>),
    /// An identifier, which as an operand needs no parentheses.
    Name(Cow<'a, str>),
    /// Pieces, one after the other.
    Joined(Vec<Id>),
    /// Pieces with commas between them.
    List(Vec<Id>),
    /// The arguments that one template parameter stands for.
    Pack(Vec<Id>),
    /// A pattern, repeated for each argument of the pack in it.
    Expansion(Id),
    /// `sizeof...`
    PackLength(Id),
    Scoped(Id, Id),
    /// A name and a list of arguments.
    Template(Id, Id),
    /// A template parameter, by position. What it stands for depends on where it is printed.
    Parameter(usize),
    /// `operator T`
    Conversion(Id),
    /// A list of parameters, and a number.
    Lambda(Id, usize),
    Function(Id, Signature),
    FunctionType(Signature),
    /// A type followed by `const` or the like.
    Qualified(Id, &'static str),
    /// A type followed by `*`, `&` or `&&`.
    Pointer(Id, &'static str),
    /// A type, and the class of which it is a member.
    MemberPointer(Id, Id),
    /// An element type and a length.
    Array(Id, Id),
    /// A part of an expression, in parentheses unless it is a name.
    Operand(Id),
}

#[derive(Clone)]
pub struct Signature {
    pub returns: Option<Id>,
    pub parameters: Id,
    /// Such as ` const &`.
    pub qualifiers: String,
}

/// The arguments of the template that a name ends in.
pub fn arguments_of(nodes: &[Node], name: Id) -> Option<Id> {
    match nodes[name] {
        Node::Template(_, arguments) => Some(arguments),
        Node::Scoped(_, inner) => arguments_of(nodes, inner),
        _ => None,
    }
}
