//! Folded text: the only code that knows its syntax.

mod guess;
mod line;
mod reader;
mod shape;
mod writer;

pub use line::{
    ANONYMOUS, Record, UNKNOWN, frames, is_fit_name, is_record, is_skipped, push_line, push_name,
    push_weights,
};
pub use reader::Reader;
pub use shape::Shape;
pub use writer::Writer;
