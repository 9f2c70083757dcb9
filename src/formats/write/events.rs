//! `events`: a row per frame, safe to open in a spreadsheet.

use std::io::{self, Write};

use super::csv::{self, Cell};
use super::{RecordInfo, Writer};
use crate::{EventRow, Sentence};

pub(super) fn header(out: &mut Vec<u8>, writer: &Writer) {
    csv::header_of(out, writer, &format!("id,{}", EventRow::COLUMNS.join(",")));
}

pub(super) fn sentence(
    out: &mut dyn Write,
    writer: &Writer,
    record: &RecordInfo,
    sentence: &Sentence,
) -> io::Result<()> {
    let (id, last) = csv::shared_cells(writer, record, sentence);
    for row in sentence.event_rows() {
        let (frame, unit, target) = (Cell(row.frame), Cell(row.lu), Cell(row.target));
        write!(out, "{id},{},{frame},{unit},{target},{},{}", row.sentence, row.score, row.status)?;
        let roles = [&row.actor, &row.undergoer, &row.time, &row.place, &row.other_roles].map(Option::as_deref);
        for text in [row.reported_by].into_iter().chain(roles) {
            write!(out, ",{}", Cell(text.unwrap_or_default()))?;
        }
        writeln!(out, ",{},{},{},{last}", row.target_start, row.target_end, row.offset)?;
    }
    Ok(())
}
