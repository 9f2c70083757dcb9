//! Records in and sentences out, in every format.

#[cfg(feature = "cli")]
pub mod read;
pub mod record;
pub mod write;
