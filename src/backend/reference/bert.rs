//! BERT (Devlin et al., 2019): a transformer over word pieces, which gives each token a context.

use std::f32::consts::FRAC_1_SQRT_2;

use super::layers::{Vector, add, add_scaled, dot, linear, softmax};
use crate::Result;
use crate::backend::{Pieces, StopCheck};
use crate::network::bert::{Bert, EPSILON, Layer, Norm};

/// Each token's context. All windows go through a layer before the next is read, so that only one is in memory.
pub fn contexts(bert: &Bert, pieces: &Pieces) -> Result<Vec<Vector>> {
    contexts_until(bert, pieces, &|| Ok(()))
}

/// The same, with a `check` before each piece of each layer.
pub(super) fn contexts_until(bert: &Bert, pieces: &Pieces, check: StopCheck<'_>) -> Result<Vec<Vector>> {
    let zeros = vec![0.0; bert.shape.width];
    let mut windows = embed(bert, pieces)?;
    let mut mixed = vec![zeros.clone(); pieces.ids.len()];
    for (depth, &share) in bert.mix.iter().enumerate() {
        let layer = bert.layer(depth)?;
        windows = windows.iter().map(|x| transform(&layer, bert.shape.heads, x, check)).collect::<Result<_>>()?;
        mixed = mixed.into_iter().zip(windows.iter().flatten()).map(|(sum, x)| add_scaled(sum, share, x)).collect();
    }
    let context = |token: usize| {
        let own = &mixed[pieces.of_token(token)];
        let mean = own.iter().fold(zeros.clone(), |mean, x| add_scaled(mean, 1.0 / own.len() as f32, x));
        mean.iter().zip(&bert.centre).zip(&bert.scale).map(|((x, centre), scale)| (x - centre) * scale).collect()
    };
    Ok((0..pieces.tokens.len()).map(context).collect())
}

/// For each window, a vector for each piece.
fn embed(bert: &Bert, pieces: &Pieces) -> Result<Vec<Vec<Vector>>> {
    let tables = bert.embeddings()?;
    let piece = |(position, &id): (usize, &u32)| {
        norm(&tables.norm, &add(tables.pieces.row(id as usize).into(), tables.positions.row(position)))
    };
    let window = |window: usize| pieces.ids[pieces.of_window(window)].iter().enumerate().map(piece).collect();
    Ok((0..pieces.windows.len()).map(window).collect())
}

/// One layer over one window.
fn transform(layer: &Layer, heads: usize, inputs: &[Vector], check: StopCheck<'_>) -> Result<Vec<Vector>> {
    let keys: Vec<_> = inputs.iter().map(|x| linear(&layer.key, x)).collect();
    let values: Vec<_> = inputs.iter().map(|x| linear(&layer.value, x)).collect();
    let piece = |x: &Vector| {
        check()?;
        let attended = attend(&linear(&layer.query, x), &keys, &values, heads);
        let x = norm(&layer.attended_norm, &add(linear(&layer.attended, &attended), x));
        let inner = gelu(linear(&layer.intermediate, &x));
        Ok(norm(&layer.output_norm, &add(linear(&layer.output, &inner), &x)))
    };
    inputs.iter().map(piece).collect()
}

/// Scaled dot-product attention for one query, with the heads' results joined.
fn attend(query: &[f32], keys: &[Vector], values: &[Vector], heads: usize) -> Vector {
    let size = query.len() / heads;
    let head = |(head, query): (usize, &[f32])| {
        let own = head * size..(head + 1) * size;
        let scores: Vec<_> = keys.iter().map(|key| dot(query, &key[own.clone()]) / (size as f32).sqrt()).collect();
        let shares = softmax(&scores).into_iter().zip(values);
        shares.fold(vec![0.0; size], |sum, (share, value)| add_scaled(sum, share, &value[own.clone()]))
    };
    query.chunks(size).enumerate().flat_map(head).collect()
}

fn norm(Norm { gain, shift }: &Norm, x: &[f32]) -> Vector {
    let mean = x.iter().sum::<f32>() / x.len() as f32;
    let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / x.len() as f32;
    let deviation = (variance + EPSILON).sqrt();
    x.iter().zip(gain).zip(shift).map(|((x, gain), shift)| gain * (x - mean) / deviation + shift).collect()
}

fn gelu(x: Vector) -> Vector {
    x.into_iter().map(|x| 0.5 * x * (1.0 + libm::erff(x * FRAC_1_SQRT_2))).collect()
}
