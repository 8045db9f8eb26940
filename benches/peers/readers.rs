//! The readers of other profilers' files. One that has no peer is set beside `wc -l`, the limit for reading a file.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::io::Result;

use serde_json::json;

use crate::check::{Expected, Fingerprint};
use crate::generate::Program;
use crate::measure::Bench;
use crate::protobuf::{bytes, number, numbers, packed};
use crate::{print_race_heading, race};

const DISTINCT_STACKS: usize = 5_000;

/// Writes the samples in one format.
type Writer = fn(&Samples) -> Vec<u8>;

/// Samples of one thread, a millisecond apart.
struct Samples {
    names: Vec<String>,
    /// Each is root first, as places in `names`.
    stacks: Vec<Vec<usize>>,
    /// The place in `stacks` of each sample.
    order: Vec<usize>,
}

impl Samples {
    fn new(count: usize) -> Self {
        let mut program = Program::new(6);
        let functions = |_| program.sample().into_iter().map(|(function, _)| function).collect();
        let stacks = (0..DISTINCT_STACKS).map(functions).collect();
        let order = (0..count).map(|sample| sample * 7919 % DISTINCT_STACKS).collect();
        Self { names: program.names, stacks, order }
    }

    /// What folding gives, if each stack starts with `root` and each sample weighs `weight`.
    fn folded(&self, root: &str, weight: u64) -> Fingerprint {
        let mut expected = Fingerprint::default();
        for stack in &self.stacks {
            let names = Vec::from_iter(stack.iter().map(|&function| self.names[function].as_str()));
            expected.add(&(root.to_owned() + &names.join(";")), weight);
        }
        expected.times((self.order.len() / DISTINCT_STACKS) as u64)
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    print_race_heading();
    let generated: [(&str, Writer, usize, &str, u64); 4] = [
        ("a Firefox profile", firefox, 2_000_000, "engine;", 1),
        ("an xctrace export", xctrace, 200_000, "", 1),
        ("Trace Event spans", trace_events, 20_000, "", 500_000),
        ("an OTLP profile", otlp, 2_000_000, "", 1),
    ];
    for (job, write, count, root, weight) in generated {
        let samples = Samples::new(count);
        fs::write(bench.path("input"), write(&samples))?;
        bench.verify("$SU collapse input", &Expected::Folded(samples.folded(root, weight)));
        race(bench, &format!("fold {job}"), "$SU collapse input", &[("wc -l", "wc -l input")]);
    }
    let samples = Samples::new(50_000);
    fs::write(bench.path("source"), otlp(&samples))?;
    for (job, export) in
        [("sample lines", "to-json --format samples"), ("a callgrind profile", "to-callgrind")]
    {
        let convert_and_fold = format!("$SU {export} source -o input && $SU collapse input");
        bench.verify(&convert_and_fold, &Expected::Total(50_000));
        race(bench, &format!("fold {job}"), "$SU collapse input", &[("wc -l", "wc -l input")]);
    }
    // `python3` may be a script that starts the real one, and heaptrack would record only that script.
    let heaptrack = "python=$(python3 -c 'import sys; print(sys.executable)') \
        && PYTHONMALLOC=malloc heaptrack -o packed $python -c \
        'import argparse, ast, inspect; [ast.parse(inspect.getsource(argparse)) for _ in range(20)]' >/dev/null \
        && zstd -dcf packed.* | gzip -dcf >input \
        && heaptrack_print input | awk '/^calls to allocation functions:/ { print $5 }'";
    recorded(bench, "a heaptrack log", heaptrack, ("heaptrack_print", "heaptrack_print input"));
    // `jfr` insists on its extension.
    let jfr = format!(
        "java -XX:StartFlightRecording=settings=profile,filename=one.jfr '{}/tests/data/real/Demo.java' 300 >/dev/null \
         && yes one.jfr | head -40 | xargs cat >input && ln -f input input.jfr \
         && jfr summary input.jfr | awk '$1 == \"jdk.ExecutionSample\" {{ print $2 }}'",
        env!("CARGO_MANIFEST_DIR")
    );
    let print = "jfr print --events jdk.ExecutionSample --stack-depth 2048 input.jfr";
    recorded(bench, "a flight recording", &jfr, ("jfr print", print));
    Ok(())
}

/// Times a real recording. `record` writes it to `input`, and prints the total that its profiler reports.
fn recorded(bench: &Bench, what: &str, record: &str, peer: (&str, &str)) {
    let Some(total) = bench.output(record).and_then(|total| total.trim().parse().ok()) else {
        return println!("| top of {what} | it cannot be recorded here | | | | | |");
    };
    bench.verify("$SU top -n 0 --format json input", &Expected::Top(total));
    race(bench, &format!("top of {what}"), "$SU top input", &[peer]);
    bench.verify("$SU flame --format html input | $SU collapse", &Expected::Total(total));
    race(bench, "its page", "$SU flame --format html input", &[peer]);
}

fn firefox(samples: &Samples) -> Vec<u8> {
    let mut rows = HashMap::new();
    let (mut prefixes, mut frames) = (Vec::new(), Vec::new());
    let mut row_of = |prefix: Option<usize>, &function: &usize| {
        Some(*rows.entry((prefix, function)).or_insert_with(|| {
            prefixes.push(prefix);
            frames.push(function);
            frames.len() - 1
        }))
    };
    let leaves = Vec::from_iter(samples.stacks.iter().map(|stack| stack.iter().fold(None, &mut row_of)));
    let functions = Vec::from_iter(0..samples.names.len());
    let thread = json!({
        "name": "engine",
        "stackTable": { "prefix": prefixes, "frame": frames },
        "frameTable": { "func": functions },
        "funcTable": { "name": functions },
        "stringArray": samples.names,
        "samples": {
            "stack": Vec::from_iter(samples.order.iter().map(|&stack| leaves[stack])),
            "time": Vec::from_iter((0..samples.order.len()).map(|sample| sample as f64 + 0.125)),
        },
    });
    json!({ "meta": { "interval": 1, "preprocessedProfileVersion": 50 }, "threads": [thread] })
        .to_string()
        .into()
}

/// A frame, a backtrace or a weight is written out once, and referred to from then on.
fn xctrace(samples: &Samples) -> Vec<u8> {
    let mut ids = HashMap::new();
    let mut id_of = |tag: &'static str, key: usize| {
        let next = ids.len() + 1;
        let id = *ids.entry((tag, key)).or_insert(next);
        if id == next { Ok(id) } else { Err(format!("<{tag} ref=\"{id}\"/>")) }
    };
    let mut xml = String::from("<?xml version=\"1.0\"?>\n<trace-query-result><node>\n");
    for (sample, &stack) in samples.order.iter().enumerate() {
        xml += "<row>";
        let values = [("sample-time", 1_000_000 * sample), ("core", sample % 4), ("weight", 1_000_000)];
        for (tag, value) in values {
            let element = |id| format!("<{tag} id=\"{id}\" fmt=\"{value}\">{value}</{tag}>");
            xml += &id_of(tag, value).map_or_else(|reference| reference, element);
        }
        match id_of("backtrace", stack) {
            Err(reference) => xml += &reference,
            Ok(id) => {
                xml += &format!("<backtrace id=\"{id}\">");
                for &function in samples.stacks[stack].iter().rev() {
                    let name = samples.names[function].replace('<', "&lt;").replace('>', "&gt;");
                    let element = |id| format!("<frame id=\"{id}\" name=\"{name}\"/>");
                    xml += &id_of("frame", function).map_or_else(|reference| reference, element);
                }
                xml += "</backtrace>";
            }
        }
        xml += "</row>\n";
    }
    (xml + "</node></trace-query-result>\n").into()
}

/// Each sample is a nest of spans that last half a millisecond.
fn trace_events(samples: &Samples) -> Vec<u8> {
    let mut text = String::from("{\"traceEvents\":[{\"ph\":\"M\"}");
    for (sample, &stack) in samples.order.iter().enumerate() {
        for &function in &samples.stacks[stack] {
            let (name, time) = (&samples.names[function], 1000 * sample);
            let fields = format!(r#""pid":7,"tid":7,"ph":"X","ts":{time},"dur":500,"name":"{name}""#);
            write!(text, ",\n{{{fields},\"args\":{{\"id\":{function}}}}}").expect("a string takes any text");
        }
    }
    (text + "]}").into()
}

/// In schema 1.10. Entry 0 of each table is empty, and strings 1 and 2 are the type of the samples.
fn otlp(samples: &Samples) -> Vec<u8> {
    let mut tables: Vec<_> = [1, 2, 3, 6, 7].map(|table| bytes(table, "")).into();
    tables.extend(["", "samples", "count"].map(|string| bytes(5, string)));
    for (name, function) in samples.names.iter().zip(1..) {
        tables.extend([
            bytes(5, name),
            bytes(3, number(1, function + 2)),
            bytes(2, bytes(3, number(1, function))),
        ]);
    }
    let locations =
        |stack: &Vec<usize>| Vec::from_iter(stack.iter().rev().map(|&function| function as u64 + 1));
    tables.extend(samples.stacks.iter().map(|stack| bytes(7, packed(1, &locations(stack)))));
    let sample = |&stack: &usize| bytes(2, [number(1, stack as u64 + 1), packed(4, &[1])].concat());
    let profile = [bytes(1, numbers(&[1, 2])), samples.order.iter().flat_map(sample).collect()].concat();
    [bytes(1, bytes(2, bytes(2, profile))), bytes(2, tables.concat())].concat()
}
