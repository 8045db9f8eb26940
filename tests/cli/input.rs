//! Input as people have it: other encodings, compression, files of the wrong kind, and the limits.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::{Scratch, run};

const FOLDED: &str = "main;caf\u{e9} \u{1f980} 2\nmain 1\n";
const PERF: &str =
    "main 1 1.000000: 2 cycles: \n\t1 caf\u{e9} \u{1f980} (/app)\n\nmain 1 2.000000: 1 cycles: \n\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    for text in [FOLDED, PERF] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for form in [
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(text, u16::to_le_bytes),
            gzip(utf16(&marked, u16::to_le_bytes)),
            marked.into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', "\r\r\n").into(),
            text.replace('\n', " \t\n").into(),
            format!("\x1b[H\x1b[2J\x1b]0;me@box: ~\x07{}", text.replace('\n', "\x1b(B\x1b[m\n")).into(),
            text.trim_end().into(),
            format!("\n\n{text}\n\n").into(),
            text.replace("main", "\x1b[01;31m\x1b[Kmain\x1b[m").into(),
        ] {
            assert_eq!(run("collapse", &form).ok(), FOLDED, "{}", form.escape_ascii());
        }
    }
}

#[test]
fn joined_files_may_each_have_a_byte_order_mark() {
    assert_eq!(run("sort", "\u{feff}a 1\n\u{feff}a 2\n").ok(), "a 3\n");
    assert_eq!(run("sort", "a 1\n\u{feff}a 2\n").ok(), "a 3\n");
}

#[test]
fn colour_codes_go_even_if_they_start_late() {
    let input = "a 1\n".repeat(20_000) + "\x1b[31ma\x1b[0m 1\n\u{feff}a 1\n";
    assert_eq!(run("sort", &input).ok(), "a 20002\n");
    assert_eq!(Scratch::new().with("file", input).tool("sort file").run().ok(), "a 20002\n");
}

#[test]
fn encodings_that_cannot_be_read_say_so() {
    run("sort", b"\xff\xfe\0\0a\0\0\0").fails(&["UTF-32"]);
    run("sort", b"\xff\xfea\0 \x001\x002").fails(&["UTF-16", "cut off"]);
}

#[test]
fn compressed_members_add_up() {
    assert_eq!(run("sort", [gzip("a 1\n"), gzip("a 2\n")].concat()).ok(), "a 3\n");
    assert_eq!(run("sort", gzip(gzip("a 1\n".repeat(300_000)))).ok(), "a 300000\n");
    #[cfg(feature = "zstd")]
    assert_eq!(run("sort", zstd::encode_all(&b"a 1\n"[..], 1).unwrap().repeat(2)).ok(), "a 2\n");
    #[cfg(feature = "xz")]
    assert_eq!(run("sort", liblzma::encode_all(&b"a 1\n"[..], 1).unwrap().repeat(2)).ok(), "a 2\n");
}

#[test]
fn a_cut_off_or_corrupt_archive_gives_no_total() {
    let text: String = (0..100_000).map(|n| format!("f{n} 1\n")).collect();
    let packed = [
        ("gzip", gzip(&text)),
        #[cfg(feature = "zstd")]
        ("zstd", zstd::encode_all(text.as_bytes(), 1).unwrap()),
        #[cfg(feature = "xz")]
        ("xz", liblzma::encode_all(text.as_bytes(), 1).unwrap()),
    ];
    for (format, bytes) in packed {
        for len in [8, bytes.len() / 2, bytes.len() - 1] {
            assert_eq!(run("sort", &bytes[..len]).exits(2, &[format, "unpacked bytes"]), "");
        }
    }
    let mut flipped = gzip(&text);
    let checksum = flipped.len() - 8;
    flipped[checksum] ^= 1;
    run("sort", flipped).fails(&["gzip", "checksum"]);
}

#[cfg(not(feature = "readers"))]
#[test]
fn a_build_without_readers_names_the_feature() {
    run("collapse", "goroutine 1 [running]:\nmain.f()\n\t/a.go:3 +0x1\n")
        .fails(&["goroutine", "`readers` feature"]);
    assert_eq!(run("collapse", "app 1 1.0: 5 cycles:\n\t10 f (/app)\n").ok(), "app;f 5\n");
}

#[cfg(not(any(feature = "zstd", feature = "xz")))]
#[test]
fn a_small_build_names_the_missing_feature() {
    run("sort", b"\x28\xb5\x2f\xfd\0\0").fails(&["`zstd` feature"]);
    run("sort", b"\xfd7zXZ\0").fails(&["`xz` feature"]);
}

#[test]
fn a_file_of_the_wrong_kind_gets_one_line() {
    for (content, looks) in [
        (&b"<?xml version=\"1.0\"?>\n<svg width=\"9\"></svg>\n"[..], "SVG"),
        (b"<!DOCTYPE html>\n<html>\n", "HTML"),
        (b"\x7fELF\x02\x01\x01\0", "executable"),
        (b"PK\x03\x04\x14\0", "zip"),
        (
            b"# Samples: 4K of event 'cycles'\n#\n# Overhead  Command  Symbol\n    9.00%  app  [.] main\n",
            "perf report",
        ),
        (b"\n Performance counter stats for 'ls':\n\n   0.50 msec task-clock\n", "perf stat"),
        (b"\x01\x02\0\x03", "binary data"),
    ] {
        for tool in ["collapse-perf", "sort --lenient", "grep a"] {
            let outcome = run(tool, content);
            assert_eq!(outcome.stderr.lines().count(), 1, "{}", outcome.stderr);
            outcome.fails(&["looks like", looks]);
        }
    }
    Scratch::new().tool("sort .").run().fails(&["directory"]);
}

#[test]
fn another_profilers_file_is_named_with_its_conversion() {
    for (content, name, advice) in [
        (
            &b"\x04\x08{\x0f:\x0cversionf\x081.2:\x09mode:\x08cpu:\x0csamplesi\0"[..],
            "stackprof",
            "stackprof --json",
        ),
        (b"v8-version,11,3,244,8,-node.38,0\nv8-platform,linux,linux\n", "node --prof", "node --cpu-prof"),
        (b"Nettrace\x14\0\0\0!FastSerialization.1", ".NET", "dotnet-trace convert"),
        (b"memray\0\x0d\0\0\0", "memray", "memray transform speedscope"),
        (
            b"\x04\x22\x4d\x18\x40\x40\xc0\x62\x3c\0\0\xf9\x05memray\0",
            "memray",
            "memray transform speedscope",
        ),
        (
            br#"{"sample_count": 1, "start_call_stack": []}"#,
            "pyinstrument session",
            "--load FILE -r speedscope",
        ),
        (br#"{"sample_count": 1, "root_frame": {}}"#, "pyinstrument report", "-r speedscope"),
        (br#"{"snapshot":{"meta":{"node_fields":[]}}}"#, "heap snapshot", "node --heap-prof"),
        (b"gmon\x01\0\0\0\0", "gprof", "perf record"),
        (b"Flat profile:\n\nEach sample counts as 0.01 seconds.\n", "gprof", "perf record"),
        (
            b"JAVA PROFILE 1.0.1, created Mon Mar  2 10:00:00 2026\n\n--------\n",
            "hprof",
            "stackcollapse-hprof",
        ),
        (b"JAVA PROFILE 1.0.2\0", "heap dump", "jstack"),
        (&[&b"FLR\0\0\0\0\x09"[..], &[0; 80]].concat(), "Java 7 or 8", "Mission Control"),
        (b"BZh11AY&SY\0", "bzip2", "bzip2 -dc"),
        (b"PK\x03\x04\x14\0", "zip", "unzip -p"),
        (b"__CURSOR=s=1;i=1\nMESSAGE=up\n", "journalctl -o export", "sed -n"),
    ] {
        run("top", content).fails(&[name, advice]);
    }
}

/// Each file is a hole but for its opening, which would be found damaged if it were read.
#[cfg(target_os = "linux")]
#[test]
fn a_file_too_big_to_be_held_is_refused_unread() {
    let profile = format!(r#"{{"nodes":[{{"callFrame":{{}}}}],{}"#, " ".repeat(1 << 17));
    for (flags, opening) in [("top", profile.as_str()), ("top --input-format pstats", "{")] {
        let scratch = Scratch::new().with("big", opening);
        let file = std::fs::File::options().write(true).open(scratch.path("big")).unwrap();
        file.set_len((1 << 30) + 1).unwrap();
        scratch.tool(flags).arg("big").run().fails(&["held whole", "limit of 1 GiB"]);
    }
    // The header of a zstd frame that unpacks to 2 GiB, and only its first two blocks.
    #[cfg(feature = "zstd")]
    {
        let header = b"\x28\xb5\x2f\xfd\x80\x58\0\0\0\x80";
        let block =
            [&((profile.len() as u32 / 2) << 3).to_le_bytes()[..3], &profile.as_bytes()[..profile.len() / 2]]
                .concat();
        run("top", [&header[..], &block, &block].concat()).fails(&["limit of 1 GiB"]);
    }
}

#[test]
fn text_in_no_known_format_is_called_that() {
    let outcome = run("top", "\nDear reader,\nthis is page 1\nof a letter.\n");
    assert!(!outcome.stderr.contains("--lenient"), "{}", outcome.stderr);
    outcome.fails(&[":2: this is in no known format", "Dear reader,"]);
    run("top", "main;parse\nmain;print\n").fails(&["no known format", "--columns 0"]);
    run("top", "chatter\nmain;parse 1\nmain;print 2\n").fails(&[":1: no weight", "--lenient"]);
}

#[test]
fn the_format_can_be_forced() {
    let input = "a 1.000000: cycles: 5\n";
    assert_eq!(run("sort --input-format folded", input).ok(), input);
    run("sort --input-format perf-script", "a;b 1\n").fails(&["no samples"]);
}

#[test]
fn a_long_line_works_up_to_the_limit() {
    let line = |megabytes: usize| "a 1\n".to_owned() + &"x".repeat(megabytes << 20) + " 1\n";
    let scratch = Scratch::new().with("long", line(5)).with("too-long", line(65));
    assert!(scratch.tool("sort long").run().ok() == line(5));
    scratch.tool("sort too-long").run().fails(&["too-long:2: ", "64 MiB"]);
    run("grep x", line(65)).fails(&[":2: ", "64 MiB"]);
}

#[test]
fn a_carriage_return_within_a_line_is_part_of_the_name() {
    assert_eq!(run("sort", "a\rb 1\n").ok(), "a\rb 1\n");
}

#[test]
fn a_hole_in_perfs_text_is_an_error_in_any_block() {
    let sample = "app  4100   100.000000:          1 cycles: \n\t            1234 main+0x1 (/app)\n\n";
    let damaged = sample.replace("main", &format!("ma{}in", "\0".repeat(64)));
    for before in [1, 10_000] {
        let text = sample.repeat(before) + &damaged + sample;
        let place = format!(":{}:", 3 * before + 2);
        run("collapse", &text).fails(&[&place, "zero bytes", "--lenient"]);
        let folded = run("collapse --lenient", &text).warns(&[&place, "zero bytes"]);
        assert_eq!(folded, format!("app;main {}\napp 1\n", before + 1));
    }
}

#[test]
fn a_hole_ends_a_sample_even_after_a_warning() {
    let header = "app  4100   100.000000:          1 cycles: \n";
    let frame = "\t            1234 main+0x1 (/app)\n";
    let hole = "\0".repeat(64);
    let text = format!("{header}{frame}Warning:\n{hole}{header}{frame}\n{header}{frame}");
    let folder = Scratch::new().with("perf.txt", &text);
    for size in ["7", "65536"] {
        for line in ["collapse --lenient", "collapse --lenient perf.txt"] {
            let outcome = folder.tool(line).env("STACKUTILS_BLOCK_SIZE", size).feed(&text);
            assert_eq!(outcome.warns(&[":4:", "zero bytes"]), "app;main 2\n");
        }
    }
}

#[test]
fn a_hole_in_folded_text_is_kept_with_a_warning() {
    let text = format!("main;read 1\nmain;pa{}ite 2\n", "\0".repeat(64));
    for tool in ["collapse", "grep main"] {
        assert_eq!(run(tool, &text).warns(&[":2:", "zero bytes"]), text);
    }
}
