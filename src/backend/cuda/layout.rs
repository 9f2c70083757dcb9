//! A portion of a batch as one block of memory, which goes up in one copy.

use std::marker::PhantomData;
use std::ops::{Add, Range};

use bytemuck::Pod;

use super::driver::Ptr;
use super::kernels::{Extent, Piece, Queries, Segmented, Sequence, Target, Token};
use crate::backend::{Candidate, Limits, MAX_TOKEN_PIECES, PATH_STEPS, SpanSyntax};
use crate::network::Network;
use crate::network::segrnn::SegRnn;

/// The size of the smallest graph, in rows. Every size is a multiple of it.
pub const MIN_SIZE: usize = 64;

/// A size of `n` has room for `n` rows, and for this many times fewer sentences or targets.
const ROWS_PER_SEQUENCE: usize = 4;
/// The same for word pieces, of which a usual sentence has a quarter as many as it has rows.
pub const ROWS_PER_PIECE: usize = 2;
/// `[CLS]`, one piece and `[SEP]`.
const SHORTEST_WINDOW: usize = 3;
/// A size has room for this many spans for each row, and for one path.
pub const SPANS_PER_ROW: usize = 8;

/// What a model reads beside the tokens and the targets.
#[derive(Debug, Clone, Copy)]
pub struct ExtraInputs {
    /// For KID.
    pub tree: bool,
    /// For BERT.
    pub pieces: bool,
    /// For the SegRNN.
    pub spans: Option<SpanSettings>,
}

impl ExtraInputs {
    pub fn of(network: &Network) -> Self {
        let spans = network.segrnn().map(SpanSettings::of);
        Self { tree: network.kid().is_some(), pieces: network.bert().is_some(), spans }
    }
}

/// How a SegRNN reads spans.
#[derive(Debug, Clone, Copy)]
pub struct SpanSettings {
    /// The most tokens in one.
    pub longest: usize,
    /// Whether each target has spans of its own. Otherwise it shares its sentence's.
    pub each_target: bool,
    /// Whether they come with syntax, and the targets with paths.
    pub pipelined: bool,
}

impl SpanSettings {
    pub fn of(net: &SegRnn) -> Self {
        Self { longest: net.longest_span, each_target: net.target_layer == 0, pipelined: net.pipelined.is_some() }
    }
}

/// The room that some sentences or targets take.
#[derive(Debug, Clone, Copy, Default)]
pub struct Demand {
    pub rows: usize,
    pub sequences: usize,
    pub pieces: usize,
    pub spans: usize,
    pub paths: usize,
    /// A slot has its own bound on these, whatever the size.
    pub candidates: usize,
}

impl Demand {
    /// The most that a batch within these limits takes. At worst every token is a sentence, and has all the pieces that
    /// it may between two marks.
    pub fn within(limits: Limits, extras: ExtraInputs) -> Self {
        let Limits { tokens, targets, rows, .. } = limits;
        let mut most = Self { rows, sequences: targets.max(tokens), ..Self::default() };
        if extras.pieces {
            most.pieces = tokens.saturating_mul(MAX_TOKEN_PIECES + 2);
        }
        if let Some(SpanSettings { longest, each_target, pipelined }) = extras.spans {
            most.spans = longest.saturating_mul(if each_target { rows } else { tokens });
            most.paths = if pipelined { rows.saturating_mul(2) } else { 0 };
        }
        most
    }

    /// The fewest rows that a layout with this room can have.
    pub fn size(self) -> usize {
        let sizes = [
            self.rows,
            self.sequences.saturating_mul(ROWS_PER_SEQUENCE),
            self.pieces.saturating_mul(ROWS_PER_PIECE),
            self.spans.div_ceil(SPANS_PER_ROW),
            self.paths,
        ];
        sizes.into_iter().fold(MIN_SIZE, usize::max)
    }
}

impl Add for Demand {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            sequences: self.sequences + other.sequences,
            pieces: self.pieces + other.pieces,
            spans: self.spans + other.spans,
            paths: self.paths + other.paths,
            candidates: self.candidates + other.candidates,
        }
    }
}

/// Where in the block an array of `T` lies.
#[derive(Debug, Clone, Copy)]
pub struct Section<T> {
    offset: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Section<T> {
    /// Takes room for `count` elements at `end`, and moves that on.
    pub fn take(end: &mut usize, count: usize) -> Self {
        let offset = *end;
        *end += (count * size_of::<T>()).next_multiple_of(16);
        Self { offset, element: PhantomData }
    }

    /// The array in the device's copy of the block.
    pub fn on(self, block: Ptr<u8>) -> Ptr<T> {
        block.offset(self.offset).cast()
    }

    /// Where the block ends if this array is its last, and has `count` elements.
    pub fn end(self, count: usize) -> usize {
        self.offset + count * size_of::<T>()
    }

    /// Some elements of the array in the host's copy.
    pub fn at(self, block: &mut [u8], range: Range<usize>) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut block[self.end(range.start)..self.end(range.end)])
    }

    /// Writes `values` from the element `from` on.
    pub fn put(self, block: &mut [u8], from: usize, values: impl ExactSizeIterator<Item = T>) {
        self.at(block, from..from + values.len()).iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    }

    pub fn set(self, block: &mut [u8], index: usize, value: T) {
        self.at(block, index..index + 1)[0] = value;
    }
}

/// The arrays of a block. They depend on its size and the model alone, so a graph can hold their addresses. Those that
/// the model does not read are empty.
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    /// The most rows, and the most tokens.
    pub size: usize,
    pub extras: ExtraInputs,
    pub token_count: Section<u32>,
    pub sentence_count: Section<u32>,
    pub row_count: Section<u32>,
    pub target_count: Section<u32>,
    pub tokens: Section<Token>,
    /// Longest first.
    pub sentences: Section<Sequence>,
    /// For the front end alone. It shares its room with what follows.
    pub extents: Section<Extent>,
    pub places: Section<u16>,
    /// The targets, longest first.
    pub sequences: Section<Sequence>,
    pub targets: Section<Target>,

    pub tree_starts: Section<u32>,
    /// Counted over all tokens of the portion.
    pub tree_columns: Section<u32>,
    pub row_tokens: Section<u32>,

    pub piece_count: Section<u32>,
    pub query_count: Section<u32>,
    pub pieces: Section<Piece>,
    pub token_pieces: Section<Extent>,
    pub queries: Section<Queries>,

    pub span_count: Section<u32>,
    pub segmented: Section<Segmented>,
    /// One from each token, or from each row.
    pub span_sequences: Section<Sequence>,
    pub span_syntax: Section<SpanSyntax>,
    pub path_count: Section<u32>,
    pub path_features: Section<u32>,
    pub path_sequences: Section<Sequence>,
    pub path_steps: Section<u16>,

    /// Last, since the size does not bound them.
    pub candidates: Section<Candidate>,
}

impl Layout {
    pub fn new(size: usize, extras: ExtraInputs) -> Self {
        let (end, sequences, pieces) = (&mut 0, size / ROWS_PER_SEQUENCE, size / ROWS_PER_PIECE);
        let pipelined = extras.spans.is_some_and(|spans| spans.pipelined);
        let [tree, bert, spans, syntax] =
            [extras.tree, extras.pieces, extras.spans.is_some(), pipelined].map(usize::from);
        Self {
            size,
            extras,
            token_count: Section::take(end, 1),
            sentence_count: Section::take(end, 1),
            row_count: Section::take(end, 1),
            target_count: Section::take(end, 1),
            tokens: Section::take(end, size),
            sentences: Section::take(end, sequences),
            extents: Section::take(end, 0),
            places: Section::take(end, size),
            sequences: Section::take(end, sequences),
            targets: Section::take(end, sequences),
            tree_starts: Section::take(end, tree * (size + 1)),
            tree_columns: Section::take(end, tree * 3 * size),
            row_tokens: Section::take(end, tree * size),
            piece_count: Section::take(end, bert),
            query_count: Section::take(end, bert),
            pieces: Section::take(end, bert * pieces),
            token_pieces: Section::take(end, bert * pieces),
            queries: Section::take(end, bert * pieces / SHORTEST_WINDOW),
            span_count: Section::take(end, spans),
            segmented: Section::take(end, spans * sequences),
            span_sequences: Section::take(end, spans * size),
            span_syntax: Section::take(end, syntax * size * SPANS_PER_ROW),
            path_count: Section::take(end, syntax),
            path_features: Section::take(end, syntax * size),
            path_sequences: Section::take(end, syntax * size),
            path_steps: Section::take(end, syntax * size * PATH_STEPS),
            candidates: Section::take(end, 0),
        }
    }

    /// The most sentences, and the most targets.
    pub fn sequence_room(&self) -> usize {
        self.size / ROWS_PER_SEQUENCE
    }

    /// The most word pieces.
    pub fn piece_room(&self) -> usize {
        self.size / ROWS_PER_PIECE
    }

    /// The most [`Queries`].
    pub fn query_room(&self) -> usize {
        self.piece_room() / SHORTEST_WINDOW
    }
}
