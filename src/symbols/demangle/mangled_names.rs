//! Reads the names of the Itanium C++ ABI's mangling. The methods are called after its grammar's rules.

use super::parser::{CppParser, ScopeStyle, operator};
use super::tree::{CppNode, NodeId, Signature, arguments_of};

const STRING_ARGUMENTS: &str = "<char, std::char_traits<char>, std::allocator<char> >";
const STREAM_ARGUMENTS: &str = "<char, std::char_traits<char> >";

/// The classes of the standard library that are mangled as `S` and one letter: that letter, the short spelling, and
/// the class and arguments that spell it in full before a constructor or destructor.
const ABBREVIATIONS: [(&str, &str, &str, &str); 6] = [
    ("a", "std::allocator", "allocator", ""),
    ("b", "std::basic_string", "basic_string", ""),
    ("s", "std::string", "basic_string", STRING_ARGUMENTS),
    ("i", "std::istream", "basic_istream", STREAM_ARGUMENTS),
    ("o", "std::ostream", "basic_ostream", STREAM_ARGUMENTS),
    ("d", "std::iostream", "basic_iostream", STREAM_ARGUMENTS),
];

/// Takes apart what follows `_Z`, up to the parameters. Returns the nodes and their root.
pub fn symbol(rest: &str) -> Option<(Vec<CppNode<'_>>, NodeId)> {
    [ScopeStyle::Path, ScopeStyle::Type].into_iter().find_map(|scope_style| {
        let mut parser = CppParser { rest, scope_style, ..CppParser::default() };
        let root = if rest.starts_with(['T', 'G']) { parser.special()? } else { parser.name()?.0 };
        Some((parser.nodes, root))
    })
}

impl<'a> CppParser<'a> {
    /// A name with its signature, if it has one.
    pub fn encoding(&mut self) -> Option<NodeId> {
        if self.rest.starts_with(['T', 'G']) {
            return self.nested(Self::special);
        }
        let (name, qualifiers) = self.nested(Self::name)?;
        if self.rest.is_empty() || self.rest.starts_with('E') {
            return Some(name);
        }
        let has_return = arguments_of(&self.nodes, name).is_some() && !self.last_returns_nothing;
        let returns = if has_return { Some(self.parse_type()?) } else { None };
        let parameters = self.parameters()?;
        Some(self.add(CppNode::Function(name, Signature { returns, parameters, qualifiers })))
    }

    /// Something that the compiler made: a table, a guard or a thunk.
    fn special(&mut self) -> Option<NodeId> {
        let code;
        (code, self.rest) = self.rest.split_at_checked(2)?;
        let (pattern, subject) = match code {
            "TV" => ("vtable for @", self.parse_type()?),
            "TT" => ("VTT for @", self.parse_type()?),
            "TI" => ("typeinfo for @", self.parse_type()?),
            "TS" => ("typeinfo name for @", self.parse_type()?),
            "TH" => ("TLS init function for @", self.name()?.0),
            "TW" => ("TLS wrapper function for @", self.name()?.0),
            "GV" => ("guard variable for @", self.name()?.0),
            "GT" if self.eat("t") => ("transaction clone for @", self.encoding()?),
            "Th" => ("non-virtual thunk to @", self.skip_offsets(1).and_then(|()| self.encoding())?),
            "Tv" => ("virtual thunk to @", self.skip_offsets(2).and_then(|()| self.encoding())?),
            "Tc" => {
                for _ in 0..2 {
                    let count = if self.eat("h") { 1 } else { self.expect("v").map(|()| 2)? };
                    self.skip_offsets(count)?;
                }
                ("covariant return thunk to @", self.encoding()?)
            }
            _ => return None,
        };
        Some(self.fill(pattern, &[subject]))
    }

    fn skip_offsets(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| {
            self.take_while(|c| c == 'n' || c.is_ascii_digit());
            self.expect("_")
        })
    }

    /// A name, and the qualifiers of a member function, such as ` const`.
    pub fn name(&mut self) -> Option<(NodeId, String)> {
        if self.eat("N") {
            let qualifiers = self.qualifiers().concat() + self.reference_qualifier();
            return Some((self.path(true)?, qualifiers));
        }
        if self.eat("Z") {
            return self.local_name();
        }
        let is_substitution = self.rest.starts_with('S') && !self.rest.starts_with("St");
        let name = if is_substitution {
            self.substitution()?
        } else if self.eat("St") {
            let scope = self.text("std");
            let name = self.unqualified()?;
            self.add(CppNode::Scoped { scope, name })
        } else {
            self.unqualified()?
        };
        if self.rest.starts_with('I') && !is_substitution {
            self.substitutions.push(name);
        }
        Some((self.with_arguments(name)?, String::new()))
    }

    /// Components up to a closing `E`. Each prefix can be referred back to, if `remember` is set.
    pub fn path(&mut self, remember: bool) -> Option<NodeId> {
        let mut path = None;
        while !self.eat("E") {
            let is_substitution = self.rest.starts_with('S');
            path = Some(match (self.rest.as_bytes(), path) {
                ([b'M', ..], Some(_)) => {
                    self.eat("M");
                    continue;
                }
                ([b'I', ..], Some(name)) => self.with_arguments(name)?,
                ([b'S', ..], None) => self.substitution()?,
                ([b'T', ..], None) => self.template_parameter()?,
                ([b'D', b't' | b'T', ..], None) => self.parse_type()?,
                (_, None) => self.unqualified()?,
                (_, Some(scope)) => {
                    self.unqualified().map(|name| self.add(CppNode::Scoped { scope, name }))?
                }
            });
            if remember && !is_substitution && !self.rest.starts_with('E') {
                self.substitutions.extend(path);
            }
        }
        path
    }

    /// A name that is declared inside a function.
    fn local_name(&mut self) -> Option<(NodeId, String)> {
        let mut scope = self.encoding()?;
        self.expect("E")?;
        if let CppNode::Function(_, signature) = &mut self.nodes[scope] {
            signature.returns = None;
        }
        if self.eat("d") {
            let argument = self.index(10).map(|index| self.text(format!("{{default arg#{}}}", index + 1)))?;
            scope = self.add(CppNode::Scoped { scope, name: argument });
        }
        let (name, qualifiers) = if self.eat("s") {
            (self.text("string literal"), String::new())
        } else {
            self.nested(Self::name)?
        };
        self.skip_discriminator();
        Some((self.add(CppNode::Scoped { scope, name }), qualifiers))
    }

    /// Skips the number that tells equal local names apart.
    fn skip_discriminator(&mut self) {
        if self.eat("__") {
            self.digits();
            self.eat("_");
        } else if let [b'_', b'0'..=b'9', ..] = self.rest.as_bytes() {
            self.rest = &self.rest[2..];
        }
    }

    /// One component of a path: an identifier, a constructor, a lambda or an operator.
    pub fn unqualified(&mut self) -> Option<NodeId> {
        let returns_nothing = self.rest.starts_with(['C', 'D']) || self.rest.starts_with("cv");
        let mut name = match self.rest.as_bytes() {
            [b'0'..=b'9', ..] => self.source_name()?,
            [b'L', ..] => {
                self.expect("L").and_then(|()| self.source_name()).inspect(|_| self.skip_discriminator())?
            }
            [kind @ (b'C' | b'D'), b'0'..=b'5', ..] => {
                self.rest = &self.rest[2..];
                self.text(format!("{}{}", if *kind == b'D' { "~" } else { "" }, self.last_name))
            }
            [b'C', b'I', b'1'..=b'5', ..] => {
                self.rest = &self.rest[3..];
                self.parse_type().map(|_| self.text(self.last_name))?
            }
            _ if self.eat("Ut") => {
                self.index(10).map(|index| self.text(format!("{{unnamed type#{}}}", index + 1)))?
            }
            _ if self.eat("Ul") => {
                let parameters = self.parameters()?;
                self.expect("E")?;
                let number = self.index(10)? + 1;
                self.add(CppNode::Lambda { parameters, number })
            }
            _ if self.eat("cv") => {
                let outer = std::mem::replace(&mut self.in_conversion, true);
                let target = self.parse_type()?;
                self.in_conversion = outer;
                self.add(CppNode::Conversion(target))
            }
            _ if self.eat("li") => self.source_name().map(|suffix| self.fill("operator\"\" @", &[suffix]))?,
            _ => {
                let (spelling, _) = operator(self.rest)?;
                self.rest = &self.rest[2..];
                let gap = if spelling.starts_with(char::is_alphabetic) { " " } else { "" };
                self.text(format!("operator{gap}{}", spelling.trim_end()))
            }
        };
        while self.eat("B") {
            let tag = self.identifier().map(|tag| self.text(tag))?;
            name = self.fill("@[abi:@]", &[name, tag]);
        }
        self.last_returns_nothing = returns_nothing;
        Some(name)
    }

    /// A length, and that many bytes.
    pub fn identifier(&mut self) -> Option<&'a str> {
        let len = self.digits().parse().ok().filter(|&len| len > 0)?;
        let (identifier, rest) = self.rest.split_at_checked(len)?;
        self.rest = rest;
        Some(identifier)
    }

    fn source_name(&mut self) -> Option<NodeId> {
        let name = self.identifier()?;
        self.last_name = if name.starts_with("_GLOBAL__N") { "(anonymous namespace)" } else { name };
        Some(self.add(CppNode::Name(self.last_name.into())))
    }

    /// A reference back to an earlier part of the name, or an abbreviation.
    pub fn substitution(&mut self) -> Option<NodeId> {
        self.expect("S")?;
        if self.eat("t") {
            return Some(self.text("std"));
        }
        let Some(&(_, short, class, arguments)) = ABBREVIATIONS.iter().find(|(letter, ..)| self.eat(letter))
        else {
            return self.index(36).and_then(|index| self.substitutions.get(index).copied());
        };
        self.last_name = class;
        let before_constructor = matches!(self.rest.as_bytes(), [b'C' | b'D', b'0'..=b'5', ..]);
        Some(if before_constructor {
            self.text(format!("std::{class}{arguments}"))
        } else {
            self.text(short)
        })
    }

    pub fn template_parameter(&mut self) -> Option<NodeId> {
        self.expect("T")?;
        self.index(10).map(|index| self.add(CppNode::Parameter(index)))
    }

    /// `name`, with template arguments if any follow.
    pub fn with_arguments(&mut self, name: NodeId) -> Option<NodeId> {
        if !self.eat("I") {
            return Some(name);
        }
        // What is known of the name must outlast the names among its arguments.
        let last_name = self.last_name;
        let last_returns_nothing = self.last_returns_nothing;
        let in_conversion = std::mem::take(&mut self.in_conversion);
        let arguments = self.until_end(Self::argument).map(|arguments| self.add(CppNode::List(arguments)))?;
        self.last_name = last_name;
        self.last_returns_nothing = last_returns_nothing;
        self.in_conversion = in_conversion;
        Some(self.add(CppNode::Template { name, arguments }))
    }

    fn argument(&mut self) -> Option<NodeId> {
        match self.rest.as_bytes() {
            [b'L', ..] => self.expression(),
            _ if self.eat("X") => self.expression().filter(|_| self.eat("E")),
            _ if self.eat("J") || self.eat("I") => {
                self.until_end(Self::argument).map(|all| self.add(CppNode::Pack(all)))
            }
            _ => self.parse_type(),
        }
    }
}
