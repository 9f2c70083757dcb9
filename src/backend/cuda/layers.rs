//! The layers that several networks have, on the device: their weights, and the launches that run them.

use bytemuck::Zeroable;
use half::f16;

use super::driver::{Launch, Ptr, Stream};
use super::kernels::{EmbedParams, Epilogue, GemmParams, Kernels, Layer, LstmParams, MAX_WIDTH, PANEL};
use super::layout::Layout;
use super::pack::{self, Joined, padded};
use crate::network::{BiLstm, Linear, Matrix, Stack, Vectors};
use crate::{Error, Result};

/// Refuses a size that the kernels have no room for.
pub fn check_size(what: &str, size: usize, most: usize) -> Result<()> {
    if size <= most {
        return Ok(());
    }
    Err(Error::DeviceUnavailable(format!(
        "CUDA cannot run this model: {what} is {size}, and the kernels take at most {most}"
    )))
}

/// Uploads a vector, with zeros up to whole panels.
pub fn upload_padded(stream: &mut Stream, numbers: &[f32]) -> Result<Ptr<f32>> {
    stream.upload(&pack::pad_runs(numbers, numbers.len(), padded(numbers.len())))
}

/// Uploads a matrix row by row, as f16.
pub fn upload_rows(stream: &mut Stream, name: &str, matrix: &Matrix) -> Result<Ptr<f16>> {
    stream.upload(&pack::halves(name, &matrix.data)?)
}

/// Uploads a padded matrix as panels.
pub fn upload_panels(stream: &mut Stream, name: &str, matrix: &Matrix) -> Result<Ptr<f16>> {
    stream.upload(&pack::halves(name, &pack::panels(matrix))?)
}

/// A linear layer on the device.
#[derive(Debug, Clone, Copy)]
pub struct Dense {
    /// Its weights and biases.
    pub layer: Layer,
    /// Its padded number of outputs.
    pub outputs: usize,
    /// Its padded number of inputs.
    pub inputs: usize,
}

impl Dense {
    /// Uploads a layer, with zeros up to whole panels.
    pub fn upload(stream: &mut Stream, name: &str, linear: &Linear) -> Result<Self> {
        let (outputs, inputs) = (padded(linear.weight.rows), padded(linear.weight.columns));
        let linear = pack::pad(linear, outputs, inputs);
        let layer = Layer { weights: upload_panels(stream, name, &linear.weight)?, bias: stream.upload(&linear.bias)? };
        Ok(Self { layer, outputs, inputs })
    }

    /// The GEMM that applies it to `rows` rows without gaps, and with no epilogue.
    pub fn apply(&self, rows: Ptr<u32>, input: Ptr<f16>, out: Ptr<f16>) -> GemmParams {
        GemmParams {
            rows,
            input,
            layer: self.layer,
            out,
            in_stride: self.inputs as u32,
            out_stride: self.outputs as u32,
            bands: (self.outputs / PANEL) as u32,
            chunks: (self.inputs / PANEL) as u32,
            epilogue: Epilogue::PLAIN,
            unused: 0,
        }
    }
}

/// The device memory of a batch on its way through a network.
#[derive(Debug, Clone, Copy)]
pub struct Buffers {
    /// The block that a [`Layout`] describes.
    pub input: Ptr<u8>,
    /// Three of a vector for each row, such as `α`, the GCN's messages and `h`.
    pub narrow: [Ptr<f16>; 3],
    /// The gates of each row, and later the decoder's table of tokens.
    pub wide: Ptr<f16>,
    /// What only BERT or only the SegRNN needs, divided up as it likes.
    pub own: Ptr<u8>,
    /// The answers. This is pinned memory of the host's.
    pub output: Ptr<u8>,
}

/// How much room a row has in the [`Buffers`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Widths {
    /// The numbers in each of the narrow ones.
    pub narrow: usize,
    /// The numbers in the wide one.
    pub wide: usize,
    /// The bytes in [`Buffers::own`].
    pub own_bytes: usize,
}

impl Widths {
    /// The bytes of a row in all buffers.
    pub fn bytes(self) -> usize {
        (3 * self.narrow + self.wide) * size_of::<f16>() + self.own_bytes
    }

    /// Room for both.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self {
            narrow: self.narrow.max(other.narrow),
            wide: self.wide.max(other.wide),
            own_bytes: self.own_bytes.max(other.own_bytes),
        }
    }
}

/// A network whose weights are on the device.
pub trait OnDevice: Send + Sync {
    /// The room that a row needs.
    fn widths(&self) -> Widths;

    /// The launches that lead from a block to its answers.
    fn launches(&self, kernels: &Kernels, layout: &Layout, buffers: &Buffers) -> Vec<Launch>;
}

/// The word vectors on the device, still as int8.
#[derive(Debug, Clone, Copy)]
pub struct WordVectors {
    vectors: Ptr<i8>,
    scales: Ptr<f32>,
    size: usize,
}

impl WordVectors {
    /// Uploads them, padded.
    pub fn upload(stream: &mut Stream, words: &Vectors) -> Result<Self> {
        let mut data = vec![0; words.scales.len() * padded(words.size)];
        for (to, from) in data.chunks_mut(padded(words.size)).zip(words.data.chunks(words.size)) {
            to[..words.size].copy_from_slice(from);
        }
        Ok(Self { vectors: stream.upload(&data)?, scales: stream.upload(&words.scales)?, size: words.size })
    }
}

/// One BiLSTM layer. Each has its own hidden size.
struct EncoderLayer {
    input: Joined,
    hidden: usize,
    /// From its input to its gates.
    product: Dense,
    recurrent: Ptr<f16>,
}

/// Equation 2: an embedding and a stack of BiLSTM layers.
pub struct Encoder {
    words: WordVectors,
    features: Ptr<f16>,
    embedding: Joined,
    layers: Vec<EncoderLayer>,
    /// The layer where the target enters, if it does, and what each place adds to its gates.
    target: Option<(usize, Ptr<f16>)>,
    /// With BERT, what adds a token's context to the input of each of the first layers.
    contexts: Vec<Dense>,
    /// What it makes for each row.
    pub states: Joined,
}

impl Encoder {
    /// Uploads the encoder of the network called `name`, which reads no target.
    pub fn upload(
        stream: &mut Stream,
        name: &str,
        words: WordVectors,
        features: &Matrix,
        layers: &[BiLstm],
    ) -> Result<Self> {
        for [forward, _] in layers {
            check_size(&format!("the hidden size of {name}'s LSTM"), forward.recurrent.columns, MAX_WIDTH)?;
        }
        let (name, embedding) = (&format!("{name}'s encoder"), Joined(words.size, features.columns));
        let features = upload_rows(stream, name, &pack::resize(features, features.rows, padded(features.columns)))?;

        let mut states = embedding;
        let upload_layer = |layer: &BiLstm| {
            let hidden = layer[0].recurrent.columns;
            let input = std::mem::replace(&mut states, Joined(hidden, hidden));
            let (product, recurrent) = pack::bilstm(layer, input);
            let (product, recurrent) =
                (Dense::upload(stream, name, &product)?, upload_panels(stream, name, &recurrent)?);
            Ok(EncoderLayer { input, hidden, product, recurrent })
        };
        let layers = layers.iter().map(upload_layer).collect::<Result<_>>()?;
        Ok(Self { words, features, embedding, layers, target: None, contexts: Vec::new(), states })
    }

    /// Uploads one that reads a target, and perhaps each token's context, which it finds in the second narrow buffer.
    pub fn of_stack(stream: &mut Stream, name: &str, words: WordVectors, stack: Stack<'_>) -> Result<Self> {
        let plain = Self::upload(stream, name, words, stack.features, stack.layers)?;
        let (hidden, name) = (plain.layers[stack.target_layer].hidden, &format!("{name}'s encoder"));
        let shift = |direction, gate, place| stack.places.row(place)[direction * 4 * hidden + gate];
        let shifts = upload_rows(stream, name, &pack::transpose(&pack::by_gate(hidden, stack.places.rows, shift)))?;
        let upload_context =
            |(context, layer): (_, &EncoderLayer)| Dense::upload(stream, name, &layer.input.pad_outputs(context));
        let contexts = stack.context.iter().zip(&plain.layers).map(upload_context).collect::<Result<_>>()?;
        Ok(Self { target: Some((stack.target_layer, shifts)), contexts, ..plain })
    }

    /// The room that it needs.
    pub fn widths(&self) -> Widths {
        let states = self.layers.iter().fold(0, |widest, layer| widest.max(2 * padded(layer.hidden)));
        Widths { narrow: self.embedding.width().max(states), wide: 4 * states, own_bytes: 0 }
    }

    /// The launches that leave the last layer's states in the first narrow buffer. Those of `on_first` run while the
    /// first layer's are there, and may use the wide one.
    pub fn launches(&self, kernels: &Kernels, layout: &Layout, buffers: &Buffers, on_first: &[Launch]) -> Vec<Launch> {
        let Buffers { input, narrow: [vectors, contexts, _], wide: gates, .. } = *buffers;
        let embed = EmbedParams {
            count: layout.token_count.on(input),
            tokens: layout.tokens.on(input),
            vectors: self.words.vectors,
            scales: self.words.scales,
            features: self.features,
            out: vectors,
            vector_width: padded(self.embedding.0) as u32,
            feature_width: padded(self.embedding.1) as u32,
        };
        let mut launches = Vec::new();

        // There is a row for each token until the target has entered, and then one for each token of each target.
        let (mut rows, mut count, mut sequences) = (layout.token_count, layout.sentence_count, layout.sentences);
        for (depth, layer) in self.layers.iter().enumerate() {
            let product = layer.product.apply(rows.on(input), vectors, gates);
            match self.contexts.get(depth) {
                Some(context) => {
                    launches.extend((depth == 0).then(|| kernels.embed.launch(layout.size, embed)));
                    // Each token has a piece, so there are no more of them than of those.
                    let params = context.apply(rows.on(input), contexts, vectors);
                    launches.push(kernels.gemm(layout.piece_room(), GemmParams { epilogue: Epilogue::ADD, ..params }));
                    launches.push(kernels.gemm(layout.size, product));
                }
                None if depth == 0 => launches.extend(kernels.embed_and_gemm(layout.size, embed, product)),
                None => launches.push(kernels.gemm(layout.size, product)),
            }
            let mut params = LstmParams { gates, weights: layer.recurrent, out: vectors, ..Zeroable::zeroed() };
            if let Some((_, shifts)) = self.target.filter(|target| target.0 == depth) {
                (rows, count, sequences) = (layout.row_count, layout.target_count, layout.sequences);
                (params.places, params.shifts) = (layout.places.on(input), shifts);
            }
            (params.count, params.sequences) = (count.on(input), sequences.on(input));
            params.hidden = padded(layer.hidden) as u32;
            launches.push(kernels.lstm(layout.sequence_room(), params));
            if depth == 0 {
                launches.extend_from_slice(on_first);
            }
        }
        launches
    }
}
