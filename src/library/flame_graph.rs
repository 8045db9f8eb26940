//! The public way to draw a profile.

use std::fmt;
use std::io::Write;

use super::diff::Diff;
use super::profile::Profile;
use crate::error::Result;
use crate::export::flame::{self, Format, Settings, Subject};
use crate::io::Pace;

/// A flame graph that is about to be written, as `stack-flame` writes it.
///
/// ```
/// use stackutils::{FlameGraph, Profile};
///
/// let mut profile = Profile::new("samples", "count");
/// profile.add(["main", "parse"], 12.into())?;
/// let mut svg = Vec::new();
/// FlameGraph::new(&profile).title("Start-up").inverted(true).reversed(false).write_svg(&mut svg)?;
/// assert!(String::from_utf8(svg).unwrap().contains("Start-up"));
/// # Ok::<(), stackutils::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct FlameGraph<'a> {
    drawn: Drawn<'a>,
    title: Option<String>,
    inverted: bool,
    reversed: bool,
}

#[derive(Clone, Copy)]
enum Drawn<'a> {
    Profile(&'a Profile),
    Diff(&'a Diff),
}

impl<'a> FlameGraph<'a> {
    /// The graph of one profile.
    pub fn new(profile: &'a Profile) -> Self {
        Self::of(Drawn::Profile(profile))
    }

    /// A differential graph, with the widths of the second profile. What grew in share is red.
    ///
    /// ```
    /// use stackutils::{Diff, FlameGraph, Import};
    ///
    /// let diff = Diff::new(&Import::new().read(&b"a 1\n"[..])?, &Import::new().read(&b"b 1\n"[..])?)?;
    /// let mut page = Vec::new();
    /// FlameGraph::of_diff(&diff).write_html(&mut page)?;
    /// assert!(String::from_utf8(page).unwrap().contains("Differential"));
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn of_diff(diff: &'a Diff) -> Self {
        Self::of(Drawn::Diff(diff))
    }

    fn of(drawn: Drawn<'a>) -> Self {
        Self { drawn, title: None, inverted: false, reversed: false }
    }

    /// Sets the title. By default it names the kind of graph.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// Whether the picture has its root at the top, as the page always has. Not by default.
    pub fn inverted(self, inverted: bool) -> Self {
        Self { inverted, ..self }
    }

    /// Whether stacks merge from their leaves. Not by default.
    pub fn reversed(self, reversed: bool) -> Self {
        Self { reversed, ..self }
    }

    /// Writes a picture, in which a browser can also zoom and search. Fails if `out` does.
    pub fn write_svg(&self, out: impl Write) -> Result<()> {
        self.write(Format::Svg, out)
    }

    /// Writes a page that needs no network, with the graph and tables of functions. Fails if `out` does.
    pub fn write_html(&self, out: impl Write) -> Result<()> {
        self.write(Format::Html, out)
    }

    fn write(&self, format: Format, mut out: impl Write) -> Result<()> {
        let mut settings = Settings::new(format, Pace::default());
        settings.title = self.title.clone().map(String::into_bytes);
        settings.inverted = self.inverted;
        settings.reversed = self.reversed;
        let subject = match self.drawn {
            Drawn::Profile(profile) => Subject::from(profile.inner.clone()),
            Drawn::Diff(diff) => Subject::diff(diff.before.inner.clone(), diff.after.inner.clone())?,
        };
        flame::write(subject, &settings, &mut out)?;
        Ok(out.flush()?)
    }
}

impl fmt::Debug for FlameGraph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FlameGraph").field("title", &self.title).finish_non_exhaustive()
    }
}
