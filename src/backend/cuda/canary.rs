//! The self-check that a GPU must pass before it is given a user's text.

use std::sync::Arc;

use super::kernels::BULK_ROWS;
use super::lane::MIN_SIZE;
use super::{Gpu, GpuWorker};
use crate::backend::{Worker, synthetic, verify};
use crate::model::network::Network;
use crate::{Error, Precision, Result};

/// Tokens and targets of each sentence: several lengths within one tile, and few enough for the slow reference.
const SENTENCES: [(usize, usize); 3] = [(4, 2), (11, 2), (1, 1)];
const SEED: u64 = 1;

/// Sends a fixed batch through every kernel, with the model's own weights, and compares with the reference.
pub fn check(gpu: &Arc<Gpu>, network: &Network) -> Result<()> {
    let tokens = synthetic::tokens(network, &SENTENCES.map(|(tokens, _)| tokens), SEED);
    let batch = synthetic::batch(network, &SENTENCES, SEED);
    let mut worker = GpuWorker::new(gpu.clone());
    let mut answers = |floor| -> Result<_> {
        let (mut tags, mut decisions) = (Vec::new(), Vec::new());
        worker.floor = floor;
        worker.tag(&tokens, &mut tags)?;
        if network.kid.is_some() {
            worker.parse(&batch, &mut decisions)?;
        }
        Ok((tags, decisions))
    };
    let (in_bulk, alone) = (answers(BULK_ROWS)?, answers(MIN_SIZE)?);

    let mut deviation = verify::tags(network, &tokens, &alone.0);
    if network.kid.is_some() {
        deviation = deviation.merge(verify::decisions(network, &batch, &alone.1));
    }
    let fault = if !deviation.within(verify::tolerance(Precision::F16)) {
        format!("its probabilities are up to {:.3} from the reference's", deviation.probability.max(deviation.regret))
    } else if in_bulk != alone {
        "its answers depend on the size of the batch".into()
    } else {
        return Ok(());
    };
    Err(Error::DeviceUnavailable(format!("the GPU ({}) {}: {fault}", gpu.device.name, verify::FAILED)))
}
