//! The table of input formats, and telling them apart by content.

use super::{Options, callgrind, dumps, folded, foreign, json, perf, pprof, tracers};
use crate::error::{Error, Result};
use crate::folded::{Shape, is_record, is_skipped};
use crate::io::{HEAD, Input, lines};
use crate::model::Sink;

pub struct Format {
    /// The value of `--input-format`.
    pub name: &'static str,
    /// What messages call it.
    pub title: &'static str,
    pub kind: Kind,
    /// Whether an input that starts like this is in the format. The head may end anywhere.
    pub claims: fn(head: &[u8]) -> bool,
    pub read: fn(Input, &Options, &mut Sink) -> Result<()>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Sees the bytes as they are.
    Binary,
    /// Sees normalised text, and is not asked about text whose every line reads as folded.
    Text,
    /// Like `Text`, but asked even then, since all its lines may end in a number.
    TextLikeFolded,
}

/// In the order asked. Folded text is what remains.
pub const FORMATS: &[&Format] = &[
    &perf::data::FORMAT,
    &pprof::FORMAT,
    &json::PERF,
    &json::CPUPROFILE,
    &json::SPEEDSCOPE,
    &json::OWN,
    &callgrind::FORMAT,
    &dumps::JSTACK,
    &dumps::EU_STACK,
    &dumps::GDB,
    &tracers::BPFTRACE,
    &tracers::DTRACE,
    &perf::script::FORMAT,
    &folded::FORMAT,
];

impl Format {
    pub fn is_perf(&self) -> bool {
        self.name.starts_with("perf-")
    }

    pub fn is_folded(&self) -> bool {
        self.name == folded::FORMAT.name
    }
}

/// Takes off compression and text encodings, and tells the format. `None` is an empty input.
pub fn detect(input: Input, options: &Options) -> Result<Option<(Input, &'static Format)>> {
    let mut input = input.decompressed()?;
    let head = input.peek(HEAD)?;
    if head.is_empty() {
        return Ok(None);
    }
    let mut format = options.format.or_else(|| first_claim(head, |kind| kind == Kind::Binary));
    if format.is_none_or(|format| format.kind != Kind::Binary) {
        input = input.normalized()?;
        if !reads_as_folded(input.peek_lines(HEAD)?.0) {
            input.be_patient();
        }
        let (text, all) = input.peek_lines(HEAD)?;
        if all && text.trim_ascii().is_empty() {
            return Ok(None);
        }
        if format.is_none() {
            format = Some(text_format(&mut input, options)?);
        }
    }
    let format = format.unwrap_or(&folded::FORMAT);
    if !format.is_folded() {
        input.be_patient();
    }
    if options.perf_only && !format.is_perf() {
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
    let head = input.peek(HEAD)?;
    let asked = |kind| kind == Kind::TextLikeFolded || kind == Kind::Text && !like_folded;
    match foreign::by_signature(head).filter(|_| !like_folded) {
        Some(error) => Err(error),
        None => match first_claim(head, asked) {
            Some(format) => Ok(format),
            None if like_folded || options.columns == Some(0) => Ok(&folded::FORMAT),
            None => foreign::by_looks(head).map_or(Ok(&folded::FORMAT), Err),
        },
    }
}

fn not_perf(format: &Format, input: &mut Input) -> Error {
    let head = input.peek_lines(HEAD).map_or(&[][..], |(text, _)| text);
    if !format.is_folded() {
        Error::new(format!("this is {}, not perf output; fold it with stack-collapse", format.title))
    } else if reads_as_folded(head) {
        Error::new("this is folded already; the other tools read it as it is")
    } else {
        Error::new("this is not perf script output: it has no frame, time or event")
            .excerpt(lines(head).find(|line| !is_skipped(line)).unwrap_or_default())
    }
}
