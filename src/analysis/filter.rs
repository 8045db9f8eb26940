//! Matching stacks against patterns that see one frame at a time.

use std::ops::Range;

use memchr::{memchr, memmem, memrchr};
use regex::bytes::{Regex, RegexBuilder};

use super::pattern;
use crate::error::Result;
use crate::folded::frames;

/// How patterns are read, and what they look at.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    pub fixed: bool,
    pub ignore_case: bool,
    pub whole: bool,
    /// Every pattern must match, not just one.
    pub all: bool,
    pub root: bool,
    pub leaf: bool,
    /// Match the joined stack, not its frames.
    pub joined: bool,
}

#[derive(Clone)]
pub struct Matcher {
    patterns: Vec<Pattern>,
    rules: Rules,
}

#[derive(Clone)]
enum Pattern {
    /// Holds no `;`, so it is in a frame exactly if it is in the stack.
    Literal(Box<memmem::Finder<'static>>),
    Regex {
        exact: Regex,
        screen: Screen,
    },
}

/// The pattern with `;` for a line end, so that one pass over a stack rules most stacks out.
#[derive(Clone)]
enum Screen {
    None,
    /// Not compiled yet, since that pays off only on a long input.
    Later {
        builder: Box<RegexBuilder>,
        stacks_to_wait: usize,
    },
    Ready(Regex),
}

impl Screen {
    const AFTER_STACKS: usize = 200;

    #[inline]
    fn lets_through(&mut self, stack: &[u8]) -> bool {
        match self {
            Self::Ready(regex) => return regex.is_match(stack),
            Self::Later { builder, stacks_to_wait: 0 } => {
                *self = builder.build().map_or(Self::None, Self::Ready);
            }
            Self::Later { stacks_to_wait, .. } => *stacks_to_wait -= 1,
            Self::None => {}
        }
        true
    }
}

impl Matcher {
    pub fn new(patterns: &[Vec<u8>], rules: Rules) -> Result<Self> {
        let groups = patterns.chunks(if rules.all { 1 } else { patterns.len().max(1) });
        Ok(Self {
            patterns: groups.map(|group| Pattern::any_of(group, rules)).collect::<Result<_>>()?,
            rules,
        })
    }

    #[inline]
    pub fn matches(&mut self, stack: &[u8]) -> bool {
        let rules = self.rules;
        let is_empty = self.patterns.is_empty();
        let matches = |pattern: &mut Pattern| match pattern {
            _ if rules.joined => pattern.is_in(stack),
            _ if rules.root || rules.leaf => {
                rules.subjects(stack).any(|subject| pattern.is_in(&stack[subject]))
            }
            Pattern::Literal(_) => pattern.is_in(stack),
            Pattern::Regex { exact, screen } => {
                screen.lets_through(stack) && frames(stack).any(|frame| exact.is_match(frame))
            }
        };
        !is_empty && self.patterns.iter_mut().all(matches)
    }

    /// A place in folded `text` before which no stack matches.
    pub fn earliest(&self, text: &[u8]) -> usize {
        match self.patterns.first() {
            Some(Pattern::Literal(finder)) => finder.find(text).unwrap_or(text.len()),
            _ => 0,
        }
    }

    /// Where in the stack the patterns match, in order.
    pub fn places(&self, stack: &[u8], places: &mut Vec<Range<usize>>) {
        places.clear();
        for subject in self.rules.subjects(stack) {
            let text = &stack[subject.clone()];
            let shift = |at: usize, len| subject.start + at..subject.start + at + len;
            for pattern in &self.patterns {
                match pattern {
                    Pattern::Literal(finder) => {
                        places.extend(finder.find_iter(text).map(|at| shift(at, finder.needle().len())));
                    }
                    Pattern::Regex { exact, .. } => {
                        places.extend(exact.find_iter(text).map(|found| shift(found.start(), found.len())));
                    }
                }
            }
        }
        places.sort_unstable_by_key(|place| place.start);
    }
}

impl Rules {
    /// The pieces of the stack that a pattern sees, one at a time.
    fn subjects(self, stack: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let Self { root, leaf, joined, .. } = self;
        let ends = [
            joined.then_some(0..stack.len()),
            (root && !stack.is_empty()).then(|| frame_around(stack, 0..0)),
            (leaf && !stack.is_empty()).then(|| frame_around(stack, stack.len()..stack.len())),
        ];
        let mut start = 0;
        let every = frames(if root || leaf || joined { b"" } else { stack }).map(move |frame| {
            start += frame.len() + 1;
            start - frame.len() - 1..start - 1
        });
        ends.into_iter().flatten().chain(every)
    }
}

/// Widens a piece of a stack to whole frames. A `;` at either end of the piece is a frame's edge.
pub fn frame_around(stack: &[u8], mut piece: Range<usize>) -> Range<usize> {
    piece.start += usize::from(piece.len() > 1 && stack[piece.start] == b';');
    piece.end -= usize::from(piece.len() > 1 && stack[piece.end - 1] == b';');
    let start = memrchr(b';', &stack[..piece.start]).map_or(0, |at| at + 1);
    start..memchr(b';', &stack[piece.end..]).map_or(stack.len(), |at| piece.end + at)
}

impl Pattern {
    fn any_of(patterns: &[Vec<u8>], rules: Rules) -> Result<Self> {
        let is_literal =
            |text: &[u8]| rules.fixed || !text.iter().any(|byte| br"\.+*?()|[]{}^$".contains(byte));
        if let [text] = patterns
            && !(rules.ignore_case || rules.whole || text.is_empty() || text.contains(&b';'))
            && is_literal(text)
        {
            return Ok(Self::Literal(Box::new(memmem::Finder::new(text).into_owned())));
        }
        let sources: Vec<String> = patterns.iter().map(|text| pattern::source(text, rules.fixed)).collect();
        let (open, close) = if rules.whole { ("^(?:", ")$") } else { ("(?:", ")") };
        let source =
            sources.iter().map(|source| format!("{open}{source}{close}")).collect::<Vec<_>>().join("|");
        // Alone, a pattern such as `a)(b` shows its fault, which the brackets around it would hide.
        for text in patterns
            .iter()
            .filter(|text| !is_literal(text) && text.iter().any(|byte| b"()[\\".contains(byte)))
        {
            pattern::compile(text)?;
        }
        let mut builder = RegexBuilder::new(&source);
        let exact = pattern::build(builder.case_insensitive(rules.ignore_case))?;
        let overrides_anchors = |source: &String| {
            source.contains(r"\A")
                || source.contains(r"\z")
                || source.split("(?").skip(1).any(|flags| !flags.starts_with(':'))
        };
        let screened = !(rules.joined || rules.root || rules.leaf || sources.iter().any(overrides_anchors));
        builder.multi_line(true).line_terminator(b';');
        let screen = if screened {
            Screen::Later { builder: Box::new(builder), stacks_to_wait: Screen::AFTER_STACKS }
        } else {
            Screen::None
        };
        Ok(Self::Regex { exact, screen })
    }

    #[inline]
    fn is_in(&self, text: &[u8]) -> bool {
        match self {
            Self::Literal(finder) => finder.find(text).is_some(),
            Self::Regex { exact, .. } => exact.is_match(text),
        }
    }
}
