//! What a reader has to say about a file.

use std::io;

use crate::Error;

/// The most bytes in a line, a row, an array element, a paragraph, or a file of markup.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// A sign that a file is not read as its owner meant. Each is given once for a file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Warning {
    #[error("not UTF-8, so lines like this are read as Windows-1252; if that is wrong, give --encoding")]
    NotUtf8,
    #[error("bytes that are not valid {0} are read as U+FFFD; is --encoding right?")]
    Undecodable(&'static str),
    #[error("sentences seem to run on across lines; for hard-wrapped text, give --input-format prose")]
    HardWrapped,
    #[error("this looks like {kind}, but is read as plain text; {hint}")]
    Structured { kind: &'static str, hint: &'static str },
    #[error("this row is taken as the header, and the rows above it are left out, though they may be a table too")]
    RowsAboveHeader,
    #[error(
        "a quotation runs from here to line {0} and is read as one cell, though its lines look like rows; if they \
         are, put quotes around each such cell, and double the quotes inside"
    )]
    QuoteSpansRows(u64),
    #[error("only the sheet {read:?} is read; for {other:?}, which has the column too, give --sheet")]
    OtherSheet { read: String, other: String },
}

impl Warning {
    /// Whether it says that the format is the wrong one. One flag mends that for all files, so once in a run is enough.
    pub fn concerns_format(&self) -> bool {
        matches!(self, Self::HardWrapped | Self::Structured { .. })
    }
}

/// Why a file was not read to its end.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It does not hold text.
    #[error("{0}")]
    NotText(String),
    /// It lacks a column or a sheet that was asked for.
    #[error("{0}")]
    Column(String),
    /// It cannot be opened.
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    /// The caller wants no more.
    #[error("reading was stopped")]
    Cancelled,
}

/// `what` is a line, a row, an array element, a paragraph or a file.
pub(super) fn too_large(what: &str) -> Error {
    Error::Input(format!("the {what} is over the limit of {} MiB; split it", MAX_RECORD_BYTES >> 20))
}

/// `what` is a column or a sheet, and `flag` is the one that names it.
pub(super) fn missing(what: &str, name: &str, flag: &str, found: &[impl AsRef<str>]) -> ReadError {
    let shown = |name: &str| format!("{:?}", name.trim().chars().take(60).collect::<String>());
    let found: Vec<_> = found.iter().map(AsRef::as_ref).filter(|name| !name.is_empty()).take(100).map(shown).collect();
    ReadError::Column(format!("there is no {what} {name:?}; give {flag} one of those found: {}", found.join(", ")))
}
