//! The CUDA back end, on the stand-in driver of `tests/standin`, which needs Linux and a C++ compiler.
//!
//! With `KID_TEST_DRIVER=system`, the modules `kernels` and `parity` run on the machine's own driver instead.
#![cfg(all(feature = "cuda", target_os = "linux"))]

mod failures;
mod kernels;
mod memory;
mod parity;
#[cfg(all(feature = "cli", feature = "bundled-model"))]
mod program;
mod standin;
mod strictness;
mod traffic;

use kid::backend::{Batch, Decision, Tagged, Tokens, Worker};

fn tag(worker: &mut dyn Worker, tokens: &Tokens) -> Vec<Tagged> {
    let mut out = vec![Tagged::default()];
    worker.tag(tokens, &mut out).unwrap();
    out
}

fn parse(worker: &mut dyn Worker, batch: &Batch) -> Vec<Decision> {
    let mut out = vec![Decision::default()];
    worker.parse(batch, &mut out).unwrap();
    out
}
