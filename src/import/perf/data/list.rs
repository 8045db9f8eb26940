//! Lists a recording's headers and samples one by one.

use std::time::SystemTime;

use super::file::{Recording, header};
use super::machine::{Named, Places};
use super::reader::{self, Reader, Wanted};
use crate::error::Result;
use crate::import::Options;
use crate::import::perf::listing::{Fact, Sample, SampleSink};
use crate::import::perf::script;
use crate::io::Input;

pub fn list(input: Input, options: &Options, sink: &mut impl SampleSink) -> Result<()> {
    let recording = Recording::open(input)?;
    describe(&recording, sink);
    let recording = match reader::choose(recording, options, Wanted::Samples)? {
        Reader::Direct(recording) => *recording,
        Reader::Perf(text) => return script::list(text, options, sink),
    };
    let mut names: Vec<Option<Named>> = Vec::new();
    let mut replayed = reader::replay(recording, options, |machine, sample| {
        names.resize_with(machine.places.len(), || None);
        for (&address, &place) in sample.stack.addresses.iter().zip(&sample.stack.places) {
            let site = names[place as usize].get_or_insert_with(|| machine.name(place)).site();
            sink.frame(address, site.symbol, site.library_name());
        }
        if machine.places.is_full() {
            (machine.places, names) = (Places::new(), Vec::new());
        }
        let (task, cpu) = (sample.task(), sample.cpu.map(u64::from));
        let (comm, pid, tid) = (task.comm, task.pid, task.tid);
        sink.sample(&Sample { event: sample.event_name, time: sample.time, comm, pid, tid, cpu })
    })?;
    replayed.warn();
    Ok(())
}

/// The headers of `perf data convert`, in its order.
fn describe(recording: &Recording, sink: &mut impl SampleSink) {
    let header = &recording.header;
    let mut put = |key, fact: Option<Fact>| fact.into_iter().for_each(|fact| sink.header(key, fact));
    let text = |feature| header.string(feature).map(Fact::Text);
    put("header-version", Some(Fact::Number(1)));
    put("captured-on", recording.modified.and_then(utc).as_ref().map(|time| Fact::Text(time.as_bytes())));
    if let Some(data) = &header.data {
        put("data-offset", Some(Fact::Number(data.start)));
        put("data-size", Some(Fact::Number(data.end.saturating_sub(data.start))));
        put("feat-offset", Some(Fact::Number(data.end)));
    }
    put("hostname", text(header::HOSTNAME));
    put("os-release", text(header::OS_RELEASE));
    put("arch", text(header::ARCH));
    put("cpu-desc", text(header::CPU_DESC));
    put("cpuid", text(header::CPU_ID));
    if let Some(mut counts) = header.feature(header::CPU_COUNTS) {
        let (available, online) = (counts.u32(), counts.u32());
        put("nrcpus-online", online.map(u64::from).map(Fact::Number));
        put("nrcpus-avail", available.map(u64::from).map(Fact::Number));
    }
    if let Some(mut clock) = header.feature(header::CLOCK_DATA) {
        let (_version, id, real_time, clock_time) = (clock.u32(), clock.u32(), clock.u64(), clock.u64());
        put("clockid", id.map(u64::from).map(Fact::Number));
        put("clock-time", clock_time.map(Fact::Number));
        put("real-time", real_time.map(Fact::Number));
    }
    put("perf-version", text(header::VERSION));
    if let Some(mut words) = header.feature(header::CMDLINE) {
        let count = words.u32().unwrap_or(0);
        put("cmdline", Some(Fact::Words((0..count).map_while(|_| words.counted_string()).collect())));
    }
}

/// A time from 1970 to 9999 as `2024-02-29T13:05:00Z`.
fn utc(time: SystemTime) -> Option<String> {
    let seconds = time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs();
    let months = (1970..10_000).flat_map(|year| {
        let leap = u64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        (1..).zip([31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]).map(move |month| (year, month))
    });
    let mut day = seconds / 86_400;
    for (year, (month, days)) in months {
        if day < days {
            let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
            return Some(format!("{year}-{month:02}-{:02}T{hour:02}:{minute:02}:{second:02}Z", day + 1));
        }
        day -= days;
    }
    None
}
