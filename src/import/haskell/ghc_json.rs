//! The JSON of a Haskell program that ran with `+RTS -pj`: a list of cost centres, and a tree that refers to them.

use super::cost_centre::{self, CostCentre};
use crate::error::Result;
use crate::import::support::json::{JsonImport, Member, Nested, Sign, read_nested};
use crate::import::support::{ForestSamples, IdTable, NodeId};
use crate::import::{Format, Memory};
use crate::model::{Facts, FrameId, Run, SampleSink};
use crate::wire::json::{JsonReader, read_object};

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
struct CostNode {
    cost_centre: u64,
    ticks: u64,
    bytes: u64,
}

fn read(import: &mut JsonImport) -> Result<()> {
    let mut frames = IdTable::default();
    let mut nodes = Vec::new();
    let mut run = Run::default();
    read_object!(import.json, {
        b"cost_centres" => import.json.items(|json| read_cost_centre(json, &mut frames, import.sink))?,
        b"arguments" => run.command = import.json.list(JsonReader::owned_string)?,
        b"profile" => read_nested(&mut import.json, &mut nodes, read_member)?,
    });

    import.add_run(run);
    let mut stacks: Vec<NodeId> = Vec::new();
    let mut samples = ForestSamples::new(import.sink.merge());
    for Nested { parent, node: CostNode { cost_centre, ticks, bytes } } in nodes {
        let unlisted = || {
            import.json.text.misfit(format!("the tree has cost centre {cost_centre}, which is not listed"))
        };
        let frame = *frames.get(cost_centre).ok_or_else(unlisted)?;
        let stack = samples.forest.push(parent.map_or(NodeId::EMPTY, |parent| stacks[parent]), frame);
        stacks.push(stack);
        if ticks > 0 || bytes > 0 {
            samples.add(stack, None, None, [ticks.into(), bytes.into()])?;
        }
    }
    samples.report(&cost_centre::columns(), import)
}

fn read_cost_centre(
    json: &mut JsonReader,
    frames: &mut IdTable<FrameId>,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    let mut id = 0;
    let mut label = Vec::new();
    let mut module = Vec::new();
    let mut source = Vec::new();
    read_object!(json, {
        b"id" => id = json.integer()?,
        b"label" => json.string()?.clone_into(&mut label),
        b"module" => json.string()?.clone_into(&mut module),
        b"src_loc" => json.string_or_null()?.clone_into(&mut source),
    });
    let centre = CostCentre { label: &label, module: &module, source: &source };
    let is_new = frames.insert(id, sink.frame(centre.frame(&mut Vec::new())));
    is_new.then_some(()).ok_or_else(|| json.text.fault(format!("cost centre {id} is listed twice")))
}

fn read_member(json: &mut JsonReader, node: &mut CostNode) -> Result<Member> {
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
