//! The SegRNN's segment scorer: every role of one frame on every span, with the roles in the lanes.

use super::activation::exp;
use super::{Rows, padded};
use crate::backend::cpu::simd::{Isa, Simd, vectorised};
use crate::network::fkg::MAX_ELEMENTS;

/// How many spans are scored together, so that each load of the roles' numbers serves them all.
const SPANS: usize = 8;

/// The score of a lane that has no role.
const NO_ROLE: f32 = -1e30;

/// What one span's scores come to.
#[derive(Debug, Clone, Copy, Default)]
pub struct Summary {
    /// The best role's score.
    pub best: f32,
    /// The sum of `exp(score - best)` over the roles.
    pub total: f32,
}

/// The roles of one target. As `relu(a + shift) = max(a, -shift) + shift`, a hidden unit costs two instructions.
#[derive(Debug, Default)]
pub struct SpanScorer {
    roles: usize,
    /// For each hidden unit, a lane for each role.
    floors: Rows,
    weights: Rows,
    /// Each role's bias plus `weights · shift`.
    bias: Rows,
}

impl SpanScorer {
    /// Takes a row for each role: its shift and its weights, `size` numbers each, and its bias, each part padded.
    pub fn set(&mut self, roles: &Rows, size: usize) {
        self.reshape(size);
        self.roles = roles.count();
        self.floors.all_mut().fill(0.0);
        self.weights.all_mut().fill(0.0);
        self.bias.all_mut().fill(NO_ROLE);
        let (floors, all_weights) = (self.floors.all_mut(), self.weights.all_mut());
        for role in 0..roles.count() {
            let (shifts, weights) = (&roles[role][..size], &roles[role][padded(size)..][..size]);
            let mut bias = roles[role][2 * padded(size)];
            for (unit, (&shift, &weight)) in shifts.iter().zip(weights).enumerate() {
                (floors[unit * MAX_ELEMENTS + role], all_weights[unit * MAX_ELEMENTS + role]) = (-shift, weight);
                bias += shift * weight;
            }
            self.bias[0][role] = bias;
        }
    }

    /// Makes room for a hidden layer of this size.
    pub fn reshape(&mut self, size: usize) {
        self.floors.reshape(size, MAX_ELEMENTS);
        self.weights.reshape(size, MAX_ELEMENTS);
        self.bias.reshape(1, MAX_ELEMENTS);
    }

    /// Replaces `scores` with a row for each row of `spans`, and `summaries` with what each comes to. There must be a
    /// role.
    pub fn score(&self, isa: Isa, spans: &Rows, scores: &mut Rows, summaries: &mut Vec<Summary>) {
        scores.reshape(spans.count(), MAX_ELEMENTS);
        summaries.resize(spans.count(), Summary::default());
        vectorised!(isa, |simd| self.score_with(simd, spans, scores, summaries));
    }

    #[inline(always)]
    fn score_with<S: Simd>(&self, simd: S, spans: &Rows, scores: &mut Rows, summaries: &mut [Summary]) {
        let (size, stride, vectors) = (self.floors.count(), MAX_ELEMENTS / S::LANES, self.roles.div_ceil(S::LANES));
        let (floors, weights) = (simd.view(self.floors.slice(0..size)), simd.view(self.weights.slice(0..size)));
        for first in (0..spans.count()).step_by(SPANS) {
            // A short last group repeats its last span.
            let rows: [usize; SPANS] = std::array::from_fn(|span| (first + span).min(spans.count() - 1));
            let mut parts: [&[f32]; SPANS] = [&[]; SPANS];
            for span in 0..SPANS {
                parts[span] = &spans[rows[span]][..size];
            }
            for vector in 0..vectors {
                let mut sums = [simd.view(&self.bias[0])[vector]; SPANS];
                for unit in 0..size {
                    let (floor, weight) = (floors[unit * stride + vector], weights[unit * stride + vector]);
                    for span in 0..SPANS {
                        sums[span] = simd.mul_add(simd.max(floor, simd.splat(parts[span][unit])), weight, sums[span]);
                    }
                }
                for span in 0..SPANS {
                    simd.view_mut(&mut scores[rows[span]])[vector] = sums[span];
                }
            }
        }
        for (span, summary) in summaries.iter_mut().enumerate() {
            let scores = &simd.view(&scores[span])[..vectors];
            let (mut most, mut total) = (scores[0], simd.splat(0.0));
            for &score in &scores[1..] {
                most = simd.max(most, score);
            }
            let best = simd.largest(most);
            for &score in scores {
                total = simd.add(total, exp(simd, simd.sub(score, simd.splat(best))));
            }
            *summary = Summary { best, total: simd.sum(total) };
        }
    }
}
