//! The Trace Event format of Chrome and many other programs: its samples if it has any, else its spans.

mod event;
mod nesting;
mod profiles;
mod sorter;
mod spans;
mod stack_frames;
mod threads;
mod trace;

use self::event::{Event, Key};
use self::trace::Trace;
use crate::error::Result;
use crate::import::format::Format;
use crate::import::options::Options;
use crate::import::support::json::{JsonImport, Sign};
use crate::io::Input;
use crate::model::{Facts, SampleSink};
use crate::wire::json::Limit;

pub const FORMAT: Format = Format {
    name: "trace-events",
    title: "a Trace Event file",
    about: "Chrome, Node, Hermes, viztracer, CMake, clang and PyTorch",
    recorded_by: "`clang -ftime-trace -c FILE`, or Chrome's Performance panel",
    measures: "time; samples, if it has any",
    provides: Facts::all_of(&[Facts::TIME, Facts::THREAD, Facts::PID, Facts::TID, Facts::SOURCE]),
    signs: &[Sign::key("traceEvents"), Sign::key("ph"), Sign::key("stackFrames"), Sign::key("samples.sf")],
    read,
    ..Format::TEXT
};

/// A trace is an object with `traceEvents`, or a bare array or sequence of events. Traces that follow each other in
/// one file add up, each with threads and times of its own.
fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut trace = Trace::new(sink);
    let mut event = Event::default();
    let mut import = JsonImport::new(&mut input, "Trace Event JSON", options, sink);
    import.allows_open_array = true;
    let mut arrays_seen = 0;
    import.each_streamed(|import| {
        if import.arrays_opened() != arrays_seen {
            arrays_seen = import.arrays_opened();
            end_trace(import, &mut trace)?;
        }
        read_object(import, &mut trace, &mut event)
    })?;
    trace.report(&mut import)
}

fn end_trace(import: &mut JsonImport, trace: &mut Trace) -> Result<()> {
    std::mem::replace(trace, Trace::new(import.sink)).report(import)
}

/// Reads an object at the top level, which is a whole trace or one event.
fn read_object(import: &mut JsonImport, trace: &mut Trace, event: &mut Event) -> Result<()> {
    let mut is_whole = false;
    event.clear();
    // A trace has no limit on its length, and an event may hold a whole profile.
    import.json.text.limit(Limit::None);
    import.json.object()?;
    while let Some(key) = import.json.key()? {
        match key {
            b"traceEvents" => {
                is_whole = true;
                read_events(import, trace, Trace::take)?;
            }
            b"samples" => {
                is_whole = true;
                read_events(import, trace, |trace, _, event| trace.take_sample(event))?;
            }
            b"stackFrames" => trace.stack_frames.read(&mut import.json, &mut trace.idents, import.sink)?,
            key => {
                let key = Key::of(key);
                event.read_value(&mut import.json, key, &mut trace.idents, import.sink)?;
            }
        }
    }
    if is_whole { end_trace(import, trace) } else { trace.take(import, event) }
}

fn read_events(
    import: &mut JsonImport,
    trace: &mut Trace,
    take: impl Fn(&mut Trace, &mut JsonImport, &mut Event) -> Result<()>,
) -> Result<()> {
    let mut event = Event::default();
    import.json.array()?;
    while import.json.item()? {
        event.read(&mut import.json, &mut trace.idents, import.sink)?;
        take(trace, import, &mut event)?;
    }
    Ok(())
}
