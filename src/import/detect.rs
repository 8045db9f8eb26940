//! Telling formats apart by content.

use super::foreign;
use super::format::{Format, Kind};
use super::options::Options;
use super::own::folded;
use super::registry::FORMATS;
use super::support::json::tell_by_signs;
use crate::error::{Error, Result};
use crate::folded::{Shape, is_meant_as_record, is_record, is_skipped};
use crate::io::{HEAD, Input, lines};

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
        }
    }
    let format = format.unwrap_or(&folded::FORMAT);
    if !is_folded(format) {
        input.be_patient();
    }
    if options.perf_only && !format.from_perf {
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
    match first_claim(head, |kind| kind == Kind::TextLikeFolded || kind == Kind::Text && !like_folded) {
        Some(format) => Ok(format),
        None if like_folded || options.columns == Some(0) => Ok(&folded::FORMAT),
        None => refuse_unless_folded(input, options).map(|()| &folded::FORMAT),
    }
}

/// Fails on text that no format has claimed, unless it is worth reading as folded text with malformed lines.
fn refuse_unless_folded(input: &mut Input, options: &Options) -> Result<()> {
    let (text, _) = input.peek_lines(HEAD)?;
    let may_be_folded = options.lenient || options.perf_only || is_mostly_folded(text);
    let head = input.peek(HEAD)?;
    match foreign::by_looks(head) {
        Some(error) => Err(error),
        None if may_be_folded => Ok(()),
        None => Err(foreign::unknown(head)),
    }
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

pub fn is_folded(format: &Format) -> bool {
    format.name == folded::FORMAT.name
}

/// The error for an input that is not empty and yet holds no sample.
pub fn no_samples(format: &Format) -> Error {
    if is_folded(format) {
        return Error::new("this looks like plain text, and no line of it is a stack with a weight")
            .hint(foreign::SEE_FORMATS);
    }
    Error::new(format!("this looks like {}, but it holds no samples", format.title))
}
