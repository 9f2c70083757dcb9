//! The self-check that a GPU must pass before it is given a user's text.

use std::sync::Arc;

use super::layout::{MIN_SIZE, ROWS_PER_PIECE};
use super::{Gpu, GpuWorker};
use crate::backend::synthetic::{self, Sizes};
use crate::backend::{Worker, verify};
use crate::network::Network;
use crate::network::bert::Shape;
use crate::{Error, Precision, Result};

/// Tokens and targets of each sentence: several lengths within one tile, and few enough for the slow reference.
const SENTENCES: [(usize, usize); 3] = [(4, 2), (11, 2), (1, 1)];
const SEED: u64 = 1;

/// A BERT that costs the reference a thousandth of a real one, with heads of the full size.
const MINIATURE_BERT: Sizes =
    Sizes { bert: Some((Shape { pieces: 61, positions: 64, width: 128, heads: 2, inner: 96 }, 1)), ..Sizes::SMALL };

/// Sends fixed sentences through every kernel, with the model's own weights, and compares with the reference.
///
/// Two models need more, and for them a random miniature of the same kind goes first:
///
/// - A real BERT is too slow in the reference for more than a few pieces. Those do reach every weight, and each product
///   and norm at its real width. What only more pieces reach, which is other windows and further tiles of rows and
///   keys, is the same code for any weights.
/// - A trained SegRNN may find no segment among random words, which would leave no marginal to compare.
pub fn check(gpu: &Arc<Gpu>, network: &Network) -> Result<()> {
    let miniature = |sizes: &Sizes, sentences: &[(usize, usize)]| {
        let mut network = synthetic::network(sizes, SEED);
        let batch = synthetic::batch(&network, sentences, SEED);
        synthetic::ensure_segments(&mut network, &batch);
        compare(&Gpu::upload(gpu.networks.device.clone(), gpu.networks.kernels.clone(), &network)?, &network, sentences)
    };
    if network.bert().is_some() {
        miniature(&MINIATURE_BERT, &[(4, 1), (70, 1)])?;
        return compare(gpu, network, &[(3, 4)]);
    }
    if network.segrnn().is_some() {
        miniature(&Sizes::SMALL_PIPELINED, &SENTENCES)?;
    }
    compare(gpu, network, &SENTENCES)
}

/// The front end tags `SENTENCES`, and the rest of the network parses `sentences`.
fn compare(gpu: &Arc<Gpu>, network: &Network, sentences: &[(usize, usize)]) -> Result<()> {
    let tokens = synthetic::tokens(network, &SENTENCES.map(|(tokens, _)| tokens), SEED);
    let batch = synthetic::batch(network, sentences, SEED);
    let mut worker = GpuWorker::new(gpu.clone());
    let mut answers = |min_rows| -> Result<_> {
        let (mut tags, mut decisions) = (Vec::new(), Vec::new());
        worker.min_rows = min_rows;
        worker.tag(&tokens, &mut tags)?;
        if network.finds_frames() {
            worker.parse(&batch, &mut decisions)?;
        }
        Ok((tags, decisions))
    };
    let bulk =
        gpu.networks.kernels.tuning.bulk_rows as usize * if gpu.networks.extras.pieces { ROWS_PER_PIECE } else { 1 };
    let (in_bulk, alone) = (answers(bulk)?, answers(MIN_SIZE)?);

    let mut deviation = verify::tags(network, &tokens, &alone.0);
    if network.finds_frames() {
        deviation = deviation.merge(verify::decisions(network, &batch, &alone.1));
    }
    let fault = if !deviation.within(verify::tolerance(Precision::F16)) {
        format!("its probabilities are up to {:.3} from the reference's", deviation.probability.max(deviation.regret))
    } else if in_bulk != alone {
        "its answers depend on the size of the batch".into()
    } else {
        return Ok(());
    };
    Err(Error::DeviceUnavailable(format!("the GPU ({}) failed its self-check: {fault}", gpu.networks.device.name)))
}
