//! Checks a back end's answers against the reference.
//!
//! The reference is led through the back end's own choices, so one near-tie does not hide all that follows it.

use std::collections::VecDeque;

use super::reference::lattice::Lattice;
use super::reference::{self, Choice, Chooser, Greedy};
use super::{Batch, Decision, MAX_STEPS, Step, Tagged, Tokens};
use crate::Precision;
use crate::network::Network;

/// How far a back end is from the reference. NaN, and a choice that was not allowed, count as infinitely far.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize)]
pub struct Deviation {
    /// The largest difference between a reported probability and the reference's for the same choice.
    pub probability: f32,
    /// The most probability that the reference gives to its own best choice over the one that was made.
    pub regret: f32,
    /// How many choices were compared.
    pub choices: usize,
    /// How many of them the reference would have made otherwise.
    pub differing: usize,
}

impl Deviation {
    /// Whether both measures are at most `tolerance`.
    pub fn within(&self, tolerance: f32) -> bool {
        self.probability <= tolerance && self.regret <= tolerance
    }

    /// The most choices that a sound back end makes otherwise than the reference: a twentieth, and two more.
    ///
    /// Where all probabilities are under the tolerance, any choice is within it, so only this bound can fail. In int8,
    /// trained models differ in almost no choice, and untrained ones, which have many near-ties, in a few of a hundred.
    pub fn most_differing(&self) -> usize {
        self.choices / 20 + 2
    }

    /// Whether a sound back end of this precision could deviate so, in its probabilities and in its choices.
    pub fn passes(&self, precision: Precision) -> bool {
        self.within(tolerance(precision)) && self.differing <= self.most_differing()
    }

    /// The deviation over the choices of both.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        Self {
            probability: self.probability.max(other.probability),
            regret: self.regret.max(other.regret),
            choices: self.choices + other.choices,
            differing: self.differing + other.differing,
        }
    }
}

/// How far, in probability, a sound back end may be from the reference.
pub fn tolerance(precision: Precision) -> f32 {
    match precision {
        Precision::F32 => 1e-3,
        Precision::F16 => 0.02,
        Precision::Int8 | Precision::Auto => 0.2,
    }
}

/// Compares what [`Worker::tag`](super::Worker::tag) gave for `tokens`.
pub fn tags(network: &Network, tokens: &Tokens, tagged: &[Tagged]) -> Deviation {
    let mut follower = Follower::default();
    follower
        .path
        .extend(tagged.iter().flat_map(|token| [(token.tag, None), (token.head, Some(token.head_probability))]));
    for sentence in 0..tokens.sentences() {
        reference::tagger::tag(network, tokens, sentence, &mut follower);
    }
    follower.finish()
}

/// Compares what [`Worker::parse`](super::Worker::parse) gave for `batch`.
pub fn decisions(network: &Network, batch: &Batch, decisions: &[Decision]) -> Deviation {
    let whole = decisions.len() == batch.targets.len() && decisions.iter().all(|d| d.step_count as usize <= MAX_STEPS);
    if let (Some(segrnn), true) = (network.segrnn(), whole) {
        let compare = |(number, decision): (usize, &Decision)| {
            let mut follower = Follower::default();
            follower.path.push_back((decision.frame.0, Some(decision.probability)));
            let (_, lattice) = reference::segrnn::score(segrnn, &network.vectors, batch, number, &mut follower);
            follower.finish().merge(segmentation(&lattice, decision.steps()).unwrap_or(LOST))
        };
        return decisions.iter().enumerate().map(compare).fold(Deviation::default(), Deviation::merge);
    }
    let (Some(kid), true) = (network.kid(), whole) else { return LOST };
    let Ok(contexts) = reference::kid::contexts(kid, batch, &|| Ok(())) else { return LOST };
    let compare = |(target, decision): (_, &Decision)| {
        // The only step of a frame without elements is the dummy's, which a back end may leave out.
        let is_bare = decision.frame.index() < kid.fkg.frames() && kid.fkg.elements_of(decision.frame).is_empty();
        let mut follower = Follower { may_stop: is_bare, ..Follower::default() };
        follower.path.push_back((decision.frame.0, Some(decision.probability)));
        for step in decision.steps() {
            follower.path.extend([
                (step.start, Some(step.start_probability)),
                (step.end, Some(step.end_probability)),
                (step.role, Some(step.role_probability)),
            ]);
        }
        reference::kid::parse(kid, &network.vectors, batch, &contexts, target, &mut follower);
        follower.finish()
    };
    batch.targets.iter().zip(decisions).map(compare).fold(Deviation::default(), Deviation::merge)
}

/// Compares a segmentation, in which each segment is a choice, and the marginals. Any one segmentation may be
/// improbable, so the regret is what the best would have over this one if only the two competed.
fn segmentation(lattice: &Lattice, steps: &[Step]) -> Option<Deviation> {
    let (mut score, mut next, mut probability) = (0.0, 0, 0.0_f32);
    for step in steps {
        let segment = lattice.find(step.start as usize, step.end as usize + 1, step.role)?;
        let marginal = lattice.marginal(&segment) as f32;
        let difference = (step.start_probability * step.end_probability * step.role_probability - marginal).abs();
        (segment.start >= next && difference.is_finite()).then_some(())?;
        (score, next, probability) = (score + segment.score, segment.end, probability.max(difference));
    }
    let left_out = if steps.len() == MAX_STEPS { lattice.best_score_from(next) } else { 0.0 };
    let best: Vec<_> = lattice.best().take(MAX_STEPS).map(|best| (best.start, best.end, best.role)).collect();
    let shared = steps.iter().filter(|step| best.contains(&(step.start as usize, step.end as usize + 1, step.role)));
    let segments = best.len().max(steps.len());
    let differing = segments - shared.count();
    let regret =
        if differing == 0 { 0.0 } else { ((lattice.best_score_from(0) - score - left_out) / 2.0).tanh() as f32 };
    regret.is_finite().then_some(Deviation { probability, regret, choices: segments.max(1), differing })
}

/// The deviation of an answer that the reference cannot follow.
const LOST: Deviation = Deviation { probability: f32::INFINITY, regret: f32::INFINITY, choices: 1, differing: 1 };

/// Makes the choices of `path`, each a label and the probability that was reported for it.
#[derive(Default)]
struct Follower {
    path: VecDeque<(u32, Option<f32>)>,
    /// Whether the path may end before the reference does.
    may_stop: bool,
    deviation: Deviation,
}

impl Follower {
    fn finish(self) -> Deviation {
        if self.path.is_empty() { self.deviation } else { self.deviation.merge(LOST) }
    }
}

impl Chooser for Follower {
    fn choose(&mut self, choices: &[Choice]) -> Choice {
        let best = Greedy.choose(choices);
        if self.may_stop && self.path.is_empty() {
            return best;
        }
        let followed = self.path.pop_front().and_then(|(label, reported)| {
            let choice = *choices.iter().find(|choice| choice.label == label)?;
            let probability = (reported.unwrap_or(choice.probability) - choice.probability).abs();
            let regret = best.probability - choice.probability;
            let deviation = Deviation { probability, regret, choices: 1, differing: usize::from(label != best.label) };
            (probability + regret).is_finite().then_some((choice, deviation))
        });
        let (choice, deviation) = followed.unwrap_or((best, LOST));
        self.deviation = self.deviation.merge(deviation);
        choice
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::backend::synthetic::{self, Sizes};

    /// The deviation of the reference's own answer after `spoil`.
    fn after(spoil: impl Fn(&mut Vec<Decision>)) -> Deviation {
        let network = Arc::new(synthetic::network(&Sizes::SMALL, 1));
        let batch = synthetic::batch(&network, &[(9, 2), (1, 1)], 2);
        let mut out = Vec::new();
        reference::open(network.clone()).unwrap().worker().unwrap().parse(&batch, &mut out).unwrap();
        spoil(&mut out);
        decisions(&network, &batch, &out)
    }

    #[test]
    fn the_reference_agrees_with_itself() {
        let deviation = after(|_| ());
        assert!(deviation.within(0.0) && deviation.choices >= 12, "{deviation:?}");
    }

    #[test]
    fn a_shifted_probability_is_measured() {
        let deviation = after(|out| out[1].steps[0].end_probability += 0.25);
        assert!((deviation.probability - 0.25).abs() < 1e-6 && deviation.regret == 0.0, "{deviation:?}");
    }

    #[test]
    fn nan_forbidden_choices_and_wrong_lengths_fail() {
        assert!(!after(|out| out[0].probability = f32::NAN).within(1.0));
        assert!(!after(|out| out[0].steps[0].start = 9).within(1.0));
        assert!(!after(|out| out[0].step_count -= 1).within(1.0));
        assert!(!after(|out| out[2].step_count += 1).within(1.0));
        assert!(!after(|out| out.truncate(2)).within(1.0));
    }
}
