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

KERNEL(tag, TagParams, WARP_PER_ITEM) {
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

    // Three lanes write a field each, so that one write crosses the bus.
    const u32 lane = lane_index();
    const u32 word = lane == 0 ? best_tag.index : lane == 1 ? head.index : bits_of(head.probability);
    if (lane < sizeof(Tagged) / sizeof(u32)) reinterpret_cast<u32 *>(p.out + token)[lane] = word;
}
