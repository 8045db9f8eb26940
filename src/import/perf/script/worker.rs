//! One thread's part: from a block of text to a batch.

use super::dialect::ScriptDialect;
use super::frame_ids::FrameIds;
use super::frame_line::FrameLine;
use super::header::SampleHeader;
use super::record::{Cookie, SampleFields, ScriptBatch, ScriptRecord};
use crate::error::{Error, Result};
use crate::import::perf::site::Site;
use crate::import::support::{Memo, ThreadCache};
use crate::model::{EventId, Facts, Id, Nanoseconds, Thread, ThreadId, Weight};
use crate::sys::simd::same;
use crate::sys::text;

/// `perf record --off-cpu` gives its closing totals made-up times from here on, to sort them last.
const OFF_CPU_TIMES: Nanoseconds = (u64::MAX << 32) / 1000 * 1000;

pub struct ScriptWorker {
    pub dialect: ScriptDialect,
    needs: Facts,
    frames: FrameIds,
    threads: ThreadCache,
    events: Memo<EventId>,
}

impl ScriptWorker {
    pub fn new(dialect: ScriptDialect, needs: Facts) -> Self {
        let frames = FrameIds::new(needs, dialect.libraries);
        Self { dialect, needs, frames, threads: ThreadCache::default(), events: Memo::default() }
    }

    /// Prepares to refill `batch` from `text`, a block of whole samples.
    pub fn start_block<'a, 'w>(
        &'w mut self,
        text: &'a [u8],
        batch: &'w mut ScriptBatch,
    ) -> BatchFiller<'a, 'w> {
        batch.clear();
        self.frames.start_block(text);
        BatchFiller { worker: self, text, batch, inlined: Vec::new(), cookie: None, last_event: None }
    }
}

pub struct BatchFiller<'a, 'w> {
    worker: &'w mut ScriptWorker,
    text: &'a [u8],
    batch: &'w mut ScriptBatch,
    /// Inlined frames, which perf prints without a library, until the frame that they were inlined into.
    inlined: Vec<Site<'a>>,
    /// The current sample's, if its user frames come later.
    cookie: Option<u64>,
    /// That of the last sample, which the next most likely shares.
    last_event: Option<(&'a [u8], EventId)>,
}

impl<'a> BatchFiller<'a, '_> {
    /// Takes a frame of the current sample; the leaf comes first.
    pub fn frame(&mut self, line: FrameLine<'a>) {
        let site = line.site(self.worker.dialect.libraries);
        if site.is_cookie() {
            self.cookie = site.address;
        } else if site.inlined && site.library.is_empty() && self.worker.needs.has(Facts::MODULE) {
            self.inlined.push(site);
        } else {
            self.push_inlined(&site);
            self.worker.frames.push_site(site, self.batch);
        }
    }

    /// A quicker way for the frame lines that open `rest`, if they have a tab and no source line. Returns their number.
    #[inline]
    pub fn take_frames(&mut self, rest: &mut &'a [u8]) -> u64 {
        if self.inlined.is_empty() {
            self.worker.frames.push_plain_lines(self.text, rest, self.batch)
        } else {
            0
        }
    }

    /// Ends the sample, or the deferred call chain, that this header, on this line of the block, opened.
    #[inline]
    pub fn record(&mut self, header: &SampleHeader<'a>, line: u64) -> Result<()> {
        if !self.inlined.is_empty() {
            self.push_inlined(&Site::default());
        }
        let record = self.record_of(header).map_err(|error| error.at_line(line))?;
        self.batch.end_stack(line, record);
        Ok(())
    }

    /// Takes a comment, such as `--header` prints.
    pub fn comment(&mut self, line: &[u8]) {
        let comment = self.batch.texts.push(line);
        self.batch.push_aside(ScriptRecord::Comment(comment));
    }

    /// Adds the inlined frames that wait. Those at the address of `host` lie in its library.
    fn push_inlined(&mut self, host: &Site<'a>) {
        for mut site in self.inlined.drain(..) {
            if site.address == host.address && !site.is_unknown() {
                site.library = host.library;
            }
            self.worker.frames.push_site(site, self.batch);
        }
    }

    #[inline]
    fn record_of(&mut self, header: &SampleHeader<'a>) -> Result<ScriptRecord> {
        let cookie = |value| Cookie { tid: header.thread.tid, value };
        let awaited = self.cookie.take();
        if let Some(value) = header.deferred_cookie() {
            return Ok(ScriptRecord::DeferredChain(cookie(value)));
        }
        let needs = self.worker.needs;
        let period = period(header.period)?;
        let fields = SampleFields {
            event: self.event(header.event, period.is_some()),
            thread: self.thread(header.thread),
            period,
            time: if needs.has(Facts::TIME | Facts::DURATION) { time(header.time)? } else { None },
            cpu: header.cpu.filter(|_| needs.has(Facts::CPU)),
        };
        Ok(ScriptRecord::Sample(fields, awaited.map(cookie)))
    }

    #[inline]
    fn thread(&mut self, mut thread: Thread<'a>) -> ThreadId {
        if !self.worker.needs.has(Facts::PID | Facts::TID) {
            thread = Thread { name: thread.name, ..Thread::default() };
        }
        self.worker.threads.id(thread, |known| {
            let name = thread.name.map(|name| self.batch.texts.push(name));
            self.batch.push_aside(ScriptRecord::NewThread { name, pid: thread.pid, tid: thread.tid });
            ThreadId::from_index(known)
        })
    }

    #[inline]
    fn event(&mut self, name: &'a [u8], has_period: bool) -> EventId {
        if let Some((_, id)) = self.last_event.filter(|(last, _)| same(last, name)) {
            return id;
        }
        let known = self.worker.events.len();
        let id = self.worker.events.get(name, || {
            let name = self.batch.texts.push(name);
            self.batch.push_aside(ScriptRecord::NewEvent { name, has_period });
            EventId::from_index(known)
        });
        self.last_event = Some((name, id));
        id
    }
}

/// The value of a period's digits, if the header has any.
#[inline]
fn period(digits: &[u8]) -> Result<Option<u64>> {
    match text::number(digits, 10) {
        // Only a number beyond the limit gets here, and a weight has the message for that.
        None if !digits.is_empty() => Ok(Weight::parse(digits).transpose()?.and_then(Weight::to_u64)),
        period => Ok(period),
    }
}

/// The value of `seconds.fraction`, if the header has a real time.
fn time(digits: &[u8]) -> Result<Option<Nanoseconds>> {
    match text::nanoseconds(digits) {
        None if !digits.is_empty() => {
            Err(Error::new("a sample's time is too large to count in nanoseconds").excerpt(digits))
        }
        time => Ok(time.filter(|&time| time < OFF_CPU_TIMES)),
    }
}
