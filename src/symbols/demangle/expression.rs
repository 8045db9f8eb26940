//! Reads the literals and expressions that template arguments and `decltype` put in a C++ name.

use super::parse::Parser;
use super::tree::{Id, Node};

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

const CASTS: [(&str, &str); 4] = [
    ("sc", "static_cast<@>(@)"),
    ("dc", "dynamic_cast<@>(@)"),
    ("cc", "const_cast<@>(@)"),
    ("rc", "reinterpret_cast<@>(@)"),
];

const INTEGERS: [(&str, &str); 6] =
    [("i", ""), ("j", "u"), ("l", "l"), ("m", "ul"), ("x", "ll"), ("y", "ull")];

/// The spelling and number of operands of the operator that `mangled` starts with.
pub fn operator(mangled: &str) -> Option<(&'static str, u8)> {
    OPERATORS
        .iter()
        .find(|(code, ..)| mangled.starts_with(code))
        .map(|&(_, spelling, operands)| (spelling, operands))
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Option<Id> {
        self.nested(Self::any_expression)
    }

    fn any_expression(&mut self) -> Option<Id> {
        if let Some(&(_, pattern)) = CASTS.iter().find(|(code, _)| self.eat(code)) {
            let parts = [self.a_type()?, self.expression()?];
            return Some(self.fill(pattern, &parts));
        }
        let (pattern, parts) = match self.rest.as_bytes() {
            [b'T', ..] => return self.template_parameter(),
            [b'0'..=b'9', ..] => return self.unresolved(None),
            _ if self.eat("on") => return self.unresolved(None),
            _ if self.eat("L") => return self.literal().filter(|_| self.eat("E")),
            _ if self.eat("sr") => return self.scope().and_then(|scope| self.unresolved(Some(scope))),
            _ if self.eat("sp") => {
                return self.expression().map(|pattern| self.add(Node::Expansion(pattern)));
            }
            _ if self.eat("sZ") => return self.expression().map(|pack| self.add(Node::PackLength(pack))),
            _ if self.eat("fpT") => return Some(self.add(Node::Name("this".into()))),
            _ if self.eat("fp") => {
                return self
                    .index(10)
                    .map(|index| self.add(Node::Name(format!("{{parm#{}}}", index + 1).into())));
            }
            _ if self.eat("gs") => ("::@", vec![self.expression()?]),
            _ if self.eat("st") => ("sizeof (@)", vec![self.a_type()?]),
            _ if self.eat("at") => ("alignof (@)", vec![self.a_type()?]),
            _ if self.eat("il") => ("{@}", vec![self.expressions()?]),
            _ if self.eat("tl") => ("@{@}", vec![self.a_type()?, self.expressions()?]),
            _ if self.eat("cl") => ("@(@)", vec![self.operand()?, self.expressions()?]),
            _ if self.eat("ix") => ("@[@]", vec![self.operand()?, self.expression()?]),
            _ if self.eat("qu") => ("@?@ : @", vec![self.operand()?, self.operand()?, self.operand()?]),
            _ if self.eat("cv") => match self.a_type()? {
                target if self.eat("_") => ("(@)(@)", vec![target, self.expressions()?]),
                target => ("(@)@", vec![target, self.operand()?]),
            },
            _ => self.operation()?,
        };
        Some(self.fill(pattern, &parts))
    }

    fn operation(&mut self) -> Option<(&'static str, Vec<Id>)> {
        let (spelling, operands) = operator(self.rest)?;
        self.rest = &self.rest[2..];
        let is_postfix = matches!(spelling, "++" | "--") && !self.eat("_");
        let (sign, mut first) = (self.text(spelling), self.expression()?);
        // The address of a plain member function is spelled without its parameters.
        if let (Node::Function(name, signature), "&", 1) = (&self.nodes[first], spelling, operands)
            && matches!(self.nodes[*name], Node::Scoped(..))
            && signature.qualifiers.is_empty()
        {
            first = *name;
        }
        let first = self.add(Node::Operand(first));
        Some(match operands {
            1 if is_postfix => ("@@", vec![first, sign]),
            1 => ("@@", vec![sign, first]),
            2 => (if spelling == ">" { "(@@@)" } else { "@@@" }, vec![first, sign, self.operand()?]),
            _ => return None,
        })
    }

    fn operand(&mut self) -> Option<Id> {
        self.expression().map(|inner| self.add(Node::Operand(inner)))
    }

    fn expressions(&mut self) -> Option<Id> {
        self.until_end(Self::expression).map(|all| self.add(Node::List(all)))
    }

    /// The scope of a dependent name: a path, or in the older mangling a type that starts alike.
    fn scope(&mut self) -> Option<Id> {
        if self.rest.starts_with(|c: char| c.is_ascii_digit()) && !self.old_scopes {
            return self.path(false);
        }
        self.a_type()
    }

    fn unresolved(&mut self, scope: Option<Id>) -> Option<Id> {
        self.eat("on");
        let name = self.unqualified()?;
        let name = scope.map_or(name, |scope| self.add(Node::Scoped(scope, name)));
        self.with_arguments(name)
    }

    fn literal(&mut self) -> Option<Id> {
        if self.eat("_Z") || self.eat("Z") {
            return self.encoding();
        }
        if let Some((_, word)) =
            [("b0", "false"), ("b1", "true")].into_iter().find(|(code, _)| self.eat(code))
        {
            return Some(self.text(word));
        }
        if let Some(&(_, suffix)) = INTEGERS.iter().find(|(code, _)| self.eat(code)) {
            let value = self.value();
            return Some(self.text(value + suffix));
        }
        let pattern = if self.rest.starts_with(['f', 'd', 'e']) { "(@)[@]" } else { "(@)@" };
        let (kind, value) = (self.a_type()?, self.value());
        if value.is_empty() {
            return Some(kind);
        }
        let value = self.text(value);
        Some(self.fill(pattern, &[kind, value]))
    }

    fn value(&mut self) -> String {
        let sign = if self.eat("n") { "-" } else { "" };
        [sign, self.take_while(|c| c != 'E')].concat()
    }
}
