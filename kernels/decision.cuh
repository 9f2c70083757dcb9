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
