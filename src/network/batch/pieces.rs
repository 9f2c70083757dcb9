//! BERT's input, as it crosses the seam.

use std::ops::Range;

/// A token keeps only so many of its pieces, which bounds the work that a sentence can ask for.
pub const MAX_TOKEN_PIECES: usize = 32;

/// The word pieces of several sentences. Attention stays within a *window*: `[CLS]`, the pieces of some whole tokens of
/// one sentence, and `[SEP]`. A sentence is one window, unless it has more pieces than BERT has positions.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Pieces {
    /// The pieces of all windows, end to end.
    pub ids: Vec<u32>,
    /// For each token, its entries of `ids`: at least one.
    pub tokens: Vec<Range<u32>>,
    /// For each window, its entries of `tokens`: at least one.
    pub windows: Vec<Range<u32>>,
}

impl Pieces {
    /// Adds a sentence, given as each token's pieces, in windows of about equal length. `marks` are `[CLS]` and
    /// `[SEP]`, and each token must fit between them.
    pub fn push(&mut self, mut tokens: &[Vec<u32>], marks: [u32; 2], positions: usize) {
        let room = positions - marks.len();
        let mut left: usize = tokens.iter().map(Vec::len).sum();
        while left > 0 {
            let (share, first, mut filled) = (left.div_ceil(left.div_ceil(room)), self.tokens.len() as u32, 0);
            self.ids.push(marks[0]);
            while let [token, rest @ ..] = tokens
                && (filled == 0 || (filled < share && filled + token.len() <= room))
            {
                self.tokens.push(self.ids.len() as u32..(self.ids.len() + token.len()) as u32);
                self.ids.extend(token);
                (tokens, filled) = (rest, filled + token.len());
            }
            self.ids.push(marks[1]);
            self.windows.push(first..self.tokens.len() as u32);
            left -= filled;
        }
    }

    /// One token's entries of `ids`.
    pub fn of_token(&self, token: usize) -> Range<usize> {
        self.tokens[token].start as usize..self.tokens[token].end as usize
    }

    /// One window's entries of `ids`, with its `[CLS]` and `[SEP]`.
    pub fn of_window(&self, window: usize) -> Range<usize> {
        let tokens = self.tokens_in(window);
        self.of_token(tokens.start).start - 1..self.of_token(tokens.end - 1).end + 1
    }

    /// One window's tokens.
    pub fn tokens_in(&self, window: usize) -> Range<usize> {
        self.windows[window].start as usize..self.windows[window].end as usize
    }

    /// The windows of the whole sentences that have these tokens.
    pub fn windows_of(&self, tokens: Range<usize>) -> Range<usize> {
        let before = |token: usize| self.windows.partition_point(|window| (window.start as usize) < token);
        before(tokens.start)..before(tokens.end)
    }

    /// Removes every sentence, and keeps the memory.
    pub fn clear(&mut self) {
        self.ids.clear();
        self.tokens.clear();
        self.windows.clear();
    }
}
