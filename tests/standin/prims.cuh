// kernels/prims.cuh for a host compiler: the same names, on fibers.
#pragma once

#include <algorithm>
#include <cmath>

#include "fibers.h"

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using std::max;
using std::min;

struct half { uint16_t bits; };
struct alignas(8) uint2 { u32 x, y; };
struct alignas(16) uint4 { u32 x, y, z, w; };
struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };

#define DEVICE inline
#define UNROLL
#define KEEP_ROLLED
#define threadIdx (standin::running->thread)
#define blockIdx (standin::block.index)
#define blockDim (standin::block.size)

#define ENTRY_POINT(name, Params, threads, blocks)                                                                     \
    static void name(const Params &p);                                                                                 \
    static const auto name##_entry = standin::kernels()[#name] = {                                                     \
        {sizeof(Params), threads}, [](const void *p) { name(*static_cast<const Params *>(p)); }};                      \
    static void name(const Params &p)

#define EXPORT_CONSTANT(Type, name, ...)                                                                               \
    static const auto name##_entry = standin::constants()[#name] = standin::bytes_of(Type{__VA_ARGS__})

template <class T> T &shared_memory() { return *reinterpret_cast<T *>(standin::block.shared); }
template <class T> T load(const T *address) { return *address; }
inline void store(uint2 *address, uint2 value) { *address = value; }

inline void sync_warp(int line = __builtin_LINE()) { standin::wait_for(standin::Wait::WARP, line); }

inline bool sync_block_any(bool vote, int line = __builtin_LINE()) {
    standin::running->value = vote;
    standin::wait_for(standin::Wait::BLOCK, line);
    return standin::running->value;
}

inline void sync_block(int line = __builtin_LINE()) { sync_block_any(false, line); }

template <class T> T shuffle_xor(T value, u32 mask, int line = __builtin_LINE()) {
    standin::running->value = standin::bit_cast<u32>(value);
    standin::running->mask = mask;
    standin::wait_for(standin::Wait::SHUFFLE, line);
    return standin::bit_cast<T>(standin::running->value);
}

inline u32 bits_of(float value) { return standin::bit_cast<u32>(value); }
inline float to_float(half value) { return standin::widen(value.bits); }
inline half to_half(float value) { return {standin::narrow(value)}; }
inline float2 unpack_pair(u32 pair) { return {standin::widen(pair & 0xffff), standin::widen(pair >> 16)}; }
inline u32 pack_pair(float first, float second) { return standin::narrow(first) | u32(standin::narrow(second)) << 16; }

inline float fast_exp(float x) { return std::exp(x); }
inline float fast_reciprocal(float x) { return 1.0f / x; }
inline float fast_rsqrt(float x) { return 1.0f / std::sqrt(x); }

// Rounded to f16, whose relative error is the most that the instruction may have.
inline float approximate_tanh(float x) { return standin::widen(standin::narrow(std::tanh(x))); }

inline void mma(float (&c)[4], uint4 a, u32 b0, u32 b1, int line = __builtin_LINE()) {
    standin::Fiber &self = *standin::running;
    memcpy(self.a, &a, sizeof a);
    memcpy(self.c, c, sizeof c);
    self.b[0] = b0;
    self.b[1] = b1;
    standin::wait_for(standin::Wait::MMA, line);
    memcpy(c, self.c, sizeof c);
}
