//! A recording as a series of samples in time order, each with its thread and its stack of places.

use std::rc::Rc;

use ahash::HashMap;

use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::perf::data::file::header::Header;
use crate::import::perf::data::file::record::{self, Mode, Record};
use crate::import::perf::data::file::{RawSample, Recording};
use crate::import::perf::data::machine::{Machine, Stack, kernel_of};
use crate::import::perf::spelling::Task;
use crate::io::Report;
use crate::symbols::{Libraries, Search};
use crate::sys::text;

pub struct Sample<'a> {
    /// The event's position among the recording's.
    pub event: usize,
    pub event_name: &'a [u8],
    pub comm: &'a Rc<[u8]>,
    pub pid: i32,
    pub tid: i32,
    pub cpu: Option<u32>,
    pub time: Option<u64>,
    /// `None` for a tracepoint, for which `perf script` prints none.
    pub period: Option<u64>,
    pub stack: &'a Stack,
}

impl Sample<'_> {
    pub fn task(&self) -> Task<'_> {
        let comm = Some(&self.comm[..]).filter(|comm| !comm.trim_ascii().is_empty());
        Task { comm, pid: Some(self.pid.into()), tid: Some(self.tid.into()) }
    }
}

pub struct Replay {
    pub machine: Machine,
    pub name: String,
    pub report: Report,
    stack: Stack,
    /// The last total of each counter that is read with samples.
    totals: HashMap<u64, u64>,
    count: u64,
}

pub fn cut_short(why: &str) -> Error {
    Error::new(format!("the recording is cut short: {why}")).hint("--lenient reads the samples that it holds")
}

/// Shows `visit` every sample, with the machine as it then was.
pub fn replay(
    recording: Recording,
    options: &Options,
    mut visit: impl FnMut(&mut Machine, &Sample) -> Result<()>,
) -> Result<Replay> {
    let search = Search { symfs: options.symfs.clone(), kallsyms: options.kallsyms.clone() };
    search.check()?;
    let machine = Machine::new(Libraries::new(search, kernel_of(&recording.header), recording.modified));
    let (name, report) = (recording.name.clone(), recording.report.clone());
    let mut replay =
        Replay { machine, name, report, stack: Stack::default(), totals: HashMap::default(), count: 0 };
    let cut = recording.read(|header, record| match record.kind {
        record::SAMPLE => replay.sample(header, record, &mut visit),
        _ => replay.machine.apply(header, record),
    })?;
    match cut {
        Some(why) if !options.lenient => return Err(cut_short(&why)),
        Some(why) => replay.note(format!("cut short ({why}); read {}", text::count(replay.count, "sample"))),
        None => {}
    }
    if replay.count == 0 {
        return Err(Error::new("this is a perf.data file, but it holds no samples")
            .hint("record for longer, or with a higher -F"));
    }
    Ok(replay)
}

impl Replay {
    /// Says what was lost and what could not be named. Call it once everything has been named.
    pub fn warn(&mut self) {
        self.machine.libraries.take_warnings().iter().for_each(|warning| self.note(warning));
        if let lost @ 1.. = self.machine.lost_samples() {
            let (lost, kept) = (text::count(lost, "sample"), self.count);
            self.note(format!("perf lost {lost} and kept {kept}; record with a larger -m or a lower -F"));
        }
    }

    fn note(&self, message: impl std::fmt::Display) {
        self.report.note(format!("{}: {message}", self.name));
    }

    fn sample(
        &mut self,
        header: &Header,
        record: &Record,
        visit: &mut impl FnMut(&mut Machine, &Sample) -> Result<()>,
    ) -> Result<()> {
        let index = header.events.of(record)?;
        let event = &header.events.all[index];
        let RawSample { ip, pid, tid, time, cpu, period, counters, chain } =
            event.sample(record).ok_or_else(|| record.too_short())?;
        let thread = self.machine.tasks.thread(pid, tid);
        let comm = thread.name.clone().unwrap_or_else(|| format!(":{tid}").as_bytes().into());
        let space = thread.space.clone();
        self.stack.clear();
        match chain {
            Some(chain) => self.machine.place_chain(&space.borrow(), chain, &mut self.stack),
            None if event.is_tracepoint() => {}
            None => self.machine.place(&space.borrow(), Mode::of(record.misc), ip, false, &mut self.stack),
        }
        let mut emit = |index: usize, period: u64| {
            let event = &header.events.all[index];
            let period = (!event.is_tracepoint()).then_some(period);
            self.count += 1;
            let sample = Sample {
                event: index,
                event_name: &event.name,
                comm: &comm,
                pid,
                tid,
                cpu,
                time,
                period,
                stack: &self.stack,
            };
            visit(&mut self.machine, &sample)
        };
        if counters.is_empty() {
            return emit(index, period);
        }
        // Each counter that has moved makes a sample of its own event, weighing the difference.
        for (id, total) in counters {
            let Some(index) = header.events.with_id(id) else { continue };
            let last = self.totals.insert(id, total).unwrap_or(0);
            if total > last {
                emit(index, total - last)?;
            }
        }
        Ok(())
    }
}
