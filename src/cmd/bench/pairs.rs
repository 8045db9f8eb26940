//! Recording the two commands, one after the other or at once.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{io, panic, thread};

use signal_hook::low_level::signal_name;

use super::{CALL_GRAPH, FREQUENCY, SHOW_OUTPUT, TOGETHER};
use crate::analysis::compare::sequential::{TimedRun, Times};
use crate::analysis::compare::{self, BySide, Settings, Side};
use crate::analysis::grouping::Grouping;
use crate::cmd::{Context, record_plan, tables};
use crate::collect::{OtherColumns, Wanted};
use crate::error::{Error, Result};
use crate::folded;
use crate::io::Report;
use crate::load::{Feed, LiveFeed, Loader};
use crate::model::{Facts, Id, Nanoseconds, Profile, Run, SampleSink};
use crate::record::{self, CallGraph, Interrupt, RECORDING, RecordPlan, Setting, Subject, ThreadTimes};
use crate::sys::hash::{self, HashSet};
use crate::sys::linux::process;
use crate::sys::text;

/// Four times the recorder's own, since sampling error is most of a function's noise under `--together`.
const USUAL_FREQUENCY: u32 = 3989;
/// Half of the recorder's own, since the kernel's buffers fill sooner at that rate.
const USUAL_STACK_COPY: usize = 32 << 10;
/// What the threads of `/bin/sh` are called.
const SHELL_NAME: &[u8] = b"sh";

pub struct PairRecorder<'a> {
    pub commands: BySide<&'a OsStr>,
    pub is_together: bool,
    settings: &'a Settings,
    shows_output: bool,
    plan: RecordPlan,
    loader: Loader,
    wanted: Wanted,
    interrupt: Interrupt,
    report: &'a Report,
    /// The advice that ends each of the recorder's notes so far. The figures before it vary from run to run.
    said: HashSet<String>,
}

impl<'a> PairRecorder<'a> {
    /// A run that takes longer than `longest_run` is an error.
    pub fn new(
        context: &'a Context,
        settings: &'a Settings,
        grouping: Grouping,
        longest_run: Option<Duration>,
    ) -> Result<Self> {
        let args = &context.args;
        let [before, after] = &args.operands[..] else {
            return Err(context.usage_error("give two commands, each in quotes if it has arguments"));
        };
        let mut plan = RecordPlan { duration: longest_run, wall: true, ..record_plan::plan(context)? };
        if !args.has(&FREQUENCY) {
            plan.frequency = USUAL_FREQUENCY;
        }
        if !args.has(&CALL_GRAPH) {
            plan.call_graph = CallGraph::Dwarf(Some(USUAL_STACK_COPY));
        }
        let mut loader = context.loader()?;
        loader.report = Report::keeping();
        let wanted = tables::wanted_for(&loader, grouping);
        let facts = compare::FACTS_IF_STORED | Facts::KIND | Facts::MODULE;
        let facts = wanted.facts | facts.when(grouping == Grouping::Function);
        Ok(Self {
            commands: BySide { before, after },
            is_together: args.has(&TOGETHER),
            settings,
            shows_output: args.has(&SHOW_OUTPUT),
            plan,
            loader,
            wanted: Wanted { others: OtherColumns::All, facts, ..wanted },
            interrupt: Interrupt::catch()?,
            report: &context.report,
            said: HashSet::default(),
        })
    }

    /// Runs each command alone. They are recorded, so that their symbols are loaded before it counts.
    pub fn warm_up(&mut self) -> Result<Option<BySide<TimedRun>>> {
        self.finish(Side::BOTH, Side::BOTH.map(|side| self.record(side, None)))
    }

    /// `None` if the user has interrupted it.
    pub fn pair(&mut self) -> Result<Option<BySide<TimedRun>>> {
        let mut order = Side::BOTH;
        order.rotate_left((hash::random_number() % 2) as usize);
        if !self.is_together {
            return self.finish(order, order.map(|side| self.record(side, None)));
        }
        // The scheduler has put us on a CPU that we may use, and that had room.
        let cpu = Some(process::current_cpu()?);
        let this = &*self;
        let runs = thread::scope(|scope| {
            let threads = order.map(|side| scope.spawn(move || this.record(side, cpu)));
            threads.map(|thread| thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
        });
        self.finish(order, runs)
    }

    /// Sorts the runs by side, and passes on each of the recorder's notes the first time that it comes.
    fn finish(&mut self, order: [Side; 2], runs: [Result<TimedRun>; 2]) -> Result<Option<BySide<TimedRun>>> {
        if self.interrupt.has_come() {
            return Ok(None);
        }
        let [first, second] = runs;
        let (before, after) = if order == Side::BOTH { (first?, second?) } else { (second?, first?) };
        for note in self.loader.report.take_notes() {
            let advice = note.rsplit(';').next().unwrap_or_default();
            if self.said.insert(advice.replace(|c: char| c.is_ascii_digit(), "")) {
                self.report.note(note);
            }
        }
        Ok(Some(BySide { before, after }))
    }

    fn command(&self, side: Side, cpu: Option<usize>) -> Command {
        let output = || if self.shows_output { io::stderr().into() } else { Stdio::null() };
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(self.commands[side]).stdin(Stdio::null()).stdout(output()).stderr(output());
        cpu.inspect(|&cpu| process::pin(&mut command, cpu));
        command
    }

    fn record(&self, side: Side, cpu: Option<usize>) -> Result<TimedRun> {
        if self.interrupt.has_come() {
            return Err(Error::new("interrupted"));
        }
        let Self { loader, interrupt, .. } = self;
        let setting = Setting { options: &loader.options, report: &loader.report, interrupt };
        let mut threads = Vec::new();
        let sample = &mut |sink: &mut dyn SampleSink| {
            let subject = Subject::Command(Box::new(self.command(side, cpu)));
            let run;
            (run, threads) = record::record_timed(subject, &self.plan, setting, sink)?;
            self.check(side, &run)
        };
        let feed = Feed::Live(LiveFeed { name: "the recording", format: &RECORDING, sample });
        let mut profile = loader.load(feed, self.wanted)?;
        let mut columns = profile.columns().clone();
        columns.chosen = columns.find("cpu")?;
        profile.rename_columns(columns);
        let wall = profile.run.wall.unwrap_or(0).max(1);
        let busy: u64 = threads.iter().map(|thread| thread.busy).sum();
        let mut times = Times {
            cpu: profile.total(profile.columns().chosen).to_f64(),
            waiting: waiting(&mut threads).min(wall.saturating_sub(busy)) as f64,
            busy_threads: busy as f64 / wall as f64,
            is_partial: false,
        };
        leave_out_ignored(&mut times, &profile, self.settings)?;
        Ok(TimedRun { times, profile })
    }

    /// Refuses a run that failed or was cut short.
    fn check(&self, side: Side, run: &Run) -> Result<()> {
        let command = text::excerpt(self.commands[side].as_encoded_bytes());
        let was_cut = self.plan.duration.is_some_and(|limit| run.wall >= Some(limit.as_nanos() as u64));
        let status = match run.status {
            None if was_cut => {
                let error = Error::new(format!("one run of {command} took longer than --max-time"));
                return Err(error.hint("give a longer --max-time, or --runs"));
            }
            None | Some(0) => return Ok(()),
            Some(status) => status,
        };
        let meaning = match status.checked_sub(128).and_then(|signal| signal_name(signal as i32)) {
            Some(signal) => format!(", which stands for the signal {signal}"),
            None if status == 127 => ", which stands for a program that was not found".to_owned(),
            None => String::new(),
        };
        let error = Error::new(format!("{command} failed with status {status}{meaning}"));
        Err(if self.shows_output { error } else { error.hint("--show-output shows what it printed") })
    }
}

/// For how long the processes had no thread that ran or queued. Adding up the waits of all threads would count each
/// idle one, so this is what is left of a process's longest thread once all have been busy. That is exact while one
/// works at a time, and else too little. A shell only waits for others, and late on a busy machine, so it is left out.
fn waiting(threads: &mut Vec<ThreadTimes>) -> Nanoseconds {
    threads.retain(|thread| thread.name != SHELL_NAME);
    threads.sort_by_key(|thread| thread.pid);
    let of_process = |threads: &[ThreadTimes]| {
        let longest = threads.iter().map(|thread| thread.busy + thread.blocked).max().unwrap_or(0);
        longest.saturating_sub(threads.iter().map(|thread| thread.busy).sum())
    };
    threads.chunk_by(|a, b| a.pid == b.pid).map(of_process).sum()
}

fn leave_out_ignored(times: &mut Times, profile: &Profile, settings: &Settings) -> Result<()> {
    let catalog = &profile.catalog;
    let is_ignored = Vec::from_iter(catalog.frames().map(|it| settings.ignores(catalog.function_name(it))));
    let columns = [profile.columns().chosen, profile.columns().find("wall")?];
    for (stack, weights) in profile.stacks.iter() {
        if stack.iter().any(|frame| is_ignored[frame.index()]) {
            let [cpu, wall] = columns.map(|column| weights[column].to_f64());
            let is_queued = stack.last().is_some_and(|&leaf| catalog.name(leaf) == folded::PREEMPTED);
            times.cpu -= cpu;
            times.waiting = (times.waiting - if is_queued { 0.0 } else { wall - cpu }).max(0.0);
            times.is_partial = true;
        }
    }
    Ok(())
}
