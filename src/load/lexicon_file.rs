//! A file that stands in for a model's own extended lexicon.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// An extended lexicon's file.
#[derive(Debug, Clone)]
pub struct LexiconFile {
    path: PathBuf,
    pub(super) text: String,
}

impl LexiconFile {
    /// Reads the file's text. Its lines are checked against a model's frames, when that is read.
    pub fn read(path: &Path) -> Result<Self> {
        let mut words = Self { path: path.into(), text: String::new() };
        words.text = std::fs::read_to_string(path).map_err(|error| words.mistake(error))?;
        Ok(words)
    }

    pub(super) fn mistake(&self, cause: impl std::fmt::Display) -> Error {
        Error::Options(format!("cannot use the lexicon {}: {cause}", self.path.display()))
    }
}
