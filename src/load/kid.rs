//! Reads KID's parameters and tables.

use super::layers::{bilstms_of_any_size, ffn, linear, target_layer};
use super::tensors::{ANY, Tensors, fault};
use super::{Frames, NO_FRAME_ROW, Tables, bert};
use crate::network::fkg::Fkg;
use crate::network::vocabulary::{NameId, Vocabulary, name};
use crate::network::{Architecture, Kid, PLACES};
use crate::{ModelOptions, Result};

pub(super) fn read(file: &Tensors<'_>, vector_size: usize, frames: Frames<'_>) -> Result<(Architecture, Tables)> {
    let (kid, features) = parameters(file, vector_size, frames)?;
    Ok((Architecture::Kid(Box::new(kid)), Tables::Kid { features, wordpiece: None }))
}

/// Without `options`, which say where BERT is, the rest is only checked.
pub(super) fn read_with_bert(
    file: &Tensors<'_>,
    vector_size: usize,
    frames: Frames<'_>,
    options: Option<&ModelOptions>,
) -> Result<Option<(Architecture, Tables)>> {
    let (mut kid, features) = parameters(file, vector_size, frames)?;
    let width = file.shape("bert.centre", &[ANY])?[0];
    for (depth, [forward, _]) in kid.layers[..=kid.target_layer].iter().enumerate() {
        kid.context.push(linear(file, &format!("kid.context.{depth}"), forward.input.weight.columns, width)?);
    }
    // BERT comes last, so that a bad file costs no download.
    let Some(options) = options else { return Ok(None) };
    let (bert, wordpiece) = bert::read(file, options)?;
    kid.bert = Some(bert);
    Ok(Some((Architecture::Kid(Box::new(kid)), Tables::Kid { features, wordpiece: Some(wordpiece) })))
}

fn parameters(file: &Tensors<'_>, vector_size: usize, frames: Frames<'_>) -> Result<(Kid, Vocabulary)> {
    let (features, feature_rows) = file.table("kid.features", ANY)?;
    let layers = bilstms_of_any_size(file, "kid", vector_size + features.columns)?;
    let target_layer = target_layer(file, layers.len())?;
    let (nodes, node_rows) = file.table("kid.nodes", ANY)?;
    let (d_h, d_n) = (2 * layers[layers.len() - 1][0].hidden(), nodes.columns);
    let rgcn = |relation: &str| file.matrix(&format!("kid.rgcn.{relation}"), d_n, d_n);
    let kid = Kid {
        places: file.matrix("kid.places", PLACES, 8 * layers[target_layer][0].hidden())?,
        gcn: linear(file, "kid.gcn", d_h, d_h)?,
        span: ffn(file, "kid.span", d_n, 2 * d_h)?,
        frame: ffn(file, "kid.frame", d_n, d_n)?,
        fsg: linear(file, "kid.fsg", d_n, 2 * d_n)?,
        start: ffn(file, "kid.start", d_h, d_n)?,
        end: ffn(file, "kid.end", d_h, d_n + d_h)?,
        role: ffn(file, "kid.role", d_n, 2 * d_n)?,
        rgcn_self: rgcn("self")?,
        rgcn: [rgcn("frame_element")?, rgcn("frame_frame")?, rgcn("inter_frame")?, rgcn("intra_frame")?],
        fkg: Fkg::new(frames.catalog, frames.own, frames.has_no_frame, node_inputs(frames, &node_rows)?)?,
        bert: None,
        context: Vec::new(),
        features: features.into(),
        layers,
        target_layer,
        nodes: nodes.into(),
    };
    Ok((kid, feature_rows))
}

/// See [`Fkg::inputs`].
fn node_inputs(Frames { catalog, has_no_frame, .. }: Frames<'_>, rows: &Vocabulary) -> Result<Vec<u32>> {
    let row =
        |name: &str| rows.find(NameId::of(name)).ok_or_else(|| fault("kid.nodes.names", format!("lacks {name:?}")));
    let (new_frame, new_element) = (row("new frame")?, row("new element")?);

    let mut inputs = Vec::new();
    inputs.extend(catalog.frames().map(|frame| rows.find(name!["frame ", catalog.name(frame)]).unwrap_or(new_frame)));
    inputs.extend(has_no_frame.then(|| row(NO_FRAME_ROW)).transpose()?);
    let elements =
        catalog.frames().flat_map(|frame| catalog.elements_of(frame)).map(|number| catalog.element(number).0);
    inputs.extend(elements.map(|element| rows.find(name!["element ", element]).unwrap_or(new_element)));
    inputs.push(row("dummy")?);
    Ok(inputs)
}
