// The sparse halves of the two graph convolutions. A GEMM has multiplied each node by the weights beforehand.
//
// A warp takes a node, and a lane eight neighbouring columns at a time, so a neighbour's row is one coalesced read.
// Nodes only gather, in the order of their CSR row: there are no atomics, and each sum has one order.
#include "gemm.cuh"

struct Csr {
    const u32 *starts;
    const u32 *columns;

    DEVICE u32 degree(u32 node) const { return load(starts + node + 1) - load(starts + node); }

    template <class Visit> DEVICE void for_neighbours(u32 node, Visit visit) const {
        const u32 end = load(starts + node + 1);
        KEEP_ROLLED for (u32 edge = load(starts + node); edge < end; ++edge) visit(load(columns + edge));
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

    // As a GEMM's input.
    template <u32 N> DEVICE void fetch(u32 row, u32 first, uint4 (&numbers)[N]) const {
        const auto column = [&](u32 i) { return chunk_column(first, i, width); };
        const u32 token = load(tokens + row), degree = tree.degree(token);
        Eight sums[N] = {};
        tree.for_neighbours(token, [&](u32 other) {
            const float share = fast_rsqrt(float(degree * tree.degree(other)));
            const half *message = messages + (row - token + other) * width;
            UNROLL for (u32 i = 0; i < N; ++i) sums[i] = multiply_add(share, load_eight(message + column(i)), sums[i]);
        });
        UNROLL for (u32 i = 0; i < N; ++i) {
            const Eight gathered = relu(sums[i] + load_eight(bias + column(i)));
            numbers[i] = pack_eight(load_eight(alpha + row * width + column(i)) + gathered);
        }
    }
};

KERNEL(gcn, GcnParams, WARP_PER_ITEM) {
    const u32 row = grid_warp_index();
    if (row < load(p.rows)) store_row(p, row, p.width, p.out);
}

struct GcnGemmParams {
    GcnParams gcn;
    GemmParams gemm;
};

// Feeds `h` to the product that follows, and stores none of it.
KERNEL(gcn_gemm, GcnGemmParams, SmallGemm::GEOMETRY) { SmallGemm::run(p.gemm, p.gcn); }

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

KERNEL(rgcn, RgcnParams, WARP_PER_ITEM) {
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
            Eight messages = splat(0.0f);
            p.relations.for_neighbours(row, [&](u32 input) { messages = messages + message(input, 1 + r); });
            sum = sum + share * messages;
        }
        store_eight(p.out + node * p.out_stride + column, fast_tanh(sum));
    }
}
