//! The SegRNN's parameters, and how they are read from its file. `docs/segrnn.md` describes the model.

use std::ops::Range;

use super::fkg::element_nodes;
use super::layers::{bilstm, bilstms, ffn, linear, number_setting, target_layer};
use super::network::{BiLstm, Ffn, Linear, Matrix, PLACES, Stack};
use super::rows::Rows;
use super::tensors::{ANY, Tensors, fault};
use crate::framenet::{CoreType, FrameId, Ontology};
use crate::syntax::given::Needs;
use crate::{Error, Result};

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
    pub features: Matrix,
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

/// The rows of the tables that the host picks from.
#[derive(Debug, Clone, Default)]
pub struct Names {
    /// Of [`SegRnn::features`].
    pub features: Rows,
    /// Of [`SegRnn::units`].
    pub units: Rows,
    /// Of [`Pipelined::features`].
    pub syntax: Rows,
    /// Of [`Pipelined::steps`].
    pub steps: Rows,
}

/// What the file's pipelined features need with each record.
pub(super) fn needs(file: &Tensors<'_>) -> Result<Needs> {
    match file.setting("syntax").unwrap_or("none") {
        "none" => Ok(Needs::default()),
        "dependency" => Ok(Needs { deprels: true, tree: false }),
        "constituency" => Ok(Needs { deprels: false, tree: true }),
        other => Err(Error::Model(format!("this release does not know the syntax {other:?}; upgrade kid-infer"))),
    }
}

pub(super) fn read(file: &Tensors<'_>, vector_size: usize, ontology: &Ontology) -> Result<(SegRnn, Names)> {
    let table = |name: &str, columns: usize| -> Result<(Matrix, Rows)> {
        let rows = file.rows(name)?;
        Ok((file.matrix(name, rows.count(), columns)?, rows))
    };
    let mut names = Names::default();
    let (features, units);
    (features, names.features) = table("segrnn.features", ANY)?;
    (units, names.units) = table("segrnn.units", ANY)?;
    let frames = frames(table("segrnn.frames", ANY)?, ontology)?;
    let elements = elements(table("segrnn.elements", ANY)?, ontology);

    let (layers, hidden) = bilstms(file, "segrnn", vector_size + features.columns)?;
    let spans = bilstm(file, "segrnn.spans", 2 * hidden)?;
    let span = linear(file, "segrnn.span", ANY, 2 * spans[0].recurrent.columns)?;
    let (d_s, target) = (span.weight.rows, 4 * hidden + units.columns);
    let longest_span = number_setting(file, "longest_span")?;
    if !(1..=MAX_SPAN).contains(&longest_span) {
        return Err(Error::Model(format!("its longest_span is {longest_span}, and must be from 1 to {MAX_SPAN}")));
    }

    let mut pipelined = None;
    if needs(file)? != Needs::default() {
        let (features, steps);
        (features, names.syntax) = table("segrnn.syntax", d_s)?;
        (steps, names.steps) = table("segrnn.steps", ANY)?;
        let paths = bilstm(file, "segrnn.paths", steps.columns)?;
        let path = linear(file, "segrnn.path", d_s, 2 * paths[0].recurrent.columns)?;
        pipelined = Some(Pipelined { features, steps, paths, path });
    }
    let segrnn = SegRnn {
        target_layer: target_layer(file, layers.len())?,
        places: file.matrix("segrnn.places", PLACES, 8 * hidden)?,
        roles: element_nodes(ontology)?,
        frame: ffn(file, "segrnn.frame", frames.columns, target)?,
        bounds: linear(file, "segrnn.bounds", 2 * d_s, 2 * hidden)?,
        role: ffn(file, "segrnn.role", 2 * d_s + 1, target + frames.columns + elements.columns)?,
        features,
        layers,
        units,
        frames,
        elements,
        longest_span,
        spans,
        span,
        pipelined,
    };
    Ok((segrnn, names))
}

/// The table in the ontology's order.
fn frames((table, rows): (Matrix, Rows), ontology: &Ontology) -> Result<Matrix> {
    let mut data = Vec::with_capacity(table.data.len());
    for frame in ontology.frames() {
        let row = rows.find(&frame.name).ok_or_else(|| fault("segrnn.frames.names", format!("lacks {:?}", frame.name)));
        data.extend_from_slice(table.row(row? as usize));
    }
    Ok(Matrix { rows: ontology.frames().len(), columns: table.columns, data })
}

/// An element's vector is the sum of three rows: its own, its name's and its core type's.
fn elements((table, rows): (Matrix, Rows), ontology: &Ontology) -> Matrix {
    let mut data = Vec::new();
    for frame in ontology.frames() {
        for element in &frame.elements {
            let kind = match element.core_type {
                CoreType::Core => "type Core",
                CoreType::CoreUnexpressed => "type Core-Unexpressed",
                CoreType::Peripheral => "type Peripheral",
                CoreType::ExtraThematic => "type Extra-Thematic",
            };
            let own = [&frame.name, " ", &element.name].concat();
            let [a, b, c] = [&own, &element.name, kind].map(|name| table.row(rows.row(name) as usize));
            data.extend(a.iter().zip(b).zip(c).map(|((a, b), c)| a + b + c));
        }
    }
    Matrix { rows: data.len() / table.columns, columns: table.columns, data }
}
