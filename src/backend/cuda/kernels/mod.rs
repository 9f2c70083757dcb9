//! The host's half of `kernels/*.cu`: it finds each kernel in the module, with the geometry of its launch.
//!
//! A launch is made for the most work that it may find. How much there really is, the kernel reads from device memory.
#![expect(missing_docs, reason = "the kernels and their fields are described in the .cu files")]

mod fatbin;
mod params;

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
pub use fatbin::FATBIN;
pub use params::*;

use super::driver::{Device, Function, Launch, Module, Stream};
use crate::network::fkg::MAX_ELEMENTS;
use crate::network::segrnn::MAX_SPAN;
use crate::{Error, MAX_SENTENCE_TOKENS, Result};

/// Every width is padded to a multiple of this.
pub const PANEL: usize = 32;
/// The most units of an LSTM, and the widest vector of a pointer or of the decoder.
pub const MAX_WIDTH: usize = 256;
/// Each of BERT's heads is padded to this size.
pub const HEAD: usize = 64;
/// The widest vector that can be normalised.
pub const MAX_NORM_WIDTH: usize = 1024;
/// The most hidden units of the SegRNN's scorer.
pub const MAX_SCORER: usize = 128;

/// The LSTM has a kernel for each hidden size.
const LSTMS: [&str; MAX_WIDTH / PANEL] =
    ["lstm_32", "lstm_64", "lstm_96", "lstm_128", "lstm_160", "lstm_192", "lstm_224", "lstm_256"];
/// Turing's: the first with the `mma` shapes that the kernels use.
const OLDEST_CAPABILITY: (usize, usize) = (7, 5);

// The bounds of the seam that the kernels have written out.
const _: () = assert!(MAX_SENTENCE_TOKENS == 1024 && MAX_ELEMENTS == 32 && MAX_SPAN <= 32);

/// A kernel whose argument is a `P`.
pub struct Kernel<P> {
    function: Function,
    pub geometry: Geometry,
    params: PhantomData<P>,
}

impl<P: Pod> Kernel<P> {
    /// A launch with room for so many rows, sequences or targets.
    pub fn launch(&self, items: usize, params: P) -> Launch {
        let Geometry { threads, shared_bytes, items: block_items, .. } = self.geometry;
        let grid = [items.div_ceil(block_items as usize), 1];
        Launch::new(self.function, grid, threads as usize, shared_bytes as usize, params)
    }

    /// The same for a GEMM with so many bands of outputs.
    fn launch_bands(&self, rows: usize, bands: u32, params: P) -> Launch {
        let mut launch = self.launch(rows, params);
        launch.grid[1] = bands.div_ceil(self.geometry.bands);
        launch
    }
}

/// The kernels, loaded on one device. Those that are public need nothing but [`Kernel::launch`].
pub struct Kernels {
    pub embed: Kernel<EmbedParams>,
    pub gcn: Kernel<GcnParams>,
    pub rgcn: Kernel<RgcnParams>,
    pub tag: Kernel<TagParams>,
    pub decode: Kernel<DecodeParams>,
    pub embed_pieces: Kernel<EmbedPiecesParams>,
    pub layer_norm: Kernel<LayerNormParams>,
    pub pool: Kernel<PoolParams>,
    pub choose_frame: Kernel<ChooseFrameParams>,
    pub score_spans: Kernel<ScoreSpansParams>,
    pub lattice: Kernel<LatticeParams>,
    gemm_small: Kernel<GemmParams>,
    gemm_bulk: Kernel<GemmParams>,
    embed_gemm: Kernel<EmbedGemmParams>,
    gcn_gemm: Kernel<GcnGemmParams>,
    lstms: Vec<Kernel<LstmParams>>,
    attention: Kernel<AttentionParams>,
    pub tuning: Tuning,
    /// The file that they came from, unless they are the built-in ones.
    pub path: Option<PathBuf>,
    _module: Module,
}

impl Kernels {
    /// Loads the built-in kernels, or those of the file that `KID_FATBIN` names.
    pub fn load(device: &Arc<Device>) -> Result<Self> {
        if device.capability < OLDEST_CAPABILITY {
            let (name, (major, minor)) = (&device.name, device.capability);
            return Err(Error::DeviceUnavailable(format!(
                "the GPU ({name}) has compute capability {major}.{minor}; 7.5 or later is needed"
            )));
        }
        let Some(path) = fatbin::replacement() else { return Self::load_from(device, None) };
        Self::load_from(device, Some(&path)).map_err(|cause| {
            Error::DeviceUnavailable(format!("KID_FATBIN names {}, which cannot be used: {cause}", path.display()))
        })
    }

    fn load_from(device: &Arc<Device>, path: Option<&Path>) -> Result<Self> {
        let (module, stream) = (fatbin::load(device, path)?, Stream::new(device)?);
        // From sm_90 on, the compiler lists 1 KiB for the system as each kernel's own. It is left free in any case.
        let finder = Finder { module: &module, stream: &stream, shared_limit: device.shared_limit as u32 - 1024 };
        Ok(Self {
            embed: finder.find("embed")?,
            gcn: finder.find("gcn")?,
            rgcn: finder.find("rgcn")?,
            tag: finder.find("tag")?,
            decode: finder.find("decode")?,
            embed_pieces: finder.find("embed_pieces")?,
            layer_norm: finder.find("layer_norm")?,
            pool: finder.find("pool")?,
            choose_frame: finder.find("choose_frame")?,
            score_spans: finder.find("score_spans")?,
            lattice: finder.find("lattice")?,
            gemm_small: finder.find("gemm_small")?,
            gemm_bulk: finder.find("gemm_bulk")?,
            embed_gemm: finder.find("embed_gemm")?,
            gcn_gemm: finder.find("gcn_gemm")?,
            attention: finder.find("attention")?,
            lstms: LSTMS.iter().map(|name| finder.find(name)).collect::<Result<_>>()?,
            tuning: module.global(&stream, "tuning")?,
            path: path.map(Path::to_owned),
            _module: module,
        })
    }

    pub fn gemm(&self, rows: usize, params: GemmParams) -> Launch {
        let kernel = if rows < self.tuning.bulk_rows as usize { &self.gemm_small } else { &self.gemm_bulk };
        kernel.launch_bands(rows, params.bands, params)
    }

    /// The embedding, and the GEMM that is its only reader. For few rows they are one launch.
    pub fn embed_and_gemm(&self, rows: usize, embed: EmbedParams, gemm: GemmParams) -> Vec<Launch> {
        if rows <= self.tuning.fused_rows as usize {
            return vec![self.embed_gemm.launch_bands(rows, gemm.bands, EmbedGemmParams { embed, gemm })];
        }
        vec![self.embed.launch(rows, embed), self.gemm(rows, gemm)]
    }

    /// The same for the GCN.
    pub fn gcn_and_gemm(&self, rows: usize, gcn: GcnParams, gemm: GemmParams) -> Vec<Launch> {
        if rows <= self.tuning.fused_rows as usize {
            return vec![self.gcn_gemm.launch_bands(rows, gemm.bands, GcnGemmParams { gcn, gemm })];
        }
        vec![self.gcn.launch(rows, gcn), self.gemm(rows, gemm)]
    }

    /// Takes the kernel for the hidden size, and sets `resident`.
    pub fn lstm(&self, sequences: usize, params: LstmParams) -> Launch {
        let kernel = &self.lstms[params.hidden as usize / PANEL - 1];
        let mut launch = kernel.launch(sequences, LstmParams { resident: kernel.geometry.optional_chunks, ..params });
        // One row of blocks for each direction.
        launch.grid[1] = 2;
        launch
    }

    pub fn attention(&self, queries: usize, params: AttentionParams) -> Launch {
        self.attention.launch(queries * params.heads as usize, params)
    }
}

/// Finds kernels in a module.
struct Finder<'a> {
    module: &'a Module,
    stream: &'a Stream,
    shared_limit: u32,
}

impl Finder<'_> {
    /// The geometry that it gives has as many optional chunks as this device has room for, and counts their bytes.
    fn find<P: Pod>(&self, name: &'static str) -> Result<Kernel<P>> {
        let function = self.module.function(name)?;
        let KernelInfo { params_bytes, mut geometry } = self.module.global(self.stream, &format!("{name}_info"))?;
        if params_bytes as usize != size_of::<P>() {
            return Err(Error::DeviceUnavailable(format!(
                "the kernel {name} takes {params_bytes} bytes of parameters, and this build gives it {}",
                size_of::<P>()
            )));
        }
        let room = self.shared_limit.saturating_sub(geometry.shared_bytes).checked_div(geometry.chunk_bytes);
        geometry.optional_chunks = geometry.optional_chunks.min(room.unwrap_or(0));
        geometry.shared_bytes += geometry.optional_chunks * geometry.chunk_bytes;
        self.module.allow_shared(function, geometry.shared_bytes as usize)?;
        Ok(Kernel { function, geometry, params: PhantomData })
    }
}
