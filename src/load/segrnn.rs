//! Reads the SegRNN's parameters and tables.

use super::layers::{bilstm, bilstms, ffn, linear, number_setting, target_layer};
use super::tensors::{ANY, Tensors, fault};
use crate::framenet::{CoreType, Ontology};
use crate::network::fkg::element_nodes;
use crate::network::segrnn::{MAX_SPAN, Pipelined, SegRnn};
use crate::network::vocabulary::Vocabulary;
use crate::network::{Matrix, PLACES};
use crate::syntax::given::Needs;
use crate::{Error, Result};

/// The rows of the tables that the host picks from.
#[derive(Debug, Clone, Default)]
pub struct Names {
    /// Of [`SegRnn::features`].
    pub features: Vocabulary,
    /// Of [`SegRnn::units`].
    pub units: Vocabulary,
    /// Of [`Pipelined::features`].
    pub syntax: Vocabulary,
    /// Of [`Pipelined::steps`].
    pub steps: Vocabulary,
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
    let table = |name: &str, columns: usize| -> Result<(Matrix, Vocabulary)> {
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
fn frames((table, rows): (Matrix, Vocabulary), ontology: &Ontology) -> Result<Matrix> {
    let mut data = Vec::with_capacity(table.data.len());
    for frame in ontology.frames() {
        let row = rows.find(&frame.name).ok_or_else(|| fault("segrnn.frames.names", format!("lacks {:?}", frame.name)));
        data.extend_from_slice(table.row(row? as usize));
    }
    Ok(Matrix { rows: ontology.frames().len(), columns: table.columns, data })
}

/// An element's vector is the sum of three rows: its own, its name's and its core type's.
fn elements((table, rows): (Matrix, Vocabulary), ontology: &Ontology) -> Matrix {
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
