//! The name of a function, read from the original text around its start.
//!
//! A map names words, not functions. An engine places a function at the bracket that opens its parameters, so the
//! token there may be the function's name, the word `function`, or a parameter.

use std::sync::LazyLock;

use regex::Regex;
use sourcemap::{SourceView, Token};

/// A source with longer lines is itself minified.
const MAX_COLUMN: u32 = 4096;
/// How many lines above its constructor a class is looked for.
const MAX_CLASS_LINES: u32 = 2000;

struct Patterns {
    /// These two match the text from the token on.
    declaration: Regex,
    method: Regex,
    /// This matches the text before the token.
    assignment: Regex,
    class: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let pattern = |text| Regex::new(text).expect("the pattern is valid");
    Patterns {
        declaration: pattern(r"^(?:(?:async\s+)?function\b[\s*]*|class\s+)([\w$]+)"),
        method: pattern(r"^(#?[\w$]+)\s*[(<]"),
        assignment: pattern(
            r"(?:([#\w$]+)\s*:[^=;,(){}]+|(?:this\.)?([#\w$.]+)\s*)=\s*(?:async\s*)?(?:<[^=]*>)?(\(\s*)?$",
        ),
        class: pattern(r"\bclass\s+([\w$]+)|([\w$]+)\s*=\s*class\b"),
    }
});

/// `token` covers the `column` at which `function` starts in the script. `None` if the map lacks the source.
pub fn name_in_source(token: Token, function: &str, column: u32) -> Option<String> {
    let source = token.get_source_view()?;
    let (line, before, after) = split_at_token(source, token)?;
    // A token further away belongs to other code. A bundler also maps its wrapper to the first word of a module.
    let distance = column.checked_sub(token.get_dst_col())? as usize;
    if distance > "async function* ".len() + function.len() {
        return None;
    }
    if after.starts_with("constructor(") {
        return class_above(source, line, before);
    }
    let name = |pattern: &Regex| {
        let word = pattern.captures(after)?.get(1)?.as_str();
        (!matches!(word, "function" | "async" | "extends")).then(|| word.to_owned())
    };
    if is_anonymous(function) {
        // A minifier takes the name off a function that is used once, and puts the function in place of its call.
        let follows_keyword = ["function", "function*", "async function"].map(str::len).contains(&distance);
        return name(&PATTERNS.declaration)
            .filter(|_| follows_keyword)
            .or_else(|| assigned_name(source, line, before, after));
    }
    name(&PATTERNS.declaration)
        .or_else(|| name(&PATTERNS.method))
        .or_else(|| assigned_name(source, line, before, after))
}

/// The number of a token's original line, and that line's text before the token and from it on.
fn split_at_token<'a>(source: &'a SourceView, token: Token) -> Option<(u32, &'a str, &'a str)> {
    let place = token.get_raw_token();
    let text = source.get_line(place.src_line).filter(|_| place.src_col < MAX_COLUMN)?;
    let mut units = 0;
    let (at, _) = text.char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > place.src_col as usize
    })?;
    // terser's token for a private method comes after the `#`.
    let (before, after) = text.split_at(at - usize::from(text[..at].ends_with('#')));
    Some((place.src_line, before, after))
}

/// The `f` of `const f = (count) =>` or of `f = function (`. The first parameter may be on a line of its own.
fn assigned_name(source: &SourceView, line: u32, before: &str, after: &str) -> Option<String> {
    let above = || source.get_line(line.checked_sub(1)?).filter(|text| text.len() < MAX_COLUMN as usize);
    let before = if before.trim().is_empty() { above()? } else { before };
    let found = PATTERNS.assignment.captures(before)?;
    // In `x = (() => 1)()` it is the result that gets the name.
    let is_called =
        found.get(3).is_some() && ["(", "function", "async"].iter().any(|word| after.starts_with(word));
    let is_function = after.starts_with(['(', '<'])
        || after.starts_with("function")
        || after.contains("=>")
        || found.get(3).is_some();
    found.get(1).or(found.get(2)).filter(|_| is_function && !is_called).map(|name| name.as_str().to_owned())
}

/// The nearest class that opens before a constructor, on its `line` or above.
fn class_above(source: &SourceView, line: u32, before: &str) -> Option<String> {
    let above = (line.saturating_sub(MAX_CLASS_LINES)..line).rev().filter_map(|line| source.get_line(line));
    let is_code = |text: &&str| !text.trim_start().starts_with(['*', '/']);
    let found = [before]
        .into_iter()
        .chain(above)
        .filter(is_code)
        .find_map(|text| PATTERNS.class.captures_iter(text).last())?;
    found.get(1).or(found.get(2)).map(|name| name.as_str().to_owned()).filter(|name| name != "extends")
}

pub fn is_anonymous(function: &str) -> bool {
    matches!(function, "" | "(anonymous)" | "<anonymous>" | "(anonymous function)")
}

/// What the script itself says of a name that an engine has put together, such as `get size` or `Cart.add`.
pub fn last_word(function: &str) -> &str {
    function.rsplit([' ', '.']).next().unwrap_or(function)
}
