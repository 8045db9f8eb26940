//! `--demangle`: finding the mangled symbol in a frame.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::strip::in_function;
use crate::folded::split_offset;
use crate::symbols::demangle::demangle;
use crate::sys::text;

/// The frame with its symbol demangled. A library before it, and an offset, `@plt`, source line or mark
/// after it, all stay.
pub fn frame(name: &[u8]) -> Vec<u8> {
    in_function(name, |function| {
        let start = function.find_byteset("`!").map_or(0, |at| at + 1);
        let symbol = split_offset(&function[start..]).0;
        let symbol = symbol.split_once_str("@").map_or(symbol, |(symbol, _)| symbol);
        match demangled(symbol).or_else(|| rest_of_rust_demangled(symbol.to_str().ok()?)) {
            Some(plain) => [&function[..start], &plain, &function[start + symbol.len()..]].concat(),
            None => function.to_vec(),
        }
    })
}

/// `None` if the symbol is not mangled.
fn demangled(symbol: &[u8]) -> Option<Vec<u8>> {
    // Mach-O puts one more underscore before every symbol.
    let symbol = if symbol.starts_with(b"__") { &symbol[1..] } else { symbol };
    Some(demangle(symbol)).filter(|plain| plain.as_ref() != symbol).map(Cow::into_owned)
}

/// Finishes a Rust name that a C++ demangler has half decoded: its path is split, but its escapes and hash
/// remain. The name is mangled again and then demangled as Rust. `None` for any other name.
fn rest_of_rust_demangled(symbol: &str) -> Option<Vec<u8>> {
    let is_hash = |digits: &str| digits.len() == 16 && text::number(digits.as_bytes(), 16).is_some();
    let hashed = symbol.rsplit_once("::h").is_some_and(|(_, digits)| is_hash(digits));
    if !hashed && !["$LT$", "$u7b$", "$u20$", "$RF$"].iter().any(|escape| symbol.contains(escape)) {
        return None;
    }
    let is_part = |part: &str| part.starts_with(|first: char| !first.is_ascii_digit());
    let parts = symbol.split("::").map(|part| is_part(part).then(|| format!("{}{part}", part.len())));
    let hash = if hashed { "" } else { "17h0123456789abcdef" };
    demangled(format!("_ZN{}{hash}E", parts.collect::<Option<String>>()?).as_bytes())
}
