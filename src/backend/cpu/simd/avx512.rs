//! AVX-512, with and without VNNI. Without it, byte products are summed in 16 bits, as on AVX2.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Int8, Packing, QUADS, RUN, Simd, Sums, intrinsics};

/// Proof that the CPU has AVX-512 F and BW.
#[derive(Debug, Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw")).then_some(Self(()))
    }
}

/// Proof that it has VNNI too.
#[derive(Debug, Clone, Copy)]
pub struct Avx512Vnni(Avx512);

impl Avx512Vnni {
    pub(super) fn detect() -> Option<Self> {
        Avx512::detect().filter(|_| is_x86_feature_detected!("avx512vnni")).map(Self)
    }
}

/// Keeps the compiler from regrouping the additions that made `sums`, as on AVX2.
#[inline]
#[target_feature(enable = "avx512f")]
fn pin(mut sums: __m512i) -> __m512i {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {0} */", inout(zmm_reg) sums, options(nomem, nostack, preserves_flags)) };
    sums
}

impl Simd for Avx512 {
    const LANES: usize = 16;
    type Floats = __m512;
    type Ints = __m512i;

    intrinsics! {
        fn splat(x: f32) -> __m512 = _mm512_set1_ps(x);
        fn add(a: __m512, b: __m512) -> __m512 = _mm512_add_ps(a, b);
        fn sub(a: __m512, b: __m512) -> __m512 = _mm512_sub_ps(a, b);
        fn mul(a: __m512, b: __m512) -> __m512 = _mm512_mul_ps(a, b);
        fn div(a: __m512, b: __m512) -> __m512 = _mm512_div_ps(a, b);
        fn mul_add(a: __m512, b: __m512, c: __m512) -> __m512 = _mm512_fmadd_ps(a, b, c);
        fn min(a: __m512, b: __m512) -> __m512 = _mm512_min_ps(a, b);
        fn max(a: __m512, b: __m512) -> __m512 = _mm512_max_ps(a, b);
        fn with_exponent(bits: __m512) -> __m512 =
            _mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(bits)));
        fn to_floats(ints: __m512i) -> __m512 = _mm512_cvtepi32_ps(ints);
        fn to_bytes(vectors: &[__m512], scale: __m512, zero: u8) -> [u8; RUN] = {
            let low = _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(_mm512_mul_ps(vectors[0], scale)));
            let high = _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(_mm512_mul_ps(vectors[1], scale)));
            bytemuck::cast(_mm256_add_epi8(_mm256_set_m128i(high, low), _mm256_set1_epi8(zero as i8)))
        };
    }
}

impl Int8 for Avx512 {
    type Simd = Self;
    /// Twelve rows take 24 of the 32 registers.
    const PACKING: Packing = Packing { tile_rows: 12, sums: Sums::Bits16, zero: 128 };

    fn simd(self) -> Self {
        self
    }

    intrinsics! {
        fn dot<QUAD>(sums: __m512i, inputs: &[u32; QUADS], weights: __m512i) -> __m512i =
            pin(_mm512_add_epi16(sums, _mm512_maddubs_epi16(_mm512_set1_epi32(inputs[QUAD] as i32), weights)));
        fn add_sums(totals: __m512i, sums: __m512i) -> __m512i =
            _mm512_add_epi32(totals, _mm512_madd_epi16(sums, _mm512_set1_epi16(1)));
    }
}

impl Int8 for Avx512Vnni {
    type Simd = Avx512;
    /// Twelve rows take 24 of the 32 registers.
    const PACKING: Packing = Packing { tile_rows: 12, sums: Sums::Bits32, zero: 128 };
    const BUSY_SUMS: usize = 8;

    fn simd(self) -> Avx512 {
        self.0
    }

    intrinsics! {
        fn dot<QUAD>(sums: __m512i, inputs: &[u32; QUADS], weights: __m512i) -> __m512i =
            _mm512_dpbusd_epi32(sums, _mm512_set1_epi32(inputs[QUAD] as i32), weights);
        fn add_sums(totals: __m512i, sums: __m512i) -> __m512i = _mm512_add_epi32(totals, sums);
    }
}
