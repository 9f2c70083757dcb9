//! Writes the sentences and targets of a portion into its block.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::Pod;

use super::kernels::{Extent, PANEL, Piece, Queries, Sequence, Target, Token};
use super::layout::{Demand, Layout};
use crate::backend::{Batch, Decision, Pieces, Tagged, Tokens};

impl Layout {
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

    /// Writes what BERT reads of the sentences that have these tokens.
    fn write_pieces(&self, block: &mut [u8], all: &Pieces, tokens: Range<usize>) {
        let pieces = pieces_of(all, tokens.clone());
        let extent = |own: Range<usize>| Extent { first: (own.start - pieces.start) as u32, length: own.len() as u32 };
        self.token_pieces.put(block, 0, tokens.clone().map(|token| extent(all.of_token(token))));
        let mut count = 0;
        for own in all.windows_of(tokens).map(|window| all.of_window(window)) {
            let (window, words) = (extent(own.clone()), all.ids[own].iter().enumerate());
            let piece = |(position, &word)| Piece { word, position: position as u32 };
            self.pieces.put(block, window.first as usize, words.map(piece));
            for first in (window.first..window.first + window.length).step_by(PANEL) {
                self.queries.set(block, count, Queries { first, window });
                count += 1;
            }
        }
        self.piece_count.set(block, 0, pieces.len() as u32);
        self.query_count.set(block, 0, count as u32);
    }
}

/// The pieces of the whole sentences that have these tokens, with the marks around them; none without a BERT.
fn pieces_of(all: &Pieces, tokens: Range<usize>) -> Range<usize> {
    if all.ids.is_empty() { 0..0 } else { all.of_token(tokens.start).start - 1..all.of_token(tokens.end - 1).end + 1 }
}

fn longest_first(sequences: &mut [Sequence]) {
    sequences.sort_unstable_by_key(|sequence| Reverse(sequence.length));
}

/// The work of one call: sentences to tag, or targets to parse. Any run of its items can go as one portion.
pub trait Job {
    /// What comes back.
    type Answer: Pod;
    /// Which of a size's graphs does it.
    const GRAPH: usize;

    fn items(&self) -> usize;

    /// The room that an item takes in a portion that begins with the item `first`.
    fn demand(&self, item: usize, first: usize) -> Demand;

    /// The room that all items take in one portion.
    fn whole_demand(&self) -> Demand {
        (0..self.items()).fold(Demand::default(), |sum, item| sum + self.demand(item, 0))
    }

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

    fn demand(&self, sentence: usize, _: usize) -> Demand {
        Demand { rows: self.sentence(sentence).len(), sequences: 1, ..Demand::default() }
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

    /// A sentence's pieces count with the first of its targets.
    fn demand(&self, item: usize, first: usize) -> Demand {
        let target = &self.targets[item];
        let leads = item == first || self.targets[item - 1].sentence != target.sentence;
        let pieces = pieces_of(&self.pieces, self.tokens.sentence(target.sentence as usize));
        Demand {
            rows: target.places.len(),
            sequences: 1,
            pieces: if leads { pieces.len() } else { 0 },
            candidates: target.candidates.len(),
        }
    }

    fn write(&self, targets: Range<usize>, layout: &Layout, block: &mut [u8]) -> (usize, usize) {
        let targets = &self.targets[targets];
        let sentences = targets[0].sentence as usize..targets[targets.len() - 1].sentence as usize + 1;
        let tokens = layout.write_sentences(block, &self.tokens, sentences.clone());
        if !self.pieces.ids.is_empty() {
            layout.write_pieces(block, &self.pieces, tokens.clone());
        }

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
