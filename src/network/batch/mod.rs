//! The flat arrays that cross the seam between the host and a back end.

mod pieces;
mod spans;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

pub use pieces::{MAX_TOKEN_PIECES, Pieces};
pub use spans::{PATH_STEPS, Path, SpanSyntax, Spans, Syntax};

use crate::framenet::FrameId;
use crate::network::csr::Csr;

/// How many rows of a network's feature table describe one token.
pub const FEATURES: usize = 4;

/// The most steps that the decoder takes for one target. FrameNet's longest annotation has 9 arguments.
pub const MAX_STEPS: usize = 16;

/// The tokens of several sentences, end to end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tokens {
    /// Sentence `s` has the tokens `starts[s]..starts[s + 1]`.
    pub starts: Vec<u32>,
    /// Each token's row of the word vectors.
    pub words: Vec<u32>,
    /// Each token's rows of the feature table of the network that is to read it.
    pub features: Vec<[u32; FEATURES]>,
}

impl Default for Tokens {
    fn default() -> Self {
        Self { starts: vec![0], words: Vec::new(), features: Vec::new() }
    }
}

impl Tokens {
    /// How many sentences there are.
    pub fn sentences(&self) -> usize {
        self.starts.len() - 1
    }

    /// The tokens of one sentence.
    pub fn sentence(&self, sentence: usize) -> Range<usize> {
        self.starts[sentence] as usize..self.starts[sentence + 1] as usize
    }

    /// Adds a sentence, given as each token's word and features.
    pub fn push(&mut self, tokens: impl IntoIterator<Item = (u32, [u32; FEATURES])>) {
        for (word, features) in tokens {
            self.words.push(word);
            self.features.push(features);
        }
        self.starts.push(self.words.len() as u32);
    }

    /// Removes every sentence, and keeps the memory.
    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.words.clear();
        self.features.clear();
    }
}

/// The front end's answer for one token.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Tagged {
    /// The best tag.
    pub tag: u32,
    /// The best head, counted within the sentence; the token itself for a root.
    pub head: u32,
    /// That head's probability.
    pub head_probability: f32,
}

/// A frame that a target may evoke.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    /// The frame.
    pub frame: FrameId,
    /// Added to the frame's score in equation 6: how usual this sense of the word is.
    pub prior: f32,
}

/// A target in a batch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BatchTarget {
    /// Its sentence.
    pub sentence: u32,
    /// Its first token, counted within the sentence.
    pub first: u32,
    /// Its last token.
    pub last: u32,
    /// Its entries of [`Batch::places`]: one for each token of the sentence.
    pub places: Range<u32>,
    /// Its entries of [`Batch::candidates`]: from one to as many as there are frames.
    pub candidates: Range<u32>,
}

/// The input of KID and of the SegRNN. Targets are in the order of their sentences, and every sentence has at least one.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Batch {
    /// The sentences.
    pub tokens: Tokens,
    /// Their word pieces, if the model has a BERT.
    pub pieces: Pieces,
    /// Whether the first sentence is the last one of the worker's previous batch, whose contexts it may have kept.
    pub continued: bool,
    /// For KID, and for each token: itself, its head and its dependents, counted within the sentence.
    pub tree: Csr,
    /// The targets.
    pub targets: Vec<BatchTarget>,
    /// For each target in turn, each token's row of [`Stack::places`](crate::network::Stack::places).
    pub places: Vec<u8>,
    /// For each target in turn, the frames that it may evoke.
    pub candidates: Vec<Candidate>,
    /// For the SegRNN, each target's row of [`SegRnn::units`](crate::network::segrnn::SegRnn::units).
    pub units: Vec<u32>,
    /// For the SegRNN, its pipelined features.
    pub syntax: Syntax,
}

impl Batch {
    /// The sum of the sentence's length over all targets, which the work is proportional to.
    pub fn rows(&self) -> usize {
        self.places.len()
    }

    /// Adds a sentence, given as each token's word and features, and each token's head.
    pub fn push_sentence(&mut self, tokens: impl IntoIterator<Item = (u32, [u32; FEATURES])>, heads: &[Option<usize>]) {
        self.tokens.push(tokens);
        let arcs = (0..).zip(heads).filter_map(|(token, head)| Some((token, (*head)? as u32)));
        let loops = (0..heads.len() as u32).map(|token| (token, token));
        self.tree.append(heads.len(), loops.chain(arcs.flat_map(|(token, head)| [(token, head), (head, token)])));
    }

    /// Adds a target to the last sentence.
    pub fn push_target(&mut self, first: usize, last: usize, places: &[u8], candidates: &[Candidate]) {
        let (places_from, candidates_from) = (self.places.len() as u32, self.candidates.len() as u32);
        self.places.extend_from_slice(places);
        self.candidates.extend_from_slice(candidates);
        self.targets.push(BatchTarget {
            sentence: self.tokens.sentences() as u32 - 1,
            first: first as u32,
            last: last as u32,
            places: places_from..self.places.len() as u32,
            candidates: candidates_from..self.candidates.len() as u32,
        });
    }

    /// The place of each token relative to a target.
    pub fn places_of(&self, target: &BatchTarget) -> &[u8] {
        &self.places[target.places.start as usize..target.places.end as usize]
    }

    /// The frames that a target may evoke.
    pub fn candidates_of(&self, target: &BatchTarget) -> &[Candidate] {
        &self.candidates[target.candidates.start as usize..target.candidates.end as usize]
    }

    /// Removes everything, and keeps the memory.
    pub fn clear(&mut self) {
        self.tokens.clear();
        self.pieces.clear();
        self.continued = false;
        self.tree.clear();
        self.targets.clear();
        self.places.clear();
        self.candidates.clear();
        self.units.clear();
        self.syntax.clear();
    }
}

/// One step of the decoder: a span and its role. Each probability is among the choices that were allowed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    /// The span's first token, counted within the sentence.
    pub start: u32,
    /// Its last token.
    pub end: u32,
    /// The FKG node of its role: an element of the frame, or the dummy.
    pub role: u32,
    /// Equation 8 for `start`.
    pub start_probability: f32,
    /// Equation 8 for `end`.
    pub end_probability: f32,
    /// Equation 10 for `role`.
    pub role_probability: f32,
}

impl Step {
    /// One of the SegRNN's segments. It is chosen as a whole, so its role carries its marginal.
    pub fn segment(span: Range<usize>, role: u32, marginal: f32) -> Self {
        let (start, end) = (span.start as u32, span.end as u32 - 1);
        Self { start, end, role, start_probability: 1.0, end_probability: 1.0, role_probability: marginal }
    }
}

/// The answer for one target.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Decision {
    /// The best candidate.
    pub frame: FrameId,
    /// Its probability among the candidates.
    pub probability: f32,
    /// How many steps were taken. KID's last has the dummy role, unless tokens or steps ran out. The SegRNN's are
    /// the segments of its best segmentation from left to right, for as long as there is room.
    pub step_count: u32,
    /// The steps; those past `step_count` are zero.
    pub steps: [Step; MAX_STEPS],
}

impl Decision {
    /// The steps that were taken.
    pub fn steps(&self) -> &[Step] {
        &self.steps[..self.step_count as usize]
    }

    /// Adds a step, for which there must be room.
    pub fn push(&mut self, step: Step) {
        self.steps[self.step_count as usize] = step;
        self.step_count += 1;
    }
}

/// The largest batch that a caller means to send.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// The most tokens in one sentence.
    pub sentence_tokens: usize,
    /// The most tokens in all.
    pub tokens: usize,
    /// The most targets.
    pub targets: usize,
    /// The most [`Batch::rows`].
    pub rows: usize,
}
