//! The library, through its Rust API.

mod bert;
mod borrowing;
mod bundled;
mod events;
mod extended;
mod layers;
mod long_sentences;
mod model_file;
mod parsing;
mod pytorch;
#[cfg(feature = "bundled-model")]
mod reach;
mod segrnn;
mod user_frames;
mod version_2;

use std::path::PathBuf;

use kid::{Device, GivenTarget, Input, Model, ModelOptions, Tokenized};

/// An untrained model of six frames, in which every match of a lexical unit is a target.
fn tiny_path(target_layer: usize) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("tests/models/v1-target-layer-{target_layer}.safetensors"))
}

fn on_cpu() -> ModelOptions {
    ModelOptions { device: Device::Cpu, ..Default::default() }
}

fn tiny() -> Model {
    Model::open_with(tiny_path(1), on_cpu()).unwrap()
}

/// A sentence with its syntax, written as `word/TAG/head`; the root's head is `-`.
fn annotated(sentence: &str) -> Tokenized {
    let parts: Vec<Vec<_>> = sentence.split(' ').map(|token| token.split('/').collect()).collect();
    let mut given = Tokenized::new(parts.iter().map(|token| token[0]));
    given.pos = Some(parts.iter().map(|token| token[1].into()).collect());
    given.heads = Some(parts.iter().map(|token| token[2].parse().ok()).collect());
    given
}

fn with_targets(mut given: Tokenized, targets: impl IntoIterator<Item = GivenTarget>) -> Input {
    given.targets = Some(targets.into_iter().collect());
    Input::Tokens(given)
}
