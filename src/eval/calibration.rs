//! The expected calibration error: how far scores are from how often they are right.

use super::score::by_target;
use crate::corpus::AnnotatedSentence;

const BINS: usize = 10;

#[derive(Default)]
struct Bins {
    /// For each tenth of the range of scores, the sum of the scores less the number that were right.
    excess: [f64; BINS],
    count: u32,
}

impl Bins {
    fn add(&mut self, score: Option<f32>, right: bool) {
        if let Some(score) = score {
            self.excess[((score * BINS as f32) as usize).min(BINS - 1)] += f64::from(score) - f64::from(right);
            self.count += 1;
        }
    }

    fn error(&self) -> Option<f64> {
        (self.count > 0).then(|| self.excess.iter().map(|excess| excess.abs()).sum::<f64>() / f64::from(self.count))
    }
}

/// The errors of the frames' scores and of the elements' scores, over the predictions that are on a gold target.
pub(super) fn errors(gold: &[AnnotatedSentence], predicted: &[AnnotatedSentence]) -> (Option<f64>, Option<f64>) {
    let (mut frames, mut elements) = (Bins::default(), Bins::default());
    for (gold, predicted) in gold.iter().map(by_target).zip(predicted.iter().map(by_target)) {
        for (wanted, guess) in gold.iter().filter_map(|(target, frame)| Some((frame, predicted.get(target)?))) {
            let right_frame = wanted.name == guess.name;
            frames.add(guess.score, right_frame);
            for element in &guess.elements {
                let found =
                    wanted.elements.iter().any(|other| other.name == element.name && other.span == element.span);
                elements.add(element.score, right_frame && found);
            }
        }
    }
    (frames.error(), elements.error())
}
