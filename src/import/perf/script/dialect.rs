//! Which fields an input was printed with, judged once from its head.
//!
//! Every thread then reads its blocks by the same rules, wherever the blocks were cut.

use bstr::ByteSlice;

use super::frame::{self, Frame};
use super::header::Header;
use crate::error::Result;
use crate::io::{HEAD, Input, lines};

/// The kernel's limit on a thread's name.
const MAX_COMM: usize = 15;

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    pub headers: Headers,
    /// Headers have a tid, so a number that ends the comm's field is one.
    pub tids: bool,
    /// Frames stand on lines of their own.
    pub chains: bool,
    /// Frames end in a library.
    pub libraries: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Headers {
    #[default]
    Timed,
    Untimed {
        event: bool,
    },
    /// An empty line stands for each header, as under `-F ip,sym`.
    Empty,
}

pub fn claims(head: &[u8]) -> bool {
    let opens_with_header =
        head.trim_ascii_start().starts_with(b"# ========") && head.contains_str("# captured on");
    opens_with_header || Dialect::judge(head).is_some()
}

impl Dialect {
    /// Looks as far into the input as it takes to get past comments and records.
    pub fn of(input: &mut Input) -> Result<Self> {
        let mut wanted = HEAD;
        loop {
            let (head, all) = input.peek_lines(wanted)?;
            match Self::judge(head) {
                None if !all && wanted < 256 * HEAD => wanted *= 4,
                dialect => return Ok(dialect.unwrap_or(Self { tids: true, ..Self::default() })),
            }
        }
    }

    fn judge(head: &[u8]) -> Option<Self> {
        let is_noise = |line: &[u8]| line.starts_with(b"# ") || line == b"#" || frame::source(line).is_some();
        let lines: Vec<&[u8]> = lines(head).filter(|line| !is_noise(line)).collect();
        let frames: Vec<Frame> = lines.iter().filter_map(|line| clear_frame(line)).collect();
        let libraries = 2 * frames.iter().filter(|frame| frame.has_library()).count() > frames.len();
        let timed = || {
            lines.iter().filter(|line| !line.starts_with(b"\t")).filter_map(|line| Header::timed(line, true))
        };
        // In folded text, a time could only be part of some frame's name.
        if timed()
            .any(|header| !header.task.comm.is_some_and(|comm| comm.len() > MAX_COMM && comm.contains(&b';')))
        {
            let tids = timed().all(|header| header.task.tid.is_some() || header.is_record());
            return Some(Self { headers: Headers::Timed, tids, chains: !frames.is_empty(), libraries });
        }
        let is_frame = |line: &[u8]| clear_frame(line).is_some();
        let above_frames =
            lines.windows(2).filter(|pair| is_frame(pair[1]) && !is_frame(pair[0])).map(|pair| pair[0]);
        let (empty, headers): (Vec<&[u8]>, Vec<&[u8]>) = above_frames.partition(|line| line.is_empty());
        let has_gaps = lines.windows(2).any(|pair| is_frame(pair[0]) && pair[1].is_empty());
        let chains = lines.iter().any(|line| line.starts_with(b"\t") && is_frame(line))
            || has_gaps && lines.len() > 2 && (!empty.is_empty() || !headers.is_empty());
        if chains && empty.len() >= headers.len() {
            return Some(Self { headers: Headers::Empty, tids: true, chains, libraries });
        }
        let candidates =
            if chains { headers } else { lines.into_iter().filter(|line| !line.is_empty()).collect() };
        let parsed = candidates.iter().map(|line| Header::untimed(line, true));
        let headers: Vec<Header> =
            parsed.filter(|header| is_plausible(header) && (chains || is_evident(header))).collect();
        let mostly = |has: fn(&Header) -> bool| {
            2 * headers.iter().filter(|header| has(header)).count() > headers.len()
        };
        let event = mostly(|header| !header.event.is_empty());
        let tids = headers.iter().all(|header| header.task.tid.is_some() || header.event.is_empty() == event);
        (2 * headers.len() > candidates.len()).then_some(Self {
            headers: Headers::Untimed { event },
            tids,
            chains,
            libraries,
        })
    }

    /// Whether a line without a time has the fields that this input's headers have.
    pub fn fits(&self, header: &Header) -> bool {
        let Headers::Untimed { event } = self.headers else { return false };
        is_plausible(header)
            && header.event.is_empty() != event
            && (!self.tids || header.task.tid.is_some())
            && (self.chains || is_evident(header))
    }

    /// Whether a block may end between these lines without changing how either side is read.
    pub fn starts_record(&self, previous: &[u8], line: &[u8]) -> bool {
        match line {
            [] => !previous.is_empty(),
            [b'\t', ..] => false,
            _ if self.headers == Headers::Timed => Header::timed(line, self.tids).is_some(),
            _ => {
                !self.chains && frame::source(line).is_none() && self.fits(&Header::untimed(line, self.tids))
            }
        }
    }
}

/// A line that is a frame by its looks alone.
pub fn clear_frame(line: &[u8]) -> Option<Frame<'_>> {
    let frame = Frame::parse(line)?;
    let field = line.len() - frame.rest.len();
    // DTrace ends a stack with an indented count, and other text with a number and a word.
    let is_clear = line[0] == b'\t'
        && (field > 16 || !crate::text::is_digits(frame.address) || !frame.rest.is_empty())
        || frame.has_library()
        || !frame.rest.is_empty() && (field > 16 || frame.rest.contains_str("+0x"));
    (is_clear && (line[0] == b'\t' || Header::timed(line, true).is_none())).then_some(frame)
}

fn is_plausible(header: &Header) -> bool {
    header.task.comm.is_none_or(|comm| comm.len() <= MAX_COMM)
}

/// Whether a line shows by itself, with no frames under it, that it is a sample.
fn is_evident(header: &Header) -> bool {
    let is_name = |event: &[u8]| event.first().is_some_and(u8::is_ascii_lowercase) && !event.contains(&b';');
    let has_fields = header.rest.is_empty() || header.task.tid.is_some() || header.event.contains(&b':');
    is_name(header.event) && has_fields
        || header.frame().is_some_and(|frame| {
            !crate::text::is_digits(frame.rest) && (!frame.rest.is_empty() || header.rest.starts_with(b"  "))
        })
}
