//! A tool, and what it is handed: its arguments, and the shared flags turned into a loader and an output.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::flags::{COLOR, JOBS, LINE_BUFFERED, NTHREADS, OUTPUT, SOURCE};
use super::inherited::Dialect;
use super::reading;
use crate::analysis::source_ages::SourceAges;
use crate::analysis::sources::Sources;
use crate::cli::{Args, Spec};
use crate::error::{Error, Result};
use crate::folded::{self, Writer};
use crate::io::{Output, Pace, Report};
use crate::load::Loader;
use crate::model::{OwnFormat, Profile, Row};

const MAX_JOBS: usize = 256;
const MAX_BLOCK_SIZE: usize = 16 << 20;

/// How a run without trouble ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Success,
    /// Nothing matched, or a gate tripped.
    Negative,
    /// A gate could not tell.
    Undecided,
    /// The user's command has failed with this status.
    #[cfg(all(target_os = "linux", feature = "record"))]
    OfCommand(u8),
}

pub struct Tool {
    pub spec: Spec,
    pub run: fn(&Context) -> Result<Status>,
}

pub struct Context {
    pub spec: &'static Spec,
    pub args: Args,
    pub dialect: Dialect,
    pub report: Report,
}

impl Context {
    pub fn usage_error(&self, cause: &str) -> Error {
        let command = self.spec.command();
        Error::new(cause).hint(format!("usage: {command} {}; see `{command} --help`", self.spec.usage[0]))
    }

    /// The operands as files to read; standard input if there is none.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        self.files_among(&self.args.operands)
    }

    pub fn files_among(&self, operands: &[OsString]) -> Result<Vec<PathBuf>> {
        match operands {
            [] if io::stdin().is_terminal() => Err(self.usage_error("no input: name a file, or pipe one in")),
            [] => Ok(vec!["-".into()]),
            _ => Ok(operands.iter().map(PathBuf::from).collect()),
        }
    }

    /// Refuses to read standard input twice, where the second reading would be empty in silence.
    pub fn check_stdin_once<'a>(&self, files: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        match files.into_iter().filter(|file| file.as_os_str() == "-").count() {
            0 | 1 => Ok(()),
            _ => Err(self.usage_error("only one of the inputs can be standard input")),
        }
    }

    /// A reader of profiles, set up by the flags that every tool takes.
    pub fn loader(&self) -> Result<Loader> {
        reading::loader(&self.args, self.pace()?, &self.report)
    }

    /// The folder of `--source`, for the profiles in `files` as `loader` reads them.
    pub fn sources(&self, loader: &Loader, files: &[PathBuf]) -> Result<Option<Sources>> {
        let Some(folder) = self.args.path(&SOURCE) else { return Ok(None) };
        let mut sources = Sources::new(&folder)?;
        sources.maps = loader.source_maps.clone();
        sources.ages = SourceAges::of_inputs(files);
        Ok(Some(sources))
    }

    pub fn pace(&self) -> Result<Pace> {
        let flag = if self.args.has(&JOBS) { &JOBS } else { &NTHREADS };
        let jobs = self.args.parsed::<usize>(flag, "a whole number")?.filter(|&jobs| jobs > 0);
        let mut pace = Pace { jobs: jobs.map(|jobs| jobs.min(MAX_JOBS)), ..Pace::default() };
        // Lets tests show that no result depends on where blocks are cut.
        if let Some(size) = env::var("STACKUTILS_BLOCK_SIZE").ok().and_then(|size| size.parse::<usize>().ok())
        {
            pace.block_size = size.clamp(1, MAX_BLOCK_SIZE);
        }
        Ok(pace)
    }

    /// A loader for a line-by-line filter, which passes each line on as it arrives if the output is a
    /// terminal or `--line-buffered` is given.
    pub fn streaming_loader(&self, output: &Output) -> Result<Loader> {
        let mut loader = self.loader()?;
        loader.pace.live = output.is_terminal() || self.args.has(&LINE_BUFFERED);
        Ok(loader)
    }

    pub fn output(&self) -> Result<Output> {
        Output::open(self.args.path(&OUTPUT).as_deref(), &self.report)
    }

    /// Whether the environment asks for no colour.
    pub fn is_colour_refused() -> bool {
        env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || env::var_os("TERM").is_some_and(|term| term == "dumb")
    }

    /// Whether to use colour. If so, the caller must make names printable itself.
    pub fn use_colour(&self, output: &mut Output) -> bool {
        let colour = match self.args.choice(&COLOR) {
            Some("always") => true,
            Some("never") => false,
            _ => output.is_terminal() && !Self::is_colour_refused(),
        };
        if colour {
            output.allow_colour();
        }
        colour
    }

    /// Opens the output, lets `write` fill it, and completes it.
    pub fn write(&self, write: impl FnOnce(&mut Output) -> Result<()>) -> Result<Status> {
        let mut output = self.output()?;
        write(&mut output)?;
        output.finish().map(|()| Status::Success)
    }

    /// Writes rows of a profile as folded text.
    pub fn write_folded(&self, profile: &Profile, rows: impl IntoIterator<Item = Row>) -> Result<Status> {
        self.write(|output| {
            let mut writer = Writer::new(output);
            // What a baseline states under its header still holds once it is sorted or added up.
            if profile.columns().stored_as == Some(OwnFormat::Folded) {
                writer.set_notes(&folded::notes(profile.columns(), &profile.run));
            }
            folded::write_rows(profile, &Vec::from_iter(rows), &mut writer, self.pace()?)?;
            writer.finish().map(drop)
        })
    }
}
