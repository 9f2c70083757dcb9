//! Exact inference in a semi-Markov model.
//!
//! A segmentation is a set of segments that share no token. Its score is the sum of theirs, and its probability is
//! the softmax of that among all segmentations. Both recurrences take one step for each segment: O(n·d·ℓ).

/// A span with a role.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Segment {
    /// Its first token.
    pub start: usize,
    /// The token after its last.
    pub end: usize,
    /// Its role.
    pub role: u32,
    /// Its score.
    pub score: f64,
}

/// All segments of one target, with the sums and the maxima over their segmentations.
#[derive(Debug, Clone)]
pub struct Lattice {
    /// The segments that start at each token.
    starting: Vec<Vec<Segment>>,
    /// For each `i`, the log of the summed weights of all segmentations of the tokens before `i`.
    before: Vec<f64>,
    /// The same for the tokens from `i` on.
    after: Vec<f64>,
    /// For each `i`, the best score of the tokens from `i` on, and the segment at `i` that gives it, if any.
    best: Vec<(f64, Option<Segment>)>,
}

fn log_add(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

impl Lattice {
    /// Runs the recurrences. Of equal scores, leaving a token out wins, and then the first of `segments`.
    pub fn new(tokens: usize, segments: impl IntoIterator<Item = Segment>) -> Self {
        let mut starting = vec![Vec::new(); tokens];
        segments.into_iter().for_each(|segment| starting[segment.start].push(segment));

        let mut before = vec![f64::NEG_INFINITY; tokens + 1];
        before[0] = 0.0;
        for (token, segments) in starting.iter().enumerate() {
            before[token + 1] = log_add(before[token + 1], before[token]);
            for segment in segments {
                before[segment.end] = log_add(before[segment.end], before[token] + segment.score);
            }
        }

        let (mut after, mut best) = (vec![0.0; tokens + 1], vec![(0.0, None); tokens + 1]);
        for (token, segments) in starting.iter().enumerate().rev() {
            (after[token], best[token]) = (after[token + 1], (best[token + 1].0, None));
            for &segment in segments {
                after[token] = log_add(after[token], segment.score + after[segment.end]);
                let score = segment.score + best[segment.end].0;
                if score > best[token].0 {
                    best[token] = (score, Some(segment));
                }
            }
        }
        Self { starting, before, after, best }
    }

    /// The log of the partition function: the denominator of the poster's equation 1.
    pub fn log_partition(&self) -> f64 {
        self.after[0]
    }

    /// The probability of all segmentations that have this segment.
    pub fn marginal(&self, segment: &Segment) -> f64 {
        (self.before[segment.start] + segment.score + self.after[segment.end] - self.log_partition()).exp()
    }

    /// The best segmentation, from left to right (Viterbi).
    pub fn best(&self) -> impl Iterator<Item = Segment> {
        let first_from = |token: usize| self.best[token..].iter().find_map(|(_, segment)| *segment);
        std::iter::successors(first_from(0), move |segment| first_from(segment.end))
    }

    /// The best score that the tokens from `token` on can have.
    pub fn best_score_from(&self, token: usize) -> f64 {
        self.best[token].0
    }

    /// The segment with these bounds and this role, if there is one.
    pub fn find(&self, start: usize, end: usize, role: u32) -> Option<Segment> {
        self.starting.get(start)?.iter().copied().find(|segment| (segment.end, segment.role) == (end, role))
    }
}
