//! The Firefox Profiler's formats: Gecko's, which Firefox writes, and the processed one of its page and of samply.

mod addresses;
mod file;
mod frames;
mod measures;
mod saved_symbols;
mod table;

use self::addresses::Addresses;
use self::file::{FirefoxLibrary, FirefoxProfile, FirefoxThread};
use self::frames::FrameTable;
use self::measures::{MAX_COLUMNS, Measures, NANOSECONDS_PER_MILLISECOND};
use self::saved_symbols::SavedSymbols;
use crate::error::{Error, Result};
use crate::import::support::json::{JsonImport, Sign};
use crate::import::support::{Forest, ForestSamples, NodeId, cached};
use crate::import::{Format, Memory};
use crate::model::{Facts, Style, Thread, ThreadRoot};
use crate::sys::hash::HashMap;

pub const FORMAT: Format = Format {
    name: "firefox",
    title: "a Firefox Profiler profile",
    about: "Firefox, profiler.firefox.com, samply and Vernier",
    recorded_by: "`samply record --save-only -o FILE PROGRAM`",
    measures: "samples, time, cpu",
    provides: Facts::all_of(&[Facts::TIME, Facts::THREAD_AND_IDS, Facts::SOURCE, Facts::MODULE]),
    style: Style { root: ThreadRoot::Name, ..Style::PLAIN },
    memory: Memory::Whole,
    signs: &[
        Sign::key("meta.preprocessedProfileVersion"),
        Sign::key("meta.stackwalk"),
        Sign::key("threads.stackTable"),
        Sign::key("shared.stackTable"),
        Sign::key("profile.meta.stackwalk"),
        Sign::key("profile.threads.stackTable"),
    ],
    read: |mut input, options, sink| {
        let saved = SavedSymbols::beside(&input, &options.tolerance(&input))?;
        JsonImport::new(&mut input, "Firefox Profiler JSON", options, sink)
            .each_whole(|import| read(import, &saved))
    },
    ..Format::TEXT
};

fn read(import: &mut JsonImport, saved: &SavedSymbols) -> Result<()> {
    let mut profiles = Vec::new();
    file::read_profiles(&mut import.json, &mut profiles, 0)?;
    let threads: Vec<_> = profiles
        .iter()
        .flat_map(|profile| sampled_threads(profile).map(|thread| (&profile.meta, thread)))
        .collect();
    let Some(mut measures) = Measures::new(&threads) else { return Ok(()) };
    measures.declare(import.sink)?;
    // A profile that is only a wrapper has no start.
    let main = profiles.iter().find(|profile| profile.meta.start > 0.0).unwrap_or(&profiles[0]);
    import.add_run(main.meta.run());
    if measures.is_mixed {
        import.tolerance.note(format_args!(
            "the threads weigh different things, in {}; --sample-index picks one",
            measures.columns.describe()
        ));
    }
    let mut samples = FirefoxSamples {
        origin: threads.iter().map(|(meta, _)| meta.start).fold(f64::INFINITY, f64::min),
        measures: &measures,
        addresses: Addresses::new(saved, import.options, import.sink.needs())?,
        samples: ForestSamples::new(import.sink.merge()),
    };
    for profile in &profiles {
        samples.add_profile(import, profile)?;
    }
    samples.addresses.into_warnings().iter().for_each(|warning| import.tolerance.note(warning));
    samples.samples.report(&measures.columns, import)
}

fn sampled_threads(profile: &FirefoxProfile) -> impl Iterator<Item = &FirefoxThread> {
    let has_rows = |thread: &&FirefoxThread| {
        ["stack", "time", "timeDeltas"].iter().any(|name| !thread.samples.column(name).is_empty())
    };
    profile.threads.iter().filter(has_rows)
}

/// Gathers the samples of all processes and threads.
struct FirefoxSamples<'a> {
    /// The earliest start of a process, in milliseconds.
    origin: f64,
    measures: &'a Measures,
    addresses: Addresses<'a>,
    samples: ForestSamples<MAX_COLUMNS>,
}

impl FirefoxSamples<'_> {
    fn add_profile(&mut self, import: &mut JsonImport, profile: &FirefoxProfile) -> Result<()> {
        let mut mapped: Vec<&FirefoxLibrary> = profile.libraries.iter().collect();
        mapped.sort_by_key(|library| library.start);
        let shared =
            self.add_stacks(import, &FrameTable::new(profile, &profile.shared, &profile.libraries, &mapped))?;
        for thread in sampled_threads(profile) {
            let libraries = if thread.libraries.is_empty() { &profile.libraries } else { &thread.libraries };
            let own =
                self.add_stacks(import, &FrameTable::new(profile, &thread.tables, libraries, &mapped))?;
            self.add_thread(import, profile, thread, if own.is_empty() { &shared } else { &own })?;
        }
        Ok(())
    }

    fn add_stacks(&mut self, import: &mut JsonImport, frames: &FrameTable) -> Result<Vec<NodeId>> {
        add_stack_table(frames, &mut self.samples.forest, &mut self.addresses, import)
            .map_err(|cause| import.json.text.misfit(cause))
    }

    /// `nodes` has the node of each row of the thread's stack table.
    fn add_thread(
        &mut self,
        import: &mut JsonImport,
        profile: &FirefoxProfile,
        thread: &FirefoxThread,
        nodes: &[NodeId],
    ) -> Result<()> {
        let name = thread.name.as_deref();
        let id = import.sink.thread(Thread { name, pid: thread.pid, tid: thread.tid });
        let misfit = |cause: &str| {
            import.json.text.misfit(format_args!(
                "in the thread `{}`, {cause}",
                bstr::BStr::new(name.unwrap_or_default())
            ))
        };
        let [stacks, times, deltas, weights] =
            ["stack", "time", "timeDeltas", "weight"].map(|name| thread.samples.column(name));
        if [times, deltas, weights].iter().any(|column| !column.is_empty() && column.len() != stacks.len()) {
            return Err(misfit("the columns of \"samples\" differ in length"));
        }
        let weigh = self.measures.weigher(&profile.meta, thread);
        let mut sum_of_deltas = 0.0;
        for row in 0..stacks.len() {
            let node = match stacks.index(row) {
                Some(stack) => *nodes.get(stack).ok_or_else(|| {
                    misfit(&format!("sample {row} has the stack {stack}, which does not exist"))
                })?,
                None => NodeId::EMPTY,
            };
            sum_of_deltas += deltas.get(row).unwrap_or(0.0);
            let time = if deltas.is_empty() { times.get(row) } else { Some(sum_of_deltas) };
            let time = time.map(|time| {
                ((profile.meta.start - self.origin + time) * NANOSECONDS_PER_MILLISECOND).round() as u64
            });
            self.samples.add(node, Some(id), time, weigh(row)?)?;
        }
        Ok(())
    }
}

/// Adds a stack table to `forest`, and returns the node of each row.
fn add_stack_table(
    frames: &FrameTable,
    forest: &mut Forest,
    addresses: &mut Addresses,
    import: &mut JsonImport,
) -> Result<Vec<NodeId>> {
    let stacks = &frames.tables.stacks;
    let frame_column = stacks.column("frame");
    let prefixes = stacks.column("prefix");
    let offsets = stacks.column("prefixOffset");
    if prefixes.len().max(offsets.len()) != frame_column.len() {
        return Err(Error::new("the columns of \"stackTable\" differ in length"));
    }
    let (sink, expansion) = import.sink_and_expansion();
    let mut declared = Vec::new();
    // By row of the frame table and what is taken off its address, the place of its frames in `declared`.
    let mut ranges = HashMap::default();
    let mut extend = |parent, stack: usize, back| -> Result<NodeId> {
        let frame =
            frame_column.index(stack).ok_or_else(|| Error::new(format!("stack {stack} has no frame")))?;
        let range = cached(&mut ranges, (frame, back), || {
            let start = declared.len();
            let missing = || Error::new(format!("frame {frame}, or its function or name, does not exist"));
            let row = frames.row(frame).ok_or_else(missing)?;
            expansion.spend_texts(&row.frame)?;
            // Every stack of Firefox's starts with a label that stands for the whole thread.
            if row.frame.function != b"(root)" {
                addresses.declare(sink, &row, back, &mut declared);
            }
            Ok(start..declared.len())
        })?;
        Ok(declared[range].iter().fold(parent, |node, &frame| forest.push(node, frame)))
    };
    let caller_back = u64::from(frames.has_return_addresses());
    let mut rows: Vec<StackNodes> = Vec::with_capacity(frame_column.len());
    for row in 0..frame_column.len() {
        let prefix = match offsets.index(row) {
            Some(0) => None,
            Some(offset) => Some(row.wrapping_sub(offset)),
            None => prefixes.index(row),
        };
        let mut parent = NodeId::EMPTY;
        if let Some(prefix) = prefix {
            let caller = rows
                .get_mut(prefix)
                .ok_or_else(|| Error::new(format!("the prefix of stack {row} is not an earlier stack")))?;
            parent = match caller.as_caller {
                Some(node) => node,
                None => *caller.as_caller.insert(extend(caller.parent, prefix, caller_back)?),
            };
        }
        let as_leaf = extend(parent, row, 0)?;
        rows.push(StackNodes { parent, as_leaf, as_caller: (caller_back == 0).then_some(as_leaf) });
    }
    Ok(rows.iter().map(|stack| stack.as_leaf).collect())
}

/// The nodes of one row of the stack table. A caller's address is looked up a byte earlier than a leaf's, so the two
/// may be in different functions.
struct StackNodes {
    parent: NodeId,
    as_leaf: NodeId,
    as_caller: Option<NodeId>,
}
