//! The library, beside the binary. Its own examples show the rest.

use std::io::{self, Read};

use stackutils::{Comparison, Diff, Error, FlameGraph, Import, Profile, Sample};

use crate::support::{project, tool};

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
    let outcome = Import::new().for_each_sample(text.as_bytes(), |_| Err(io::Error::other("enough").into()));
    assert_eq!(outcome.unwrap_err().to_string(), "<input>:1: enough");
}

#[test]
fn profiles_of_different_measures_are_not_compared() {
    let [mut time, mut memory] =
        [("cpu", "nanoseconds"), ("alloc", "bytes")].map(|(name, unit)| Profile::new(name, unit));
    assert!(Comparison::new([&time], [&time]).unwrap_err().to_string().contains("no weight"));
    time.add(["main"], 1.into()).unwrap();
    memory.add(["main"], 1.into()).unwrap();
    assert!(Diff::new(&time, &memory).is_err());
    assert!(Comparison::new([&time], [&memory]).is_err());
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
    assert!(profile.write_pprof(io::BufWriter::new(&mut [0; 8][..])).is_err());
}
