//! From complete events, and pairs that begin and end, to spans and their self times.

use super::event::{Time, TrackId};
use super::sorter::{Sorter, Span};
use crate::error::Result;
use crate::import::support::{ForestSamples, SelfTime};
use crate::io::Tolerance;
use crate::model::{FrameId, Id, ThreadId, Weight};
use crate::sys::hash::HashMap;
use crate::sys::text;
use crate::wire::json::JsonReader;

/// An event that begins or ends a span.
#[derive(Clone, Copy)]
pub struct Edge {
    pub time: Time,
    /// An end need not name its span.
    pub frame: Option<FrameId>,
    pub begins: bool,
}

#[derive(Default)]
pub struct Spans {
    paired: Paired,
    /// By track.
    threads: Vec<ThreadState>,
    /// Goes up for a complete event that encloses the previous one, and down for one that lies inside it. Its sign
    /// decides [`Paired::is_inner_first`].
    inner_first_votes: i64,
    earliest: Option<Time>,
}

#[derive(Default)]
struct ThreadState {
    /// The beginnings that wait for their ends, outermost first.
    open: Vec<Edge>,
    /// The edges that could not be paired as they came. They are paired at the end, by time.
    unpaired: Vec<Edge>,
    /// Whether an end has failed to match the innermost open span. All later edges then go to `unpaired`.
    is_disordered: bool,
    /// The start and end of the previous complete event.
    last_complete: Option<(Time, Time)>,
    /// When the span of [`Spans::adjacent_edge`] began.
    adjacent_start: Option<Time>,
    latest: Option<Time>,
}

/// The spans of a trace that have both their times.
#[derive(Default)]
pub struct Paired {
    pub sorter: Sorter,
    /// The earliest start, if that is negative, and else zero.
    pub origin: Time,
    /// The latest end, if that is positive, and else zero.
    pub end: Time,
    /// Whether the file writes a span when it ends, so that of two with the same times the first is the inner one.
    pub is_inner_first: bool,
    never_ended: u64,
    never_begun: u64,
}

impl Spans {
    /// The time of the first event, unless there has been none.
    pub fn earliest(&self) -> Option<Time> {
        self.earliest
    }

    /// Takes a complete event. A negative duration means that it had not ended when the trace did.
    #[inline]
    pub fn complete(
        &mut self,
        json: &mut JsonReader,
        track: TrackId,
        frame: FrameId,
        start: Time,
        duration: Time,
    ) -> Result<()> {
        let begin = Edge { time: start, frame: Some(frame), begins: true };
        let end = start + duration.max(0);
        let thread = self.thread(track, start, end);
        if duration < 0 {
            return json.text.hold(&mut thread.unpaired, begin);
        }
        if let Some((last_start, last_end)) = thread.last_complete.replace((start, end)) {
            let encloses = start <= last_start && last_end <= end;
            let is_enclosed = last_start <= start && end <= last_end;
            // An empty span at the edge of its neighbour says nothing.
            if start < end && last_start < last_end {
                self.inner_first_votes += i64::from(encloses) - i64::from(is_enclosed);
            }
        }
        self.paired.push(track, begin, end, 0)
    }

    /// Takes one of two events that are written together, when their span ends, as a complete event would be.
    pub fn adjacent_edge(
        &mut self,
        json: &mut JsonReader,
        track: TrackId,
        frame: FrameId,
        time: Time,
        begins: bool,
    ) -> Result<()> {
        let adjacent_start = &mut self.thread(track, time, time).adjacent_start;
        match std::mem::replace(adjacent_start, begins.then_some(time)) {
            Some(start) if !begins => self.complete(json, track, frame, start, (time - start).max(0)),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn edge(&mut self, json: &mut JsonReader, track: TrackId, edge: Edge) -> Result<()> {
        let thread = self.thread(track, edge.time, edge.time);
        if thread.is_disordered {
            return json.text.hold(&mut thread.unpaired, edge);
        }
        if edge.begins {
            return json.text.hold(&mut thread.open, edge);
        }
        let depth = thread.open.len();
        let is_ended =
            |begin: &mut Edge| begin.time <= edge.time && (edge.frame.is_none() || edge.frame == begin.frame);
        match thread.open.pop_if(is_ended) {
            Some(begin) => self.paired.push(track, begin, edge.time, depth),
            None => {
                thread.is_disordered = depth > 0;
                thread.unpaired.append(&mut thread.open);
                json.text.hold(&mut thread.unpaired, edge)
            }
        }
    }

    #[inline]
    fn thread(&mut self, track: TrackId, start: Time, end: Time) -> &mut ThreadState {
        self.earliest = Some(self.earliest.map_or(start, |earliest| earliest.min(start)));
        if self.threads.len() <= track.index() {
            self.threads.resize_with(track.index() + 1, ThreadState::default);
        }
        let thread = &mut self.threads[track.index()];
        thread.latest = thread.latest.max(Some(end));
        thread
    }

    /// Pairs the edges that are left. A span that never ends lasts until the last event of its thread.
    pub fn finish(self, tolerance: &Tolerance) -> Result<Paired> {
        let origin = self.earliest.unwrap_or(0).min(0);
        let mut paired = Paired { origin, is_inner_first: self.inner_first_votes > 0, ..self.paired };
        for (index, mut thread) in self.threads.into_iter().enumerate() {
            thread.unpaired.append(&mut thread.open);
            thread.unpaired.sort_by_key(|edge| edge.time);
            paired.pair_by_time(TrackId::from_index(index), &thread.unpaired, thread.latest.unwrap_or(0))?;
        }
        if paired.never_ended > 0 {
            let spans = text::count(paired.never_ended, "span");
            tolerance.note(format_args!(
                "found no end of {spans}; such a span lasts until the last event of its thread"
            ));
        }
        if paired.never_begun > 0 {
            let spans = text::count(paired.never_begun, "span");
            tolerance.note(format_args!("left out {spans} whose beginning is not in the trace"));
        }
        Ok(paired)
    }
}

impl Paired {
    /// Adds the span from `begin` to `end`, unless it is empty. `depth` is [`Span::depth`].
    #[inline]
    fn push(&mut self, track: TrackId, begin: Edge, end: Time, depth: usize) -> Result<()> {
        let Some(frame) = begin.frame.filter(|_| begin.time < end) else { return Ok(()) };
        self.end = self.end.max(end);
        self.sorter.push(Span {
            start: begin.time,
            end,
            depth: depth as u64,
            track: track.index() as u32,
            frame: frame.index() as u32,
        })
    }

    /// An end closes the innermost span of its name or, if there is none, the innermost of all.
    fn pair_by_time(&mut self, track: TrackId, edges: &[Edge], latest: Time) -> Result<()> {
        // A beginning is taken out of `begins` when it ends, but its index may stay in `open` or `open_by_frame`.
        let mut begins: Vec<Option<Edge>> = Vec::new();
        let mut open = Vec::new();
        let mut open_by_frame: HashMap<Option<FrameId>, Vec<usize>> = HashMap::default();
        for &edge in edges {
            let of_frame = open_by_frame.entry(edge.frame).or_default();
            if edge.begins {
                of_frame.push(begins.len());
                open.push(begins.len());
                begins.push(Some(edge));
                continue;
            }
            let mut take_innermost = |indexes: &mut Vec<usize>| {
                std::iter::from_fn(|| indexes.pop()).find_map(|index| Some((index, begins[index].take()?)))
            };
            match take_innermost(of_frame).or_else(|| take_innermost(&mut open)) {
                Some((index, begin)) => self.push(track, begin, edge.time, index + 1)?,
                None => self.never_begun += 1,
            }
        }
        for (index, begin) in
            begins.into_iter().enumerate().filter_map(|(index, begin)| Some((index, begin?)))
        {
            self.never_ended += 1;
            self.push(track, begin, latest, index + 1)?;
        }
        Ok(())
    }
}

/// Nests each thread's spans by time, and gives every instant to the innermost one.
///
/// Adds a sample for each stretch of self time, with its nanoseconds in `column`. `threads` has the sink's id of each
/// track.
pub fn add_self_times<const N: usize>(
    spans: Paired,
    threads: &[ThreadId],
    samples: &mut ForestSamples<N>,
    column: usize,
) -> Result<()> {
    let Paired { sorter, origin, is_inner_first, .. } = spans;
    let clock = SelfTime::new(Time::MIN);
    let mut nesting = Nesting { threads, samples, column, origin, track: 0, clock, ends: Vec::new() };
    // Spans of one rank that have yet to be opened, in the file's order.
    let mut alike: Vec<Span> = Vec::new();
    let mut open_all = |alike: &mut Vec<Span>| {
        if is_inner_first {
            alike.reverse();
        }
        alike.drain(..).try_for_each(|span| nesting.open(span))
    };
    sorter.drain(|span| {
        if alike.last().is_some_and(|last| last.rank() != span.rank()) {
            open_all(&mut alike)?;
        }
        alike.push(span);
        Ok(())
    })?;
    open_all(&mut alike)?;
    nesting.close_until(Time::MAX)
}

struct Nesting<'a, const N: usize> {
    threads: &'a [ThreadId],
    samples: &'a mut ForestSamples<N>,
    column: usize,
    origin: Time,
    track: u32,
    clock: SelfTime<Time>,
    /// When each open span ends, outermost first.
    ends: Vec<Time>,
}

impl<const N: usize> Nesting<'_, N> {
    fn open(&mut self, span: Span) -> Result<()> {
        if span.track != self.track {
            self.close_until(Time::MAX)?;
            self.track = span.track;
            self.clock = SelfTime::new(Time::MIN);
        }
        self.close_until(span.start)?;
        self.advance(span.start)?;
        // Rounded times make spans overlap. One that lies mostly inside another is its child, and keeps it open.
        // One that lies mostly after it is its successor, and cuts it short. Either way no instant counts twice.
        while self
            .ends
            .pop_if(|&mut end| span.end.saturating_sub(end) > end.saturating_sub(span.start))
            .is_some()
        {
            self.clock.close_innermost(&self.samples.forest);
        }
        self.clock.open(&mut self.samples.forest, FrameId::from_index(span.frame as usize));
        self.ends.push(span.end);
        Ok(())
    }

    fn close_until(&mut self, time: Time) -> Result<()> {
        while let Some(end) = self.ends.pop_if(|&mut end| end <= time) {
            self.advance(end)?;
            self.clock.close_innermost(&self.samples.forest);
        }
        Ok(())
    }

    #[inline]
    fn advance(&mut self, time: Time) -> Result<()> {
        let Some(slice) = self.clock.advance(&self.samples.forest, time) else { return Ok(()) };
        let thread = Some(self.threads[self.track as usize]);
        let mut weights = [Weight::ZERO; N];
        weights[self.column] = slice.end.abs_diff(slice.start).into();
        self.samples.add(slice.stack, thread, Some(slice.start.abs_diff(self.origin)), weights)
    }
}
