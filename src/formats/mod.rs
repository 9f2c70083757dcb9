//! Records in and sentences out, in every format.

pub mod json;
mod object;
#[cfg(feature = "cli")]
pub mod read;
pub mod record;
pub mod write;
