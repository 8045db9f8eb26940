//! What `perf data convert --to-json` writes, a sample at a time.
//!
//! It has no periods and no event names, so each sample counts 1.

mod sites;

use self::sites::{Sites, restore_bytes};
use super::site;
use crate::error::Result;
use crate::import::format::Format;
use crate::import::options::Options;
use crate::import::support::json::{JsonImport, Sign};
use crate::import::support::thread_cache::ThreadCache;
use crate::io::Input;
use crate::model::{
    Columns, EventId, Facts, FrameId, Header, Nanoseconds, Sample, SampleSink, Thread, Weight,
};
use crate::sys::text;
use crate::wire::json::{Limit, Reader};

pub const FORMAT: Format = Format {
    name: "perf-json",
    title: "perf JSON",
    about: "Linux perf",
    recorded_by: "`perf data convert --to-json FILE`",
    provides: Facts::all_of(&[
        Facts::TIME,
        Facts::THREAD,
        Facts::PID,
        Facts::TID,
        Facts::CPU,
        Facts::EVENT,
        Facts::MODULE,
    ]),
    style: site::STYLE,
    from_perf: true,
    signs: &[Sign::key("linux-perf-json-version"), Sign::key("samples.callchain"), Sign::array("callchain")],
    read,
    ..Format::TEXT
};

const HEADERS: [&str; 14] = [
    "header-version",
    "captured-on",
    "data-offset",
    "data-size",
    "feat-offset",
    "hostname",
    "os-release",
    "arch",
    "cpu-desc",
    "cpuid",
    "nrcpus-online",
    "nrcpus-avail",
    "perf-version",
    "cmdline",
];

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut samples = Samples {
        needs: sink.needs(),
        event: sink.event(b"", Columns::samples()),
        threads: ThreadCache::default(),
        sites: Sites::default(),
        comm: Vec::new(),
        stack: Vec::new(),
        frameless: 0,
    };
    let mut import = JsonImport::new(&mut input, FORMAT.title, options, sink);
    import.each_streamed(|import| samples.read_object(import, Level::Top))?;
    if samples.frameless > 0 {
        import.note(format_args!(
            "no frames in {}; perf's JSON lacks DWARF call chains, which `perf script` prints",
            text::count(samples.frameless, "sample")
        ));
    }
    Ok(())
}

struct Samples {
    needs: Facts,
    event: EventId,
    threads: ThreadCache,
    sites: Sites,
    comm: Vec<u8>,
    /// Leaf first, until the sample has been read.
    stack: Vec<FrameId>,
    frameless: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    /// A whole recording, or a sample that `jq '.samples[]'` has taken out of one.
    Top,
    Sample,
}

/// What a sample's object has told so far.
#[derive(Default)]
struct Fields {
    has_comm: bool,
    has_chain: bool,
    time: Option<Nanoseconds>,
    pid: Option<i64>,
    tid: Option<i64>,
    cpu: Option<i64>,
}

impl Samples {
    fn read_object(&mut self, import: &mut JsonImport, level: Level) -> Result<()> {
        let needs = self.needs;
        let mut fields = Fields::default();
        let mut is_recording = false;
        self.stack.clear();
        import.json.object()?;
        // A tracepoint's fields follow the sample's own and may repeat their keys, so the first one counts.
        while let Some(key) = import.json.key()? {
            match key {
                b"callchain" if !fields.has_chain => {
                    fields.has_chain = true;
                    import.json.items(|json| self.sites.read(json, needs, import.sink, &mut self.stack))?;
                }
                b"comm" if !fields.has_comm => {
                    fields.has_comm = true;
                    import.json.string_or_null()?.clone_into(&mut self.comm);
                }
                b"timestamp" if needs.has(Facts::TIME) && fields.time.is_none() => {
                    fields.time = own_number(&mut import.json)?
                }
                b"cpu" if needs.has(Facts::CPU) && fields.cpu.is_none() => {
                    fields.cpu = own_number(&mut import.json)?
                }
                b"pid" if needs.has(Facts::PID) && fields.pid.is_none() => {
                    fields.pid = import.json.optional(Reader::integer)?
                }
                b"tid" if needs.has(Facts::PID | Facts::TID) && fields.tid.is_none() => {
                    fields.tid = import.json.optional(Reader::integer)?
                }
                b"samples" if level == Level::Top && !fields.has_chain => {
                    is_recording = true;
                    import.json.array()?;
                    while import.json.item()? {
                        import.json.text.limit(Limit::Record);
                        self.read_object(import, Level::Sample)?;
                    }
                }
                b"headers" if level == Level::Top && needs.has(Facts::RAW) => {
                    read_headers(&mut import.json, import.sink)?
                }
                b"linux-perf-json-version" => check_version(&mut import.json)?,
                _ => import.json.skip()?,
            }
        }
        match level {
            _ if is_recording => Ok(()),
            _ if fields.has_chain => {
                self.report(import.sink, &fields).map_err(|error| error.at_line(import.json.text.line()))
            }
            Level::Top => Err(import.json.text.fault("the object has no \"samples\"")),
            Level::Sample => Err(import.json.text.fault("the sample has no \"callchain\"")),
        }
    }

    fn report(&mut self, sink: &mut dyn SampleSink, fields: &Fields) -> Result<()> {
        self.frameless += u64::from(self.stack.is_empty());
        self.stack.reverse();
        let comm = restore_bytes(&self.comm);
        let thread = Thread { name: fields.has_comm.then_some(&comm), pid: fields.pid, tid: fields.tid };
        let thread = self.threads.id(sink, thread);
        sink.sample(&Sample {
            time: fields.time,
            thread,
            cpu: fields.cpu.and_then(|cpu| cpu.try_into().ok()),
            event: Some(self.event),
            ..Sample::new(&self.stack, &[Weight::ONE])
        })
    }
}

/// Reads an optional number of the sample's own. A string is skipped: it is a tracepoint's field of that name.
fn own_number<T: TryFrom<i128>>(json: &mut Reader) -> Result<Option<T>> {
    if json.is_at_number()? { json.integer().map(Some) } else { json.skip().map(|()| None) }
}

/// perf promises to raise the version only for a change that breaks its readers.
fn check_version(json: &mut Reader) -> Result<()> {
    match json.integer::<i64>()? {
        1 => Ok(()),
        version => Err(json.text.fault(format_args!("this is version {version}, and only 1 is known"))),
    }
}

fn read_headers(json: &mut Reader, sink: &mut dyn SampleSink) -> Result<()> {
    json.object()?;
    while let Some(key) = json.key()? {
        let known = HEADERS.into_iter().find(|header| header.as_bytes() == key);
        match (known, json.peek()?) {
            (Some(key), b'0'..=b'9') => sink.header(key, Header::Number(json.integer()?)),
            (Some(key), b'"') => sink.header(key, Header::Text(&restore_bytes(json.string()?))),
            (Some(key), b'[') => {
                let words = json.list(|json| Ok(restore_bytes(json.string()?).into_owned()))?;
                sink.header(key, Header::Words(words.iter().map(Vec::as_slice).collect()));
            }
            _ => json.skip()?,
        }
    }
    Ok(())
}
