//! What `stack-to-pprof` writes besides stacks and weights, as another decoder and `go tool pprof` see it.

#![cfg(feature = "pprof")]

use std::io::Read;

use prost::Message;

use crate::protobuf::{bytes, number, numbers, packed};
use crate::support::run;

/// Its strings are decoded as UTF-8, as profile.proto demands.
#[derive(Message)]
pub struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = "3")]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(uint64, tag = "10")]
    duration: u64,
    #[prost(message, optional, tag = "11")]
    period_type: Option<ValueType>,
    #[prost(uint64, tag = "12")]
    period: u64,
}

#[derive(Message)]
struct ValueType {
    #[prost(uint32, tag = "1")]
    name: u32,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "2")]
    start: u64,
    #[prost(uint64, tag = "3")]
    limit: u64,
    #[prost(uint64, tag = "4")]
    offset: u64,
    #[prost(uint32, tag = "5")]
    file: u32,
    #[prost(uint32, tag = "6")]
    build_id: u32,
}

#[derive(Message)]
struct Location {
    #[prost(uint32, tag = "2")]
    mapping: u32,
    #[prost(uint64, tag = "3")]
    address: u64,
    #[prost(bytes, repeated, tag = "4")]
    lines: Vec<Vec<u8>>,
}

impl Profile {
    pub fn of(packed: &[u8]) -> Self {
        let mut plain = Vec::new();
        flate2::read::GzDecoder::new(packed).read_to_end(&mut plain).unwrap();
        Self::decode(&plain[..]).unwrap()
    }

    fn text(&self, index: u32) -> &str {
        &self.strings[index as usize]
    }

    fn type_names(&self) -> Vec<&str> {
        self.sample_types.iter().map(|kind| self.text(kind.name)).collect()
    }

    /// Each mapping as `START-LIMIT@OFFSET FILE BUILD_ID`.
    pub fn mappings(&self) -> Vec<String> {
        let line = |Mapping { start, limit, offset, file, build_id }: &Mapping| {
            format!("{start:x}-{limit:x}@{offset:x} {} {}", self.text(*file), self.text(*build_id))
        };
        self.mappings.iter().map(line).collect()
    }

    /// The file and the offset in it of each location that has an address, which must lie in its mapping.
    pub fn offsets(&self) -> Vec<(&str, u64)> {
        let offset = |location: &Location| {
            let mapping = &self.mappings[location.mapping as usize - 1];
            assert!((mapping.start..mapping.limit).contains(&location.address), "{location:?} {mapping:?}");
            (self.text(mapping.file), location.address - mapping.start + mapping.offset)
        };
        self.locations.iter().filter(|location| location.address != 0).map(offset).collect()
    }
}

fn written(flags: &str, input: impl AsRef<[u8]>) -> Profile {
    Profile::of(&run(&format!("to-pprof {flags}"), input).bytes())
}

const PERF_TEXT: &str = "\
app 7/7 5.000000: 1000 cpu-clock:ppp: \n\
\t            1130 parse+0x10 (/srv/app)\n\
\t            1180 main+0x20 (/srv/app)\n\
\t            1130 start+0x4 (/srv/libc.so.6)\n\n\
app 7/7 5.500000: 2000 cpu-clock:ppp: \n\
\t            1134 parse+0x14 (/srv/app)\n\
\t            1180 main+0x20 (/srv/app)\n\
\t            1130 start+0x4 (/srv/libc.so.6)\n\n\
pool 2 7/9 7.000000: 6000 cpu-clock:ppp: \n\
\tffffffff81000010 read+0x1 ([kernel.kallsyms])\n\
\t            2000 [unknown] (/srv/libc.so.6)\n\n";

#[test]
fn folding_gives_the_stacks_of_the_source() {
    let file = run("to-pprof", PERF_TEXT).bytes();
    assert_eq!(run("collapse", &file).ok(), "app;start;main;parse 3000\npool_2;[libc.so.6];read 6000\n");
}

#[test]
fn the_period_is_the_mean_and_the_duration_that_of_the_selected_time() {
    let profile = written("", PERF_TEXT);
    assert_eq!((profile.period, profile.duration), (3000, 2_000_000_000));
    assert_eq!(profile.text(profile.period_type.as_ref().unwrap().name), "cpu_clock_ppp");
    assert_eq!(written("--weight samples", PERF_TEXT).period, 3000);
    assert_eq!(written("--thread app", PERF_TEXT).duration, 2_000_000_000);
    assert_eq!(written("--during 400ms..", PERF_TEXT).duration, 1_600_000_000);
    let unknown = written("", "a 1\n");
    assert_eq!((unknown.period, unknown.duration), (0, 0));
}

#[test]
#[cfg(feature = "readers")]
fn the_duration_reaches_the_end_of_samples_that_were_added_up() {
    let span = |start, length| format!(r#"{{"ph":"X","name":"f","ts":{start},"dur":{length}}}"#);
    assert_eq!(written("", format!("[{},{}]", span(10, 1), span(50, 20))).duration, 60_000);
    let speedscope = r#"{"shared":{"frames":[{"name":"f"}]},
        "profiles":[{"unit":"seconds","samples":[[0],[0],[0]],"weights":[1,1,1]}]}"#;
    assert_eq!(written("", speedscope).duration, 2_000_000_000);
}

#[test]
fn threads_are_labels() {
    let file = run("to-pprof", PERF_TEXT).bytes();
    let expected = "pid=7;thread=pool 2;tid=9;pool_2;[libc.so.6];read 6000\n";
    assert_eq!(run("collapse --labels --label-filter tid=9", &file).ok(), expected);
    for options in ["--by thread --tid", "--by process", "--by thread --thread pool"] {
        let line = format!("top --format tsv {options}");
        assert_eq!(run(&line, &file).ok(), run(&line, PERF_TEXT).ok(), "{options}");
    }
    let cut = run("to-pprof --skip-after main", PERF_TEXT).bytes();
    assert_eq!(run("collapse --label-filter thread=app", cut).ok(), "main;parse 3000\n");
    let own = r#"{"thread":"a","tid":1,"labels":{"thread":"b"},"weight":1,"frames":[{"function":"f"}]}"#;
    assert_eq!(run("collapse --labels", run("to-pprof", own).bytes()).ok(), "thread=b;tid=1;a;f 1\n");
}

#[test]
fn modules_with_the_same_addresses_are_moved_apart() {
    let profile = written("", PERF_TEXT);
    let mappings = profile.mappings();
    assert_eq!(mappings[..2], ["0-1181@0 /srv/app ", "100000000000-100000002001@0 /srv/libc.so.6 "]);
    let (app, libc) = ("/srv/app", "/srv/libc.so.6");
    let expected = [
        (app, 0x1130),
        (app, 0x1180),
        (libc, 0x1130),
        (app, 0x1134),
        ("[kernel.kallsyms]", 0x10),
        (libc, 0x2000),
    ];
    assert_eq!(profile.offsets(), expected);
}

#[test]
fn the_first_mapping_is_the_program() {
    let text = "a 1 1.0: cycles:\n\t1 f ([kernel.kallsyms])\n\t2 g (/lib/libc.so.6)\n\t3 main (/srv/app)\n\n";
    assert_eq!(written("", text).mappings()[0], "0-4@0 /srv/app ");
}

#[test]
fn the_mappings_of_a_pprof_file_stay_and_bare_addresses_stay_bare() {
    let strings = ["", "n", "count", "/srv/app", "c0ffee"].map(|string| bytes(6, string)).concat();
    let original = [
        bytes(1, numbers(&[1, 2])),
        bytes(2, [packed(1, &[1]), number(2, 5)].concat()),
        bytes(3, numbers(&[1, 0x5000, 0x9000, 0x1000, 3, 4])),
        bytes(4, numbers(&[1, 1, 0x5010])),
        strings,
    ];
    let copy = run("to-pprof", original.concat()).bytes();
    assert_eq!(run("collapse", &copy).ok(), "[app 0x5010] 5\n");
    let copy = Profile::of(&copy);
    assert_eq!(copy.mappings(), ["5000-9000@1000 /srv/app c0ffee"]);
    assert_eq!(copy.offsets(), [("/srv/app", 0x1010)]);
    assert_eq!(copy.locations[0].lines.len(), 0);
}

#[test]
fn sample_types_are_identifiers_and_read_back_under_their_names() {
    let file = run("to-pprof", PERF_TEXT).bytes();
    assert_eq!(Profile::of(&file).type_names(), ["samples", "cpu_clock_ppp"]);
    for name in ["cpu-clock:ppp", "cpu_clock_ppp"] {
        assert_eq!(
            run(&format!("collapse --sample-index {name}"), &file).ok(),
            run("collapse", PERF_TEXT).ok()
        );
    }
    let folded = "a-b/count a:b/count a_b/count 1st/count время/count\nf 1 2 3 4 5\n";
    let file = run("to-pprof --sample-index a:b", folded).bytes();
    assert_eq!(Profile::of(&file).type_names(), ["a_b_0", "a_b_1", "a_b", "_1st", "_____"]);
    assert_eq!(run("collapse", &file).ok(), "f 2\n");
    assert_eq!(run("collapse --sample-index a_b", &file).ok(), "f 3\n");
    assert!(
        run("collapse --sample-index all", &file)
            .ok()
            .starts_with("a-b/count a_b/count 1st/count время/count a:b/count\n")
    );
}

#[test]
fn bytes_that_are_not_utf8_are_escaped_and_read_back() {
    let text = b"\xd0\xbe\xd0 7 1.0: 5 cycles: \n\t1 f\xff (/app)\n\n";
    let file = run("to-pprof", text).bytes();
    assert!(Profile::of(&file).strings.contains(&r"о\xd0".to_owned()));
    assert_eq!(run("collapse", file).bytes(), b"\xd0\xbe\xd0;f\xff 5\n");
    let literal = "f\\xff 1\n";
    assert_eq!(run("collapse", run("to-pprof", literal).bytes()).ok(), literal);
}

/// The program is built to lie at a fixed address, and to lie anywhere.
#[test]
#[cfg(all(target_os = "linux", feature = "record"))]
#[ignore = "needs go and perf"]
fn go_tool_pprof_disassembles_and_picks_threads() {
    use crate::support::{Scratch, project};

    let scratch = Scratch::new().with("work.go", std::fs::read(project("tests/data/work.go")).unwrap());
    let shell = |script: &str| scratch.shell(script).run().warns(&[]);
    for mode in ["exe", "pie"] {
        shell(&format!(
            "go build -buildmode={mode} -o app work.go && perf record -q -N -e cpu-clock -g -o perf.data ./app && \
             stack-to-pprof perf.data -o data.pb.gz && perf script -i perf.data | stack-to-pprof -o text.pb.gz && \
             stack-record -e cpu-clock -o live.pb.gz -- ./app"
        ));
        for file in ["data.pb.gz", "text.pb.gz", "live.pb.gz"] {
            let pprof = |flags: &str| shell(&format!("go tool pprof -sample_index=samples {flags} {file}"));
            // `mix` is inlined into `work`.
            let own = shell(&format!(
                "stack-collapse --weight samples {file} | grep -E ';main.(work|mix) [0-9]+$'"
            ));
            let listing = pprof("-disasm=main.work");
            let instructions = listing.lines().skip_while(|line| !line.contains("(flat, cum)")).skip(1);
            let flat = instructions.filter_map(|line| line.split_whitespace().next()?.parse::<u128>().ok());
            assert_eq!(flat.sum::<u128>(), crate::support::total(&own), "{mode} {file}: {listing}");

            let threads = shell(&format!("stack-collapse --weight samples --labels=tid {file}"));
            let tid = threads.split(';').next().unwrap();
            let of_thread = threads.lines().filter(|line| line.starts_with(&format!("{tid};")));
            let samples = crate::support::total(&Vec::from_iter(of_thread).join("\n"));
            let focused = pprof(&format!("-top -nodefraction=0 -tagfocus={tid}"));
            assert!(focused.contains(&format!("accounting for {samples},")), "{samples}: {focused}");
            assert!(pprof("-top -tagfocus=thread=app").contains("main.work"));
        }
    }
}

#[test]
fn the_lines_of_callgrind_are_kept() {
    let file = run("to-pprof", "events: Ir\nfl=a.c\nfn=f\n1 5\n2 3\n").bytes();
    assert_eq!(run("collapse --lines", file).ok(), "f:a.c:1 5\nf:a.c:2 3\n");
}
