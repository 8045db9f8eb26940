//! Recordings that are cut short or corrupt.

use proptest::prelude::*;

use super::builder::{Recording, framed, words};
use super::{as_perf_has_it, collapse, fixture, fold, started, whole_machine};
use crate::support::{Outcome, seeded, total};

const DATA_OFFSET: usize = 40;
const DATA_SIZE: usize = 48;

fn word(file: &[u8], at: usize) -> usize {
    u64::from_le_bytes(file[at..at + 8].try_into().unwrap()) as usize
}

fn with_word(at: usize, value: u64) -> Vec<u8> {
    let mut file = fixture("app.data");
    file[at..at + 8].copy_from_slice(&value.to_le_bytes());
    file
}

fn data_end() -> usize {
    let file = fixture("app.data");
    word(&file, DATA_OFFSET) + word(&file, DATA_SIZE)
}

fn fold_file(file: &[u8], flags: &str) -> Outcome {
    collapse(&whole_machine().with("bad.data", file), &format!("{flags} bad.data")).run()
}

#[test]
fn what_a_killed_perf_leaves_is_an_error_and_under_lenient_its_samples() {
    let killed = &with_word(DATA_SIZE, 0)[..data_end()];
    assert_eq!(fold_file(killed, "").exits(2, &["bad.data", "cut short", "killed", "--lenient"]), "");
    assert_eq!(fold_file(killed, "--lenient").warns(&["cut short"]), as_perf_has_it(""));
}

#[test]
fn a_truncated_file_is_never_taken_for_a_whole_one() {
    let file = fixture("app.data");
    for len in [8, 12, 60, 200, data_end() / 2, data_end(), data_end() + 100, file.len() - 400] {
        fold_file(&file[..len], "").fails(&[if len > 200 { "cut short" } else { "ends inside its header" }]);
    }
    let part = total(&fold_file(&file[..data_end() - 1000], "--lenient").warns(&["cut short"]));
    assert!(0 < part && part < total(&as_perf_has_it("")));
}

#[test]
fn a_pipe_that_ends_inside_a_record_is_cut_short() {
    for compressed in [false, true] {
        let mut recording = started(&["cycles"]);
        recording.sample(1, &[0x1000]).sample(2, &[0x2000]).records.pop();
        if compressed {
            recording.compress(100);
        }
        fold(&recording, "").fails(&["cut short", "middle of a record"]);
        assert_eq!(fold(&recording, "--lenient").warns(&["read 1 sample"]), "app;a 1\n");
    }
}

#[test]
fn lying_lengths_are_refused_by_name() {
    fold_file(&with_word(16, u64::MAX), "").fails(&["damaged at byte 16"]);
    fold_file(&with_word(32, 1 << 60), "").fails(&["ends inside its header"]);
    fold_file(&with_word(DATA_SIZE, u64::MAX), "").fails(&["cut short"]);
    fold_file(&with_word(data_end() + 8, 1 << 60), "").fails(&["cut short"]);
    fold(started(&["cycles"]).sample_with(0, 1, &[1 << 61]), "").fails(&["damaged at byte", "too short"]);
    fold(started(&["cycles"]).map_build(0, 1, "/a", 21), "").fails(&["damaged at byte", "too short"]);
    fold(started(&["cycles"]).raw(81, 0, b"not zstd"), "").fails(&["damaged at byte", "zstd"]);
    let mut empty_record = started(&["cycles"]);
    empty_record.records.extend([9, 0, 0, 0, 0, 0, 0, 0]);
    fold(&empty_record, "").fails(&["no record has type 9 and size 0"]);
}

#[test]
fn a_recording_needs_events_and_samples() {
    fold(&started(&["cycles"]), "").fails(&["no samples"]);
    let orphan = [Recording::new(&[]).pipe(), framed(9, 2, &words(&[1]))].concat();
    fold_file(&orphan, "").fails(&["before any event"]);
}

#[test]
fn events_without_end_are_refused() {
    fold(&Recording::new(&vec!["cycles"; 70_000]), "").fails(&["65,536 events"]);
}

#[test]
fn periods_that_overflow_are_an_error() {
    fold(started(&["cycles"]).sample(u64::MAX, &[]).sample(9, &[]), "").fails(&["overflow"]);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn corruption_of_a_recording_or_its_binaries_ends_in_a_result_or_an_error(
        name in prop::sample::select(&["app.data", "tmp/demo/app", "tmp/demo/app.debug"][..]),
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..24),
    ) {
        let scratch = whole_machine();
        let mut bytes = std::fs::read(scratch.path(name)).unwrap();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        let outcome = collapse(&scratch.with(name, bytes), "app.data").run();
        outcome.reads_or_blames("app.data");
        prop_assert!(outcome.code == Some(0) || name == "app.data", "{outcome:?}");
    }
}

#[test]
fn recordings_that_were_joined_are_refused() {
    let pipe = started(&["cycles"]).sample(1, &[1]).pipe();
    for file in [fixture("app.data"), pipe] {
        let cause = format!("a second perf.data file begins at byte {}", file.len());
        fold_file(&file.repeat(2), "").fails(&[&cause, "one by one"]);
    }
}
