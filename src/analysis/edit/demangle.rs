//! `--demangle`: finding the mangled symbol in a frame.

use std::fmt::{self, Write};

use bstr::ByteSlice;

use super::strip::{in_function, split_offset};

/// The frame with its symbol demangled. A library before it, and an offset, `@plt`, source line or mark
/// after it, all stay.
pub fn frame(name: &[u8]) -> Vec<u8> {
    in_function(name, |function| {
        let start = function.find_byteset("`!").map_or(0, |at| at + 1);
        let symbol = split_offset(&function[start..]).0;
        let symbol = symbol.split_once_str("@").map_or(symbol, |(symbol, _)| symbol);
        match symbol.to_str().ok().and_then(|symbol| whole(symbol).or_else(|| half(symbol))) {
            Some(plain) => [&function[..start], plain.as_bytes(), &function[start + symbol.len()..]].concat(),
            None => function.to_vec(),
        }
    })
}

fn whole(symbol: &str) -> Option<String> {
    // Mach-O puts one more underscore before every symbol.
    let symbol = symbol.strip_prefix('_').filter(|rest| rest.starts_with('_')).unwrap_or(symbol);
    Some(symbol)
        .filter(|symbol| symbol.starts_with("_Z") || symbol.starts_with("_R"))
        .and_then(|symbol| rust(symbol).or_else(|| cpp(symbol)))
}

/// A Rust name that a C++ demangler has had: its path is split, but its escapes and hash are still there.
fn half(symbol: &str) -> Option<String> {
    let hashed = symbol
        .rsplit_once("::h")
        .is_some_and(|(_, hash)| hash.len() == 16 && crate::text::number(hash.as_bytes(), 16).is_some());
    if !hashed && !["$LT$", "$u7b$", "$u20$", "$RF$"].iter().any(|escape| symbol.contains(escape)) {
        return None;
    }
    let is_part = |part: &str| part.starts_with(|first: char| !first.is_ascii_digit());
    let parts = symbol.split("::").map(|part| is_part(part).then(|| format!("{}{part}", part.len())));
    rust(&format!("_ZN{}E", parts.collect::<Option<String>>()?))
}

fn rust(symbol: &str) -> Option<String> {
    let mut plain = Bounded::default();
    write!(plain, "{:#}", rustc_demangle::try_demangle(symbol).ok()?).ok()?;
    Some(plain.0)
}

fn cpp(symbol: &str) -> Option<String> {
    let (mut plain, options) =
        (Bounded::default(), cpp_demangle::DemangleOptions::new().no_params().no_return_type());
    cpp_demangle::Symbol::new(symbol).ok()?.structured_demangle(&mut plain, &options).ok()?;
    Some(plain.0)
}

/// Back references let a short symbol stand for a name of any length.
#[derive(Default)]
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > 1 << 16 { Err(fmt::Error) } else { Ok(()) }
    }
}
