//! A tool and its flags, each stated once.

/// All that is said about a tool, from which come its parser, help, man page and completions.
pub struct Spec {
    /// Without the `stack-` prefix.
    pub name: &'static str,
    /// One line, without a full stop.
    pub summary: &'static str,
    /// The ways to call the tool, without its name.
    pub usage: &'static [&'static str],
    /// Whether the first operand is a command to run, which takes every later argument as its own. Otherwise
    /// flags and operands may come in any order, up to `--`.
    pub ends_flags_at_operand: bool,
    /// Paragraphs with an empty line between them. One that is indented is shown as it is.
    pub about: &'static str,
    /// What the tool's memory grows with.
    pub memory: &'static str,
    pub groups: &'static [Group],
    /// What each example does, and its command.
    pub examples: &'static [(&'static str, &'static str)],
}

/// Flags that help lists under one title.
pub struct Group {
    pub title: &'static str,
    pub flags: &'static [Flag],
}

pub struct Flag {
    pub long: &'static str,
    pub short: Option<char>,
    pub value: Value,
    /// Whole sentences. Completions show the first.
    pub help: &'static str,
    /// Whether every tool that reads a profile has it. `-h` leaves such flags out.
    pub is_shared: bool,
    /// Whether it is there for scripts that were written for another program. `-h` leaves those out too.
    pub is_inherited: bool,
}

/// Names, each with a line about it, that a help page lists.
pub struct Listing {
    pub title: &'static str,
    pub entries: Vec<(String, &'static str)>,
}

/// What follows a flag. The text is the value's placeholder.
#[derive(Clone, Copy)]
pub enum Value {
    None,
    Text(&'static str),
    File(&'static str),
    Dir(&'static str),
    Choice(&'static str, &'static [&'static str]),
    /// May be left out. It follows `=`, or a blank if it is one of the listed choices.
    Optional(&'static str, &'static [&'static str]),
    /// Two arguments.
    Pair(&'static str),
    /// Every argument up to the next flag.
    Files(&'static str),
}

impl Flag {
    /// A flag without a value.
    pub const fn switch(long: &'static str, help: &'static str) -> Self {
        Self::new(long, Value::None, help)
    }

    pub const fn new(long: &'static str, value: Value, help: &'static str) -> Self {
        Self { long, short: None, value, help, is_shared: false, is_inherited: false }
    }

    pub const fn inherited(self) -> Self {
        Self { is_inherited: true, ..self }
    }

    pub const fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }

    pub const fn short(self, short: char) -> Self {
        Self { short: Some(short), ..self }
    }

    /// The values allowed; empty if any is.
    pub fn choices(&self) -> &'static [&'static str] {
        match self.value {
            Value::Choice(_, choices) | Value::Optional(_, choices) => choices,
            _ => &[],
        }
    }

    /// What help shows after the long name: ` FILE`, `[=WHEN]` or nothing.
    pub fn placeholder(&self) -> String {
        match self.value {
            Value::None => String::new(),
            Value::Optional(name, _) => format!("[={name}]"),
            Value::Files(name) => format!(" {name}..."),
            Value::Text(name)
            | Value::File(name)
            | Value::Dir(name)
            | Value::Choice(name, _)
            | Value::Pair(name) => {
                format!(" {name}")
            }
        }
    }

    /// The help, followed by the choices unless it explains each of them.
    pub fn description(&self) -> String {
        if self.choices().iter().all(|choice| self.help.contains(choice)) {
            return self.help.to_owned();
        }
        format!("{} One of: {}.", self.help, self.choices().join(", "))
    }

    /// The help's first sentence, without its full stop.
    pub fn first_sentence(&self) -> &'static str {
        self.help.split(". ").next().unwrap_or_default().trim_end_matches('.')
    }
}

impl Spec {
    /// Whether this is `stackutils` itself, and not one of its tools.
    pub fn is_multicall(&self) -> bool {
        self.name == env!("CARGO_PKG_NAME")
    }

    /// The name that a user types: `stack-sort`, or `stackutils` itself.
    pub fn command(&self) -> String {
        if self.is_multicall() { self.name.to_owned() } else { format!("stack-{}", self.name) }
    }

    pub fn flags(&self) -> impl Iterator<Item = &'static Flag> + use<> {
        self.groups.iter().flat_map(|group| group.flags)
    }

    pub fn paragraphs(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.about.trim_matches('\n').split("\n\n")
    }
}
