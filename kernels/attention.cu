// BERT's self-attention: softmax(Q K^T) V within each window, fused. No score leaves the registers.
//
//   qkv   [pieces][query, key, value][heads][64]   f16; the queries are scaled already
//   out   [pieces][heads][64]                      f16
//
// A warp takes one head of up to 32 queries, and walks along their window, 32 keys at a time. It keeps a running
// maximum and denominator for each query, and rescales its sums when the maximum rises.
//
// The queries are the outputs of both products. First they are a panel, and the keys are four tiles: a lane gets 8
// scores for each of its 4 queries. That is the shape of a lane's part of a panel, so the weights are the next panel
// as they stand, and the values' columns are its tiles. Warps share nothing, so there is no barrier.
#include "panel.cuh"

constexpr u32 HEAD = 64;

// The queries from the piece `first` on, as far as a panel or their window reaches.
struct Queries {
    u32 first;
    Extent window;
};

struct AttentionParams {
    const u32 *count;
    const Queries *queries;
    const half *qkv;
    half *out;
    u32 heads;
    u32 unused;
};

// One column of 8 x 8 f16 numbers.
DEVICE uint4 column_of(const uint4 (&rows)[8], u32 column) {
    const auto number = [&](u32 row) {
        const uint4 &all = rows[row];
        return (column < 2 ? all.x : column < 4 ? all.y : column < 6 ? all.z : all.w) >> (column % 2 * 16) & 0xffff;
    };
    const auto pair = [&](u32 row) { return number(row) | number(row + 1) << 16; };
    return {pair(0), pair(2), pair(4), pair(6)};
}

KERNEL(attention, AttentionParams, WARP_PER_ITEM) {
    constexpr u32 CHUNKS = HEAD / PANEL, KEY_TILES = PANEL / TILE, VALUE_TILES = HEAD / TILE;
    enum Part : u32 { QUERY, KEY, VALUE };

    const u32 index = grid_warp_index() / p.heads, head = grid_warp_index() % p.heads;
    if (index >= load(p.count)) return;
    const Queries own = p.queries[index];
    const u32 g = lane_g(), t = lane_t(), end = own.window.first + own.window.length;

    // The window's last piece stands in for those past it, so nothing is read of another window.
    const auto fetch = [&](u32 piece, Part part, u32 column) {
        return load(packed(p.qkv + ((min(piece, end - 1) * 3 + part) * p.heads + head) * HEAD + column));
    };

    Panel queries[CHUNKS];
    UNROLL for (u32 chunk = 0; chunk < CHUNKS; ++chunk) {
        const auto row = [&](u32 q) { return fetch(own.first + 4 * g + q, QUERY, chunk * PANEL + 8 * t); };
        queries[chunk] = panel_of_rows(row(0), row(1), row(2), row(3));
    }

    // Row r of tile j is the values' column 8r + j. So a lane loads, and in the end stores, 8 neighbouring columns.
    Sums sums[VALUE_TILES];
    float best[4] = {LOWEST, LOWEST, LOWEST, LOWEST}, total[4] = {};

    KEEP_ROLLED for (u32 first = own.window.first; first < end; first += PANEL) {
        Sums products[KEY_TILES];
        UNROLL for (u32 tile = 0; tile < KEY_TILES; ++tile) {
            UNROLL for (u32 chunk = 0; chunk < CHUNKS; ++chunk) {
                products[tile].add(queries[chunk], fetch(first + tile * TILE + g, KEY, chunk * PANEL + 8 * t));
            }
        }

        // The 8 keys that this lane has scores for.
        const auto key = [&](u32 i) { return first + i / 2 * TILE + 2 * t + i % 2; };
        uint4 values[8];
        UNROLL for (u32 i = 0; i < 8; ++i) values[i] = fetch(key(i), VALUE, 8 * g);

        uint4 weights[4];
        float kept[4];
        UNROLL for (u32 q = 0; q < 4; ++q) {
            const auto score = [&](u32 i) { return key(i) < end ? pick(products[i / 2].row(i % 2), q) : MASKED; };
            float top = best[q];
            UNROLL for (u32 i = 0; i < 8; ++i) top = fmaxf(top, score(i));
            top = warp_max<4>(top);
            const Eight weight = eight([&](u32 i) { return fast_exp(score(i) - top); });
            kept[q] = fast_exp(best[q] - top);
            best[q] = top;
            total[q] = fmaf(total[q], kept[q], sum_of(weight));
            weights[q] = pack_eight(weight);
        }

        const Panel panel = panel_of_rows(weights[0], weights[1], weights[2], weights[3]);
        UNROLL for (u32 tile = 0; tile < VALUE_TILES; ++tile) {
            UNROLL for (u32 r = 0; r < 2; ++r) {
                const float4 old = sums[tile].row(r);
                sums[tile].set_row(r, {old.x * kept[0], old.y * kept[1], old.z * kept[2], old.w * kept[3]});
            }
            sums[tile].add(panel, column_of(values, tile));
        }
    }

    UNROLL for (u32 q = 0; q < 4; ++q) {
        const u32 piece = own.first + 4 * g + q;
        const float share = fast_reciprocal(warp_sum<4>(total[q]));
        UNROLL for (u32 r = 0; r < 2; ++r) {
            const Eight mean = share * eight([&](u32 tile) { return pick(sums[tile].row(r), q); });
            if (piece < end) store_eight(p.out + (piece * p.heads + head) * HEAD + 8 * (2 * t + r), mean);
        }
    }
}
