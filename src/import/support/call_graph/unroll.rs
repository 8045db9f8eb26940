//! Unrolling the cycles of a call graph, so that each function keeps the total that the file states.
//!
//! A shared function closes a cycle even where nothing recurses: a decorator's wrapper, or `exec` in every import.
//! Cutting the calls that lead back would hang each callee beside its caller. The stacks must go round the cycle.
//!
//! A stack counts once towards a function's total and a call's cost, however often it holds them. So each function
//! and each call has a quota: the weight that should hold it. Stacks grow from the leaves, as *tails*. The calls are
//! served in the order of their cost, the cheapest first, since what lies within another costs less. A call takes
//! its quota from the nearest tails that lack it, and leads them up through the functions between, as far as the
//! quotas of those allow. The calls from outside come last.
//!
//! This is a greedy packing, and files are not consistent either. A call that stays short may overdraw the quotas on
//! its way by a small part of each, and what is still left over goes up the costliest calls.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::cycles::each_component;
use super::flow::{NOISE, part_of};
use super::graph::Node;
use super::tails::{Quota, Tails};
use super::view::{CostlySite, View, saturated};

/// By how many parts in 1024 a quota may be overdrawn, in one search after another.
const SLACKS: [u64; 8] = [0, 1, 4, 8, 16, 32, 64, 128];

/// The steps that a call may search in vain: this many, and its part by cost of a fund for its cycle. So time stays
/// in proportion to the file. A fund of a quarter of this spoils the paths of large Python programs.
const LEAST_STEPS: u64 = 1 << 9;
const FUNDED_STEPS_PER_CALL: u64 = 1 << 11;
const MOST_FUNDED_STEPS: u64 = 1 << 25;

/// The steps that leading tails up may take in all, where making a tail counts as many. That bounds the memory.
const LEADING_STEPS: u64 = 1 << 27;
const STEPS_PER_TAIL: u64 = 64;

struct Unroller<'a> {
    view: &'a View,
    tails: Tails<'a>,
    /// The sites of the new graph, but for the tails' first calls. A node keeps its number for its callers.
    sites: Vec<CostlySite>,
    /// By node: its cycle, counted from 1, and the tails with weight left that begin there, oldest first.
    cycle: Vec<usize>,
    waiting: Vec<Vec<usize>>,
    /// By node, the number of the latest search that reached it, and the call by which it did.
    reached: Vec<(usize, Option<usize>)>,
    search: usize,
    steps_left: u64,
    leading_steps_left: u64,
}

/// Weight that is to come to a node of a cycle, and go on through a call to that node or else out of the cycle.
#[derive(Clone, Copy)]
struct Goal {
    node: Node,
    call: Option<usize>,
    cost: u64,
}

/// The same graph without cycles. `functions` is `CallGraph::functions`, and `totals` has each node's stated total. One that recursion has inflated past the
/// weight of its whole cycle is cut down to that.
pub fn unrolled(view: View, functions: &[Node], totals: &mut [u64]) -> View {
    let mut cycles = Vec::new();
    each_component(&view, |members| cycles.extend((members.len() > 1).then(|| members.to_vec())));
    if cycles.is_empty() {
        return view;
    }
    let mut cycle = vec![0; view.node_count];
    for (members, number) in cycles.iter().zip(1..) {
        members.iter().for_each(|&node| cycle[node] = number);
    }
    let mut unroller = Unroller {
        view: &view,
        tails: Tails::new(&view, functions),
        sites: view.sites.iter().filter(|site| cycle[site.node] == 0).copied().collect(),
        cycle,
        waiting: vec![Vec::new(); view.node_count],
        reached: vec![(0, None); view.node_count],
        search: 0,
        steps_left: 0,
        leading_steps_left: LEADING_STEPS,
    };
    for members in &cycles {
        for &node in members {
            *unroller.tails.function_quota(node) = Quota { stated: totals[functions[node]], used: 0 };
        }
        unroller.unroll(members, totals);
    }
    unroller.tails.into_view(unroller.sites)
}

impl Unroller<'_> {
    /// The callee of a site, if it is in the caller's cycle.
    fn callee_within(&self, site: usize) -> Option<Node> {
        let CostlySite { node, callee, .. } = self.view.sites[site];
        callee.filter(|&callee| self.cycle[callee] == self.cycle[node])
    }

    fn unroll(&mut self, members: &[Node], totals: &mut [u64]) {
        let view = self.view;
        let whole = members.iter().map(|&node| u128::from(self.start_tail(node))).sum();
        let entries = self.entries(members, totals, whole);
        members.iter().for_each(|&node| totals[node] = totals[node].min(saturated(whole)));
        let sites = members.iter().flat_map(|&node| view.own_sites.of(node));
        let goal = |&site: &usize| {
            Some(Goal { node: self.callee_within(site)?, call: Some(site), cost: view.sites[site].cost })
        };
        let mut goals = Vec::from_iter(sites.filter_map(goal));
        goals.sort_by_key(|goal| (goal.cost, goal.call));
        goals.extend(&entries);
        for goal in &goals {
            let inflow = &mut self.tails.inflow_quotas[goal.node].stated;
            *inflow = inflow.saturating_add(goal.cost);
        }
        let mut cost_left: u128 = goals.iter().map(|goal| u128::from(goal.cost)).sum();
        let mut fund = (FUNDED_STEPS_PER_CALL * goals.len() as u64).min(MOST_FUNDED_STEPS);
        for goal in goals {
            if self.leading_steps_left == 0 {
                break;
            }
            let share = part_of(fund, goal.cost, cost_left);
            self.steps_left = LEAST_STEPS + share;
            self.serve(goal);
            fund -= share.saturating_sub(self.steps_left);
            cost_left -= u128::from(goal.cost);
        }
        self.hand_up_the_rest(&entries);
    }

    /// Makes a tail of a node's own code and its calls out of the cycle, and gives its weight.
    fn start_tail(&mut self, node: Node) -> u64 {
        let view = self.view;
        let sites = view.own_sites.of(node);
        let ends = Vec::from_iter(sites.iter().copied().filter(|&site| self.callee_within(site).is_none()));
        let weight = saturated(view.cost_of(&ends));
        let tail = self.tails.add(None, weight);
        self.sites.extend(
            ends.iter().map(|&site| CostlySite { node: self.tails.node_of(tail), ..view.sites[site] }),
        );
        self.waiting[node].push(tail);
        let quota = self.tails.function_quota(node);
        quota.used = quota.used.saturating_add(weight);
        weight
    }

    /// Where a cycle of the weight `whole` is entered, the cheapest first. What no call from outside accounts for is
    /// spent under the member that holds the most, as a root.
    fn entries(&self, members: &[Node], totals: &[u64], whole: u128) -> Vec<Goal> {
        let view = self.view;
        let entering = |&node: &Node| {
            let calls = view.calls_to.of(node).iter().filter(|&&call| self.callee_within(call).is_none());
            (calls.map(|&call| u128::from(view.sites[call].cost)).sum::<u128>(), node)
        };
        let mut entries = Vec::from_iter(members.iter().map(entering));
        let entered: u128 = entries.iter().map(|&(cost, _)| cost).sum();
        let root =
            entries.iter_mut().max_by_key(|(_, node)| (totals[*node], view.surplus(*node), Reverse(*node)));
        if let Some((cost, _)) =
            root.filter(|_| entered == 0 || whole.saturating_sub(entered) > entered / NOISE)
        {
            *cost += (whole - entered).max(1);
        }
        entries.retain(|&(cost, _)| cost > 0);
        entries.sort();
        entries.into_iter().map(|(cost, node)| Goal { node, call: None, cost: saturated(cost) }).collect()
    }

    fn serve(&mut self, goal: Goal) {
        // Weight that could not go on from the caller would be stranded there.
        let room = |call: usize| {
            let onward = self.tails.inflow_quotas[self.view.sites[call].node];
            self.tails.call_quotas[call].room(0).min(onward.room(0))
        };
        let mut wanted = goal.call.map_or(goal.cost, room);
        for slack in SLACKS {
            // A shortfall is worth no larger overdraft than itself.
            let negligible = part_of(goal.cost, slack.max(1), 2048);
            // A route that fills up may hide another, which the next search finds.
            while wanted > negligible
                && let gathered @ 1.. = self.gather(goal, wanted, slack)
            {
                wanted -= gathered;
            }
        }
    }

    /// Searches for the nearest tails by Dijkstra's method, and takes up to `wanted` of them. Gives how much.
    fn gather(&mut self, goal: Goal, wanted: u64, slack: u64) -> u64 {
        /// The least length of a call without room, where another has 1.
        const FULL_CALL: u64 = 16;
        self.search += 1;
        let mut gathered = 0;
        let mut nearest = BinaryHeap::from([Reverse((0u64, goal.node, None))]);
        while let Some(Reverse((distance, node, by))) = nearest.pop().filter(|_| self.steps_left > 0) {
            if self.reached[node].0 == self.search {
                continue;
            }
            self.reached[node] = (self.search, by);
            gathered += self.lead_up(node, goal, wanted - gathered, slack);
            if gathered == wanted {
                break;
            }
            let sites = self.view.own_sites.of(node);
            for &site in sites.iter().take(self.steps_left as usize) {
                // Only tails that hold a full call can pass it, so it is the longer the fewer do.
                let quota = self.tails.call_quotas[site];
                let rarity = ((wanted - gathered) / quota.stated).saturating_add(1);
                let length = if quota.room(slack) > 0 { 1 } else { FULL_CALL.saturating_mul(rarity) };
                let further = |callee| Reverse((distance.saturating_add(length), callee, Some(site)));
                nearest.extend(self.callee_within(site).map(further));
            }
            self.spend(sites.len() as u64);
        }
        gathered
    }

    fn spend(&mut self, steps: u64) {
        self.steps_left = self.steps_left.saturating_sub(steps);
    }

    /// Leads up to `wanted` of the tails at `start` to the goal, the way that the search came. Gives how much.
    fn lead_up(&mut self, start: Node, goal: Goal, wanted: u64, slack: u64) -> u64 {
        let view = self.view;
        let mut waiting = std::mem::take(&mut self.waiting[start]);
        if waiting.is_empty() {
            return 0;
        }
        let way_back =
            std::iter::successors(self.reached[start].1, |&call| self.reached[view.sites[call].node].1);
        let route = Vec::from_iter(way_back.chain(goal.call));
        // A caller that lacks this much does not recurse, as long as other tails can be found.
        let caller = goal.call.map(|call| view.sites[call].node);
        let shunned =
            caller.filter(|&caller| slack == 0 && self.tails.function_quota(caller).room(0) >= wanted);
        let mut taken = 0;
        for &first in &waiting {
            if taken == wanted || self.steps_left == 0 || self.leading_steps_left == 0 {
                break;
            }
            if goal.call.is_some() && *self.tails.known_call(first) == goal.call {
                self.spend(1);
                continue;
            }
            let length = self.tails.mark(first, start);
            let held_call = goal.call.filter(|&call| self.tails.marked_holds(call));
            *self.tails.known_call(first) = held_call;
            let rooms = route.iter().map(|&call| self.tails.room(call, slack));
            let weight = rooms.fold(self.tails.left(first).min(wanted - taken), u64::min);
            let is_held =
                held_call.is_some() || shunned.is_some_and(|caller| self.tails.marked_holds_function(caller));
            if weight == 0 || is_held {
                self.spend(length + route.len() as u64);
                continue;
            }
            taken += weight;
            let steps = length + STEPS_PER_TAIL * route.len() as u64;
            self.leading_steps_left = self.leading_steps_left.saturating_sub(steps);
            let tail = route.iter().fold(first, |tail, &call| self.tails.lengthen(tail, call, weight));
            match goal.call {
                Some(call) => self.waiting[view.sites[call].node].push(tail),
                None => self.join(goal.node, tail, weight),
            }
        }
        waiting.retain(|&tail| self.tails.left(tail) > 0);
        waiting.append(&mut self.waiting[start]);
        self.waiting[start] = waiting;
        taken
    }

    /// Makes some weight of a tail a part of `node` of the new graph.
    fn join(&mut self, node: Node, tail: usize, weight: u64) {
        self.tails.take(tail, weight);
        self.sites.push(CostlySite {
            node,
            frame: None,
            callee: Some(self.tails.node_of(tail)),
            cost: weight,
        });
    }

    /// Hands the tails that are left up a spanning tree of the costliest calls, which is rooted at the entries.
    fn hand_up_the_rest(&mut self, entries: &[Goal]) {
        let view = self.view;
        self.search += 1;
        let mut costliest = BinaryHeap::from_iter(entries.iter().map(|entry| (entry.cost, entry.node, None)));
        let mut order = Vec::new();
        while let Some((_, node, by)) = costliest.pop() {
            if self.reached[node].0 != self.search {
                self.reached[node] = (self.search, by);
                order.push(node);
                let call =
                    |&site: &usize| Some((view.sites[site].cost, self.callee_within(site)?, Some(site)));
                costliest.extend(view.own_sites.of(node).iter().filter_map(call));
            }
        }
        for &node in order.iter().rev() {
            // The tails become one, so that this takes a step for each and not for each of its frames.
            let call = self.reached[node].1;
            let joined = self.tails.add(None, 0);
            let mut weight = 0u64;
            for tail in std::mem::take(&mut self.waiting[node]) {
                if let left @ 1.. = self.tails.left(tail) {
                    self.join(call.map_or(node, |_| self.tails.node_of(joined)), tail, left);
                    weight = weight.saturating_add(left);
                }
            }
            if let Some(call) = call.filter(|_| weight > 0) {
                let tail = self.tails.add(Some((call, joined)), weight);
                self.waiting[view.sites[call].node].push(tail);
            }
        }
    }
}
