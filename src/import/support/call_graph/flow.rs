//! How much of the functions' own costs each call carries, in a graph without cycles.
//!
//! The costs of calls cannot be used as they stand, since some writers' do not add up. So own costs are handed up
//! from the leaves, and the calls' costs only set the proportions. Where the calls' costs do add up, each call ends
//! with exactly its recorded cost.

use super::cycles::each_component;
use super::graph::Node;
use super::view::View;

/// A surplus under one part in this many is a writer's imprecision, not time spent as a root.
pub const NOISE: u128 = 100;

/// What flows into each node, by calls and as a root, is exactly what flows out by its sites.
pub struct Flow {
    /// Callers first.
    pub order: Vec<Node>,
    /// What each site carries: its own cost, or its part of those below the call.
    pub by_site: Vec<u64>,
    /// For each node, what it spends without being called.
    pub as_root: Vec<u64>,
}

impl Flow {
    pub fn new(view: &View) -> Self {
        let mut order = Vec::new();
        each_component(view, |nodes| order.extend(nodes));
        let own = view.sites.iter().map(|site| if site.callee.is_none() { site.cost } else { 0 });
        let mut flow = Self { order: Vec::new(), by_site: own.collect(), as_root: vec![0; view.node_count] };
        order.iter().rev().for_each(|&node| flow.hand_up(view, node));
        Self { order, ..flow }
    }

    /// Divides what a node spends, which is known by now, among the calls to it and its time as a root.
    fn hand_up(&mut self, view: &View, node: Node) {
        // The importer has checked that all own costs together fit.
        let mut amount: u64 = view.own_sites.of(node).iter().map(|&site| self.by_site[site]).sum();
        let calls = view.calls_to.of(node);
        let mut cost_left = view.cost_of(calls);
        let surplus = if view.has_both_signs { 0 } else { view.surplus(node) };
        let surplus = u64::try_from(surplus).ok().filter(|_| surplus > cost_left / NOISE).unwrap_or(0);
        self.as_root[node] =
            if calls.is_empty() { amount } else { part_of(amount, surplus, cost_left + u128::from(surplus)) };
        amount -= self.as_root[node];
        for &call in calls {
            let cost = view.sites[call].cost;
            self.by_site[call] = part_of(amount, cost, cost_left);
            amount -= self.by_site[call];
            cost_left -= u128::from(cost);
        }
    }
}

/// `amount * part / whole`, rounded down; `part` is at most `whole`.
pub fn part_of(amount: u64, part: u64, whole: u128) -> u64 {
    (u128::from(amount) * u128::from(part) / whole) as u64
}
