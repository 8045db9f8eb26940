//! The line that each sample was on. V8's tree has only the line on which each function starts.
//!
//! A trace lists the line of each sample. A `.cpuprofile` only counts a node's hits on each line, in `positionTicks`.
//!
//! V8 counts inlined code for the function that it was copied into, but with its own line, and does not say of which
//! script. A line above the start of the function is such code. It is used only if the profile shows that it is of
//! the same script; otherwise the sample stays on the function's first line.

use super::tree::{TreeStacks, V8Tree};
use crate::error::Result;
use crate::import::support::json::JsonImport;
use crate::import::support::{Forest, NodeId, cached};
use crate::model::{Frame, FrameId, Id, LineColumn, Source, Weight};
use crate::sys::hash::HashMap;

pub struct HotLines<'a, 'json> {
    tree: &'a V8Tree,
    stacks: &'a TreeStacks,
    forest: &'a mut Forest,
    import: &'a mut JsonImport<'json>,
    /// Sorted.
    calls: Vec<ScriptCall>,
    /// Whether all functions are of one script, apart from Node's own.
    has_one_script: bool,
    /// The stack for each place in the tree and position in its script.
    moved: HashMap<(usize, LineColumn), NodeId>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ScriptCall {
    /// The index of the caller's frame.
    caller: usize,
    callee_start: u64,
    is_in_same_script: bool,
}

impl<'a, 'json> HotLines<'a, 'json> {
    pub fn new(
        tree: &'a V8Tree,
        stacks: &'a TreeStacks,
        forest: &'a mut Forest,
        import: &'a mut JsonImport<'json>,
    ) -> Self {
        let starts = || {
            let nodes = tree.nodes().zip(&stacks.in_order);
            nodes.filter_map(|(node, &stack)| Some((node.frame, stack, tree.function(node)?.1)))
        };
        let scripts: HashMap<FrameId, &[u8]> =
            starts().map(|(frame, _, start)| (frame, start.file)).collect();
        let call = |(_, stack, start): (FrameId, NodeId, Source)| {
            let caller = forest.leaf(forest.parent(stack))?;
            let is_in_same_script = *scripts.get(&caller)? == start.file;
            Some(ScriptCall { caller: caller.index(), callee_start: start.line, is_in_same_script })
        };
        let mut calls: Vec<ScriptCall> = starts().filter_map(call).collect();
        calls.sort_unstable();
        let mut own_scripts = scripts.values().filter(|url| !url.starts_with(b"node:"));
        let first = own_scripts.next();
        let has_one_script = own_scripts.all(|url| Some(url) == first);
        Self { tree, stacks, forest, import, calls, has_one_script, moved: HashMap::default() }
    }

    /// Moves the stack of each sample to the line and column that are listed for it. `samples` are ids of nodes.
    pub fn move_to(
        &mut self,
        samples: &[i64],
        lines: &[u32],
        columns: &[u32],
        stacks: &mut [NodeId],
    ) -> Result<()> {
        for (sample, (&id, &line)) in samples.iter().zip(lines).enumerate() {
            if let Some(place) = self.stacks.place_of(id) {
                let column = columns.get(sample).copied().unwrap_or(0);
                stacks[sample] = self.stack_at(place, LineColumn { line, column })?;
            }
        }
        Ok(())
    }

    /// Deals each node's samples out to its lines, as many to each as it has ticks. The file does not say which
    /// sample was on which line, so each line gets its samples from all over the run, and none seems to be a phase.
    pub fn move_by_ticks(&mut self, samples: &[i64], stacks: &mut [NodeId]) -> Result<()> {
        let mut samples_of = vec![Vec::new(); self.stacks.in_order.len()];
        for (sample, place) in
            samples.iter().enumerate().filter_map(|(at, &id)| Some((at, self.stacks.place_of(id)?)))
        {
            if !self.tree.node(place).ticks.is_empty() {
                samples_of[place].push(sample);
            }
        }
        for (place, own) in samples_of.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
            let mut scattered = scattered(own.len()).map(|rank| own[rank]);
            for (stack, count) in self.split(place, own.len() as u64)? {
                scattered.by_ref().take(count as usize).for_each(|sample| stacks[sample] = stack);
            }
        }
        Ok(())
    }

    /// The stacks and counts of a profile that lists no samples.
    pub fn split_hits(&mut self) -> Result<Vec<(NodeId, Weight)>> {
        let mut hits = Vec::new();
        for (place, node) in self.tree.nodes().enumerate() {
            match node.hits.to_u64() {
                Some(count) => hits.extend(
                    self.split(place, count)?.into_iter().map(|(stack, count)| (stack, count.into())),
                ),
                None => hits.push((self.stacks.in_order[place], node.hits)),
            }
        }
        Ok(hits)
    }

    /// Splits `count` samples of a node among its lines. Those beyond its ticks stay on the function's first line.
    /// If there are fewer samples than ticks, each line gets its share.
    fn split(&mut self, place: usize, count: u64) -> Result<Vec<(NodeId, u64)>> {
        let lines = &self.tree.node(place).ticks;
        let all_ticks = lines.iter().map(|line| u64::from(line.ticks)).sum::<u64>().max(count).max(1);
        let mut parts = Vec::new();
        let (mut ticks_so_far, mut dealt) = (0, 0);
        for line in lines {
            ticks_so_far += u128::from(line.ticks);
            let due = (ticks_so_far * u128::from(count) / u128::from(all_ticks)) as u64;
            parts.push((self.stack_at(place, LineColumn { line: line.line, column: 0 })?, due - dealt));
            dealt = due;
        }
        parts.push((self.stacks.in_order[place], count - dealt));
        parts.retain(|&(_, count)| count > 0);
        Ok(parts)
    }

    /// The stack of a node, with its last frame at `position`.
    fn stack_at(&mut self, place: usize, position: LineColumn) -> Result<NodeId> {
        let node = self.tree.node(place);
        let stack = self.stacks.in_order[place];
        let Some((function, start)) = self.tree.function(node) else { return Ok(stack) };
        let line = u64::from(position.line);
        let tells_more = line > 0 && (line != start.line || position.column > 0);
        if !tells_more || line < start.line && !self.is_of_same_script(node.frame, line) {
            return Ok(stack);
        }
        cached(&mut self.moved, (place, position), || {
            let source =
                Source::new(start.file, line).at_column(position.column).in_function_at(start.position());
            let (sink, expansion) = self.import.sink_and_expansion();
            let frame = expansion.frame(sink, Frame { source: Some(source), ..Frame::named(function) })?;
            Ok(self.forest.push(self.forest.parent(stack), frame))
        })
    }

    /// Whether a line that was inlined into `caller` is of the caller's script. It is taken to be in the callee that
    /// starts nearest above it.
    fn is_of_same_script(&self, caller: FrameId, line: u64) -> bool {
        let end =
            self.calls.partition_point(|call| (call.caller, call.callee_start) <= (caller.index(), line));
        let nearest = self.calls[..end].last().filter(|call| call.caller == caller.index());
        nearest.map_or(self.has_one_script, |call| call.is_in_same_script)
    }
}

/// Each number below `count` once, in an order of which every stretch is spread over the whole range: the order of
/// their bits in reverse.
fn scattered(count: usize) -> impl Iterator<Item = usize> {
    let limit = count.next_power_of_two();
    let reversed = move |number: usize| number.reverse_bits().unbounded_shr(usize::BITS - limit.ilog2());
    (0..limit).map(reversed).filter(move |&number| number < count)
}
