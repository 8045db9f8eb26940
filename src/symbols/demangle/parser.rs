//! The state of the reader of mangled C++ names, and its smallest steps. Each gives `None` for a malformed name.

use std::borrow::Cow;

use super::tree::{Node, NodeId, Nodes};

const MAX_DEPTH: usize = 128;

/// How the scope of a dependent name is mangled. A name does not say which, so both are tried.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ScopeStyle {
    /// As a path with a closing `E`.
    #[default]
    Path,
    /// As a type, by older compilers.
    Type,
}

#[derive(Default)]
pub struct Parser<'a> {
    /// What is still to be read.
    pub rest: &'a str,
    pub nodes: Nodes<'a>,
    /// What `S_`, `S0_` and so on refer to.
    pub substitutions: Vec<NodeId>,
    /// Within the type of `operator T`, template arguments belong to the operator.
    pub in_conversion: bool,
    pub scope_style: ScopeStyle,
    /// The class that a constructor or destructor would be named after.
    pub last_name: &'a str,
    /// Whether the last name read was of a function that has no return type.
    pub last_returns_nothing: bool,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(rest: &'a str, scope_style: ScopeStyle) -> Self {
        Self { rest, scope_style, ..Self::default() }
    }

    /// Skips `prefix` if it comes next, and says whether it did.
    pub fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, prefix: &str) -> Option<()> {
        self.eat(prefix).then_some(())
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        taken
    }

    pub fn digits(&mut self) -> &'a str {
        self.take_while(|c| c.is_ascii_digit())
    }

    /// `_` is 0, `0_` is 1, and so on.
    pub fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take_while(|c| c.is_digit(radix));
        self.expect("_")?;
        if digits.is_empty() {
            Some(0)
        } else {
            Some(usize::from(u16::from_str_radix(digits, radix).ok()?) + 1)
        }
    }

    pub fn add(&mut self, node: Node<'a>) -> NodeId {
        self.nodes.add(node)
    }

    pub fn text(&mut self, text: impl Into<Cow<'a, str>>) -> NodeId {
        self.add(Node::Text(text.into()))
    }

    /// A node that reads as `pattern`, with one of `parts` in place of each `@`.
    pub fn fill(&mut self, pattern: &'a str, parts: &[NodeId]) -> NodeId {
        let mut pieces = Vec::new();
        for (index, piece) in pattern.split('@').enumerate() {
            pieces.push(self.text(piece));
            pieces.extend(parts.get(index));
        }
        self.add(Node::Joined(pieces))
    }

    /// Runs `read` one level deeper. Every cycle in the grammar passes through here, which bounds the recursion.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let found = if self.depth > MAX_DEPTH { None } else { read(self) };
        self.depth -= 1;
        found
    }

    /// Items up to a closing `E`.
    pub fn until_end(&mut self, read: fn(&mut Self) -> Option<NodeId>) -> Option<Vec<NodeId>> {
        let mut items = Vec::new();
        while !self.eat("E") {
            items.push(self.nested(read)?);
        }
        Some(items)
    }
}
