//! Picking the tool, from the name the binary was called by or from its first argument.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::flags::{HELP, OUTPUT, VERSION};
use super::inherited::{self, Dialect, QUIET};
use super::registry::{TOOLS, listing, specs};
use super::{Context, Status, Tool, formats, install};
use crate::cli::{Args, Flag, Group, Spec, Value, help, nearest};
use crate::error::{Error, Result};
use crate::io::{Output, Report};
use crate::sys::allocator;

const LIST: Flag = Flag::switch("list", "Print the name of each tool.");
const FORMATS: Flag = Flag::switch("formats", "Print the table of input formats, with what each records.");
const COMPAT: Flag = Flag::switch(
    "compat",
    "With `install`, also make links named flamegraph.pl, stackcollapse-perf.pl, difffolded.pl, inferno-flamegraph, \
     inferno-collapse-perf and inferno-diff-folded, under which the tools take those programs' command lines.",
);
const PREFIX: Flag = Flag::new(
    "prefix",
    Value::Dir("DIR"),
    "With `install`, put the links in DIR/bin, and man pages and shell completions under DIR/share.",
);

const STACKUTILS: Tool = Tool {
    spec: Spec {
        name: "stackutils",
        summary: "small, fast filters for folded stacks",
        usage: &["TOOL [OPTIONS] [FILE...]", "install [DIR] [--prefix DIR] [--compat]"],
        ends_flags_at_operand: false,
        about: "
One binary holds all the tools. Run one as `stackutils sort`, or by a link of its own name, such as
`stack-sort`. `stackutils install` makes those links, in DIR or else beside the binary. It is safe
to repeat, and never replaces a file that is not its own link.

The tools speak folded text: a line for each stack, with its frames from the root down and then its
weight.

    main;parse;read 12

Each of them also reads every other format that `stack-collapse` knows, compressed or not. Data goes
to standard output and nothing else does.",
        memory: "Each tool's page says what its memory grows with.",
        groups: &[Group { title: "Options", flags: &[LIST, FORMATS, PREFIX, COMPAT, HELP, VERSION] }],
        examples: &[
            (
                "Install the links, man pages and completions for one user",
                "stackutils install --prefix ~/.local",
            ),
            (
                "Fold a recording and put the heaviest paths first",
                "perf script | stack-collapse-perf | stack-sort --heavy",
            ),
        ],
    },
    run,
};

fn find(name: &OsStr) -> Option<&'static Tool> {
    let name = name.to_str()?;
    TOOLS.iter().copied().find(|tool| tool.spec.name == name.strip_prefix("stack-").unwrap_or(name))
}

/// Runs the tool that the command line asks for. Returns its outcome, and the [`Report`] that prints messages
/// under the tool's name.
pub fn dispatch(called_as: &OsStr, mut arguments: Vec<OsString>) -> (Report, Result<Status>) {
    if let Some(incumbent) = inherited::incumbent(called_as)
        && let Some(tool) = find(incumbent.tool.as_ref())
    {
        let report = Report::new(incumbent.name);
        allocator::set_tool_name(incumbent.name.to_owned());
        arguments.splice(..0, incumbent.implied.iter().map(OsString::from));
        let outcome = start(tool, incumbent.dialect, arguments, &report);
        return (report, outcome);
    }
    let link = Path::new(called_as).file_stem().filter(|name| name.as_encoded_bytes().starts_with(b"stack-"));
    if link.is_none() && arguments.first().is_some_and(|first| first == "help") {
        arguments.retain(|word| word != "help");
        arguments.push("--help".into());
    }
    let tool = link.and_then(find).or_else(|| take_tool_name(&mut arguments)).unwrap_or(&STACKUTILS);
    let report = Report::new(&tool.spec.command());
    allocator::set_tool_name(tool.spec.command());
    let outcome = match link {
        Some(link) if tool.spec.is_multicall() => Err(unknown_tool(link)),
        _ => start(tool, Dialect::Own, arguments, &report),
    };
    (report, outcome)
}

/// If the first argument names a tool, removes the argument and returns the tool.
fn take_tool_name(arguments: &mut Vec<OsString>) -> Option<&'static Tool> {
    let tool = find(arguments.first()?)?;
    arguments.remove(0);
    Some(tool)
}

/// Parses the arguments, and then prints the help or the version, or runs the tool.
fn start(tool: &'static Tool, dialect: Dialect, arguments: Vec<OsString>, report: &Report) -> Result<Status> {
    let is_multicall = tool.spec.is_multicall();
    let is_tool_name = |first: &&OsString| *first != "install" && !first.as_encoded_bytes().starts_with(b"-");
    if let Some(name) = arguments.first().filter(|first| is_multicall && is_tool_name(first)) {
        return Err(unknown_tool(name));
    }
    let args = Args::parse(&tool.spec, inherited::respelled(&tool.spec, dialect, arguments))?;
    if args.has_short(&HELP) && !is_multicall {
        print(&help::brief(&tool.spec), report)
    } else if args.has(&HELP) {
        print(&help::full(&tool.spec, listing(&tool.spec).as_ref()), report)
    } else if args.has(&VERSION) {
        let name = if is_multicall { String::new() } else { " (stackutils)".to_owned() };
        print(&format!("{}{name} {}\n", tool.spec.command(), env!("CARGO_PKG_VERSION")), report)
    } else if args.all(&OUTPUT).count() > 1 {
        Err(Error::new("-o is given twice, and a run writes one output")
            .hint("write a profile once, and convert that"))
    } else {
        // In stack-grep, --quiet is about the output instead.
        let is_quiet = args.in_order().any(|(flag, _)| flag.long == QUIET.long && flag.is_inherited);
        let report = if is_quiet { Report::default() } else { report.clone() };
        (tool.run)(&Context { spec: &tool.spec, args, dialect, report })
    }
}

fn run(context: &Context) -> Result<Status> {
    match context.args.operands.as_slice() {
        [] if context.args.has(&LIST) => {
            print(&specs().iter().map(|spec| spec.command() + "\n").collect::<String>(), &context.report)
        }
        [] if context.args.has(&FORMATS) => print(&formats::table(), &context.report),
        [verb, directory @ ..] if verb == "install" && directory.len() <= 1 => {
            let prefix = context.args.path(&PREFIX);
            install::run(
                &STACKUTILS.spec,
                directory.first().map(Path::new),
                prefix.as_deref(),
                if context.args.has(&COMPAT) { &inherited::INCUMBENTS } else { &[] },
                &context.report,
            )
        }
        _ => Err(context.usage_error("name a tool, or `install`")),
    }
}

fn print(text: &str, report: &Report) -> Result<Status> {
    let mut output = Output::open(None, report)?;
    output.put(text)?;
    output.finish().map(|()| Status::Success)
}

fn unknown_tool(name: &OsStr) -> Error {
    let name = name.to_string_lossy();
    let names = TOOLS.iter().map(|tool| tool.spec.name).chain(["install"]);
    let hint = match nearest(name.strip_prefix("stack-").unwrap_or(&name), names) {
        Some(near) => format!("did you mean `stackutils {near}`?"),
        None => "`stackutils --help` lists the tools".to_owned(),
    };
    Error::new(format!("unknown tool `{name}`")).hint(hint)
}
