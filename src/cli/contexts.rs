//! The part of `kid-infer features` that is BERT's: pieces, windows and contexts.

use std::io::Write;

use half::f16;
use serde::Serialize;

use crate::backend::Pieces;
use crate::syntax::Analysis;
use crate::text::WordPiece;
use crate::{Model, Result};

/// How one sentence is cut.
#[derive(Serialize)]
pub struct ForBert {
    /// Each token's pieces.
    pieces: Vec<Vec<u32>>,
    /// Each window's first token.
    windows: Vec<u32>,
}

impl ForBert {
    pub fn new(wordpiece: &WordPiece, sentence: &Analysis<'_>) -> Self {
        let cut = cut(wordpiece, &[sentence.forms().collect()]);
        Self {
            pieces: (0..cut.tokens.len()).map(|token| cut.ids[cut.of_token(token)].to_vec()).collect(),
            windows: cut.windows.iter().map(|window| window.start).collect(),
        }
    }
}

fn cut(wordpiece: &WordPiece, sentences: &[Vec<&str>]) -> Pieces {
    let mut pieces = Pieces::default();
    sentences.iter().for_each(|sentence| wordpiece.push_sentence(sentence, &mut pieces));
    pieces
}

/// Writes each token's context as a row of little-endian f16.
pub fn write(
    model: &Model,
    sentences: &[Analysis<'_>],
    threads: usize,
    out: &mut impl Write,
) -> Result<(), Box<dyn std::error::Error>> {
    let wordpiece = model.contents().wordpiece().ok_or("--contexts needs a model with a BERT")?;
    let work = |sentences: &[Vec<&str>]| -> Result<Vec<u8>> {
        let (mut worker, mut contexts, mut bytes) = (model.backend().engine.clone().worker()?, Vec::new(), Vec::new());
        for pieces in sentences.chunks(128).map(|batch| cut(wordpiece, batch)).filter(|cut| !cut.ids.is_empty()) {
            worker.contexts(&pieces, &mut contexts)?;
            bytes.extend(contexts.iter().flat_map(|&number| f16::from_f32(number).to_le_bytes()));
        }
        Ok(bytes)
    };
    let sentences: Vec<Vec<_>> = sentences.iter().map(|sentence| sentence.forms().collect()).collect();
    std::thread::scope(|scope| {
        let shares = sentences.chunks(sentences.len().div_ceil(threads.max(1)).max(1));
        for thread in shares.map(|share| scope.spawn(|| work(share))).collect::<Vec<_>>() {
            out.write_all(&thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)?;
        }
        Ok(())
    })
}
