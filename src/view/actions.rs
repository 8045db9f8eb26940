//! What the user can do, by key or by mouse.

use super::lists::{List, SortKey, Topic};
use super::state::{Mode, Search, State, Step};
use crate::analysis::pattern;
use crate::analysis::search::Matches;
use crate::error::Result;
use crate::model::{Thread, Weight};

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

impl State {
    /// Moves the selection down a list or deeper into the graph, or with a negative number the other way.
    pub fn move_down(&mut self, lines: isize) {
        if let Some(list) = self.lists.last_mut() {
            return list.move_by(lines);
        }
        for _ in 0..lines.unsigned_abs().min(self.layout.blocks.len()) {
            let next = if lines > 0 {
                self.layout.first_child(self.cursor)
            } else {
                Some(self.layout.blocks[self.cursor].parent)
            };
            self.cursor = next.unwrap_or(self.cursor);
        }
    }

    pub fn move_across(&mut self, direction: Direction) {
        let next = match direction {
            Direction::Forward => self.layout.right_of(self.cursor),
            Direction::Backward => self.layout.left_of(self.cursor),
        };
        self.cursor = next.filter(|_| self.lists.is_empty()).unwrap_or(self.cursor);
    }

    /// Zooms to the selected block, or opens the selected entry.
    pub fn enter(&mut self) -> Result<()> {
        let Some(list) = self.lists.last() else {
            let path = self.selected_path();
            if path != self.zoom() {
                self.zooms.push(path.clone());
                self.lay_out(&path);
                // The caller stays in sight.
                self.top_level = path.len().saturating_sub(1);
            }
            return Ok(());
        };
        let name = list.selected().filter(|entry| entry.can_open).map(|entry| entry.name.clone());
        if list.topic == Topic::Threads {
            let count = self.scene.idle.len();
            let lanes = list.selected().map(|entry| entry.lanes.clone()).filter(|lanes| lanes.len() < count);
            self.lists.pop();
            return self.narrow(|narrowing| narrowing.lanes = lanes);
        }
        name.map_or(Ok(()), |name| self.open(Topic::Function(name)))
    }

    /// Undoes one thing: the last list or zoom, else the search, the range of time, or the thread.
    pub fn go_back(&mut self) -> Result<()> {
        if self.lists.pop().is_some() {
            return Ok(());
        }
        if self.zooms.pop().is_some() {
            self.lay_out(&self.selected_path());
            self.top_level = self.zoom().len().saturating_sub(1);
        } else if self.search.is_some() {
            self.set_search(None);
        } else if self.scene.narrowing.time.is_some() {
            self.narrow(|narrowing| narrowing.time = None)?;
        } else if self.scene.narrowing.lanes != self.scene.opening_lanes {
            let lanes = self.scene.opening_lanes.clone();
            self.narrow(|narrowing| narrowing.lanes = lanes)?;
        }
        Ok(())
    }

    fn open(&mut self, topic: Topic) -> Result<()> {
        self.lists.push(List::new(topic, &self.scene)?);
        Ok(())
    }

    /// Goes from the graph to the table of functions, or from any list to the graph.
    pub fn switch_view(&mut self) -> Result<()> {
        if self.lists.is_empty() {
            return self.open(Topic::Functions(SortKey::Own));
        }
        self.lists.clear();
        Ok(())
    }

    /// Opens the callers and callees of the frame that is selected in the graph.
    pub fn open_selected_function(&mut self) -> Result<()> {
        let frame = self.layout.blocks[self.cursor].frame.filter(|_| self.lists.is_empty());
        match frame.map(|frame| self.scene.graph().catalog.function_name(frame).to_vec()) {
            Some(name) => self.open(Topic::Function(name)),
            None => self.enter(),
        }
    }

    pub fn switch_sort_key(&mut self) -> Result<()> {
        let Some(Topic::Functions(key)) = self.lists.last().map(|list| &list.topic) else { return Ok(()) };
        let other = key.other();
        self.lists.pop();
        self.open(Topic::Functions(other))
    }

    pub fn pick_thread(&mut self) -> Result<()> {
        if (0..self.scene.idle.len()).all(|lane| self.scene.thread(lane) == Thread::default()) {
            self.say("this profile names no threads");
            return Ok(());
        }
        self.lists.retain(|list| list.topic != Topic::Threads);
        self.open(Topic::Threads)
    }

    /// Goes on to the next measure that has any weight, or in a diff to the other side.
    pub fn next_measure(&mut self) -> Result<()> {
        let whole = &self.scene.subject.sliced.profile;
        let count = whole.columns().count();
        let mut others = (1..count).map(|distance| (self.scene.narrowing.column + distance) % count);
        let Some(next) =
            others.find(|&column| self.scene.is_diff() || whole.magnitude(column) > Weight::ZERO)
        else {
            self.say("this profile has one measure");
            return Ok(());
        };
        self.narrow(|narrowing| narrowing.column = next)
    }

    /// Switches between top-down and bottom-up. Closes every zoom and list.
    pub fn turn_over(&mut self) -> Result<()> {
        self.scene.turn_over()?;
        self.zooms.clear();
        self.lists.clear();
        self.top_level = 0;
        self.lay_out(&[]);
        if let Some(search) = &mut self.search {
            search.step = None;
        }
        Ok(())
    }

    pub fn start_choosing_time(&mut self) {
        let Some(strip) = self.strip() else { return self.say("this profile has no times") };
        let cursor = self.scene.narrowing.time.as_ref().map_or(0, |range| strip.cell_of(range.start));
        self.mode = Mode::Choosing { anchor: None, cursor };
    }

    /// Narrows every view to the strip's cells from `one` through `other`, in either order.
    pub fn choose_time(&mut self, one: u16, other: u16) -> Result<()> {
        self.mode = Mode::Browsing;
        let time = self.strip().map(|strip| strip.time(one, other));
        self.narrow(|narrowing| narrowing.time = time)
    }

    /// An empty text ends the search.
    pub fn search_for(&mut self, text: String) {
        self.set_search(None);
        match pattern::compile(text.as_bytes()) {
            Ok(_) if text.is_empty() => {}
            Ok(pattern) => {
                let matches = Matches::of(&self.scene.profile().catalog, &pattern);
                let share = matches.share(self.scene.profile());
                self.search = Some(Search { text, pattern, matches, share, step: None, zoom: None });
                if !self.lists.is_empty() {
                    self.step_to_match(Direction::Forward);
                }
            }
            Err(error) => self.say(error.brief()),
        }
    }

    pub fn step_to_match(&mut self, direction: Direction) {
        let Some(search) = &mut self.search else { return self.say("type / to search") };
        if let Some(list) = self.lists.last_mut() {
            let count = list.entries.len();
            let mut others = (1..=count).map(|distance| stepped(list.cursor, distance, direction, count));
            list.cursor =
                others.find(|&at| search.pattern.is_match(&list.entries[at].name)).unwrap_or(list.cursor);
            return;
        }
        let paths = search.matches.outermost(self.scene.graph());
        if paths.is_empty() {
            return;
        }
        let before_first = if direction == Direction::Forward { paths.len() - 1 } else { 0 };
        let index = stepped(search.step.map_or(before_first, |step| step.index), 1, direction, paths.len());
        search.step = Some(Step { index, count: paths.len() });
        let path = paths[index].to_vec();
        self.cursor = self.layout.deepest_on(&path);
        if self.layout.blocks[self.cursor].level < path.len() {
            // The match is too thin or out of sight. Stepping leaves one zoom to undo, however long it goes on.
            let earlier = search.zoom.replace(path.clone());
            if earlier.as_ref() == self.zooms.last() {
                self.zooms.pop();
            }
            self.zooms.push(path.clone());
            self.lay_out(&path);
        }
    }
}

/// The place at a distance from another among `count`, going round at the ends.
fn stepped(from: usize, distance: usize, direction: Direction, count: usize) -> usize {
    (if direction == Direction::Forward { from + distance } else { from + count - distance }) % count
}
