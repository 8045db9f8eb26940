//! A table's values, and how each style spells them so that a name stays text.

use std::borrow::Cow;

use crate::model::{Measure, Weight};
use crate::sys::text::printable;
use crate::wire::json;

pub enum Cell<'a> {
    Empty,
    /// Text of our own, which needs no escaping.
    Word(Cow<'a, str>),
    /// Bytes from the input.
    Name(&'a [u8]),
    /// Text of our own with words from the input in it, such as the name of a measure.
    Prose(String),
    /// A name at a depth in a tree.
    Nested(usize, Cow<'a, [u8]>),
    Weight(Weight),
    /// A weight that people see in a fitting multiple of its unit.
    Amount(Weight, Measure<'a>),
    /// A difference of weights, which people see like an amount, with its sign.
    Difference(f64, Measure<'a>),
    Number(f64),
    /// A number that is already spelled for people.
    Figure(String),
    Boolean(bool),
    /// A fraction of 1, which people see as a percentage.
    Share(f64),
    /// A difference of shares, which people see in points, with its sign.
    Change(f64),
    /// A range of shares.
    Interval(f64, f64),
    Probability(f64),
    /// A share as a bar.
    Bar(f64),
    /// For JSON alone.
    Object(Vec<(&'a str, Cell<'a>)>),
    /// For JSON alone.
    List(Vec<Cell<'a>>),
}

/// Past this depth a tree is indented no further, so that its size stays linear in its depth.
const DEEPEST_INDENT: usize = 16;
const BAR_WIDTH: usize = 8;

impl<'a> Cell<'a> {
    pub fn word(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Word(text.into())
    }

    pub(super) fn is_number(&self) -> bool {
        !matches!(
            self,
            Self::Empty | Self::Word(_) | Self::Prose(_) | Self::Name(_) | Self::Nested(..) | Self::Bar(_)
        )
    }

    /// What stands before [`Cell::shown`], and is never shortened.
    pub(super) fn indent(&self) -> String {
        match *self {
            Self::Nested(depth @ ..=DEEPEST_INDENT, _) => "  ".repeat(depth),
            Self::Nested(depth, _) => format!("{}[{}] ", "  ".repeat(DEEPEST_INDENT), depth + 1),
            _ => String::new(),
        }
    }

    /// The value as people see it.
    pub fn shown(&self) -> String {
        match self {
            Self::Empty | Self::Object(_) | Self::List(_) => String::new(),
            Self::Word(word) => word.to_string(),
            Self::Prose(text) => printable(text.as_bytes()).into_owned(),
            Self::Name(name) => printable(name).into_owned(),
            Self::Nested(_, name) => printable(name).into_owned(),
            Self::Weight(weight) => weight.to_string(),
            Self::Amount(weight, measure) => measure.scaled(*weight),
            Self::Difference(difference, measure) => signed(*difference, *measure),
            Self::Number(number) => number.to_string(),
            Self::Figure(figure) => figure.clone(),
            Self::Boolean(value) => value.to_string(),
            Self::Share(share) => format!("{:.2}%", 100.0 * share),
            Self::Change(change) => format!("{:+.2}", 100.0 * change),
            Self::Interval(low, high) => format!("{:.1}-{:.1}%", 100.0 * low, 100.0 * high),
            Self::Probability(..1e-4) => "<0.0001".to_owned(),
            Self::Probability(p) => format!("{p:.4}"),
            Self::Bar(share) => bar(*share),
        }
    }

    pub(super) fn markdown(&self) -> String {
        match self {
            Self::Name(_) | Self::Nested(..) => code_span(&self.shown()),
            Self::Prose(text) => Vec::from_iter(text.split([' ', '\n']).map(inert_word)).join(" "),
            _ => self.shown(),
        }
    }

    /// Like [`Cell::markdown`], within a table. There a bar ends a cell even in a code span, and renderers disagree
    /// on one that follows a backslash.
    pub(super) fn markdown_in_table(&self) -> String {
        self.markdown().replace(r"\|", r"\x5c|").replace('|', r"\|")
    }

    /// The value in full, as a number if it is one.
    fn exact(&self) -> String {
        match self {
            Self::Amount(weight, _) => weight.to_string(),
            Self::Difference(difference, _) => difference.to_string(),
            Self::Share(value) | Self::Change(value) | Self::Probability(value) => format!("{value:?}"),
            _ => self.shown(),
        }
    }

    /// The exact value. Text gets a leading `'` if a spreadsheet would take it for a formula or a quoted field.
    pub fn tsv(&self) -> String {
        let text = self.exact();
        let is_live = !self.is_number() && text.trim_start().starts_with(['=', '+', '-', '@', '"']);
        if is_live { format!("'{text}") } else { text }
    }

    pub(super) fn push_json(&self, out: &mut Vec<u8>) {
        match self {
            Self::Empty => out.extend_from_slice(b"null"),
            Self::Name(name) => json::push_string(out, name),
            Self::Word(_) | Self::Prose(_) | Self::Nested(..) | Self::Interval(..) | Self::Bar(_) => {
                json::push_string(out, self.shown().as_bytes());
            }
            Self::List(items) => json::push_array(out, items, |out, item| item.push_json(out)),
            Self::Object(members) => {
                out.push(b'{');
                for (index, (key, value)) in members.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    value.push_member(key, out);
                }
                out.push(b'}');
            }
            _ => out.extend_from_slice(self.exact().as_bytes()),
        }
    }

    pub(super) fn push_member(&self, key: &str, out: &mut Vec<u8>) {
        json::push_string(out, key.as_bytes());
        out.push(b':');
        self.push_json(out);
    }
}

fn signed(difference: f64, measure: Measure) -> String {
    let size = difference.abs();
    let places = if size >= 10.0 || size == 0.0 { 0 } else { 2 };
    let digits = measure.scaled_amount(size).unwrap_or_else(|| format!("{size:.places$}"));
    format!("{}{digits}", if difference < 0.0 { '-' } else { '+' })
}

fn bar(share: f64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share * (8 * BAR_WIDTH) as f64).round() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

/// A word as it is if it means nothing to Markdown, and else as a code span.
fn inert_word(word: &str) -> String {
    let bare = word.trim_end_matches([',', '.', ':', ';']);
    let is_number = bare.parse::<f64>().is_ok();
    let is_plain = !bare.starts_with('_')
        && bare.chars().all(|letter| letter.is_alphanumeric() || "-_%".contains(letter));
    if is_number || is_plain {
        word.to_owned()
    } else {
        code_span(&printable(bare.as_bytes())) + &word[bare.len()..]
    }
}

/// `text` as a Markdown code span, the only place where a name cannot become markup, a link or a mention.
fn code_span(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let pad = if longest_run > 0 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}
