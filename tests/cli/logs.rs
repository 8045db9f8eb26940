//! Dumps and perf's text inside logs.

use crate::support::{run, total};

const JSTACK: &str = include_str!("../data/dumps/jstack.txt");
const GDB: &str = include_str!("../data/dumps/gdb.txt");
const EU_STACK: &str = include_str!("../data/dumps/eu-stack.txt");
const GO: &str = "panic: closed\n\ngoroutine 1 [running]:\nmain.(*Cart).pay(0x1)\n\t/srv/cart.go:21 +0x25\n\
    main.main()\n\t/srv/main.go:12 +0x65\n";
const FOLDED_GO: &str = "main.main;main.(*Cart).pay 1\n";
const PY_SPY: &str = "Process 7: python shop.py\nPython v3.11.7 (/bin/python)\n\n\
    Thread 7 (idle): \"MainThread\"\n    pay (shop.py:3)\n    <module> (shop.py:9)\n";
const JCMD: &str = "42\n2026-01-05T08:16:22.1Z\n21.0.2+13\n\n#1 \"main\"\n      shop.Cart.pay(Cart.java:3)\n\
    \x20     shop.Main.main(Main.java:9)\n";
const PHPSPY: &str = "0 pay /srv/shop.php:3\n1 <main> /srv/shop.php:9\n\n";
const PERF: &str = "shop 7 10.000001: 5 cycles:\n\t  4010 pay+0x1 (/srv/shop)\n\t  4020 main+0x2 (/srv/shop)\n\n\
    shop 7 10.000002: 3 cycles:\n\t  4020 main+0x2 (/srv/shop)\n\n";
const ALL: [&str; 8] = [JSTACK, GDB, EU_STACK, GO, PY_SPY, JCMD, PHPSPY, PERF];

const JOURNAL: &str = "Mar 02 10:00:00 web1 shop[77]: ";
const JOURNAL_PREFIXES: [&str; 11] = [
    JOURNAL,
    "Mär  2 10:00:00.123456 shop[77]: ",
    "Mar 02 10:00:00 web1 shop: ",
    "Mon 2026-03-02 10:00:00 UTC web1 shop.service[77]: ",
    "2026-03-02T10:00:00+0000 web1 shop[77]: ",
    "2026-03-02T10:00:00.123456+01:00 web1 my shop[77]: ",
    "[    5.123456] web1 shop[77]: ",
    "[    5.123456 <    0.001000 >] web1 shop[77]: ",
    "[    5.123456                ] web1 shop[77]: ",
    "1772445600.123456 web1 shop[77]: ",
    "Mar 02 10:00:00 web1 docker[9]: shop-1  | ",
];
const CONTAINER_PREFIXES: [&str; 8] = [
    "2026-03-02T10:00:00.123456789Z ",
    "2026-03-02T10:00:00.123456789+08:00 ",
    "2026-03-02T10:00:00.123456789Z stderr F ",
    "[pod/shop-5d9c/app] ",
    "[pod/shop-5d9c/app] 2026-03-02T10:00:00.123456789Z ",
    "shop_1     | ",
    "shop | ",
    "\x1b[36mshop-1  | \x1b[0m2026-03-02T10:00:00.123456789Z ",
];

fn behind(prefix: &str, text: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

/// The journal drops empty lines, and shows a tab as eight blanks.
fn through_journal(prefix: &str, text: &str) -> String {
    behind(prefix, &text.replace("\n\n", "\n").replace('\t', "        "))
}

/// More lines than are looked at to tell a format. `#` stands for each one's number.
fn chatter(line: &str) -> String {
    (0..5000).map(|number| line.replace('#', &number.to_string()) + "\n").collect()
}

fn fold(text: &str) -> String {
    run("collapse", text).ok()
}

fn sorted(folded: &str) -> Vec<&str> {
    let mut lines: Vec<_> = folded.lines().collect();
    lines.sort_unstable();
    lines
}

#[test]
fn every_format_is_read_behind_every_prefix() {
    for text in ALL {
        let expected = fold(text);
        for prefix in JOURNAL_PREFIXES {
            assert_eq!(fold(&through_journal(prefix, text)), expected, "{prefix}");
        }
        for prefix in CONTAINER_PREFIXES {
            assert_eq!(fold(&behind(prefix, text)), expected, "{prefix}");
        }
    }
}

#[test]
fn a_named_format_is_read_behind_a_prefix_too() {
    for (name, text) in [("jstack", JSTACK), ("perf-script", PERF), ("log", GO)] {
        assert_eq!(run(&format!("collapse --input-format {name}"), behind(JOURNAL, text)).ok(), fold(text));
    }
    assert_eq!(run("collapse-perf", behind(JOURNAL, PERF)).ok(), "shop;main;pay 5\nshop;main 3\n");
    run("collapse-perf", behind(JOURNAL, GO)).fails(&["not perf output", "stack-collapse"]);
}

#[test]
fn entries_of_several_lines_and_entries_in_json_are_read() {
    let indented = behind(&" ".repeat(JOURNAL.len()), GO);
    assert_eq!(fold(&format!("{JOURNAL}{}", indented.trim_start())), FOLDED_GO);
    let entries = |entry: fn(&str) -> serde_json::Value| -> String {
        GO.lines().map(|line| format!("{}\n", entry(line))).collect()
    };
    assert_eq!(fold(&entries(|line| serde_json::json!({"MESSAGE": line, "_PID": "77"}))), FOLDED_GO);
    assert_eq!(fold(&entries(|line| serde_json::json!({"MESSAGE": line.as_bytes()}))), FOLDED_GO);
    assert_eq!(
        fold(&entries(|line| serde_json::json!({"log": format!("{line}\n"), "stream": "stderr"}))),
        FOLDED_GO
    );
    assert_eq!(fold(&behind(JOURNAL, &GO.replace('\t', "#011"))), FOLDED_GO);
}

#[test]
fn every_format_is_found_after_a_long_log() {
    let log = chatter("2026-03-02 09:00:00.120 INFO order # accepted");
    for text in ALL {
        assert_eq!(run("collapse", format!("{log}{text}")).warns(&[]), fold(text));
    }
    assert_eq!(run("collapse", format!("{log}{GO}{log}")).warns(&[":1: ", "skipped 10000 lines"]), FOLDED_GO);
    run("collapse --strict", format!("{log}{GO}")).fails(&[":1: ", "order 0 accepted"]);
    run("collapse", &log).fails(&[":1: this is in no known format"]);
}

#[test]
fn a_log_is_not_taken_for_another_format() {
    for line in [
        "served request #",
        "10.0.0.1 - - [02/Mar/2026:10:00:00 +0000] \"GET / HTTP/1.1\" 200 #",
        r#"{"level":"info","ts":1772445600.1,"pid":7,"name":"shop","msg":"served #"}"#,
        "2026-03-02T10:00:00.123+0000: 1#.345: [GC (Allocation Failure) 512K->64K(1024K), 0.0012 secs]",
        "1#.345: [GC (Allocation Failure) 512K->64K(1024K), 0.0012 secs]",
    ] {
        for flags in ["collapse", "collapse --lenient"] {
            let log = chatter(line);
            assert_eq!(run(flags, format!("{log}{GO}{log}")).warns(&["skipped 10000"]), FOLDED_GO, "{line}");
        }
    }
}

#[test]
fn folded_text_is_not_taken_for_a_log() {
    for stack in ["order worker n# 1", "shop-1  | main;f# 1", "Mar 02 10:00:00 web1 shop[77]: f# 1"] {
        assert_eq!(total(&fold(&chatter(stack))), 5000, "{stack}");
    }
    let late = chatter("order # accepted") + "main;pay 3\n";
    assert_eq!(run("collapse --lenient", late).warns(&["skipped 5000 lines"]), "main;pay 3\n");
}

/// One line of each service in turn.
fn interleaved(services: &[(&str, &str)]) -> String {
    let line =
        |at: usize, &(name, text): &(&str, &str)| Some(format!("{name}  | {}\n", text.lines().nth(at)?));
    (0..200).flat_map(|at| services.iter().filter_map(move |service| line(at, service))).collect()
}

#[test]
fn services_that_print_at_once_keep_their_own_stacks() {
    let log = interleaved(&[
        ("api-1", GO),
        ("api-2", &GO.replace("pay", "ship")),
        ("shop-1", JSTACK),
        ("db-1", "up\n"),
    ]);
    let folded = run("collapse", &log).warns(&["skipped 1 line", "several programs", "--labels=source"]);
    assert_eq!(sorted(&folded), sorted(&(fold(JSTACK) + FOLDED_GO + "main.main;main.(*Cart).ship 1\n")));
    assert_eq!(run("collapse --label-filter source=api-1", &log).warns(&[]), FOLDED_GO);

    let log = interleaved(&[("a-1", PERF), ("b-1", &PERF.replace("main", "run")), ("db-1", "\n\nup\n")]);
    let folded = run("collapse", log).warns(&["skipped 1 line"]);
    assert_eq!(sorted(&folded), ["shop;main 3", "shop;main;pay 5", "shop;run 3", "shop;run;pay 5"]);
}

#[test]
fn one_source_may_print_dumps_of_several_formats() {
    let folded =
        run("collapse", behind(JOURNAL, &format!("{JSTACK}{GO}{EU_STACK}"))).warns(&["panic: closed"]);
    assert_eq!(folded, fold(JSTACK) + FOLDED_GO + &fold(EU_STACK));
}

#[test]
fn a_service_that_crashes_again_and_again_loses_no_stack() {
    let log: String =
        (0..10_000).map(|pid| behind(&format!("Mar 02 10:00:00 web1 shop[{pid}]: "), GO)).collect();
    assert_eq!(fold(&log), "main.main;main.(*Cart).pay 10000\n");
}

#[test]
fn what_the_log_goes_on_with_joins_no_stack() {
    let thread = "\"a\" Id=1 RUNNABLE\n\tat Shop.pay(Shop.java:3)\n";
    let exception = "java.io.IOException: closed\n\tat Shop.log(Shop.java:9)\n";
    assert_eq!(run("collapse", format!("{thread}{exception}")).warns(&["skipped"]), "a;Shop.pay 1\n");
    let logged_trace = "ERROR failed\nmain.serve\n\t/srv/main.go:40\nready\n";
    assert_eq!(run("collapse", format!("{GO}{logged_trace}")).warns(&["skipped"]), FOLDED_GO);
    assert_eq!(run("collapse", format!("{GDB}#5 DONE 0.1s\nready\n")).warns(&["skipped"]), fold(GDB));
}

#[test]
fn a_logger_may_put_its_time_before_the_first_goroutine() {
    assert_eq!(fold(&GO.replace("goroutine", "2026/03/02 10:00:00 main.go:9: goroutine")), FOLDED_GO);
}

#[test]
fn faults_name_the_line_of_the_log() {
    let log = chatter("order # accepted");
    run("collapse", format!("{log}{GO}main.cut(0x")).fails(&[":5008: the text is cut off"]);
    let perf = behind(JOURNAL, &format!("{PERF}disk is full\n"));
    run("collapse", format!("{log}{perf}")).warns(&[":5008: ", "disk is full"]);
}

#[test]
fn the_journals_rate_limit_gets_a_warning() {
    let dropped = "Mar 02 10:00:30 web1 systemd-journald[3]: Suppressed 812 messages from shop.service\n";
    run("collapse", behind(JOURNAL, GO) + dropped).warns(&[":8: the journal has dropped lines"]);
}

#[test]
fn a_stack_that_thread_info_cut_short_has_no_root() {
    let dump = "\"a\" Id=1 RUNNABLE\n\tat Shop.pay(Shop.java:3)\n\t...\n\n\"b\" Id=2 RUNNABLE\n\tat Shop.run(Shop.java:9)\n\n...\n";
    assert_eq!(fold(dump), "a;[truncated];Shop.pay 1\nb;Shop.run 1\n");
}

#[test]
fn a_prefix_of_no_known_kind_stays_out_of_the_names_of_goroutines() {
    let dump = "goroutine 1 [running]:\nmain.pay(0x1, 0x2)\n\t/srv/cart.go:21 +0x25\nmain.main()\n\t/srv/main.go:12 +0x65";
    let log: String =
        dump.lines().zip(0..).map(|(line, at)| format!("shop-5d9c app 0{at}s {line}\n")).collect();
    assert_eq!(run("collapse --lines", log).ok(), "main.main:/srv/main.go:12;main.pay:/srv/cart.go:21 1\n");
}

#[test]
fn a_line_that_a_container_runtime_has_split_is_put_together() {
    const TIME: &str = "2026-03-02T10:00:00.123456789Z";
    let split = format!("main.(*Ca\n{TIME} stdout F\n{TIME} stderr P rt).p\n{TIME} stderr F ay");
    let log = behind(&format!("{TIME} stderr F "), GO).replace("F main.(*Cart).pay", &format!("P {split}"));
    assert_eq!(fold(&log), FOLDED_GO);
}
