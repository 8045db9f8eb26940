//! The public view of a profile in memory.

use std::fmt;
use std::io::Write;
use std::sync::OnceLock;

use super::frame::Frame;
use super::top::{self, TopRow};
use super::warning::Warning;
use crate::collect::Naming;
use crate::error::Result;
use crate::folded::{self, Writer};
use crate::model::{self, Columns, FrameId, Id, Interner, Merge, NameId, Style, Weight};

/// Distinct stacks, each with the sum of its samples' weights in one measure. Read one with
/// [`Import`](crate::Import), or build one from stacks of your own.
///
/// ```
/// use stackutils::{Frame, Profile};
///
/// let mut profile = Profile::new("cpu", "nanoseconds");
/// profile.add(["main", "draw"], 4.into())?;
/// profile.add([Frame::new("main"), Frame::new("parse").at("json.rs", 12)], 6.into())?;
/// assert_eq!((profile.measure(), profile.unit(), profile.total()), (Some("cpu"), Some("nanoseconds"), 10.into()));
/// # Ok::<(), stackutils::Error>(())
/// ```
#[derive(Clone)]
pub struct Profile {
    /// Its chosen column is the measure. A column before that counts the samples.
    pub(super) inner: model::Profile,
    /// How many of its frames were read with source lines that the user did not ask for. Comparisons and pages
    /// need those lines, and [`Profile::stacks`] leaves them out.
    frames_with_hidden_lines: usize,
    /// What [`Profile::listed`] has made since the last change.
    listed: OnceLock<model::Profile>,
    warnings: Vec<Warning>,
}

impl Profile {
    /// An empty profile of a measure, such as `samples` in `count`, `cpu` in `nanoseconds` or `alloc_space` in
    /// `bytes`.
    pub fn new(measure: &str, unit: &str) -> Self {
        Self::loaded(
            model::Profile::new(Columns::named([(measure, unit)]), Merge::All),
            &Naming::default(),
            Vec::new(),
        )
    }

    pub(super) fn loaded(inner: model::Profile, naming: &Naming, warnings: Vec<Warning>) -> Self {
        let frames_with_hidden_lines = if naming.lines { 0 } else { inner.catalog.frame_count() };
        Self { inner, frames_with_hidden_lines, listed: OnceLock::new(), warnings }
    }

    /// The chosen column, with each stack once as the user can tell them apart. A stack that has nothing but names
    /// is the first one with those names.
    pub(super) fn listed(&self) -> &model::Profile {
        self.listed.get_or_init(|| {
            let catalog = &self.inner.catalog;
            let mut listed = model::Profile::new(self.inner.columns().only_chosen(), Merge::All);
            let mut names = Interner::<u8, NameId>::default();
            let mut list_frame = |id: FrameId| {
                let mut frame = catalog.frame(id);
                frame
                    .source
                    .take_if(|_| frame.spelling.is_none() && id.index() < self.frames_with_hidden_lines);
                let name = catalog.name(id);
                let is_bare = frame == model::Frame::named(name);
                (
                    listed.catalog.add_frame(name, catalog.function_name(id), &frame),
                    names.intern(name),
                    is_bare,
                )
            };
            let frames = Vec::from_iter(catalog.frames().map(&mut list_frame));
            let mut named_stacks = Interner::<NameId>::default();
            let mut first_rows = Vec::new();
            for row in self.inner.rows() {
                let own = self.inner.stacks.frames(row).iter().map(|frame| frames[frame.index()]);
                let namesake =
                    named_stacks.intern(&Vec::from_iter(own.clone().map(|(_, name, _)| name))).index();
                let stack = match first_rows.get(namesake) {
                    Some(&first) if own.clone().all(|(.., is_bare)| is_bare) => {
                        listed.stacks.frames(first).to_vec()
                    }
                    _ => own.map(|(frame, ..)| frame).collect(),
                };
                let listed_row = listed.stacks.row_of(&stack);
                listed.stacks.weights_mut(listed_row)[0] += self.inner.weight(row);
                first_rows.resize(named_stacks.len(), listed_row);
            }
            listed
        })
    }

    /// Adds weight to a stack, given root first. A frame with a source line keeps it, but is named by its function
    /// alone. Fails if the stack's weight would pass [`Weight::MAX`].
    ///
    /// ```
    /// let mut profile = stackutils::Profile::new("samples", "count");
    /// for stack in [vec!["main".to_owned()], vec!["main".to_owned()]] {
    ///     profile.add(&stack, 1.into())?;
    /// }
    /// assert_eq!(profile.stacks().map(|(_, weight)| weight).collect::<Vec<_>>(), [2.into()]);
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn add<'a>(
        &mut self,
        stack: impl IntoIterator<Item = impl Into<Frame<'a>>>,
        weight: Weight,
    ) -> Result<()> {
        self.listed.take();
        self.inner.stated_totals.clear();
        let chosen = self.inner.columns().chosen;
        if chosen > 0 {
            // Nothing tells how many samples the new weight stands for.
            self.inner.set_columns(self.inner.columns().only_chosen(), &[Some(chosen)]);
        }
        let naming = Naming::default();
        let add_frame = |Frame(frame)| {
            let function_name = naming.function_name(&frame, Style::PLAIN);
            self.inner.catalog.add_frame(&naming.frame_name(&frame, Style::PLAIN), &function_name, &frame)
        };
        let stack: Vec<FrameId> = stack.into_iter().map(Into::into).map(add_frame).collect();
        self.inner.stacks.add(&stack, 0, &[weight]).map(drop)
    }

    /// The name of what is measured; `None` if the input did not tell.
    pub fn measure(&self) -> Option<&str> {
        Some(self.inner.measure().name).filter(|name| !name.is_empty())
    }

    /// The unit of the weights; `None` if the input did not tell.
    pub fn unit(&self) -> Option<&str> {
        Some(self.inner.measure().unit).filter(|unit| !unit.is_empty())
    }

    /// The sum of all weights.
    pub fn total(&self) -> Weight {
        self.inner.total(self.inner.columns().chosen)
    }

    /// What was amiss in the input, though it could be read. See [`Warning`].
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Each stack, root first, with its weight, in the order first seen. Where a format's users expect the thread's
    /// name as the root, it is the first frame.
    ///
    /// ```
    /// let profile = stackutils::Import::new().read(&b"main;parse:json.c:12 7\n"[..])?;
    /// let (frames, weight) = profile.stacks().next().unwrap();
    /// assert_eq!((frames[1].line(), weight), (Some(12), 7.into()));
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn stacks(&self) -> impl ExactSizeIterator<Item = (Vec<Frame<'_>>, Weight)> {
        let profile = self.listed();
        profile.rows().map(|row| (frames(profile, profile.stacks.frames(row)), profile.weight(row)))
    }

    /// Each function with its cost, by total and the costliest first, as `stack-top --by function` lists them.
    ///
    /// ```
    /// let profile = stackutils::Import::new().read(&b"main;parse 3\nmain 1\n"[..])?;
    /// let rows = profile.top();
    /// assert_eq!((&rows[1].function[..], rows[1].own, rows[1].share), (&b"parse"[..], 3.into(), 0.75));
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn top(&self) -> Vec<TopRow> {
        top::rows(&self.inner)
    }

    /// Writes folded text with one column and no header, which any program reads.
    ///
    /// ```
    /// let mut folded = Vec::new();
    /// stackutils::Import::new().read(&b"a 1\nb 2\na 3\n"[..])?.write_folded(&mut folded)?;
    /// assert_eq!(folded, b"a 4\nb 2\n");
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn write_folded(&self, out: impl Write) -> Result<()> {
        let mut profile = self.inner.clone();
        profile.set_columns(Columns::default(), &[Some(self.inner.columns().chosen)]);
        write_folded(profile, out)
    }

    /// Writes a gzipped profile.proto, with the lines and modules that the frames have. Fails if a weight has a
    /// fraction. It needs the feature `pprof`.
    ///
    /// ```
    /// let mut pprof = Vec::new();
    /// stackutils::Import::new().read(&b"main;parse 12\n"[..])?.write_pprof(&mut pprof)?;
    /// assert_eq!(stackutils::Import::new().read(&pprof[..])?.total(), 12.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    #[cfg(feature = "pprof")]
    pub fn write_pprof(&self, out: impl Write) -> Result<()> {
        use crate::export::{OutputOptions, pprof};

        pprof::write(&self.inner, &OutputOptions { verbatim: true, ..OutputOptions::default() }, out)
    }

    pub(super) fn chosen_column(&self) -> Columns {
        self.inner.columns().only_chosen()
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile")
            .field("measure", &self.measure())
            .field("stacks", &self.stacks().len())
            .field("total", &self.total())
            .finish_non_exhaustive()
    }
}

pub(super) fn frames<'a>(profile: &'a model::Profile, stack: &[FrameId]) -> Vec<Frame<'a>> {
    stack.iter().map(|&frame| Frame(profile.catalog.frame(frame))).collect()
}

/// Writes folded text without starting a thread. Stacks whose frames have the same names add up to one line.
pub(super) fn write_folded(mut profile: model::Profile, out: impl Write) -> Result<()> {
    profile.merge_namesakes()?;
    let mut writer = Writer::new(out);
    writer.set_columns(profile.columns());
    for row in profile.rows() {
        writer.put(profile.stacks.weights(row), |line| folded::push_stack(&profile, row, line))?;
    }
    writer.finish().map(drop)
}
