// All kernels, as the one module that scripts/build-kernels compiles into kid.fatbin. Start reading at panel.cuh.
//
// Activations are f16 and sums are f32. Every width is a multiple of 32: the host pads the weights with zeros.
// A kernel reads the size of the batch from device memory, and its spare blocks return at once, so one CUDA graph
// serves every batch up to the size that it was built for.
//
// The kernel that ends a network writes its answers straight into the host's memory, so it writes whole runs of words.
//
// src/backend/cuda/kernels/params.rs mirrors the structs. How a kernel is launched, the host reads from the module: see
// launch.cuh.
#include "attention.cu"
#include "decode.cu"
#include "embed.cu"
#include "gemm.cu"
#include "graph.cu"
#include "lattice.cu"
#include "lstm.cu"
#include "pieces.cu"
#include "segments.cu"
#include "tag.cu"
