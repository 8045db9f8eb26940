//! Ordering a call graph so that callers come first, as far as its cycles allow.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{Node, View};

const UNSET: usize = usize::MAX;

pub struct Order {
    pub nodes: Vec<Node>,
    /// Where each node is in `nodes`.
    pub position: Vec<usize>,
    /// For each node, a number that it shares with the nodes that it both reaches and is reached from.
    pub cycle: Vec<usize>,
}

/// A node that the search for cycles has entered and not yet left.
struct Visit<'a> {
    node: Node,
    /// Where the node is in the search's list `open`.
    place: usize,
    /// The calls to the node that are still to follow.
    calls: &'a [usize],
}

impl Order {
    /// Finds the cycles by Tarjan's method. Following calls backwards yields the callers first.
    pub fn new(view: &View) -> Self {
        let count = view.graph.nodes.len();
        let mut order = Self { nodes: Vec::new(), position: vec![UNSET; count], cycle: vec![UNSET; count] };
        // The nodes that have been seen and are in no cycle yet.
        let mut open = Vec::new();
        // For each node, the lowest place in `open` that it reaches.
        let mut lowest = vec![UNSET; count];
        // The search's own stack, in place of recursion.
        let mut trail = Vec::new();
        let mut inflow = vec![0; count];
        for start in 0..count {
            let mut entering = Some(start).filter(|&node| lowest[node] == UNSET);
            loop {
                if let Some(node) = entering.take() {
                    lowest[node] = open.len();
                    trail.push(Visit { node, place: open.len(), calls: view.calls_to.of(node) });
                    open.push(node);
                }
                let Some(&mut Visit { node, place, ref mut calls }) = trail.last_mut() else { break };
                let Some(&call) = calls.first() else {
                    trail.pop();
                    if lowest[node] == place {
                        order.place_cycle(view, open.drain(place..).as_slice(), &mut inflow);
                    }
                    continue;
                };
                let caller = view.graph.sites[call].node;
                if lowest[caller] == UNSET {
                    entering = Some(caller);
                    continue;
                }
                if order.cycle[caller] == UNSET {
                    lowest[node] = lowest[node].min(lowest[caller]);
                }
                *calls = &calls[1..];
            }
        }
        order
    }

    /// Places next the member that most cost flows into from the nodes before it. So each member has a
    /// caller before it, and the calls that lead back tend to be the light ones.
    fn place_cycle(&mut self, view: &View, members: &[Node], inflow: &mut [u128]) {
        let cycle = self.nodes.len();
        members.iter().for_each(|&node| self.cycle[node] = cycle);
        let mut waiting = BinaryHeap::new();
        for &node in members {
            let calls = view.calls_to.of(node).iter();
            let entries = calls.filter(|&&call| self.cycle[view.graph.sites[call].node] != cycle);
            inflow[node] = entries.map(|&call| u128::from(view.costs[call])).sum();
            // The surplus picks the root of a cycle that nothing calls.
            waiting.push((inflow[node], view.surplus(node), Reverse(node)));
        }
        while let Some((_, _, Reverse(node))) = waiting.pop() {
            if self.position[node] != UNSET {
                continue;
            }
            self.position[node] = self.nodes.len();
            self.nodes.push(node);
            for &site in view.own_sites.of(node) {
                if let Some(callee) = view.graph.sites[site].callee.filter(|&to| self.cycle[to] == cycle) {
                    inflow[callee] += u128::from(view.costs[site]);
                    waiting.push((inflow[callee], 0, Reverse(callee)));
                }
            }
        }
    }
}
