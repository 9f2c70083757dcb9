//! A fixed piece of work, for counting instructions under an emulator: see `.ci/checks/arm`.
//!
//! It prints `begin` when the set-up is over, and then tags and parses one sentence in int8.

use kid::Precision;
use kid::backend::synthetic::{self, Sizes};
use kid::backend::{Limits, cpu};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let network = synthetic::network(&Sizes { words: 50, frames: 12, ..Sizes::TAPERED }, 1);
    let (tokens, batch) = (synthetic::tokens(&network, &[20], 2), synthetic::batch(&network, &[(20, 5)], 3));
    let mut worker = cpu::open(&network, Precision::Int8)?.worker()?;
    worker.warm_up(Limits { sentence_tokens: 20, tokens: 20, targets: 5, rows: 100 })?;
    eprintln!("begin");
    worker.tag(&tokens, &mut Vec::new())?;
    worker.parse(&batch, &mut Vec::new())?;
    Ok(())
}
