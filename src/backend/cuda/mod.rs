//! The CUDA back end: a batch goes up in one copy, one graph runs a whole network, and only decisions come back.
//!
//! From the bottom up: `driver` owns CUDA's objects, and `kernels` mirrors `kernels/*.cu`. `pack` and `layers` help
//! `tagger`, `kid`, `bert` and `segrnn` to turn a network into device weights and lists of launches. The `worker` cuts
//! a `job` into portions, `input` writes each into a block as `layout` says, and a `lane` runs it. `docs/cuda.md` has
//! the whole picture.

mod bert;
mod canary;
pub mod driver;
mod input;
mod job;
pub mod kernels;
mod kid;
mod lane;
pub mod layers;
mod layout;
pub mod pack;
mod segrnn;
mod tagger;
mod worker;

use std::sync::Arc;

pub use job::Job;
pub use kid::upload_relations;
pub use worker::GpuWorker;

use self::driver::{Device, Launch, Stream};
use self::kernels::Kernels;
use self::layers::{Buffers, OnDevice, Widths, Words};
use self::layout::{Layout, Reads};
use super::{Engine, Worker};
use crate::network::Network;
use crate::{Error, Result};

/// Puts a network on the GPU of this number, and checks it there against the reference.
pub fn open(network: &Network, ordinal: usize) -> Result<Arc<dyn Engine>> {
    let checked = Gpu::load(network, ordinal).and_then(|gpu| canary::check(&gpu, network).map(|()| gpu));
    match checked {
        Ok(gpu) => Ok(gpu),
        // A device that has never worked is not lost, but unavailable.
        Err(Error::DeviceLost(cause)) => Err(Error::DeviceUnavailable(cause)),
        Err(error) => Err(error),
    }
}

/// A network's weights on a device, which all workers share.
pub struct Gpu {
    device: Arc<Device>,
    kernels: Arc<Kernels>,
    /// The front end, and then KID or the SegRNN if there is one.
    networks: Vec<Box<dyn OnDevice>>,
    reads: Reads,
    /// How many frames there are.
    frames: usize,
    /// Owns the memory of the weights.
    _stream: Stream,
}

impl Gpu {
    /// Uploads the weights and runs the RGCN. Unlike [`open`], it checks nothing.
    pub fn load(network: &Network, ordinal: usize) -> Result<Arc<Self>> {
        let device = Device::open(ordinal)?;
        let kernels = Arc::new(Kernels::load(&device)?);
        Self::upload(device, kernels, network)
    }

    fn upload(device: Arc<Device>, kernels: Arc<Kernels>, network: &Network) -> Result<Arc<Self>> {
        let mut stream = Stream::new(&device)?;
        let words = Words::upload(&mut stream, &network.vectors)?;
        let mut networks: Vec<Box<dyn OnDevice>> =
            vec![Box::new(tagger::Tagger::upload(&mut stream, words, &network.tagger)?)];
        let mut frames = 0;
        if let Some(kid) = network.kid() {
            networks.push(Box::new(kid::Kid::upload(&device, &kernels, &mut stream, words, kid)?));
            frames = kid.fkg.frames();
        } else if let Some(segrnn) = network.segrnn() {
            networks.push(Box::new(segrnn::SegRnn::upload(&mut stream, words, segrnn)?));
            frames = segrnn.frames.rows;
        }
        Ok(Arc::new(Self { device, kernels, networks, reads: Reads::of(network), frames, _stream: stream }))
    }

    fn layout(&self, size: usize) -> Layout {
        Layout::new(size, self.reads)
    }

    /// The room that a row needs in any network.
    fn widths(&self) -> Widths {
        self.networks.iter().map(|network| network.widths()).fold(Widths::default(), Widths::max)
    }

    /// Each network's launches for a portion of this size.
    fn launches(&self, size: usize, buffers: &Buffers) -> Vec<Vec<Launch>> {
        self.networks.iter().map(|network| network.launches(&self.kernels, &self.layout(size), buffers)).collect()
    }
}

impl Engine for Gpu {
    fn hardware(&self) -> String {
        let (major, minor) = self.device.capability;
        format!("{} (sm_{major}{minor})", self.device.name)
    }

    /// Several portions, so that two lanes can overlap.
    fn batch_rows(&self) -> usize {
        4 * layout::MAX_SIZE
    }

    fn worker(self: Arc<Self>) -> Result<Box<dyn Worker>> {
        self.device.check()?;
        Ok(Box::new(GpuWorker::new(self)))
    }
}
