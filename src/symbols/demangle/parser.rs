//! The state of the reader of mangled C++ names, and its smallest steps. Each gives `None` for a malformed name.

use std::borrow::Cow;

use super::tree::{CppNode, NodeId};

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
pub struct CppParser<'a> {
    /// What is still to be read.
    pub rest: &'a str,
    pub nodes: Vec<CppNode<'a>>,
    /// What `S_`, `S0_` and so on refer to.
    pub substitutions: Vec<NodeId>,
    /// Within the type of `operator T`, template arguments belong to the operator.
    pub in_conversion: bool,
    pub scope_style: ScopeStyle,
    /// The class that a constructor or destructor would be named after.
    pub last_name: &'a str,
    /// Whether the last name read was of a function that has no return type.
    pub last_returns_nothing: bool,
    pub depth: usize,
}

impl<'a> CppParser<'a> {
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

    pub fn add(&mut self, node: CppNode<'a>) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn text(&mut self, text: impl Into<Cow<'a, str>>) -> NodeId {
        self.add(CppNode::Text(text.into()))
    }

    /// A node that reads as `pattern`, with one of `parts` in place of each `@`.
    pub fn fill(&mut self, pattern: &'a str, parts: &[NodeId]) -> NodeId {
        let mut pieces = Vec::new();
        for (index, piece) in pattern.split('@').enumerate() {
            pieces.push(self.text(piece));
            pieces.extend(parts.get(index));
        }
        self.add(CppNode::Joined(pieces))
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

/// Code, spelling, and number of operands; 0 where the expression has a form of its own.
#[rustfmt::skip]
const OPERATORS: [(&str, &str, u8); 53] = [
    ("nw", "new", 0), ("na", "new[]", 0), ("dl", "delete ", 1), ("da", "delete[] ", 1), ("aw", "co_await ", 1),
    ("sz", "sizeof ", 1), ("az", "alignof ", 1), ("cl", "()", 0), ("ix", "[]", 0), ("qu", "?", 0),
    ("ps", "+", 1), ("ng", "-", 1), ("ad", "&", 1), ("de", "*", 1), ("co", "~", 1), ("nt", "!", 1),
    ("pp", "++", 1), ("mm", "--", 1), ("pl", "+", 2), ("mi", "-", 2), ("ml", "*", 2), ("dv", "/", 2),
    ("rm", "%", 2), ("an", "&", 2), ("or", "|", 2), ("eo", "^", 2), ("ls", "<<", 2), ("rs", ">>", 2),
    ("aS", "=", 2), ("pL", "+=", 2), ("mI", "-=", 2), ("mL", "*=", 2), ("dV", "/=", 2), ("rM", "%=", 2),
    ("aN", "&=", 2), ("oR", "|=", 2), ("eO", "^=", 2), ("lS", "<<=", 2), ("rS", ">>=", 2),
    ("eq", "==", 2), ("ne", "!=", 2), ("lt", "<", 2), ("gt", ">", 2), ("le", "<=", 2), ("ge", ">=", 2),
    ("ss", "<=>", 2), ("aa", "&&", 2), ("oo", "||", 2), ("cm", ",", 2),
    ("pm", "->*", 2), ("pt", "->", 2), ("dt", ".", 2), ("ds", ".*", 2),
];

/// The spelling and the number of operands of the operator whose code `mangled` starts with.
pub fn operator(mangled: &str) -> Option<(&'static str, u8)> {
    let &(_, spelling, operands) = OPERATORS.iter().find(|(code, ..)| mangled.starts_with(code))?;
    Some((spelling, operands))
}
