//! `cargo bench [-- races|readers|many|start|growth|record|view]`: our tools beside the peers that are installed.
//!
//! Every result of ours is checked against what the generator of its input knows, before it is timed.
#![expect(clippy::print_stdout, reason = "the table is the result")]

mod check;
mod generate;
mod many;
mod measure;
#[path = "../../tests/cli/protobuf.rs"]
mod protobuf;
mod readers;
mod recording;
#[cfg(all(unix, feature = "view"))]
#[path = "../../tests/cli/terminal.rs"]
mod terminal;
#[cfg(all(unix, feature = "view"))]
mod viewer;

use std::fs;
use std::io::Result;

use check::Expected;
use generate::{Program, RARE};
use measure::{Bench, best_times};

const AWK_TOP: &str = r#"{ w = $NF; sub(/ [0-9]+$/, ""); n = split($0, frame, ";"); self[frame[n]] += w
    while (n > 0) { f = frame[n--]; if (last[f] != NR) total[f] += w; last[f] = NR } }
    END { for (f in total) print total[f], self[f], f }"#;
const JQ_FOLD: &str = r#".samples[] | [.comm, (.callchain | reverse | .[].symbol)] | join(";")"#;

type Part = fn(&Bench) -> Result<()>;

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: &[(&str, Part)] = &[
        ("races", races),
        ("readers", readers::run),
        ("many", many::run),
        ("start", start),
        ("growth", growth),
        ("record", recording::run),
        #[cfg(all(unix, feature = "view"))]
        ("view", viewer::run),
    ];
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            part(&Bench(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?))?;
        }
    }
    Ok(())
}

fn memory(megabytes: Option<f64>) -> String {
    megabytes.map_or("?".to_owned(), |megabytes| format!("{megabytes:.0} MB"))
}

fn print_race_heading() {
    println!(
        "\n| Job | Ours | Memory | Fastest peer | Its time | Its memory | Ratio |\n|---|--:|--:|---|--:|--:|--:|"
    );
}

/// Prints our time beside that of the fastest of the peers that run. Each peer is a name and a command.
fn race(bench: &Bench, job: &str, ours: &str, peers: &[(&str, &str)]) {
    let scripts = [ours].into_iter().chain(peers.iter().map(|&(_, script)| script));
    let times = best_times(&mut scripts.map(|script| bench.shell(script)).collect::<Vec<_>>(), 9);
    let time = times[0].expect("our command ran before");
    print!("| {job} | {time:.3} s | {} | ", memory(bench.megabytes(ours)));
    let ran = peers.iter().zip(&times[1..]).filter_map(|(peer, time)| Some((peer, (*time)?)));
    match ran.min_by(|a, b| a.1.total_cmp(&b.1)) {
        Some(((name, script), theirs)) => {
            println!("{name} | {theirs:.3} s | {} | {:.1} |", memory(bench.megabytes(script)), theirs / time);
        }
        None => println!("{} is not installed | | | |", peers[0].0),
    }
}

fn races(bench: &Bench) -> Result<()> {
    let text = Expected::Folded(Program::new(1).perf_text(&bench.path("perf.txt"), 40_000)?);
    let json = Expected::Folded(Program::new(2).perf_json(&bench.path("perf.json"), 20_000)?);
    let (a, rare) = Program::new(3).folded(&bench.path("a"), 100_000, 4)?;
    let (b, _) = Program::new(4).folded(&bench.path("b"), 100_000, 4)?;
    print_race_heading();
    let run = |job, ours: &str, expected: &Expected, peers: &[(&str, &str)]| {
        let is_table = matches!(expected, Expected::Top(_));
        bench
            .verify(&if is_table { format!("{ours} -n 0 --format json") } else { ours.to_owned() }, expected);
        race(bench, job, ours, peers);
    };
    let inferno =
        [("inferno", "inferno-collapse-perf -n1 perf.txt"), ("inferno", "inferno-collapse-perf perf.txt")];
    let piped = [
        ("inferno", "cat perf.txt | inferno-collapse-perf -n1"),
        ("inferno", "cat perf.txt | inferno-collapse-perf"),
    ];
    run("fold perf text", "$SU collapse-perf perf.txt", &text, &inferno);
    run("the same, one thread each", "$SU collapse-perf -j1 perf.txt", &text, &inferno[..1]);
    run("the same, from a pipe", "cat perf.txt | $SU collapse-perf", &text, &piped);
    run("the same, beside the limit", "$SU collapse-perf perf.txt", &text, &[("wc -l", "wc -l perf.txt")]);
    run(
        "fold DTrace text",
        "$SU collapse dtrace.txt",
        &Expected::Folded(Program::new(5).dtrace_text(&bench.path("dtrace.txt"), 40_000)?),
        &[
            ("inferno", "inferno-collapse-dtrace -n1 dtrace.txt"),
            ("inferno", "inferno-collapse-dtrace dtrace.txt"),
        ],
    );
    run(
        "fold perf JSON",
        "$SU collapse perf.json",
        &json,
        &[("jq", &format!("jq -r '{JQ_FOLD}' perf.json"))],
    );
    run("sort", "$SU sort --heavy a", &Expected::Folded(a), &[("sort", "sort a")]);
    run("diff", "$SU diff a b", &Expected::Diff(a, b), &[("inferno", "inferno-diff-folded a b")]);
    // grep and ripgrep stop at the first match when they write to /dev/null.
    let [ours, rg, grep] = ["$SU grep", "rg", "grep"].map(|tool| format!("{tool} {RARE} a >hits"));
    bench.verify(&format!("{ours} && cat hits"), &Expected::Folded(rare));
    race(bench, "grep", &ours, &[("ripgrep", &rg), ("grep", &grep)]);
    run("to JSON", "$SU to-json a", &Expected::JsonLines(a), &[("tr", "tr ';' , < a")]);
    run("top", "$SU top a", &Expected::Top(a.total), &[("mawk", &format!("mawk '{AWK_TOP}' a"))]);
    run("flame graph", "$SU flame a", &Expected::Picture(a.total), &[("inferno", "inferno-flamegraph a")]);
    bench.verify("$SU to-pprof a -o a.pb.gz && $SU collapse a.pb.gz", &Expected::Folded(a));
    let pprof = [("pprof", "\"$(go env GOTOOLDIR)/pprof\" -symbolize=none -top a.pb.gz")];
    run("top of a pprof file", "$SU top a.pb.gz", &Expected::Top(a.total), &pprof);
    let record = "perf record -q -e cpu-clock -F 20000 -g -- sh -c 'for i in $(seq 40); do $SU sort a; done' >/dev/null \
                  && perf report --stdio -g none | awk '/Event count/ { print $NF }'";
    let Some(total) = bench.output(record).and_then(|total| total.trim().parse().ok()) else {
        println!("| fold perf.data | perf cannot record here | | | | | |");
        return Ok(());
    };
    let (ours, total) = ("$SU collapse-perf perf.data", Expected::Total(total));
    run(
        "fold perf.data",
        ours,
        &total,
        &[("perf script, inferno", "perf script --no-inline | inferno-collapse-perf")],
    );
    let report = "perf report --stdio --no-children --no-inline -q -s comm -g folded,0,caller,count";
    run("the same", ours, &total, &[("perf report", report)]);
    Ok(())
}

/// The whole life of each tool on a small file, beside that of `cat`.
fn start(bench: &Bench) -> Result<()> {
    let text = Program::new(1).perf_text(&bench.path("perf.txt"), 4)?;
    let (small, _) = Program::new(1).folded(&bench.path("small"), 7, 1)?;
    bench.verify("$SU collapse-perf perf.txt", &Expected::Folded(text));
    bench.verify("$SU sort small", &Expected::Folded(small));
    let tools = ["collapse", "sort", "grep engine", "edit --invert", "merge", "diff small", "top", "tree"];
    let tools = tools.into_iter().chain(["compare small", "flame", "to-json", "to-pprof", "to-callgrind"]);
    let lines = ["cat small".to_owned(), "$SU collapse-perf perf.txt".to_owned()];
    let lines: Vec<String> = lines.into_iter().chain(tools.map(|tool| format!("$SU {tool} small"))).collect();
    let times = best_times(&mut lines.iter().map(|line| bench.direct(line)).collect::<Vec<_>>(), 400);
    let size = fs::metadata(bench.path("small"))?.len();
    println!("\n| On {} KB | Time | Times cat |\n|---|--:|--:|", size / 1000);
    for (line, time) in lines.iter().zip(&times) {
        let (name, time) =
            (line.trim_start_matches("$SU ").split(' ').next().unwrap(), time.expect("it runs"));
        println!("| {name} | {:.2} ms | {:.2} |", 1000.0 * time, time / times[0].expect("cat runs"));
    }
    Ok(())
}

/// What ten times the input costs.
fn growth(bench: &Bench) -> Result<()> {
    println!(
        "\n| Growth | Time | Memory | Ten times as much | Its memory | Time ratio |\n|---|--:|--:|--:|--:|--:|"
    );
    let pair = |job: &str, runs: [(String, check::Fingerprint); 2]| {
        runs.iter().for_each(|(script, expected)| bench.verify(script, &Expected::Folded(*expected)));
        let times = best_times(&mut runs.each_ref().map(|(script, _)| bench.shell(script)), 5);
        let [small, large] = [0, 1].map(|run| times[run].expect("it ran before"));
        let [less, more] = runs.each_ref().map(|(script, _)| memory(bench.megabytes(script)));
        println!("| {job} | {small:.3} s | {less} | {large:.3} s | {more} | {:.1} |", large / small);
    };
    let text = Program::new(1).perf_text(&bench.path("perf.txt"), 20_000)?;
    let copies = 1_000_000_000u64.div_ceil(fs::metadata(bench.path("perf.txt"))?.len());
    let piped = |n| (format!("yes perf.txt | head -{n} | xargs cat | $SU collapse-perf"), text.times(n));
    pair("1 GB of perf text through a pipe", [copies, 10 * copies].map(piped));
    let equal = |samples, depth| {
        let file = format!("equal-{samples}-{depth}");
        generate::equal_samples(&bench.path(&file), samples, depth)
            .map(|all| (format!("$SU collapse {file}"), all))
    };
    pair("500,000 equal samples", [equal(500_000, 1)?, equal(5_000_000, 1)?]);
    pair("recursion 100,000 deep", [equal(10, 100_000)?, equal(10, 1_000_000)?]);
    let events = |count| {
        let file = format!("events-{count}");
        let add_columns = "awk 'NR > 1 { for (i = 2; i <= NF; i++) sum += $i; print $1, sum }'";
        let script = format!("$SU collapse --all-events {file} | {add_columns}");
        generate::many_events(&bench.path(&file), count).map(|all| (script, all))
    };
    pair("a column for each of 10,000 events", [events(10_000)?, events(100_000)?]);
    let few = generate::distinct(&bench.path("few"), 500_000)?;
    let many = generate::distinct(&bench.path("many"), 5_000_000)?;
    pair(
        "sorting 500,000 distinct stacks",
        [("few", few), ("many", many)].map(|(file, all)| (format!("$SU sort --heavy {file}"), all)),
    );
    let (host, _) = Program::new(1).folded(&bench.path("host-0"), 50, 1)?;
    (1..10_000).try_for_each(|n| fs::hard_link(bench.path("host-0"), bench.path(&format!("host-{n}"))))?;
    let merge = |n| (format!("seq -f host-%g 0 {} | $SU merge --files-from -", n - 1), host.times(n));
    pair("merging 1,000 files", [1000, 10_000].map(merge));
    Ok(())
}
