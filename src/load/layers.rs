//! Reads the layers that all networks are made of from a model file.

use super::tensors::{ANY, Tensors};
use crate::network::{BiLstm, Ffn, Linear, Lstm};
use crate::{Error, Result};

pub(super) fn number_setting(file: &Tensors<'_>, key: &str) -> Result<usize> {
    let number = file.setting(key).and_then(|text| text.parse().ok());
    number.ok_or_else(|| Error::Model(format!("its metadata has no whole number for {key:?}")))
}

pub(super) fn linear(file: &Tensors<'_>, name: &str, outputs: usize, inputs: usize) -> Result<Linear> {
    let weight = file.matrix(&format!("{name}.weight"), outputs, inputs)?;
    Ok(Linear { bias: file.vector(&format!("{name}.bias"), weight.rows)?, weight })
}

pub(super) fn ffn(file: &Tensors<'_>, name: &str, outputs: usize, inputs: usize) -> Result<Ffn> {
    let hidden = linear(file, &format!("{name}.hidden"), ANY, inputs)?;
    Ok(Ffn { output: linear(file, &format!("{name}.output"), outputs, hidden.weight.rows)?, hidden })
}

/// One BiLSTM layer, of any hidden size.
pub(super) fn bilstm(file: &Tensors<'_>, name: &str, inputs: usize) -> Result<BiLstm> {
    bilstm_of_size(file, name, file.shape(&format!("{name}.forward.recurrent"), &[ANY, ANY])?[1], inputs)
}

fn bilstm_of_size(file: &Tensors<'_>, name: &str, hidden: usize, inputs: usize) -> Result<BiLstm> {
    let lstm = |direction: &str| -> Result<Lstm> {
        Ok(Lstm {
            input: linear(file, &format!("{name}.{direction}.input"), 4 * hidden, inputs)?,
            recurrent: file.matrix(&format!("{name}.{direction}.recurrent"), 4 * hidden, hidden)?,
        })
    };
    Ok([lstm("forward")?, lstm("backward")?])
}

/// A network's BiLSTM layers, each of any hidden size.
pub(super) fn bilstms_of_any_size(file: &Tensors<'_>, network: &str, inputs: usize) -> Result<Vec<BiLstm>> {
    let mut layers = vec![bilstm(file, &format!("{network}.layers.0"), inputs)?];
    for depth in 1..number_setting(file, &format!("{network}_layers"))? {
        layers.push(bilstm(file, &format!("{network}.layers.{depth}"), 2 * layers[depth - 1][0].hidden())?);
    }
    Ok(layers)
}

/// A network's BiLSTM layers, and the hidden size that they must share.
pub(super) fn bilstms(file: &Tensors<'_>, network: &str, inputs: usize) -> Result<(Vec<BiLstm>, usize)> {
    let mut layers = vec![bilstm(file, &format!("{network}.layers.0"), inputs)?];
    let hidden = layers[0][0].recurrent.columns;
    for depth in 1..number_setting(file, &format!("{network}_layers"))? {
        layers.push(bilstm_of_size(file, &format!("{network}.layers.{depth}"), hidden, 2 * hidden)?);
    }
    Ok((layers, hidden))
}

pub(super) fn target_layer(file: &Tensors<'_>, layers: usize) -> Result<usize> {
    match number_setting(file, "target_layer")? {
        depth if depth < layers => Ok(depth),
        depth => Err(Error::Model(format!("its target_layer is {depth}, but it has {layers} layers"))),
    }
}
