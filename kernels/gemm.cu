// out = in * weights^T + bias, on the tensor cores, with an activation or a residual fused.
//
//   in        [rows][chunks * 32]    f16, `in_stride` apart
//   weights   [bands][chunks]        panels
//   out       [rows][bands * 32]     f16, `out_stride` apart; the sums are f32
//
// Block (x, y) takes a rectangle of rows and bands, and walks along the chunks in stages. While its warps multiply
// one stage out of shared memory, the next is on its way into registers, in 16-byte loads.
//
//                 block              warp               stage
//   gemm_small    32 rows x 1 band   1 tile x 1 band    8 chunks    many blocks and few round trips, for a sentence
//   gemm_bulk     128 x 4            4 tiles x 2 bands  2 chunks    each operand is used many times over
//
// Both add a row's chunks in ascending order into one accumulator, so they give the same bits.
#include "panel.cuh"

// What becomes of a sum on its way to `out`.
enum Epilogue : u32 {
    PLAIN,
    RELU,
    GELU,
    ADD,      // It is added to what is there.
    ADD_F32,  // The same, but `out` is f32: BERT's residual sums have outliers, and never pass through f16.
};

struct GemmParams {
    const u32 *rows;
    const half *in;
    Layer layer;
    half *out;
    u32 in_stride;
    u32 out_stride;
    u32 bands;
    u32 chunks;
    Epilogue epilogue;
    u32 unused;
};

// Stores four neighbouring outputs, from the element `at` on.
DEVICE void finish(const GemmParams &p, u32 at, float4 y) {
    if (p.epilogue == ADD_F32) {
        float4 *out = packed(reinterpret_cast<float *>(p.out) + at);
        *out = *out + y;
        return;
    }
    uint2 *out = reinterpret_cast<uint2 *>(p.out + at);
    if (p.epilogue == RELU) y = {relu(y.x), relu(y.y), relu(y.z), relu(y.w)};
    if (p.epilogue == GELU) y = {gelu(y.x), gelu(y.y), gelu(y.z), gelu(y.w)};
    if (p.epilogue == ADD) y = y + unpack_four(*out);
    store(out, pack_four(y));
}

// A block has ROW_WARPS x BAND_WARPS warps, and each has TILES x BANDS sums. A stage is DEPTH chunks.
template <u32 ROW_WARPS, u32 BAND_WARPS, u32 TILES, u32 BANDS, u32 DEPTH> DEVICE void gemm(const GemmParams &p) {
    constexpr u32 THREADS = ROW_WARPS * BAND_WARPS * WARP;
    constexpr u32 BLOCK_ROWS = ROW_WARPS * TILES * TILE, BLOCK_BANDS = BAND_WARPS * BANDS;
    constexpr u32 ROW_SIZE = DEPTH * 4, BAND_SIZE = DEPTH * PANEL_SIZE;  // Within a stage, in uint4.
    constexpr u32 IN_LOADS = BLOCK_ROWS * ROW_SIZE / THREADS, WEIGHT_LOADS = BLOCK_BANDS * BAND_SIZE / THREADS;
    struct Stage {
        uint4 in[BLOCK_ROWS][ROW_SIZE + 4];  // Padded as a tile is, against bank conflicts.
        uint4 weights[BLOCK_BANDS][BAND_SIZE];
    };
    Stage &stage = shared_memory<Stage>();

    const u32 rows = load(p.rows), block_row = blockIdx.x * BLOCK_ROWS, block_band = blockIdx.y * BLOCK_BANDS;
    if (block_row >= rows) return;
    const u32 warp_row = warp_index() % ROW_WARPS * TILES * TILE, warp_band = warp_index() / ROW_WARPS * BANDS;
    const bool warp_has_work = block_row + warp_row < rows && block_band + warp_band < p.bands;

    // What lies outside the matrices is fetched as zeros.
    uint4 next_in[IN_LOADS], next_weights[WEIGHT_LOADS];
    const auto fetch = [&](u32 chunk) {
        UNROLL for (u32 i = 0; i < IN_LOADS; ++i) {
            const u32 slot = i * THREADS + threadIdx.x;
            const u32 row = block_row + slot / ROW_SIZE, at = chunk * 4 + slot % ROW_SIZE;
            next_in[i] = row < rows && at < p.chunks * 4 ? load(packed(p.in + row * p.in_stride) + at) : uint4{};
        }
        UNROLL for (u32 i = 0; i < WEIGHT_LOADS; ++i) {
            const u32 slot = i * THREADS + threadIdx.x, size = p.chunks * PANEL_SIZE;
            const u32 band = block_band + slot / BAND_SIZE, at = chunk * PANEL_SIZE + slot % BAND_SIZE;
            next_weights[i] = band < p.bands && at < size ? load(p.layer.weights + band * size + at) : uint4{};
        }
    };

    Sums sums[BANDS][TILES];
    fetch(0);
    for (u32 chunk = 0; chunk < p.chunks; chunk += DEPTH) {
        sync_block();
        UNROLL for (u32 i = 0; i < IN_LOADS; ++i) {
            const u32 slot = i * THREADS + threadIdx.x;
            stage.in[slot / ROW_SIZE][slot % ROW_SIZE] = next_in[i];
        }
        UNROLL for (u32 i = 0; i < WEIGHT_LOADS; ++i) {
            const u32 slot = i * THREADS + threadIdx.x;
            stage.weights[slot / BAND_SIZE][slot % BAND_SIZE] = next_weights[i];
        }
        sync_block();
        fetch(chunk + DEPTH);

        UNROLL for (u32 depth = 0; depth < DEPTH; ++depth) {
            if (!warp_has_work || chunk + depth >= p.chunks) break;
            UNROLL for (u32 band = 0; band < BANDS; ++band) {
                const Panel panel = read_panel(&stage.weights[warp_band + band][depth * PANEL_SIZE]);
                UNROLL for (u32 tile = 0; tile < TILES; ++tile) {
                    sums[band][tile].add(panel, stage.in[warp_row + tile * TILE + lane_g()][depth * 4 + lane_t()]);
                }
            }
        }
    }

    UNROLL for (u32 b = 0; b < BANDS; ++b) {
        const u32 band = block_band + warp_band + b;
        if (band >= p.bands) break;
        const float4 bias = p.layer.load_bias(band);
        UNROLL for (u32 i = 0; i < 2 * TILES; ++i) {
            const u32 row = block_row + warp_row + i / 2 * TILE + 2 * lane_t() + i % 2;
            const u32 at = row * p.out_stride + band * PANEL + 4 * lane_g();
            if (row < rows) finish(p, at, sums[b][i / 2].row(i % 2) + bias);
        }
    }
}

KERNEL(gemm_small, GemmParams, 128) { gemm<4, 1, 1, 1, 8>(p); }
KERNEL(gemm_bulk, GemmParams, 256) { gemm<4, 2, 4, 2, 2>(p); }
