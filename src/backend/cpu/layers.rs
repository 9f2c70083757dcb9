//! The small pieces that the networks are made of.

use std::ops::Range;
use std::sync::Arc;

use super::kernels::{Arithmetic, Dense, Quantised, Rows, add_weighted, padded};
use super::simd::Isa;
use crate::backend::Tokens;
use crate::network::{self, Matrix, Vectors};

/// A token's word vector, joined with the sum of its features' rows.
pub struct Embedding {
    isa: Isa,
    vectors: Arc<Vectors>,
    features: Arc<Matrix>,
    /// The unpadded sizes of the two parts.
    pub parts: [usize; 2],
}

impl Embedding {
    pub fn new(isa: Isa, vectors: &Arc<Vectors>, features: &Arc<Matrix>) -> Self {
        let parts = [vectors.size, features.columns];
        Self { isa, vectors: vectors.clone(), features: features.clone(), parts }
    }

    /// Replaces `out` with a row for each of `tokens` in `range`.
    pub fn apply(&self, tokens: &Tokens, range: Range<usize>, out: &mut Rows) {
        let [split, rest] = self.parts.map(padded);
        out.reshape(range.len(), split + rest);
        out.all_mut().fill(0.0);
        for (row, token) in range.enumerate() {
            let (vector, sum) = out[row].split_at_mut(split);
            vector.iter_mut().zip(self.vectors.row(tokens.words[token])).for_each(|(slot, number)| *slot = number);
            let features = tokens.features[token].iter().map(|&feature| (1.0, self.features.row(feature as usize)));
            add_weighted(self.isa, sum, features);
        }
    }
}

/// What a layer needs only while it runs.
#[derive(Default)]
pub struct Scratch {
    pub quantised: Quantised,
    hidden: Rows,
}

/// Two linear layers with a ReLU between them.
pub struct Ffn {
    hidden: Dense,
    output: Dense,
}

impl Ffn {
    /// Packs an FFN whose input and output are joined from parts of these sizes.
    pub fn new(arithmetic: Arithmetic, ffn: &network::Ffn, inputs: &[usize], outputs: &[usize]) -> Self {
        let hidden = [ffn.hidden.weight.rows];
        Self {
            hidden: Dense::new(arithmetic, &ffn.hidden, inputs, &hidden).with_relu(),
            output: Dense::new(arithmetic, &ffn.output, &hidden, outputs),
        }
    }

    /// The padded size of an input.
    pub fn inputs(&self) -> usize {
        self.hidden.inputs()
    }

    pub fn apply(&self, inputs: &Rows, outputs: &mut Rows, scratch: &mut Scratch) {
        self.hidden.apply(inputs, &mut scratch.hidden, &mut scratch.quantised);
        self.output.apply(&scratch.hidden, outputs, &mut scratch.quantised);
    }

    pub fn reserve(&self, rows: usize, inputs: &mut Rows, outputs: &mut Rows, scratch: &mut Scratch) {
        self.hidden.reserve(rows, inputs, &mut scratch.hidden, &mut scratch.quantised);
        self.output.reserve(rows, &mut scratch.hidden, outputs, &mut scratch.quantised);
    }
}

/// Lets `vector` hold `count` items without allocating.
pub fn make_room<T>(vector: &mut Vec<T>, count: usize) {
    vector.reserve(count.saturating_sub(vector.len()));
}
