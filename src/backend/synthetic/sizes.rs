//! The shapes that the checks and the benchmarks use.

use crate::network::bert;

/// The shape of a synthetic network.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sizes {
    /// How many word vectors, and rows in each feature table.
    pub words: usize,
    /// The size of a word vector.
    pub vector: usize,
    /// How many BiLSTM layers each network has.
    pub layers: usize,
    /// The width of the tagger's feature table, and of its queries and keys.
    pub tagger_features: usize,
    /// The hidden size of the tagger's LSTMs.
    pub tagger_hidden: usize,
    /// How many tags.
    pub tags: usize,
    /// The width of KID's feature table.
    pub features: usize,
    /// The hidden size of the frame parser's LSTMs.
    pub hidden: usize,
    /// The hidden size of KID's layers above the first, if it is not `hidden`.
    pub upper_hidden: Option<usize>,
    /// The layer where the target enters.
    pub target_layer: usize,
    /// `d_n`.
    pub node: usize,
    /// The hidden size of the FFNs and of the tagger's `u`.
    pub ffn: usize,
    /// How many frames.
    pub frames: usize,
    /// The shape of KID's BERT and how many layers it has, if there is one.
    pub bert: Option<(bert::Shape, usize)>,
    /// With these, a SegRNN takes KID's place. Its frames' rows are `node` wide.
    pub segrnn: Option<SegRnnSizes>,
}

/// The sizes that only a SegRNN has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SegRnnSizes {
    /// The width of a unit's row.
    pub unit: usize,
    /// The width of an element's row.
    pub element: usize,
    /// The most tokens in a segment.
    pub longest_span: usize,
    /// The hidden size of the spans' LSTMs.
    pub span: usize,
    /// `d_s`.
    pub scorer: usize,
    /// The width of a path's step and the hidden size of its LSTMs, if it reads syntax.
    pub path: Option<(usize, usize)>,
}

impl SegRnnSizes {
    /// Small, and no multiple of any tile.
    pub const SMALL: Self = Self { unit: 9, element: 14, longest_span: 6, span: 17, scorer: 23, path: None };
}

impl Sizes {
    /// Small, and no multiple of any tile.
    pub const SMALL: Self = Self {
        words: 53,
        vector: 19,
        layers: 2,
        tagger_features: 7,
        tagger_hidden: 13,
        tags: 11,
        features: 10,
        hidden: 21,
        upper_hidden: None,
        target_layer: 1,
        node: 27,
        ffn: 35,
        frames: 37,
        bert: None,
        segrnn: None,
    };

    /// The same with a wide first layer and a narrow second one.
    pub const SMALL_TAPERED: Self = Self { hidden: 70, upper_hidden: Some(21), ..Self::SMALL };

    /// The small one with a BERT, whose few positions put all but short sentences into several windows.
    pub const SMALL_BERT: Self = Self {
        bert: Some((bert::Shape { pieces: 61, positions: 23, width: 42, heads: 3, inner: 75 }, 3)),
        ..Self::SMALL
    };

    /// A small SegRNN.
    pub const SMALL_SEGRNN: Self = Self { segrnn: Some(SegRnnSizes::SMALL), ..Self::SMALL };

    /// The same with pipelined features.
    pub const SMALL_PIPELINED: Self =
        Self { segrnn: Some(SegRnnSizes { path: Some((5, 11)), ..SegRnnSizes::SMALL }), ..Self::SMALL };

    /// The bundled model's shape, with a smaller vocabulary.
    pub const BUNDLED: Self = Self {
        words: 4096,
        vector: 192,
        layers: 2,
        tagger_features: 64,
        tagger_hidden: 128,
        tags: 50,
        features: 128,
        hidden: 192,
        upper_hidden: None,
        target_layer: 1,
        node: 256,
        ffn: 256,
        frames: 1221,
        bert: None,
        segrnn: None,
    };

    /// The same with half the width in the layer that runs once for each target.
    pub const TAPERED: Self = Self { upper_hidden: Some(96), ..Self::BUNDLED };

    /// The shape of KID (BERT), with smaller vocabularies.
    pub const BERT: Self = Self {
        bert: Some((bert::Shape { pieces: 4096, positions: 512, width: 768, heads: 12, inner: 3072 }, 10)),
        ..Self::BUNDLED
    };

    /// The shipped SegRNN's shape, with smaller vocabularies.
    pub const SEGRNN: Self = Self {
        features: 64,
        hidden: 64,
        node: 100,
        ffn: 128,
        segrnn: Some(SegRnnSizes { unit: 64, element: 50, longest_span: 20, span: 64, scorer: 64, path: None }),
        ..Self::BUNDLED
    };

    /// The shape of the paper's KID (GloVe).
    pub const PAPER: Self = Self { hidden: 256, target_layer: 0, ..Self::BUNDLED };

    /// The hidden size of one of KID's layers.
    pub fn hidden_at(&self, depth: usize) -> usize {
        self.upper_hidden.filter(|_| depth > 0).unwrap_or(self.hidden)
    }
}
