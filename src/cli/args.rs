//! Parsing a command line against a flag table. Parsing only records, so `--help` always works.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::str::FromStr;

use lexopt::{Arg, Parser};

use super::spec::{Flag, Spec, Value};
use crate::error::{Error, Result};

/// A parsed command line. Flags are told apart by their long names.
pub struct Args {
    /// Each use of a flag, with its values, in order.
    given: Vec<(&'static Flag, Vec<OsString>)>,
    pub operands: Vec<OsString>,
    /// The letters of the flags that were given in their short form.
    shorts: Vec<char>,
}

impl Args {
    /// Fails on an unknown flag, a missing value, or a value that is not among a flag's choices.
    pub fn parse(spec: &Spec, arguments: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut parser = Parser::from_args(arguments);
        let mut args = Self { given: Vec::new(), operands: Vec::new(), shorts: Vec::new() };
        let see_help = || format!("`{} --help` lists the options", spec.command());
        while let Some(argument) = parser.next().map_err(Error::new)? {
            if let Arg::Short(short) = argument {
                args.shorts.push(short);
            }
            let flag = match argument {
                Arg::Value(operand) => {
                    args.operands.push(operand);
                    if spec.ends_flags_at_operand {
                        args.operands.extend(parser.raw_args().map_err(Error::new)?);
                    }
                    continue;
                }
                Arg::Short(short) => spec
                    .flags()
                    .find(|flag| flag.short == Some(short))
                    .ok_or_else(|| Error::new(format!("unknown option -{short}")).hint(see_help()))?,
                Arg::Long(long) => spec.flags().find(|flag| flag.long == long).ok_or_else(|| {
                    let near = nearest(long, spec.flags().map(|flag| flag.long));
                    let hint = near.map_or_else(see_help, |near| format!("did you mean --{near}?"));
                    Error::new(format!("unknown option --{long}")).hint(hint)
                })?,
            };
            args.given.push((flag, values(flag, &mut parser)?));
        }
        Ok(args)
    }

    /// Every flag given, with its values, in order.
    pub fn in_order(&self) -> impl DoubleEndedIterator<Item = (&'static Flag, &[OsString])> {
        self.given.iter().map(|(flag, values)| (*flag, values.as_slice()))
    }

    /// The flags that `keep` picks, spelled as arguments for another tool. None may take several values.
    pub fn respelled(&self, keep: impl Fn(&Flag) -> bool) -> Vec<OsString> {
        let spell = |(flag, values): (&Flag, &[OsString])| {
            let mut word = OsString::from(format!("--{}", flag.long));
            word.extend(values.iter().flat_map(|value| [OsStr::new("="), value]));
            word
        };
        self.in_order().filter(|(flag, _)| keep(flag)).map(spell).collect()
    }

    pub fn has(&self, flag: &Flag) -> bool {
        self.last_of(&[flag]).is_some()
    }

    /// Whether a flag was given by its letter.
    pub fn has_short(&self, flag: &Flag) -> bool {
        flag.short.is_some_and(|short| self.shorts.contains(&short))
    }

    /// The long name of whichever of these flags came last.
    pub fn last_of(&self, flags: &[&Flag]) -> Option<&'static str> {
        self.in_order().map(|(given, _)| given.long).rfind(|long| flags.iter().any(|flag| flag.long == *long))
    }

    /// The values of every use of a flag.
    pub fn all(&self, flag: &Flag) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.in_order()
            .filter(|(given, _)| given.long == flag.long)
            .flat_map(|(_, values)| values)
            .map(AsRef::as_ref)
    }

    /// A flag's last value.
    pub fn value(&self, flag: &Flag) -> Option<&OsStr> {
        self.all(flag).next_back()
    }

    /// A flag's last value, with bytes that are not UTF-8 replaced.
    pub fn text(&self, flag: &Flag) -> Option<String> {
        self.value(flag).map(|value| value.to_string_lossy().into_owned())
    }

    pub fn path(&self, flag: &Flag) -> Option<PathBuf> {
        self.value(flag).map(PathBuf::from)
    }

    /// A flag's last value, which parsing has checked against its choices.
    pub fn choice(&self, flag: &Flag) -> Option<&'static str> {
        let value = self.value(flag)?;
        flag.choices().iter().copied().find(|&choice| value == choice)
    }

    /// A flag's last value as a number or the like; `what` completes "--flag takes ...".
    pub fn parsed<T: FromStr>(&self, flag: &Flag, what: &str) -> Result<Option<T>> {
        self.value(flag).map(|value| flag.parse(value, what)).transpose()
    }
}

impl Flag {
    /// One of this flag's values as a number or the like; `what` completes "--flag takes ...".
    pub fn parse<T: FromStr>(&self, value: &OsStr, what: &str) -> Result<T> {
        value.to_str().and_then(|text| text.parse().ok()).ok_or_else(|| self.refuse(value, what))
    }

    /// The error for a value that this flag cannot take; `what` completes "--flag takes ...".
    pub fn refuse(&self, value: &OsStr, what: &str) -> Error {
        Error::new(format!("--{} takes {what}, not `{}`", self.long, value.display()))
    }
}

/// Takes the values that belong to `flag` from the command line.
fn values(flag: &Flag, parser: &mut Parser) -> Result<Vec<OsString>> {
    let missing = |_| Error::new(format!("--{} needs its value:{}", flag.long, flag.placeholder()));
    let is_choice = |value: &OsStr| flag.choices().iter().any(|&choice| value == choice);
    let values = match flag.value {
        Value::None => Vec::new(),
        Value::Optional(..) => {
            let value = parser.optional_value().or_else(|| parser.try_raw_args()?.next_if(is_choice));
            value.into_iter().collect()
        }
        Value::Pair(_) => vec![parser.value().map_err(missing)?, parser.value().map_err(missing)?],
        Value::Files(_) => parser.values().map_err(missing)?.collect(),
        _ => vec![parser.value().map_err(missing)?],
    };
    match values.first().filter(|value| !flag.choices().is_empty() && !is_choice(value)) {
        None => Ok(values),
        Some(value) => {
            let error = flag.refuse(value, &format!("one of {}", flag.choices().join(", ")));
            Err(match nearest(&value.to_string_lossy(), flag.choices().iter().copied()) {
                Some(near) => error.hint(format!("did you mean {near}?")),
                None => error,
            })
        }
    }
}

/// The name that is fewest edits from `typed`, allowing one edit for three letters. Failing that, the
/// first name that contains `typed` or is contained in it.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let rank = |name: &str| match strsim::osa_distance(typed, name) {
        edits if edits <= typed.len().div_ceil(3) => Some(edits),
        _ => (typed.len() > 2 && (name.contains(typed) || typed.contains(name))).then_some(usize::MAX),
    };
    let ranked = names.into_iter().filter_map(|name| Some((rank(name)?, name)));
    ranked.min_by_key(|&(rank, _)| rank).map(|(_, name)| name)
}
