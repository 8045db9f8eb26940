//! The two ways in: choosing the best source that the machine allows, and saying what a lesser one cannot see.

use std::io;
use std::time::Duration;

use bstr::ByteSlice;

use super::events::{CountedEvent, EventSampler, Sight};
use super::observation::ARCHITECTURE;
use super::plan::{CallGraph, MAX_STACK_COPY, PausePlan, RecordPlan, SamplerKind, Setting, Subject};
use super::processes::ProcessFiles;
use super::ptrace::{self, Cadence, PtraceSampler};
use super::replay::{RecordedMeasures, ThreadTimes, TickWeighing};
use super::schedule::{Pauses, Ticks};
use super::session::{Recorded, RecordingSession};
use super::target::HeldTarget;
use super::{advice, debugger, perf, procfs, runtimes};
use crate::error::{Error, Result};
use crate::import::Format;
use crate::model::{Facts, Nanoseconds, Run, SampleSink, Style, ThreadRoot, Unnamed};
use crate::sys::linux::process;

/// What [`record`] reports, described as an input is.
pub const RECORDING: Format = Format {
    title: "a recording",
    provides: Facts::ALL.without(Facts::CPU),
    states: &["running", "waiting"],
    style: Style { root: ThreadRoot::Underscored, unnamed: Unnamed::ModuleAndAddress },
    ..Format::TEXT
};

/// The same for [`pause`].
pub const PAUSES: Format = Format { style: Style { root: ThreadRoot::Name, ..RECORDING.style }, ..RECORDING };

/// How much of its stack a pause copies. Pauses are few, so they can afford more than a sample.
const PAUSE_STACK_COPY: usize = 1 << 20;

/// Where perf events stand in for pauses, there are about this many samples for each pause.
const SAMPLES_PER_PAUSE: f64 = 50.0;

/// Samples `subject` at a steady rate, and reports the run and the samples to `sink`.
pub fn record(
    subject: Subject,
    plan: &RecordPlan,
    setting: Setting,
    sink: &mut dyn SampleSink,
) -> Result<Run> {
    Ok(record_keeping(Facts::NONE, subject, plan, setting, sink)?.0)
}

/// Like [`record`] under [`RecordPlan::wall`], and also tells how each thread has spent its life.
pub fn record_timed(
    subject: Subject,
    plan: &RecordPlan,
    setting: Setting,
    sink: &mut dyn SampleSink,
) -> Result<(Run, Vec<ThreadTimes>)> {
    record_keeping(Facts::THREAD_AND_IDS, subject, plan, setting, sink)
}

/// Keeps `facts` besides those that the sink needs.
fn record_keeping(
    facts: Facts,
    subject: Subject,
    plan: &RecordPlan,
    setting: Setting,
    sink: &mut dyn SampleSink,
) -> Result<(Run, Vec<ThreadTimes>)> {
    if plan.sampler == Some(SamplerKind::Ptrace) && !plan.events.is_empty() {
        return Err(Error::new("ptrace samples only time, so it does not go with -e"));
    }
    let advise = |advice: Option<String>| {
        if let Some(advice) = advice.filter(|_| plan.advises) {
            setting.report.note(advice);
        }
    };
    let own_events = CountedEvent::parse_all(&plan.events);
    let is_ours = ARCHITECTURE.is_some() && !matches!(plan.call_graph, CallGraph::OfPerf(_));
    let Some(mut events) = own_events.filter(|_| is_ours) else {
        if plan.wall {
            return Err(Error::new("--wall needs our own sampler, and this recording needs perf"));
        }
        let run = perf::record(subject, plan, setting, sink)?;
        advise(advice::on_time_off_cpu(&run, 0));
        return Ok((run, Vec::new()));
    };
    let plan = &RecordPlan { frequency: allowed_frequency(plan.frequency, setting), ..plan.clone() };
    let measures = match &events[..] {
        [] if plan.wall => RecordedMeasures::Wall(plan.period()),
        [] => RecordedMeasures::Cpu("cpu".to_owned(), plan.period()),
        [clock] if clock.is_clock() => RecordedMeasures::Cpu(events.remove(0).name, plan.period()),
        _ => RecordedMeasures::Events(events.iter().map(|event| event.name.clone()).collect()),
    };
    let event_ids = measures.declare(sink)?;
    let (target, removes_maps) = hold(subject, plan.perf_maps)?;
    let mut session = RecordingSession {
        setting,
        duration: plan.duration,
        measures,
        weighing: TickWeighing::TimeSinceLast,
        needs: sink.needs() | facts,
        inlined: plan.call_graph != CallGraph::FramePointers,
        sees_kernel: false,
    };
    let attached = (plan.sampler != Some(SamplerKind::Ptrace))
        .then(|| attach_events(&target, plan, &events, removes_maps));
    let mut recorded = match attached {
        Some(Ok((sampler, sight))) => with_events(&mut session, target, sampler, sight, &events, sink)?,
        Some(Err(error)) if !events.is_empty() || plan.sampler.is_some() => {
            return Err(events_refused(error));
        }
        refusal => {
            let refusal = refusal.and_then(Result::err).map(events_refused);
            if let Some(error) = ptrace::refusal(&target) {
                refusal.inspect(|refusal| setting.report.note(refusal.brief()));
                return Err(error);
            }
            if let Some(refusal) = refusal {
                setting.report.note(format!(
                    "{}, so ptrace is used, which sees neither the kernel's functions nor all of the shortest threads",
                    refusal.brief()
                ));
            }
            let cadence =
                Cadence::Steady { period: plan.period(), ticks: Ticks::new(), weighs_waits: plan.wall };
            let copy_limit =
                if let CallGraph::Dwarf(Some(len)) = plan.call_graph { len } else { MAX_STACK_COPY };
            with_ptrace(&session, target, cadence, copy_limit, removes_maps, sink)?.0
        }
    };
    if events.is_empty() {
        add_missing_time(&mut recorded, plan);
    }
    if recorded.samples.is_empty() {
        return Err(if events.is_empty() {
            Error::new("no thread ran during the recording").hint("--wall shows where it waits")
        } else {
            Error::new("no sample was taken").hint("record for longer, or with a higher -F")
        });
    }
    advise(advice::on_unsampled_time(recorded.samples.unsampled_cpu_time(), recorded.samples.cpu_time()));
    if !plan.wall {
        advise(advice::on_time_off_cpu(&recorded.run, recorded.counts.queued));
    }
    sink.run(recorded.run.clone());
    let threads = recorded.samples.thread_times();
    recorded.samples.report(&session.measures, &event_ids, &recorded.names, sink)?;
    Ok((recorded.run, threads))
}

/// Takes the stacks of all threads of `subject` at random moments, and reports the run and the samples to `sink`.
/// If a debugger fails after some pauses, its error comes back with the run, so that the caller can write the
/// samples first.
pub fn pause(
    subject: Subject,
    plan: &PausePlan,
    setting: Setting,
    sink: &mut dyn SampleSink,
) -> Result<(Run, Option<Error>)> {
    if plan.debugger.is_some() || ARCHITECTURE.is_none() {
        return debugger::pause(subject, plan, setting, sink);
    }
    RecordedMeasures::Pauses.declare(sink)?;
    let (target, removes_maps) = hold(subject, plan.perf_maps)?;
    let name = target.name.clone();
    let mut session = RecordingSession {
        setting,
        duration: None,
        measures: RecordedMeasures::Pauses,
        weighing: TickWeighing::TimeSinceLast,
        needs: sink.needs(),
        inlined: true,
        sees_kernel: false,
    };
    // Stopping a thread gives its very stack at the moment, so here ptrace is the better source.
    let (recorded, pauses) = match ptrace::refusal(&target) {
        None => {
            let cadence = Cadence::Pauses(Pauses::new(plan));
            let (recorded, cadence) =
                with_ptrace(&session, target, cadence, PAUSE_STACK_COPY, removes_maps, sink)?;
            let Cadence::Pauses(pauses) = cadence else { unreachable!("a sampler keeps its cadence") };
            (recorded, pauses)
        }
        Some(refusal) => {
            let frequency = SAMPLES_PER_PAUSE * f64::from(plan.samples) / plan.duration.as_secs_f64();
            let mut steady = RecordPlan { wall: true, ..RecordPlan::default() };
            steady.frequency = (frequency as u32).clamp(1, steady.frequency);
            let Ok((sampler, sight)) = attach_events(&target, &steady, &[], removes_maps) else {
                return Err(refusal);
            };
            setting.report.note("ptrace is refused, so each pause is the nearest sample of perf events");
            session.duration = Some(plan.duration.max(Duration::from_millis(10)));
            session.measures = RecordedMeasures::Wall(steady.period());
            session.needs |= Facts::ORDER;
            let mut pauses = Pauses::new(plan);
            let mut recorded = with_events(&mut session, target, sampler, sight, &[], sink)?;
            let end = recorded.start + recorded.run.wall.unwrap_or(0);
            let moments = Vec::from_iter(std::iter::from_fn(|| {
                Some(pauses.take_at(pauses.due().filter(|&due| recorded.was_cut || due < end)?))
            }));
            recorded.samples.pick_moments(&moments);
            (recorded, pauses)
        }
    };
    let why = if setting.interrupt.has_come() { "interrupted".to_owned() } else { format!("{name} exited") };
    if recorded.samples.is_empty() {
        let error = Error::new(format!("{why} before the first sample"));
        return Err(error.hint("give a --duration that is no longer than it runs"));
    }
    if pauses.due().is_some() {
        setting.report.note(format!("took {}: {why}", pauses.progress()));
    }
    sink.run(recorded.run.clone());
    recorded.samples.report(&RecordedMeasures::Pauses, &[], &recorded.names, sink)?;
    Ok((recorded.run, None))
}

/// Beyond its limit the kernel drops samples without a word, or refuses the event.
fn allowed_frequency(wanted: u32, setting: Setting) -> u32 {
    let limit =
        procfs::kernel_setting("perf_event_max_sample_rate").and_then(|limit| u32::try_from(limit).ok());
    let Some(limit) = limit.filter(|limit| (1..wanted).contains(limit)) else { return wanted };
    setting.report.note(format!("kernel.perf_event_max_sample_rate allows only {limit} samples a second"));
    limit
}

/// Also says whether the perf maps that will appear are ours to remove.
fn hold(mut subject: Subject, perf_maps: bool) -> Result<(HeldTarget, bool)> {
    let mut removes_maps = false;
    if let Subject::Command(command) = &mut subject {
        // Under Yama, a process that has lost its parent is no longer ours to trace.
        process::allow_our_debuggers(command);
        removes_maps = perf_maps && runtimes::switch_on_maps(command);
    }
    Ok((HeldTarget::new(subject)?, removes_maps))
}

fn attach_events(
    target: &HeldTarget,
    plan: &RecordPlan,
    events: &[CountedEvent],
    removes_maps: bool,
) -> io::Result<(EventSampler, Sight)> {
    let attach = |sight| {
        Ok((EventSampler::attach(target, plan, events, sight, ProcessFiles::new(removes_maps))?, sight))
    };
    attach(Sight::WithKernel).or_else(|error: io::Error| match error.kind() {
        io::ErrorKind::PermissionDenied => attach(Sight::UserOnly),
        _ => Err(error),
    })
}

fn events_refused(error: io::Error) -> Error {
    match (error.raw_os_error(), procfs::kernel_setting("perf_event_paranoid")) {
        (Some(libc::ENOENT | libc::EOPNOTSUPP | libc::ENODEV), _) => {
            Error::new("the event is not supported on this machine")
                .hint("leave out -e to sample time, which needs no hardware counters")
        }
        (Some(libc::EACCES | libc::EPERM), Some(level @ 3..)) => {
            Error::new(format!("perf events are refused (kernel.perf_event_paranoid is {level})"))
                .hint("run `sudo sysctl kernel.perf_event_paranoid=2`, or use sudo")
        }
        _ => Error::new(format!("perf events are refused ({})", Error::from(error).brief()))
            .hint("use sudo for another user's process; a container needs the capability PERFMON"),
    }
}

fn with_events(
    session: &mut RecordingSession,
    target: HeldTarget,
    mut sampler: EventSampler,
    sight: Sight,
    events: &[CountedEvent],
    sink: &mut dyn SampleSink,
) -> Result<Recorded> {
    let report = session.setting.report;
    let pid = target.pids[0];
    session.sees_kernel = sight == Sight::WithKernel;
    if sight == Sight::UserOnly {
        session.weighing = TickWeighing::Period;
        let cure = "sudo or kernel.perf_event_paranoid=1";
        if events.is_empty() {
            report.note(format!(
                "time in the kernel is one frame, [kernel]; {cure} shows its functions and callers"
            ));
        } else if !events.iter().all(CountedEvent::is_of_user_code) {
            report.note(format!("events in the kernel are not counted; {cure} shows them"));
        }
    }
    let recorded = session.run(target, &mut sampler, sink)?;
    if sampler.refused_threads > 0 {
        report.note(format!(
            "{} of the descendants' threads are another user's, and are left out",
            sampler.refused_threads
        ));
    }
    if sampler.lacks_waits() {
        report.note(format!("we may not see where some threads wait; {}", ptrace::remedy(pid)));
    }
    Ok(recorded)
}

/// Also gives the cadence back.
fn with_ptrace(
    session: &RecordingSession,
    target: HeldTarget,
    cadence: Cadence,
    copy_limit: usize,
    removes_maps: bool,
    sink: &mut dyn SampleSink,
) -> Result<(Recorded, Cadence)> {
    let mut sampler = PtraceSampler::new(&target, cadence, copy_limit, ProcessFiles::new(removes_maps));
    let recorded = session.run(target, &mut sampler, sink)?;
    for program in &sampler.stripped_programs {
        let program = program.as_bstr();
        session
            .setting
            .report
            .note(format!("`{program}` began during a sample; if it is setuid, it ran unprivileged"));
    }
    Ok((recorded, sampler.cadence))
}

/// The kernel knows the CPU time of a command and of all that it waited for. If no thread of ours has some of
/// that, as for a setuid program or for processes that ptrace missed, it is kept as `[unsampled]`.
fn add_missing_time(recorded: &mut Recorded, plan: &RecordPlan) {
    /// The kernel counts up to this much around each switch as CPU time, where we count it as part of the wait.
    const SWITCH_TIME: Nanoseconds = 3000;
    let period = plan.period();
    let Run { user: Some(user), system: Some(system), .. } = recorded.run else { return };
    let sampled = recorded.samples.cpu_time();
    if sampled > 2 * (user + system) + 5 * period {
        // Most was spent by processes that nobody waited for, so the kernel's figures are not those of the run.
        (recorded.run.user, recorded.run.system) = (None, None);
    }
    let in_waits = if plan.wall { recorded.counts.switches * SWITCH_TIME } else { 0 };
    let missing = (user + system).saturating_sub(sampled + in_waits);
    // A little is spent before the first instruction and after the last.
    let is_notable = missing > (5 * period).max((user + system) / 50) || recorded.samples.is_empty();
    // Without a status, the figures are from coarse clocks.
    if is_notable && recorded.run.status.is_some() {
        recorded.samples.add_unsampled(recorded.start, missing, period);
    }
}
