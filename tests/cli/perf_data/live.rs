//! Records a program on the spot, and compares the direct reader with perf itself.

use std::collections::HashMap;

use crate::support::{Scratch, total};

pub const PROGRAM: &str = r#"
#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <fcntl.h>
#include <unistd.h>

template <int Size> struct Table {
    std::map<std::string, long> rows;
    void fill() { for (int i = 0; i < Size; i++) rows[std::to_string(i)] += i; }
};

static void tick() { for (int i = 0; i < 3000; i++) std::chrono::steady_clock::now(); }

static void enter_kernel() { for (int i = 0; i < 100; i++) close(open("/dev/null", O_RDONLY)); }

int main() {
    auto repeat = [](void (*job)()) { return std::thread([=] { for (int i = 0; i < 1000; i++) job(); }); };
    std::thread threads[] = {repeat(tick), repeat(enter_kernel), repeat([] { Table<500>().fill(); })};
    for (auto &thread : threads) thread.join();
}
"#;

fn recorded(record: &str) -> Scratch {
    let scratch = Scratch::new().with("work.cc", PROGRAM);
    // Without a linkage table, because perf 6.1 gives its entries to `_init` or to a neighbour.
    let build =
        "g++ -O1 -g -fno-plt -fno-omit-frame-pointer -fno-optimize-sibling-calls -pthread work.cc -o work";
    output(&scratch, &format!("{build}; perf record -q -F 2000 -o perf.data {record}"));
    scratch
}

pub fn output(scratch: &Scratch, script: &str) -> String {
    scratch.shell(script).env("HOME", scratch.path("")).run().warns(&[])
}

/// Asserts equal totals, and at least `percent` of the weight on identical stacks.
#[track_caller]
pub fn assert_agree(ours: &str, perfs: &str, percent: f64) {
    fn rows(folded: &str) -> impl Iterator<Item = (&str, u128)> {
        folded.lines().map(|line| (line.rsplit_once(' ').unwrap().0, total(line)))
    }
    let wanted: HashMap<_, _> = rows(perfs).collect();
    let agreed: u128 = rows(ours).map(|(stack, weight)| weight.min(*wanted.get(stack).unwrap_or(&0))).sum();
    assert_eq!(total(ours), total(perfs));
    assert!(
        agreed > 0 && agreed as f64 * 100.0 >= total(perfs) as f64 * percent,
        "ours:\n{ours}\nperf's:\n{perfs}"
    );
}

#[test]
#[ignore = "needs perf and g++"]
fn recordings_fold_as_perf_script_prints_them() {
    for (record, flags) in [
        ("-e cpu-clock -g ./work", "--tid --all --addrs"),
        ("-e cpu-clock -g -z ./work", ""),
        ("-e cpu-clock ./work", "--addrs"),
        ("-e cpu-clock -g --buildid-mmap ./work", ""),
        ("-e cpu-clock -g -o - ./work >perf.data", ""),
        ("-e cpu-clock -g sh -c './work; exec ./work'", "--pid"),
        ("-e cpu-clock,page-faults -g ./work", "--event-filter page-faults"),
        ("-e '{cpu-clock,task-clock}:S' -g --no-inherit seq 9000000 >numbers", "--event-filter task-clock"),
    ] {
        let scratch = recorded(record);
        let perfs = output(
            &scratch,
            &format!("perf script --no-inline -F +pid -i perf.data | stack-collapse-perf {flags}"),
        );
        assert_agree(
            &output(&scratch, &format!("stack-collapse-perf --reader direct {flags} perf.data")),
            &perfs,
            99.5,
        );
    }
}

#[test]
#[ignore = "needs perf and g++"]
fn perf_reads_a_recording_when_asked_to() {
    for record in ["./work", "-o - ./work >perf.data"] {
        let scratch = recorded(&format!("-e cpu-clock -F 99 --call-graph dwarf {record}"));
        let perfs = output(&scratch, "perf script -i perf.data | stack-collapse-perf");
        assert!(perfs.contains("fill"), "{perfs}");
        assert_eq!(output(&scratch, "stack-collapse-perf --reader perf perf.data"), perfs);
        assert_eq!(output(&scratch, "cat perf.data | stack-collapse-perf --reader perf"), perfs);
    }
}

#[test]
#[ignore = "needs perf and g++"]
fn a_recording_in_several_files_goes_through_perf() {
    let scratch = recorded("-e cpu-clock -g --threads ./work");
    let perfs = output(&scratch, "perf script -i perf.data | stack-collapse-perf");
    assert_eq!(output(&scratch, "stack-collapse-perf perf.data/data"), perfs);
}

#[test]
#[ignore = "needs perf and g++"]
fn json_is_what_perf_data_convert_writes() {
    let scratch = recorded("-e cpu-clock -g --sample-cpu -k monotonic ./work");
    let parse = |script| serde_json::from_str::<serde_json::Value>(&output(&scratch, script)).unwrap();
    let mut ours = parse("stack-to-json --format perf perf.data");
    let perfs = parse("perf data convert -i perf.data --to-json perf.json; cat perf.json");
    assert_eq!(ours["headers"], perfs["headers"]);
    let ours = ours["samples"].as_array_mut().unwrap();
    // perf leaves out the library of a frame that has no symbol.
    let frames = ours.iter_mut().flat_map(|sample| sample["callchain"].as_array_mut().unwrap());
    for frame in frames.filter(|frame| frame.get("symbol").is_none()) {
        frame.as_object_mut().unwrap().remove("dso");
    }
    let perfs = perfs["samples"].as_array().unwrap();
    let same = ours.iter().zip(perfs).filter(|(ours, perfs)| ours == perfs).count();
    assert!(ours.len() == perfs.len() && same * 100 >= perfs.len() * 99, "{same} of {} agree", perfs.len());
}
