//! A C++ name taken apart. Nodes refer to earlier nodes, which back-references share.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

/// A node's place in its [`Nodes`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

#[derive(Default)]
pub struct Nodes<'a>(Vec<Node<'a>>);

impl<'a> Nodes<'a> {
    pub fn add(&mut self, node: Node<'a>) -> NodeId {
        self.0.push(node);
        NodeId(self.0.len() - 1)
    }

    /// The arguments of the template that a name ends in.
    pub fn arguments_of(&self, name: NodeId) -> Option<NodeId> {
        match self[name] {
            Node::Template { arguments, .. } => Some(arguments),
            Node::Scoped { name, .. } => self.arguments_of(name),
            _ => None,
        }
    }
}

impl<'a> Index<NodeId> for Nodes<'a> {
    type Output = Node<'a>;

    fn index(&self, id: NodeId) -> &Node<'a> {
        &self.0[id.0]
    }
}

impl IndexMut<NodeId> for Nodes<'_> {
    fn index_mut(&mut self, id: NodeId) -> &mut Self::Output {
        &mut self.0[id.0]
    }
}

pub enum Node<'a> {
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
