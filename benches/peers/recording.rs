//! How much a recording slows the program down: one that only computes, alone and among 200 idle threads, and
//! Redis under its own benchmark.

use std::io::Result;

use crate::measure::Bench;

/// The machine's speed drifts, so each recorded run is set against a bare one just before it.
const PAIRS: usize = 9;

/// Each comes before `--` and a command.
const RECORDERS: [(&str, &str); 5] = [
    ("perf events", "$SU record -o run.svg"),
    ("perf events, `--wall`", "$SU record --wall -o run.svg"),
    ("ptrace", "$SU record --sampler ptrace -o run.svg"),
    ("ptrace, `--wall`", "$SU record --sampler ptrace --wall -o run.svg"),
    ("`perf record`", "perf record -q --no-bpf-event -N -B -e cpu-clock -F 997 --call-graph dwarf"),
];

/// Each prints the work that it got done in a unit of time. `$RECORD` stands before the program to be recorded.
const PROGRAMS: [(&str, &str); 3] = [
    ("Computing", "$RECORD ./habits race 1000"),
    ("With 200 idle threads", "$RECORD ./habits crowded_race 1000"),
    (
        "Redis",
        "$RECORD redis-server --port 0 --unixsocket redis.sock --save '' >redis.log &
         for _ in $(seq 100); do redis-cli -s redis.sock ping >ping && break; sleep 0.05; done
         redis-benchmark -s redis.sock -t set -n 250000 --csv | awk -F '\"' '/SET/ { print $4 }'
         redis-cli -s redis.sock shutdown; wait $!",
    ),
];

pub fn run(bench: &Bench) -> Result<()> {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/record/habits.c");
    bench.output(&format!("cc -O2 -g -pthread '{source}' -o habits"));
    println!("\n| Slowdown | {} |", PROGRAMS.map(|(name, _)| name).join(" | "));
    println!("|---|{}", "--:|".repeat(PROGRAMS.len()));
    for (name, recorder) in RECORDERS {
        let cells = PROGRAMS.map(|(_, script)| match slowdown(bench, script, recorder) {
            Some([low, median, high]) => format!("{median:.1}% ({low:.1} to {high:.1})"),
            None => "did not run".to_owned(),
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}

/// The quartiles of the pairs, in percent.
fn slowdown(bench: &Bench, script: &str, recorder: &str) -> Option<[f64; 3]> {
    let speed = |prefix: &str| bench.output(&script.replace("$RECORD", prefix))?.trim().parse::<f64>().ok();
    let pair = |_| Some(100.0 * (speed("")? / speed(&format!("{recorder} --"))? - 1.0));
    let mut pairs = (0..PAIRS).map(pair).collect::<Option<Vec<f64>>>()?;
    pairs.sort_by(f64::total_cmp);
    Some([1, 2, 3].map(|quarter| pairs[(PAIRS - 1) * quarter / 4]))
}
