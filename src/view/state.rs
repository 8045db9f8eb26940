//! All that the viewer shows, and how its parts are kept in step.

use regex::bytes::Regex;

use super::activity::Activity;
use super::layout::Layout;
use super::lists::List;
use super::scene::{Scene, Subject};
use super::screen::{Areas, Strip};
use crate::analysis::search::Matches;
use crate::collect::Narrowing;
use crate::error::Result;
use crate::model::FrameId;

/// The width that keys act on if they come before the first screen is drawn.
const USUAL_WIDTH: u16 = 80;

pub struct State {
    pub scene: Scene,
    /// The paths to the nodes that were zoomed to, in turn. The last is in force.
    pub zooms: Vec<Vec<FrameId>>,
    pub layout: Layout,
    /// The selected block of the layout.
    pub cursor: usize,
    /// The first level of the graph on the screen.
    pub top_level: usize,
    /// The lists that were opened, in turn. The last is shown, or with none the flame graph.
    pub lists: Vec<List>,
    pub search: Option<Search>,
    /// What the lanes show, if the samples have times. It is dropped when it is out of date.
    pub activity: Option<Activity>,
    pub mode: Mode,
    /// Shown until the next key.
    pub message: Option<String>,
    /// Where the parts were last drawn.
    pub areas: Areas,
}

/// What keys mean at the moment.
#[derive(Clone, PartialEq)]
pub enum Mode {
    Browsing,
    /// The list of keys is shown, from this line on.
    Help {
        scroll: usize,
    },
    /// A pattern is being typed.
    Typing(String),
    /// A range is being chosen among the cells of the strip, from the anchor if that is set.
    Choosing {
        anchor: Option<u16>,
        cursor: u16,
    },
}

pub struct Search {
    pub text: String,
    pub pattern: Regex,
    pub matches: Matches,
    pub share: f64,
    pub step: Option<Step>,
    /// The zoom that stepping to a match last made. The next such zoom replaces it, if it is still in force.
    pub zoom: Option<Vec<FrameId>>,
}

/// Which of the outermost matches in the graph was last stepped to.
#[derive(Clone, Copy)]
pub struct Step {
    pub index: usize,
    pub count: usize,
}

impl State {
    pub fn new(subject: Subject) -> Result<Self> {
        Ok(Self {
            scene: Scene::new(subject)?,
            zooms: Vec::new(),
            layout: Layout { blocks: Vec::new(), width: 0 },
            cursor: 0,
            top_level: 0,
            lists: Vec::new(),
            search: None,
            activity: None,
            mode: Mode::Browsing,
            message: None,
            areas: Areas::default(),
        })
    }

    pub fn zoom(&self) -> &[FrameId] {
        self.zooms.last().map_or(&[], Vec::as_slice)
    }

    /// Lays the graph and the lanes out for a screen's width, unless they already have that width.
    pub fn fit(&mut self, width: u16) {
        if width != self.layout.width || self.layout.blocks.is_empty() {
            let selected = self.selected_path();
            self.layout.width = width;
            self.lay_out(&selected);
            self.activity = None;
        }
        if self.activity.is_none() {
            let matches = self.search.as_ref().map(|search| &search.matches);
            self.activity = self.strip().map(|strip| Activity::of(&self.scene, strip, matches));
        }
    }

    pub fn set_search(&mut self, search: Option<Search>) {
        self.search = search;
        self.activity = None;
    }

    /// Makes sure that there is a layout for a key to act on.
    pub fn fit_unless_drawn(&mut self) {
        if self.layout.blocks.is_empty() {
            self.fit(USUAL_WIDTH);
        }
    }

    pub fn selected_path(&self) -> Vec<FrameId> {
        if self.layout.blocks.is_empty() { Vec::new() } else { self.layout.path(self.cursor) }
    }

    /// Lays the graph out anew, and selects the block that is nearest to the end of a path.
    pub fn lay_out(&mut self, selected: &[FrameId]) {
        self.layout = Layout::new(&self.scene, self.zoom(), self.layout.width);
        // A narrowing may have taken the zoomed node away.
        let reached = self.layout.blocks[self.layout.deepest_on(self.zoom())].level;
        if let Some(zoom) = self.zooms.last_mut().filter(|zoom| reached < zoom.len()) {
            zoom.truncate(reached);
            self.layout = Layout::new(&self.scene, self.zoom(), self.layout.width);
        }
        self.cursor = self.layout.deepest_on(selected);
    }

    /// Shows another part of the profile in every view.
    pub fn narrow(&mut self, change: impl FnOnce(&mut Narrowing)) -> Result<()> {
        let mut narrowing = self.scene.narrowing.clone();
        change(&mut narrowing);
        if narrowing.column != self.scene.narrowing.column {
            self.activity = None;
        }
        self.scene.narrow(narrowing)?;
        self.lay_out(&self.selected_path());
        if let Some(search) = &mut self.search {
            search.share = search.matches.share(self.scene.profile());
            search.step = None;
        }
        for list in &mut self.lists {
            let mut fresh = List::new(list.topic.clone(), &self.scene)?;
            let selected = list.selected().map(|entry| (entry.role, &entry.name));
            let same = fresh.entries.iter().position(|entry| Some((entry.role, &entry.name)) == selected);
            fresh.cursor = same.unwrap_or(fresh.cursor);
            *list = fresh;
        }
        Ok(())
    }

    /// The strip of time, if the samples have times.
    pub fn strip(&self) -> Option<Strip> {
        let table = &self.scene.subject.sliced.table;
        self.scene
            .span
            .map(|span| Strip::new(span, table.resolution, table.lanes.len() > 1, self.layout.width))
    }

    pub fn say(&mut self, message: impl Into<String>) {
        self.message = Some(message.into());
    }
}
