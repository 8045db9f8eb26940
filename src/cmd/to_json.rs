//! `stack-to-json`.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;

use super::flags::{GENERAL, INPUT, LINE_BUFFERED};
use super::{Context, Status, Tool};
use crate::cli::{Flag, Group, Spec, Value};
use crate::error::Result;
use crate::export::json_lines::JsonLines;
use crate::export::perf_json::PerfJson;
use crate::export::{json_columns, json_tree, speedscope};
use crate::folded::Record;
use crate::import::{Filter, Loader, perf};
use crate::io::Output;
use crate::model::{Merge, Pick};

const FORMAT: Flag = Flag::new(
    "format",
    Value::Choice("FORMAT", &["lines", "tree", "columns", "speedscope", "perf"]),
    "The shape to write. The default is lines.",
);

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "to-json",
        summary: "write a profile as JSON",
        usage: &["[OPTIONS] [FILE...]"],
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

`speedscope` is a sampled profile in input order.

`perf` is the layout of `perf data convert --to-json`, streamed with a line for each sample. It is
written from perf.data or `perf script` text, and leaves out the fields that the text lacks. Folded
input has no times or pids, and is refused.

    {"linux-perf-json-version":1,"headers":{...},"samples":[
    {"timestamp":61591204,"pid":7,"tid":9,"cpu":1,"comm":"app","callchain":[{"ip":"0x4ee",...}]}]}"#,
        memory: "With --format lines, constant for folded text; with perf, only symbols are held. With speedscope, it grows with the number of lines \
                 or samples. Otherwise it grows with the number of distinct stacks and names.",
        groups: &[Group { title: "Options", flags: &[FORMAT, LINE_BUFFERED] }, INPUT, GENERAL],
        examples: &[
            (
                "Keep the deep stacks, with jq",
                "stack-to-json run.folded | jq -c 'select(.stack | length > 50)' | stack-collapse",
            ),
            (
                "Make a file for speedscope's time order",
                "stack-to-json --format speedscope perf.data -o run.speedscope.json",
            ),
        ],
    },
    run,
};

impl Filter for JsonLines {
    #[inline]
    fn apply(&mut self, record: Record, out: &mut Vec<u8>) -> Result<bool> {
        self.push(record, out);
        Ok(true)
    }
}

fn run(context: &Context) -> Result<Status> {
    let files = context.files()?;
    let load = |merge| context.loader()?.load_merging(&files, Pick::Carry, merge);
    context.write(|output| match context.args.choice(&FORMAT) {
        Some("tree") => json_tree::write(&load(Merge::All)?, output),
        Some("columns") => json_columns::write(&load(Merge::All)?, output),
        Some("speedscope") => speedscope::write(&load(Merge::Nothing)?, output),
        Some("perf") => write_samples(&context.loader()?, &files, output),
        _ => {
            let loader = context.streaming_loader(output)?;
            loader.stream(&files, JsonLines::new, |_, chunk| {
                output.put(&chunk.text)?;
                if loader.pace.live {
                    output.flush()?;
                }
                Ok(ControlFlow::Continue(()))
            })
        }
    })
}

fn write_samples(loader: &Loader, files: &[PathBuf], output: &mut Output) -> Result<()> {
    let mut json = PerfJson::new(output);
    for file in files {
        loader.with_input(file, |input, format| perf::list(input, format, &loader.options, &mut json))?;
    }
    if json.mixes_events() {
        loader.report.note("the samples are of several events, which perf's layout does not tell apart; --sample-index picks one");
    }
    json.finish()
}
