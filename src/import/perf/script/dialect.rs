//! Which fields an input was printed with, judged once from its head.
//!
//! Every thread then reads its blocks by the same rules, wherever the blocks were cut.

use bstr::ByteSlice;
use memchr::{memchr2, memrchr};

use super::frame_line::{self, FrameLine};
use super::header::SampleHeader;
use crate::error::Result;
use crate::folded::is_record;
use crate::io::{HEAD, Input, lines};
use crate::sys::text::is_digits;

/// The kernel's limit on a thread's name.
const MAX_COMM: usize = 15;

/// How many frames are looked at to judge whether frames have libraries.
const ENOUGH_FRAMES: usize = 40;

#[derive(Clone, Copy, Default)]
pub struct ScriptDialect {
    pub headers: Headers,
    /// Headers have a tid, so a number that ends the comm's field is one.
    pub tids: bool,
    /// Frames stand on lines of their own.
    pub chains: bool,
    /// Headers with a time have an event too.
    pub events: bool,
    /// Headers have a period.
    pub periods: bool,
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
    opens_with_header || ScriptDialect::judge(head).is_some()
}

/// Whether a line is beyond doubt the first of perf's comments, or the header of a sample, even among a log's lines.
pub fn surely_opens(line: &[u8]) -> bool {
    let is_sure = |header: SampleHeader| {
        let places = header.time.rsplit_str(".").next().unwrap_or_default().len();
        let has_fields = !header.event.is_empty() || header.thread.tid.is_some();
        matches!(places, 6 | 9) && has_fields && is_plausible(&header)
    };
    line == b"# ========" || !line.starts_with(b"\t") && SampleHeader::timed(line, true).is_some_and(is_sure)
}

impl ScriptDialect {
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
        let lines: Vec<&[u8]> = lines(head).collect();
        let mut frames = 0;
        let mut with_library = 0;
        let mut timed = false;
        let mut tids = true;
        let mut periods = false;
        // Whether the first header has an event, and whether the first frame on a header's line has a library.
        let mut events = None;
        let mut own_libraries = None;
        for &line in &lines {
            let header = if line.starts_with(b"\t") { None } else { SampleHeader::timed(line, true) };
            if let Some(header) = header {
                // In folded text, a time could only be part of some frame's name.
                timed |=
                    header.thread.name.is_none_or(|comm| comm.len() <= MAX_COMM || !comm.contains(&b';'));
                if own_libraries.is_none()
                    && let Some(frame) = header.frame()
                {
                    own_libraries = Some(frame.has_library());
                }
                if header.deferred_cookie().is_none() {
                    events.get_or_insert(!header.event.is_empty());
                }
                periods |= !header.period.is_empty();
                tids &= header.thread.tid.is_some() || header.is_record();
            } else if frames < ENOUGH_FRAMES
                && let Some(frame) = clear_frame(line)
            {
                frames += 1;
                with_library += usize::from(frame.has_library());
            }
        }
        let libraries = if frames > 0 { 2 * with_library > frames } else { own_libraries == Some(true) };
        if timed {
            return Some(Self {
                headers: Headers::Timed,
                events: events == Some(true),
                periods,
                tids,
                chains: frames > 0,
                libraries,
            });
        }
        Self::judge_untimed(lines, libraries)
    }

    fn judge_untimed(mut lines: Vec<&[u8]>, libraries: bool) -> Option<Self> {
        lines.retain(|line| {
            line.starts_with(b"\t") || !is_comment(line) && frame_line::source(line).is_none()
        });
        let is_frame: Vec<bool> = lines.iter().map(|line| clear_frame(line).is_some()).collect();
        let pairs = || (1..lines.len()).map(|at| (at - 1, at));
        let above_frames = pairs().filter(|&(above, below)| is_frame[below] && !is_frame[above]);
        let (empty, above): (Vec<&[u8]>, Vec<&[u8]>) =
            above_frames.map(|(above, _)| lines[above]).partition(|line| line.is_empty());
        let has_tabs = (0..lines.len()).any(|at| is_frame[at] && lines[at].starts_with(b"\t"));
        let has_gaps = pairs().any(|(above, below)| is_frame[above] && lines[below].is_empty());
        let chains = has_tabs || has_gaps && empty.len() + above.len() > 0;
        let has_event = |line: &&[u8]| is_evident(&SampleHeader::untimed(line, true));
        if chains && empty.len() >= above.len() && !above.iter().any(has_event) {
            return Some(Self { headers: Headers::Empty, tids: true, chains, libraries, ..Self::default() });
        }
        // Above frames, one header is evidence enough. Samples on one line must be most of the text.
        lines.retain(|line| !line.is_empty());
        let candidates = if chains { &above } else { &lines };
        let needed = if chains { 1 } else { lines.len() / 2 + 1 };
        let parsed = candidates
            .iter()
            .filter(|line| !opens_with_stack(line))
            .map(|line| SampleHeader::untimed(line, true));
        let headers: Vec<SampleHeader> =
            parsed.filter(|header| is_plausible(header) && (chains || is_evident(header))).collect();
        let event = 2 * headers.iter().filter(|header| !header.event.is_empty()).count() > headers.len();
        let tids =
            headers.iter().all(|header| header.thread.tid.is_some() || header.event.is_empty() == event);
        (headers.len() >= needed).then_some(Self {
            headers: Headers::Untimed { event },
            events: false,
            periods: headers.iter().any(|header| !header.period.is_empty()),
            tids,
            chains,
            libraries,
        })
    }

    /// Whether a line without a time has the fields that this input's headers have.
    pub fn fits(&self, header: &SampleHeader) -> bool {
        let Headers::Untimed { event } = self.headers else { return false };
        is_plausible(header)
            && header.event.is_empty() != event
            && (!self.tids || header.thread.tid.is_some())
            && (self.chains || is_evident(header))
    }

    /// Splits off the last line if it stops in the middle of a header or a frame, as only the last block's can.
    pub fn split_cut<'a>(&self, block: &'a [u8]) -> (&'a [u8], Option<&'a [u8]>) {
        let (before, last) = block.split_at(memrchr(b'\n', block).map_or(0, |at| at + 1));
        let line = last.trim_ascii_end();
        let is_cut = match (SampleHeader::timed(line, self.tids), line) {
            (_, [b'\t', ..]) => {
                self.libraries && FrameLine::parse(line).is_some_and(|frame| !frame.has_library())
            }
            (Some(header), _) => {
                let lacks_library = header.frame().is_some_and(|frame| !frame.has_library());
                self.events && header.event.is_empty() || self.libraries && !self.chains && lacks_library
            }
            (None, _) => false,
        };
        if is_cut { (before, Some(last)) } else { (block, None) }
    }

    /// Whether the list of events in the comments decides which one is folded. Text without periods, as perf 4
    /// prints it, is left to its first sample, so that it folds as stackcollapse-perf.pl has always folded it.
    pub fn follows_listed_events(&self) -> bool {
        self.periods && (self.events || self.headers == Headers::Untimed { event: true })
    }

    /// Whether a header is known by itself, without the empty line before it.
    pub fn headers_stand_out(&self) -> bool {
        matches!(self.headers, Headers::Timed | Headers::Untimed { event: true })
    }

    /// Whether a block may end between these lines without changing how either side is read.
    pub fn starts_record(&self, previous: &[u8], line: &[u8]) -> bool {
        match line {
            [] => {
                self.headers != Headers::Timed
                    && (clear_frame(previous).is_some() || frame_line::source(previous).is_some())
            }
            [b'\t', ..] => false,
            _ if self.headers == Headers::Timed => SampleHeader::timed(line, self.tids).is_some(),
            _ => {
                !self.chains
                    && frame_line::source(line).is_none()
                    && self.fits(&SampleHeader::untimed(line, self.tids))
            }
        }
    }
}

pub fn is_comment(line: &[u8]) -> bool {
    line == b"#" || line.starts_with(b"# ")
}

/// A line that is a frame by its looks alone.
pub fn clear_frame(line: &[u8]) -> Option<FrameLine<'_>> {
    let frame = FrameLine::parse(line)?;
    let field = line.len() - frame.rest.len();
    let is_clear = field > 16 && (line[0] == b'\t' || !frame.rest.is_empty())
        || frame.has_library()
        || frame.has_offset()
        // Folded text could open with a tab and a word such as `add`, but it ends in a number.
        || line[0] == b'\t' && !is_record(line);
    (is_clear && (line[0] == b'\t' || SampleHeader::timed(line, true).is_none())).then_some(frame)
}

/// Whether the first word is too long for a comm and holds a `;`, which no other field does.
fn opens_with_stack(line: &[u8]) -> bool {
    let word = &line[..memchr2(b' ', b'\t', line).unwrap_or(line.len())];
    word.len() > MAX_COMM && word.contains(&b';')
}

fn is_plausible(header: &SampleHeader) -> bool {
    header.thread.name.is_none_or(|comm| comm.len() <= MAX_COMM)
}

/// Whether a line shows by itself, with no frames under it, that it is a sample.
fn is_evident(header: &SampleHeader) -> bool {
    let is_name = |event: &[u8]| event.first().is_some_and(u8::is_ascii_lowercase) && !event.contains(&b';');
    let has_fields = header.rest.is_empty() || header.thread.tid.is_some() || header.event.contains(&b':');
    is_name(header.event) && has_fields
        || header
            .frame()
            .is_some_and(|frame| !is_digits(frame.rest) && (!frame.rest.is_empty() || header.rest.len() > 16))
}
