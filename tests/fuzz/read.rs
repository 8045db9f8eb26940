//! The fuzz target. `FUZZ_PARSER` names the parser: an `--input-format`, `detect`, `names` or `symbols`.
#![no_main]

use std::sync::LazyLock;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_PARSER").expect("FUZZ_PARSER is set"));

libfuzzer_sys::fuzz_target!(|input: &[u8]| stackutils::fuzz(&PARSER, input));
