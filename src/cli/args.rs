//! The command line. Each subcommand's own flags are in its own file.

use super::corpus;

const EXAMPLES: &str = "\
Examples:
  kid-infer --text \"He received the book as a gift from his uncle.\"
  kid-infer reviews.csv --column review --keep stars -o frames.csv
  kid-infer articles/ --only Attack+,Killing+ -o attacks.jsonl --resume";

const MANUAL: &str = "\
Records in:
  {\"id\": \"a7\", \"text\": \"He received the book. It was a gift.\"}
  {\"tokens\": [\"She\", \"gave\", \"up\"], \"targets\": [{\"tokens\": [1, 2], \"lu\": \"give up.v\"}]}
  Given tokens are one sentence and are kept as they are. Given lemmas, pos, heads and
  targets replace the parser's own. Some SegRNN models need deprels or tree too.

Records out:
  One for each sentence, in input order: id, sentence, offset, text, tokens and frames.
  Offsets count Unicode code points from 0, and ends are exclusive.

Limits:
  Running text without sentence ends is cut into windows of at most 200 tokens.
  A line, row, array element, paragraph or file of markup over 64 MiB is a bad record,
  and so is a given sentence of over 1,024 tokens, or whose given targets × tokens are
  over 1,048,576.

Exit status:
  0    All is parsed, or the reader of the output has gone.
  1    Some records were bad. Each has a message, and all others are in the output.
  2    The run could not start, or could not write.
  130  Ctrl-C stopped it. The output has whole lines.";

/// Reads English and says who did what to whom, in FrameNet's terms.
///
/// For each sentence it finds the words that evoke a frame (a kind of situation, such as Receiving), and the phrases
/// that fill the frame's roles (such as Recipient and Theme). Without a command, it parses.
#[derive(Debug, clap::Parser)]
#[command(name = "kid-infer", version, args_conflicts_with_subcommands = true, max_term_width = 100)]
#[command(after_help = EXAMPLES, after_long_help = format!("{EXAMPLES}\n\n{MANUAL}"))]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub parse: super::parse::Args,
}

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Measure load time, latency, throughput and memory
    Bench(super::bench::Args),
    /// Turn FrameNet's XML into the standard split and the ontology, as JSON
    Corpus(corpus::Args),
    /// Score the model, or a prediction file, against gold records
    Eval(super::eval::Args),
    /// Show the model's card; a frame's elements, words and relations; or a word's frames
    Inspect(super::inspect::Args),
    /// Rewrite a model file in the newest format, perhaps with a corrected lexicon
    Pack(super::pack::Args),
    /// Say what this machine will run on and why, and check every back end against the reference
    Doctor(super::doctor::Args),
    /// Serve an HTTP API, and a page to try it in
    Serve(super::serve::Args),
    /// Show the trainer what the networks would see of each sentence
    #[command(hide = true)]
    Features(super::features::Args),
}
