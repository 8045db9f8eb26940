//! What the importers of several families share.

mod batch;
mod caches;
pub mod call_graph;
mod dump;
mod dump_reader;
mod expansion_limit;
mod forest;
mod frame_text;
mod id_table;
mod indented_tree;
pub mod json;
mod log_contents;
mod log_lines;
mod repeated_lines;
mod runs;
mod sampling;
mod self_time;
mod time_order;
mod words;

pub use batch::{StackBatch, Translator};
pub use caches::{FrameCache, Memo, ThreadCache, cached};
pub use dump::{DUMP, Dump, DumpDialect};
pub use dump_reader::{DumpReader, read_dumps};
pub use expansion_limit::{ENTRY, ExpansionLimit, USUAL_DEPTH};
pub use forest::{Cycle, Forest, ForestSamples, NodeId, TableRow};
pub use frame_text::{
    bare_function, base_name, frame_at, parse_source, parse_source_and_column, with_place_in_name,
    without_arguments,
};
pub use id_table::IdTable;
pub use indented_tree::{Figures, IndentedTree, TreeRow};
pub use log_contents::{DumpKind, LogContents};
pub use log_lines::{LogLines, Message, is_mostly_dated};
pub use repeated_lines::RepeatedLines;
pub use runs::{JoinedRuns, parse_date};
pub use sampling::{Period, unsample};
pub use self_time::SelfTime;
pub use time_order::{NANOSECONDS_PER_MICROSECOND, NANOSECONDS_PER_SECOND, TimeOrder, Timed, nanoseconds};
pub use words::{
    check_blanks, first_word, leading_number, no_break_spaces, numbered, parse_address, split_last,
    starts_with_any,
};
