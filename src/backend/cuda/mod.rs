//! The CUDA back end: a batch goes up in one copy, one graph runs a whole network, and only decisions come back.
//!
//! From the bottom up: `driver` owns CUDA's objects, and `kernels` mirrors `kernels/*.cu`. `pack` and `layers` help
//! `tagger`, `kid` and `bert` to turn a network into device weights and lists of launches. `input` writes a portion of
//! a batch into a block as `layout` says, a `lane` runs it, and the `worker` deals the portions out. `docs/cuda.md` has
//! the whole picture.

mod bert;
mod canary;
pub mod driver;
mod input;
pub mod kernels;
mod kid;
mod lane;
pub mod layers;
mod layout;
pub mod pack;
mod tagger;
mod worker;

use std::sync::Arc;

pub use input::Job;
pub use kid::upload_relations;
pub use worker::GpuWorker;

use self::driver::{Device, Launch, Stream};
use self::kernels::Kernels;
use self::layers::{Buffers, Widths, Words};
use self::layout::Layout;
use super::{Engine, Worker};
use crate::model::network::Network;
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
    tagger: tagger::Tagger,
    kid: Option<kid::Kid>,
    /// Owns the memory of the weights.
    _stream: Stream,
}

impl Gpu {
    /// Uploads the weights and runs the RGCN. Unlike [`open`], it checks nothing.
    pub fn load(network: &Network, ordinal: usize) -> Result<Arc<Self>> {
        if network.segrnn.is_some() {
            return Err(Error::DeviceUnavailable("the CUDA back end cannot run the architecture segrnn".into()));
        }
        let device = Device::open(ordinal)?;
        let kernels = Arc::new(Kernels::load(&device)?);
        Self::upload(device, kernels, network)
    }

    fn upload(device: Arc<Device>, kernels: Arc<Kernels>, network: &Network) -> Result<Arc<Self>> {
        let mut stream = Stream::new(&device)?;
        let words = Words::upload(&mut stream, &network.vectors)?;
        let tagger = tagger::Tagger::upload(&mut stream, words, &network.tagger)?;
        let kid = network.kid.as_ref().map(|kid| kid::Kid::upload(&device, &kernels, &mut stream, words, kid));
        Ok(Arc::new(Self { kid: kid.transpose()?, device, kernels, tagger, _stream: stream }))
    }

    fn frames(&self) -> usize {
        self.kid.as_ref().map_or(0, |kid| kid.frames)
    }

    fn has_bert(&self) -> bool {
        self.kid.as_ref().is_some_and(|kid| kid.bert.is_some())
    }

    fn layout(&self, size: usize) -> Layout {
        Layout::new(size, self.has_bert())
    }

    /// The room that a row needs in either network.
    fn widths(&self) -> Widths {
        self.kid.iter().map(kid::Kid::widths).fold(self.tagger.widths(), Widths::max)
    }

    /// The front end's launches for a portion of this size, and KID's if there is one.
    fn launches(&self, size: usize, buffers: &Buffers) -> Vec<Vec<Launch>> {
        let layout = self.layout(size);
        let kid = self.kid.iter().map(|kid| kid.launches(&self.kernels, &layout, buffers));
        [self.tagger.launches(&self.kernels, &layout, buffers)].into_iter().chain(kid).collect()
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
