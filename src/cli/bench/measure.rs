//! The timed loops.

use std::hint::black_box;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, Input, Model, Options, Parser, Result};

/// One timed call.
pub struct Call {
    /// Which record it parsed.
    pub record: usize,
    pub time: Duration,
}

/// Times each call of `callers` threads, which each ask for the next record as soon as they have the last.
/// Gives the calls, and the time that all took together.
pub fn latency(model: &Model, inputs: &[Input], callers: usize, least: Duration) -> Result<(Vec<Call>, Duration)> {
    const WARM_UP_RECORDS: usize = 8;
    let warm_parser = |_| {
        let mut parser = model.parser(Options::default())?;
        inputs.iter().take(WARM_UP_RECORDS).try_for_each(|input| parser.parse_input(input).map(drop))?;
        Ok(parser)
    };
    let parsers: Vec<_> = (0..callers).map(warm_parser).collect::<Result<_>>()?;

    let start = Instant::now();
    let passes = (0..).take_while(|&pass: &u64| pass == 0 || start.elapsed() < least);
    let queue = Mutex::new(passes.flat_map(|_| 0..inputs.len()));
    let next = || queue.lock().ok()?.next();
    let caller = |mut parser: Parser| -> Result<Vec<Call>> {
        let call = |record: usize| {
            let start = Instant::now();
            black_box(parser.parse_input(&inputs[record])?);
            Ok(Call { record, time: start.elapsed() })
        };
        std::iter::from_fn(next).map(call).collect()
    };
    thread::scope(|scope| {
        let spawn = |parser| thread::Builder::new().spawn_scoped(scope, || caller(parser));
        let threads: Vec<_> = parsers.into_iter().map(spawn).collect::<Result<_, _>>().map_err(|cause| {
            Error::Options(format!("cannot start {callers} threads: {cause}; give a smaller --concurrency"))
        })?;
        let mut calls = Vec::new();
        for thread in threads {
            calls.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok((calls, start.elapsed()))
    })
}

/// The mean time of a call that parses all of `inputs`.
pub fn bulk(parser: &mut Parser, inputs: &[Input], least: Duration) -> Result<Duration> {
    let (start, mut passes) = (Instant::now(), 0);
    while passes == 0 || start.elapsed() < least {
        black_box(parser.parse_batch(inputs)?);
        passes += 1;
    }
    Ok(start.elapsed() / passes)
}

/// The most memory that this process has had resident, where the system tells it.
pub fn peak_memory_mib() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}
