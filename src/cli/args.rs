//! The command line. Each subcommand's own flags are in its own file.

use super::corpus;

/// Reads English and says who did what to whom, in FrameNet's terms.
#[derive(Debug, clap::Parser)]
#[command(name = "kid-infer", version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Turn FrameNet's XML into the standard split and the ontology, as JSON
    Corpus(corpus::Args),
    /// Show the trainer what the networks would see of each sentence
    #[command(hide = true)]
    Features(super::features::Args),
}
