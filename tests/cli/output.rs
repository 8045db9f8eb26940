//! `-o`, full disks, closed pipes and terminals.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::support::Scratch;

fn entries(scratch: &Scratch) -> usize {
    fs::read_dir(scratch.path("")).unwrap().count()
}

#[test]
fn the_input_may_be_the_output() {
    let scratch = Scratch::new().with("file", "b 1\na 2\nb 3\n");
    assert_eq!(scratch.tool("sort --alnum file -o file").run().ok(), "");
    assert_eq!(scratch.tool("grep b file -o file").run().ok(), "");
    assert_eq!((scratch.read("file").as_str(), entries(&scratch)), ("b 4\n", 1));
}

#[test]
fn a_failed_run_leaves_the_old_file_and_nothing_else() {
    let scratch = Scratch::new().with("old", "kept\n");
    for tool in ["sort", "grep a", "to-json", "collapse --timeline"] {
        scratch.tool(&format!("{tool} -o old")).feed("a 1\n".repeat(99_999) + "bad\n").fails(&["no weight"]);
        scratch.tool(&format!("{tool} -o old missing")).run().fails(&["missing: "]);
        assert_eq!((scratch.read("old").as_str(), entries(&scratch)), ("kept\n", 1));
    }
}

#[test]
fn a_kill_in_mid_write_leaves_the_old_file() {
    let scratch = Scratch::new().with("old", "kept\n");
    let mut child = scratch.tool("grep a -o old").0.stdin(Stdio::piped()).spawn().unwrap();
    // More than the pipe and the workers can hold, so the tool has written by the time this returns.
    let mut input = child.stdin.take().unwrap();
    input.write_all(format!("{} 1\n", "a".repeat(997)).repeat(30_000).as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    #[cfg(target_os = "linux")]
    assert_eq!(entries(&scratch), 1);
    assert_eq!(scratch.read("old"), "kept\n");
}

#[test]
fn mode_and_symlink_survive() {
    let scratch = Scratch::new().with("real", "old\n");
    fs::set_permissions(scratch.path("real"), Permissions::from_mode(0o640)).unwrap();
    symlink("real", scratch.path("link")).unwrap();
    scratch.tool("sort -o link").feed("a 1\n").ok();
    assert!(scratch.path("link").is_symlink());
    assert_eq!(scratch.read("real"), "a 1\n");
    assert_eq!(fs::metadata(scratch.path("real")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_warning_for_a_closed_standard_error_stays_out_of_the_file() {
    let scratch = Scratch::new().with("file", "a 1\nbad\n");
    scratch.shell("stack-grep --lenient a file -o out <&- >&- 2>&-").run().ok();
    assert_eq!(scratch.read("out"), "a 1\n");
}

#[test]
fn a_closed_pipe_ends_the_tool_quietly() {
    let script = "{ yes 'a;b 1' || true; } | stack-grep a | head -1";
    assert_eq!(Scratch::new().shell(script).run().ok(), "a;b 1\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let scratch = Scratch::new().with("old", "kept\n");
    scratch.tool("sort -o /dev/full").feed("a 1\n").fails(&["/dev/full: No space"]);
    scratch.shell("stack-to-json > /dev/full").feed("a 1\n").fails(&["<stdout>: No space"]);
    let limited = scratch.shell("trap '' XFSZ; ulimit -f 1; stack-grep a -o old");
    limited.feed("a 1\n".repeat(9999)).fails(&["old: File too large"]);
    assert_eq!(scratch.read("old"), "kept\n");
}

#[test]
fn standard_output_by_name_is_written_directly() {
    let scratch = Scratch::new();
    scratch.shell("{ echo first; stack-sort -o /dev/stdout; } >> log").feed("a 1\n").ok();
    assert_eq!(scratch.read("log"), "first\na 1\n");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs script, from util-linux"]
fn a_terminal_gets_no_escape_codes_from_names_and_is_not_waited_on() {
    let scratch = Scratch::new().with("file", "\x1b]0:title\x07f\u{9b} 1\n");
    let shown = |command: &str| scratch.shell(&format!("script -qec '{command}' /dev/null")).run();
    for tool in ["sort", "grep f --color=never", "edit --invert", "top", "tree", "to-callgrind"] {
        let text = shown(&format!("stack-{tool} file")).ok();
        assert!(text.contains(r"\x1b]0:title\x07f\xc2\x9b") && !text.contains('\x1b'), "{text}");
    }
    assert!(shown("stack-sort").exits(2, &[]).contains("usage: stack-sort"));
}

#[test]
fn a_new_file_gets_the_mode_that_the_umask_allows() {
    let scratch = Scratch::new();
    scratch.shell("umask 027; stack-sort -o new").feed("a 1\n").ok();
    assert_eq!(fs::metadata(scratch.path("new")).unwrap().permissions().mode() & 0o777, 0o640);
    scratch.tool("sort -o missing/new").feed("a 1\n").fails(&["missing/new: No such file or directory\n"]);
}

#[test]
fn a_streaming_tool_refuses_to_read_its_own_output() {
    let scratch = Scratch::new().with("a.folded", "a 1\n").with("z.folded", "z 1\n");
    for tool in [
        "grep .",
        "edit --invert",
        "to-json",
        "to-json --format samples",
        "to-json --format perf",
        "collapse --timeline",
    ] {
        let appended = |inputs: &str| scratch.shell(&format!("stack-{tool} {inputs} >> z.folded")).run();
        appended("*.folded").fails(&["z.folded: this input is also the output"]);
        appended("< z.folded").fails(&["<stdin>: this input is also the output"]);
        assert_eq!(scratch.read("z.folded"), "z 1\n");
    }
    scratch.shell("stack-sort *.folded >> z.folded").run().ok();
    assert_eq!(scratch.read("z.folded"), "z 1\na 1\nz 1\n");
    scratch.shell("stack-edit --invert /dev/null > /dev/null").run().ok();
}

#[test]
fn a_file_that_shrinks_while_it_is_read_is_an_error() {
    // Colour codes make the tool read the file as a stream, and not in blocks side by side.
    for opening in ["", "\x1b[m"] {
        let content = opening.to_owned() + &format!("{} 1\n", "a".repeat(1021)).repeat(16 << 10);
        let scratch = Scratch::new().with("file", content);
        // The tool has opened the file when a byte arrives, and then waits on the full pipe.
        let script = "stack-grep -j2 a file | { head -c1; : > file; cat; } > /dev/null";
        scratch.shell(script).run().fails(&["file: the file shrank while it was read"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_an_error_that_leaves_the_old_file() {
    let scratch = Scratch::new().with("old", "kept\n");
    let endless_line = "{ echo 'a 1'; tr '\\0' a < /dev/zero || true; }";
    let script = format!("{endless_line} | (ulimit -d 30000; stack-grep -j1 a -o old)");
    scratch.shell(&script).run().fails(&["stack-grep: out of memory"]);
    assert_eq!(scratch.read("old"), "kept\n");
    assert_eq!(entries(&scratch), 2, "only the old file and the folder of links");
}

#[test]
fn the_name_of_the_output_compresses_it() {
    let scratch = Scratch::new();
    let magics = [
        ("gz", &b"\x1f\x8b"[..], true),
        ("zst", b"\x28\xb5", cfg!(feature = "zstd")),
        ("xz", b"\xfd7z", cfg!(feature = "xz")),
    ];
    for (extension, magic, _) in magics.into_iter().filter(|(.., is_built)| *is_built) {
        for tool in ["sort", "grep a", "to-json", "to-json --format samples"] {
            scratch.tool(&format!("{tool} -o out.{extension}")).feed("a;b 1\n").ok();
            let packed = std::fs::read(scratch.path(&format!("out.{extension}"))).unwrap();
            assert!(packed.starts_with(magic), "{tool} {extension}");
            assert_eq!(scratch.tool("collapse").feed(packed).ok(), "a;b 1\n");
        }
    }
}

#[test]
fn a_format_is_told_through_its_compression_and_packed_once() {
    let scratch = Scratch::new();
    let unpacked = |line: &str, name: &str| {
        scratch.tool(line).arg(name).feed("a;b 1\n").ok();
        let mut bytes = Vec::new();
        let file = std::fs::File::open(scratch.path(name)).unwrap();
        std::io::copy(&mut flate2::read::GzDecoder::new(file), &mut bytes).unwrap();
        bytes
    };
    assert!(unpacked("flame -o", "page.html.gz").to_ascii_lowercase().starts_with(b"<!doctype html"));
    if cfg!(feature = "pprof") {
        assert_eq!(unpacked("to-pprof -o", "cpu.pb.gz"), unpacked("to-pprof -o", "cpu.pprof"));
    }
}

#[test]
fn a_second_output_is_refused() {
    let scratch = Scratch::new();
    scratch.tool("sort -o a --output b").feed("a 1\n").fails(&["-o is given twice"]);
    assert!(!scratch.path("a").exists() && !scratch.path("b").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_under_a_root_in_proc_is_replaced_and_keeps_its_owner() {
    use std::os::unix::fs::{MetadataExt, chown};

    let scratch = Scratch::new().with("out", "old 1\n");
    let owner = || scratch.path("out").metadata().map(|metadata| (metadata.uid(), metadata.gid())).unwrap();
    // Only root can give the file away. For others it stays their own.
    let _ = chown(scratch.path("out"), Some(65534), Some(65534));
    let before = owner();
    scratch
        .tool("sort -o")
        .arg(format!("/proc/self/root{}", scratch.path("out").display()))
        .feed("a 1\n")
        .ok();
    assert_eq!((scratch.read("out"), owner()), ("a 1\n".to_owned(), before));
}
