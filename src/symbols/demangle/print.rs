//! Spells a parsed C++ name. A type has a left and a right part, as in `void (*` and `)(int)`.

use super::tree::{CppNode, NodeId, Signature, arguments_of};
use crate::sys::hash::HashMap;

/// Back-references let a short name unfold without end.
const MAX_STEPS: usize = 100_000;
const MAX_LEN: usize = 64 << 10;
const MAX_DEPTH: usize = 256;

/// The template whose arguments are in force, as an index into `CppPrinter::scopes`.
type Scope = Option<usize>;

struct TemplateScope {
    arguments: NodeId,
    /// Where the arguments themselves are printed.
    outer: Scope,
}

#[derive(Default)]
struct CppPrinter<'a> {
    nodes: &'a [CppNode<'a>],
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
pub fn spell(nodes: &[CppNode], root: NodeId) -> Option<String> {
    let mut printer = CppPrinter { nodes, ..CppPrinter::default() };
    printer.whole(root, None)?;
    Some(printer.out)
}

impl<'a> CppPrinter<'a> {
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
        let Some(arguments) = arguments_of(self.nodes, name) else { return scope };
        self.scopes.push(TemplateScope { arguments, outer: scope });
        Some(self.scopes.len() - 1)
    }

    /// A template's argument by position, and the scope to print it in.
    fn argument(&self, index: usize, scope: Scope) -> Option<(NodeId, Scope)> {
        let TemplateScope { arguments, outer } = self.scopes[scope?];
        let CppNode::List(arguments) = &self.nodes[arguments] else { return None };
        Some((*arguments.get(index)?, outer))
    }

    /// Follows template parameters to what they stand for.
    fn resolve(&self, mut id: NodeId, mut scope: Scope) -> Option<(NodeId, Scope)> {
        while let (CppNode::Parameter(index), false) = (&self.nodes[id], self.in_lambda) {
            (id, scope) = self.argument(*index, scope)?;
            if let CppNode::Pack(pack) = &self.nodes[id] {
                id = *pack.get(self.pack_index)?;
            }
        }
        Some((id, scope))
    }

    /// What a pointer or reference is to, and its mark. A reference to a reference is one reference.
    fn target(&mut self, inner: NodeId, mark: &'a str, mut scope: Scope) -> Option<(NodeId, Scope, &'a str)> {
        if mark != "*" && !self.in_lambda && matches!(self.nodes[inner], CppNode::Parameter(_)) {
            scope = *self.first_scopes.entry(inner).or_insert(scope);
        }
        let (inner, scope) = self.resolve(inner, scope)?;
        Some(match self.nodes[inner] {
            // `&` sorts before `&&`, and wins over it.
            CppNode::Pointer(innermost, own) if mark != "*" && own != "*" => {
                (innermost, scope, mark.min(own))
            }
            _ => (inner, scope, mark),
        })
    }

    /// What opens the parentheses that a pointer to a function or an array needs.
    fn opening(&mut self, id: NodeId, scope: Scope) -> Option<&'static str> {
        let (id, scope) = self.resolve(id, scope)?;
        match self.nodes[id] {
            CppNode::FunctionType(_) => Some("("),
            CppNode::Array { .. } => Some(" ("),
            CppNode::Qualified(inner, _) => self.nested(|this| this.opening(inner, scope)),
            _ => Some(""),
        }
    }

    /// Prints what comes before a declared name. For all but functions and arrays, that is everything.
    fn left(&mut self, id: NodeId, scope: Scope) -> Option<()> {
        let (id, scope) = self.resolve(id, scope)?;
        self.nested(|this| this.left_of(&this.nodes[id], scope))
    }

    fn left_of(&mut self, node: &'a CppNode, scope: Scope) -> Option<()> {
        match *node {
            CppNode::Text(ref text) | CppNode::Name(ref text) => self.put(text),
            CppNode::Joined(ref pieces) => pieces.iter().try_for_each(|&piece| self.whole(piece, scope)),
            CppNode::List(ref items) | CppNode::Pack(ref items) => self.list(items, scope),
            CppNode::Expansion(pattern) => self.expand(pattern, scope),
            CppNode::PackLength(pack) => {
                self.pack_length(pack, scope).and_then(|len| self.put(&len.to_string()))
            }
            CppNode::Parameter(index) => self.put(&format!("auto:{}", index + 1)),
            CppNode::Scoped { scope: outer, name } => {
                self.whole(outer, scope)?;
                self.enclosed("::", name, scope, "")
            }
            CppNode::Template { name, arguments } => self.template(name, arguments, scope),
            CppNode::Conversion(target) => self.enclosed("operator ", target, scope, ""),
            CppNode::Lambda { parameters, number } => {
                let outer = std::mem::replace(&mut self.in_lambda, true);
                self.enclosed("{lambda(", parameters, scope, ")")?;
                self.in_lambda = outer;
                self.put(&format!("#{number}}}"))
            }
            CppNode::Function(name, ref signature) => {
                let inner = self.enter(name, scope);
                self.before_name(signature, inner)?;
                self.whole(name, scope)?;
                self.after_name(signature, inner)
            }
            CppNode::FunctionType(ref signature) => self.before_name(signature, scope),
            CppNode::Qualified(inner, word) => {
                self.left(inner, scope)?;
                if self.out.ends_with(word) { Some(()) } else { self.put(word) }
            }
            CppNode::Pointer(inner, mark) => {
                let (inner, scope, mark) = self.target(inner, mark, scope)?;
                self.left(inner, scope)?;
                let opening = self.opening(inner, scope)?;
                self.put(opening);
                self.put(mark)
            }
            CppNode::MemberPointer { member: inner, class } => {
                self.left(inner, scope)?;
                let opening = self.opening(inner, scope)?;
                self.enclosed(if opening.is_empty() { " " } else { opening }, class, scope, "::*")
            }
            CppNode::Array { element, .. } => self.left(element, scope),
            CppNode::Operand(inner) => match self.nodes[inner] {
                CppNode::Name(_) | CppNode::Scoped { .. } => self.whole(inner, scope),
                _ => self.enclosed("(", inner, scope, ")"),
            },
        }
    }

    /// Prints what comes after a declared name.
    fn right(&mut self, id: NodeId, scope: Scope) -> Option<()> {
        let (id, scope) = self.resolve(id, scope)?;
        self.nested(|this| match this.nodes[id] {
            CppNode::FunctionType(ref signature) => this.after_name(signature, scope),
            CppNode::Qualified(inner, _) => this.right(inner, scope),
            CppNode::Pointer(inner, mark) => {
                let (inner, scope, _) = this.target(inner, mark, scope)?;
                this.close(inner, scope)
            }
            CppNode::MemberPointer { member, .. } => this.close(member, scope),
            CppNode::Array { element, length } => {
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
        let last = if let CppNode::Scoped { name: last, .. } = self.nodes[name] { last } else { name };
        if matches!(self.nodes[last], CppNode::Conversion(_)) {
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
            CppNode::Parameter(index) if !self.in_lambda => {
                let CppNode::Pack(pack) = &self.nodes[self.argument(index, scope)?.0] else { return None };
                return Some(pack.len());
            }
            CppNode::Joined(ref parts) | CppNode::List(ref parts) | CppNode::Pack(ref parts) => &parts[..],
            CppNode::Scoped { scope, name } => &[scope, name],
            CppNode::Template { name, arguments } => &[name, arguments],
            CppNode::MemberPointer { member, class } => &[member, class],
            CppNode::Array { element, length } => &[element, length],
            CppNode::Qualified(inner, _) | CppNode::Pointer(inner, _) | CppNode::Operand(inner) => &[inner],
            CppNode::FunctionType(Signature { returns: Some(returns), parameters, .. }) => {
                &[returns, parameters]
            }
            _ => return None,
        };
        parts.iter().find_map(|&part| self.nested(|this| this.pack_length(part, scope)))
    }
}
