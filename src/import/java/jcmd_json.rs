//! The JSON of `jcmd PID Thread.dump_to_file -format=json`: containers of threads, each thread with its stack.

use super::java_dump;
use crate::error::Result;
use crate::import::support::json::{JsonImport, Sign};
use crate::import::support::{DUMP, Dump};
use crate::import::{Format, Options};
use crate::io::Input;
use crate::model::{Frame, SampleSink};
use crate::wire::json::{JsonReader, Limit, read_object};

pub const FORMAT: Format = Format {
    name: "jcmd-json",
    title: "a Java thread dump",
    about: "jcmd, from Java 21 on",
    recorded_by: "`jcmd PID Thread.dump_to_file -format=json FILE`",
    provides: java_dump::FACTS,
    states: java_dump::STATES,
    signs: &[Sign::key("threadDump"), Sign::array("threadContainers")],
    read,
    ..DUMP
};

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    JsonImport::new(&mut input, "thread dump JSON", options, sink).each_streamed(|import| {
        let mut dump = Dump::new(import.tolerance.fresh(), import.sink);
        read_object(&mut import.json, &mut dump, Level::Top)
    })
}

/// The objects that lead to the threads, outermost first.
#[derive(Clone, Copy)]
enum Level {
    Top,
    Dump,
    Container,
}

/// Recurses once for each level.
fn read_object(json: &mut JsonReader, dump: &mut Dump, level: Level) -> Result<()> {
    json.object()?;
    while let Some(key) = json.key()? {
        match (level, key) {
            (Level::Top, b"threadDump") => read_object(json, dump, Level::Dump)?,
            (Level::Top | Level::Dump, b"processId") => dump.pid = json.optional(JsonReader::integer)?,
            (Level::Top | Level::Dump, b"threadContainers") => {
                json.items(|json| read_object(json, dump, Level::Container))?;
            }
            (Level::Container, b"threads") => json.items(|json| read_thread(json, dump))?,
            _ => json.skip()?,
        }
    }
    Ok(())
}

fn read_thread(json: &mut JsonReader, dump: &mut Dump) -> Result<()> {
    json.text.limit(Limit::Record);
    read_object!(json, {
        b"tid" => dump.thread.tid = json.optional(JsonReader::integer)?,
        b"name" => json.string_or_null()?.clone_into(&mut dump.thread.name),
        b"state" => dump.set_state(java_dump::state(json.string_or_null()?).unwrap_or_default()),
        b"stack" => json.items(|json| {
            let call = json.string()?;
            dump.push(java_dump::frame(call).unwrap_or(Frame::named(call)));
            Ok(())
        })?,
    });
    dump.end_thread()
}
