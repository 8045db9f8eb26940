//! Python: pstats and `py-spy dump`.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{run, total};

/// Python's `marshal` for a tuple.
fn tuple(items: &[Vec<u8>]) -> Vec<u8> {
    [vec![b')', items.len() as u8], items.concat()].concat()
}

fn dictionary(entries: &[[Vec<u8>; 2]]) -> Vec<u8> {
    [b"{".to_vec(), entries.concat().concat(), b"0".to_vec()].concat()
}

/// An integer, or with the tag `r` a reference to an earlier object.
fn integer(tag: u8, value: i32) -> Vec<u8> {
    [&[tag][..], &value.to_le_bytes()].concat()
}

fn seconds(value: f64) -> Vec<u8> {
    [&b"g"[..], &value.to_le_bytes()].concat()
}

fn function(file: &str, line: i32, name: &str) -> Vec<u8> {
    let text = |text: &str| [&[b'z', text.len() as u8], text.as_bytes()].concat();
    tuple(&[text(file), integer(b'i', line), text(name)])
}

/// The figures of a function, or without callers those of a call.
fn figures(own: f64, whole: f64, callers: Option<&[[Vec<u8>; 2]]>) -> Vec<u8> {
    let mut items = vec![integer(b'i', 4), integer(b'i', 4), seconds(own), seconds(whole)];
    items.extend(callers.map(dictionary));
    tuple(&items)
}

/// `main` and `load` both call `len`. `call` gives the figures of a call from its seconds and its count.
fn profile(call: fn(f64, i32) -> Vec<u8>) -> Vec<u8> {
    let mut main = function("a.py", 1, "main");
    main[0] |= 0x80;
    let main_again = || integer(b'r', 0);
    let load = || function("b.py", 7, "load");
    dictionary(&[
        [main, figures(0.5, 2.0, Some(&[]))],
        [load(), figures(1.1, 1.4, Some(&[[main_again(), call(1.4, 4)]]))],
        [
            function("~", 0, "<len>"),
            figures(0.4, 0.4, Some(&[[main_again(), call(0.1, 1)], [load(), call(0.3, 3)]])),
        ],
    ])
}

fn timed_call(whole: f64, _: i32) -> Vec<u8> {
    figures(0.0, whole, None)
}

#[test]
fn pstats_times_are_spread_along_calls() {
    let folded = "main 500000000\nmain;load 1100000000\nmain;<len> 100000000\nmain;load;<len> 300000000\n";
    assert_eq!(run("collapse", profile(timed_call)).warns(&["estimated"]), folded);
    // The module `profile` only counts calls.
    assert_eq!(run("collapse", profile(|_, count| integer(b'i', count))).warns(&["estimated"]), folded);
    let lines = run("collapse --lines", profile(timed_call)).warns(&[]);
    assert!(lines.ends_with("main:a.py:1;load:b.py:7;<len> 300000000\n"), "{lines}");
}

#[test]
fn sampled_pstats_also_counts_samples() {
    let sampled = |own: i32, whole: i32, callers: &[[Vec<u8>; 2]]| {
        let time = |samples: i32| seconds(f64::from(samples) / 1000.0);
        tuple(&[integer(b'i', own), integer(b'i', whole), time(own), time(whole), dictionary(callers)])
    };
    let main = || function("a.py", 2, "main");
    let profile = dictionary(&[
        [function("a.py", 9, "load"), sampled(7, 7, &[[main(), integer(b'i', 7)]])],
        [main(), sampled(3, 10, &[])],
        [tuple(&[b"z\x0b__sampled__".to_vec()]), b"T".to_vec()],
    ]);
    assert_eq!(run("collapse", &profile).warns(&[]), "main 3000000\nmain;load 7000000\n");
    assert_eq!(run("collapse --weight samples", &profile).warns(&[]), "main 3\nmain;load 7\n");
}

#[test]
fn damaged_pstats_is_an_error() {
    let whole = profile(timed_call);
    for len in (3..whole.len()).step_by(7).chain([whole.len() - 1]) {
        run("collapse", &whole[..len]).fails(&["pstats", "cut off", "byte"]);
    }
    run("collapse", whole.repeat(2)).fails(&["pstats", "cat"]);
    run("collapse", [&b"{"[..], &b")\x03".repeat(100_000)].concat()).fails(&["nest too deeply"]);
    run("collapse", dictionary(&[[function("a", 1, "f"), figures(f64::NAN, 1.0, Some(&[]))]]))
        .fails(&["no number"]);
    run("collapse", dictionary(&[[function("a", 1, "f"), integer(b'r', 9)]])).fails(&["refers to"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs python3"]
fn self_times_agree_with_pstats() {
    let program = "def even(n): return n == 0 or odd(n - 1)\ndef odd(n): return n > 0 and even(n - 1)\n\
                   for _ in range(200): even(50); sorted(range(99), key=odd)\n";
    let report = "import pstats, sys\nfor (_, _, name), row in pstats.Stats(sys.argv[1]).stats.items():\n  \
                  print(name, round(row[2] * 1e9))\n";
    let scratch = crate::support::Scratch::new().with("work.py", program).with("report.py", report);
    for module in ["cProfile", "profile"] {
        let record = format!("python3 -c 'import {module}; {module}.run(\"import work\", \"out\")'");
        let theirs = scratch.shell(&format!("{record}; python3 report.py out")).run().ok();
        let ours = scratch.shell("stack-collapse out | sed 's/.*;//'").run().warns(&["estimated"]);
        assert_eq!(total(&ours), total(&theirs));
        for name in ["even ", "odd "] {
            let own = |rows: &str| {
                total(&rows.lines().filter(|row| row.starts_with(name)).collect::<Vec<_>>().join("\n"))
            };
            assert!(own(&theirs) > 0);
            assert_eq!(own(&ours), own(&theirs));
        }
    }
}

const DUMP: &str = "\
Process 70: python3 shop.py
Python v3.12.1 (/usr/bin/python3)

Thread 70 (active+gil): \"Main \"one\": (x)\"
    0x7f10 (libz.so.1)
    deflate (libz.so.1)
    Cart.pack (my (old) shop.py:12)
        Arguments:
            note: \"two
lines (a.py:3)\"
    <module> (shop.py:40)
Thread 0x7F00AB (idle)
    wait (threading.py:9)
";

#[test]
fn py_spy_threads_count_once_without_their_variables() {
    let fold = |flags| run(&format!("collapse --strict {flags}"), DUMP).ok();
    assert_eq!(fold(""), "Main \"one\": (x);<module>;Cart.pack;deflate;[unknown] 1\nwait 1\n");
    assert_eq!(fold("--state idle --lines"), "wait:threading.py:9 1\n");
    assert!(
        fold("--label-filter gil=held --tid --lines")
            .contains("(x)-70/70;<module>:shop.py:40;Cart.pack:my (old) shop.py:12;")
    );
}

#[test]
fn a_py_spy_dump_that_ends_inside_a_frame_is_cut_off() {
    run("collapse", &DUMP[..DUMP.len() - 5]).fails(&[":13:", "cut off"]);
}

/// The profile that cProfile makes of these stacks, each with its seconds.
fn profile_of(stacks: &[(Vec<String>, f64)]) -> Vec<u8> {
    let held = |wanted: &[&String]| -> f64 {
        let holds =
            |stack: &[String]| stack.windows(wanted.len()).any(|run| run.iter().eq(wanted.iter().copied()));
        stacks.iter().filter(|(stack, _)| holds(stack)).map(|(_, seconds)| seconds).sum()
    };
    let names: BTreeSet<&String> = stacks.iter().flat_map(|(stack, _)| stack).collect();
    let entry = |&name: &&String| {
        let own =
            stacks.iter().filter(|(stack, _)| stack.last() == Some(name)).map(|(_, seconds)| seconds).sum();
        let callers = names.iter().filter(|caller| held(&[caller, name]) > 0.0);
        let callers =
            callers.map(|caller| [function("a.py", 1, caller), figures(0.0, held(&[caller, name]), None)]);
        [function("a.py", 1, name), figures(own, held(&[name]), Some(&Vec::from_iter(callers)))]
    };
    dictionary(&Vec::from_iter(names.iter().map(entry)))
}

#[test]
fn totals_are_the_files_through_nested_imports() {
    // Module n imports the modules 2n and 2n + 1, and `exec` runs each of them and the program itself.
    let mut stacks = Vec::new();
    for module in 1..32u32 {
        let nesting = (0..=module.ilog2()).rev().map(|up| format!("import exec m{}", module >> up));
        let stack = Vec::from_iter(Vec::from_iter(nesting).join(" ").split(' ').skip(1).map(String::from));
        stacks.push(([&stack[..], &["import".to_owned(), "find".to_owned()]].concat(), 0.125));
        stacks.push((stack, f64::from(module % 5 + 1)));
    }
    let totals = |input: &[u8]| {
        let table = run("top -n 0 --format tsv", input).warns(&[]);
        let rows = table.lines().skip(1).map(|row| Vec::from_iter(row.split('\t')));
        BTreeMap::from_iter(rows.map(|row| (row[0].to_owned(), row[2].parse::<f64>().unwrap())))
    };
    let truth = stacks.iter().map(|(stack, seconds)| format!("{} {}\n", stack.join(";"), seconds * 1e9));
    let truth = totals(String::from_iter(truth).as_bytes());
    let profile = profile_of(&stacks);
    assert_eq!(totals(&profile), truth);
    for (name, drawn) in totals(run("collapse", &profile).warns(&["estimated"]).as_bytes()) {
        assert!((drawn - truth[&name]).abs() < 0.02 * truth["exec"], "{name}: {drawn} for {}", truth[&name]);
    }
}

#[test]
fn the_root_frames_of_py_spy_give_threads_and_processes() {
    let lines = [
        "process 7:\"sh\";process 9:\"python -c a; b\";thread (9): MainThread;f (a.py:1) 1\n",
        "process 7:\"sh\";thread (12): pool (1);f (a.py:1) 2\n",
        "thread (0x7F3A);f (a.py:1) 4\n",
        "process 7:\"sh\";g (a.py:5) 8\n",
        "thread (a.py:3) 16\n",
    ];
    let text = lines.concat();
    assert_eq!(run("collapse", &text).ok(), text);
    assert_eq!(run("grep . --thread ^pool..1.$", &text).ok(), lines[1]);
    assert_eq!(run("collapse --thread 0x7F3A", &text).ok(), lines[2]);
    assert_eq!(run("collapse --process 7", &text).ok(), [lines[1], lines[3]].concat());
    assert_eq!(run("collapse --tid --process 9", &text).ok(), format!("MainThread-9/9;{}", lines[0]));
    run("grep . --thread a", lines[4]).fails(&["--thread needs thread names"]);
}
