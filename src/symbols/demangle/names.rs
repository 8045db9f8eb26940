//! Reads the names of the Itanium C++ ABI's mangling. The methods are called after its grammar's rules.

use super::operators::operator;
use super::parser::{Parser, ScopeStyle};
use super::tree::{Node, NodeId, Nodes, Signature};

/// A class of the standard library that is mangled as `S` and one letter.
struct Abbreviation {
    letter: &'static str,
    short: &'static str,
    /// Before a constructor or destructor, it is spelled in full as this class with these arguments.
    class: &'static str,
    arguments: &'static str,
}

const STRING_ARGUMENTS: &str = "<char, std::char_traits<char>, std::allocator<char> >";
const STREAM_ARGUMENTS: &str = "<char, std::char_traits<char> >";

const ABBREVIATIONS: [Abbreviation; 6] = [
    Abbreviation { letter: "a", short: "std::allocator", class: "allocator", arguments: "" },
    Abbreviation { letter: "b", short: "std::basic_string", class: "basic_string", arguments: "" },
    Abbreviation { letter: "s", short: "std::string", class: "basic_string", arguments: STRING_ARGUMENTS },
    Abbreviation { letter: "i", short: "std::istream", class: "basic_istream", arguments: STREAM_ARGUMENTS },
    Abbreviation { letter: "o", short: "std::ostream", class: "basic_ostream", arguments: STREAM_ARGUMENTS },
    Abbreviation {
        letter: "d",
        short: "std::iostream",
        class: "basic_iostream",
        arguments: STREAM_ARGUMENTS,
    },
];

pub struct Name {
    pub node: NodeId,
    /// The qualifiers of a member function, such as ` const`.
    qualifiers: String,
}

impl Name {
    fn plain(node: NodeId) -> Self {
        Self { node, qualifiers: String::new() }
    }
}

/// Takes apart what follows `_Z`, up to the parameters. Returns the nodes and their root.
pub fn symbol(rest: &str) -> Option<(Nodes<'_>, NodeId)> {
    [ScopeStyle::Path, ScopeStyle::Type].into_iter().find_map(|scope_style| {
        let mut parser = Parser::new(rest, scope_style);
        let root = if rest.starts_with(['T', 'G']) { parser.special()? } else { parser.name()?.node };
        Some((parser.nodes, root))
    })
}

impl<'a> Parser<'a> {
    /// A name with its signature, if it has one.
    pub fn encoding(&mut self) -> Option<NodeId> {
        if self.rest.starts_with(['T', 'G']) {
            return self.nested(Self::special);
        }
        let Name { node: name, qualifiers } = self.nested(Self::name)?;
        if self.rest.is_empty() || self.rest.starts_with('E') {
            return Some(name);
        }
        let has_return = self.nodes.arguments_of(name).is_some() && !self.last_returns_nothing;
        let returns = if has_return { Some(self.parse_type()?) } else { None };
        let parameters = self.parameters()?;
        Some(self.add(Node::Function(name, Signature { returns, parameters, qualifiers })))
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
            "TH" => ("TLS init function for @", self.name()?.node),
            "TW" => ("TLS wrapper function for @", self.name()?.node),
            "GV" => ("guard variable for @", self.name()?.node),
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

    pub fn name(&mut self) -> Option<Name> {
        if self.eat("N") {
            let qualifiers = self.qualifiers().concat() + self.reference_qualifier();
            return Some(Name { node: self.path(true)?, qualifiers });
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
            self.add(Node::Scoped { scope, name })
        } else {
            self.unqualified()?
        };
        if self.rest.starts_with('I') && !is_substitution {
            self.substitutions.push(name);
        }
        self.with_arguments(name).map(Name::plain)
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
                (_, Some(scope)) => self.unqualified().map(|name| self.add(Node::Scoped { scope, name }))?,
            });
            if remember && !is_substitution && !self.rest.starts_with('E') {
                self.substitutions.extend(path);
            }
        }
        path
    }

    /// A name that is declared inside a function.
    fn local_name(&mut self) -> Option<Name> {
        let mut scope = self.encoding()?;
        self.expect("E")?;
        if let Node::Function(_, signature) = &mut self.nodes[scope] {
            signature.returns = None;
        }
        if self.eat("d") {
            let argument = self.index(10).map(|index| self.text(format!("{{default arg#{}}}", index + 1)))?;
            scope = self.add(Node::Scoped { scope, name: argument });
        }
        let Name { node: name, qualifiers } =
            if self.eat("s") { Name::plain(self.text("string literal")) } else { self.nested(Self::name)? };
        self.skip_discriminator();
        Some(Name { node: self.add(Node::Scoped { scope, name }), qualifiers })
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
                self.add(Node::Lambda { parameters, number })
            }
            _ if self.eat("cv") => {
                let outer = std::mem::replace(&mut self.in_conversion, true);
                let target = self.parse_type()?;
                self.in_conversion = outer;
                self.add(Node::Conversion(target))
            }
            _ if self.eat("li") => self.source_name().map(|suffix| self.fill("operator\"\" @", &[suffix]))?,
            _ => {
                let spelling = operator(self.rest)?.spelling;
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
        Some(self.add(Node::Name(self.last_name.into())))
    }

    /// A reference back to an earlier part of the name, or an abbreviation.
    pub fn substitution(&mut self) -> Option<NodeId> {
        self.expect("S")?;
        if self.eat("t") {
            return Some(self.text("std"));
        }
        let Some(&Abbreviation { short, class, arguments, .. }) =
            ABBREVIATIONS.iter().find(|known| self.eat(known.letter))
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
        self.index(10).map(|index| self.add(Node::Parameter(index)))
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
        let arguments = self.until_end(Self::argument).map(|arguments| self.add(Node::List(arguments)))?;
        self.last_name = last_name;
        self.last_returns_nothing = last_returns_nothing;
        self.in_conversion = in_conversion;
        Some(self.add(Node::Template { name, arguments }))
    }

    fn argument(&mut self) -> Option<NodeId> {
        match self.rest.as_bytes() {
            [b'L', ..] => self.expression(),
            _ if self.eat("X") => self.expression().filter(|_| self.eat("E")),
            _ if self.eat("J") || self.eat("I") => {
                self.until_end(Self::argument).map(|all| self.add(Node::Pack(all)))
            }
            _ => self.parse_type(),
        }
    }
}
