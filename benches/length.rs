//! How a sentence's cost grows with its length, and how long a parse goes without asking whether to stop.
//!
//! `cargo bench --bench length -- MODEL...` prints a row for each model file, on one thread of the CPU.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use kid::{Device, Input, MAX_SENTENCE_TOKENS, Model, ModelOptions, Options, Parser, Result};

/// Ten tokens, most of which are targets.
const CLAUSE: &str = "police arrested angry men , soldiers attacked old towns , ";

/// The time that this thread has spent on a processor where the system says, and else the time since `start`.
fn clock(start: Instant) -> Duration {
    let counts = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    counts
        .split(' ')
        .next()
        .and_then(|nanoseconds| nanoseconds.parse().ok())
        .map_or(start.elapsed(), Duration::from_nanos)
}

/// The seconds for one sentence of so many tokens.
fn cost(parser: &mut Parser, tokens: usize) -> Result<f64> {
    let (inputs, start) = (vec![Input::Line(CLAUSE.repeat(tokens / 10)); 1000 / tokens], Instant::now());
    let before = clock(start);
    parser.parse_batch(&inputs)?.into_iter().try_for_each(|result| result.map(drop))?;
    Ok((clock(start) - before).as_secs_f64() / inputs.len() as f64)
}

/// The longest time between two of the first hundred calls of `stop`, in the longest sentence of the longest words.
fn longest_wait(parser: &mut Parser) -> Duration {
    let sentence = format!("attacked {} ", "zqxj".repeat(20)).repeat(MAX_SENTENCE_TOKENS / 2);
    let (start, times) = (Instant::now(), Mutex::new(Vec::new()));
    let stop = || {
        let mut times = times.lock().unwrap();
        times.push(clock(start));
        times.len() > 100
    };
    let _ = parser.parse_batch_until(&[Input::Line(sentence)], &stop);
    stop();
    times.into_inner().unwrap().windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or_default()
}

fn main() -> Result<()> {
    println!(
        "| model | 100 tokens | 1,000 tokens | ratio | longest wait for a stop |\n| --- | --: | --: | --: | --: |"
    );
    for path in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        let model = Model::open_with(&path, ModelOptions { device: Device::Cpu, ..ModelOptions::default() })?;
        let parser = &mut model.parser(Options::default())?;
        let (short, long, wait) = (cost(parser, 100)?, cost(parser, 1000)?, longest_wait(parser).as_secs_f64());
        println!("| {path} | {short:.3} s | {long:.3} s | {:.1} | {wait:.3} s |", long / short);
    }
    Ok(())
}
