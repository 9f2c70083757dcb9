//! The tagger's parameters.

use std::sync::Arc;

use super::{BiLstm, Linear, Matrix};

/// The front end's network, which tags each token and points at its head.
#[derive(Debug, Clone)]
pub struct Tagger {
    /// A token's input is its word vector, joined with the sum of its features' rows of this table.
    pub features: Arc<Matrix>,
    /// At least one layer, all of one hidden size.
    pub layers: Vec<BiLstm>,
    /// With a ReLU, gives the `u` that the next three read.
    pub hidden: Linear,
    /// A score for each tag.
    pub tag: Linear,
    /// Token `i` scores the head `j` by `query(u_i) · key(u_j) + distance(i, j)`. The root points at itself.
    pub query: Linear,
    /// See `query`.
    pub key: Linear,
    /// A bias for each `j - i` from `-reach` to `reach`: an odd number of them.
    pub distance: Vec<f32>,
}

impl Tagger {
    /// The bias for `head` as the head of `token`. Distances past the table's reach share its ends.
    pub fn distance(&self, token: usize, head: usize) -> f32 {
        let reach = self.distance.len() / 2;
        self.distance[(head + reach).saturating_sub(token).min(2 * reach)]
    }
}
