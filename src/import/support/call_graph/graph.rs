//! A call graph with its costs, and the view that one measure has of it.

use crate::model::{FrameId, Interner, id_type};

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
}

#[derive(Default)]
pub struct CallGraph {
    pub chains: Interner<FrameId, ChainId>,
    /// For each node, its chain.
    pub nodes: Vec<ChainId>,
    pub sites: Vec<Site>,
    /// How many columns were declared to the sink.
    pub column_count: usize,
    /// For each column that the sink keeps, in the order in which their stacks are to come.
    pub costs: Vec<Costs>,
    /// The frame that stands for the empty stack, if it is a root.
    pub no_frame: Option<FrameId>,
}

impl CallGraph {
    /// The callers that the file lists for a node, innermost first.
    pub(super) fn callers(&self, node: Node) -> &[FrameId] {
        &self.chains.get(self.nodes[node])[1..]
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

    /// Lists sites under the node that `key` gives each, if any.
    fn sites_by(&self, key: impl Fn(usize, &Site) -> Option<Node>) -> SiteLists {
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

/// Which of a measure's own costs a view has. Memory that is freed, for one, has negative costs.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Positive,
    Negative,
}

/// The graph for one measure, with only the own costs of one sign. It leaves out the sites that cost nothing, and a
/// node's calls to itself.
pub struct View<'a> {
    pub graph: &'a CallGraph,
    /// The magnitude for each site.
    pub costs: Vec<u64>,
    pub own_sites: SiteLists,
    pub calls_to: SiteLists,
    /// Whether the measure has costs of both signs. The cost of a call is then a net amount, which says little about
    /// how much of either sign the call carries.
    pub has_both_signs: bool,
}

impl<'a> View<'a> {
    pub fn new(graph: &'a CallGraph, signed_costs: &[i128], sign: Sign) -> Self {
        let has_both_signs = signed_costs.iter().any(|&cost| cost < 0);
        let magnitude = |(site, &cost): (&Site, &i128)| {
            // Recursion inflates the costs of calls, but those only set proportions.
            let magnitude = u64::try_from(cost.unsigned_abs()).unwrap_or(u64::MAX);
            match site.callee {
                Some(_) => magnitude.max(has_both_signs.into()),
                None if (cost < 0) == (sign == Sign::Negative) => magnitude,
                None => 0,
            }
        };
        let costs: Vec<u64> = graph.sites.iter().zip(signed_costs).map(magnitude).collect();
        let counts = |at: usize, site: &Site| costs[at] > 0 && site.callee != Some(site.node);
        let own_sites = graph.sites_by(|at, site| counts(at, site).then_some(site.node));
        let calls_to = graph.sites_by(|at, site| site.callee.filter(|_| counts(at, site)));
        Self { graph, costs, own_sites, calls_to, has_both_signs }
    }

    pub fn cost_of(&self, sites: &[usize]) -> u128 {
        sites.iter().map(|&site| u128::from(self.costs[site])).sum()
    }

    /// What a node spends beyond what the calls to it account for.
    pub fn surplus(&self, node: Node) -> u128 {
        self.cost_of(self.own_sites.of(node)).saturating_sub(self.cost_of(self.calls_to.of(node)))
    }
}
