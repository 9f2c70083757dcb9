//! BERT alone, on real sentences.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use kid::backend::Pieces;
use kid::{Device, Model, ModelOptions};
use serde_json::{Value, json};

/// Runs the BERT of the model file `weights` in int8, one sentence a call. Gives the seconds, and each window's pieces.
pub fn run(weights: &Path, sentences: &[Vec<String>]) -> Result<Value, Box<dyn Error>> {
    let model = Model::open_with(weights, ModelOptions { device: Device::Cpu, ..ModelOptions::default() })?;
    let wordpiece = model.contents().wordpiece().ok_or("this model has no BERT")?;
    let cut = |tokens: &Vec<String>| {
        let mut pieces = Pieces::default();
        wordpiece.push_sentence(tokens.iter().map(|token| kid::text::normalize(token)), &mut pieces);
        pieces
    };
    let sentences: Vec<_> = sentences.iter().map(cut).collect();
    let (mut worker, mut contexts) = (model.backend().engine.clone().worker()?, Vec::new());

    // One pass after a short warm-up, as the peers get.
    sentences.iter().take(5).try_for_each(|pieces| worker.contexts(pieces, &mut contexts))?;
    let start = Instant::now();
    sentences.iter().try_for_each(|pieces| worker.contexts(pieces, &mut contexts))?;
    let seconds = start.elapsed().as_secs_f64();

    let windows = sentences.iter().flat_map(|all| (0..all.windows.len()).map(|window| &all.ids[all.of_window(window)]));
    Ok(json!({"seconds": seconds, "windows": windows.collect::<Vec<_>>()}))
}
