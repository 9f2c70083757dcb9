//! What a model file says of its BERT, and the check of a file against that.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Seek};
use std::path::Path;

use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// The metadata `bert`. A model file may come from anywhere, and these names go into paths and addresses, so each is
/// checked to be one plain word.
pub struct Pins {
    pub weights: Pin,
    pub vocabulary: Pin,
}

/// What one file must be.
pub struct Pin {
    pub name: &'static str,
    pub sha256: String,
    pub bytes: u64,
}

/// Why a file is not the pinned one. It reads on from the file's path.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("has {found} bytes, not {wanted}")]
    Size { found: u64, wanted: u64 },
    #[error("has the SHA-256 {found}, not {wanted}")]
    Hash { found: String, wanted: String },
}

#[derive(Deserialize)]
struct Metadata {
    files: HashMap<String, FileMetadata>,
}

#[derive(Deserialize)]
struct FileMetadata {
    sha256: String,
    bytes: u64,
}

impl Pins {
    pub fn read(bert: &str) -> Result<Self> {
        let Metadata { mut files } = serde_json::from_str(bert).map_err(|error| bad(format!("is damaged: {error}")))?;
        let mut pin = |name| match files.remove(name) {
            Some(FileMetadata { sha256, bytes }) if is_hex(&sha256, 64) => Ok(Pin { name, sha256, bytes }),
            _ => Err(bad(format!("has no SHA-256 for {name}"))),
        };
        Ok(Self { weights: pin("model.safetensors")?, vocabulary: pin("vocab.txt")? })
    }
}

fn bad(problem: String) -> Error {
    Error::Model(format!("its metadata \"bert\" {problem}"))
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

impl Pin {
    /// Opens a file if it is the pinned one. It is read, not mapped, so that the check makes none of it resident.
    pub fn open(&self, path: &Path) -> Result<File, Fault> {
        // The size comes first, since a pipe has none, and to open one would block.
        let found = path.metadata()?.len();
        if found != self.bytes {
            return Err(Fault::Size { found, wanted: self.bytes });
        }
        let (mut file, mut hash) = (File::open(path)?, Sha256::new());
        io::copy(&mut BufReader::with_capacity(1 << 17, &file), &mut hash)?;
        let found = format!("{:x}", hash.finalize());
        if found != self.sha256 {
            return Err(Fault::Hash { found, wanted: self.sha256.clone() });
        }
        file.rewind()?;
        Ok(file)
    }
}
