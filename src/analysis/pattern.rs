//! Users' patterns, compiled one way for every tool.

use std::fmt::Write;

use regex::bytes::{Regex, RegexBuilder};

use crate::error::{Error, Result};

/// The most bytes that a compiled pattern may take.
const SIZE_LIMIT: usize = 256 << 20;
/// The most bytes that a search may spend on caching the states of its automaton.
const DFA_SIZE_LIMIT: usize = 16 << 20;

/// Compiles a pattern from the command line.
pub fn compile(pattern: &[u8]) -> Result<Regex> {
    build(&mut RegexBuilder::new(&source(pattern, false)))
}

pub fn build(builder: &mut RegexBuilder) -> Result<Regex> {
    builder.size_limit(SIZE_LIMIT).dfa_size_limit(DFA_SIZE_LIMIT).build().map_err(|error| {
        // The crate draws the pattern over several lines, and ends with the cause.
        let message = error.to_string();
        let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let error = Error::new(format!("bad pattern: {cause}"));
        match message.lines().nth(1) {
            Some(pattern) => {
                error.excerpt(pattern.trim().as_bytes()).hint(r"\ makes a mark such as ( or [ literal")
            }
            None => error,
        }
    })
}

/// A pattern in the regex crate's syntax. Bytes that are not UTF-8 stand for themselves.
pub fn source(pattern: &[u8], literal: bool) -> String {
    let mut source = String::new();
    for chunk in pattern.utf8_chunks() {
        source += &if literal { regex::escape(chunk.valid()) } else { chunk.valid().to_owned() };
        for byte in chunk.invalid() {
            // Writing to a `String` cannot fail.
            let _ = write!(source, r"(?-u:\x{byte:02x})");
        }
    }
    source
}
