//! A frame line: `address symbol+0xoffset (library)`, where all but the address is optional.

use bstr::ByteSlice;

use crate::folded::split_closing_group;
use crate::import::perf::site::Site;
use crate::sys::text;

const INLINED: &[u8] = b"inlined";

/// A frame line, split after its address, and the source line under it if there is one.
#[derive(Clone, Copy)]
pub struct FrameLine<'a> {
    pub address: &'a [u8],
    pub rest: &'a [u8],
    pub source: &'a [u8],
}

impl<'a> FrameLine<'a> {
    /// Splits a line whose first word is an address.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let line = line.trim_ascii_start();
        let line = line.strip_prefix(b"0x").unwrap_or(line);
        let (address, rest) = line.split_at(line.iter().take_while(|byte| byte.is_ascii_hexdigit()).count());
        let is_word = (1..=16).contains(&address.len()) && rest.first().is_none_or(u8::is_ascii_whitespace);
        is_word.then(|| Self { address, rest: rest.trim_ascii_start(), source: b"" })
    }

    /// Whether the line ends in something that can only be a library.
    pub fn has_library(&self) -> bool {
        split_library(self.rest, false).1.is_some()
    }

    pub fn has_offset(&self) -> bool {
        without_offset(self.rest).len() < self.rest.len()
    }

    /// `libraries` says that frames in this input have them, so a closing group is one whatever it holds.
    #[inline]
    pub fn site(&self, libraries: bool) -> Site<'a> {
        let (symbol, library) = split_library(self.rest, libraries && !self.source.ends_with(b"(inlined)"));
        let source = self.source.strip_suffix(b" (inlined)");
        Site {
            address: text::number(self.address, 16),
            symbol: without_offset(symbol),
            library: library.filter(|&library| library != INLINED).unwrap_or_default(),
            inlined: library == Some(INLINED) || source.is_some(),
            source: without_discriminator(source.unwrap_or(self.source)),
        }
    }
}

/// Splits `symbol (library)`. Unless a library is `expected`, the parentheses may be part of the symbol.
#[inline]
fn split_library(rest: &[u8], expected: bool) -> (&[u8], Option<&[u8]>) {
    // A path may hold an unbalanced parenthesis.
    let by_path = || {
        rest.strip_suffix(b")").and_then(|text| text.rfind(" (/").map(|at| (&text[..at], &text[at + 2..])))
    };
    let group = split_closing_group(rest).filter(|(before, _)| matches!(before, [] | [.., b' ']));
    let Some((symbol, library)) = group.or_else(by_path) else { return (rest, None) };
    let symbol = symbol.trim_ascii_end();
    let is_library = expected
        || matches!(library, [b'/' | b'[', ..] | INLINED)
        || without_offset(symbol).len() < symbol.len();
    // `perf script -F +dsoff` adds the offset in the library.
    if is_library { (symbol, Some(without_offset(library))) } else { (rest, None) }
}

#[inline]
fn without_offset(symbol: &[u8]) -> &[u8] {
    let digits = symbol.iter().rev().take_while(|byte| byte.is_ascii_hexdigit()).count();
    symbol[..symbol.len() - digits].strip_suffix(b"+0x").filter(|_| digits > 0).unwrap_or(symbol)
}

fn without_discriminator(source: &[u8]) -> &[u8] {
    let group = split_closing_group(source).filter(|(_, note)| note.starts_with(b"discriminator"));
    group.map_or(source, |(place, _)| place.trim_ascii_end())
}

/// False if the first byte of `text` shows that it does not open with a source line.
#[inline]
pub fn may_open_with_source(text: &[u8]) -> bool {
    !matches!(text, [] | [b'\t' | b'\n' | b'\r', ..])
}

/// The text of a source line, which `-F +srcline` puts under a frame: `file:line` or `library[address]`.
pub fn source(line: &[u8]) -> Option<&[u8]> {
    let text = line.trim_ascii_start();
    let place = without_discriminator(text.strip_suffix(b" (inlined)").unwrap_or(text));
    let is_place = match place {
        [library @ .., b']'] => {
            library.rsplit_once_str("[").is_some_and(|(_, at)| text::number(at, 16).is_some())
        }
        _ => place.rsplit_once_str(":").is_some_and(|(_, line)| line == b"?" || text::is_digits(line)),
    };
    // Without its indent, only the look of a file name tells it from a thread such as `kworker/0:1`.
    let is_file = !place.contains(&b' ') && (place.contains(&b'.') || place.starts_with(b"??"));
    let is_placed = line.len() - text.len() == 2 && line[0] == b' ' || is_file;
    let is_frame = FrameLine::parse(line).is_some();
    ((is_place && is_placed || line == b"  (inlined)" || line == b"   (inlined)") && !is_frame)
        .then_some(text)
}
