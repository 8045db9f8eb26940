//! Go's text: dumps of goroutines, profiles under `debug=1`, and `pprof -raw`.

use crate::support::{run, total};

const PANIC: &str = "\
panic: boom [recovered]
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x47]

goroutine 1 gp=0xc0 m=0 mp=0x5f [running]:
panic({0x4b2f10?, 0x3})
\t/go/src/runtime/panic.go:8 +0x1d fp=0xc0 sp=0xc1 pc=0x43
main.(*Box[...]).open(...)
\tC:/my app/box.go:12
...40 frames elided...
main.main()
\t./main.go:5 +0x25

goroutine 7 [chan receive (nil chan), 3 minutes labels:{\"job\": \"a \\\"b\\\"\"}]:
main.wait(0x0?, {0x1, 0x2})
\t./main.go:9 +0x25
created by main.main in goroutine 1
\t./main.go:4 +0x4f
[originating from goroutine 1]:
main.main(...)
\t./main.go:4 +0x4f

goroutine 8 [running]:
\tgoroutine running on other thread; stack unavailable
created by main.main
\t./main.go:3 +0x4f

rax    0xca
exit status 2
";

const FOLDED_PANIC: &str = "main.main;[truncated];main.(*Box[...]).open;panic 1\nmain.wait 1\n[unknown] 1\n";

const HEAP: &str = "\
heap profile: 1: 1000 [3: 2000] @ heap/2000
1: 1000 [1: 1000] @ 0x40 0x41 0x42
#\t0x40\tmain.grow+0x7b\t\t/my app/a.go:35
#\t0x41\tmain.main+0x31\t/my app/a.go:8

0: 0 [2: 1000] @ 0x41
#\t0x41\tmain.main+0x31\t/my app/a.go:9


# runtime.MemStats
# Alloc = 12
";

const RAW: &str = "\
Comment: by hand
PeriodType: cpu nanoseconds
Period: 10
Samples:
samples/count[dflt] cpu/nanoseconds
          3         30: 1 2
                tenant:[a b] zone:[x]
          5        -50: 3 2
Locations
     1: 0x401068 M=1 Grid<A, B>::at /my app/grid.h:12:3 s=10(_ZN4Grid2atEv)
             fill fill.cc:7 s=5
     2: 0x401000 M=1 main :0 s=0()
     3: 0x7f10 M=2
Mappings
1: 0x400000/0x500000/0x0 /srv/app 4a5b [FN][FL]
2: 0x7f00/0x7fff/0x0 /lib/libz.so
";

#[track_caller]
fn fold(flags: &str, text: &str) -> String {
    run(&format!("collapse --strict {flags}"), text).ok()
}

#[test]
fn each_goroutine_counts_once_without_its_creator() {
    assert_eq!(fold("", PANIC), FOLDED_PANIC);
    assert_eq!(total(&fold("", &PANIC.repeat(2))), 6);
    assert!(fold("--lines", PANIC).contains(";main.(*Box[...]).open:C:/my app/box.go:12;"));
}

#[test]
fn goroutines_have_states_ids_and_labels() {
    assert_eq!(total(&fold("--state running", PANIC)), 2);
    assert_eq!(fold("--labels --label-filter job=b", PANIC), "job=a \"b\";main.wait 1\n");
    assert!(fold("--tid", PANIC).contains("/7;main.wait 1\n"));
}

#[test]
fn a_log_among_goroutines_splits_no_stack() {
    for before in ["panic: boom", "main.main()", "\t./main.go:5", "\ngoroutine 7"] {
        let noisy = PANIC.replacen(before, &format!("2031/01/02 served in 3 ms at 10:15\n{before}"), 1);
        assert_eq!(run("collapse", noisy).warns(&["served", "skipped 1 line"]), FOLDED_PANIC, "{before}");
    }
}

#[test]
fn a_dump_that_ends_inside_a_frame_is_cut_off() {
    for (end, line) in [("main.wa", ":14:"), ("{0x1, 0x2})\n", ":14:"), ("0x2})\n\t./main.g", ":15:")] {
        run("collapse", &PANIC[..PANIC.find(end).unwrap() + end.len()]).fails(&[line, "cut off"]);
    }
}

#[test]
fn counts_add_up_to_the_total_in_the_first_line() {
    let text = "goroutine profile: total 7\n5 @ 0x40 0x41\n# labels: {\"a\":\"b\", \"c\":\"d\"}\n\
                #\t0x40\tmain.f+0x1\ta.go:2\n#\t0x41\n\n2 @ 0x50 0x51\n\n";
    assert_eq!(fold("--labels", text), "a=b;c=d;[unknown 0x41];main.f 5\n[unknown 0x51];[unknown 0x50] 2\n");
    assert_eq!(total(&fold("--sample-index goroutine", &text.repeat(2))), 14);
    let cut = &text[..text.find("2 @").unwrap()];
    run("collapse", cut).fails(&[":6:", "cut off", "5", "7"]);
    assert_eq!(total(&run("collapse --lenient", cut).warns(&["cut off"])), 5);
    run("collapse", &text[..text.find("a.go").unwrap()]).fails(&[":4:", "cut off"]);
    run("collapse", &text[..text.find("0x51").unwrap()]).fails(&[":7:", "frames of its last record"]);
}

#[test]
fn a_first_line_alone_is_no_folded_stack() {
    run("collapse", "goroutine profile: total 7\n").fails(&["cut off"]);
    assert_eq!(fold("", "load profile: total 7\nmain 2\n"), "load profile: total 7\nmain 2\n");
    assert_eq!(fold("--sample-index files", "files profile: total 7\n7 @ 0x40\n"), "[unknown 0x40] 7\n");
}

#[test]
fn no_break_spaces_among_goroutines_are_refused() {
    run("collapse", PANIC.replace("created by", "created\u{a0}by")).fails(&[":16:", "no-break"]);
}

#[test]
fn a_sampled_heap_is_scaled_up() {
    // 1000 / (1 - e^-1) and 1000 / (1 - e^-0.5), rounded down.
    assert_eq!(fold("--lines", HEAP), "main.main:/my app/a.go:8;main.grow:/my app/a.go:35 1581\n");
    assert_eq!(fold("--sample-index alloc_space", HEAP), "main.main;main.grow 1581\nmain.main 2541\n");
    assert_eq!(total(&fold("--sample-index alloc_objects", &HEAP.replace("heap/2000", "heap/2"))), 3);
}

#[test]
fn contentions_are_multiplied_by_the_period_once() {
    let text = |count| {
        format!(
            "--- mutex:\ncycles/second=2000000000\nsampling period=5\n100 {count} @ 0x40\n#\t0x40\tf+0x1\ta.go:2\n"
        )
    };
    let header = "contentions/count delay/nanoseconds\n";
    assert_eq!(fold("--sample-index all", &text(3)), format!("{header}f 15 250\n"));
    assert_eq!(fold("--sample-index all", &text(15)), format!("{header}f 15 50\n"));
}

#[test]
fn raw_text_has_inlined_calls_labels_and_modules() {
    assert_eq!(fold("", RAW), "main;fill;Grid<A, B>::at 3\nmain;[libz.so 0x7f10] 5\n");
    assert_eq!(
        fold("--sample-index cpu --lines --labels", RAW),
        "tenant=a b;zone=x;main;fill:fill.cc:7;Grid<A, B>::at:/my app/grid.h:12 30\nmain;[libz.so 0x7f10] -50\n"
    );
    assert!(run("top --by module --format tsv", RAW).ok().contains("\napp\t3\t8\t"));
    assert_eq!(total(&fold("", &RAW.repeat(2))), 16);
}

#[test]
fn damaged_raw_text_is_an_error() {
    run("collapse", RAW.replacen(":[", &format!(":[{}", "\0".repeat(64)), 1)).fails(&["zero bytes"]);
    run("collapse", &RAW[..RAW.find("     3: ").unwrap()]).fails(&[":12:", "cut off", "`Mappings`"]);
    run("collapse", RAW.replace(": 3 2", ": 4 2")).fails(&[":8:", "not listed"]);
    run("collapse", RAW.replace("-50", "")).fails(&[":8:", "each sample type"]);
}

#[cfg(all(unix, feature = "pprof"))]
#[test]
#[ignore = "needs go"]
fn text_agrees_with_the_same_profile_in_binary() {
    let source = std::fs::read(crate::support::project("tests/data/stall.go")).unwrap();
    let scratch = crate::support::Scratch::new().with("stall.go", source);
    scratch.shell("go build stall.go; ./stall 2> panic || true").run().ok();
    let sum = |arguments: &str, function: &str| {
        let folded = scratch.tool(&format!("collapse --strict {arguments}")).run().ok();
        total(&folded.lines().filter(|line| line.contains(function)).collect::<Vec<_>>().join("\n"))
    };
    for file in ["goroutine.0", "goroutine.1", "goroutine.2", "panic"] {
        assert_eq!(sum(file, "main.park"), 25, "{file}");
    }
    for (profile, column, function) in [
        ("heap", "inuse_space", "main.hoard"),
        ("heap", "alloc_objects", "main.hoard"),
        ("mutex", "contentions", "main.contend"),
    ] {
        let binary = sum(&format!("--sample-index {column} {profile}.0"), function);
        assert!(binary > 0);
        assert_eq!(sum(&format!("--sample-index {column} {profile}.1"), function), binary, "{column}");
    }
    // pprof leaves out the samples that have no weight.
    let fold =
        "fold() { stack-collapse --lines --labels --sample-index all $1 | grep -v ' 0 0 0 0$' | sort; }";
    let compare =
        format!("{fold}; go tool pprof -raw -symbolize=none heap.0 > raw; diff <(fold raw) <(fold heap.0)");
    assert_eq!(scratch.shell(&compare).run().warns(&[]), "");
}
