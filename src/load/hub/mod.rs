//! Finds the files of the BERT that a model was trained on: in the user's folder, in the Hugging Face cache, or on
//! the Hub. `docs/bert.md` describes what users see.

mod cache;
#[cfg(feature = "download")]
mod download;
mod environment;
mod pin;
#[cfg(feature = "download")]
mod store;

use std::fs::File;
use std::path::Path;

use cache::Cache;
pub use environment::is_on;
use pin::{Commit, Mismatch, Pin, Pins};

use crate::{Error, ModelOptions, Result};

/// BERT's files, each with the size and the SHA-256 that the model pins.
pub struct Files {
    /// `model.safetensors`.
    pub weights: File,
    /// `vocab.txt`.
    pub vocabulary: String,
}

/// Opens the files that the metadata `bert` describes, and downloads them if need be.
pub fn open(bert: &str, options: &ModelOptions) -> Result<Files> {
    let Pins { commit, weights, vocabulary } = Pins::read(bert)?;
    let folder = options.bert.clone().or_else(|| environment::path("KID_BERT"));
    let open = |pin: &Pin| match (&folder, &commit) {
        (Some(folder), _) => from_folder(folder, commit.as_ref(), pin),
        (None, Some(commit)) => from_cache(commit, pin, options),
        (None, None) => Err(Error::Model(format!("its BERT cannot be downloaded; {NAME_A_FOLDER}"))),
    };
    let weights = open(&weights)?;
    let vocabulary = std::io::read_to_string(open(&vocabulary)?)
        .map_err(|error| Error::Model(format!("cannot read BERT's vocab.txt: {error}")))?;
    Ok(Files { weights, vocabulary })
}

/// The hint that ends every message, since it always works.
const NAME_A_FOLDER: &str =
    "name a folder that has BERT's model.safetensors and vocab.txt, with KID_BERT or the option bert (--bert)";

/// A folder that the user named is the only place to look, so that a mistake in it never starts a download.
fn from_folder(folder: &Path, commit: Option<&Commit>, pin: &Pin) -> Result<File> {
    let path = folder.join(pin.name);
    pin.open(&path).map_err(|fault| {
        let bert = commit.map_or_else(|| "the BERT that the model was trained on".into(), Commit::to_string);
        Error::Model(format!("{} {fault}; the folder must have the {} of {bert}", path.display(), pin.name))
    })
}

fn from_cache(commit: &Commit, pin: &Pin, options: &ModelOptions) -> Result<File> {
    let cache = Cache::of(commit)?;
    let (path, fault) = match cache.open(pin) {
        Ok(file) => return Ok(file),
        Err(miss) => miss,
    };
    let obstacle = match environment::offline_switch() {
        Some(variable) => format!("{variable} forbids a download; unset it"),
        #[cfg(feature = "download")]
        None => return download::into_cache(&cache, commit, pin, options.progress.as_ref()),
        #[cfg(not(feature = "download"))]
        None => {
            let _ = options;
            "this build cannot download; build with the feature download".into()
        }
    };
    let problem = match fault {
        Mismatch::Missing => format!("{} of {commit} is not in the cache {}", pin.name, cache.root.display()),
        fault => format!("the cached file {} {fault}", path.display()),
    };
    Err(Error::Model(format!("{problem}, and {obstacle}, or {NAME_A_FOLDER}")))
}
