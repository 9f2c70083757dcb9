// The sparse halves of the two graph convolutions. A GEMM has multiplied each node by the weights beforehand.
//
// A warp takes a node, and a lane eight neighbouring columns at a time, so a neighbour's row is one coalesced read.
// Nodes only gather, in the order of their CSR row: there are no atomics, and each sum has one order.
#include "vector.cuh"

struct Csr {
    const u32 *starts;
    const u32 *columns;

    DEVICE u32 degree(u32 node) const { return load(starts + node + 1) - load(starts + node); }

    // The sum of `message(neighbour)` over a node's neighbours.
    template <class Message> DEVICE Eight gather(u32 node, Message message) const {
        Eight sum = splat(0.0f);
        const u32 end = load(starts + node + 1);
        for (u32 edge = load(starts + node); edge < end; ++edge) sum = sum + message(load(columns + edge));
        return sum;
    }
};

// Equations 3 and 19: h = alpha + relu(bias + the sum of the neighbours' messages, each over sqrt(degree * degree)).
//
//   alpha, messages, out   [rows][width]   f16
//   tree                   over the batch's tokens; all targets of a sentence share its part
struct GcnParams {
    const u32 *rows;
    const u32 *tokens;  // Each row's token.
    Csr tree;
    const half *alpha;
    const half *messages;
    const float *bias;
    half *out;
    u32 width;
    u32 unused;
};

KERNEL(gcn, GcnParams, 128) {
    const u32 row = grid_warp_index();
    if (row >= load(p.rows)) return;
    const u32 token = load(p.tokens + row), degree = p.tree.degree(token);

    for (u32 column = 8 * lane_index(); column < p.width; column += 8 * WARP) {
        const Eight sum = p.tree.gather(token, [&](u32 other) {
            const float share = fast_rsqrt(float(degree * p.tree.degree(other)));
            return share * load_eight(p.messages + (row - token + other) * p.width + column);
        });
        const u32 at = row * p.width + column;
        store_eight(p.out + at, load_eight(p.alpha + at) + relu(sum + load_eight(p.bias + column)));
    }
}

constexpr u32 RELATIONS = 4;

// Equation 20: y = tanh(a node's own message + the mean of its neighbours' messages under each relation).
//
//   messages    [inputs][1 + RELATIONS][width]   f16: each distinct input embedding times W_0 and each W_r
//   relations   its row `node * RELATIONS + r` lists the neighbours under r, by their inputs
//   out         [nodes][width]                   f16, `out_stride` apart
struct RgcnParams {
    const u32 *nodes;
    const u32 *inputs;  // Each node's input.
    Csr relations;
    const half *messages;
    half *out;
    u32 width;
    u32 out_stride;
};

KERNEL(rgcn, RgcnParams, 128) {
    const u32 node = grid_warp_index();
    if (node >= load(p.nodes)) return;

    for (u32 column = 8 * lane_index(); column < p.width; column += 8 * WARP) {
        const auto message = [&](u32 input, u32 kind) {
            return load_eight(p.messages + (input * (1 + RELATIONS) + kind) * p.width + column);
        };
        Eight sum = message(load(p.inputs + node), 0);
        KEEP_ROLLED for (u32 r = 0; r < RELATIONS; ++r) {
            const u32 row = node * RELATIONS + r;
            const float share = fast_reciprocal(float(max(p.relations.degree(row), 1u)));
            sum = sum + share * p.relations.gather(row, [&](u32 input) { return message(input, 1 + r); });
        }
        store_eight(p.out + node * p.out_stride + column, fast_tanh(sum));
    }
}
