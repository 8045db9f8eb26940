//! Folded text: the only code that knows its syntax.

mod brackets;
mod frame_name;
mod guess;
mod known_stacks;
mod line;
mod notes;
mod profile;
mod reader;
mod shape;
pub mod spaced;
mod spelling;
mod thread_frames;
mod writer;

pub use brackets::{BRACKETS, ends_in_operator, is_word_byte, outside_brackets, split_closing_group};
pub use frame_name::{
    Located, NO_FRAME, PREEMPTED, TRUNCATED, mark, parse_frame, push_source, split_mark, split_number,
    split_offset, with_source,
};
pub use known_stacks::KnownStacks;
pub use line::{
    ANONYMOUS, Record, UNKNOWN, breaks_line, fit_name, frames, is_meant_as_record, is_record, is_skipped,
    push_line, push_name, push_sparse_weights, push_weights,
};
pub use notes::{notes, read_notes};
pub use profile::{push_stack, push_stack_under, warm_stacks, write_rows};
pub use reader::Reader;

pub use shape::Shape;
pub use spelling::Spelling;
pub use thread_frames::thread_of_stack;
pub use writer::Writer;
