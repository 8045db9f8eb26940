//! A file's call graph, with its costs.

use super::functions::Functions;
use crate::import::legacy::FrameId;

/// A function of one object and source file, at one depth of recursion or under one chain of callers.
pub type Node = usize;

/// Where a node spends: in its own code, or in its calls to one other node.
#[derive(Clone, Copy)]
pub struct Site {
    pub node: Node,
    /// The node's name, with the source line if those are wanted.
    pub frame: FrameId,
    pub callee: Option<Node>,
}

pub struct Graph {
    pub functions: Functions,
    /// For each node, its function.
    pub nodes: Vec<u32>,
    pub sites: Vec<Site>,
    /// How many events the file has.
    pub events: usize,
    /// For each event that is kept, its column and the cost of each site.
    pub costs: Vec<(usize, Vec<u64>)>,
}

impl Graph {
    /// The callers that a node's name lists, innermost first.
    pub fn callers(&self, node: Node) -> &[FrameId] {
        self.functions.callers(self.nodes[node])
    }

    /// Whether each node is reached in one way only, which its name spells out in full.
    pub fn has_exact_paths(&self) -> bool {
        let mut called_from = vec![None; self.nodes.len()];
        self.sites.iter().all(|site| {
            let Some(callee) = site.callee.filter(|&callee| callee != site.node) else { return true };
            let place = (self.nodes[site.node], site.frame);
            match called_from[callee].replace(place) {
                Some(earlier) => earlier == place,
                None => self.callers(callee) == self.functions.chain(place.0),
            }
        })
    }

    /// Lists sites under the node that `key` gives each, if any.
    pub fn sites_by(&self, key: impl Fn(usize, &Site) -> Option<Node>) -> SiteLists {
        let keyed = self.sites.iter().enumerate().filter_map(|(at, site)| Some((key(at, site)?, at)));
        let mut bounds = vec![0; self.nodes.len() + 1];
        keyed.clone().for_each(|(node, _)| bounds[node] += 1);
        (1..bounds.len()).for_each(|node| bounds[node] += bounds[node - 1]);
        let mut sites = vec![0; bounds[self.nodes.len()]];
        for (node, at) in keyed.rev() {
            bounds[node] -= 1;
            sites[bounds[node]] = at;
        }
        SiteLists { bounds, sites }
    }
}

/// For each node, some sites in the order of the file.
pub struct SiteLists {
    bounds: Vec<usize>,
    sites: Vec<usize>,
}

impl SiteLists {
    pub fn of(&self, node: Node) -> &[usize] {
        &self.sites[self.bounds[node]..self.bounds[node + 1]]
    }
}

/// The graph as one event sees it: without the sites that cost nothing, or a node's calls to itself.
pub struct View<'a> {
    pub graph: &'a Graph,
    pub costs: &'a [u64],
    pub own_sites: SiteLists,
    pub calls_to: SiteLists,
}

impl<'a> View<'a> {
    pub fn new(graph: &'a Graph, costs: &'a [u64]) -> Self {
        let counts = |at: usize, site: &Site| costs[at] > 0 && site.callee != Some(site.node);
        let own_sites = graph.sites_by(|at, site| counts(at, site).then_some(site.node));
        let calls_to = graph.sites_by(|at, site| site.callee.filter(|_| counts(at, site)));
        Self { graph, costs, own_sites, calls_to }
    }

    pub fn cost_of(&self, sites: &[usize]) -> u128 {
        sites.iter().map(|&site| u128::from(self.costs[site])).sum()
    }

    /// What a node spends beyond what the calls to it account for.
    pub fn surplus(&self, node: Node) -> u128 {
        self.cost_of(self.own_sites.of(node)).saturating_sub(self.cost_of(self.calls_to.of(node)))
    }
}
