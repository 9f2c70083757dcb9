//! Scores parses against gold records, by the rules of SemEval-2007 task 19.

mod calibration;
mod distance;
mod files;
mod predict;
mod score;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use files::Gold;
pub use predict::Condition;
pub use score::Tally;

use crate::corpus::AnnotatedSentence;
use crate::framenet::Ontology;
use score::{Measure, Scorer};

/// A prediction for each gold sentence, under each [`Condition`].
#[derive(Debug, Clone, Copy)]
pub struct Predictions<'a> {
    /// With the gold targets and frames given.
    pub gold_frames: &'a [AnnotatedSentence],
    /// With the gold targets given.
    pub gold_targets: &'a [AnnotatedSentence],
    /// From the tokens alone.
    pub own_targets: &'a [AnnotatedSentence],
}

/// The tallies behind every figure, for a whole file or for one frame.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tallies {
    /// Frames alone, on gold targets.
    pub frame: Tally,
    /// Elements alone, under gold frames.
    pub argument: Tally,
    /// Frames and elements, on gold targets.
    pub full: Tally,
    /// The same, with partial credit for related frames.
    pub full_partial: Tally,
    /// Targets alone, whatever their frames.
    pub target: Tally,
    /// Frames and elements, on the parser's own targets.
    pub end_to_end: Tally,
}

/// All that `eval` reports.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Report {
    /// For the whole file.
    pub total: Tallies,
    /// For each frame that is in the gold file or was predicted. Credit counts for the gold frame.
    pub by_frame: BTreeMap<String, Tallies>,
    /// The expected calibration error of frame scores, on gold targets, if there are scores.
    pub frame_calibration_error: Option<f64>,
    /// Likewise for elements. One is right if the gold file has its frame, its name and its span.
    pub element_calibration_error: Option<f64>,
}

impl Report {
    /// Scores `predictions`, whose sentences pair with `gold`'s by position.
    pub fn new(ontology: &Ontology, gold: &[AnnotatedSentence], predictions: Predictions) -> Self {
        let Predictions { gold_frames, gold_targets, own_targets } = predictions;
        let (frame_calibration_error, element_calibration_error) = calibration::errors(gold, gold_targets);
        let mut report = Self { frame_calibration_error, element_calibration_error, ..Self::default() };
        let scorer = Scorer::new(ontology);
        let mut add = |measure, predicted, field: fn(&mut Tallies) -> &mut Tally| {
            for (frame, tally) in scorer.by_frame(measure, gold, predicted) {
                *field(&mut report.total) += tally;
                *field(report.by_frame.entry(frame.to_owned()).or_default()) = tally;
            }
        };
        add(Measure::Frames, gold_targets, |tallies| &mut tallies.frame);
        add(Measure::Arguments, gold_frames, |tallies| &mut tallies.argument);
        add(Measure::Full, gold_targets, |tallies| &mut tallies.full);
        add(Measure::FullPartial, gold_targets, |tallies| &mut tallies.full_partial);
        add(Measure::Targets, own_targets, |tallies| &mut tallies.target);
        add(Measure::Full, own_targets, |tallies| &mut tallies.end_to_end);
        report
    }
}
