// Frame identification and the whole loop of the FSG decoder (equations 4 to 13), in one launch.
//
//   tokens   [rows][5 * width + 32]    f16: all that depends on one token alone; see TokenPart
//   nodes    [nodes][3 * width + 32]   f16: all that depends on one FKG node alone; see NodePart
//
// A block takes a tile of 8 targets, and has a warp for each. They alternate between two kinds of work:
//
//   together   a layer times the tile's 8 vectors: the warps share out the bands, so the weights are read once
//   alone      a warp points at tokens, frames and roles for its own target, and keeps its FSG in registers;
//              lane l has columns 8l..8l+7 of every vector
//
// Linear layers that follow each other are multiplied out beforehand. A pointer's score h . (W a + b) is
// (W^T h) . a + b . h, so the FFN's hidden vector `a` attends to keys that a GEMM has made, and pi is never formed.
// That leaves two products a step, with 5 * width^2 weights in all.
#include "decision.cuh"
#include "pointer.cuh"

// The parts of a row, each `width` wide but the last.
enum TokenPart : u32 {
    SPAN_FIRST,    // Q's hidden layer is relu(SPAN_FIRST of token i + SPAN_LAST of token j).
    SPAN_LAST,
    START_KEY,
    END_KEY,
    END_QUERY,     // The start token's share of the end pointer's hidden layer.
    TOKEN_BIASES,  // b . h of the start pointer, and of the end pointer.
};
enum NodePart : u32 {
    NODE_VECTOR,   // y, from the RGCN.
    ROLE_KEY,
    NODE_MESSAGE,  // y's share of an FSG node's message.
    ROLE_BIAS,
};

struct DecodeParams {
    const u32 *count;
    const Target *targets;
    const Candidate *candidates;
    const half *tokens;
    const half *nodes;
    const u32 *elements;  // Frame f has the nodes elements[f]..elements[f + 1].
    Layer from_target;    // From Q's hidden layer to the frame FFN's, and to pi's share of the message.
    Layer frame_output;
    Layer from_graph;     // From g to the hidden layers of the start, end and role FFNs.
    Layer from_argument;  // From Q's hidden layer to the role FFN's, and to pi's share of the message.
    const float *fsg_bias;
    Decision *out;
    u32 width;
    u32 dummy;
};

// Equations 11 and 12 in closed form. The FSG is a star, and ReLU is monotonic, so the pooled vector needs only the
// centre's message, and the sum and the maximum of the leaves'.
struct Fsg {
    Eight centre, sum, most;

    DEVICE void add_leaf(const Eight &message) {
        sum = sum + message;
        most = maximum(most, message);
    }

    // With its self-loop the centre has the degree `leaves + 1`, and each leaf has 2.
    DEVICE Eight encode(u32 leaves, const Eight &bias) const {
        const float own = fast_reciprocal(leaves + 1.0f), across = fast_rsqrt(2.0f * (leaves + 1.0f));
        return relu(maximum(own * centre + across * sum, 0.5f * most + across * centre) + bias);
    }
};

// The tokens that arguments have taken. Lane l has token 32c + l in bit c, which is how `attend` deals them out.
struct Taken {
    u32 bits = 0;

    DEVICE bool has(u32 token) const { return bits >> (token / WARP) & 1; }

    DEVICE void add(u32 first, u32 last) {
        for (u32 token = lane_index(); token <= last; token += WARP) bits |= u32(token >= first) << (token / WARP);
    }

    // The first one after `token`, or else `length`.
    DEVICE u32 next_after(u32 token, u32 length) const {
        u32 next = lane_index();
        while (next < length && (next <= token || !has(next))) next += WARP;
        return warp_min(min(next, length));
    }
};

// One warp's view of the decoder.
struct Decoder {
    struct Shared {
        half vectors[TILE][TILE_STRIDE];          // Each warp's input to the next product, or its query.
        float products[TILE][3 * MAX_WIDTH + 4];  // Padded, so that a quarter of a warp writes to all banks.
        Decision decisions[TILE];
    };
    const DecodeParams &p;
    Shared &shared;
    Target target;

    // Lanes past the width repeat the last one's work, and store nothing.
    DEVICE u32 column() const { return min(8 * lane_index(), p.width - 8); }

    DEVICE const half *token(u32 index, TokenPart part) const {
        return p.tokens + (target.row + index) * (TOKEN_BIASES * p.width + PANEL) + part * p.width;
    }
    DEVICE const half *node(u32 index, NodePart part) const {
        return p.nodes + index * (ROLE_BIAS * p.width + PANEL) + part * p.width;
    }
    DEVICE Eight share(const half *vector) const { return load_eight(vector + column()); }

    // Replaces this warp's vector.
    DEVICE void put(const Eight &vector) const {
        sync_warp();
        if (8 * lane_index() < p.width) store_eight(&shared.vectors[warp_index()][column()], vector);
        sync_warp();
    }

    // Multiplies all warps' vectors by a layer of `parts * width` outputs. The whole block must call it.
    DEVICE void multiply(const Layer &layer, u32 parts) const {
        const u32 chunks = p.width / PANEL;
        sync_block();
        for (u32 band = warp_index(); band < parts * chunks; band += TILE) {
            const float4 bias = layer.load_bias(band);
            Sums sums;
            for_chunks(
                chunks, [&](u32 chunk) { return load_panel(layer.weights + (band * chunks + chunk) * PANEL_SIZE); },
                [&](u32 chunk, const Panel &panel) { sums.add(panel, read_tile(shared.vectors, chunk)); });
            UNROLL for (u32 r = 0; r < 2; ++r) {
                float *out = &shared.products[2 * lane_t() + r][band * PANEL + 4 * lane_g()];
                *reinterpret_cast<float4 *>(out) = sums.row(r) + bias;
            }
        }
        sync_block();
    }

    // One part of this warp's last product.
    DEVICE Eight product(u32 part) const {
        return read_eight(&shared.products[warp_index()][part * p.width + column()]);
    }

    template <class Key, class Bias>
    DEVICE Choice point(const Eight &query, u32 from, u32 to, Key key, Bias bias) const {
        put(query);
        return attend(shared.vectors[warp_index()], p.width, from, to, key, bias);
    }

    // Equation 4, as far as its hidden layer.
    DEVICE Eight span(u32 first, u32 last) const {
        return relu(share(token(first, SPAN_FIRST)) + share(token(last, SPAN_LAST)));
    }

    // Equation 6, among the frames that the lexicon allows.
    DEVICE Choice choose_frame(const Eight &gamma) const {
        const Candidate *candidates = p.candidates + target.first_candidate;
        const Choice best = point(
            gamma, 0, target.candidate_count, [&](u32 i) { return node(load(&candidates[i].frame), NODE_VECTOR); },
            [&](u32 i) { return load(&candidates[i].prior); });
        return {load(&candidates[best.index].frame), best.probability};
    }

    // Equation 8, among the free tokens.
    DEVICE Choice choose_start(const Eight &from_graph, const Taken &taken) const {
        return point(
            relu(from_graph), 0, target.length, [&](u32 i) { return token(i, START_KEY); },
            [&](u32 i) { return taken.has(i) ? MASKED : to_float(load(token(i, TOKEN_BIASES))); });
    }

    // Equation 8, from the start up to the next token that is taken.
    DEVICE Choice choose_end(const Eight &from_graph, u32 start, const Taken &taken) const {
        return point(
            relu(from_graph + share(token(start, END_QUERY))), start, taken.next_after(start, target.length),
            [&](u32 i) { return token(i, END_KEY); },
            [&](u32 i) { return to_float(load(token(i, TOKEN_BIASES) + 1)); });
    }

    // Equation 10, among the elements `first..end` and the dummy.
    DEVICE Choice choose_role(const Eight &hidden, u32 first, u32 end) const {
        const auto role = [&](u32 i) { return i < end ? i : p.dummy; };
        const Choice best = point(
            relu(hidden), first, end + 1, [&](u32 i) { return node(role(i), ROLE_KEY); },
            [&](u32 i) { return to_float(load(node(role(i), ROLE_BIAS))); });
        return {role(best.index), best.probability};
    }
};

constexpr Geometry DECODE_GEOMETRY{TILE * WARP, sizeof(Decoder::Shared), TILE};

KERNEL(decode, DecodeParams, DECODE_GEOMETRY) {
    const u32 count = load(p.count), index = blockIdx.x * TILE + warp_index();
    if (blockIdx.x * TILE >= count) return;

    // A warp without a target goes through frame identification with the last one, and reports nothing.
    bool active = index < count;
    const Decoder d{p, shared_memory<Decoder::Shared>(), p.targets[min(index, count - 1)]};
    Decision &decision = d.shared.decisions[warp_index()];
    if (lane_index() < MAX_STEPS) decision.steps[lane_index()] = {};

    d.put(d.span(d.target.first, d.target.last));
    d.multiply(p.from_target, 2);
    const Eight target_message = d.product(1);
    d.put(relu(d.product(0)));
    d.multiply(p.frame_output, 1);
    const Choice frame = d.choose_frame(fast_tanh(d.product(0)));

    const u32 first_element = load(p.elements + frame.index), end_element = load(p.elements + frame.index + 1);
    const Eight fsg_bias = load_eight(p.fsg_bias + d.column());
    Fsg fsg{target_message + d.share(d.node(frame.index, NODE_MESSAGE)), splat(0.0f), splat(MASKED)};
    Taken taken;
    u32 steps = 0, free_tokens = d.target.length;

    // A warp that has finished still takes its share of the products.
    do {
        d.put(fsg.encode(steps, fsg_bias));
        d.multiply(p.from_graph, 3);
        const Eight role_from_graph = d.product(2);
        Choice start{}, end{};
        if (active) {
            start = d.choose_start(d.product(0), taken);
            end = d.choose_end(d.product(1), start.index, taken);
            d.put(d.span(start.index, end.index));
        }

        d.multiply(p.from_argument, 2);
        if (active) {
            const Choice role = d.choose_role(role_from_graph + d.product(0), first_element, end_element);
            if (lane_index() == 0) {
                decision.steps[steps] = {start.index,       end.index,       role.index,
                                         start.probability, end.probability, role.probability};
            }
            fsg.add_leaf(d.product(1) + d.share(d.node(role.index, NODE_MESSAGE)));
            taken.add(start.index, end.index);
            free_tokens -= end.index - start.index + 1;
            steps += 1;
            active = role.index != p.dummy && steps < MAX_STEPS && free_tokens > 0;
        }
    } while (sync_block_any(active));

    if (lane_index() == 0) {
        decision.frame = frame.index;
        decision.probability = frame.probability;
        decision.step_count = steps;
    }
    if (index < count) send_decision(p.out + index, decision);
}
