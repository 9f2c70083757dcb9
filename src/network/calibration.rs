//! Turns the network's probabilities into scores that match how often it is right.

/// The highest score of a target that competed with "no frame". With four decimals it is still below 1.
const NEARLY_CERTAIN: f32 = 0.9999;

/// The trainer adds this to the target filter's log-odds, so that a match is a target above 0.
const FILTER_SHIFT: f32 = 0.4;

/// A slope and a shift of the log-odds, fitted on the dev split (Platt scaling).
#[derive(Debug, Clone, Copy)]
struct Scaling {
    slope: f32,
    shift: f32,
}

impl Scaling {
    /// The score for a probability. Certainty, as of a word's only frame, stays certain.
    fn score(self, probability: f32) -> f32 {
        if probability <= 0.0 || probability >= 1.0 {
            return probability.clamp(0.0, 1.0);
        }
        sigmoid(self.slope * (probability / (1.0 - probability)).ln() + self.shift)
    }
}

fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// How the probabilities of one target become scores.
#[derive(Debug, Clone, Copy)]
pub struct Scores {
    frame: Scaling,
    element: Scaling,
    /// The chance that it is a target at all.
    factor: f32,
    /// The highest probability, and the highest score.
    ceiling: f32,
    /// The least score that its frame needs to be given, unless it is a verb.
    pub cut: f32,
}

impl Scores {
    fn new(numbers: &[f32]) -> Self {
        let scaling = |at: usize| Scaling { slope: numbers[at], shift: numbers[at + 1] };
        Self { frame: scaling(0), element: scaling(2), factor: 1.0, ceiling: 1.0, cut: 0.0 }
    }

    /// The score for a frame's probability.
    pub fn frame(self, probability: f32) -> f32 {
        self.score(self.frame, probability)
    }

    /// The score for the product of the probabilities of an element's frame, start, end and role.
    pub fn element(self, probability: f32) -> f32 {
        self.score(self.element, probability)
    }

    /// Unlike `min`, `clamp` keeps a NaN.
    fn score(self, scaling: Scaling, probability: f32) -> f32 {
        (self.factor * scaling.score(probability.clamp(0.0, self.ceiling))).clamp(0.0, self.ceiling)
    }
}

/// The scores of each kind of target, for one model.
#[derive(Debug, Clone, Copy)]
pub struct Calibration {
    plain: Scores,
    against_no_frame: Scores,
    counts_filter: bool,
    element_cut: f32,
}

impl Calibration {
    /// Reads a slope and a shift for frames, and then for elements. Five more numbers may follow: the same four for
    /// targets that competed with "no frame", and their cut. A tenth is for [`keeps_element`](Self::keeps_element), and
    /// `counts_filter` is for [`filtered`](Self::filtered).
    pub fn new(numbers: &[f32], counts_filter: bool) -> Option<Self> {
        let competing = match numbers.len() {
            4 => Scores::new(numbers),
            9 | 10 => Scores { cut: numbers[8], ..Scores::new(&numbers[4..]) },
            _ => return None,
        };
        let against_no_frame = Scores { ceiling: NEARLY_CERTAIN, ..competing };
        let element_cut = numbers.get(9).copied().unwrap_or(0.0);
        Some(Self { plain: Scores::new(numbers), against_no_frame, counts_filter, element_cut })
    }

    /// Whether an element with this probability, given its frame, is worth giving. A NaN is kept, to be reported.
    pub fn keeps_element(&self, probability: f32) -> bool {
        probability >= self.element_cut || probability.is_nan()
    }

    /// For a target that is known to evoke some frame.
    pub fn plain(&self) -> Scores {
        self.plain
    }

    /// For a target that the filter kept with this sum. From format version 2 on, the filter's own doubt counts.
    pub fn filtered(&self, sum: f32) -> Scores {
        Scores { factor: if self.counts_filter { sigmoid(sum - FILTER_SHIFT) } else { 1.0 }, ..self.plain }
    }

    /// For a target that competed with "no frame".
    pub fn against_no_frame(&self) -> Scores {
        self.against_no_frame
    }
}
