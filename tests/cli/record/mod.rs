//! `stack-record`: with a mock perf, and with each of its own sources on real programs.

#[cfg(all(target_os = "linux", feature = "record"))]
mod perf;
#[cfg(all(target_os = "linux", feature = "record"))]
mod sources;

use crate::support::tool;

#[test]
#[cfg(all(target_os = "linux", feature = "record"))]
fn the_command_line_is_checked_before_anything_runs() {
    for (flags, cause) in [
        ("", "either -p PID or a command"),
        ("-F 0 -- true", "--freq takes a whole number above 0"),
        ("--duration soon -- true", "--duration takes a time"),
        ("--during 2..1 -- true", "--during 2..1 is empty"),
        ("--pid 1234", "write -p 1234"),
        ("-p 7,x", "a process id"),
        ("-g -p 4000000000", "no process 4000000000"),
        ("--wall -e cycles -- true", "does not go with -e"),
        ("--call-graph dwarf,70000 -- true", "up to 65528"),
        ("-m lots -- true", "a size such as 8M"),
        ("-o run.png -- true", "run.png: the extension"),
        ("-o missing/run.svg -- true", "missing/run.svg: "),
    ] {
        tool(format!("record {flags}").trim_end()).run().fails(&[cause]);
    }
}

#[test]
#[cfg(not(all(target_os = "linux", feature = "record")))]
fn a_build_that_cannot_record_says_why() {
    let cause = if cfg!(target_os = "linux") { "`record`" } else { "needs Linux" };
    for line in ["record -- true", "pause -- true", "bench true true"] {
        tool(line).run().fails(&[cause]);
    }
}
