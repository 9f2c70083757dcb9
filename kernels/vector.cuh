// A thread's share of a vector: eight numbers, which are 16 bytes of f16 in memory and f32 in registers.
#pragma once

#include "launch.cuh"

// The score that forbids a choice.
constexpr float MASKED = -__builtin_huge_valf();
// Where a running maximum starts. It is finite, so that a masked score adds exp(-inf) to a softmax, and not exp(NaN).
constexpr float LOWEST = -3.0e38f;

// A run of rows.
struct Extent {
    u32 first;
    u32 length;
};

DEVICE u32 lane_index() { return threadIdx.x % WARP; }
DEVICE u32 warp_index() { return threadIdx.x / WARP; }

// The warp's number in the whole grid.
DEVICE u32 grid_warp_index() { return blockIdx.x * (blockDim.x / WARP) + warp_index(); }

// Unlike fmaxf, this lets a NaN through, so that the host learns of it.
DEVICE float relu(float x) { return x < 0.0f ? 0.0f : x; }
DEVICE float sigmoid(float x) {
    return APPROXIMATE_TANH ? fmaf(0.5f, approximate_tanh(0.5f * x), 0.5f) : fast_reciprocal(1.0f + fast_exp(-x));
}
DEVICE float fast_tanh(float x) { return APPROXIMATE_TANH ? approximate_tanh(x) : 2.0f * sigmoid(2.0f * x) - 1.0f; }
DEVICE float gelu(float x) { return fmaf(0.5f * x, erff(0.70710678f * x), 0.5f * x); }

// Combines one value from each of LANES neighbouring lanes, and gives them all the result.
template <u32 LANES, class T, class Combine> DEVICE T warp_reduce(T value, Combine combine) {
    UNROLL for (u32 mask = LANES / 2; mask > 0; mask /= 2) value = combine(value, shuffle_xor(value, mask));
    return value;
}

DEVICE u32 warp_min(u32 value) {
    return warp_reduce<WARP>(value, [](u32 a, u32 b) { return min(a, b); });
}
template <u32 LANES = WARP> DEVICE float warp_max(float value) {
    return warp_reduce<LANES>(value, [](float a, float b) { return fmaxf(a, b); });
}
template <u32 LANES = WARP> DEVICE float warp_sum(float value) {
    return warp_reduce<LANES>(value, [](float a, float b) { return a + b; });
}

struct Eight {
    float at[8];
};

// The numbers `number(0)` to `number(7)`.
template <class Number> DEVICE Eight eight(Number number) {
    Eight result;
    UNROLL for (u32 i = 0; i < 8; ++i) result.at[i] = number(i);
    return result;
}

DEVICE Eight splat(float value) {
    return eight([&](u32) { return value; });
}
DEVICE Eight operator+(const Eight &a, const Eight &b) {
    return eight([&](u32 i) { return a.at[i] + b.at[i]; });
}
DEVICE Eight operator*(float factor, const Eight &a) {
    return eight([&](u32 i) { return factor * a.at[i]; });
}
DEVICE Eight operator*(const Eight &a, const Eight &b) {
    return eight([&](u32 i) { return a.at[i] * b.at[i]; });
}
// With one rounding in every kernel. Left to itself, the compiler might fuse the product in one and not in another.
DEVICE Eight multiply_add(float factor, const Eight &a, const Eight &b) {
    return eight([&](u32 i) { return fmaf(factor, a.at[i], b.at[i]); });
}
DEVICE Eight maximum(const Eight &a, const Eight &b) {
    return eight([&](u32 i) { return fmaxf(a.at[i], b.at[i]); });
}
DEVICE Eight relu(const Eight &a) {
    return eight([&](u32 i) { return relu(a.at[i]); });
}
DEVICE Eight fast_tanh(const Eight &a) {
    return eight([&](u32 i) { return fast_tanh(a.at[i]); });
}

DEVICE float sum_of(const Eight &a) {
    return ((a.at[0] + a.at[1]) + (a.at[2] + a.at[3])) + ((a.at[4] + a.at[5]) + (a.at[6] + a.at[7]));
}

DEVICE float4 operator+(float4 a, float4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }

// Number `i` of four.
DEVICE float pick(float4 four, u32 i) { return i == 0 ? four.x : i == 1 ? four.y : i == 2 ? four.z : four.w; }

DEVICE Eight join(float4 low, float4 high) { return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}}; }

DEVICE float4 unpack_four(uint2 bits) {
    const float2 low = unpack_pair(bits.x), high = unpack_pair(bits.y);
    return {low.x, low.y, high.x, high.y};
}

DEVICE Eight unpack_eight(uint4 bits) { return join(unpack_four({bits.x, bits.y}), unpack_four({bits.z, bits.w})); }

DEVICE uint2 pack_four(float4 a) { return {pack_pair(a.x, a.y), pack_pair(a.z, a.w)}; }

DEVICE uint4 pack_eight(const Eight &a) {
    return {pack_pair(a.at[0], a.at[1]), pack_pair(a.at[2], a.at[3]), pack_pair(a.at[4], a.at[5]),
            pack_pair(a.at[6], a.at[7])};
}

// Views of 16 aligned bytes.
DEVICE uint4 *packed(half *address) { return reinterpret_cast<uint4 *>(address); }
DEVICE const uint4 *packed(const half *address) { return reinterpret_cast<const uint4 *>(address); }
DEVICE float4 *packed(float *address) { return reinterpret_cast<float4 *>(address); }
DEVICE const float4 *packed(const float *address) { return reinterpret_cast<const float4 *>(address); }

DEVICE Eight load_eight(const half *address) { return unpack_eight(load(packed(address))); }
DEVICE Eight load_eight(const float *address) { return join(load(packed(address)), load(packed(address + 4))); }

// Unlike `load_eight`, this may read what the launch itself writes.
DEVICE Eight read_eight(const float *address) { return join(*packed(address), *packed(address + 4)); }

DEVICE void store_eight(half *address, const Eight &a) { *packed(address) = pack_eight(a); }

DEVICE void store_eight(float *address, const Eight &a) {
    *packed(address) = {a.at[0], a.at[1], a.at[2], a.at[3]};
    *packed(address + 4) = {a.at[4], a.at[5], a.at[6], a.at[7]};
}
