//! The token BiLSTM that KID and the SegRNN both start with.

use std::sync::Arc;

use super::bilstm::{BiLstm, Shifts};
use super::kernels::{Arithmetic, Dense, Rows, add_scaled};
use super::layers::Embedding;
use super::simd::Isa;
use super::workspace::Workspace;
use crate::backend::{Batch, Limits};
use crate::network::{self, Linear, Vectors};

/// The token BiLSTM, packed.
pub struct Stack {
    isa: Isa,
    embedding: Embedding,
    /// With BERT, one for each layer up to `target_layer`.
    context: Vec<Dense>,
    layers: Vec<BiLstm>,
    target_layer: usize,
    places: Rows,
}

impl Stack {
    pub fn new(arithmetic: Arithmetic, vectors: &Arc<Vectors>, stack: network::Stack<'_>) -> Self {
        let embedding = Embedding::new(arithmetic.isa, vectors, stack.features);
        let hidden = |depth: usize| stack.layers[depth][0].hidden();
        let context = |(depth, linear): (usize, &Linear)| {
            let states = [hidden(depth.saturating_sub(1)); 2];
            let outputs = if depth == 0 { &embedding.parts } else { &states };
            Dense::rotated(arithmetic, &[linear], &[linear.weight.columns], outputs)
        };
        Self {
            context: stack.context.iter().enumerate().map(context).collect(),
            isa: arithmetic.isa,
            layers: BiLstm::stack(arithmetic, stack.layers, &embedding.parts),
            embedding,
            target_layer: stack.target_layer,
            places: Rows::padded(&stack.places.data, &[hidden(stack.target_layer); 8]),
        }
    }

    /// Leaves the last layer's states in the workspace, with a row for each token of each target in turn, and shows
    /// the first layer's to `first_layer`. With BERT, the workspace must have the contexts.
    pub fn apply(&self, batch: &Batch, space: &mut Workspace, mut first_layer: impl FnMut(&Rows)) {
        let Workspace { rows, spare, contexts, sequences, lstm, scratch, .. } = space;
        self.embedding.apply(&batch.tokens, 0..batch.tokens.words.len(), rows);
        sequences.set_sentences(&batch.tokens);
        for (depth, layer) in self.layers.iter().enumerate() {
            if let Some(context) = self.context.get(depth) {
                context.apply(contexts, spare, &mut scratch.quantised);
                add_scaled(self.isa, rows.all_mut(), 1.0, spare.all_mut());
            }
            let shifts = (depth == self.target_layer).then(|| {
                let sentences = batch.targets.iter().map(|target| batch.tokens.sentence(target.sentence as usize));
                sequences.set(sentences.map(|tokens| (tokens.start, tokens.len())));
                Shifts { table: &self.places, rows: &batch.places }
            });
            layer.apply(rows, sequences, shifts, lstm);
            sequences.read_outputs();
            if depth == 0 {
                first_layer(rows);
            }
        }
    }

    /// Whether the first layer has a row for each token of each sentence, and not of each target.
    pub fn shares_first_layer(&self) -> bool {
        self.target_layer > 0
    }

    /// Grows the buffers to what batches within `limits` need.
    pub fn reserve(&self, limits: Limits, space: &mut Workspace) {
        let Workspace { rows, spare, contexts, sequences, lstm, scratch, .. } = space;
        sequences.reserve(limits.targets);
        for (depth, layer) in self.layers.iter().enumerate() {
            let count = |shared: bool| if shared { limits.tokens } else { limits.rows };
            layer.reserve(count(depth <= self.target_layer), count(depth < self.target_layer), rows, lstm);
        }
        // A count of 0 says that no contexts are kept.
        self.context.iter().for_each(|context| context.reserve(limits.tokens, contexts, spare, &mut scratch.quantised));
        contexts.reshape(0, contexts.width());
    }
}
