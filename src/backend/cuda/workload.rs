//! The two kinds of call, as lists of items that can be cut into portions.

use std::ops::Range;

use bytemuck::Pod;

use super::input::pieces_of;
use super::kernels::Extent;
use super::layout::{Demand, ExtraInputs, Layout};
use crate::backend::{Batch, Decision, Spans, Tagged, Tokens};

/// The work of one call: sentences to tag, or targets to parse. Any run of its items can go as one portion.
pub trait Workload {
    /// What comes back.
    type Answer: Pod;
    /// Which of the model's networks does it.
    const NETWORK: usize;

    fn items(&self) -> usize;

    /// The room that an item takes in a portion that begins with the item `first`.
    fn demand(&self, item: usize, first: usize, extras: ExtraInputs) -> Demand;

    /// The room that all items take in one portion.
    fn whole_demand(&self, extras: ExtraInputs) -> Demand {
        (0..self.items()).fold(Demand::default(), |sum, item| sum + self.demand(item, 0, extras))
    }

    /// Writes some items, which fit the layout. Returns how many bytes must go up, and how many answers come down.
    fn write(&self, items: Range<usize>, layout: &Layout, block: &mut [u8]) -> (usize, usize);

    /// Whether an answer's probabilities are numbers.
    fn is_finite(answer: &Self::Answer) -> bool;
}

impl Workload for Tokens {
    type Answer = Tagged;
    const NETWORK: usize = 0;

    fn items(&self) -> usize {
        self.sentences()
    }

    fn demand(&self, sentence: usize, _: usize, _: ExtraInputs) -> Demand {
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

impl Workload for Batch {
    type Answer = Decision;
    const NETWORK: usize = 1;

    fn items(&self) -> usize {
        self.targets.len()
    }

    /// What a sentence's targets share counts with the first of them.
    fn demand(&self, item: usize, first: usize, extras: ExtraInputs) -> Demand {
        let target = &self.targets[item];
        let leads = item == first || self.targets[item - 1].sentence != target.sentence;
        let (rows, candidates) = (target.places.len(), target.candidates.len());
        let mut demand = Demand { rows, sequences: 1, candidates, ..Demand::default() };
        if extras.pieces && leads {
            demand.pieces = pieces_of(&self.pieces, self.tokens.sentence(target.sentence as usize)).len();
        }
        if let Some(settings) = extras.spans {
            demand.spans = if leads || settings.each_target { Spans::new(rows, settings.longest).count() } else { 0 };
            demand.paths = if settings.pipelined { self.syntax.paths_of(item).len() } else { 0 };
        }
        demand
    }

    fn write(&self, targets: Range<usize>, layout: &Layout, block: &mut [u8]) -> (usize, usize) {
        let sentences =
            self.targets[targets.start].sentence as usize..self.targets[targets.end - 1].sentence as usize + 1;
        let tokens = layout.write_sentences(block, &self.tokens, sentences.clone());
        let candidates = layout.write_targets(block, self, targets.clone(), tokens.start);
        if layout.extras.tree {
            layout.write_tree(block, self, sentences, tokens.clone());
        }
        if layout.extras.pieces {
            layout.write_pieces(block, &self.pieces, tokens);
        }
        if let Some(settings) = layout.extras.spans {
            layout.write_spans(block, self, targets.clone(), settings);
        }
        (layout.candidates.end(candidates), targets.len())
    }

    fn is_finite(answer: &Decision) -> bool {
        let steps =
            answer.steps.iter().map(|step| step.start_probability + step.end_probability + step.role_probability);
        (answer.probability + steps.sum::<f32>()).is_finite()
    }
}
