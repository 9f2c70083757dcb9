//! Records in and sentences out, in every format.

pub mod record;
pub mod write;
