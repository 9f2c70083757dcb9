//! How far a run has come.

use std::fmt;

use indicatif::HumanCount;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Totals {
    /// How many pieces of input are answered.
    pub pieces: u64,
    /// About how many bytes of input come before the end of the last of them.
    pub read: u64,
    pub sentences: u64,
    pub errors: u64,
}

impl Totals {
    pub fn add(&mut self, more: &Self) {
        self.pieces += more.pieces;
        self.read = self.read.max(more.read);
        self.sentences += more.sentences;
        self.errors += more.errors;
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |count: u64, noun| format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" });
        write!(out, "{} and {}", counted(self.sentences, "sentence"), counted(self.errors, "error"))
    }
}
