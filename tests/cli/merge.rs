//! `stack-merge`.

use proptest::prelude::*;

use crate::support::{Scratch, run, seeded, total};

fn two() -> Scratch {
    Scratch::new()
        .with("cpu.folded", "a 1\nb 2\n")
        .with("alloc.folded", "alloc/bytes\nc 3\na 0.5\n")
        .with("empty", "")
}

#[test]
fn sums_in_the_order_first_seen() {
    assert_eq!(two().tool("merge cpu.folded empty -").feed("c 3\na 0.5\n").ok(), "a 1.5\nb 2\nc 3\n");
    assert_eq!(run("merge", "n/count t/ns\na 1 2\na 3 4\n").ok(), "n/count t/ns\na 4 6\n");
}

#[test]
fn reads_names_from_a_list() {
    let scratch = two().with("list", "cpu.folded\r\n\r\nwith blank\r\n").with("with blank", "b 1\n");
    assert_eq!(scratch.tool("merge --files-from list cpu.folded").run().ok(), "a 2\nb 5\n");
    assert_eq!(scratch.tool("merge --files-from -").feed("cpu.folded").ok(), "a 1\nb 2\n");
    assert_eq!(scratch.tool("merge --files-from empty").feed("a 1\n").ok(), "");
    scratch.tool("merge --files-from -").feed("cpu.folded\nmissing\n").fails(&["missing: "]);
    scratch.tool("merge --files-from -").feed("cpu.folded\0empty\0").fails(&["NUL"]);
    scratch.tool("merge --files-from - -").feed("cpu.folded\n").fails(&["standard input"]);
}

#[test]
fn labels_each_file() {
    let labelled = two().with("x;y", " 4\n").tool("merge --label empty cpu.folded x;y -").feed("a 3\n").ok();
    assert_eq!(labelled, "cpu.folded;a 1\ncpu.folded;b 2\nx:y 4\nstdin;a 3\n");
}

#[test]
fn makes_a_column_of_each_file_and_takes_it_back() {
    let both = two().tool("merge --side-by-side cpu.folded empty alloc.folded").run().ok();
    assert_eq!(both, "cpu/count empty/count alloc/bytes\na 1 0 0.5\nb 2 0 0\nc 0 0 3\n");
    assert_eq!(run("merge --sample-index cpu", &both).ok(), "a 1\nb 2\n");
    assert_eq!(run("merge --sample-index 2", &both).ok(), "a 0.5\nc 3\n");
    let more = two().tool("merge --side-by-side - cpu.folded").feed(&both).ok();
    assert!(more.starts_with("cpu/count empty/count alloc/bytes cpu_2/count\na 1 0 0.5 1\n"), "{more}");
}

#[test]
fn a_label_adds_up_equal_stacks_and_a_file_named_twice() {
    let scratch = two().with("twice", "a;b 1\na 2\na;b -4\na;b;; 3\n;a 1\n");
    let expected = "twice;a;b -6\ntwice;a 4\ntwice;a;b;; 6\ntwice;;a 2\ncpu.folded;a 1\ncpu.folded;b 2\n";
    assert_eq!(scratch.tool("merge --label twice cpu.folded twice").run().ok(), expected);
    let both = scratch.tool("merge --label --side-by-side cpu.folded -").feed("a 3\n").ok();
    assert_eq!(both, "cpu/count stdin/count\ncpu.folded;a 1 0\ncpu.folded;b 2 0\nstdin;a 0 3\n");
    run("merge --label", "a 18446744073709551615\na 1\n").fails(&[":2: overflow"]);
}

#[test]
fn a_label_keeps_what_a_baseline_states() {
    let header = "time/ns\n# time/ns: exact\n# run: status=3\n";
    assert_eq!(run("merge --label", format!("{header}a 5\n")).ok(), format!("{header}stdin;a 5\n"));
}

#[test]
fn files_of_two_columns_keep_their_names_side_by_side() {
    let counted = |stacks| format!("samples/count cpu-clock/nanoseconds\n{stacks}");
    let scratch =
        Scratch::new().with("old.folded", counted("a 1 10\nb 3 0\n")).with("new.folded", counted("a 2 25\n"));
    let both = scratch.tool("merge --side-by-side old.folded new.folded").run().ok();
    let header = "old_samples/count old/nanoseconds new_samples/count new/nanoseconds";
    assert_eq!(both, format!("{header}\na 1 10 2 25\nb 3 0 0 0\n"));
    assert!(run("top --sample-index old", &both).ok().contains(" in 4 samples"));
    let times =
        scratch.tool("merge --side-by-side --sample-index cpu-clock old.folded new.folded").run().ok();
    assert_eq!(times, "old/nanoseconds new/nanoseconds\na 10 25\n");

    let diffs =
        Scratch::new().with("x", "a 1 2\n").with("y", "a 3 4\n").tool("merge --side-by-side x y").run().ok();
    assert_eq!(diffs, "x_before/count x_after/count y_before/count y_after/count\na 1 2 3 4\n");
}

/// The files have more stacks than fit a batch or count as cached, and each has another order and other gaps.
#[test]
fn large_files_in_any_order_stay_apart() {
    const STACKS: usize = 10_007;
    let weight = |file: usize, id: usize| if id % 7 == file { 0 } else { id + file };
    let text = |file: usize| {
        let ids = (0..STACKS).map(|at| at * [1, 5003, 77][file] % STACKS).filter(|&id| weight(file, id) > 0);
        String::from_iter(ids.map(|id| format!("main;g{};f{id} {}\n", id % 13, weight(file, id))))
    };
    let scratch = (0..3).fold(Scratch::new(), |scratch, file| scratch.with(&format!("r{file}"), text(file)));
    let labelled =
        (0..3).flat_map(|file| Vec::from_iter(text(file).lines().map(|line| format!("r{file};{line}\n"))));
    assert_eq!(scratch.tool("merge --label r0 r1 r2").run().ok(), String::from_iter(labelled));
    let table = scratch.tool("merge --side-by-side r0 r1 r2").run().ok();
    let line = |id| format!("main;g{};f{id} {} {} {}", id % 13, weight(0, id), weight(1, id), weight(2, id));
    let (mut found, mut expected) =
        (Vec::from_iter(table.lines().skip(1)), Vec::from_iter((0..STACKS).map(line)));
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn namesakes_get_their_whole_paths() {
    let scratch = Scratch::new().with("x/run", "a 1\n").with("y/run", "a 2\n");
    assert_eq!(
        scratch.tool("merge --side-by-side x/run y/run").run().ok(),
        "x_run/count y_run/count\na 1 2\n"
    );
}

#[test]
fn columns_must_agree() {
    let scratch = two().with("wide", "n/count t/ns\nb 2 3\n").with("time", "t/ns\na 1\n");
    for options in ["", "--label"] {
        scratch
            .tool(&format!("merge {options} cpu.folded wide"))
            .run()
            .fails(&["wide: the columns do not agree"]);
        let line = format!("merge {options} cpu.folded time alloc.folded");
        scratch.tool(&line).run().fails(&["alloc.folded: the columns do not agree"]);
    }
    assert_eq!(scratch.tool("merge --sample-index t time wide").run().ok(), "a 1\nb 3\n");
}

#[test]
#[cfg(unix)]
fn takes_thousands_of_files_with_few_open() {
    let name = |file| format!("a-file-whose-name-makes-the-header-long-{file}");
    let scratch = (0..2000)
        .fold(Scratch::new(), |scratch, file| scratch.with(&name(file), format!("a;f{} 1\nb 2\n", file % 3)));
    let merge = |options: &str| {
        scratch.shell(&format!("ulimit -n 16; ls | stack-merge --files-from - {options}")).run().ok()
    };
    assert_eq!(merge("| stack-sort --alnum"), "a;f0 667\na;f1 667\na;f2 666\nb 4000\n");
    assert_eq!(total(&merge("--label")), 6000);
    assert_eq!(
        merge(&format!("--side-by-side | stack-merge --sample-index {}", name(1999))),
        "b 2\na;f1 1\n"
    );
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn partial_merges_and_columns_lose_nothing(
        files in prop::collection::vec(prop::collection::vec("([a-c](;[a-c]( [12])?){0,2})? [1-9](\\.[0-9])?\n", 1..6), 3),
    ) {
        let file = |index: usize| "# one column\n".to_owned() + &files[index].concat();
        let scratch = Scratch::new().with("x", file(0)).with("y", file(1)).with("z", file(2));
        let merge = |operands: &str, stdin: &str| scratch.tool(&format!("merge {operands}")).feed(stdin).ok();
        prop_assert_eq!(merge("x -", &merge("y z", "")), merge("x y z", ""));
        let (taken, sorted) = (merge("--sample-index y", &merge("--side-by-side x y z", "")), |text| run("sort --alnum", text).ok());
        prop_assert_eq!(sorted(taken), sorted(file(1)));
    }
}

#[test]
fn a_sum_has_a_period_only_if_every_input_has_that_one() {
    let sampled =
        |period: u64| format!("cpu/nanoseconds\n# cpu/nanoseconds: period={period}\na {}\n", 3 * period);
    let scratch = Scratch::new().with("fast", sampled(10)).with("slow", sampled(1000));
    assert_eq!(scratch.tool("collapse --header fast slow").run().ok(), "cpu/nanoseconds\na 3030\n");
    assert_eq!(scratch.tool("collapse --header fast fast").run().ok(), sampled(10).replace("a 30", "a 60"));
}

#[test]
fn the_filters_keep_what_a_baseline_states() {
    const CRASHED: &str = "time/nanoseconds\n# time/nanoseconds: exact\n# run: status=139\na 3000\n";
    for tool in ["merge", "sort", "grep a", "edit --drop b"] {
        assert_eq!(run(tool, CRASHED).ok(), CRASHED);
        assert_eq!(run(tool, "Ir/count\na 5\n").ok(), "Ir/count\na 5\n");
    }
}
