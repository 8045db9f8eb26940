//! The library, beside the binary. Its own examples show the rest.

use std::io::{self, Read};

use stackutils::{Comparison, Diff, Error, FlameGraph, Import, Profile, Sample};

use crate::support::{Scratch, project, run, tool};

#[test]
fn it_writes_what_the_tools_do() {
    let example = project("docs/example.perf.txt");
    let profile = Import::new().open(&example).unwrap();
    let mut folded = Vec::new();
    profile.write_folded(&mut folded).unwrap();
    assert_eq!(folded, tool("collapse").arg(&example).run().bytes());

    let table = tool("top --by function -n 0 --format tsv").arg(&example).run().ok();
    let rows = table.lines().skip(1).map(|row| row.split('\t').take(3).collect::<Vec<_>>().join(" "));
    let top = profile
        .top()
        .into_iter()
        .map(|row| format!("{} {} {}", row.function.escape_ascii(), row.own, row.total));
    assert_eq!(Vec::from_iter(top), Vec::from_iter(rows));
}

/// Two threads whose functions have source lines, with `parses` samples in `parse`.
fn recording(parses: usize) -> String {
    let sample = |thread: &str, function: &str, line: u32| {
        let frames =
            format!(r#"[{{"function":"main"}},{{"function":"{function}","file":"a.py","line":{line}}}]"#);
        format!("{{\"time\":{line}000000,\"thread\":\"{thread}\",\"weight\":100,\"frames\":{frames}}}\n")
    };
    let opening = r#"{"stackutils-samples-version":1,"measures":[{"name":"samples"}]}"#.to_owned() + "\n";
    let steady =
        [("draw", 1), ("draw", 2), ("save", 3), ("load", 4)].map(|(name, line)| sample("ui", name, line));
    opening + &steady.concat().repeat(10) + &sample("io", "parse", 5).repeat(parses)
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> stackutils::Result<()>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    bytes
}

#[test]
fn each_type_gives_what_its_tool_does() {
    let scratch = Scratch::new().with("before", recording(10)).with("after", recording(30));
    let [before, after] = ["before", "after"].map(|name| Import::new().open(scratch.path(name)).unwrap());
    let output = |line: &str| scratch.tool(line).run().bytes();

    let diff = Diff::new(&before, &after).unwrap();
    assert_eq!(written(|out| diff.write_folded(out)), output("diff before after"));
    let graph = FlameGraph::new(&after).title("t");
    assert_eq!(written(|out| graph.write_svg(out)), output("flame --title t after"));
    let graph = FlameGraph::of_diff(&diff).title("t");
    assert_eq!(written(|out| graph.write_svg(out)), output("flame --title t --base before after"));

    let comparison = Comparison::new([&before], [&after]).unwrap();
    let report: serde_json::Value =
        serde_json::from_slice(&output("compare --format json before after")).unwrap();
    assert_eq!(report["regression"], comparison.is_regression());
    assert_eq!(report["causes"][0]["frame"].as_str().unwrap().as_bytes(), comparison.causes()[0].function);
    let rows = report["rows"].as_array().unwrap().iter().map(|row| row["frame"].as_str().unwrap().as_bytes());
    let changed = comparison.changes().iter().filter(|change| change.verdict != "same");
    assert_eq!(Vec::from_iter(rows), Vec::from_iter(changed.map(|change| &change.function[..])));

    let mut samples = Vec::new();
    let visit = |sample: Sample| {
        samples.push(format!("{} {}", sample.time().unwrap().as_nanos(), sample.weight()));
        Ok(())
    };
    Import::new().for_each_sample(recording(30).as_bytes(), visit).unwrap();
    let lines = scratch.tool("to-json --format samples after").run().ok();
    let objects = lines.lines().skip(1).map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    assert_eq!(
        samples,
        Vec::from_iter(objects.map(|object| format!("{} {}", object["time"], object["weight"])))
    );
}

#[test]
fn it_converts_as_the_tools_do() {
    let input = recording(3);
    let shapes = ["lines", "tree", "columns", "speedscope", "samples"]
        .map(|shape| (shape, format!("to-json --format {shape}")));
    let others = [("folded", "collapse"), ("callgrind", "to-callgrind"), ("svg", "flame")]
        .map(|(name, line)| (name, line.to_owned()));
    for (format, line) in shapes.into_iter().chain(others) {
        let converted = written(|out| Import::new().convert(input.as_bytes(), format, out).map(drop));
        assert_eq!(converted, run(&line, &input).bytes(), "{format}");
    }
}

#[test]
fn adding_to_a_loaded_profile_lists_no_stack_twice() {
    for (input, stack) in [
        ("main;parse 3\n".to_owned(), ["main", "parse"].as_slice()),
        ("app 7 1.0: 3 cycles:\n\t10 parse (/app)\n\n".to_owned(), &["app", "parse"]),
        (recording(0), &["ui", "main", "draw"]),
    ] {
        let mut profile = Import::new().read(input.as_bytes()).unwrap();
        let weights = |profile: &Profile| Vec::from_iter(profile.stacks().map(|(_, weight)| weight));
        let mut expected = weights(&profile);
        expected[0] += 2.into();
        profile.add(stack.iter().copied(), 2.into()).unwrap();
        assert_eq!(weights(&profile), expected, "{input}");
    }
}

#[test]
fn a_slice_is_read_on_the_callers_thread() {
    let caller = std::thread::current().id();
    let mut visitor = None;
    let visit = |_: Sample| {
        visitor = Some(std::thread::current().id());
        Ok(())
    };
    Import::new().for_each_sample(&b"main 1\n"[..], visit).unwrap();
    assert_eq!(visitor, Some(caller));
}

/// Fails to compile unless the types can cross threads and be printed.
const _: () = {
    const fn is_shareable<T: Send + Sync + std::fmt::Debug>() {}
    is_shareable::<(Import, Profile, Diff, Comparison, FlameGraph, Sample, Error)>();
};

struct Failing;

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("the disk is gone"))
    }
}

#[test]
fn a_source_that_fails_gives_no_profile() {
    let error = Import::new().read(b"main 1\n".chain(Failing)).unwrap_err();
    assert_eq!(error.to_string(), "the disk is gone");
}

#[test]
fn a_visitor_can_end_a_long_input() {
    let text = "main 1\n".repeat(1_000_000);
    let outcome =
        Import::new().for_each_sample(io::Cursor::new(text), |_| Err(io::Error::other("enough").into()));
    assert_eq!(outcome.unwrap_err().to_string(), "<input>:1: enough");
}

#[test]
fn profiles_of_different_measures_are_not_compared() {
    let [mut time, mut memory] =
        [("cpu", "nanoseconds"), ("alloc", "bytes")].map(|(name, unit)| Profile::new(name, unit));
    assert!(Comparison::new([&time], [&time]).unwrap_err().to_string().contains("no weight"));
    time.add(["main"], 1.into()).unwrap();
    memory.add(["main"], 1.into()).unwrap();
    for error in [Diff::new(&time, &memory).unwrap_err(), Comparison::new([&time], [&memory]).unwrap_err()] {
        let message = error.to_string();
        assert!(message.contains("cpu/nanoseconds") && message.contains("alloc/bytes"), "{message}");
    }
}

#[test]
fn names_are_debugged_as_text() {
    let profile = Import::new().read(&b"main;parse 3\n"[..]).unwrap();
    let comparison = Comparison::new([&profile], [&profile]).unwrap();
    for shown in
        [format!("{:?}", profile.top()), format!("{:?}", profile.stacks().next()), format!("{comparison:?}")]
    {
        assert!(shown.contains(r#""parse""#), "{shown}");
    }
}

#[test]
#[cfg(feature = "pprof")]
fn pprof_keeps_every_frame_and_reports_a_buffer_that_cannot_be_flushed() {
    let mut profile = Profile::new("samples", "count");
    profile.add(["mode=fast", "main"], 1.into()).unwrap();
    let mut pprof = Vec::new();
    profile.write_pprof(&mut pprof).unwrap();
    assert_eq!(tool("collapse").feed(pprof).ok(), "mode=fast;main 1\n");
    let error = profile.write_pprof(io::BufWriter::new(&mut [0; 8][..])).unwrap_err();
    assert!(error.to_string().contains("failed to write the buffered data"), "{error}");
}
