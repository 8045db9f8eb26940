//! V8's sampling heap profiles: a call tree with the live bytes that each node allocated.

use super::v8::{NodeLayout, NodeThread, V8Tree, read_members};
use crate::error::Result;
use crate::import::support::json::{JsonImport, Sign};
use crate::import::{Format, Memory};
use crate::model::{Facts, ThreadId};

pub const FORMAT: Format = Format {
    name: "heapprofile",
    title: "a V8 heap profile",
    about: "Chrome and Node",
    recorded_by: "`node --heap-prof PROGRAM`",
    measures: "inuse_space",
    provides: Facts::all_of(&[Facts::THREAD_AND_IDS, Facts::SOURCE]),
    memory: Memory::Whole,
    signs: &[
        Sign::key("head.selfSize"),
        Sign::key("head.children.selfSize"),
        Sign::key("profile.head.selfSize"),
        Sign::key("result.profile.head.selfSize"),
        Sign::key("samples.nodeId"),
    ],
    read: |mut input, options, sink| {
        let thread = NodeThread::of(&input).map(|thread| thread.declare(sink));
        JsonImport::new(&mut input, "heap profile JSON", options, sink)
            .each_whole(|import| read(import, thread))
    },
    ..Format::TEXT
};

/// The file's `samples` are not read: they do not add up to the tree, and may name nodes that it lacks.
fn read(import: &mut JsonImport, thread: Option<ThreadId>) -> Result<()> {
    let mut tree = V8Tree::default();
    read_members(&mut import.json, |json, key| match key {
        b"head" => tree.read(json, import.sink, NodeLayout::Nested),
        _ => json.skip(),
    })?;
    if tree.nodes().len() == 0 {
        return Err(import.json.text.fault("the profile has no \"head\""));
    }
    tree.report(import, thread, ("inuse_space", "bytes"), |node| node.self_size)
}
