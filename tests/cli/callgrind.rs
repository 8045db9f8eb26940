//! Reading callgrind and cachegrind, and `stack-to-callgrind`.

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{Scratch, run, seeded, total};

const CALLS: &str = "\
# callgrind format
version: 1
creator: callgrind-3.22.0
positions: instr line
events: Ir Dr
summary: 1003 50

ob=(1) /bin/app
fl=(1) app.c
fn=(1) (below main)
0x10 5 100 10
cfn=(2) load
calls=1 0x40 20
+4 +1 300 10
cob=(2) /lib/libc.so
cfi=(2) copy.c
cfn=(3) copy
calls=2 0x90 70
+4 * 600 30

fn=(2)
0x40 20 60
jcnd=1/2 +8 +3
* *
fi=(3) inline.h
+2 -13 40
fe=(1)
cob=(2)
cfl=(2)
cfn=(3)
calls=1 0x90 70
+2 22 200 10

ob=(2)
fl=(2)
fn=(3)
0x90 70 800 40

totals: 1000 50
";

const CACHEGRIND: &str = "\
desc: I1 cache: 32768 B, 64 B, 8-way associative
cmd: ./app
events: Ir I1mr
fl=a.c
fn=main
3 10 1
fl=???
fn=???
0 5 .
fl=a.h
fn=main
9 2 0
summary: 17 1
";

fn estimated(options: &str, text: &str) -> String {
    run(&format!("collapse {options}"), text).warns(&["estimated"])
}

fn sorted(folded: &str) -> Vec<&str> {
    let mut lines: Vec<_> = folded.lines().collect();
    lines.sort_unstable();
    lines
}

/// The weight of the stacks that end in each frame.
fn self_costs(folded: &str) -> BTreeMap<String, u64> {
    let mut costs = BTreeMap::new();
    for (stack, weight) in folded.lines().filter_map(|line| line.rsplit_once(' ')).filter(|row| row.1 != "0")
    {
        *costs.entry(stack.rsplit(';').next().unwrap().to_owned()).or_default() +=
            weight.parse::<u64>().unwrap();
    }
    costs
}

/// A file whose function `fN` has the given own cost. A call is a caller, a callee and a cost.
fn graph(own: &[u64], calls: &[(usize, usize, u64)]) -> String {
    let mut text = "events: Ir\n".to_owned();
    own.iter().enumerate().for_each(|(at, cost)| writeln!(text, "fn=f{at}\n1 {cost}").unwrap());
    for (caller, callee, cost) in calls {
        writeln!(text, "fn=f{caller}\ncfn=f{callee}\ncalls=1 1\n1 {cost}").unwrap();
    }
    text
}

#[test]
fn spreads_costs_along_calls() {
    let want =
        ["(below main) 100", "(below main);copy 600", "(below main);load 100", "(below main);load;copy 200"];
    assert_eq!(sorted(&estimated("", CALLS)), want);
    assert_eq!(total(&estimated("--sample-index Dr", CALLS)), 50);
    assert!(estimated("--sample-index all", CALLS).starts_with("Dr/count Ir/count\n(below main) 10 100\n"));
}

#[test]
fn lines_follow_relative_positions_and_inlined_files() {
    let want = [
        "(below main):app.c:5 100",
        "(below main):app.c:6;copy:copy.c:70 600",
        "(below main):app.c:6;load:app.c:20 60",
        "(below main):app.c:6;load:app.c:22;copy:copy.c:70 200",
        "(below main):app.c:6;load:inline.h:7 40",
    ];
    assert_eq!(sorted(&estimated("--lines", CALLS)), want);
}

#[test]
fn shares_a_function_among_its_callers_in_proportion() {
    let text = graph(&[0, 0, 40, 40], &[(0, 2, 60), (1, 2, 20), (2, 3, 40)]);
    assert_eq!(sorted(&estimated("", &text)), ["f0;f2 30", "f0;f2;f3 30", "f1;f2 10", "f1;f2;f3 10"]);
}

#[test]
fn a_function_may_be_both_a_root_and_called() {
    assert_eq!(sorted(&estimated("", &graph(&[0, 10], &[(0, 1, 4)]))), ["f0;f1 4", "f1 6"]);
}

#[test]
fn inflated_costs_around_a_cycle_do_no_harm() {
    let text = graph(&[1, 10, 20, 5], &[(0, 1, 35), (1, 2, 900), (2, 1, 800), (2, 2, 700), (2, 3, 5)]);
    let want = ["f0 1", "f0;f1;f2;f1 10", "f0;f1;f2;f1;f2 20", "f0;f1;f2;f1;f2;f3 5"];
    assert_eq!(sorted(&estimated("", &text)), want);
}

#[test]
fn separate_callers_give_exact_stacks_without_a_word() {
    let text = "events: Ir\nfn=(1) main\n0 1\ncfn=(2) Iter<'a>::f(&'a T)'main\ncalls=1 0\n0 9\n\
                fn=(2)\n0 2\ncfn=(3) Iter<'a>::f(&'a T)'2'main\ncalls=1 0\n0 7\nfn=(3)\n0 7\n\
                fn=(4) g() const &\nfn=(5) (4)'(2)'(1)\n0 4\nfn=h'g() const &'main\n0 5\n";
    let want =
        "main 1\nmain;Iter<'a>::f(&'a T) 9\nmain;Iter<'a>::f(&'a T);g() const & 4\nmain;g() const &;h 5\n";
    assert_eq!(run("collapse", text).ok(), want);
}

#[test]
fn a_depth_of_recursion_is_no_part_of_a_name() {
    let text = "events: Ir\nfn=fib\n0 1\ncfn=fib'2\ncalls=2 0\n0 8\nfn=fib'2\n0 8\n";
    assert_eq!(estimated("", text), "fib 1\nfib;fib 8\n");
}

#[test]
fn parts_add_up_and_share_their_ids() {
    let second = "part: 2\npositions: line\nevents: Dr Ir\nob=(2)\nfl=(2)\nfn=(3)\n70 1 7\ntotals: 1 7\n";
    assert_eq!(total(&estimated("", &format!("{CALLS}{second}"))), 1007);
    assert_eq!(total(&estimated("", &CALLS.repeat(2))), 2000);
    run("collapse", format!("{CALLS}part: 2\nevents: Bc\n")).fails(&["event that the first part lacks"]);
}

#[test]
fn says_once_that_paths_are_estimated() {
    let outcome = Scratch::new().with("a", CALLS).tool("collapse a a").run();
    assert_eq!(outcome.stderr.lines().count(), 1);
    assert_eq!(total(&outcome.warns(&["a: ", "estimated"])), 2000);
}

#[test]
fn cachegrind_has_stacks_of_one_frame() {
    assert_eq!(run("collapse", CACHEGRIND).ok(), "main 12\n[unknown] 5\n");
    assert_eq!(run("collapse --lines --sample-index 1", CACHEGRIND).ok(), "main:a.c:3 1\n");
}

#[test]
fn other_writers_may_leave_out_files_and_totals() {
    let text = "version: 1\ncreator: xdebug 3.2\ncmd: a.php\nevents: Time Memory\n\
                fl=b.php\nfn=it's\n2 5 -8\nfl=a.php\nfn={main}\n1 3 0\ncfn=it's\ncalls=1 0 0\n4 5 -8\nsummary: 99 64\n";
    assert_eq!(estimated("", text), "{main} 3\n{main};it's 5\n");
    assert_eq!(estimated("--sample-index Memory", text), "{main};it's -8\n");
}

#[test]
fn costs_of_both_signs_stay_under_their_callers() {
    // `swap` frees what its callee allocates, so the call to it costs nothing.
    let text = "creator: xdebug 2\nevents: Memory\nfn=grow\n1 900\nfn=swap\n1 -900\ncfn=grow\ncalls=1 0\n1 900\n\
                fn=main\n1 7\ncfn=swap\ncalls=1 0\n1 0\n";
    assert_eq!(sorted(&estimated("", text)), ["main 7", "main;swap -900", "main;swap;grow 900"]);
}

#[test]
fn a_summary_in_the_header_may_exceed_the_costs() {
    let text = "events: Ir\nsummary: 100\nfn=f\n1 40\n";
    assert_eq!(run("collapse", text).warns(&["part of the run", "40", "100"]), "f 40\n");
}

#[test]
fn pprof_numbers_the_paths_of_a_callee() {
    let text = "events: cpu(ms)\nfn=(1) work\n1 9\nfn=(2) a\ncfn=(3) work [1/2]\ncalls=0 1\n1 6\n\
                fn=(4) b\ncfn=(5) work [2/2]\ncalls=0 1\n1 3\n";
    assert_eq!(sorted(&estimated("", text)), ["a;work 6", "b;work 3"]);
}

#[test]
fn a_callee_may_be_named_later_or_never() {
    let text = "creator: yappi\nevents: Ticks\nfn=(1) main\n1 2\ncfn=(8)\ncalls=1 0\n0 50\n\
                cfn=(9)\ncalls=1 0\n0 4\nfn=(9) late\n1 4\n";
    assert_eq!(estimated("", text), "main 2\nmain;late 4\n");
}

#[test]
fn objects_are_modules() {
    let table = run("top --by module --format tsv", CALLS).warns(&[]);
    assert!(table.contains("\nlibc.so\t800\t800\t"), "{table}");
}

#[test]
fn a_round_trip_keeps_any_number_of_columns() {
    let header: String = (0..1000).map(|column| format!("c{column}/count ")).collect();
    let weights: String = (1..=1000).map(|weight| format!(" {weight}")).collect();
    let folded = format!("{}\na;b{weights}\n", header.trim_end());
    assert_eq!(estimated("--sample-index all", &run("to-callgrind", &folded).ok()), folded);
}

#[test]
fn every_cut_is_an_error() {
    for (text, from) in
        [(CALLS, CALLS.find("positions").unwrap()), (CACHEGRIND, CACHEGRIND.find("fl=").unwrap())]
    {
        for len in (from..text.len() - 1).step_by(3) {
            run("collapse", &text[..len]).fails(&["grind profile"]);
        }
    }
    run("collapse", CALLS.replace("0x40 20 60\n", "")).fails(&["Ir", "940", "1000"]);
    let cut = &CALLS[..CALLS.find("\nob=(2)").unwrap()];
    assert_eq!(total(&run("collapse --lenient", cut).warns(&["cut off"])), 200);
}

#[test]
fn damage_is_named_with_its_line() {
    let fails =
        |body: &str, cause| run("collapse", format!("events: Ir\nfl=a.c\n{body}\n")).fails(&[":4:", cause]);
    fails("fn=f\n1 2 3", "up to 1 whole number");
    fails("fn=f\n1 2.5", "whole number");
    fails("fn=f\n1\u{a0}2", "no-break");
    fails("fn=f\nfn=(7)", "(7)");
    fails("\n1 2", "`fn=`");
    fails("calls=1 0\nfn=f", "no cost");
    run("collapse", graph(&[u64::MAX, 1], &[])).fails(&["overflow"]);
}

#[test]
fn chatter_warns_or_stops() {
    let text = CACHEGRIND.replace("fl=a.h", "--71-- warning: L3 cache found\nfl=a.h");
    assert_eq!(total(&run("collapse", &text).warns(&[":10:", "skipped 1 line"])), 17);
    run("collapse --strict", &text).fails(&[":10:"]);
}

#[test]
fn a_dense_graph_gives_few_stacks() {
    const LAYERS: usize = 18;
    const WIDE: usize = 10;
    let callers = 0..(LAYERS - 1) * WIDE;
    let calls =
        callers.flat_map(|from| (0..WIDE).map(move |to| (from, (from / WIDE + 1) * WIDE + to, 1 << 40)));
    let mut own = vec![0; (LAYERS - 1) * WIDE];
    own.extend([(WIDE as u64) << 40; WIDE]);
    let folded = estimated("", &graph(&own, &calls.collect::<Vec<_>>()));
    assert!(folded.lines().count() < 40_000);
    // Not only the total: each function keeps its inclusive cost.
    let through = folded.lines().filter(|line| line.contains(";f155;")).collect::<Vec<_>>().join("\n");
    assert_eq!((total(&folded), total(&through)), (100 << 40, 10 << 40));
}

#[test]
fn a_long_chain_is_not_quadratic() {
    let calls: Vec<_> = (1..6000).map(|to| (to - 1, to, 6000 - to as u64)).collect();
    let folded = run("collapse", graph(&[1; 6000], &calls)).warns(&["[truncated]"]);
    assert_eq!(total(&folded), 6000);
    assert!(folded.ends_with("[truncated];f5999 1\n"));
}

#[test]
fn writes_self_costs_and_counts_a_recursive_call_once() {
    let want = "\
# callgrind format\nversion: 1\ncreator: stackutils\npositions: line
event: cpu_time : cpu-time (ns)\nevent: n : n (count)\nevents: cpu_time n\nsummary: 50 3
\nfl=(1) a.c\nfn=(1) main\n4 20 2\ncfi=(2) ???\ncfn=(2) (1) f\ncalls=1 0\n3 30 1
\nfl=(2)\nfn=(2)\n0 30 1\ncfi=(2)\ncfn=(2)\ncalls=1 0\n0 30 1
\ntotals: 50 3\n";
    let folded = "n/count cpu-time/ns\nmain:a.c:3;(1) f;(1) f;(1) f 1 30\nmain:a.c:4 2 20\n";
    assert_eq!(run("to-callgrind", folded).ok(), want);
}

#[test]
fn writing_needs_whole_weights() {
    run("to-callgrind", "a 0.25\n").fails(&["callgrind", "--scale 100 "]);
    run("to-callgrind", format!("a {}\nb 1\n", u64::MAX)).fails(&["too large"]);
    let scaled = run("to-callgrind --scale 100", "a 0.25\n").ok();
    assert!(scaled.contains("multiplied by 100") && scaled.ends_with("totals: 25\n"));
}

#[test]
fn a_tree_survives_a_round_trip_at_any_depth() {
    let deep = (0..100_000).map(|at| format!("f{at};")).collect::<String>();
    let folded = format!("{deep}it's'2 3\n 4\n");
    assert!(estimated("", &run("to-callgrind", &folded).ok()) == folded);
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn any_graph_keeps_every_self_cost(
        own in vec(1..1u64 << 60, 8),
        calls in vec((0..8usize, 0..8usize, prop_oneof![0..9u64, any::<u64>()]), 0..40),
    ) {
        let want = own.iter().enumerate().map(|(at, &cost)| (format!("f{at}"), cost)).collect();
        prop_assert_eq!(self_costs(&run("collapse", graph(&own, &calls)).warns(&[])), want);
    }

    #[test]
    fn a_round_trip_keeps_every_self_cost(rows in vec((vec("[a-d](:x[.]c:[12])?", 0..7), 1..1000u64), 1..20)) {
        let folded: String = rows.iter().map(|(stack, weight)| format!("{} {weight}\n", stack.join(";"))).collect();
        let back = run("collapse --lines", run("to-callgrind", &folded).ok()).warns(&[]);
        prop_assert_eq!(self_costs(&back), self_costs(&folded));
    }
}

#[test]
fn a_cost_line_before_the_events_is_an_error() {
    for flags in ["", "--lenient"] {
        run(&format!("collapse {flags}"), "# callgrind format\nfn=f\n1\n")
            .fails(&[":3: ", "before `events:`"]);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs valgrind and a C compiler"]
fn agrees_with_callgrind_annotate_both_ways() {
    let source = std::fs::read(crate::support::project("tests/data/calls.c")).unwrap();
    let scratch = Scratch::new().with("calls.c", source);
    let annotated = |file: &str| {
        let command =
            format!("callgrind_annotate --auto=no --threshold=100 --show-percs=no --show=Ir {file}");
        let listing = scratch.shell(&command).run().ok();
        let rows = listing.lines().skip_while(|line| !line.contains("file:function")).filter_map(|line| {
            let (cost, place) = line.trim().split_once(' ')?;
            let function = place.split_once(':')?.1.split(" [").next()?.split('\'').next()?;
            Some(format!("{function} {}\n", cost.replace(',', "").parse::<u64>().ok()?))
        });
        self_costs(&rows.collect::<String>())
    };
    scratch.shell("cc -g -O0 calls.c -o calls").run().ok();
    for options in ["", "--dump-instr=yes --collect-jumps=yes --cache-sim=yes", "--separate-callers=100"] {
        scratch
            .shell(&format!("valgrind --tool=callgrind --callgrind-out-file=out {options} ./calls"))
            .run()
            .warns(&[]);
        let folded = scratch.tool("collapse out").run().warns(&[]);
        assert!(folded.contains(";main;even;odd;even"), "{folded}");
        assert_eq!(self_costs(&folded), annotated("out"));
        scratch
            .shell("stack-collapse --lines --sample-index all out | stack-to-callgrind -o again")
            .run()
            .warns(&[]);
        assert_eq!(self_costs(&folded), annotated("again"));
    }
    assert!(scratch.tool("collapse out").run().ok().contains(";main;even;odd;even;odd;even;fib "));
    let record = "valgrind --tool=cachegrind --cachegrind-out-file=cache ./calls; awk '/^summary:/ { print $2 }' cache";
    let summary = scratch.shell(record).run().warns(&[]);
    assert_eq!(total(&scratch.tool("collapse cache").run().ok()).to_string(), summary.trim());
}

#[test]
fn paths_go_round_a_dispatcher_as_often_as_the_costs_say() {
    // f0 calls the dispatcher f1, which runs f2, which has it run f3, which has it run f4.
    let text =
        graph(&[1, 0, 10, 20, 40], &[(0, 1, 70), (1, 2, 70), (2, 1, 60), (1, 3, 60), (3, 1, 40), (1, 4, 40)]);
    let want = ["f0 1", "f0;f1;f2 10", "f0;f1;f2;f1;f3 20", "f0;f1;f2;f1;f3;f1;f4 40"];
    assert_eq!(sorted(&estimated("", &text)), want);
}

#[test]
fn a_large_cycle_keeps_every_self_cost() {
    let count = 3000;
    let calls = (0..count).flat_map(|at| [(at, (at + 1) % count, 5000), (at, (at * 7 + 3) % count, 900)]);
    assert_eq!(total(&estimated("", &graph(&vec![3; count], &Vec::from_iter(calls)))), 3 * count as u128);
}
