//! How much a recording slows the program down: one that only computes, alone and among 200 idle threads, and
//! Redis under its own benchmark.

use std::io::Result;

use crate::measure::Bench;

/// The machine's speed drifts, so the recorders take turns, and each run is set against the bare one of its round.
const ROUNDS: usize = 13;

/// Each comes before `--` and a command.
const RECORDERS: [(&str, &str); 5] = [
    ("perf events", "$SU record -o run.svg"),
    ("perf events, `--wall`", "$SU record --wall -o run.svg"),
    ("ptrace", "$SU record --sampler ptrace -o run.svg"),
    ("ptrace, `--wall`", "$SU record --sampler ptrace --wall -o run.svg"),
    (
        "`perf record`",
        "perf record -q --no-bpf-event -N -B -e cpu-clock -F 997 --call-graph dwarf -o run.data",
    ),
];

/// Each prints the work that it got done in a unit of time. `$RECORD` stands before the program to be recorded.
const PROGRAMS: [(&str, &str); 3] = [
    ("Computing", "$RECORD ./habits race 1000"),
    ("With 200 idle threads", "$RECORD ./habits crowded_race 1000"),
    (
        "Redis",
        "$RECORD redis-server --port 0 --unixsocket redis.sock --save '' >redis.log &
         for _ in $(seq 100); do redis-cli -s redis.sock ping >ping && break; sleep 0.02; done
         redis-benchmark -s redis.sock -t set -n 250000 --csv | awk -F '\"' '/SET/ { print $4 }'
         redis-cli -s redis.sock shutdown; wait $!",
    ),
];

pub fn run(bench: &Bench) -> Result<()> {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/record/habits.c");
    bench.output(&format!("cc -O2 -g -pthread '{source}' -o habits"));
    println!("\n| Slowdown | {} |", PROGRAMS.map(|(name, _)| name).join(" | "));
    println!("|---|{}", "--:|".repeat(PROGRAMS.len()));
    let columns = PROGRAMS.map(|(_, script)| Vec::from_iter((0..ROUNDS).map(|_| slowdowns(bench, script))));
    for (row, (name, _)) in RECORDERS.iter().enumerate() {
        let cells =
            columns.each_ref().map(|rounds| quartiles(rounds.iter().map(|round| round[row]).collect()));
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}

/// One round: for each recorder that runs, the percentage by which the program is slower than alone.
fn slowdowns(bench: &Bench, script: &str) -> [Option<f64>; RECORDERS.len()] {
    let speed = |prefix: &str| bench.output(&script.replace("$RECORD", prefix))?.trim().parse::<f64>().ok();
    let alone = speed("");
    RECORDERS.map(|(_, recorder)| Some(100.0 * (alone? / speed(&format!("{recorder} --"))? - 1.0)))
}

fn quartiles(rounds: Option<Vec<f64>>) -> String {
    let Some(mut rounds) = rounds else { return "did not run".to_owned() };
    rounds.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 2, 3].map(|quarter| rounds[(ROUNDS - 1) * quarter / 4]);
    format!("{median:.1}% ({low:.1} to {high:.1})")
}
