//! `kid-infer bench`: load time, latency, throughput and memory, on the user's text or a built-in sample.

mod measure;
mod report;

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use super::model_args::ModelArgs;
use super::report::print_json;
use super::say;
use crate::formats::read::{InputFormat, Item, ReadError, Reader, Settings};
use crate::formats::record::{Columns, Given};
use crate::{Error, Input, Options, Result};
use report::{Latency, Report, Size, Throughput};

const SAMPLE: &str = include_str!("sample.txt");

/// Records past this many would only lengthen the run.
const MOST_RECORDS: usize = 5000;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Files to take up to 5,000 records from; - is standard input [default: a built-in sample of 32 sentences]
    files: Vec<PathBuf>,

    /// How the files are laid out [default: by each one's extension, else text]
    #[arg(long, value_name = "FORMAT", ignore_case = true, requires = "files")]
    input_format: Option<InputFormat>,

    /// The column or JSON key with the text [default: text]
    #[arg(long, value_name = "NAME", requires = "files")]
    column: Option<String>,

    /// Take this much from the files' gold frames, and predict the rest
    #[arg(long, value_name = "PART", requires = "files")]
    given: Option<Given>,

    /// How many callers parse at once while latency is measured, each one record at a time on one thread
    ///
    /// Throughput is measured apart from that, with all records in one call on --threads threads.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    concurrency: u16,

    /// Measure latency, then throughput, each for at least this long and in whole passes over the records
    #[arg(long, value_name = "S", default_value = "2", value_parser = seconds, allow_negative_numbers = true)]
    seconds: Duration,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    model: ModelArgs,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("use a number from 0 to 3600")
}

/// A record, and where it is from.
type Located = (String, Result<Input>);

pub fn run(args: &Args) -> Result<ExitCode> {
    let records = read(args)?;
    let start = Instant::now();
    let model = args.model.open()?;
    let load = start.elapsed();

    // This first pass finds the bad records, and warms the parser.
    let threads = args.model.threads();
    let mut parser = model.parser(Options { threads, ..Options::default() })?;
    let (mut inputs, mut sizes, mut bad) = (Vec::new(), Vec::new(), false);
    let good: Vec<_> = records.iter().filter_map(|(_, input)| input.clone().ok()).collect();
    let mut parsed = parser.parse_batch(&good)?.into_iter();
    for (place, input) in records {
        match input.and_then(|input| Ok((input, parsed.next().transpose()?.unwrap_or_default()))) {
            Ok((input, sentences)) if sentences.iter().any(|sentence| !sentence.tokens.is_empty()) => {
                inputs.push(input);
                sizes.push(Size::of(&sentences));
            }
            Ok(_) => {}
            Err(error) => {
                say(format_args!("{place}: {error}"));
                bad = true;
            }
        }
    }
    if inputs.is_empty() {
        return Err(Error::Input("there is no text to measure on; name no file to use the built-in sample".into()));
    }

    let concurrency = args.concurrency.into();
    let (calls, elapsed) = measure::latency(&model, &inputs, concurrency, args.seconds)?;
    let pass = measure::bulk(&mut parser, &inputs, args.seconds)?;
    let input = sizes.iter().copied().sum();
    let report = Report {
        info: model.info(),
        input,
        load_ms: load.as_secs_f64() * 1e3,
        latency: Latency::new(concurrency, calls, elapsed, &sizes),
        throughput: Throughput::new(threads, input, pass),
        peak_memory_mib: measure::peak_memory_mib(),
    };
    if args.json { print_json(&serde_json::json!(report)) } else { report.page().print() }?;
    Ok(ExitCode::from(u8::from(bad)))
}

fn read(args: &Args) -> Result<Vec<Located>> {
    if args.files.is_empty() {
        return Ok(SAMPLE.lines().map(|line| ("the sample".into(), Ok(Input::Text(line.into())))).collect());
    }
    let mut records = Vec::new();
    for path in &args.files {
        match read_file(args, path, &mut records) {
            Ok(()) => {}
            Err(ReadError::Cancelled) => {
                say(format_args!("measuring on the first {MOST_RECORDS} records"));
                break;
            }
            Err(stop) => return Err(Error::Input(format!("{}: {stop}", path.display()))),
        }
    }
    Ok(records)
}

fn read_file(args: &Args, path: &Path, records: &mut Vec<Located>) -> Result<(), ReadError> {
    let format = args.input_format.or(InputFormat::of(path)).unwrap_or(InputFormat::Text);
    if args.given.is_some() && !matches!(format, InputFormat::Jsonl | InputFormat::Conll) {
        return Err(ReadError::Column(
            "--given is for jsonl or conll input; if that is what it is, give --input-format".into(),
        ));
    }
    let columns = Columns { text: args.column.clone(), given: args.given, ..Columns::default() };
    let settings = Settings { columns, format_named: args.input_format.is_some(), ..Settings::default() };
    let piped = path == Path::new("-");
    let bytes: Box<dyn Read> = if piped { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let name = path.to_string_lossy();
    Reader::open(bytes, format, &settings, piped)?.read(&name, |item| {
        match item {
            Item::Piece(_) if records.len() == MOST_RECORDS => return ControlFlow::Break(()),
            Item::Piece(piece) => records.push((format!("{name}:{}", piece.line), piece.input)),
            Item::Warning(line, warning) => say(format_args!("{name}:{line}: {warning}")),
        }
        ControlFlow::Continue(())
    })
}
