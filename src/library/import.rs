//! The public way to read a profile of any format.

use std::io::{self, Cursor, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, panic, thread};

use super::profile::Profile;
use super::sample::{Sample, SampleVisitor};
use super::warning::Warning;
use crate::analysis::{compare, pattern};
use crate::collect::{TimeRange, Wanted};
use crate::error::{Error, Result};
use crate::export::{OutputOptions, find_output};
use crate::import::{self, Options, PerfReader};
use crate::io::{Input, Report};
use crate::load::{Feed, Loader};
use crate::model::{Facts, Nanoseconds};
use crate::symbols::source_maps::SourceMaps;

/// All that `stack-top`, `stack-compare` and `stack-flame` read, since a profile may go to any of them.
const WANTED: Wanted = Wanted {
    counts: true,
    facts: Facts::all_of(&[Facts::KIND, Facts::MODULE]),
    facts_if_stored: compare::FACTS_IF_STORED,
    ..Wanted::ONE
};

/// How to read profiles: which samples to keep, and how to name their frames.
///
/// It reads every format that the tools do, told by content and compressed or not, and starts no other program.
/// A condition on a fact that an input lacks makes reading fail.
///
/// ```
/// use std::time::Duration;
///
/// let profile = stackutils::Import::new()
///     .thread("^shop$")?
///     .during(Duration::ZERO..Duration::from_millis(500))
///     .measure("samples")
///     .read(&b"shop 7 1.0: cycles:\n\t10 parse (/bin/shop)\n\nshop 7 1.5: cycles:\n\t20 draw (/bin/shop)\n\n"[..])?;
/// let mut folded = Vec::new();
/// profile.write_folded(&mut folded)?;
/// assert_eq!(folded, b"shop;parse 1\n");
/// # Ok::<(), stackutils::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Import(Loader);

impl Import {
    /// Keeps every sample, in the input's default measure.
    ///
    /// ```
    /// let profile = stackutils::Import::new().open("docs/example.perf.txt")?;
    /// assert_eq!(profile.unit(), Some("nanoseconds"));
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn new() -> Self {
        let options = Options { reader: PerfReader::Direct, ..Options::default() };
        Self(Loader { options, ..Loader::default() })
    }

    /// Reads this format, whatever an input looks like. Fails unless `stackutils --formats` lists the name.
    ///
    /// ```
    /// let error = stackutils::Import::new().format("gdb")?.read(&b"main 1\n"[..]).unwrap_err();
    /// assert!(error.to_string().contains("gdb backtraces, but it holds no samples"));
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn format(mut self, name: &str) -> Result<Self> {
        self.0.format =
            Some(import::find_format(name).ok_or_else(|| Error::new(format!("no format `{name}`")))?);
        Ok(self)
    }

    /// Weighs samples in the measure of this name, such as `samples`, `alloc_space` or an event's.
    ///
    /// ```
    /// let text = "samples/count cpu/nanoseconds\nmain 2 500\n";
    /// assert_eq!(stackutils::Import::new().measure("samples").read(text.as_bytes())?.total(), 2.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn measure(mut self, name: &str) -> Self {
        self.0.selection.measure = Some(name.to_owned());
        self
    }

    /// Gives JavaScript its original functions, files and lines, by the source maps under a folder. Fails if that
    /// cannot be read, or in a build without the feature `source-maps`.
    ///
    /// ```
    /// assert!(stackutils::Import::new().source_maps("no/such/folder").is_err());
    /// ```
    pub fn source_maps(mut self, folder: impl AsRef<Path>) -> Result<Self> {
        self.0.source_maps = Some(SourceMaps::in_folder(folder.as_ref())?.into());
        Ok(self)
    }

    /// Keeps the threads whose name matches a regular expression. Fails if that is malformed.
    ///
    /// ```
    /// let text = "db 1 1.0: cycles:\n\nui 2 1.1: cycles:\n\n";
    /// assert_eq!(stackutils::Import::new().thread("^u")?.read(text.as_bytes())?.total(), 1.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn thread(mut self, pattern: &str) -> Result<Self> {
        self.0.selection.thread = Some(pattern::compile(pattern.as_bytes())?);
        Ok(self)
    }

    /// Keeps this process. Each further call keeps one more.
    ///
    /// ```
    /// let text = "db 1/1 1.0: cycles:\n\nui 2/2 1.1: cycles:\n\n";
    /// assert_eq!(stackutils::Import::new().process(2).read(text.as_bytes())?.total(), 1.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn process(mut self, pid: u32) -> Self {
        self.0.selection.processes.push(pid.into());
        self
    }

    /// Keeps the samples of this CPU. Each further call keeps one more CPU.
    ///
    /// ```
    /// let text = "db 1 [000] 1.0: cycles:\n\nui 2 [003] 1.1: cycles:\n\n";
    /// assert_eq!(stackutils::Import::new().cpu(3).read(text.as_bytes())?.total(), 1.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn cpu(mut self, cpu: u32) -> Self {
        self.0.selection.cpus.push(cpu..=cpu);
        self
    }

    /// Keeps a range of time, counted from the recording's first sample of any measure.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let later = stackutils::Import::new().during(Duration::from_secs(1)..Duration::MAX);
    /// assert_eq!(later.read(&b"db 1 5.0: cycles:\n\ndb 1 6.0: cycles:\n\n"[..])?.total(), 1.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn during(mut self, range: Range<Duration>) -> Self {
        let start = range.start.as_nanos().try_into().unwrap_or(Nanoseconds::MAX);
        self.0.selection.during = Some(TimeRange { start, end: range.end.as_nanos().try_into().ok() });
        self
    }

    /// Keeps the threads in this state. Each further call keeps one more state.
    ///
    /// ```
    /// let dump = "\"main\" #1\n   java.lang.Thread.State: BLOCKED\n\tat Shop.run(Shop.java:3)\n";
    /// assert_eq!(stackutils::Import::new().state("BLOCKED").read(dump.as_bytes())?.total(), 1.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn state(mut self, state: &str) -> Self {
        self.0.selection.states.push(state.to_owned());
        self
    }

    /// Keeps the samples that have a label of this key whose value matches a regular expression. Fails if that is
    /// malformed.
    ///
    /// ```
    /// let lines = r#"{"labels":{"tenant":"a"},"weight":3,"frames":[]} {"weight":4,"frames":[]}"#;
    /// assert_eq!(stackutils::Import::new().label("tenant", "^a$")?.read(lines.as_bytes())?.total(), 3.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn label(mut self, key: &str, pattern: &str) -> Result<Self> {
        self.0.selection.labels.push((key.to_owned(), pattern::compile(pattern.as_bytes())?));
        Ok(self)
    }

    /// Whether a profile's frames keep their source lines, and are named `function:file:line`. Not by default.
    ///
    /// ```
    /// let dump = "#0  parse () at json.c:12\n#1  0x10 in main () at shop.c:3\n";
    /// let mut folded = Vec::new();
    /// stackutils::Import::new().lines(true).read(dump.as_bytes())?.write_folded(&mut folded)?;
    /// assert_eq!(folded, b"main:shop.c:3;parse:json.c:12 1\n");
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn lines(mut self, lines: bool) -> Self {
        self.0.naming.lines = lines;
        self
    }

    /// Whether to skip malformed folded lines, and take what a cut-off recording holds, with a warning. Not by
    /// default.
    ///
    /// ```
    /// assert_eq!(stackutils::Import::new().lenient(true).read(&b"main 1\nmain\n"[..])?.total(), 1.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn lenient(mut self, lenient: bool) -> Self {
        self.0.options.lenient = lenient;
        self
    }

    /// Reads a file. Fails if it cannot be read, is damaged, or is not empty and holds no sample.
    ///
    /// ```
    /// let error = stackutils::Import::new().open("no-such.folded").unwrap_err();
    /// assert!(error.to_string().starts_with("no-such.folded: "));
    /// ```
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Profile> {
        let loader = self.loader();
        // To the tools, a bare `-` is standard input.
        let path = if path.as_ref() == "-" { PathBuf::from("./-") } else { path.as_ref().to_owned() };
        let loaded = loader.load_alone(loader.open(&path)?, WANTED)?;
        Ok(Profile::loaded(loaded.profile, &loader.naming, Warning::all_in(&loader.report)))
    }

    /// Like [`Import::open`], for any source of bytes. It may be borrowed.
    ///
    /// ```
    /// let text = String::from("main;parse 12\n");
    /// assert_eq!(stackutils::Import::new().read(text.as_bytes())?.total(), 12.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn read(&self, source: impl Read) -> Result<Profile> {
        let (loaded, warnings) = self.with_input(source, |loader, input| loader.load_alone(input, WANTED))?;
        Ok(Profile::loaded(loaded.profile, &self.0.naming, warnings))
    }

    /// Shows `visit` each selected sample, in time order where the input has times, and maybe on another thread. An
    /// error from `visit` ends the reading, and is returned. Only the distinct frames are held.
    ///
    /// ```
    /// let mut deepest = 0;
    /// stackutils::Import::new().for_each_sample(&b"main 3\nmain;parse 1\n"[..], |sample| {
    ///     deepest = deepest.max(sample.frames().len());
    ///     Ok(())
    /// })?;
    /// assert_eq!(deepest, 2);
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn for_each_sample(
        &self,
        source: impl Read,
        visit: impl FnMut(Sample<'_>) -> Result<()> + Send,
    ) -> Result<Vec<Warning>> {
        let tap = |loader: &Loader, input| loader.tap(Feed::Opened(input), &mut SampleVisitor(visit));
        Ok(self.with_input(source, tap)?.1)
    }

    /// Writes the selected samples in another format, as the tools do by default: `folded`, `svg`, `html`, `pprof`,
    /// `callgrind`, or a shape of `stack-to-json`. Unlike a [`Profile`], the page keeps threads, times and every
    /// measure.
    ///
    /// ```
    /// let mut json = Vec::new();
    /// stackutils::Import::new().convert(&b"main 3\n"[..], "lines", &mut json)?;
    /// assert_eq!(json, b"{\"stack\":[\"main\"],\"weight\":3}\n");
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn convert(
        &self,
        source: impl Read,
        format: &str,
        mut out: impl Write + Send,
    ) -> Result<Vec<Warning>> {
        let format = find_output(format).ok_or_else(|| Error::new(format!("no output format `{format}`")))?;
        let convert = |loader: &Loader, input| {
            format.convert(loader, Feed::Opened(input), OutputOptions::default(), &mut out)?;
            Ok(out.flush()?)
        };
        Ok(self.with_input(source, convert)?.1)
    }

    fn loader(&self) -> Loader {
        Loader { report: Report::keeping(), ..self.0.clone() }
    }

    /// An importer must own its input. So a source that knows its length, as a slice does, is copied. Any other may
    /// be endless, and fills a pipe from this thread while another reads.
    fn with_input<T: Send>(
        &self,
        mut source: impl Read,
        read: impl FnOnce(&Loader, Input) -> Result<T> + Send,
    ) -> Result<(T, Vec<Warning>)> {
        const NAME: &str = "<input>";
        let loader = self.loader();
        let with_warnings = |value| (value, Warning::all_in(&loader.report));
        #[expect(clippy::unbuffered_bytes, reason = "no byte is read through it")]
        let (least, most) = source.by_ref().bytes().size_hint();
        if most == Some(least) {
            let mut bytes = Vec::new();
            source.read_to_end(&mut bytes)?;
            return read(&loader, Input::new(NAME, Cursor::new(bytes), loader.pace, &loader.report))
                .map(with_warnings);
        }
        let (pipe, mut inlet) = io::pipe()?;
        let input = Input::new(NAME, pipe, loader.pace, &loader.report);
        let (copied, imported) = thread::scope(|scope| -> Result<_> {
            let importer = thread::Builder::new().spawn_scoped(scope, || read(&loader, input))?;
            let copied = io::copy(&mut source, &mut inlet);
            drop(inlet);
            Ok((copied, importer.join().unwrap_or_else(|panic| panic::resume_unwind(panic))))
        })?;
        match copied {
            // An importer that fails closes the pipe, so its own error explains a broken pipe.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe || imported.is_ok() => Err(error.into()),
            _ => imported.map(with_warnings),
        }
    }
}

impl Default for Import {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Import")
            .field("format", &self.0.format.map(|format| format.name))
            .finish_non_exhaustive()
    }
}
