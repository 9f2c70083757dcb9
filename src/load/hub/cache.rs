//! Where the Hugging Face cache keeps a file: as a blob, and under its own name in a snapshot of one commit.

use std::fs::File;
use std::path::PathBuf;

use super::pin::{Fault, Pin, Source};
use super::{NAME_A_FOLDER, environment};
use crate::{Error, Result};

/// One commit of one repository in the cache. None of its folders need exist.
pub struct Cache {
    pub root: PathBuf,
    pub blobs: PathBuf,
    pub snapshot: PathBuf,
}

impl Cache {
    pub fn of(source: &Source) -> Result<Self> {
        let homeless = || Error::Model(format!("there is no home folder for a cache; set HF_HOME, or {NAME_A_FOLDER}"));
        let root = environment::cache().ok_or_else(homeless)?;
        let repository = root.join(format!("models--{}", source.repository.replace('/', "--")));
        Ok(Self {
            root,
            blobs: repository.join("blobs"),
            snapshot: repository.join("snapshots").join(&source.revision),
        })
    }

    /// Opens the pinned file, or says where it should be and what is wrong there.
    pub fn open(&self, pin: &Pin) -> Result<File, (PathBuf, Fault)> {
        let path = self.snapshot.join(pin.name);
        match pin.open(&path) {
            // Another commit may have brought the same file.
            Err(Fault::Missing) => pin.open(&self.blobs.join(&pin.sha256)).map_err(|_| Fault::Missing),
            opened => opened,
        }
        .map_err(|fault| (path, fault))
    }
}
