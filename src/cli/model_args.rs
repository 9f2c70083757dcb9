//! The flags that choose a model and where it runs, shared by every command that opens one.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;

use super::download_bar;
use crate::options::MAX_THREADS;
use crate::{Device, Model, ModelOptions, Precision, Result};

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// A model file [default: the model built into the program]
    #[arg(long, value_name = "FILE")]
    pub weights: Option<PathBuf>,

    /// For KID (BERT): a folder with BERT's model.safetensors and vocab.txt [default: $KID_BERT]
    ///
    /// Without one, they are taken from the Hugging Face cache, and downloaded into it on first use.
    #[arg(long, value_name = "DIR")]
    pub bert: Option<PathBuf>,

    /// Where the networks run: auto, cpu, cuda, cuda:N or reference
    ///
    /// auto chooses once, before parsing: CUDA if its self-check passes, else the CPU. For --text and for typing at
    /// a terminal it is the CPU, which starts sooner. reference is the plain, slow code that the others are checked
    /// against.
    #[arg(long, default_value_t)]
    pub device: Device,

    /// The number type of the matrix products: auto, f32, f16 or int8
    ///
    /// cpu has f32 and int8, cuda has f16, and reference has f32. auto is the device's fastest.
    #[arg(long, default_value_t)]
    pub precision: Precision,

    /// Add your own frames and lexical units, from a JSON file
    #[arg(long, value_name = "FILE")]
    pub frames: Option<PathBuf>,

    /// How many threads parse [default: the cores that this process may use]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..=MAX_THREADS as u64))]
    pub threads: Option<usize>,
}

impl ModelArgs {
    pub fn options(&self) -> ModelOptions {
        ModelOptions {
            device: self.device,
            precision: self.precision,
            frames: self.frames.clone(),
            bert: self.bert.clone(),
            progress: download_bar(),
        }
    }

    pub fn open(&self) -> Result<Model> {
        match &self.weights {
            Some(path) => Model::open_with(path, self.options()),
            None => Model::bundled_with(self.options()),
        }
    }

    /// `--threads`, or its default.
    pub fn threads(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
    }
}
