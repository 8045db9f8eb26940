//! The numbers, strings and records that a chunk is made of.

use std::fmt::Display;

use crate::error::{Error, Result};
use crate::sys::simd;

pub const METADATA_RECORD: u64 = 0;
/// The type of a record that holds constant pools.
pub const CHECKPOINT_RECORD: u64 = 1;

/// The byte that opens a string, and tells its encoding.
mod string_tag {
    pub const NULL: u8 = 0;
    pub const EMPTY: u8 = 1;
    pub const POOLED: u8 = 2;
    pub const UTF8: u8 = 3;
    pub const UTF16: u8 = 4;
    pub const LATIN1: u8 = 5;
}

/// The high bit of each of eight bytes. In a varint it says that another byte follows.
const HIGH_BITS: u64 = 0x8080_8080_8080_8080;
/// The last byte of the longest varint holds eight bits of the number.
const LONGEST_VARINT: usize = 9;

/// The error for something wrong at a byte of the file.
#[cold]
pub fn damaged(file_offset: u64, cause: impl Display) -> Error {
    Error::new(format!("this JFR recording is damaged at byte {file_offset}: {cause}"))
}

/// A place in a chunk, and the end of the record around it.
#[derive(Clone, Copy)]
pub struct JfrCursor<'a> {
    /// From the start of the chunk to the end of what may be read.
    bytes: &'a [u8],
    at: usize,
    /// Where the chunk starts in the file.
    chunk_offset: u64,
}

pub enum JavaString {
    Null,
    Text(Vec<u8>),
    /// A key in the pool of strings.
    Pooled(u64),
}

impl<'a> JfrCursor<'a> {
    pub fn new(chunk: &'a [u8], chunk_offset: u64) -> Self {
        Self { bytes: chunk, at: 0, chunk_offset }
    }

    /// The same bytes, from an offset in the chunk.
    pub fn moved_to(self, at: usize) -> Self {
        Self { at, ..self }
    }

    /// The offset in the chunk.
    #[inline]
    pub fn position(&self) -> usize {
        self.at
    }

    #[inline]
    pub fn remaining(&self) -> usize {
        self.bytes.len().saturating_sub(self.at)
    }

    #[cold]
    pub fn damaged(&self, cause: impl Display) -> Error {
        damaged(self.chunk_offset.saturating_add(self.at as u64), cause)
    }

    #[cold]
    fn overrun(&self) -> Error {
        self.damaged("a value runs past the end of its record")
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        let byte = *self.bytes.get(self.at).ok_or_else(|| self.overrun())?;
        self.at += 1;
        Ok(byte)
    }

    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let taken = self.bytes.get(self.at..self.at.saturating_add(len)).ok_or_else(|| self.overrun())?;
        self.at += len;
        Ok(taken)
    }

    /// The next eight bytes, with the first as the lowest.
    #[inline]
    fn word(&self) -> Option<u64> {
        self.bytes.get(self.at..)?.first_chunk().map(|word| u64::from_le_bytes(*word))
    }

    #[inline]
    pub fn varint(&mut self) -> Result<u64> {
        let Some(word) = self.word().filter(|word| !word & HIGH_BITS != 0) else {
            return self.varint_by_bytes();
        };
        let last_bytes = !word & HIGH_BITS;
        self.at += last_bytes.trailing_zeros() as usize / 8 + 1;
        // Keep seven bits of each of the varint's bytes, and close the gaps between them in three steps.
        let bits = word & (last_bytes ^ (last_bytes - 1)) & !HIGH_BITS;
        let bits = bits & 0x007f_007f_007f_007f | (bits & 0x7f00_7f00_7f00_7f00) >> 1;
        let bits = bits & 0x0000_3fff_0000_3fff | (bits & 0x3fff_0000_3fff_0000) >> 2;
        Ok(bits & 0x0fff_ffff | bits >> 32 << 28)
    }

    #[inline(never)]
    fn varint_by_bytes(&mut self) -> Result<u64> {
        let mut value = 0;
        for place in 0..LONGEST_VARINT - 1 {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << (7 * place);
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Ok(value | u64::from(self.byte()?) << 56)
    }

    /// The length of a list, each of whose items takes at least a byte.
    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        let count = usize::try_from(self.varint()?).ok().filter(|&count| count <= self.remaining());
        count.ok_or_else(|| self.damaged("a list is longer than its record"))
    }

    /// A bit for each of the next 64 bytes, lowest first, which is set if the byte ends a varint. The mask is 0 if
    /// fewer bytes are left, or if they hold a varint of nine bytes, whose last byte may have its high bit set.
    #[inline]
    fn varint_ends(&self) -> u64 {
        let Some(bytes) = self.bytes.get(self.at..).and_then(<[u8]>::first_chunk::<64>) else { return 0 };
        let ends = simd::within_64(bytes, 0, 0x7f);
        let continued = !ends;
        let eight_in_a_row = [1, 2, 4].iter().fold(continued, |runs, length| runs & runs >> length);
        if eight_in_a_row == 0 { ends } else { 0 }
    }

    /// Passes over varints, many at a time. Stack traces, the bulk of a chunk, are nothing else.
    pub fn skip_varints(&mut self, mut count: usize) -> Result<()> {
        while count > 0 {
            let ends = self.varint_ends();
            let whole = ends.count_ones() as usize;
            if whole == 0 {
                self.varint()?;
                count -= 1;
            } else if whole <= count {
                self.at += 64 - ends.leading_zeros() as usize;
                count -= whole;
            } else {
                self.at += without_lowest(ends, count - 1).trailing_zeros() as usize + 1;
                break;
            }
        }
        Ok(())
    }

    /// The values of `width` varints each that lie wholly in the next 64 bytes, each as its bytes or only as those of
    /// its first varint. It stops at one of over 16 bytes, so there may be none. The cursor does not move.
    #[inline]
    pub fn varint_groups(&self, width: Option<usize>, only_first: bool) -> VarintGroups<'a> {
        let bytes = self.bytes.get(self.at..).and_then(<[u8]>::first_chunk).filter(|_| width.is_some());
        VarintGroups {
            bytes: bytes.unwrap_or(&[0; _]),
            offset: self.at,
            at: 0,
            ends: if bytes.is_some() { self.varint_ends() } else { 0 },
            width: width.unwrap_or(1),
            only_first,
        }
    }

    /// Reads a string in any of its encodings as UTF-8.
    pub fn string(&mut self) -> Result<JavaString> {
        let text = match self.byte()? {
            string_tag::NULL => return Ok(JavaString::Null),
            string_tag::EMPTY => Vec::new(),
            string_tag::POOLED => return Ok(JavaString::Pooled(self.varint()?)),
            string_tag::UTF8 => from_modified_utf8(self.counted_bytes()?),
            string_tag::UTF16 => {
                let units = (0..self.count()?).map(|_| Ok(self.varint()? as u16));
                String::from_utf16_lossy(&units.collect::<Result<Vec<_>>>()?).into_bytes()
            }
            string_tag::LATIN1 => {
                String::from_iter(self.counted_bytes()?.iter().copied().map(char::from)).into_bytes()
            }
            tag => return Err(self.damaged(format!("a string has the unknown encoding {tag}"))),
        };
        Ok(JavaString::Text(text))
    }

    pub fn skip_string(&mut self) -> Result<()> {
        if self.bytes.get(self.at) == Some(&string_tag::UTF8) {
            self.at += 1;
            return self.counted_bytes().map(drop);
        }
        self.string().map(drop)
    }

    fn counted_bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.count()?;
        self.take(len)
    }

    /// Steps over a record, and returns its type and a cursor at its fields.
    #[inline]
    pub fn record(&mut self) -> Result<(u64, Self)> {
        let mut fields = *self;
        let size = usize::try_from(fields.varint()?).ok().filter(|&size| size <= self.remaining());
        self.at += size.ok_or_else(|| self.damaged("a record runs past the end of its chunk"))?;
        fields.bytes = &self.bytes[..self.at];
        Ok((fields.varint()?, fields))
    }
}

/// See [`JfrCursor::varint_groups`].
pub struct VarintGroups<'a> {
    /// With room to load 16 bytes from any of the first 64.
    bytes: &'a [u8; 80],
    /// Where `bytes` start in the chunk, and the next value in `bytes`.
    offset: usize,
    at: usize,
    /// The ends of the varints from `at` on.
    ends: u64,
    width: usize,
    only_first: bool,
}

impl VarintGroups<'_> {
    /// The offset in the chunk of the next value.
    pub fn next_offset(&self) -> usize {
        self.offset + self.at
    }
}

impl Iterator for VarintGroups<'_> {
    /// A value's offset in the chunk, and its bytes with the first as the lowest.
    type Item = (usize, u128);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let from_last = without_lowest(self.ends, self.width - 1);
        let len = |ends: u64| ends.trailing_zeros() as usize + 1 - self.at;
        let wanted = len(if self.only_first { self.ends } else { from_last });
        if from_last == 0 || wanted > size_of::<u128>() {
            return None;
        }
        let bytes =
            u128::from_le_bytes(*self.bytes[self.at..].first_chunk()?) & u128::MAX >> (128 - 8 * wanted);
        let start = self.next_offset();
        self.at += len(from_last);
        self.ends = without_lowest(from_last, 1);
        Some((start, bytes))
    }
}

/// `mask` without the lowest `count` of its bits that are set.
#[inline]
fn without_lowest(mask: u64, count: usize) -> u64 {
    (0..count).fold(mask, |mask, _| mask & mask.wrapping_sub(1))
}

/// The JVM writes a character beyond U+FFFF as two surrogates of three bytes each.
fn from_modified_utf8(mut bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    while let Some(at) = memchr::memchr(0xed, bytes) {
        text.extend_from_slice(&bytes[..at]);
        if let [_, a @ 0xa0..=0xaf, b, 0xed, c @ 0xb0..=0xbf, d, ..] = bytes[at..] {
            let unit = |high: u8, low: u8| 0xd000 | u16::from(high & 0x3f) << 6 | u16::from(low & 0x3f);
            text.extend(String::from_utf16_lossy(&[unit(a, b), unit(c, d)]).bytes());
            bytes = &bytes[at + 6..];
        } else {
            text.push(0xed);
            bytes = &bytes[at + 1..];
        }
    }
    text.extend_from_slice(bytes);
    text
}
