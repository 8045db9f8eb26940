//! Reading the profiles of a file. Each has one sample type, which is a column.

use super::dictionary::{Dictionary, DictionaryMessage, StackTable};
use super::schema::{self, PROFILE_SAMPLES, ProfileMessage, SAMPLE_STACK, SAMPLE_TIMES, Schema};
use crate::error::Result;
use crate::import::pprof::protobuf::{Field, Protobuf};
use crate::import::support::{ENTRY, ExpansionLimit, Period, TimeOrder};
use crate::io::Input;
use crate::model::{
    Columns, Facts, Id, Interner, Label, LabelId, LabelValue, Merge, Run, Sample, SampleSink, Thread,
    ThreadId, Weight,
};
use crate::sys::hash::HashMap;

/// The numbers of the fields of `ProfilesData`.
const RESOURCE_PROFILES: u32 = 1;
const DICTIONARY: u32 = 2;

/// The numbers of the fields of `ResourceProfiles`, and of the messages in it.
const RESOURCE: u32 = 1;
const RESOURCE_ATTRIBUTES: u32 = 1;
const SCOPES: u32 = 2;
const SCOPE_PROFILES: u32 = 2;

/// The numbers of the fields of `Profile`.
const SAMPLE_TYPE: u32 = 1;
const TIME: u32 = 3;
const DURATION: u32 = 4;
const PERIOD_TYPE: u32 = 5;
const PERIOD: u32 = 6;

/// A profile, and the place of its resource in the file's list.
struct OtlpProfile<'a> {
    message: ProfileMessage<'a>,
    resource: usize,
}

/// All about a sample but its time and its value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct OtlpKey {
    column: u32,
    stack: u32,
    context: Option<u32>,
}

struct OtlpReader<'a> {
    schema: Schema,
    dictionary: &'a Dictionary<'a>,
    /// The attributes of each resource.
    resources: Vec<Vec<Label<'a>>>,
    stacks: StackTable<'a>,
    /// Each is the place of a resource, followed by the indices of a sample's attributes.
    context_keys: Interner<u64>,
    contexts: Vec<SampleContext>,
    samples: TimeOrder<OtlpKey, 1>,
    needs_context: bool,
    adds_up: bool,
    sink: &'a mut dyn SampleSink,
    expansion: ExpansionLimit,
    /// The current sample's key for `context_keys`, its values and its times.
    context_key: Vec<u64>,
    values: Vec<u64>,
    times: Vec<u64>,
}

/// `title` is what messages call the format.
pub fn read(mut input: Input, title: &'static str, sink: &mut dyn SampleSink) -> Result<()> {
    let bytes = input.read_whole(title)?;
    let mut expansion = ExpansionLimit::for_size(title, bytes.len());
    let file = Protobuf { bytes: &bytes, title: "the OpenTelemetry profile" };
    let mut resources = Vec::new();
    let mut profiles = Vec::new();
    let mut tables = None;
    file.each_field(|field| match field.number {
        RESOURCE_PROFILES => {
            resources.push(*field);
            expansion.spend(2 * ENTRY)?;
            field.each_numbered(SCOPES, |scope| {
                scope.each_numbered(SCOPE_PROFILES, |profile| {
                    let message = ProfileMessage::new(profile, schema::check_age)?;
                    profiles.push(OtlpProfile { message, resource: resources.len() - 1 });
                    expansion.spend(2 * size_of::<OtlpProfile>())
                })
            })
        }
        DICTIONARY if tables.replace(*field).is_some() => Err(field
            .corrupt("it has a second dictionary")
            .hint("profiles cannot be joined with cat; name each file, and they add up")),
        _ => Ok(()),
    })?;
    let tables = DictionaryMessage::new(&tables.ok_or_else(schema::too_old)?, |_| expansion.spend(ENTRY))?;
    let dictionary = Dictionary::read(&tables)?;
    let (columns, profile_columns) = columns(&profiles, &dictionary, &mut expansion)?;
    sink.begin(&columns)?;
    let attributes = resources.iter().map(|resource| resource_attributes(resource, &dictionary));
    let mut reader = OtlpReader {
        schema: Schema::of(profiles.iter().map(|profile| &profile.message), &dictionary)?,
        dictionary: &dictionary,
        resources: attributes.collect::<Result<_>>()?,
        stacks: dictionary.stacks(&tables, sink, &mut expansion)?,
        context_keys: Interner::default(),
        contexts: Vec::new(),
        samples: TimeOrder::new(sink.merge()),
        needs_context: sink.needs().has(CONTEXT_FACTS),
        adds_up: sink.merge() == Merge::All,
        sink,
        expansion,
        context_key: Vec::new(),
        values: Vec::new(),
        times: Vec::new(),
    };
    reader.sink.run(run(&profiles, &reader.resources)?);
    for (profile, column) in profiles.iter().zip(profile_columns) {
        if reader.sink.keeps_column(column.index()) || reader.sink.needs().has(Facts::TIME) {
            profile
                .message
                .each_numbered(PROFILE_SAMPLES, |sample| reader.add(sample, profile.resource, column))?;
        }
    }
    reader.report(columns.count())
}

/// A column for each distinct sample type, and the column of each profile.
fn columns(
    profiles: &[OtlpProfile],
    dictionary: &Dictionary,
    expansion: &mut ExpansionLimit,
) -> Result<(Columns, Vec<u32>)> {
    let mut types = Vec::new();
    let mut places = HashMap::default();
    let mut profile_columns = Vec::new();
    let mut periods = Vec::new();
    for OtlpProfile { message, .. } in profiles {
        let value_type = |number| -> Result<_> {
            let mut indices = [0; 2];
            message.each_numbered(number, |field| field.integers().map(|integers| indices = integers))?;
            Ok((
                dictionary.string(indices[0], &message.whole)?,
                dictionary.string(indices[1], &message.whole)?,
            ))
        };
        let (name, unit) = value_type(SAMPLE_TYPE)?;
        expansion.spend(name.len() + unit.len())?;
        let column = *places.entry((name, unit)).or_insert(types.len());
        if column == types.len() {
            // A column's name is copied several times over.
            expansion.spend((ENTRY + name.len() + unit.len()).saturating_mul(16))?;
            types.push((name, unit));
            let (_, period_unit) = value_type(PERIOD_TYPE)?;
            let weight = message.integer_at(PERIOD)?;
            periods.extend((period_unit == unit).then_some(Period { name, unit, weight }));
        }
        profile_columns.push(u32::from_index(column));
    }
    let mut columns = Columns::named(types).first_chosen();
    periods.into_iter().take(Period::MAX_COLUMNS).for_each(|period| period.apply(&mut columns));
    Ok((columns, profile_columns))
}

/// The time that all the profiles cover, and the command if they are of one process.
fn run(profiles: &[OtlpProfile], resources: &[Vec<Label>]) -> Result<Run> {
    let mut spans = Vec::new();
    for OtlpProfile { message, .. } in profiles {
        let starts = message.collect(TIME, |field| Ok(field.fixed_integers()?.last()))?;
        spans.extend(
            starts.into_iter().flatten().filter(|&start| start > 0).zip([message.integer_at(DURATION)?]),
        );
    }
    let started = spans.iter().map(|&(start, _)| start).min();
    let ended = spans.iter().map(|&(start, duration)| start.saturating_add(duration)).max();
    let attributes = if let [only] = resources { &only[..] } else { &[] };
    let command =
        attributes.iter().find(|label| label.key == b"process.command_line").map(|label| label.value.text());
    let wall = ended.zip(started).map(|(ended, started)| ended - started).filter(|&wall| wall > 0);
    Ok(Run { started, wall, ..Run::of_command(&command.unwrap_or_default()) })
}

fn resource_attributes<'a>(message: &Field<'a>, dictionary: &Dictionary<'a>) -> Result<Vec<Label<'a>>> {
    let mut attributes = Vec::new();
    message.each_numbered(RESOURCE, |resource| {
        resource.each_numbered(RESOURCE_ATTRIBUTES, |field| {
            dictionary.resource_attribute(field).map(|label| attributes.extend(label))
        })
    })?;
    Ok(attributes)
}

impl OtlpReader<'_> {
    fn add(&mut self, sample: &Field, resource: usize, column: u32) -> Result<()> {
        let mut stack = 0;
        self.values.clear();
        self.times.clear();
        self.context_key.clear();
        self.context_key.push(resource as u64);
        sample.each_field(|field| match field.number {
            SAMPLE_STACK => field.integer().map(|index| stack = index),
            SAMPLE_TIMES => field.fixed_integers().map(|times| self.times.extend(times)),
            number if number == self.schema.values => field.append_integers(&mut self.values),
            number if number == self.schema.attributes && self.needs_context => {
                field.append_integers(&mut self.context_key)
            }
            _ => Ok(()),
        })?;
        let known_stack = u32::try_from(stack).ok().filter(|stack| stack.index() < self.stacks.len());
        let stack = known_stack.ok_or_else(|| sample.dangling("stack", stack))?;
        let context = self.needs_context.then(|| self.context(sample, resource)).transpose()?;
        let key = OtlpKey { column, stack, context };
        // Without values, each time stands for 1.
        if self.values.is_empty() {
            self.values.resize(self.times.len(), 1);
        }
        let mut weights = self.values.iter().map(|value| Weight::signed(value.cast_signed()));
        if self.adds_up {
            let sum = weights.try_fold(Weight::ZERO, Weight::try_add)?;
            return self.samples.add_indexed(stack.index(), key, self.times.iter().min().copied(), [sum]);
        }
        let time = |at: usize| self.times.get(at).or(self.times.last()).copied();
        weights.enumerate().try_for_each(|(at, weight)| self.samples.add(key, time(at), [weight]))
    }

    /// The place in `contexts` of the current sample's context, which is declared if it is new.
    fn context(&mut self, sample: &Field, resource: usize) -> Result<u32> {
        let place = self.context_keys.intern(&self.context_key);
        if place.index() == self.contexts.len() {
            let mut attributes = self.resources[resource].clone();
            for &index in &self.context_key[1..] {
                attributes.extend(*sample.look_up(&self.dictionary.attributes, index, "attribute")?);
            }
            let texts: usize =
                attributes.iter().map(|label| 8 + label.key.len() + label.value.text().len()).sum();
            self.expansion.spend(ENTRY + texts)?;
            self.contexts.push(SampleContext::declare(attributes.into_iter(), self.sink));
        }
        Ok(place)
    }

    fn report(&mut self, column_count: usize) -> Result<()> {
        let mut weights = vec![Weight::ZERO; column_count];
        // A sink that uses times writes or sums up samples as they come, and so holds no stack twice.
        let holds_stacks = !self.sink.needs().has(Facts::TIME);
        self.samples.report_end(self.sink);
        let no_context = SampleContext::default();
        for batch in self.samples.take()?.chunks(64) {
            self.stacks.warm(batch.iter().map(|timed| timed.key.stack));
            for timed in batch {
                let stack = self.stacks.get(timed.key.stack, &mut self.expansion)?;
                self.expansion.spend(if holds_stacks { size_of_val(stack) } else { 0 })?;
                let &SampleContext { thread, cpu, ref labels } =
                    timed.key.context.map_or(&no_context, |place| &self.contexts[place.index()]);
                let column = timed.key.column.index();
                [weights[column]] = timed.weights;
                self.sink.sample(&Sample {
                    time: timed.time,
                    thread,
                    cpu,
                    labels,
                    ..Sample::new(stack, &weights)
                })?;
                weights[column] = Weight::ZERO;
            }
        }
        Ok(())
    }
}

/// The facts that attributes can tell.
pub const CONTEXT_FACTS: Facts = Facts::all_of(&[Facts::THREAD_AND_IDS, Facts::CPU, Facts::LABELS]);

/// What the attributes of a sample and of its resource say.
#[derive(Default)]
struct SampleContext {
    thread: Option<ThreadId>,
    cpu: Option<u32>,
    labels: Vec<LabelId>,
}

impl SampleContext {
    /// The keys are those of OpenTelemetry's semantic conventions. An attribute with any other is a label.
    fn declare<'a>(attributes: impl Iterator<Item = Label<'a>>, sink: &mut dyn SampleSink) -> Self {
        let mut context = Self::default();
        let mut thread = Thread::default();
        for attribute in attributes {
            match (attribute.key, attribute.value) {
                (b"thread.name", LabelValue::Text(name)) => thread.name = Some(name),
                (b"thread.id", LabelValue::Number { value, .. }) => thread.tid = Some(value),
                (b"process.pid", LabelValue::Number { value, .. }) => thread.pid = Some(value),
                (b"cpu.logical_number", LabelValue::Number { value, .. }) => {
                    context.cpu = value.try_into().ok()
                }
                _ => context.labels.extend(sink.label(attribute)),
            }
        }
        context.thread = (thread != Thread::default()).then(|| sink.thread(thread));
        context
    }
}
