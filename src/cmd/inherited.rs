//! Standing in for the FlameGraph scripts and inferno: their names, and their ways of writing a command line.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::cli::{Flag, Spec, Value};

pub const QUIET: Flag = Flag::switch("quiet", "Print no warnings.").short('q').inherited();
pub const VERBOSE: Flag = Flag::switch("verbose", "Changes nothing.").short('v').inherited();

/// Whose meaning a flag has, where they differ.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Own,
    Perl,
    Inferno,
}

/// A program whose place one of our tools can take.
pub struct Incumbent {
    pub name: &'static str,
    /// Without the `stack-` prefix.
    pub tool: &'static str,
    pub dialect: Dialect,
    /// The flags that make our tool behave as it does.
    pub implied: &'static [&'static str],
}

pub const INCUMBENTS: [Incumbent; 6] = [
    Incumbent { name: "flamegraph.pl", tool: "flame", dialect: Dialect::Perl, implied: &["--lenient"] },
    Incumbent {
        name: "inferno-flamegraph",
        tool: "flame",
        dialect: Dialect::Inferno,
        implied: &["--lenient"],
    },
    Incumbent {
        name: "stackcollapse-perf.pl",
        tool: "collapse-perf",
        dialect: Dialect::Perl,
        implied: FOLDING,
    },
    Incumbent {
        name: "inferno-collapse-perf",
        tool: "collapse-perf",
        dialect: Dialect::Inferno,
        implied: FOLDING,
    },
    Incumbent { name: "difffolded.pl", tool: "diff", dialect: Dialect::Perl, implied: DIFFING },
    Incumbent { name: "inferno-diff-folded", tool: "diff", dialect: Dialect::Inferno, implied: DIFFING },
];
const FOLDING: &[&str] = &["--lenient", "--sorted"];
const DIFFING: &[&str] = &["--lenient", "--columns=1"];

/// For each tool, the long flags of the Perl script that it replaces. Perl accepts any unambiguous prefix.
const PERL_FLAGS: [(&str, &str); 2] = [
    (
        "flame",
        "bgcolors colors countname cp encoding factor flamechart fontsize fonttype fontwidth hash height help \
         inverted minwidth nameattr nametype negate notes random reverse subtitle title total width",
    ),
    ("collapse-perf", "addrs all context event-filter inline jit kernel pid srcline tid"),
];

/// The program that the binary stands in for, if it was called by such a name.
pub fn incumbent(called_as: &OsStr) -> Option<&'static Incumbent> {
    let name = Path::new(called_as).file_name()?.to_str()?;
    let name = name.strip_suffix(std::env::consts::EXE_SUFFIX).unwrap_or(name);
    INCUMBENTS.iter().find(|incumbent| incumbent.name == name)
}

/// The arguments with each abbreviated or foreign spelling of a flag replaced by its long name in `spec`.
pub fn respelled(spec: &Spec, dialect: Dialect, mut arguments: Vec<OsString>) -> Vec<OsString> {
    if spec.ends_flags_at_operand {
        return arguments;
    }
    let mut words = arguments.iter_mut().take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        let bytes = word.as_encoded_bytes();
        let (name, value) = bytes.split_at(memchr::memchr(b'=', bytes).unwrap_or(bytes.len()));
        let Some(flag) = str::from_utf8(name).ok().and_then(|name| flag_meant(spec, dialect, name)) else {
            continue;
        };
        if value.is_empty() && !matches!(flag.value, Value::None | Value::Optional(..)) {
            // A value stays as it is, though it may look like a flag.
            words.next();
        }
        // A word whose `=value` is not UTF-8 is left alone to keep its bytes, so its flag must be spelled in full.
        // A short flag is left alone too, except for Perl, where `-w` may abbreviate a long one.
        if let Ok(value) = str::from_utf8(value)
            && (name.len() > 2 || dialect == Dialect::Perl)
        {
            *word = format!("--{}{value}", flag.long).into();
        }
    }
    arguments
}

/// The flag that a word such as `--color` or `-i` stands for, if it is one.
fn flag_meant(spec: &Spec, dialect: Dialect, word: &str) -> Option<&'static Flag> {
    let named = |long: &str| spec.flags().find(|flag| flag.long == long);
    let by_letter = || spec.flags().find(|flag| flag.short.is_some_and(|short| word == format!("-{short}")));
    let perl_flags = PERL_FLAGS.iter().find(|(tool, _)| *tool == spec.name).map_or("", |(_, flags)| flags);
    let abbreviated = |start: &str| {
        let start = start.to_ascii_lowercase();
        let mut longer = perl_flags.split_whitespace().filter(|long| long.starts_with(&start));
        longer.next().filter(|_| longer.next().is_none()).and_then(named)
    };
    match word.strip_prefix("--") {
        Some("base") if dialect == Dialect::Inferno => named("root-at"),
        Some(long) => named(long).or_else(|| abbreviated(long)),
        // Perl takes a long flag after one dash too.
        None if dialect == Dialect::Perl => abbreviated(word.strip_prefix('-')?).or_else(by_letter),
        None => by_letter(),
    }
}
