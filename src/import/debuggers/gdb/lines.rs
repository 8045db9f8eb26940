//! What single lines of gdb's output mean: frames, thread headers, and all that it says around them.

use bstr::ByteSlice;

use crate::import::support::{first_word, leading_number, parse_address, parse_source, starts_with_any};
use crate::model::{Facts, Frame};
use crate::sys::text;

/// A frame after its number: `[0xADDRESS in ]name (arguments)[ at file:line| from library]`.
pub struct GdbFrame<'a> {
    address: Option<u64>,
    /// Empty where gdb knows none.
    symbol: &'a [u8],
    /// From the parenthesis that opens the arguments. `None` if the line ends too soon.
    tail: Option<&'a [u8]>,
}

impl<'a> GdbFrame<'a> {
    pub fn parse(text: &'a [u8]) -> Self {
        let (address, call) = match first_word(text) {
            (word @ [b'0', b'x', ..], rest) => {
                (parse_address(word), rest.strip_prefix(b"in ").unwrap_or(rest))
            }
            _ => (None, text),
        };
        // A name may hold ` (`, and a string among the arguments may hold anything. So the list is
        // told by how it starts, and the first one counts.
        let is_list = |&at: &usize| call[..at].ends_with(b" ") && opens_arguments(&call[at + 1..]);
        let (symbol, tail) = match memchr::memchr_iter(b'(', call).find(is_list) {
            Some(at) => (&call[..at - 1], Some(&call[at..])),
            // `<signal handler called>` and its like.
            None => (call, (call.starts_with(b"<") && call.ends_with(b">")).then_some(&b""[..])),
        };
        Self { address, symbol: if symbol == b"??" { b"" } else { symbol }, tail }
    }

    pub fn is_whole(&self) -> bool {
        self.tail.is_some()
    }

    pub fn has_address(&self) -> bool {
        self.address.is_some()
    }

    /// The source line and the library are looked for only if the sink `needs` them.
    pub fn frame(&self, needs: Facts) -> Frame<'a> {
        let after =
            |marker: &str, fact| Some(self.tail.filter(|_| needs.has(fact))?.rsplit_once_str(marker)?.1);
        let source = after(") at ", Facts::SOURCE).and_then(parse_source);
        // What ends in a parenthesis was a string among the arguments.
        let library = after(") from ", Facts::MODULE)
            .filter(|path| !path.ends_with(b")") && !path.contains_str(") at "));
        Frame {
            source,
            module: library.unwrap_or_default(),
            address: self.address,
            ..Frame::named(self.symbol)
        }
    }
}

fn opens_arguments(text: &[u8]) -> bool {
    if let Some(after) = text.strip_prefix(b")").or_else(|| text.strip_prefix(b"...)")) {
        return after.is_empty() || starts_with_any(after, &[" at ", " from "]);
    }
    let name = text.iter().take_while(|byte| !b" ()<>,=!".contains(byte)).count();
    text[name..].starts_with(b"=") && !text[name..].starts_with(b"==") || text.starts_with(b"<error reading")
}

/// Whether an indented line goes on with the frame before it, which gdb wrapped to fit the screen.
pub fn continues(frame: &[u8], text: &[u8]) -> bool {
    matches!(frame.last(), Some(b',' | b'(' | b'=' | b'{'))
        || starts_with_any(text, &["at ", "from ", "(", "}"])
        || text.contains(&b'=')
}

pub struct ThreadHeader<'a> {
    /// Empty if there is none.
    pub name: &'a [u8],
    pub pid: Option<u64>,
    pub tid: Option<u64>,
}

/// Reads `Thread 2 (Thread 0x7f (LWP 12) "name"):` or `Thread 1 (process 11):`.
pub fn thread_header(line: &[u8]) -> Option<ThreadHeader<'_>> {
    let (id, target) = first_word(line.strip_prefix(b"Thread ")?);
    let target = target.strip_prefix(b"(")?.strip_suffix(b"):")?;
    let (ids, quoted) = target.split_once_str("\"").unwrap_or((target, b""));
    let number_after = |word: &str| leading_number(ids.split_once_str(word)?.1);
    let pid = number_after("process ");
    let name = quoted.rsplit_once_str("\"").map_or(&b""[..], |(name, _)| name);
    let header = ThreadHeader { name, pid, tid: number_after("LWP ").or(pid) };
    id.split_str(".").all(text::is_digits).then_some(header)
}

/// The id in `Attaching to process 11` or `Attaching to program: /bin/a, process 11`.
pub fn attached_process(line: &[u8]) -> Option<u64> {
    leading_number(line.strip_prefix(b"Attaching to ")?.rsplit_once_str("process ")?.1)
}

/// A line without the prompts before it, and whether one of them asked for a command.
pub fn without_prompts(mut line: &[u8]) -> (&[u8], bool) {
    const PAGERS: [&str; 2] = [
        "--Type <RET> for more, q to quit, c to continue without paging--",
        "---Type <return> to continue, or q <return> to quit---",
    ];
    if let Some(rest) = PAGERS.iter().find_map(|pager| line.trim_ascii_start().strip_prefix(pager.as_bytes()))
    {
        return (if matches!(rest, b"c" | b"q") { b"" } else { rest }, false);
    }
    let len_with_prompts = line.len();
    while let Some(rest) = line.strip_prefix(b"(gdb)") {
        line = rest.trim_ascii_start();
    }
    (line, line.len() < len_with_prompts)
}

/// Whether gdb shows the current frame after this line, without being asked for a backtrace.
pub fn announces_frame(line: &[u8]) -> bool {
    starts_with_any(line, &["Core was generated by", "Program terminated with", "[Switching to thread"])
}

/// Whether gdb shows the current frame after this command of the user's.
pub fn selects_frame(command: &[u8]) -> bool {
    matches!(first_word(command).0, b"f" | b"fr" | b"frame" | b"up" | b"down" | b"fin" | b"finish")
}

/// `48<TAB>text`: a line of the program, or the note that its file is missing.
pub fn is_source_line(line: &[u8]) -> bool {
    let line = line.strip_prefix(b"warning: ").unwrap_or(line);
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && matches!(line[digits..], [] | [b'\t', ..] | [b' ', b' ', ..]) && !is_thread_row(line)
}

fn is_thread_row(text: &[u8]) -> bool {
    let (id, rest) = first_word(text.strip_prefix(b"* ").unwrap_or(text));
    text::is_digits(id) && starts_with_any(rest, &["Thread ", "LWP ", "process "])
}

/// How the lines start that gdb prints as it starts, attaches, stops and leaves.
#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "GNU gdb", "Copyright (C)", "License GPL", "This is free software", "There is NO WARRANTY", "Type \"",
    "and \"show warranty\"", "This GDB ", "For bug reporting", "<http", "Find the GDB manual",
    "For help, type", "Reading symbols", "Loaded symbols", "(No debugging symbols", "(no debugging symbols",
    "done.", "Using host", "Missing separate debuginfo", "Missing rpms", "Try: ", "Download",
    "Enable debuginfod", "Debuginfod has", "To make this setting", "Attaching to ", "Detaching from ",
    "Starting program", "Continuing.", "Program received", "The program no longer", "No locals.",
    "No symbol table info", "No stack.", "warning: ", "Backtrace stopped", "(More stack frames",
    "Cannot access memory", "Id   Target Id", "A debugging session", "Inferior ", "Quit", "quit", "^C",
    "To enable execution", "add-auto-load-safe-path", "line to your config", "To completely disable",
    "set auto-load", "For more information", "\"Auto-loading safe", "info \"(gdb)", "Use `info auto-load",
    "of file /", "Loading Go Runtime", "Program terminated", "Function(s) ", "File(s) ", "+--", "| ",
];

/// Whether a line is, or ends in, a frame outside any backtrace: where gdb stopped, or a row of
/// `info threads`.
pub fn shows_frame(text: &[u8]) -> bool {
    let (word, rest) = first_word(text);
    let is_stop = word == b"Thread" && rest.contains_str(" hit ")
        || starts_with_any(text, &["0x", "Breakpoint ", "Temporary breakpoint ", "Catchpoint ", "Run till"]);
    is_thread_row(text) || is_stop || GdbFrame::parse(text).is_whole()
}

/// Whether a line, without its indent, is one of gdb's ordinary messages.
pub fn is_message(text: &[u8]) -> bool {
    let (word, rest) = first_word(text);
    let is_signal = word == b"Thread" && rest.contains_str(" received signal ");
    let is_value = word.strip_prefix(b"$").is_some_and(text::is_digits);
    matches!(text, [b'[', .., b']']) || is_signal || is_value || starts_with_any(text, OPENINGS)
}
