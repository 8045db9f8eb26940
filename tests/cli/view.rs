//! `stack-view` on a pseudo-terminal. What it draws is tested beside its code.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use rustix::termios::{LocalModes, tcgetattr};

use crate::support::{Scratch, run};
use crate::terminal::Terminal;

const PROFILE: &str = "main;parse;it's 6\nmain;parse 1\nmain;draw 2\n\x1b]0;owned\x07x 1\n";
const LEAVE_SCREEN: &str = "\x1b[?1049l";

/// Starts the viewer with the profile on its standard input, and waits for its first screen.
fn open(scratch: &Scratch) -> (Terminal, Child) {
    let mut terminal = Terminal::new(80, 20);
    let mut command = scratch.tool("view").env("TERM", "xterm-256color").env("NO_COLOR", "").0;
    let child = terminal.start(command.stdin(File::open(scratch.path("in")).unwrap()));
    let screen = terminal.wait_for("back");
    assert!(screen.contains("parse") && screen.contains("48;5;") && !screen.contains("\x1b]0"), "{screen:?}");
    assert!(!echoes(&terminal));
    (terminal, child)
}

fn echoes(terminal: &Terminal) -> bool {
    tcgetattr(&terminal.device).unwrap().local_modes.contains(LocalModes::ECHO | LocalModes::ICANON)
}

#[test]
fn searches_follows_a_resize_and_restores_the_terminal() {
    let (mut terminal, mut child) = open(&Scratch::new().with("in", PROFILE));
    terminal.press("/parse\r");
    terminal.wait_for("70.00%");
    terminal.resize(80, 40);
    terminal.wait_for("\x1b[40;1H");
    terminal.press("q");
    terminal.wait_for(LEAVE_SCREEN);
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert!(echoes(&terminal));
}

#[test]
fn the_printed_pipeline_gives_the_selection() {
    let scratch = Scratch::new().with("in", PROFILE);
    let (mut terminal, mut child) = open(&scratch);
    terminal.press("jjj\rp");
    terminal.wait_for(LEAVE_SCREEN);
    terminal.wait_for("stack-");
    let pipeline = format!("stack-{}", terminal.wait_for("\r\n"));
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(scratch.shell(&pipeline).feed(PROFILE).ok(), "main;parse;it's 6\n");
}

#[test]
fn every_signal_that_ends_it_restores_the_terminal() {
    use libc::*;
    let mut signals = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF];
    signals.extend([SIGXCPU, SIGABRT, SIGILL, SIGFPE, SIGSEGV, SIGBUS, SIGTRAP, SIGSYS]);
    #[cfg(target_os = "linux")]
    signals.extend([SIGPWR, SIGIO, SIGRTMIN(), SIGRTMAX()]);
    for signal in signals {
        let scratch = Scratch::new().with("in", PROFILE);
        let (mut terminal, mut child) = self::open(&scratch);
        scratch.shell(&format!("kill -{signal} {}", child.id())).run().ok();
        terminal.wait_for(LEAVE_SCREEN);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(echoes(&terminal), "{signal}");
    }
}

#[test]
fn without_a_terminal_it_says_so() {
    run("view", PROFILE).fails(&["no terminal"]);
}
