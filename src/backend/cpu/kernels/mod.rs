//! The arithmetic. Each kernel treats every row alike, however many there are, which makes results independent of
//! the batch.

mod activation;
mod attention;
mod dense;
mod gemm;
mod norm;
mod quantise;
mod rows;
mod scorer;
mod spread;
mod vector;

pub use activation::{gelu, lstm_cell, tanh};
pub use attention::Attention;
pub use dense::{Dense, Format};
pub use norm::Norm;
pub use quantise::Quantised;
pub use rows::{Rows, pad, padded};
pub use scorer::{Scorer, Summary};
pub use vector::{add_scaled, add_three, dot};
