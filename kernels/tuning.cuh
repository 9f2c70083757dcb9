// The constants that decide speed alone. `scripts/gpu-check --step sweep` tries other values on a GPU, and writes the
// best as a copy of this file. The host reads all that it must know of them from the compiled module.
#pragma once

#include <prims.cuh>

// How many of its chunks of the recurrent matrix a warp of the LSTM holds in registers, by hidden size. Each takes 32
// registers a thread. There are hidden / 32 in all, and these are as many as fit without a spill on any GPU.
constexpr u32 LSTM_HELD_32 = 1;
constexpr u32 LSTM_HELD_64 = 2;
constexpr u32 LSTM_HELD_96 = 3;
constexpr u32 LSTM_HELD_128 = 4;
constexpr u32 LSTM_HELD_160 = 3;
constexpr u32 LSTM_HELD_192 = 3;
constexpr u32 LSTM_HELD_224 = 1;
constexpr u32 LSTM_HELD_256 = 2;

// A GEMM's block has ROW_WARPS x BAND_WARPS warps, and each warp has TILES x BANDS sums. A stage is DEPTH chunks. The
// compiler leaves registers for BLOCKS blocks on a multiprocessor.
template <u32 ROW_WARPS, u32 BAND_WARPS, u32 TILES, u32 BANDS, u32 DEPTH, u32 BLOCKS> struct Gemm;
using SmallGemm = Gemm<4, 1, 1, 1, 8, 1>;
using BulkGemm = Gemm<4, 2, 4, 2, 2, 1>;

// A launch with room for this many rows, or more, takes BulkGemm.
constexpr u32 BULK_ROWS = 2048;

// A GEMM with room for at most this many rows computes its own input, which saves the launch of `embed` or `gcn`. Each
// column of blocks repeats that work, so it pays only while multiprocessors would be idle.
constexpr u32 FUSED_ROWS = 256;

// How many panels a warp of the decoder or of a pointer loads before it uses the first.
constexpr u32 PANELS_AHEAD = 4;

// Whether tanh and the sigmoid are one `tanh.approx`, with an error near 5e-4, and not an exponential and a reciprocal.
constexpr bool APPROXIMATE_TANH = false;

// The rows of a full portion, for each of the GPU's multiprocessors. A usual sentence has 125 rows, and a block of the
// LSTM takes 8 sentences in one of two directions, so with 500 every multiprocessor gets a block.
constexpr u32 ROWS_PER_MULTIPROCESSOR = 512;
