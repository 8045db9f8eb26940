//! The flags and the loading that `stack-to-pprof` and `stack-to-callgrind` share.

use super::Context;
use crate::cli::{Flag, Group, Value};
use crate::collect::Pick;
use crate::error::Result;
use crate::export::integer_weights::{IntegerWeights, Limit};
use crate::model::{Facts, Profile, Weight};
use crate::sys::text;

const SCALE: Flag = Flag::new(
    "scale",
    Value::Text("FACTOR"),
    "Multiply every weight by FACTOR. The format holds whole numbers, so a fraction that remains is an error. \
     Only a FACTOR below 1 rounds; it keeps the total, and says so.",
);
pub const VERBATIM: Flag =
    Flag::switch("verbatim", "Take every frame for the name of a function, whatever it looks like.");
pub const OPTIONS: Group = Group { title: "Options", flags: &[SCALE, VERBATIM] };

/// The input with every column, and its weights as whole numbers. Unless `--verbatim` is given, frames
/// keep their functions, the source lines that their names show, and the facts that the output format `holds`.
pub fn load(context: &Context, limit: &Limit, holds: Facts) -> Result<(Profile, IntegerWeights)> {
    const WANTED: &str = "a number above 0";
    let scale = context.args.parsed(&SCALE, WANTED)?.unwrap_or(Weight::ONE);
    if scale <= Weight::ZERO {
        return Err(SCALE.refuse(context.args.value(&SCALE).unwrap_or_default(), WANTED));
    }
    let mut loader = context.loader()?;
    if !context.args.has(&VERBATIM) {
        loader.plan.kept = holds | Facts::FUNCTION;
        if holds.has(Facts::LABELS) {
            loader.plan.naming.labels.get_or_insert_default();
        }
    }
    let profile = loader.load(&context.files()?, Pick::Every)?;
    let weights = IntegerWeights::new(&profile, scale, limit)?;
    if weights.rounded > 0 {
        let rounded = text::count(weights.rounded, "weight");
        context.report.note(format!("rounded {rounded} after scaling by {scale}"));
    }
    Ok((profile, weights))
}
