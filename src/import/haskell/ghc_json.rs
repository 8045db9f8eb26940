//! The JSON of a Haskell program that ran with `+RTS -pj`: a list of cost centres, and a tree that refers to them.

use super::cost_centre::{self, CostCentre};
use crate::error::Result;
use crate::import::format::{Format, Memory};
use crate::import::support::forest::{Forest, NodeId, NodeSamples};
use crate::import::support::id_table::IdTable;
use crate::import::support::json::{JsonImport, Member, Nested, Sign, read_nested};
use crate::model::{Facts, FrameId, SampleSink};
use crate::wire::json::Reader;

pub const FORMAT: Format = Format {
    name: "ghc-json",
    title: "a GHC profile",
    about: "Haskell programs built with `-prof`",
    recorded_by: "`PROGRAM +RTS -pj`",
    measures: "ticks, alloc",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::MODULE]),
    memory: Memory::Whole,
    signs: &[Sign::array("cost_centres"), Sign::key("total_ticks"), Sign::array("rts_arguments")],
    read: |mut input, options, sink| JsonImport::new(&mut input, "GHC JSON", options, sink).each_whole(read),
    ..Format::TEXT
};

/// A node of the tree, with its own costs.
#[derive(Default)]
struct Node {
    cost_centre: u64,
    ticks: u64,
    bytes: u64,
}

fn read(import: &mut JsonImport) -> Result<()> {
    import.sink.begin(&cost_centre::columns())?;
    let mut frames = IdTable::default();
    let mut nodes = Vec::new();
    import.json.object()?;
    while let Some(key) = import.json.key()? {
        match key {
            b"cost_centres" => import.json.items(|json| read_cost_centre(json, &mut frames, import.sink))?,
            b"profile" => read_nested(&mut import.json, &mut nodes, read_member)?,
            _ => import.json.skip()?,
        }
    }
    let mut forest = Forest::default();
    let mut stacks: Vec<NodeId> = Vec::new();
    let mut samples = NodeSamples::new(import.sink.merge());
    for Nested { parent, node: Node { cost_centre, ticks, bytes } } in nodes {
        let unlisted = || {
            import.json.text.misfit(format!("the tree has cost centre {cost_centre}, which is not listed"))
        };
        let frame = *frames.get(cost_centre).ok_or_else(unlisted)?;
        let stack = forest.push(parent.map_or(NodeId::EMPTY, |parent| stacks[parent]), frame);
        stacks.push(stack);
        if ticks > 0 || bytes > 0 {
            samples.add(stack.into(), None, [ticks.into(), bytes.into()])?;
        }
    }
    import.report_samples(&forest, samples, 2)
}

fn read_cost_centre(
    json: &mut Reader,
    frames: &mut IdTable<FrameId>,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    let mut id = 0;
    let mut label = Vec::new();
    let mut module = Vec::new();
    let mut source = Vec::new();
    json.object()?;
    while let Some(key) = json.key()? {
        match key {
            b"id" => id = json.integer()?,
            b"label" => json.string()?.clone_into(&mut label),
            b"module" => json.string()?.clone_into(&mut module),
            b"src_loc" => json.string_or_null()?.clone_into(&mut source),
            _ => json.skip()?,
        }
    }
    let frame =
        sink.frame(CostCentre { label: &label, module: &module, source: &source }.frame(&mut Vec::new()));
    if frames.insert(id, frame) {
        Ok(())
    } else {
        Err(json.text.fault(format!("cost centre {id} is listed twice")))
    }
}

fn read_member(json: &mut Reader, node: &mut Node) -> Result<Member> {
    match json.key()? {
        None => return Ok(Member::End),
        Some(b"children") => return json.array().map(|()| Member::Children),
        Some(b"id") => node.cost_centre = json.integer()?,
        Some(b"ticks") => node.ticks = json.integer()?,
        Some(b"alloc") => node.bytes = json.integer()?,
        Some(_) => json.skip()?,
    }
    Ok(Member::Read)
}
