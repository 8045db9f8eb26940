//! Reads the names of the Itanium C++ ABI's mangling. Its types and expressions are next door.

use std::borrow::Cow;

use super::expression::operator;
use super::tree::{Id, Node, Signature, arguments_of};

const MAX_DEPTH: usize = 128;

/// The letter after `S`, the short spelling, and the class as its constructors spell it.
const STANDARD: [(&str, &str, &str, &str); 6] = [
    ("a", "std::allocator", "allocator", ""),
    ("b", "std::basic_string", "basic_string", ""),
    ("s", "std::string", "basic_string", "<char, std::char_traits<char>, std::allocator<char> >"),
    ("i", "std::istream", "basic_istream", "<char, std::char_traits<char> >"),
    ("o", "std::ostream", "basic_ostream", "<char, std::char_traits<char> >"),
    ("d", "std::iostream", "basic_iostream", "<char, std::char_traits<char> >"),
];

#[derive(Default)]
pub struct Parser<'a> {
    pub rest: &'a str,
    pub nodes: Vec<Node<'a>>,
    /// What `S_`, `S0_` and so on refer to.
    pub seen: Vec<Id>,
    /// Within the type of `operator T`, template arguments belong to the operator.
    pub in_conversion: bool,
    /// Older compilers write the scope of a dependent name as a type, with no closing `E`.
    pub old_scopes: bool,
    /// The class that a constructor or destructor would be named after.
    last_name: &'a str,
    /// Whether the last name read was of a function that has no return type.
    last_returns_nothing: bool,
    depth: usize,
}

/// Takes apart what follows `_Z`, up to the parameters.
pub fn symbol(rest: &str) -> Option<(Vec<Node<'_>>, Id)> {
    [false, true].into_iter().find_map(|old_scopes| {
        let mut parser = Parser { rest, old_scopes, ..Parser::default() };
        let root = if rest.starts_with(['T', 'G']) { parser.special()? } else { parser.name()?.0 };
        Some((parser.nodes, root))
    })
}

impl<'a> Parser<'a> {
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

    pub fn add(&mut self, node: Node<'a>) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn text(&mut self, text: impl Into<Cow<'a, str>>) -> Id {
        self.add(Node::Text(text.into()))
    }

    /// The pieces of `pattern`, with one of `parts` for each `@`.
    pub fn fill(&mut self, pattern: &'a str, parts: &[Id]) -> Id {
        let mut pieces = Vec::new();
        for (index, piece) in pattern.split('@').enumerate() {
            pieces.push(self.text(piece));
            pieces.extend(parts.get(index));
        }
        self.add(Node::Joined(pieces))
    }

    /// Every cycle in the grammar passes through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let found = if self.depth > MAX_DEPTH { None } else { read(self) };
        self.depth -= 1;
        found
    }

    /// Items up to a closing `E`.
    pub fn until_end(&mut self, read: fn(&mut Self) -> Option<Id>) -> Option<Vec<Id>> {
        let mut items = Vec::new();
        while !self.eat("E") {
            items.push(self.nested(read)?);
        }
        Some(items)
    }

    /// A name with its signature, if it has one.
    pub fn encoding(&mut self) -> Option<Id> {
        if self.rest.starts_with(['T', 'G']) {
            return self.nested(Self::special);
        }
        let (name, qualifiers) = self.nested(Self::name)?;
        if self.rest.is_empty() || self.rest.starts_with('E') {
            return Some(name);
        }
        let has_return = arguments_of(&self.nodes, name).is_some() && !self.last_returns_nothing;
        let returns = if has_return { Some(self.a_type()?) } else { None };
        let parameters = self.parameters()?;
        Some(self.add(Node::Function(name, Signature { returns, parameters, qualifiers })))
    }

    fn special(&mut self) -> Option<Id> {
        let code;
        (code, self.rest) = self.rest.split_at_checked(2)?;
        let (pattern, subject) = match code {
            "TV" => ("vtable for @", self.a_type()?),
            "TT" => ("VTT for @", self.a_type()?),
            "TI" => ("typeinfo for @", self.a_type()?),
            "TS" => ("typeinfo name for @", self.a_type()?),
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

    /// A name, and the qualifiers that it has as a member function.
    pub fn name(&mut self) -> Option<(Id, String)> {
        if self.eat("N") {
            let qualifiers = self.qualifiers().concat() + self.reference_qualifier();
            return Some((self.path(true)?, qualifiers));
        }
        if self.eat("Z") {
            return self.local_name();
        }
        let is_known = self.rest.starts_with('S') && !self.rest.starts_with("St");
        let name = if is_known {
            self.substitution()?
        } else if self.eat("St") {
            let (std, name) = (self.text("std"), self.unqualified()?);
            self.add(Node::Scoped(std, name))
        } else {
            self.unqualified()?
        };
        if self.rest.starts_with('I') && !is_known {
            self.seen.push(name);
        }
        Some((self.with_arguments(name)?, String::new()))
    }

    /// Components up to a closing `E`. Each prefix can be referred back to, if `remember` is set.
    pub fn path(&mut self, remember: bool) -> Option<Id> {
        let mut path = None;
        while !self.eat("E") {
            let is_known = self.rest.starts_with('S');
            path = Some(match (self.rest.as_bytes(), path) {
                ([b'M', ..], Some(_)) => {
                    self.eat("M");
                    continue;
                }
                ([b'I', ..], Some(name)) => self.with_arguments(name)?,
                ([b'S', ..], None) => self.substitution()?,
                ([b'T', ..], None) => self.template_parameter()?,
                ([b'D', b't' | b'T', ..], None) => self.a_type()?,
                (_, None) => self.unqualified()?,
                (_, Some(scope)) => self.unqualified().map(|name| self.add(Node::Scoped(scope, name)))?,
            });
            if remember && !is_known && !self.rest.starts_with('E') {
                self.seen.extend(path);
            }
        }
        path
    }

    fn local_name(&mut self) -> Option<(Id, String)> {
        let mut scope = self.encoding()?;
        self.expect("E")?;
        if let Node::Function(_, signature) = &mut self.nodes[scope] {
            signature.returns = None;
        }
        if self.eat("d") {
            let argument = self.index(10).map(|index| self.text(format!("{{default arg#{}}}", index + 1)))?;
            scope = self.add(Node::Scoped(scope, argument));
        }
        let (name, qualifiers) = if self.eat("s") {
            (self.text("string literal"), String::new())
        } else {
            self.nested(Self::name)?
        };
        self.skip_discriminator();
        Some((self.add(Node::Scoped(scope, name)), qualifiers))
    }

    fn skip_discriminator(&mut self) {
        if self.eat("__") {
            self.digits();
            self.eat("_");
        } else if let [b'_', b'0'..=b'9', ..] = self.rest.as_bytes() {
            self.rest = &self.rest[2..];
        }
    }

    pub fn unqualified(&mut self) -> Option<Id> {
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
                self.a_type().map(|_| self.text(self.last_name))?
            }
            _ if self.eat("Ut") => {
                self.index(10).map(|index| self.text(format!("{{unnamed type#{}}}", index + 1)))?
            }
            _ if self.eat("Ul") => {
                let (parameters, (), index) = (self.parameters()?, self.expect("E")?, self.index(10)?);
                self.add(Node::Lambda(parameters, index + 1))
            }
            _ if self.eat("cv") => {
                let outer = std::mem::replace(&mut self.in_conversion, true);
                let target = self.a_type()?;
                self.in_conversion = outer;
                self.add(Node::Conversion(target))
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

    pub fn identifier(&mut self) -> Option<&'a str> {
        let (len, identifier) = (self.digits().parse().ok().filter(|&len| len > 0)?, self.rest);
        self.rest = identifier.get(len..)?;
        Some(&identifier[..len])
    }

    fn source_name(&mut self) -> Option<Id> {
        let name = self.identifier()?;
        self.last_name = if name.starts_with("_GLOBAL__N") { "(anonymous namespace)" } else { name };
        Some(self.add(Node::Name(self.last_name.into())))
    }

    pub fn substitution(&mut self) -> Option<Id> {
        self.expect("S")?;
        if self.eat("t") {
            return Some(self.text("std"));
        }
        let Some(&(_, short, class, arguments)) = STANDARD.iter().find(|(letter, ..)| self.eat(letter))
        else {
            return self.index(36).and_then(|index| self.seen.get(index).copied());
        };
        self.last_name = class;
        let before_constructor = matches!(self.rest.as_bytes(), [b'C' | b'D', b'0'..=b'5', ..]);
        Some(if before_constructor {
            self.text(format!("std::{class}{arguments}"))
        } else {
            self.text(short)
        })
    }

    pub fn template_parameter(&mut self) -> Option<Id> {
        self.expect("T")?;
        self.index(10).map(|index| self.add(Node::Parameter(index)))
    }

    /// `name`, with template arguments if any follow.
    pub fn with_arguments(&mut self, name: Id) -> Option<Id> {
        if !self.eat("I") {
            return Some(name);
        }
        let outer = (self.last_name, self.last_returns_nothing, std::mem::take(&mut self.in_conversion));
        let arguments = self.until_end(Self::argument).map(|arguments| self.add(Node::List(arguments)))?;
        (self.last_name, self.last_returns_nothing, self.in_conversion) = outer;
        Some(self.add(Node::Template(name, arguments)))
    }

    fn argument(&mut self) -> Option<Id> {
        match self.rest.as_bytes() {
            [b'L', ..] => self.expression(),
            _ if self.eat("X") => self.expression().filter(|_| self.eat("E")),
            _ if self.eat("J") || self.eat("I") => {
                self.until_end(Self::argument).map(|all| self.add(Node::Pack(all)))
            }
            _ => self.a_type(),
        }
    }
}
