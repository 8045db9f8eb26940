//! `--strip addresses`: taking out what differs with where code was loaded.

use bstr::ByteSlice;

use crate::analysis::diff::strip_hex;
use crate::folded::{UNKNOWN, split_offset};
use crate::sys::text::is_hex;

pub fn is_address(word: &[u8]) -> bool {
    word.strip_prefix(b"0x").is_some_and(is_hex)
}

/// A function without its offset and addresses. One that is only an address becomes `[unknown]`.
pub fn strip(name: &[u8]) -> Vec<u8> {
    let name = split_offset(name).0;
    if is_address(name) || name.len() == 16 && is_hex(name) {
        return UNKNOWN.to_vec();
    }
    // What `--addrs` makes of a frame without a symbol: `[libc.so.6 <7f3a10>]`.
    if let Some((library, address)) = name.strip_suffix(b">]").and_then(|name| name.rsplit_once_str(" <"))
        && (is_hex(address) || is_address(address))
    {
        return [library, b"]"].concat();
    }
    let mut stripped = Vec::new();
    strip_hex(name, &mut stripped);
    stripped
}
