//! How much of the functions' own costs each call carries.
//!
//! The costs of calls cannot be used as they stand: around a cycle they count the same work many times,
//! and some writers' do not add up. So own costs are handed up from the leaves, and the calls' costs
//! only set the proportions. Where the calls' costs do add up, each call ends with exactly its recorded cost.

use super::graph::{Node, View};
use super::order::Order;

/// A surplus under one part in this many is a writer's imprecision, not time spent as a root.
const NOISE: u128 = 100;

/// What flows into each node, by calls and as a root, is exactly what flows out by its sites.
pub struct Flow {
    /// Callers first. The calls that lead backwards carry nothing.
    pub order: Vec<Node>,
    /// What each site carries: its own cost, or its part of those below the call.
    pub by_site: Vec<u64>,
    /// For each node, what it spends without being called.
    pub as_root: Vec<u64>,
}

impl Flow {
    pub fn new(view: &View) -> Self {
        let order = Order::new(view);
        let sites = &view.graph.sites;
        let own =
            sites.iter().zip(&view.costs).map(|(site, &cost)| if site.callee.is_none() { cost } else { 0 });
        let mut flow =
            Self { order: Vec::new(), by_site: own.collect(), as_root: vec![0; order.nodes.len()] };
        for &node in order.nodes.iter().rev() {
            flow.hand_up(view, &order, node);
        }
        Self { order: order.nodes, ..flow }
    }

    /// Divides what a node spends, which is known by now, among the calls to it and its time as a root.
    fn hand_up(&mut self, view: &View, order: &Order, node: Node) {
        // The importer has checked that all own costs together fit.
        let amount: u64 = view.own_sites.of(node).iter().map(|&site| self.by_site[site]).sum();
        let caller = |call: usize| view.graph.sites[call].node;
        let calls = view.calls_to.of(node);
        let forward = calls.iter().filter(|&&call| order.position[caller(call)] < order.position[node]);
        let (within, entries): (Vec<_>, Vec<_>) =
            forward.partition(|&&call| order.cycle[caller(call)] == order.cycle[node]);
        let entering = view.cost_of(&entries);
        let by_entries = if !within.is_empty() {
            // Only the costs of the calls into a cycle are sound.
            u64::try_from(entering).map_or(amount, |entering| entering.min(amount))
        } else if entries.is_empty() {
            0
        } else {
            let surplus =
                if entries.len() == calls.len() && !view.has_both_signs { view.surplus(node) } else { 0 };
            let surplus = u64::try_from(surplus).ok().filter(|_| surplus > entering / NOISE).unwrap_or(0);
            amount - part_of(amount, surplus, entering + u128::from(surplus))
        };
        self.divide(view, by_entries, &entries);
        if within.is_empty() {
            self.as_root[node] = amount - by_entries;
        } else {
            self.divide(view, amount - by_entries, &within);
        }
    }

    /// Divides all of `amount` among `calls`, in proportion to their costs.
    fn divide(&mut self, view: &View, mut amount: u64, calls: &[usize]) {
        let mut cost_left = view.cost_of(calls);
        for &call in calls {
            self.by_site[call] = part_of(amount, view.costs[call], cost_left);
            amount -= self.by_site[call];
            cost_left -= u128::from(view.costs[call]);
        }
    }
}

/// `amount * part / whole`, rounded down; `part` is at most `whole`.
pub fn part_of(amount: u64, part: u64, whole: u128) -> u64 {
    (u128::from(amount) * u128::from(part) / whole) as u64
}
