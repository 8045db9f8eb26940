//! OpenTelemetry's profiles.

use serde_json::json;

use crate::protobuf::{bytes, number, numbers, packed, varint};
use crate::runs::assert_run;
use crate::support::run;

const STRINGS: &str = ",samples,count,cpu,nanoseconds,main,work,a.go,/lib/libz.so,thread.name,tenant,process.executable.build_id.gnu";

fn at(string: &str) -> u64 {
    STRINGS.split(',').position(|known| known == string).unwrap() as u64
}

/// Stack 1 is `work` inlined into `main`, and stack 2 is an address under those. Attribute 1 names a thread, and
/// attribute 2 is a label.
fn dictionary() -> Vec<u8> {
    let mut fields: Vec<_> = [1, 2, 3, 6, 7].map(|table| bytes(table, "")).into();
    fields.extend([
        bytes(1, [numbers(&[0x70, 0x90, 0x30, at("/lib/libz.so")]), packed(5, &[3])].concat()),
        bytes(2, [bytes(3, numbers(&[2, 20])), bytes(3, numbers(&[1, 10]))].concat()),
        bytes(2, numbers(&[1, 0x7f])),
        bytes(3, numbers(&[at("main"), 0, at("a.go")])),
        bytes(3, numbers(&[at("work"), 0, at("a.go")])),
        bytes(6, [number(1, at("thread.name")), bytes(2, bytes(1, "pool"))].concat()),
        bytes(6, [number(1, at("tenant")), bytes(2, bytes(1, "north"))].concat()),
        bytes(6, [number(1, at("process.executable.build_id.gnu")), bytes(2, bytes(1, "c0ffee"))].concat()),
        bytes(7, packed(1, &[1])),
        bytes(7, packed(1, &[2, 1])),
    ]);
    fields.extend(STRINGS.split(',').map(|string| bytes(5, string)));
    bytes(2, fields.concat())
}

fn times(times: &[u64]) -> Vec<u8> {
    bytes(5, times.iter().flat_map(|time| time.to_le_bytes()).collect::<Vec<_>>())
}

fn sample(stack: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    bytes(2, [number(1, stack), fields.concat()].concat())
}

fn profile(name: &str, unit: &str, fields: &[Vec<u8>]) -> Vec<u8> {
    bytes(2, [bytes(1, numbers(&[at(name), at(unit)])), fields.concat()].concat())
}

/// A file of one resource, the process 70.
fn file(profiles: &[Vec<u8>]) -> Vec<u8> {
    let resource = bytes(1, bytes(1, [bytes(1, "process.pid"), bytes(2, number(3, 70))].concat()));
    [bytes(1, [resource, bytes(2, profiles.concat())].concat()), dictionary()].concat()
}

/// `values` and `attributes` are the numbers of those fields in a sample.
fn two_types(values: u64, attributes: u64) -> Vec<u8> {
    let timed =
        [sample(2, &[packed(attributes, &[1, 2]), times(&[20, 40])]), sample(1, &[times(&[10, 30, 50])])];
    file(&[
        profile("samples", "count", &timed),
        profile("cpu", "nanoseconds", &[sample(1, &[packed(values, &[300, 400])])]),
    ])
}

#[test]
fn both_schemas_count_times_and_add_values() {
    for file in [two_types(4, 2), two_types(2, 3)] {
        let fold = |flags| run(&format!("collapse {flags}"), &file).ok();
        assert_eq!(fold(""), "main;work 3\nmain;work;[libz.so 0x7f] 2\n");
        assert_eq!(fold("--sample-index cpu --lines"), "main:a.go:10;work:a.go:20 700\n");
        assert_eq!(fold("--thread pool --labels --pid"), "tenant=north;pool-70;main;work;[libz.so 0x7f] 2\n");
        assert_eq!(fold("--timeline").lines().count(), 5);
        assert_eq!(fold("--during 15ns..25ns"), "main;work 1\n");
    }
}

/// A message with its fields in falling order, as the Collector writes them, down to `depth` levels of field 1 or 2.
fn falling(mut message: &[u8], depth: usize) -> Vec<u8> {
    let mut fields = Vec::new();
    while let [key, rest @ ..] = message {
        let number_len = rest.iter().position(|&byte| byte < 0x80).unwrap() + 1;
        let len = rest[..number_len].iter().rev().fold(0, |len, &byte| len << 7 | usize::from(byte & 0x7f));
        let (content, after) = rest[number_len..].split_at(len);
        let field = u64::from(key >> 3);
        fields.push((
            field,
            bytes(
                field,
                if depth > 0 && field <= 2 && content.len() > 30 {
                    falling(content, depth - 1)
                } else {
                    content.into()
                },
            ),
        ));
        message = after;
    }
    fields.sort_by_key(|&(field, _)| std::cmp::Reverse(field));
    fields.into_iter().flat_map(|(_, field)| field).collect()
}

#[test]
fn fields_may_come_in_falling_order() {
    let usual = two_types(4, 2);
    let resources = &usual[..usual.len() - dictionary().len()];
    // These stacks are all that the look at the head of the file sees.
    let large = bytes(2, [&dictionary()[3..], &bytes(7, packed(1, &[1; 30])).repeat(3000)].concat());
    let dictionary_last = [falling(resources, 3), dictionary()].concat();
    for file in [falling(&usual, 3), falling(&[resources, &large].concat(), 1), dictionary_last] {
        assert_eq!(run("collapse", &file).ok(), "main;work 3\nmain;work;[libz.so 0x7f] 2\n");
        run("collapse", file.repeat(2)).fails(&["second dictionary"]);
    }
}

#[test]
#[cfg(feature = "pprof")]
fn mappings_and_build_ids_reach_pprof() {
    let written = crate::pprof_output::Profile::of(&run("to-pprof", two_types(4, 2)).bytes());
    assert!(
        written.mappings().contains(&"70-90@30 /lib/libz.so c0ffee".to_owned()),
        "{:?}",
        written.mappings()
    );
    assert_eq!(written.offsets(), [("/lib/libz.so", 0x3f)]);
}

#[test]
fn a_schema_that_cannot_be_told_or_read_is_named() {
    let one = |fields: &[Vec<u8>]| run("collapse", file(&[profile("samples", "count", fields)]));
    assert_eq!(one(&[sample(1, &[packed(2, &[2])])]).ok(), "main;work 2\n");
    one(&[sample(1, &[packed(2, &[2]), times(&[10])])]).fails(&["schema 1.8", "schema 1.10"]);
    one(&[sample(0, &[number(2, 1), packed(3, &[5])]), packed(3, &[1])]).fails(&["older than 1.8"]);
}

#[test]
fn a_cut_or_damaged_file_is_an_error() {
    let whole = two_types(4, 2);
    for len in (40..whole.len()).step_by(5) {
        run("collapse", &whole[..len]).fails(&["OpenTelemetry", "cut off"]);
    }
    run("collapse", whole.repeat(2)).fails(&["second dictionary", "cat"]);
    run("collapse", file(&[profile("samples", "count", &[sample(9, &[times(&[1])])])]))
        .fails(&["lacks stack 9"]);
}

#[test]
fn the_run_spans_all_profiles() {
    let lasting = |start: u64, duration| {
        let start = [varint(3 << 3 | 1), start.to_le_bytes().to_vec()].concat();
        profile("samples", "count", &[sample(1, &[times(&[20])]), start, number(4, duration)])
    };
    let command =
        bytes(1, bytes(1, [bytes(1, "process.command_line"), bytes(2, bytes(1, "app 3"))].concat()));
    let profiles = bytes(2, [lasting(30, 20), lasting(10, 15)].concat());
    let file = [bytes(1, [command, profiles].concat()), dictionary()].concat();
    assert_run(file, json!({"command": ["app 3"], "started": 10, "wall": 40}));
}
