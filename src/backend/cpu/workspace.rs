//! One thread's buffers. They only ever grow, so a warm worker does not allocate.

use super::bilstm::{self, Sequences};
use super::kernels::Rows;
use super::layers::Scratch;
use super::{bert, decoder, segrnn};

/// All that the networks write to. The front end and the parser share it, which keeps it in cache.
#[derive(Default)]
pub struct Workspace {
    /// A row for each token: what the last layer gave, and the next will read.
    pub(super) rows: Rows,
    /// The same, for a layer that cannot work in place.
    pub(super) spare: Rows,
    /// The GCN's output.
    pub(super) beta: Rows,
    /// BERT's context for each token. They last until the next batch, which may begin with the same sentence.
    pub(super) contexts: Rows,
    pub(super) bert: bert::Buffers,
    pub(super) sequences: Sequences,
    pub(super) lstm: bilstm::Buffers,
    pub(super) decoder: decoder::Buffers,
    pub(super) segrnn: segrnn::Buffers,
    pub(super) scratch: Scratch,
}
