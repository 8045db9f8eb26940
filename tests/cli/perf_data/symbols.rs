//! Where names come from, and that a missing or foreign file never gives wrong ones in silence.

use super::builder::{KERNEL, Recording, USER};
use super::{as_perf_has_it, collapse, fixture, fold, machine, started, whole_machine};
use crate::support::{Scratch, total};

const TEXT: u64 = 0xffff_ffff_8100_0000;
const MODULE: u64 = 0xffff_ffff_c000_0000;

const KALLSYMS: &str = "ffffffff81000000 T _text\n\
    ffffffff81000100 t first_alias\n\
    ffffffff81000100 T last_alias\n\
    ffffffff81000180 r table\n\
    ffffffff81000200 t schedule\n\
    ffffffffc0000000 t xmit\t[e_net]\n";

/// The build id of one of the fixture's files, as a refusal of it spells it.
fn build_id(file: &str) -> String {
    let mut recording = Recording::new(&["cycles"]);
    recording.map_build(0, 0x1000, &format!("/tmp/demo/{file}"), 20).sample(1, &[1]);
    let said = collapse(&whole_machine(), "").feed(recording.pipe()).stderr;
    said.split("its build id is ").nth(1).unwrap()[..40].to_owned()
}

#[test]
fn a_debug_file_that_is_cut_short_gives_a_warning() {
    let cut = &fixture("symfs/tmp/demo/app.debug")[..1000];
    let outcome = collapse(&whole_machine().with("tmp/demo/app.debug", cut), "app.data").run();
    assert_eq!(total(&outcome.warns(&["app.debug is damaged"])), total(&as_perf_has_it("")));
}

#[test]
fn a_large_file_has_the_same_names() {
    let scratch = whole_machine();
    for name in ["app", "app.debug", "libwork.so"] {
        let file = std::fs::File::options().write(true).open(scratch.path("tmp/demo").join(name)).unwrap();
        file.set_len(32 << 20).unwrap();
    }
    assert_eq!(collapse(&scratch, "app.data").run().ok(), as_perf_has_it(""));
}

#[test]
fn a_missing_file_is_named_once_and_its_weight_kept() {
    let outcome = collapse(&machine(&["app", "app.debug"]), "app.data").run();
    assert_eq!(outcome.stderr.lines().count(), 1);
    let folded = outcome.warns(&["/tmp/demo/libwork.so has no names: the file is missing"]);
    assert!(folded.contains("fill;[libwork.so] "), "{folded}");
    assert_eq!(total(&folded), total(&as_perf_has_it("")));
}

#[test]
fn another_build_at_the_same_path_is_not_used() {
    let scratch =
        machine(&["app", "app.debug"]).with("tmp/demo/libwork.so", fixture("symfs/tmp/demo/app.debug"));
    let folded =
        collapse(&scratch, "app.data").run().warns(&["libwork.so has no names", &build_id("libwork.so")]);
    assert!(folded.contains("fill;[libwork.so] "), "{folded}");
}

#[test]
fn a_debug_file_is_found_wherever_perf_looks() {
    let id = build_id("app");
    let by_id = format!(".build-id/{}/{}", &id[..2], &id[2..]);
    assert!(collapse(&machine(&["app", "libwork.so"]), "app.data").run().ok().contains("[app];work::spin"));
    for place in [
        "tmp/demo/.debug/app.debug".to_owned(),
        "usr/lib/debug/tmp/demo/app.debug".to_owned(),
        "usr/lib/debug/tmp/demo/app".to_owned(),
        format!("usr/lib/debug/{by_id}.debug"),
        format!("home/.debug/{by_id}/debug"),
    ] {
        let scratch = machine(&["app", "libwork.so"]).with(&place, fixture("symfs/tmp/demo/app.debug"));
        assert_eq!(collapse(&scratch, "app.data").run().ok(), as_perf_has_it(""), "{place}");
    }
}

#[test]
fn the_build_id_cache_stands_in_for_a_deleted_file() {
    let id = build_id("libwork.so");
    let cached = format!("home/.debug/.build-id/{}/{}/elf", &id[..2], &id[2..]);
    let scratch = machine(&["app", "app.debug"]).with(&cached, fixture("symfs/tmp/demo/libwork.so"));
    assert_eq!(collapse(&scratch, "app.data").run().ok(), as_perf_has_it(""));
}

#[test]
fn stubs_are_named_after_their_callees_and_sizeless_symbols_take_no_one_elses_code() {
    let mut recording = Recording::new(&["cycles"]);
    recording.comm("app").map(0, 0x1000, "/tmp/demo/app");
    (0..0x1000).for_each(|offset| _ = recording.sample(1, &[offset]));
    let folded = collapse(&whole_machine(), "").feed(recording.pipe()).ok();
    assert!(
        folded.contains("app;work::spin@plt 16\n") && folded.contains("app;work::step@plt 16\n"),
        "{folded}"
    );
    let init = folded.lines().find(|line| line.starts_with("app;_init ")).unwrap();
    assert!(total(init) <= 16 && !folded.contains("inner_label"), "{folded}");
}

#[cfg(unix)]
#[test]
fn a_replaced_file_without_a_build_id_draws_a_warning() {
    use std::os::unix::fs::MetadataExt;
    let scratch = whole_machine();
    let library = scratch.path("tmp/demo/libwork.so");
    let fold_with = |inode| {
        let mut recording = Recording::new(&["cycles"]);
        recording.map_inode(0, 0x1000, library.to_str().unwrap(), inode).sample(1, &[1]);
        crate::support::run("collapse-perf", recording.pipe())
    };
    let inode = library.metadata().unwrap().ino();
    fold_with(inode).ok();
    fold_with(inode + 1).warns(&["libwork.so may have wrong names"]);
}

#[test]
fn a_file_replaced_during_the_recording_draws_a_warning() {
    let mut recording = Recording::new(&["cycles"]);
    recording.map_inode(0, 0x1000, "/tmp/demo/app", 5).sample(1, &[1]).map_inode(
        0,
        0x1000,
        "/tmp/demo/app",
        6,
    );
    collapse(&whole_machine(), "").feed(recording.pipe()).warns(&["/tmp/demo/app may have wrong names"]);
}

#[test]
fn a_library_without_samples_is_never_looked_for() {
    assert_eq!(
        fold(started(&["cycles"]).map(0x9000, 0x10, "/no/such").sample(1, &[0x1000]), "").ok(),
        "app;a 1\n"
    );
}

#[test]
fn the_last_entry_of_a_jit_map_wins_and_a_missing_map_is_named() {
    let mut recording = started(&["cycles"]);
    recording.sample(1, &[0x1000, 0x1050, 0x1100]);
    let scratch =
        Scratch::new().with("tmp/perf-10.map", "1000 100 old\nnonsense\n1040 20 JS:*new a.js:1\r\n");
    assert_eq!(
        collapse(&scratch, "").feed(recording.pipe()).ok(),
        "app;[perf-10.map];JS:*new a.js:1;old 1\n"
    );
    collapse(&Scratch::new(), "").feed(recording.pipe()).warns(&["/tmp/perf-10.map has no names"]);
}

fn in_kernel(text: u64, list: &str) -> crate::support::Outcome {
    let mut recording = Recording::new(&["cycles"]);
    recording.comm("app").map_in_kernel(text, 0x1000, "[kernel.kallsyms]_text");
    recording.map_in_kernel(MODULE, 0x1000, "/lib/modules/e-net.ko.xz").kernel_symbol(
        MODULE + 0x8000,
        16,
        "bpf_prog",
    );
    recording.sample(1, &[KERNEL, MODULE + 0x8004, MODULE + 4, text + 0x204, text + 0x190, USER]);
    collapse(&Scratch::new().with("list", list), "--kallsyms list").feed(recording.pipe())
}

#[test]
fn the_kernel_its_modules_and_its_generated_code_are_named() {
    assert_eq!(in_kernel(TEXT, KALLSYMS).ok(), "app;last_alias;schedule;xmit;bpf_prog 1\n");
}

#[test]
fn a_list_from_another_boot_serves_the_kernel_but_not_its_modules() {
    let folded = in_kernel(TEXT + 0x20_0000, KALLSYMS).warns(&["e-net.ko.xz has no names", "another boot"]);
    assert_eq!(folded, "app;last_alias;schedule;[e-net.ko.xz];bpf_prog 1\n");
    in_kernel(TEXT, &KALLSYMS.replace("e_net", "other")).warns(&["e-net.ko.xz has no names"]);
}

#[test]
fn a_list_without_addresses_is_refused() {
    let folded = in_kernel(TEXT, "0000000000000000 T _text\n").warns(&["kptr_restrict"]);
    assert!(folded.starts_with("app;[[kernel.kallsyms]];"), "{folded}");
}

#[test]
fn a_mistyped_path_is_an_error() {
    let scratch = whole_machine();
    collapse(&scratch, "--kallsyms nope app.data").run().fails(&["--kallsyms nope"]);
    scratch.tool("collapse-perf --symfs nope app.data").run().fails(&["--symfs nope"]);
}

#[test]
fn a_debug_file_without_its_binary_gives_the_true_names() {
    let id = build_id("app");
    let place = format!("usr/lib/debug/.build-id/{}/{}.debug", &id[..2], &id[2..]);
    let alone = machine(&["libwork.so"]).with(&place, fixture("symfs/tmp/demo/app.debug"));
    let without_stubs = |folded: String| {
        folded
            .lines()
            .filter(|stack| !stack.contains("@plt") && !stack.contains("[app]"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let folded = without_stubs(collapse(&alone, "app.data").run().ok());
    assert!(!folded.is_empty() && folded == without_stubs(as_perf_has_it("")), "{folded:#?}");
}
