//! The structs of `kernels/*.cu`, field for field. The `.cu` files say what the fields mean.

use bytemuck::{Pod, Zeroable};
use half::f16;

use crate::backend::cuda::driver::Ptr;
use crate::backend::{Candidate, Decision, FEATURES, SpanSyntax, Tagged};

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
    struct Geometry {
        threads: u32, shared_bytes: u32, items: u32, bands: u32, optional_chunks: u32, chunk_bytes: u32,
        blocks_per_multiprocessor: u32,
    }
    struct KernelInfo { params_bytes: u32, geometry: Geometry }
    struct Tuning { bulk_rows: u32, fused_rows: u32, rows_per_multiprocessor: u32 }

    struct Layer { weights: Ptr<f16>, bias: Ptr<f32> }
    struct Csr { starts: Ptr<u32>, columns: Ptr<u32> }
    struct Token { word: u32, features: [u32; FEATURES] }
    struct Sequence { token: u32, row: u32, length: u32 }
    struct Extent { first: u32, length: u32 }
    struct Target { row: u32, length: u32, first: u32, last: u32, first_candidate: u32, candidate_count: u32 }
    struct Piece { word: u32, position: u32 }
    struct Queries { first: u32, window: Extent }
    struct Segmented { unit: u32, first_span: u32, first_path: u32 }
    struct Choice { index: u32, probability: f32 }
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
    struct EmbedGemmParams { embed: EmbedParams, gemm: GemmParams }
    struct GcnGemmParams { gcn: GcnParams, gemm: GemmParams }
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
        tables: TargetTables, candidates: Ptr<Candidate>, keys: Ptr<f16>, biases: Ptr<f32>, out: Ptr<Choice>,
    }
    struct ScoreSpansParams {
        tables: TargetTables, frames: Ptr<Choice>, roles: Ptr<u32>, elements: Ptr<f16>, role_output: Layer,
        spans: Ptr<f16>, pipelined: Pipelined, out: Ptr<SpanScores>, longest_span: u32, unused: u32,
    }
    struct LatticeParams {
        count: Ptr<u32>, targets: Ptr<Target>, frames: Ptr<Choice>, scores: Ptr<SpanScores>, out: Ptr<Decision>,
        longest_span: u32, unused: u32,
    }
}
