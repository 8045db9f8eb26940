//! Takes a recording's records in time order, and fills batches with its samples.

use super::deferred::Deferred;
use super::stacks::StackBuilder;
use super::unwinder::Unwinder;
use crate::error::{Error, Result};
use crate::import::perf::data::batch::{Batch, SampleFacts, ThreadFacts, ThreadNumber};
use crate::import::perf::data::file::Recording;
use crate::import::perf::data::file::header::PerfFileHeader;
use crate::import::perf::data::file::record::{self, Mode, Record, Task};
use crate::import::perf::data::file::sample::{Counter, RawSample};
use crate::import::perf::data::machine::Machine;
use crate::io::Tolerance;
use crate::model::{Facts, Id};
use crate::symbols::Search;
use crate::sys::hash::HashMap;
use crate::sys::text;

/// perf gives times from here up to the off-CPU totals that it writes at the end, so that they sort last.
const FIRST_MADE_UP_TIME: u64 = u64::MAX << 32;

pub fn cut_short(why: &str) -> Error {
    Error::new(format!("the recording is cut short: {why}")).hint("--lenient reads the samples that it holds")
}

/// Hands every sample of `recording` to `deliver`, with the facts in `needs` at least, and returns the
/// warnings. A recording that is cut short is damage.
pub fn replay(
    recording: Recording,
    search: &Search,
    needs: Facts,
    tolerance: &Tolerance,
    mut deliver: impl FnMut(Batch) -> Result<()>,
) -> Result<Vec<String>> {
    let is_live = recording.pace.live;
    let mut replayer = Replayer::new(&recording.header, search, needs);
    let cut = recording.read(|header, record| {
        replayer.take(header, record)?;
        let is_due = replayer.batch.is_full() || is_live && record.kind == record::FINISHED_ROUND;
        if is_due { deliver(replayer.take_batch()) } else { Ok(()) }
    })?;
    replayer.stop_waiting();
    deliver(replayer.take_batch())?;
    let warnings = replayer.builder.warnings(replayer.sample_count);
    if let Some(why) = cut {
        tolerance
            .damage(cut_short(&format!("{why}; read {}", text::count(replayer.sample_count, "sample"))))?;
    }
    if replayer.sample_count == 0 {
        return Err(Error::new("this is a perf.data file, but it holds no samples")
            .hint("record for longer, or with a higher -F"));
    }
    Ok(warnings)
}

/// A running total that is read with samples.
#[derive(PartialEq, Eq, Hash)]
struct CounterKey {
    id: u64,
    /// `None` if all threads add to the one total.
    tid: Option<i32>,
}

/// How many of each have been put in batches.
#[derive(Default)]
struct Delivered {
    events: usize,
    libraries: usize,
    places: usize,
}

struct Replayer {
    builder: StackBuilder,
    deferred: Deferred,
    needs: Facts,
    thread_numbers: HashMap<ThreadFacts, ThreadNumber>,
    last_totals: HashMap<CounterKey, u64>,
    last_time: Option<u64>,
    sample_count: u64,
    batch: Batch,
    delivered: Delivered,
}

impl Replayer {
    fn new(header: &PerfFileHeader, search: &Search, needs: Facts) -> Self {
        let machine = Machine::new(header, needs.has(Facts::RAW));
        let unwinder = header.architecture().map(|architecture| Unwinder::new(architecture, search.clone()));
        Self {
            builder: StackBuilder::new(machine, unwinder),
            deferred: Deferred::default(),
            needs,
            thread_numbers: HashMap::default(),
            last_totals: HashMap::default(),
            last_time: None,
            sample_count: 0,
            batch: Batch::new(),
            delivered: Delivered::default(),
        }
    }

    fn take(&mut self, header: &PerfFileHeader, record: &Record) -> Result<()> {
        let taken = match record.kind {
            record::SAMPLE => self.take_sample(header, header.events.of(record)?, record),
            record::CALLCHAIN_DEFERRED => self.take_deferred_chain(header, header.events.of(record)?, record),
            record::LOST | record::LOST_SAMPLES => self.builder.quality.count_lost(record),
            _ => return self.builder.machine.apply(header, record),
        };
        taken.ok_or_else(|| record.too_short())
    }

    /// `None` if the record is too short.
    fn take_sample(&mut self, header: &PerfFileHeader, event_index: usize, record: &Record) -> Option<()> {
        let events = &header.events.all;
        if self.delivered.events < events.len() {
            // On a pipe, an event's name comes in a later record than its attributes, but before any sample.
            let new_events = &events[self.delivered.events..];
            self.batch
                .new_events
                .extend(new_events.iter().map(|event| (event.name.clone(), !event.is_tracepoint())));
            self.delivered.events = events.len();
        }

        let event = &events[event_index];
        let sample = RawSample::parse(event, record)?;
        let tid = sample.task.tid;
        let known = self.builder.machine.tasks.thread(sample.task);
        let space = known.space.clone();
        let number = known.number.filter(|_| known.pid == sample.task.pid);
        let thread = number.unwrap_or_else(|| self.number_thread(sample.task));
        let lone_mode = (!event.is_tracepoint()).then(|| Mode::of(record.misc));
        let cookie = self.builder.build(&space.borrow(), &sample, lone_mode);
        self.last_time = sample.time.filter(|&time| time < FIRST_MADE_UP_TIME).or(self.last_time);
        let time = sample.time.and(self.last_time);
        let mut emit = |event: usize, period: u64| {
            let period = (!events[event].is_tracepoint()).then_some(period);
            let facts = SampleFacts { event, thread, cpu: sample.cpu, time, period };
            self.sample_count += 1;
            match cookie {
                Some(cookie) => self.deferred.wait(tid, cookie, facts, &self.builder.stack),
                None => self.deferred.pass(facts, &self.builder.stack, &mut self.batch),
            }
        };
        if sample.counters.is_empty() {
            emit(event_index, sample.period);
        }
        // Each counter that has moved makes a sample of its own event, weighing the difference.
        for &Counter { id, total } in &sample.counters {
            let Some(counted_event) = header.events.with_id(id) else { continue };
            let key = CounterKey { id, tid: event.counts_per_thread().then_some(tid) };
            let last_total = self.last_totals.insert(key, total).unwrap_or(0);
            if total > last_total {
                emit(counted_event, total - last_total);
            }
        }
        Some(())
    }

    /// `None` if the record is too short.
    fn take_deferred_chain(
        &mut self,
        header: &PerfFileHeader,
        event_index: usize,
        record: &Record,
    ) -> Option<()> {
        let task = header.events.all[event_index].task(record)?;
        let mut fields = record.fields();
        let cookie = fields.u64()?;
        let space = self.builder.machine.tasks.thread(task).space.clone();
        self.builder.build_deferred(&space.borrow(), fields.counted_words()?);
        let unknown = self.builder.machine.unknown_callers();
        self.deferred.complete(task.tid, cookie, &self.builder.stack, unknown, &mut self.batch);
        Some(())
    }

    /// Numbers a thread at its first sample under its present name.
    fn number_thread(&mut self, task: Task) -> ThreadNumber {
        let thread = self.builder.machine.tasks.thread(task);
        let facts = ThreadFacts::new(task, thread.name.as_deref(), self.needs);
        let next = ThreadNumber::from_index(self.thread_numbers.len());
        let number = *self.thread_numbers.entry(facts).or_insert_with_key(|facts| {
            self.batch.new_threads.push(facts.clone());
            next
        });
        thread.number = (thread.pid == task.pid).then_some(number);
        number
    }

    /// Adds the samples whose user frames have not come to the batch, as they are.
    fn stop_waiting(&mut self) {
        self.deferred.give_up(self.builder.machine.unknown_callers(), &mut self.batch);
    }

    /// The samples since the last call, with all that they refer to.
    fn take_batch(&mut self) -> Batch {
        let ends_places = self.builder.machine.places.is_full();
        if ends_places {
            self.stop_waiting();
        }
        let machine = &self.builder.machine;
        let mut batch = std::mem::replace(&mut self.batch, Batch::new());
        batch.kernel = machine.kernel.clone();
        batch.new_libraries = machine.libraries[self.delivered.libraries..].to_vec();
        batch.new_places = machine.places.all()[self.delivered.places..].to_vec();
        batch.ends_places = ends_places;
        if ends_places {
            self.builder.forget_places();
        }
        self.delivered.libraries = self.builder.machine.libraries.len();
        self.delivered.places = self.builder.machine.places.all().len();
        batch
    }
}
