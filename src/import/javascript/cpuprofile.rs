//! V8's CPU profiles, as Chrome and Node save them.

use super::v8::{CpuProfile, Gaps, Tree};
use crate::error::Result;
use crate::import::format::{Format, Memory};
use crate::import::support::forest::{Forest, NodeSamples};
use crate::import::support::json::{JsonImport, Sign};
use crate::model::{Columns, Facts, Weight};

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
    if !profile.has_samples() && profile.tree.nodes().any(|node| node.self_time != Weight::ZERO) {
        return report_self_times(import, &profile.tree);
    }
    let mut forest = Forest::default();
    let mut samples = NodeSamples::new(import.sink.merge());
    let has_durations = profile.add_to(import, &mut forest, &mut samples, None, Gaps::Refuse)?;
    let columns = CpuProfile::columns(has_durations);
    import.sink.begin(&columns)?;
    import.report_samples(&forest, samples, columns.count())
}

/// For the oldest form, which counts no samples.
fn report_self_times(import: &mut JsonImport, tree: &Tree) -> Result<()> {
    import.sink.begin(&Columns::named([("time", "milliseconds")]))?;
    tree.report(import, |node| node.self_time)
}
