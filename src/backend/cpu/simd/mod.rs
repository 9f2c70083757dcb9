//! The few vector operations that the kernels are written in, once for each instruction set.
//!
//! A value of a [`Simd`] type can be had only where the CPU has its instructions, so the kernels are safe code.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod portable;

use bytemuck::Pod;

use crate::{Error, Result};

/// The most numbers in a vector.
pub const MAX_LANES: usize = 16;

/// The unsigned byte that stands for zero.
pub const ZERO: u8 = 128;

/// An instruction set. Arithmetic is lane by lane.
pub trait Simd: Copy {
    /// How many numbers a vector has: a multiple of 4 that divides [`MAX_LANES`].
    const LANES: usize;
    /// A vector of `f32`.
    type Floats: Pod;
    /// A vector of `i32`, or of four `i8` a lane.
    type Ints: Pod;

    /// Calls `work`, which must be `#[inline(always)]`, in a function that is compiled for this instruction set.
    fn enable<T>(self, work: impl FnOnce() -> T) -> T;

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
    /// The smaller of the two; `b` if either is NaN.
    fn min(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// The larger of the two; `b` if either is NaN.
    fn max(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// The float whose exponent field is the lowest bits of `bits`, and whose mantissa is zero.
    fn with_exponent(self, bits: Self::Floats) -> Self::Floats;

    /// A lane of running sums that starts at `halves`: one sum for its first two bytes, and one for its last two.
    fn sums_from(self, halves: [i32; 2]) -> i32 {
        halves[0] + halves[1]
    }
    /// Adds to each lane's running sums the products of four unsigned `inputs` with the lane's four signed `weights`.
    fn dot(self, sums: Self::Ints, inputs: u32, weights: Self::Ints) -> Self::Ints;
    /// Adds running sums to `totals`. Each half's sum must have ended within the range of `i16`.
    fn add_sums(self, totals: Self::Ints, sums: Self::Ints) -> Self::Ints;
    /// The nearest floats.
    fn to_floats(self, ints: Self::Ints) -> Self::Floats;

    /// The 32 numbers of `vectors`, each times `scale`, rounded and added to [`ZERO`]. They must fit into a byte.
    fn to_bytes(self, vectors: &[Self::Floats], scale: Self::Floats) -> [u8; 32];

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

/// An instruction set that this CPU has.
#[derive(Debug, Clone, Copy)]
pub enum Isa {
    /// Plain Rust, which the compiler vectorises as far as it can.
    Portable(portable::Portable),
    /// AVX2 with FMA.
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    /// AVX-512 with VNNI.
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
}

/// Evaluates an expression with `$simd` bound to the [`Simd`] of an [`Isa`], compiled once for each.
macro_rules! vectorised {
    ($isa:expr, |$simd:ident| $work:expr) => {
        match $isa {
            Isa::Portable($simd) => $work,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2($simd) => $simd.enable(
                #[inline(always)]
                || $work,
            ),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512($simd) => $simd.enable(
                #[inline(always)]
                || $work,
            ),
        }
    };
}
pub(super) use vectorised;

impl Isa {
    /// All that this CPU has, fastest first.
    pub fn available() -> Vec<Self> {
        let found = [
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Self::Avx2),
            Some(Self::Portable(portable::Portable)),
        ];
        found.into_iter().flatten().collect()
    }

    /// The one that the environment variable `KID_ISA` names, or else the fastest.
    pub fn chosen() -> Result<Self> {
        Self::named(&std::env::var_os("KID_ISA").unwrap_or_default().to_string_lossy())
    }

    /// The one of this name, in any letter case; the fastest for `auto` or no name.
    pub fn named(name: &str) -> Result<Self> {
        let available = Self::available();
        let any = name.is_empty() || name.eq_ignore_ascii_case("auto");
        available.iter().copied().find(|isa| any || name.eq_ignore_ascii_case(isa.name())).ok_or_else(|| {
            let names = available.iter().map(|isa| isa.name()).collect::<Vec<_>>().join(", ");
            Error::Options(format!("KID_ISA is {name:?}, which this CPU does not have; unset it, or use {names}"))
        })
    }

    /// How many numbers a vector has.
    pub fn lanes(self) -> usize {
        fn lanes<S: Simd>(_: S) -> usize {
            S::LANES
        }
        vectorised!(self, |simd| lanes(simd))
    }

    /// Its value of `KID_ISA`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
        }
    }
}

/// Defines methods of [`Simd`] that are each one expression of intrinsics.
#[cfg(target_arch = "x86_64")]
macro_rules! intrinsics {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> $result {
            // SAFETY: `self` proves that the CPU has these instructions, and none of them touches memory.
            unsafe { $body }
        }
    )*};
}
#[cfg(target_arch = "x86_64")]
use intrinsics;
