//! The strongly connected components of a call graph, by Tarjan's method.

use super::graph::Node;
use super::view::View;

const UNSET: usize = usize::MAX;

/// A node that the search has entered and not yet left.
struct Visit<'a> {
    node: Node,
    /// Where the node is in the search's list `open`.
    place: usize,
    /// The calls to the node that are still to follow.
    calls: &'a [usize],
}

/// Hands `take` each set of nodes that all reach each other. Following calls backwards yields the callers first.
pub fn each_component(view: &View, mut take: impl FnMut(&[Node])) {
    // The nodes that have been seen and are in no component yet.
    let mut open = Vec::new();
    let mut is_taken = vec![false; view.node_count];
    // For each node, the lowest place in `open` that it reaches.
    let mut lowest = vec![UNSET; view.node_count];
    // The search's own stack, in place of recursion.
    let mut trail = Vec::new();
    for start in 0..view.node_count {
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
                    take(&open[place..]);
                    open.drain(place..).for_each(|member| is_taken[member] = true);
                }
                continue;
            };
            let caller = view.sites[call].node;
            if lowest[caller] == UNSET {
                entering = Some(caller);
                continue;
            }
            if !is_taken[caller] {
                lowest[node] = lowest[node].min(lowest[caller]);
            }
            *calls = &calls[1..];
        }
    }
}
