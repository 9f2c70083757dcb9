//! All networks of one model, with their weights on a device.

use std::sync::Arc;

use super::driver::{Device, Launch, Stream};
use super::kernels::Kernels;
use super::kid::Kid;
use super::layers::{Buffers, OnDevice, Widths, WordVectors};
use super::layout::{ExtraInputs, Layout};
use super::segrnn::SegRnn;
use super::tagger::Tagger;
use crate::Result;
use crate::network::{Architecture, Network};

pub struct Networks {
    pub device: Arc<Device>,
    pub kernels: Arc<Kernels>,
    /// The front end, and then KID or the SegRNN if there is one.
    pub all: Vec<Box<dyn OnDevice>>,
    pub extras: ExtraInputs,
    /// How many frames there are.
    pub frames: usize,
    /// Owns the memory of the weights.
    _stream: Stream,
}

impl Networks {
    pub fn upload(device: Arc<Device>, kernels: Arc<Kernels>, network: &Network) -> Result<Self> {
        let mut stream = Stream::new(&device)?;
        let words = WordVectors::upload(&mut stream, &network.vectors)?;
        let mut all: Vec<Box<dyn OnDevice>> = vec![Box::new(Tagger::upload(&mut stream, words, &network.tagger)?)];
        let frames = match &network.architecture {
            Architecture::FrontEnd => 0,
            Architecture::Kid(kid) => {
                all.push(Box::new(Kid::upload(&device, &kernels, &mut stream, words, kid)?));
                kid.fkg.frames()
            }
            Architecture::SegRnn(segrnn) => {
                all.push(Box::new(SegRnn::upload(&mut stream, words, segrnn)?));
                segrnn.frames.rows
            }
        };
        Ok(Self { device, kernels, all, extras: ExtraInputs::of(network), frames, _stream: stream })
    }

    pub fn layout(&self, size: usize) -> Layout {
        Layout::new(size, self.extras)
    }

    /// The room that a row needs in any network.
    pub fn widths(&self) -> Widths {
        self.all.iter().map(|network| network.widths()).fold(Widths::default(), Widths::max)
    }

    /// One network's launches for a portion of this size.
    pub fn launches(&self, network: usize, size: usize, buffers: &Buffers) -> Vec<Launch> {
        self.all[network].launches(&self.kernels, &self.layout(size), buffers)
    }
}
