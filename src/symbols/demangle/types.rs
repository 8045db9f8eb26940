//! Reads the types in a mangled C++ name.

use super::parser::CppParser;
use super::tree::{CppNode, NodeId, Signature};

/// Each type's code and spelling.
#[rustfmt::skip]
const BUILT_IN: [(&str, &str); 31] = [
    ("v", "void"), ("b", "bool"), ("c", "char"), ("a", "signed char"), ("h", "unsigned char"),
    ("s", "short"), ("t", "unsigned short"), ("i", "int"), ("j", "unsigned int"),
    ("l", "long"), ("m", "unsigned long"), ("x", "long long"), ("y", "unsigned long long"),
    ("n", "__int128"), ("o", "unsigned __int128"), ("w", "wchar_t"), ("z", "..."),
    ("f", "float"), ("d", "double"), ("e", "long double"), ("g", "__float128"),
    ("Du", "char8_t"), ("Ds", "char16_t"), ("Di", "char32_t"), ("Dh", "half"), ("DF16_", "_Float16"),
    ("DF32_", "_Float32"), ("DF64_", "_Float64"),
    ("Da", "auto"), ("Dc", "decltype(auto)"), ("Dn", "decltype(nullptr)"),
];

impl CppParser<'_> {
    pub fn parse_type(&mut self) -> Option<NodeId> {
        if let Some(&(_, name)) = BUILT_IN.iter().find(|(code, _)| self.eat(code)) {
            return Some(self.text(name));
        }
        let found = if self.rest.starts_with('S') && !self.rest.starts_with("St") {
            let known = self.substitution()?;
            if !self.rest.starts_with('I') {
                return Some(known);
            }
            self.with_arguments(known)?
        } else {
            self.nested(Self::substitutable_type)?
        };
        self.substitutions.push(found);
        Some(found)
    }

    /// A type that later parts of the name can refer back to.
    fn substitutable_type(&mut self) -> Option<NodeId> {
        let qualifiers = self.qualifiers();
        let no_throw = if self.eat("Do") { " noexcept" } else { "" };
        if self.eat("F") {
            self.eat("Y");
            let returns = Some(self.parse_type()?);
            let parameters = self.parameters()?;
            let qualifiers = [no_throw, &qualifiers.concat(), self.reference_qualifier()].concat();
            self.expect("E")?;
            return Some(self.add(CppNode::FunctionType(Signature { returns, parameters, qualifiers })));
        }
        if !qualifiers.is_empty() {
            let plain = self.parse_type()?;
            return Some(
                qualifiers.iter().fold(plain, |inner, word| self.add(CppNode::Qualified(inner, word))),
            );
        }
        let node = match self.rest.as_bytes() {
            _ if self.eat("P") => CppNode::Pointer(self.parse_type()?, "*"),
            _ if self.eat("R") => CppNode::Pointer(self.parse_type()?, "&"),
            _ if self.eat("O") => CppNode::Pointer(self.parse_type()?, "&&"),
            _ if self.eat("C") => CppNode::Qualified(self.parse_type()?, " _Complex"),
            _ if self.eat("Dp") => CppNode::Expansion(self.parse_type()?),
            _ if self.eat("M") => {
                let class = self.parse_type()?;
                CppNode::MemberPointer { member: self.parse_type()?, class }
            }
            _ if self.eat("A") => {
                let length = self.length()?;
                CppNode::Array { element: self.parse_type()?, length }
            }
            _ if self.eat("Dv") => {
                let length = self.length()?;
                let element = self.parse_type()?;
                return Some(self.fill("@ __vector(@)", &[element, length]));
            }
            _ if self.eat("Dt") || self.eat("DT") => {
                let expression = self.expression().filter(|_| self.eat("E"))?;
                return Some(self.fill("decltype (@)", &[expression]));
            }
            _ if self.eat("u") => CppNode::Text(self.identifier()?.into()),
            [b'T', ..] => {
                let parameter = self.template_parameter()?;
                if self.in_conversion || !self.rest.starts_with('I') {
                    return Some(parameter);
                }
                self.substitutions.push(parameter);
                return self.with_arguments(parameter);
            }
            [b'0'..=b'9' | b'N' | b'Z' | b'S', ..] => return Some(self.name()?.0),
            _ => return None,
        };
        Some(self.add(node))
    }

    /// The length of an array or a vector.
    fn length(&mut self) -> Option<NodeId> {
        let digits = self.digits();
        let length = if digits.is_empty() && !self.rest.starts_with('_') {
            self.expression()?
        } else {
            self.text(digits)
        };
        self.expect("_").map(|()| length)
    }

    /// In the order in which they are spelled, which is the reverse of how they are mangled.
    pub fn qualifiers(&mut self) -> Vec<&'static str> {
        let all = [("r", " restrict"), ("V", " volatile"), ("K", " const")];
        let mut found: Vec<_> =
            all.into_iter().filter(|(code, _)| self.eat(code)).map(|(_, word)| word).collect();
        found.reverse();
        found
    }

    pub fn reference_qualifier(&mut self) -> &'static str {
        [("R", " &"), ("O", " &&")].into_iter().find(|(code, _)| self.eat(code)).map_or("", |(_, mark)| mark)
    }

    /// The types up to the end of a signature, where a lone `void` is none.
    pub fn parameters(&mut self) -> Option<NodeId> {
        let mut types = Vec::new();
        let is_void = self.eat("v");
        while !is_void
            && !matches!(self.rest.as_bytes(), [] | [b'E' | b'.' | b'@', ..] | [b'R' | b'O', b'E', ..])
        {
            types.push(self.parse_type()?);
        }
        Some(self.add(CppNode::List(types)))
    }
}
