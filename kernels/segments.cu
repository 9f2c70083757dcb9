// The SegRNN's choice of a frame, and its scores for each of that frame's roles on each span.
//
//   tokens     [rows][4 * width + 2 * scorer]   f16: all that depends on one token's `h` alone; see below
//   units      [units][frame, role][width]      f16: a unit's terms of the two FFNs' hidden layers, and their biases
//   elements   [roles][width]                   f16: a role's and its frame's term of the role FFN's hidden layer
//   spans      [spans][scorer]                  f16: what the spans' BiLSTM adds to the scorer's hidden layer
//
// The two FFNs read vectors that are joined from several, so their hidden layers are sums of rows of these tables.
#include "decision.cuh"
#include "pointer.cuh"
#include "spans.cuh"

enum Ffn : u32 { FRAME_FFN, ROLE_FFN };

// What a SegRNN's target has beside its `Target`.
struct Segmented {
    u32 unit;
    u32 first_span;
    u32 first_path;
};

// A row of `tokens` has each FFN's terms for a target that starts and for one that ends there, and then the scorer's
// for a span that starts and for one that ends there.
struct TargetTables {
    const u32 *count;
    const Target *targets;
    const Segmented *segmented;
    const half *tokens;
    const half *units;
    u32 width;
    u32 scorer;

    DEVICE const half *token(u32 row) const { return tokens + row * (4 * width + 2 * scorer); }

    // Eight columns of the target's own term of an FFN's hidden layer.
    DEVICE Eight hidden(const Target &target, u32 unit, Ffn ffn, u32 column) const {
        const u32 at = 2 * ffn * width + column;
        return load_eight(token(target.row + target.first) + at) +
               load_eight(token(target.row + target.last) + at + width) +
               load_eight(units + (size_t(unit) * 2 + ffn) * width + column);
    }
};

// The FFN's output layer is multiplied into the frames' rows beforehand, which gives each frame a key and a bias.
struct ChooseFrameParams {
    TargetTables tables;
    const Candidate *candidates;
    const half *keys;
    const float *biases;
    Choice *out;
};

using FrameQueries = half[ITEM_WARPS][MAX_WIDTH];
constexpr Geometry CHOOSE_FRAME_GEOMETRY{ITEM_WARPS * WARP, sizeof(FrameQueries), ITEM_WARPS};

// A warp takes a target.
KERNEL(choose_frame, ChooseFrameParams, CHOOSE_FRAME_GEOMETRY) {
    const u32 index = grid_warp_index(), width = p.tables.width;
    if (index >= load(p.tables.count)) return;
    const Target target = p.tables.targets[index];

    half *query = shared_memory<FrameQueries>()[warp_index()];
    if (const u32 column = 8 * lane_index(); column < width) {
        store_eight(query + column, relu(p.tables.hidden(target, p.tables.segmented[index].unit, FRAME_FFN, column)));
    }
    sync_warp();

    const Candidate *candidates = p.candidates + target.first_candidate;
    const auto frame = [&](u32 i) { return load(&candidates[i].frame); };
    const Choice best = attend(
        query, width, 0, target.candidate_count, [&](u32 i) { return p.keys + frame(i) * width; },
        [&](u32 i) { return load(&candidates[i].prior) + load(p.biases + frame(i)); });
    if (lane_index() == 0) p.out[index] = {frame(best.index), best.probability};
}

constexpr u32 MAX_ROLES = 32;
constexpr u32 MAX_SCORER = 128;

struct SpanSyntax {
    u32 features[2];
    u32 node;  // Which of the target's paths leads to it.
};

// The pipelined features. Each of their terms is `scorer` wide.
struct Pipelined {
    const SpanSyntax *spans;  // Null if the model has none.
    const half *features;
    const u32 *path_features;
    const half *paths;  // What the paths' BiLSTM adds.
};

struct ScoreSpansParams {
    TargetTables tables;
    const Choice *frames;
    const u32 *roles;  // Frame f has the roles roles[f]..roles[f + 1], and the first of all has row 0 of `elements`.
    const half *elements;
    Layer role_output;  // To a role's shift and weights, each `scorer` wide, and its bias.
    const half *spans;
    Pipelined pipelined;
    SpanScores *out;
    u32 longest_span;
    u32 unused;
};

// Each role's shift, weights and bias. The rows are padded against bank conflicts.
using RoleOutputs = float[MAX_ROLES][2 * MAX_SCORER + PANEL + 4];
constexpr Geometry SCORE_SPANS_GEOMETRY{8 * WARP, sizeof(RoleOutputs), 1};

// A segment scores `weights . relu(its span's part + shift) + bias`.
//
// A block takes a target. Its warps first make the shift, weights and bias of each role on the tensor cores. Then a
// thread takes a span, and sums all its roles' scores in registers, so the span's part is read once, and the whole
// warp reads each role's numbers together. Only the best score and the total leave the registers.
KERNEL(score_spans, ScoreSpansParams, SCORE_SPANS_GEOMETRY) {
    auto &outputs = shared_memory<RoleOutputs>();
    const u32 index = blockIdx.x, width = p.tables.width, scorer = p.tables.scorer;
    if (index >= load(p.tables.count)) return;
    const Target target = p.tables.targets[index];
    const Segmented own = p.tables.segmented[index];
    const u32 frame = p.frames[index].index, first_role = load(p.roles + frame);
    const u32 roles = load(p.roles + frame + 1) - first_role;

    const u32 chunks = width / PANEL, bands = 2 * scorer / PANEL + 1, tiles = (roles + TILE - 1) / TILE;
    for (u32 product = warp_index(); product < tiles * bands; product += blockDim.x / WARP) {
        const u32 first = product / bands * TILE, band = product % bands;
        const half *element = p.elements + (first_role - load(p.roles) + min(first + lane_g(), roles - 1)) * width;
        Sums sums;
        for (u32 chunk = 0; chunk < chunks; ++chunk) {
            const u32 column = chunk * PANEL + 8 * lane_t();
            const Eight hidden = p.tables.hidden(target, own.unit, ROLE_FFN, column) + load_eight(element + column);
            const Panel panel = load_panel(p.role_output.weights + (band * chunks + chunk) * PANEL_SIZE);
            sums.add(panel, pack_eight(relu(hidden)));
        }
        UNROLL for (u32 r = 0; r < 2; ++r) {
            float *out = &outputs[first + 2 * lane_t() + r][band * PANEL + 4 * lane_g()];
            *packed(out) = sums.row(r) + p.role_output.load_bias(band);
        }
    }
    sync_block();

    for (u32 slot = threadIdx.x; slot < target.length * p.longest_span; slot += blockDim.x) {
        const u32 start = slot / p.longest_span, length = slot % p.longest_span + 1;
        if (start + length > target.length) continue;
        const u32 span = own.first_span + span_number(target.length, start, length);
        const half *first = p.tables.token(target.row + start) + 4 * width;
        const half *last = p.tables.token(target.row + start + length - 1) + 4 * width + scorer;

        float scores[MAX_ROLES] = {};
        KEEP_ROLLED for (u32 column = 0; column < scorer; column += 8) {
            const auto row = [&](const half *table, u32 i) { return load_eight(table + size_t(i) * scorer + column); };
            Eight part = row(p.spans, span) + load_eight(first + column) + load_eight(last + column);
            if (const Pipelined &more = p.pipelined; more.spans) {
                const SpanSyntax syntax = more.spans[span];
                const u32 path = own.first_path + syntax.node;
                part = part + row(more.features, syntax.features[0]) + row(more.features, syntax.features[1]) +
                       row(more.features, load(more.path_features + path)) + row(more.paths, path);
            }
            UNROLL for (u32 role = 0; role < MAX_ROLES; ++role) {
                if (role >= roles) break;
                const Eight hidden = relu(part + read_eight(&outputs[role][column]));
                const Eight weights = read_eight(&outputs[role][scorer + column]);
                UNROLL for (u32 i = 0; i < 8; ++i) scores[role] = fmaf(weights.at[i], hidden.at[i], scores[role]);
            }
        }

        // Without a role, the best score is too low to be chosen, and the total is the log of 0.
        SpanScores found{LOWEST, 0.0f, 0};
        UNROLL for (u32 role = 0; role < MAX_ROLES; ++role) {
            if (role >= roles) break;
            scores[role] += outputs[role][2 * scorer];
            if (scores[role] > found.best) found = {scores[role], 0.0f, first_role + role};
        }
        float sum = 0.0f;
        UNROLL for (u32 role = 0; role < MAX_ROLES; ++role) {
            if (role < roles) sum += fast_exp(scores[role] - found.best);
        }
        found.total = found.best + logf(sum);
        p.out[target.row * p.longest_span + slot] = found;
    }
}
