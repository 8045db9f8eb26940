//! A sample's first line: `comm pid/tid [cpu] time: period event: rest`, where every field is optional.
//!
//! A comm can hold anything, so the fields are found from the time or the event outwards. Where two
//! readings remain, the width that perf pads a field to decides.

use bstr::ByteSlice;
use memchr::memchr_iter;

use super::frame_line::FrameLine;
use super::trailer;
use crate::model::{Thread, is_event_modifiers};
use crate::sys::text::{self, is_blank, is_digits};

const TID_WIDTH: usize = 5;
/// Without call chains, a line opens with the comm padded to this width.
const COMM_WIDTH: usize = 16;
const PERIOD_WIDTH: usize = 10;
const ADDRESS_WIDTH: usize = 16;
const DEFERRED_CHAIN: &[u8] = b"DEFERRED CALLCHAIN [cookie: ";

#[derive(Clone, Copy, Default)]
pub struct SampleHeader<'a> {
    pub thread: Thread<'a>,
    pub cpu: Option<u32>,
    /// `seconds.fraction`, or empty.
    pub time: &'a [u8],
    /// Digits, or empty.
    pub period: &'a [u8],
    /// Empty if there is none.
    pub event: &'a [u8],
    /// A payload, or the only frame of a sample without a call chain.
    pub rest: &'a [u8],
}

/// A word, and the width of its field: the word with its padding, less the blank that separates fields.
#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a [u8],
    width: usize,
}

#[inline]
fn last_word(line: &[u8]) -> (&[u8], Word<'_>) {
    let (before, text) = line.split_at(line.iter().rposition(|&byte| is_blank(byte)).map_or(0, |at| at + 1));
    let before = before.trim_ascii_end();
    (before, Word { text, width: line.len() - before.len() - usize::from(!before.is_empty()) })
}

#[inline]
fn first_word(line: &[u8]) -> (Word<'_>, &[u8]) {
    let start = line.trim_ascii_start();
    let (text, after) = start.split_at(start.iter().position(|&byte| is_blank(byte)).unwrap_or(start.len()));
    (Word { text, width: (line.len() - after.len()).saturating_sub(1) }, after)
}

/// The words that end in a colon, each without it, with the text before and after.
#[inline]
fn labels(line: &[u8]) -> impl Iterator<Item = (&[u8], Word<'_>, &[u8])> {
    memchr_iter(b':', line).filter(|&at| line.get(at + 1).copied().is_none_or(is_blank)).map(|at| {
        let (before, word) = last_word(&line[..at]);
        (before, word, &line[at + 1..])
    })
}

fn is_time(word: &[u8]) -> bool {
    word.iter()
        .position(|&byte| byte == b'.')
        .is_some_and(|at| is_digits(&word[..at]) && is_digits(&word[at + 1..]))
}

fn id(word: &[u8]) -> Option<i64> {
    if word == b"-1" { Some(-1) } else { text::decimal(word) }
}

fn pid_and_tid(word: &[u8]) -> Option<(Option<i64>, i64)> {
    match word.iter().position(|&byte| byte == b'/') {
        Some(at) => Some((Some(id(&word[..at])?), id(&word[at + 1..])?)),
        None => Some((None, id(word)?)),
    }
}

fn cpu(word: &[u8]) -> Option<&[u8]> {
    word.strip_prefix(b"[")?.strip_suffix(b"]").filter(|number| number.len() >= 3 && id_or_padded(number))
}

fn id_or_padded(number: &[u8]) -> bool {
    is_digits(number.strip_prefix(b"-").unwrap_or(number))
}

fn ends_in_id(fields: &[u8]) -> bool {
    let word = last_word(fields).1.text;
    pid_and_tid(word).is_some() || cpu(word).is_some()
}

/// Whether the fields are just a padded comm, whatever that looks like.
fn is_lone_comm(fields: &[u8]) -> bool {
    fields.len() == COMM_WIDTH
        && fields[0] == b' '
        && last_word(fields).0.is_empty()
        && !fields.contains(&b'/')
}

impl<'a> SampleHeader<'a> {
    /// Reads a line that has a time. `tids` says that a number before it is a tid even if it is not padded.
    #[inline]
    pub fn timed(line: &'a [u8], tids: bool) -> Option<Self> {
        // perf's own have six places or nine; a shorter one could be a version in some name, or a log's time.
        let has_many_places = |time: &[u8]| time.iter().rev().take(4).all(u8::is_ascii_digit);
        let is_sure = |before, time: &[u8]| has_many_places(time) || ends_in_id(before);
        let (before, time, mut after) =
            labels(line).find(|&(before, word, _)| is_time(word.text) && is_sure(before, word.text))?;
        let mut header = Self { time: time.text, ..Self::default() };
        header.read_thread(without_mode(before, time), tids);
        let (mut word, mut next) = first_word(after);
        if is_digits(word.text) && (word.width < ADDRESS_WIDTH || first_word(next).0.text.ends_with(b":")) {
            header.period = word.text;
            after = next;
            (word, next) = first_word(after);
        }
        if let Some(event) = word.text.strip_suffix(b":") {
            header.event = event;
            after = next;
        } else if word.text.starts_with(b"PERF_RECORD_") {
            header.event = word.text;
        }
        header.rest = after;
        Some(header)
    }

    /// This header, which was read from `earlier`, for a line that differs from that only in the time.
    #[inline]
    pub fn again(&self, earlier: &[u8], line: &'a [u8]) -> Option<Self> {
        let start = self.time.as_ptr().addr().checked_sub(earlier.as_ptr().addr())?;
        let end = start + self.time.len();
        let time = line.get(start..end).filter(|_| line.len() == earlier.len())?;
        let alike = |(&old, &new): (&u8, &u8)| if old == b'.' { new == old } else { new.is_ascii_digit() };
        let is_same = line[..start] == earlier[..start] && line[end..] == earlier[end..];
        (is_same && self.time.iter().zip(time).all(alike)).then_some(Self { time, ..*self })
    }

    /// Reads a line that has no time. Any text is a comm, so the caller must judge the result.
    pub fn untimed(line: &'a [u8], tids: bool) -> Self {
        let line = trailer::without_labelled(line);
        let ends_fields = |after: &[u8]| after.is_empty() || wide_address(after) == Some(0);
        let labels = || labels(line).filter(|(_, word, _)| !word.text.is_empty());
        let event = labels()
            .find(|&(before, ..)| ends_in_id(before))
            .or_else(|| labels().find(|&(_, word, after)| ends_fields(after) || is_tracepoint(word.text)))
            .map(|(before, word, after)| (before, word.text, after));
        let (mut fields, event, rest) = event.unwrap_or_else(|| {
            let (fields, rest) = line.split_at(wide_address(line).unwrap_or(line.len()));
            (fields, b"", rest)
        });
        let mut header = Self { event, rest, ..Self::default() };
        let (before, word) = last_word(fields);
        let previous = last_word(before).1.text;
        let after_ids = cpu(previous).is_some() || matches!(pid_and_tid(previous), Some((Some(_), _)));
        if is_digits(word.text) && (word.width >= PERIOD_WIDTH || after_ids) && !is_lone_comm(fields) {
            header.period = word.text;
            fields = before;
        }
        header.read_thread(fields, tids);
        header
    }

    /// Reads `comm pid/tid [cpu]` from the right, passing over the fields of `-F +misc,+tod`.
    #[inline]
    fn read_thread(&mut self, mut fields: &'a [u8], tids: bool) {
        let (mut before, mut word) = last_word(fields);
        if !word.text.last().is_some_and(|&byte| byte == b']' || byte.is_ascii_digit())
            || word.text.contains(&b':')
        {
            fields = without_misc(without_time_of_day(fields));
            (before, word) = last_word(fields);
        }
        if let Some(number) = cpu(word.text) {
            self.cpu = text::decimal(number);
            fields = before;
            (before, word) = last_word(fields);
        }
        if let Some((pid, tid)) =
            pid_and_tid(word.text).filter(|(pid, _)| tids || pid.is_some() || word.width >= TID_WIDTH)
            && !is_lone_comm(fields)
        {
            self.thread.pid = pid;
            self.thread.tid = Some(tid);
            fields = before;
        }
        self.thread.name = Some(fields.trim_ascii()).filter(|comm| !comm.is_empty());
    }

    /// Whether this is a line of `--show-task-events` or the like, and no sample.
    pub fn is_record(&self) -> bool {
        self.event.starts_with(b"PERF_RECORD_")
    }

    /// The cookie, if this is no sample but `DEFERRED CALLCHAIN [cookie: 3001]`, above earlier samples' user frames.
    #[inline]
    pub fn deferred_cookie(&self) -> Option<u64> {
        let digits = self.rest.trim_ascii_start().strip_prefix(DEFERRED_CHAIN)?.strip_suffix(b"]")?;
        text::number(digits, 16)
    }

    /// Reads a line without a time that has a [`SampleHeader::deferred_cookie`].
    pub fn untimed_deferred(line: &'a [u8], tids: bool) -> Option<Self> {
        let (fields, rest) = line.split_at(line.strip_suffix(b"]")?.find(DEFERRED_CHAIN)?);
        let mut header = Self { rest, ..Self::default() };
        header.read_thread(fields.trim_ascii_end(), tids);
        Some(header)
    }

    /// The frame on the header line itself, which a recording without call chains has.
    pub fn frame(&self) -> Option<FrameLine<'a>> {
        let is_clear = |frame: &FrameLine| frame.has_library() || frame.has_offset();
        let mut last = None;
        let whole = trailer::without_any(self.rest);
        let mut rest = whole;
        // A data address or a payload may come first; the instruction's address is the last.
        while let Some(at) = wide_address(rest) {
            last = FrameLine::parse(&rest[at..]);
            rest = first_word(&rest[at..]).1;
        }
        last.or_else(|| FrameLine::parse(whole)).filter(|frame| !is_tracepoint(self.event) || is_clear(frame))
    }
}

/// Whether an event's name is `system:name`. Other colons stand before modifiers, or between the slashes of
/// `cpu_core/cycles:P/`.
fn is_tracepoint(event: &[u8]) -> bool {
    let Some((system, name)) = event.split_once_str(":") else { return false };
    !system.is_empty() && !system.contains(&b'/') && !is_event_modifiers(name)
}

/// Where the first field starts that is as wide as an address and holds one.
fn wide_address(text: &[u8]) -> Option<usize> {
    let mut rest = text;
    while !rest.is_empty() {
        let (word, after) = first_word(rest);
        let width = word.width + usize::from(rest.len() == text.len() && word.text.len() == ADDRESS_WIDTH);
        if width >= ADDRESS_WIDTH && text::number(word.text, 16).is_some() {
            return Some(text.len() - rest.len());
        }
        rest = after;
    }
    None
}

fn without_time_of_day(fields: &[u8]) -> &[u8] {
    let is_made_of = |word: Word, separator| {
        let mut parts = word.text.split(|&byte| byte == separator);
        parts.clone().count() == 3 && parts.all(|part| is_digits(part) || is_time(part))
    };
    let (before, clock) = last_word(fields);
    let (before, date) = last_word(before);
    if is_made_of(clock, b':') && is_made_of(date, b'-') { before } else { fields }
}

/// Takes off the letter of `-F +misc` by its padding, which tells it from the end of a comm even without ids.
#[inline]
fn without_mode<'a>(fields: &'a [u8], time: Word) -> &'a [u8] {
    const MISC_PADDING: usize = 4;
    const SECONDS_WIDTH: usize = 5;
    let (before, word) = last_word(fields);
    let padding = || MISC_PADDING + SECONDS_WIDTH.saturating_sub(time.text.find_byte(b'.').unwrap_or(0));
    let is_mode = matches!(word.text, b"K" | b"U" | b"H" | b"G" | b"g");
    if is_mode && time.width == time.text.len() + padding() { before } else { fields }
}

fn without_misc(fields: &[u8]) -> &[u8] {
    let (before, word) = last_word(fields);
    let previous = last_word(before).1;
    let after_ids =
        cpu(previous.text).is_some() || previous.width >= TID_WIDTH && pid_and_tid(previous.text).is_some();
    if after_ids && word.text.iter().all(|letter| b"KUHGgMESp".contains(letter)) { before } else { fields }
}
