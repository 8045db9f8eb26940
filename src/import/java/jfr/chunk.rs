//! A recording is a series of chunks, each complete in itself. This reads one at a time.

use std::ops::Range;

use super::cursor::{JfrCursor, damaged};
use crate::error::{Error, Result};
use crate::io::{Buffer, Input, MAX_WHOLE, Tolerance};
use crate::model::Nanoseconds;

pub const MAGIC: &[u8] = b"FLR\0";
const HEADER_LEN: usize = 68;
/// Well above the 12 MiB at which the JVM starts a new chunk.
const USUAL_SIZE: usize = 32 << 20;

/// Where the header keeps each of its big-endian numbers.
const MAJOR_VERSION: usize = 4;
const SIZE: usize = 8;
const METADATA_OFFSET: usize = 24;
const START_TIME: usize = 32;
const DURATION: usize = 40;
const START_TICKS: usize = 48;
const TICKS_PER_SECOND: usize = 56;
/// A byte that is zero once the JVM has closed the chunk.
const GENERATION: usize = 64;

#[derive(Default)]
pub struct JfrChunk {
    /// All of it, with the header, is `buffer[..len]`.
    buffer: Buffer,
    len: usize,
    file_offset: u64,
}

/// Turns a chunk's ticks into nanoseconds, with the same arithmetic as the JDK's own reader.
#[derive(Clone, Copy)]
pub struct Clock {
    start: Nanoseconds,
    start_ticks: u64,
    ticks_per_nanosecond: f64,
}

impl Clock {
    /// Since 1970.
    pub fn time(self, ticks: u64) -> Nanoseconds {
        self.start.saturating_add_signed(self.signed_length(ticks.wrapping_sub(self.start_ticks)))
    }

    /// Clocks of different cores can make a length negative, which counts as zero.
    pub fn length(self, ticks: u64) -> Nanoseconds {
        self.signed_length(ticks).try_into().unwrap_or(0)
    }

    fn signed_length(self, ticks: u64) -> i64 {
        (ticks.cast_signed() as f64 / self.ticks_per_nanosecond) as i64
    }
}

impl JfrChunk {
    /// Replaces this chunk with the one that follows it. False at the end, or where the recording stops in the middle.
    pub fn read_next(&mut self, input: &mut Input, tolerance: &Tolerance) -> Result<bool> {
        let follows_open_chunk = self.is_open();
        self.file_offset += std::mem::take(&mut self.len) as u64;
        let place = self.file_offset;
        let stops = |how: String| {
            let error = Error::new(format!("this JFR recording is {how}"));
            tolerance.damage(error.hint("--lenient reads the chunks before it")).map(|()| false)
        };
        let unfinished = || stops(format!("unfinished from byte {place} on"));
        let cut_off = |len: usize| stops(format!("cut off at byte {}, inside a chunk", place + len as u64));
        self.read_up_to(HEADER_LEN, input)?;
        if self.len == 0 {
            return Ok(false);
        }
        if !self.bytes().iter().zip(MAGIC).all(|(byte, expected)| byte == expected) {
            return if follows_open_chunk {
                unfinished()
            } else {
                Err(damaged(place, "no chunk starts here"))
            };
        }
        if self.len < HEADER_LEN {
            return cut_off(self.len);
        }
        let version = u16::from_be_bytes([self.bytes()[MAJOR_VERSION], self.bytes()[MAJOR_VERSION + 1]]);
        if version == 0 {
            let error =
                Error::new("this is a recording of Oracle's Java 7 or 8, in version 0 of the JFR format");
            return Err(error.hint("JDK Mission Control opens it; those of OpenJDK 8u262 and later are read"));
        }
        if !matches!(version, 1 | 2) {
            return Err(Error::new(format!(
                "this is version {version} of the JFR format; only 1 and 2, from JDK 9 on, are read"
            )));
        }
        let size = self.header_number(SIZE);
        if size == 0 || self.header_number(METADATA_OFFSET) == 0 {
            return unfinished();
        }
        if size < HEADER_LEN as u64 || self.header_number(TICKS_PER_SECOND) == 0 {
            return Err(damaged(place, "the chunk's header has no size or no clock rate"));
        }
        if size > MAX_WHOLE as u64 {
            return Err(Error::new(format!("the JFR chunk at byte {place} is over the limit of 1 GiB")));
        }
        self.read_up_to(size as usize, input)?;
        if (self.len as u64) < size { cut_off(self.len) } else { Ok(true) }
    }

    /// Reads until the chunk has `size` bytes, or the input ends.
    fn read_up_to(&mut self, size: usize, input: &mut Input) -> Result<()> {
        // The header may lie, so room for more than a usual chunk is made only as its bytes come.
        let mut room = self.len;
        while self.len == room && room < size {
            room = size.min(USUAL_SIZE.max(2 * room));
            self.buffer.make_room(room, self.len);
            self.len += input.fill(&mut self.buffer[self.len..room])?;
        }
        Ok(())
    }

    fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    fn header_number(&self, at: usize) -> u64 {
        self.bytes()[at..].first_chunk().map_or(0, |bytes| u64::from_be_bytes(*bytes))
    }

    /// Whether the JVM was still writing it. It then holds what had been flushed.
    pub fn is_open(&self) -> bool {
        self.bytes().get(GENERATION).is_some_and(|&generation| generation != 0)
    }

    pub fn size(&self) -> usize {
        self.len
    }

    /// The time that it covers, since 1970.
    pub fn span(&self) -> Range<Nanoseconds> {
        let start = self.header_number(START_TIME);
        start..start.saturating_add(self.header_number(DURATION))
    }

    pub fn clock(&self) -> Clock {
        Clock {
            start: self.header_number(START_TIME),
            start_ticks: self.header_number(START_TICKS),
            ticks_per_nanosecond: self.header_number(TICKS_PER_SECOND) as f64 / 1e9,
        }
    }

    /// A cursor at the first record.
    pub fn records(&self) -> JfrCursor<'_> {
        JfrCursor::new(self.bytes(), self.file_offset).moved_to(HEADER_LEN)
    }

    /// A cursor at the record that describes the chunk's types.
    pub fn metadata(&self) -> JfrCursor<'_> {
        self.records().moved_to(self.header_number(METADATA_OFFSET).min(self.size() as u64) as usize)
    }
}
