// The one product that every kernel is built from: a panel of weights times a tile of activations, by one warp.
//
//   panel   32 outputs x 32 inputs. A matrix is cut into bands of 32 outputs, and a band into chunks of 32 inputs.
//   tile    8 rows (tokens, sequences or targets) x the same 32 inputs.
//
// The weights are mma's A operand, so that 8 rows fill an instruction. The order of the terms in a dot product is
// free, and so is the order of the outputs. They are chosen such that, with g = lane / 4 and t = lane % 4, a lane
//
//   holds   the weights of outputs 4g..4g+3 for inputs 8t..8t+7,
//   reads   inputs 8t..8t+7 of row g: one 16-byte load from plain row-major memory, with no ldmatrix,
//   gets    outputs 4g..4g+3 of rows 2t and 2t+1: one vector store, or the four gates of one LSTM unit.
//
// A row's sums never depend on the other rows, nor on its place in the tile.
#pragma once

#include "vector.cuh"

constexpr u32 PANEL = 32;
constexpr u32 TILE = 8;

// How many uint4 a panel is in memory, where the host lays it out as [fragment][lane].
constexpr u32 PANEL_SIZE = 4 * WARP;

// The widest vector that a kernel keeps in shared memory, and the distance between the rows of such a tile. It is
// 64 bytes more than a multiple of 128, so the two rows that a quarter of a warp reads lie in different banks.
constexpr u32 MAX_WIDTH = 256;
constexpr u32 TILE_STRIDE = MAX_WIDTH + 32;

DEVICE u32 lane_g() { return lane_index() / 4; }
DEVICE u32 lane_t() { return lane_index() % 4; }

// Fragment 2m + k is the A operand for a lane's outputs 2m and 2m+1, and its inputs 4k..4k+3.
struct Panel {
    uint4 fragment[4];
};

// A lane's part of a panel, from eight inputs of each of its four outputs.
DEVICE Panel panel_of_rows(uint4 a, uint4 b, uint4 c, uint4 d) {
    return {{{a.x, b.x, a.y, b.y}, {a.z, b.z, a.w, b.w}, {c.x, d.x, c.y, d.y}, {c.z, d.z, c.w, d.w}}};
}

DEVICE Panel load_panel(const uint4 *global) {
    Panel panel;
    UNROLL for (u32 i = 0; i < 4; ++i) panel.fragment[i] = load(global + i * WARP + lane_index());
    return panel;
}

DEVICE Panel read_panel(const uint4 *shared) {
    Panel panel;
    UNROLL for (u32 i = 0; i < 4; ++i) panel.fragment[i] = shared[i * WARP + lane_index()];
    return panel;
}

DEVICE void write_panel(uint4 *shared, const Panel &panel) {
    UNROLL for (u32 i = 0; i < 4; ++i) shared[i * WARP + lane_index()] = panel.fragment[i];
}

// A lane's inputs from one chunk of a tile in shared memory.
DEVICE uint4 read_tile(const half (&tile)[TILE][TILE_STRIDE], u32 chunk) {
    return *packed(&tile[lane_g()][chunk * PANEL + 8 * lane_t()]);
}

// The running product of one band and one tile.
struct Sums {
    float c[2][4] = {};

    DEVICE void add(const Panel &panel, uint4 inputs) {
        mma(c[0], panel.fragment[0], inputs.x, inputs.y);
        mma(c[1], panel.fragment[2], inputs.x, inputs.y);
        mma(c[0], panel.fragment[1], inputs.z, inputs.w);
        mma(c[1], panel.fragment[3], inputs.z, inputs.w);
    }

    // Outputs 4g..4g+3 of row 2t + r.
    DEVICE float4 row(u32 r) const { return {c[0][r], c[0][2 + r], c[1][r], c[1][2 + r]}; }

    DEVICE void set_row(u32 r, float4 outputs) {
        c[0][r] = outputs.x, c[0][2 + r] = outputs.y, c[1][r] = outputs.z, c[1][2 + r] = outputs.w;
    }
};

// Calls `use(chunk, fetch(chunk))` for each chunk in order. A lone warp is bound by the latency of its loads, so
// those of several panels are issued before the first is used.
template <class Fetch, class Use> DEVICE void for_chunks(u32 chunks, Fetch fetch, Use use) {
    KEEP_ROLLED for (u32 first = 0; first < chunks; first += PANELS_AHEAD) {
        Panel panels[PANELS_AHEAD];
        UNROLL for (u32 i = 0; i < PANELS_AHEAD; ++i) panels[i] = fetch(min(first + i, chunks - 1));
        UNROLL for (u32 i = 0; i < PANELS_AHEAD; ++i) {
            if (first + i < chunks) use(first + i, panels[i]);
        }
    }
}

// A matrix of [band][chunk] panels, and a bias for each output.
struct Layer {
    const uint4 *weights;
    const float *bias;

    // The biases of a lane's outputs in one band.
    DEVICE float4 load_bias(u32 band) const { return load(packed(bias + band * PANEL + 4 * lane_g())); }
};
