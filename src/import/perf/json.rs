//! What `perf data convert --to-json` writes, a sample at a time.
//!
//! It has no periods and no event names, so each sample counts 1.

use std::borrow::Cow;

use super::headers::{HEADERS, report_header};
use super::site::{self, Site, SiteCache};
use crate::error::Result;
use crate::import::support::ThreadCache;
use crate::import::support::json::{JsonImport, Sign};
use crate::import::{Format, Options};
use crate::io::Input;
use crate::model::{
    Columns, EventId, Facts, FrameId, Header, Nanoseconds, Sample, SampleSink, Thread, Weight,
};
use crate::sys::text;
use crate::wire::json::{self, JsonReader, Limit};

pub const FORMAT: Format = Format {
    name: "perf-json",
    title: "perf JSON",
    about: "Linux perf",
    recorded_by: "`perf data convert --to-json FILE`",
    provides: site::FACTS,
    style: site::STYLE,
    from_perf: true,
    signs: &[Sign::key("linux-perf-json-version"), Sign::key("samples.callchain"), Sign::array("callchain")],
    read,
    ..Format::TEXT
};

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut samples = PerfJsonReader {
        needs: sink.needs(),
        event: sink.event(b"", Columns::samples()),
        threads: ThreadCache::default(),
        sites: ChainEntries::default(),
        comm: Vec::new(),
        stack: Vec::new(),
        frameless: 0,
    };
    let mut import = JsonImport::new(&mut input, FORMAT.title, options, sink);
    import.each_streamed(|import| samples.read_object(import, ObjectLevel::Top))?;
    if samples.frameless > 0 {
        import.tolerance.note(format_args!(
            "no frames in {}; perf's JSON lacks DWARF call chains, which `perf script` prints",
            text::count(samples.frameless, "sample")
        ));
    }
    Ok(())
}

struct PerfJsonReader {
    needs: Facts,
    event: EventId,
    threads: ThreadCache,
    sites: ChainEntries,
    comm: Vec<u8>,
    /// Leaf first, until the sample has been read.
    stack: Vec<FrameId>,
    frameless: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum ObjectLevel {
    /// A whole recording, or a sample that `jq '.samples[]'` has taken out of one.
    Top,
    Sample,
}

/// What a sample's object has told so far.
#[derive(Default)]
struct SampleMembers {
    has_comm: bool,
    has_chain: bool,
    time: Option<Nanoseconds>,
    pid: Option<i64>,
    tid: Option<i64>,
    cpu: Option<i64>,
}

impl PerfJsonReader {
    fn read_object(&mut self, import: &mut JsonImport, level: ObjectLevel) -> Result<()> {
        let needs = self.needs;
        let mut fields = SampleMembers::default();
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
                b"timestamp" if needs.has(Facts::TIME | Facts::DURATION) && fields.time.is_none() => {
                    fields.time = own_number(&mut import.json)?
                }
                b"cpu" if needs.has(Facts::CPU) && fields.cpu.is_none() => {
                    fields.cpu = own_number(&mut import.json)?
                }
                b"pid" if needs.has(Facts::PID) && fields.pid.is_none() => {
                    fields.pid = import.json.optional(JsonReader::integer)?
                }
                b"tid" if needs.has(Facts::PID | Facts::TID) && fields.tid.is_none() => {
                    fields.tid = import.json.optional(JsonReader::integer)?
                }
                b"samples" if level == ObjectLevel::Top && !fields.has_chain => {
                    is_recording = true;
                    import.json.array()?;
                    while import.json.item()? {
                        import.json.text.limit(Limit::Record);
                        self.read_object(import, ObjectLevel::Sample)?;
                    }
                }
                b"headers" if level == ObjectLevel::Top => read_headers(&mut import.json, import.sink)?,
                b"linux-perf-json-version" => check_version(&mut import.json)?,
                _ => import.json.skip()?,
            }
        }
        match level {
            _ if is_recording => Ok(()),
            _ if fields.has_chain => {
                self.report(import.sink, &fields).map_err(|error| error.at_line(import.json.text.line()))
            }
            ObjectLevel::Top => Err(import.json.text.fault("the object has no \"samples\"")),
            ObjectLevel::Sample => Err(import.json.text.fault("the sample has no \"callchain\"")),
        }
    }

    fn report(&mut self, sink: &mut dyn SampleSink, fields: &SampleMembers) -> Result<()> {
        self.frameless += u64::from(self.stack.is_empty());
        self.stack.reverse();
        let comm = restore_bytes(&self.comm);
        let thread = Thread { name: fields.has_comm.then_some(&comm), pid: fields.pid, tid: fields.tid };
        let thread = (thread != Thread::default()).then(|| self.threads.id(thread, |_| sink.thread(thread)));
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
fn own_number<T: TryFrom<i128>>(json: &mut JsonReader) -> Result<Option<T>> {
    if json.is_at_number()? { json.integer().map(Some) } else { json.skip().map(|()| None) }
}

/// perf promises to raise the version only for a change that breaks its readers.
fn check_version(json: &mut JsonReader) -> Result<()> {
    match json.integer::<i64>()? {
        1 => Ok(()),
        version => Err(json.text.fault(format_args!("this is version {version}, and only 1 is known"))),
    }
}

fn read_headers(json: &mut JsonReader, sink: &mut dyn SampleSink) -> Result<()> {
    json.object()?;
    while let Some(key) = json.key()? {
        let known = HEADERS.iter().map(|&(_, key, _)| key).find(|known| known.as_bytes() == key);
        match (known, json.peek()?) {
            (Some(key), b'0'..=b'9') => sink.header(key, Header::Number(json.integer()?)),
            (Some(key), b'"') => sink.header(key, Header::Text(&restore_bytes(json.string()?))),
            (Some(key), b'[') => {
                let words = json.list(|json| Ok(restore_bytes(json.string()?).into_owned()))?;
                report_header(key, Header::Words(words.iter().map(Vec::as_slice).collect()), sink);
            }
            _ => json.skip()?,
        }
    }
    Ok(())
}

/// A string of perf's with its non-ASCII bytes back.
///
/// Where `char` is signed, perf takes such a byte for a control character and prints it widened, as
/// `\uffffffc3`. To any JSON reader that is U+FFFF and then `ffc3`, so this also mends a file that
/// has been through jq.
fn restore_bytes(name: &[u8]) -> Cow<'_, [u8]> {
    match json::restore_marked_bytes(name, "\u{ffff}ff".as_bytes()) {
        // We write this format too.
        Cow::Borrowed(name) => json::restore_name(name),
        restored => restored,
    }
}

/// The entries of call chains, each distinct one declared once.
#[derive(Default)]
struct ChainEntries {
    cache: SiteCache,
    address: Vec<u8>,
    symbol: Vec<u8>,
    library: Vec<u8>,
}

impl ChainEntries {
    /// Reads one entry, and appends its frames.
    #[inline]
    fn read(
        &mut self,
        json: &mut JsonReader,
        needs: Facts,
        sink: &mut dyn SampleSink,
        stack: &mut Vec<FrameId>,
    ) -> Result<()> {
        let Self { cache, address, symbol, library } = self;
        [&mut *address, symbol, library].into_iter().for_each(Vec::clear);
        json.object()?;
        while let Some(name) = json.key()? {
            match name {
                b"ip" => json.string_or_null()?.clone_into(address),
                b"symbol" => json.string_or_null()?.clone_into(symbol),
                b"dso" => json.string_or_null()?.clone_into(library),
                _ => json.skip()?,
            }
        }
        let mut site = Site { symbol, library, ..Site::default() };
        if site.needs_more_than_symbol(needs) {
            site.address = text::number(address.strip_prefix(b"0x").unwrap_or(address), 16);
        }
        stack.extend_from_slice(cache.frames(&site, needs, |ids| {
            let restored = Site { symbol: &restore_bytes(symbol), library: &restore_bytes(library), ..site };
            restored.frames(needs, |frame| ids.push(sink.frame(frame)));
        }));
        Ok(())
    }
}
