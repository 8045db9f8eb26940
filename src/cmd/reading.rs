//! The flags of every tool that reads a profile, and the loader that they set up.

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::sync::Arc;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::flags::{JOBS, parse_duration};
use super::formats::names_of;
use crate::analysis::pattern;
use crate::cli::{Args, Flag, Group, Value};
use crate::collect::{Ids, Marks, Naming, Root, Selection, TimeRange};
use crate::error::{Error, Result};
use crate::import::{self, FORMATS, Options, PerfReader};
use crate::io::{Pace, Report};
use crate::load::Loader;
use crate::model::Nanoseconds;
use crate::symbols::source_maps::SourceMaps;

const MAX_COLUMNS: usize = 1 << 20;

pub const THREAD: Flag =
    Flag::new("thread", Value::Text("PATTERN"), "Keep the threads whose name matches.").shared();
const THREAD_ID: Flag = Flag::new("thread-id", Value::Text("TID,..."), "Keep these threads.").shared();
const PROCESS: Flag = Flag::new("process", Value::Text("PID,..."), "Keep these processes.").shared();
const CPU: Flag =
    Flag::new("cpu", Value::Text("LIST"), "Keep the samples of these CPUs, as in 0,4-7.").shared();
pub const DURING: Flag = Flag::new(
    "during",
    Value::Text("FROM..TO"),
    "Keep the samples from FROM up to but not at TO, counted from each recording's first sample of any measure. Either end may be \
     left out, and a bare number is seconds: `200ms..0.5s`, `3..`, `..1m`.",
)
.shared();
pub const STATE: Flag = Flag::new(
    "state",
    Value::Text("STATE,..."),
    "Keep the threads in one of these states, such as RUNNABLE or BLOCKED.",
)
.shared();
const LABEL_FILTER: Flag = Flag::new(
    "label-filter",
    Value::Text("KEY=PATTERN"),
    "Keep the samples whose label KEY matches. If repeated, all must match.",
)
.shared();
const EVENT_FILTER: Flag = Flag::new(
    "event-filter",
    Value::Text("EVENT"),
    "Keep this event, instead of the first one. Its modifiers may be left off.",
)
.shared();
pub const ALL_EVENTS: Flag = Flag::switch("all-events", "Keep every event, each in a named column.").shared();

pub const SELECTION: Group = Group {
    title: "Selecting samples",
    flags: &[THREAD, THREAD_ID, PROCESS, CPU, DURING, STATE, LABEL_FILTER, EVENT_FILTER, ALL_EVENTS],
};

const LINES: Flag =
    Flag::switch("lines", "Spell frames `function:file:line`, where the input has source lines.").shared();
const SRCLINE: Flag =
    Flag::switch("srcline", "The same as --lines. Text needs `perf script -F +srcline`.").shared();
const LABELS: Flag = Flag::new(
    "labels",
    Value::Optional("KEY,...", &[]),
    "Put labels in as root frames, spelled `key=value`. Without keys, all of them.",
)
.shared();
pub const PID: Flag =
    Flag::switch("pid", "Spell the root frame `thread-PID`. Text needs `perf script -F +pid`.").shared();
const TID: Flag = Flag::switch("tid", "Spell the root frame `thread-PID/TID`.").shared();
const NO_COMM: Flag = Flag::switch("no-comm", "Leave out the root frame that names the thread.").shared();
const KERNEL: Flag = Flag::switch("kernel", "Mark kernel frames with `_[k]`.").shared();
const JIT: Flag = Flag::switch("jit", "Mark frames of compiled-at-run-time code with `_[j]`.").shared();
const INLINE: Flag = Flag::switch(
    "inline",
    "Look up inlined functions in the debug information of the binaries that a recording names. This is the \
     default for `--call-graph dwarf`.",
)
.shared();
const NO_INLINE: Flag = Flag::switch("no-inline", "Leave out the frames of inlined functions.").shared();
const ALL: Flag = Flag::switch("all", "Mark kernel and JIT frames, and inlined ones with `_[i]`.").shared();
const ADDRS: Flag = Flag::switch("addrs", "Keep the address of a frame that has no symbol.").shared();
const SKIP_AFTER: Flag = Flag::new(
    "skip-after",
    Value::Text("NAME"),
    "Make the innermost frame of this name the root, dropping its callers. May be repeated.",
)
.shared();

pub const NAMING: Group = Group {
    title: "Naming frames",
    flags: &[
        LINES, SRCLINE, INLINE, NO_INLINE, LABELS, PID, TID, NO_COMM, KERNEL, JIT, ALL, ADDRS, SKIP_AFTER,
    ],
};

const INPUT_FORMAT: Flag = Flag::new(
    "input-format",
    Value::Choice("FORMAT", &names_of!(FORMATS)),
    "Read this format, whatever the input looks like.",
)
.shared();
const COLUMNS: Flag = Flag::new(
    "columns",
    Value::Text("N"),
    "Folded lines end in N weights. With 0 they have none, and each counts 1. By default a header, an opening \
     comment or the first lines tell.",
)
.shared();
pub const SAMPLE_INDEX: Flag = Flag::new(
    "sample-index",
    Value::Text("N|NAME"),
    "The column that counts, by number from 0 or by name. The default is the format's own, else the last. \
     `all` keeps every column of a profiler's file. For perf, a name may be an event's.",
)
.shared();
pub const WEIGHT: Flag = Flag::new(
    "weight",
    Value::Choice("KIND", &["period", "samples"]),
    "Weigh each sample by its period (the default), or count the samples of the measure.",
)
.shared();
const LENIENT: Flag = Flag::switch(
    "lenient",
    "Skip malformed folded lines and report their count. Take what a cut-off recording holds.",
)
.shared();
const STRICT: Flag =
    Flag::switch("strict", "Stop at a stray line in a profiler's text, instead of warning and going on.")
        .shared();
const READER: Flag = Flag::new(
    "reader",
    Value::Choice("READER", &["auto", "direct", "perf"]),
    "Who decodes perf.data. `direct` never runs perf, `perf` always runs `perf script`, and `auto` (the \
     default) runs it only for what the direct reader does not do.",
)
.shared();
const SYMFS: Flag =
    Flag::new("symfs", Value::Dir("DIR"), "Look for the binaries that a recording names under DIR.").shared();
const SOURCE_MAPS: Flag = Flag::new(
    "source-maps",
    Value::Dir("DIR"),
    "Give JavaScript its original functions, files and lines, by the source maps under DIR. A script is looked for \
     at each tail of its URL's path; its map is the one that it holds or names, or SCRIPT.map.",
)
.shared();
const KALLSYMS: Flag =
    Flag::new("kallsyms", Value::File("FILE"), "Take the kernel's symbols from FILE.").shared();

pub const INPUT: Group = Group {
    title: "Input",
    flags: &[
        INPUT_FORMAT,
        COLUMNS,
        SAMPLE_INDEX,
        WEIGHT,
        LENIENT,
        STRICT,
        READER,
        SYMFS,
        SOURCE_MAPS,
        KALLSYMS,
        JOBS,
    ],
};

/// A reader of profiles, set up by the flags of [`SELECTION`], [`NAMING`] and [`INPUT`].
pub fn loader(args: &Args, pace: Pace, report: &Report) -> Result<Loader> {
    if args.has(&ALL_EVENTS) && args.has(&EVENT_FILTER) {
        return Err(Error::new("--all-events and --event-filter exclude each other"));
    }
    let format = args.choice(&INPUT_FORMAT).and_then(import::find_format);
    Ok(Loader {
        format,
        options: options(args)?,
        selection: selection(args)?,
        naming: naming(args),
        source_maps: args
            .path(&SOURCE_MAPS)
            .map(|folder| SourceMaps::in_folder(&folder).map(Arc::new))
            .transpose()?,
        pace,
        report: report.clone(),
    })
}

fn options(args: &Args) -> Result<Options> {
    let columns = args.parsed(&COLUMNS, "a whole number")?;
    if columns.is_some_and(|columns: usize| columns > MAX_COLUMNS) {
        return Err(Error::new(format!("--columns takes at most {MAX_COLUMNS}")));
    }
    let tolerance = args.last_of(&[&LENIENT, &STRICT]);
    Ok(Options {
        columns,
        lenient: tolerance == Some(LENIENT.long),
        strict: tolerance == Some(STRICT.long),
        reader: match args.choice(&READER) {
            Some("direct") => PerfReader::Direct,
            Some("perf") => PerfReader::Perf,
            _ => PerfReader::Auto,
        },
        inline: args.last_of(&[&INLINE, &NO_INLINE]).map(|flag| flag == INLINE.long),
        symfs: args.path(&SYMFS),
        kallsyms: args.path(&KALLSYMS),
        ..Options::default()
    })
}

fn naming(args: &Args) -> Naming {
    let all = args.has(&ALL);
    Naming {
        lines: args.has(&LINES) || args.has(&SRCLINE),
        addresses: args.has(&ADDRS),
        drops_inlined: args.last_of(&[&INLINE, &NO_INLINE]) == Some(NO_INLINE.long),
        marks: Marks { kernel: all || args.has(&KERNEL), jit: all || args.has(&JIT), inlined: all },
        root: if args.has(&NO_COMM) { Root::Hidden } else { Root::ByFormat },
        ids: match (args.has(&TID), args.has(&PID)) {
            (true, _) => Ids::Thread,
            (false, true) => Ids::Process,
            (false, false) => Ids::None,
        },
        labels: args.has(&LABELS).then(|| items(args, &LABELS)),
        skip_after: args.all(&SKIP_AFTER).map(|name| name.as_encoded_bytes().to_vec()).collect(),
    }
}

fn selection(args: &Args) -> Result<Selection> {
    let measure = args.text(&SAMPLE_INDEX);
    let every_event = args.has(&ALL_EVENTS);
    let every_measure = measure.as_deref().map_or(every_event, |measure| measure == "all");
    Ok(Selection {
        thread: args.value(&THREAD).map(|text| pattern::compile(text.as_encoded_bytes())).transpose()?,
        thread_ids: parsed_items(args, &THREAD_ID, "thread ids, as in 4242,4243", |item| item.parse().ok())?,
        processes: parsed_items(args, &PROCESS, "process ids, as in 4242,4243", |item| item.parse().ok())?,
        cpus: parsed_items(args, &CPU, "CPU numbers and ranges, as in 0,4-7", cpu_range)?,
        during: args.value(&DURING).map(time_range).transpose()?,
        states: parsed_items(args, &STATE, "states, as in RUNNABLE,BLOCKED", state)?,
        labels: args.all(&LABEL_FILTER).map(label_filter).collect::<Result<_>>()?,
        event: args.text(&EVENT_FILTER),
        measure: measure.filter(|_| !every_measure),
        weighs_by_count: args.choice(&WEIGHT) == Some("samples"),
        every_measure,
        every_event,
    })
}

/// The items between the commas, over every use of a flag.
fn items(args: &Args, flag: &Flag) -> Vec<String> {
    let values: Vec<_> = args.all(flag).map(OsStr::to_string_lossy).collect();
    values.join(",").split(',').filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// Every item must parse, even an empty one: `--process "$unset"` must not select everything.
fn parsed_items<T>(args: &Args, flag: &Flag, what: &str, parse: fn(&str) -> Option<T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for value in args.all(flag) {
        for item in value.to_string_lossy().split(',') {
            all.push(parse(item.trim()).ok_or_else(|| flag.refuse(value, what))?);
        }
    }
    Ok(all)
}

fn state(item: &str) -> Option<String> {
    (!item.is_empty()).then(|| item.to_owned())
}

fn cpu_range(item: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = item.split_once('-').unwrap_or((item, item));
    Some(first.parse().ok()?..=last.parse().ok()?).filter(|range| !range.is_empty())
}

fn time_range(value: &OsStr) -> Result<TimeRange> {
    let refusal = || DURING.refuse(value, "a range of times such as 200ms..0.5s, 3s.. or ..1m");
    let bound = |text: &str| -> Result<Option<Nanoseconds>> {
        let time = || parse_duration(text)?.as_nanos().try_into().ok();
        if text.is_empty() { Ok(None) } else { time().map(Some).ok_or_else(refusal) }
    };
    let (start, end) = value.to_str().and_then(|text| text.split_once("..")).ok_or_else(refusal)?;
    let range = TimeRange { start: bound(start)?.unwrap_or(0), end: bound(end)? };
    if range.end.is_some_and(|end| end <= range.start) {
        return Err(Error::new(format!(
            "--during {} is empty: its end must come after its start",
            value.display()
        )));
    }
    Ok(range)
}

fn label_filter(text: &OsStr) -> Result<(String, Regex)> {
    let parts = text.as_encoded_bytes().split_once_str("=");
    let (key, value) = parts.ok_or_else(|| LABEL_FILTER.refuse(text, "KEY=PATTERN"))?;
    Ok((key.to_str_lossy().into_owned(), pattern::compile(value)?))
}
