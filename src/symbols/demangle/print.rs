//! Spells a parsed C++ name. A type has a left and a right part, as in `void (*` and `)(int)`.

use super::tree::{Node, NodeId, Nodes, Signature};
use crate::sys::hash::HashMap;

/// Back-references let a short name unfold without end.
const MAX_STEPS: usize = 100_000;
const MAX_LEN: usize = 64 << 10;
const MAX_DEPTH: usize = 256;

/// The template whose arguments are in force, as an index into `Printer::scopes`.
type Scope = Option<usize>;

struct TemplateScope {
    arguments: NodeId,
    /// Where the arguments themselves are printed.
    outer: Scope,
}

struct Printer<'a> {
    nodes: &'a Nodes<'a>,
    out: String,
    scopes: Vec<TemplateScope>,
    /// For a reference to a parameter, the scope it first had. It keeps that wherever it is reused.
    first_scopes: HashMap<NodeId, Scope>,
    /// Which of a pack's arguments is being printed.
    pack_index: usize,
    /// Among a lambda's parameters, a template parameter is an `auto`.
    in_lambda: bool,
    /// The length of `out` when an empty pack last ended a list. There GNU writes `>>` and not its usual `> >`.
    no_gap_at: usize,
    steps: usize,
    depth: usize,
}

/// `None` if the name refers to what it does not have, or unfolds past the limits.
pub fn spell(nodes: &Nodes, root: NodeId) -> Option<String> {
    let mut printer = Printer {
        nodes,
        out: String::new(),
        scopes: Vec::new(),
        first_scopes: HashMap::default(),
        pack_index: 0,
        in_lambda: false,
        no_gap_at: 0,
        steps: 0,
        depth: 0,
    };
    printer.whole(root, None)?;
    Some(printer.out)
}

impl<'a> Printer<'a> {
    /// Appends `text`. It always gives `Some`, so that it can be the last expression of a printing step.
    fn put(&mut self, text: &str) -> Option<()> {
        self.out.push_str(text);
        Some(())
    }

    /// Runs `step` one level deeper, unless a limit is reached.
    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.steps += 1;
        self.depth += 1;
        let done = if self.steps > MAX_STEPS || self.out.len() > MAX_LEN || self.depth > MAX_DEPTH {
            None
        } else {
            step(self)
        };
        self.depth -= 1;
        done
    }

    fn whole(&mut self, id: NodeId, scope: Scope) -> Option<()> {
        self.left(id, scope)?;
        self.right(id, scope)
    }

    /// Prints all of a node between two pieces of text.
    fn enclosed(&mut self, before: &str, id: NodeId, scope: Scope, after: &str) -> Option<()> {
        self.put(before);
        self.whole(id, scope)?;
        self.put(after)
    }

    /// The scope inside the function called `name`.
    fn enter(&mut self, name: NodeId, scope: Scope) -> Scope {
        let Some(arguments) = self.nodes.arguments_of(name) else { return scope };
        self.scopes.push(TemplateScope { arguments, outer: scope });
        Some(self.scopes.len() - 1)
    }

    /// A template's argument by position, and the scope to print it in.
    fn argument(&self, index: usize, scope: Scope) -> Option<(NodeId, Scope)> {
        let TemplateScope { arguments, outer } = self.scopes[scope?];
        let Node::List(arguments) = &self.nodes[arguments] else { return None };
        Some((*arguments.get(index)?, outer))
    }

    /// Follows template parameters to what they stand for.
    fn resolve(&self, mut id: NodeId, mut scope: Scope) -> Option<(NodeId, Scope)> {
        while let (Node::Parameter(index), false) = (&self.nodes[id], self.in_lambda) {
            (id, scope) = self.argument(*index, scope)?;
            if let Node::Pack(pack) = &self.nodes[id] {
                id = *pack.get(self.pack_index)?;
            }
        }
        Some((id, scope))
    }

    /// What a pointer or reference is to, and its mark. A reference to a reference is one reference.
    fn target(&mut self, inner: NodeId, mark: &'a str, mut scope: Scope) -> Option<(NodeId, Scope, &'a str)> {
        if mark != "*" && !self.in_lambda && matches!(self.nodes[inner], Node::Parameter(_)) {
            scope = *self.first_scopes.entry(inner).or_insert(scope);
        }
        let (inner, scope) = self.resolve(inner, scope)?;
        Some(match self.nodes[inner] {
            // `&` sorts before `&&`, and wins over it.
            Node::Pointer(innermost, own) if mark != "*" && own != "*" => (innermost, scope, mark.min(own)),
            _ => (inner, scope, mark),
        })
    }

    /// What opens the parentheses that a pointer to a function or an array needs.
    fn opening(&mut self, id: NodeId, scope: Scope) -> Option<&'static str> {
        let (id, scope) = self.resolve(id, scope)?;
        match self.nodes[id] {
            Node::FunctionType(_) => Some("("),
            Node::Array { .. } => Some(" ("),
            Node::Qualified(inner, _) => self.nested(|this| this.opening(inner, scope)),
            _ => Some(""),
        }
    }

    /// Prints what comes before a declared name. For all but functions and arrays, that is everything.
    fn left(&mut self, id: NodeId, scope: Scope) -> Option<()> {
        let (id, scope) = self.resolve(id, scope)?;
        self.nested(|this| this.left_of(&this.nodes[id], scope))
    }

    fn left_of(&mut self, node: &'a Node, scope: Scope) -> Option<()> {
        match *node {
            Node::Text(ref text) | Node::Name(ref text) => self.put(text),
            Node::Joined(ref pieces) => pieces.iter().try_for_each(|&piece| self.whole(piece, scope)),
            Node::List(ref items) | Node::Pack(ref items) => self.list(items, scope),
            Node::Expansion(pattern) => self.expand(pattern, scope),
            Node::PackLength(pack) => {
                self.pack_length(pack, scope).and_then(|len| self.put(&len.to_string()))
            }
            Node::Parameter(index) => self.put(&format!("auto:{}", index + 1)),
            Node::Scoped { scope: outer, name } => {
                self.whole(outer, scope)?;
                self.enclosed("::", name, scope, "")
            }
            Node::Template { name, arguments } => self.template(name, arguments, scope),
            Node::Conversion(target) => self.enclosed("operator ", target, scope, ""),
            Node::Lambda { parameters, number } => {
                let outer = std::mem::replace(&mut self.in_lambda, true);
                self.enclosed("{lambda(", parameters, scope, ")")?;
                self.in_lambda = outer;
                self.put(&format!("#{number}}}"))
            }
            Node::Function(name, ref signature) => {
                let inner = self.enter(name, scope);
                self.before_name(signature, inner)?;
                self.whole(name, scope)?;
                self.after_name(signature, inner)
            }
            Node::FunctionType(ref signature) => self.before_name(signature, scope),
            Node::Qualified(inner, word) => {
                self.left(inner, scope)?;
                if self.out.ends_with(word) { Some(()) } else { self.put(word) }
            }
            Node::Pointer(inner, mark) => {
                let (inner, scope, mark) = self.target(inner, mark, scope)?;
                self.left(inner, scope)?;
                let opening = self.opening(inner, scope)?;
                self.put(opening);
                self.put(mark)
            }
            Node::MemberPointer { member: inner, class } => {
                self.left(inner, scope)?;
                let opening = self.opening(inner, scope)?;
                self.enclosed(if opening.is_empty() { " " } else { opening }, class, scope, "::*")
            }
            Node::Array { element, .. } => self.left(element, scope),
            Node::Operand(inner) => match self.nodes[inner] {
                Node::Name(_) | Node::Scoped { .. } => self.whole(inner, scope),
                _ => self.enclosed("(", inner, scope, ")"),
            },
        }
    }

    /// Prints what comes after a declared name.
    fn right(&mut self, id: NodeId, scope: Scope) -> Option<()> {
        let (id, scope) = self.resolve(id, scope)?;
        self.nested(|this| match this.nodes[id] {
            Node::FunctionType(ref signature) => this.after_name(signature, scope),
            Node::Qualified(inner, _) => this.right(inner, scope),
            Node::Pointer(inner, mark) => {
                let (inner, scope, _) = this.target(inner, mark, scope)?;
                this.close(inner, scope)
            }
            Node::MemberPointer { member, .. } => this.close(member, scope),
            Node::Array { element, length } => {
                this.enclosed(if this.out.ends_with(']') { "[" } else { " [" }, length, scope, "]")?;
                this.right(element, scope)
            }
            _ => Some(()),
        })
    }

    /// Prints the right part of a pointer to `inner`.
    fn close(&mut self, inner: NodeId, scope: Scope) -> Option<()> {
        if !self.opening(inner, scope)?.is_empty() {
            self.put(")");
        }
        self.right(inner, scope)
    }

    fn before_name(&mut self, signature: &Signature, scope: Scope) -> Option<()> {
        let Some(returns) = signature.returns else { return Some(()) };
        let start = self.out.len();
        self.left(returns, scope)?;
        let is_open = self.out[start..].matches('(').count() > self.out[start..].matches(')').count();
        self.put(if is_open { "" } else { " " })
    }

    fn after_name(&mut self, signature: &Signature, scope: Scope) -> Option<()> {
        self.enclosed("(", signature.parameters, scope, ")")?;
        self.put(&signature.qualifiers);
        signature.returns.map_or(Some(()), |returns| self.right(returns, scope))
    }

    fn template(&mut self, name: NodeId, arguments: NodeId, scope: Scope) -> Option<()> {
        let last = if let Node::Scoped { name: last, .. } = self.nodes[name] { last } else { name };
        if matches!(self.nodes[last], Node::Conversion(_)) {
            self.scopes.push(TemplateScope { arguments, outer: scope });
            self.whole(name, Some(self.scopes.len() - 1))?;
        } else {
            self.whole(name, scope)?;
        }
        self.put(if self.out.ends_with('<') { " <" } else { "<" });
        self.whole(arguments, scope)?;
        self.put(if self.out.ends_with('>') && self.out.len() != self.no_gap_at { " >" } else { ">" })
    }

    /// Prints items with commas between them. Empty packs at the end leave no comma behind.
    fn list(&mut self, items: &[NodeId], scope: Scope) -> Option<()> {
        let mut filled = self.out.len();
        for (index, &item) in items.iter().enumerate() {
            self.put(if index == 0 { "" } else { ", " });
            let start = self.out.len();
            self.whole(item, scope)?;
            if self.out.len() > start {
                filled = self.out.len();
            }
        }
        if self.out.len() > filled {
            self.out.truncate(filled);
            self.no_gap_at = filled;
        }
        Some(())
    }

    /// Prints `pattern` once for each argument of the pack in it.
    fn expand(&mut self, pattern: NodeId, scope: Scope) -> Option<()> {
        let Some(len) = self.pack_length(pattern, scope) else {
            return self.enclosed("(", pattern, scope, ")...");
        };
        let outer = self.pack_index;
        for index in 0..len {
            self.pack_index = index;
            self.enclosed(if index == 0 { "" } else { ", " }, pattern, scope, "")?;
        }
        self.pack_index = outer;
        Some(())
    }

    /// The length of the first pack that a pattern mentions.
    fn pack_length(&mut self, id: NodeId, scope: Scope) -> Option<usize> {
        let parts = match self.nodes[id] {
            Node::Parameter(index) if !self.in_lambda => {
                let Node::Pack(pack) = &self.nodes[self.argument(index, scope)?.0] else { return None };
                return Some(pack.len());
            }
            Node::Joined(ref parts) | Node::List(ref parts) | Node::Pack(ref parts) => &parts[..],
            Node::Scoped { scope, name } => &[scope, name],
            Node::Template { name, arguments } => &[name, arguments],
            Node::MemberPointer { member, class } => &[member, class],
            Node::Array { element, length } => &[element, length],
            Node::Qualified(inner, _) | Node::Pointer(inner, _) | Node::Operand(inner) => &[inner],
            Node::FunctionType(Signature { returns: Some(returns), parameters, .. }) => {
                &[returns, parameters]
            }
            _ => return None,
        };
        parts.iter().find_map(|&part| self.nested(|this| this.pack_length(part, scope)))
    }
}
