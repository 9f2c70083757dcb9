// The GEMM of gemm.cuh on an input that lies in memory, in both shapes.
#include "gemm.cuh"

KERNEL(gemm_small, GemmParams, SmallGemm::GEOMETRY) { SmallGemm::run(p, p); }
KERNEL(gemm_bulk, GemmParams, BulkGemm::GEOMETRY) { BulkGemm::run(p, p); }
