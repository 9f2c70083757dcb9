//! Reads the SegRNN's parameters and tables.

use super::layers::{bilstm, bilstms, ffn, linear, number_setting, target_layer};
use super::tensors::{ANY, Tensors, fault};
use super::{Frames, NO_FRAME_ROW, PipelinedTables, Tables};
use crate::framenet::CoreType;
use crate::network::catalog::Catalog;
use crate::network::fkg::element_nodes;
use crate::network::segrnn::{MAX_SPAN, Pipelined, SegRnn};
use crate::network::vocabulary::{NameId, Vocabulary, name};
use crate::network::{Architecture, Matrix, PLACES};
use crate::syntax::given::Needs;
use crate::{Error, Result};

/// What the file's pipelined features need with each record.
fn needs(file: &Tensors<'_>) -> Result<Needs> {
    match file.setting("syntax").unwrap_or("none") {
        "none" => Ok(Needs::default()),
        "dependency" => Ok(Needs { deprels: true, tree: false }),
        "constituency" => Ok(Needs { deprels: false, tree: true }),
        other => Err(Error::Model(format!("this release does not know the syntax {other:?}; upgrade kid-infer"))),
    }
}

pub(super) fn read(file: &Tensors<'_>, vector_size: usize, all: Frames<'_>) -> Result<(Architecture, Tables)> {
    let (features, feature_rows) = file.table("segrnn.features", ANY)?;
    let (units, unit_rows) = file.table("segrnn.units", ANY)?;
    let frames = frames(file.table("segrnn.frames", ANY)?, all)?;
    let elements = elements(file.table("segrnn.elements", ANY)?, all.catalog);

    let (layers, hidden) = bilstms(file, "segrnn", vector_size + features.columns)?;
    let spans = bilstm(file, "segrnn.spans", 2 * hidden)?;
    let span = linear(file, "segrnn.span", ANY, 2 * spans[0].recurrent.columns)?;
    let (d_s, target) = (span.weight.rows, 4 * hidden + units.columns);
    let longest_span = number_setting(file, "longest_span")?;
    if !(1..=MAX_SPAN).contains(&longest_span) {
        return Err(Error::Model(format!("its longest_span is {longest_span}, and must be from 1 to {MAX_SPAN}")));
    }

    let (needs, mut pipelined, mut pipelined_tables) = (needs(file)?, None, None);
    if needs != Needs::default() {
        let (features, feature_rows) = file.table("segrnn.syntax", d_s)?;
        let (steps, step_rows) = file.table("segrnn.steps", ANY)?;
        pipelined_tables = Some(PipelinedTables { needs, longest_span, features: feature_rows, steps: step_rows });
        let paths = bilstm(file, "segrnn.paths", steps.columns)?;
        let path = linear(file, "segrnn.path", d_s, 2 * paths[0].recurrent.columns)?;
        pipelined = Some(Pipelined { features, steps, paths, path });
    }
    let segrnn = SegRnn {
        target_layer: target_layer(file, layers.len())?,
        places: file.matrix("segrnn.places", PLACES, 8 * hidden)?,
        roles: element_nodes(all.catalog, all.has_no_frame)?,
        frame: ffn(file, "segrnn.frame", frames.columns, target)?,
        bounds: linear(file, "segrnn.bounds", 2 * d_s, 2 * hidden)?,
        role: ffn(file, "segrnn.role", 2 * d_s + 1, target + frames.columns + elements.columns)?,
        features: features.into(),
        layers,
        units,
        frames,
        elements,
        longest_span,
        spans,
        span,
        pipelined,
    };
    let tables = Tables::SegRnn { features: feature_rows, units: unit_rows, pipelined: pipelined_tables };
    Ok((Architecture::SegRnn(Box::new(segrnn)), tables))
}

/// The table in the order of the frames' ids.
fn frames((table, rows): (Matrix, Vocabulary), Frames { catalog, has_no_frame, .. }: Frames<'_>) -> Result<Matrix> {
    let mut data = Vec::with_capacity(table.data.len());
    for name in catalog.frames().map(|frame| catalog.name(frame)).chain(has_no_frame.then_some(NO_FRAME_ROW)) {
        let row = rows.find(NameId::of(name)).ok_or_else(|| fault("segrnn.frames.names", format!("lacks {name:?}")))?;
        data.extend_from_slice(table.row(row as usize));
    }
    Ok(Matrix { rows: data.len() / table.columns, columns: table.columns, data })
}

/// An element's vector is the sum of three rows: its own, its name's and its core type's.
fn elements((table, rows): (Matrix, Vocabulary), catalog: &Catalog) -> Matrix {
    let mut data = Vec::new();
    for frame in catalog.frames() {
        for (element, core_type) in catalog.elements_of(frame).map(|number| catalog.element(number)) {
            let kind = match core_type {
                CoreType::Core => "type Core",
                CoreType::CoreUnexpressed => "type Core-Unexpressed",
                CoreType::Peripheral => "type Peripheral",
                CoreType::ExtraThematic => "type Extra-Thematic",
            };
            let names = [name![catalog.name(frame), " ", element], NameId::of(element), NameId::of(kind)];
            let [a, b, c] = names.map(|name| table.row(rows.row(name) as usize));
            data.extend(a.iter().zip(b).zip(c).map(|((a, b), c)| a + b + c));
        }
    }
    Matrix { rows: data.len() / table.columns, columns: table.columns, data }
}
