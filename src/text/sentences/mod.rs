//! Where sentences end.

mod lists;
mod marks;
mod stops;
#[cfg(test)]
mod tests;
mod word;

use std::ops::Range;

use super::chars::{Gap, is_dash, is_stop};
use super::tokens::tokens;
use super::words;
use stops::PossibleEnd;
use word::Word;

/// The most tokens that a sentence of running text has. A longer one is cut into windows.
pub const MAX_WINDOW_TOKENS: usize = 200;

/// How many tokens past a stop the rules look.
const LOOKAHEAD: usize = 20;

/// The sentences of `text`, lazily: for each, its tokens as byte ranges into `text`.
///
/// A single line break is a space, and a blank line ends a sentence.
pub fn sentences(text: &str) -> impl Iterator<Item = Vec<Range<usize>>> {
    let mut end = 0;
    let words = tokens(text).map(move |range| Word::new(text, std::mem::replace(&mut end, range.end), range));
    let mut paragraph = Paragraph { words: words.fuse(), held: Vec::with_capacity(4 * LOOKAHEAD), next_first: None };
    std::iter::from_fn(move || {
        let length = paragraph.next_length()?;
        Some(paragraph.held.drain(..length).map(|word| word.range).collect())
    })
}

/// The words of one paragraph at a time, read only a little ahead.
struct Paragraph<'a, I> {
    words: I,
    /// From the start of the next sentence on.
    held: Vec<Word<'a>>,
    /// The first word of the next paragraph, once it has been read.
    next_first: Option<Word<'a>>,
}

impl<'a, I: Iterator<Item = Word<'a>>> Paragraph<'a, I> {
    /// How many of the held words make the next sentence.
    fn next_length(&mut self) -> Option<usize> {
        if self.held.is_empty() {
            self.held.push(self.next_first.take().or_else(|| self.words.next())?);
        }
        for at in 0..MAX_WINDOW_TOKENS {
            self.hold(at + 1 + LOOKAHEAD);
            match self.held.get(at) {
                None => return Some(at),
                Some(word) if word.plain => {}
                Some(_) => {
                    let end = end_near(&self.held[..self.held.len().min(at + 1 + LOOKAHEAD)], at);
                    if end.is_some_and(|end| end <= MAX_WINDOW_TOKENS) {
                        return end;
                    }
                }
            }
        }
        Some(if self.held.len() == MAX_WINDOW_TOKENS { MAX_WINDOW_TOKENS } else { best_cut(&self.held) })
    }

    /// Reads until `count` words are held, or the paragraph ends.
    fn hold(&mut self, count: usize) {
        while self.held.len() < count && self.next_first.is_none() {
            match self.words.next() {
                Some(word) if word.gap == Gap::BlankLine => self.next_first = Some(word),
                Some(word) => self.held.push(word),
                None => return,
            }
        }
    }
}

/// The length of the sentence that `words` start with, if the mark at `at` ends it or starts the next.
fn end_near(words: &[Word], at: usize) -> Option<usize> {
    let word = &words[at];
    if word.text == "," {
        return None;
    }
    if let Some(end) = end_at_divider(words, at).or_else(|| lists::item_start(words, at)) {
        return Some(end);
    }
    // A smiley may stand for a stop, and then the word before it is judged as an abbreviation would be.
    let at = match word.text {
        _ if word.text.ends_with(is_stop) || marks::is_stop_with_note(word) => at,
        _ if word.is_smiley() => words[..at].iter().rposition(|word| !word.trails())?,
        _ => return None,
    };
    let is_dot = |word: &&Word| word.text == ".";
    let dots = words[at..].iter().take_while(is_dot).count();
    if lists::is_marker_stop(words, at) || (dots > 0 && words[..at].last().is_some_and(|word| is_dot(&word))) {
        return None;
    }
    // In "ended. . . . Then", the first dot is a period, and the ellipsis stands for the start of the next sentence.
    if dots == 4 && at > 0 && word.is_attached() && words.get(at + dots).is_some_and(Word::is_capitalised) {
        return Some(at + 1);
    }
    let (sentence, rest) = words.split_at(at + dots.max(1));
    let (trailing, rest) = rest.split_at(marks::trailing(sentence, rest));
    let (before, stop) = sentence.split_at(at);
    (!rest.is_empty() && PossibleEnd { before, stop, trailing, rest }.ends_sentence())
        .then_some(words.len() - rest.len())
}

/// The same for a rule drawn in characters, and for the mark of a new speaker in captions.
fn end_at_divider(words: &[Word], at: usize) -> Option<usize> {
    /// A shorter rule may be a blank to fill in, or stand for a rude word.
    const WHOLE_LINE: usize = 20;
    let (before, word) = (&words[..at], &words[at]);
    let new_speaker =
        matches!(word.text, ">>" | ">>>") && !word.is_attached() && before.iter().all(|word| word.text != "<<");
    if !(new_speaker || (word.is_rule() && (at == 0 || !word.is_attached()))) {
        return None;
    }
    if before.iter().rev().take(4).any(|word| word.text.starts_with(char::is_alphabetic)) {
        return Some(at);
    }
    let next = words.get(at + 1)?;
    (!new_speaker && !next.is_attached() && (word.text.len() >= WHOLE_LINE || next.gap == Gap::LineBreak))
        .then_some(at + 1)
}

/// The length of a window of `words`, which run on past the limit: up to the likeliest start of a clause.
fn best_cut(words: &[Word]) -> usize {
    let merit = |&length: &usize| {
        let (before, next) = (&words[length - 1], &words[length]);
        let pause = match before.text {
            _ if next.gap == Gap::None => return 0,
            mark if mark == ";" || before.is_stop() => 12,
            mark if mark == ":" || mark.starts_with(is_dash) => 8,
            "," => 4,
            // Within "and then we", the place to cut is before the first.
            word if words::opens_clause(word) > 0 => return 1,
            _ => 0,
        };
        2 + pause + words::opens_clause(next.text) + if next.gap == Gap::LineBreak { 4 } else { 0 }
    };
    (MAX_WINDOW_TOKENS / 2..=MAX_WINDOW_TOKENS).max_by_key(merit).unwrap_or(MAX_WINDOW_TOKENS)
}
