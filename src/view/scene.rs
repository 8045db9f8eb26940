//! The profile that was read, and the part of it that is being looked at.

use std::ops::Range;

use crate::analysis::diff::{AFTER, BEFORE};
use crate::analysis::signs;
use crate::analysis::sources::Sources;
use crate::collect::{Narrowing, SlicedProfile};
use crate::error::Result;
use crate::model::{Columns, FrameId, Measure, Profile, Weight};

/// What the viewer is opened on.
pub struct Subject {
    pub sliced: SlicedProfile,
    /// For a diff, what both of its sides measure.
    pub diff_of: Option<Columns>,
    /// Where to find source files. The profile must then have kept its frames' lines.
    pub sources: Option<Sources>,
}

/// The subject under one narrowing.
pub struct Scene {
    pub subject: Subject,
    /// The intervals that have samples, if those have times.
    pub span: Option<Range<u64>>,
    pub narrowing: Narrowing,
    pub is_bottom_up: bool,
    /// `None` while nothing is narrowed, which saves a copy.
    narrowed: Option<Profile>,
    /// `None` while the profile can be drawn as it is.
    graph: Option<Profile>,
    /// In the graph, the root of the stacks whose weights are negative.
    pub freed: Option<FrameId>,
    /// The sum of the drawn column's weights without their signs. Shares are parts of it.
    pub magnitude: Weight,
}

impl Scene {
    pub fn new(subject: Subject) -> Result<Self> {
        let column = subject.sliced.profile.columns().chosen;
        let mut scene = Self {
            span: subject.sliced.span().filter(|span| span.end - span.start > 1),
            subject,
            narrowing: Narrowing { column, thread: None, intervals: None },
            is_bottom_up: false,
            narrowed: None,
            graph: None,
            freed: None,
            magnitude: Weight::ZERO,
        };
        scene.make_graph()?;
        Ok(scene)
    }

    pub fn narrow(&mut self, narrowing: Narrowing) -> Result<()> {
        self.narrowed = Some(self.subject.sliced.narrowed(&narrowing)?);
        self.narrowing = narrowing;
        self.make_graph()
    }

    pub fn turn_over(&mut self) -> Result<()> {
        self.is_bottom_up = !self.is_bottom_up;
        self.make_graph()
    }

    fn make_graph(&mut self) -> Result<()> {
        let profile = self.profile();
        let column = self.narrowing.column;
        let has_lines = self.subject.sources.is_some();
        let magnitude = profile.magnitude(column);
        let needs_copy = self.is_bottom_up || has_lines || profile.has_negative(column);
        let mut graph = needs_copy.then(|| profile.clone());
        self.magnitude = magnitude;
        self.freed = None;
        if let Some(graph) = &mut graph {
            if has_lines {
                graph.merge_namesakes()?;
            }
            if self.is_bottom_up {
                graph.stacks = graph.restacked(|stack| stack.reverse())?;
            }
            self.freed = signs::set_apart(graph)?;
        }
        self.graph = graph;
        Ok(())
    }

    /// The narrowed profile, root first and with its signs.
    pub fn profile(&self) -> &Profile {
        self.narrowed.as_ref().unwrap_or(&self.subject.sliced.profile)
    }

    /// [`Scene::profile`] with its stacks as the flame graph draws them. Frames have the same ids in both.
    pub fn graph(&self) -> &Profile {
        self.graph.as_ref().unwrap_or(self.profile())
    }

    pub fn is_diff(&self) -> bool {
        self.subject.diff_of.is_some()
    }

    /// In a diff, the side that is not the one being drawn.
    pub fn other_side(&self) -> Option<usize> {
        let other = if self.narrowing.column == AFTER { BEFORE } else { AFTER };
        self.is_diff().then_some(other)
    }

    pub fn measure(&self) -> Measure<'_> {
        match &self.subject.diff_of {
            Some(columns) => columns.measure(columns.chosen),
            None => self.profile().measure(),
        }
    }

    pub fn share(&self, weight: Weight) -> f64 {
        weight.share_of(self.magnitude)
    }
}
