//! The facts of the samples in perf's text: events, threads, times, modules and deferred call chains.

use crate::support::run;

/// A sample whose frames are given leaf first, each as its address and the rest of its line.
fn sample(header: &str, frames: &[(u64, &str)]) -> String {
    let lines = frames.iter().map(|(address, text)| format!("\t{address:16x} {text}\n"));
    format!("{header}\n{}\n", String::from_iter(lines))
}

fn of_event(event: &str, period: u64, function: &str) -> String {
    sample(
        &format!("app    41 1.000000: {period:10} {event}: "),
        &[(0x10, &format!("{function}+0x1 (/app)"))],
    )
}

#[test]
fn the_kinds_of_core_of_one_event_add_up() {
    for [small, large] in [
        ["cpu_atom/cycles/P", "cpu_core/cycles/P"],
        ["cpu_atom/cycles:P/", "cpu_core/cycles:P/"],
        ["armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/"],
    ] {
        let text = [of_event(small, 4, "f"), of_event(large, 9, "f"), of_event(large, 8, "g")].concat();
        for line in ["collapse", "collapse --event-filter cycles", "collapse --timeline"] {
            assert_eq!(run(line, &text).ok(), "app;f 13\napp;g 8\n", "{line} {small}");
        }
        assert_eq!(run(&format!("collapse --event-filter {small}"), &text).ok(), "app;f 4\n");
    }
    let two = of_event("cpu_atom/cycles/", 4, "f") + &of_event("cpu_core/instructions/", 9, "f");
    assert_eq!(run("collapse", two).warns(&["left out instructions"]), "app;f 4\n");
}

#[test]
fn a_colon_between_slashes_makes_no_tracepoint() {
    let text = "             app    41 1.000000:        900 cpu_core/cycles:P/:      55d0c4a0125c shade\n";
    assert_eq!(run("collapse", text).ok(), "app;shade 900\n");
}

#[test]
fn the_first_listed_event_that_has_samples_is_folded() {
    let listed = |name| format!("# event : name = {name}, , id = {{ 1 }}, type = 1\n");
    let header = ["idle", "cpu/event=0x3c,umask=1/", "page-faults"].map(listed).concat();
    let samples = of_event("page-faults", 3, "load") + &of_event("cpu/event=0x3c,umask=1/", 7, "parse");
    assert_eq!(run("collapse", header + &samples).warns(&["left out page-faults"]), "app;parse 7\n");
    assert_eq!(run("collapse", samples).warns(&["kept page-faults"]), "app;load 3\n");
}

#[test]
fn text_without_periods_keeps_the_event_of_its_first_sample() {
    let header = "# event : name = cycles, , id = { 1 }\n# event : name = faults, , id = { 2 }\n".to_owned();
    let of_event = |event, frame| sample(&format!("app    41 1.000000: {event}: "), &[(0x10, frame)]);
    let text = header + &of_event("faults", "load (/app)") + &of_event("cycles", "parse (/app)");
    assert_eq!(run("collapse", text).warns(&["left out cycles"]), "app;load 1\n");
}

#[test]
fn time_off_the_cpu_is_in_nanoseconds_and_its_closing_totals_have_no_time() {
    let text = sample("app    41 18446744069.414584:    5000000 offcpu-time: ", &[(0x10, "wait+0x1 (/app)")]);
    assert!(run("collapse --header", &text).ok().contains("offcpu-time/nanoseconds"));
    assert!(!run("to-json --format samples", &text).ok().contains("\"time\":"));
}

#[test]
fn deferred_user_frames_join_their_samples_in_order() {
    let waiting = |tid, function: &str| {
        let frames = [
            (0xffff_ffff_8100_0000, &*format!("{function} ([kernel.kallsyms])")),
            (0x3001, "(cookie) ([unknown])"),
        ];
        sample(&format!("app    {tid} 1.000000:          5 cycles: "), &frames)
    };
    let chain = sample(
        "app    41 1.000100: DEFERRED CALLCHAIN [cookie: 3001]",
        &[(0x20, "read (/app)"), (0x30, "main (/app)")],
    );
    let text = [
        waiting(41, "vfs_read"),
        of_event("cycles", 1, "f"),
        waiting(42, "futex"),
        waiting(41, "copy"),
        chain,
    ];
    let folded = "app;main;read;vfs_read 5\napp;f 1\napp;[unknown];futex 5\napp;main;read;copy 5\n";
    assert_eq!(run("collapse --strict --timeline", text.concat()).ok(), folded);
    assert_eq!(run("collapse --strict", text.concat()).ok(), folded);
}

#[test]
fn samples_are_selected_by_thread_process_cpu_and_time() {
    let text = sample("pool 1    40/41    [000] 7.000000:          2 cycles: ", &[(0x10, "f (/app)")])
        + &sample("writer    50/51    [003] 7.250000:          3 cycles: ", &[(0x20, "g (/app)")]);
    for selection in ["--thread writer", "--process 50", "--cpu 2-3", "--during 250ms.."] {
        assert_eq!(run(&format!("collapse {selection}"), &text).ok(), "writer;g 3\n", "{selection}");
    }
}

#[test]
fn an_inlined_frame_lies_in_the_module_of_its_host() {
    let frames = [
        (0x10, "inner+0x1 (inlined)"),
        (0x10, "outer+0x1 (/lib/a.so)"),
        (0x20, "alone+0x1 (inlined)"),
        (0x30, "main+0x1 (/app)"),
    ];
    let samples = run("to-json --format samples", sample("app    41 1.000000: 1 cycles: ", &frames)).ok();
    let entry = |function: &str| samples.split('{').find(|entry| entry.contains(function)).unwrap();
    assert!(
        entry("inner").contains(r#""module":"/lib/a.so""#) && entry("inner").contains(r#""inlined":true"#)
    );
    assert!(!entry("alone").contains("module"), "{samples}");
}

#[test]
fn lines_that_repeat_in_part_keep_their_own_frames() {
    let frames = [(0x1110, "leaf+0x10 (/app)"), (0x2220, "middle+0x20 (/app)"), (0x3330, "main+0x30 (/app)")];
    let [leaf, middle, main] = frames;
    let stacks: [&[_]; 6] = [
        &frames,
        &frames,
        &[leaf, middle],
        &[leaf, middle, (0x3330, "mainly+0x30 (/app)")],
        &[(0x9990, "leaf+0x9 (/app)"), middle, middle, middle, main],
        &[(0x1111, "leaf+0x11 ([kernel.kallsyms])"), middle, main],
    ];
    let text = stacks.map(|stack| sample("app    41 1.000000: 1 cycles: ", stack)).concat();
    let folded = "app;main;middle;leaf 2\napp;middle;leaf 1\napp;mainly;middle;leaf 1\n\
                  app;main;middle;middle;middle;leaf 1\napp;main;middle;leaf_[k] 1\n";
    assert_eq!(run("collapse --kernel", text).ok(), folded);
}

#[test]
fn the_place_in_a_name_of_v8_is_its_source() {
    let text = sample(
        "node    41 1.000000: 1 cycles: ",
        &[(0x10, "JS:*parse /srv/a.js:3:13+0x1 (/tmp/perf-41.map)")],
    );
    assert_eq!(run("collapse --lines --jit", &text).ok(), "node;JS:*parse /srv/a.js:3:13_[j] 1\n");
    assert!(run("to-json --format samples", text).ok().contains(r#""file":"/srv/a.js","line":3"#));
}
