//! Our own tree as flat parallel arrays.

use super::documents::Import;
use super::forest::{Forest, NONE, NodeId};
use super::own_frame;
use super::reader::Reader;
use super::tree::{ROOT, node_flaw, outweighed};
use crate::error::Result;
use crate::import::legacy::FrameId;
use crate::model::{Columns, Origin, Weight};

#[derive(Default)]
struct Arrays {
    names: Vec<FrameId>,
    frame: Vec<i64>,
    parent: Vec<i64>,
    own: Option<Vec<Weight>>,
    total: Option<Vec<Weight>>,
}

pub fn read(import: &mut Import) -> Result<()> {
    let arrays = Arrays::read(import)?;
    let forest = arrays.forest(import)?;
    let from_total = arrays.total.map(|total| forest.own_weights(&total));
    let own = match (arrays.own, from_total) {
        (Some(own), None) | (None, Some(Ok(own))) => own,
        (None, Some(Err(node))) => return Err(outweighed(import, &forest, node)),
        (None, None) => return Err(import.json.text.flaw("it has neither \"self\" nor \"total\"")),
        (Some(own), Some(derived)) => {
            let first_difference =
                |derived: Vec<Weight>| (0..).zip(&own).zip(derived).find(|((_, a), b)| *a != b);
            if let Some(node) = derived.map_or_else(Some, |derived| Some(first_difference(derived)?.0.0)) {
                return Err(node_flaw(import, &forest, node, "has a \"self\" and a \"total\" that disagree")
                    .hint("after changing one of the two, delete the other, as with jq's `del(.total)`"));
            }
            own
        }
    };
    import.sink.begin(&Columns::unnamed(1), Origin::OwnJson)?;
    forest.expand(import, forest.stack_ends(|at| [own[at]]), |sink, stack, own| sink.add(stack, own))
}

impl Arrays {
    fn read(import: &mut Import) -> Result<Self> {
        let (Import { json, sink, .. }, mut arrays) = (import, Self::default());
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"frames" => arrays.names = json.list(|json| Ok(own_frame(sink, json.string()?)))?,
                b"frame" => arrays.frame = json.list(Reader::integer)?,
                b"parent" => arrays.parent = json.list(Reader::integer)?,
                b"self" => arrays.own = Some(json.list(Reader::weight)?),
                b"total" => arrays.total = Some(json.list(Reader::weight)?),
                _ => json.skip()?,
            }
        }
        let (own, total) = (arrays.own.as_ref().map(Vec::len), arrays.total.as_ref().map(Vec::len));
        let nodes = arrays.frame.len();
        for (key, len) in [("parent", Some(arrays.parent.len())), ("self", own), ("total", total)] {
            if let Some(len) = len.filter(|&len| len != nodes) {
                return Err(json
                    .text
                    .flaw(format_args!("\"frame\" has {nodes} entries, but \"{key}\" has {len}")));
            }
        }
        Ok(arrays)
    }

    fn forest(&self, import: &mut Import) -> Result<Forest> {
        let (mut forest, nodes) = (Forest::default(), 0..self.parent.len() as i64);
        for (at, (&frame, &parent)) in self.frame.iter().zip(&self.parent).enumerate() {
            let dangling = |what, index| {
                import
                    .json
                    .text
                    .flaw(format_args!("the node at index {at} has {what} {index}, which does not exist"))
            };
            let name = usize::try_from(frame).ok().and_then(|frame| self.names.get(frame));
            let name = *name.ok_or_else(|| dangling("frame", frame))?;
            let parent = match parent {
                -1 => NONE,
                _ if nodes.contains(&parent) => parent as NodeId,
                _ => return Err(dangling("parent", parent)),
            };
            forest.push(&mut import.json, parent, None)?;
            forest.name(import.sink, at, name, ROOT);
        }
        forest.depths(&import.json, |node| format!("the node at index {node}"))?;
        Ok(forest)
    }
}
