//! `stack-collapse-perf` on text: headers, events and options.

use crate::support::{project, run, tool, total};

const CHAIN: &str = "\t            24ee leaf+0x3a (/bin/app)\n\t            254d main+0x2a (/bin/app)\n";

fn sample(header: &str) -> String {
    format!("{header}\n{CHAIN}\n")
}

/// Folds with the usual blocks and with tiny ones, which must agree.
#[track_caller]
fn fold(flags: &str, input: &str) -> String {
    let line = format!("collapse-perf {flags}");
    let output = run(&line, input).ok();
    assert_eq!(tool(&line).env("STACKUTILS_BLOCK_SIZE", "7").feed(input).ok(), output);
    output
}

#[test]
fn headers_with_any_fields() {
    for (header, root, weight) in [
        ("app  4101 [001]   812.100000:        500 cycles:u: ", "app;", 500),
        ("app  4100/4101    812.100000123:        500 cpu/cycles,period=9/k: ", "app;", 500),
        ("pool 2  4101   812.100000:        500 cycles: ", "pool_2;", 500),
        ("io/0:[x] 7  4101 [000]   812.100000: cycles: ", "io/0:[x]_7;", 1),
        ("a: b;c  4101   812.100000: cycles: ", "a:_b:c;", 1),
        ("app K       812.100000: cycles: ", "app;", 1),
        ("app K   812.100000: cycles: ", "app_K;", 1),
        ("# 1  4101   812.100000: cycles: ", "#_1;", 1),
        (":-1    -1 [000]   812.100000:        500 cycles: ", ":-1;", 500),
        ("app  4101 [001] K     2026-01-02 10:00:00.000001   812.100000:        500 cycles: ", "app;", 500),
        ("com.shop.long.name\t4100/4101 [003] 812.500000: 250 cpu-clock:", "com.shop.long.name;", 250),
        ("app  4101 [001]   812.100000: kmem:kmalloc: site=ffffffff8131a2c4 at 1.000000: 5", "app;", 1),
        (" 4101   812.100000:        500 cycles: ", "", 500),
        ("app  4101   812.100000:        500 ", "app;", 500),
        ("pool 2  4101 cycles: ", "pool_2;", 1),
        ("app  4101        500 cycles: ", "app;", 500),
        ("app        500 cycles: ", "app;", 500),
        ("dd  4101 ", "dd;", 1),
        ("add ", "add;", 1),
        ("app 1 1.01: 5 cycles:", "app;", 5),
        ("4100/4101 ", "", 1),
        ("kworker/0:1 ", "kworker/0:1;", 1),
        ("       500 ", "", 500),
        ("cycles: ", "", 1),
        ("", "", 1),
    ] {
        assert_eq!(
            fold("", &sample(header).repeat(3)),
            format!("{root}main;leaf {}\n", 3 * weight),
            "{header}"
        );
    }
}

#[test]
fn without_tids_a_number_belongs_to_the_comm() {
    let input = sample("pool 2   812.100000: cycles: ") + &sample("app   812.200000: cycles: ");
    assert_eq!(fold("", &input), "pool_2;main;leaf 1\napp;main;leaf 1\n");
}

#[test]
fn samples_on_one_line() {
    for (line, expected) in [
        (
            "          pool 2  4101   812.100000:        500 cycles:      55d0c0a01195 add+0x2b (/bin/app)",
            "pool_2;add 1000",
        ),
        ("             app  4101   812.100000:        500            401195 add", "app;add 1000"),
        ("             app  4101   812.100000:            401195 add", "app;add 2"),
        ("             app  4101 cycles:  ffffffff81000010 read ([kernel.kallsyms])", "app;read 2"),
        ("             app      55d0c0a01195 add", "app;add 2"),
        ("     55d0c0a01195 add", "add 2"),
        (
            "             app  4101   812.100000: page-faults:     7f00c0a01000     55d0c0a01195 add (/bin/app)",
            "app;add 2",
        ),
        ("             app  4101 [001]   812.100000: raw_syscalls:sys_exit: NR 0 = 5", "app 2"),
        (
            "             app  4101 [001]   812.100000: sched:wake: pid=3 ffffffff81000010 wake+0x1 ([kernel.kallsyms])",
            "app;wake 2",
        ),
    ] {
        assert_eq!(fold("", &format!("{line}\n{line}\n")), format!("{expected}\n"), "{line}");
    }
}

#[test]
fn samples_without_frames_count() {
    let header = "app 1 1.000000: 5 cycles: ";
    assert_eq!(fold("", &format!("{header}\n\n{}{header}", sample(header))), "app 10\napp;main;leaf 5\n");
    assert_eq!(fold("", &format!("{0}app  4101 \n\n{0}", sample("app  4101 "))), "app;main;leaf 2\napp 1\n");
    assert_eq!(fold("", &format!("\n\n{0}\n\n{0}\n\n", sample(""))), " 3\nmain;leaf 2\n");
}

#[test]
fn frames_may_lose_their_indent_and_samples_their_empty_line() {
    let text = sample("dd 4101 1.000000: cycles: ").repeat(2);
    for changed in
        [text.replace("\t            ", ""), text.replace('\t', "        "), text.replace("\n\n", "\n")]
    {
        assert_eq!(fold("", &changed), "dd;main;leaf 2\n", "{changed}");
    }
}

#[test]
fn comments_records_and_trailing_fields_are_no_samples() {
    let header = "app  4101   812.100000: cycles: ";
    let input = format!(
        "# ========\n# captured on : today\n# ========\n#\n\
         app  4101   812.000000: PERF_RECORD_COMM exec: app:4101/4101\n\
         app  4101   812.000001: PERF_RECORD_NAMESPACES 4101/4101 - nr_namespaces: 7\n\t\t[0/net: 4/0xf0000000]\n\
         {header}\n{CHAIN} ABI:2    AX:0x1 \nPERF_RECORD_FINISHED_ROUND\n{header}\n{CHAIN}        1a2b3c40\n"
    );
    assert_eq!(fold("--strict", &input), "app;main;leaf 2\n");
}

#[test]
fn stray_lines_draw_a_warning_and_cost_no_sample() {
    let chatter = "Warning:\nProcessed 9 events and lost 1 chunks!\n\nCheck IO/CPU overload!\n\n";
    for header in ["app  4101   812.100000: cycles: ", "app  4101 cycles: "] {
        let input = format!("{chatter}{header}\nno symbols found in /bin/app\n{CHAIN}\n{}", sample(header));
        assert_eq!(run("collapse-perf", &input).warns(&[":1: ", "skipped 4 lines"]), "app;main;leaf 2\n");
        run("collapse-perf --strict", &input).fails(&[":1: ", "Warning:"]);
    }
}

#[test]
fn roots_take_ids_on_request() {
    let both = sample("my app 7/8 1.000000: cycles: ");
    let lone = sample("my app 8 1.000000: cycles: ");
    assert_eq!(fold("--pid", &both), "my_app-7;main;leaf 1\n");
    assert_eq!(fold("--tid", &both), "my_app-7/8;main;leaf 1\n");
    assert_eq!(fold("--tid", &lone), "my_app-?/8;main;leaf 1\n");
    assert_eq!(fold("--no-comm -n 2", &both), "main;leaf 1\n");
    assert_eq!(fold("--skip-after main --skip-after leaf", &both), "leaf 1\n");
    assert_eq!(fold("--skip-after other", &both), "my_app;main;leaf 1\n");
}

fn two_events() -> String {
    ["a 1 1.000000: 5 cycles:u: ", "b 1 2.000000: 70 cpu-clock: ", "a 1 3.000000: 6 cycles:u: "]
        .map(sample)
        .concat()
}

#[test]
fn the_first_event_is_kept_and_the_others_named() {
    let output =
        run("collapse-perf", two_events()).warns(&["kept cycles:u", "left out cpu-clock (1 sample)"]);
    assert_eq!(output, "a;main;leaf 11\n");
}

#[test]
fn an_event_is_picked_by_name() {
    assert_eq!(fold("--event-filter cpu-clock", &two_events()), "b;main;leaf 70\n");
    assert_eq!(fold("--sample-index cpu-clock", &two_events()), "b;main;leaf 70\n");
    assert_eq!(fold("--event-filter cycles:u --weight samples", &two_events()), "a;main;leaf 2\n");
    assert_eq!(
        run("collapse-perf --event-filter cycles", two_events()).warns(&["cycles:u"]),
        "a;main;leaf 11\n"
    );
    let with_exact = two_events() + &sample("c 1 4.000000: 9 cycles: ");
    assert_eq!(fold("--event-filter cycles", &with_exact), "c;main;leaf 9\n");
    run("collapse-perf --event-filter cycle", two_events())
        .fails(&["cycles:u (2 samples), cpu-clock (1 sample)"]);
}

#[test]
fn all_events_get_a_column_each_with_the_first_last() {
    let expected = "cpu-clock/nanoseconds cycles:u/count\na;main;leaf 0 11\nb;main;leaf 70 0\n";
    assert_eq!(fold("--all-events", &two_events()), expected);
    let expected = "cpu-clock/count cycles:u/count\na;main;leaf 0 2\nb;main;leaf 1 0\n";
    assert_eq!(fold("--all-events --weight samples", &two_events()), expected);
    let expected = "samples/count cycles/count\na;main;leaf 1 5\n";
    assert_eq!(fold("--sample-index all", &sample("a 1 1.000000: 5 cycles: ")), expected);
}

#[test]
fn a_timeline_merges_only_neighbours() {
    let input = ["a", "a", "b"].map(|comm| sample(&format!("{comm} 1 1.000000: 5 cycles: "))).concat();
    assert_eq!(fold("--timeline", &input.repeat(300)), "a;main;leaf 10\nb;main;leaf 5\n".repeat(300));
}

#[test]
fn other_input_is_refused_by_what_it_is() {
    run("collapse-perf", "a;b 1\n").fails(&["folded already"]);
    run("collapse-perf", "Dear reader,\nhello.\n").fails(&["not perf script output"]);
    run("collapse-perf", "# ========\n# captured on : today\n").fails(&["no samples"]);
    run("collapse-perf", sample("a 1 1.000000: 99999999999999999999 cycles: ")).fails(&[":1: overflow"]);
    assert_eq!(
        run("collapse-perf --context -qv", "a 1 1.0: e:\n\t1 f (/a)\n  a.c:3\n\n").ok(),
        "a;f:a.c:3 1\n"
    );
    assert_eq!(run("collapse-perf", "").ok(), "");
}

#[test]
fn every_sample_and_frame_of_a_real_recording_counts() {
    let text = std::fs::read_to_string(project("docs/example.perf.txt")).unwrap();
    let periods = text
        .lines()
        .filter_map(|line| line.strip_suffix(" cpu-clock: ")?.rsplit(' ').next()?.parse::<u128>().ok());
    assert_eq!(total(&fold("", &text)), periods.sum());
    let counted = fold("--weight samples", &text);
    let frames = counted.lines().map(|line| line.matches(';').count() as u128 * total(line));
    assert_eq!(frames.sum::<u128>(), text.matches("\n\t").count() as u128);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs perf"]
fn a_fresh_recording_keeps_perfs_own_total_through_both_pipelines() {
    let script = r#"
        for run in before after; do
            perf record -q -e cpu-clock -F 999 -g -o $run.data -- bash -c 'for ((i = 0; i < 99999; i++)); do :; done'
            perf script -i $run.data | stack-collapse-perf | stack-sort --heavy > $run.folded
            perf report -i $run.data --stdio | awk '/Event count/ { print $NF }'
        done
        stack-diff before.folded after.folded | tee diff.folded | stack-flame > diff.svg
        awk '{ before += $(NF - 1); after += $NF } END { printf "%.0f\n%.0f\n", before, after }' diff.folded"#;
    let output = crate::support::Scratch::new().shell(script).run().warns(&[]);
    let totals: Vec<u64> = output.lines().map(|line| line.parse().unwrap()).collect();
    assert!(totals[0] > 0);
    assert_eq!(totals[..2], totals[2..]);
}

#[test]
fn fields_after_the_frame_of_a_line_are_no_part_of_its_name() {
    let trailers = [
        " ilen: 3 insn: c6 02 01",
        " ABI:2    AX:0x7f    BX:0x13 ",
        "        1a2b3c40 4K N/A",
        " 0x40/0x50/P/-/-/0 ",
    ];
    for header in ["             app  4101   812.100000: cycles: ", "             app "] {
        for (frame, trailer) in
            ["add+0x2b (/bin/app)", "add"].iter().flat_map(|frame| trailers.map(|trailer| (frame, trailer)))
        {
            let line = format!("{header}     55d0c0a01195 {frame}{trailer}\n");
            assert_eq!(fold("", &line), "app;add 1\n", "{line}");
        }
    }
}

#[test]
fn bare_fields_are_told_by_their_width() {
    assert_eq!(fold("", "             123      7fee3b571c4a fill\n"), "123;fill 1\n");
    assert_eq!(fold("", "       123      7fee3b571c4a fill\n"), "fill 123\n");
    assert_eq!(fold("", "     7fee3b571c4a\n ffffffff8167cdc1\n"), "[unknown] 2\n");
    assert_eq!(
        fold("", &(sample("# hash  4101 ") + &sample("b  4102 "))),
        "#_hash;main;leaf 1\nb;main;leaf 1\n"
    );
}

#[test]
fn text_cut_off_within_a_line_is_an_error() {
    let whole = sample("app  4101   812.100000:        500 cycles: ");
    for (rest, line) in
        [("app  4101   812.200000:        50", ":5: "), ("app 1 1.000000: 1 cycles:\n\t24ee le", ":6: ")]
    {
        run("collapse-perf", whole.clone() + rest).fails(&[line, "cut off", "--lenient"]);
        let output = run("collapse-perf --lenient", whole.clone() + rest).warns(&["cut off"]);
        assert!(output.starts_with("app;main;leaf 500\n") && !output.contains(";le "), "{output}");
    }
}

#[test]
fn a_filter_that_the_format_cannot_apply_is_refused() {
    for flag in ["--state RUNNABLE", "--label-filter k=v"] {
        run(&format!("collapse {flag}"), two_events()).fails(&["this is perf script output and has none"]);
    }
    run("collapse --event-filter a", "a 1\n")
        .fails(&["--event-filter needs events, but this is folded text"]);
}

#[test]
fn samples_as_json_keep_to_the_chosen_event() {
    let json = run("to-json --format perf --sample-index cycles", two_events()).warns(&["kept cycles:u"]);
    assert_eq!((json.matches("\"comm\":\"a\"").count(), json.matches("leaf").count()), (2, 2));
    run("to-json --format perf --sample-index nope", two_events()).fails(&["no event `nope`"]);
}

#[test]
fn a_warning_in_the_middle_of_a_sample_does_not_shorten_it() {
    for header in ["app  4101   812.100000: cycles: ", "app  4101 cycles: "] {
        for warning in ["Warning:\nlost 3 chunks!\n\nCheck IO/CPU overload!\n\n", "  warning: x\n"] {
            let noisy = sample(header).replacen("app)\n", &format!("app)\n{warning}"), 1).repeat(2);
            for size in ["9", "99999"] {
                let outcome = tool("collapse-perf").env("STACKUTILS_BLOCK_SIZE", size).feed(&noisy);
                assert_eq!(outcome.warns(&["skipped"]), "app;main;leaf 2\n", "{noisy}");
            }
        }
    }
    let noisy = format!("Warning:\n\nOverload!\n\n{}", sample("").repeat(2));
    assert_eq!(run("collapse-perf", noisy).warns(&["skipped 2 lines"]), "main;leaf 2\n");
}

#[test]
fn a_stray_line_above_a_sample_of_one_line_is_no_sample() {
    let line = "             4a10 leaf (/bin/app)\n";
    let noisy = format!("stray\n{line}{line}{line}");
    for size in ["9", "99999"] {
        let outcome = tool("collapse-perf").env("STACKUTILS_BLOCK_SIZE", size).feed(&noisy);
        assert_eq!(outcome.warns(&["skipped"]), "leaf 3\n");
    }
}

#[test]
fn badly_joined_or_cut_files_are_refused() {
    let text = sample("app  4101   812.100000: cycles: ").repeat(2);
    run("collapse-perf", text.trim_end().to_owned() + &text).fails(&[":7: ", "runs into the next"]);
    let wide: Vec<u8> = text.bytes().flat_map(|byte| [byte, 0]).collect();
    run("collapse-perf", [text.as_bytes(), b"\xff\xfe", &wide].concat()).fails(&[":9: ", "UTF-16"]);
    let line = "app  4101   812.100000: cycles:      55d0c0a01195 add+0x2b (/bin/app)\n";
    run("collapse-perf", line.repeat(2).trim_end_matches("app)\n")).fails(&[":2: ", "cut off"]);
}

#[test]
fn any_event_name_makes_a_header_that_reads_back() {
    let output = fold("--all-events", &sample("a 1 1.000000: 5 {\"k\": "));
    assert_eq!(run("sort", &output).ok(), "{_k_/count\na;main;leaf 5\n");
}

#[test]
fn a_cut_does_not_shift_the_frames_that_are_copied_from_earlier_samples() {
    let sample =
        |name: &str| format!("a 1 1.000000: 1 cycles: \n\t            24ee {name}+0x3a (/bin/app)\n\n");
    let whole = ["f", "g", "f", "f", "h", "g"].map(sample).concat();
    for padding in 0..2 * sample("f").len() {
        let cut = format!("{whole}a 1 1.000000: {}1", " ".repeat(padding));
        assert_eq!(run("collapse-perf --lenient", cut).warns(&["cut off"]), "a;f 3\na;g 2\na;h 1\n");
    }
}
