//! What a call through `libkid.so` costs over the same call in Rust: `cargo bench -p kid-infer-c`.
//!
//! Both parse the same sentences, one a call, in alternating rounds. A sentence's time is its best of all rounds, which
//! leaves out what else the machine was doing. The run fails if the C ABI is over 2% slower.

#[path = "../tests/abi/artifacts.rs"]
mod artifacts;

use std::ffi::{c_char, c_int, c_void};
use std::hint::black_box;
use std::process::ExitCode;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use kid::{Model, Options};
use libloading::{Library, library_filename};

const SENTENCES: &str = include_str!("../../../src/cli/bench/sample.txt");
const ROUNDS: usize = 100;
const LIMIT: f64 = 1.02;

type Handle = *mut c_void;
type Open = unsafe extern "C" fn(*const c_char, *mut Handle, *mut Handle) -> c_int;
type NewParser = unsafe extern "C" fn(Handle, Handle, *mut Handle, *mut Handle) -> c_int;
type Parse = unsafe extern "C" fn(Handle, *const u8, usize, *mut Handle, *mut Handle) -> c_int;
type Free = unsafe extern "C" fn(Handle);

/// Parses with the bundled model through the shared library, which stays loaded for good.
fn through_c() -> Result<impl FnMut(&str), libloading::Error> {
    let folder = artifacts::build(&["--lib", "--bench", "overhead"]);
    // SAFETY: the library is this package's own, the types are those of kid.h, and each handle is checked before use.
    unsafe {
        let library = Box::leak(Box::new(Library::new(folder.join(library_filename("kid")))?));
        let (mut model, mut parser) = (null_mut(), null_mut());
        assert_eq!(library.get::<Open>("kid_model_open")?(null(), &mut model, null_mut()), 0);
        assert_eq!(library.get::<NewParser>("kid_parser_new")?(model, null_mut(), &mut parser, null_mut()), 0);
        let (parse, free) = (*library.get::<Parse>("kid_parse")?, *library.get::<Free>("kid_result_free")?);
        Ok(move |text: &str| {
            let mut result = null_mut();
            assert_eq!(parse(parser, text.as_ptr(), text.len(), &mut result, null_mut()), 0);
            free(result);
        })
    }
}

/// Parses each sentence once, and keeps its best time so far.
fn time_round(mut parse: impl FnMut(&str), times: &mut [Duration]) {
    for (sentence, best) in SENTENCES.lines().zip(times) {
        let start = Instant::now();
        parse(sentence);
        *best = start.elapsed().min(*best);
    }
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let mut c = through_c()?;
    let model = Model::bundled()?;
    let mut parser = model.parser(Options::default())?;
    let mut rust = |text: &str| drop(black_box(parser.parse(text).unwrap()));

    let count = SENTENCES.lines().count();
    let mut times = [vec![Duration::MAX; count], vec![Duration::MAX; count]];
    for _ in 0..ROUNDS {
        time_round(&mut rust, &mut times[0]);
        time_round(&mut c, &mut times[1]);
    }

    let [rust, c] = times.map(|times| times.iter().sum::<Duration>().as_secs_f64() * 1e6 / count as f64);
    let info = model.info();
    println!("{count} sentences, best of {ROUNDS} rounds, on {} ({}), {}", info.device, info.hardware, info.precision);
    println!("Rust {rust:.1} µs a sentence, C {c:.1} µs: a ratio of {:.3}, where the limit is {LIMIT}", c / rust);
    Ok(if c / rust <= LIMIT { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
