//! Finds the files of the BERT that a model was trained on.

mod pin;

use std::fs::File;
use std::path::{Path, PathBuf};

use pin::{Pin, Pins};

use crate::{Error, ModelOptions, Result};

/// BERT's files, each with the size and the SHA-256 that the model pins.
pub struct Files {
    /// `model.safetensors`.
    pub weights: File,
    /// `vocab.txt`.
    pub vocabulary: String,
}

/// Opens the files that the metadata `bert` describes.
pub fn open(bert: &str, options: &ModelOptions) -> Result<Files> {
    let Pins { weights, vocabulary, .. } = Pins::read(bert)?;
    let folder = options.bert.clone().or_else(|| std::env::var_os("KID_BERT").map(PathBuf::from));
    let folder = folder.ok_or_else(|| Error::Model("name the folder of its BERT with --bert".into()))?;
    let open = |pin: &Pin, folder: &Path| {
        let path = folder.join(pin.name);
        pin.open(&path).map_err(|fault| Error::Model(format!("{} {fault}", path.display())))
    };
    let vocabulary = std::io::read_to_string(open(&vocabulary, &folder)?)
        .map_err(|error| Error::Model(format!("cannot read BERT's vocab.txt: {error}")))?;
    Ok(Files { weights: open(&weights, &folder)?, vocabulary })
}
