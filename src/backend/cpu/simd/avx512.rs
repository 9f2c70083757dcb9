//! AVX-512 with VNNI.

use std::arch::x86_64::*;

use super::{Simd, ZERO, intrinsics};

/// Proof that the CPU has AVX-512 F, BW and VNNI.
#[derive(Debug, Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vnni");
        found.then_some(Self(()))
    }
}

impl Simd for Avx512 {
    const LANES: usize = 16;
    type Floats = __m512;
    type Ints = __m512i;

    #[inline(always)]
    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the CPU has these features.
        unsafe { enabled(work) }
    }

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
        fn dot(sums: __m512i, inputs: u32, weights: __m512i) -> __m512i =
            _mm512_dpbusd_epi32(sums, _mm512_set1_epi32(inputs as i32), weights);
        fn add_sums(totals: __m512i, sums: __m512i) -> __m512i = _mm512_add_epi32(totals, sums);
        fn to_floats(ints: __m512i) -> __m512 = _mm512_cvtepi32_ps(ints);
        fn to_bytes(vectors: &[__m512], scale: __m512) -> [u8; 32] = {
            let low = _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(_mm512_mul_ps(vectors[0], scale)));
            let high = _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(_mm512_mul_ps(vectors[1], scale)));
            bytemuck::cast(_mm256_add_epi8(_mm256_set_m128i(high, low), _mm256_set1_epi8(ZERO as i8)))
        };
    }
}
