//! What perf says of a whole recording, as in the comments that `perf script --header` puts before the samples.

use bstr::ByteSlice;

use crate::model::{Columns, Header, Run, SampleSink};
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
        report_header(key, header, sink);
    }
}

/// Reports a header, and the command that was profiled if the header is perf's own command line.
pub fn report_header(key: &'static str, header: Header, sink: &mut dyn SampleSink) {
    if let Header::Words(words) = &header
        && let Some(command) = profiled_command(words)
    {
        sink.run(Run { command: command.iter().map(|word| word.to_vec()).collect(), ..Run::default() });
    }
    sink.header(key, header);
}

/// What follows the options of `perf record`. Where those name CPUs, processes or a user to sample, the command only
/// sets how long that lasts.
fn profiled_command<'a>(words: &'a [&'a [u8]]) -> Option<&'a [&'a [u8]]> {
    const TARGETS: &str = "a C G p t u all-cpus cpu cgroup pid tid uid";
    const WITH_VALUE: &str = "c D e F j k m o r affinity branch-filter call-graph clang-opt clang-path clockid control count \
        delay event filter freq max-size mmap-flush mmap-pages num-thread-synthesize off-cpu-thresh output \
        proc-map-timeout realtime setup-filter switch-max-files switch-output-event synth vmlinux";
    let is_in = |list: &str, name: &[u8]| list.split(' ').any(|known| known.as_bytes() == name);
    let mut rest = &words[words.iter().position(|&word| word == b"record")? + 1..];
    while let Some([b'-', option @ ..]) = rest.first() {
        rest = &rest[1..];
        let (name, is_alone) = match option {
            b"-" => break,
            [b'-', long @ ..] => long.split_once_str("=").map_or((long, true), |(name, _)| (name, false)),
            // Letters may be joined, up to one that takes a value. That of `I`, `S` and `z` is optional.
            _ => {
                let is_last = |&letter: &u8| {
                    is_in(TARGETS, &[letter]) || is_in(WITH_VALUE, &[letter]) || b"ISz".contains(&letter)
                };
                option
                    .iter()
                    .position(is_last)
                    .map_or((option, false), |at| (&option[at..=at], at + 1 == option.len()))
            }
        };
        if is_in(TARGETS, name) {
            return None;
        }
        rest = rest.get(usize::from(is_alone && is_in(WITH_VALUE, name))..)?;
    }
    Some(rest)
}

/// The name in `name = cpu-clock, , id = { 61 }, type = 1`. perf's own `dummy` event never has samples.
fn listed_event(description: &[u8]) -> Option<&[u8]> {
    let name = description.strip_prefix(b"name = ")?.split_str(", ").next()?;
    (!name.starts_with(b"dummy")).then_some(name)
}
