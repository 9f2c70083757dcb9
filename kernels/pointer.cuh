// Pointer attention by one warp: dot products, mask, softmax and argmax in one pass. No score leaves the registers.
//
//   query   [width]                 in shared or global memory
//   keys    [count][width]          in global memory, wherever `key(i)` points
//
// 32 keys at a time are a panel's outputs, and the query is every row of the tile, so the tensor cores do the sums
// across lanes. Lane l then takes the score of key l, and keeps a running maximum and a running softmax denominator.
#pragma once

#include "decision.cuh"
#include "panel.cuh"

// The best of the keys `from..to`, of which there must be one, by `key(i) . query + bias(i)`. The first of equals
// wins. Lane l is asked for the bias of keys `from + l`, `from + l + 32`, and so on.
//
// The index is in range whatever the numbers are. If a score is NaN, so is the probability.
template <class Key, class Bias>
DEVICE Choice attend(const half *query, u32 width, u32 from, u32 to, Key key, Bias bias) {
    const u32 g = lane_g(), t = lane_t();
    float best = LOWEST, total = 0.0f;
    u32 index = from;

    for (u32 first = from; first < to; first += PANEL) {
        const u32 own = first + lane_index();
        const float own_bias = own < to ? bias(own) : MASKED;
        const half *rows[4];
        UNROLL for (u32 r = 0; r < 4; ++r) rows[r] = key(min(first + 4 * g + r, to - 1));

        Sums sums;
        for_chunks(width / PANEL,
            [&](u32 chunk) {
                const auto row = [&](u32 r) { return load(packed(rows[r] + chunk * PANEL + 8 * t)); };
                return panel_of_rows(row(0), row(1), row(2), row(3));
            },
            [&](u32 chunk, const Panel &keys) { sums.add(keys, *packed(query + chunk * PANEL + 8 * t)); });

        const float score = own_bias + pick(sums.row(0), t);
        if (score > best) {
            total = total * fast_exp(best - score) + 1.0f;
            best = score;
            index = own;
        } else {
            total += fast_exp(score - best);
        }
    }

    const float top = warp_max(best);
    total = warp_sum(total * fast_exp(best - top));
    return {warp_min(best == top ? index : ~0u), fast_reciprocal(total)};
}
