//! `stack-to-json`.

use super::flags::{GENERAL, LINE_BUFFERED};
use super::formats::names_of;
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool};
use crate::cli::{Flag, Group, Spec, Value};
use crate::error::Result;
use crate::export::{JSON_OUTPUTS, OutputOptions, find_output};

const FORMAT: Flag = Flag::new(
    "format",
    Value::Choice("FORMAT", &names_of!(JSON_OUTPUTS)),
    "The shape to write. The default is lines.",
);

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "to-json",
        summary: "write a profile as JSON",
        usage: &["[OPTIONS] [FILE...]"],
        ends_flags_at_operand: false,
        about: r#"
Writes valid JSON whatever bytes a name holds, with exact weights. A byte that is not UTF-8 becomes
the four characters `\xNN`.

`lines` streams an object for each line. With several columns it adds `"weights"`, and `"columns"`
where they have names.

    {"stack":["main","parse"],"weight":12}

`tree` is the input of d3-flame-graph. Values are inclusive, the root is named `root`, and the nodes
of a diff also have `"delta"`, the inclusive change.

    {"name":"root","value":12,"children":[...]}

`columns` is that tree without nesting: each array has an entry for every node, parents first and
siblings by weight and then name. The root is at 0, with parent -1, and `"frame"` indexes `"frames"`.

    {"frames":[...],"frame":[...],"parent":[...],"self":[...],"total":[...]}

`speedscope` has a sampled profile for each thread, in time order or else in that of the input. Frames
have their files and lines.

`trace` is Trace Event JSON with a track for each thread. Perfetto shows it as a flame chart, and the
Firefox Profiler as markers. Each sample lasts as long as it weighs, and moves where it would overlap
the one before or leave a gap too short for another. A weight that is no time is scaled into one, with
a note. Without times, samples follow each other. So do files, unless they hold different threads at the
same time.

`samples` streams an object for each sample, with all that the input tells of it, and reads back with
nothing lost. A fact that is not known has no key. Frames come root first, and times are nanoseconds.
An opening object without `"frames"` has the measures.

    {"time":61591204,"pid":7,"tid":9,"thread":"app","cpu":1,"weight":1,"frames":[{"function":...}]}

`perf` is the layout of `perf data convert --to-json`, streamed with a line for each sample. It is
written from any input with times, and leaves out the fields that the input lacks. It has no weights or
events, so it holds the samples of one measure, unless you ask for `--sample-index all`.

    {"linux-perf-json-version":1,"headers":{...},"samples":[
    {"timestamp":61591204,"pid":7,"tid":9,"cpu":1,"comm":"app","callchain":[{"ip":"0x4ee",...}]}]}"#,
        memory: "With --format lines, constant for folded text; with samples or perf, only the distinct frames are \
                 held. With speedscope or trace, it grows with the number of lines or samples. Otherwise it \
                 grows with the number of distinct stacks and names.",
        groups: &[
            Group { title: "Options", flags: &[FORMAT, LINE_BUFFERED] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            (
                "Keep the deep stacks, with jq",
                "stack-to-json run.folded | jq -c 'select(.stack | length > 50)' | stack-collapse",
            ),
            (
                "List the threads that ran on CPU 3",
                "stack-to-json --format samples perf.data | jq -r 'select(.cpu == 3) | .thread' | sort -u",
            ),
            (
                "Make a file for speedscope's time order",
                "stack-to-json --format speedscope perf.data -o run.speedscope.json",
            ),
            (
                "See in Perfetto what each thread did, and when",
                "stack-to-json --format trace perf.data -o run.trace.json",
            ),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let format = context.args.choice(&FORMAT).and_then(find_output).unwrap_or(JSON_OUTPUTS[0]);
    let files = context.files()?;
    let output = context.output()?;
    let loader = if format.name == JSON_OUTPUTS[0].name {
        context.streaming_loader(&output)?
    } else {
        context.loader()?
    };
    format.write(&loader, (&files).into(), OutputOptions::default(), output)?;
    Ok(Status::Success)
}
