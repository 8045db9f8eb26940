//! Recognises frame lines that were seen before, without parsing or hashing them.
//!
//! An address nearly always stands for the same symbol and library as the last time. So the address
//! picks a template, and two comparisons confirm it: of the text before the offset, and after it.
//! A new address, as most leaves have, is tried with the template last seen near it.

use super::frame::Frame;
use crate::model::Interner;
use crate::sys::simd::{self, same};

/// perf prints a tab, the address padded to this width, and a blank.
const ADDRESS: usize = 16;
pub const TEXT_START: usize = ADDRESS + 2;

/// So many slots for addresses have one for a neighbourhood.
const NEIGHBOURS: usize = 4;

/// The value of a line that stands for several frames, or whose name depends on its address.
pub const NOT_PLAIN: u32 = u32::MAX;

/// Frame lines by their text, with the address and the digits of the offset left out.
#[derive(Default)]
pub struct Memo {
    /// The text before the offset's digits, a line break, and the text after them through the line end.
    /// Without an offset, just the text through the line end.
    templates: Interner<u8>,
    /// For each template, the length of the first part (0 without an offset), and what it stands for.
    entries: Vec<(u32, u32)>,
    /// By a hash of the address.
    guesses: Vec<Guess>,
    /// Templates by a hash of all but the last digits of the address.
    nearby: Vec<u32>,
    /// The last line without a symbol, after its address, and its value. Broken chains are runs of
    /// these, at addresses that never recur.
    unknown: (Vec<u8>, u32),
    key: Vec<u8>,
}

/// Holding the length lets the processor start on the next line while this one is compared.
#[derive(Clone, Copy, Default)]
struct Guess {
    template: u32,
    /// More bits of the address's hash.
    tag: u16,
    /// Of the text after the address; 0 in an empty slot.
    len: u16,
}

impl Memo {
    /// Sizes the table for input that comes in blocks like this one; a small input should touch few pages.
    pub fn prepare(&mut self, block: &[u8]) {
        let wanted = if block.len() < 64 << 10 { 1 << 9 } else { 1 << 14 };
        if self.guesses.len() < wanted {
            (self.guesses, self.nearby) = (vec![Guess::default(); wanted], vec![0; wanted / NEIGHBOURS]);
        }
    }

    /// How many lines that open `text` are like the last one without a symbol, with no source line
    /// under them; and their length and value.
    #[inline]
    pub fn unknown_run(&self, text: &[u8]) -> (usize, usize, u32) {
        let (unknown, value) = (self.unknown.0.as_slice(), self.unknown.1);
        let (len, mut rest, mut count) = (TEXT_START + unknown.len(), text, 0);
        while let Some((line, after @ [b'\t' | b'\n', ..])) = rest.split_at_checked(len)
            && !unknown.is_empty()
            && same(&line[TEXT_START..], unknown)
            && address(line).is_some()
        {
            (rest, count) = (after, count + 1);
        }
        (count, len, value)
    }

    /// If `text` opens with a known frame line, the line's length and the value it was learnt with.
    #[inline]
    pub fn recognise(&self, text: &[u8]) -> Option<(usize, u32)> {
        let (address, rest) = (address(text)?, &text[TEXT_START..]);
        let (slot, tag) = self.place(address);
        let guess = Some(self.guesses[slot]).filter(|guess| guess.tag == tag && guess.len > 0)?;
        let (line, template) = (rest.get(..guess.len.into())?, self.templates.get(guess.template));
        let (split, value) = self.entries[guess.template as usize];
        let fits = match split as usize {
            0 => same(line, template),
            split => {
                let digits = line.len() + 1 - template.len();
                hex_digits(rest[split..].first_chunk()?).trailing_ones() as usize == digits
                    && same(&line[..split], &template[..split])
                    && same(&line[split + digits..], &template[split + 1..])
            }
        };
        fits.then_some((TEXT_START + line.len(), value))
    }

    /// The same for a line at a new address, in the function last seen near it.
    #[inline]
    pub fn recognise_nearby(&mut self, text: &[u8]) -> Option<(usize, u32)> {
        let (address, rest) = (address(text)?, &text[TEXT_START..]);
        let id = *self.neighbour(address);
        let split = self.entries.get(id as usize).filter(|entry| entry.0 > 0)?.0 as usize;
        let more_digits = hex_digits(rest.get(split..)?.first_chunk()?).trailing_ones().checked_sub(1)?;
        self.expect(address, id, self.templates.get(id).len() + more_digits as usize);
        self.recognise(text)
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
        let address = address(line).filter(|_| line.ends_with(b"\n"))?;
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
        self.expect(address, id, text.len());
        *self.neighbour(address) = id;
        let value = self.entries[id as usize].1;
        if unknown && value != NOT_PLAIN {
            text.clone_into(&mut self.unknown.0);
            self.unknown.1 = value;
        }
        Some(value)
    }

    #[inline]
    fn expect(&mut self, address: u128, template: u32, len: usize) {
        let (slot, tag) = self.place(address);
        self.guesses[slot] = Guess { template, tag, len: len.try_into().unwrap_or(0) };
    }

    #[inline]
    fn neighbour(&mut self, address: u128) -> &mut u32 {
        // The last three digits are the top three bytes.
        let slot = self.place(address << 24).0;
        &mut self.nearby[slot / NEIGHBOURS]
    }

    /// The slot and tag of an address. A poor spread only makes for more wrong guesses, each of which
    /// costs one ordinary parse.
    #[inline]
    fn place(&self, address: u128) -> (usize, u16) {
        let product =
            u128::from(address as u64 ^ 0x9e37_79b9_7f4a_7c15) * (address >> 64 ^ 0xc2b2_ae3d_27d4_eb4f);
        let hash = product as u64 ^ (product >> 64) as u64;
        ((hash >> 32) as usize & (self.guesses.len() - 1), (hash >> 48) as u16)
    }
}

/// The text of the address that opens a line, if the line is laid out as perf's own are.
#[inline(always)]
fn address(line: &[u8]) -> Option<u128> {
    let [b'\t', address @ .., b' '] = line.first_chunk::<TEXT_START>()? else { return None };
    // One run of blanks, and then digits to the end.
    let (blanks, digits) = (simd::within(address, b' ', b' '), hex_digits(address));
    (blanks | digits == u16::MAX && digits != 0 && blanks & blanks.wrapping_add(1) == 0)
        .then(|| u128::from_le_bytes(*address))
}

#[inline]
fn hex_digits(bytes: &[u8; 16]) -> u16 {
    simd::within(bytes, b'0', b'9') | simd::within(bytes, b'a', b'f')
}
