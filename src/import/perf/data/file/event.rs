//! The recorded events, whose attributes decide how each sample is laid out.

use ahash::HashMap;

use super::fields::{Fields, words};
use super::record::{self, Record, damaged};
use crate::error::Result;

const IP: u64 = 1;
const TID: u64 = 1 << 1;
const TIME: u64 = 1 << 2;
const ADDR: u64 = 1 << 3;
const READ: u64 = 1 << 4;
const CALLCHAIN: u64 = 1 << 5;
const ID: u64 = 1 << 6;
const CPU: u64 = 1 << 7;
const PERIOD: u64 = 1 << 8;
const STREAM_ID: u64 = 1 << 9;
const BRANCH_STACK: u64 = 1 << 11;
const STACK_USER: u64 = 1 << 13;
const IDENTIFIER: u64 = 1 << 16;

const READ_TIMES: u64 = 0b11;
const READ_ID: u64 = 1 << 2;
const READ_GROUP: u64 = 1 << 3;
const READ_LOST: u64 = 1 << 4;

const SAMPLE_ID_ALL: u64 = 1 << 18;
const DEFER_CALLCHAIN: u64 = 1 << 38;
const BRANCH_CALL_STACK: u64 = 1 << 11;

const HARDWARE: u32 = 0;
const SOFTWARE: u32 = 1;
const TRACEPOINT: u32 = 2;

/// The names of perf's generic events by number, for a recording that lost its own.
const HARDWARE_NAMES: &str = "cycles instructions cache-references cache-misses branches branch-misses \
    bus-cycles stalled-cycles-frontend stalled-cycles-backend ref-cycles";
const SOFTWARE_NAMES: &str = "cpu-clock task-clock page-faults context-switches cpu-migrations \
    minor-faults major-faults alignment-faults emulation-faults dummy";

pub struct Event {
    pub name: Vec<u8>,
    kind: u32,
    fixed_period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    branch_type: u64,
}

/// The fields of a sample record that folding and export use.
pub struct RawSample<'a> {
    pub ip: u64,
    pub pid: i32,
    pub tid: i32,
    pub time: Option<u64>,
    pub cpu: Option<u32>,
    pub period: u64,
    /// Under `:S`, the id and running total of each counter that was read with this sample.
    pub counters: Vec<(u64, u64)>,
    pub chain: Option<&'a [u8]>,
}

impl Event {
    fn parse(attr: &[u8]) -> Option<Self> {
        let mut fields = Fields(attr);
        let (kind, _size, config) = (fields.u32()?, fields.u32()?, fields.u64()?);
        let names = match kind {
            HARDWARE => HARDWARE_NAMES,
            SOFTWARE => SOFTWARE_NAMES,
            _ => "",
        };
        let name = usize::try_from(config).ok().and_then(|number| names.split_whitespace().nth(number));
        Some(Self {
            name: name.map_or_else(|| format!("event-{kind}-{config:#x}"), str::to_owned).into_bytes(),
            kind,
            fixed_period: fields.u64()?,
            sample_type: fields.u64()?,
            read_format: fields.u64()?,
            flags: fields.u64()?,
            branch_type: words(fields.0).nth(3).unwrap_or(0),
        })
    }

    fn has(&self, field: u64) -> bool {
        self.sample_type & field != 0
    }

    /// How many words the given fields take up.
    fn width(&self, fields: u64) -> usize {
        (self.sample_type & fields).count_ones() as usize
    }

    pub fn is_tracepoint(&self) -> bool {
        self.kind == TRACEPOINT
    }

    /// What it takes to get this event's call chains, if the kernel did not write them out.
    fn needs_perf(&self) -> Option<&'static str> {
        if self.has(STACK_USER) {
            Some("DWARF call graphs")
        } else if self.has(BRANCH_STACK) && self.branch_type & BRANCH_CALL_STACK != 0 {
            Some("LBR call graphs")
        } else {
            (self.flags & DEFER_CALLCHAIN != 0).then_some("deferred call chains")
        }
    }

    /// Samples carry their fields first, and other records a subset of them last.
    fn word(&self, record: &Record, before: u64, after: u64) -> Option<u64> {
        let at = match record.kind {
            record::SAMPLE => 8 * self.width(before),
            _ if self.flags & SAMPLE_ID_ALL == 0 => return None,
            _ => record.body.len().checked_sub(8 * (self.width(after) + 1))?,
        };
        Fields(record.body.get(at..)?).u64()
    }

    fn id(&self, record: &Record) -> Option<u64> {
        if self.has(IDENTIFIER) {
            return self.word(record, 0, 0);
        }
        self.word(record, IP | TID | TIME | ADDR, STREAM_ID | CPU).filter(|_| self.has(ID))
    }

    pub fn time(&self, record: &Record) -> Option<u64> {
        self.word(record, IDENTIFIER | IP | TID, ID | STREAM_ID | CPU | IDENTIFIER).filter(|_| self.has(TIME))
    }

    pub fn sample<'a>(&self, record: &Record<'a>) -> Option<RawSample<'a>> {
        let mut fields = record.fields();
        let mut next = |field| if self.has(field) { fields.u64().map(Some) } else { Some(None) };
        next(IDENTIFIER)?;
        let (ip, task, time) = (next(IP)?.unwrap_or(0), next(TID)?.unwrap_or(u64::MAX), next(TIME)?);
        for unused in [ADDR, ID, STREAM_ID] {
            next(unused)?;
        }
        let (cpu, period) = (next(CPU)?.map(|word| word as u32), next(PERIOD)?.unwrap_or(self.fixed_period));
        let counters = if self.has(READ) { self.counters(&mut fields)? } else { Vec::new() };
        let chain =
            if self.has(CALLCHAIN) { Some(fields.u64().and_then(|len| fields.words(len))?) } else { None };
        Some(RawSample { ip, pid: task as i32, tid: (task >> 32) as i32, time, cpu, period, counters, chain })
    }

    fn counters(&self, fields: &mut Fields) -> Option<Vec<(u64, u64)>> {
        let width = |parts: u64| u64::from((self.read_format & parts).count_ones());
        let first = fields.u64()?;
        fields.words(width(READ_TIMES))?;
        let grouped = self.read_format & READ_GROUP != 0;
        let mut counters = Vec::new();
        for _ in 0..if grouped { first } else { 1 } {
            let total = if grouped { fields.u64()? } else { first };
            if self.read_format & READ_ID != 0 {
                counters.push((fields.u64()?, total));
            }
            fields.words(width(READ_LOST))?;
        }
        Some(counters)
    }
}

#[derive(Default)]
pub struct EventList {
    pub all: Vec<Event>,
    by_id: HashMap<u64, usize>,
}

impl EventList {
    pub fn add(&mut self, attr: &[u8], ids: &[u8]) -> Option<()> {
        self.all.push(Event::parse(attr)?);
        self.by_id.extend(words(ids).map(|id| (id, self.all.len() - 1)));
        Some(())
    }

    pub fn with_id(&self, id: u64) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    /// The index of the event that wrote a record. All events keep their id in the same place.
    pub fn of(&self, record: &Record) -> Result<usize> {
        match &self.all[..] {
            [] => Err(damaged(record.offset, "a record comes before any event is described")),
            [_] => Ok(0),
            [first, ..] => match first.id(record).and_then(|id| self.with_id(id)) {
                Some(index) => Ok(index),
                None if record.kind == record::SAMPLE => {
                    Err(damaged(record.offset, "a sample belongs to none of the recorded events"))
                }
                // perf makes these up for what was running before it started.
                None => Ok(0),
            },
        }
    }

    pub fn all_have_cpu(&self) -> bool {
        !self.all.is_empty() && self.all.iter().all(|event| event.has(CPU))
    }

    pub fn needs_perf(&self) -> Option<&'static str> {
        self.all.iter().find_map(Event::needs_perf)
    }
}
