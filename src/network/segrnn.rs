//! The SegRNN's parameters. `docs/segrnn.md` describes the model.

use std::ops::Range;
use std::sync::Arc;

use super::{BiLstm, Ffn, Linear, Matrix, Stack};
use crate::framenet::FrameId;

/// The most that [`SegRnn::longest_span`] may be.
pub const MAX_SPAN: usize = 32;

/// The segmental RNN of Swayamdipta et al. (2017).
///
/// A target's vector `t` is the last layer's state `h` at its first token and at its last, joined with its unit's row.
/// A segment is a span with a role, and scores `weights · relu(span part + shift) + bias`, where the role gives the
/// shift, the weights and the bias. The hidden layer's size is called `d_s`.
#[derive(Debug, Clone)]
pub struct SegRnn {
    /// See [`Stack::features`].
    pub features: Arc<Matrix>,
    /// See [`Stack::layers`].
    pub layers: Vec<BiLstm>,
    /// See [`Stack::target_layer`].
    pub target_layer: usize,
    /// See [`Stack::places`].
    pub places: Matrix,
    /// A row for each lexical unit that has one.
    pub units: Matrix,
    /// A row for each frame.
    pub frames: Matrix,
    /// A row for each element of each frame; see [`element`](Self::element).
    pub elements: Matrix,
    /// Frame `f` has the roles `roles[f]..roles[f + 1]`. They are numbered as the FKG's nodes, after the frames.
    pub roles: Vec<u32>,
    /// From `t` to what is multiplied with a frame's row for its score.
    pub frame: Ffn,
    /// The most tokens in a segment.
    pub longest_span: usize,
    /// Reads the first layer's states over a span. So it serves all targets of a sentence, unless `target_layer` is 0.
    pub spans: BiLstm,
    /// From its last state in each direction to a term of the span part, `d_s` wide.
    pub span: Linear,
    /// From a token's `h` to two more terms: `d_s` for the spans that start there, then `d_s` for those that end there.
    pub bounds: Linear,
    /// From `t ⊕ frame ⊕ element` to a role's shift (`d_s`), weights (`d_s`) and bias (1).
    pub role: Ffn,
    /// More terms of the span part, if the model reads syntax.
    pub pipelined: Option<Pipelined>,
}

/// The parameters of the dependency features or of the constituency features, which have one form.
#[derive(Debug, Clone)]
pub struct Pipelined {
    /// `d_s` wide. A span adds its own two rows, and that of its path.
    pub features: Matrix,
    /// The inputs of `paths`.
    pub steps: Matrix,
    /// Reads the steps of a path.
    pub paths: BiLstm,
    /// From its last state in each direction to a term, `d_s` wide.
    pub path: Linear,
}

impl SegRnn {
    /// The token BiLSTM.
    pub fn stack(&self) -> Stack<'_> {
        let Self { features, layers, target_layer, places, .. } = self;
        Stack { features, context: &[], layers, target_layer: *target_layer, places }
    }

    /// A frame's roles: at most [`MAX_ELEMENTS`](super::fkg::MAX_ELEMENTS), and perhaps none.
    pub fn roles_of(&self, frame: FrameId) -> Range<u32> {
        self.roles[frame.index()]..self.roles[frame.index() + 1]
    }

    /// A role's row of `elements`.
    pub fn element(&self, role: u32) -> &[f32] {
        self.elements.row(role as usize - self.frames.rows)
    }
}
