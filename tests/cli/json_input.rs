//! json_input.
