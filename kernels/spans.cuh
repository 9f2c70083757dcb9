// What the SegRNN's kernels share about spans.
#pragma once

#include "vector.cuh"

// A sentence's spans are numbered by length and then by start, as in src/backend/spans.rs.
DEVICE u32 span_number(u32 tokens, u32 start, u32 length) {
    return (length - 1) * (2 * tokens + 2 - length) / 2 + start;
}

// All that inference needs of a span's segments, of which there is one for each role. A target's lie as
// [token where it starts][length - 1], up to the longest span. Those that would reach past the end are not set.
struct SpanScores {
    float best;
    float total;  // The log of the sum of their exponentials.
    u32 role;     // Of the best.
};
