//! BERT's parameters (Devlin et al., 2019), and how its layers are mixed into a context for each token.
//!
//! In f32 the layers are several times as large as all else. So they stay in their file, and a back end asks for one
//! at a time, packs it and drops it.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Linear, Matrix};
use crate::Result;

/// What layer norm adds to the variance.
pub const EPSILON: f32 = 1e-12;

/// Layer norm: `gain · (x - mean) / √(variance + EPSILON) + shift`.
#[derive(Debug, Clone)]
pub struct Norm {
    /// One factor for each number.
    pub gain: Vec<f32>,
    /// One term for each number.
    pub shift: Vec<f32>,
}

/// The first layer's input: `norm(pieces[id] + positions[place in the window])`.
#[derive(Debug, Clone)]
pub struct Embeddings {
    /// A row for each piece of the vocabulary.
    pub pieces: Matrix,
    /// A row for each position, with the embedding of token type 0 added to it.
    pub positions: Matrix,
    /// Applied to their sum.
    pub norm: Norm,
}

/// One layer of the transformer, with its adapters merged.
#[derive(Debug, Clone)]
pub struct Layer {
    /// `width × width`; each head has an equal share of the outputs, in order.
    pub query: Linear,
    /// Like `query`.
    pub key: Linear,
    /// Like `query`.
    pub value: Linear,
    /// `width × width`, over what the heads attended to, joined.
    pub attended: Linear,
    /// Applied to the sum of the layer's input and `attended`.
    pub attended_norm: Norm,
    /// `inner × width`, followed by the exact GELU.
    pub intermediate: Linear,
    /// `width × inner`.
    pub output: Linear,
    /// Applied to the sum of `attended_norm` and `output`.
    pub output_norm: Norm,
}

/// The sizes of a BERT.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// How many pieces the vocabulary has.
    pub pieces: usize,
    /// The most pieces in a window, with its `[CLS]` and `[SEP]`: at least 3.
    pub positions: usize,
    /// The size of a piece's vector, and of a context.
    pub width: usize,
    /// How many heads attend; it divides `width`.
    pub heads: usize,
    /// The size of `intermediate`'s output.
    pub inner: usize,
}

/// Where the large parameters are.
#[derive(Debug)]
pub enum Weights {
    /// In memory.
    Held(Embeddings, Vec<Layer>),
    /// In an open file.
    Stored(Box<dyn Store>),
}

/// A file from which the large parameters are read on demand.
pub trait Store: std::fmt::Debug + Send + Sync {
    /// Reads the embeddings.
    fn embeddings(&self, shape: Shape) -> Result<Embeddings>;

    /// Reads one layer.
    fn layer(&self, shape: Shape, depth: usize) -> Result<Layer>;
}

/// A token's context is `(mean over its pieces of Σ mix[l] · output of layer l - centre) · scale`.
#[derive(Debug, Clone)]
pub struct Bert {
    /// Its sizes.
    pub shape: Shape,
    /// The share of each layer that runs: at least one.
    pub mix: Vec<f32>,
    /// `width` numbers.
    pub centre: Vec<f32>,
    /// `width` numbers.
    pub scale: Vec<f32>,
    /// Read them through [`embeddings`](Self::embeddings) and [`layer`](Self::layer).
    pub weights: Arc<Weights>,
}

impl Bert {
    /// The embeddings. Each call may read them again.
    pub fn embeddings(&self) -> Result<Cow<'_, Embeddings>> {
        match &*self.weights {
            Weights::Held(embeddings, _) => Ok(Cow::Borrowed(embeddings)),
            Weights::Stored(store) => store.embeddings(self.shape).map(Cow::Owned),
        }
    }

    /// One of the `mix.len()` layers. Each call may read it again.
    pub fn layer(&self, depth: usize) -> Result<Cow<'_, Layer>> {
        match &*self.weights {
            Weights::Held(_, layers) => Ok(Cow::Borrowed(&layers[depth])),
            Weights::Stored(store) => store.layer(self.shape, depth).map(Cow::Owned),
        }
    }

    /// The same BERT, all in memory.
    pub fn held(&self) -> Result<Self> {
        let embeddings = self.embeddings()?.into_owned();
        let layers = (0..self.mix.len()).map(|depth| Ok(self.layer(depth)?.into_owned())).collect::<Result<_>>()?;
        Ok(Self { weights: Arc::new(Weights::Held(embeddings, layers)), ..self.clone() })
    }
}
