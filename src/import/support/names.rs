//! Spelling rules that several importers share.

use bstr::ByteSlice;

use crate::folded::{self, ends_in_operator, is_word_byte, split_closing_group};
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
