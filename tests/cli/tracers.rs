//! bpftrace maps and DTrace aggregations.

use proptest::prelude::*;

use crate::support::{run, seeded, total};

/// What `stack-collapse` makes of a text that must draw no warning.
#[track_caller]
fn fold(text: &str) -> String {
    run("collapse --strict", text).ok()
}

const USER: &str = "\n    read+12\n    main+40\n";
const KERNEL: &str = "\n    vfs_read+5\n    entry_SYSCALL_64_after_hwframe+99\n";

#[test]
fn bpftrace_stacks_lose_their_offsets_and_add_up() {
    let text = "Attaching 1 probe...\nSampling... Hit Ctrl-C to end.\n^C\n\n@[]: 1\n\
                @[\n    Cart::operator+(int)+12\n    0x7f00\n]: 7\n@[\n        Cart::operator+(int)+9\n        0x7f04\n]: 2\n";
    assert_eq!(fold(text), " 1\n[unknown];Cart::operator+ 9\n");
}

#[test]
fn bpftrace_keys_in_any_order_give_command_then_user_then_kernel() {
    for key in [
        format!("{KERNEL}, {USER}, my shop"),
        format!("{USER}, {KERNEL}, my shop"),
        format!("my shop, {KERNEL}, {USER}"),
        format!("{USER}, my shop, {KERNEL}"),
    ] {
        let folded = fold(&format!("@cpu[{key}]: 3\n"));
        assert_eq!(folded, "my shop;main;read;entry_SYSCALL_64_after_hwframe;vfs_read 3\n", "{key}");
    }
    assert_eq!(fold(&format!("@[, , sh, 12]: 1\n@[, {USER}, sh, 12]: 2\n")), "sh;12 1\nsh;12;main;read 2\n");
}

#[test]
fn bpftrace_stack_modes_are_read() {
    let perf = "@[\n\tffffffff81000010 vfs_read+5\n, \n\t7f0010 add+12 (/lib/my libc.so)\n\t401000 0x401000 ([unknown])\n]: 4\n";
    assert_eq!(fold(perf), "[unknown];add;vfs_read 4\n");
    let raw = run("collapse --addrs", "@[\n7f0010\n401000\n]: 4\n").ok();
    assert_eq!(raw, "[unknown <401000>];[unknown <7f0010>] 4\n");
    let debug = "@[\n    [inlined] add@/srv/a.h:3\n    read@GLIBC_2.2+4@/srv/a@2/a.c:9\n]: 4\n";
    assert_eq!(fold(debug), "read;add 4\n");
    assert_eq!(run("collapse --lines", debug).ok(), "read:/srv/a@2/a.c:9;add:/srv/a.h:3 4\n");
}

#[test]
fn the_kernels_stack_is_told_under_fred_and_marked_whole() {
    let text = format!("@[{USER}, \n    vfs_read+5\n    asm_fred_exit_user+0\n]: 3\n");
    assert_eq!(fold(&text), "main;read;asm_fred_exit_user;vfs_read 3\n");
    assert_eq!(run("collapse --kernel", text).ok(), "main;read;asm_fred_exit_user_[k];vfs_read_[k] 3\n");
}

#[test]
fn bpftrace_frames_keep_their_build_id_and_offset() {
    let id = "0123456789abcdef0123456789abcdef01234567";
    let text = format!("@[sh, \n{id} 0x10\n0x7f00\n]: 4\n@[sh, \n{id} 0x20\n0x7f00\n]: 5\n");
    assert_eq!(fold(&text), format!("sh;[unknown];[{id} 0x10] 4\nsh;[unknown];[{id} 0x20] 5\n"));
}

#[test]
fn a_bpftrace_record_is_its_fields() {
    for key in [
        format!("{{ .who = sh, .id = 7, .at = {USER} }}"),
        format!("{{ .at = {USER}, .who = sh, .id = 7 }}"),
        format!("{{ .task = {{ .who = sh, .id = 7 }}, .at = {USER} }}"),
        format!("{{ .who = sh, .at = {USER} }}, 7"),
    ] {
        assert_eq!(fold(&format!("@[{key}]: 3\n")), "sh;7;main;read 3\n", "{key}");
    }
    assert_eq!(fold(&format!("@[{{x}}, {USER}]: 3\n")), "{x};main;read 3\n");
}

#[test]
fn several_bpftrace_maps_stay_apart() {
    let others = "@start[12]: -5\n@total: 9\n@sizes:\n[0, 1)     3 |@@@   |\n\n";
    assert_eq!(fold(&format!("{others}@calls[{USER}]: 2\n")), "main;read 2\n");
    assert_eq!(
        fold(&format!("@bytes[{USER}]: 4096\n\n{others}@calls[{USER}]: 2\n")),
        "@bytes;main;read 4096\n@calls;main;read 2\n"
    );
    assert_eq!(fold("Attached 1 probe\n\n@[sh]: 2\n@[cc]: 3\n"), "sh 2\ncc 3\n");
}

#[test]
fn bpftrace_values_must_be_weights() {
    assert_eq!(fold(&format!("@[{USER}]: count 3, average 4, total 12\n")), "main;read 12\n");
    assert_eq!(fold(&format!("@[{USER}]: {{ .count = 3, .average = 4, .total = 12 }}\n")), "main;read 12\n");
    assert_eq!(fold(&format!("@[{USER}]: -3\n")), "main;read -3\n");
    run("collapse", format!("@[]: 99999999999999999999\n@[{USER}]: 3\n")).fails(&[":1:", "overflow"]);
    run("collapse", format!("@[{USER}]:\n[0, 1)   3 |@@@|\n")).fails(&["no count or sum", "no samples"]);
}

/// A stack as DTrace prints it.
fn stack(frames: &[&str]) -> String {
    frames.iter().fold("\n".to_owned(), |text, frame| text + &format!("{:14}{frame}\n", ""))
}

fn string(key: &str) -> String {
    format!("  {key:50}")
}

fn value(value: i64) -> String {
    format!(" {value:16}\n")
}

#[test]
fn dtrace_stacks_keep_their_modules() {
    let opening = "dtrace: description 'profile-97 ' matched 2 probes\n^C\n\
                   CPU     ID                    FUNCTION:NAME\n  0  64091                        :tick-60s \n\n";
    let frames = ["a`Cart::add(int)+0x1c", "Shop.pay(I)V", "  [ Shop.java:3 ]", "a`0x4010", "0x7f00"];
    let text = [opening.to_owned(), stack(&[]), value(2), stack(&frames), value(7)].concat();
    assert_eq!(fold(&text), " 2\n[unknown];a`[unknown];Shop.pay;a`Cart::add 7\n");
    assert_eq!(fold("  a`leaf+0x1\n  a`main\n  3\n  a`main+0x2\n  4\n"), "a`main;a`leaf 3\na`main 4\n");
}

#[test]
fn dtrace_keys_in_any_order_give_command_then_user_then_kernel() {
    let user = stack(&["libc`read+0x5", "a`main"]);
    let kernel = stack(&["genunix`read+0x9", "unix`sys_syscall"]);
    let name = string("pool 2");
    let pid = format!(" {:8}", 12);
    for key in [
        format!("{name}{pid}{kernel}{user}"),
        format!("{user}{kernel}{name}{pid}"),
        format!("{name}{user}{pid}{kernel}"),
    ] {
        let folded = fold(&(key + &value(3)).repeat(2));
        assert_eq!(folded, "pool 2;12;a`main;libc`read;unix`sys_syscall;genunix`read 6\n");
    }
    let text = [format!("{pid}\n{user}"), value(1), format!("{pid}\n\n"), value(2)].concat();
    assert_eq!(fold(&text), "12;a`main;libc`read 1\n12 2\n");
}

#[test]
fn dtrace_aggregations_without_stacks_are_passed_over() {
    let stacks = [string("sh"), stack(&[]), value(1), string("sh"), stack(&["a`f"]), value(2)].concat();
    let text = [string("sh"), value(50), string("cc"), value(60), "\n".to_owned(), stacks].concat();
    assert_eq!(fold(&text), "sh 1\nsh;a`f 2\n");
}

#[test]
fn dtrace_values_must_be_weights() {
    assert_eq!(fold(&(stack(&["a`f"]) + &value(-3))), "a`f -3\n");
    let histogram =
        "\n    value  ------------- Distribution ------------- count\n        1 |@@@@@@@@      3\n";
    let text = [stack(&["a`f"]), value(2), stack(&["a`g"]), histogram.to_owned()].concat();
    assert_eq!(run("collapse", text).warns(&["no count or sum", "skipped 1 line"]), "a`f 2\n");
    let wide = [stack(&["a`f"]), string(&"n".repeat(50)), value(i64::MAX)].concat();
    assert_eq!(total(&fold(&wide)), i64::MAX as u128);
}

#[test]
fn dtrace_modules_are_facts() {
    let text = stack(&["libc`read+0x5", "libc`0x4010", "a`main+0x1"]) + &value(3);
    assert_eq!(run("collapse --addrs", &text).ok(), "a`main;libc`[unknown <4010>];libc`read 3\n");
    let samples = run("to-json --format samples", &text).ok();
    assert!(samples.contains(r#""function":"read""#) && samples.contains(r#""module":"libc""#), "{samples}");
}

#[test]
fn maps_of_many_blocks_fold_alike_on_any_number_of_threads() {
    let mut folded = String::new();
    let mut bpftrace = String::new();
    let mut dtrace = String::new();
    for index in 0..9000 {
        let frames = stack(&[&format!("m`leaf_{index}+0x1c"), "m`middle+0x2", "m`main+0x30"]);
        folded += &format!("sh;m`main;m`middle;m`leaf_{index} {index}\n");
        bpftrace += &format!("@[{frames}, sh]: {index}\n");
        dtrace += &[string("sh"), frames, value(index)].concat();
    }
    for text in [bpftrace, dtrace] {
        assert!(run("collapse --strict -j 3", &text).ok() == folded);
        let place = format!(":{}:", text.lines().count() + 1);
        run("collapse --strict -j 3", text + "Lost 3 events\n").fails(&[&place]);
    }
}

#[test]
fn a_stack_without_its_value_is_an_error() {
    for text in [
        format!("@[{USER}]: 2\n@[{USER}"),
        [stack(&["a`f"]), value(2), "\n".into(), stack(&["a`f"])].concat(),
    ] {
        run("collapse", &text).fails(&["no value after it", "--lenient"]);
        assert_eq!(total(&run("collapse --lenient", &text).warns(&["no value after it"])), 2);
    }
}

#[test]
fn a_stray_line_warns_and_splits_no_stack() {
    for text in
        ["@[\n    f+1\nLost 3 events\n    g+1\n]: 2\n", "\n    f+0x1\nLost 3 events\n    g+0x1\n      2\n"]
    {
        assert_eq!(run("collapse", text).warns(&[":3:", "Lost 3 events"]), "g;f 2\n");
        run("collapse --strict", text).fails(&[":3:", "Lost 3 events"]);
    }
}

#[test]
fn no_break_spaces_are_refused_by_name() {
    run("collapse", "@[\n\u{a0} f+1\n]: 2\n").fails(&[":2:", "no-break spaces"]);
}

#[test]
fn other_formats_are_not_claimed() {
    for folded in ["@[sh]: 2\n", "unix`a;unix`b 2\n 3\n"] {
        assert_eq!(fold(folded), folded);
    }
    let perf = "a`b 7 1.000000: 5 cycles:\n\t  a7 leaf+0x1\n\t  1234\n";
    assert_eq!(total(&run("collapse", perf).ok()), 5);
}

#[test]
fn a_stretch_of_zero_bytes_is_damage() {
    let damaged = format!("a`ma{}in+0x2", "\0".repeat(64));
    let bpftrace = format!("@[\n    a`f+1\n    {damaged}\n]: 3\n");
    let dtrace = stack(&["a`f+0x1", &damaged]) + &value(3);
    for text in [bpftrace, dtrace] {
        run("collapse", &text).fails(&[":3:", "zero bytes"]);
        assert_eq!(run("collapse --lenient", &text).warns(&[":3:", "zero bytes"]), "a`f 3\n");
    }
}

#[test]
fn a_stack_may_be_100_000_deep() {
    for text in
        [format!("@[\n{}]: 1\n", "    a`f+1\n".repeat(100_000)), stack(&["a`f"].repeat(100_000)) + &value(1)]
    {
        assert_eq!(fold(&text), "a`f;".repeat(99_999) + "a`f 1\n");
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn each_format_folds_to_the_stacks_it_was_written_from(
        entries in prop::collection::vec((prop::collection::vec("m`[a-c]", 1..5), 1..i64::MAX / 8), 1..8),
    ) {
        let mut folded = String::new();
        let mut bpftrace = String::new();
        let mut dtrace = String::new();
        for (frames, weight) in &entries {
            let frames_text = stack(&frames.iter().rev().map(String::as_str).collect::<Vec<_>>());
            folded += &format!("sh;{} {weight}\n", frames.join(";"));
            bpftrace += &format!("@[{frames_text}, sh]: {weight}\n");
            dtrace += &[string("sh"), frames_text, value(*weight)].concat();
        }
        prop_assert_eq!(fold(&bpftrace), fold(&folded));
        prop_assert_eq!(fold(&dtrace), fold(&folded));
    }
}
