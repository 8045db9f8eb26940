//! Rust and C++ names as perf spells them: GNU's spelling, without parameters, hashes or suffixes.
//!
//! C++ has its own reader here because `cpp_demangle` spells one name in forty differently, and
//! moves the parameters of a function that holds a lambda into the middle of its name.

mod expression;
mod mangled_names;
mod parser;
mod print;
mod tree;
mod types;

use std::borrow::Cow;
use std::fmt::Write;

/// GNU's demangler, and so perf, leaves a longer C++ name as it is.
const MAX_MANGLED: usize = 1024;

/// Whether `name` opens as a mangled C++ or Rust name does.
pub fn is_mangled(name: &[u8]) -> bool {
    name.starts_with(b"_Z") || name.starts_with(b"_R")
}

/// A name that is not mangled, or not correctly, stays as it is.
pub fn demangle(name: &[u8]) -> Cow<'_, [u8]> {
    let mangled = str::from_utf8(name).ok().filter(|_| is_mangled(name));
    let spelled = mangled.and_then(|name| rust(name).or_else(|| cpp(name)));
    spelled.map_or(Cow::Borrowed(name), |name| Cow::Owned(name.into_bytes()))
}

fn rust(name: &str) -> Option<String> {
    let bare = if name.starts_with("_R") {
        name.split('.').next()?
    } else {
        // Only the closing hash tells Rust's older scheme from C++.
        let hash = name.rfind("17h")? + 3;
        crate::sys::text::number(name.as_bytes().get(hash..hash + 16)?, 16)?;
        name.get(..hash + 17).filter(|bare| bare.ends_with('E'))?
    };
    let mut spelled = String::new();
    write!(spelled, "{:#}", rustc_demangle::try_demangle(bare).ok()?).ok()?;
    Some(spelled)
}

fn cpp(name: &str) -> Option<String> {
    let (nodes, root) =
        mangled_names::symbol(name.strip_prefix("_Z").filter(|_| name.len() <= MAX_MANGLED)?)?;
    print::spell(&nodes, root)
}
