//! What a recording says about itself, under the keys that `perf data convert --to-json` uses.

use std::time::{Duration, SystemTime};

use super::file::{Recording, header};
use crate::import::perf::headers::report_header;
use crate::model::{Header, SampleSink};

/// Reports the headers in perf's order.
pub fn describe(recording: &Recording, sink: &mut dyn SampleSink) {
    let header = &recording.header;
    let mut put =
        |key, fact: Option<Header>| fact.into_iter().for_each(|fact| report_header(key, fact, sink));
    let text = |feature| header.string(feature).map(Header::Text);
    put("header-version", Some(Header::Number(1)));
    put("captured-on", recording.modified.and_then(utc).as_ref().map(|time| Header::Text(time.as_bytes())));
    if let Some(data) = &header.data {
        put("data-offset", Some(Header::Number(data.start)));
        put("data-size", Some(Header::Number(data.end.saturating_sub(data.start))));
        put("feat-offset", Some(Header::Number(data.end)));
    }
    put("hostname", text(header::HOSTNAME));
    put("os-release", text(header::OS_RELEASE));
    put("arch", text(header::ARCH));
    put("cpu-desc", text(header::CPU_DESC));
    put("cpuid", text(header::CPU_ID));
    if let Some(mut counts) = header.feature(header::CPU_COUNTS) {
        let available = counts.u32();
        let online = counts.u32();
        put("nrcpus-online", online.map(u64::from).map(Header::Number));
        put("nrcpus-avail", available.map(u64::from).map(Header::Number));
    }
    if let Some(mut clock) = header.feature(header::CLOCK_DATA) {
        let _version = clock.u32();
        let id = clock.u32();
        let real_time = clock.u64();
        let clock_time = clock.u64();
        put("clockid", id.map(u64::from).map(Header::Number));
        put("clock-time", clock_time.map(Header::Number));
        put("real-time", real_time.map(Header::Number));
    }
    put("perf-version", text(header::VERSION));
    if let Some(mut words) = header.feature(header::CMDLINE) {
        let count = words.u32().unwrap_or(0);
        put("cmdline", Some(Header::Words((0..count).map_while(|_| words.counted_string()).collect())));
    }
}

/// A time from 1970 to 9999 as `2024-02-29T13:05:00Z`.
fn utc(time: SystemTime) -> Option<String> {
    const YEAR_10000: Duration = Duration::from_secs(253_402_300_800);
    let is_in_range = time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|since| since < YEAR_10000);
    is_in_range.then(|| humantime::format_rfc3339_seconds(time).to_string())
}
