//! One thread's part: from a block of text to a batch.

use super::batch::{Batch, Cookie, OwnedThread, Record, RecordKind, SampleFields};
use super::dialect::Dialect;
use super::frame_ids::FrameIds;
use super::frame_line::FrameLine;
use super::header::Header;
use super::scan::{Visitor, scan};
use crate::error::{Error, Result};
use crate::import::perf::site::Site;
use crate::io::Skipped;
use crate::io::workers::Parser;
use crate::model::{EventId, Facts, Id, Interner, Nanoseconds, Thread, ThreadId, Weight};
use crate::sys::simd::same;
use crate::sys::text;

/// `perf record --off-cpu` gives its closing totals made-up times from here on, to sort them last.
const OFF_CPU_TIMES: Nanoseconds = (u64::MAX << 32) / 1000 * 1000;

pub struct Worker {
    dialect: Dialect,
    needs: Facts,
    lenient: bool,
    frames: FrameIds,
    /// By their ids, if those are needed, and their name.
    threads: Interner<u8, ThreadId>,
    thread_key: Vec<u8>,
    events: Interner<u8, EventId>,
}

impl Worker {
    pub fn new(dialect: Dialect, needs: Facts, lenient: bool) -> Self {
        Self {
            dialect,
            needs,
            lenient,
            frames: FrameIds::new(needs, dialect.libraries),
            threads: Interner::default(),
            thread_key: Vec::new(),
            events: Interner::default(),
        }
    }
}

impl Parser for Worker {
    type Batch = Batch;

    fn parse(&mut self, block: &[u8], batch: &mut Batch) -> u64 {
        let dialect = self.dialect;
        let lenient = self.lenient;
        let mut skipped = Skipped::default();
        self.frames.start_block(block);
        let mut filler = BatchFiller {
            worker: self,
            text: dialect.split_cut(block).0,
            batch,
            record_start: 0,
            inlined: Vec::new(),
            cookie: None,
            last_event: None,
        };
        let scanned = scan(block, &dialect, lenient, &mut filler, &mut skipped);
        batch.skipped = skipped;
        scanned.unwrap_or_else(|error| {
            batch.fault.get_or_insert(error);
            0
        })
    }
}

struct BatchFiller<'a, 'w> {
    worker: &'w mut Worker,
    /// The part of the block that is scanned.
    text: &'a [u8],
    batch: &'w mut Batch,
    /// Where the current record starts in the batch's frames.
    record_start: usize,
    /// Inlined frames, which perf prints without a library, until the frame that they were inlined into.
    inlined: Vec<Site<'a>>,
    /// The current sample's, if its user frames come later.
    cookie: Option<u64>,
    /// That of the last sample, which the next most likely shares.
    last_event: Option<(&'a [u8], EventId)>,
}

impl<'a> Visitor<'a> for BatchFiller<'a, '_> {
    fn frame(&mut self, line: FrameLine<'a>) {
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

    #[inline]
    fn take_frames(&mut self, rest: &mut &'a [u8]) -> u64 {
        if self.inlined.is_empty() {
            self.worker.frames.push_plain_lines(self.text, rest, self.batch)
        } else {
            0
        }
    }

    #[inline]
    fn record(&mut self, header: &Header<'a>, line: u64) {
        if !self.inlined.is_empty() {
            self.push_inlined(&Site::default());
        }
        match self.record_kind(header) {
            Ok(kind) => {
                let start = std::mem::replace(&mut self.record_start, self.batch.frames.len());
                let thread = self.thread(header.thread);
                self.batch.records.push(Record {
                    line,
                    frame_count: self.record_start - start,
                    thread,
                    kind,
                });
            }
            Err(error) => _ = self.batch.fault.get_or_insert(error.at_line(line)),
        }
    }

    fn comment(&mut self, line: &[u8]) {
        if self.batch.records.is_empty() {
            self.batch.comments.push(line.to_vec());
        }
    }
}

impl<'a> BatchFiller<'a, '_> {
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
    fn record_kind(&mut self, header: &Header<'a>) -> Result<RecordKind> {
        let cookie = |value| Cookie { tid: header.thread.tid, value };
        let awaited = self.cookie.take();
        if let Some(value) = header.deferred_cookie() {
            return Ok(RecordKind::DeferredChain(cookie(value)));
        }
        let needs = self.worker.needs;
        let period = period(header.period)?;
        let fields = SampleFields {
            event: self.event(header.event, period.is_some()),
            period,
            time: if needs.has(Facts::TIME) { time(header.time)? } else { None },
            cpu: header.cpu.filter(|_| needs.has(Facts::CPU)),
        };
        Ok(awaited
            .map_or(RecordKind::Sample(fields), |value| RecordKind::AwaitingChain(fields, cookie(value))))
    }

    #[inline]
    fn thread(&mut self, mut thread: Thread<'a>) -> ThreadId {
        let Worker { needs, threads, thread_key, .. } = &mut *self.worker;
        let known = threads.len();
        let name = thread.name.unwrap_or_default();
        let id = if needs.has(Facts::PID | Facts::TID) {
            thread_key.clear();
            for id in [thread.pid, thread.tid] {
                thread_key.extend(id.unwrap_or(i64::MIN).to_le_bytes());
            }
            thread_key.extend_from_slice(name);
            threads.intern(thread_key)
        } else {
            thread = Thread { name: thread.name, ..Thread::default() };
            threads.intern(name)
        };
        if id.index() == known {
            self.batch.new_threads.push(OwnedThread::new(thread));
        }
        id
    }

    #[inline]
    fn event(&mut self, name: &'a [u8], has_period: bool) -> EventId {
        if let Some((_, id)) = self.last_event.filter(|(last, _)| same(last, name)) {
            return id;
        }
        let known = self.worker.events.len();
        let id = self.worker.events.intern(name);
        if id.index() == known {
            self.batch.new_events.push((name.to_vec(), has_period));
        }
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
