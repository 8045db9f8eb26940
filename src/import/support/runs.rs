//! What files say of a program's run, where that takes more than reading a number.

use bstr::ByteSlice;

use crate::model::{Nanoseconds, Run, SampleSink};
use crate::sys::text;

/// The run of a file that may hold several recordings, one after the other.
#[derive(Default)]
pub struct JoinedRuns(Option<Run>);

impl JoinedRuns {
    /// Takes the run of the next recording. The sink hears of the first at once, so that an output can open with it.
    pub fn add(&mut self, run: Run, sink: &mut dyn SampleSink) {
        if self.0.is_none() {
            sink.run(run.clone());
        }
        self.0 = self.0.take().into_iter().chain([run]).reduce(Run::plus);
    }

    /// Tells the sink what holds for all the recordings.
    pub fn finish(&mut self, sink: &mut dyn SampleSink) {
        self.0.take().into_iter().for_each(|run| sink.run(run));
    }
}

/// The time since 1970 of `2019-07-04 10:21:28.347 -0600`. The fraction may be missing, and more words may follow.
pub fn parse_date(text: &[u8]) -> Option<Nanoseconds> {
    let mut words = text::words(text);
    let (date, time, zone) = (words.next()?, words.next()?, words.next()?);
    let (clock, fraction) = time.split_once_str(".").unwrap_or((time, b"0"));
    let mut numbers = date.split_str("-").chain(clock.split_str(":")).map(text::decimal::<u16>);
    let mut next = || numbers.next().flatten().map(i64::from);
    let [year, month, day, hour, minute, second] = [next()?, next()?, next()?, next()?, next()?, next()?];
    // Years that start in March have their leap day last, and 153 days in every five months.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    const DAYS_TO_1970: i64 = 719_469;
    let days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - DAYS_TO_1970;
    let [sign @ (b'+' | b'-'), offset @ ..] = zone else { return None };
    let offset = i64::from(text::decimal::<u16>(offset)?) * if *sign == b'-' { -1 } else { 1 };
    let seconds = ((24 * days + hour - offset / 100) * 60 + minute - offset % 100) * 60 + second;
    text::nanoseconds(&[seconds.to_string().as_bytes(), b".", fraction].concat())
}
