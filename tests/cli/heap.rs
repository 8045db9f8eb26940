//! Heap profilers, and gperftools' CPU profiler.

use crate::runs::runs;
use crate::support::{run, tool, total};

const HEAPTRACK: &str = "\
v 10400 3
X ./app
s 3 app
s 4 main
s 6 main.c
s 9 grow(int)
s 1b operator new(unsigned long)
i 10 1 2 3 a
i 20 1 4 3 14 2 3 b
i 30 1 5
i 40 1
t 1 0
t 2 0
t 3 2
t 4 1
a 64 3
a a 4
+ 0
+ 0
+ 1
- 0
c 5
- 0
+ 1
- 1
+ 1

# strings: 5
# ips: 4
";

#[test]
fn heaptrack_follows_allocations_and_frees() {
    let fold = |flags: &str| run(&format!("collapse {flags}"), HEAPTRACK).ok();
    assert_eq!(fold(""), "main;grow 2\nmain;[app] 3\n");
    assert_eq!(fold("--sample-index alloc_space"), "main;grow 200\nmain;[app] 30\n");
    assert_eq!(fold("--sample-index peak_space"), "main;grow 200\nmain;[app] 10\n");
    assert_eq!(fold("--sample-index leaked_space"), "main;[app] 20\n");
    assert_eq!(fold("--sample-index temporary_objects"), "main;[app] 1\n");
    assert_eq!(fold("--lines"), "main:main.c:11;grow:main.c:20 2\nmain:main.c:10;[app] 3\n");
    assert_eq!(fold("--during 4ms.."), "main;[app] 2\n");
}

#[test]
fn heaptrack_that_is_cut_damaged_or_raw_is_refused() {
    let cut = &HEAPTRACK[..HEAPTRACK.find("c 5").unwrap()];
    run("collapse", cut).fails(&[":21:", "cut off"]);
    assert_eq!(total(&run("collapse --lenient", cut).warns(&["cut off"])), 3);
    run("collapse", HEAPTRACK.replace("t 4 1", "t 4 4")).fails(&[":15:", "not defined"]);
    run("collapse", HEAPTRACK.replace("c 5", "- 0")).fails(&[":23:"]);
    run("collapse", HEAPTRACK.replace("X ./app", "x 3 app")).fails(&["--interpret"]);
    run("collapse", HEAPTRACK.replace("10400 3", "20000 4")).fails(&["version 4"]);
    assert_eq!(run("collapse", "v 10400 3\ns 1\n").ok(), "v 10400 3\ns 1\n");
}

#[test]
fn the_command_of_a_heaptrack_log_may_have_several_lines() {
    let script = "X python3 -c import sys\ncount = 3\n+ 0\nI = 5\n\nx = 1\nI 1000 3d0900";
    let file = HEAPTRACK.replace("X ./app", script);
    assert_eq!(run("collapse --strict", &file).ok(), "main;grow 2\nmain;[app] 3\n");
    assert_eq!(runs(&file)[1]["command"][0], "python3 -c import sys\ncount = 3\n+ 0\nI = 5\n\nx = 1");
    run("collapse", file.replace("t 4 1", "t 4 4")).fails(&[":21:", "not defined"]);
}

#[test]
fn heaptrack_reads_kinds_of_every_length_in_blocks_of_any_size() {
    let kinds = 0x1234;
    let definitions = String::from_iter((1..=kinds).map(|size| format!("a {size:x} 1\n")));
    let calls =
        String::from_iter((0..kinds).map(|kind| format!("+ {kind:x}\n+ {kind:08X}\r\n- {kind:06x}\n")));
    let file = format!("{}{definitions}{calls}# end\n", &HEAPTRACK[..HEAPTRACK.find("a 64").unwrap()]);
    for block_size in ["100", "1000000"] {
        let fold = |file: &str| {
            tool("collapse -j3 --sample-index leaked_space")
                .env("STACKUTILS_BLOCK_SIZE", block_size)
                .feed(file)
        };
        assert_eq!(fold(&file).ok(), format!("main {}\n", kinds * (kinds + 1) / 2));
        for damaged in ["+ 10g", "+ 10:", "+ 10`", "+ 10\u{11}", "+  10", "+ 1235"] {
            fold(&file.replace("+ 100\n", &format!("{damaged}\n"))).fails(&[":5444:", "damaged"]);
        }
    }
}

const MASSIF: &str = "\
desc: (none)
cmd: ./app 3
time_unit: i
snapshot=0
mem_heap_B=10
heap_tree=detailed
n1: 10 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 n0: 10 0x1: early (a.c:1)
snapshot=1
mem_heap_B=100
mem_heap_extra_B=8
heap_tree=peak
n2: 100 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 n2: 90 0x10: int* make<int>(int) (a.cc:4)
  n0: 80 0x20: ??? (in /lib/libz.so)
  n0: 10 in 2 places, all below massif's threshold (1.00%)
 n0: 10 0x30: (below main) (start.c:9)
snapshot=2
mem_heap_B=0
heap_tree=empty
";

#[test]
fn massif_is_read_at_its_peak() {
    assert_eq!(
        run("collapse --lines", MASSIF).ok(),
        "[libz.so];make<int>:a.cc:4 80\n[below threshold];make<int>:a.cc:4 10\n(below main):start.c:9 10\n"
    );
    assert_eq!(
        total(&run("collapse", MASSIF.replace("=peak", "=detailed")).warns(&["no snapshot is marked"])),
        100
    );
    run("collapse", &MASSIF[..MASSIF.find(" n0: 10 0x30").unwrap()]).fails(&[":16:", "cut off"]);
    run("collapse", MASSIF.replace("n2: 90", "n3: 90")).fails(&[":18:", "missing"]);
    run("collapse", MASSIF.replace("n0: 80", "n0: 81")).fails(&[":16:", "outweigh"]);
}

#[test]
fn heaptrack_may_write_a_snapshot_before_the_header_of_massif() {
    let early = "#-----------\nsnapshot=0\n#-----------\ntime=0.1\nmem_heap_B=5\nheap_tree=empty\n";
    assert_eq!(total(&run("collapse", format!("{early}{MASSIF}")).ok()), 100);
}

#[test]
fn joined_massif_files_are_each_read_at_their_own_peak() {
    let smaller =
        MASSIF.replace("=peak", "=detailed").replace("./app 3", "python3 -c a\nb").replace("=100", "=1");
    assert_eq!(total(&run("collapse", format!("{MASSIF}{smaller}{MASSIF}")).warns(&["no snapshot is"])), 210);
    let cut = &MASSIF[..MASSIF.find(" n0: 10 0x30").unwrap()];
    run("collapse", format!("{cut}{MASSIF}")).fails(&[":17:", "cut off"]);
}

#[test]
fn dhat_has_a_set_of_measures_for_each_mode() {
    let heap = r#"{"dhatFileVersion":2,"mode":"heap","pps":[{"tb":90,"tbk":3,"gb":60,"eb":30,"acc":[-8,1],"fs":[1,2]},
        {"tb":5,"tbk":1,"fs":[]}],"ftbl":["[root]","0x1: malloc (in /lib/preload.so)","0x2: app::main (src/main.rs:4:9)"]}"#;
    assert_eq!(run("collapse --lines", heap).ok(), "app::main:src/main.rs:4;malloc 90\n[unknown] 5\n");
    for (measure, expected) in [("alloc_objects", 4), ("peak_space", 60), ("leaked_space", 30)] {
        assert_eq!(total(&run(&format!("collapse --sample-index {measure}"), heap).ok()), expected);
    }
    assert!(run("collapse --header", heap.replace("heap", "copy")).ok().starts_with("copied_space/bytes\n"));
    run("collapse", heap.replace("heap", "new")).fails(&["mode"]);
    run("collapse", heap.replace("[1,2]", "[1,3]")).fails(&["no frame 3"]);
    run("collapse", &heap[..heap.len() - 2]).fails(&["DHAT JSON"]);
}

/// A library that is nowhere, whose code starts 0x1000 bytes into the file.
const MAP: &str = "\
5000-6000 r-xp 00001000 00:00 7    /nowhere/my app
7000-8000 r-xp 00000000 00:00 8    /nowhere/libjemalloc.so.2
";

#[test]
fn jemalloc_is_scaled_and_divided_among_threads() {
    let stacks = "heap_v2/1024\n  t*: 3: 3072 [0: 0]\n  t0: 1: 1024 [0: 0]\n  t1: 2: 2048 [0: 0] pool\n\
                  @ 0x7011 0x5021 0x9001\n  t*: 3: 3072 [0: 0]\n  t0: 1: 1024 [0: 0]\n  t1: 2: 2048 [0: 0]\n";
    let file = format!("{stacks}\nMAPPED_LIBRARIES:\n{MAP}");
    // 3072 / (1 - 1/e)
    assert_eq!(run("collapse", &file).warns(&[]), "[unknown 0x9000];[my app 0x1020] 4859\n");
    assert_eq!(total(&run("collapse --thread pool", &file).warns(&[])), 3239);
    assert_eq!(total(&run("collapse --tid", &file).warns(&[])), 4859);
    assert_eq!(total(&run("collapse", stacks.replace("/1024", "/1")).ok()), 3072);
    run("collapse", &stacks[..stacks.find('@').unwrap()]).fails(&[":4:", "cut off"]);
    run("collapse", &stacks[..stacks.len() - 3]).fails(&[":8:", "cut off"]);
}

#[test]
fn a_table_of_names_before_a_heap_profile_names_its_stacks() {
    let table = "--- symbol\nbinary=/nowhere/app\n0x0000000000005011 malloc\n0x0000000000005020 main<0000000000001000>--\
                 Cart::operator--(int)--grow(int)\n0x0000000000005030 0x0000000000005030\n---\n--- heap\n";
    let jemalloc = "heap_v2/1\n  t*: 3: 30 [0: 0]\n@ 0x5011 0x5021 0x5031\n  t*: 3: 30 [0: 0]\n";
    let gperftools = "heap profile: 3: 30 [3: 30] @ heapprofile\n3: 30 [3: 30] @ 0x5011 0x5021 0x5031\n";
    for stacks in [jemalloc, gperftools] {
        let named = "[unknown 0x5030];main;Cart::operator--;grow 30\n";
        assert_eq!(run("collapse --strict", format!("{table}{stacks}")).ok(), named);
        // The names are those of one profile.
        let joined = run("collapse --strict", format!("{table}{stacks}{stacks}")).ok();
        assert_eq!(joined, format!("{named}[unknown 0x5030];[unknown 0x5020];[unknown 0x5010] 30\n"));
    }
    run("collapse", &table[..table.find("---\n").unwrap()]).fails(&[":5:", "cut off"]);
    run("collapse", table.replace("--- heap", "--- profile")).fails(&[":7:", "only a heap profile"]);
}

#[test]
fn joined_heap_profiles_each_have_their_own_rate_and_map() {
    let profile = |rate, map: &str| {
        format!("heap_v2/{rate}\n t*: 1: 8 [0: 0]\n@ 0x5021\n t*: 1: 8 [0: 0]\n\nMAPPED_LIBRARIES:\n{map}")
    };
    let file = profile(1, MAP) + &profile(8, &MAP.replace("my app", "other"));
    assert_eq!(run("collapse --strict", &file).warns(&[]), "[my app 0x1020] 8\n[other 0x1020] 12\n");
    run("collapse --strict", file + "main;f 1\n").fails(&[":17:", "no line of a memory map"]);
}

#[test]
fn gperftools_heap_is_checked_against_its_header() {
    let stacks = "heap profile:  3:  300 [  5:  500] @ heapprofile\n  1: 100 [ 1: 100] @ 0x5011\n  2: 200 [ 4: 400] @ 0x5021 0x5011\n";
    let mapped = |stacks: &str| format!("{stacks}\nMAPPED_LIBRARIES:\n{MAP}");
    assert_eq!(
        run("collapse", mapped(stacks)).warns(&[]),
        "[my app 0x1010] 100\n[my app 0x1010];[my app 0x1020] 200\n"
    );
    assert_eq!(total(&run("collapse --sample-index alloc_objects", stacks).ok()), 5);
    assert_eq!(total(&run("collapse", stacks.replace("heapprofile", "heap_v2/100")).ok()), 158 + 316);
    let cut = &stacks[..stacks.find("  2: 200").unwrap()];
    run("collapse", cut).fails(&[":2:", "cut off"]);
    assert_eq!(total(&run("collapse", mapped(cut)).warns(&["less than the header's total"])), 100);
}

#[test]
fn gperftools_cpu_in_every_word_shape() {
    let words: [u64; 17] = [0, 3, 0, 10_000, 0, 4, 2, 0x5010, 0x5021, 1, 3, 0x5010, 0x5010, 0x5021, 0, 1, 0];
    let shapes: [fn(u64) -> Vec<u8>; 3] = [
        |word| word.to_le_bytes().into(),
        |word| word.to_be_bytes().into(),
        |word| (word as u32).to_be_bytes().into(),
    ];
    for shape in shapes {
        let records: Vec<u8> = words.into_iter().flat_map(shape).collect();
        let file = [&records, MAP.as_bytes()].concat();
        assert_eq!(run("collapse", &file).warns(&[]), "[my app 0x1020];[my app 0x1010] 5\n");
        assert_eq!(total(&run("collapse --sample-index cpu", &file).warns(&[])), 50_000_000);
        assert_eq!(total(&run("collapse", [&file[..], &records, &file].concat()).warns(&[])), 15);
        run("collapse", &records[..records.len() - 1]).fails(&["cut off after byte"]);
    }
}

/// Recordings of a small program, against the profilers' own reports.
#[cfg(target_os = "linux")]
mod fresh {
    use crate::support::{Scratch, total};

    const PROGRAM: &str = "
        #include <stdlib.h>
        void *volatile kept;
        void leak(void) { kept = malloc(65536); }
        void churn(void) { for (int i = 0; i < 100; i++) { kept = malloc(512); free(kept); } }
        void spin(void) { for (volatile long i = 0; i < 200000000; i++) {} }
        int main(int count, char **words) { leak(); churn(); if (count > 1) spin(); }";

    /// Builds `app`, runs the script, and returns the first number in each line that it prints.
    fn record(script: &str) -> (Scratch, Vec<u128>) {
        let scratch = Scratch::new().with("app.c", PROGRAM);
        let printed = scratch.shell(&format!("cc -g -O0 -o app app.c; {script}")).run().exits(0, &[]);
        let first_number =
            |line: &str| line.replace(',', "").split_whitespace().find_map(|word| word.parse().ok());
        (scratch, printed.lines().filter_map(first_number).collect())
    }

    fn fold(scratch: &Scratch, arguments: &str) -> String {
        scratch.tool(&format!("collapse {arguments}")).run().warns(&[])
    }

    #[test]
    #[ignore = "needs valgrind"]
    fn massif_and_dhat() {
        let (scratch, reported) = record(
            "valgrind -q --tool=massif --peak-inaccuracy=0 --massif-out-file=massif ./app
             ms_print massif | grep 'heap allocation functions' | grep -o '([0-9,]*B)' | tr -d '(,B)' | sort -n | tail -1
             valgrind --tool=dhat --dhat-out-file=dhat ./app 2>&1 | grep -E 'Total:|At t-gmax:|At t-end:'",
        );
        let measures =
            ["massif", "dhat", "dhat --sample-index peak_space", "dhat --sample-index leaked_space"];
        assert_eq!(measures.map(|measure| total(&fold(&scratch, measure)))[..], reported);
        assert!(fold(&scratch, "massif").contains("main;leak 65536\n"));
        assert!(fold(&scratch, "dhat").contains("main;churn;malloc 51200\n"));
    }

    #[test]
    #[cfg(feature = "zstd")]
    #[ignore = "needs heaptrack"]
    fn heaptrack() {
        let (scratch, reported) = record(
            "heaptrack -o recorded ./app > /dev/null; cp recorded.* log
             for cost in allocations leaked; do
                 heaptrack_print --disable-builtin-suppressions --disable-embedded-suppressions -f recorded.* \
                     --flamegraph-cost-type $cost -F costs > /dev/null
                 awk '{ sum += $NF } END { print sum }' costs
             done",
        );
        let weigh = |measure| total(&fold(&scratch, &format!("log --sample-index {measure}")));
        assert_eq!(["alloc_objects", "leaked_space"].map(weigh)[..], reported);
        assert!(fold(&scratch, "log").contains("main;churn 100\n"));
    }

    #[test]
    #[cfg(feature = "symbols")]
    #[ignore = "needs libjemalloc2 and libgoogle-perftools4"]
    fn jemalloc_and_gperftools_are_named_from_the_binary() {
        let (scratch, reported) = record(
            "MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:0 LD_PRELOAD=libjemalloc.so.2 ./app; mv jeprof.* jemalloc
             HEAPPROFILE=tcmalloc LD_PRELOAD=libtcmalloc.so.4 ./app
             CPUPROFILE=cpu LD_PRELOAD=libprofiler.so.0 ./app spin 2>&1 | tr / ' '",
        );
        assert!(fold(&scratch, "jemalloc").contains("main;leak 65536\n"));
        assert!(
            fold(&scratch, "tcmalloc.0001.heap --sample-index alloc_space").contains("main;churn 51200\n")
        );
        let samples = fold(&scratch, "cpu --lines");
        assert_eq!([total(&samples)][..], reported);
        assert!(samples.contains("app.c:7;spin:"), "{samples}");
    }
}
