//! The flags that `stack-to-pprof` and `stack-to-callgrind` share.

use super::{Context, Status};
use crate::cli::{Flag, Group, Value};
use crate::error::Result;
use crate::export::{OutputFormat, OutputOptions};
use crate::model::Weight;

const SCALE: Flag = Flag::new(
    "scale",
    Value::Text("FACTOR"),
    "Multiply every weight by FACTOR. The format holds whole numbers, so a fraction that remains is an error. \
     Only a FACTOR below 1 rounds; it keeps the total, and says so.",
);
const VERBATIM: Flag =
    Flag::switch("verbatim", "Take every frame for the name of a function, whatever it looks like.");
pub const OPTIONS: Group = Group { title: "Options", flags: &[SCALE, VERBATIM] };

pub fn convert(context: &Context, format: &OutputFormat) -> Result<Status> {
    const WANTED: &str = "a number above 0";
    let scale = context.args.parsed(&SCALE, WANTED)?;
    if scale.is_some_and(|scale| scale <= Weight::ZERO) {
        return Err(SCALE.refuse(context.args.value(&SCALE).unwrap_or_default(), WANTED));
    }
    let options = OutputOptions { scale, verbatim: context.args.has(&VERBATIM), ..OutputOptions::default() };
    format.write(&context.loader()?, (&context.files()?).into(), options, context.output()?)?;
    Ok(Status::Success)
}
