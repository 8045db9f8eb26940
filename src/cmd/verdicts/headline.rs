//! The first line of a report, which is all that many people read.

use crate::analysis::compare::{Comparison, Outcome};
use crate::model::Measure;
use crate::sys::text;

/// The answer in a few words, and the rest of the line.
pub fn headline(comparison: &Comparison, measure: Measure) -> (String, String) {
    match (comparison.outcome, comparison.gain) {
        (Outcome::Regression, _) => regression(comparison),
        (Outcome::CannotTell(advice), _) => {
            ("Cannot tell".to_owned(), format!(": {advice}.{}", unjudged_growth(comparison)))
        }
        (Outcome::Pass, Some(gain)) => {
            let better = if measure.is_memory() { "smaller" } else { "faster" };
            (format!("No regression: {} {better}.", percent(gain)), sensitivity(comparison))
        }
        (Outcome::Pass, None) => {
            ("No regression.".to_owned(), unjudged_growth(comparison) + &sensitivity(comparison))
        }
    }
}

fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

fn regression(comparison: &Comparison) -> (String, String) {
    let rise = match (comparison.causes.len(), comparison.total_rise, comparison.wall_rise) {
        (0, Some(rise), _) => format!("total rose by {}, and no few functions explain it", percent(rise)),
        (0, None, Some(rise)) => {
            format!("wall time rose by {}, in time that the profiles do not show", percent(rise))
        }
        (0, None, None) => "time rose, and no function's CPU time explains it".to_owned(),
        (causes, ..) => {
            return ("Regression".to_owned(), format!(", with {}:", text::count(causes as u64, "cause")));
        }
    };
    ("Regression.".to_owned(), format!(" The {rise}."))
}

/// A real change of the total that scaling has taken out, as a sentence with a blank before it.
fn unjudged_growth(comparison: &Comparison) -> String {
    match comparison.growth.filter(|_| !comparison.is_absolute).and_then(|growth| growth.real_change(0.01)) {
        Some(rise @ 0.0..) => {
            format!(" The total rose by {}: if the work was the same, it is that much slower.", percent(rise))
        }
        Some(fall) => format!(
            " The total fell by {}: if the work was the same, it is that much faster.",
            percent(-fall)
        ),
        None => String::new(),
    }
}

/// How large a rise would have been seen, as a sentence with a blank before it.
fn sensitivity(comparison: &Comparison) -> String {
    let seen = comparison.detectable;
    let places = [
        (seen.in_tenth, "in a function that had a tenth of it"),
        (seen.in_new, "in a new one"),
        (seen.in_total, "overall"),
    ];
    let phrases = places.into_iter().filter_map(|(rise, place)| Some(format!("{} {place}", percent(rise?))));
    match Vec::from_iter(phrases).join(", ") {
        phrases if phrases.is_empty() => phrases,
        phrases => format!(" These rises of the total would be seen four times in five: {phrases}."),
    }
}
