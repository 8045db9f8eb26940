//! The samplers of CPU and wall-clock time, and which of them `samples` is.

use serde_json::json;

use super::writer::Chunk;
use super::{ADD, DEFAULT, MAIN, RUNNABLE, SAMPLE, SLEEPING, chunk, sampled};
use crate::runs::runs;
use crate::support::{run, total};

const WALL: &str = "profiler.WallClockSample";

fn weigh(flags: &str, file: impl AsRef<[u8]>) -> u128 {
    total(&run(&format!("collapse {flags}"), file).ok())
}

#[test]
fn wall_clock_samples_are_the_samples_only_where_there_are_no_others() {
    let wall = |chunk: Chunk| chunk.event(WALL, &[0, 1, SLEEPING, 50, 0]).bytes();
    assert_eq!(weigh("--weight samples", wall(chunk(0))), 50);
    let both = [wall(sampled()), wall(chunk(0).at(1))].concat();
    assert_eq!([weigh("", &both), weigh("--sample-index wall_samples", &both)], [3, 100]);
    let idle_at_first =
        [wall(chunk(0).settings("version=4.1 event=cpu wall=0")), wall(sampled().at(1))].concat();
    assert_eq!(weigh("", idle_at_first), 3);
}

#[test]
fn unbatched_wall_clock_samples_are_told_from_cpu_samples_by_their_state() {
    let file = |settings, states: &[u64]| {
        let sample = |chunk: Chunk, &state| chunk.event(SAMPLE, &[0, MAIN, 1, state]);
        states.iter().fold(chunk(0).settings(settings), sample).bytes()
    };
    let both = |file: Vec<u8>| [weigh("", &file), weigh("--sample-index wall_samples", &file)];
    assert_eq!(both(file("version=3.0 event=cpu wall=20000000", &[DEFAULT, RUNNABLE, SLEEPING])), [1, 2]);
    assert_eq!(both(file("version=3.0 event=wall interval=0", &[RUNNABLE, SLEEPING])), [2, 2]);
    assert_eq!(both(file("version=3.0 wall=0", &[RUNNABLE, SLEEPING])), [2, 2]);
    assert_eq!(weigh("", file("version=2.9 event=cpu", &[RUNNABLE, RUNNABLE])), 2);
}

#[test]
fn a_batch_of_wall_clock_samples_is_spread_over_its_time() {
    // Five samples, 1 ms apart, and one of another stack after the second.
    let file =
        |chunk: Chunk| chunk.event(WALL, &[0, 1, SLEEPING, 5, 8000]).event(WALL, &[3000, 2, RUNNABLE, 1, 0]);
    let by_span = file(chunk(0).settings("version=4.5 event=wall interval=7000000"));
    let by_interval = file(chunk(0).without("timeSpan:long").settings("version=4.1 wall=1000000"));
    for file in [by_span.bytes(), by_interval.bytes()] {
        let timeline = run("collapse --timeline", &file).ok();
        assert_eq!(timeline, format!("shop.App.main 2\n{ADD} 1\nshop.App.main 3\n"));
        assert_eq!([weigh("", &file), weigh("--during 1.8ms..3.5ms", &file)], [6, 2]);
    }
}

#[test]
fn cpu_time_samples_are_a_measure_and_weigh_their_period() {
    let timed = |chunk: Chunk| {
        chunk.event("jdk.CPUTimeSample", &[0, 1, 2000]).event("jdk.CPUTimeSample", &[0, 2, 6000])
    };
    let file = timed(sampled()).bytes();
    assert_eq!(
        run("collapse --sample-index cpu", &file).ok(),
        format!("shop.App.main 1000000\n{ADD} 3000000\n")
    );
    assert!(run("top --sample-index cpu", &file).ok().contains("4 ms of cpu in 2 samples"));
    assert_eq!([weigh("", file), weigh("", timed(chunk(0)).bytes())], [3, 2]);
    let lossy = timed(sampled()).event("jdk.CPUTimeSamplesLost", &[4]).bytes();
    assert_eq!(weigh("", &lossy), 3);
    run("collapse --sample-index cpu", lossy).warns(&["lost 4 CPU-time samples"]);
}

fn with_a_lock() -> Chunk {
    chunk(0).event("jdk.JavaMonitorEnter", &[4000, 2, 1])
}

#[test]
fn the_default_measure_is_samples_unless_no_sampler_was_on() {
    let file = [with_a_lock().bytes(), with_a_lock().at(1).bytes()].concat();
    assert_eq!(run("collapse", file).ok(), "shop.App.main 2000\n");
    let idle = with_a_lock().settings("enabled=true period=20ms").bytes();
    run("collapse", &idle).fails(&["no events for samples"]);
    assert_eq!(weigh("", [idle, sampled().at(1).bytes()].concat()), 3);
}

#[test]
fn jfrsync_has_its_samples_after_the_chunks_of_the_jvm() {
    let jvm = (0..3).flat_map(|place| with_a_lock().at(place).settings("enabled=false period=10ms").bytes());
    let file = Vec::from_iter(jvm.chain(sampled().settings("version=4.1 event=cpu").bytes()));
    assert_eq!(run("collapse", &file).ok(), format!("{ADD} 2\nshop.App.main 1\n"));
    assert_eq!(weigh("--sample-index lock_wait", &file), 3000);
    // The first sample is the zero of time, and the locks come 1, 51 and 101 ms after it.
    assert_eq!(weigh("--sample-index lock_wait --during 0.5ms..60ms", &file), 2000);
    assert_eq!(runs(file)[1]["wall"], json!(150_000_000));
}

#[test]
fn joined_recordings_of_different_measures_are_refused() {
    let file = [sampled().bytes(), with_a_lock().at(9).bytes()].concat();
    run("collapse", &file).fails(&["samples/count", "lock_wait/nanoseconds"]);
    assert_eq!(weigh("--sample-index lock_wait", file), 1000);
}

#[test]
fn columns_keep_their_numbers() {
    let text = run("collapse --sample-index 3", with_a_lock().bytes()).ok();
    assert_eq!(text, "shop.App.main 1000\n");
    let header = run("collapse --sample-index all", sampled().bytes()).ok();
    let earliest = "wall_samples/count alloc_space/bytes lock_wait/nanoseconds park_wait/nanoseconds native_samples/count";
    assert!(header.starts_with(earliest), "{header}");
}
