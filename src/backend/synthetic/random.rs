//! Seeded numbers, and the layers and sentences that are made of them.

use std::sync::Arc;

use crate::backend::FEATURES;
use crate::network::bert::{self, Bert, Embeddings, Layer, Norm, Weights};
use crate::network::{BiLstm, Ffn, Linear, Lstm, Matrix};

/// SplitMix64. It is written out here so that a seed means the same numbers in every release.
#[derive(Debug, Clone)]
pub struct Random(pub u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A number from 0 to `bound - 1`.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    /// `count` numbers between `-reach` and `reach`.
    pub fn numbers(&mut self, count: usize, reach: f32) -> Vec<f32> {
        (0..count).map(|_| ((self.next() >> 40) as f32 / (1 << 23) as f32 - 1.0) * reach).collect()
    }

    /// A matrix of numbers between `-reach` and `reach`.
    pub fn table(&mut self, rows: usize, columns: usize, reach: f32) -> Matrix {
        Matrix { rows, columns, data: self.numbers(rows * columns, reach) }
    }

    /// A weight whose outputs are about as large as its inputs.
    pub fn weight(&mut self, outputs: usize, inputs: usize) -> Matrix {
        self.table(outputs, inputs, (3.0 / inputs as f32).sqrt())
    }

    /// Such a weight, with a small bias.
    pub fn linear(&mut self, outputs: usize, inputs: usize) -> Linear {
        Linear { weight: self.weight(outputs, inputs), bias: self.numbers(outputs, 0.2) }
    }

    pub(super) fn ffn(&mut self, outputs: usize, hidden: usize, inputs: usize) -> Ffn {
        Ffn { hidden: self.linear(hidden, inputs), output: self.linear(outputs, hidden) }
    }

    /// A stack of BiLSTM layers of one hidden size.
    pub fn bilstms(&mut self, layers: usize, hidden: usize, inputs: usize) -> Vec<BiLstm> {
        self.bilstms_of(&vec![hidden; layers], inputs)
    }

    /// A stack with a BiLSTM layer of each of these hidden sizes.
    pub fn bilstms_of(&mut self, sizes: &[usize], mut inputs: usize) -> Vec<BiLstm> {
        let layer = |&hidden: &usize| {
            let inputs = std::mem::replace(&mut inputs, 2 * hidden);
            let lstm = |_| Lstm { input: self.linear(4 * hidden, inputs), recurrent: self.weight(4 * hidden, hidden) };
            std::array::from_fn(lstm)
        };
        sizes.iter().map(layer).collect()
    }

    /// A layer norm that is near to the plain one.
    pub fn norm(&mut self, width: usize) -> Norm {
        Norm { gain: self.near_one(width), shift: self.numbers(width, 0.2) }
    }

    fn near_one(&mut self, count: usize) -> Vec<f32> {
        self.numbers(count, 0.3).into_iter().map(|number| 1.0 + number).collect()
    }

    /// A BERT of so many layers.
    pub fn bert(&mut self, shape: bert::Shape, layers: usize) -> Bert {
        let bert::Shape { pieces, positions, width, inner, .. } = shape;
        let embeddings = Embeddings {
            pieces: self.table(pieces, width, 1.0),
            positions: self.table(positions, width, 0.5),
            norm: self.norm(width),
        };
        let layer = |_| Layer {
            query: self.linear(width, width),
            key: self.linear(width, width),
            value: self.linear(width, width),
            attended: self.linear(width, width),
            attended_norm: self.norm(width),
            intermediate: self.linear(inner, width),
            output: self.linear(width, inner),
            output_norm: self.norm(width),
        };
        let weights = Arc::new(Weights::Held(embeddings, (0..layers).map(layer).collect()));
        let mix = self.near_one(layers).into_iter().map(|share| share / layers as f32).collect();
        Bert { shape, mix, centre: self.numbers(width, 0.2), scale: self.near_one(width), weights }
    }

    /// For each token mostly one piece, and at times up to four.
    pub(super) fn pieces(&mut self, length: usize, shape: bert::Shape) -> Vec<Vec<u32>> {
        let token = |_| {
            let count = self.below(32).saturating_sub(27).clamp(1, shape.positions - 2);
            (0..count).map(|_| self.below(shape.pieces) as u32).collect()
        };
        (0..length).map(token).collect()
    }

    pub(super) fn sentence(&mut self, length: usize, words: usize, features: usize) -> Vec<(u32, [u32; FEATURES])> {
        (0..length).map(|_| (self.below(words) as u32, std::array::from_fn(|_| self.below(features) as u32))).collect()
    }
}
