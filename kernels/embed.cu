// Each token's input to the first BiLSTM layer: its word vector, joined with the sum of its features' rows.
//
//   vectors    [words][vector_width]                    int8, times scales[word]
//   features   [rows][feature_width]                    f16
//   out        [tokens][vector_width + feature_width]   f16
//
// In `embed` a warp takes a token. `embed_gemm` feeds the same numbers to the layer's input product, and stores none.
#include "gemm.cuh"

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

    // As a GEMM's input. The loads of all N chunks go out together: first of the word, and then of each feature.
    template <u32 N> DEVICE void fetch(u32 index, u32 first, uint4 (&numbers)[N]) const {
        const Token token = tokens[index];
        const auto column = [&](u32 i) { return chunk_column(first, i, vector_width + feature_width); };
        const auto in_word = [&](u32 i) { return column(i) < vector_width; };

        const signed char *vector = vectors + size_t(token.word) * vector_width;
        const float scale = load(scales + token.word);
        Eight sums[N];
        UNROLL for (u32 i = 0; i < N; ++i) {
            const uint2 bytes = in_word(i) ? load(reinterpret_cast<const uint2 *>(vector + column(i))) : uint2{};
            const auto byte = [&](u32 at) { return (signed char)((at < 4 ? bytes.x : bytes.y) >> (at % 4 * 8)); };
            sums[i] = multiply_add(scale, eight(byte), splat(0.0f));
        }
        UNROLL for (u32 feature = 0; feature < FEATURES; ++feature) {
            const half *row = features + size_t(token.features[feature]) * feature_width;
            UNROLL for (u32 i = 0; i < N; ++i) {
                sums[i] = sums[i] + unpack_eight(in_word(i) ? uint4{} : load(packed(row + (column(i) - vector_width))));
            }
        }
        UNROLL for (u32 i = 0; i < N; ++i) numbers[i] = pack_eight(sums[i]);
    }
};

KERNEL(embed, EmbedParams, WARP_PER_ITEM) {
    const u32 index = grid_warp_index();
    if (index < load(p.count)) store_row(p, index, p.vector_width + p.feature_width, p.out);
}

struct EmbedGemmParams {
    EmbedParams embed;
    GemmParams gemm;
};

KERNEL(embed_gemm, EmbedGemmParams, SmallGemm::GEOMETRY) { SmallGemm::run(p.gemm, p.embed); }
