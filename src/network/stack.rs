//! The token BiLSTM that the frame parsers share.

use std::sync::Arc;

use super::{BiLstm, Linear, Matrix};

/// How many places a token can have relative to a target.
pub const PLACES: usize = 48;

/// The token BiLSTM that KID and the SegRNN both start with, which reads a sentence in view of one target.
#[derive(Debug, Clone, Copy)]
pub struct Stack<'a> {
    /// A token's input is its word vector, joined with the sum of its features' rows of this table.
    pub features: &'a Arc<Matrix>,
    /// With BERT, one for each layer up to `target_layer`: it maps a token's context to a term of the layer's input.
    pub context: &'a [Linear],
    /// At least one layer. KID's may differ in hidden size; the SegRNN's do not.
    pub layers: &'a [BiLstm],
    /// The layer where the target enters. Those below it, and its input product, serve all targets of a sentence.
    pub target_layer: usize,
    /// `PLACES × 8·hidden` of `target_layer`: a token's row is added to that layer's gates, forward then backward.
    pub places: &'a Matrix,
}
