//! The profile that was read, and the part of it that is being looked at.

use crate::analysis::diff::{AFTER, BEFORE};
use crate::analysis::signs;
use crate::analysis::sources::Sources;
use crate::collect::{Narrowing, SlicedProfile};
use crate::error::Result;
use crate::model::{Columns, FrameId, Measure, Nanoseconds, Profile, Thread, Weight};

/// What the viewer is opened on.
pub struct Subject {
    pub sliced: SlicedProfile,
    /// For a diff, what it measures before and after.
    pub diff_of: Option<[Columns; 2]>,
    /// Where to find source files. The profile must then have kept its frames' lines.
    pub sources: Option<Sources>,
}

/// The subject under one narrowing.
pub struct Scene {
    pub subject: Subject,
    /// The times of the first sample and the last, if those differ.
    pub span: Option<(Nanoseconds, Nanoseconds)>,
    /// By lane, whether its thread only idles.
    pub idle: Vec<bool>,
    /// The lanes to open with: all, unless the idle ones would bury the others.
    pub opening_lanes: Option<Vec<usize>>,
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
            span: subject.sliced.table.span().filter(|(first, last)| first < last),
            idle: subject.sliced.idle_lanes(),
            opening_lanes: None,
            subject,
            narrowing: Narrowing { column, lanes: None, time: None },
            is_bottom_up: false,
            narrowed: None,
            graph: None,
            freed: None,
            magnitude: Weight::ZERO,
        };
        if scene.subject.sliced.is_buried_by(&scene.idle) {
            scene.opening_lanes = Some(scene.active_lanes());
            scene.narrow(Narrowing { column, lanes: scene.opening_lanes.clone(), time: None })?;
        } else {
            scene.make_graph()?;
        }
        Ok(scene)
    }

    /// The places of the lanes that are not idle.
    pub fn active_lanes(&self) -> Vec<usize> {
        (0..self.idle.len()).filter(|&lane| !self.idle[lane]).collect()
    }

    pub fn thread(&self, lane: usize) -> Thread<'_> {
        self.subject.sliced.table.lanes[lane].thread(&self.subject.sliced.profile.catalog)
    }

    /// The thread's name and id, as far as they are known.
    pub fn lane_name(&self, lane: usize) -> Vec<u8> {
        let thread = self.thread(lane);
        let id = thread.tid.map(|tid| format!(" {tid}")).unwrap_or_default();
        [thread.name.unwrap_or(b"thread"), id.as_bytes()].concat()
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
            // Weights of an unknown unit are shown alike on both sides.
            Some(sides) if sides.iter().any(|side| side.words().is_empty()) => Measure::default(),
            Some(sides) => sides[self.narrowing.column].measure(sides[self.narrowing.column].chosen),
            None => self.profile().measure(),
        }
    }

    pub fn share(&self, weight: Weight) -> f64 {
        weight.share_of(self.magnitude)
    }
}
