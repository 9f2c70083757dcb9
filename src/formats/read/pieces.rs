//! Cuts long text into pieces that parse as the whole would, so that one record can use every thread.

use std::ops::Range;

use crate::Sentence;
use crate::text::sentences;

/// Text up to this size stays whole, and longer text is cut into pieces of about this size.
pub(super) const PIECE_BYTES: usize = 4096;

/// A place in a record.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    /// How many sentences come before it.
    pub sentence: usize,
    /// How many bytes.
    pub offset: usize,
    /// How many code points.
    pub char_offset: usize,
}

impl Position {
    /// The place after `text`, which starts here and has that many `sentences`.
    pub(super) fn past(self, text: &str, sentences: usize) -> Self {
        self.plus(Self { sentence: sentences, offset: text.len(), char_offset: text.chars().count() })
    }

    pub(super) fn plus(self, size: Self) -> Self {
        Self {
            sentence: self.sentence + size.sentence,
            offset: self.offset + size.offset,
            char_offset: self.char_offset + size.char_offset,
        }
    }

    /// Makes a sentence of the piece that starts here a sentence of the whole record.
    pub fn shift(self, sentence: &mut Sentence) {
        sentence.index += self.sentence;
        sentence.offset += self.offset;
        sentence.char_offset += self.char_offset;
    }
}

/// Slices that make up `text`, each with the number of its sentences.
pub(super) fn split(mut text: &str) -> impl Iterator<Item = (&str, usize)> {
    std::iter::from_fn(move || {
        let (length, count) = first_piece(text);
        let piece;
        (piece, text) = text.split_at(length);
        (length > 0).then_some((piece, count))
    })
}

/// The tokenizer looks a little to each side, so now and then a cut would change a token or a sentence next to it.
/// Each cut is therefore tried, and put off to the next sentence if it does.
fn first_piece(text: &str) -> (usize, usize) {
    /// Text can be made so that no cut is clean, and a piece must still end.
    const TRIES: usize = 16;
    let mut found: Vec<Vec<Range<usize>>> = Vec::new();
    let mut tries = 0;
    for next in sentences(text) {
        let cut = next[0].start;
        if cut >= PIECE_BYTES {
            let (before, after) = text.split_at(cut);
            let moved = next.iter().map(|token| token.start - cut..token.end - cut).collect();
            let clean = sentences(before).eq(found.iter().cloned()) && sentences(after).next() == Some(moved);
            tries += 1;
            if clean || tries == TRIES {
                return (cut, if clean { found.len() } else { sentences(before).count() });
            }
        }
        found.push(next);
    }
    (text.len(), found.len())
}
