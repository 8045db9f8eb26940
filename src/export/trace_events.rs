//! Trace Event JSON, with a track for each thread.
//!
//! The format has spans and no weights. Each sample becomes a stretch of time that is as long as it weighs, and a
//! frame's span lasts for as long as neighbouring samples share it. So a function's share of the spans is its share
//! of the weight. Where that and a sample's time disagree, the sample moves.

use std::io::Write;

use super::format::{OutputFormat, OutputOptions, Takes};
use crate::collect::{Track, TrackedProfile};
use crate::error::Result;
use crate::folded::NO_FRAME;
use crate::model::{Counted, FrameId, Interner, Nanoseconds, Profile, Thread, Weight};
use crate::sys::hash::HashSet;
use crate::wire::json::{self, Members};

pub const FORMAT: OutputFormat = OutputFormat {
    name: "trace",
    about: "Trace Event JSON, for Perfetto and the Firefox Profiler",
    file_names: &["*.trace.json"],
    takes: Takes::Tracks(|tracked, options, mut out| write(tracked, options, &mut out)),
    ..OutputFormat::TEXT
};

/// The Firefox Profiler takes any event with one of these names for a profile or for metadata, and fails on a span.
const RESERVED_NAMES: [&str; 10] = [
    "Profile",
    "ProfileChunk",
    "CpuProfile",
    "Screenshot",
    "TracingStartedInBrowser",
    "thread_name",
    "thread_sort_index",
    "process_name",
    "process_labels",
    "process_sort_index",
];

/// About 104 days. Viewers hold times as floating-point numbers, which count nanoseconds exactly up to here.
const LONGEST: f64 = (1u64 << 53) as f64;

/// A frame that was on the stack for a while.
struct FrameSpan {
    frame: FrameId,
    start: Nanoseconds,
    end: Nanoseconds,
}

fn write(mut tracked: TrackedProfile, options: &OutputOptions, out: &mut impl Write) -> Result<()> {
    tracked.refuse_negative("a trace")?;
    let no_frame = tracked.profile.catalog.add_name(NO_FRAME);
    let scale = nanoseconds_per_weight(&tracked);
    if tracked.profile.measure().nanoseconds() != Some(scale) && !tracked.tracks.is_empty() {
        options.report.note(format!("a trace holds only times, so a weight of 1 lasts {scale} ns"));
    }
    let names = quoted_names(&tracked.profile);
    let threads = distinct_ids(&tracked);
    out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":"#)?;
    let mut events = json::ArrayWriter::new(out);
    for thread in &threads {
        let Some(name) = thread.name else { continue };
        events.push(|text| push_metadata(text, "thread_name", name, *thread))?;
        if thread.pid == thread.tid {
            events.push(|text| push_metadata(text, "process_name", name, *thread))?;
        }
    }
    for (track, thread) in tracked.tracks.iter().zip(threads) {
        let mut opening = Vec::new();
        open_event(&mut opening, "X", thread);
        for span in spans(&tracked.profile, track, scale, no_frame) {
            events.push(|text| {
                text.extend_from_slice(&opening);
                push_microseconds(Members(text).key("ts"), span.start);
                push_microseconds(Members(text).key("dur"), span.end - span.start);
                names.append(span.frame, Members(text).key("name"));
                text.push(b'}');
            })?;
        }
    }
    events.finish()?;
    Ok(out.write_all(b"}\n")?)
}

/// A time is drawn as long as it is. Any other weight is drawn so that the samples of a busy thread meet. Without
/// times, its last digit is a nanosecond.
fn nanoseconds_per_weight(tracked: &TrackedProfile) -> f64 {
    let samples = || tracked.tracks.iter().flat_map(|track| &track.samples);
    let by_digits = || 10u64.pow(samples().map(|sample| sample.weight.places()).max().unwrap_or(0)) as f64;
    let scale =
        tracked.profile.measure().nanoseconds().or_else(|| busy_pace(tracked)).unwrap_or_else(by_digits);
    let heaviest = tracked.tracks.iter().map(Track::total).max().unwrap_or_default();
    scale.min(LONGEST / heaviest.to_f64())
}

/// The nanoseconds in which a running thread gains a weight of 1: the time between its samples over their weight.
/// Pairs of samples that are over twice as slow as the first quartile have a wait between them, and are left out.
fn busy_pace(tracked: &TrackedProfile) -> Option<f64> {
    let pairs = tracked.tracks.iter().flat_map(|track| track.samples.array_windows());
    let steps = pairs.filter_map(|[earlier, later]| {
        let time = later.time? - earlier.time?;
        (time > 0 && later.weight > Weight::ZERO).then(|| (time as f64, later.weight.to_f64()))
    });
    let mut paces = Vec::from_iter(steps.clone().map(|(time, weight)| time / weight));
    let rank = paces.len().checked_sub(1)? / 4;
    let quartile = *paces.select_nth_unstable_by(rank, f64::total_cmp).1;
    let busy = steps.filter(|(time, weight)| time / weight <= 2.0 * quartile);
    let (time, weight) = busy.fold((0.0, 0.0), |sum, step| (sum.0 + step.0, sum.1 + step.1));
    // Four digits are plenty, and can be read in a message.
    format!("{:.3e}", time / weight).parse().ok()
}

/// The spans of a thread, each before those inside it.
fn spans(profile: &Profile, track: &Track, scale: f64, no_frame: FrameId) -> Vec<FrameSpan> {
    let is_sampled = profile.measure().counted != Counted::Exact;
    let mut spans = Vec::<FrameSpan>::new();
    // The places in `spans` of the previous sample's frames, root first.
    let mut open = Vec::<usize>::new();
    let mut now: Nanoseconds = 0;
    let mut previous_length = 0;
    // What rounding has left out so far.
    let mut owed = 0.0;
    for sample in &track.samples {
        owed += sample.weight.to_f64() * scale;
        let length = owed.round() as Nanoseconds;
        owed -= length as f64;
        if length == 0 {
            continue;
        }
        // A timer never fires on the dot. A gap in which no sample would fit is no wait, and must not cut the spans.
        let jitter = if is_sampled { length.min(previous_length) } else { 0 };
        let start = sample.time.filter(|&time| time > now.saturating_add(jitter)).unwrap_or(now);
        let stack = Some(profile.stacks.frames(sample.row)).filter(|stack| !stack.is_empty());
        let stack = stack.unwrap_or(std::slice::from_ref(&no_frame));
        let shared =
            open.iter().zip(stack).take_while(|&(&place, &frame)| spans[place].frame == frame).count();
        open.drain(if start == now { shared } else { 0 }..).for_each(|place| spans[place].end = now);
        for &frame in &stack[open.len()..] {
            open.push(spans.len());
            spans.push(FrameSpan { frame, start, end: start });
        }
        now = start.saturating_add(length);
        previous_length = length;
    }
    open.into_iter().for_each(|place| spans[place].end = now);
    spans
}

/// The thread of each track. Viewers know a track by its thread's id, so a thread that has none gets an unused one.
/// So does the thread 0, which Perfetto keeps for the idle task, and a renamed thread under its earlier names.
fn distinct_ids(tracked: &TrackedProfile) -> Vec<Thread<'_>> {
    let mut threads = Vec::from_iter(tracked.tracks.iter().map(|track| tracked.thread(track)));
    let stated: HashSet<i64> = threads.iter().flat_map(|thread| [thread.pid, thread.tid]).flatten().collect();
    let mut unused = (1..).filter(|id| !stated.contains(id));
    let mut taken = HashSet::default();
    for thread in threads.iter_mut().rev() {
        thread.tid = thread.tid.filter(|&tid| tid > 0 && taken.insert((thread.pid, tid)));
    }
    threads.iter_mut().for_each(|thread| thread.tid = thread.tid.or_else(|| unused.next()));
    threads
}

/// The name of each frame as a JSON string. A reserved one gets a blank, which our reader takes off.
fn quoted_names(profile: &Profile) -> Interner<u8, FrameId> {
    let mut names = Interner::default();
    let mut quoted = Vec::new();
    for name in profile.catalog.names() {
        quoted.clear();
        json::push_string(&mut quoted, name);
        if RESERVED_NAMES.iter().any(|reserved| reserved.as_bytes() == name) {
            quoted.insert(quoted.len() - 1, b' ');
        }
        names.push(&quoted);
    }
    names
}

/// Opens an event on a line of its own.
fn open_event(text: &mut Vec<u8>, phase: &str, thread: Thread) {
    text.extend_from_slice(b"\n{");
    Members(text).text("ph", phase.as_bytes());
    Members(text).integer("pid", thread.pid);
    Members(text).integer("tid", thread.tid);
}

fn push_metadata(text: &mut Vec<u8>, kind: &str, name: &[u8], thread: Thread) {
    open_event(text, "M", thread);
    Members(text).text("name", kind.as_bytes());
    json::push_object(Members(text).key("args"), [(&b"name"[..], name)], json::push_string);
    text.push(b'}');
}

fn push_microseconds(text: &mut Vec<u8>, time: Nanoseconds) {
    json::push_integer(text, time / 1000);
    if !time.is_multiple_of(1000) {
        text.push(b'.');
        text.extend([100, 10, 1].map(|place| b'0' + (time / place % 10) as u8));
    }
}
