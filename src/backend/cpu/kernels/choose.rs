//! A choice by dot products and their softmax, as the pointers and the classifiers make it.

use super::activation::exp;
use super::vector::dot_with;
use crate::backend::cpu::simd::{Isa, Simd, vectorised};

/// How many scores wait to have their exponentials taken together.
const WAITING: usize = 32;

#[repr(align(64))]
struct Scores([f32; WAITING]);

/// Takes options of a label, a vector and a bias, whose score is `query · vector + bias`. Gives the label of the
/// highest score, the first of equals, and its share of the softmax. There must be an option.
pub fn choose<'a>(isa: Isa, query: &[f32], options: impl Iterator<Item = (u32, &'a [f32], f32)>) -> (u32, f32) {
    vectorised!(isa, |simd| {
        let (mut waiting, mut count) = (Scores([f32::NEG_INFINITY; WAITING]), 0);
        let (mut best, mut most) = (None, f32::NEG_INFINITY);
        // The sum of `exp(score - base)` over the scores that no longer wait.
        let (mut total, mut base) = (0.0, f32::NEG_INFINITY);
        for (label, vector, bias) in options {
            if count == WAITING {
                total = total * (base - most).exp() + sum_of_exponentials(simd, &waiting, count, most);
                (waiting.0, count, base) = ([f32::NEG_INFINITY; WAITING], 0, most);
            }
            let score = dot_with(simd, query, vector) + bias;
            if score > most || best.is_none() {
                (best, most) = (Some(label), score);
            }
            waiting.0[count] = score;
            count += 1;
        }
        let earlier = if total > 0.0 { total * (base - most).exp() } else { 0.0 };
        let total = earlier + sum_of_exponentials(simd, &waiting, count, most);
        (best.expect("there is always something to choose"), 1.0 / total)
    })
}

/// The sum of `exp(score - most)` over the first `count` scores. The others must be -∞.
#[inline(always)]
fn sum_of_exponentials<S: Simd>(simd: S, scores: &Scores, count: usize, most: f32) -> f32 {
    let mut sum = simd.splat(0.0);
    for &scores in &simd.view(&scores.0)[..count.div_ceil(S::LANES)] {
        sum = simd.add(sum, exp(simd, simd.sub(scores, simd.splat(most))));
    }
    simd.sum(sum)
}
