//! The `kid-infer` program.

mod args;
mod bench;
mod contexts;
mod corpus;
mod doctor;
mod download_bar;
mod eval;
mod features;
mod inspect;
mod model_args;
mod pack;
mod parse;
mod report;
mod serve;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use indicatif::ProgressStyle;

use crate::formats::write::harmless;
use args::{Cli, Command};
pub use download_bar::download_bar;

/// Runs the program. The first argument is its own name.
pub fn main(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(message) => {
            let _ = message.print();
            return ExitCode::from(if message.use_stderr() { 2 } else { 0 });
        }
    };
    let outcome = match cli.command {
        None => parse::run(&cli.parse, Cli::command),
        Some(Command::Bench(args)) => bench::run(&args),
        Some(Command::Corpus(args)) => corpus::run(&args),
        Some(Command::Eval(args)) => eval::run(&args),
        Some(Command::Inspect(args)) => inspect::run(&args),
        Some(Command::Pack(args)) => pack::run(&args),
        Some(Command::Doctor(args)) => doctor::run(&args),
        Some(Command::Serve(args)) => serve::run(&args),
        Some(Command::Features(args)) => features::run(&args),
    };
    outcome.unwrap_or_else(|error| {
        error.to_string().lines().for_each(say);
        ExitCode::from(2)
    })
}

/// Writes a line to standard error, which may be closed. A file's name or text in it cannot steer the terminal.
fn say(message: impl Display) {
    let _ = io::stderr().write_all(format!("kid-infer: {}\n", harmless(&message.to_string())).as_bytes());
}

fn bar_style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
