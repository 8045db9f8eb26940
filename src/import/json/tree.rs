//! Our own nested tree, which is also d3-flame-graph's, with the `delta` of a diff.

use super::documents::Import;
use super::forest::{Forest, Member, NodeId};
use super::own_frame;
use super::reader::Reader;
use super::signed::Signed;
use crate::error::{Error, Result};
use crate::import::legacy::{FrameId, Sink};
use crate::model::{Columns, Origin, Weight};

/// The name of the node that stands for the whole. A root of another name is a subtree, and a frame.
pub const ROOT: &[u8] = b"root";

#[derive(Default)]
struct Node {
    frame: Option<FrameId>,
    value: Option<Weight>,
    delta: Option<Signed>,
}

pub fn read(import: &mut Import) -> Result<()> {
    let (mut forest, mut nodes) = (Forest::default(), Vec::new());
    forest.read_nested(&mut import.json, &mut nodes, |json, _, node| member(json, import.sink, node))?;
    for (at, node) in nodes.iter().enumerate() {
        node.frame.inspect(|&frame| forest.name(import.sink, at, frame, ROOT));
    }
    let own = |totals: Result<Vec<Weight>>| {
        forest.own_weights(&totals?).map_err(|node| outweighed(import, &forest, node))
    };
    let after = own(Ok(nodes.iter().filter_map(|node| node.value).collect()))?;
    if nodes.iter().all(|node| node.delta.is_none()) {
        import.sink.begin(&Columns::unnamed(1), Origin::OwnJson)?;
        return forest
            .expand(import, forest.stack_ends(|at| [after[at]]), |sink, stack, own| sink.add(stack, own));
    }
    let value_before = |(node, at): (&Node, NodeId)| {
        let flaw = |cause| node_flaw(import, &forest, at, cause);
        let delta = node.delta.ok_or_else(|| flaw("has no \"delta\", though others have"))?;
        let value = Signed::from(node.value.unwrap_or_default());
        value.since(delta).ok_or_else(|| flaw("has a \"delta\" above its \"value\""))
    };
    let before = own(nodes.iter().zip(0..).map(value_before).collect())?;
    import.sink.begin(&Columns::unnamed(2), Origin::OwnJson)?;
    forest.expand(import, forest.stack_ends(|at| [before[at], after[at]]), |sink, stack, own| {
        sink.add(stack, own)
    })
}

fn member(json: &mut Reader, sink: &mut Sink, node: &mut Node) -> Result<Member> {
    match json.key()? {
        Some(b"name" | b"n") => node.frame = Some(own_frame(sink, json.string()?)),
        Some(b"value" | b"v") => node.value = Some(json.weight()?),
        Some(b"delta" | b"d") => node.delta = if json.null()? { None } else { Some(json.signed()?) },
        Some(b"children" | b"c") => {
            if !json.null()? {
                return json.array().map(|()| Member::Children);
            }
        }
        Some(_) => json.skip()?,
        None if node.frame.is_none() => return Err(json.text.fault("the node has no \"name\"")),
        None if node.value.is_none() => return Err(json.text.fault("the node has no \"value\"")),
        None => return Ok(Member::End),
    }
    Ok(Member::Read)
}

pub fn outweighed(import: &Import, forest: &Forest, node: NodeId) -> Error {
    node_flaw(import, forest, node, "weighs less than its children")
        .hint("a node's weight includes its children's")
}

/// An error about a node, shown by its path. The forest must have no cycle.
pub fn node_flaw(import: &Import, forest: &Forest, node: NodeId, cause: &str) -> Error {
    let mut stack = Vec::new();
    forest.spell(node, &mut stack);
    // A path can be far longer than the text that it came from, and an excerpt shows little of it.
    let names: Vec<&[u8]> =
        stack[stack.len().saturating_sub(8)..].iter().map(|&id| import.sink.name(id)).collect();
    let error = import.json.text.flaw(format_args!("the node at index {node} {cause}"));
    error.excerpt(&if names.is_empty() { ROOT.to_vec() } else { names.join(&b';') })
}
