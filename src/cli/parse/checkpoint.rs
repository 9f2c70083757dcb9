//! What `--resume` needs to know of an interrupted run: what it was, and how far it got.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use indicatif::HumanCount;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Args;
use super::output::with_suffix;
use super::render::Block;
use crate::formats::write::Format;
use crate::{Error, Model, Result};

#[derive(Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub run: Fingerprint,
    pub done: Tally,
}

/// All that decides the bytes of an output. The number of threads does not.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fingerprint {
    version: String,
    input: String,
    model: String,
    device: String,
    options: String,
}

/// How far a run has come.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    /// How many pieces of input are answered.
    pub pieces: u64,
    /// About how many bytes of input those were.
    pub read: u64,
    /// The length of their output.
    pub bytes: u64,
    pub sentences: u64,
    pub errors: u64,
}

impl Checkpoint {
    pub fn load(path: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(path)?)?)
    }

    /// Whenever the process dies, `path` holds either the old checkpoint or the new one.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let new = with_suffix(path, ".new");
        let saved = File::create(&new).and_then(|mut file| {
            file.write_all(&serde_json::to_vec(self)?)?;
            file.sync_data()?;
            fs::rename(&new, path)
        });
        saved.inspect_err(|_| drop(fs::remove_file(&new)))
    }
}

impl Fingerprint {
    /// `input` is a digest of the input.
    pub fn new(input: String, args: &Args, format: Format, model: &Model) -> Result<Self> {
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

impl Tally {
    pub fn add(&mut self, block: &Block) {
        self.pieces += block.pieces;
        self.read = self.read.max(block.read);
        self.bytes += block.bytes.len() as u64;
        self.sentences += block.sentences;
        self.errors += block.errors;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |count: u64, noun| format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" });
        write!(out, "{} and {}", counted(self.sentences, "sentence"), counted(self.errors, "error"))
    }
}
