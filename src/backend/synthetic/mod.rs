//! Seeded random networks and batches, for checks and benchmarks that need no trained model.

mod batches;
mod networks;
mod random;
mod sizes;

pub use batches::{batch, tokens};
pub use networks::{ensure_segments, network};
pub use random::Random;
pub use sizes::{SegRnnSizes, Sizes};
