//! V8's CPU profiles, as Chrome and Node save them.

use super::v8::{CpuProfile, Gaps};
use crate::error::Result;
use crate::import::support::json::{JsonImport, Sign};
use crate::import::support::{ForestSamples, NANOSECONDS_PER_MICROSECOND, nanoseconds};
use crate::import::{Format, Memory};
use crate::model::{Facts, Run, Weight};

pub const FORMAT: Format = Format {
    name: "cpuprofile",
    title: "a V8 CPU profile",
    about: "Chrome, Node and Deno",
    recorded_by: "`node --cpu-prof PROGRAM`",
    measures: "time, samples",
    provides: Facts::all_of(&[Facts::TIME, Facts::SOURCE]),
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
        JsonImport::new(&mut input, "cpuprofile JSON", options, sink).each_whole(read)
    },
    ..Format::TEXT
};

fn read(import: &mut JsonImport) -> Result<()> {
    let mut profile = CpuProfile::default();
    profile.read(&mut import.json, import.sink)?;
    if profile.tree.nodes().len() == 0 {
        return Err(import.json.text.fault("the profile has no \"nodes\""));
    }
    let wall = Some(nanoseconds(profile.duration()?, NANOSECONDS_PER_MICROSECOND)).filter(|&wall| wall > 0);
    import.add_run(Run { wall, ..Run::default() });
    if !profile.has_samples() && profile.tree.nodes().any(|node| node.self_time != Weight::ZERO) {
        // The oldest form counts no samples.
        return profile.tree.report(import, ("time", "milliseconds"), |node| node.self_time);
    }
    let mut samples = ForestSamples::new(import.sink.merge());
    let has_durations = profile.add_to(import, &mut samples, None, Gaps::Refuse)?;
    samples.report(&CpuProfile::columns(has_durations), import)
}
