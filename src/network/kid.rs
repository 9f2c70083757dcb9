//! KID's parameters.
//!
//! Shapes use the paper's names: `d_h` is twice the last BiLSTM layer's hidden size, and `d_n` is the size of an FKG node.

use std::sync::Arc;

use super::bert::Bert;
use super::fkg::{Fkg, RELATIONS};
use super::{BiLstm, Ffn, Linear, Matrix, Stack};

/// KID's parameters, and the graph that its RGCN runs over.
#[derive(Debug, Clone)]
pub struct Kid {
    /// See [`Stack::features`].
    pub features: Arc<Matrix>,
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
    pub nodes: Arc<Matrix>,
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
