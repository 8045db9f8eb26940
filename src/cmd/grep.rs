//! `stack-grep`.

use std::ffi::OsString;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use super::flags::{COLOR, GENERAL, LINE_BUFFERED, STREAMS};
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool};
use crate::analysis::filter::{Matcher, Rules, frame_around};
use crate::cli::{Args, Flag, Group, Spec, Value};
use crate::error::{Error, Result};
use crate::folded::{self, Record, Writer};
use crate::io::{Input, Pace};
use crate::load::stream::{Filter, Total};
use crate::sys::text;

const REGEXP: Flag =
    Flag::new("regexp", Value::Text("PATTERN"), "Use this pattern. May be repeated.").short('e');
const FILE: Flag = Flag::new("file", Value::File("FILE"), "Use each line of FILE as a pattern.").short('f');
const FIXED: Flag = Flag::switch("fixed-strings", "Take patterns as plain text.").short('F');
const EXTENDED: Flag = Flag::switch("extended-regexp", "Changes nothing: patterns always are.").short('E');
const IGNORE_CASE: Flag = Flag::switch("ignore-case", "Match upper and lower case alike.").short('i');
const WHOLE: Flag = Flag::switch("line-regexp", "Match whole frames only.").short('x');
const INVERT: Flag = Flag::switch("invert-match", "Keep the lines that do not match.").short('v');
const MATCH_ALL: Flag = Flag::switch("match-all", "Require a match of every pattern, not just of one.");
const LEAF: Flag = Flag::switch("leaf", "Look at the last frame only.");
const ROOT: Flag = Flag::switch("root", "Look at the first frame only.");
const STACK: Flag = Flag::switch("stack", "Match the joined stack, `a;b;c`, to find call edges.");
const TRIM_CALLERS: Flag = Flag::switch("trim-callers", "Make the outermost match the root.");
const TRIM_CALLEES: Flag = Flag::switch("trim-callees", "Make the innermost match the leaf.");
const COUNT: Flag =
    Flag::switch("count", "Print only the matched weight, the total weight and the share.").short('c');
const QUIET: Flag = Flag::switch("quiet", "Print nothing, and stop at the first match.").short('q');

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "grep",
        summary: "keep the stacks with a matching frame",
        usage: &["[OPTIONS] PATTERN [FILE...]", "[OPTIONS] -e PATTERN... [FILE...]"],
        ends_flags_at_operand: false,
        about: "
Keeps the lines that have a frame which matches, in their order. A pattern is a regular expression,
as in `grep -E` or ripgrep. It sees one frame at a time, so `^` and `$` are the ends of a frame, and
it never sees the weight. It matches UTF-8 characters; open it with `(?-u)` to have `.` and classes
match any single byte, as names in another encoding need.

The exit status is 1 if no line is kept.",
        memory: STREAMS,
        groups: &[
            Group {
                title: "Matching",
                flags: &[
                    REGEXP,
                    FILE,
                    EXTENDED,
                    FIXED,
                    IGNORE_CASE,
                    WHOLE,
                    INVERT,
                    MATCH_ALL,
                    LEAF,
                    ROOT,
                    STACK,
                ],
            },
            Group {
                title: "Output",
                flags: &[TRIM_CALLERS, TRIM_CALLEES, COUNT, QUIET, COLOR, LINE_BUFFERED],
            },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            ("Find the share of the time that is spent under malloc", "stack-grep -c malloc run.folded"),
            (
                "Draw one function and all that it calls",
                "stack-grep -x parse --trim-callers run.folded | stack-flame > parse.svg",
            ),
            (
                "Find the stacks where main calls parse directly",
                "stack-grep --stack -F 'main;parse' run.folded",
            ),
        ],
    },
    run,
};

#[derive(Clone)]
struct Grep {
    matcher: Matcher,
    invert: bool,
    trim_callers: bool,
    trim_callees: bool,
    /// False under `--count` and `--quiet`.
    prints: bool,
    colour: bool,
    /// Where the patterns match in the stack that is being printed.
    places: Vec<Range<usize>>,
}

impl Filter for Grep {
    #[inline]
    fn apply(&mut self, record: Record, out: &mut Vec<u8>) -> Result<bool> {
        let kept = self.matcher.matches(record.stack) != self.invert;
        if kept && self.prints {
            self.print(record, out);
        }
        Ok(kept)
    }

    fn skip(&self, text: &[u8]) -> usize {
        if self.invert { 0 } else { self.matcher.earliest(text) }
    }
}

impl Grep {
    fn print(&mut self, Record { stack, weights }: Record, out: &mut Vec<u8>) {
        if (self.trim_callers || self.trim_callees || self.colour) && !self.invert {
            self.matcher.places(stack, &mut self.places);
        }
        let frames = || self.places.iter().map(|place| frame_around(stack, place.clone()));
        let start = frames().next().filter(|_| self.trim_callers).map_or(0, |frame| frame.start);
        let last = self.places.iter().max_by_key(|place| place.end).filter(|_| self.trim_callees);
        let end = last.map_or(stack.len(), |place| frame_around(stack, place.clone()).end);
        if !self.colour {
            return folded::push_line(out, &stack[start..end], weights);
        }
        let line = out.len();
        let mut done = start;
        for place in &self.places {
            let place = place.start.clamp(done, end)..place.end.clamp(done, end);
            if !place.is_empty() {
                let plain = text::printable(&stack[done..place.start]);
                let matched = text::printable(&stack[place.clone()]);
                out.extend_from_slice(format!("{plain}\x1b[1;31m{matched}\x1b[0m").as_bytes());
                done = place.end;
            }
        }
        out.extend_from_slice(text::printable(&stack[done..end]).as_bytes());
        folded::push_weights(out, line, weights);
    }
}

fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let (patterns, operands) = patterns(context)?;
    let rules = rules(args)?;
    let matcher = Matcher::new(&patterns, rules)?;
    let files = context.files_among(operands)?;
    let pattern_files: Vec<PathBuf> = args.all(&FILE).map(PathBuf::from).collect();
    if pattern_files.iter().any(|file| file.as_os_str() == "-") {
        context.check_stdin_once(files.iter().chain(&pattern_files))?;
    }
    let quiet = args.has(&QUIET);
    let mut output = context.output()?;
    let mut loader = context.streaming_loader(&output)?;
    let grep = Grep {
        matcher,
        invert: args.has(&INVERT),
        trim_callers: args.has(&TRIM_CALLERS),
        trim_callees: args.has(&TRIM_CALLEES),
        prints: !quiet && !args.has(&COUNT),
        colour: context.use_colour(&mut output),
        places: Vec::new(),
    };
    loader.pace.live = quiet || loader.pace.live && grep.prints;
    if grep.prints {
        output.refuse_as_input(&files)?;
    }
    let mut lines = 0;
    let mut matched = Total::default();
    let mut total = Total::default();
    let mut writer = Writer::new(&mut output);
    loader.stream(
        (&files).into(),
        |_| grep.clone(),
        |heading, chunk| {
            lines += chunk.kept;
            matched += chunk.kept_weight;
            total += chunk.weight;
            writer.set_notes(&heading.notes);
            writer.put_lines(&heading.columns, &chunk.text, loader.pace.live)?;
            Ok(if quiet && lines > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        },
    )?;
    writer.finish()?;
    if args.has(&COUNT) && !quiet {
        let percent = 100.0 * matched.magnitude.share_of(total.magnitude);
        output.put(format!("{} {} {percent:.2}%\n", matched.net, total.net))?;
    }
    output.finish()?;
    if lines == 0 && !rules.joined && patterns.iter().any(|pattern| pattern.contains(&b';')) && !quiet {
        context.report.note("a pattern sees one frame at a time; use --stack to match across `;`");
    }
    Ok(if lines > 0 { Status::Success } else { Status::Negative })
}

fn rules(args: &Args) -> Result<Rules> {
    let rules = Rules {
        fixed: args.has(&FIXED),
        ignore_case: args.has(&IGNORE_CASE),
        whole: args.has(&WHOLE),
        all: args.has(&MATCH_ALL),
        root: args.has(&ROOT),
        leaf: args.has(&LEAF),
        joined: args.has(&STACK),
    };
    if rules.joined && (rules.root || rules.leaf) {
        return Err(Error::new("--stack excludes --root and --leaf").hint("anchor the pattern with ^ or $"));
    }
    Ok(rules)
}

/// The patterns, and the operands that are left to be files.
fn patterns(context: &Context) -> Result<(Vec<Vec<u8>>, &[OsString])> {
    let args = &context.args;
    if !args.has(&REGEXP) && !args.has(&FILE) {
        let (pattern, files) =
            args.operands.split_first().ok_or_else(|| context.usage_error("no pattern"))?;
        return Ok((vec![pattern.as_encoded_bytes().to_vec()], files));
    }
    let mut patterns: Vec<_> = args.all(&REGEXP).map(|pattern| pattern.as_encoded_bytes().to_vec()).collect();
    for path in args.all(&FILE) {
        patterns.extend(Input::open(Path::new(path), Pace::default(), &context.report)?.into_list()?);
    }
    Ok((patterns, &args.operands))
}
