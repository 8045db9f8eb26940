//! A call graph with its costs.

use crate::model::{FrameId, Id, Interner, id_type};

/// A function, or one of the parts that a profiler keeps apart, such as a depth of recursion. It is an index into
/// [`CallGraph::nodes`].
pub type Node = usize;

id_type! {
    /// A function's frame, followed by those of the callers that the file lists for it, innermost first.
    pub struct ChainId;
}

/// Where a node spends: in its own code, or in its calls to one other node.
#[derive(Clone, Copy)]
pub struct Site {
    pub node: Node,
    /// How the node shows in a stack that passes through here.
    pub frame: FrameId,
    pub callee: Option<Node>,
}

/// What the sites cost in one measure.
pub struct Costs {
    pub column: usize,
    /// For each site. The magnitudes of those that are no calls must add up to less than 2^64.
    pub by_site: Vec<i128>,
    /// For each node, the weight of the stacks that hold it. Empty if the file leaves that to the sum of the sites.
    pub totals: Vec<u64>,
}

#[derive(Default)]
pub struct CallGraph {
    pub chains: Interner<FrameId, ChainId>,
    /// For each node, its chain.
    pub nodes: Vec<ChainId>,
    /// The nodes that stand for a function only where it has called itself, in ascending order.
    pub recursions: Vec<Node>,
    pub sites: Vec<Site>,
    /// How many columns were declared to the sink.
    pub column_count: usize,
    /// For each column that the sink keeps, in the order in which their stacks are to come.
    pub costs: Vec<Costs>,
    /// The frame that stands for the empty stack, if it is a root.
    pub no_frame: Option<FrameId>,
}

impl CallGraph {
    /// The callers that the file lists for a node, innermost first. It lists none for a node that `unroll` made.
    pub(super) fn callers(&self, node: Node) -> &[FrameId] {
        self.nodes.get(node).map_or(&[], |&chain| &self.chains.get(chain)[1..])
    }

    /// For each node, the one that stands for its function: itself, unless it is one of the recursions.
    pub(super) fn functions(&self) -> Vec<Node> {
        let mut functions = Vec::from_iter(0..self.nodes.len());
        let mut outermost = vec![None; self.chains.len()];
        for node in (0..self.nodes.len()).filter(|node| self.recursions.binary_search(node).is_err()) {
            outermost[self.nodes[node].index()].get_or_insert(node);
        }
        for &node in &self.recursions {
            functions[node] = outermost[self.nodes[node].index()].unwrap_or(node);
        }
        functions
    }

    /// Whether each node is reached in one way only, which its chain spells out in full.
    pub fn has_exact_paths(&self) -> bool {
        let mut called_from = vec![None; self.nodes.len()];
        self.sites.iter().all(|site| {
            let Some(callee) = site.callee.filter(|&callee| callee != site.node) else { return true };
            let place = (self.nodes[site.node], site.frame);
            match called_from[callee].replace(place) {
                Some(earlier) => earlier == place,
                None => self.callers(callee) == self.chains.get(place.0),
            }
        })
    }
}
