//! From the text of a frame to its facts: one spelling for a function, and the source line beside it.

use bstr::ByteSlice;

use crate::folded::{
    self, BRACKETS, ends_in_operator, is_word_byte, outside_brackets, split_closing_group, split_number,
};
use crate::model::{Frame, Source};

/// The frame for a name in a format that has its own fields for a source line. The name may still come from
/// folded text, and so end in a mark or, where those fields are empty, hold the line itself.
pub fn frame_at<'a>(name: &'a [u8], source: Option<Source<'a>>) -> Frame<'a> {
    let name = name.trim_ascii();
    if name.is_empty() {
        return Frame { source, ..Frame::default() };
    }
    let parsed = folded::parse_frame(name);
    match source {
        Some(_) => Frame { function: folded::split_mark(name).0, source, spelling: None, ..parsed },
        None => parsed,
    }
}

/// The last part of a path.
pub fn base_name(path: &[u8]) -> &[u8] {
    &path[memchr::memrchr(b'/', path).map_or(0, |at| at + 1)..]
}

/// A symbol without the argument list that directly follows its name, nor the qualifiers or JVM
/// return type after that. Other parentheses are part of the name: `operator()`, `Stubs (1)`.
pub fn without_arguments(symbol: &[u8]) -> &[u8] {
    let Some(close) = memchr::memrchr(b')', symbol) else { return symbol };
    let (call, after) = symbol.split_at(close + 1);
    match split_closing_group(call).filter(|_| is_qualifiers(after) || is_jvm_type(after)) {
        None | Some(([] | [.., b' ' | b'.' | b':'], _)) => symbol,
        Some((name, b"")) if ends_in_operator(name) => symbol,
        Some((name, _)) => name,
    }
}

fn is_qualifiers(text: &[u8]) -> bool {
    let mut words = text.fields_with(|character| character == ' ' || character == '&');
    words.all(|word| matches!(word, b"const" | b"volatile" | b"noexcept"))
}

fn is_jvm_type(text: &[u8]) -> bool {
    match text.trim_start_with(|character| character == '[') {
        [primitive] => b"BCDFIJSVZ".contains(primitive),
        [b'L', class @ ..] => class.iter().all(|&byte| is_word_byte(byte) || b"/$;.".contains(&byte)),
        _ => false,
    }
}

/// Reads `file:line`. Line 0 stands for none.
pub fn parse_source(place: &[u8]) -> Option<Source<'_>> {
    let (file, line) = split_number(place)?;
    (!file.is_empty() && line > 0).then_some(Source::new(file, line))
}

/// Reads `file:line:column`, where the column may be missing.
pub fn parse_source_and_column(place: &[u8]) -> Option<Source<'_>> {
    let (before, last) = split_number(place)?;
    Some(
        split_number(before)
            .map_or(Source::new(before, last), |(file, line)| Source::new(file, line).at_column(last)),
    )
}

/// A symbol without what only a symbol table adds: version, clone note, arguments and return type.
pub fn bare_function(symbol: &[u8]) -> &[u8] {
    let symbol = without_version(symbol);
    // Few symbols have a bracket, and the search for one byte is much quicker to start.
    let clone_note = symbol.find_byte(b'[').and_then(|_| symbol.find(" [clone ."));
    let symbol = &symbol[..clone_note.unwrap_or(symbol.len())];
    let name = without_arguments(symbol);
    // Only a template's symbol holds its return type. DTrace's module stands before that type.
    let is_typed = name.len() < symbol.len() && name.ends_with(b">") && !name.contains(&b'`');
    if is_typed { without_return_type(name) } else { name }
}

/// `read@@GLIBC_2.2.5` is `read`, while `read@plt` is other code.
fn without_version(symbol: &[u8]) -> &[u8] {
    let Some((name, version)) = symbol.split_once_str("@") else { return symbol };
    let version = version.strip_prefix(b"@").unwrap_or(version);
    let is_version = version.first().is_some_and(u8::is_ascii_uppercase)
        && version.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte));
    if is_version && !name.is_empty() { name } else { symbol }
}

/// What follows the last blank outside brackets. An operator's own blanks and brackets do not count.
fn without_return_type(name: &[u8]) -> &[u8] {
    let mut start = 0;
    for at in outside_brackets(name, BRACKETS) {
        let opens_word = matches!(name[..at], [] | [.., b' ' | b':']);
        match name[at..].strip_prefix(b"operator") {
            Some(&[next, ..]) if opens_word && !is_word_byte(next) => break,
            // `f() const::Local` is a scope.
            _ if name[at] == b' ' && !name[at..].starts_with(b" const::") => start = at + 1,
            _ => {}
        }
    }
    &name[start..]
}

/// Reads the file and line that a runtime has put into the name of a function, as in V8's `f /app/x.js:3:13`.
pub fn with_place_in_name(frame: Frame) -> Frame {
    match folded::parse_frame(frame.function) {
        Frame { function, source: source @ Some(_), spelling, .. } => {
            Frame { function, source, spelling, ..frame }
        }
        _ => frame,
    }
}
