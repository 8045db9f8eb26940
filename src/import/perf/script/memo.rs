//! Recognises frame lines that were seen before, without parsing or hashing them.
//!
//! An address nearly always stands for the same symbol and library as the last time. So the address
//! picks a template, and two comparisons confirm it: of the text before the offset, and after it.

use super::frame::Frame;
use crate::model::Interner;

/// perf prints a tab, the address padded to this width, and a blank.
const ADDRESS: usize = 16;
const TEXT_START: usize = ADDRESS + 2;

const ID_BITS: u32 = 22;
const ID_MASK: u32 = (1 << ID_BITS) - 1;

/// Frame lines by their text, with the address and the digits of the offset left out.
#[derive(Default)]
pub struct Memo {
    /// The text before the offset's digits, a line break, and the text after them through the line end.
    /// Without an offset, just the text through the line end.
    templates: Interner<u8>,
    /// For each template, the length of the first part (0 without an offset), and what it stands for.
    entries: Vec<(u32, u32)>,
    /// By a hash of the address: more bits of that hash, and a template's id.
    guesses: Vec<u32>,
    /// The last template without a symbol. Broken chains are runs of these, at addresses that never recur.
    unknown: Option<u32>,
    key: Vec<u8>,
}

impl Memo {
    /// Sizes the table for input that comes in blocks like this one; a small input should touch few pages.
    pub fn prepare(&mut self, block: &[u8]) {
        let wanted = if block.len() < 64 << 10 { 1 << 9 } else { 1 << 17 };
        if self.guesses.len() < wanted {
            self.guesses = vec![0; wanted];
        }
    }

    /// If `text` opens with a known frame line, the line's length and the value it was learnt with.
    #[inline]
    pub fn recognise(&self, text: &[u8]) -> Option<(usize, u32)> {
        let (slot, tag) = self.place(text)?;
        let guess = self.guesses[slot];
        let id = if guess & !ID_MASK == tag { guess & ID_MASK } else { self.unknown? };
        let (template, (split, value)) = (self.templates.get(id), self.entries[id as usize]);
        let mut rest = &text[TEXT_START..];
        let mut ending = template;
        if split > 0 {
            rest = rest.strip_prefix(&template[..split as usize])?;
            let digits =
                (!hex_digits(u64::from_le_bytes(*rest.first_chunk()?)) & HIGH_BITS).trailing_zeros() / 8;
            if digits == 0 {
                return None;
            }
            (rest, ending) = (&rest[digits as usize..], &template[split as usize + 1..]);
        }
        Some((text.len() - rest.strip_prefix(ending)?.len(), value))
    }

    /// Splits a line where the address would end, without reading it: [`Memo::learn`] checks it.
    #[inline]
    pub fn frame(line: &[u8]) -> Option<Frame<'_>> {
        Some(Frame { address: b"", rest: line.get(TEXT_START..)?.trim_ascii_start(), source: b"" })
    }

    /// Learns a whole line, with its line end, and the symbol in it. `value` runs
    /// only for a new template. Gives `None` for a line that is not laid out as perf's own are.
    #[inline]
    pub fn learn(
        &mut self,
        line: &[u8],
        symbol: &[u8],
        unknown: bool,
        value: impl FnOnce() -> u32,
    ) -> Option<u32> {
        let (slot, tag) =
            self.place(line).filter(|_| line.ends_with(b"\n") && self.entries.len() < ID_MASK as usize)?;
        let text = &line[TEXT_START..];
        let (id, split) = match text.strip_prefix(symbol)?.strip_prefix(b"+0x") {
            None => (self.templates.intern(text), 0),
            Some(offset) => {
                self.key.clear();
                self.key.extend_from_slice(&text[..text.len() - offset.len()]);
                self.key.push(b'\n');
                self.key.extend_from_slice(
                    &offset[offset.iter().take_while(|byte| byte.is_ascii_hexdigit()).count()..],
                );
                (self.templates.intern(&self.key), text.len() - offset.len())
            }
        };
        if id as usize == self.entries.len() {
            self.entries.push((split as u32, value()));
        }
        self.guesses[slot] = tag | id;
        if unknown {
            self.unknown = Some(id);
        }
        Some(self.entries[id as usize].1)
    }

    /// The slot and tag of the address that opens `text`, if it is laid out as perf's own are.
    #[inline]
    fn place(&self, text: &[u8]) -> Option<(usize, u32)> {
        let [b'\t', address @ .., b' '] = text.first_chunk::<TEXT_START>()? else { return None };
        let address = u128::from_le_bytes(*address);
        let (left, right) = (address as u64, (address >> 64) as u64);
        let both = |mask: fn(u64) -> u64| u128::from(mask(left)) | u128::from(mask(right)) << 64;
        let (digits, blanks) = (both(hex_digits), both(|word| within(word, b' ', b' ')));
        let is_padded_number =
            digits | blanks == both(|_| HIGH_BITS) && (digits << 8) & blanks == 0 && digits >> 127 == 1;
        // A poor spread only makes for more wrong guesses, each of which costs one ordinary parse.
        let hash = (left.rotate_left(29) ^ right).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        // The top bit keeps a tag apart from an empty slot.
        let tag = ((hash >> 8) as u32 | 1 << 31) & !ID_MASK;
        is_padded_number.then_some(((hash >> 44) as usize & (self.guesses.len() - 1), tag))
    }
}

const LOW_BITS: u64 = u64::MAX / 255;
const HIGH_BITS: u64 = LOW_BITS << 7;

/// The high bit of each of eight bytes that lies in an ASCII range.
#[inline]
fn within(word: u64, first: u8, last: u8) -> u64 {
    let ascii = word & !HIGH_BITS;
    (ascii + LOW_BITS * u64::from(128 - first))
        & !(ascii + LOW_BITS * u64::from(127 - last))
        & !word
        & HIGH_BITS
}

#[inline]
fn hex_digits(word: u64) -> u64 {
    within(word, b'0', b'9') | within(word, b'a', b'f')
}
