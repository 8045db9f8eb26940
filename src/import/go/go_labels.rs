//! The labels of a goroutine, as Go prints them: `{"key":"value", "other":"value"}`.

use crate::model::{Facts, Label, LabelId, LabelValue, SampleSink};

/// Declares the labels in `text`, which starts after the opening brace. There are none unless the sink needs them.
pub fn declare(mut text: &[u8], sink: &mut dyn SampleSink) -> Vec<LabelId> {
    let mut labels = Vec::new();
    while sink.needs().has(Facts::LABELS)
        && let Some(key) = take_string(&mut text)
        && let Some(value) = take_string(&mut text)
    {
        labels.extend(sink.label(Label { key: &key, value: LabelValue::Text(&value) }));
    }
    labels
}

/// Takes the next string off the front. A plain word may go without quotes.
fn take_string(text: &mut &[u8]) -> Option<Vec<u8>> {
    *text = &text[text.iter().position(|byte| !b" :,".contains(byte))?..];
    if !text.starts_with(b"\"") {
        let end = text.iter().position(|byte| b":,}".contains(byte)).filter(|&end| end > 0)?;
        return text.split_off(..end).map(<[u8]>::to_vec);
    }
    text.split_off_first();
    let mut string = Vec::new();
    loop {
        match *text.split_off_first()? {
            b'"' => return Some(string),
            b'\\' => match *text.split_off_first()? {
                b'n' => string.push(b'\n'),
                b't' => string.push(b'\t'),
                escaped @ (b'"' | b'\\') => string.push(escaped),
                other => string.extend([b'\\', other]),
            },
            byte => string.push(byte),
        }
    }
}
