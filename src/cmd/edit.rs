//! `stack-edit`.

use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;

use super::flags::{GENERAL, LINE_BUFFERED};
use super::reading::{INPUT, NAMING, SELECTION};
use super::stripping::{self, STRIP};
use super::{Context, Status, Tool};
use crate::analysis::edit::{Edit, Editor, FrameEdit, Replacement};
use crate::analysis::pattern;
use crate::cli::{Flag, Group, Spec, Value};
use crate::error::Result;
use crate::folded::{self, Record, Writer};
use crate::load::stream::Filter;
use crate::model::Weight;

const REPLACE: Flag = Flag::new(
    "replace",
    Value::Pair("PATTERN TEXT"),
    "Replace every match in each frame. In TEXT, $1 or ${name} is a group and $$ a dollar sign. A frame stays \
     one frame, so `;` is written `:`, and a frame that ends up empty is dropped.",
);
const DROP: Flag = Flag::new("drop", Value::Text("PATTERN"), "Remove the frames that match.");
const KEEP: Flag = Flag::new("keep", Value::Text("PATTERN"), "Remove the frames that do not match.");
const DEMANGLE: Flag = Flag::switch(
    "demangle",
    "Demangle Rust and C++ symbols, and half-demangled Rust with `$LT$` in it. Hashes and parameter lists \
     are left out, as perf does.",
);
const ADD_ROOT: Flag = Flag::new("add-root", Value::Text("FRAME"), "Put FRAME before the first frame.");
const MAX_DEPTH: Flag = Flag::new("max-depth", Value::Text("N"), "Keep the first N frames of each stack.");
const INVERT: Flag = Flag::switch("invert", "Reverse each stack, so that the leaf is the root.");
const FOLD_RECURSION: Flag = Flag::switch(
    "fold-recursion",
    "Cut out the calls between a frame and its return, so that `a;b;c;b;d` is `a;b;d`. Frames without a name \
     of their own, such as `[unknown]`, fold only with their neighbours.",
);
const SCALE: Flag = Flag::new(
    "scale",
    Value::Text("FACTOR"),
    "Multiply the weights of every column, to nine decimal places.",
);

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "edit",
        summary: "rewrite frames, like sed",
        usage: &["[OPTIONS] [FILE...]"],
        ends_flags_at_operand: false,
        about: "
Applies the edits to each line, in the order given. A pattern is a regular expression that sees one
frame at a time, as in `stack-grep`. Only `--scale` changes a weight: a stack that loses every frame
becomes the empty stack. Stacks that become equal stay lines of their own, which every tool adds up.

    --strip          before                 after
    lines            parse:json.c:12        parse
    addresses        read+0x1a, 0x7f3a10    read, [unknown]
    generics         Vec<u8>::push          Vec::push
    annotations      schedule_[k]           schedule
    thread-numbers   worker-3, java-12/34   worker, java
    build-details    hash.isra.0, f_[j]     hash, f
    closure-numbers  serve.func2            serve.func

Build details are what `stack-compare` overlooks: clone suffixes, return types, Rust's hashes, the
numbers of Java's generated classes, and JIT tiers.",
        memory: "Bounded for folded text: each thread has a few blocks, and up to 16 MiB of names that it has \
                 edited before. Any other format is folded first, in memory that grows with its distinct stacks \
                 and names.",
        groups: &[
            Group { title: "Frames", flags: &[REPLACE, DROP, KEEP, DEMANGLE, STRIP] },
            Group { title: "Stacks", flags: &[ADD_ROOT, MAX_DEPTH, INVERT, FOLD_RECURSION, SCALE] },
            Group { title: "Output", flags: &[LINE_BUFFERED] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            ("Join the threads of a pool", "stack-edit --strip thread-numbers run.folded | stack-merge"),
            (
                "Charge library time to your own code",
                "stack-edit --keep '^shop::' run.folded | stack-top --self",
            ),
            ("Shorten a prefix", "stack-edit --replace '^com/example/(.*)' '$1' run.folded"),
        ],
    },
    run,
};

impl Filter for Editor {
    #[inline]
    fn apply(&mut self, record: Record, out: &mut Vec<u8>) -> Result<bool> {
        self.push_line(record, out).map(|()| true)
    }
}

fn run(context: &Context) -> Result<Status> {
    let edits = context.args.in_order().filter_map(|(flag, values)| edit(flag, values).transpose());
    let editor = Editor::new(edits.collect::<Result<_>>()?);
    let files = context.files()?;
    context.write(|output| {
        output.refuse_as_input(&files)?;
        let loader = context.streaming_loader(output)?;
        let mut writer = Writer::new(output);
        loader.stream(
            (&files).into(),
            |_| editor.clone(),
            |heading, chunk| {
                // A stated period would not fit scaled weights.
                if !context.args.has(&SCALE) {
                    writer.set_notes(&heading.notes);
                }
                writer.put_lines(&heading.columns, &chunk.text, loader.pace.live).map(ControlFlow::Continue)
            },
        )?;
        writer.finish().map(drop)
    })
}

/// The edit that a flag asks for, if it is one.
fn edit(flag: &Flag, values: &[OsString]) -> Result<Option<Edit>> {
    let bytes = |index: usize| values[index].as_encoded_bytes();
    Ok(Some(match flag.long {
        "replace" => Edit::Frame(FrameEdit::Replace(Replacement::new(bytes(0), bytes(1))?)),
        "drop" => Edit::Frame(FrameEdit::Drop(pattern::compile(bytes(0))?)),
        "keep" => Edit::Frame(FrameEdit::Keep(pattern::compile(bytes(0))?)),
        "demangle" => Edit::Frame(FrameEdit::Demangle),
        "strip" => Edit::Frame(FrameEdit::Strip(stripping::part(&values[0]))),
        "add-root" => {
            let mut root = Vec::new();
            folded::push_name(&mut root, bytes(0));
            Edit::AddRoot(root)
        }
        "max-depth" => Edit::MaxDepth(flag.parse(&values[0], "a whole number")?),
        "invert" => Edit::Invert,
        "fold-recursion" => Edit::FoldRecursion,
        "scale" => Edit::Scale(factor(&values[0])?),
        _ => return Ok(None),
    }))
}

/// Refuses a factor that would lose much of itself in rounding, and so give wrong weights.
fn factor(value: &OsStr) -> Result<Weight> {
    const WHAT: &str = "a number of 0 or more, with up to nine decimal places";
    let factor: Weight = SCALE.parse(value, WHAT)?;
    let wanted: f64 = SCALE.parse(value, WHAT)?;
    if factor.is_negative() || (factor.to_f64() - wanted).abs() > 1e-6 * wanted {
        return Err(SCALE.refuse(value, WHAT).hint("two uses of --scale multiply"));
    }
    Ok(factor)
}
