//! A CPU profile: a call tree, and the node and time of each sample.

use super::clock::{Clock, Deltas, Tick, Times};
use super::envelope::read_members;
use super::tree::{Gaps, Stacks, Tree};
use crate::error::Result;
use crate::folded::UNKNOWN;
use crate::import::support::forest::{Forest, NodeId, NodeOnThread, NodeSamples};
use crate::import::support::json::{JsonImport, ReadDecimals};
use crate::import::support::time_order::{NANOSECONDS_PER_MICROSECOND, nanoseconds};
use crate::model::{Columns, Frame, SampleSink, ThreadId, Weight};
use crate::sys::text;
use crate::wire::json::Reader;

/// All times are microseconds.
#[derive(Default)]
pub struct CpuProfile {
    pub tree: Tree,
    start: Option<Weight>,
    end: Option<Weight>,
    samples: Vec<i64>,
    pub deltas: Deltas,
    /// The older form has timestamps in place of deltas.
    timestamps: Vec<Weight>,
    /// Whether the nodes are nested under `head`. `start` and `end` are then in seconds.
    is_older_form: bool,
}

impl CpuProfile {
    /// A column for the count of samples and, if `has_durations`, one for their time.
    pub fn columns(has_durations: bool) -> Columns {
        if has_durations {
            Columns::named([(Columns::SAMPLES, "count"), ("time", "microseconds")])
        } else {
            Columns::samples()
        }
    }

    /// Reads a profile, or a chunk of one.
    pub fn read(&mut self, json: &mut Reader, sink: &mut dyn SampleSink) -> Result<()> {
        read_members(json, |json, key| {
            match key {
                b"nodes" => self.tree.read_listed(json, sink)?,
                b"head" => {
                    self.is_older_form = true;
                    self.tree.read_nested(json, sink)?;
                }
                b"samples" => self.samples = json.list(Reader::integer)?,
                b"timeDeltas" => self.deltas = Deltas::read(json)?,
                b"timestamps" => self.timestamps = json.list(Reader::weight)?,
                b"startTime" => self.start = json.optional(Reader::weight)?,
                b"endTime" => self.end = json.optional(Reader::weight)?,
                _ => json.skip()?,
            }
            Ok(())
        })
    }

    /// Joins the chunks of a profile in a trace, which started at `start` unless that is lost.
    pub fn from_chunks(start: Option<Weight>, chunks: Vec<Self>) -> Self {
        let count = chunks.iter().map(|chunk| chunk.samples.len()).sum();
        let mut whole = Self {
            start,
            samples: Vec::with_capacity(count),
            deltas: Deltas::with_capacity(count),
            ..Self::default()
        };
        for chunk in chunks {
            whole.tree.append(chunk.tree);
            whole.samples.extend(chunk.samples);
            whole.deltas.append(chunk.deltas);
            whole.timestamps.extend(chunk.timestamps);
            whole.is_older_form |= chunk.is_older_form;
            whole.start = whole.start.or(chunk.start);
            whole.end = chunk.end.or(whole.end);
        }
        whole
    }

    /// Whether it has samples, listed or as counts of hits.
    pub fn has_samples(&self) -> bool {
        !self.samples.is_empty() || self.tree.nodes().any(|node| node.hits != Weight::ZERO)
    }

    /// Adds the samples, each with its count and duration. False if the profile gives no durations.
    pub fn add_to(
        &self,
        import: &mut JsonImport,
        forest: &mut Forest,
        out: &mut NodeSamples<2>,
        thread: Option<ThreadId>,
        gaps: Gaps,
    ) -> Result<bool> {
        let stacks = self.tree.add_to(forest, &import.json, gaps)?;
        let mut add = |node, time, weights| out.add_node(NodeOnThread { node, thread }, time, weights);
        let mut nodes = self.sampled_nodes(import, forest, &stacks, gaps)?;
        if let Some(clock) = self.clock(&import.json)? {
            clock.each_in_order(|Tick { sample, time, duration }| {
                add(
                    nodes[sample],
                    Some(nanoseconds(time, NANOSECONDS_PER_MICROSECOND)),
                    [Weight::ONE, duration],
                )
            })?;
            return Ok(true);
        }
        let mut counts = vec![Weight::ONE; nodes.len()];
        if nodes.is_empty() {
            let hits = stacks.in_order.iter().copied().zip(self.tree.nodes().map(|node| node.hits));
            (nodes, counts) = hits.filter(|&(_, hits)| hits != Weight::ZERO).unzip();
        }
        let duration = self.duration()?;
        let mut shares = counts.clone();
        Weight::apportion(duration, &mut shares);
        for ((node, count), share) in nodes.into_iter().zip(counts).zip(shares) {
            add(node, None, [count, share])?;
        }
        Ok(duration != Weight::ZERO)
    }

    /// The stack of each listed sample.
    fn sampled_nodes(
        &self,
        import: &mut JsonImport,
        forest: &mut Forest,
        stacks: &Stacks,
        gaps: Gaps,
    ) -> Result<Vec<NodeId>> {
        let mut nodes = Vec::with_capacity(self.samples.len());
        let mut lost = 0;
        for (index, &id) in self.samples.iter().enumerate() {
            nodes.push(match stacks.by_id(id) {
                Some(node) => node,
                None if gaps == Gaps::Allow => {
                    lost += 1;
                    forest.child(NodeId::EMPTY, import.sink.frame(Frame::named(UNKNOWN)))
                }
                None => {
                    let cause = format_args!("the sample at index {index} has the id {id}, which is no node");
                    return Err(import.json.text.misfit(cause));
                }
            });
        }
        if lost > 0 {
            import.note(format_args!(
                "the stack of {} is missing, and shows as [unknown]",
                text::count(lost, "sample")
            ));
        }
        Ok(nodes)
    }

    /// `None` unless every sample has a time.
    fn clock(&self, json: &Reader) -> Result<Option<Clock<'_>>> {
        let count = self.samples.len();
        if self.deltas.len() == 0 {
            // With an entry to spare, each sample lasts from its timestamp to the next.
            let first = usize::from(self.timestamps.len() > count);
            let times = self.timestamps.get(first..first + count).filter(|times| !times.is_empty());
            let start = self.timestamps.iter().min();
            return Ok(start.zip(times).map(|(&start, times)| Clock { start, times: Times::Stamps(times) }));
        }
        if self.deltas.len() != count {
            let cause =
                format!("\"samples\" has {count} entries, but \"timeDeltas\" has {}", self.deltas.len());
            return Err(json.text.misfit(cause));
        }
        let start = self.start.filter(|_| !self.is_older_form).unwrap_or(Weight::ZERO);
        Ok(Some(Clock { start, times: Times::Deltas(&self.deltas) }))
    }

    /// From start to end; zero if the profile does not tell.
    fn duration(&self) -> Result<Weight> {
        let duration =
            self.start.zip(self.end).map_or(Weight::ZERO, |(start, end)| end.max(start).minus(start));
        duration.times(Weight::from(if self.is_older_form { 1_000_000 } else { 1 }))
    }
}
