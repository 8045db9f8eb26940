//! What the nested tree and the tree in columns have in common: nodes with a name and a parent.

use super::names::Names;
use crate::error::{Error, Result};
use crate::import::support::forest::{Cycle, Forest, NodeId, NodeSamples, TableRow};
use crate::import::support::json::JsonImport;
use crate::model::{Columns, Merge, NameId, OwnFormat, Weight};
use crate::wire::json::Reader;

/// The name of the node that stands for the whole. A root of another name is a subtree, and a frame.
const ROOT: &[u8] = b"root";

pub struct Node {
    pub parent: Option<usize>,
    pub name: NameId,
}

pub struct Table {
    names: Names,
    nodes: Vec<Node>,
    forest: Forest,
    /// By node.
    stacks: Vec<NodeId>,
}

impl Table {
    /// Every parent must be an index into `nodes`.
    pub fn new(json: &Reader, names: Names, nodes: Vec<Node>) -> Result<Self> {
        let row = |node: &Node| {
            let is_whole = node.parent.is_none() && [ROOT, b""].contains(&names.text(node.name).trim_ascii());
            TableRow { parent: node.parent, frame: (!is_whole).then(|| names.frame(node.name)) }
        };
        let mut forest = Forest::default();
        let stacks = forest.add_table(&Vec::from_iter(nodes.iter().map(row))).map_err(|Cycle(index)| {
            json.text.misfit(format_args!("a cycle: the node at index {index} is its own ancestor"))
        })?;
        Ok(Self { names, nodes, forest, stacks })
    }

    /// Each node's own weight, from weights that include its children's.
    pub fn own_weights(&self, totals: &[Weight]) -> Vec<Weight> {
        let mut own = totals.to_vec();
        for (node, &total) in self.nodes.iter().zip(totals) {
            if let Some(parent) = node.parent {
                own[parent] = own[parent].minus(total);
            }
        }
        own
    }

    /// Like [`Table::own_weights`], but refuses children that outweigh their parent, unless some total is negative.
    pub fn checked_own_weights(&self, json: &Reader, totals: &[Weight]) -> Result<Vec<Weight>> {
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
    pub fn report<const N: usize>(&self, import: &mut JsonImport, own: [&[Weight]; N]) -> Result<()> {
        let mut is_leaf: Vec<bool> = self.stacks.iter().map(|&stack| stack != NodeId::EMPTY).collect();
        for parent in self.nodes.iter().filter_map(|node| node.parent) {
            is_leaf[parent] = false;
        }
        // Each node comes once, so there is nothing to add up.
        let mut samples = NodeSamples::new(Merge::Nothing);
        for (index, &stack) in self.stacks.iter().enumerate() {
            let weights = own.map(|column| column[index]);
            if is_leaf[index] || weights != [Weight::ZERO; N] {
                samples.add(stack.into(), None, weights)?;
            }
        }
        let mut columns = Columns::unnamed(N);
        columns.stored_as = Some(OwnFormat::Json);
        import.sink.begin(&columns)?;
        import.report_samples(&self.forest, samples, N)
    }

    /// An error about a node, shown by the end of its path.
    pub fn misfit(&self, json: &Reader, index: usize, cause: &str) -> Error {
        const SHOWN_FRAMES: usize = 8;
        let path = std::iter::successors(Some(index), |&index| self.nodes[index].parent);
        let frames = path.filter(|&index| self.stacks[index] != NodeId::EMPTY).take(SHOWN_FRAMES);
        let mut names: Vec<&[u8]> = frames.map(|index| self.names.text(self.nodes[index].name)).collect();
        names.reverse();
        let error = json.text.misfit(format_args!("the node at index {index} {cause}"));
        error.excerpt(&if names.is_empty() { ROOT.to_vec() } else { names.join(&b';') })
    }
}
