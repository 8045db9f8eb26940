//! A call tree in JSON, nested or in columns. Either way its nodes have a name and a parent.

use crate::error::{Error, Result};
use crate::import::support::json::{JsonImport, Member, Nested, ReadDecimals, read_nested, verbatim_frame};
use crate::import::support::{Cycle, Forest, ForestSamples, NodeId, TableRow};
use crate::model::{Columns, FrameId, Id, Interner, Merge, NameId, OwnFormat, SampleSink, Weight};
use crate::wire::json::{JsonReader, read_object, restore_name};

/// The members of a node. Once it has been read, it has a name and a value.
#[derive(Default)]
struct NodeMembers {
    name: Option<NameId>,
    value: Option<Weight>,
    delta: Option<Weight>,
}

/// Reads the nested tree, which is also d3-flame-graph's, with the `delta` of a diff.
pub fn read_nested_tree(import: &mut JsonImport) -> Result<()> {
    let mut names = NodeNames::default();
    let mut nodes: Vec<Nested<NodeMembers>> = Vec::new();
    read_nested(&mut import.json, &mut nodes, |json, node| read_member(json, import.sink, &mut names, node))?;
    let json = &import.json;
    let linked = nodes
        .iter()
        .map(|nested| Nested { parent: nested.parent, node: nested.node.name.unwrap_or_default() });
    let table = NamedNodes::new(json, names, linked.collect())?;
    let values: Vec<Weight> = nodes.iter().map(|nested| nested.node.value.unwrap_or_default()).collect();
    let after = table.checked_own_weights(json, &values)?;
    if nodes.iter().all(|nested| nested.node.delta.is_none()) {
        return table.report(import, [&after]);
    }
    let value_before = |index: usize| {
        let delta = nodes[index]
            .node
            .delta
            .ok_or_else(|| table.misfit(json, index, "has no \"delta\", though others have"))?;
        Ok(values[index].minus(delta))
    };
    let before =
        table.checked_own_weights(json, &(0..nodes.len()).map(value_before).collect::<Result<Vec<_>>>()?)?;
    table.report(import, [&before, &after])
}

fn read_member(
    json: &mut JsonReader,
    sink: &mut dyn SampleSink,
    names: &mut NodeNames,
    node: &mut NodeMembers,
) -> Result<Member> {
    match json.key()? {
        Some(b"name" | b"n") => node.name = Some(names.add(sink, json.string()?)),
        Some(b"value" | b"v") => node.value = Some(json.weight()?),
        Some(b"delta" | b"d") => node.delta = json.optional(JsonReader::weight)?,
        Some(b"children" | b"c") => {
            if !json.null()? {
                return json.array().map(|()| Member::Children);
            }
        }
        Some(_) => json.skip()?,
        None if node.name.is_none() => return Err(json.text.fault("the node has no \"name\"")),
        None if node.value.is_none() => return Err(json.text.fault("the node has no \"value\"")),
        None => return Ok(Member::End),
    }
    Ok(Member::Read)
}

#[derive(Default)]
struct Arrays {
    frames: Vec<NameId>,
    frame: Vec<i64>,
    parent: Vec<i64>,
    own: Option<Vec<Weight>>,
    total: Option<Vec<Weight>>,
}

/// Reads the tree as flat parallel arrays.
pub fn read_tree_in_columns(import: &mut JsonImport) -> Result<()> {
    let mut names = NodeNames::default();
    let arrays = Arrays::read(import, &mut names)?;
    let json = &import.json;
    let table = NamedNodes::new(json, names, arrays.nodes(json)?)?;
    let disagreement = |index| {
        table
            .misfit(json, index, "has a \"self\" and a \"total\" that disagree")
            .hint("after changing one of the two, delete the other, as with jq's `del(.total)`")
    };
    let own = match (arrays.own, arrays.total) {
        (Some(own), None) => own,
        (None, Some(total)) => table.checked_own_weights(json, &total)?,
        (Some(own), Some(total)) => {
            let derived = table.own_weights(&total);
            match own.iter().zip(&derived).position(|(stated, derived)| stated != derived) {
                Some(index) => return Err(disagreement(index)),
                None => own,
            }
        }
        (None, None) => return Err(json.text.misfit("it has neither \"self\" nor \"total\"")),
    };
    table.report(import, [&own])
}

impl Arrays {
    fn read(import: &mut JsonImport, names: &mut NodeNames) -> Result<Self> {
        let json = &mut import.json;
        let mut arrays = Self::default();
        read_object!(json, {
            b"frames" => arrays.frames = json.list(|json| Ok(names.add(import.sink, json.string()?)))?,
            b"frame" => arrays.frame = json.list(JsonReader::integer)?,
            b"parent" => arrays.parent = json.list(JsonReader::integer)?,
            b"self" => arrays.own = Some(json.list(JsonReader::weight)?),
            b"total" => arrays.total = Some(json.list(JsonReader::weight)?),
        });
        let nodes = arrays.frame.len();
        let lengths = [
            ("parent", Some(arrays.parent.len())),
            ("self", arrays.own.as_ref().map(Vec::len)),
            ("total", arrays.total.as_ref().map(Vec::len)),
        ];
        for (key, len) in lengths {
            if let Some(len) = len.filter(|&len| len != nodes) {
                return Err(json
                    .text
                    .misfit(format_args!("\"frame\" has {nodes} entries, but \"{key}\" has {len}")));
            }
        }
        Ok(arrays)
    }

    fn nodes(&self, json: &JsonReader) -> Result<Vec<Nested<NameId>>> {
        let node = |at: usize| {
            let check = |what: &str, index: i64, len: usize| {
                usize::try_from(index).ok().filter(|&index| index < len).ok_or_else(|| {
                    json.text.misfit(format_args!(
                        "the node at index {at} has {what} {index}, which does not exist"
                    ))
                })
            };
            let name = self.frames[check("frame", self.frame[at], self.frames.len())?];
            let parent = match self.parent[at] {
                -1 => None,
                parent => Some(check("parent", parent, self.parent.len())?),
            };
            Ok(Nested { parent, node: name })
        };
        (0..self.frame.len()).map(node).collect()
    }
}

/// The name of the node that stands for the whole. A root of another name is a subtree, and a frame.
const ROOT: &[u8] = b"root";

/// The names of nodes, each with its frame.
#[derive(Default)]
struct NodeNames {
    texts: Interner<u8, NameId>,
    frames: Vec<FrameId>,
}

impl NodeNames {
    fn add(&mut self, sink: &mut dyn SampleSink, name: &[u8]) -> NameId {
        let id = self.texts.intern(name);
        self.frames.resize_with(self.texts.len(), || verbatim_frame(sink, &restore_name(name)));
        id
    }
}

struct NamedNodes {
    names: Interner<u8, NameId>,
    nodes: Vec<Nested<NameId>>,
    forest: Forest,
    /// By node.
    stacks: Vec<NodeId>,
}

impl NamedNodes {
    /// Every parent must be an index into `nodes`.
    fn new(json: &JsonReader, names: NodeNames, nodes: Vec<Nested<NameId>>) -> Result<Self> {
        let NodeNames { texts: names, frames } = names;
        let row = |&Nested { parent, node: name }: &Nested<NameId>| {
            let is_whole = parent.is_none() && [ROOT, b""].contains(&names.get(name).trim_ascii());
            TableRow { parent, frame: (!is_whole).then(|| frames[name.index()]) }
        };
        let mut forest = Forest::default();
        let stacks = forest.add_table(&Vec::from_iter(nodes.iter().map(row))).map_err(|Cycle(index)| {
            json.text.misfit(format_args!("a cycle: the node at index {index} is its own ancestor"))
        })?;
        Ok(Self { names, nodes, forest, stacks })
    }

    /// Each node's own weight, from weights that include its children's.
    fn own_weights(&self, totals: &[Weight]) -> Vec<Weight> {
        let mut own = totals.to_vec();
        for (node, &total) in self.nodes.iter().zip(totals) {
            if let Some(parent) = node.parent {
                own[parent] = own[parent].minus(total);
            }
        }
        own
    }

    /// Like [`NamedNodes::own_weights`], but refuses children that outweigh their parent, unless some total is negative.
    fn checked_own_weights(&self, json: &JsonReader, totals: &[Weight]) -> Result<Vec<Weight>> {
        let own = self.own_weights(totals);
        match own.iter().position(|weight| weight.is_negative()) {
            Some(index) if !totals.iter().any(|total| total.is_negative()) => Err(self
                .misfit(json, index, "weighs less than its children")
                .hint("a node's weight includes its children's")),
            _ => Ok(own),
        }
    }

    /// Reports the nodes that end a stack: those with weight of their own, and leaves, where a stack of weight 0
    /// must have ended.
    fn report<const N: usize>(self, import: &mut JsonImport, own: [&[Weight]; N]) -> Result<()> {
        let mut is_leaf: Vec<bool> = self.stacks.iter().map(|&stack| stack != NodeId::EMPTY).collect();
        for parent in self.nodes.iter().filter_map(|node| node.parent) {
            is_leaf[parent] = false;
        }
        // Each node comes once, so there is nothing to add up.
        let mut samples = ForestSamples::new(Merge::Nothing);
        samples.forest = self.forest;
        for (index, &stack) in self.stacks.iter().enumerate() {
            let weights = own.map(|column| column[index]);
            if is_leaf[index] || weights != [Weight::ZERO; N] {
                samples.add(stack, None, None, weights)?;
            }
        }
        let mut columns = Columns::unnamed(N);
        columns.stored_as = Some(OwnFormat::Json);
        samples.report(&columns, import)
    }

    /// An error about a node, shown by the end of its path.
    fn misfit(&self, json: &JsonReader, index: usize, cause: &str) -> Error {
        const SHOWN_FRAMES: usize = 8;
        let path = std::iter::successors(Some(index), |&index| self.nodes[index].parent);
        let frames = path.filter(|&index| self.stacks[index] != NodeId::EMPTY).take(SHOWN_FRAMES);
        let mut names: Vec<&[u8]> = frames.map(|index| self.names.get(self.nodes[index].node)).collect();
        names.reverse();
        let error = json.text.misfit(format_args!("the node at index {index} {cause}"));
        error.excerpt(&if names.is_empty() { ROOT.to_vec() } else { names.join(&b';') })
    }
}
