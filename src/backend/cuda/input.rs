//! A piece of a batch as one block of memory, which goes up in one copy.

use std::cmp::Reverse;
use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use super::driver::Ptr;
use super::kernels::{Extent, Sequence, Target, Token};
use crate::backend::{Batch, Candidate, Decision, Tagged, Tokens};

/// A size of `n` has room for `n` rows, and for this many times fewer sentences or targets.
pub const ROWS_PER_SEQUENCE: usize = 4;

/// Where in the block an array of `T` lies.
#[derive(Debug, Clone, Copy)]
pub struct Section<T> {
    offset: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Section<T> {
    /// Takes room for `count` elements at `end`, and moves that on.
    fn take(end: &mut usize, count: usize) -> Self {
        let offset = *end;
        *end += (count * size_of::<T>()).next_multiple_of(16);
        Self { offset, element: PhantomData }
    }

    /// The array in the device's copy of the block.
    pub fn on(self, block: Ptr<u8>) -> Ptr<T> {
        block.offset(self.offset).cast()
    }

    /// Where the block ends if this array is its last, and has `count` elements.
    pub fn end(self, count: usize) -> usize {
        self.offset + count * size_of::<T>()
    }

    /// Some elements of the array in the host's copy.
    fn at(self, block: &mut [u8], range: Range<usize>) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut block[self.end(range.start)..self.end(range.end)])
    }

    /// Writes `values` from the element `from` on.
    fn put(self, block: &mut [u8], from: usize, values: impl ExactSizeIterator<Item = T>) {
        self.at(block, from..from + values.len()).iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    }

    fn set(self, block: &mut [u8], index: usize, value: T) {
        self.at(block, index..index + 1)[0] = value;
    }
}

/// The arrays of a block. They depend on its size alone, so a graph can hold their addresses.
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    /// The most rows, and the most tokens.
    pub size: usize,
    pub token_count: Section<u32>,
    pub sentence_count: Section<u32>,
    pub row_count: Section<u32>,
    pub target_count: Section<u32>,
    pub tokens: Section<Token>,
    /// Longest first.
    pub sentences: Section<Sequence>,
    /// For the front end alone. It shares its room with what follows.
    pub extents: Section<Extent>,
    pub tree_starts: Section<u32>,
    /// Counted over all tokens of the piece.
    pub tree_columns: Section<u32>,
    pub row_tokens: Section<u32>,
    pub places: Section<u8>,
    /// The targets, longest first.
    pub sequences: Section<Sequence>,
    pub targets: Section<Target>,
    /// Last, since the size does not bound them.
    pub candidates: Section<Candidate>,
}

impl Layout {
    pub fn new(size: usize) -> Self {
        let (end, sequences) = (&mut 0, size / ROWS_PER_SEQUENCE);
        Self {
            size,
            token_count: Section::take(end, 1),
            sentence_count: Section::take(end, 1),
            row_count: Section::take(end, 1),
            target_count: Section::take(end, 1),
            tokens: Section::take(end, size),
            sentences: Section::take(end, sequences),
            extents: Section::take(end, 0),
            tree_starts: Section::take(end, size + 1),
            tree_columns: Section::take(end, 3 * size),
            row_tokens: Section::take(end, size),
            places: Section::take(end, size),
            sequences: Section::take(end, sequences),
            targets: Section::take(end, sequences),
            candidates: Section::take(end, 0),
        }
    }

    /// The most sentences, and the most targets.
    pub fn sequence_room(&self) -> usize {
        self.size / ROWS_PER_SEQUENCE
    }

    /// Writes what both networks read of some sentences, and returns which tokens those have.
    fn write_sentences(&self, block: &mut [u8], all: &Tokens, sentences: Range<usize>) -> Range<usize> {
        let tokens = all.starts[sentences.start] as usize..all.starts[sentences.end] as usize;
        self.token_count.set(block, 0, tokens.len() as u32);
        self.sentence_count.set(block, 0, sentences.len() as u32);
        let token = |token: usize| Token { word: all.words[token], features: all.features[token] };
        self.tokens.put(block, 0, tokens.clone().map(token));
        let sequence = |sentence| {
            let own = all.sentence(sentence);
            let token = (own.start - tokens.start) as u32;
            Sequence { token, row: token, length: own.len() as u32 }
        };
        self.sentences.put(block, 0, sentences.clone().map(sequence));
        longest_first(self.sentences.at(block, 0..sentences.len()));
        tokens
    }
}

fn longest_first(sequences: &mut [Sequence]) {
    sequences.sort_unstable_by_key(|sequence| Reverse(sequence.length));
}

/// The work of one call: sentences to tag, or targets to parse. Any run of its items can go as one piece.
pub trait Job {
    /// What comes back.
    type Answer: Pod;
    /// Which of a size's graphs does it.
    const GRAPH: usize;

    fn items(&self) -> usize;

    /// How many rows an item has.
    fn rows(&self, item: usize) -> usize;

    /// How many candidate frames it has.
    fn candidates(&self, item: usize) -> usize;

    /// Writes some items, which fit the layout. Returns how many bytes must go up, and how many answers come down.
    fn write(&self, items: Range<usize>, layout: &Layout, block: &mut [u8]) -> (usize, usize);

    /// Whether an answer's probabilities are numbers.
    fn is_finite(answer: &Self::Answer) -> bool;
}

impl Job for Tokens {
    type Answer = Tagged;
    const GRAPH: usize = 0;

    fn items(&self) -> usize {
        self.sentences()
    }

    fn rows(&self, sentence: usize) -> usize {
        self.sentence(sentence).len()
    }

    fn candidates(&self, _: usize) -> usize {
        0
    }

    fn write(&self, sentences: Range<usize>, layout: &Layout, block: &mut [u8]) -> (usize, usize) {
        let tokens = layout.write_sentences(block, self, sentences.clone());
        for own in sentences.map(|sentence| self.sentence(sentence)) {
            let first = own.start - tokens.start;
            let extent = Extent { first: first as u32, length: own.len() as u32 };
            layout.extents.at(block, first..first + own.len()).fill(extent);
        }
        (layout.extents.end(tokens.len()), tokens.len())
    }

    fn is_finite(answer: &Tagged) -> bool {
        answer.head_probability.is_finite()
    }
}

impl Job for Batch {
    type Answer = Decision;
    const GRAPH: usize = 1;

    fn items(&self) -> usize {
        self.targets.len()
    }

    fn rows(&self, target: usize) -> usize {
        self.targets[target].places.len()
    }

    fn candidates(&self, target: usize) -> usize {
        self.targets[target].candidates.len()
    }

    fn write(&self, targets: Range<usize>, layout: &Layout, block: &mut [u8]) -> (usize, usize) {
        let targets = &self.targets[targets];
        let sentences = targets[0].sentence as usize..targets[targets.len() - 1].sentence as usize + 1;
        let tokens = layout.write_sentences(block, &self.tokens, sentences.clone());

        let starts = &self.tree.starts;
        let first_edge = starts[tokens.start];
        layout.tree_starts.put(block, 0, starts[tokens.start..=tokens.end].iter().map(|start| start - first_edge));
        for own in sentences.map(|sentence| self.tokens.sentence(sentence)) {
            let neighbours = &self.tree.columns[starts[own.start] as usize..starts[own.end] as usize];
            let neighbours = neighbours.iter().map(|neighbour| (own.start - tokens.start) as u32 + neighbour);
            layout.tree_columns.put(block, (starts[own.start] - first_edge) as usize, neighbours);
        }

        let (mut rows, mut all_candidates) = (0, 0);
        for (index, target) in targets.iter().enumerate() {
            let (places, candidates) = (self.places_of(target), self.candidates_of(target));
            let token = self.tokens.starts[target.sentence as usize] - tokens.start as u32;
            let (row, length, first, last) = (rows as u32, places.len() as u32, target.first, target.last);
            let (first_candidate, candidate_count) = (all_candidates as u32, candidates.len() as u32);
            layout.row_tokens.put(block, rows, token..token + length);
            layout.places.put(block, rows, places.iter().copied());
            layout.candidates.put(block, all_candidates, candidates.iter().copied());
            layout.sequences.set(block, index, Sequence { token, row, length });
            layout.targets.set(block, index, Target { row, length, first, last, first_candidate, candidate_count });
            rows += places.len();
            all_candidates += candidates.len();
        }
        longest_first(layout.sequences.at(block, 0..targets.len()));
        layout.row_count.set(block, 0, rows as u32);
        layout.target_count.set(block, 0, targets.len() as u32);
        (layout.candidates.end(all_candidates), targets.len())
    }

    fn is_finite(answer: &Decision) -> bool {
        let steps =
            answer.steps.iter().map(|step| step.start_probability + step.end_probability + step.role_probability);
        (answer.probability + steps.sum::<f32>()).is_finite()
    }
}
