//! How a model is opened, and how a parser behaves.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::{Error, Progress, Result};

/// More threads than this are a slip of the finger, and each would take its own buffers.
pub(crate) const MAX_THREADS: usize = 1024;

/// Where the networks run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// CUDA if its self-check passes, else the CPU.
    #[default]
    Auto,
    /// The CPU, with the best instruction set that it has.
    Cpu,
    /// The NVIDIA GPU of this number.
    Cuda(usize),
    /// Plain, slow f32 code: the oracle for the other devices.
    Reference,
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            "reference" => Ok(Self::Reference),
            _ => name.strip_prefix("cuda:").and_then(|number| number.parse().ok()).map(Self::Cuda).ok_or_else(|| {
                Error::Options(format!("unknown device {name:?}; use auto, cpu, cuda, cuda:N or reference"))
            }),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => out.pad("auto"),
            Self::Cpu => out.pad("cpu"),
            Self::Cuda(number) => out.pad(&format!("cuda:{number}")),
            Self::Reference => out.pad("reference"),
        }
    }
}

/// The number type of the matrix products.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// The device's fastest.
    #[default]
    Auto,
    /// On the CPU and the reference.
    F32,
    /// On CUDA.
    F16,
    /// On the CPU.
    Int8,
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "auto" => Ok(Self::Auto),
            "f32" => Ok(Self::F32),
            "f16" => Ok(Self::F16),
            "int8" => Ok(Self::Int8),
            _ => Err(Error::Options(format!("unknown precision {name:?}; use auto, f32, f16 or int8"))),
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Auto => "auto",
            Self::F32 => "f32",
            Self::F16 => "f16",
            Self::Int8 => "int8",
        })
    }
}

/// Which words and senses a parser knows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lexicon {
    /// FrameNet's, and the model-labelled senses of today's English, among which "no frame fits" competes.
    /// A model that has no extended lexicon uses FrameNet's.
    #[default]
    Extended,
    /// Only FrameNet's own lexical units, as in the papers.
    FrameNet,
}

impl FromStr for Lexicon {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "extended" => Ok(Self::Extended),
            "framenet" => Ok(Self::FrameNet),
            _ => Err(Error::Options(format!("unknown lexicon {name:?}; use extended or framenet"))),
        }
    }
}

impl fmt::Display for Lexicon {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Extended => "extended",
            Self::FrameNet => "framenet",
        })
    }
}

/// What is settled once, when a model is opened. Build it with `..Default::default()`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ModelOptions {
    /// Where the networks run.
    pub device: Device,
    /// The number type of the matrix products.
    pub precision: Precision,
    /// A JSON file of the user's own frames and lexical units.
    pub frames: Option<PathBuf>,
    /// For KID (BERT): a folder with BERT's `model.safetensors` and `vocab.txt`. The default is the folder in the
    /// variable `KID_BERT`, and else the Hugging Face cache, into which they are downloaded on first use.
    pub bert: Option<PathBuf>,
    /// Follows that download, and may stop it.
    pub progress: Option<Progress>,
}

/// How one parser behaves. Build it with `..Default::default()`. [`Parser`](crate::Parser)'s methods set more.
#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    /// How many threads a call may use: 1 is the caller's alone, and 0 is one for each core.
    pub threads: usize,
    /// Keep only these frames; `Killing+` adds those that inherit from `Killing`. Empty keeps all.
    /// Sentences without a wanted frame are left out.
    pub only: Vec<String>,
    /// Drop frames and elements that score less.
    pub min_score: f32,
    /// How long one call may take before it fails with [`Error::Deadline`].
    pub deadline: Option<Duration>,
}

impl Default for Options {
    fn default() -> Self {
        Self { threads: 1, only: Vec::new(), min_score: 0.0, deadline: None }
    }
}
