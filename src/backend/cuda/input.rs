//! Writes the sentences and targets of a portion into its block.

use std::cmp::Reverse;
use std::ops::Range;

use super::kernels::{Extent, PANEL, Piece, Queries, Segmented, Sequence, Target, Token};
use super::layout::{Layout, SpanSettings};
use crate::backend::{Batch, PATH_STEPS, Path, Pieces, Spans, Tokens};

impl Layout {
    /// Writes what every network reads of some sentences, and returns which tokens those have.
    pub fn write_sentences(&self, block: &mut [u8], all: &Tokens, sentences: Range<usize>) -> Range<usize> {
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

    /// Writes some targets, whose first sentence begins with `first_token`, and returns how many candidates they have.
    pub fn write_targets(&self, block: &mut [u8], batch: &Batch, targets: Range<usize>, first_token: usize) -> usize {
        let (mut rows, mut all_candidates) = (0, 0);
        for (index, target) in batch.targets[targets.clone()].iter().enumerate() {
            let (places, candidates) = (batch.places_of(target), batch.candidates_of(target));
            let token = batch.tokens.starts[target.sentence as usize] - first_token as u32;
            let (row, length, first, last) = (rows as u32, places.len() as u32, target.first, target.last);
            let (first_candidate, candidate_count) = (all_candidates as u32, candidates.len() as u32);
            if self.extras.tree {
                self.row_tokens.put(block, rows, token..token + length);
            }
            self.places.put(block, rows, places.iter().map(|&place| place.into()));
            self.candidates.put(block, all_candidates, candidates.iter().copied());
            self.sequences.set(block, index, Sequence { token, row, length });
            self.targets.set(block, index, Target { row, length, first, last, first_candidate, candidate_count });
            rows += places.len();
            all_candidates += candidates.len();
        }
        longest_first(self.sequences.at(block, 0..targets.len()));
        self.row_count.set(block, 0, rows as u32);
        self.target_count.set(block, 0, targets.len() as u32);
        all_candidates
    }

    /// Writes the dependency trees of some sentences, which have these tokens.
    pub fn write_tree(&self, block: &mut [u8], batch: &Batch, sentences: Range<usize>, tokens: Range<usize>) {
        let starts = &batch.tree.starts;
        let first_edge = starts[tokens.start];
        self.tree_starts.put(block, 0, starts[tokens.start..=tokens.end].iter().map(|start| start - first_edge));
        for own in sentences.map(|sentence| batch.tokens.sentence(sentence)) {
            let neighbours = &batch.tree.columns[starts[own.start] as usize..starts[own.end] as usize];
            let neighbours = neighbours.iter().map(|neighbour| (own.start - tokens.start) as u32 + neighbour);
            self.tree_columns.put(block, (starts[own.start] - first_edge) as usize, neighbours);
        }
    }

    /// Writes what BERT reads of the sentences that have these tokens.
    pub fn write_pieces(&self, block: &mut [u8], all: &Pieces, tokens: Range<usize>) {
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

    /// Writes what the SegRNN reads of some targets beside their rows.
    pub fn write_spans(&self, block: &mut [u8], batch: &Batch, targets: Range<usize>, settings: SpanSettings) {
        let (mut rows, mut spans, mut paths, mut first_span) = (0, 0, 0, 0);
        for (index, number) in targets.enumerate() {
            let target = &batch.targets[number];
            if index == 0 || settings.each_target || batch.targets[number - 1].sentence != target.sentence {
                let length = target.places.len();
                first_span = spans as u32;
                let sequence = Sequence { token: rows as u32, row: first_span, length: length as u32 };
                self.span_sequences.at(block, rows..rows + length).fill(sequence);
                if settings.pipelined {
                    self.span_syntax.put(block, spans, batch.syntax.spans_of(target.sentence as usize).iter().copied());
                }
                rows += length;
                spans += Spans::new(length, settings.longest).count();
            }
            let unit = batch.units[number];
            self.segmented.set(block, index, Segmented { unit, first_span, first_path: paths as u32 });
            if settings.pipelined {
                paths = self.write_paths(block, batch.syntax.paths_of(number), paths);
            }
        }
        self.span_count.set(block, 0, spans as u32);
    }

    /// Writes more paths after the first `count`, and returns how many there are then.
    fn write_paths(&self, block: &mut [u8], paths: &[Path], count: usize) -> usize {
        for (index, path) in (count..).zip(paths) {
            let row = index * PATH_STEPS;
            self.path_features.set(block, index, path.feature);
            self.path_steps.put(block, row, path.steps.iter().map(|&step| step as u16));
            self.path_sequences.set(block, index, Sequence { token: 0, row: row as u32, length: PATH_STEPS as u32 });
        }
        self.path_count.set(block, 0, (count + paths.len()) as u32);
        count + paths.len()
    }
}

/// The pieces of the whole sentences that have these tokens, with the marks around them.
pub fn pieces_of(all: &Pieces, tokens: Range<usize>) -> Range<usize> {
    all.of_token(tokens.start).start - 1..all.of_token(tokens.end - 1).end + 1
}

fn longest_first(sequences: &mut [Sequence]) {
    sequences.sort_unstable_by_key(|sequence| Reverse(sequence.length));
}
