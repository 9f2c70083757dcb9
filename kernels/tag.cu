// The front end's decisions: each token's best tag, and its best head within its sentence.
//
//   u          [tokens][width]                    f16
//   tags       [tag_count][width]                 f16, row-major: they are the keys that u attends to
//   pointers   [tokens][query, key][key_width]    f16
//   distance   [2 * reach + 1]                    the bias for a head that far to the left or right
//
// A warp takes a token, and attends twice.
#include "pointer.cuh"

struct Tagged {
    u32 tag;
    u32 head;
    float head_probability;
};

struct TagParams {
    const u32 *count;
    const Extent *extents;  // The tokens of each token's sentence.
    const half *u;
    const half *tags;
    const float *tag_bias;
    const half *pointers;
    const float *distance;
    Tagged *out;
    u32 width;
    u32 tag_count;
    u32 key_width;
    u32 reach;
};

KERNEL(tag, TagParams, 128) {
    const u32 token = grid_warp_index();
    if (token >= load(p.count)) return;
    const Extent sentence = p.extents[token];

    const Choice best_tag = attend(
        p.u + token * p.width, p.width, 0, p.tag_count, [&](u32 i) { return p.tags + i * p.width; },
        [&](u32 i) { return load(p.tag_bias + i); });

    const Choice head = attend(
        p.pointers + 2 * token * p.key_width, p.key_width, 0, sentence.length,
        [&](u32 i) { return p.pointers + (2 * (sentence.first + i) + 1) * p.key_width; },
        [&](u32 i) { return load(p.distance + min(max(sentence.first + i + p.reach, token) - token, 2 * p.reach)); });

    if (lane_index() == 0) p.out[token] = {best_tag.index, head.index, head.probability};
}
