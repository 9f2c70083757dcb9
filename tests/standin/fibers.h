// What a kernel sees of the fiber that runs it.
#pragma once

#include <cstring>

#include "standin.h"

#ifdef __F16C__
#include <immintrin.h>
#else
#include <cmath>
#endif

#ifdef __x86_64__
// Saves the running stack at `from`, and goes on with `to`. Unlike swapcontext, it makes no system call.
extern "C" __attribute__((visibility("hidden"))) void standin_switch(void **from, void *to);
#else
#include <ucontext.h>
#endif

namespace standin {

// Why a thread has stopped.
enum class Wait { MMA, SHUFFLE, WARP, BLOCK, EXIT };

struct Fiber {
#ifdef __x86_64__
    void *stack;
#else
    ucontext_t context;
#endif
    Fiber *next;  // The next lane of the warp, or the scheduler.
    Wait wait;
    int line;  // Of the call at which it waits.
    Dim thread;

    // The operands and results of collective operations.
    uint32_t a[4], b[2], value, mask;
    float c[4];
};

struct Block {
    Dim index, size;
    char *shared;
};

extern __attribute__((visibility("hidden"))) Fiber *running;
extern __attribute__((visibility("hidden"))) Block block;

inline void switch_to(Fiber *to) {
    Fiber *from = running;
    running = to;
#ifdef __x86_64__
    standin_switch(&from->stack, to->stack);
#else
    swapcontext(&from->context, &to->context);
#endif
}

// Stops the running thread until all that take part have come to the same line.
inline void wait_for(Wait wait, int line) {
    running->wait = wait;
    running->line = line;
    switch_to(running->next);
}

template <class To, class From> To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

#ifdef __F16C__
inline float widen(uint16_t bits) { return _cvtsh_ss(bits); }
inline uint16_t narrow(float value) { return _cvtss_sh(value, _MM_FROUND_TO_NEAREST_INT); }
#else
inline float widen(uint16_t bits) {
    const uint32_t moved = uint32_t(bits & 0x7fff) << 13;
    const bool finite = (bits & 0x7c00) != 0x7c00;
    const float size = finite ? bit_cast<float>(moved) * 0x1p112f : bit_cast<float>(moved | 0x7f800000);
    return bits >> 15 ? -size : size;
}

inline uint16_t narrow(float value) {
    const uint16_t sign = std::signbit(value) << 15;
    const float size = std::fabs(value);
    if (!(size < 65520.0f)) return sign | (std::isnan(size) ? 0x7e00 : 0x7c00);
    const int exponent = size < 0x1p-14f ? -14 : std::ilogb(size);
    return sign | (((exponent + 14) << 10) + int(std::nearbyint(std::ldexp(size, 10 - exponent))));
}
#endif

}  // namespace standin
