//! The seam between the linguistics and the arithmetic: whole batches go in, decisions come out.

pub mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;
pub mod reference;
mod select;
pub mod synthetic;
pub mod verify;

use std::sync::Arc;

pub use select::{Selected, select};

pub use crate::network::batch::*;
use crate::{Error, Result};

/// Says, with an error, that a call must give up.
pub type StopCheck<'a> = &'a dyn Fn() -> Result<()>;

/// A model's networks, packed for one device. It is immutable, and shared by all parsers of the model.
pub trait Engine: Send + Sync {
    /// What it runs on, for people: an instruction set or a GPU's name.
    fn hardware(&self) -> String;

    /// The most [`Batch::rows`], or tokens to tag, that are worth sending at once.
    /// A batch exceeds this only if it is one sentence with one target.
    fn batch_rows(&self) -> usize;

    /// Makes the buffers for one thread.
    fn worker(self: Arc<Self>) -> Result<Box<dyn Worker>>;
}

/// Runs batches, one at a time. What it gives for a sentence or a target never depends on the rest of the batch.
///
/// A batch is never empty, a sentence has 1 to [`MAX_SENTENCE_TOKENS`](crate::MAX_SENTENCE_TOKENS) tokens, and
/// every index is in range. Of equal scores, the first wins.
pub trait Worker: Send {
    /// Runs the front end, and replaces `out` with one entry for each token.
    fn tag(&mut self, tokens: &Tokens, out: &mut Vec<Tagged>) -> Result<()>;

    /// Runs KID or the SegRNN, one of which the model must have, and replaces `out` with one entry for each target.
    fn parse(&mut self, batch: &Batch, out: &mut Vec<Decision>) -> Result<()>;

    /// Like [`parse`](Self::parse). Where one batch can take a good part of a second, as BERT's can on a CPU, it calls
    /// `check` now and then, and gives up with its error.
    fn parse_until(&mut self, batch: &Batch, out: &mut Vec<Decision>, _check: StopCheck<'_>) -> Result<()> {
        self.parse(batch, out)
    }

    /// Runs BERT alone, and replaces `out` with each token's context, end to end. The trainer and the benchmarks use
    /// this, and a parse does not.
    fn contexts(&mut self, _pieces: &Pieces, _out: &mut Vec<f32>) -> Result<()> {
        Err(Error::Options("only the CPU back end gives BERT's contexts".into()))
    }

    /// Reserves all that batches within `limits` need, so that they allocate nothing.
    fn warm_up(&mut self, limits: Limits) -> Result<()>;
}
