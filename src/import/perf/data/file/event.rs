//! The recorded events, whose attributes decide how each sample is laid out.

use super::fields::{Fields, words};
use super::record::{self, Record, Task, damaged};
use crate::error::Result;
use crate::sys::hash::HashMap;

use self::field::{ADDR, BRANCH_STACK, CPU, ID, IDENTIFIER, IP, RAW, STACK_USER, STREAM_ID, TID, TIME};

/// The bits of `sample_type`, each of which says that samples have a field.
pub mod field {
    pub const IP: u64 = 1;
    pub const TID: u64 = 1 << 1;
    pub const TIME: u64 = 1 << 2;
    pub const ADDR: u64 = 1 << 3;
    pub const READ: u64 = 1 << 4;
    pub const CALLCHAIN: u64 = 1 << 5;
    pub const ID: u64 = 1 << 6;
    pub const CPU: u64 = 1 << 7;
    pub const PERIOD: u64 = 1 << 8;
    pub const STREAM_ID: u64 = 1 << 9;
    pub const RAW: u64 = 1 << 10;
    pub const BRANCH_STACK: u64 = 1 << 11;
    pub const REGS_USER: u64 = 1 << 12;
    pub const STACK_USER: u64 = 1 << 13;
    pub const IDENTIFIER: u64 = 1 << 16;
}

const FLAG_INHERIT: u64 = 1 << 1;
const FLAG_SAMPLE_ID_ALL: u64 = 1 << 18;
const BRANCH_CALL_STACK: u64 = 1 << 11;

pub const HARDWARE: u32 = 0;
pub const SOFTWARE: u32 = 1;
const TRACEPOINT: u32 = 2;

/// The names of perf's generic events by number, for a recording that lost its own.
pub const HARDWARE_NAMES: &str = "cycles instructions cache-references cache-misses branches branch-misses \
    bus-cycles stalled-cycles-frontend stalled-cycles-backend ref-cycles";
pub const SOFTWARE_NAMES: &str = "cpu-clock task-clock page-faults context-switches cpu-migrations \
    minor-faults major-faults alignment-faults emulation-faults dummy";

pub struct Event {
    pub name: Vec<u8>,
    kind: u32,
    /// What a sample without a period of its own weighs.
    pub(super) fixed_period: u64,
    sample_type: u64,
    pub(super) read_format: u64,
    flags: u64,
    pub(super) branch_type: u64,
    /// One bit for each register that samples have, in perf's numbering.
    pub user_registers: u64,
}

impl Event {
    pub fn parse(attr: &[u8]) -> Option<Self> {
        let mut fields = Fields(attr);
        let kind = fields.u32()?;
        let _size = fields.u32()?;
        let config = fields.u64()?;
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
            // Older kernels have shorter attributes.
            branch_type: words(fields.0).nth(3).unwrap_or(0),
            user_registers: words(fields.0).nth(4).unwrap_or(0),
        })
    }

    #[inline]
    pub(super) fn has(&self, field: u64) -> bool {
        self.sample_type & field != 0
    }

    /// How many words the given fields take up.
    fn width(&self, fields: u64) -> usize {
        (self.sample_type & fields).count_ones() as usize
    }

    pub fn is_tracepoint(&self) -> bool {
        self.kind == TRACEPOINT
    }

    /// Whether samples come from `perf record --off-cpu`, and keep their real fields in their payload.
    pub(super) fn is_off_cpu(&self) -> bool {
        self.has(RAW) && self.kind == SOFTWARE && self.name == b"offcpu-time"
    }

    /// Whether the threads that inherit this event each report a running total of their own.
    pub fn counts_per_thread(&self) -> bool {
        self.flags & FLAG_INHERIT != 0
    }

    /// Whether it was recorded with `--call-graph dwarf`.
    pub fn copies_stack(&self) -> bool {
        self.has(STACK_USER)
    }

    /// Whether it was recorded with `--call-graph lbr`.
    pub fn has_branch_call_stack(&self) -> bool {
        self.has(BRANCH_STACK) && self.branch_type & BRANCH_CALL_STACK != 0
    }

    /// Reads one 64-bit field, found by its neighbours. In a sample, `before` is the fields that can precede
    /// it. Any other record ends in a subset of a sample's fields, and there `after` is those that can follow it.
    fn word(&self, record: &Record, before: u64, after: u64) -> Option<u64> {
        let at = match record.kind {
            record::SAMPLE => 8 * self.width(before),
            _ if self.flags & FLAG_SAMPLE_ID_ALL == 0 => return None,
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

    /// The thread that a record other than a sample came from.
    pub fn task(&self, record: &Record) -> Option<Task> {
        let word = self.word(record, IDENTIFIER | IP, TIME | ID | STREAM_ID | CPU | IDENTIFIER);
        word.filter(|_| self.has(TID)).map(Task::from_word)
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
                // perf makes up records, with no event id, for what was running before it started.
                None => Ok(0),
            },
        }
    }

    pub fn all_have(&self, field: u64) -> bool {
        !self.all.is_empty() && self.all.iter().all(|event| event.has(field))
    }
}
