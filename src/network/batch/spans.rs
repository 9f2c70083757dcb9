//! The SegRNN's part of a batch: how spans are numbered, and the rows that their syntax picks.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

/// How many steps a path through a tree has. The host pads a shorter one, and cuts a longer one.
pub const PATH_STEPS: usize = 8;

/// The spans of one sentence, numbered by length and then by start: first all of one token, then all of two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spans {
    /// How many tokens the sentence has.
    pub tokens: usize,
    /// The most tokens in a span: at most `tokens`.
    pub longest: usize,
}

impl Spans {
    /// The spans of up to `longest` tokens.
    pub fn new(tokens: usize, longest: usize) -> Self {
        Self { tokens, longest: longest.min(tokens) }
    }

    /// How many spans there are.
    pub fn count(self) -> usize {
        self.number(0, self.longest + 1)
    }

    /// The number of the span of `length` tokens from `start`.
    pub fn number(self, start: usize, length: usize) -> usize {
        (length - 1) * (2 * self.tokens + 2 - length) / 2 + start
    }

    /// Every span, in the order of their numbers.
    pub fn iter(self) -> impl Iterator<Item = Range<usize>> {
        (1..=self.longest).flat_map(move |length| (0..=self.tokens - length).map(move |start| start..start + length))
    }
}

/// What the syntax says of one span, whatever the target.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct SpanSyntax {
    /// Rows of [`Pipelined::features`](crate::network::segrnn::Pipelined::features).
    pub features: [u32; 2],
    /// Which of a target's paths leads to it.
    pub node: u32,
}

/// The way from a target to a word or a phrase.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Path {
    /// A row of [`Pipelined::features`](crate::network::segrnn::Pipelined::features).
    pub feature: u32,
    /// Rows of [`Pipelined::steps`](crate::network::segrnn::Pipelined::steps).
    pub steps: [u32; PATH_STEPS],
}

/// The pipelined features of a batch. It is empty if the model reads none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Syntax {
    /// For each sentence, its entries of `spans`: one for each of its [`Spans`].
    pub sentences: Vec<Range<u32>>,
    /// The spans of all sentences.
    pub spans: Vec<SpanSyntax>,
    /// For each target, its entries of `paths`: at least one, and at most twice its sentence's tokens.
    pub targets: Vec<Range<u32>>,
    /// The paths of all targets.
    pub paths: Vec<Path>,
}

impl Syntax {
    /// Adds the next sentence's spans.
    pub fn push_sentence(&mut self, spans: impl IntoIterator<Item = SpanSyntax>) {
        let from = self.spans.len() as u32;
        self.spans.extend(spans);
        self.sentences.push(from..self.spans.len() as u32);
    }

    /// Adds the next target's paths.
    pub fn push_target(&mut self, paths: impl IntoIterator<Item = Path>) {
        let from = self.paths.len() as u32;
        self.paths.extend(paths);
        self.targets.push(from..self.paths.len() as u32);
    }

    /// The spans of one sentence.
    pub fn spans_of(&self, sentence: usize) -> &[SpanSyntax] {
        &self.spans[self.sentences[sentence].start as usize..self.sentences[sentence].end as usize]
    }

    /// The paths of one target.
    pub fn paths_of(&self, target: usize) -> &[Path] {
        &self.paths[self.targets[target].start as usize..self.targets[target].end as usize]
    }

    /// Removes everything, and keeps the memory.
    pub fn clear(&mut self) {
        self.sentences.clear();
        self.spans.clear();
        self.targets.clear();
        self.paths.clear();
    }
}
