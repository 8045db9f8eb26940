//! Inlined frames and source lines, from every kind of debug information.

use proptest::prelude::*;

use super::builder::{KERNEL, Recording, USER, words};
use super::{collapse, fixture};
use crate::support::{Outcome, Scratch, run, seeded, total};

const PATH: &str = "tmp/demo/inlined";

/// The stack at the first instruction of `shop::checkout`.
const WITH_LINES: &str = "app;shop::checkout:/src/inlined.cc:16;\
    shop::checkout::{lambda}::operator():/src/inlined.cc:15;\
    shop::Cart<long>::add:/src/inlined.cc:11;\
    shop::(anonymous namespace)::count:/src/inlined.cc:7 1\n";

fn program() -> Vec<u8> {
    fixture("symfs/tmp/demo/inlined")
}

/// The offset of that instruction, a store that is relative to the program counter.
fn store_in(program: &[u8]) -> u64 {
    program.windows(3).position(|code| code == [0x48, 0x89, 0x3d]).unwrap() as u64
}

fn recording(chain: &[u64]) -> Vec<u8> {
    let mut recording = Recording::new(&["cycles"]);
    recording.comm("app").map(0, 0x1_0000, &format!("/{PATH}")).sample(1, chain).pipe()
}

fn fold(program_file: &[u8], flags: &str) -> Outcome {
    collapse(&Scratch::new().with(PATH, program_file), flags).feed(recording(&[USER, store_in(&program())]))
}

#[test]
fn inlined_frames_have_qualified_names_and_whole_paths() {
    assert_eq!(fold(&program(), "--inline --lines").ok(), WITH_LINES);
    assert_eq!(
        fold(&program(), "--inline --all").ok(),
        "app;shop::checkout;shop::checkout::{lambda}::operator()_[i];shop::Cart<long>::add_[i];\
         shop::(anonymous namespace)::count_[i] 1\n"
    );
}

#[test]
fn without_them_the_function_keeps_its_own_line() {
    assert_eq!(fold(&program(), "").ok(), "app;shop::checkout 1\n");
    assert_eq!(
        fold(&program(), "--inline --no-inline --lines").ok(),
        "app;shop::checkout:/src/inlined.cc:16 1\n"
    );
}

#[test]
fn the_cause_of_a_regression_has_its_line_without_being_asked() {
    let run = |in_checkout: usize| {
        let mut recording = Recording::new(&["cycles"]);
        recording.comm("app").map(0, 0x1_0000, &format!("/{PATH}"));
        for address in [vec![0x9_0000; 100], vec![store_in(&program()); in_checkout]].concat() {
            recording.sample(1, &[USER, address]);
        }
        recording.pipe()
    };
    let scratch = Scratch::new().with(PATH, program()).with("x", run(20)).with("y", run(200));
    let report = scratch.tool("compare --symfs . --format markdown x y").run().warns(&[]);
    assert!(report.contains("1. `shop::checkout` (own work)"), "{report}");
    assert!(report.contains(", at `/src/inlined.cc:16`, "), "{report}");
}

#[test]
fn a_return_address_has_the_frames_of_the_instruction_before_it() {
    let after_store = store_in(&program()) + 7;
    let scratch = Scratch::new().with(PATH, program());
    let folded =
        collapse(&scratch, "--inline --lines").feed(recording(&[USER, after_store, after_store])).ok();
    assert_eq!(folded, WITH_LINES.replace(" 1\n", ";shop::checkout:/src/inlined.cc:17 1\n"));
}

#[test]
fn the_kernel_has_them_from_a_vmlinux_of_its_build() {
    const LOADED_AT: u64 = 0xffff_ffff_9a00_0000;
    let vmlinux = program();
    let note = vmlinux.windows(4).position(|owner| owner == b"GNU\0").unwrap();
    let id = &vmlinux[note + 4..][..20];
    let hex: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
    let scratch = Scratch::new()
        .with(&format!("usr/lib/debug/.build-id/{}/{}.debug", &hex[..2], &hex[2..]), &vmlinux)
        .with("list", "1000 T _ZN4shop8checkoutEl\n");
    let mapping =
        [&[20, 0, 0, 0], id, &words(&[5]), b"[kernel.kallsyms]_ZN4shop8checkoutEl\0\0\0\0"].concat();
    let mut recording = Recording::new(&["cycles"]);
    recording.comm("app").stamped(10, 1 | 1 << 14, &[u64::MAX, LOADED_AT, 0x1000, LOADED_AT], &mapping);
    recording.sample(1, &[KERNEL, LOADED_AT]);
    assert_eq!(
        collapse(&scratch, "--kallsyms list --inline --lines").feed(recording.pipe()).ok(),
        WITH_LINES
    );
}

#[test]
fn no_inline_takes_inlined_frames_out_of_any_input() {
    let text = "app 1 1.0: 5 cycles:\n\t10 inner (inlined)\n\t10 outer (/app)\n\t20 inner (/app)\n\n";
    assert_eq!(run("collapse --no-inline", text).ok(), "app;inner;outer 5\n");
    assert_eq!(run("grep --no-inline a", "a;b_[i];b 1\n").ok(), "a;b 1\n");
}

#[test]
fn damaged_debug_information_gives_a_warning() {
    let mut damaged = program();
    // After a unit's length come its version, 5, its kind, and the size of an address.
    let version = damaged.windows(8).position(|header| header == [5, 0, 1, 8, 0, 0, 0, 0]).unwrap();
    damaged[version + 8] = 0x7f;
    let folded = fold(&damaged, "--inline --lines").warns(&["/tmp/demo/inlined may lack frames or lines"]);
    assert_eq!(folded, "app;shop::checkout 1\n");
    assert_eq!(fold(&damaged, "").ok(), folded);
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn no_damage_costs_weight(changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..12)) {
        let mut damaged = program();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut damaged) = *byte);
        prop_assert_eq!(total(&fold(&damaged, "--inline --lines").warns(&[])), 1);
    }
}

/// Builds the program with `script`, in which `build` compiles it with more flags, and folds it.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn fold_built(script: &str, flags: &str) -> Outcome {
    let scratch = Scratch::new().with(PATH, "");
    let prelude = r#"
        cd tmp/demo
        build() { "$BUILD" inlined "$@"; }
        split_off() { mkdir -p "$(dirname "$1")"; objcopy --only-keep-debug inlined "$1"; strip inlined; }
        id() { readelf -n inlined | awk '/Build ID/ { print $3 }'; }
    "#;
    let build = crate::support::project("tests/data/perf-data/inlined.sh");
    scratch.shell(&format!("{prelude}\n{script}")).env("BUILD", build).run().warns(&[]);
    let store = store_in(&std::fs::read(scratch.path(PATH)).unwrap());
    collapse(&scratch, flags).feed(recording(&[USER, store]))
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[ignore = "needs g++ and dwz"]
fn every_kind_of_debug_information_gives_the_same_frames() {
    for script in [
        "build -gdwarf-4",
        "build -gdwarf-5 -gdwarf64",
        "build -flto",
        "build -gz=zlib",
        "build; objcopy --compress-debug-sections=zlib-gnu inlined",
        "build; objcopy --compress-debug-sections=zstd inlined",
        "build; objcopy --remove-section .debug_aranges inlined",
        "build -gsplit-dwarf -gdwarf-4",
        "build -gsplit-dwarf -gdwarf-5",
        "build -gsplit-dwarf -gdwarf-4; dwp -o inlined.dwp *.dwo; rm *.dwo",
        "build; cp inlined twin; dwz -m shared.debug inlined twin",
        "build; split_off .debug/linked; objcopy --add-gnu-debuglink=.debug/linked inlined",
        "build -Wl,--build-id=none; split_off linked; objcopy --add-gnu-debuglink=linked inlined",
        "build; id=$(id); split_off ../../usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug",
        "build; split_off ../../home/.cache/debuginfod_client/$(id)/debuginfo",
    ] {
        let outcome = fold_built(script, "--inline --lines");
        assert_eq!(
            (String::from_utf8_lossy(&outcome.stdout), &*outcome.stderr),
            (WITH_LINES.into(), ""),
            "{script}"
        );
    }
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[ignore = "needs g++ and xz"]
fn what_is_missing_or_stale_costs_only_its_own_part() {
    let outcome = fold_built("build -gsplit-dwarf; rm *.dwo", "--inline");
    assert_eq!(outcome.warns(&[".dwo is missing"]), "app;shop::checkout 1\n");
    let stale = "build -Wl,--build-id=none; split_off linked; objcopy --add-gnu-debuglink=linked inlined; echo >>linked";
    assert_eq!(
        fold_built(stale, "--inline").warns(&["linked is damaged, or of another build"]),
        "app;shop::checkout 1\n"
    );
    let deep = "echo 'static volatile long total; template <int N> __attribute__((always_inline)) inline \
        void add(long n) { if constexpr (N) add<N - 1>(n); else total = n; } void deep(long n) { add<600>(n); }' \
        | g++ -x c++ -O2 -g -shared -fPIC -nostdlib -o inlined -";
    assert_eq!(fold_built(deep, "--inline").warns(&["nest deeper than the limit of 500"]), "app;deep 1\n");
    let hidden = "build -fvisibility=hidden; split_off mini";
    assert_eq!(fold_built(hidden, "").ok(), "app;[inlined] 1\n");
    let embedded =
        format!("{hidden}; strip -g mini; xz mini; objcopy --add-section .gnu_debugdata=mini.xz inlined");
    assert_eq!(fold_built(&embedded, "").ok(), "app;shop::checkout 1\n");
}
