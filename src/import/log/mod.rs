//! A log that holds dumps or perf's text, anywhere in it and behind any prefix that [`LogLines`] knows.
//!
//! Other formats are told from the head of the input. A log is what remains, so it is searched as it is read.

mod any_dump;
mod perf_text;

use self::any_dump::AnyDump;
use super::support::{DUMP, DumpReader, LogContents, LogLines, Message};
use super::{Format, Options, foreign};
use crate::error::{Error, Result};
use crate::io::{HEAD, Input, Lines};
use crate::model::{Facts, SampleSink};

/// The registry adds `claims` and `read`, since it knows the other formats.
pub const FORMAT: Format = Format {
    name: "log",
    title: "a log",
    about: "any program's output, also through journald, kubectl or compose, with dumps or perf's text in it",
    recorded_by: "`kill -QUIT PID; journalctl -u UNIT > FILE`",
    measures: "those of what it holds",
    provides: Facts::all_of(&[
        Facts::TIME,
        Facts::THREAD_AND_IDS,
        Facts::CPU,
        Facts::STATE,
        Facts::LABELS,
        Facts::EVENT,
        Facts::SOURCE,
        Facts::MODULE,
        Facts::KIND,
        Facts::UNNAMED_ADDRESS,
        Facts::ADDRESS,
    ]),
    ..DUMP
};

/// Reads all the dumps, unless perf's text comes before the first.
pub fn read(
    contents: &'static LogContents,
    mut input: Input,
    options: &Options,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    let nothing_found = foreign::unclaimed(input.peek(HEAD)?);
    let mut perf_text = perf_text::PerfText::new(contents, &input, options);
    let new_dialect = || AnyDump::new(contents);
    let mut reader = DumpReader::new(&new_dialect, options.tolerance(&input), sink);
    let mut lines = Lines::new(input);
    let mut log = LogLines::default();
    while let Some((number, line)) = reader.dump.tolerance.next_line(&mut lines)? {
        log.unwrap(line, |message: Message| {
            if perf_text.has_started()
                || reader.dump.stack_count == 0 && (contents.opens_perf_text)(message.text)
            {
                perf_text.take(number, message)
            } else {
                reader.take(number, message)
            }
        })?;
        if perf_text.has_started() {
            return perf_text.read_on(lines, log, options, sink);
        }
        if options.perf_only && reader.dump.stack_count > 0 {
            break;
        }
    }
    match reader.end_stacks()? {
        0 => Err(nothing_found),
        _ if options.perf_only => {
            Err(Error::new("this is a log with stack dumps, not perf output; fold it with stack-collapse"))
        }
        _ => reader.dump.finish(),
    }
}
