//! A portion of a batch as one block of memory, which goes up in one copy.

use std::marker::PhantomData;
use std::ops::{Add, Range};

use bytemuck::Pod;

use super::driver::Ptr;
use super::kernels::{Extent, Piece, Queries, Sequence, Target, Token};
use crate::backend::Candidate;

/// Graphs are built for the powers of two from this size up.
pub const MIN_SIZE: usize = 64;
/// The largest usual portion, in rows: some 130 usual sentences, which is enough to fill a large GPU.
pub const MAX_SIZE: usize = 16_384;

/// A size of `n` has room for `n` rows, and for this many times fewer sentences or targets.
const ROWS_PER_SEQUENCE: usize = 4;
/// The same for word pieces, of which a usual sentence has a quarter as many as it has rows.
pub const ROWS_PER_PIECE: usize = 2;
/// `[CLS]`, one piece and `[SEP]`.
const SHORTEST_WINDOW: usize = 3;

/// The room that some sentences or targets take.
#[derive(Debug, Clone, Copy, Default)]
pub struct Demand {
    pub rows: usize,
    pub sequences: usize,
    pub pieces: usize,
    /// A lane has its own bound on these, whatever the size.
    pub candidates: usize,
}

impl Demand {
    /// The smallest size that has this room.
    pub fn size(self) -> usize {
        let sizes = [(self.rows, 1), (self.sequences, ROWS_PER_SEQUENCE), (self.pieces, ROWS_PER_PIECE)];
        let size = sizes.into_iter().fold(MIN_SIZE, |size, (count, rows)| count.saturating_mul(rows).max(size));
        size.checked_next_power_of_two().unwrap_or(usize::MAX)
    }
}

impl Add for Demand {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            sequences: self.sequences + other.sequences,
            pieces: self.pieces + other.pieces,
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

/// The arrays of a block. They depend on its size alone, so a graph can hold their addresses.
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    /// The most rows, and the most tokens.
    pub size: usize,
    pub token_count: Section<u32>,
    pub sentence_count: Section<u32>,
    pub row_count: Section<u32>,
    pub target_count: Section<u32>,
    pub tokens: Section<Token>,
    /// Longest first.
    pub sentences: Section<Sequence>,
    /// For the front end alone. It shares its room with what follows.
    pub extents: Section<Extent>,
    pub tree_starts: Section<u32>,
    /// Counted over all tokens of the portion.
    pub tree_columns: Section<u32>,
    pub row_tokens: Section<u32>,
    pub places: Section<u8>,
    /// The targets, longest first.
    pub sequences: Section<Sequence>,
    pub targets: Section<Target>,
    /// BERT's arrays, which are empty without one.
    pub piece_count: Section<u32>,
    pub query_count: Section<u32>,
    pub pieces: Section<Piece>,
    pub token_pieces: Section<Extent>,
    pub queries: Section<Queries>,
    /// Last, since the size does not bound them.
    pub candidates: Section<Candidate>,
}

impl Layout {
    pub fn new(size: usize, has_bert: bool) -> Self {
        let (end, sequences) = (&mut 0, size / ROWS_PER_SEQUENCE);
        let pieces = if has_bert { size / ROWS_PER_PIECE } else { 0 };
        Self {
            size,
            token_count: Section::take(end, 1),
            sentence_count: Section::take(end, 1),
            row_count: Section::take(end, 1),
            target_count: Section::take(end, 1),
            tokens: Section::take(end, size),
            sentences: Section::take(end, sequences),
            extents: Section::take(end, 0),
            tree_starts: Section::take(end, size + 1),
            tree_columns: Section::take(end, 3 * size),
            row_tokens: Section::take(end, size),
            places: Section::take(end, size),
            sequences: Section::take(end, sequences),
            targets: Section::take(end, sequences),
            piece_count: Section::take(end, has_bert.into()),
            query_count: Section::take(end, has_bert.into()),
            pieces: Section::take(end, pieces),
            token_pieces: Section::take(end, pieces),
            queries: Section::take(end, pieces / SHORTEST_WINDOW),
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
