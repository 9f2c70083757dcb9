//! The CUDA back end: a batch goes up in one copy, one graph runs a whole network, and its last kernel writes the
//! decisions into the host's memory.
//!
//! From the bottom up: `driver` owns CUDA's objects, and `kernels` mirrors `kernels/*.cu`. `pack` and `layers` help
//! `tagger`, `kid`, `bert` and `segrnn` to turn a network into device weights and lists of launches, which `networks`
//! holds. A `worker` cuts a `workload` into portions, `input` writes each into a block as `layout` says, and a `slot`
//! from the `pool` runs it. `docs/cuda.md` has the whole picture.

mod bert;
pub mod driver;
mod input;
pub mod kernels;
mod kid;
pub mod layers;
mod layout;
mod networks;
pub mod pack;
mod pool;
mod profile;
mod segrnn;
mod self_check;
mod slot;
mod tagger;
mod worker;
mod workload;

use std::sync::Arc;

pub use kid::upload_relations;
pub use profile::Profile;
pub use worker::GpuWorker;
pub use workload::Workload;

use self::driver::Device;
use self::kernels::Kernels;
use self::networks::Networks;
use self::pool::SlotPool;
use super::{Engine, Worker};
use crate::network::Network;
use crate::{Error, Result};

/// Puts a network on the GPU of this number, and checks it there against the reference.
pub fn open(network: &Network, ordinal: usize) -> Result<Arc<dyn Engine>> {
    let checked = Gpu::load(network, ordinal).and_then(|gpu| self_check::check(&gpu, network).map(|()| gpu));
    match checked {
        Ok(gpu) => Ok(gpu),
        // A device that has never worked is not lost, but unavailable.
        Err(Error::DeviceLost(cause)) => Err(Error::DeviceUnavailable(cause)),
        Err(error) => Err(error),
    }
}

/// A model's weights on a device, and the buffers to run it in. All workers share both.
pub struct Gpu {
    networks: Arc<Networks>,
    pool: SlotPool,
}

impl Gpu {
    /// Uploads the weights and runs the RGCN. Unlike [`open`], it checks nothing.
    pub fn load(network: &Network, ordinal: usize) -> Result<Arc<Self>> {
        let device = Device::open(ordinal)?;
        let kernels = Arc::new(Kernels::load(&device)?);
        Self::upload(device, kernels, network)
    }

    fn upload(device: Arc<Device>, kernels: Arc<Kernels>, network: &Network) -> Result<Arc<Self>> {
        let networks = Arc::new(Networks::upload(device, kernels, network)?);
        Ok(Arc::new(Self { pool: SlotPool::new(networks.clone()), networks }))
    }

    /// The rows of a full portion on this device.
    pub fn portion_rows(&self) -> usize {
        self.pool.portion_rows()
    }
}

impl Engine for Gpu {
    fn hardware(&self) -> String {
        let Networks { device, kernels, .. } = &*self.networks;
        let (major, minor) = device.capability;
        let from = kernels.path.as_ref().map(|path| format!(", with the kernels of {}", path.display()));
        format!("{} (sm_{major}{minor}){}", device.name, from.unwrap_or_default())
    }

    /// Several portions, so that two slots can overlap.
    fn batch_rows(&self) -> usize {
        4 * self.portion_rows()
    }

    fn worker(self: Arc<Self>) -> Result<Box<dyn Worker>> {
        self.networks.device.check()?;
        Ok(Box::new(GpuWorker::new(self)))
    }
}
