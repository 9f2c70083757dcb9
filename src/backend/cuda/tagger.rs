//! The front end's network on the device.

use half::f16;

use super::driver::{Launch, Ptr, Stream};
use super::kernels::{Epilogue, GemmParams, Kernels, TagParams};
use super::layers::{Buffers, Dense, Encoder, OnDevice, Widths, WordVectors, upload_rows};
use super::layout::Layout;
use super::pack::{self, padded};
use crate::Result;
use crate::network;

const NAME: &str = "the tagger";

pub struct Tagger {
    encoder: Encoder,
    hidden: Dense,
    /// From `u` to a token's query and key.
    pointers: Dense,
    tags: Ptr<f16>,
    tag_bias: Ptr<f32>,
    tag_count: usize,
    distance: Ptr<f32>,
    reach: usize,
}

impl Tagger {
    pub fn upload(stream: &mut Stream, words: WordVectors, tagger: &network::Tagger) -> Result<Self> {
        let encoder = Encoder::upload(stream, NAME, words, &tagger.features, &tagger.layers)?;
        let hidden = Dense::upload(stream, NAME, &encoder.states.pad_inputs(&tagger.hidden))?;
        let pointers = pack::stack(&[&tagger.query, &tagger.key], padded(tagger.key.weight.rows), hidden.outputs);
        let tag_count = tagger.tag.weight.rows;
        Ok(Self {
            encoder,
            hidden,
            pointers: Dense::upload(stream, NAME, &pointers)?,
            tags: upload_rows(stream, NAME, &pack::resize(&tagger.tag.weight, tag_count, hidden.outputs))?,
            tag_bias: stream.upload(&tagger.tag.bias)?,
            tag_count,
            distance: stream.upload(&tagger.distance)?,
            reach: tagger.distance.len() / 2,
        })
    }
}

impl OnDevice for Tagger {
    fn widths(&self) -> Widths {
        self.encoder
            .widths()
            .max(Widths { narrow: self.hidden.outputs.max(self.pointers.outputs), ..Widths::default() })
    }

    fn launches(&self, kernels: &Kernels, layout: &Layout, buffers: &Buffers) -> Vec<Launch> {
        let Buffers { input, narrow: [states, u, pointers], output, .. } = *buffers;
        let count = layout.token_count.on(input);
        let tag = TagParams {
            count,
            extents: layout.extents.on(input),
            u,
            tags: self.tags,
            tag_bias: self.tag_bias,
            pointers,
            distance: self.distance,
            out: output.cast(),
            width: self.hidden.outputs as u32,
            tag_count: self.tag_count as u32,
            key_width: self.pointers.outputs as u32 / 2,
            reach: self.reach as u32,
        };
        let mut launches = self.encoder.launches(kernels, layout, buffers, &[]);
        launches.extend([
            kernels.gemm(layout.size, GemmParams { epilogue: Epilogue::RELU, ..self.hidden.apply(count, states, u) }),
            kernels.gemm(layout.size, self.pointers.apply(count, u, pointers)),
            kernels.tag.launch(layout.size, tag),
        ]);
        launches
    }
}
