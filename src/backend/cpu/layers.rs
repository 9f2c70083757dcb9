//! The small pieces that the networks are made of.

use std::sync::Arc;

use super::kernels::{Dense, Format, Quantised, Rows, add_scaled, padded};
use super::simd::Isa;
use crate::backend::Tokens;
use crate::network::{self, Matrix, Vectors};

/// A token's word vector, joined with the sum of its features' rows.
pub struct Embedding {
    isa: Isa,
    vectors: Arc<Vectors>,
    features: Rows,
    /// The unpadded sizes of the two parts.
    pub parts: [usize; 2],
}

impl Embedding {
    pub fn new(isa: Isa, vectors: &Arc<Vectors>, features: &Matrix) -> Self {
        let parts = [vectors.size, features.columns];
        Self { isa, vectors: vectors.clone(), features: Rows::padded(&features.data, &[features.columns]), parts }
    }

    /// Replaces `out` with a row for each token.
    pub fn apply(&self, tokens: &Tokens, out: &mut Rows) {
        let split = padded(self.vectors.size);
        out.reshape(tokens.words.len(), split + self.features.width());
        out.all_mut().fill(0.0);
        for (token, (&word, features)) in tokens.words.iter().zip(&tokens.features).enumerate() {
            let (vector, sum) = out[token].split_at_mut(split);
            vector.iter_mut().zip(self.vectors.row(word)).for_each(|(slot, number)| *slot = number);
            for &feature in features {
                add_scaled(self.isa, sum, 1.0, &self.features[feature as usize]);
            }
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
    pub fn new(format: Format, ffn: &network::Ffn, inputs: &[usize], outputs: &[usize]) -> Self {
        let hidden = [ffn.hidden.weight.rows];
        Self {
            hidden: Dense::new(format, &ffn.hidden, inputs, &hidden).with_relu(),
            output: Dense::new(format, &ffn.output, &hidden, outputs),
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

/// The label of the highest score, the first of equals, and its share of the softmax. `scores` must not be empty.
pub fn choose(mut scores: impl Iterator<Item = (u32, f32)>) -> (u32, f32) {
    /// A score that is this far below the best adds less to the total than f32 can show.
    const NEGLIGIBLE: f32 = -17.0;
    let (mut best, mut most) = scores.next().expect("there is always something to choose");
    let mut total = 1.0;
    for (label, score) in scores {
        if score > most {
            total = total * (most - score).exp() + 1.0;
            (best, most) = (label, score);
        } else if score - most > NEGLIGIBLE {
            total += (score - most).exp();
        }
    }
    (best, 1.0 / total)
}

/// Lets `vector` hold `count` items without allocating.
pub fn make_room<T>(vector: &mut Vec<T>, count: usize) {
    vector.reserve(count.saturating_sub(vector.len()));
}
