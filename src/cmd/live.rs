//! What `stack-pause` and `stack-record` share: whom to sample and for how long, and where the samples go.

use super::formats::names_of;
use crate::cli::{Flag, Value};
use crate::export::OUTPUTS;

pub const PROCESS: Flag = Flag::new(
    "process",
    Value::Text("PID,..."),
    "Sample these running processes and their descendants, and leave them running. May be repeated.",
)
.short('p');
pub const OUTPUT: Flag = Flag::new(
    "output",
    Value::File("FILE"),
    "Write to FILE, in the format that its name asks for. By default folded text goes to standard output.",
)
.short('o');
pub const FORMAT: Flag = Flag::new(
    "format",
    Value::Choice("FORMAT", &names_of!(OUTPUTS)),
    "Write this format, whatever the name. `samples` keeps times and threads through a pipe.",
);
pub const NO_PERF_MAPS: Flag = Flag::switch(
    "no-perf-maps",
    "Leave the command's environment alone. By default it gets the variables that make Node, Java, .NET and \
     Python name their functions.",
);

/// `--duration`, with a tool's own help.
pub const fn duration_flag(help: &'static str) -> Flag {
    Flag::new("duration", Value::Text("TIME"), help).short('d')
}

#[cfg(all(target_os = "linux", feature = "record"))]
pub use self::sampling::{LiveJob, duration, format, positive};

/// What either tool does in a build that cannot record.
#[cfg(not(all(target_os = "linux", feature = "record")))]
pub fn run(_: &super::Context) -> crate::error::Result<super::Status> {
    use crate::error::Error;
    Err(if cfg!(target_os = "linux") {
        Error::missing_feature("sampling a process", "record")
    } else {
        Error::new("sampling a process needs Linux")
            .hint("`stackutils --formats` lists the other profilers whose files are read")
    })
}

#[cfg(all(target_os = "linux", feature = "record"))]
mod sampling {
    use std::io::{self, IsTerminal};
    use std::num::NonZeroU32;
    use std::process::Command;
    use std::time::Duration;

    use super::{FORMAT, OUTPUT, PROCESS};
    use crate::cli::{Args, Flag};
    use crate::cmd::context::{Context, Status};
    use crate::cmd::flags::parse_duration;
    use crate::cmd::folding::HEADER;
    use crate::cmd::reading::PID;
    use crate::error::Result;
    use crate::export::{FOLDED, OutputFormat, OutputOptions, find_output, output_for};
    use crate::import::Format;
    use crate::load::{Feed, LiveFeed, Loader};
    use crate::model::{self, Run, SampleSink};
    use crate::record::{Interrupt, Setting, Subject};

    /// One recording, from the command line to the output.
    pub struct LiveJob<'a> {
        context: &'a Context,
        subject: Subject,
        pub loader: Loader,
    }

    impl<'a> LiveJob<'a> {
        pub fn new(context: &'a Context) -> Result<Self> {
            let subject = subject(context)?;
            let mut loader = context.loader()?;
            // Here `--process` says whom to sample, and must not leave out their children.
            loader.selection.processes.clear();
            Ok(Self { context, subject, loader })
        }

        /// Keeps a command's output away from the profile.
        pub fn send_stdout_to_stderr(&mut self) {
            if let Subject::Command(command) = &mut self.subject {
                command.stdout(io::stderr());
            }
        }

        /// Writes what `sample` reports, and tells how long the run took.
        pub fn write(
            self,
            format: &OutputFormat,
            described_as: &Format,
            sample: impl FnOnce(Subject, Setting, &mut dyn SampleSink) -> Result<Run>,
        ) -> Result<Status> {
            let Self { context, subject, loader } = self;
            let args = &context.args;
            // An output that cannot be written is refused now, and not after the program has run.
            let output = context.output()?;
            let interrupt = &Interrupt::catch()?;
            let setting = Setting { options: &loader.options, report: &context.report, interrupt };
            let mut run = Run::default();
            let mut once = Some((subject, sample));
            let sample = &mut |sink: &mut dyn SampleSink| {
                let (subject, sample) = once.take().expect("a feed is read once");
                sample(subject, setting, sink).map(|whole| run = whole)
            };
            let feed = Feed::Live(LiveFeed { name: "the recording", format: described_as, sample });
            let options = OutputOptions { header: args.has(&HEADER), ..OutputOptions::default() };
            format.write(&loader, feed, options, output)?;
            if io::stderr().is_terminal() {
                let times = [(run.wall, "wall"), (run.user, "user"), (run.system, "system")];
                let known = times
                    .iter()
                    .filter_map(|&(time, kind)| Some(format!("{} {kind}", model::duration(time?))));
                context.report.note(Vec::from_iter(known).join(", "));
            }
            let status = run.status.filter(|&status| status != 0);
            Ok(status.map_or(Status::Success, |status| Status::OfCommand(status as u8)))
        }
    }

    /// The format that the flags ask for. An extension that names none is refused.
    pub fn format(args: &Args) -> Result<&'static OutputFormat> {
        match (args.choice(&FORMAT).and_then(find_output), args.path(&OUTPUT)) {
            (Some(format), _) => Ok(format),
            (None, Some(path)) => output_for(&path),
            (None, None) => Ok(&FOLDED),
        }
    }

    /// The processes that [`PROCESS`] names, or the command that the operands spell.
    fn subject(context: &Context) -> Result<Subject> {
        let args = &context.args;
        let parse =
            |list: &str| list.split(',').map(|id| id.parse::<NonZeroU32>().ok()).collect::<Option<Vec<_>>>();
        let mut pids = Vec::new();
        for list in args.all(&PROCESS) {
            let ids = list.to_str().and_then(parse).ok_or_else(|| PROCESS.refuse(list, "a process id"))?;
            pids.extend(ids.iter().map(|id| id.get()));
        }
        match (&pids[..], args.operands.split_first()) {
            ([], Some((first, _))) if args.has(&PID) && first.to_str().and_then(parse).is_some() => {
                let cause = format!(
                    "--pid puts ids into names; to sample that process, write -p {}",
                    first.display()
                );
                Err(context.usage_error(&cause))
            }
            ([], Some((program, arguments))) => {
                let mut command = Command::new(program);
                command.args(arguments);
                Ok(Subject::Command(Box::new(command)))
            }
            ([_, ..], None) => Ok(Subject::Processes(pids)),
            _ => Err(context.usage_error("give either -p PID or a command after --")),
        }
    }

    pub fn duration(args: &Args, flag: &Flag) -> Result<Option<Duration>> {
        /// About thirty years, which keeps all arithmetic on times in range.
        const LONGEST: Duration = Duration::from_secs(1_000_000_000);
        let Some(value) = args.value(flag) else { return Ok(None) };
        let duration = value.to_str().and_then(parse_duration).filter(|&duration| duration <= LONGEST);
        duration.map(Some).ok_or_else(|| flag.refuse(value, "a time such as 30, 2.5s or 1m"))
    }

    /// A count that may not be 0.
    pub fn positive(args: &Args, flag: &Flag) -> Result<Option<u32>> {
        Ok(args.parsed(flag, "a whole number above 0")?.map(NonZeroU32::get))
    }
}
