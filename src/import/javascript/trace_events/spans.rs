//! From complete events, and pairs that begin and end, to spans.

use super::event::Time;
use super::sorter::{Sorter, Span};
use super::threads::Track;
use crate::error::Result;
use crate::model::{FrameId, Id};
use crate::sys::hash::HashMap;
use crate::wire::json::Reader;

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
    sorter: Sorter,
    /// By track.
    threads: Vec<ThreadState>,
    /// The earliest start, if that is negative, and else zero.
    origin: Time,
    /// Goes up for a complete event that encloses the previous one, and down for one that lies inside it. Its sign
    /// decides [`Paired::is_inner_first`].
    inner_first_votes: i64,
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
    latest: Option<Time>,
}

/// All spans of a trace.
pub struct Paired {
    pub sorter: Sorter,
    pub origin: Time,
    /// Whether the file writes a span when it ends, so that of two with the same times the first is the inner one.
    pub is_inner_first: bool,
    pub never_ended: u64,
    pub never_begun: u64,
}

impl Spans {
    /// Takes a complete event. A negative duration means that it had not ended when the trace did.
    #[inline]
    pub fn complete(
        &mut self,
        json: &mut Reader,
        track: Track,
        frame: FrameId,
        start: Time,
        duration: Time,
    ) -> Result<()> {
        let end = start + duration.max(0);
        let thread = self.thread(track, start, end);
        if duration < 0 {
            return json
                .text
                .hold(&mut thread.unpaired, Edge { time: start, frame: Some(frame), begins: true });
        }
        if let Some((last_start, last_end)) = thread.last_complete.replace((start, end)) {
            let encloses = start <= last_start && last_end <= end;
            let is_enclosed = last_start <= start && end <= last_end;
            // An empty span at the edge of its neighbour says nothing.
            if start < end && last_start < last_end {
                self.inner_first_votes += i64::from(encloses) - i64::from(is_enclosed);
            }
        }
        push(&mut self.sorter, track, Edge { time: start, frame: Some(frame), begins: true }, end, 0)
    }

    #[inline]
    pub fn edge(&mut self, json: &mut Reader, track: Track, edge: Edge) -> Result<()> {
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
            Some(begin) => push(&mut self.sorter, track, begin, edge.time, depth),
            None => {
                thread.is_disordered = depth > 0;
                thread.unpaired.append(&mut thread.open);
                json.text.hold(&mut thread.unpaired, edge)
            }
        }
    }

    #[inline]
    fn thread(&mut self, track: Track, start: Time, end: Time) -> &mut ThreadState {
        self.origin = self.origin.min(start);
        if self.threads.len() <= track.index() {
            self.threads.resize_with(track.index() + 1, ThreadState::default);
        }
        let thread = &mut self.threads[track.index()];
        thread.latest = thread.latest.max(Some(end));
        thread
    }

    /// Pairs the edges that are left. A span that never ends lasts until the last event of its thread.
    pub fn finish(self) -> Result<Paired> {
        let mut paired = Paired {
            sorter: self.sorter,
            origin: self.origin,
            is_inner_first: self.inner_first_votes > 0,
            never_ended: 0,
            never_begun: 0,
        };
        for (index, mut thread) in self.threads.into_iter().enumerate() {
            thread.unpaired.append(&mut thread.open);
            thread.unpaired.sort_by_key(|edge| edge.time);
            paired.pair_by_time(Track::from_index(index), &thread.unpaired, thread.latest.unwrap_or(0))?;
        }
        Ok(paired)
    }
}

impl Paired {
    /// An end closes the innermost span of its name or, if there is none, the innermost of all.
    fn pair_by_time(&mut self, track: Track, edges: &[Edge], latest: Time) -> Result<()> {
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
                Some((index, begin)) => push(&mut self.sorter, track, begin, edge.time, index + 1)?,
                None => self.never_begun += 1,
            }
        }
        for (index, begin) in
            begins.into_iter().enumerate().filter_map(|(index, begin)| Some((index, begin?)))
        {
            self.never_ended += 1;
            push(&mut self.sorter, track, begin, latest, index + 1)?;
        }
        Ok(())
    }
}

/// Adds the span from `begin` to `end`, unless it is empty. `depth` is [`Span::depth`].
#[inline]
fn push(sorter: &mut Sorter, track: Track, begin: Edge, end: Time, depth: usize) -> Result<()> {
    let Some(frame) = begin.frame.filter(|_| begin.time < end) else { return Ok(()) };
    sorter.push(Span {
        start: begin.time,
        end,
        depth: depth as u64,
        track: track.index() as u32,
        frame: frame.index() as u32,
    })
}
