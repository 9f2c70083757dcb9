//! The input formats, and the signs that a file is in another format than the one that it is read in.

use std::path::Path;

use super::report::Warning;
use super::subtitles;

/// How a file is laid out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum InputFormat {
    /// Every line is a record, and is split into sentences
    Text,
    /// A file is a record: single line breaks are spaces, and blank lines end sentences
    Prose,
    /// Every line is exactly one sentence
    Lines,
    /// A JSON object on each line, or one array of them (.jsonl, .ndjson, .json)
    Jsonl,
    /// A table with a header, separated by commas, tabs, semicolons or bars (.csv, .tsv)
    #[value(alias = "tsv")]
    Csv,
    /// CoNLL-U, from Universal Dependencies (.conllu)
    Conllu,
    /// open-SESAME's 15 columns, or CoNLL-X's 10 (.conll)
    Conll,
    /// A web page is a record, whose text is what a browser shows (.html, .htm)
    Html,
    /// A Markdown file is a record, without its markup and its blocks of code
    #[value(alias = "md")]
    Markdown,
    /// A SubRip or WebVTT file is a record, whose sentences run across cues (.srt, .vtt)
    #[value(alias = "srt", alias = "vtt")]
    Subtitles,
    /// A table with a header, in a sheet of an Excel workbook (.xlsx)
    Xlsx,
}

impl InputFormat {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        match extension(&path.file_name()?.to_string_lossy())?.as_str() {
            "jsonl" | "ndjson" | "json" => Some(Self::Jsonl),
            "csv" | "tsv" => Some(Self::Csv),
            "conllu" => Some(Self::Conllu),
            "conll" => Some(Self::Conll),
            "html" | "htm" | "xhtml" => Some(Self::Html),
            "srt" | "vtt" => Some(Self::Subtitles),
            "xlsx" | "xlsm" => Some(Self::Xlsx),
            _ => None,
        }
    }

    /// Whether a whole file is one record, which is known by the file's name.
    pub(super) fn is_document(self) -> bool {
        matches!(self, Self::Prose | Self::Html | Self::Markdown | Self::Subtitles)
    }
}

/// In lower case, and before any extension for compression.
fn extension(name: &str) -> Option<String> {
    let name = name.to_ascii_lowercase();
    let name = [".gz", ".zst", ".zstd"].into_iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
    Some(name.rsplit_once('.')?.1.to_owned())
}

/// A warning for a file that is read as plain text, if its name or its first bytes say that it has a structure.
pub(super) fn structure_warning(name: &str, head: &[u8]) -> Option<Warning> {
    let by_name = extension(name).and_then(|extension| warning_for(&extension));
    by_name.or_else(|| warning_for(usual_extension(head)?))
}

fn warning_for(extension: &str) -> Option<Warning> {
    let (kind, hint) = match extension {
        "md" | "markdown" | "mdx" | "rmd" | "qmd" => ("Markdown", "give --input-format markdown"),
        "html" | "shtml" => ("HTML", "give --input-format html"),
        "srt" => ("subtitles", "give --input-format subtitles"),
        "json" | "jl" | "jsonlines" | "ldjson" => ("JSON", "for records, give --input-format jsonl"),
        "tab" | "psv" => ("a table", "give --input-format csv"),
        "conllx" => ("CoNLL", "give --input-format conll"),
        "ass" | "ssa" | "sbv" | "ttml" => ("subtitles", "convert them to SubRip or WebVTT"),
        "eml" | "mbox" | "mht" | "mhtml" => ("mail", "take the bodies out of their headers and encodings first"),
        "rtf" => ("RTF", "save it as plain text first"),
        "xml" | "rss" | "atom" | "tei" | "sgm" | "sgml" | "svg" => ("XML", "take the text out of its tags first"),
        "tex" => ("LaTeX", "convert it to plain text first"),
        "rst" | "adoc" | "org" => ("markup", "convert it to plain text or Markdown first"),
        "yaml" | "yml" | "toml" | "ipynb" | "sql" | "ics" => {
            ("structured data", "export its text as CSV or JSON Lines")
        }
        _ => return None,
    };
    Some(Warning::Structured { kind, hint })
}

/// The extension that a file which starts with `head` usually has.
fn usual_extension(head: &[u8]) -> Option<&'static str> {
    const STARTS: [(&str, &str); 10] = [
        ("<!doctypehtml", "html"),
        ("<html", "html"),
        ("<?xml", "xml"),
        ("{\\rtf", "rtf"),
        ("webvtt", "srt"),
        ("{\"", "json"),
        ("[{\"", "json"),
        ("return-path:", "eml"),
        ("delivered-to:", "eml"),
        ("mime-version:", "eml"),
    ];
    let head = String::from_utf8_lossy(&head[..head.len().min(128)]).to_ascii_lowercase();
    let squeezed: String = head.split_whitespace().collect();
    let found = STARTS.into_iter().find(|(start, _)| squeezed.starts_with(start)).map(|(_, extension)| extension);
    found.or_else(|| subtitles::times(head.trim_start().lines().nth(1)?).map(|_| "srt"))
}
