// Each token's input to the first BiLSTM layer: its word vector, joined with the sum of its features' rows.
//
//   vectors    [words][vector_width]                    int8, times scales[word]
//   features   [rows][feature_width]                    f16
//   out        [tokens][vector_width + feature_width]   f16
//
// A warp takes a token, and a lane eight neighbouring columns at a time.
#include "vector.cuh"

constexpr u32 FEATURES = 4;

struct Token {
    u32 word;
    u32 features[FEATURES];
};

struct EmbedParams {
    const u32 *count;
    const Token *tokens;
    const signed char *vectors;
    const float *scales;
    const half *features;
    half *out;
    u32 vector_width;
    u32 feature_width;
};

KERNEL(embed, EmbedParams, 128) {
    const u32 index = grid_warp_index();
    if (index >= load(p.count)) return;
    const Token token = p.tokens[index];
    half *out = p.out + index * (p.vector_width + p.feature_width);

    const signed char *vector = p.vectors + size_t(token.word) * p.vector_width;
    const float scale = load(p.scales + token.word);
    for (u32 column = 8 * lane_index(); column < p.vector_width; column += 8 * WARP) {
        const uint2 bytes = load(reinterpret_cast<const uint2 *>(vector + column));
        const auto number = [&](u32 i) { return float((signed char)((i < 4 ? bytes.x : bytes.y) >> (i % 4 * 8))); };
        store_eight(out + column, scale * eight(number));
    }

    for (u32 column = 8 * lane_index(); column < p.feature_width; column += 8 * WARP) {
        Eight sum = splat(0.0f);
        UNROLL for (u32 i = 0; i < FEATURES; ++i) {
            sum = sum + load_eight(p.features + size_t(token.features[i]) * p.feature_width + column);
        }
        store_eight(out + p.vector_width + column, sum);
    }
}
