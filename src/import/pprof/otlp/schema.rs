//! Telling which version of the schema a file has. It does not say, and the fields of a sample were renumbered.

use super::dictionary::Dictionary;
use super::indexed::IndexedMessage;
use crate::error::{Error, Result};
use crate::import::pprof::protobuf::Field;
use crate::wire::protobuf::Value;

/// The numbers of fields that all the versions we read agree in.
pub const PROFILE_SAMPLES: u32 = 2;
pub const SAMPLE_STACK: u32 = 1;
pub const SAMPLE_TIMES: u32 = 5;

/// The numbers of the fields of `Sample` that differ.
#[derive(Clone, Copy)]
pub struct Schema {
    pub values: u32,
    pub attributes: u32,
    link: u32,
}

const VERSION_1_8: Schema = Schema { values: 2, attributes: 3, link: 4 };
const VERSION_1_10: Schema = Schema { values: 4, attributes: 2, link: 3 };

/// The error for a schema before 1.8, which has no table of stacks.
pub fn too_old() -> Error {
    Error::new("the OpenTelemetry profile is cut off, or has a schema older than 1.8, which is not read")
        .hint("export it again with a newer SDK or collector")
}

/// A `Profile`, whose fields up to the period are read.
pub type ProfileMessage<'a> = IndexedMessage<'a, 6>;

/// Refuses a profile whose field 3 is a list of locations and not a time, or whose field 6 is no number.
pub fn check_age(field: &Field) -> Result<()> {
    match (field.number, field.value) {
        (3 | 6, Value::Bytes(_)) => Err(too_old()),
        _ => Ok(()),
    }
}

/// How well samples fit a schema.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// A list is not packed, a link is, or an attribute does not exist.
    Impossible,
    /// Against the rules, a sample has neither values nor times, or different numbers of both.
    Irregular,
    Regular,
}

impl Schema {
    /// The version that the samples fit best. Fails if both fit equally well but would give different weights.
    pub fn of<'a>(
        profiles: impl Iterator<Item = &'a ProfileMessage<'a>>,
        dictionary: &Dictionary,
    ) -> Result<Self> {
        /// Once so many samples have told the versions apart, the rest are not asked.
        const ENOUGH: usize = 1000;
        let mut telling = 0;
        let mut older = Fit::Regular;
        let mut newer = Fit::Regular;
        let mut matters = false;
        for profile in profiles {
            profile.each_numbered(PROFILE_SAMPLES, |sample| {
                telling += usize::from(older != newer);
                if older.min(newer) == Fit::Impossible || telling > ENOUGH {
                    return Ok(());
                }
                older = older.min(VERSION_1_8.fit(sample, dictionary));
                newer = newer.min(VERSION_1_10.fit(sample, dictionary));
                if older.max(newer) == Fit::Impossible {
                    return Err(sample.corrupt("a sample fits neither schema 1.8 nor schema 1.10"));
                }
                sample.each_field(|field| {
                    matters |= field.number == VERSION_1_8.values;
                    Ok(())
                })
            })?;
            if older.min(newer) == Fit::Impossible || telling > ENOUGH {
                break;
            }
        }
        if older == newer && matters {
            let cause = "the OpenTelemetry profile fits both schema 1.8 and schema 1.10, which give it different weights";
            return Err(Error::new(cause).hint("export it in pprof's format instead"));
        }
        Ok(if older > newer { VERSION_1_8 } else { VERSION_1_10 })
    }

    fn fit(self, sample: &Field, dictionary: &Dictionary) -> Fit {
        let mut values = 0;
        let mut times = 0;
        let outcome = sample.each_field(|field| match (field.number, field.value) {
            (SAMPLE_TIMES, _) => field.fixed_integers().map(|more| times += more.len()),
            (number, _) if number == self.link => field.integer().map(drop),
            (number, Value::Number(_)) if number == self.values || number == self.attributes => {
                Err(field.malformed())
            }
            (number, _) if number == self.values => field.each_integer(|_| {
                values += 1;
                Ok(())
            }),
            (number, _) if number == self.attributes => field
                .each_integer(|index| field.look_up(&dictionary.attributes, index, "attribute").map(drop)),
            _ => Ok(()),
        });
        match (outcome, values, times) {
            (Err(_), ..) => Fit::Impossible,
            (_, 0, 0) => Fit::Irregular,
            (_, values, times) if values == times || values == 0 || times == 0 => Fit::Regular,
            _ => Fit::Irregular,
        }
    }
}
