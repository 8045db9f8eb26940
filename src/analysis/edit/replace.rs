//! `--replace PATTERN TEXT`.

use regex::bytes::Regex;

use crate::analysis::pattern;
use crate::error::{Error, Result};
use crate::sys::text;

#[derive(Clone)]
pub struct Replacement {
    pattern: Regex,
    /// The replacement text, with every reference to a group written as `${group}`.
    template: Vec<u8>,
}

impl Replacement {
    /// Fails if the pattern is bad, or if `text` refers to a group that the pattern lacks.
    ///
    /// References get braces: without them, the regex crate reads `$1_x` as a group `1_x`, and puts in nothing.
    pub fn new(pattern: &[u8], mut text: &[u8]) -> Result<Self> {
        let pattern = pattern::compile(pattern)?;
        let mut template = Vec::new();
        while let Some(at) = memchr::memchr(b'$', text) {
            template.extend_from_slice(&text[..at]);
            let (group, rest) = split_group(&text[at + 1..]);
            if group.is_empty() {
                template.extend_from_slice(b"$$");
            } else if has_group(&pattern, group) {
                template.extend([b"${", group, b"}"].concat());
            } else {
                let cause = format!("the pattern of --replace has no group `{}`", text::printable(group));
                return Err(Error::new(cause).hint("brackets make a group; $$ is a dollar sign"));
            }
            text = rest;
        }
        template.extend_from_slice(text);
        Ok(Self { pattern, template })
    }

    pub(super) fn apply(&self, name: &[u8]) -> Vec<u8> {
        self.pattern.replace_all(name, self.template.as_slice()).into_owned()
    }
}

/// Splits what follows a `$` into the group that it names, if any, and the rest.
fn split_group(text: &[u8]) -> (&[u8], &[u8]) {
    let run = |is_part: fn(&u8) -> bool| text.split_at(text.iter().take_while(|byte| is_part(byte)).count());
    match (text, memchr::memchr(b'}', text)) {
        ([b'$', rest @ ..], _) => (b"", rest),
        ([b'{', ..], Some(end @ 2..)) => (&text[1..end], &text[end + 1..]),
        ([b'0'..=b'9', ..], _) => run(u8::is_ascii_digit),
        _ => run(|&byte| byte.is_ascii_alphanumeric() || byte == b'_'),
    }
}

fn has_group(pattern: &Regex, group: &[u8]) -> bool {
    match text::number(group, 10) {
        Some(number) => number < pattern.captures_len() as u64,
        None => pattern.capture_names().flatten().any(|name| name.as_bytes() == group),
    }
}
