//! NEON with the dot-product instructions of ARMv8.2.
//!
//! A vector is two registers, so that a tile fills the 32 that there are. `sdot` multiplies signed bytes with signed
//! ones, and picks its four inputs out of a register, so one load of inputs serves four steps.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use bytemuck::cast;

use super::{Int8, Packing, QUADS, RUN, Simd, Sums, intrinsics};

/// Proof that the CPU has NEON's dot-product instructions.
#[derive(Debug, Clone, Copy)]
pub struct Neon(());

impl Neon {
    pub(super) fn detect() -> Option<Self> {
        is_aarch64_feature_detected!("dotprod").then_some(Self(()))
    }
}

type Floats = [float32x4_t; 2];
type Ints = [int32x4_t; 2];

/// Applies an intrinsic to both registers of its arguments.
macro_rules! both {
    ($intrinsic:ident($($argument:ident),+)) => {
        [$intrinsic($($argument[0]),+), $intrinsic($($argument[1]),+)]
    };
}

/// Eight numbers times `scale`, rounded to 16 bits.
#[inline]
#[target_feature(enable = "neon")]
fn round(numbers: Floats, scale: Floats) -> int16x8_t {
    let scaled = both!(vmulq_f32(numbers, scale));
    let [low, high] = both!(vcvtnq_s32_f32(scaled));
    vmovn_high_s32(vmovn_s32(low), high)
}

impl Simd for Neon {
    const LANES: usize = 8;
    type Floats = Floats;
    type Ints = Ints;

    intrinsics! {
        fn splat(x: f32) -> Floats = [vdupq_n_f32(x); 2];
        fn add(a: Floats, b: Floats) -> Floats = both!(vaddq_f32(a, b));
        fn sub(a: Floats, b: Floats) -> Floats = both!(vsubq_f32(a, b));
        fn mul(a: Floats, b: Floats) -> Floats = both!(vmulq_f32(a, b));
        fn div(a: Floats, b: Floats) -> Floats = both!(vdivq_f32(a, b));
        fn mul_add(a: Floats, b: Floats, c: Floats) -> Floats = both!(vfmaq_f32(c, a, b));
        fn min(a: Floats, b: Floats) -> Floats = both!(vminq_f32(a, b));
        fn max(a: Floats, b: Floats) -> Floats = both!(vmaxq_f32(a, b));
        fn with_exponent(bits: Floats) -> Floats =
            cast([vshlq_n_u32::<23>(cast(bits[0])), vshlq_n_u32::<23>(cast(bits[1]))]);
        fn to_floats(ints: Ints) -> Floats = both!(vcvtq_f32_s32(ints));
        fn to_bytes(vectors: &[Floats], scale: Floats, zero: u8) -> [u8; RUN] = {
            let low = vmovn_high_s16(vmovn_s16(round(vectors[0], scale)), round(vectors[1], scale));
            let high = vmovn_high_s16(vmovn_s16(round(vectors[2], scale)), round(vectors[3], scale));
            cast([vaddq_s8(low, vdupq_n_s8(zero as i8)), vaddq_s8(high, vdupq_n_s8(zero as i8))])
        };
    }
}

/// `vdotq_laneq_s32` with the lane `QUAD % 4`. That intrinsic is not stable.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn sdot<const QUAD: usize>(mut sums: int32x4_t, weights: int32x4_t, inputs: uint32x4_t) -> int32x4_t {
    // SAFETY: this function is compiled with the feature, and the instruction touches only these registers.
    unsafe {
        asm!(
            "sdot {sums:v}.4s, {weights:v}.16b, {inputs:v}.4b[{lane}]",
            sums = inout(vreg) sums,
            weights = in(vreg) weights,
            inputs = in(vreg) inputs,
            lane = const QUAD % 4,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

impl Int8 for Neon {
    type Simd = Self;
    /// Five rows take 20 registers of sums and 5 of inputs, beside 4 of weights.
    const PACKING: Packing = Packing { tile_rows: 5, sums: Sums::Bits32, zero: 0 };

    fn simd(self) -> Self {
        self
    }

    #[inline(always)]
    fn dot<const QUAD: usize>(self, sums: Ints, inputs: &[u32; QUADS], weights: Ints) -> Ints {
        let inputs = cast(inputs.as_chunks::<4>().0[QUAD / 4]);
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { [sdot::<QUAD>(sums[0], weights[0], inputs), sdot::<QUAD>(sums[1], weights[1], inputs)] }
    }

    intrinsics! {
        fn add_sums(totals: Ints, sums: Ints) -> Ints = both!(vaddq_s32(totals, sums));
    }
}
