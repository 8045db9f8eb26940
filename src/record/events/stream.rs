//! One event for all the recorded threads, with a ring buffer on each CPU.

use std::io;

use bstr::ByteSlice;

use super::kinds::{self, flag};
use crate::import::perf::data::file::event::Event;
use crate::import::perf::data::file::record::Record;
use crate::record::procfs;
use crate::sys::linux::perf_event::{EventAttributes, PerfEvent, Ring};
use crate::sys::text;

/// The rings of one stream, each with its CPU.
pub struct Rings(Vec<(u32, Ring)>);

impl Rings {
    /// Each has `len` bytes, and wakes its reader when `watermark` of them wait. They belong to an event of the
    /// calling thread, so that the end of a recorded thread does not hang them up.
    pub fn map(cpus: &[u32], len: usize, watermark: usize) -> io::Result<Self> {
        let mut owner = EventAttributes { wakeup_watermark: watermark as u32, ..kinds::dummy() };
        owner.flags |= flag::WATERMARK | flag::DISABLED;
        let map = |&cpu| {
            let event = PerfEvent::open(&owner, 0, cpu)?;
            procfs::make_room_after(&event);
            Ok((cpu, Ring::map(event, len)?))
        };
        cpus.iter().map(map).collect::<io::Result<_>>().map(Self)
    }
}

pub struct EventStream {
    attributes: EventAttributes,
    layout: Event,
    rings: Rings,
    /// One for each CPU and each thread that was there at the start. Later threads inherit them.
    events: Vec<PerfEvent>,
}

impl EventStream {
    pub fn new(attributes: EventAttributes, rings: Rings) -> Self {
        let layout = Event::parse(attributes.bytes()).expect("the attributes are whole");
        Self { attributes, layout, rings, events: Vec::new() }
    }

    /// Adds a thread, from now on or from its next exec.
    pub fn attach(&mut self, tid: i32, waits_for_exec: bool) -> io::Result<()> {
        let start = if waits_for_exec { flag::DISABLED | flag::ENABLE_ON_EXEC } else { 0 };
        let attributes =
            EventAttributes { flags: self.attributes.flags | flag::INHERIT | start, ..self.attributes };
        for (cpu, ring) in &self.rings.0 {
            let event = PerfEvent::open(&attributes, tid, *cpu)?;
            procfs::make_room_after(&event);
            event.write_to(ring)?;
            self.events.push(event);
        }
        Ok(())
    }

    pub fn set_enabled(&self, is_enabled: bool) {
        // This fails only for an event that is no more.
        self.events.iter().for_each(|event| _ = event.set_enabled(is_enabled));
    }

    pub fn rings(&self) -> impl Iterator<Item = &Ring> {
        self.rings.0.iter().map(|(_, ring)| ring)
    }

    /// Hands on the records of one CPU after another.
    pub fn drain(&mut self, mut take: impl FnMut(&Event, &Record)) {
        for (_, ring) in &mut self.rings.0 {
            ring.drain(|bytes| {
                if let Ok(Some(record)) = Record::first(bytes, 0) {
                    take(&self.layout, &record);
                }
            });
        }
    }
}

/// The numbers of the CPUs that are running.
pub fn online_cpus() -> Vec<u32> {
    let listed =
        procfs::read("/sys/devices/system/cpu/online").and_then(|list| parse_cpu_list(list.trim_ascii()));
    // Some containers have no /sys.
    listed.unwrap_or_else(|| {
        let stat = procfs::read("/proc/stat").unwrap_or_default();
        let number = |line: &[u8]| text::number(line.strip_prefix(b"cpu")?.split_str(" ").next()?, 10);
        stat.lines().filter_map(number).map(|cpu| cpu as u32).collect()
    })
}

/// Reads a list such as `0-3,8`.
fn parse_cpu_list(list: &[u8]) -> Option<Vec<u32>> {
    let mut cpus = Vec::new();
    for range in list.split_str(",") {
        let (first, last) = range.split_once_str("-").unwrap_or((range, range));
        cpus.extend(text::number(first, 10)? as u32..=text::number(last, 10)? as u32);
    }
    Some(cpus)
}
