// A whole BiLSTM layer in one launch: each step's recurrent product, gates and cell update, fused.
//
//   gates     [rows][direction][hidden][4]     f16: the input's part, by GEMM. A unit's i, f, g, o are neighbours
//   shifts    [places][direction][hidden][4]   f16: added to the gates in the layer where the target enters
//   weights   [direction][hidden / 8 bands][hidden / 32 chunks]   the recurrent matrix, its rows in the same order
//   out       [rows][direction][hidden]        f16
//
// Block (x, y) runs the tile of sequences 8x..8x+7 in direction y, from first step to last, so a step costs one
// __syncthreads and no launch. The host sorts the sequences by length: a block ends with its longest, and frees its
// multiprocessor. There are 2 * hidden threads. A warp owns two bands, and a lane gets all four gates of one unit in
// each, for two sequences; so the cells never leave its registers. The states go round through shared memory.
//
// The recurrent matrix is read once and stays on the multiprocessor, as far as it fits: the first HELD chunks of
// each band in registers, and the next `resident` in shared memory. Any others come from L2 at each step.
//
// It also reads all of the SegRNN's spans. Then a sequence sets out from every token, and each of its steps makes the
// state of a span that is one token longer: forward for the spans that start there, backward for those that end there.
#include "panel.cuh"
#include "spans.cuh"

struct Sequence {
    u32 token;  // Its sentence's first token.
    u32 row;    // Its first row. A sentence has a row for each token, and so has each of its targets.
    u32 length;
};

// A sequence in one direction.
struct Walk {
    Sequence sequence;
    u32 from;  // The position of its first step.
    u32 steps;
};

struct LstmParams {
    const u32 *count;
    const Sequence *sequences;
    const half *gates;
    const uint4 *weights;
    // In the layer where the target enters: each row's place, which picks its shift. There, all targets of a
    // sentence share its tokens' gates. Elsewhere null.
    const u16 *places;
    const half *shifts;
    half *out;
    u32 hidden;  // The host picks the kernel by it.
    u32 resident;
    // Zero, unless it reads spans. Then there is a sequence for each row of `gates`, which names the first of its
    // sentence's rows there as `token`, and the first of its sentence's spans in `out` as `row`.
    u32 longest_span;
    u32 unused;
};

DEVICE Walk walk_of(const LstmParams &p, u32 index, bool backward) {
    const Sequence sequence = p.sequences[index];
    if (!p.longest_span) return {sequence, backward ? sequence.length - 1 : 0, sequence.length};
    const u32 from = index - sequence.token;
    return {sequence, from, min(backward ? from + 1 : sequence.length - from, p.longest_span)};
}

struct LstmShared {
    half states[2][TILE][TILE_STRIDE];  // Read and written in turns.
    Walk walks[TILE];
    // The resident panels follow.
};

template <u32 HIDDEN, u32 HELD> DEVICE void lstm(const LstmParams &p) {
    constexpr u32 BANDS = 2, CHUNKS = HIDDEN / PANEL;
    static_assert(HELD >= 1 && HELD <= CHUNKS);
    const u32 on_chip = HELD + min(p.resident, CHUNKS - HELD);
    LstmShared &shared = shared_memory<LstmShared>();

    const u32 count = load(p.count), first = blockIdx.x * TILE, backward = blockIdx.y;
    if (first >= count) return;
    if (threadIdx.x < TILE) {
        shared.walks[threadIdx.x] = first + threadIdx.x < count ? walk_of(p, first + threadIdx.x, backward) : Walk{};
    }

    // For copying states, the first half of the threads each have eight units of one sequence.
    const u32 copy_row = threadIdx.x / (HIDDEN / 8), copy_unit = threadIdx.x % (HIDDEN / 8) * 8;
    if (copy_row < TILE) *packed(&shared.states[0][copy_row][copy_unit]) = uint4{};

    // A lane reads back only what it wrote of the resident panels, so they need no barrier.
    const u32 band = BANDS * warp_index();
    const auto resident = [&](u32 b, u32 chunk) {
        return reinterpret_cast<uint4 *>(&shared + 1) + ((chunk - HELD) * HIDDEN / 8 + band + b) * PANEL_SIZE;
    };
    const auto fetch = [&](u32 b, u32 chunk) {
        return load_panel(p.weights + ((backward * HIDDEN / 8 + band + b) * CHUNKS + chunk) * PANEL_SIZE);
    };
    Panel held[HELD][BANDS];
    UNROLL for (u32 b = 0; b < BANDS; ++b) {
        UNROLL for (u32 chunk = 0; chunk < HELD; ++chunk) held[chunk][b] = fetch(b, chunk);
        KEEP_ROLLED for (u32 chunk = HELD; chunk < on_chip; ++chunk) {
            write_panel(resident(b, chunk), fetch(b, chunk));
        }
    }
    sync_block();

    // A sequence that has ended repeats its last position, and its states go nowhere.
    const auto position = [&](const Walk &walk, u32 step) {
        const u32 taken = min(step, max(walk.steps, 1u) - 1);
        return backward ? walk.from - taken : walk.from + taken;
    };

    // A step's inputs are fetched during the step before it, which hides their latency: the places during its
    // product, and then the gates and shifts during its cell update.
    const bool shares_gates = p.places || p.longest_span;
    u32 places[2];
    uint2 gates[BANDS][2], shifts[BANDS][2];
    const auto fetch_places = [&](u32 step) {
        UNROLL for (u32 r = 0; r < 2; ++r) {
            const Walk &walk = shared.walks[2 * lane_t() + r];
            places[r] = p.places ? load(p.places + walk.sequence.row + position(walk, step)) : 0;
        }
    };
    const auto fetch_gates = [&](u32 step) {
        UNROLL for (u32 r = 0; r < 2; ++r) {
            const Walk &walk = shared.walks[2 * lane_t() + r];
            const u32 row = (shares_gates ? walk.sequence.token : walk.sequence.row) + position(walk, step);
            UNROLL for (u32 b = 0; b < BANDS; ++b) {
                const auto unit = [&](const half *table, u32 index) {
                    const u32 at = (2 * index + backward) * HIDDEN + (band + b) * 8 + lane_g();
                    return load(reinterpret_cast<const uint2 *>(table) + at);
                };
                gates[b][r] = unit(p.gates, row);
                shifts[b][r] = p.places ? unit(p.shifts, places[r]) : uint2{};
            }
        }
    };
    fetch_places(0);
    fetch_gates(0);

    float cells[BANDS][2] = {};
    u32 steps = 0;
    UNROLL for (u32 r = 0; r < TILE; ++r) steps = max(steps, shared.walks[r].steps);
    for (u32 step = 0; step < steps; ++step) {
        Sums sums[BANDS];
        UNROLL for (u32 b = 0; b < BANDS; ++b) {
            UNROLL for (u32 r = 0; r < 2; ++r) sums[b].set_row(r, unpack_four(gates[b][r]) + unpack_four(shifts[b][r]));
        }
        fetch_places(step + 1);

        const auto &states = shared.states[step % 2];
        const auto multiply = [&](u32 chunk, auto panel) {
            const uint4 inputs = read_tile(states, chunk);
            UNROLL for (u32 b = 0; b < BANDS; ++b) sums[b].add(panel(b), inputs);
        };
        UNROLL for (u32 chunk = 0; chunk < HELD; ++chunk) multiply(chunk, [&](u32 b) { return held[chunk][b]; });
        KEEP_ROLLED for (u32 chunk = HELD; chunk < on_chip; ++chunk) {
            multiply(chunk, [&](u32 b) { return read_panel(resident(b, chunk)); });
        }
        // From L2, one band at a time: two would not fit Turing's registers.
        UNROLL for (u32 b = 0; b < BANDS; ++b) {
            KEEP_ROLLED for (u32 chunk = on_chip; chunk < CHUNKS; ++chunk) {
                sums[b].add(fetch(b, chunk), read_tile(states, chunk));
            }
        }
        fetch_gates(step + 1);

        auto &next = shared.states[1 - step % 2];
        UNROLL for (u32 b = 0; b < BANDS; ++b) {
            UNROLL for (u32 r = 0; r < 2; ++r) {
                const auto [input, forget, update, output] = sums[b].row(r);
                // Left to itself, the compiler might fuse a different product for each r, and a sequence's bits
                // would then depend on its place in the tile.
                cells[b][r] = fmaf(sigmoid(forget), cells[b][r], sigmoid(input) * fast_tanh(update));
                next[2 * lane_t() + r][(band + b) * 8 + lane_g()] = to_half(sigmoid(output) * fast_tanh(cells[b][r]));
            }
        }
        sync_block();

        if (copy_row < TILE && step < shared.walks[copy_row].steps) {
            const Walk &walk = shared.walks[copy_row];
            const u32 at = position(walk, step), start = min(at, walk.from);
            const u32 own = p.longest_span ? span_number(walk.sequence.length, start, step + 1) : at;
            const u32 row = walk.sequence.row + own;
            *packed(p.out + (2 * row + backward) * HIDDEN + copy_unit) = *packed(&next[copy_row][copy_unit]);
        }
    }
}

template <u32 HIDDEN, u32 HELD>
constexpr Geometry LSTM_GEOMETRY{
    2 * HIDDEN, sizeof(LstmShared), TILE, 1, HIDDEN / PANEL - HELD, 4 * HIDDEN * PANEL * sizeof(half)};

// One kernel for each hidden size. A smaller block leaves each thread more registers, and so holds more of the matrix.
#define LSTM_KERNEL(HIDDEN)                                                                                            \
    KERNEL(lstm_##HIDDEN, LstmParams, (LSTM_GEOMETRY<HIDDEN, LSTM_HELD_##HIDDEN>)) {                                   \
        lstm<HIDDEN, LSTM_HELD_##HIDDEN>(p);                                                                           \
    }

LSTM_KERNEL(32)
LSTM_KERNEL(64)
LSTM_KERNEL(96)
LSTM_KERNEL(128)
LSTM_KERNEL(160)
LSTM_KERNEL(192)
LSTM_KERNEL(224)
LSTM_KERNEL(256)
