//! Recognises frame lines that were seen before, without parsing or hashing them.
//!
//! An address nearly always stands for the same symbol and library as the last time. So the address
//! picks a template, and two comparisons confirm it: of the text before the offset, and after it.
//! A new address, as most leaves have, is tried with the template last seen near it.

use crate::model::{FrameId, Id, Interner, id_type};
use crate::sys::simd::{self, hex_digits, same};

/// perf prints a tab, the address padded to this width, and a blank.
const ADDRESS_WIDTH: usize = 16;
/// Where the symbol starts in a frame line.
pub const TEXT_START: usize = ADDRESS_WIDTH + 2;

/// How many times longer the table of guesses is than that of neighbours.
const SLOTS_PER_NEIGHBOURHOOD: usize = 4;

/// The frame that a line stands for. `None` if it stands for several, or for one that depends on more than the template.
pub type Meaning = Option<FrameId>;

id_type! {
    /// A frame line's text, with the address and the digits of the offset left out.
    struct TemplateId;
}

id_type! {
    /// What follows the digits of an offset, through the line end. It is mostly the library.
    struct TailId;
}

#[derive(Default)]
pub struct FrameLineCache {
    /// The text before the offset's digits, and the id of the tail. Without an offset, just the text
    /// through the line end.
    texts: Interner<u8, TemplateId>,
    templates: Vec<Template>,
    tails: Interner<u8, TailId>,
    /// The tail of the last line that was parsed.
    last_tail: Option<TailId>,
    /// By a hash of the address.
    guesses: Vec<LineGuess>,
    /// By a hash of all but the last two digits of the address.
    nearby: Vec<TemplateId>,
    /// What follows the address in the last line without a symbol. Broken chains are runs of such lines, at
    /// addresses that never recur.
    unknown_text: Vec<u8>,
    unknown_frame: Option<FrameId>,
    key: Vec<u8>,
}

/// Its fields are narrow so that a [`LineGuess`] takes 16 bytes. A line that they cannot describe is not cached.
#[derive(Clone, Copy, Default)]
struct Template {
    /// Where its text starts in the arena of `texts`.
    start: u32,
    /// Where the offset's digits start in the text; 0 without an offset.
    split: u16,
    /// The index of the tail, if there is an offset.
    tail: u16,
    /// The index of the frame, or [`NOT_PLAIN`].
    frame: u32,
}

const NOT_PLAIN: u32 = u32::MAX;

impl Template {
    #[inline]
    fn tail(self) -> TailId {
        TailId::from_index(self.tail.into())
    }

    #[inline]
    fn meaning(self) -> Meaning {
        (self.frame != NOT_PLAIN).then(|| FrameId::from_index(self.frame as usize))
    }
}

/// What is expected to follow an address. It holds a copy of the template, which spares two reads from memory.
/// It holds the length too, so that the processor can start on the next line while this one is compared.
#[derive(Clone, Copy, Default)]
struct LineGuess {
    template: Template,
    /// More bits of the address's hash.
    tag: u16,
    /// Of the text after the address; 0 in an empty slot.
    len: u16,
}

/// Consecutive lines that stand for the same frame.
pub struct LineRun {
    pub frame: FrameId,
    pub lines: usize,
    /// In bytes.
    pub len: usize,
}

impl FrameLineCache {
    /// Sizes the table for input that comes in blocks like this one. A small input should touch few pages, and
    /// a table beyond the larger size costs more in misses of the processor's cache than it saves.
    pub fn prepare(&mut self, block: &[u8]) {
        let slots = if block.len() < 64 << 10 { 1 << 9 } else { 1 << 14 };
        if self.guesses.len() < slots {
            self.guesses = vec![LineGuess::default(); slots];
            self.nearby = vec![TemplateId::default(); slots / SLOTS_PER_NEIGHBOURHOOD];
        }
    }

    /// The lines that open `text` and are like the last one without a symbol, with no source line under them.
    #[inline]
    pub fn unknown_run(&self, text: &[u8]) -> Option<LineRun> {
        let frame = self.unknown_frame?;
        let line_len = TEXT_START + self.unknown_text.len();
        let mut lines = 0;
        while let Some((line, [b'\t' | b'\n', ..])) = text[lines * line_len..].split_at_checked(line_len)
            && same(&line[TEXT_START..], &self.unknown_text)
            && address(line).is_some()
        {
            lines += 1;
        }
        (lines > 0).then_some(LineRun { frame, lines, len: lines * line_len })
    }

    /// If `text` opens with a known frame line, that line's length and meaning.
    #[inline(always)]
    pub fn recognise(&self, text: &[u8]) -> Option<(usize, Meaning)> {
        let (slot, tag) = self.place(address(text)?);
        let guess = Some(self.guesses[slot]).filter(|guess| guess.tag == tag && guess.len > 0)?;
        let rest = &text[TEXT_START..];
        let line = rest.get(..guess.len.into())?;
        let template = guess.template;
        let expected = &self.texts.arena()[template.start as usize..];
        let fits = match usize::from(template.split) {
            0 => same(line, &expected[..line.len()]),
            split => {
                let tail = self.tails.get(template.tail());
                let digits = line.len() - split - tail.len();
                hex_digits(rest[split..].first_chunk()?).trailing_ones() as usize == digits
                    && same(&line[..split], &expected[..split])
                    && same(&line[split + digits..], tail)
            }
        };
        fits.then_some((TEXT_START + line.len(), template.meaning()))
    }

    /// The same for a line at a new address, in the function last seen near it.
    #[inline]
    pub fn recognise_nearby(&mut self, text: &[u8]) -> Option<(usize, Meaning)> {
        let address = address(text)?;
        let id = *self.neighbour(address);
        let template = self.templates.get(id.index()).filter(|template| template.split > 0)?;
        let split = usize::from(template.split);
        let digits = hex_digits(text.get(TEXT_START + split..)?.first_chunk()?).trailing_ones() as usize;
        if digits == 0 {
            return None;
        }
        let len = split + digits + self.tails.get(template.tail()).len();
        self.expect(address, id, len);
        self.recognise(text)
    }

    /// The meaning of a whole line, with its line end, if it has a known template and the tail of the last line
    /// that was parsed.
    #[inline]
    pub fn look_up(&mut self, line: &[u8]) -> Option<Meaning> {
        let address = address(line)?;
        let tail = self.last_tail?;
        let before_tail = line.strip_suffix(self.tails.get(tail))?;
        let digits = hex_digits(before_tail.last_chunk()?).leading_ones() as usize;
        let head = before_tail.get(TEXT_START..before_tail.len() - digits).filter(|_| digits > 0)?;
        self.set_key(head, tail);
        let id = self.texts.find(&self.key)?;
        self.expect(address, id, line.len() - TEXT_START);
        *self.neighbour(address) = id;
        Some(self.templates[id.index()].meaning())
    }

    /// Makes the key of a template that has an offset. It cannot equal the key of a template without one, since
    /// only those end in a line break.
    #[inline]
    fn set_key(&mut self, head: &[u8], tail: TailId) {
        self.key.clear();
        self.key.extend_from_slice(head);
        self.key.extend((tail.index() as u64).to_le_bytes());
    }

    /// Learns a whole line, with its line end, and the symbol in it. `meaning` runs only for a new template.
    /// Gives `None` for a line that is not laid out as perf's own are, or that a [`Template`] cannot describe.
    #[inline]
    pub fn learn(
        &mut self,
        line: &[u8],
        symbol: &[u8],
        is_unknown: bool,
        meaning: impl FnOnce() -> Meaning,
    ) -> Option<Meaning> {
        let address = address(line).filter(|_| line.ends_with(b"\n"))?;
        let text = &line[TEXT_START..];
        let offset = text.strip_prefix(symbol)?.strip_prefix(b"+0x");
        let split = offset.map_or(0, |offset| text.len() - offset.len());
        let start = self.texts.arena().len().try_into().ok()?;
        let mut template = Template { start, split: split.try_into().ok()?, ..Template::default() };
        let id = match offset {
            None => self.texts.intern(text),
            Some(offset) => {
                let digits = offset.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
                let tail = self.tails.intern(&offset[digits..]);
                template.tail = tail.index().try_into().ok()?;
                self.last_tail = Some(tail);
                self.set_key(&text[..split], tail);
                self.texts.intern(&self.key)
            }
        };
        if id.index() == self.templates.len() {
            template.frame = meaning().map_or(NOT_PLAIN, |frame| frame.index() as u32);
            self.templates.push(template);
        }
        self.expect(address, id, text.len());
        *self.neighbour(address) = id;
        let meaning = self.templates[id.index()].meaning();
        if is_unknown && meaning.is_some() {
            text.clone_into(&mut self.unknown_text);
            self.unknown_frame = meaning;
        }
        Some(meaning)
    }

    #[inline]
    fn expect(&mut self, address: u128, id: TemplateId, len: usize) {
        let (slot, tag) = self.place(address);
        let template = self.templates[id.index()];
        self.guesses[slot] = LineGuess { template, tag, len: len.try_into().unwrap_or(0) };
    }

    #[inline]
    fn neighbour(&mut self, address: u128) -> &mut TemplateId {
        // The last two digits are the top two bytes.
        let slot = self.place(address << 16).0;
        &mut self.nearby[slot / SLOTS_PER_NEIGHBOURHOOD]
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
pub fn address(line: &[u8]) -> Option<u128> {
    let [b'\t', address @ .., b' '] = line.first_chunk::<TEXT_START>()? else { return None };
    // One run of blanks, and then digits to the end.
    let blanks = simd::within(address, b' ', b' ');
    let digits = hex_digits(address);
    (blanks | digits == u16::MAX && digits != 0 && blanks & blanks.wrapping_add(1) == 0)
        .then(|| u128::from_le_bytes(*address))
}
