//! What a model file says of its BERT, and the check of a file against that.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Seek};
use std::path::Path;

use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// The metadata `bert`. A model file may come from anywhere, and its names go into paths and addresses, so they are
/// held to the Hub's own rules, and the files' names are ours.
pub struct Pins {
    /// `None` for a BERT that lives only in a folder.
    pub commit: Option<Commit>,
    pub weights: Pin,
    pub vocabulary: Pin,
}

/// One commit of a repository on the Hub.
pub struct Commit {
    pub repository: String,
    pub revision: String,
}

/// What one file must be.
pub struct Pin {
    pub name: &'static str,
    pub sha256: String,
    pub bytes: u64,
}

/// Why a file is not the pinned one. It reads on from the file's path.
#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    #[error("does not exist")]
    Missing,
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("has {found} bytes, not {wanted}")]
    Size { found: u64, wanted: u64 },
    #[error("has the SHA-256 {found}, not {wanted}")]
    Hash { found: String, wanted: String },
}

#[derive(Deserialize)]
struct Metadata {
    repository: Option<String>,
    revision: Option<String>,
    files: HashMap<String, FileMetadata>,
}

#[derive(Deserialize)]
struct FileMetadata {
    sha256: String,
    bytes: u64,
}

impl Pins {
    pub fn read(bert: &str) -> Result<Self> {
        let Metadata { repository, revision, mut files } =
            serde_json::from_str(bert).map_err(|error| bad(format!("is damaged: {error}")))?;
        let mut pin = |name| match files.remove(name) {
            Some(FileMetadata { sha256, bytes }) if is_hex(&sha256, 64) => Ok(Pin { name, sha256, bytes }),
            _ => Err(bad(format!("has no SHA-256 for {name}"))),
        };
        let commit = repository.map(|repository| Commit::new(repository, revision.unwrap_or_default())).transpose()?;
        Ok(Self { commit, weights: pin("model.safetensors")?, vocabulary: pin("vocab.txt")? })
    }
}

impl Commit {
    fn new(repository: String, revision: String) -> Result<Self> {
        const LONGEST_NAME: usize = 96;
        let is_name = |name: &str| {
            let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
            let is_plain = name.chars().all(|c| is_letter(c) || c == '-' || c == '.') && !name.contains("--");
            is_plain && name.len() <= LONGEST_NAME && name.starts_with(is_letter) && name.ends_with(is_letter)
        };
        if !repository.splitn(2, '/').all(is_name) {
            return Err(bad("has a repository that is not a plain owner/name".into()));
        }
        if !is_hex(&revision, 40) {
            return Err(bad("has a revision that is not a commit's 40 hexadecimal digits".into()));
        }
        Ok(Self { repository, revision })
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} at commit {}", self.repository, self.revision)
    }
}

fn bad(problem: String) -> Error {
    Error::Model(format!("its metadata \"bert\" {problem}"))
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

impl Pin {
    /// Opens a file if it is the pinned one.
    pub fn open(&self, path: &Path) -> Result<File, Mismatch> {
        // The size comes first, since a pipe has none, and to open one would block.
        let found = match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Mismatch::Missing),
            metadata => metadata?.len(),
        };
        if found != self.bytes {
            return Err(Mismatch::Size { found, wanted: self.bytes });
        }
        let mut file = File::open(path)?;
        self.check(&file)?;
        file.rewind()?;
        Ok(file)
    }

    /// Checks a file's hash. It is read, not mapped, so that the check makes none of it resident.
    pub fn check(&self, mut file: &File) -> Result<(), Mismatch> {
        let mut hash = Sha256::new();
        file.rewind()?;
        io::copy(&mut BufReader::with_capacity(1 << 17, file), &mut hash)?;
        let found = format!("{:x}", hash.finalize());
        if found == self.sha256 { Ok(()) } else { Err(Mismatch::Hash { found, wanted: self.sha256.clone() }) }
    }
}
