//! Reads BERT from Hugging Face's files, and merges the model file's adapters into it.

use std::fs::File;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::Value;

use super::hub;
use super::layers::linear;
use super::tensors::{ANY, Tensors, fault};
use crate::network::bert::{Bert, Embeddings, Layer, Norm, Shape, Store, Weights};
use crate::network::{Linear, Matrix};
use crate::text::WordPiece;
use crate::{Error, ModelOptions, Result};

/// A layer's linears: our name for each, and Hugging Face's.
const LINEARS: [(&str, &str); 6] = [
    ("query", "attention.self.query"),
    ("key", "attention.self.key"),
    ("value", "attention.self.value"),
    ("attended", "attention.output.dense"),
    ("intermediate", "intermediate.dense"),
    ("output", "output.dense"),
];

const WEIGHTS: &str = "model.safetensors";
const PIECES: &str = "embeddings.word_embeddings.weight";
const POSITIONS: &str = "embeddings.position_embeddings.weight";

/// The outputs and inputs of each of [`LINEARS`].
fn sizes(Shape { width, inner, .. }: Shape) -> [(usize, usize); 6] {
    [(width, width), (width, width), (width, width), (width, width), (inner, width), (width, inner)]
}

/// BERT's open file, and the adapters that go with it.
#[derive(Debug)]
struct BertFile {
    file: File,
    modified: Option<SystemTime>,
    /// For each layer, one for each of [`LINEARS`].
    adapters: Vec<Vec<Option<Adapter>>>,
}

/// Reads the `bert.*` tensors of a `model` file, and opens the BERT that they go with.
pub fn read(model: &Tensors<'_>, options: &ModelOptions) -> Result<(Bert, WordPiece)> {
    let (mix, centre) = (model.vector("bert.mix", ANY)?, model.vector("bert.centre", ANY)?);
    let scale = model.vector("bert.scale", centre.len())?;
    let metadata = model.setting("bert").ok_or_else(|| Error::Model("its metadata has no \"bert\"".into()))?;
    let heads = heads(metadata, centre.len())?;

    let hub::Files { weights: file, vocabulary } = hub::open(metadata, options)?;
    let mut stored = BertFile { modified: modified(&file), file, adapters: Vec::new() };
    let shape = stored.with_tensors(|file, prefix| shape(file, prefix, centre.len(), heads, mix.len()))?;
    for depth in 0..mix.len() {
        let adapter = |((name, _), size)| Adapter::read(model, &format!("bert.adapters.{depth}.{name}"), size);
        stored.adapters.push(LINEARS.into_iter().zip(sizes(shape)).map(adapter).collect::<Result<_>>()?);
    }
    let wordpiece = WordPiece::new(&vocabulary, shape).map_err(|cause| unusable("vocab.txt", cause))?;
    Ok((Bert { shape, mix, centre, scale, weights: Arc::new(Weights::Stored(Box::new(stored))) }, wordpiece))
}

/// The number of attention heads, which the shapes do not give.
fn heads(metadata: &str, width: usize) -> Result<usize> {
    let fault = |problem: String| Error::Model(format!("its metadata \"bert\" {problem}"));
    let metadata: Value = serde_json::from_str(metadata).map_err(|error| fault(format!("is damaged: {error}")))?;
    let heads = metadata["heads"].as_u64().map(|heads| heads as usize).filter(|&heads| width.is_multiple_of(heads));
    heads.ok_or_else(|| fault(format!("has no number of \"heads\" that divides the width of {width}")))
}

fn unusable(file: &str, cause: impl std::fmt::Display) -> Error {
    Error::Model(format!("BERT's {file} is unusable: {cause}"))
}

fn modified(file: &File) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn shape(file: &Tensors<'_>, prefix: &str, width: usize, heads: usize, layers: usize) -> Result<Shape> {
    let rows = |name: &str| Ok::<_, Error>(file.shape(&format!("{prefix}{name}"), &[ANY, width])?[0]);
    let (pieces, positions) = (rows(PIECES)?, rows(POSITIONS)?);
    let inner = rows(&format!("encoder.layer.{}.intermediate.dense.weight", layers - 1))?;
    if positions < 3 {
        return Err(fault(POSITIONS, "has no room for a piece between [CLS] and [SEP]"));
    }
    Ok(Shape { pieces, positions, width, heads, inner })
}

impl BertFile {
    /// Calls `read` with the file's tensors and the prefix of their names. A map that lasts only so long keeps the
    /// pages that were read out of the resident memory.
    fn with_tensors<T>(&self, read: impl FnOnce(&Tensors<'_>, &str) -> Result<T>) -> Result<T> {
        if modified(&self.file) != self.modified {
            return Err(unusable(WEIGHTS, "it has changed since the model was opened"));
        }
        // SAFETY: the map is only read, and is gone when this call returns. As with any map, the file must not be
        // rewritten in place during the call; replacing it by a rename is safe.
        let bytes = unsafe { memmap2::Mmap::map(&self.file) }.map_err(|error| unusable(WEIGHTS, error))?;
        Tensors::new(&bytes)
            .and_then(|file| read(&file, if file.has(&format!("bert.{PIECES}")) { "bert." } else { "" }))
            .map_err(|error| unusable(WEIGHTS, error))
    }
}

impl Store for BertFile {
    fn embeddings(&self, shape: Shape) -> Result<Embeddings> {
        self.with_tensors(|file, prefix| {
            let table = |name: &str, rows: usize| file.matrix(&format!("{prefix}{name}"), rows, shape.width);
            let mut positions = table(POSITIONS, shape.positions)?;
            let types = table("embeddings.token_type_embeddings.weight", ANY)?;
            positions.data.iter_mut().zip(types.row(0).iter().cycle()).for_each(|(sum, term)| *sum += term);
            let norm = norm(file, &format!("{prefix}embeddings"), shape.width)?;
            Ok(Embeddings { pieces: table(PIECES, shape.pieces)?, positions, norm })
        })
    }

    fn layer(&self, shape: Shape, depth: usize) -> Result<Layer> {
        self.with_tensors(|file, prefix| {
            let layer = format!("{prefix}encoder.layer.{depth}");
            let [query, key, value, attended, intermediate, output] = std::array::from_fn(|which| {
                let (outputs, inputs) = sizes(shape)[which];
                let mut linear = linear(file, &format!("{layer}.{}", LINEARS[which].1), outputs, inputs)?;
                self.adapters[depth][which].iter().for_each(|adapter| adapter.merge_into(&mut linear));
                Ok::<_, Error>(linear)
            });
            Ok(Layer {
                query: query?,
                key: key?,
                value: value?,
                attended: attended?,
                attended_norm: norm(file, &format!("{layer}.attention.output"), shape.width)?,
                intermediate: intermediate?,
                output: output?,
                output_norm: norm(file, &format!("{layer}.output"), shape.width)?,
            })
        })
    }
}

/// Older files call the gain and the shift `gamma` and `beta`.
fn norm(file: &Tensors<'_>, module: &str, width: usize) -> Result<Norm> {
    let name = |part: &str| format!("{module}.LayerNorm.{part}");
    let (gain, shift) = if file.has(&name("gamma")) { ("gamma", "beta") } else { ("weight", "bias") };
    Ok(Norm { gain: file.vector(&name(gain), width)?, shift: file.vector(&name(shift), width)? })
}

/// A low-rank change of a weight (Hu et al., 2022).
#[derive(Debug)]
struct Adapter {
    /// Rank × inputs.
    down: Matrix,
    /// Outputs × rank.
    up: Matrix,
}

impl Adapter {
    fn read(model: &Tensors<'_>, name: &str, (outputs, inputs): (usize, usize)) -> Result<Option<Self>> {
        let (down, up) = (format!("{name}.down"), format!("{name}.up"));
        if !model.has(&down) && !model.has(&up) {
            return Ok(None);
        }
        let down = model.matrix(&down, ANY, inputs)?;
        Ok(Some(Self { up: model.matrix(&up, outputs, down.rows)?, down }))
    }

    /// `weight += up · down`.
    fn merge_into(&self, Linear { weight, .. }: &mut Linear) {
        for (output, weights) in weight.data.chunks_exact_mut(weight.columns).enumerate() {
            for (rank, factor) in self.up.row(output).iter().enumerate() {
                weights.iter_mut().zip(self.down.row(rank)).for_each(|(weight, down)| *weight += factor * down);
            }
        }
    }
}
