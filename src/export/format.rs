//! How an output format describes itself, and the one way from inputs to it.

use std::io::Write;

use crate::collect::{SampleWriter, SlicedProfile, TrackedProfile, Wanted};
use crate::error::Result;
use crate::io::{Output, Pace, Report};
use crate::load::{Feed, Loader};
use crate::model::{Facts, Profile, Weight};

/// Where an output's bytes go. Importers' threads may write to it.
pub type Out<'a> = &'a mut (dyn Write + Send);

/// Write the fields that apply, and end with `..OutputFormat::TEXT`.
pub struct OutputFormat {
    /// The value of `--format`.
    pub name: &'static str,
    /// What it is, in a few words.
    pub about: &'static str,
    /// The names of files that ask for it. Each has a `*` at one end.
    pub file_names: &'static [&'static str],
    /// Whether it is refused to a terminal.
    pub is_for_programs: bool,
    /// How its inputs are read, unless it takes single samples.
    pub wanted: Wanted,
    pub takes: Takes,
}

/// What an output is written from, and the function that writes it.
pub enum Takes {
    Profile(fn(Profile, &OutputOptions, Out) -> Result<()>),
    /// A profile with the weight of each thread and time.
    Slices(fn(SlicedProfile, &OutputOptions, Out) -> Result<()>),
    /// A profile with every sample of each thread, in order.
    Tracks(fn(TrackedProfile, &OutputOptions, Out) -> Result<()>),
    /// Each sample as it comes.
    Samples(for<'a> fn(Out<'a>) -> Box<dyn SampleWriter + 'a>),
    /// The inputs themselves, to pass through [`Loader::stream`].
    Lines(fn(&Loader, Feed, Out) -> Result<()>),
}

/// What the user can say about an output. A format passes over what does not concern it.
#[derive(Clone, Default)]
pub struct OutputOptions {
    /// Open folded text with the name of its column.
    pub header: bool,
    /// Take every frame for the name of a function, whatever it looks like.
    pub verbatim: bool,
    /// The factor for a format that holds whole numbers.
    pub scale: Option<Weight>,
    /// Whether the bytes will be compressed, so that a format need not do that itself.
    #[cfg_attr(not(feature = "pprof"), expect(dead_code, reason = "only pprof compresses"))]
    pub is_compressed: bool,
    /// These three are the loader's.
    pub has_all_columns: bool,
    pub pace: Pace,
    pub report: Report,
}

impl OutputFormat {
    pub const TEXT: Self = Self {
        name: "",
        about: "",
        file_names: &[],
        is_for_programs: false,
        wanted: Wanted::CARRIED,
        takes: Takes::Profile(|_, _, _| Ok(())),
    };

    /// Converts the inputs, and completes the output. One that cannot take this format is refused first.
    pub fn write(
        &self,
        loader: &Loader,
        feed: Feed,
        options: OutputOptions,
        mut output: Output,
    ) -> Result<()> {
        self.check_output(&output)?;
        if let (Takes::Samples(_) | Takes::Lines(_), Feed::Files(files)) = (&self.takes, &feed) {
            output.refuse_as_input(files)?;
        }
        let options = OutputOptions { is_compressed: output.is_compressed(), ..options };
        self.convert(loader, feed, options, &mut output)?;
        output.finish()
    }

    pub fn check_output(&self, output: &Output) -> Result<()> {
        if self.is_for_programs { output.refuse_terminal(self.about) } else { Ok(()) }
    }

    /// Reads the inputs as this format needs them, and writes it.
    pub fn convert(&self, loader: &Loader, feed: Feed, options: OutputOptions, out: Out) -> Result<()> {
        let has_all_columns = loader.selection.every_measure;
        let options =
            &OutputOptions { has_all_columns, pace: loader.pace, report: loader.report.clone(), ..options };
        let facts = if options.verbatim { Facts::NONE } else { self.wanted.facts };
        let wanted = Wanted {
            facts,
            header: options.header,
            counts: options.header || self.wanted.counts,
            ..self.wanted
        };
        match self.takes {
            Takes::Profile(write) => write(loader.load(feed, wanted)?, options, out),
            Takes::Slices(write) => write(loader.load_sliced(feed, wanted)?, options, out),
            Takes::Tracks(write) => write(loader.load_tracked(feed, wanted)?, options, out),
            Takes::Samples(new_writer) => loader.tap(feed, &mut *new_writer(out)),
            Takes::Lines(write) => write(loader, feed, out),
        }
    }
}
