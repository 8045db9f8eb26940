//! A block of the log, taken apart on any thread. Nineteen lines in twenty are `+ KIND` or `- KIND`.

use std::ops::Range;

use crate::error::Result;
use crate::io::Tolerance;
use crate::io::workers::Parser;
use crate::sys::{simd, text};

/// An allocation or a free.
#[derive(Clone, Copy)]
pub struct HeapCall(u32);

impl HeapCall {
    pub fn new(kind: u64, is_free: bool) -> Option<Self> {
        u32::try_from(kind).ok()?.checked_mul(2).map(|doubled| Self(doubled | u32::from(is_free)))
    }

    #[inline]
    pub fn kind(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    pub fn is_free(self) -> bool {
        self.0 & 1 == 1
    }

    /// As the log has it.
    pub fn line(self) -> String {
        format!("{} {:x}", if self.is_free() { '-' } else { '+' }, self.kind())
    }

    /// Reads a line of 3 to 8 bytes, from the 8 bytes that end with it. It takes no branch on their values.
    #[inline]
    fn of_short_line(bytes: [u8; 8], len: usize) -> Option<Self> {
        const LOW: u64 = u64::MAX / 255;
        let word = u64::from_be_bytes(bytes);
        let digit_bits = 8 * (len - 2);
        let digit_mask = (1 << digit_bits) - 1;
        let nibbles = ((word & (LOW * 0x0f)) + 9 * (word >> 6 & LOW)) & (LOW * 0x0f) & digit_mask;
        // They were digits in lower case if spelling their values gives them back.
        let spelled = nibbles + LOW * u64::from(b'0') + 39 * ((nibbles + LOW * 6) >> 4 & LOW);
        let opening = (word >> digit_bits) as u16;
        let is_free = opening == u16::from_be_bytes(*b"- ");
        let is_call =
            (is_free | (opening == u16::from_be_bytes(*b"+ "))) & ((spelled ^ word) & digit_mask == 0);
        // Each step joins neighbours: into numbers of two digits, of four, and of eight.
        let twos = (nibbles | nibbles >> 4) & 0x00ff_00ff_00ff_00ff;
        let fours = (twos | twos >> 8) & 0x0000_ffff_0000_ffff;
        is_call.then_some(Self(((fours | fours >> 16) as u32) << 1 | u32::from(is_free)))
    }
}

/// Exactly `N` hexadecimal numbers, each after a blank.
#[inline]
pub fn numbers<const N: usize>(text: &[u8]) -> Option<[u64; N]> {
    let mut numbers = [0; N];
    let mut rest = text;
    for number in &mut numbers {
        rest = rest.strip_prefix(b" ")?;
        let len = rest.iter().position(|&byte| byte == b' ').unwrap_or(rest.len());
        *number = text::number(rest.split_off(..len)?, 16)?;
    }
    rest.is_empty().then_some(numbers)
}

/// A line that is no [`HeapCall`].
pub struct OtherLine {
    /// How many of the block's calls come before it.
    pub calls_before: usize,
    /// In [`Records::text`], without trailing blanks.
    pub text: Range<usize>,
    /// The two numbers after its letter, if that is all it has.
    pub pair: Option<[u64; 2]>,
}

#[derive(Default)]
pub struct Records {
    pub calls: Vec<HeapCall>,
    pub others: Vec<OtherLine>,
    pub text: Vec<u8>,
}

impl Records {
    #[inline(never)]
    fn add_line(&mut self, line: &[u8]) {
        let line = line.trim_ascii_end();
        if let [sign @ (b'+' | b'-'), rest @ ..] = line
            && let Some(call) = numbers(rest).and_then(|[kind]| HeapCall::new(kind, *sign == b'-'))
        {
            return self.calls.push(call);
        }
        let text = self.text.len()..self.text.len() + line.len();
        self.text.extend_from_slice(line);
        self.others.push(OtherLine {
            calls_before: self.calls.len(),
            text,
            pair: line.get(1..).and_then(numbers),
        });
    }
}

pub struct RecordParser;

impl Parser for RecordParser {
    type Batch = Records;

    fn parse(&mut self, block: &[u8], records: &mut Records, _: &mut Tolerance) -> Result<u64> {
        records.calls.clear();
        records.others.clear();
        records.text.clear();
        let mut start = 0;
        // The lines are too short to search for the end of each.
        for (window, offset) in block.as_chunks::<64>().0.iter().zip((0..).step_by(64)) {
            let mut line_ends = simd::within_64(window, b'\n', b'\n');
            while line_ends != 0 {
                let end = offset + line_ends.trailing_zeros() as usize;
                let last_bytes = block[..end].last_chunk().filter(|_| (3..=8).contains(&(end - start)));
                match last_bytes.and_then(|&bytes| HeapCall::of_short_line(bytes, end - start)) {
                    Some(call) => records.calls.push(call),
                    None => records.add_line(&block[start..end]),
                }
                start = end + 1;
                line_ends &= line_ends - 1;
            }
        }
        crate::io::lines(&block[start..]).for_each(|line| records.add_line(line));
        Ok((records.calls.len() + records.others.len()) as u64)
    }
}
