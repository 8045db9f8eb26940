//! DWARF recordings of fresh C++ and Rust programs, against perf, llvm-symbolizer and c++filt.

use std::collections::BTreeMap;

use serde_json::Value;

use super::live::{PROGRAM, assert_agree, output};
use super::mangled::spell;
use crate::support::Scratch;

const RUST_PROGRAM: &str = r#"
use std::collections::BTreeMap;

#[inline(never)]
fn tally(words: &[String]) -> BTreeMap<&str, usize> {
    words.iter().fold(BTreeMap::new(), |mut counts, word| {
        *counts.entry(word.as_str()).or_default() += 1;
        counts
    })
}

fn main() {
    for round in 0..200u64 {
        let mut words: Vec<String> = (0..9000u64).map(|number| (number * 7919 % (round + 999)).to_string()).collect();
        words.sort();
        std::hint::black_box(tally(&words));
    }
}
"#;

/// Without linkage tables, because perf 6.1 gives their entries to `_init` or to a neighbour.
const BUILDS: [&str; 2] = ["g++ -O2 -g -fno-plt -pthread work.cc -o work", "rustc -O -g work.rs"];

fn built(build: &str) -> Scratch {
    let scratch = Scratch::new().with("work.cc", PROGRAM).with("work.rs", RUST_PROGRAM);
    // rustup finds its toolchains under the real home.
    scratch.shell(build).run().warns(&[]);
    scratch
}

fn record(scratch: &Scratch, flags: &str) {
    output(scratch, &format!("perf record -q -e cpu-clock -F 999 --call-graph dwarf -o perf.data {flags}"));
}

#[test]
#[ignore = "needs perf, g++ and rustc"]
fn stacks_are_those_of_perf_script() {
    for build in BUILDS {
        let scratch = built(build);
        for flags in ["./work", "-z ./work", "-o - ./work >perf.data"] {
            record(&scratch, flags);
            let perfs = output(&scratch, "perf script --no-inline -i perf.data | stack-collapse-perf");
            let ours = output(&scratch, "stack-collapse-perf --reader direct --no-inline perf.data");
            assert_agree(&ours, &perfs, 98.0);
        }
    }
}

#[test]
#[ignore = "needs perf, g++ and rustc"]
fn taking_inlined_frames_out_gives_the_stacks_without_them() {
    for build in BUILDS {
        let scratch = built(build);
        record(&scratch, "./work");
        let with = output(&scratch, "stack-collapse-perf --all --lines perf.data");
        assert!(with.contains("_[i]"), "{with}");
        let taken_out = output(
            &scratch,
            "stack-collapse-perf --all --lines perf.data | stack-edit --drop '_\\[i\\]$' | stack-collapse",
        );
        assert_eq!(taken_out, output(&scratch, "stack-collapse-perf --all --lines --no-inline perf.data"));
    }
}

/// By offset in the program, the frames there, innermost first.
fn chains_in_program(samples: &str) -> BTreeMap<u64, Vec<Value>> {
    let mut chains = BTreeMap::new();
    for sample in samples.lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        for chain in sample["frames"].as_array().unwrap().chunk_by(|_, next| next["inlined"] == true) {
            if chain[0]["module"].as_str().is_some_and(|module| module.ends_with("/work")) {
                let address = &chain[0]["address"];
                let offset = address.as_u64().unwrap_or_else(|| hex(address.as_str().unwrap()));
                chains.insert(offset, chain.iter().rev().cloned().collect());
            }
        }
    }
    chains
}

fn hex(number: &str) -> u64 {
    u64::from_str_radix(number.trim().trim_start_matches("0x"), 16).unwrap()
}

#[test]
#[ignore = "needs perf, g++, rustc and llvm"]
fn inlined_frames_and_lines_are_those_of_llvm_symbolizer() {
    for build in BUILDS {
        let scratch = built(build);
        record(&scratch, "./work");
        let ours = chains_in_program(&output(&scratch, "stack-to-json --format samples perf.data"));
        assert!(ours.values().any(|chain| chain.len() > 3), "{ours:?}");
        let text = output(&scratch, "objdump -h work | awk '$2 == \".text\" { print $4, $6 }'");
        let (text_address, text_offset) = text.split_once(' ').unwrap();
        let shift = hex(text_address) - hex(text_offset);
        let addresses: String = ours.keys().map(|offset| format!("{:#x}\n", offset + shift)).collect();
        let answers = scratch
            .shell("llvm-symbolizer -e work --output-style=JSON --functions=short")
            .feed(addresses)
            .ok();
        assert_eq!(answers.lines().count(), ours.len());
        for (chain, answer) in ours.values().zip(answers.lines()) {
            let answer: Value = serde_json::from_str(answer).unwrap();
            let theirs = answer["Symbol"].as_array().unwrap();
            assert_eq!(chain.len(), theirs.len(), "{chain:?}\n{answer}");
            for (frame, their) in chain.iter().zip(theirs) {
                if their["Line"] != 0 {
                    assert_eq!(
                        [&frame["file"], &frame["line"]],
                        [&their["FileName"], &their["Line"]],
                        "{answer}"
                    );
                }
                // A short name has no scopes, and spells a template's arguments and a closure in its own way.
                let stem = their["FunctionName"].as_str().unwrap().split(['<', '{', ' ']).next().unwrap();
                assert!(
                    frame["inlined"] != true || frame["function"].as_str().unwrap().contains(stem),
                    "{frame} {their}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs g++, rustc and c++filt"]
fn symbols_are_spelled_as_cxxfilt_spells_them() {
    let with_library = "g++ -O0 -pthread -static-libstdc++ work.cc -o work";
    for build in [with_library, BUILDS[1]] {
        let scratch = built(build);
        let list =
            output(&scratch, "nm --defined-only work | awk '$3 ~ /^_[ZR][^.@]*$/ { print $3 }' | tee list");
        let symbols: Vec<&str> = list.lines().collect();
        let theirs = output(&scratch, "c++filt -p -i <list");
        assert!(symbols.len() > 300 && symbols.len() == theirs.lines().count());
        for ((ours, theirs), symbol) in spell(&symbols).iter().zip(theirs.lines()).zip(&symbols) {
            // Folding takes a thunk's parameters off, and writes `;` as `:`.
            let theirs = theirs.replace(';', ":");
            assert!(*ours == theirs || theirs.starts_with(&format!("{ours}(")), "{symbol}\n{ours}\n{theirs}");
        }
    }
}

#[test]
#[ignore = "needs perf and g++"]
fn perf_itself_is_kept_from_cutting_stacks_or_turning_them_over() {
    let program = "volatile long sum;\n\
        void descend(int levels) { if (levels) descend(levels - 1); else while (sum < 200000000) sum = sum + 1; }\n\
        int main() { descend(199); }";
    let scratch =
        Scratch::new().with("deep.cc", program).with(".perfconfig", "[call-graph]\norder = caller\n");
    output(
        &scratch,
        "g++ deep.cc -o deep; perf record -q -e cpu-clock:u -F 99 --call-graph dwarf,16384 -o perf.data ./deep",
    );
    for reader in ["perf", "direct"] {
        let folded = output(&scratch, &format!("stack-collapse --reader {reader} perf.data"));
        assert!(folded.contains(&format!(";main{} ", ";descend".repeat(200))), "{folded}");
    }
}
