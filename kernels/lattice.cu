// The SegRNN's exact inference: semi-Markov Viterbi, and the forward and backward sums that give the marginals.
//
// A block takes a target, and has a warp for each of the three recurrences. A step takes in one more token, and lane l
// weighs the segment of l + 1 tokens that ends there, or going backward, starts there. A token outside all segments
// scores 0. The roles have been reduced beforehand, so a step is one reduction across the warp.
//
// The running values grow with the sentence, and a marginal is a small difference of them. So they are f64, and each
// step works in f32 on their differences.
#include "decision.cuh"
#include "spans.cuh"

constexpr u32 MAX_TOKENS = 1024;

struct LatticeParams {
    const u32 *count;
    const Target *targets;
    const Choice *frames;
    const SpanScores *scores;
    Decision *out;
    u32 longest_span;  // At most a warp.
    u32 unused;
};

// Viterbi goes backward, so that its segments are then traced from left to right.
enum Recurrence : u32 { VITERBI, FORWARD, BACKWARD, RECURRENCES };

struct LatticeShared {
    double values[RECURRENCES][MAX_TOKENS + 1];  // By how many tokens have been taken in.
    u8 lengths[MAX_TOKENS];                      // Of the best segment that starts at each token, or 0.
    Decision decision;
};
constexpr Geometry LATTICE_GEOMETRY{RECURRENCES * WARP, sizeof(LatticeShared), 1};

// Follows Viterbi's segments from left to right, and gives each its marginal. One thread does this.
DEVICE void trace(LatticeShared &shared, const SpanScores *scores, u32 tokens, u32 longest_span, Choice frame) {
    Decision &out = shared.decision;
    const double *before = shared.values[FORWARD], *after = shared.values[BACKWARD];
    u32 count = 0;
    for (u32 start = 0; start < tokens && count < MAX_STEPS;) {
        const u32 length = shared.lengths[start];
        if (length > 0) {
            const SpanScores span = scores[start * longest_span + length - 1];
            const float around = float(before[start] + after[tokens - start - length] - after[tokens]);
            const float marginal = fminf(fast_exp(span.best + around), 1.0f);
            out.steps[count++] = {start, start + length - 1, span.role, 1.0f, 1.0f, marginal};
        }
        start += max(length, 1u);
    }
    out.step_count = count;
    for (; count < MAX_STEPS; ++count) out.steps[count] = {};
    out.frame = frame.index;
    // A NaN score spoils the sums but not the maxima. This passes it on to the host.
    out.probability = frame.probability + 0.0f * float(after[tokens]);
}

KERNEL(lattice, LatticeParams, LATTICE_GEOMETRY) {
    LatticeShared &shared = shared_memory<LatticeShared>();
    if (blockIdx.x >= load(p.count)) return;
    const Target target = p.targets[blockIdx.x];
    const u32 tokens = target.length, kind = warp_index(), extra = lane_index();
    const SpanScores *scores = p.scores + target.row * p.longest_span;

    const auto has_segment = [&](u32 step) { return step < tokens && extra <= step && extra < p.longest_span; };
    const auto fetch = [&](u32 step) {
        if (!has_segment(step)) return MASKED;
        const SpanScores &span = scores[(kind == FORWARD ? step - extra : tokens - 1 - step) * p.longest_span + extra];
        return load(kind == VITERBI ? &span.best : &span.total);
    };

    double *values = shared.values[kind], value = 0.0;
    float next = fetch(0);
    for (u32 step = 0; step < tokens; ++step) {
        if (extra == 0) values[step] = value;
        sync_warp();
        // How much more the segment gives than leaving the token out. The next is fetched meanwhile.
        const float gain = has_segment(step) ? next + float(values[step - extra] - value) : MASKED;
        next = fetch(step + 1);
        const float top = fmaxf(warp_max(gain), 0.0f);
        if (kind == VITERBI) {
            // Of equals, no segment wins, and then the shortest.
            const u32 length = warp_min(gain == top ? extra + 1 : WARP);
            if (extra == 0) shared.lengths[tokens - 1 - step] = top > 0.0f ? length : 0;
            value += top;
        } else {
            value += top + logf(fast_exp(-top) + warp_sum(fast_exp(gain - top)));
        }
    }
    if (extra == 0) values[tokens] = value;
    sync_block();

    if (threadIdx.x == 0) trace(shared, scores, tokens, p.longest_span, p.frames[blockIdx.x]);
    if (warp_index() == 0) send_decision(p.out + blockIdx.x, shared.decision);
}
