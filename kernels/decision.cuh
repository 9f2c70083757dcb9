// What KID and the SegRNN are asked of a target, and what they answer.
#pragma once

#include "vector.cuh"

constexpr u32 MAX_STEPS = 16;

struct Target {
    u32 row;
    u32 length;
    u32 first;
    u32 last;
    u32 first_candidate;
    u32 candidate_count;
};

struct Candidate {
    u32 frame;
    float prior;
};

// The best of several, and its probability among them.
struct Choice {
    u32 index;
    float probability;
};

struct Step {
    u32 start, end, role;
    float start_probability, end_probability, role_probability;
};

struct Decision {
    u32 frame;
    float probability;
    u32 step_count;
    Step steps[MAX_STEPS];
};

// Sends a decision from shared memory to the host, with a whole warp, so that it crosses the bus in few writes.
DEVICE void send_decision(Decision *out, const Decision &decision) {
    sync_warp();
    for (u32 word = lane_index(); word < sizeof(Decision) / sizeof(u32); word += WARP) {
        reinterpret_cast<u32 *>(out)[word] = reinterpret_cast<const u32 *>(&decision)[word];
    }
}
