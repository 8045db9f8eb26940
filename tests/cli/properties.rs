//! Properties that hold for any profile.

use std::collections::BTreeMap;

use proptest::prelude::*;
use stackutils::{Reader, Weight, Writer};

use crate::support::{Scratch, run, seeded};

type Stack = Vec<String>;
type Sums = BTreeMap<Vec<u8>, Vec<Weight>>;

/// Few enough names for stacks to repeat, and each awkward in its own way.
fn name() -> impl Strategy<Value = String> {
    let names = [
        "a",
        "b",
        "main",
        "pool 1",
        "f line 7",
        "7",
        "#",
        "x/y",
        "caf\u{e9}",
        "{\"k\":",
        "a::long::name::of::some::function",
    ];
    prop::sample::select(names.to_vec()).prop_map(str::to_owned)
}

fn weight() -> impl Strategy<Value = Weight> {
    prop_oneof![
        (0..50u64).prop_map(Weight::from),
        (0..1u64 << 60).prop_map(|n| format!("{n}e-4").parse().unwrap())
    ]
}

fn rows() -> impl Strategy<Value = Vec<(Stack, Weight)>> {
    prop::collection::vec((prop::collection::vec(name(), 0..5), weight()), 1..40)
}

fn folded(rows: &[(Stack, Weight)]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new());
    rows.iter().for_each(|(stack, weight)| writer.write(stack, &[*weight]).unwrap());
    writer.finish().unwrap()
}

fn sums(text: Vec<u8>) -> Sums {
    let (mut reader, mut sums) = (Reader::new(std::io::Cursor::new(text)).unwrap(), Sums::new());
    while let Some(record) = reader.next_record().unwrap() {
        let sum = sums.entry(record.stack().to_vec()).or_insert(vec![Weight::ZERO; record.weights().len()]);
        sum.iter_mut().zip(record.weights()).for_each(|(sum, &weight)| *sum += weight);
    }
    sums
}

fn expected(rows: &[(Stack, Weight)]) -> Sums {
    let mut sums = Sums::new();
    for (stack, weight) in rows {
        sums.entry(stack.join(";").into_bytes()).or_insert(vec![Weight::ZERO])[0] += *weight;
    }
    sums
}

fn column_total(sums: &Sums, column: usize) -> Weight {
    sums.values().map(|weights| weights[column]).sum()
}

fn perf_text(rows: &[(Stack, Weight)]) -> String {
    let frame = |name: &String| format!("\t{:>16x} {name}+0x{:x} (/bin/app)\n", name.len(), name.len() * 99);
    let sample = |(index, (stack, _)): (usize, &(Stack, Weight))| {
        let frames: String = stack.iter().rev().map(frame).collect();
        format!("pool {}  4101   812.{index:06}: {:>10} cycles: \n{frames}\n", index % 2, index + 1)
    };
    rows.iter().enumerate().map(sample).collect()
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn what_is_written_reads_back(rows in rows()) {
        prop_assert_eq!(sums(folded(&rows)), expected(&rows));
    }

    #[test]
    fn sorting_conserves_weight_and_is_idempotent(
        rows in rows(),
        order in prop::sample::select(&["--time", "--heavy", "--alnum", "--seen", "--by-weight", "--heavy --ties name"]),
    ) {
        let sorted = run(&format!("sort {order}"), folded(&rows)).bytes();
        prop_assert_eq!(&run(&format!("sort {order}"), &sorted).bytes(), &sorted);
        prop_assert_eq!(sums(sorted), expected(&rows));
    }

    #[test]
    fn ties_by_name_make_input_order_irrelevant(mut rows in rows()) {
        let forward = run("sort --heavy --ties name", folded(&rows)).bytes();
        rows.reverse();
        prop_assert_eq!(run("sort --heavy --ties name", folded(&rows)).bytes(), forward);
    }

    #[test]
    fn a_pattern_and_its_inverse_share_all_the_weight(rows in rows()) {
        let part = |flags| sums(run(flags, folded(&rows)).stdout);
        let mut both = part("grep ^[ab]$");
        both.extend(part("grep -v ^[ab]$"));
        prop_assert_eq!(both, expected(&rows));
    }

    #[test]
    fn a_diff_keeps_both_totals_and_normalizing_levels_them(before in rows(), after in rows()) {
        let scratch = Scratch::new().with("before", folded(&before)).with("after", folded(&after));
        let totals = |line| {
            let diff = sums(scratch.tool(line).run().stdout);
            [0, 1].map(|column| column_total(&diff, column))
        };
        let [before, after] = [before, after].map(|rows| column_total(&expected(&rows), 0));
        prop_assert_eq!(totals("diff before after"), [before, after]);
        prop_assume!(before > Weight::ZERO);
        prop_assert_eq!(totals("diff -n before after"), [after, after]);
    }

    #[test]
    fn folding_conserves_periods(rows in rows()) {
        let count = rows.len() as u64;
        let output = run("collapse-perf", perf_text(&rows)).bytes();
        prop_assert_eq!(column_total(&sums(output), 0), Weight::from(count * (count + 1) / 2));
    }

    #[test]
    fn output_is_the_same_for_any_threads_and_block_size(rows in rows(), jobs in 1..6u8, block in 1..300u16) {
        let (folded, perf) = (folded(&rows), perf_text(&rows).into_bytes());
        let lines = ["sort", "sort --heavy", "flame --title T", "flame --title T --flamechart --minwidth 5%", "grep -v b", "to-json"];
        for (line, input) in lines.map(|line| (line, &folded)).into_iter().chain([("collapse-perf", &perf)]) {
            let scratch = Scratch::new().with("input", input);
            let whole = run(line, input);
            let cut = |file| scratch.tool(&format!("{line} -j{jobs} {file}")).env("STACKUTILS_BLOCK_SIZE", block.to_string());
            prop_assert_eq!(&cut("input").run(), &whole);
            prop_assert_eq!(&cut("-").feed(input), &whole);
        }
    }
}
