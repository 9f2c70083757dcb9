//! BERT on the device. It runs over the word pieces, once a sentence, and leaves a context for each token.

use bytemuck::Zeroable;

use super::driver::{Launch, Ptr, Stream};
use super::kernels::{
    AttentionParams, EmbedPiecesParams, Epilogue, GemmParams, HEAD, Kernels, LayerNormParams, MAX_NORM_WIDTH,
    PoolParams,
};
use super::layers::{Buffers, Dense, Widths, check_size, upload_padded, upload_rows};
use super::layout::{Layout, ROWS_PER_PIECE};
use super::pack::{pad_runs, padded, resize};
use crate::Result;
use crate::network::bert::{self, EPSILON, Norm, Shape};
use crate::network::{Linear, Matrix};

const NAME: &str = "BERT";
/// With these, an index into the longest sentence's activations fits 32 bits.
const MAX_HEADS: usize = 64;
const MAX_INNER: usize = 16_384;

/// The parameter structs hold all that does not depend on the batch.
pub struct Bert {
    shape: Shape,
    embed: EmbedPiecesParams,
    embed_norm: LayerNormParams,
    layers: Vec<Layer>,
    pool: PoolParams,
}

struct Layer {
    /// The queries, keys and values in one product.
    qkv: Dense,
    attended: Dense,
    attended_norm: LayerNormParams,
    intermediate: Dense,
    output: Dense,
    output_norm: LayerNormParams,
}

impl Bert {
    /// Reads and uploads one layer at a time.
    pub fn upload(stream: &mut Stream, bert: &bert::Bert) -> Result<Self> {
        let shape = bert.shape;
        check_size("the width of BERT", shape.width, MAX_NORM_WIDTH)?;
        check_size("the number of BERT's heads", shape.heads, MAX_HEADS)?;
        check_size("the size of a head of BERT", shape.width / shape.heads, HEAD)?;
        check_size("the intermediate size of BERT", shape.inner, MAX_INNER)?;
        let width = padded(shape.width);

        let (embed, embed_norm) = {
            let tables = bert.embeddings()?;
            let embed = EmbedPiecesParams {
                words: upload_rows(stream, NAME, &resize(&tables.pieces, shape.pieces, width))?,
                positions: stream.upload(&resize(&tables.positions, shape.positions, width).data)?,
                width: width as u32,
                ..Zeroable::zeroed()
            };
            (embed, upload_norm(stream, &tables.norm, 0.0)?)
        };
        let layer = |(depth, &share)| Layer::upload(stream, &*bert.layer(depth)?, shape, share);
        let layers = bert.mix.iter().enumerate().map(layer).collect::<Result<_>>()?;
        let (centre, scale) = (upload_padded(stream, &bert.centre)?, upload_padded(stream, &bert.scale)?);
        let pool = PoolParams { centre, scale, width: width as u32, ..Zeroable::zeroed() };
        Ok(Self { shape, embed, embed_norm, layers, pool })
    }

    pub fn widths(&self) -> Widths {
        let (width, heads) = (padded(self.shape.width), self.shape.heads * HEAD);
        Widths {
            narrow: width.max(heads) / ROWS_PER_PIECE,
            wide: padded(self.shape.inner).max(3 * heads) / ROWS_PER_PIECE,
            own_bytes: 2 * width * size_of::<f32>() / ROWS_PER_PIECE,
        }
    }

    /// The launches that leave each token's context in the second narrow buffer.
    pub fn launches(&self, kernels: &Kernels, layout: &Layout, buffers: &Buffers) -> Vec<Launch> {
        let Buffers { input, narrow: [x, contexts, attended], wide, own, .. } = *buffers;
        let (count, room) = (layout.piece_count.on(input), layout.piece_room());
        let residual: Ptr<f32> = own.cast();
        let mixed = residual.offset(room * padded(self.shape.width));

        let norm = |norm| kernels.layer_norm.launch(room, LayerNormParams { count, residual, out: x, mixed, ..norm });
        let gemm = |dense: Dense, input, out, epilogue| {
            kernels.gemm(room, GemmParams { epilogue, ..dense.apply(count, input, out) })
        };
        let attention = AttentionParams {
            count: layout.query_count.on(input),
            queries: layout.queries.on(input),
            qkv: wide,
            out: attended,
            heads: self.shape.heads as u32,
            unused: 0,
        };

        let embed = EmbedPiecesParams { count, pieces: layout.pieces.on(input), residual, mixed, ..self.embed };
        let mut launches = vec![kernels.embed_pieces.launch(room, embed), norm(self.embed_norm)];
        for layer in &self.layers {
            launches.extend([
                gemm(layer.qkv, x, wide, Epilogue::PLAIN),
                kernels.attention(layout.query_room(), attention),
                gemm(layer.attended, attended, residual.cast(), Epilogue::ADD_F32),
                norm(layer.attended_norm),
                gemm(layer.intermediate, x, wide, Epilogue::GELU),
                gemm(layer.output, wide, residual.cast(), Epilogue::ADD_F32),
                norm(layer.output_norm),
            ]);
        }
        let (count, pieces) = (layout.token_count.on(input), layout.token_pieces.on(input));
        launches.push(kernels.pool.launch(room, PoolParams { count, pieces, mixed, out: contexts, ..self.pool }));
        launches
    }
}

impl Layer {
    /// `share` is the layer's in the mix. Each head is padded to the kernel's size.
    fn upload(stream: &mut Stream, layer: &bert::Layer, shape: Shape, share: f32) -> Result<Self> {
        let (width, size, heads) = (shape.width, shape.width / shape.heads, shape.heads * HEAD);
        let mut qkv = Linear { weight: Matrix { rows: 3 * heads, columns: width, data: Vec::new() }, bias: Vec::new() };
        for (part, factor) in [(&layer.query, (size as f32).sqrt().recip()), (&layer.key, 1.0), (&layer.value, 1.0)] {
            let scaled = |numbers: Vec<f32>| numbers.into_iter().map(move |number| number * factor);
            qkv.weight.data.extend(scaled(pad_runs(&part.weight.data, size * width, HEAD * width)));
            qkv.bias.extend(scaled(pad_runs(&part.bias, size, HEAD)));
        }
        let weight = Matrix { rows: width, columns: heads, data: pad_runs(&layer.attended.weight.data, size, HEAD) };
        Ok(Self {
            qkv: Dense::upload(stream, NAME, &qkv)?,
            attended: Dense::upload(stream, NAME, &Linear { weight, bias: layer.attended.bias.clone() })?,
            attended_norm: upload_norm(stream, &layer.attended_norm, 0.0)?,
            intermediate: Dense::upload(stream, NAME, &layer.intermediate)?,
            output: Dense::upload(stream, NAME, &layer.output)?,
            output_norm: upload_norm(stream, &layer.output_norm, share)?,
        })
    }
}

fn upload_norm(stream: &mut Stream, norm: &Norm, share: f32) -> Result<LayerNormParams> {
    Ok(LayerNormParams {
        gain: upload_padded(stream, &norm.gain)?,
        shift: upload_padded(stream, &norm.shift)?,
        share,
        epsilon: EPSILON,
        width: padded(norm.gain.len()) as u32,
        columns: norm.gain.len() as u32,
        ..Zeroable::zeroed()
    })
}
