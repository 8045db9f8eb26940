//! Allocations on the Java heap and off it, and what is left of them.

use super::writer::{Chunk, utf8, varints};
use super::{ADD, MAIN, WORKER, chunk};
use crate::support::{Outcome, run, total};

const MIB: u64 = 1 << 20;

fn fold(measure: &str, file: impl AsRef<[u8]>) -> Outcome {
    run(&format!("collapse --sample-index {measure}"), file)
}

/// Adds a thread's events, one a tick: `tN` is a running total and `N` a sample, in MiB. Only the first sample has
/// stack 1.
fn allocating(mut chunk: Chunk, thread: u64, events: &str) -> Chunk {
    let mut stack = 1;
    for (word, ticks) in events.split(' ').zip(0..) {
        let bytes = word.trim_start_matches('t').parse::<u64>().unwrap() * MIB;
        chunk = match word.starts_with('t') {
            true => chunk.event("jdk.ThreadAllocationStatistics", &[ticks, bytes, thread]),
            false => chunk.event(
                "jdk.ObjectAllocationSample",
                &[ticks, std::mem::replace(&mut stack, 2), 0, bytes, thread],
            ),
        };
    }
    chunk
}

/// The weight of stack 1, in MiB.
fn first_weight(file: impl AsRef<[u8]>) -> u128 {
    let folded = fold("alloc_space", file).warns(&[]);
    folded.lines().find(|line| line.starts_with("shop.App.main ")).map_or(0, total) / u128::from(MIB)
}

#[test]
fn a_first_sample_loses_what_was_allocated_before_the_recording() {
    for (events, expected, case) in [
        ("t2000 2003 5 7 t2020", 3, "it holds the thread's whole past"),
        ("t2000 2003 5 7", 3, "the thread ended"),
        ("2000 t2001 5 7 t2014", 1, "it came before the opening total"),
        ("t2000 900 5 7 t2015", 3, "it holds all since an earlier recording"),
        ("900 2 5 7", 5, "the recording has no totals"),
        ("t2000 3 5 7 t2020", 3, "the JVM has no such fault"),
        ("30 5 7", 30, "nothing shows a fault"),
        ("20 t20 5 7 t32", 20, "the recording began with the JVM"),
    ] {
        assert_eq!(first_weight(allocating(chunk(0), MAIN, events).bytes()), expected, "{case}");
    }
    let file = allocating(chunk(0), MAIN, "t2048 2051 5").bytes();
    let folded = fold("alloc_space", file).warns(&["leaves out 2 GiB", "before the recording"]);
    assert_eq!(folded, format!("shop.App.main {}\n{ADD} {}\n", 3 * MIB, 5 * MIB));
}

#[test]
fn each_thread_has_one_first_sample_in_each_recording() {
    let first = allocating(allocating(chunk(0), MAIN, "t2000 2003 t2004"), WORKER, "t500 t500").bytes();
    let second = allocating(allocating(chunk(9).at(1), MAIN, "t2004 3000 t5004"), WORKER, "t500 510").bytes();
    let file = [first, second].concat();
    assert_eq!(first_weight(&file), 3 + 3000 + 10);
    assert_eq!(first_weight(file.repeat(2)), 2 * 3013);
    let started = allocating(allocating(chunk(0), MAIN, "t2000"), WORKER, "900 5 t905");
    assert_eq!(first_weight(started.event("jdk.ThreadStart", &[WORKER]).bytes()), 900);
    let attached =
        chunk(0).raw_event("jdk.JVMInformation", &[varints(&[40]), utf8("App"), utf8("-Xmx1g")].concat());
    assert_eq!(first_weight(allocating(attached, MAIN, "t20 22 5").bytes()), 2);
}

#[test]
fn a_virtual_thread_loses_the_past_of_its_carrier() {
    let mut file = chunk(0);
    let carriers = file.constant("jdk.types.ThreadGroup", &utf8("CarrierThreads"));
    let mut thread =
        |is_virtual, group| file.constant("java.lang.Thread", &varints(&[0, 0, 0, is_virtual, group]));
    let [carrier, early, late] = [thread(0, carriers), thread(1, 0), thread(1, 0)];
    let file = allocating(allocating(allocating(file, carrier, "t100"), early, "t0 103"), late, "t0 t0 200");
    assert_eq!(first_weight(file.bytes()), 3 + 200);
}

fn malloc(chunk: Chunk, ticks: u64, stack: u64, address: u64, size: u64) -> Chunk {
    chunk.event("profiler.Malloc", &[ticks, stack, address, size])
}

#[test]
fn native_allocations_leak_unless_they_are_freed() {
    let profiler = |place| chunk(0).at(place).settings("version=4.1 nativemem=0");
    // The first free is written before its allocation, and the address is then used again.
    let first = malloc(profiler(0).event("profiler.Free", &[2, 0xa0]), 1, 1, 0xa0, 100);
    let first = malloc(malloc(first, 3, 2, 0xa0, 20), 4, 1, 0xb0, 3);
    let file = [first.bytes(), profiler(1).event("profiler.Free", &[0, 0xb0]).bytes()].concat();
    assert_eq!(run("collapse", &file).ok(), format!("shop.App.main 103\n{ADD} 20\n"));
    assert_eq!(fold("leaked_space", &file).ok(), format!("{ADD} 20\n"));
    assert_eq!(fold("leaked_space", file.repeat(2)).ok(), format!("{ADD} 40\n"));
    assert!(run("top", &file).ok().contains("of malloc_space in 3 samples"));
    assert!(run("top --sample-index leaked_space", &file).ok().contains("of leaked_space in 1 sample"));
    fold("leaked_space", malloc(profiler(0), 0, 1, 0xa0, 9).bytes()).fails(&["no events for leaked_space"]);
}

#[test]
fn a_small_sampled_allocation_stands_for_the_interval() {
    let file =
        malloc(malloc(chunk(0).settings("version=4.1 nativemem=64 alloc=0"), 0, 1, 0xa0, 9), 1, 2, 0xb0, 90);
    let file =
        file.event("profiler.LiveObject", &[5, 1, 24]).event("profiler.LiveObject", &[5, 2, MIB]).bytes();
    assert_eq!(fold("malloc_space", &file).ok(), format!("shop.App.main 64\n{ADD} 90\n"));
    assert_eq!(fold("live_space", &file).ok(), format!("shop.App.main 524287\n{ADD} {MIB}\n"));
    assert_eq!(total(&fold("live_samples", &file).ok()), 2);
}

#[test]
fn old_objects_are_those_of_the_last_report() {
    let report = |mut chunk: Chunk, stacks: &[u64]| {
        let class = chunk.class("[B");
        let object = chunk.constant("jdk.types.OldObject", &varints(&[class]));
        stacks
            .iter()
            .fold(chunk, |chunk, &stack| chunk.event("jdk.OldObjectSample", &[9, stack, object, 50]))
            .bytes()
    };
    let file =
        [report(chunk(0), &[1, 2]), report(chunk(0).at(1), &[2, 2, 2]), chunk(0).at(2).bytes()].concat();
    assert_eq!(fold("old_space --labels", &file).ok(), format!("class=byte[];{ADD} 150\n"));
    assert_eq!(fold("old_samples", file.repeat(2)).ok(), format!("{ADD} 6\n"));
    let sizeless = report(chunk(0).without("objectSize:long"), &[1]);
    assert_eq!(fold("old_samples", &sizeless).ok(), "shop.App.main 1\n");
    run("top --sample-index old_space", sizeless).fails(&["no events for old_space, only for old_samples"]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs the JDK"]
fn a_recording_that_starts_late_has_what_was_allocated_and_kept_during_it() {
    const PROGRAM: &str = r#"
        public class Late {
            static volatile Object last;
            static java.util.List<byte[]> kept = new java.util.ArrayList<>();
            static void churn(int count) { for (int i = 0; i < count; i++) last = new byte[984]; }
            static void leak() { for (int i = 0; i < 20; i++) kept.add(new byte[1_000_000]); }
            public static void main(String[] arguments) throws Exception {
                churn(2_000_000);
                try (var recording = new jdk.jfr.Recording(jdk.jfr.Configuration.getConfiguration("profile"))) {
                    recording.start();
                    churn(80_000);
                    leak();
                    System.gc();
                    recording.stop();
                    recording.dump(java.nio.file.Path.of("late.jfr"));
                }
            }
        }"#;
    let scratch = crate::support::Scratch::new().with("Late.java", PROGRAM);
    scratch.shell("javac Late.java; java Late").run().exits(0, &[]);
    let fold =
        |measure| scratch.tool(&format!("collapse --sample-index {measure} late.jfr")).run().warns(&[]);
    // It allocates 100 MB while it records. The bytes after its last sample are in none.
    let allocated = total(&fold("alloc_space"));
    assert!((1..130_000_000).contains(&allocated), "{allocated}");
    assert!(fold("old_samples").contains("Late.main;Late.leak "));
}
