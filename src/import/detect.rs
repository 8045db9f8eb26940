//! Telling formats apart by content.

use bstr::ByteSlice;

use super::foreign;
use super::format::{Format, Kind};
use super::options::Options;
use super::own::folded;
use super::registry::{FORMATS, LOG, LOG_CONTENTS};
use super::support::is_mostly_dated;
use super::support::json::tell_by_signs;
use crate::error::{Error, Result};
use crate::folded::{Shape, is_meant_as_record, is_record, is_skipped};
use crate::io::{HEAD, Input, lines};
use crate::model::Weight;
use crate::sys::text::words;

/// How far to look, where the head of a text could be that of a log or of folded text.
const LOOK_AHEAD: usize = 16 << 20;

/// Takes off compression and text encodings, and tells the format unless it is `named`. `None` is an empty input.
pub fn detect(
    input: Input,
    named: Option<&'static Format>,
    options: &Options,
) -> Result<Option<(Input, &'static Format)>> {
    let mut input = input.decompressed()?;
    let head = input.peek(HEAD)?;
    if head.is_empty() {
        return Ok(None);
    }
    let mut format = named.or_else(|| first_claim(head, |kind| kind == Kind::Binary));
    if format.is_none_or(|format| format.kind != Kind::Binary) {
        input = input.normalized()?;
        if !reads_as_folded(input.peek_lines(HEAD)?.0) {
            input.be_patient();
        }
        let (text, is_whole_input) = input.peek_lines(HEAD)?;
        if is_whole_input && text.trim_ascii().is_empty() {
            return Ok(None);
        }
        if format.is_none() {
            format = Some(text_format(&mut input, options)?);
        } else if format.is_some_and(|named| named.from_perf) && (LOG.claims)(text) {
            format = Some(LOG);
        }
    }
    let format = format.unwrap_or(&folded::FORMAT);
    if !is_folded(format) {
        input.be_patient();
    }
    if options.perf_only && !format.from_perf && format.name != LOG.name {
        return Err(not_perf(format, &mut input));
    }
    Ok(Some((input, format)))
}

fn first_claim(head: &[u8], asked: impl Fn(Kind) -> bool) -> Option<&'static Format> {
    FORMATS.iter().copied().find(|format| asked(format.kind) && (format.claims)(head))
}

/// Whether there is a line with a weight, and no line without.
fn reads_as_folded(text: &[u8]) -> bool {
    let mut stacks = lines(text).filter(|line| !is_skipped(line)).peekable();
    Shape::is_declared(text) || stacks.peek().is_some() && stacks.all(is_record)
}

fn text_format(input: &mut Input, options: &Options) -> Result<&'static Format> {
    let text = input.peek_lines(HEAD)?.0;
    if Shape::is_declared(text) {
        return Ok(&folded::FORMAT);
    }
    let like_folded = reads_as_folded(text);
    // JSON on one line reads as a folded stack if it is cut after a number.
    let may_be_json = !like_folded || foreign::opens_like_json(text);
    let head = input.peek(HEAD)?;
    if !like_folded && let Some(error) = foreign::by_signature(head) {
        // Some pictures and pages hold a profile.
        let is_markup = head.trim_ascii_start().starts_with(b"<");
        return first_claim(head, |kind| is_markup && kind == Kind::Text).ok_or(error);
    }
    if may_be_json {
        match tell_by_signs(input, FORMATS.iter().map(|&format| (format, format.signs))) {
            Ok(Some(format)) => return Ok(format),
            Err(error) if !like_folded => return Err(error),
            _ => {}
        }
    }
    let head = input.peek(HEAD)?;
    let claimed =
        first_claim(head, |kind| kind == Kind::TextLikeFolded || kind == Kind::Text && !like_folded);
    match claimed {
        // perf's text is told by little more than a time, which a log's lines may hold too.
        Some(format)
            if format.from_perf
                && is_mostly_dated(head)
                && !lines(head).any(LOG_CONTENTS.opens_perf_text) =>
        {
            Ok(LOG)
        }
        Some(format) => Ok(format),
        None if options.columns == Some(0) => Ok(&folded::FORMAT),
        None if like_folded => Ok(if turns_into_log(input)? { LOG } else { &folded::FORMAT }),
        None => unclaimed_format(input, options),
    }
}

/// Whether text whose head reads as folded is a log, all of whose first lines happen to end in a number.
fn turns_into_log(input: &mut Input) -> Result<bool> {
    if !cfg!(feature = "readers") || input.pace().live || !is_prose(input.peek_lines(HEAD)?.0) {
        return Ok(false);
    }
    Ok(!reads_as_folded(input.peek_lines(LOOK_AHEAD)?.0))
}

/// What text that no format has claimed is read as: a log, whose dumps may come later, or folded text with
/// malformed lines.
fn unclaimed_format(input: &mut Input, options: &Options) -> Result<&'static Format> {
    if let Some(error) = foreign::by_contents(input.peek(HEAD)?) {
        return Err(error);
    }
    let (text, is_whole_input) = input.peek_lines(HEAD)?;
    let is_mostly_folded = is_mostly_folded(text);
    let may_be_log = !is_whole_input && !text.is_empty() && (!is_mostly_folded || is_prose(text));
    if cfg!(feature = "readers") && may_be_log && !(options.lenient && is_folded_among_chatter(input)?) {
        return Ok(LOG);
    }
    let head = input.peek(HEAD)?;
    let may_be_folded = options.lenient || options.perf_only || is_mostly_folded;
    if may_be_folded && !foreign::is_structured(head) {
        Ok(&folded::FORMAT)
    } else {
        Err(foreign::unclaimed(head))
    }
}

/// Whether no dump is in sight, while stacks or the end of the input are.
fn is_folded_among_chatter(input: &mut Input) -> Result<bool> {
    let (text, is_whole_input) = input.peek_lines(LOOK_AHEAD)?;
    Ok((is_whole_input || holds_stacks(text)) && !LOG_CONTENTS.start_in(text))
}

/// Whether some line joins frames and ends in a weight. In a sentence, a blank follows a semicolon.
fn holds_stacks(text: &[u8]) -> bool {
    let joins_frames = |line: &[u8]| line.windows(2).any(|pair| pair[0] == b';' && pair[1] != b' ');
    lines(text).any(|line| joins_frames(line) && is_record(line))
}

/// Whether no line is a stack, and most have two words that are neither numbers nor code.
fn is_prose(text: &[u8]) -> bool {
    let is_plain = |word: &&[u8]| Weight::parse(word).is_none() && word.find_byteset("()<>").is_none();
    let is_sentence = |line: &&[u8]| words(line).filter(is_plain).nth(1).is_some();
    !holds_stacks(text) && 2 * lines(text).filter(is_sentence).count() > lines(text).count()
}

/// Whether at least half of the lines have a weight. It then helps more to hear what is wrong with the others.
fn is_mostly_folded(text: &[u8]) -> bool {
    let stacks = lines(text).filter(|line| !is_skipped(line));
    2 * stacks.clone().filter(|line| is_meant_as_record(line)).count() >= stacks.count()
}

fn not_perf(format: &Format, input: &mut Input) -> Error {
    let head = input.peek_lines(HEAD).map_or(&[][..], |(text, _)| text);
    if !is_folded(format) {
        Error::new(format!("this is {}, not perf output; fold it with stack-collapse", format.title))
    } else if reads_as_folded(head) {
        Error::new("this is folded already; the other tools read it as it is")
    } else {
        Error::new("this is not perf script output: it has no frame, time or event")
            .excerpt(lines(head).find(|line| !is_skipped(line)).unwrap_or_default())
    }
}

pub const FOLDED: &Format = &folded::FORMAT;

pub fn is_folded(format: &Format) -> bool {
    format.name == FOLDED.name
}

/// The error for an input that is not empty and yet holds no sample.
pub fn no_samples(format: &Format) -> Error {
    if is_folded(format) {
        return Error::new("this looks like plain text, and no line of it is a stack with a weight")
            .hint(foreign::SEE_FORMATS);
    }
    Error::new(format!("this looks like {}, but it holds no samples", format.title))
}
