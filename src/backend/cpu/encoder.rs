//! KID's sentence encoder: equations 2 and 3.

use std::sync::Arc;

use super::kernels::{Arithmetic, Dense, Rows, add_scaled, add_weighted};
use super::simd::Isa;
use super::stack::Stack;
use super::workspace::Workspace;
use crate::backend::{Batch, BatchTarget, Limits};
use crate::network::{Kid, Vectors};

/// The GCN takes whole targets until it has this many rows: enough to fill its tiles, and few enough for the cache.
const GCN_ROWS: usize = 48;

/// The sentence encoder, packed.
pub struct Encoder {
    isa: Isa,
    stack: Stack,
    gcn: Dense,
}

impl Encoder {
    /// Packs the encoder.
    pub fn new(arithmetic: Arithmetic, vectors: &Arc<Vectors>, kid: &Kid) -> Self {
        let hidden = kid.gcn.bias.len() / 2;
        Self {
            isa: arithmetic.isa,
            stack: Stack::new(arithmetic, vectors, kid.stack()),
            gcn: Dense::new(arithmetic, &kid.gcn, &[hidden; 2], &[hidden; 2]).with_relu(),
        }
    }

    /// Equation 2: leaves `α` in the workspace, with a row for each token of each target in turn. With BERT, the
    /// workspace must have the contexts.
    pub fn bilstm(&self, batch: &Batch, space: &mut Workspace) {
        self.stack.apply(batch, space, |_| ());
    }

    /// Equation 3: turns the workspace's `α` into `h = α + β`.
    pub fn gcn(&self, batch: &Batch, space: &mut Workspace) {
        let Workspace { rows, spare, beta, scratch, .. } = space;
        let mut targets = &batch.targets[..];
        while let Some(first) = targets.first().map(|target| target.places.start as usize) {
            let count = targets.partition_point(|target| (target.places.start as usize) < first + GCN_ROWS);
            let end = targets[count - 1].places.end as usize;
            spare.reshape(end - first, rows.width());
            spare.all_mut().fill(0.0);
            for target in &targets[..count] {
                self.gather(batch, target, rows, spare, first);
            }
            self.gcn.apply(spare, beta, &mut scratch.quantised);
            add_scaled(self.isa, rows.slice_mut(first..end), 1.0, beta.all_mut());
            targets = &targets[count..];
        }
    }

    /// Equation 19's sum over neighbours, which may come before the weights as well as after them.
    /// Row `r` of `alpha` has row `r - first` of `sums`.
    fn gather(&self, batch: &Batch, target: &BatchTarget, alpha: &Rows, sums: &mut Rows, first: usize) {
        let tokens = batch.tokens.sentence(target.sentence as usize);
        let neighbours = |token: usize| batch.tree.neighbours(tokens.start + token);
        let row = target.places.start as usize;
        for token in 0..tokens.len() {
            let (sum, around) = (&mut sums[row + token - first], neighbours(token));
            let term =
                |other: usize| (1.0 / ((around.len() * neighbours(other).len()) as f32).sqrt(), &alpha[row + other]);
            add_weighted(self.isa, sum, around.iter().map(|&other| term(other as usize)));
        }
    }

    /// Grows the buffers to what batches within `limits` need.
    pub fn reserve(&self, limits: Limits, space: &mut Workspace) {
        self.stack.reserve(limits, space);
        let Workspace { spare, beta, scratch, .. } = space;
        self.gcn.reserve(GCN_ROWS + limits.sentence_tokens, spare, beta, &mut scratch.quantised);
    }
}
