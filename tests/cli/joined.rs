//! Files that were joined with `cat` add up or are refused, in every format of the registry.

use std::fs;

use crate::support::{Outcome, project, run, tool};

/// The formats that cannot hold two recordings. All others add them up.
const REFUSED: &[&str] = &["heaptrack", "otlp", "perf-data", "pprof", "pstats"];

/// The sample of each format that a tool does not write. The rest are in `small`, under the format's name.
const RECORDINGS: &[(&str, &str)] = &[
    ("austin-full", "real/austin-full.txt"),
    ("austin-mojo", "real/austin.mojo"),
    ("callgrind", "real/xdebug.out"),
    ("cpuprofile", "real/node.cpuprofile"),
    ("dhat", "real/dhat.json"),
    ("eu-stack", "dumps/eu-stack.txt"),
    ("folded", "real/py-spy.folded"),
    ("gdb", "dumps/gdb.txt"),
    ("ghc", "real/ghc.prof"),
    ("ghc-json", "real/ghc-json.prof.xz"),
    ("go-text", "real/go-heap.txt.xz"),
    ("goroutines", "real/goroutines.txt"),
    ("gperftools-cpu", "real/gperftools.cpu.xz"),
    ("gperftools-heap", "real/gperftools.heap.xz"),
    ("heapprofile", "real/node.heapprofile"),
    ("heaptrack", "real/heaptrack.txt"),
    ("jcmd-json", "real/jcmd.json"),
    ("jcmd-text", "real/jcmd.txt"),
    ("jemalloc", "real/jemalloc.heap.xz"),
    ("jfr", "real/java.jfr.xz"),
    ("jstack", "dumps/jstack.txt"),
    ("massif", "real/massif.out"),
    ("perf-data", "perf-data/app.data"),
    ("perf-script", "perf-data/app.txt"),
    ("pprof", "real/go-cpu.pb.gz"),
    ("pprof-raw", "real/go-cpu.raw.txt"),
    ("pstats", "real/cprofile.pstats"),
    ("py-spy-dump", "real/py-spy-dump.txt"),
    ("speedscope", "real/py-spy.speedscope.json"),
    ("stackprof", "real/stackprof.json"),
    ("trace-events", "real/viztracer.json"),
];

fn sample(format: &str) -> Vec<u8> {
    let written_by = |line| run(line, "main;pay 3\nmain 2\n").bytes();
    match format {
        "flame" => written_by("flame"),
        "json" => written_by("to-json --format tree"),
        "samples" => written_by("to-json --format samples"),
        _ => {
            let listed = RECORDINGS.iter().find(|(name, _)| *name == format);
            let path = listed.map_or(format!("small/{format}"), |(_, path)| (*path).to_owned());
            fs::read(project("tests/data").join(path)).unwrap_or_else(|_| panic!("{format} needs a sample"))
        }
    }
}

fn formats() -> Vec<String> {
    let table = tool("--formats").run().ok();
    table.lines().filter_map(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0.to_owned())).collect()
}

fn weight(outcome: &Outcome) -> f64 {
    let folded = String::from_utf8_lossy(&outcome.stdout);
    folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
}

#[test]
fn joined_files_add_up_or_are_refused_in_every_format() {
    let formats = formats();
    assert!(formats.len() > RECORDINGS.len());
    let mut wrong = Vec::new();
    for format in formats {
        let file = sample(&format);
        let alone = run(&format!("collapse --input-format {format}"), &file);
        assert!(alone.code == Some(0) && weight(&alone) > 0.0, "{format}: {}", alone.stderr);
        let adds_up = |joined: &Outcome| joined.code == Some(0) && weight(joined) == 2.0 * weight(&alone);
        let is_refused = |joined: &Outcome| joined.code == Some(2) && joined.stdout.is_empty();

        let joined = run("collapse", file.repeat(2));
        if !(if REFUSED.contains(&&*format) { is_refused(&joined) } else { adds_up(&joined) }) {
            wrong.push(format!("{format}: {} for {}; {}", weight(&joined), weight(&alone), joined.stderr));
        }
        // Text that was pasted has no final newline, and text from Windows may open with a byte order mark.
        let Ok(text) = str::from_utf8(&file) else { continue };
        for (form, text) in
            [("pasted", text.trim_end().to_owned() + text), ("marked", format!("\u{feff}{text}").repeat(2))]
        {
            let joined = run("collapse --strict", text);
            // A folded weight that runs into the next line becomes part of a name, which may be anything.
            let is_hidden = format == "folded" && form == "pasted";
            if !adds_up(&joined) && !is_refused(&joined) && !is_hidden {
                wrong.push(format!("{format}, {form}: {} for {}", weight(&joined), weight(&alone)));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn perfs_periods_are_not_added_to_counts() {
    let sample = |period| format!("app 10 1.000000: {period} cpu-clock: \n\t 4a0 work (/app)\n\n");
    let text = sample("250000") + &sample("");
    run("collapse", &text).fails(&[":4: ", "no period", "--weight samples"]);
    run("collapse --all-events", &text).fails(&["no period"]);
    assert_eq!(run("collapse --weight samples", &text).ok(), "app;work 2\n");
    assert_eq!(run("collapse", sample("") + &sample("250000")).ok(), "app;work 2\n");
}

#[test]
fn each_copy_from_instruments_has_its_own_columns() {
    let first = "Weight\tSelf Weight\tSymbol Names\n2.00 ms  100.0%\t2.00 ms\t main\n";
    let second = "Running Time\tSelf (ms)\t\tSymbol Name\n3.0ms  100.0%\t3\t \tidle\n";
    assert_eq!(run("collapse", [first, second].concat()).ok(), "main 2000000\nidle 3000000\n");
    run("collapse", [first.trim_end(), second].concat()).fails(&[":2: ", "runs into"]);
    run("collapse", first.to_owned() + &first.replace("ms", "Mc")).fails(&["do not agree"]);
}
