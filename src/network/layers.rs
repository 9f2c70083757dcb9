//! The layers that all networks are made of.

use std::borrow::Cow;

/// A dense matrix, row by row.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Matrix {
    /// How many rows; for a weight, the size of its output.
    pub rows: usize,
    /// How many columns; for a weight, the size of its input.
    pub columns: usize,
    /// `rows × columns` numbers.
    pub data: Vec<f32>,
}

impl Matrix {
    /// One row.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.data[row * self.columns..][..self.columns]
    }
}

/// `weight · x + bias`.
#[derive(Debug, Clone)]
pub struct Linear {
    /// Outputs × inputs.
    pub weight: Matrix,
    /// One number an output.
    pub bias: Vec<f32>,
}

/// The paper's FFN: `output(relu(hidden(x)))`.
#[derive(Debug, Clone)]
pub struct Ffn {
    /// The first layer.
    pub hidden: Linear,
    /// The second layer.
    pub output: Linear,
}

/// One direction of an LSTM layer. Its gates are in blocks: input, forget, cell, output.
#[derive(Debug, Clone)]
pub struct Lstm {
    /// `4·hidden × inputs`.
    pub input: Linear,
    /// `4·hidden × hidden`.
    pub recurrent: Matrix,
}

impl Lstm {
    /// The size of its state.
    pub fn hidden(&self) -> usize {
        self.recurrent.columns
    }
}

/// A BiLSTM layer: forward, then backward. Its output is their states, joined in that order.
pub type BiLstm = [Lstm; 2];

/// The frozen word vectors that every network reads. Row 0 stands for unknown words.
#[derive(Debug, Clone)]
pub struct Vectors {
    /// The size of a vector.
    pub size: usize,
    /// `words × size` numbers. The bundled model's stay in the program, where only those in use are paged in.
    pub data: Cow<'static, [i8]>,
    /// For each word, what its numbers are multiplied by.
    pub scales: Vec<f32>,
}

impl Vectors {
    /// One word's vector.
    pub fn row(&self, word: u32) -> impl Iterator<Item = f32> + '_ {
        let scale = self.scales[word as usize];
        self.data[word as usize * self.size..][..self.size].iter().map(move |&value| f32::from(value) * scale)
    }
}
