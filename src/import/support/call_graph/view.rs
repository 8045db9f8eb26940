//! A call graph as one measure sees it.

use super::graph::{CallGraph, Costs, Node, Site};
use crate::model::FrameId;

/// Which of a measure's own costs a view has. Memory that is freed, for one, has negative costs.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Positive,
    Negative,
}

/// A [`Site`] with the magnitude of its cost, which is not 0.
#[derive(Clone, Copy)]
pub struct CostlySite {
    pub node: Node,
    /// `None` if the site only joins two parts of one function, and so adds no frame to a stack.
    pub frame: Option<FrameId>,
    pub callee: Option<Node>,
    pub cost: u64,
}

/// The graph with only the own costs of one sign, and without a node's calls to itself.
pub struct View {
    pub node_count: usize,
    pub sites: Vec<CostlySite>,
    pub own_sites: SiteLists,
    pub calls_to: SiteLists,
    /// Whether the measure has costs of both signs. The cost of a call is then a net amount, which says little about
    /// how much of either sign the call carries.
    pub has_both_signs: bool,
}

impl View {
    pub fn new(graph: &CallGraph, costs: &Costs, sign: Sign) -> Self {
        let has_both_signs = costs.by_site.iter().any(|&cost| cost < 0);
        let costly = |(&Site { node, frame, callee }, &cost): (&Site, &i128)| {
            // Recursion inflates the costs of calls, but those only set proportions.
            let magnitude = u64::try_from(cost.unsigned_abs()).unwrap_or(u64::MAX);
            let cost = match callee {
                Some(_) => magnitude.max(has_both_signs.into()),
                None if (cost < 0) == (sign == Sign::Negative) => magnitude,
                None => 0,
            };
            (cost > 0 && callee != Some(node)).then_some(CostlySite {
                node,
                frame: Some(frame),
                callee,
                cost,
            })
        };
        let sites = graph.sites.iter().zip(&costs.by_site).filter_map(costly).collect();
        Self::of_sites(graph.nodes.len(), sites, has_both_signs)
    }

    pub fn of_sites(node_count: usize, sites: Vec<CostlySite>, has_both_signs: bool) -> Self {
        let own_sites = SiteLists::new(node_count, &sites, |site| Some(site.node));
        let calls_to = SiteLists::new(node_count, &sites, |site| site.callee);
        Self { node_count, sites, own_sites, calls_to, has_both_signs }
    }

    /// For each node, the sum of its sites.
    pub fn totals(&self) -> Vec<u64> {
        (0..self.node_count).map(|node| saturated(self.cost_of(self.own_sites.of(node)))).collect()
    }

    pub fn cost_of(&self, sites: &[usize]) -> u128 {
        sites.iter().map(|&site| u128::from(self.sites[site].cost)).sum()
    }

    /// What a node spends beyond what the calls to it account for.
    pub fn surplus(&self, node: Node) -> u128 {
        self.cost_of(self.own_sites.of(node)).saturating_sub(self.cost_of(self.calls_to.of(node)))
    }
}

pub fn saturated(cost: u128) -> u64 {
    cost.try_into().unwrap_or(u64::MAX)
}

/// For each node, some sites in the order of the file.
pub struct SiteLists {
    bounds: Vec<usize>,
    sites: Vec<usize>,
}

impl SiteLists {
    /// Lists each site under the node that `key` gives it, if any.
    fn new(node_count: usize, all: &[CostlySite], key: fn(&CostlySite) -> Option<Node>) -> Self {
        let keyed = all.iter().enumerate().filter_map(|(at, site)| Some((key(site)?, at)));
        let mut bounds = vec![0; node_count + 1];
        keyed.clone().for_each(|(node, _)| bounds[node] += 1);
        (1..bounds.len()).for_each(|node| bounds[node] += bounds[node - 1]);
        let mut sites = vec![0; bounds[node_count]];
        for (node, at) in keyed.rev() {
            bounds[node] -= 1;
            sites[bounds[node]] = at;
        }
        Self { bounds, sites }
    }

    pub fn of(&self, node: Node) -> &[usize] {
        &self.sites[self.bounds[node]..self.bounds[node + 1]]
    }
}
