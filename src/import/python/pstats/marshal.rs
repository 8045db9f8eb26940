//! As much of Python's `marshal` as a profile uses: dictionaries, tuples, numbers and strings.

use crate::error::{Error, Result};
use crate::import::support::ExpansionLimit;

/// Set in the tag of an object that later ones may refer to.
pub const REFERABLE: u8 = 0x80;

const DICTIONARY_END: u8 = b'0';

/// A profile's deepest object is a number, in a tuple, among the callers, in a tuple, in the outer dictionary.
const MAX_DEPTH: usize = 5;

#[derive(Clone, Copy)]
pub enum Object<'a> {
    Number(f64),
    Text(&'a [u8]),
    Tuple(Items),
    /// Its items are a key, its value, the next key, and so on.
    Dictionary(Items),
    /// `None`, a truth value, or a container whose items are still being read.
    Other,
}

/// A range of [`Marshal::items`].
#[derive(Clone, Copy)]
pub struct Items {
    start: usize,
    end: usize,
}

#[derive(Default)]
pub struct Marshal<'a> {
    bytes: &'a [u8],
    offset: usize,
    /// The items of all finished containers, one container after another.
    items: Vec<Object<'a>>,
    /// The items so far of the containers that are open.
    open_items: Vec<Object<'a>>,
    referable: Vec<Object<'a>>,
    /// The strings that Python 2 refers to.
    interned: Vec<Object<'a>>,
}

impl<'a> Marshal<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, ..Self::default() }
    }

    /// Reads the one object that the bytes hold.
    pub fn read(&mut self, expansion: &mut ExpansionLimit) -> Result<Object<'a>> {
        let object = self.object(1, expansion)?;
        if self.offset < self.bytes.len() {
            let error = self.corrupt("more follows its end");
            return Err(error.hint("profiles cannot be joined with cat; name each file, and they add up"));
        }
        Ok(object)
    }

    pub fn items(&self, items: Items) -> &[Object<'a>] {
        &self.items[items.start..items.end]
    }

    /// Recurses at most [`MAX_DEPTH`] times.
    fn object(&mut self, depth: usize, expansion: &mut ExpansionLimit) -> Result<Object<'a>> {
        if depth > MAX_DEPTH {
            return Err(self.corrupt("its objects nest too deeply"));
        }
        expansion.spend(2 * size_of::<Object>())?;
        let [tag] = self.take_array()?;
        let slot = (tag & REFERABLE != 0).then_some(self.referable.len());
        self.referable.extend(slot.map(|_| Object::Other));
        let kind = tag & !REFERABLE;
        let object = match kind {
            b'N' | b'T' | b'F' => Object::Other,
            b'i' => Object::Number(i32::from_le_bytes(self.take_array()?).into()),
            b'I' => Object::Number(i64::from_le_bytes(self.take_array()?) as f64),
            b'l' => Object::Number(self.long_integer()?),
            b'g' => Object::Number(f64::from_le_bytes(self.take_array()?)),
            b'z' | b'Z' | b'a' | b'A' | b'u' | b's' | b't' => {
                Object::Text(self.length(kind).and_then(|length| self.take(length))?)
            }
            b')' | b'(' | b'[' => {
                let length = self.length(kind)?;
                Object::Tuple(self.container(Some(length), depth, expansion)?)
            }
            b'{' => Object::Dictionary(self.container(None, depth, expansion)?),
            b'r' | b'R' => {
                let index = self.length(kind)?;
                let earlier = if kind == b'r' { &self.referable } else { &self.interned };
                *earlier.get(index).ok_or_else(|| self.corrupt("it refers to an object that it lacks"))?
            }
            b'c' => {
                let error =
                    Error::new("the pstats profile holds compiled code, as that of `python -m profile` does");
                return Err(error.hint("record with `python -m cProfile`"));
            }
            _ => return Err(self.corrupt(&format!("no object of a profile has the tag {tag:#04x}"))),
        };
        self.interned.extend((tag == b't').then_some(object));
        if let Some(slot) = slot {
            self.referable[slot] = object;
        }
        Ok(object)
    }

    /// Reads `length` items, or else those up to the mark that ends a dictionary.
    fn container(
        &mut self,
        length: Option<usize>,
        depth: usize,
        expansion: &mut ExpansionLimit,
    ) -> Result<Items> {
        let first = self.open_items.len();
        let has_more = |marshal: &Self| match length {
            Some(length) => marshal.open_items.len() - first < length,
            None => marshal.bytes.get(marshal.offset) != Some(&DICTIONARY_END),
        };
        while has_more(self) {
            let item = self.object(depth + 1, expansion)?;
            self.open_items.push(item);
        }
        self.offset += usize::from(length.is_none());
        let start = self.items.len();
        self.items.extend(self.open_items.drain(first..));
        Ok(Items { start, end: self.items.len() })
    }

    /// A count of digits that has the number's sign, then those digits in base 2^15, least significant first.
    fn long_integer(&mut self) -> Result<f64> {
        let count = i32::from_le_bytes(self.take_array()?);
        let (digits, _) = self.take((count.unsigned_abs() as usize).saturating_mul(2))?.as_chunks();
        let magnitude =
            digits.iter().rfold(0.0, |sum, &digit| sum * 32768.0 + f64::from(u16::from_le_bytes(digit)));
        Ok(if count < 0 { -magnitude } else { magnitude })
    }

    /// The length or index that follows the tag of this kind.
    fn length(&mut self, kind: u8) -> Result<usize> {
        match kind {
            b'z' | b'Z' | b')' => self.take_array().map(|[length]| length.into()),
            _ => self.take_array().map(|length| u32::from_le_bytes(length) as usize),
        }
    }

    fn take_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let taken = *self.bytes[self.offset..].first_chunk().ok_or_else(|| self.cut_off())?;
        self.offset += N;
        Ok(taken)
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let taken = self.bytes[self.offset..].get(..length).ok_or_else(|| self.cut_off())?;
        self.offset += length;
        Ok(taken)
    }

    #[cold]
    fn cut_off(&self) -> Error {
        let Self { offset, bytes, .. } = self;
        Error::new(format!(
            "the pstats profile is cut off: the value at byte {offset} runs past its end at {}",
            bytes.len()
        ))
    }

    #[cold]
    fn corrupt(&self, why: &str) -> Error {
        Error::new(format!("the pstats profile is corrupt at byte {}: {why}", self.offset))
    }
}
