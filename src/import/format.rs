//! How an input format describes itself. Help, man pages, completions and the manual's table come from this.

use super::options::Options;
use super::support::json::Sign;
use crate::error::Result;
use crate::io::Input;
use crate::model::{Facts, SampleSink, Style};

/// Write the fields that apply, and end with `..Format::TEXT`.
pub struct Format {
    /// The value of `--input-format`.
    pub name: &'static str,
    /// What messages call a file of it, as in "this is a Java thread dump".
    pub title: &'static str,
    /// Who writes it, in a few words.
    pub about: &'static str,
    /// A command, or the steps in a program, that make such a file. Commands are in backticks.
    pub recorded_by: &'static str,
    /// What its weights are, with the default first.
    pub measures: &'static str,
    /// All that a file of it may record.
    pub provides: Facts,
    /// The states that it tells threads to be in, if they are a closed set.
    pub states: &'static [&'static str],
    pub style: Style,
    pub memory: Memory,
    pub kind: Kind,
    /// Whether Linux perf writes it, so that `stack-collapse-perf` reads it.
    pub from_perf: bool,
    /// Whether an input that starts like this is in the format. The head may end anywhere.
    pub claims: fn(head: &[u8]) -> bool,
    /// The keys that tell a JSON format. It needs no `claims`: one pass over the text looks for the signs of all.
    pub signs: &'static [Sign],
    /// Reports the input's samples. The caller names the file in an error, and refuses an input without samples.
    pub read: fn(Input, &Options, &mut dyn SampleSink) -> Result<()>,
}

impl Format {
    /// Streamed text that records nothing but stacks and weights.
    pub const TEXT: Self = Self {
        name: "",
        title: "",
        about: "",
        recorded_by: "",
        measures: "samples",
        provides: Facts::NONE,
        states: &[],
        style: Style::PLAIN,
        memory: Memory::Streamed,
        kind: Kind::Text,
        from_perf: false,
        claims: |_| false,
        signs: &[],
        read: |_, _, _| Ok(()),
    };
}

/// What an importer holds, besides the distinct stacks and names.
#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Streamed,
    /// The file or its tables, up to 1 GiB unpacked.
    Whole,
}

/// What an importer is shown of an input.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The bytes as they are.
    Binary,
    /// Normalised text. It is not asked about text whose every line reads as folded.
    Text,
    /// Like `Text`, but asked even then, since all its lines may end in a number.
    TextLikeFolded,
}
