//! V8's sampling heap profiles: a call tree with the live bytes that each node allocated.

use super::v8::{NodeLayout, V8Tree, read_members};
use crate::error::Result;
use crate::import::support::json::{JsonImport, Sign};
use crate::import::{Format, Memory};
use crate::model::Facts;

pub const FORMAT: Format = Format {
    name: "heapprofile",
    title: "a V8 heap profile",
    about: "Chrome and Node",
    recorded_by: "`node --heap-prof PROGRAM`",
    measures: "inuse_space",
    provides: Facts::SOURCE,
    memory: Memory::Whole,
    signs: &[
        Sign::key("head.selfSize"),
        Sign::key("head.children.selfSize"),
        Sign::key("profile.head.selfSize"),
        Sign::key("result.profile.head.selfSize"),
        Sign::key("samples.nodeId"),
    ],
    read: |mut input, options, sink| {
        JsonImport::new(&mut input, "heap profile JSON", options, sink).each_whole(read)
    },
    ..Format::TEXT
};

/// The file's `samples` are not read: they do not add up to the tree, and may name nodes that it lacks.
fn read(import: &mut JsonImport) -> Result<()> {
    let mut tree = V8Tree::default();
    read_members(&mut import.json, |json, key| match key {
        b"head" => tree.read(json, import.sink, NodeLayout::Nested),
        _ => json.skip(),
    })?;
    if tree.nodes().len() == 0 {
        return Err(import.json.text.fault("the profile has no \"head\""));
    }
    tree.report(import, ("inuse_space", "bytes"), |node| node.self_size)
}
