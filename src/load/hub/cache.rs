//! Where the Hugging Face cache keeps a file: as a blob, and under its own name in a snapshot of one commit.

use std::fs::File;
use std::path::PathBuf;

use super::pin::{Commit, Mismatch, Pin};
use super::{NAME_A_FOLDER, environment};
use crate::{Error, Result};

/// One commit of one repository in the cache. None of its folders need exist.
pub struct Cache {
    pub root: PathBuf,
    pub blobs: PathBuf,
    pub snapshot: PathBuf,
}

impl Cache {
    pub fn of(commit: &Commit) -> Result<Self> {
        let homeless = || Error::Model(format!("there is no home folder for a cache; set HF_HOME, or {NAME_A_FOLDER}"));
        let root = environment::cache().ok_or_else(homeless)?;
        let repository = root.join(format!("models--{}", commit.repository.replace('/', "--")));
        Ok(Self {
            root,
            blobs: repository.join("blobs"),
            snapshot: repository.join("snapshots").join(&commit.revision),
        })
    }

    /// Opens the pinned file, or says where it should be and what is wrong there.
    pub fn open(&self, pin: &Pin) -> Result<File, (PathBuf, Mismatch)> {
        let path = self.snapshot.join(pin.name);
        match pin.open(&path) {
            Err(Mismatch::Missing) => self.find_blob(pin).ok_or(Mismatch::Missing),
            opened => opened,
        }
        .map_err(|fault| (path, fault))
    }

    /// Finds the same file where another commit brought it. `huggingface_hub` names a large blob by its SHA-256, and a
    /// small one by its git hash, which a pin does not have, so each blob with such a name is tried.
    fn find_blob(&self, pin: &Pin) -> Option<File> {
        const GIT_HASH_DIGITS: usize = 40;
        let names = self.blobs.read_dir().ok()?.flatten().map(|entry| entry.file_name());
        names
            .filter(|name| name.len() == GIT_HASH_DIGITS || *name == *pin.sha256)
            .find_map(|name| pin.open(&self.blobs.join(name)).ok())
    }
}
