//! A CPU profile: a call tree, and the node and time of each sample.

use super::hot_lines::HotLines;
use super::tree::{Gaps, NodeLayout, TreeStacks, V8Tree, read_members};
use crate::error::Result;
use crate::folded::UNKNOWN;
use crate::import::support::json::{JsonImport, ReadDecimals};
use crate::import::support::{Forest, ForestSamples, NANOSECONDS_PER_MICROSECOND, NodeId, nanoseconds};
use crate::model::{Columns, Facts, Frame, SampleSink, ThreadId, Weight};
use crate::sys::text;
use crate::wire::json::JsonReader;

/// All times are microseconds.
#[derive(Default)]
pub struct CpuProfile {
    pub tree: V8Tree,
    start: Option<Weight>,
    end: Option<Weight>,
    samples: Vec<i64>,
    pub deltas: Deltas,
    /// In a trace, the line and the column of each sample; 0 where it is not known. Either may end early.
    pub lines: Vec<u32>,
    pub columns: Vec<u32>,
    /// The older form has timestamps in place of deltas.
    timestamps: Vec<Weight>,
    /// Whether the nodes are nested under `head`. `start` and `end` are then in seconds.
    is_older_form: bool,
}

/// How a profile's samples join those of a file.
#[derive(Clone, Copy)]
pub struct ProfilePart {
    pub thread: Option<ThreadId>,
    pub gaps: Gaps,
    pub with_durations: bool,
    /// The time up to which another profile covers the thread.
    pub after: Option<Weight>,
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
    pub fn read(&mut self, json: &mut JsonReader, sink: &mut dyn SampleSink) -> Result<()> {
        read_members(json, |json, key| {
            match key {
                b"nodes" => json.items(|json| self.tree.read(json, sink, NodeLayout::Listed))?,
                b"head" => {
                    self.is_older_form = true;
                    self.tree.read(json, sink, NodeLayout::Nested)?;
                }
                b"samples" => self.samples = json.list(JsonReader::integer)?,
                b"timeDeltas" => self.deltas = Deltas::read(json)?,
                b"timestamps" => self.timestamps = json.list(JsonReader::weight)?,
                b"startTime" => self.start = json.optional(JsonReader::weight)?,
                b"endTime" => self.end = json.optional(JsonReader::weight)?,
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
            for (all, more) in [(&mut whole.lines, chunk.lines), (&mut whole.columns, chunk.columns)] {
                if !more.is_empty() {
                    all.resize(whole.samples.len(), 0);
                    all.extend(more.iter().take(chunk.samples.len()));
                }
            }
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

    /// When sampling started, if the profile tells that on the clock of its samples.
    pub fn start(&self) -> Option<Weight> {
        self.timestamps.iter().min().copied().or(self.start.filter(|_| !self.is_older_form))
    }

    pub fn has_durations(&self) -> Result<bool> {
        let has_timestamps = (1..=self.timestamps.len()).contains(&self.samples.len());
        Ok(self.deltas.len() > 0 || has_timestamps || self.duration()? != Weight::ZERO)
    }

    /// Adds the samples, with their count as the first weight and their duration as the second. Gives the time of
    /// the last, if they have times.
    pub fn add_to<const N: usize>(
        &self,
        import: &mut JsonImport,
        out: &mut ForestSamples<N>,
        part: ProfilePart,
    ) -> Result<Option<Weight>> {
        let stacks = self.tree.add_to(&mut out.forest, &import.json, part.gaps)?;
        let mut nodes = self.sampled_nodes(import, &mut out.forest, &stacks, part.gaps)?;
        let mut counts = Vec::new();
        if import.sink.needs().has(Facts::SOURCE) {
            let mut hot_lines = HotLines::new(&self.tree, &stacks, &mut out.forest, import);
            if self.samples.is_empty() {
                (nodes, counts) = hot_lines.split_hits()?.into_iter().unzip();
            } else if self.lines.is_empty() {
                hot_lines.move_by_ticks(&self.samples, &mut nodes)?;
            } else {
                hot_lines.move_to(&self.samples, &self.lines, &self.columns, &mut nodes)?;
            }
        } else if self.samples.is_empty() {
            let hits = stacks.in_order.iter().copied().zip(self.tree.nodes().map(|node| node.hits));
            (nodes, counts) = hits.filter(|&(_, hits)| hits != Weight::ZERO).unzip();
        }
        let mut add = |node, time, count, duration| {
            let mut weights = [Weight::ZERO; N];
            weights[0] = count;
            weights[1] = if part.with_durations { duration } else { Weight::ZERO };
            out.add(node, part.thread, time, weights)
        };
        if let Some((start, times)) = self.times(&import.json)? {
            // A sample lasts from the one before it in time, and the first from the start. Its time is
            // where it starts, as with spans.
            let mut latest = part.after.map_or(start, |after| after.max(start));
            times.each_in_order(start, |sample, time| {
                if Some(time) <= part.after {
                    return Ok(());
                }
                let duration = time.max(latest).minus(latest);
                latest = latest.max(time);
                add(
                    nodes[sample],
                    Some(nanoseconds(time.minus(duration), NANOSECONDS_PER_MICROSECOND)),
                    Weight::ONE,
                    duration,
                )
            })?;
            return Ok(Some(latest));
        }
        counts.resize(nodes.len(), Weight::ONE);
        let mut shares = counts.clone();
        Weight::apportion(self.duration()?, &mut shares);
        for ((node, count), share) in nodes.into_iter().zip(counts).zip(shares) {
            add(node, None, count, share)?;
        }
        Ok(None)
    }

    /// The stack of each listed sample.
    fn sampled_nodes(
        &self,
        import: &mut JsonImport,
        forest: &mut Forest,
        stacks: &TreeStacks,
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
            import.tolerance.note(format_args!(
                "the stack of {} is missing, and shows as [unknown]",
                text::count(lost, "sample")
            ));
        }
        Ok(nodes)
    }

    /// When sampling started, and when each sample was taken. `None` unless every sample has a time.
    fn times(&self, json: &JsonReader) -> Result<Option<(Weight, Times<'_>)>> {
        let count = self.samples.len();
        if self.deltas.len() == 0 {
            // With an entry to spare, each sample lasts from its timestamp to the next.
            let first = usize::from(self.timestamps.len() > count);
            let times = self.timestamps.get(first..first + count).filter(|times| !times.is_empty());
            let start = self.timestamps.iter().min();
            return Ok(start.copied().zip(times.map(Times::Stamps)));
        }
        if self.deltas.len() != count {
            let cause =
                format!("\"samples\" has {count} entries, but \"timeDeltas\" has {}", self.deltas.len());
            return Err(json.text.misfit(cause));
        }
        let start = self.start.filter(|_| !self.is_older_form).unwrap_or(Weight::ZERO);
        Ok(Some((start, Times::Deltas(&self.deltas))))
    }

    /// From start to end; zero if the profile does not tell.
    pub fn duration(&self) -> Result<Weight> {
        let duration =
            self.start.zip(self.end).map_or(Weight::ZERO, |(start, end)| end.max(start).minus(start));
        duration.times(Weight::from(if self.is_older_form { 1_000_000 } else { 1 }))
    }
}

/// The time from each sample's predecessor to it. It is negative where samples were logged out of order.
#[derive(Default)]
pub struct Deltas {
    /// V8 writes small whole numbers. [`Deltas::UNUSUAL`] stands for the next of `unusual`.
    usual: Vec<i32>,
    unusual: Vec<Weight>,
}

impl Deltas {
    const UNUSUAL: i32 = i32::MIN;

    pub fn with_capacity(count: usize) -> Self {
        Self { usual: Vec::with_capacity(count), unusual: Vec::new() }
    }

    /// Reads the value of `timeDeltas`.
    pub fn read(json: &mut JsonReader) -> Result<Self> {
        let mut unusual = Vec::new();
        let usual = json.list(|json| {
            let delta = json.number("a number", Weight::parse)?;
            match delta.to_i128().and_then(|whole| i32::try_from(whole).ok()) {
                Some(whole) if whole != Self::UNUSUAL => Ok(whole),
                _ => json.text.hold(&mut unusual, delta).map(|()| Self::UNUSUAL),
            }
        })?;
        Ok(Self { usual, unusual })
    }

    pub fn append(&mut self, later: Self) {
        self.usual.extend(later.usual);
        self.unusual.extend(later.unusual);
    }

    pub fn len(&self) -> usize {
        self.usual.len()
    }

    fn iter(&self) -> impl Iterator<Item = Weight> + Clone {
        let mut unusual = self.unusual.iter().copied();
        self.usual.iter().map(move |&delta| match delta {
            Self::UNUSUAL => unusual.next().unwrap_or_default(),
            whole => Weight::signed(whole.into()),
        })
    }
}

/// One for each sample.
pub enum Times<'a> {
    Stamps(&'a [Weight]),
    Deltas(&'a Deltas),
}

impl Times<'_> {
    /// Calls `each` with every sample's index in the file and its time, earliest first. Deltas count from `start`.
    pub fn each_in_order(&self, start: Weight, each: impl FnMut(usize, Weight) -> Result<()>) -> Result<()> {
        let advance = |now: &mut Weight, delta| {
            *now += delta;
            Some(*now)
        };
        match self {
            Self::Stamps(stamps) => in_order(stamps.iter().copied(), each),
            Self::Deltas(deltas) => in_order(deltas.iter().scan(start, advance), each),
        }
    }
}

/// One of the times that [`in_order`] sorts.
struct Stamp {
    index: usize,
    time: Weight,
    /// Whether a later time comes before it in the file.
    is_late: bool,
}

/// Calls `each` with the index and the value of all `times`, as a stable sort would order them. Few come late, so
/// only those are held and sorted.
fn in_order(
    times: impl Iterator<Item = Weight> + Clone,
    mut each: impl FnMut(usize, Weight) -> Result<()>,
) -> Result<()> {
    let entries = times.enumerate().scan(None, |latest, (index, time)| {
        *latest = Some(time).max(*latest);
        Some(Stamp { index, time, is_late: Some(time) < *latest })
    });
    let mut late: Vec<Stamp> = entries.clone().filter(|entry| entry.is_late).collect();
    late.sort_by_key(|entry| entry.time);
    let mut late = late.into_iter().peekable();
    for entry in entries.filter(|entry| !entry.is_late) {
        while let Some(earlier) = late.next_if(|other| other.time < entry.time) {
            each(earlier.index, earlier.time)?;
        }
        each(entry.index, entry.time)?;
    }
    Ok(())
}
