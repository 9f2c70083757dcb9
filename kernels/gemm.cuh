// out = in * weights^T + bias, on the tensor cores, with an activation or a residual fused.
//
//   in        [rows][chunks * 32]    f16, `in_stride` apart
//   weights   [bands][chunks]        panels
//   out       [rows][bands * 32]     f16, `out_stride` apart; the sums are f32
//
// Block (x, y) takes a rectangle of rows and bands, and walks along the chunks in stages. While its warps multiply
// one stage out of shared memory, the next is on its way into registers, in 16-byte loads.
//
// tuning.cuh gives two shapes. SmallGemm has many blocks and few round trips to memory, for a sentence, and BulkGemm
// uses each operand many times over. All shapes add a row's chunks in ascending order into one accumulator, so they
// give the same bits.
//
// The input is anything with `fetch(row, column, out)`, which sets `out[i]` to eight f16 numbers of the row, from
// `chunk_column(column, i, width)` on. So the embedding and the GCN can be computed on their way into a GEMM.
#pragma once

#include "panel.cuh"

// What becomes of a sum on its way to `out`.
enum Epilogue : u32 {
    PLAIN,
    RELU,
    GELU,
    ADD,      // It is added to what is there.
    ADD_F32,  // The same, but `out` is f32: BERT's residual sums have outliers, and never pass through f16.
};

// The column `chunks` chunks after `column`. A stage may reach past the width, and then gets numbers that it ignores.
DEVICE u32 chunk_column(u32 column, u32 chunks, u32 width) { return min(column + chunks * PANEL, width - 8); }

// Writes one row of an input to memory, with a whole warp.
template <class Input> DEVICE void store_row(const Input &input, u32 row, u32 width, half *out) {
    for (u32 column = 8 * lane_index(); column < width; column += 8 * WARP) {
        uint4 numbers[1];
        input.fetch(row, column, numbers);
        *packed(out + row * width + column) = numbers[0];
    }
}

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

    // The plain input, which lies at `in`.
    template <u32 N> DEVICE void fetch(u32 row, u32 column, uint4 (&numbers)[N]) const {
        UNROLL for (u32 i = 0; i < N; ++i) {
            numbers[i] = load(packed(in + row * in_stride + chunk_column(column, i, chunks * PANEL)));
        }
    }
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

template <u32 ROW_WARPS, u32 BAND_WARPS, u32 TILES, u32 BANDS, u32 DEPTH, u32 BLOCKS> struct Gemm {
    static constexpr u32 THREADS = ROW_WARPS * BAND_WARPS * WARP;
    static constexpr u32 BLOCK_ROWS = ROW_WARPS * TILES * TILE, BLOCK_BANDS = BAND_WARPS * BANDS;
    static constexpr u32 ROW_SIZE = DEPTH * 4, BAND_SIZE = DEPTH * PANEL_SIZE;  // Within a stage, in uint4.
    // Four threads fetch a row, and the block takes its rows in several passes.
    static constexpr u32 PASS_ROWS = THREADS / 4, PASSES = BLOCK_ROWS / PASS_ROWS;
    static constexpr u32 WEIGHT_LOADS = BLOCK_BANDS * BAND_SIZE / THREADS;
    static_assert(BLOCK_ROWS % PASS_ROWS == 0 && BLOCK_BANDS * BAND_SIZE % THREADS == 0, "a stage must divide evenly");

    struct Stage {
        uint4 in[BLOCK_ROWS][ROW_SIZE + 4];  // Padded as a tile is, against bank conflicts.
        uint4 weights[BLOCK_BANDS][BAND_SIZE];
    };
    static constexpr Geometry GEOMETRY{THREADS, sizeof(Stage), BLOCK_ROWS, BLOCK_BANDS, 0, 0, BLOCKS};

    template <class Input> static DEVICE void run(const GemmParams &p, const Input &input) {
        Stage &stage = shared_memory<Stage>();
        const u32 rows = load(p.rows), block_row = blockIdx.x * BLOCK_ROWS, block_band = blockIdx.y * BLOCK_BANDS;
        if (block_row >= rows) return;
        const u32 warp_row = warp_index() % ROW_WARPS * TILES * TILE, warp_band = warp_index() / ROW_WARPS * BANDS;
        const bool warp_has_work = block_row + warp_row < rows && block_band + warp_band < p.bands;

        // Weights outside the matrix are fetched as zeros, and rows after the last repeat it.
        uint4 next_in[PASSES][DEPTH], next_weights[WEIGHT_LOADS];
        const auto fetch = [&](u32 chunk) {
            UNROLL for (u32 i = 0; i < WEIGHT_LOADS; ++i) {
                const u32 slot = i * THREADS + threadIdx.x, size = p.chunks * PANEL_SIZE;
                const u32 band = block_band + slot / BAND_SIZE, at = chunk * PANEL_SIZE + slot % BAND_SIZE;
                next_weights[i] = band < p.bands && at < size ? load(p.layer.weights + band * size + at) : uint4{};
            }
            UNROLL for (u32 pass = 0; pass < PASSES; ++pass) {
                const u32 row = min(block_row + pass * PASS_ROWS + threadIdx.x / 4, rows - 1);
                input.fetch(row, chunk * PANEL + 8 * lane_t(), next_in[pass]);
            }
        };
        const auto write_stage = [&] {
            UNROLL for (u32 i = 0; i < PASSES * DEPTH; ++i) {
                const u32 pass = i / DEPTH, depth = i % DEPTH;
                stage.in[pass * PASS_ROWS + threadIdx.x / 4][depth * 4 + lane_t()] = next_in[pass][depth];
            }
            UNROLL for (u32 i = 0; i < WEIGHT_LOADS; ++i) {
                const u32 slot = i * THREADS + threadIdx.x;
                stage.weights[slot / BAND_SIZE][slot % BAND_SIZE] = next_weights[i];
            }
        };

        Sums sums[BANDS][TILES];
        const auto multiply_stage = [&](u32 chunk) {
            UNROLL for (u32 depth = 0; depth < DEPTH; ++depth) {
                if (chunk + depth >= p.chunks) continue;
                UNROLL for (u32 band = 0; band < BANDS; ++band) {
                    const Panel panel = read_panel(&stage.weights[warp_band + band][depth * PANEL_SIZE]);
                    UNROLL for (u32 tile = 0; tile < TILES; ++tile) {
                        sums[band][tile].add(panel, stage.in[warp_row + tile * TILE + lane_g()][depth * 4 + lane_t()]);
                    }
                }
            }
        };

        // Each turn fetches the stage from `chunk` on, and meanwhile multiplies the one before it.
        KEEP_ROLLED for (u32 chunk = 0;; chunk += DEPTH) {
            if (chunk < p.chunks) fetch(chunk);
            if (chunk > 0 && warp_has_work) multiply_stage(chunk - DEPTH);
            if (chunk >= p.chunks) break;
            sync_block();
            write_stage();
            sync_block();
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
};
