//! JSON text: a streaming tokenizer, and the pieces that writers build their output from.

mod escapes;
mod plain_number;
mod reader;
mod window;
mod write;

pub use escapes::{restore_marked_bytes, restore_name};
pub use reader::JsonReader;
pub(crate) use reader::read_object;
pub use window::Limit;
pub use write::{
    ArrayWriter, Members, is_plain, push_array, push_integer, push_object, push_string, write_array,
};
