//! Java Flight Recorder files.

mod allocations;
mod samplers;
mod writer;

use proptest::prelude::*;
use serde_json::json;

use self::writer::{Chunk, utf8, varints};
use crate::runs::runs;
use crate::support::{run, seeded, total};

const SAMPLE: &str = "jdk.ExecutionSample";
const MAIN: u64 = 1;
const WORKER: u64 = 2;
const RUNNABLE: u64 = 1;
const SLEEPING: u64 = 2;
const DEFAULT: u64 = 3;

/// A chunk without events. Stack 1 is `shop.App.main`, and 2 is `shop.Cart$Line.add` under it.
fn chunk(first_id: u64) -> Chunk {
    let mut chunk = Chunk::default();
    chunk.first_id = first_id;
    chunk.keyed("java.lang.Thread", MAIN, &[utf8("java"), varints(&[11]), utf8("main"), vec![0, 0]].concat());
    chunk.keyed("java.lang.Thread", WORKER, &[utf8("GC 1"), varints(&[12, 0, 0, 0])].concat());
    chunk.keyed("jdk.types.ThreadState", RUNNABLE, &utf8("STATE_RUNNABLE"));
    chunk.keyed("jdk.types.ThreadState", DEFAULT, &utf8("STATE_DEFAULT"));
    chunk.keyed("jdk.types.ThreadState", SLEEPING, &utf8("STATE_SLEEPING"));
    let main = "shop/App main ()V 7 Interpreted";
    chunk.stack(1, false, &[main]).stack(2, false, &["shop/Cart$Line add (I)V 30 JIT compiled", main])
}

fn sampled() -> Chunk {
    chunk(0)
        .raw_event(
            "jdk.JVMInformation",
            &[varints(&[40]), utf8("shop.App 3"), utf8("-XX:StartFlightRecording")].concat(),
        )
        .event(SAMPLE, &[6000, MAIN, 2, RUNNABLE])
        .event(SAMPLE, &[2000, MAIN, 2, RUNNABLE])
        .event(SAMPLE, &[4000, WORKER, 1, SLEEPING])
}

const ADD: &str = "shop.App.main;shop.Cart$Line.add";

#[test]
fn samples_have_threads_states_times_lines_and_kinds() {
    let fold = |flags: &str| run(&format!("collapse {flags}"), sampled().bytes()).ok();
    assert_eq!(fold(""), format!("{ADD} 2\nshop.App.main 1\n"));
    assert_eq!(fold("--timeline"), format!("{ADD} 1\nshop.App.main 1\n{ADD} 1\n"));
    assert_eq!(fold("--tid"), format!("main-40/11;{ADD} 2\nGC 1-40/12;shop.App.main 1\n"));
    assert_eq!(fold("--state sleeping"), "shop.App.main 1\n");
    assert_eq!(fold("--during 1.5ms.."), format!("{ADD} 1\n"));
    assert_eq!(
        fold("--thread main --lines --jit"),
        "shop.App.main:shop/App.java:7;shop.Cart$Line.add:shop/Cart.java:30_[j] 2\n"
    );
}

#[test]
fn each_chunk_has_its_own_ids_and_they_interleave_in_time() {
    let second =
        chunk(200).stack(1, false, &["Job run ()V 1 Inlined"]).event(SAMPLE, &[5000, MAIN, 1, RUNNABLE]);
    let file = [chunk(0).bytes(), sampled().bytes(), second.bytes()].concat();
    assert_eq!(
        run("collapse --timeline", file).ok(),
        format!("{ADD} 1\nshop.App.main 1\nJob.run 1\n{ADD} 1\n")
    );
}

#[test]
fn the_run_lasts_as_long_as_all_chunks() {
    let [first, last] = runs([sampled().bytes(), chunk(0).at(1).bytes()].concat());
    assert_eq!(first["command"], last["command"]);
    assert_eq!(last, json!({"command": ["shop.App 3"], "started": 1_000_000_000, "wall": 100_000_000}));
}

#[test]
fn odd_stacks_keep_their_weight() {
    let lambda = "Job$$Lambda$12+0x0000000800c03000/77 run ()V -1 Interpreted";
    let file = chunk(0).stack(3, true, &[lambda, lambda, lambda, lambda]).stack(
        4,
        false,
        &[" vfs_read (Lk;)L; 0 Kernel", "libc.so.6 read ()L; 0 Native", "Io read ()I -1 Native"],
    );
    let file = [3, 4, 0].into_iter().fold(file, |file, stack| file.event(SAMPLE, &[0, 0, stack, 0]));
    let lambdas = ";Job$$Lambda.run".repeat(4);
    assert_eq!(
        run("collapse --kernel --lines", file.bytes()).ok(),
        format!("[truncated]{lambdas} 1\nIo.read;read;vfs_read_[k] 1\n[unknown] 1\n")
    );
}

#[test]
fn strings_are_read_in_every_encoding() {
    let surrogates = utf8(b"\xc3\xa9\xed\xa0\xbd\xed\xb8\x80");
    for (name, expected) in [
        (surrogates, "é😀"),
        (varints(&[4, 3, 0xe9, 0xd83d, 0xde00]), "é😀"),
        (vec![5, 1, 0xe9], "é"),
        (vec![2, 9], "pooled"),
    ] {
        let mut file = chunk(0).event(SAMPLE, &[0, 5, 1, 0]);
        file.keyed("java.lang.String", 9, &utf8("pooled"));
        file.keyed("java.lang.Thread", 5, &[vec![1, 3], name, vec![0, 0]].concat());
        assert_eq!(run("collapse --tid", file.bytes()).ok(), format!("{expected}-?/3;shop.App.main 1\n"));
    }
}

#[test]
fn allocations_and_waits_are_measures() {
    let mut file = sampled()
        .event("jdk.ObjectAllocationInNewTLAB", &[0, 1, 24, 4096])
        .event("jdk.ObjectAllocationOutsideTLAB", &[0, 1, 900])
        .event("jdk.JavaMonitorEnter", &[0, 3000, 1])
        .event("jdk.ThreadPark", &[0, 8, 1]);
    let weigh =
        |file: &Chunk, measure: &str| run(&format!("collapse --sample-index {measure}"), file.bytes()).ok();
    assert_eq!(weigh(&file, "alloc_space"), "shop.App.main 4996\n");
    assert_eq!(weigh(&file, "lock_wait"), "shop.App.main 1500000\n");
    assert_eq!(weigh(&file, "park_wait"), "shop.App.main 4000\n");
    // Allocation samples measure the same bytes again.
    let class = file.class("[[I");
    let file = file.event("jdk.ObjectAllocationSample", &[0, 1, class, 5000, MAIN]);
    assert_eq!(weigh(&file, "alloc_space --labels"), "class=int[][];shop.App.main 5000\n");
    run("collapse --sample-index wall_samples", file.bytes())
        .fails(&["no events for wall_samples", "lock_wait"]);
}

#[test]
fn a_cut_or_foreign_chunk_is_refused_with_its_place() {
    let whole = sampled().bytes();
    for kept in [2, 60, whole.len() - 1] {
        let file = [&whole, &whole[..kept]].concat();
        run("collapse", &file).fails(&[&format!("cut off at byte {}", file.len())]);
        assert_eq!(total(&run("collapse --lenient", &file).warns(&["cut off"])), 3);
    }
    run("collapse", [&whole[..], b"more"].concat()).fails(&[&format!("damaged at byte {}", whole.len())]);
    let with_byte = |at: usize, byte| [&whole[..at], &[byte], &whole[at + 1..]].concat();
    run("collapse", with_byte(5, 0)).fails(&["version 0"]);
    run("collapse", with_byte(9, 1)).fails(&["limit of 1 GiB"]);
    run("collapse", with_byte(71, 0x7f)).fails(&["damaged at byte 68"]);
    assert_eq!(total(&run("collapse", with_byte(64, 3)).warns(&["did not close"])), 3);
    run("collapse", with_byte(72, 0x7f)).warns(&["undeclared type 127"]);
    run("collapse --strict", with_byte(72, 0x7f)).fails(&["undeclared type 127"]);
    run("collapse", chunk(0).bytes()).fails(&["holds no samples"]);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn numbers_of_every_length_are_read_and_skipped(number: u64, shift in 1..64u32, line: i64) {
        let weight = (number >> shift).max(1);
        let frame = format!("A f ()V {} Inlined", line >> shift);
        let file = chunk(0).stack(3, false, &[frame.as_str(); 25]).event("jdk.ObjectAllocationSample", &[0, 3, 0, weight, MAIN]);
        prop_assert_eq!(run("collapse", file.bytes()).ok(), format!("{} {weight}\n", ["A.f"; 25].join(";")));
        let place = if (1..1 << 31).contains(&(line >> shift)) { format!(":A.java:{}", line >> shift) } else { String::new() };
        prop_assert_eq!(run("collapse --lines", file.bytes()).ok(), format!("{} {weight}\n", vec![format!("A.f{place}"); 25].join(";")));
    }

    #[test]
    fn damage_ends_in_a_result_or_an_error(place: prop::sample::Index, byte: u8) {
        let mut file = sampled().bytes();
        let at = place.index(file.len());
        file[at] = byte;
        run("collapse --lines --tid", file).reads_or_blames("<stdin>");
    }
}

#[cfg(unix)]
const PROGRAM: &str = r#"
public class Busy {
    static volatile Object kept;
    static synchronized void hold() throws Exception { Thread.sleep(30); }
    static void work() {
        long end = System.nanoTime() + 1_500_000_000L;
        try {
            while (System.nanoTime() < end) {
                for (int i = 0; i < 300_000; i++) kept = Integer.toString(i);
                hold();
                hold();
            }
        } catch (Exception error) { throw new RuntimeException(error); }
    }
    public static void main(String[] arguments) throws Exception {
        Thread other = new Thread(Busy::work);
        other.start();
        work();
        other.join();
    }
}"#;

#[test]
#[cfg(unix)]
#[ignore = "needs the JDK"]
fn a_fresh_recording_agrees_with_jfr_print() {
    use std::collections::BTreeMap;

    let scratch = crate::support::Scratch::new().with("Busy.java", PROGRAM);
    let record = "javac Busy.java; java -XX:StartFlightRecording=settings=profile,filename=busy.jfr Busy";
    scratch.shell(record).run().exits(0, &[]);
    for (measure, event) in [
        ("samples", SAMPLE),
        ("alloc_space", "jdk.ObjectAllocationSample"),
        ("lock_wait", "jdk.JavaMonitorEnter"),
    ] {
        let printed =
            scratch.shell(&format!("jfr print --json --stack-depth 1 --events {event} busy.jfr")).run();
        let printed: serde_json::Value = serde_json::from_str(&printed.exits(0, &[])).unwrap();
        let mut expected = BTreeMap::<String, u128>::new();
        for event in printed["recording"]["events"].as_array().unwrap() {
            let values = &event["values"];
            let nanoseconds =
                |text: &str| (text[2..text.len() - 1].parse::<f64>().unwrap() * 1e9).round() as u64;
            let weight =
                values["weight"].as_u64().or(values["duration"].as_str().map(nanoseconds)).unwrap_or(1);
            let leaf = values["stackTrace"]["frames"][0]["method"]["name"].as_str().unwrap_or("[unknown]");
            *expected.entry(leaf.to_owned()).or_default() += u128::from(weight);
        }
        expected.retain(|_, weight| *weight > 0);
        let mut found = BTreeMap::new();
        for line in scratch.tool(&format!("collapse --sample-index {measure} busy.jfr")).run().ok().lines() {
            let leaf = line.rsplit_once(' ').unwrap().0.rsplit(['.', ';']).next().unwrap();
            *found.entry(leaf.to_owned()).or_default() += total(line);
        }
        assert!(!found.is_empty());
        assert_eq!(found, expected, "{measure}");
    }
}

#[test]
fn measures_share_one_zero_of_time_and_keep_their_own_counts() {
    let allocation = "jdk.ObjectAllocationOutsideTLAB";
    let file = sampled().event(allocation, &[0, 1, 900]).event(allocation, &[1, 1, 100]).bytes();
    // The allocations come first, and the samples 1, 2 and 3 ms after them.
    assert_eq!(total(&run("collapse --during ..1.5ms", &file).ok()), 1);
    let lines = run("to-json --format samples --during ..1.5ms", &file).bytes();
    assert_eq!(total(&run("collapse", lines).ok()), 1);
    assert!(run("top --sample-index alloc_space", &file).ok().contains("of alloc_space in 2 samples"));
    assert_eq!(total(&run("collapse", run("to-json --format perf", &file).bytes()).ok()), 3);
}
