//! The parameters of the networks as plain f32, from which each back end packs its own form.
//!
//! Shapes use the paper's names: `d_h` is twice an LSTM's hidden size, and `d_n` is the size of an FKG node.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::bert::Bert;
use super::fkg::{Fkg, RELATIONS};
use super::segrnn::SegRnn;
use crate::framenet::FrameId;

/// A dense matrix, row by row.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Matrix {
    /// How many rows; for a weight, the size of its output.
    pub rows: usize,
    /// How many columns; for a weight, the size of its input.
    pub columns: usize,
    /// `rows × columns` numbers.
    pub data: Vec<f32>,
}

impl Matrix {
    /// One row.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.data[row * self.columns..][..self.columns]
    }
}

/// `weight · x + bias`.
#[derive(Debug, Clone)]
pub struct Linear {
    /// Outputs × inputs.
    pub weight: Matrix,
    /// One number an output.
    pub bias: Vec<f32>,
}

/// The paper's FFN: `output(relu(hidden(x)))`.
#[derive(Debug, Clone)]
pub struct Ffn {
    /// The first layer.
    pub hidden: Linear,
    /// The second layer.
    pub output: Linear,
}

/// One direction of an LSTM layer. Its gates are in blocks: input, forget, cell, output.
#[derive(Debug, Clone)]
pub struct Lstm {
    /// `4·hidden × inputs`.
    pub input: Linear,
    /// `4·hidden × hidden`.
    pub recurrent: Matrix,
}

/// A BiLSTM layer: forward, then backward. Its output is their states, joined in that order.
pub type BiLstm = [Lstm; 2];

/// The frozen word vectors that every network reads. Row 0 stands for unknown words.
#[derive(Debug, Clone)]
pub struct Vectors {
    /// The size of a vector.
    pub size: usize,
    /// `words × size` numbers. The bundled model's stay in the program, where only those in use are paged in.
    pub data: Cow<'static, [i8]>,
    /// For each word, what its numbers are multiplied by.
    pub scales: Vec<f32>,
}

impl Vectors {
    /// One word's vector.
    pub fn row(&self, word: u32) -> impl Iterator<Item = f32> + '_ {
        let scale = self.scales[word as usize];
        self.data[word as usize * self.size..][..self.size].iter().map(move |&value| f32::from(value) * scale)
    }
}

/// The front end's network, which tags each token and points at its head.
#[derive(Debug, Clone)]
pub struct Tagger {
    /// A token's input is its word vector, joined with the sum of its features' rows of this table.
    pub features: Matrix,
    /// At least one layer, all of one hidden size.
    pub layers: Vec<BiLstm>,
    /// With a ReLU, gives the `u` that the next three read.
    pub hidden: Linear,
    /// A score for each tag.
    pub tag: Linear,
    /// Token `i` scores the head `j` by `query(u_i) · key(u_j) + distance(i, j)`. The root points at itself.
    pub query: Linear,
    /// See `query`.
    pub key: Linear,
    /// A bias for each `j - i` from `-reach` to `reach`: an odd number of them.
    pub distance: Vec<f32>,
}

impl Tagger {
    /// The bias for `head` as the head of `token`. Distances past the table's reach share its ends.
    pub fn distance(&self, token: usize, head: usize) -> f32 {
        let reach = self.distance.len() / 2;
        self.distance[(head + reach).saturating_sub(token).min(2 * reach)]
    }
}

/// How many places a token can have relative to a target.
pub const PLACES: usize = 48;

/// The token BiLSTM that KID and the SegRNN both start with, which reads a sentence in view of one target.
#[derive(Debug, Clone, Copy)]
pub struct Stack<'a> {
    /// A token's input is its word vector, joined with the sum of its features' rows of this table.
    pub features: &'a Matrix,
    /// With BERT, one for each layer up to `target_layer`: it maps a token's context to a term of the layer's input.
    pub context: &'a [Linear],
    /// At least one layer, all of one hidden size.
    pub layers: &'a [BiLstm],
    /// The layer where the target enters. Those below it, and its input product, serve all targets of a sentence.
    pub target_layer: usize,
    /// `PLACES × 8·hidden`: a token's row is added to `target_layer`'s gates, forward then backward.
    pub places: &'a Matrix,
}

/// KID's parameters, and the graph that its RGCN runs over.
#[derive(Debug, Clone)]
pub struct Kid {
    /// See [`Stack::features`].
    pub features: Matrix,
    /// In KID (BERT), what gives each token its context.
    pub bert: Option<Bert>,
    /// See [`Stack::context`].
    pub context: Vec<Linear>,
    /// See [`Stack::layers`].
    pub layers: Vec<BiLstm>,
    /// See [`Stack::target_layer`].
    pub target_layer: usize,
    /// See [`Stack::places`].
    pub places: Matrix,
    /// Equation 3, the GCN over the dependency tree: `d_h × d_h`.
    pub gcn: Linear,
    /// Equation 4, `Q`: from `2·d_h` to `d_n`.
    pub span: Ffn,
    /// Equation 5: from `d_n` to `d_n`.
    pub frame: Ffn,
    /// Equation 12, the GCN over the FSG: `d_n × 2·d_n`.
    pub fsg: Linear,
    /// Equation 7 for an argument's start: from `g` (`d_n`) to `d_h`.
    pub start: Ffn,
    /// Equation 7 for its end: from `g ⊕ h_start` (`d_n + d_h`) to `d_h`.
    pub end: Ffn,
    /// Equation 9: from `π ⊕ g` (`2·d_n`) to `d_n`.
    pub role: Ffn,
    /// The FKG's input embeddings, `d_n` wide; [`Fkg::inputs`] picks a row for each node.
    pub nodes: Matrix,
    /// Equation 20's `W_0`: `d_n × d_n`.
    pub rgcn_self: Matrix,
    /// Equation 20's `W_r`: `d_n × d_n` each.
    pub rgcn: [Matrix; RELATIONS],
    /// The frame knowledge graph.
    pub fkg: Fkg,
}

impl Kid {
    /// The BiLSTM of equation 2.
    pub fn stack(&self) -> Stack<'_> {
        let Self { features, context, layers, target_layer, places, .. } = self;
        Stack { features, context, layers, target_layer: *target_layer, places }
    }
}

/// All that a back end runs. The loader has checked every shape, index and number in it.
#[derive(Debug, Clone)]
pub struct Network {
    /// The word vectors.
    pub vectors: Arc<Vectors>,
    /// The front end.
    pub tagger: Tagger,
    /// A model has this or `segrnn`, or neither if it is only a front end.
    pub kid: Option<Kid>,
    /// See `kid`.
    pub segrnn: Option<SegRnn>,
}

impl Network {
    /// Whether it has more than a front end.
    pub fn finds_frames(&self) -> bool {
        self.kid.is_some() || self.segrnn.is_some()
    }

    /// The roles that stand for a frame's elements, in the ontology's order.
    pub fn roles_of(&self, frame: FrameId) -> Range<u32> {
        let of_kid = self.kid.as_ref().map(|kid| kid.fkg.elements_of(frame));
        of_kid.or_else(|| Some(self.segrnn.as_ref()?.roles_of(frame))).unwrap_or_default()
    }

    /// KID's BERT, if it has one.
    pub fn bert(&self) -> Option<&Bert> {
        self.kid.as_ref()?.bert.as_ref()
    }
}
