//! `stack-view`.

use super::flags::{BASE, HELP, SOURCE, VERSION};
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool};
use crate::cli::{Group, Spec};
use crate::error::Result;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "view",
        summary: "explore a profile in the terminal",
        usage: &["[OPTIONS] [FILE...]", "[OPTIONS] --base BEFORE [FILE...]"],
        ends_flags_at_operand: false,
        about: "
Opens on the flame graph, with the root at the top, under a lane of time for each busy thread. The profile
may come from a pipe, since keys are read from the terminal.

    arrows, hjkl  move             /, n, N  search, and step through the matches
    Enter, Esc    zoom, go back    r        choose a range of time
    Tab           the functions    t, m     pick a thread, or the next measure
    c             callers, callees b        turn the graph bottom-up
    ?, q          all keys, quit   p        quit, and print the selection's pipeline

With --base, or two columns as `stack-diff` writes them, red frames grew in share and blue ones shrank,
the table is sorted by change, and `m` shows the other side. With --source, a function's page ends with
its hot lines.

It uses 256 colours, or none under NO_COLOR. Without a terminal it exits with 2.",
        memory: "Grows with the number of distinct stacks and names. Samples with times add up to 64 MiB, \
            and beyond that their times are rounded.",
        groups: &[
            Group { title: "Options", flags: &[BASE, SOURCE] },
            SELECTION,
            NAMING,
            INPUT,
            Group { title: "General", flags: &[HELP, VERSION] },
        ],
        examples: &[
            ("Explore a recording, with its source", "stack-view --source . perf.data"),
            ("Record a program, and then explore it", "stack-record --header -- ./app | stack-view"),
            ("See what changed", "stack-view --base before.pb.gz after.pb.gz"),
        ],
    },
    run,
};

#[cfg(feature = "view")]
fn run(context: &Context) -> Result<Status> {
    viewing::run(context)
}

#[cfg(not(feature = "view"))]
fn run(_: &Context) -> Result<Status> {
    Err(crate::error::Error::missing_feature("the terminal viewer", "view"))
}

#[cfg(feature = "view")]
mod viewing {
    use std::path::PathBuf;

    use super::{BASE, Context, Result, Status};
    use crate::cmd::pipeline;
    use crate::collect::{OtherColumns, Wanted};
    use crate::load::Loader;
    use crate::model::{Columns, Facts};
    use crate::view::{self, Invocation, Subject, Theme};

    pub fn run(context: &Context) -> Result<Status> {
        let files = context.files()?;
        view::require_terminal()?;
        let loader = context.loader()?;
        let subject = load(context, &loader, &files)?;
        context.report.clear_progress();
        let theme = if Context::is_colour_refused() { Theme::Monochrome } else { Theme::Colours };
        let base = context.args.path(&BASE);
        let invocation = Invocation {
            commands: pipeline::reading(&context.args, base.as_deref(), &files, subject.diff_of.is_some()),
            during: loader.selection.during,
        };
        match view::run(subject, &invocation, theme)? {
            Some(pipeline) => context.write(|output| output.put(pipeline)),
            None => Ok(Status::Success),
        }
    }

    fn load(context: &Context, loader: &Loader, files: &[PathBuf]) -> Result<Subject> {
        let sources = context.sources(loader, files)?;
        let facts = Facts::FUNCTION | (Facts::SOURCE | Facts::MODULE).when(sources.is_some());
        let base = context.args.path(&BASE);
        context.check_stdin_once(files.iter().chain(&base))?;
        let mut subject = match base {
            Some(base) => {
                let (diff, measured) = loader.load_diff(&[base], files, facts)?;
                Subject { sliced: diff.into(), diff_of: Some(measured), sources }
            }
            None => {
                let wanted = Wanted { others: OtherColumns::All, facts, ..Wanted::ONE };
                let sliced = loader.load_sliced(files, wanted)?;
                let diff_of = sliced.profile.columns().is_diff().then(<[Columns; 2]>::default);
                Subject { sliced, diff_of, sources }
            }
        };
        subject.sources.iter_mut().for_each(|sources| sources.ages.learn(&subject.sliced.profile));
        Ok(subject)
    }
}
