//! `stack-view` beside `stack-top` and flamelens, on a pseudo-terminal. `PROFILE` names a profile to use in place of
//! the generated one.

use std::io::Result;
use std::time::Instant;

use crate::generate::Program;
use crate::measure::{Bench, best_times};
use crate::terminal::Terminal;

/// Both viewers draw with ratatui, which ends every screen by hiding the cursor.
const END_OF_SCREEN: &str = "\x1b[?25l";
const ROUNDS: usize = 9;

/// What each key does, in the order pressed.
type Keys = [(&'static str, &'static str)];

const OUR_KEYS: &Keys = &[
    ("move", "j"),
    ("zoom", "\r"),
    ("go back", "\x7f"),
    ("search", "/free\r"),
    ("next match", "n"),
    ("open the table", "\t"),
    ("callers and callees", "\r"),
    ("back to the graph", "\t"),
    ("bottom-up", "b"),
    ("next measure", "m"),
    ("choose a time", "r G\r"),
];

pub fn run(bench: &Bench) -> Result<()> {
    match std::env::var_os("PROFILE") {
        Some(path) => _ = std::fs::copy(path, bench.path("profile"))?,
        None => _ = Program::new(1).perf_text(&bench.path("profile"), 40_000)?,
    }
    bench.output("$SU collapse profile -o folded").expect("the profile folds");
    let top = best_times(&mut [bench.direct("$SU top profile")], ROUNDS)[0].expect("stack-top runs");
    println!(
        "\n| Viewer | Step | Time |\n|---|---|--:|\n| stack-top | the whole run | {:.1} ms |",
        1000.0 * top
    );
    let mut viewers =
        vec![("stack-view", "$SU view profile", OUR_KEYS), ("stack-view, folded", "$SU view folded", &[])];
    // flamelens also draws on a timer, so a screen cannot be paired with the key that it answers.
    if bench.output("flamelens --version").is_some() {
        viewers.push(("flamelens", "flamelens folded", &[]));
    }
    for (name, command, keys) in viewers {
        let rounds = Vec::from_iter((0..ROUNDS).map(|_| session(bench, command, keys)));
        let steps = ["first screen"].into_iter().chain(keys.iter().map(|&(step, _)| step));
        for (index, step) in steps.enumerate() {
            let best = rounds.iter().map(|round| round[index]).fold(f64::INFINITY, f64::min);
            println!("| {name} | {step} | {:.1} ms |", 1000.0 * best);
        }
    }
    Ok(())
}

/// The seconds to the first screen, and then for each step those from its last key to the screen that answers it.
fn session(bench: &Bench, command: &str, keys: &Keys) -> Vec<f64> {
    let mut terminal = Terminal::new(200, 50);
    let mut command = bench.direct(command);
    command.env("TERM", "xterm-256color").stderr(terminal.device.try_clone().unwrap());
    command.stdin(terminal.device.try_clone().unwrap());
    let mut start = Instant::now();
    let mut child = terminal.start(&mut command);
    terminal.wait_for("all");
    terminal.wait_for(END_OF_SCREEN);
    let mut times = vec![start.elapsed().as_secs_f64()];
    for (_, typed) in keys {
        for key in typed.chars() {
            start = Instant::now();
            terminal.press(key.encode_utf8(&mut [0; 4]));
            terminal.wait_for(END_OF_SCREEN);
        }
        times.push(start.elapsed().as_secs_f64());
    }
    child.kill().and_then(|()| child.wait()).expect("the viewer was still running");
    times
}
