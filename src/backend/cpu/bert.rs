//! BERT: a context for each token.
//!
//! Whole windows go through all layers in groups, so the buffers have a fixed size however many pieces a batch has.

use std::ops::Range;

use super::kernels::{Arithmetic, Attention, Dense, Norm, Quantised, Rows, add_scaled, gelu, padded};
use super::simd::Isa;
use crate::Result;
use crate::backend::{MAX_TOKEN_PIECES, Pieces, StopCheck};
use crate::network::bert::{self, Shape};
use crate::network::{Linear, Matrix};

/// A group takes whole windows up to this many pieces: enough to hide the wait for the weights, which fit no cache.
const GROUP_PIECES: usize = 256;

/// What BERT needs only while it runs. Each matrix has a row for each piece of a group.
#[derive(Default)]
pub struct Buffers {
    /// A layer's input, and then its output.
    states: Rows,
    /// The queries, keys and values, and later the FFN's hidden layer.
    wide: Rows,
    attended: Rows,
    /// What is about to be added to `states`.
    terms: Rows,
    attention: Attention,
    quantised: Quantised,
}

/// BERT, packed.
pub struct Bert {
    isa: Isa,
    shape: Shape,
    pieces: Matrix,
    positions: Rows,
    norm: Norm,
    layers: Vec<Layer>,
    mix: Vec<f32>,
    centre: Vec<f32>,
    scale: Vec<f32>,
}

struct Layer {
    /// Queries, keys and values, in one product.
    projections: Dense,
    attended: Dense,
    attended_norm: Norm,
    intermediate: Dense,
    output: Dense,
    output_norm: Norm,
}

impl Layer {
    fn new(arithmetic: Arithmetic, Shape { width, heads, inner, .. }: Shape, layer: &bert::Layer) -> Self {
        let dense =
            |linear: &Linear, inputs: &[usize], outputs| Dense::rotated(arithmetic, &[linear], inputs, &[outputs]);
        let heads = vec![width / heads; heads];
        Self {
            projections: Dense::rotated(
                arithmetic,
                &[&layer.query, &layer.key, &layer.value],
                &[width],
                &heads.repeat(3),
            ),
            attended: dense(&layer.attended, &heads, width),
            attended_norm: Norm::new(arithmetic.isa, &layer.attended_norm),
            intermediate: dense(&layer.intermediate, &[width], inner),
            output: dense(&layer.output, &[inner], width),
            output_norm: Norm::new(arithmetic.isa, &layer.output_norm),
        }
    }
}

impl Bert {
    /// Reads and packs one layer after another.
    pub fn new(arithmetic: Arithmetic, bert: &bert::Bert) -> Result<Self> {
        let (isa, shape) = (arithmetic.isa, bert.shape);
        let bert::Embeddings { pieces, positions, norm } = bert.embeddings()?.into_owned();
        let layers = (0..bert.mix.len()).map(|depth| Ok(Layer::new(arithmetic, shape, &*bert.layer(depth)?)));
        Ok(Self {
            isa,
            shape,
            pieces,
            positions: Rows::padded(&positions.data, &[shape.width]),
            norm: Norm::new(isa, &norm),
            layers: layers.collect::<Result<_>>()?,
            mix: bert.mix.clone(),
            centre: bert.centre.clone(),
            scale: bert.scale.clone(),
        })
    }

    /// The unpadded size of a context.
    pub fn width(&self) -> usize {
        self.shape.width
    }

    /// Replaces `contexts` with a row for each token. The first `kept` tokens are a sentence that it ends with already.
    pub fn apply(
        &self,
        pieces: &Pieces,
        kept: usize,
        contexts: &mut Rows,
        buffers: &mut Buffers,
        check: StopCheck<'_>,
    ) -> Result<()> {
        let (tokens, width) = (pieces.tokens.len(), padded(self.shape.width));
        let old = contexts.all_mut();
        old.copy_within(old.len() - kept * width.., 0);
        contexts.reshape(tokens, width);
        contexts.slice_mut(kept..tokens).fill(0.0);

        let mut windows = pieces.windows_of(kept..tokens);
        while !windows.is_empty() {
            let limit = pieces.of_window(windows.start).start + GROUP_PIECES;
            let fitting = windows.clone().take_while(|&window| pieces.of_window(window).end <= limit).count();
            let end = windows.start + fitting.max(1);
            self.run(pieces, windows.start..end, contexts, buffers, check)?;
            windows.start = end;
        }
        for token in kept..tokens {
            let affine = self.centre.iter().zip(&self.scale);
            contexts[token].iter_mut().zip(affine).for_each(|(x, (centre, scale))| *x = (*x - centre) * scale);
        }
        Ok(())
    }

    /// Adds each layer's share to the contexts of the tokens of one group of `windows`.
    fn run(
        &self,
        pieces: &Pieces,
        windows: Range<usize>,
        contexts: &mut Rows,
        buffers: &mut Buffers,
        check: StopCheck<'_>,
    ) -> Result<()> {
        let Buffers { states, wide, attended, terms, attention, quantised } = buffers;
        let Shape { width, heads, .. } = self.shape;
        let (first, last) = (pieces.of_window(windows.start).start, windows.end - 1);
        let rows = |ids: Range<usize>| ids.start - first..ids.end - first;
        let count = rows(pieces.of_window(last)).end;

        states.reshape(count, padded(width));
        states.all_mut().fill(0.0);
        for (position, row) in windows.clone().flat_map(|window| rows(pieces.of_window(window)).enumerate()) {
            states[row][..width].copy_from_slice(self.pieces.row(pieces.ids[first + row] as usize));
            self.norm.apply(&mut states[row], &self.positions[position]);
        }

        for (layer, share) in self.layers.iter().zip(&self.mix) {
            check()?;
            layer.projections.apply(states, wide, quantised);
            attended.reshape(count, layer.attended.inputs());
            for window in windows.clone() {
                attention.apply(self.isa, width / heads, wide, rows(pieces.of_window(window)), attended);
            }
            layer.attended.apply(attended, terms, quantised);
            (0..count).for_each(|row| layer.attended_norm.apply(&mut states[row], &terms[row]));

            layer.intermediate.apply(states, wide, quantised);
            gelu(self.isa, wide.all_mut());
            layer.output.apply(wide, terms, quantised);
            (0..count).for_each(|row| layer.output_norm.apply(&mut states[row], &terms[row]));

            for token in pieces.tokens_in(windows.start).start..pieces.tokens_in(last).end {
                let own = rows(pieces.of_token(token));
                own.clone()
                    .for_each(|row| add_scaled(self.isa, &mut contexts[token], share / own.len() as f32, &states[row]));
            }
        }
        Ok(())
    }

    /// Grows the buffers to what so many tokens need, however many pieces each has.
    pub fn reserve(&self, tokens: usize, buffers: &mut Buffers) {
        let Buffers { states, wide, attended, terms, attention, quantised } = buffers;
        let Shape { width, heads, positions, .. } = self.shape;
        let rows = positions.max(GROUP_PIECES).min(tokens * (MAX_TOKEN_PIECES + 2));
        let layer = &self.layers[0];
        layer.projections.reserve(rows, states, wide, quantised);
        layer.attended.reserve(rows, attended, terms, quantised);
        layer.output.reserve(rows, wide, terms, quantised);
        attention.reshape(width / heads, positions);
    }
}
