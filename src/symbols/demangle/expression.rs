//! Reads the literals and expressions that template arguments and `decltype` put in a C++ name.

use super::parser::{CppParser, ScopeStyle, operator};
use super::tree::{CppNode, NodeId};

/// Each cast's code, and its pattern for [`CppParser::fill`].
const CASTS: [(&str, &str); 4] = [
    ("sc", "static_cast<@>(@)"),
    ("dc", "dynamic_cast<@>(@)"),
    ("cc", "const_cast<@>(@)"),
    ("rc", "reinterpret_cast<@>(@)"),
];

/// Each integer type's code, and the suffix of its literals.
const INTEGERS: [(&str, &str); 6] =
    [("i", ""), ("j", "u"), ("l", "l"), ("m", "ul"), ("x", "ll"), ("y", "ull")];

impl CppParser<'_> {
    pub fn expression(&mut self) -> Option<NodeId> {
        self.nested(Self::any_expression)
    }

    fn any_expression(&mut self) -> Option<NodeId> {
        if let Some(&(_, pattern)) = CASTS.iter().find(|(code, _)| self.eat(code)) {
            let parts = [self.parse_type()?, self.expression()?];
            return Some(self.fill(pattern, &parts));
        }
        let (pattern, parts) = match self.rest.as_bytes() {
            [b'T', ..] => return self.template_parameter(),
            [b'0'..=b'9', ..] => return self.unresolved(None),
            _ if self.eat("on") => return self.unresolved(None),
            _ if self.eat("L") => return self.literal().filter(|_| self.eat("E")),
            _ if self.eat("sr") => return self.scope().and_then(|scope| self.unresolved(Some(scope))),
            _ if self.eat("sp") => {
                return self.expression().map(|pattern| self.add(CppNode::Expansion(pattern)));
            }
            _ if self.eat("sZ") => return self.expression().map(|pack| self.add(CppNode::PackLength(pack))),
            _ if self.eat("fpT") => return Some(self.add(CppNode::Name("this".into()))),
            _ if self.eat("fp") => {
                return self
                    .index(10)
                    .map(|index| self.add(CppNode::Name(format!("{{parm#{}}}", index + 1).into())));
            }
            _ if self.eat("gs") => ("::@", vec![self.expression()?]),
            _ if self.eat("st") => ("sizeof (@)", vec![self.parse_type()?]),
            _ if self.eat("at") => ("alignof (@)", vec![self.parse_type()?]),
            _ if self.eat("il") => ("{@}", vec![self.expressions()?]),
            _ if self.eat("tl") => ("@{@}", vec![self.parse_type()?, self.expressions()?]),
            _ if self.eat("cl") => ("@(@)", vec![self.operand()?, self.expressions()?]),
            _ if self.eat("ix") => ("@[@]", vec![self.operand()?, self.expression()?]),
            _ if self.eat("qu") => ("@?@ : @", vec![self.operand()?, self.operand()?, self.operand()?]),
            _ if self.eat("cv") => match self.parse_type()? {
                target if self.eat("_") => ("(@)(@)", vec![target, self.expressions()?]),
                target => ("(@)@", vec![target, self.operand()?]),
            },
            _ => self.operation()?,
        };
        Some(self.fill(pattern, &parts))
    }

    /// An operator with its operands, as a pattern and parts for [`CppParser::fill`].
    fn operation(&mut self) -> Option<(&'static str, Vec<NodeId>)> {
        let (spelling, operands) = operator(self.rest)?;
        self.rest = &self.rest[2..];
        let is_postfix = matches!(spelling, "++" | "--") && !self.eat("_");
        let sign = self.text(spelling);
        let mut first = self.expression()?;
        // The address of a plain member function is spelled without its parameters.
        if let (CppNode::Function(name, signature), "&", 1) = (&self.nodes[first], spelling, operands)
            && matches!(self.nodes[*name], CppNode::Scoped { .. })
            && signature.qualifiers.is_empty()
        {
            first = *name;
        }
        let first = self.add(CppNode::Operand(first));
        Some(match operands {
            1 if is_postfix => ("@@", vec![first, sign]),
            1 => ("@@", vec![sign, first]),
            2 => (if spelling == ">" { "(@@@)" } else { "@@@" }, vec![first, sign, self.operand()?]),
            _ => return None,
        })
    }

    fn operand(&mut self) -> Option<NodeId> {
        self.expression().map(|inner| self.add(CppNode::Operand(inner)))
    }

    fn expressions(&mut self) -> Option<NodeId> {
        self.until_end(Self::expression).map(|all| self.add(CppNode::List(all)))
    }

    /// The scope of a dependent name: a path, or in the older mangling a type that starts alike.
    fn scope(&mut self) -> Option<NodeId> {
        if self.rest.starts_with(|c: char| c.is_ascii_digit()) && self.scope_style == ScopeStyle::Path {
            return self.path(false);
        }
        self.parse_type()
    }

    /// A name that depends on a template parameter.
    fn unresolved(&mut self, scope: Option<NodeId>) -> Option<NodeId> {
        self.eat("on");
        let name = self.unqualified()?;
        let name = scope.map_or(name, |scope| self.add(CppNode::Scoped { scope, name }));
        self.with_arguments(name)
    }

    fn literal(&mut self) -> Option<NodeId> {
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
        let kind = self.parse_type()?;
        let value = self.value();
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
