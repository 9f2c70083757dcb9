//! `kid-infer serve`: the HTTP API, and a page to try it in.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;

use super::model_args::ModelArgs;
use super::parse::SelectionArgs;
use super::report;
use crate::Result;
use crate::serve::{self, RequestOptions, Settings};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The address to listen on. The server has no authentication: put a proxy before any address but loopback
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 8080)]
    port: u16,
    /// How many requests may be in the server at once, until their answers are sent; more get 503
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = RangedU64ValueParser::<usize>::from(1..=1 << 20))]
    max_queue: usize,
    /// The size of the largest body, also once gzip is undone; a larger one gets 413
    #[arg(long, value_name = "BYTES", default_value_t = 1 << 20, value_parser = RangedU64ValueParser::<usize>::from(1..=64 << 20))]
    max_body: usize,
    /// How long a request may take to arrive, wait and be parsed; a slower one gets 408
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: Duration,
    /// Add each token's lemma, part of speech, head and offsets
    #[arg(long)]
    syntax: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    model: ModelArgs,
}

fn seconds(text: &str) -> Result<Duration, String> {
    const DAY: f64 = 86_400.0;
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= DAY);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("give a number of seconds above 0 and up to {DAY}"))
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let model = args.model.open()?;
    let summary = report::summary(model.info());
    let settings = Settings {
        host: args.host.clone(),
        port: args.port,
        threads: args.model.threads(),
        defaults: RequestOptions {
            only: args.selection.only.iter().cloned().collect(),
            events: args.selection.events,
            lexicon: args.selection.lexicon,
            min_score: args.selection.min_score.unwrap_or_default(),
            min_element_score: args.selection.min_element_score,
            syntax: args.syntax,
        },
        max_queue: args.max_queue,
        max_body: args.max_body,
        timeout: args.timeout,
    };
    // One write, for a supervisor that reads the address; a closed log is no reason to stop serving.
    serve::run(model, settings, |address| {
        let _ = std::io::stderr().write_all(format!("listening on http://{address}\n{summary}\n").as_bytes());
    })?;
    Ok(ExitCode::SUCCESS)
}
