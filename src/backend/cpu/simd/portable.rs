//! Plain Rust over small arrays, in shapes that compilers turn into SSE2 or NEON.

use std::array::from_fn;

use bytemuck::cast;

use super::{Int8, Packing, QUADS, RUN, Simd, Sums};

/// Runs anywhere.
#[derive(Debug, Clone, Copy)]
pub struct Portable;

/// Defines methods of [`Simd`] by what they do to one lane.
macro_rules! lanewise {
    ($(fn $name:ident($($argument:ident),*) = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: [f32; 4]),*) -> [f32; 4] {
            from_fn(|lane| {
                $(let $argument = $argument[lane];)*
                $body
            })
        }
    )*};
}

impl Simd for Portable {
    const LANES: usize = 4;
    type Floats = [f32; 4];
    type Ints = [i32; 4];

    #[inline(always)]
    fn splat(self, x: f32) -> [f32; 4] {
        [x; 4]
    }

    lanewise! {
        fn add(a, b) = a + b;
        fn sub(a, b) = a - b;
        fn mul(a, b) = a * b;
        fn div(a, b) = a / b;
        fn mul_add(a, b, c) = a * b + c;
        fn min(a, b) = if a < b { a } else { b };
        fn max(a, b) = if a > b { a } else { b };
        fn with_exponent(bits) = f32::from_bits(bits.to_bits() << 23);
    }

    #[inline(always)]
    fn to_floats(self, ints: [i32; 4]) -> [f32; 4] {
        from_fn(|lane| ints[lane] as f32)
    }

    #[inline(always)]
    fn to_bytes(self, vectors: &[[f32; 4]], scale: [f32; 4], zero: u8) -> [u8; RUN] {
        // From 2²³ on floats are whole numbers, so adding this rounds, and leaves the result in the lowest bits.
        let shift = ((1 << 23) + 256 + u32::from(zero)) as f32;
        from_fn(|n| (vectors[n / 4][n % 4] * scale[n % 4] + shift).to_bits() as u8)
    }
}

impl Int8 for Portable {
    type Simd = Self;
    const PACKING: Packing = Packing { tile_rows: 6, sums: Sums::Bits16, zero: 128 };

    fn simd(self) -> Self {
        self
    }

    /// Sums in 16 bits, as on AVX2: every vector unit can multiply those.
    #[inline(always)]
    fn dot<const QUAD: usize>(self, sums: [i32; 4], inputs: &[u32; QUADS], weights: [i32; 4]) -> [i32; 4] {
        let (sums, inputs, weights): ([i16; 8], [u16; 8], [i16; 8]) =
            (cast(sums), cast([inputs[QUAD]; 4]), cast(weights));
        cast::<[i16; 8], _>(from_fn(|half| {
            let low = ((inputs[half] & 0xff) as i16).wrapping_mul(weights[half] << 8 >> 8);
            let high = ((inputs[half] >> 8) as i16).wrapping_mul(weights[half] >> 8);
            sums[half].wrapping_add(low).wrapping_add(high)
        }))
    }

    #[inline(always)]
    fn add_sums(self, totals: [i32; 4], sums: [i32; 4]) -> [i32; 4] {
        from_fn(|lane| totals[lane].wrapping_add(sums[lane] << 16 >> 16).wrapping_add(sums[lane] >> 16))
    }
}
