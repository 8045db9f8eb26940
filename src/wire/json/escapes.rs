//! The inside of JSON strings: their escapes, and how bytes that are not UTF-8 pass through them.

use std::borrow::Cow;

use bstr::ByteSlice;
use memchr::memchr;

use crate::sys::{simd, text};

/// How many bytes come before the first quote, backslash or control character.
///
/// Most strings are short, and for those a call to `memchr` costs more than the search.
#[inline(always)]
pub fn plain_prefix(text: &[u8]) -> usize {
    let (chunks, tail) = text.as_chunks();
    for (index, chunk) in chunks.iter().enumerate() {
        let found = simd::within(chunk, b'"', b'"')
            | simd::within(chunk, b'\\', b'\\')
            | simd::within(chunk, 0, 0x1f);
        if found != 0 {
            return chunk.len() * index + found.trailing_zeros() as usize;
        }
    }
    text.len() - tail.len() + tail.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)).count()
}

/// Appends what the text between a string's quotes stands for, or says where a bad escape starts.
pub fn unescape(quoted: &[u8], out: &mut Vec<u8>) -> Result<(), usize> {
    let mut rest = quoted;
    while let Some(at) = memchr(b'\\', rest) {
        out.extend_from_slice(&rest[..at]);
        let (character, len) = escape(&rest[at..]).ok_or(quoted.len() - rest.len() + at)?;
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        rest = &rest[at + len..];
    }
    out.extend_from_slice(rest);
    Ok(())
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
fn escape(text: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| Some(text::number(text.get(at..at + 6)?.strip_prefix(b"\\u")?, 16)? as u16);
    let character = match *text.get(1)? {
        b'u' => {
            // JavaScript allows half a surrogate pair, which UTF-8 cannot hold.
            let decoded = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?;
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, 6 * character.len_utf16()));
        }
        byte @ (b'"' | b'\\' | b'/') => char::from(byte),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => return None,
    };
    Some((character, 2))
}

/// Undoes what `push_string` does to bytes that are not UTF-8, which is to write them as `\xNN`.
pub fn restore_name(name: &[u8]) -> Cow<'_, [u8]> {
    let restored = restore_marked_bytes(name, b"\\x");
    // Escapes that spell valid UTF-8 were not made by us: they are the name's own text.
    let invalid = || restored.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>();
    if restored.len() < name.len() && restored.len() + 3 * invalid() == name.len() {
        restored
    } else {
        name.into()
    }
}

/// Replaces each `marker` followed by two hex digits, `80` to `ff`, with the byte that the digits spell.
pub fn restore_marked_bytes<'a>(name: &'a [u8], marker: &[u8]) -> Cow<'a, [u8]> {
    if memchr(marker[0], name).is_none() {
        return name.into();
    }
    let mut parts = name.split_str(marker);
    let mut restored = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        match part {
            [b'8' | b'9' | b'a'..=b'f', b'0'..=b'9' | b'a'..=b'f', rest @ ..] => {
                restored.extend(text::number(&part[..2], 16).map(|byte| byte as u8));
                restored.extend_from_slice(rest);
            }
            _ => restored.extend(marker.iter().chain(part)),
        }
    }
    restored.into()
}
