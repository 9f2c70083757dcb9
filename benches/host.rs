//! The host's share of a parse, from bytes in to JSON out, on a back end that replays recorded decisions.
//!
//! `cargo bench --bench host -- MODEL TEXT [THREADS]` prints one JSON object. `scripts/host-bench` runs this same file
//! on the first release too, so it uses only what that has.

use std::collections::HashMap;
use std::error::Error;
use std::hash::BuildHasher;
use std::ops::ControlFlow;
use std::sync::{Arc, RwLock};
use std::time::Instant;

use kid::backend::{Batch, Decision, Engine, Limits, Tagged, Tokens, Worker};
use kid::formats::read::{Item, Reader, Settings};
use kid::formats::write::{RecordInfo, Writer};
use kid::{Device, Input, Model, ModelOptions, Options, Parser};

/// What the CUDA back end takes at once, and about what the program then gives a parser at once.
const BATCH_ROWS: usize = 65_536;
const CHUNK_BYTES: usize = 256 << 10;
const PASSES: u32 = 20;

/// A back end's answers, by a hash of the batch.
type Tape<T> = RwLock<HashMap<u64, Vec<T>>>;

/// Asks a real back end about each batch once, and from then on repeats its answer.
struct Replay {
    real: Arc<dyn Engine>,
    tags: Tape<Tagged>,
    decisions: Tape<Decision>,
}

struct ReplayWorker(Arc<Replay>);

impl Engine for Replay {
    fn hardware(&self) -> String {
        "replay".into()
    }

    fn batch_rows(&self) -> usize {
        BATCH_ROWS
    }

    fn worker(self: Arc<Self>) -> kid::Result<Box<dyn Worker>> {
        Ok(Box::new(ReplayWorker(self)))
    }
}

impl Worker for ReplayWorker {
    fn tag(&mut self, tokens: &Tokens, out: &mut Vec<Tagged>) -> kid::Result<()> {
        play(&self.0.tags, &tokens.words, out, |out| self.0.real.clone().worker()?.tag(tokens, out))
    }

    fn parse(&mut self, batch: &Batch, out: &mut Vec<Decision>) -> kid::Result<()> {
        let record = |out: &mut _| self.0.real.clone().worker()?.parse(batch, out);
        play(&self.0.decisions, (&batch.tokens.words, &batch.places), out, record)
    }

    fn warm_up(&mut self, _limits: Limits) -> kid::Result<()> {
        Ok(())
    }
}

fn play<T: Clone>(
    tape: &Tape<T>,
    batch: impl std::hash::Hash,
    out: &mut Vec<T>,
    record: impl FnOnce(&mut Vec<T>) -> kid::Result<()>,
) -> kid::Result<()> {
    let key = foldhash::quality::FixedState::default().hash_one(batch);
    if let Some(answers) = tape.read().unwrap().get(&key) {
        out.clone_from(answers);
        return Ok(());
    }
    record(out)?;
    tape.write().unwrap().insert(key, out.clone());
    Ok(())
}

#[derive(Default, serde::Serialize)]
struct Counts {
    sentences: usize,
    tokens: usize,
    frames: usize,
    bytes_out: usize,
}

/// Reads, parses and writes a text. Its parser is new, and so has seen no word before.
fn pass(model: &Model, text: &[u8], threads: usize) -> Result<Counts, Box<dyn Error>> {
    let mut parser = model.parser(Options { threads, ..Options::default() })?;
    let (settings, mut counts) = (Settings::default(), Counts::default());
    let (mut labels, mut inputs, mut size, mut out) = (Vec::new(), Vec::new(), 0, Vec::new());
    let mut flush = |parser: &mut Parser, labels: &mut Vec<Arc<kid::formats::read::Label>>, inputs: &mut Vec<Input>| {
        out.clear();
        for (label, sentences) in labels.drain(..).zip(parser.parse_batch(inputs).unwrap()) {
            let sentences = sentences.unwrap();
            Writer::default().record(
                &mut out,
                &RecordInfo { id: Some(&label.id), ..RecordInfo::default() },
                &sentences,
            );
            counts.sentences += sentences.len();
            counts.tokens += sentences.iter().map(|sentence| sentence.tokens.len()).sum::<usize>();
            counts.frames += sentences.iter().map(|sentence| sentence.frames.len()).sum::<usize>();
        }
        counts.bytes_out += out.len();
        inputs.clear();
    };
    Reader::open(text, clap::ValueEnum::from_str("text", true)?, &settings, false)?.read("text", |item| {
        if let Item::Piece(piece) = item
            && let Ok(Input::Text(line)) = piece.input
        {
            size += line.len();
            labels.push(piece.label);
            inputs.push(Input::Text(line));
        }
        if size >= threads * CHUNK_BYTES {
            size = 0;
            flush(&mut parser, &mut labels, &mut inputs);
        }
        ControlFlow::Continue(())
    })?;
    flush(&mut parser, &mut labels, &mut inputs);
    Ok(counts)
}

/// The seconds that this process has spent on a processor, where the system says.
fn processor_seconds() -> Option<f64> {
    const TICKS_A_SECOND: f64 = 100.0;
    let status = std::fs::read_to_string("/proc/self/stat").ok()?;
    let user_and_system = status.rsplit(") ").next()?.split(' ').skip(11).take(2);
    user_and_system.map(|ticks| Some(ticks.parse::<f64>().ok()? / TICKS_A_SECOND)).sum()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [model, text, rest @ ..] = arguments.as_slice() else {
        eprintln!("usage: cargo bench --bench host -- MODEL TEXT [THREADS]");
        return Ok(());
    };
    let (text, threads) = (std::fs::read(text)?, rest.first().map_or(Ok(1), |threads| threads.parse())?);
    let model = Model::open_with(model, ModelOptions { device: Device::Cpu, ..ModelOptions::default() })?;
    let replay = |real| Arc::new(Replay { real, tags: Tape::default(), decisions: Tape::default() }) as _;
    let model = model.wrap_engine(replay).ok_or("the model is shared")?;

    let counts = pass(&model, &text, threads)?;
    let (start, processor_start) = (Instant::now(), processor_seconds());
    (0..PASSES).try_for_each(|_| pass(&model, &text, threads).map(drop))?;
    let per_sentence = |seconds: f64| seconds * 1e6 / f64::from(PASSES) / counts.sentences as f64;
    let processor = processor_seconds().zip(processor_start).map(|(end, start)| per_sentence(end - start));
    let wall = per_sentence(start.elapsed().as_secs_f64());
    println!("{}", serde_json::json!({"counts": counts, "wall_us": wall, "processor_us": processor}));
    Ok(())
}
