// What BERT does to each word piece alone, between its products: the embedding, layer normalisation, and the mix of
// the layers that is pooled to tokens.
//
//   residual   [pieces][width]   f32: the sum that a GEMM adds to, and `layer_norm` then normalises in place
//   mixed      [pieces][width]   f32: the layers' outputs so far, each times its share
//
// A few of BERT's columns are far larger than the rest, so these two stay f32. Only what a product reads is rounded.
// A warp takes a row, and a lane eight neighbouring columns at a time.
#include "vector.cuh"

struct Piece {
    u32 word;
    u32 position;  // Within its window.
};

struct EmbedPiecesParams {
    const u32 *count;
    const Piece *pieces;
    const half *words;
    const float *positions;  // With the token type's row added.
    float *residual;
    float *mixed;  // Set to zero.
    u32 width;
    u32 unused;
};

KERNEL(embed_pieces, EmbedPiecesParams, WARP_PER_ITEM) {
    const u32 row = grid_warp_index();
    if (row >= load(p.count)) return;
    const Piece piece = p.pieces[row];

    for (u32 column = 8 * lane_index(); column < p.width; column += 8 * WARP) {
        const Eight word = load_eight(p.words + size_t(piece.word) * p.width + column);
        const Eight position = load_eight(p.positions + piece.position * p.width + column);
        store_eight(p.residual + row * p.width + column, word + position);
        store_eight(p.mixed + row * p.width + column, splat(0.0f));
    }
}

// A row stays in a warp's registers.
constexpr u32 MAX_NORM_WIDTH = 1024;

struct LayerNormParams {
    const u32 *count;
    float *residual;
    const float *gain;
    const float *shift;
    half *out;  // The same numbers as the residual gets, for the next product.
    float *mixed;
    float share;  // Of this output in the mix.
    float epsilon;
    u32 width;
    u32 columns;  // The width without its padding, where the residual, the gain and the shift are zero.
};

KERNEL(layer_norm, LayerNormParams, WARP_PER_ITEM) {
    constexpr u32 PARTS = MAX_NORM_WIDTH / (8 * WARP);
    const u32 row = grid_warp_index();
    if (row >= load(p.count)) return;
    const auto column = [](u32 part) { return 8 * (part * WARP + lane_index()); };

    Eight x[PARTS];
    float sum = 0.0f;
    UNROLL for (u32 part = 0; part < PARTS; ++part) {
        x[part] = column(part) < p.width ? read_eight(p.residual + row * p.width + column(part)) : splat(0.0f);
        sum += sum_of(x[part]);
    }
    const float each = fast_reciprocal(float(p.columns)), mean = warp_sum(sum) * each;

    // The mean is taken off before the squares are summed, so that a large one cancels nothing.
    float squares = 0.0f;
    UNROLL for (u32 part = 0; part < PARTS; ++part) {
        x[part] = eight([&](u32 i) { return column(part) + i < p.columns ? x[part].at[i] - mean : 0.0f; });
        squares += sum_of(x[part] * x[part]);
    }
    const float scale = fast_rsqrt(warp_sum(squares) * each + p.epsilon);

    UNROLL for (u32 part = 0; part < PARTS; ++part) {
        if (column(part) >= p.width) break;
        const u32 at = row * p.width + column(part);
        const Eight y = scale * x[part] * load_eight(p.gain + column(part)) + load_eight(p.shift + column(part));
        store_eight(p.residual + at, y);
        store_eight(p.out + at, y);
        if (p.share != 0.0f) store_eight(p.mixed + at, read_eight(p.mixed + at) + p.share * y);
    }
}

// A token's context: (the mean of its pieces' mix - centre) * scale.
struct PoolParams {
    const u32 *count;
    const Extent *pieces;  // Of each token.
    const float *mixed;
    const float *centre;
    const float *scale;
    half *out;
    u32 width;
    u32 unused;
};

KERNEL(pool, PoolParams, WARP_PER_ITEM) {
    const u32 token = grid_warp_index();
    if (token >= load(p.count)) return;
    const Extent own = p.pieces[token];

    for (u32 column = 8 * lane_index(); column < p.width; column += 8 * WARP) {
        Eight sum = splat(0.0f);
        for (u32 i = 0; i < own.length; ++i) sum = sum + load_eight(p.mixed + (own.first + i) * p.width + column);
        const Eight centred = fast_reciprocal(float(own.length)) * sum + -1.0f * load_eight(p.centre + column);
        store_eight(p.out + token * p.width + column, centred * load_eight(p.scale + column));
    }
}
