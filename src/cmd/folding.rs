//! The importers' own flags and the folding run, which `stack-collapse` and `stack-collapse-perf` share.

use super::{Context, Status};
use crate::cli::{Flag, Group, Value};
use crate::error::{Error, Result};
use crate::folded::Writer;
use crate::import::{Loader, PerfOptions, PerfReader};
use crate::model::{Pick, Sink};

const LINES: Flag =
    Flag::switch("lines", "Spell frames `function:file:line`, where the input has source lines.");
const TIMELINE: Flag = Flag::switch(
    "timeline",
    "Stream samples in time order, merging only equal neighbours. This is the input for a flame chart.",
);
pub const FOLDING: Group = Group { title: "Folding", flags: &[LINES, TIMELINE] };

const PID: Flag = Flag::switch("pid", "Spell the root frame `comm-PID`. Text needs `perf script -F +pid`.");
const TID: Flag = Flag::switch("tid", "Spell the root frame `comm-PID/TID`.");
const NO_COMM: Flag = Flag::switch("no-comm", "Leave the root frame out.");
const KERNEL: Flag = Flag::switch("kernel", "Mark kernel frames with `_[k]`.");
const JIT: Flag = Flag::switch("jit", "Mark frames of compiled-at-run-time code with `_[j]`.");
const ALL: Flag = Flag::switch("all", "Mark kernel and JIT frames, and inlined ones with `_[i]`.");
const ADDRS: Flag = Flag::switch("addrs", "Keep the address of a frame that has no symbol.");
const SRCLINE: Flag = Flag::switch("srcline", "The same as --lines. Text needs `perf script -F +srcline`.");
const EVENT_FILTER: Flag = Flag::new(
    "event-filter",
    Value::Text("EVENT"),
    "Keep this event, instead of the first one. Its modifiers may be left off.",
);
const ALL_EVENTS: Flag = Flag::switch("all-events", "Keep every event, each in a named column.");
const SKIP_AFTER: Flag = Flag::new(
    "skip-after",
    Value::Text("NAME"),
    "Make the innermost frame of this name the root, dropping its callers. May be repeated.",
);
const READER: Flag = Flag::new(
    "reader",
    Value::Choice("READER", &["auto", "direct", "perf"]),
    "Who decodes perf.data. `direct` never runs perf, `perf` always runs `perf script`, and `auto` (the \
     default) runs it only for what the direct reader does not do.",
);
const SYMFS: Flag =
    Flag::new("symfs", Value::Dir("DIR"), "Look for the binaries of a perf.data file under DIR.");
const KALLSYMS: Flag =
    Flag::new("kallsyms", Value::File("FILE"), "Take the kernel symbols of a perf.data file from FILE.");
pub const PERF: Group = Group {
    title: "perf",
    flags: &[
        PID,
        TID,
        NO_COMM,
        KERNEL,
        JIT,
        ALL,
        ADDRS,
        SRCLINE,
        EVENT_FILTER,
        ALL_EVENTS,
        SKIP_AFTER,
        READER,
        SYMFS,
        KALLSYMS,
    ],
};

pub const MEMORY: &str = "Grows with the number of distinct stacks and names, not with the size of the input. \
    With --timeline, perf's samples and stack dumps stream, and only their names are held. pprof, .cpuprofile, \
    speedscope and the JSON tree and columns are held whole, up to 1 GiB unpacked.";

/// A loader with the flags of [`FOLDING`] and [`PERF`] applied.
pub fn loader(context: &Context) -> Result<Loader> {
    let args = &context.args;
    if args.has(&ALL_EVENTS) && args.has(&EVENT_FILTER) {
        return Err(Error::new("--all-events and --event-filter exclude each other"));
    }
    let mut loader = context.loader()?;
    let options = &mut loader.options;
    options.lines = args.has(&LINES) || args.has(&SRCLINE);
    options.choice.all |= args.has(&ALL_EVENTS) && options.choice.index.is_none();
    options.perf = PerfOptions {
        pid: args.has(&PID),
        tid: args.has(&TID),
        no_comm: args.has(&NO_COMM),
        mark_kernel: args.has(&KERNEL) || args.has(&ALL),
        mark_jit: args.has(&JIT) || args.has(&ALL),
        mark_inlined: args.has(&ALL),
        addresses: args.has(&ADDRS),
        event_filter: args.text(&EVENT_FILTER),
        all_events: args.has(&ALL_EVENTS),
        skip_after: args.all(&SKIP_AFTER).map(|name| name.as_encoded_bytes().to_vec()).collect(),
        reader: match args.choice(&READER) {
            Some("direct") => PerfReader::Direct,
            Some("perf") => PerfReader::Perf,
            _ => PerfReader::Auto,
        },
        symfs: args.path(&SYMFS),
        kallsyms: args.path(&KALLSYMS),
    };
    Ok(loader)
}

pub fn fold(context: &Context, loader: &Loader) -> Result<Status> {
    let files = context.files()?;
    if !context.args.has(&TIMELINE) {
        let profile = loader.load(&files, Pick::Fold)?;
        return context.write_folded(&profile, profile.rows());
    }
    let mut sink = Sink::timeline(&loader.options.choice, Pick::Fold, Writer::new(context.output()?));
    loader.feed(&files, &mut sink)?;
    sink.finish_timeline().map(|()| Status::Success)
}
