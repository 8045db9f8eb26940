//! Nests each thread's spans by time, and gives every instant to the innermost one.

use super::event::Time;
use super::sorter::Span;
use super::spans::Paired;
use crate::error::Result;
use crate::import::support::forest::{Forest, NodeOnThread, NodeSamples};
use crate::import::support::self_time::SelfTime;
use crate::model::{FrameId, Id, ThreadId, Weight};

/// Adds a sample, in nanoseconds, for each stretch of self time. `threads` has the sink's id of each track.
pub fn add_self_times(
    spans: Paired,
    threads: &[ThreadId],
    forest: &mut Forest,
    samples: &mut NodeSamples<1>,
) -> Result<()> {
    let mut nesting = Nesting {
        threads,
        forest,
        samples,
        origin: spans.origin,
        is_inner_first: spans.is_inner_first,
        track: 0,
        clock: SelfTime::new(Time::MIN),
        ends: Vec::new(),
        alike: Vec::new(),
    };
    spans.sorter.drain(|span| nesting.take(span))?;
    nesting.open_alike()?;
    nesting.close_until(Time::MAX)
}

struct Nesting<'a> {
    threads: &'a [ThreadId],
    forest: &'a mut Forest,
    samples: &'a mut NodeSamples<1>,
    origin: Time,
    is_inner_first: bool,
    track: u32,
    clock: SelfTime<Time>,
    /// When each open span ends, outermost first.
    ends: Vec<Time>,
    /// Spans of one rank that have yet to be opened, in the file's order.
    alike: Vec<Span>,
}

impl Nesting<'_> {
    #[inline]
    fn take(&mut self, span: Span) -> Result<()> {
        if self.alike.last().is_some_and(|last| last.rank() != span.rank()) {
            self.open_alike()?;
        }
        self.alike.push(span);
        Ok(())
    }

    fn open_alike(&mut self) -> Result<()> {
        if !self.is_inner_first {
            self.alike.reverse();
        }
        while let Some(span) = self.alike.pop() {
            self.open(span)?;
        }
        Ok(())
    }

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
            self.clock.close_innermost(self.forest);
        }
        self.clock.open(self.forest, FrameId::from_index(span.frame as usize));
        self.ends.push(span.end);
        Ok(())
    }

    fn close_until(&mut self, time: Time) -> Result<()> {
        while let Some(end) = self.ends.pop_if(|&mut end| end <= time) {
            self.advance(end)?;
            self.clock.close_innermost(self.forest);
        }
        Ok(())
    }

    #[inline]
    fn advance(&mut self, time: Time) -> Result<()> {
        let Some(slice) = self.clock.advance(self.forest, time) else { return Ok(()) };
        let key = NodeOnThread { node: slice.stack, thread: Some(self.threads[self.track as usize]) };
        self.samples.add_node(
            key,
            Some(slice.start.abs_diff(self.origin)),
            [Weight::from(slice.end.abs_diff(slice.start))],
        )
    }
}
