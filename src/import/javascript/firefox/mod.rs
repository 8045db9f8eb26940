//! The Firefox Profiler's formats: Gecko's, which Firefox writes, and the processed one of its page and of samply.

mod addresses;
mod file;
mod frames;
mod measures;
mod stacks;
mod table;

use self::addresses::Addresses;
use self::file::{Library, Profile, Tables, Thread};
use self::frames::FrameTable;
use self::measures::{MAX_COLUMNS, Measures, NANOSECONDS_PER_MILLISECOND};
use self::stacks::{Target, add_stack_table};
use crate::error::Result;
use crate::import::format::{Format, Memory};
use crate::import::support::forest::{Forest, NodeId, NodeOnThread, NodeSamples};
use crate::import::support::json::{JsonImport, Sign};
use crate::model::{self, Facts, Style, ThreadRoot};

pub const FORMAT: Format = Format {
    name: "firefox",
    title: "a Firefox Profiler profile",
    about: "Firefox, profiler.firefox.com, samply and Vernier",
    recorded_by: "`samply record --save-only -o FILE PROGRAM`",
    measures: "samples, time, cpu",
    provides: Facts::all_of(&[
        Facts::TIME,
        Facts::THREAD,
        Facts::PID,
        Facts::TID,
        Facts::SOURCE,
        Facts::MODULE,
    ]),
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
        JsonImport::new(&mut input, "Firefox Profiler JSON", options, sink).each_whole(read)
    },
    ..Format::TEXT
};

fn read(import: &mut JsonImport) -> Result<()> {
    let profiles = file::read_profiles(&mut import.json)?;
    let threads: Vec<_> = profiles
        .iter()
        .flat_map(|profile| sampled_threads(profile).map(|thread| (&profile.meta, thread)))
        .collect();
    let Some(mut measures) = Measures::new(&threads) else { return Ok(()) };
    measures.declare(import.sink)?;
    if measures.is_mixed {
        import.note(format_args!(
            "the threads weigh different things, in {}; --sample-index picks one",
            measures.columns.describe()
        ));
    }
    let mut samples = Samples {
        origin: threads.iter().map(|(meta, _)| meta.start).fold(f64::INFINITY, f64::min),
        measures: &measures,
        addresses: Addresses::new(import.options, import.sink.needs())?,
        forest: Forest::default(),
        samples: NodeSamples::new(import.sink.merge()),
    };
    for profile in &profiles {
        samples.add_profile(import, profile)?;
    }
    samples.addresses.into_warnings().iter().for_each(|warning| import.note(warning));
    import.report_samples(&samples.forest, samples.samples, measures.columns.count())
}

fn sampled_threads(profile: &Profile) -> impl Iterator<Item = &Thread> {
    let has_rows = |thread: &&Thread| {
        ["stack", "time", "timeDeltas"].iter().any(|name| !thread.samples.column(name).is_empty())
    };
    profile.threads.iter().filter(has_rows)
}

/// Gathers the samples of all processes and threads.
struct Samples<'a> {
    /// The earliest start of a process, in milliseconds.
    origin: f64,
    measures: &'a Measures,
    addresses: Addresses,
    forest: Forest,
    samples: NodeSamples<MAX_COLUMNS>,
}

impl Samples<'_> {
    fn add_profile(&mut self, import: &mut JsonImport, profile: &Profile) -> Result<()> {
        let mut mapped: Vec<&Library> = profile.libraries.iter().collect();
        mapped.sort_by_key(|library| library.start);
        let frames_of =
            |tables, libraries| FrameTable::new(&profile.meta, tables, &profile.shared, libraries, &mapped);
        let shared =
            self.add_stacks(import, &profile.shared, &frames_of(&profile.shared, &profile.libraries))?;
        for thread in sampled_threads(profile) {
            let libraries = if thread.libraries.is_empty() { &profile.libraries } else { &thread.libraries };
            let own = self.add_stacks(import, &thread.tables, &frames_of(&thread.tables, libraries))?;
            self.add_thread(import, profile, thread, if own.is_empty() { &shared } else { &own })?;
        }
        Ok(())
    }

    fn add_stacks(
        &mut self,
        import: &mut JsonImport,
        tables: &Tables,
        frames: &FrameTable,
    ) -> Result<Vec<NodeId>> {
        let (sink, expansion) = import.sink_and_expansion();
        let target = Target { forest: &mut self.forest, addresses: &mut self.addresses, sink, expansion };
        add_stack_table(&tables.stacks, frames, target).map_err(|cause| import.json.text.misfit(cause))
    }

    /// `nodes` has the node of each row of the thread's stack table.
    fn add_thread(
        &mut self,
        import: &mut JsonImport,
        profile: &Profile,
        thread: &Thread,
        nodes: &[NodeId],
    ) -> Result<()> {
        let name = thread.name.as_deref();
        let id = import.sink.thread(model::Thread { name, pid: thread.pid, tid: thread.tid });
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
            self.samples.add_node(NodeOnThread { node, thread: Some(id) }, time, weigh(row)?)?;
        }
        Ok(())
    }
}
