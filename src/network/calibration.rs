//! Turns the network's probabilities into scores that match how often it is right.

/// A slope and a shift of the log-odds, fitted on the dev split (Platt scaling).
#[derive(Debug, Clone, Copy, Default)]
pub struct Scaling {
    slope: f32,
    shift: f32,
}

impl Scaling {
    /// The score for a probability. Certainty, as of a word's only frame, stays certain.
    pub fn score(self, probability: f32) -> f32 {
        if probability <= 0.0 || probability >= 1.0 {
            return probability.clamp(0.0, 1.0);
        }
        let log_odds = (probability / (1.0 - probability)).ln();
        1.0 / (1.0 + (-self.slope * log_odds - self.shift).exp())
    }
}

/// The scalings of one model.
#[derive(Debug, Clone, Copy, Default)]
pub struct Calibration {
    /// For a frame's probability.
    pub frame: Scaling,
    /// For the product of the probabilities of an element's frame, start, end and role.
    pub element: Scaling,
}

impl Calibration {
    /// Reads four numbers: the slope and the shift for frames, then those for elements.
    pub fn new(numbers: &[f32]) -> Self {
        let scaling = |at: usize| Scaling { slope: numbers[at], shift: numbers[at + 1] };
        Self { frame: scaling(0), element: scaling(2) }
    }
}
