//! What perf says of a whole recording, as in the comments that `perf script --header` puts before the samples.

use bstr::ByteSlice;

use crate::model::{Columns, Header, SampleSink};
use crate::sys::text;

type Parse = fn(&[u8]) -> Option<Header>;

const NUMBER: Parse = |value| text::number(value, 10).map(Header::Number);
const TEXT: Parse = |value| Some(Header::Text(value));
const WORDS: Parse = |value| Some(Header::Words(value.fields_with(|character| character == ' ').collect()));

/// Each label, the key that perf's JSON has for it, and the form of its value. The time of capture is left out of
/// the text, where it names no zone.
pub const HEADERS: [(&str, &str, Parse); 14] = [
    ("header version", "header-version", NUMBER),
    ("captured on", "captured-on", |_| None),
    ("data offset", "data-offset", NUMBER),
    ("data size", "data-size", NUMBER),
    ("feat offset", "feat-offset", NUMBER),
    ("hostname", "hostname", TEXT),
    ("os release", "os-release", TEXT),
    ("arch", "arch", TEXT),
    ("cpudesc", "cpu-desc", TEXT),
    ("cpuid", "cpuid", TEXT),
    ("nrcpus online", "nrcpus-online", NUMBER),
    ("nrcpus avail", "nrcpus-avail", NUMBER),
    ("perf version", "perf-version", TEXT),
    ("cmdline", "cmdline", WORDS),
];

/// Reports what a comment says about the recording. Events are listed in the order given to `perf record`, which
/// unlike that of their first samples is the same in every run. They are declared if `declares_events`.
pub fn report_comment(comment: &[u8], declares_events: bool, sink: &mut dyn SampleSink) {
    let Some((label, value)) = comment[1..].split_once_str(":") else { return };
    let label = label.trim_ascii();
    let value = value.trim_ascii();
    if label == b"event" {
        if let Some(name) = listed_event(value).filter(|_| declares_events) {
            sink.event(name, Columns::of_event(name, true));
        }
    } else if let Some((_, key, parse)) = HEADERS.iter().find(|(known, ..)| known.as_bytes() == label)
        && let Some(header) = parse(value)
    {
        sink.header(key, header);
    }
}

/// The name in `name = cpu-clock, , id = { 61 }, type = 1`. perf's own `dummy` event never has samples.
fn listed_event(description: &[u8]) -> Option<&[u8]> {
    let name = description.strip_prefix(b"name = ")?.split_str(", ").next()?;
    (!name.starts_with(b"dummy")).then_some(name)
}
