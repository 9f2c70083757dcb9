//! AVX2 with FMA, with and without 256-bit VNNI.
//!
//! Without VNNI, byte products are summed in 16 bits. That takes one multiplication for 32 products, where widening at
//! once takes two.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Int8, Packing, QUADS, RUN, Simd, Sums, intrinsics};

/// Proof that the CPU has AVX2 and FMA.
#[derive(Debug, Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }
}

/// Proof that it has AVX-VNNI too.
#[derive(Debug, Clone, Copy)]
pub struct AvxVnni(Avx2);

impl AvxVnni {
    pub(super) fn detect() -> Option<Self> {
        Avx2::detect().filter(|_| is_x86_feature_detected!("avxvnni")).map(Self)
    }
}

/// Hides from the compiler where `sums` came from. It would regroup an unrolled loop's additions, and run out of
/// registers.
#[inline]
#[target_feature(enable = "avx2")]
fn pin(mut sums: __m256i) -> __m256i {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {0} */", inout(ymm_reg) sums, options(nomem, nostack, preserves_flags)) };
    sums
}

impl Simd for Avx2 {
    const LANES: usize = 8;
    type Floats = __m256;
    type Ints = __m256i;

    intrinsics! {
        fn splat(x: f32) -> __m256 = _mm256_set1_ps(x);
        fn add(a: __m256, b: __m256) -> __m256 = _mm256_add_ps(a, b);
        fn sub(a: __m256, b: __m256) -> __m256 = _mm256_sub_ps(a, b);
        fn mul(a: __m256, b: __m256) -> __m256 = _mm256_mul_ps(a, b);
        fn div(a: __m256, b: __m256) -> __m256 = _mm256_div_ps(a, b);
        fn mul_add(a: __m256, b: __m256, c: __m256) -> __m256 = _mm256_fmadd_ps(a, b, c);
        fn min(a: __m256, b: __m256) -> __m256 = _mm256_min_ps(a, b);
        fn max(a: __m256, b: __m256) -> __m256 = _mm256_max_ps(a, b);
        fn with_exponent(bits: __m256) -> __m256 =
            _mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(bits)));
        fn to_floats(ints: __m256i) -> __m256 = _mm256_cvtepi32_ps(ints);
        fn to_bytes(vectors: &[__m256], scale: __m256, zero: u8) -> [u8; RUN] = {
            let a = _mm256_cvtps_epi32(_mm256_mul_ps(vectors[0], scale));
            let b = _mm256_cvtps_epi32(_mm256_mul_ps(vectors[1], scale));
            let c = _mm256_cvtps_epi32(_mm256_mul_ps(vectors[2], scale));
            let d = _mm256_cvtps_epi32(_mm256_mul_ps(vectors[3], scale));
            // Packing works within each half of a register, and the permutation mends the order.
            let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
            let bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
            bytemuck::cast(_mm256_add_epi8(bytes, _mm256_set1_epi8(zero as i8)))
        };
    }
}

impl Int8 for Avx2 {
    type Simd = Self;
    /// Six rows take 12 of the 16 registers.
    const PACKING: Packing = Packing { tile_rows: 6, sums: Sums::Bits16, zero: 128 };

    fn simd(self) -> Self {
        self
    }

    intrinsics! {
        fn dot<QUAD>(sums: __m256i, inputs: &[u32; QUADS], weights: __m256i) -> __m256i =
            pin(_mm256_add_epi16(sums, _mm256_maddubs_epi16(_mm256_set1_epi32(inputs[QUAD] as i32), weights)));
        fn add_sums(totals: __m256i, sums: __m256i) -> __m256i =
            _mm256_add_epi32(totals, _mm256_madd_epi16(sums, _mm256_set1_epi16(1)));
    }
}

impl Int8 for AvxVnni {
    type Simd = Avx2;
    /// Six rows take 12 of the 16 registers.
    const PACKING: Packing = Packing { tile_rows: 6, sums: Sums::Bits32, zero: 128 };
    const BUSY_SUMS: usize = 8;

    fn simd(self) -> Avx2 {
        self.0
    }

    intrinsics! {
        fn dot<QUAD>(sums: __m256i, inputs: &[u32; QUADS], weights: __m256i) -> __m256i =
            _mm256_dpbusd_avx_epi32(sums, _mm256_set1_epi32(inputs[QUAD] as i32), weights);
        fn add_sums(totals: __m256i, sums: __m256i) -> __m256i = _mm256_add_epi32(totals, sums);
    }
}
