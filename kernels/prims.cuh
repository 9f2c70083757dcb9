// Everything that the kernels take from the hardware.
//
// tests/standin/prims.cuh gives the same names to a host compiler, so that the kernels run unchanged without a GPU.
// Every thread of a warp, or of a block, must reach the same call of a collective operation.
#pragma once

#include <cuda_fp16.h>

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define KEEP_ROLLED _Pragma("unroll 1")

// Opens a kernel of at most `threads` threads a block, of which `blocks` must fit a multiprocessor.
#define ENTRY_POINT(name, Params, threads, blocks)                                                                     \
    extern "C" __global__ void __launch_bounds__(threads, blocks) name(const Params p)

// Defines a struct that the host can find in the module by its name.
#define EXPORT_CONSTANT(Type, name, ...) __device__ Type name = {__VA_ARGS__}

// The block's shared memory. The launch says how large it is.
template <class T> DEVICE T &shared_memory() {
    extern __shared__ uint4 shared[];
    return *reinterpret_cast<T *>(shared);
}

// Reads global memory that nothing writes during this launch.
template <class T> DEVICE T load(const T *address) { return __ldg(address); }

// The toolkit's own overload is not volatile, so the compiler might move it out from behind a bounds check.
DEVICE half load(const half *address) {
    return __ushort_as_half(__ldg(reinterpret_cast<const unsigned short *>(address)));
}

// Writes global memory with one instruction. The compiler would split a plain assignment in two.
DEVICE void store(uint2 *address, uint2 value) {
    asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(address)), "r"(value.x), "r"(value.y)
                 : "memory");
}

DEVICE void sync_block() { __syncthreads(); }
DEVICE bool sync_block_any(bool vote) { return __syncthreads_or(vote); }
DEVICE void sync_warp() { __syncwarp(); }
template <class T> DEVICE T shuffle_xor(T value, u32 mask) { return __shfl_xor_sync(0xffffffff, value, mask); }

DEVICE u32 bits_of(float value) { return __float_as_uint(value); }
DEVICE float to_float(half value) { return __half2float(value); }
DEVICE half to_half(float value) { return __float2half_rn(value); }

// Two f16 numbers in a register, the first in its low bits.
DEVICE float2 unpack_pair(u32 pair) { return __half22float2(reinterpret_cast<const half2 &>(pair)); }
DEVICE u32 pack_pair(float first, float second) {
    const half2 pair = __floats2half2_rn(first, second);
    return reinterpret_cast<const u32 &>(pair);
}

// The special-function unit's approximations. Their errors, near 1e-6, vanish beside the rounding to f16.
DEVICE float fast_exp(float x) { return __expf(x); }
DEVICE float fast_reciprocal(float x) { return __fdividef(1.0f, x); }
DEVICE float fast_rsqrt(float x) { return rsqrtf(x); }

// One instruction, with a relative error of at most 2^-11.
DEVICE float approximate_tanh(float x) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

// c (16 x 8, f32) += a (16 x 16, f16) * b (16 x 8, f16), on the tensor cores, by a whole warp.
//
// With g = lane / 4 and t = lane % 4, a lane holds ("Matrix Fragments for mma.m16n8k16" in the PTX ISA):
//
//   a.x = A[g][2t, 2t+1]     a.y = A[g+8][2t, 2t+1]     a.z = A[g][2t+8, 2t+9]     a.w = A[g+8][2t+8, 2t+9]
//   b0  = B[2t, 2t+1][g]     b1  = B[2t+8, 2t+9][g]
//   c[0], c[1] = C[g][2t, 2t+1]     c[2], c[3] = C[g+8][2t, 2t+1]
DEVICE void mma(float (&c)[4], uint4 a, u32 b0, u32 b1) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#else
    // Turing has only m16n8k8, whose fragments are the two halves of those above.
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};\n\t"
                 "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#endif
}
