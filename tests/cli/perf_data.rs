//! The direct perf.data reader, on one real recording and on recordings written record by record.

#![cfg(feature = "perf-data")]

mod builder;
mod damage;
mod elf;
mod inlined;
mod json;
#[cfg(target_os = "linux")]
mod live;
mod mangled;
#[cfg(target_os = "linux")]
mod oracles;
mod records;
mod symbols;
mod unwinding;

use std::fs;

use self::builder::Recording;
use crate::support::{Outcome, Run, Scratch, project, run};

/// What `/tmp/perf-10.map` names in [`fold`]: `a` at 0x1000, `b` at 0x2000 and `c` at 0x3000.
const JIT_MAP: &str = "1000 100 a\n0x2000 0x100 b\n3000 100 c\n";

fn fixture(name: &str) -> Vec<u8> {
    fs::read(project("tests/data/perf-data").join(name)).unwrap()
}

/// A folder that stands in for the recorded machine, with the given files of the recorded program.
fn machine(files: &[&str]) -> Scratch {
    files.iter().fold(Scratch::new().with("app.data", fixture("app.data")), |scratch, file| {
        scratch.with(&format!("tmp/demo/{file}"), fixture(&format!("symfs/tmp/demo/{file}")))
    })
}

fn whole_machine() -> Scratch {
    machine(&["app", "app.debug", "libwork.so"])
}

/// `stack-collapse-perf` in that folder, with no perf to run and no build-id cache but the folder's.
fn collapse(scratch: &Scratch, flags: &str) -> Run {
    let home = scratch.path("home");
    let mut run =
        scratch.tool(&format!("collapse-perf --symfs . {flags}")).env("PATH", &home).env("HOME", home);
    run.0.env_remove("PERF_BUILDID_DIR").env_remove("XDG_CACHE_HOME").env_remove("DEBUGINFOD_CACHE_PATH");
    run
}

/// A process called `app` whose code is all in [`JIT_MAP`].
fn started(events: &[&str]) -> Recording {
    let mut recording = Recording::new(events);
    recording.comm("app").map(0x1000, 0x8000, "//anon");
    recording
}

fn fold(recording: &Recording, flags: &str) -> Outcome {
    collapse(&Scratch::new().with("tmp/perf-10.map", JIT_MAP), flags).feed(recording.pipe())
}

/// perf's own printing of the real recording, folded.
fn as_perf_has_it(flags: &str) -> String {
    run(&format!("collapse-perf {flags}"), fixture("app.txt")).ok()
}

#[test]
fn a_real_recording_folds_as_its_perf_script_text_does() {
    let scratch = whole_machine();
    for flags in [
        "",
        "--weight samples",
        "--no-comm --addrs",
        "--all",
        "--timeline",
        "--skip-after run",
        "--all-events",
    ] {
        assert_eq!(
            collapse(&scratch, &format!("{flags} app.data")).run().ok(),
            as_perf_has_it(flags),
            "{flags}"
        );
    }
    let folded = as_perf_has_it("");
    for frame in
        ["Ring<8ul>::fill;work::spin", "demo::Parser::feed", "demo::sum::<[u8: 4]>", "{lambda(int)#1}"]
    {
        assert!(folded.contains(frame), "{frame} is not in {folded}");
    }
}

#[test]
fn a_file_may_come_through_a_pipe_or_compressed() {
    use std::io::Write;
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&fixture("app.data")).unwrap();
    let scratch = whole_machine().with("app.data.gz", gzip.finish().unwrap());
    assert_eq!(collapse(&scratch, "").feed(fixture("app.data")).ok(), as_perf_has_it(""));
    assert_eq!(collapse(&scratch, "app.data.gz").run().ok(), as_perf_has_it(""));
}

#[test]
fn every_tool_reads_a_recording() {
    let mut recording = Recording::new(&["cycles"]);
    recording.comm("app").sample(7, &[0x10]);
    assert_eq!(run("sort", recording.pipe()).ok(), "app;[unknown] 7\n");
}

#[test]
fn what_needs_perf_is_named_when_perf_may_not_run_or_is_not_there() {
    let mut branches = started(&["cycles"]);
    branches.sample_type |= builder::BRANCH_STACK;
    fold(&branches, "--reader direct").fails(&["LBR call graphs", "--reader direct"]);
    fold(&branches, "").fails(&["LBR call graphs", "perf is not installed"]);
    let mut trace = Recording::new(&["intel_pt//"]);
    fold(trace.raw(70, 0, &[0; 8]), "").fails(&["hardware trace", "perf is not installed"]);
    let big_endian = [&b"2ELIFREP"[..], &16u64.to_be_bytes()].concat();
    collapse(&Scratch::new(), "").feed(big_endian).fails(&["big-endian", "perf is not installed"]);
}

#[cfg(unix)]
#[test]
fn perf_gets_the_recording_and_its_failure_is_passed_on() {
    use std::os::unix::fs::PermissionsExt;
    let mock = "#!/bin/sh\n[ $1 = config ] && echo buildid.dir=/cache && exit\n\
                echo \"$PERF_CONFIG $@\" >arguments\n/bin/cat >got\n\
                printf 'app 1/1 1.000001: 5 cycles:\\n\\t1 f (/app)\\n\\n'\necho remark >&2\nexit $STATUS\n";
    let scratch = whole_machine().with("home/perf", mock);
    fs::set_permissions(scratch.path("home/perf"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut branches = started(&["cycles"]);
    branches.sample_type |= builder::BRANCH_STACK;
    // Neither the user's preferences nor perf's limit of 127 frames may change the stacks.
    let always = "/dev/null --buildid-dir /cache script --force --max-stack 8192";

    let piped = collapse(&scratch, "").env("STATUS", "0").feed(branches.pipe());
    assert_eq!(piped.warns(&["remark"]), "app;f 5\n");
    assert_eq!(fs::read(scratch.path("got")).unwrap(), branches.pipe());
    assert_eq!(scratch.read("arguments"), format!("{always} -F +pid --symfs . -i -\n"));

    let failed = collapse(&scratch, "--reader perf --lines --no-inline app.data").env("STATUS", "3").run();
    assert_eq!(failed.exits(2, &["app.data", "`perf script` failed", "3", "remark"]), "");
    let with_lines = "--full-source-path --no-inline -F +pid,+srcline --symfs . -i ./app.data";
    assert_eq!(scratch.read("arguments"), format!("{always} {with_lines}\n"));
}

#[test]
#[cfg(feature = "pprof")]
fn pprof_gets_the_mappings_and_their_build_ids() {
    use crate::pprof_output::Profile;

    let written = |scratch: Scratch| {
        let mut run = scratch.tool("to-pprof --symfs . app.data").env("HOME", scratch.path("home"));
        run = run.env("PATH", "");
        Profile::of(&run.run().stdout)
    };
    let (app, library) = (
        "/tmp/demo/app 4a6ff0b0dac2799c51c131e376534debe35ae8da",
        "/tmp/demo/libwork.so e340333f82f4c97f4105e9f346bf9ab39fc1325d",
    );
    let whole = written(whole_machine());
    assert_eq!(
        whole.mappings()[..2],
        [format!("0-400@0 {app}"), format!("100000000000-100000000250@0 {library}")]
    );
    // Without the binaries, the file still tells another machine which they are, and the offsets in them.
    let bare = written(machine(&[]));
    assert!(
        bare.mappings()[0].ends_with(app) && bare.mappings()[1].ends_with(library),
        "{:?}",
        bare.mappings()
    );
    assert_eq!(bare.offsets().first(), whole.offsets().first());
}

#[test]
fn by_address_shows_where_the_linker_put_the_code() {
    // The first loaded segment starts the file. Its address is the third word of its header.
    let mut program = fixture("symfs/tmp/demo/app");
    let first_header = program[0x20] as usize;
    let is_loaded = |&header: &usize| program[header..][..4] == [1, 0, 0, 0];
    let header = (first_header..).step_by(56).find(is_loaded).unwrap();
    program[header + 16..][..8].copy_from_slice(&0x40_0000u64.to_le_bytes());
    let text = "app 7/7 1.0: 1 cycles: \n\t2a0 f (/app)\n\t2b0 g (/gone)\n\n";
    let table = Scratch::new().with("app", program).tool("top --by address --symfs .").feed(text).ok();
    assert!(table.contains(" 0x4002a0 f (app)\n") && table.contains(" 0x2b0 g (gone)\n"), "{table}");
}
