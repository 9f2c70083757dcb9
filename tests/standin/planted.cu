// Kernels with one fault each, which show that the stand-in can fail, and one that lays its mma open.
#include <prims.cuh>

struct PlantedParams {
    u32 *data;
    u32 fault;
    int offset;
};

enum Fault : u32 { NONE, NO_BLOCK_BARRIER, NO_WARP_BARRIER, DIVERGENT_BARRIER, EARLY_RETURN, RACE_BETWEEN_BLOCKS };

// Each block of 64 threads writes 1 to 64 to its part of `data`, after passing them round through shared memory.
ENTRY_POINT(planted, PlantedParams, 64, 1) {
    u32(&shared)[2][64] = shared_memory<u32[2][64]>();
    const u32 thread = threadIdx.x;
    if (p.fault == EARLY_RETURN && thread >= 32) return;

    shared[0][thread ^ 32] = (thread ^ 32) + 1;
    if (p.fault == DIVERGENT_BARRIER && thread == 5) sync_block();
    if (p.fault != NO_BLOCK_BARRIER) sync_block();

    shared[1][thread ^ 1] = shared[0][thread ^ 1];
    if (p.fault != NO_WARP_BARRIER) sync_warp();

    p.data[int(blockIdx.x * 64 + thread) + p.offset] = shared[1][thread];
    if (p.fault == RACE_BETWEEN_BLOCKS && blockIdx.x == 0) p.data[64 + thread] = 0;
}

// Reads a vector `offset` numbers into `data`.
ENTRY_POINT(vector_read, PlantedParams, 64, 1) {
    p.data[0] = load(reinterpret_cast<const uint4 *>(p.data + p.offset)).w;
}

// `data` has twelve registers for each lane: four of A, four of C, two of B, and two spare. C is replaced.
ENTRY_POINT(one_mma, PlantedParams, 64, 1) {
    u32 *own = p.data + 12 * threadIdx.x;
    mma(*reinterpret_cast<float(*)[4]>(own + 4), *reinterpret_cast<uint4 *>(own), own[8], own[9]);
}
