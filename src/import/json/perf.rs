//! What `perf data convert --to-json` writes, a sample at a time.
//!
//! It has no periods and no event names, so each sample counts 1.

use super::documents::Import;
use super::reader::Reader;
use super::strings::perf_name;
use super::window::Limit;
use crate::error::Result;
use crate::import::Options;
use crate::import::legacy::{FrameId, Sink};
use crate::import::perf::events::{EventId, Events, Tally};
use crate::import::perf::spelling::{Site, Task};
use crate::model::Interner;
use crate::sys::text;

pub fn read(import: &mut Import) -> Result<()> {
    let mut events = Events::new(import.options);
    let (event, sample, sites) = (events.id(b""), Sample::default(), Sites::default());
    let mut folder = Folder { events, event, sample, sites, root: Vec::new(), frameless: 0 };
    import.each_streamed(|import| folder.object(import, true))?;
    if folder.frameless > 0 {
        import.report.note(format!(
            "{}: no frames in {}; perf's JSON lacks DWARF call chains, which `perf script` prints",
            import.file,
            text::count(folder.frameless, "sample")
        ));
    }
    folder.events.finish(import.sink, &import.file, &import.report)
}

struct Folder<'a> {
    events: Events<'a>,
    event: EventId,
    sample: Sample,
    sites: Sites,
    root: Vec<u8>,
    frameless: u64,
}

#[derive(Default)]
struct Sample {
    comm: Vec<u8>,
    pid: Option<i64>,
    tid: Option<i64>,
    /// Leaf first.
    stack: Vec<FrameId>,
}

impl Folder<'_> {
    /// Reads a sample or, at the top, a whole recording. `jq '.samples[]'` leaves samples at the top.
    fn object(&mut self, import: &mut Import, is_top: bool) -> Result<()> {
        let wants_ids = import.options.legacy.pid || import.options.legacy.tid;
        let (mut has_comm, mut has_chain, mut has_samples) = (false, false, false);
        (self.sample.pid, self.sample.tid) = (None, None);
        self.sample.stack.clear();
        import.json.object()?;
        // A tracepoint's fields follow the sample's own and may repeat their keys, so the first one counts.
        while let Some(key) = import.json.key()? {
            match key {
                b"callchain" if !has_chain => {
                    has_chain = true;
                    let Import { json, options, sink, .. } = import;
                    json.items(|json| self.sites.read(json, options, sink, &mut self.sample.stack))?;
                }
                b"comm" if !has_comm => {
                    has_comm = true;
                    import.json.string_or_null()?.clone_into(&mut self.sample.comm);
                }
                b"pid" if wants_ids && self.sample.pid.is_none() => {
                    self.sample.pid = import.json.integer_or_null()?
                }
                b"tid" if wants_ids && self.sample.tid.is_none() => {
                    self.sample.tid = import.json.integer_or_null()?
                }
                b"samples" if is_top && !has_chain => {
                    has_samples = true;
                    import.json.array()?;
                    while import.json.item()? {
                        import.json.text.limit(Limit::Record);
                        self.object(import, false)?;
                    }
                }
                b"linux-perf-json-version" => check_version(&mut import.json)?,
                _ => import.json.skip()?,
            }
        }
        match (has_samples, has_chain) {
            (true, _) => Ok(()),
            (_, true) => self.add(import, has_comm),
            _ if is_top => Err(import.json.text.fault("the object has no \"samples\"")),
            _ => Err(import.json.text.fault("the sample has no \"callchain\"")),
        }
    }

    fn add(&mut self, import: &mut Import, has_comm: bool) -> Result<()> {
        let Sample { comm, pid, tid, stack } = &mut self.sample;
        self.frameless += u64::from(stack.is_empty());
        self.root.clear();
        let comm = perf_name(comm);
        let task = Task { comm: has_comm.then_some(&comm), pid: *pid, tid: *tid };
        if task.spell(import.options, &mut self.root) {
            stack.push(import.sink.frame(&self.root));
        }
        stack.reverse();
        self.events.add(import.sink, stack, Tally { event: self.event, samples: 1, period: None })
    }
}

/// perf promises to raise the version only for a change that breaks its readers.
fn check_version(json: &mut Reader) -> Result<()> {
    match json.integer()? {
        1 => Ok(()),
        version => Err(json.text.fault(format_args!("this is version {version}, and only 1 is known"))),
    }
}

/// The entries of call chains, each distinct one spelled once.
#[derive(Default)]
struct Sites {
    /// As much of each as decides its spelling.
    keys: Interner<u8>,
    /// The frames of each key, leaf first.
    frames: Interner<FrameId>,
    key: Vec<u8>,
    address: Vec<u8>,
    symbol: Vec<u8>,
    library: Vec<u8>,
}

impl Sites {
    /// Reads one entry, and appends its frames.
    #[inline]
    fn read(
        &mut self,
        json: &mut Reader,
        options: &Options,
        sink: &mut Sink,
        stack: &mut Vec<FrameId>,
    ) -> Result<()> {
        let Self { keys, frames, key, address, symbol, library } = self;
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
        if site.is_unknown() || options.legacy.mark_kernel || options.legacy.mark_jit {
            site.address = text::number(address.strip_prefix(b"0x").unwrap_or(address), 16).unwrap_or(0);
            let shown = if options.legacy.addresses && site.is_unknown() { site.address } else { 0 };
            key.clear();
            key.extend(shown.to_le_bytes().into_iter().chain(library.len().to_le_bytes()));
            key.extend_from_slice(library);
            key.extend_from_slice(symbol);
            key.push(if library.is_empty() && site.is_kernel() { 2 } else { 1 });
        } else {
            key.clone_from(symbol);
            key.push(0);
        }
        let id = keys.intern(key);
        if id as usize == frames.len() {
            let (symbol, library, mut spelled) = (perf_name(symbol), perf_name(library), Vec::new());
            Site { symbol: &symbol, library: &library, ..site }
                .spell(options, |name| spelled.push(sink.frame(name)));
            spelled.reverse();
            frames.push(&spelled);
        }
        stack.extend(frames.get(id).iter().copied());
        Ok(())
    }
}
