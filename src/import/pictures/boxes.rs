//! From the boxes of a flame graph back to stacks.
//!
//! A box's caller is the box on the level before whose span holds its own. A stack weighs what its last box's callees
//! leave of that box, so the weight of boxes that were too narrow to be drawn stays in their callers.

use std::ops::Range;

use super::direction::{self, DrawnCall};
use crate::error::{Error, Result};
use crate::folded::{Spelling, thread_of_stack};
use crate::import::support::{ExpansionLimit, ThreadCache, cached};
use crate::io::Tolerance;
use crate::model::{Columns, Facts, Frame, FrameId, FrameKind, Interner, Sample, SampleSink, Weight};
use crate::sys::hash::HashMap;

/// The frame for weight that lies in no box but the one for the whole profile.
const BELOW_THRESHOLD: &[u8] = b"[below threshold]";

/// From this share of the total on, weight that was left out gets a warning.
const MUCH: f64 = 0.01;

#[derive(Clone, Copy, Default)]
pub struct FlameBox {
    /// 0 for the box of the whole profile.
    pub level: usize,
    /// In any unit of length. A weight is a decimal, so edges that were printed alike are equal.
    pub left: Weight,
    pub right: Weight,
    /// With that of its callees.
    pub weight: Weight,
    pub frame: DrawnFrame,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct DrawnFrame {
    /// In [`Picture::names`].
    pub name: u32,
    pub kind: FrameKind,
    pub inlined: bool,
}

#[derive(Default)]
pub struct Picture {
    pub boxes: Vec<FlameBox>,
    pub names: Interner<u8>,
    pub columns: Columns,
    /// How far a box may stick out of its caller, because their edges were rounded apart.
    pub slack: Weight,
    /// Whether widths were rounded by themselves, so that even two edges at one place may differ by the slack.
    pub has_rounded_widths: bool,
    /// Whether the weights were rounded one by one, so that callees may outweigh their caller a little.
    pub has_rounded_weights: bool,
    /// Whether its boxes are known to be in the order of time.
    pub is_chart: bool,
    pub is_differential: bool,
    /// Whether the file suggests that the stacks were merged from their leaves.
    pub seems_reversed: bool,
}

/// What is worked out for each box.
#[derive(Clone, Copy, Default)]
struct Placement {
    /// `None` for the first box, and for one whose caller cannot be told.
    caller: Option<usize>,
    /// What its callees leave of its weight.
    own: Weight,
    /// The last of its callees so far.
    last_callee: Option<usize>,
}

impl Picture {
    pub fn report(
        mut self,
        tolerance: &Tolerance,
        limit: &mut ExpansionLimit,
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        self.boxes.sort_by_key(|drawn| (drawn.level, drawn.left, drawn.right));
        if !matches!(
            &self.boxes[..],
            [FlameBox { level: 0, .. }] | [FlameBox { level: 0, .. }, FlameBox { level: 1, .. }, ..]
        ) {
            return Err(Error::new("this flame graph lacks the one box for the whole profile, named `all`"));
        }
        let placements = self.place(tolerance)?;
        if self.is_differential {
            tolerance
                .note("this is a differential flame graph; only the profile that gives its widths is read");
        }
        let left_out = self.left_out(&placements);
        if left_out >= MUCH {
            tolerance.note(format!(
                "at least {:.1}% of the weight is in frames that were too narrow to be drawn, and counts for \
                 the frames that they stood on",
                100.0 * left_out
            ));
        }
        let is_reversed = self.is_reversed(&placements, tolerance);
        sink.begin(&self.columns)?;
        self.report_stacks(&placements, is_reversed, limit, sink)
    }

    fn name(&self, index: usize) -> &[u8] {
        self.names.get(self.boxes[index].frame.name)
    }

    /// Finds each box's caller, and takes its weight out of that.
    fn place(&self, tolerance: &Tolerance) -> Result<Vec<Placement>> {
        let mut placements = vec![Placement::default(); self.boxes.len()];
        placements[0].own = self.boxes[0].weight;
        let mut excess = Weight::ZERO;
        let mut callers = 0..1;
        for level in self.boxes[1..].chunk_by(|a, b| a.level == b.level) {
            let callees = callers.end..callers.end + level.len();
            for index in callees.clone() {
                let caller = self.caller_among(callers.clone(), index)?;
                let Some(caller) =
                    caller.filter(|&caller| caller == 0 || placements[caller].caller.is_some())
                else {
                    continue;
                };
                let weight = self.boxes[index].weight;
                if weight > placements[caller].own && !self.has_rounded_weights
                    || weight > self.boxes[caller].weight + Weight::ONE
                {
                    return Err(self.misfit(index, "and those beside it outweigh the box that they stand on"));
                }
                let own = weight.min(placements[caller].own);
                excess += weight - own;
                placements[caller].own = placements[caller].own - own;
                placements[caller].last_callee = Some(index);
                placements[index] = Placement { caller: Some(caller), own, last_callee: None };
            }
            callers = callees;
        }
        if excess.share_of(self.boxes[0].weight) >= MUCH {
            tolerance.note("the counts in this flame graph are rounded so much that they do not add up; they are cut to fit");
        }
        Ok(placements)
    }

    /// The one of `callers` whose span holds the box's. `None` if several do, as where a box of no width is drawn at
    /// the edge between two.
    fn caller_among(&self, callers: Range<usize>, index: usize) -> Result<Option<usize>> {
        let FlameBox { level, left, right, .. } = self.boxes[index];
        let row = &self.boxes[callers.clone()];
        // Both edges rise along a row, so the boxes that hold a span are neighbours.
        let holders = |slack: Weight| {
            row.partition_point(|caller| caller.right + slack < right)
                ..row.partition_point(|caller| caller.left <= left + slack)
        };
        // A narrow box may seem to lie in its caller's neighbour, so it is placed only if slack changes nothing.
        let is_narrow = self.has_rounded_widths && right.minus(left) <= self.slack + self.slack;
        let exact = holders(Weight::ZERO);
        let found = if is_narrow || exact.is_empty() { holders(self.slack) } else { exact };
        if found.is_empty() || row[0].level + 1 != level {
            return Err(self.misfit(index, "stands on no other"));
        }
        Ok((found.len() == 1).then_some(callers.start + found.start))
    }

    fn misfit(&self, index: usize, fault: &str) -> Error {
        let name = crate::sys::text::excerpt(self.name(index));
        Error::new(format!("this flame graph is damaged: the box of `{name}` {fault}"))
    }

    /// The share of the weight that surely belongs to frames that were not drawn.
    ///
    /// A box's own weight lies to the left of its callees, so a gap between or after them is that of boxes which are
    /// missing. This does not hold in a flame chart, whose callees are not sorted by name.
    fn left_out(&self, placements: &[Placement]) -> f64 {
        let whole = self.boxes[0];
        let mut gaps = Weight::ZERO;
        let (mut neighbours, mut unsorted) = (0, 0);
        for (index, placement) in placements.iter().enumerate() {
            let Some(caller) = placement.caller.filter(|&caller| caller != 0) else { continue };
            let next = (index + 1..placements.len()).find(|&next| placements[next].caller.is_some());
            let edge = match next.filter(|_| placements[caller].last_callee != Some(index)) {
                Some(next) => {
                    neighbours += 1;
                    unsorted += usize::from(
                        self.name(next) < self.name(index) && !self.name(index).starts_with(self.name(next)),
                    );
                    self.boxes[next].left
                }
                None => self.boxes[caller].right,
            };
            gaps += edge - self.boxes[index].right;
        }
        let is_chart = self.is_chart || 10 * unsorted > neighbours;
        let under_whole = placements[0].own.share_of(whole.weight);
        if is_chart { under_whole } else { under_whole + gaps.share_of(whole.right - whole.left) }
    }

    /// Says so, if the stacks were or may have been merged from their leaves.
    fn is_reversed(&self, placements: &[Placement], tolerance: &Tolerance) -> bool {
        let calls = placements.iter().enumerate().filter_map(|(index, placement)| {
            Some(DrawnCall {
                inner: self.name(placement.caller?),
                outer: self.name(index),
                weight: self.boxes[index].weight,
            })
        });
        let is_reversed = direction::is_reversed(calls).unwrap_or(self.seems_reversed);
        if is_reversed {
            tolerance.note("this flame graph seems to be reversed, so its stacks are turned round; `stack-edit --reverse` undoes that");
            return true;
        }
        let ends_in_main = |&(index, _): &(usize, &Placement)| direction::is_main(self.name(index));
        let in_main: Weight =
            placements.iter().enumerate().filter(ends_in_main).map(|(_, placement)| placement.own).sum();
        let roots = self.boxes.iter().filter(|drawn| drawn.level == 1).count();
        if roots > 1 && in_main.share_of(self.boxes[0].weight) > direction::NEARLY_ALL {
            tolerance.note("nearly all stacks end in the main function; if this flame graph is reversed, `stack-edit --reverse` turns them round");
        }
        false
    }

    /// Reports a sample for each box with weight of its own, from left to right.
    fn report_stacks(
        &self,
        placements: &[Placement],
        is_reversed: bool,
        limit: &mut ExpansionLimit,
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        let mut weighty: Vec<usize> =
            (0..placements.len()).filter(|&index| placements[index].own > Weight::ZERO).collect();
        weighty.sort_by_key(|&index| self.boxes[index].left);
        limit.spend(weighty.iter().map(|&index| self.boxes[index].level * size_of::<FrameId>()).sum())?;
        let spelling = Spelling::of(self.names.iter());
        let mut declared = HashMap::default();
        let mut frames = vec![FrameId::default(); self.boxes.len()];
        for (index, drawn) in self.boxes.iter().enumerate().skip(1) {
            let declare = || Ok(sink.frame(self.frame(drawn.frame, spelling, sink.needs())));
            frames[index] = cached(&mut declared, drawn.frame, declare)?;
        }
        if placements[0].own > Weight::ZERO {
            frames[0] = sink.frame(Frame::named(BELOW_THRESHOLD));
        }
        let mut threads = sink.needs().has(Facts::THREAD_AND_IDS).then(ThreadCache::default);
        let (mut stack_boxes, mut stack) = (Vec::new(), Vec::new());
        for last in weighty {
            let path = std::iter::successors(Some(last), |&index| {
                placements[index].caller.filter(|&caller| caller != 0)
            });
            stack_boxes.clear();
            stack_boxes.extend(path);
            if !is_reversed {
                stack_boxes.reverse();
            } else if stack_boxes.last().is_some_and(|&first| spelling.is_id(self.name(first))) {
                // async-profiler leaves the thread in front of a stack that it reverses.
                stack_boxes.rotate_right(1);
            }
            let thread = threads.as_mut().and_then(|threads| {
                let thread = thread_of_stack(stack_boxes.iter().map(|&index| self.name(index)))?;
                Some(threads.id(thread, |_| sink.thread(thread)))
            });
            stack.clear();
            stack.extend(stack_boxes.iter().map(|&index| frames[index]));
            sink.sample(&Sample { thread, ..Sample::new(&stack, &[placements[last].own]) })?;
        }
        Ok(())
    }

    /// A name has the facts that it would have in folded text.
    fn frame(
        &self,
        DrawnFrame { name, kind, inlined }: DrawnFrame,
        spelling: Spelling,
        needs: Facts,
    ) -> Frame<'_> {
        let name = self.names.get(name);
        let frame = Frame {
            is_id: needs.has(Facts::ID_FRAMES) && spelling.is_id(name),
            ..spelling.parse_frame(name)
        };
        if frame.marked { frame } else { Frame { kind, inlined, ..frame } }
    }
}
