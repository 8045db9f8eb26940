//! The events that we ask the kernel for.

use std::ffi::OsString;
use std::path::Path;

use crate::import::perf::data::file::event::{HARDWARE, HARDWARE_NAMES, SOFTWARE, SOFTWARE_NAMES, field};
use crate::record::observation::ARCHITECTURE;
use crate::symbols::unwind::Architecture;
use crate::sys::linux::perf_event::EventAttributes;

/// The bits of [`EventAttributes::flags`].
pub mod flag {
    pub const DISABLED: u64 = 1;
    pub const INHERIT: u64 = 1 << 1;
    pub const EXCLUDE_USER: u64 = 1 << 4;
    pub const EXCLUDE_KERNEL: u64 = 1 << 5;
    pub const EXCLUDE_HYPERVISOR: u64 = 1 << 6;
    pub const MMAP: u64 = 1 << 8;
    pub const COMM: u64 = 1 << 9;
    pub const FREQUENCY: u64 = 1 << 10;
    pub const ENABLE_ON_EXEC: u64 = 1 << 12;
    pub const TASK: u64 = 1 << 13;
    pub const WATERMARK: u64 = 1 << 14;
    /// The lower of the two bits that count the `p`s after an event's name.
    pub const PRECISE: u64 = 1 << 15;
    pub const SAMPLE_ID_ALL: u64 = 1 << 18;
    pub const EXCLUDE_KERNEL_CHAIN: u64 = 1 << 21;
    pub const MMAP2: u64 = 1 << 23;
    pub const COMM_EXEC: u64 = 1 << 24;
    pub const USE_CLOCK: u64 = 1 << 25;
    pub const SWITCHES: u64 = 1 << 26;
}

const CPU_CLOCK: u64 = 0;
const TASK_CLOCK: u64 = 1;
const CONTEXT_SWITCHES: u64 = 3;
const DUMMY: u64 = 9;

/// perf's other names for some events.
const ALIASES: [(&str, &str); 5] = [
    ("cpu-cycles", "cycles"),
    ("branch-instructions", "branches"),
    ("faults", "page-faults"),
    ("cs", "context-switches"),
    ("migrations", "cpu-migrations"),
];

/// How much the kernel lets us see.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    WithKernel,
    /// It drops the samples that land in its own code.
    UserOnly,
}

/// One of the events that every Linux knows by number.
#[derive(Clone)]
pub struct CountedEvent {
    /// As the user wrote it.
    pub name: String,
    kind: u32,
    config: u64,
    flags: u64,
}

impl CountedEvent {
    /// The events in the values of `-e`. `None` if any of them is one that only perf knows.
    pub fn parse_all(lists: &[OsString]) -> Option<Vec<Self>> {
        let lists = lists.iter().map(|list| list.to_str()).collect::<Option<Vec<_>>>()?;
        let events: Vec<Self> =
            lists.iter().flat_map(|list| list.split(',')).map(Self::parse).collect::<Option<_>>()?;
        (events.len() <= u8::MAX.into()).then_some(events)
    }

    fn parse(name: &str) -> Option<Self> {
        let (plain, modifiers) = name.split_once(':').unwrap_or((name, ""));
        let plain = ALIASES.iter().find(|(alias, _)| *alias == plain).map_or(plain, |(_, name)| name);
        let (kind, config) = [(HARDWARE, HARDWARE_NAMES), (SOFTWARE, SOFTWARE_NAMES)].into_iter().find_map(
            |(kind, names)| Some((kind, names.split_whitespace().position(|known| known == plain)? as u64)),
        )?;
        // Where CPUs of two kinds have counters of their own, perf knows which to ask for.
        let is_uniform = || cfg!(target_arch = "x86_64") && !Path::new("/sys/devices/cpu_atom").exists();
        if kind == HARDWARE && !is_uniform() {
            return None;
        }
        let privilege = match modifiers.replace('p', "").as_str() {
            "" | "uk" | "ku" => 0,
            "u" => flag::EXCLUDE_KERNEL,
            "k" => flag::EXCLUDE_USER,
            _ => return None,
        };
        let precision = Some(modifiers.matches('p').count() as u64).filter(|&count| count <= 3)?;
        Some(Self { name: name.to_owned(), kind, config, flags: privilege | (precision * flag::PRECISE) })
    }

    /// Whether it measures all CPU time, as we do by default.
    pub fn is_clock(&self) -> bool {
        self.kind == SOFTWARE && matches!(self.config, CPU_CLOCK | TASK_CLOCK) && self.flags == 0
    }

    /// Whether the user has left the kernel out.
    pub fn is_of_user_code(&self) -> bool {
        self.flags & flag::EXCLUDE_KERNEL != 0
    }

    /// The kernel fits the period to the frequency.
    pub fn attributes(&self, frequency: u32, sampling: SampleContent) -> EventAttributes {
        let base = sampling.attributes(self.config, frequency.into());
        EventAttributes { kind: self.kind, flags: base.flags | self.flags | flag::FREQUENCY, ..base }
    }
}

/// An event that counts nothing, with the clock and the fields that all of ours share.
pub fn dummy() -> EventAttributes {
    EventAttributes {
        kind: SOFTWARE,
        config: DUMMY,
        sample_type: field::TID | field::TIME,
        flags: flag::EXCLUDE_KERNEL | flag::EXCLUDE_HYPERVISOR | flag::SAMPLE_ID_ALL | flag::USE_CLOCK,
        clock: libc::CLOCK_MONOTONIC,
        ..EventAttributes::default()
    }
}

/// Tells of new threads, their names, their ends, and the code that they map.
pub fn changes() -> EventAttributes {
    let told = flag::TASK | flag::COMM | flag::COMM_EXEC | flag::MMAP | flag::MMAP2;
    EventAttributes { flags: dummy().flags | told, ..dummy() }
}

/// What each sample holds.
#[derive(Clone, Copy)]
pub struct SampleContent {
    pub sight: Sight,
    /// With none, only frame pointers are followed.
    pub stack_copy: Option<usize>,
}

impl SampleContent {
    /// Samples running threads, and tells whenever one comes onto a CPU or leaves it.
    pub fn clock(self, period: u64) -> EventAttributes {
        let base = self.attributes(CPU_CLOCK, period);
        EventAttributes { flags: base.flags | flag::SWITCHES, ..base }
    }

    /// Samples a thread each time that it leaves a CPU.
    pub fn switches(self) -> EventAttributes {
        self.attributes(CONTEXT_SWITCHES, 1)
    }

    fn attributes(self, config: u64, period_or_frequency: u64) -> EventAttributes {
        let mut attributes = EventAttributes { config, period_or_frequency, ..dummy() };
        attributes.sample_type |= field::PERIOD | field::CALLCHAIN;
        match self.sight {
            Sight::WithKernel => attributes.flags &= !flag::EXCLUDE_KERNEL,
            Sight::UserOnly => attributes.flags |= flag::EXCLUDE_KERNEL_CHAIN,
        }
        if let Some(len) = self.stack_copy {
            attributes.sample_type |= field::REGS_USER | field::STACK_USER;
            attributes.user_stack_len = len as u32;
            attributes.user_registers = ARCHITECTURE.map_or(0, Architecture::perf_register_mask);
        }
        attributes
    }
}
