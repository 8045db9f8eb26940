//! Inputs made from a seeded call graph, and what folding each of them must give.

use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::path::Path;

use crate::check::Fingerprint;

const FUNCTIONS: usize = 8_000;
const CALLEES: usize = 6;
pub const PERIOD: u64 = 250_000;

/// A function that few stacks hold, for the filters to look for.
pub const RARE: &str = "step_77_";

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

/// A program whose functions mostly call the same callee, as real ones do.
pub struct Program {
    pub names: Vec<String>,
    callees: Vec<[usize; CALLEES]>,
    random: Random,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let mut random = Random(1);
        let words = ["Parser", "Planner", "ValueTable", "RegisterAllocator", "Cache", "DominatorTreeBuilder"];
        let mut name = |id| {
            let (class, item) = (words[random.below(words.len())], words[random.below(words.len())]);
            let generics =
                format!("<engine::{item}, std::allocator<engine::{item}>>").repeat(random.below(8) / 5);
            format!("engine::{class}{generics}::step_{id}_run")
        };
        let names = (0..FUNCTIONS).map(&mut name).collect();
        let callees = (0..FUNCTIONS).map(|_| [(); CALLEES].map(|()| random.below(FUNCTIONS))).collect();
        Self { names, callees, random: Random(seed) }
    }

    /// A stack, root first: each function, and the offset in it.
    pub fn sample(&mut self) -> Vec<(usize, usize)> {
        let (mut stack, mut function) = (Vec::new(), 0);
        for _ in 0..8 + self.random.below(30) {
            let call = if self.random.below(8) == 0 { self.random.below(CALLEES) } else { 0 };
            stack.push((function, 0x15 + 0x4d * call));
            function = self.callees[function][call];
        }
        stack.push((function, self.random.below(0x200)));
        stack
    }

    fn joined(&self, root: &str, stack: &[(usize, usize)]) -> String {
        stack.iter().fold(root.to_owned(), |joined, &(function, _)| joined + ";" + &self.names[function])
    }

    pub fn perf_text(&mut self, path: &Path, samples: usize) -> Result<Fingerprint> {
        let (mut out, mut expected) = (BufWriter::new(File::create(path)?), Fingerprint::default());
        for index in 0..samples {
            let (stack, seconds, micros) = (self.sample(), 100 + index / 4000, index % 4000 * 250);
            writeln!(
                out,
                "engine {:>5} {seconds:>5}.{micros:06}: {PERIOD:>10} cpu-clock: ",
                4100 + index % 3
            )?;
            for &(function, offset) in stack.iter().rev() {
                let (address, name) = (0x1000 + 0x200 * function + offset, &self.names[function]);
                writeln!(
                    out,
                    "\t{address:>16x} {name}+{offset:#x} (/usr/lib/x86_64-linux-gnu/libengine.so.3)"
                )?;
            }
            writeln!(out)?;
            expected.add(&self.joined("engine", &stack), PERIOD);
        }
        out.flush().map(|()| expected)
    }

    /// An aggregation by user stacks, in rising order of its values as DTrace prints it.
    pub fn dtrace_text(&mut self, path: &Path, entries: u64) -> Result<Fingerprint> {
        let mut out = BufWriter::new(File::create(path)?);
        let mut expected = Fingerprint::default();
        for index in 0..entries {
            let stack = self.sample();
            let name = |function: usize| format!("libengine.so.3`{}", self.names[function]);
            writeln!(out)?;
            for &(function, offset) in stack.iter().rev() {
                writeln!(out, "{:14}{}+{offset:#x}", "", name(function))?;
            }
            let value = 1 + index / 100;
            writeln!(out, "{value:17}")?;
            expected.add(&Vec::from_iter(stack.iter().map(|&(function, _)| name(function))).join(";"), value);
        }
        out.flush().map(|()| expected)
    }

    pub fn perf_json(&mut self, path: &Path, samples: usize) -> Result<Fingerprint> {
        let (mut out, mut expected) = (BufWriter::new(File::create(path)?), Fingerprint::default());
        write!(out, "{{\n\t\"linux-perf-json-version\": 1,\n\t\"headers\": {{}},\n\t\"samples\": [")?;
        for index in 0..samples {
            let stack = self.sample();
            let entry = |&(function, offset): &(usize, usize)| {
                let (ip, name) = (0x1000 + 0x200 * function + offset, &self.names[function]);
                let fields =
                    format!("\"ip\": \"{ip:#x}\",\n\"symbol\": \"{name}\",\n\"dso\": \"libengine.so.3\"");
                format!("\t\t\t\t{{\n\t\t\t\t\t{}\n\t\t\t\t}}", fields.replace('\n', "\n\t\t\t\t\t"))
            };
            let chain = stack.iter().rev().map(entry).collect::<Vec<_>>().join(",\n");
            let fields =
                format!("\"timestamp\": {index},\n\"pid\": 7,\n\"tid\": 7,\n\"comm\": \"engine\",\n");
            let (comma, fields) = (if index > 0 { "," } else { "" }, fields.replace('\n', "\n\t\t\t"));
            write!(out, "{comma}\n\t\t{{\n\t\t\t{fields}\"callchain\": [\n{chain}\n\t\t\t]\n\t\t}}")?;
            expected.add(&self.joined("engine", &stack), 1);
        }
        writeln!(out, "\n\t]\n}}")?;
        out.flush().map(|()| expected)
    }

    /// Folded lines under `roots` different root frames. Also gives the part that holds [`RARE`].
    pub fn folded(&mut self, path: &Path, lines: usize, roots: usize) -> Result<(Fingerprint, Fingerprint)> {
        let mut out = BufWriter::new(File::create(path)?);
        let (mut all, mut rare) = (Fingerprint::default(), Fingerprint::default());
        for index in 0..lines {
            let (stack, weight) = (self.sample(), 1 + self.random.below(99) as u64);
            let stack = self.joined(&format!("host-{}", index % roots), &stack);
            writeln!(out, "{stack} {weight}")?;
            all.add(&stack, weight);
            if stack.contains(RARE) {
                rare.add(&stack, weight);
            }
        }
        out.flush().map(|()| (all, rare))
    }
}

/// Short folded lines that all differ.
pub fn distinct(path: &Path, lines: usize) -> Result<Fingerprint> {
    let (mut out, mut expected) = (BufWriter::new(File::create(path)?), Fingerprint::default());
    for index in 0..lines {
        let id = index * 7919 % lines;
        let stack =
            format!("main;serve;route_{};handler_{};leaf_{}", id / 100_000, id / 100 % 1000, id % 100);
        writeln!(out, "{stack} 1")?;
        expected.add(&stack, 1);
    }
    out.flush().map(|()| expected)
}

/// One of many runs of a program with this many functions, each under a few callers. Another `step` gives another
/// order of the lines; it must share no divisor with `functions`. Also gives what they add up to under `root`.
pub fn run_of_many(path: &Path, functions: usize, step: usize, root: &str) -> Result<Fingerprint> {
    let (mut out, mut expected) = (BufWriter::new(File::create(path)?), Fingerprint::default());
    let mut random = Random(step as u64);
    for id in (0..functions).map(|index| index * step % functions) {
        let stack = format!("main;serve;module_{}::dispatch;app::function_{id}", id % 97);
        let weight = (2 + 20_000 / (id + 10) + random.below(3)) as u64;
        writeln!(out, "{stack} {weight}")?;
        expected.add(&format!("{root};{stack}"), weight);
    }
    out.flush().map(|()| expected)
}

/// A sample of perf's text in which `f` has called itself to this depth.
fn recursive_sample(event: &str, depth: usize) -> String {
    let frame = format!("\t{:>16x} f+0x1 (/app)\n", 0x1234);
    format!("app  4100   100.000000:          1 {event}: \n{}\n", frame.repeat(depth))
}

/// perf's text of samples that are equal to the last byte.
pub fn equal_samples(path: &Path, samples: usize, depth: usize) -> Result<Fingerprint> {
    let mut expected = Fingerprint::default();
    expected.add(&format!("app{}", ";f".repeat(depth)), samples as u64);
    std::fs::write(path, recursive_sample("cycles", depth).repeat(samples)).map(|()| expected)
}

/// perf's text of one stack, sampled once by each of many events. The fingerprint is of all events together.
pub fn many_events(path: &Path, events: usize) -> Result<Fingerprint> {
    let mut expected = Fingerprint::default();
    expected.add("app;f", events as u64);
    let samples = (0..events).map(|event| recursive_sample(&format!("event{event}"), 1));
    std::fs::write(path, String::from_iter(samples)).map(|()| expected)
}
