//! What each kind of record does to the samples after it.

use super::builder::{CALLCHAIN, DEFERRED, INHERIT, KERNEL, RAW, READ, Recording, USER, words};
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

#[test]
fn samples_that_the_users_filter_dropped_are_not_lost() {
    let mut recording = started(&["cycles"]);
    recording.sample(1, &[0x1000]).stamped(13, 1 << 15, &[900], b"");
    assert_eq!(fold(&recording, "").ok(), "app;a 1\n");
    fold(recording.stamped(13, 0, &[7], b""), "").warns(&["lost 7 samples"]);
}

#[test]
fn inherited_counters_run_apart_in_each_thread() {
    let mut recording = started(&["cycles"]);
    recording.sample_type |= READ;
    recording.fork(10, 11).comm("worker");
    for (tid, total) in [(10, 100), (11, 130), (10, 200), (11, 260)] {
        recording.thread(10, tid).sample_with(0, 1, &[1, total, 1, 1, 0x1000]);
    }
    assert_eq!(fold(&recording, "").ok(), "app;a 170\nworker;a 90\n");
    recording.flags |= INHERIT;
    assert_eq!(fold(&recording, "").ok(), "app;a 200\nworker;a 260\n");
}

#[test]
fn an_off_cpu_sample_has_its_fields_in_its_payload() {
    let mut recording = started(&["offcpu-time"]);
    recording.sample_type = recording.sample_type & !CALLCHAIN | RAW;
    let fields = words(&[10 << 32 | 10, 5000, 3, USER, 0x1000, 0x2000, 0]);
    let payload = [&(fields.len() as u32 + 4).to_le_bytes(), &fields[..], &[0; 4]].concat();
    let payload: Vec<u64> = payload.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect();
    // The totals that perf writes at the end have a time that is made up.
    recording.thread(0, 0).sample_with(0, 0, &payload).at(u64::MAX << 32).sample_with(0, 0, &payload);
    assert_eq!(fold(&recording, "--during ..1s").ok(), "app;b;a 10000\n");
}

#[test]
fn deferred_user_frames_complete_their_samples_in_time_order() {
    let mut recording = started(&["cycles"]);
    recording.kernel_symbol(0x9000, 0x10, "in_kernel").fork(10, 11).comm("other");
    let deferred = |cookie| [KERNEL, 0x9000, DEFERRED, cookie];
    recording.thread(10, 10).sample(1, &deferred(7));
    recording.thread(10, 11).sample(2, &[USER, 0x3000]).sample(4, &deferred(7));
    recording.thread(10, 10).sample(8, &deferred(7)).stamped(22, 2, &[7, 2, 0x1000, 0x2000], b"");
    // The frames for the first of these were lost.
    recording.sample(16, &deferred(8)).sample(32, &deferred(9)).stamped(22, 2, &[9, 1, 0x3000], b"");
    assert_eq!(
        fold(&recording, "--timeline").ok(),
        "app;b;a;in_kernel 1\nother;c 2\nother;[unknown];in_kernel 4\napp;b;a;in_kernel 8\n\
         app;[unknown];in_kernel 16\napp;c;in_kernel 32\n"
    );
}

#[test]
fn the_halves_of_a_hybrid_processor_add_up() {
    let mut recording = started(&["cpu_atom/cycles/P", "cpu_core/cycles/P"]);
    recording.sample(1, &[0x1000]).event(2).sample(2, &[0x1000]).sample(4, &[0x2000]);
    assert_eq!(fold(&recording, "").ok(), "app;a 3\napp;b 4\n");
}

#[test]
fn chains_that_lack_callers_are_reported_from_a_third() {
    let mut recording = started(&["cycles"]);
    for _ in 0..10 {
        recording
            .sample(1, &[USER, 0x1000, 0x2000])
            .sample(1, &[USER, 0x1000, 0x2000, 0xdead])
            .sample(1, &[USER, 0x1000]);
    }
    recording.sample(1, &[USER, 0x1000, 0x2000]);
    fold(&recording, "").ok();
    recording.sample(1, &[USER, 0x1000, 0xdead]);
    fold(&recording, "").warns(&["34.4% of the stacks", "--call-graph dwarf", "-fno-omit-frame-pointer"]);
}

#[test]
fn samples_keep_their_facts() {
    let mut recording = started(&["cycles"]);
    recording
        .fork(10, 11)
        .comm("pool 1")
        .at(2_000_000)
        .sample(5, &[USER, 0x1010])
        .thread(10, 10)
        .at(9_000_000)
        .sample(7, &[]);
    assert_eq!(fold(&recording, "--thread pool --process 10 --cpu 3").ok(), "pool_1;a 5\n");
    assert_eq!(fold(&recording, "--during 7ms..").ok(), "app 7\n");
}
