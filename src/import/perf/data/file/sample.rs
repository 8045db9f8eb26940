//! The fields of a sample record. Which of them are there, its event's attributes decide.

use super::event::{Event, field};
use super::fields::{Fields, words};
use super::record::{Record, Task};

const READ_TIMES: u64 = 0b11;
const READ_ID: u64 = 1 << 2;
const READ_GROUP: u64 = 1 << 3;
const READ_LOST: u64 = 1 << 4;

const BRANCH_HARDWARE_INDEX: u64 = 1 << 17;
const BRANCH_COUNTERS: u64 = 1 << 19;

/// Values of the word before a sample's user registers: there are none, or they are a 32-bit process's.
const ABI_NONE: u64 = 0;
const ABI_32_BIT: u64 = 1;

/// The running total of a counter that was read with a sample.
pub struct Counter {
    pub id: u64,
    pub total: u64,
}

/// The registers of the thread when it last ran in user space.
#[derive(Clone, Copy)]
pub struct UserRegisters<'a> {
    pub is_32_bit: bool,
    /// One bit for each register that is there, in perf's numbering.
    pub mask: u64,
    pub values: &'a [u8],
}

impl UserRegisters<'_> {
    /// Each register's number and value.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u64)> {
        (0..u64::BITS).filter(|number| self.mask >> number & 1 == 1).zip(words(self.values))
    }
}

/// A copy of the top of the thread's user stack.
#[derive(Clone, Copy)]
pub struct UserStack<'a> {
    /// As many bytes as the kernel could read.
    pub bytes: &'a [u8],
    /// How many it had room for.
    pub capacity: usize,
}

pub struct RawSample<'a> {
    pub ip: u64,
    pub task: Task,
    pub time: Option<u64>,
    pub cpu: Option<u32>,
    pub period: u64,
    /// Empty unless the event was recorded with `:S`.
    pub counters: Vec<Counter>,
    /// Addresses and markers of 64 bits each, leaf first.
    pub chain: Option<&'a [u8]>,
    pub registers: Option<UserRegisters<'a>>,
    pub stack: Option<UserStack<'a>>,
}

impl<'a> RawSample<'a> {
    /// `None` if the record is too short.
    #[inline]
    pub fn parse(event: &Event, record: &Record<'a>) -> Option<Self> {
        let mut fields = record.fields();
        let mut next = |field| if event.has(field) { fields.u64().map(Some) } else { Some(None) };
        next(field::IDENTIFIER)?;
        let ip = next(field::IP)?.unwrap_or(0);
        let task = Task::from_word(next(field::TID)?.unwrap_or(u64::MAX));
        let time = next(field::TIME)?;
        for unused in [field::ADDR, field::ID, field::STREAM_ID] {
            next(unused)?;
        }
        let cpu = next(field::CPU)?.map(|word| word as u32);
        let period = next(field::PERIOD)?.unwrap_or(event.fixed_period);
        let counters = if event.has(field::READ) { counters(event, &mut fields)? } else { Vec::new() };
        let chain = if event.has(field::CALLCHAIN) { Some(fields.counted_words()?) } else { None };
        let mut sample = Self { ip, task, time, cpu, period, counters, chain, registers: None, stack: None };
        if event.has(field::REGS_USER) || event.is_off_cpu() {
            sample.parse_after_chain(event, fields)?;
        }
        Some(sample)
    }

    fn parse_after_chain(&mut self, event: &Event, mut fields: Fields<'a>) -> Option<()> {
        if event.has(field::RAW) {
            let len = fields.u32()?;
            let payload = Fields(fields.bytes(len as usize)?);
            if event.is_off_cpu() {
                return self.parse_off_cpu(payload);
            }
        }
        if event.has(field::BRANCH_STACK) {
            let count = fields.u64()?;
            let has = |part| u64::from(event.branch_type & part != 0);
            fields.words(has(BRANCH_HARDWARE_INDEX))?;
            fields.words(count.checked_mul(3 + has(BRANCH_COUNTERS))?)?;
        }
        let abi = fields.u64()?;
        if abi != ABI_NONE {
            let mask = event.user_registers;
            let values = fields.words(mask.count_ones().into())?;
            self.registers = Some(UserRegisters { is_32_bit: abi == ABI_32_BIT, mask, values });
        }
        if event.has(field::STACK_USER) {
            let capacity = usize::try_from(fields.u64()?).ok()?;
            let room = fields.bytes(capacity)?;
            let len = if capacity == 0 { 0 } else { usize::try_from(fields.u64()?).ok()? };
            self.stack = Some(UserStack { bytes: room.get(..len)?, capacity });
        }
        Some(())
    }

    /// A BPF program writes an off-CPU sample when a thread runs again, so the thread that slept is in the
    /// payload.
    fn parse_off_cpu(&mut self, mut payload: Fields<'a>) -> Option<()> {
        self.task = Task::read(&mut payload)?;
        self.period = payload.u64()?;
        self.chain = Some(payload.counted_words()?);
        Some(())
    }
}

fn counters(event: &Event, fields: &mut Fields) -> Option<Vec<Counter>> {
    let width = |parts: u64| u64::from((event.read_format & parts).count_ones());
    let is_group = event.read_format & READ_GROUP != 0;
    // The size of a group, or the total of a lone counter.
    let first = fields.u64()?;
    fields.words(width(READ_TIMES))?;
    let mut counters = Vec::new();
    for _ in 0..if is_group { first } else { 1 } {
        let total = if is_group { fields.u64()? } else { first };
        if event.read_format & READ_ID != 0 {
            counters.push(Counter { id: fields.u64()?, total });
        }
        fields.words(width(READ_LOST))?;
    }
    Some(counters)
}
