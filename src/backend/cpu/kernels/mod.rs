//! The arithmetic. Each kernel treats every row alike, however many there are, which makes results independent of
//! the batch.

mod activation;
mod dense;
mod gemm;
mod quantise;
mod rows;
mod vector;

pub use activation::{lstm_cell, tanh};
pub use dense::{Dense, Format};
pub use quantise::Quantised;
pub use rows::{Rows, pad, padded};
pub use vector::{add_scaled, dot};
