//! `csv`: a row per frame element, safe to open in a spreadsheet.

use std::fmt;
use std::io::{self, Write};

use serde_json::value::RawValue;

use super::{CodePoints, RecordInfo, Writer, phrase, plain, rounded};
use crate::Sentence;

const COLUMNS: &str =
    "id,sentence,frame_index,frame,lu,frame_score,target,element,core,element_score,head,element_text,start,end,text";

pub(super) fn header(out: &mut Vec<u8>, writer: &Writer) {
    header_of(out, writer, COLUMNS);
}

/// A header of these columns, then the file and the kept columns.
pub(super) fn header_of(out: &mut Vec<u8>, writer: &Writer, columns: &str) {
    out.extend(columns.as_bytes());
    for name in writer.files.then_some("file").into_iter().chain(writer.keep.iter().map(String::as_str)) {
        out.extend(format!(",{}", Cell(name)).as_bytes());
    }
    out.push(b'\n');
}

/// What a sentence's rows start with (the id) and end with (the text, the file and the kept columns).
pub(super) fn shared_cells(writer: &Writer, record: &RecordInfo, sentence: &Sentence) -> (String, String) {
    let id = record.id.map(value).unwrap_or_default();
    let mut last = vec![Cell(&sentence.text).to_string()];
    last.extend(writer.files.then(|| Cell(record.file.unwrap_or_default()).to_string()));
    last.extend(
        (0..writer.keep.len()).map(|at| record.keep.get(at).and_then(Option::as_deref).map(value).unwrap_or_default()),
    );
    (id, last.join(","))
}

pub(super) fn sentence(
    out: &mut dyn Write,
    writer: &Writer,
    record: &RecordInfo,
    sentence: &Sentence,
) -> io::Result<()> {
    let points = CodePoints::new(&sentence.text);
    let (id, last) = shared_cells(writer, record, sentence);
    for (index, frame) in sentence.frames.iter().enumerate() {
        let (name, unit, target) = (Cell(&frame.name), Cell(&frame.lu), Cell(&frame.target.text));
        let first = format!("{id},{},{index},{name},{unit},{},{target}", sentence.index, rounded(frame.score));
        if frame.elements.is_empty() {
            writeln!(out, "{first},,,,,,,,{last}")?;
        }
        for element in &frame.elements {
            writeln!(
                out,
                "{first},{},{},{},{},{},{},{},{last}",
                Cell(&element.name),
                element.core,
                rounded(element.score),
                Cell(phrase(sentence, element.head..element.head + 1)),
                Cell(&element.text),
                points.at(element.start),
                points.at(element.end),
            )?;
        }
    }
    Ok(())
}

/// The cell for a copied JSON value. A number stays a number, even if it is negative.
fn value(value: &RawValue) -> String {
    let is_number = value.get().starts_with(|c: char| c == '-' || c.is_ascii_digit());
    if is_number { value.get().to_owned() } else { Cell(&plain(value)).to_string() }
}

/// Text as a cell: quoted as RFC 4180 says, and after an apostrophe if a spreadsheet would take it for a formula.
pub(super) struct Cell<'a>(pub &'a str);

impl fmt::Display for Cell<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0;
        let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        // Some spreadsheets also split at semicolons and tabs, which would start a cell that has no guard.
        if text.contains([',', '"', '\n', '\r', ';', '\t']) {
            write!(out, "\"{guard}{}\"", text.replace('"', "\"\""))
        } else {
            write!(out, "{guard}{text}")
        }
    }
}
