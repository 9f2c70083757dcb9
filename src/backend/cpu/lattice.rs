//! Viterbi and the marginals, over spans whose roles have been summed up already.
//!
//! The sums are kept as the growth from one token to the next, which needs no logarithm for each span, and cannot
//! overflow however long the sentence is.

use std::ops::Range;

use super::kernels::Summary;
use super::layers::make_room;
use crate::backend::Spans;

/// The recurrences of one target.
#[derive(Debug, Default)]
pub struct Lattice {
    /// For each span, the sum of `exp(score)` over its roles.
    weights: Vec<f64>,
    /// For each `i`, the best score of the tokens from `i` on, and the length of its segment at `i`, or 0 for none.
    best: Vec<(f64, usize)>,
    /// For each `i`, the log of the summed weights of all segmentations of the first `i` tokens; and of the last `i`.
    before: Vec<f64>,
    after: Vec<f64>,
    /// The inverse of each step's growth.
    shrinking: Vec<f64>,
}

impl Lattice {
    /// Runs the recurrences. Of equal scores, leaving a token out wins, and then the shorter span.
    pub fn run(&mut self, spans: Spans, summaries: &[Summary]) {
        let Self { weights, best, before, after, shrinking } = self;
        best.clear();
        best.resize(spans.tokens + 1, (0.0, 0));
        for start in (0..spans.tokens).rev() {
            best[start] = (best[start + 1].0, 0);
            for length in 1..=spans.longest.min(spans.tokens - start) {
                let score = f64::from(summaries[spans.number(start, length)].best) + best[start + length].0;
                if score > best[start].0 {
                    best[start] = (score, length);
                }
            }
        }
        weights.clear();
        weights.extend(summaries.iter().map(|summary| f64::from(summary.best).exp() * f64::from(summary.total)));
        sum(spans, |covered, length| weights[spans.number(covered - length, length)], shrinking, before);
        sum(spans, |covered, length| weights[spans.number(spans.tokens - covered, length)], shrinking, after);
    }

    /// The spans of the best segmentation, from left to right.
    pub fn best(&self) -> impl Iterator<Item = Range<usize>> {
        let first_from = |token: usize| {
            let start = (token..self.best.len()).find(|&start| self.best[start].1 > 0)?;
            Some(start..start + self.best[start].1)
        };
        std::iter::successors(first_from(0), move |span| first_from(span.end))
    }

    /// The marginal of a segment on `span` that has this score.
    pub fn marginal(&self, span: &Range<usize>, score: f32) -> f32 {
        let tokens = self.before.len() - 1;
        (self.before[span.start] + f64::from(score) + self.after[tokens - span.end] - self.before[tokens]).exp() as f32
    }

    /// Grows the buffers to what these spans need.
    pub fn reserve(&mut self, spans: Spans) {
        make_room(&mut self.weights, spans.count());
        make_room(&mut self.best, spans.tokens + 1);
        for sums in [&mut self.before, &mut self.after, &mut self.shrinking] {
            make_room(sums, spans.tokens + 1);
        }
    }
}

/// One direction's `logs`. `weight(covered, length)` is that of the span over the last `length` of `covered` tokens.
fn sum(spans: Spans, weight: impl Fn(usize, usize) -> f64, shrinking: &mut Vec<f64>, logs: &mut Vec<f64>) {
    shrinking.clear();
    shrinking.push(1.0);
    logs.clear();
    logs.push(0.0);
    for covered in 1..=spans.tokens {
        // `share` is the sum over `covered - length` tokens, as a share of the sum over `covered - 1`.
        let (mut growth, mut share) = (1.0, 1.0);
        for length in 1..=spans.longest.min(covered) {
            growth += share * weight(covered, length);
            share *= shrinking[covered - length];
        }
        shrinking.push(1.0 / growth);
        logs.push(logs[covered - 1] + growth.ln());
    }
}
