//! The `kid-infer` program.

mod args;
mod corpus;
mod features;
mod model_args;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use args::{Cli, Command};

/// Runs the program. The first argument is its own name.
pub fn main(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    let outcome = match Cli::parse_from(args).command {
        Command::Corpus(args) => corpus::run(&args),
        Command::Features(args) => features::run(&args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("kid-infer: {error}");
        ExitCode::from(2)
    })
}
