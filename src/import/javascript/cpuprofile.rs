//! V8's CPU profiles, as Chrome and Node save them.

use super::v8::{CpuProfile, Gaps, NodeThread, ProfilePart};
use crate::error::Result;
use crate::import::support::json::{JsonImport, Sign};
use crate::import::support::{ForestSamples, NANOSECONDS_PER_MICROSECOND, nanoseconds};
use crate::import::{Format, Memory};
use crate::model::{Facts, Run, ThreadId, Weight};

pub const FORMAT: Format = Format {
    name: "cpuprofile",
    title: "a V8 CPU profile",
    about: "Chrome, Node and Deno",
    recorded_by: "`node --cpu-prof PROGRAM`",
    measures: "time, samples",
    provides: Facts::all_of(&[Facts::TIME, Facts::THREAD_AND_IDS, Facts::SOURCE]),
    memory: Memory::Whole,
    signs: &[
        Sign::array("timeDeltas"),
        Sign::array("timestamps"),
        Sign::key("nodes.callFrame"),
        Sign::key("nodes.functionName"),
        Sign::key("profile.nodes"),
        Sign::key("profile.timeDeltas"),
        Sign::key("profile.head.hitCount"),
        Sign::key("result.profile.nodes"),
        Sign::key("head.hitCount"),
        Sign::key("head.callUID"),
        Sign::key("head.selfTime"),
        // A heap profile has these too.
        Sign::key("head.children").weak(),
        Sign::key("head.functionName").weak(),
        Sign::key("startTime").weak(),
    ],
    read: |mut input, options, sink| {
        let thread = NodeThread::of(&input).map(|thread| thread.declare(sink));
        JsonImport::new(&mut input, "cpuprofile JSON", options, sink)
            .each_whole(|import| read(import, thread))
    },
    ..Format::TEXT
};

fn read(import: &mut JsonImport, thread: Option<ThreadId>) -> Result<()> {
    let mut profile = CpuProfile::default();
    profile.read(&mut import.json, import.sink)?;
    if profile.tree.nodes().len() == 0 {
        return Err(import.json.text.fault("the profile has no \"nodes\""));
    }
    let wall = Some(nanoseconds(profile.duration()?, NANOSECONDS_PER_MICROSECOND)).filter(|&wall| wall > 0);
    import.add_run(Run { wall, ..Run::default() });
    if !profile.has_samples() && profile.tree.nodes().any(|node| node.self_time != Weight::ZERO) {
        // The oldest form counts no samples.
        return profile.tree.report(import, thread, ("time", "milliseconds"), |node| node.self_time);
    }
    let mut samples = ForestSamples::<2>::new(import.sink.merge());
    let with_durations = profile.has_durations()?;
    profile.add_to(
        import,
        &mut samples,
        ProfilePart { thread, gaps: Gaps::Refuse, with_durations, after: None },
    )?;
    samples.report(&CpuProfile::columns(with_durations), import)
}
