//! The table of names that `jeprof --raw`, and servers that dump their own heap, put before a profile.

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::import::support::first_word;
use crate::io::{Input, Lines, Tolerance};
use crate::model::Interner;
use crate::sys::hash::HashMap;
use crate::sys::text;

#[derive(Default)]
pub struct SymbolTable {
    names: Interner<u8>,
    by_address: HashMap<u64, u32>,
}

impl SymbolTable {
    pub fn opens(head: &[u8]) -> bool {
        head.strip_prefix(b"--- symbol").is_some_and(|rest| rest.first().is_some_and(u8::is_ascii_whitespace))
    }

    /// Reads lines such as `0x1f name`, up to the one that announces the profile.
    pub fn read(lines: &mut Lines<Input>, tolerance: &mut Tolerance) -> Result<Self> {
        let mut table = Self::default();
        while let Some((number, line)) = tolerance.next_line(lines)? {
            let (word, name) = first_word(line);
            match word.strip_prefix(b"0x").and_then(|digits| text::number(digits, 16)) {
                // The writer had no name for it.
                Some(_) if name.is_empty() || name.starts_with(b"0x") || name == b"??" => {}
                Some(address) => _ = table.by_address.insert(address, table.names.intern(name)),
                None if word == b"---" && matches!(name, b"heap" | b"growth") => return Ok(table),
                None if word == b"---" && !matches!(name, b"" | b"symbol") => {
                    let error =
                        Error::new("only a heap profile is read after a table of names").excerpt(line);
                    return Err(error.at_line(number).hint("give the profile that this was made from"));
                }
                None if word == b"---" || word.is_empty() || word.contains(&b'=') => {}
                None => tolerance.stray(number, line, "this is no line of a table of names")?,
            }
        }
        Err(Error::new("the profile is cut off inside its table of names").at_line(tolerance.line()))
    }

    /// The functions at an address, outermost first. The table has a caller's address less one, which is what
    /// `address` is, but the first address of a stack as it is.
    pub fn functions(&self, address: u64) -> Option<Vec<&[u8]>> {
        let known =
            self.by_address.get(&address).or_else(|| self.by_address.get(&address.checked_add(1)?))?;
        let joined = self.names.get(*known);
        let mut functions = Vec::new();
        let mut start = 0;
        for at in joined.find_iter("--").filter(|&at| !joined[..at].ends_with(b"operator")) {
            functions.push(without_start_address(&joined[start..at]));
            start = at + 2;
        }
        functions.push(without_start_address(&joined[start..]));
        Some(functions)
    }
}

/// `main<000000000000117c>` as `main`. jeprof tells functions of one name apart in this way.
fn without_start_address(name: &[u8]) -> &[u8] {
    let is_address =
        |digits: &[u8]| matches!(digits.len(), 8 | 16) && digits.iter().all(u8::is_ascii_hexdigit);
    let parts = name.strip_suffix(b">").and_then(|rest| rest.rsplit_once_str("<"));
    parts.filter(|(_, digits)| is_address(digits)).map_or(name, |(function, _)| function)
}
