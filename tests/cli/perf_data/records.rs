//! What each kind of record does to the samples after it.

use super::builder::{CALLCHAIN, KERNEL, READ, Recording, USER};
use super::{fold, started};

#[test]
fn chains_are_reversed_and_markers_are_no_frames() {
    let mut recording = started(&["cycles"]);
    recording
        .sample(5, &[USER, 0x1010, 0x2000])
        .sample(2, &[USER, 0x1020, 0x2000])
        .sample(1, &[KERNEL, USER]);
    assert_eq!(fold(&recording, "").ok(), "app;b;a 7\napp 1\n");
    assert_eq!(
        fold(&recording, "--weight samples --tid --jit").ok(),
        "app-10/10;b_[j];a_[j] 2\napp-10/10 1\n"
    );
}

#[test]
fn a_chain_that_strays_into_data_keeps_its_weight_and_as_in_perf_no_frame() {
    assert_eq!(fold(started(&["cycles"]).sample(5, &[USER, 0x1010, u64::MAX]), "").ok(), "app 5\n");
}

#[test]
fn without_a_chain_the_instruction_is_the_stack() {
    let mut recording = started(&["cycles"]);
    recording.sample_type &= !CALLCHAIN;
    recording.sample_with(0x2004, 3, &[]).sample_with(0xdead, 4, &[]);
    assert_eq!(fold(&recording, "--addrs").ok(), "app;b 3\napp;[unknown <dead>] 4\n");
}

#[test]
fn a_tracepoint_counts_samples_as_perf_script_prints_no_period() {
    let mut recording = started(&["sched:sched_switch"]);
    recording.kind = 2;
    assert_eq!(fold(recording.sample(50, &[0x1000]).sample(60, &[0x1000]), "").ok(), "app;a 2\n");
}

#[test]
fn records_apply_in_time_order_across_rounds() {
    let mut recording = started(&["cycles"]);
    recording.at(3000).sample(1, &[0x1000]).round();
    recording.at(2000).sample(2, &[0x2000]).at(2500).comm("renamed").at(5000).sample(4, &[0x3000]).round();
    recording.at(4000).comm("last").round();
    assert_eq!(fold(&recording, "--timeline").ok(), "app;b 2\nrenamed;a 1\nlast;c 4\n");
}

#[test]
fn a_thread_shares_mappings_and_a_child_copies_them() {
    let mut recording = started(&["cycles"]);
    recording.fork(20, 20).thread(10, 10).fork(10, 11).comm("pool 1").map(0x1000, 0x1000, "[other]");
    recording
        .sample(1, &[0x1000, 0x2000])
        .thread(10, 10)
        .sample(2, &[0x1000])
        .thread(20, 20)
        .sample(4, &[0x1000]);
    assert_eq!(fold(&recording, "--pid").ok(), "pool_1-10;b;[[other]] 1\napp-10;[[other]] 2\napp-20;a 4\n");
}

#[test]
fn a_new_mapping_takes_only_its_own_range() {
    let mut recording = started(&["cycles"]);
    let chain = [0x1000, 0x2000, 0x3000];
    recording.sample(1, &chain).comm("next").map(0x1800, 0x1000, "[new]").sample(2, &chain);
    assert_eq!(fold(&recording, "").ok(), "app;c;b;a 1\nnext;c;[[new]];a 2\n");
}

#[test]
fn a_reused_pid_starts_afresh_and_an_unknown_thread_goes_by_its_id() {
    let mut recording = started(&["cycles"]);
    recording.fork(20, 20).comm("first").map(0x1000, 0x10, "[own]").exit().sample(1, &[0x1000]);
    recording.thread(10, 10).fork(20, 20).sample(2, &[0x1000]).thread(10, 77).sample(4, &[0x1000]);
    assert_eq!(fold(&recording, "").ok(), "first;[[own]] 1\napp;a 2\n:77;a 4\n");
}

#[test]
fn threads_outlive_a_leader_that_exited_long_ago() {
    let mut recording = started(&["cycles"]);
    recording.fork(10, 11).thread(10, 10).exit();
    for tid in 100..5000 {
        recording.thread(10, 11).fork(10, tid).exit();
    }
    recording.thread(10, 11).fork(10, 12).sample(1, &[0x1000]);
    assert_eq!(fold(&recording, "").ok(), "app;a 1\n");
}

#[test]
fn events_stay_apart() {
    let mut recording = started(&["cycles:u", "page-faults"]);
    recording.event(2).sample(3, &[0x1000]).event(1).sample(500, &[0x2000]);
    assert_eq!(fold(&recording, "").warns(&["left out page-faults"]), "app;b 500\n");
    assert_eq!(fold(&recording, "--event-filter cycles").warns(&[]), "app;b 500\n");
    fold(recording.event(9).sample(1, &[]), "").fails(&["none of the recorded events"]);
}

#[test]
fn counters_read_with_a_sample_weigh_their_difference() {
    let mut recording = started(&["cycles", "instructions"]);
    recording.sample_type |= READ;
    recording.sample_with(0, 1, &[2, 100, 1, 30, 2, 1, 0x1000]).sample_with(
        0,
        1,
        &[2, 250, 1, 70, 2, 1, 0x2000],
    );
    assert_eq!(fold(&recording, "--event-filter cycles").ok(), "app;a 100\napp;b 150\n");
    assert_eq!(fold(&recording, "--event-filter instructions").ok(), "app;a 30\napp;b 40\n");
}

#[test]
fn compressed_records_straddle_their_containers() {
    for piece in [7, 333, 60_000] {
        let mut recording = started(&["cycles"]);
        for _ in 0..5000 {
            recording.sample(2, &[0x1000, 0x2000]);
        }
        assert_eq!(fold(recording.compress(piece), "").ok(), "app;b;a 10000\n");
    }
}

#[test]
fn tracepoint_formats_in_a_pipe_are_passed_over() {
    let mut recording = Recording::new(&["cycles"]);
    for _ in 0..2 {
        recording.raw(66, 0, &[16, 0, 0, 0, 0, 0, 0, 0]).records.extend([0xff; 16]);
        recording.comm("app").sample(1, &[]);
    }
    assert_eq!(fold(&recording, "").ok(), "app 2\n");
}

#[test]
fn lost_samples_are_reported() {
    let mut recording = started(&["cycles"]);
    recording.lost(30).sample(1, &[0x1000]).lost(12);
    assert_eq!(fold(&recording, "").warns(&["lost 42 samples and kept 1"]), "app;a 1\n");
}

#[test]
fn weight_survives_more_addresses_than_are_held_at_once() {
    let mut recording = started(&["cycles"]);
    for sample in 0..140 {
        let strays = (0..8000).map(|frame| 0x10_0000 + sample * 8000 + frame);
        recording.sample(3, &strays.chain([0x1000]).collect::<Vec<_>>()).round();
    }
    assert_eq!(fold(&recording, "").ok(), format!("app;a{} 420\n", ";[unknown]".repeat(8000)));
}
