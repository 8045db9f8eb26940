//! Spells a parsed C++ name. A type has a left and a right part, as in `void (*` and `)(int)`.

use super::tree::{Id, Node, Signature, arguments_of};

/// Back-references let a short name unfold without end.
const MAX_STEPS: usize = 100_000;
const MAX_LEN: usize = 64 << 10;
const MAX_DEPTH: usize = 256;

/// The template whose arguments are in force, as an index into `Printer::scopes`.
type Scope = Option<usize>;

struct Printer<'a> {
    nodes: &'a [Node<'a>],
    out: String,
    /// Each template's arguments, and the scope that they are themselves printed in.
    scopes: Vec<(Id, Scope)>,
    /// For a reference to a parameter, the scope it first had. It keeps that wherever it is reused.
    first_scopes: Vec<Option<Scope>>,
    /// Which of a pack's arguments is being printed.
    pack_index: usize,
    /// Among a lambda's parameters, a template parameter is an `auto`.
    in_lambda: bool,
    /// GNU writes `> >`, but `>>` at this length, where an empty pack ended the list.
    no_gap_at: usize,
    steps: usize,
    depth: usize,
}

pub fn spell(nodes: &[Node], root: Id) -> Option<String> {
    let (out, scopes, first_scopes) = (String::new(), Vec::new(), vec![None; nodes.len()]);
    let mut printer = Printer {
        nodes,
        out,
        scopes,
        first_scopes,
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
    fn put(&mut self, text: &str) -> Option<()> {
        self.out.push_str(text);
        Some(())
    }

    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.steps, self.depth) = (self.steps + 1, self.depth + 1);
        let done = if self.steps > MAX_STEPS || self.out.len() > MAX_LEN || self.depth > MAX_DEPTH {
            None
        } else {
            step(self)
        };
        self.depth -= 1;
        done
    }

    fn whole(&mut self, id: Id, scope: Scope) -> Option<()> {
        self.left(id, scope)?;
        self.right(id, scope)
    }

    fn enter(&mut self, name: Id, scope: Scope) -> Scope {
        let Some(arguments) = arguments_of(self.nodes, name) else { return scope };
        self.scopes.push((arguments, scope));
        Some(self.scopes.len() - 1)
    }

    fn argument(&self, index: usize, scope: Scope) -> Option<(Id, Scope)> {
        let (arguments, outer) = self.scopes[scope?];
        let Node::List(arguments) = &self.nodes[arguments] else { return None };
        Some((*arguments.get(index)?, outer))
    }

    /// Follows template parameters to what they stand for.
    fn resolve(&self, mut id: Id, mut scope: Scope) -> Option<(Id, Scope)> {
        while let (Node::Parameter(index), false) = (&self.nodes[id], self.in_lambda) {
            (id, scope) = self.argument(*index, scope)?;
            if let Node::Pack(pack) = &self.nodes[id] {
                id = *pack.get(self.pack_index)?;
            }
        }
        Some((id, scope))
    }

    /// What a pointer or reference is to, and its mark. A reference to a reference is one reference.
    fn target(&mut self, inner: Id, mark: &'a str, mut scope: Scope) -> Option<(Id, Scope, &'a str)> {
        if mark != "*" && !self.in_lambda && matches!(self.nodes[inner], Node::Parameter(_)) {
            scope = *self.first_scopes[inner].get_or_insert(scope);
        }
        let (inner, scope) = self.resolve(inner, scope)?;
        Some(match self.nodes[inner] {
            Node::Pointer(innermost, own) if mark != "*" && own != "*" => (innermost, scope, mark.min(own)),
            _ => (inner, scope, mark),
        })
    }

    /// What opens the parentheses that a pointer to a function or an array needs.
    fn opening(&mut self, id: Id, scope: Scope) -> Option<&'static str> {
        let (id, scope) = self.resolve(id, scope)?;
        match self.nodes[id] {
            Node::FunctionType(_) => Some("("),
            Node::Array(..) => Some(" ("),
            Node::Qualified(inner, _) => self.nested(|this| this.opening(inner, scope)),
            _ => Some(""),
        }
    }

    fn left(&mut self, id: Id, scope: Scope) -> Option<()> {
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
            Node::Scoped(outer, inner) => {
                self.whole(outer, scope).and(self.put("::")).and(self.whole(inner, scope))
            }
            Node::Template(name, arguments) => self.template(name, arguments, scope),
            Node::Conversion(target) => self.put("operator ").and(self.whole(target, scope)),
            Node::Lambda(parameters, number) => {
                let outer = std::mem::replace(&mut self.in_lambda, true);
                self.put("{lambda(").and(self.whole(parameters, scope))?;
                self.in_lambda = outer;
                self.put(&format!(")#{number}}}"))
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
                self.opening(inner, scope).and_then(|opening| self.put(opening)).and(self.put(mark))
            }
            Node::MemberPointer(inner, class) => {
                self.left(inner, scope)?;
                let opening = self.opening(inner, scope)?;
                self.put(if opening.is_empty() { " " } else { opening });
                self.whole(class, scope).and(self.put("::*"))
            }
            Node::Array(element, _) => self.left(element, scope),
            Node::Operand(inner) => match self.nodes[inner] {
                Node::Name(_) | Node::Scoped(..) => self.whole(inner, scope),
                _ => self.put("(").and(self.whole(inner, scope)).and(self.put(")")),
            },
        }
    }

    fn right(&mut self, id: Id, scope: Scope) -> Option<()> {
        let (id, scope) = self.resolve(id, scope)?;
        self.nested(|this| match this.nodes[id] {
            Node::FunctionType(ref signature) => this.after_name(signature, scope),
            Node::Qualified(inner, _) => this.right(inner, scope),
            Node::Pointer(inner, mark) => {
                let (inner, scope, _) = this.target(inner, mark, scope)?;
                this.close(inner, scope)
            }
            Node::MemberPointer(inner, _) => this.close(inner, scope),
            Node::Array(element, length) => {
                this.put(if this.out.ends_with(']') { "[" } else { " [" });
                this.whole(length, scope).and(this.put("]"))?;
                this.right(element, scope)
            }
            _ => Some(()),
        })
    }

    fn close(&mut self, inner: Id, scope: Scope) -> Option<()> {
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
        self.put("(").and(self.whole(signature.parameters, scope)).and(self.put(")"))?;
        self.put(&signature.qualifiers);
        signature.returns.map_or(Some(()), |returns| self.right(returns, scope))
    }

    fn template(&mut self, name: Id, arguments: Id, scope: Scope) -> Option<()> {
        let last = if let Node::Scoped(_, last) = self.nodes[name] { last } else { name };
        if matches!(self.nodes[last], Node::Conversion(_)) {
            self.scopes.push((arguments, scope));
            self.whole(name, Some(self.scopes.len() - 1))?;
        } else {
            self.whole(name, scope)?;
        }
        self.put(if self.out.ends_with('<') { " <" } else { "<" });
        self.whole(arguments, scope)?;
        self.put(if self.out.ends_with('>') && self.out.len() != self.no_gap_at { " >" } else { ">" })
    }

    fn list(&mut self, items: &[Id], scope: Scope) -> Option<()> {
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

    fn expand(&mut self, pattern: Id, scope: Scope) -> Option<()> {
        let Some(len) = self.pack_length(pattern, scope) else {
            return self.put("(").and(self.whole(pattern, scope)).and(self.put(")..."));
        };
        let outer = self.pack_index;
        for index in 0..len {
            self.pack_index = index;
            self.put(if index == 0 { "" } else { ", " }).and(self.whole(pattern, scope))?;
        }
        self.pack_index = outer;
        Some(())
    }

    /// The length of the first pack that a pattern mentions.
    fn pack_length(&mut self, id: Id, scope: Scope) -> Option<usize> {
        let parts = match self.nodes[id] {
            Node::Parameter(index) if !self.in_lambda => {
                let Node::Pack(pack) = &self.nodes[self.argument(index, scope)?.0] else { return None };
                return Some(pack.len());
            }
            Node::Joined(ref parts) | Node::List(ref parts) | Node::Pack(ref parts) => &parts[..],
            Node::Scoped(a, b) | Node::Template(a, b) | Node::MemberPointer(a, b) | Node::Array(a, b) => {
                &[a, b]
            }
            Node::Qualified(inner, _) | Node::Pointer(inner, _) | Node::Operand(inner) => &[inner],
            Node::FunctionType(Signature { returns: Some(returns), parameters, .. }) => {
                &[returns, parameters]
            }
            _ => return None,
        };
        parts.iter().find_map(|&part| self.nested(|this| this.pack_length(part, scope)))
    }
}
