//! A C++ name taken apart. Nodes refer to earlier nodes, which back-references share.

use std::borrow::Cow;

/// A node's index in the list of all the nodes of its name.
pub type NodeId = usize;

/// The arguments of the template that a name ends in.
pub fn arguments_of(nodes: &[CppNode], name: NodeId) -> Option<NodeId> {
    match nodes[name] {
        CppNode::Template { arguments, .. } => Some(arguments),
        CppNode::Scoped { name, .. } => arguments_of(nodes, name),
        _ => None,
    }
}

pub enum CppNode<'a> {
    /// Printed as it is.
    Text(Cow<'a, str>),
    /// An identifier, which as an operand needs no parentheses.
    Name(Cow<'a, str>),
    /// Pieces, one after the other.
    Joined(Vec<NodeId>),
    /// Pieces with commas between them.
    List(Vec<NodeId>),
    /// The arguments that one template parameter stands for.
    Pack(Vec<NodeId>),
    /// A pattern, repeated for each argument of the pack in it.
    Expansion(NodeId),
    /// `sizeof...`
    PackLength(NodeId),
    /// `scope::name`
    Scoped {
        scope: NodeId,
        name: NodeId,
    },
    /// `name<arguments>`
    Template {
        name: NodeId,
        arguments: NodeId,
    },
    /// A template parameter, by position. What it stands for depends on where it is printed.
    Parameter(usize),
    /// `operator T`
    Conversion(NodeId),
    /// `{lambda(parameters)#number}`
    Lambda {
        parameters: NodeId,
        number: usize,
    },
    /// A function's name, with its signature.
    Function(NodeId, Signature),
    FunctionType(Signature),
    /// A type followed by `const` or the like.
    Qualified(NodeId, &'static str),
    /// A type followed by `*`, `&` or `&&`.
    Pointer(NodeId, &'static str),
    /// `member class::*`
    MemberPointer {
        member: NodeId,
        class: NodeId,
    },
    /// `element [length]`
    Array {
        element: NodeId,
        length: NodeId,
    },
    /// A part of an expression, in parentheses unless it is a name.
    Operand(NodeId),
}

#[derive(Clone)]
pub struct Signature {
    pub returns: Option<NodeId>,
    pub parameters: NodeId,
    /// Such as ` const &`.
    pub qualifiers: String,
}
