//! The stacks that grow from the leaves of a cycle, and the quotas that they use up. `unroll` has the method.

use super::flow::part_of;
use super::graph::Node;
use super::view::{CostlySite, View};

/// How much weight should hold a function or a call, and how much does so far.
#[derive(Clone, Copy, Default)]
pub struct Quota {
    pub stated: u64,
    pub used: u64,
}

impl Quota {
    /// How much more may come, if the quota may be overdrawn by `slack` parts in 1024.
    pub fn room(self, slack: u64) -> u64 {
        self.stated.saturating_add(part_of(self.stated, slack, 1024)).saturating_sub(self.used)
    }
}

/// A stack from some function of a cycle down to where it ends or leaves the cycle.
#[derive(Clone, Copy)]
struct Tail {
    /// Its first call, and the tail that follows. `None` where other sites of the new graph say how it goes on.
    call: Option<(usize, usize)>,
    /// The weight that nothing has taken from it yet, and that which has been taken.
    left: u64,
    taken: u64,
    /// The latest call that was to be served from this tail, and was found in it already.
    known_call: Option<usize>,
}

/// In the new graph each tail is a node, numbered after the old nodes.
pub struct Tails<'a> {
    view: &'a View,
    /// By node, the one that stands for its function. Only those have a quota and a mark.
    functions: &'a [Node],
    tails: Vec<Tail>,
    function_quotas: Vec<Quota>,
    /// By node, the sum of the quotas of the calls to it.
    pub inflow_quotas: Vec<Quota>,
    /// By site.
    pub call_quotas: Vec<Quota>,
    /// By node and by site, the latest mark that found it in a tail.
    node_marks: Vec<usize>,
    call_marks: Vec<usize>,
    mark: usize,
}

impl<'a> Tails<'a> {
    pub fn new(view: &'a View, functions: &'a [Node]) -> Self {
        Self {
            view,
            functions,
            tails: Vec::new(),
            function_quotas: vec![Quota::default(); view.node_count],
            inflow_quotas: vec![Quota::default(); view.node_count],
            call_quotas: view.sites.iter().map(|site| Quota { stated: site.cost, used: 0 }).collect(),
            node_marks: vec![0; view.node_count],
            call_marks: vec![0; view.sites.len()],
            mark: 0,
        }
    }

    pub fn add(&mut self, call: Option<(usize, usize)>, weight: u64) -> usize {
        self.tails.push(Tail { call, left: weight, taken: 0, known_call: None });
        self.tails.len() - 1
    }

    /// The quota of a node's function.
    pub fn function_quota(&mut self, node: Node) -> &mut Quota {
        &mut self.function_quotas[self.functions[node]]
    }

    pub fn node_of(&self, tail: usize) -> Node {
        self.view.node_count + tail
    }

    pub fn left(&self, tail: usize) -> u64 {
        self.tails[tail].left
    }

    /// The call that the tail was last found to hold, which spares later searches for that call a walk.
    pub fn known_call(&mut self, tail: usize) -> &mut Option<usize> {
        &mut self.tails[tail].known_call
    }

    pub fn take(&mut self, tail: usize, weight: u64) {
        self.tails[tail].left -= weight;
        self.tails[tail].taken += weight;
    }

    /// Marks the functions and the calls of a tail that begins at `start`, and gives its length.
    pub fn mark(&mut self, mut tail: usize, start: Node) -> u64 {
        self.mark += 1;
        self.node_marks[self.functions[start]] = self.mark;
        let mut length = 1;
        while let Some((call, next)) = self.tails[tail].call {
            self.call_marks[call] = self.mark;
            self.node_marks[self.functions[self.view.sites[call].callee.unwrap_or(start)]] = self.mark;
            length += 1;
            tail = next;
        }
        length
    }

    pub fn marked_holds(&self, call: usize) -> bool {
        self.call_marks[call] == self.mark
    }

    pub fn marked_holds_function(&self, node: Node) -> bool {
        self.node_marks[self.functions[node]] == self.mark
    }

    /// How much of the marked tail may pass through a call. What the tail holds already costs no quota.
    pub fn room(&self, call: usize, slack: u64) -> u64 {
        let caller = self.functions[self.view.sites[call].node];
        let in_call = if self.marked_holds(call) { u64::MAX } else { self.call_quotas[call].room(slack) };
        let holds_caller = self.marked_holds_function(caller);
        if holds_caller { in_call } else { in_call.min(self.function_quotas[caller].room(slack)) }
    }

    /// Puts `call` before some weight of the marked tail, and gives the longer tail, which is then the marked one.
    pub fn lengthen(&mut self, tail: usize, call: usize, weight: u64) -> usize {
        let CostlySite { node: caller, callee, .. } = self.view.sites[call];
        let caller = self.functions[caller];
        let spend = |quota: &mut Quota| quota.used = quota.used.saturating_add(weight);
        if std::mem::replace(&mut self.call_marks[call], self.mark) != self.mark {
            spend(&mut self.call_quotas[call]);
            spend(&mut self.inflow_quotas[callee.unwrap_or(caller)]);
        }
        if std::mem::replace(&mut self.node_marks[caller], self.mark) != self.mark {
            spend(&mut self.function_quotas[caller]);
        }
        self.take(tail, weight);
        self.add(Some((call, tail)), weight)
    }

    /// The new graph, of `sites` and the first call of each tail.
    pub fn into_view(self, mut sites: Vec<CostlySite>) -> View {
        for (at, tail) in self.tails.iter().enumerate() {
            sites.extend(tail.call.map(|(call, next)| CostlySite {
                node: self.node_of(at),
                callee: Some(self.node_of(next)),
                cost: tail.taken,
                ..self.view.sites[call]
            }));
        }
        View::of_sites(self.node_of(self.tails.len()), sites, self.view.has_both_signs)
    }
}
