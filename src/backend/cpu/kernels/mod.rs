//! The arithmetic. Each kernel treats every row alike, however many there are, which makes results independent of
//! the batch.

mod activation;
mod attention;
mod choose;
mod dense;
mod gemm;
mod hadamard;
mod norm;
mod quantise;
mod rows;
mod scorer;
mod star;
mod vector;

pub use activation::{gelu, lstm_cell, tanh};
pub use attention::Attention;
pub use choose::choose;
pub use dense::{Arithmetic, Dense};
pub use gemm::Order;
pub use norm::Norm;
pub use quantise::Quantised;
pub use rows::{Rows, pad, padded};
pub use scorer::{SpanScorer, Summary};
pub use star::{add_leaf, read_star};
pub use vector::{add_scaled, add_three, add_weighted, dot};
