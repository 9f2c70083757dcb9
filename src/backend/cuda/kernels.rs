//! The host's half of `kernels/*.cu`: each kernel's parameters, field for field, and the shape of its launch.
//!
//! The `.cu` files say what the fields mean. A launcher takes the most work that it may find; how much there really
//! is, the kernel reads from device memory.
#![expect(missing_docs, reason = "the fields are described beside the kernels")]

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use half::f16;

use super::driver::{Device, Function, Launch, Module, Ptr};
use crate::backend::{Candidate, Decision, FEATURES, SpanSyntax, Tagged};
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
/// From this many rows on, GEMM takes its large tile.
pub const BULK_ROWS: usize = 2048;

const WARP: usize = 32;
const TILE: usize = 8;
/// The warps of a block in which each takes an item of its own.
const WARPS: usize = 4;
const TILE_BYTES: usize = TILE * (MAX_WIDTH + 32) * size_of::<f16>();
const PANEL_BYTES: usize = PANEL * PANEL * size_of::<f16>();
/// Turing's: the first with the `mma` shapes that the kernels use.
const OLDEST_CAPABILITY: (usize, usize) = (7, 5);

// The bounds of the seam that the kernels have written out.
const _: () = assert!(MAX_SENTENCE_TOKENS == 1024 && MAX_ELEMENTS == 32 && MAX_SPAN <= WARP);

#[repr(align(16))]
struct Aligned<T: ?Sized>(T);

static ALIGNED_FATBIN: &Aligned<[u8]> = &Aligned(*include_bytes!("../../../kernels/kid.fatbin"));
/// The compiled kernels.
pub static FATBIN: &[u8] = &ALIGNED_FATBIN.0;

/// Declares structs that cross the bus. `Pod` forbids hidden padding, so their layout is the same as in C++.
macro_rules! mirror {
    ($(struct $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Debug, Clone, Copy, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name { $(pub $field: $type),* }
    )*};
}

/// What a GEMM does with a sum on its way out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Epilogue(u32);

impl Epilogue {
    pub const PLAIN: Self = Self(0);
    pub const RELU: Self = Self(1);
    pub const GELU: Self = Self(2);
    pub const ADD: Self = Self(3);
    pub const ADD_F32: Self = Self(4);
}

mirror! {
    struct Layer { weights: Ptr<f16>, bias: Ptr<f32> }
    struct Csr { starts: Ptr<u32>, columns: Ptr<u32> }
    struct Token { word: u32, features: [u32; FEATURES] }
    struct Sequence { token: u32, row: u32, length: u32 }
    struct Extent { first: u32, length: u32 }
    struct Target { row: u32, length: u32, first: u32, last: u32, first_candidate: u32, candidate_count: u32 }
    struct Piece { word: u32, position: u32 }
    struct Queries { first: u32, window: Extent }
    struct Segmented { unit: u32, first_span: u32, first_path: u32 }
    struct SpanScores { best: f32, total: f32, role: u32 }
    struct Pipelined { spans: Ptr<SpanSyntax>, features: Ptr<f16>, path_features: Ptr<u32>, paths: Ptr<f16> }
    struct TargetTables {
        count: Ptr<u32>, targets: Ptr<Target>, segmented: Ptr<Segmented>, tokens: Ptr<f16>, units: Ptr<f16>,
        width: u32, scorer: u32,
    }

    struct EmbedParams {
        count: Ptr<u32>, tokens: Ptr<Token>, vectors: Ptr<i8>, scales: Ptr<f32>, features: Ptr<f16>, out: Ptr<f16>,
        vector_width: u32, feature_width: u32,
    }
    struct GemmParams {
        rows: Ptr<u32>, input: Ptr<f16>, layer: Layer, out: Ptr<f16>,
        in_stride: u32, out_stride: u32, bands: u32, chunks: u32, epilogue: Epilogue, unused: u32,
    }
    struct LstmParams {
        count: Ptr<u32>, sequences: Ptr<Sequence>, gates: Ptr<f16>, weights: Ptr<f16>,
        places: Ptr<u16>, shifts: Ptr<f16>, out: Ptr<f16>, hidden: u32, resident: u32, longest_span: u32, unused: u32,
    }
    struct GcnParams {
        rows: Ptr<u32>, tokens: Ptr<u32>, tree: Csr, alpha: Ptr<f16>, messages: Ptr<f16>, bias: Ptr<f32>,
        out: Ptr<f16>, width: u32, unused: u32,
    }
    struct RgcnParams {
        nodes: Ptr<u32>, inputs: Ptr<u32>, relations: Csr, messages: Ptr<f16>, out: Ptr<f16>,
        width: u32, out_stride: u32,
    }
    struct TagParams {
        count: Ptr<u32>, extents: Ptr<Extent>, u: Ptr<f16>, tags: Ptr<f16>, tag_bias: Ptr<f32>, pointers: Ptr<f16>,
        distance: Ptr<f32>, out: Ptr<Tagged>, width: u32, tag_count: u32, key_width: u32, reach: u32,
    }
    struct DecodeParams {
        count: Ptr<u32>, targets: Ptr<Target>, candidates: Ptr<Candidate>, tokens: Ptr<f16>, nodes: Ptr<f16>,
        elements: Ptr<u32>, from_target: Layer, frame_output: Layer, from_graph: Layer, from_argument: Layer,
        fsg_bias: Ptr<f32>, out: Ptr<Decision>, width: u32, dummy: u32,
    }

    struct EmbedPiecesParams {
        count: Ptr<u32>, pieces: Ptr<Piece>, words: Ptr<f16>, positions: Ptr<f32>, residual: Ptr<f32>, mixed: Ptr<f32>,
        width: u32, unused: u32,
    }
    struct LayerNormParams {
        count: Ptr<u32>, residual: Ptr<f32>, gain: Ptr<f32>, shift: Ptr<f32>, out: Ptr<f16>, mixed: Ptr<f32>,
        share: f32, epsilon: f32, width: u32, columns: u32,
    }
    struct AttentionParams {
        count: Ptr<u32>, queries: Ptr<Queries>, qkv: Ptr<f16>, out: Ptr<f16>, heads: u32, unused: u32,
    }
    struct PoolParams {
        count: Ptr<u32>, pieces: Ptr<Extent>, mixed: Ptr<f32>, centre: Ptr<f32>, scale: Ptr<f32>, out: Ptr<f16>,
        width: u32, unused: u32,
    }

    struct ChooseFrameParams {
        tables: TargetTables, candidates: Ptr<Candidate>, keys: Ptr<f16>, biases: Ptr<f32>, out: Ptr<Decision>,
    }
    struct ScoreSpansParams {
        tables: TargetTables, decisions: Ptr<Decision>, roles: Ptr<u32>, elements: Ptr<f16>, role_output: Layer,
        spans: Ptr<f16>, pipelined: Pipelined, out: Ptr<SpanScores>, longest_span: u32, unused: u32,
    }
    struct LatticeParams {
        count: Ptr<u32>, targets: Ptr<Target>, scores: Ptr<SpanScores>, out: Ptr<Decision>,
        longest_span: u32, unused: u32,
    }
}

/// The kernels, loaded on one device.
pub struct Kernels {
    embed: Function,
    gemm_small: Function,
    gemm_bulk: Function,
    lstm: Function,
    gcn: Function,
    rgcn: Function,
    tag: Function,
    decode: Function,
    embed_pieces: Function,
    layer_norm: Function,
    attention: Function,
    pool: Function,
    choose_frame: Function,
    score_spans: Function,
    lattice: Function,
    shared_limit: usize,
    _module: Module,
}

impl Kernels {
    pub fn load(device: &Arc<Device>) -> Result<Self> {
        if device.capability < OLDEST_CAPABILITY {
            let (name, (major, minor)) = (&device.name, device.capability);
            return Err(Error::DeviceUnavailable(format!(
                "the GPU ({name}) has compute capability {major}.{minor}; 7.5 or later is needed"
            )));
        }
        // SAFETY: the fatbin is nvcc's whole output.
        let module = unsafe { Module::load(device, FATBIN)? };
        let lstm = module.function("lstm")?;
        // From sm_90 on, the compiler lists 1 KiB for the system as each kernel's own. It is left free in any case.
        let shared_limit = device.shared_limit - 1024;
        module.allow_shared(lstm, shared_limit)?;
        Ok(Self {
            embed: module.function("embed")?,
            gemm_small: module.function("gemm_small")?,
            gemm_bulk: module.function("gemm_bulk")?,
            lstm,
            gcn: module.function("gcn")?,
            rgcn: module.function("rgcn")?,
            tag: module.function("tag")?,
            decode: module.function("decode")?,
            embed_pieces: module.function("embed_pieces")?,
            layer_norm: module.function("layer_norm")?,
            attention: module.function("attention")?,
            pool: module.function("pool")?,
            choose_frame: module.function("choose_frame")?,
            score_spans: module.function("score_spans")?,
            lattice: module.function("lattice")?,
            shared_limit,
            _module: module,
        })
    }

    pub fn embed(&self, tokens: usize, params: EmbedParams) -> Launch {
        warp_each(self.embed, tokens, params)
    }

    pub fn gemm(&self, rows: usize, params: GemmParams) -> Launch {
        let (function, warps, block_rows, block_bands, depth) =
            if rows < BULK_ROWS { (self.gemm_small, 4, 32, 1, 8) } else { (self.gemm_bulk, 8, 128, 4, 2) };
        let stage = block_rows * (depth + 1) * PANEL * size_of::<f16>() + block_bands * depth * PANEL_BYTES;
        let grid = [rows.div_ceil(block_rows), (params.bands as usize).div_ceil(block_bands)];
        Launch::new(function, grid, warps * WARP, stage, params)
    }

    /// Sets `resident` to as much of the recurrent matrix as this device's shared memory holds.
    pub fn lstm(&self, sequences: usize, params: LstmParams) -> Launch {
        const CHUNKS_IN_REGISTERS: usize = 2;
        const WALK_BYTES: usize = size_of::<Sequence>() + 2 * size_of::<u32>();
        let hidden = params.hidden as usize;
        let (fixed, chunk_bytes) = (2 * TILE_BYTES + TILE * WALK_BYTES, 4 * hidden / PANEL * PANEL_BYTES);
        let wanted = (hidden / PANEL).saturating_sub(CHUNKS_IN_REGISTERS);
        let resident = wanted.min((self.shared_limit - fixed) / chunk_bytes);
        let params = LstmParams { resident: resident as u32, ..params };
        Launch::new(self.lstm, [sequences.div_ceil(TILE), 2], 2 * hidden, fixed + resident * chunk_bytes, params)
    }

    pub fn gcn(&self, rows: usize, params: GcnParams) -> Launch {
        warp_each(self.gcn, rows, params)
    }

    pub fn rgcn(&self, nodes: usize, params: RgcnParams) -> Launch {
        warp_each(self.rgcn, nodes, params)
    }

    pub fn tag(&self, tokens: usize, params: TagParams) -> Launch {
        warp_each(self.tag, tokens, params)
    }

    pub fn decode(&self, targets: usize, params: DecodeParams) -> Launch {
        let shared = TILE_BYTES + TILE * (3 * MAX_WIDTH + 4) * size_of::<f32>();
        Launch::new(self.decode, [targets.div_ceil(TILE), 1], TILE * WARP, shared, params)
    }

    pub fn embed_pieces(&self, pieces: usize, params: EmbedPiecesParams) -> Launch {
        warp_each(self.embed_pieces, pieces, params)
    }

    pub fn layer_norm(&self, pieces: usize, params: LayerNormParams) -> Launch {
        warp_each(self.layer_norm, pieces, params)
    }

    pub fn attention(&self, queries: usize, params: AttentionParams) -> Launch {
        warp_each(self.attention, queries * params.heads as usize, params)
    }

    pub fn pool(&self, tokens: usize, params: PoolParams) -> Launch {
        warp_each(self.pool, tokens, params)
    }

    pub fn choose_frame(&self, targets: usize, params: ChooseFrameParams) -> Launch {
        Launch {
            shared: (WARPS * MAX_WIDTH * size_of::<f16>()) as u32,
            ..warp_each(self.choose_frame, targets, params)
        }
    }

    pub fn score_spans(&self, targets: usize, params: ScoreSpansParams) -> Launch {
        let shared = MAX_ELEMENTS * (2 * MAX_SCORER + PANEL + 4) * size_of::<f32>();
        Launch::new(self.score_spans, [targets, 1], 8 * WARP, shared, params)
    }

    pub fn lattice(&self, targets: usize, params: LatticeParams) -> Launch {
        const RECURRENCES: usize = 3;
        let shared = RECURRENCES * (MAX_SENTENCE_TOKENS + 1) * size_of::<f64>() + MAX_SENTENCE_TOKENS;
        Launch::new(self.lattice, [targets, 1], RECURRENCES * WARP, shared, params)
    }
}

/// A launch with a warp for each item.
fn warp_each(function: Function, items: usize, params: impl Pod) -> Launch {
    Launch::new(function, [items.div_ceil(WARPS), 1], WARPS * WARP, 0, params)
}
