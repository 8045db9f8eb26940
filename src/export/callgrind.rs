//! The callgrind format: each function's own cost, and what each of its calls costs.

use std::io::Write;

use super::format::{OutputFormat, Takes};
use super::frame_texts::FunctionLine;
use super::integer_weights::{IntegerWeights, WeightLimit};
use crate::collect::{OtherColumns, Wanted};
use crate::error::Result;
use crate::folded;
use crate::model::{Facts, FrameId, Id, Interner, NameId, Profile, Row, id_type};
use crate::sys::hash::{HashMap, HashSet};

pub const FORMAT: OutputFormat = OutputFormat {
    name: "callgrind",
    about: "callgrind, for KCachegrind",
    file_names: &["*.callgrind", "callgrind.out*"],
    wanted: Wanted { others: OtherColumns::All, facts: Facts::FUNCTION, ..Wanted::ONE },
    takes: Takes::Profile(|profile, options, out| {
        write(&profile, &IntegerWeights::new(&profile, options, &LIMIT)?, out)
    }),
    ..OutputFormat::TEXT
};

const LIMIT: WeightLimit =
    WeightLimit { format: "callgrind", total: u64::MAX, spelled: "2^64 - 1", is_signed: false };

const BUFFER: usize = 64 << 10;

/// What valgrind calls an unknown file.
const NO_FILE: &[u8] = b"???";

id_type! {
    /// A function, told apart by its name and its source file.
    struct FunctionId;
}

/// A line of a function.
#[derive(Clone, Copy)]
struct FunctionPlace {
    function: FunctionId,
    line: i64,
}

/// A cost line: a place's own cost, or that of its calls to one function.
struct CostLine {
    place: FunctionPlace,
    callee: Option<FunctionId>,
    /// The number of this pair of caller and callee, which the sites on all lines of the caller share.
    pair: usize,
}

#[derive(Default)]
struct CostGraph {
    names: Interner<u8, NameId>,
    files: Interner<u8, NameId>,
    /// Each is `[name, file]`.
    functions: Interner<NameId, FunctionId>,
    sites: Vec<CostLine>,
    /// Site after site, the cost in each column.
    costs: Vec<i128>,
}

fn write(profile: &Profile, weights: &IntegerWeights, mut out: impl Write) -> Result<()> {
    let graph = CostGraph::new(profile, weights);
    // Readers show the first event unless told otherwise.
    let chosen = weights.columns.chosen;
    let width = weights.columns.count();
    let order: Vec<usize> = [chosen].into_iter().chain((0..width).filter(|&at| at != chosen)).collect();
    let mut printer = CallgrindPrinter {
        graph: &graph,
        order: &order,
        text: Vec::new(),
        named_files: vec![false; graph.files.len()],
        named_functions: vec![false; graph.names.len()],
    };
    printer.push_header(weights);
    let mut sites: Vec<usize> = (0..graph.sites.len()).collect();
    sites.sort_by_key(|&at| (graph.sites[at].place.function, graph.sites[at].callee.is_some()));
    let mut current = None;
    for at in sites {
        let site = &graph.sites[at];
        if current.replace(site.place.function) != Some(site.place.function) {
            printer.push_function("\nfl", "fn", site.place.function);
        }
        printer.push_site(site, &graph.costs[at * width..][..width]);
        if printer.text.len() >= BUFFER {
            out.write_all(&printer.text)?;
            printer.text.clear();
        }
    }
    printer.push_costs(b"\ntotals:", &weights.totals);
    Ok(out.write_all(&printer.text)?)
}

impl CostGraph {
    fn new(profile: &Profile, weights: &IntegerWeights) -> Self {
        let mut graph = Self::default();
        let catalog = &profile.catalog;
        // The weight of the empty stack goes to one more frame, after the profile's own.
        let nameless = FrameId::from_index(catalog.frame_count());
        let lines = catalog.frames().map(|frame| FunctionLine::of(catalog, frame));
        let lines = lines.chain([FunctionLine::named(folded::NO_FRAME)]);
        let places: Vec<FunctionPlace> = lines.map(|line| graph.place(&line)).collect();
        let mut site_ids = HashMap::<(FrameId, Option<FunctionId>), usize>::default();
        let mut pairs = HashMap::default();
        // For each pair, the latest row that was counted.
        let mut last_rows: Vec<Option<Row>> = Vec::new();
        for row in profile.rows() {
            let stack = profile.stacks.frames(row);
            let values = weights.row(row);
            let calls = stack.windows(2).map(|call| (call[0], Some(places[call[1].index()].function)));
            for (frame, callee) in calls.chain([(stack.last().copied().unwrap_or(nameless), None)]) {
                let site = *site_ids.entry((frame, callee)).or_insert_with(|| {
                    let place = places[frame.index()];
                    let next_pair = pairs.len();
                    let pair = *pairs.entry((place.function, callee)).or_insert(next_pair);
                    last_rows.resize(pairs.len(), None);
                    graph.costs.resize(graph.costs.len() + values.len(), 0);
                    graph.sites.push(CostLine { place, callee, pair });
                    graph.sites.len() - 1
                });
                // A recursive call counts once in a stack, so no cost exceeds the total.
                if last_rows[graph.sites[site].pair].replace(row) != Some(row) {
                    let costs = &mut graph.costs[site * values.len()..];
                    costs.iter_mut().zip(values).for_each(|(cost, value)| *cost += value);
                }
            }
        }
        graph
    }

    fn place(&mut self, source: &FunctionLine) -> FunctionPlace {
        let name = self.names.intern(&folded::fit_name(source.function));
        let file =
            self.files.intern(&folded::fit_name(if source.file.is_empty() { NO_FILE } else { source.file }));
        FunctionPlace { function: self.functions.intern(&[name, file]), line: source.line }
    }
}

struct CallgrindPrinter<'a> {
    graph: &'a CostGraph,
    /// The columns, in the order written.
    order: &'a [usize],
    text: Vec<u8>,
    /// By id, whether the name has been written out. After that the id alone stands for it.
    named_files: Vec<bool>,
    named_functions: Vec<bool>,
}

impl CallgrindPrinter<'_> {
    fn push_header(&mut self, weights: &IntegerWeights) {
        let mut header = format!("# callgrind format\nversion: 1\ncreator: {}\n", env!("CARGO_PKG_NAME"));
        header.extend(weights.remark().map(|remark| format!("desc: Scale: {remark}\n")));
        header += "positions: line\n";
        let mut events = "events:".to_owned();
        let mut taken = HashSet::default();
        for &column in self.order {
            let (name, unit) = weights.name_and_unit(column);
            let mut event = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
            while !taken.insert(event.clone()) {
                event += &format!("_{column}");
            }
            header += &format!("event: {event} : {name} ({unit})\n");
            events += &format!(" {event}");
        }
        self.text.extend_from_slice((header + &events).as_bytes());
        self.push_costs(b"\nsummary:", &weights.totals);
    }

    fn push_function(&mut self, file_key: &str, name_key: &str, function: FunctionId) {
        let graph = self.graph;
        let &[name, file] = graph.functions.get(function) else { unreachable!("a function has two ids") };
        push_name(&mut self.text, file_key, file, &graph.files, &mut self.named_files);
        push_name(&mut self.text, name_key, name, &graph.names, &mut self.named_functions);
    }

    fn push_site(&mut self, site: &CostLine, costs: &[i128]) {
        if let Some(callee) = site.callee {
            self.push_function("cfi", "cfn", callee);
            // The count is unknown. With `calls=0`, callgrind_annotate would add the cost to the caller's own.
            self.text.extend_from_slice(b"calls=1 0\n");
        }
        self.push_costs(itoa::Buffer::new().format(site.place.line).as_bytes(), costs);
    }

    fn push_costs(&mut self, opening: &[u8], costs: &[i128]) {
        self.text.extend_from_slice(opening);
        for &column in self.order {
            self.text.push(b' ');
            self.text.extend_from_slice(itoa::Buffer::new().format(costs[column]).as_bytes());
        }
        self.text.push(b'\n');
    }
}

/// Appends `key=(id) name`, or `key=(id)` from then on. The id also protects a name such as `(1) x`.
fn push_name(text: &mut Vec<u8>, key: &str, id: NameId, names: &Interner<u8, NameId>, named: &mut [bool]) {
    for part in [key, "=(", itoa::Buffer::new().format(id.index() + 1), ")"] {
        text.extend_from_slice(part.as_bytes());
    }
    if !std::mem::replace(&mut named[id.index()], true) {
        text.push(b' ');
        text.extend_from_slice(names.get(id));
    }
    text.push(b'\n');
}
