// What the module tells the host about launching its kernels, so that the host repeats no constant of the build.
#pragma once

#include "tuning.cuh"

constexpr u32 WARP = 32;

struct Geometry {
    u32 threads;
    u32 shared_bytes;
    u32 items;      // How many rows, sequences or targets a block takes, along x.
    u32 bands = 1;  // How many bands a GEMM's block takes, along y.
    // How many chunks of weights the LSTM would keep in shared memory too, if there is room, and the size of one.
    u32 optional_chunks = 0;
    u32 chunk_bytes = 0;
    u32 blocks_per_multiprocessor = 1;  // That the compiler leaves registers for.
};

// For a kernel that gives each item to one warp.
constexpr u32 ITEM_WARPS = 4;
constexpr Geometry WARP_PER_ITEM{ITEM_WARPS * WARP, 0, ITEM_WARPS};

struct KernelInfo {
    u32 params_bytes;
    Geometry geometry;
};

// Opens a kernel whose only argument is `p`, and exports its KernelInfo as NAME_info.
#define KERNEL(name, Params, geometry)                                                                                 \
    EXPORT_CONSTANT(KernelInfo, name##_info, sizeof(Params), geometry);                                                \
    ENTRY_POINT(name, Params, (geometry).threads, (geometry).blocks_per_multiprocessor)

// The constants of tuning.cuh that the host acts on.
struct Tuning {
    u32 bulk_rows;
    u32 fused_rows;
    u32 rows_per_multiprocessor;
};
EXPORT_CONSTANT(Tuning, tuning, BULK_ROWS, FUSED_ROWS, ROWS_PER_MULTIPROCESSOR);
