//! The flags of the parse command.

use std::path::PathBuf;

use encoding_rs::Encoding;

use crate::cli::model_args::ModelArgs;
use crate::formats::read::{InputFormat, Settings};
use crate::formats::record::{Columns, Given};
use crate::formats::write::Format;
use crate::{Lexicon, Model, Options, Parser};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Files or folders to parse [default: standard input, also named -]
    ///
    /// Files may be compressed with gzip or zstd. A folder is read recursively, in sorted order, without names that start with a dot.
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub input: InputArgs,

    #[command(flatten)]
    pub selection: SelectionArgs,

    #[command(flatten)]
    pub output: OutputArgs,

    #[command(flatten)]
    pub model: ModelArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Parse this instead of a file
    #[arg(long, value_name = "STRING", allow_hyphen_values = true, conflicts_with_all = ["paths", "encoding"])]
    pub text: Option<String>,

    /// How the input is laid out
    ///
    /// By default each file's extension decides, in any case, before .gz or .zst. Other files and standard input are text, and
    /// other files of a folder are prose. In text, lines and jsonl, each line is answered as soon as it is complete,
    /// so a pipe works as a dialogue.
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    pub input_format: Option<InputFormat>,

    /// The column or JSON key with the text, in any letter case [default: text]
    ///
    /// a.b names the key b inside the key a. A key that is named wins over a record's tokens.
    #[arg(long, value_name = "NAME")]
    pub column: Option<String>,

    /// The column or JSON key with the id [default: id; without one, the line or row number]
    #[arg(long, value_name = "NAME")]
    pub id_column: Option<String>,

    /// Copy these columns or JSON keys to the output
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub keep: Vec<String>,

    /// The sheet of an xlsx workbook [default: the first visible one that has the columns]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,

    /// The input's encoding, such as shift_jis or utf-16le
    ///
    /// A byte-order mark always decides. With neither, input is UTF-8, and a line that is not is read as
    /// Windows-1252, with one warning for each file.
    #[arg(long, value_name = "LABEL", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,

    /// Take this much from the input's gold frames, and predict the rest
    #[arg(long, value_name = "PART")]
    pub given: Option<Given>,

    /// Use the heads in CoNLL-U input
    ///
    /// They follow other conventions than the heads that the model was trained on, so by default it finds its own.
    #[arg(long)]
    pub conllu_heads: bool,
}

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionArgs {
    /// Which words and senses are known: extended or framenet
    ///
    /// extended adds model-labelled senses of today's English to FrameNet's, and lets a word evoke nothing.
    #[arg(long, value_name = "NAME", default_value_t)]
    pub lexicon: Lexicon,

    /// Keep only these frames, and only sentences that have one
    ///
    /// Killing+ adds the frames that inherit from Killing. This is much faster than filtering afterwards, since a
    /// word that cannot evoke a wanted frame is never encoded. `kid-infer inspect WORD` lists a word's frames.
    #[arg(long, value_name = "FRAME,FRAME", value_delimiter = ',')]
    pub only: Vec<String>,

    /// Keep only frames of things that happen or are done
    ///
    /// These are verbs, and nouns such as "attack". Things, places, numbers and dates go.
    #[arg(long)]
    pub events: bool,

    /// Drop frames and elements that score less than this, from 0 to 1
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    pub min_score: Option<f32>,

    /// Drop elements that score less than this [default: --min-score]
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    pub min_element_score: Option<f32>,
}

impl SelectionArgs {
    pub fn options(&self, threads: usize) -> Options {
        let only = self.only.iter().map(|name| name.trim().to_owned()).collect();
        Options { threads, only, min_score: self.min_score.unwrap_or_default(), ..Options::default() }
    }

    /// The options that leave out sentences, as they would be typed. The others do so only together with `--only`.
    pub fn narrowing(&self) -> String {
        if self.only.is_empty() {
            return String::new();
        }
        let events = if self.events { " --events" } else { "" };
        let score = self.min_score.map(|score| format!(" --min-score {score}")).unwrap_or_default();
        format!("--only {}{events}{score}", self.only.join(","))
    }

    /// A parser for one thread.
    pub fn parser(&self, model: &Model) -> crate::Result<Parser> {
        let mut parser = model.parser(self.options(1))?;
        parser.set_lexicon(self.lexicon);
        parser.set_events(self.events);
        parser.set_min_element_score(self.min_element_score)?;
        Ok(parser)
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// What to write
    ///
    /// By default the output file's extension decides. Without one it is pretty on a terminal, and jsonl elsewhere.
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    pub format: Option<Format>,

    /// Write to this file instead of standard output
    ///
    /// The output grows in FILE.partial, and replaces FILE only when it is finished.
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Go on with an interrupted -o run
    ///
    /// The result has the bytes of an unbroken run. It is refused if the input, the model or the options have
    /// changed. Where there is nothing to go on with, the run starts from the beginning.
    #[arg(long, requires = "output")]
    pub resume: bool,

    /// Add each token's lemma, part of speech, head and offsets
    #[arg(long)]
    pub syntax: bool,
}

impl InputArgs {
    pub fn settings(&self) -> Settings {
        let mut keep: Vec<String> = Vec::new();
        for name in self.keep.iter().map(|name| name.trim()) {
            keep.extend((!name.is_empty() && !keep.iter().any(|kept| kept == name)).then(|| name.to_owned()));
        }
        Settings {
            columns: Columns { text: self.column.clone(), id: self.id_column.clone(), keep, given: self.given },
            format_named: self.input_format.is_some(),
            sheet: self.sheet.clone(),
            encoding: self.encoding,
            conllu_heads: self.conllu_heads,
        }
    }

    /// The flags that were given and mean something only in some formats, each with those formats.
    pub fn format_flags(&self) -> impl Iterator<Item = (&'static str, &'static [InputFormat])> {
        use InputFormat::{Conll, Conllu, Csv, Jsonl, Xlsx};
        let flags: [(_, _, &[_]); 6] = [
            (self.column.is_some(), "--column", &[Csv, Xlsx, Jsonl]),
            (self.id_column.is_some(), "--id-column", &[Csv, Xlsx, Jsonl]),
            (!self.keep.is_empty(), "--keep", &[Csv, Xlsx, Jsonl]),
            (self.sheet.is_some(), "--sheet", &[Xlsx]),
            (self.given.is_some(), "--given", &[Jsonl, Conll]),
            (self.conllu_heads, "--conllu-heads", &[Conllu]),
        ];
        flags.into_iter().filter(|&(given, ..)| given).map(|(_, flag, formats)| (flag, formats))
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    // Python and iconv spell some labels with other hyphens than the web does: latin-1, utf_16_le, utf-8-sig.
    let label = label.to_ascii_lowercase().replace('_', "-");
    let label = label.trim_end_matches("-sig");
    [label, &label.replace('-', ""), &label.replace("16-", "16")]
        .into_iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or("use a label such as utf-8, utf-16le, windows-1252, iso-8859-2, macintosh, shift_jis or gbk")
}
