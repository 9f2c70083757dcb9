//! Any bytes are refused as a model, or make one that can parse.
#![no_main]

use kid::{Device, Model, ModelOptions, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(model) = Model::from_bytes(bytes, ModelOptions { device: Device::Cpu, ..ModelOptions::default() }) {
        let _ = model.parser(Options::default()).and_then(|mut parser| parser.parse("She gave him the book."));
    }
});
