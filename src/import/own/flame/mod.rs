//! The profile that our own SVG or page carries. `wire::flame` has its layout.

mod contents;
mod frames;
mod samples;
mod values;
mod version_0;

use bstr::ByteSlice;

use self::contents::Contents;
use self::samples::StoredSamples;
use crate::error::{Error, Result};
use crate::import::format::{Format, Memory};
use crate::import::options::Options;
use crate::io::Input;
use crate::model::{Facts, SampleSink, Style};
use crate::wire::flame::{self, GENERATOR};
use crate::wire::json::JsonReader;

pub const FORMAT: Format = Format {
    name: "flame",
    title: "a flame graph of stack-flame",
    about: "these tools",
    recorded_by: "`stack-flame`, as a picture or a page",
    measures: "those that it was drawn with",
    provides: Facts::all_of(&[
        Facts::TIME,
        Facts::THREAD,
        Facts::PID,
        Facts::TID,
        Facts::STATE,
        Facts::SOURCE,
        Facts::MODULE,
    ]),
    memory: Memory::Whole,
    claims,
    read,
    ..Format::TEXT
};

fn claims(head: &[u8]) -> bool {
    /// Version 0 did not name its generator, but its style sheet has this rule.
    const RULE_OF_VERSION_0: &str = "}#bottom{stop-color:#";
    head.trim_ascii_start().starts_with(b"<")
        && head.contains_str("<style>")
        && (head.contains_str(GENERATOR) || head.contains_str(RULE_OF_VERSION_0))
}

fn read(mut input: Input, _: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let document = input.read_whole(FORMAT.title)?;
    let mut rest = &document[..];
    let mut is_first = true;
    // Files that were joined have a payload each.
    while let Some(payload) = flame::take_payload(&mut rest)? {
        if !std::mem::take(&mut is_first) {
            sink.end_recording()?;
        }
        // A line of the payload is no line of the file.
        read_payload(&payload, sink).map_err(|error| Error::new(error.brief()))?;
    }
    if is_first {
        return Err(Error::new("this flame graph carries no profile, only the picture of one")
            .hint("it was drawn with --no-javascript, or has lost its scripts since"));
    }
    Ok(())
}

fn read_payload(mut payload: &[u8], sink: &mut dyn SampleSink) -> Result<()> {
    let mut json = JsonReader::new(&mut payload, "profile in the flame graph");
    let mut samples = StoredSamples::default();
    let mut contents = Contents::read(&mut json, |json, key, contents| match contents.has_version {
        true => json.skip(),
        false => version_0::read_value(json, key, contents, &mut samples),
    })?;
    while json.peek_or_end()?.is_some() {
        samples.read_line(&mut json)?;
    }
    if !contents.has_version {
        version_0::complete_columns(&mut contents);
        version_0::restore_signs(&contents.frames, &mut samples);
    }
    sink.begin(&contents.columns(&mut samples)?)?;
    sink.run(std::mem::take(&mut contents.run));
    samples.check_references(&contents.frames)?;
    let root = samples.style_of_roots(&contents.frames);
    sink.style(Style { root, ..Style::PLAIN });
    let ids = contents.frames.declare(sink)?;
    contents.report_totals(&ids, sink);
    samples.report(&ids, root, sink)
}
