//! The few vector operations that the kernels are written in, once for each instruction set.
//!
//! A value of a [`Simd`] or an [`Int8`] type can be had only where the CPU has its instructions, so the kernels are
//! safe code.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod isa;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;

use bytemuck::Pod;
pub use isa::Isa;
pub(super) use isa::{compiled_for, vectorised, with_int8};

/// The most numbers in a vector.
pub const MAX_LANES: usize = 16;

/// Inputs are quantised, and multiplied, in runs of this many. Padded sizes are multiples of it.
pub const RUN: usize = 32;

/// A run's bytes, four by four.
pub const QUADS: usize = RUN / 4;

/// An instruction set. Arithmetic is lane by lane.
pub trait Simd: Copy {
    /// How many numbers a vector has: a multiple of 4 that divides [`MAX_LANES`].
    const LANES: usize;
    /// A vector of `f32`.
    type Floats: Pod;
    /// A vector of `i32`, or of four `i8` a lane.
    type Ints: Pod;

    /// `x` in every lane.
    fn splat(self, x: f32) -> Self::Floats;
    /// `a + b`.
    fn add(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a - b`.
    fn sub(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a · b`.
    fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a / b`.
    fn div(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a · b + c`.
    fn mul_add(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats;
    /// The smaller of the two; NaN if `b` is.
    fn min(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// The larger of the two; NaN if `b` is.
    fn max(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// The float whose exponent field is the lowest bits of `bits`, and whose mantissa is zero.
    fn with_exponent(self, bits: Self::Floats) -> Self::Floats;

    /// The nearest floats.
    fn to_floats(self, ints: Self::Ints) -> Self::Floats;

    /// The numbers of `vectors`, each times `scale`, rounded and added to `zero`. They must fit into a signed byte.
    fn to_bytes(self, vectors: &[Self::Floats], scale: Self::Floats, zero: u8) -> [u8; RUN];

    /// Asks the cache for what a stream that is now at `current` will soon read.
    #[inline(always)]
    fn prefetch_after<T>(self, current: &T) {
        #[cfg(target_arch = "x86_64")]
        for line in (0..size_of::<T>() / 64).map(|line| 1024 + 64 * line) {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: every x86-64 has this instruction, and it is harmless at any address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(current).cast::<i8>().wrapping_add(line)) };
        }
        let _ = current;
    }

    /// Views aligned numbers as vectors.
    #[inline(always)]
    fn view(self, numbers: &[f32]) -> &[Self::Floats] {
        bytemuck::cast_slice(numbers)
    }

    /// Views aligned numbers as vectors that may be changed.
    #[inline(always)]
    fn view_mut(self, numbers: &mut [f32]) -> &mut [Self::Floats] {
        bytemuck::cast_slice_mut(numbers)
    }

    /// Combines the lanes whose positions are equal modulo 4.
    #[inline(always)]
    fn fold(self, vector: Self::Floats, combine: impl Fn(f32, f32) -> f32) -> [f32; 4] {
        let quads: &[[f32; 4]] = bytemuck::cast_slice(std::slice::from_ref(&vector));
        let mut folded = quads[0];
        for quad in &quads[1..] {
            folded = std::array::from_fn(|lane| combine(folded[lane], quad[lane]));
        }
        folded
    }

    /// The sum of the lanes.
    #[inline(always)]
    fn sum(self, vector: Self::Floats) -> f32 {
        let [a, b, c, d] = self.fold(vector, |a, b| a + b);
        (a + c) + (b + d)
    }

    /// The largest lane.
    #[inline(always)]
    fn largest(self, vector: Self::Floats) -> f32 {
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        let [a, b, c, d] = self.fold(vector, larger);
        larger(larger(a, b), larger(c, d))
    }
}

/// How wide the running sums of an int8 product are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sums {
    /// A lane has one sum for its first two bytes, and one for its last two. They may wrap on the way; the quantiser
    /// sees to it that they end within range.
    Bits16,
    /// A lane has one sum, which no product can overflow.
    Bits32,
}

/// How an [`Int8`] wants its operands.
#[derive(Debug, Clone, Copy)]
pub struct Packing {
    /// The most rows in a tile.
    pub tile_rows: usize,
    /// How wide its sums are.
    pub sums: Sums,
    /// The input byte that stands for zero: 128 if inputs are unsigned, and 0 if they are signed.
    pub zero: u8,
}

/// The vector of integers of an [`Int8`].
pub type Ints<K> = <<K as Int8>::Simd as Simd>::Ints;

/// One way to multiply bytes.
pub trait Int8: Copy {
    /// The instruction set that it belongs to.
    type Simd: Simd;
    /// Its tile, and how its operands are packed.
    const PACKING: Packing;
    /// How many independent vectors of sums keep [`dot`](Self::dot) busy: at most 8, and 1 if they have 16 bits.
    const BUSY_SUMS: usize = 1;

    /// Its instruction set.
    fn simd(self) -> Self::Simd;
    /// Adds to each lane's running sums the products of the four bytes of `inputs[QUAD]` with its four signed `weights`.
    fn dot<const QUAD: usize>(self, sums: Ints<Self>, inputs: &[u32; QUADS], weights: Ints<Self>) -> Ints<Self>;
    /// Adds running sums to `totals` of 32 bits.
    fn add_sums(self, totals: Ints<Self>, sums: Ints<Self>) -> Ints<Self>;
}

/// Defines methods of [`Simd`] or [`Int8`] that are each one expression of intrinsics.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! intrinsics {
    ($(fn $name:ident$(<$constant:ident>)?($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name$(<const $constant: usize>)?(self, $($argument: $type),*) -> $result {
            // SAFETY: `self` proves that the CPU has these instructions, and none of them touches memory.
            unsafe { $body }
        }
    )*};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use intrinsics;
