//! What `--resume` needs to know of an interrupted run: what it was, and how far it got.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::args::Args;
use super::paths::{folder_of, remove, with_suffix};
use super::totals::Totals;
use crate::formats::write::Format;
use crate::{Error, Model, Result};

#[derive(Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub run: Fingerprint,
    pub done: Totals,
    /// How many bytes of output those are.
    #[serde(default)]
    pub length: u64,
}

/// All that decides the bytes of an output. The number of threads does not.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fingerprint {
    version: String,
    input: String,
    model: String,
    device: String,
    options: String,
    /// The paths of the input as they were typed, which the output may repeat. Another spelling is no change.
    #[serde(default)]
    pub names: Vec<String>,
}

impl Checkpoint {
    pub fn load(path: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(path)?)?)
    }

    /// Whenever the process dies, `path` holds either the old checkpoint or the new one.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        // The name is fixed, so that the next run removes a file that a kill left. The output's lock guards it.
        const NEW: &str = ".new";
        remove(&with_suffix(path, NEW))?;
        let name = path.file_name().unwrap_or_default();
        let mut new = tempfile::Builder::new().prefix(name).rand_bytes(0).suffix(NEW).tempfile_in(folder_of(path))?;
        new.write_all(&serde_json::to_vec(self)?)?;
        new.as_file().sync_data()?;
        new.persist(path)?;
        Ok(())
    }
}

impl Fingerprint {
    /// `input` is a digest of the input, and `names` are its paths.
    pub fn new(input: String, names: &[String], args: &Args, format: Format, model: &Model) -> Result<Self> {
        let frames = args.model.frames.as_ref().map(|path| {
            fs::read(path).map_err(|cause| Error::Options(format!("cannot read {}: {cause}", path.display())))
        });
        let info = model.info();
        let reading = (args.input.input_format, args.input.settings());
        Ok(Self {
            version: info.version.into(),
            input,
            model: format!("{} {:x}", info.sha256, Sha256::digest(frames.transpose()?.unwrap_or_default())),
            device: format!("{} {} {}", info.device, info.precision, info.hardware),
            options: format!("{reading:?} {:?} {format} {}", args.selection, args.output.syntax),
            names: names.to_vec(),
        })
    }

    /// What is not as it was in `earlier`.
    pub fn change_since(&self, earlier: &Self) -> Option<&'static str> {
        [
            (self.version != earlier.version, "the version of kid-infer has"),
            (self.input != earlier.input, "the input has"),
            (self.model != earlier.model, "the model or its --frames have"),
            (self.device != earlier.device, "the device, its precision or its instruction set has"),
            (self.options != earlier.options, "the options have"),
        ]
        .into_iter()
        .find_map(|(changed, what)| changed.then_some(what))
    }
}
