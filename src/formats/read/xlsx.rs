//! Excel workbooks. The file and its strings are held whole, and a sheet's rows are read one at a time.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use calamine::{CellErrorType, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::header::{HEAD_ROWS, Header, Row};
use super::report::{ReadError, Warning, missing};
use super::{Item, Label, Settings, Sink};
use crate::Error;
use crate::formats::record::same_name;

/// As in Excel.
const MAX_COLUMNS: u32 = 16_384;

pub(super) struct Workbook(Xlsx<Cursor<Vec<u8>>>);

/// A sheet that has the columns that were asked for.
pub(super) struct Sheet {
    name: String,
    header: Header,
}

impl Workbook {
    pub fn open(mut input: impl Read) -> Result<Self, ReadError> {
        let mut bytes = Vec::new();
        input.read_to_end(&mut bytes)?;
        Xlsx::new(Cursor::new(bytes)).map(Self).map_err(|cause| {
            ReadError::NotText(match cause {
                XlsxError::Password => "the workbook has a password; save a copy without it".into(),
                cause => format!("this is not a sound xlsx workbook ({cause}); save it again as xlsx or CSV"),
            })
        })
    }

    /// The sheet that was named, or else each visible one that has the columns. It is an error if none has.
    pub fn sheets(&mut self, settings: &Settings) -> Result<Vec<Sheet>, ReadError> {
        let wanted = |sheet: &&calamine::Sheet| match &settings.sheet {
            Some(name) => same_name(&sheet.name, name),
            None => sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible,
        };
        let names: Vec<_> = self.0.sheets_metadata().iter().filter(wanted).map(|sheet| sheet.name.clone()).collect();
        if let Some(name) = settings.sheet.as_ref().filter(|_| names.is_empty()) {
            return Err(missing("sheet", name, "--sheet", &self.0.sheet_names()));
        }
        let (mut sheets, mut faults) = (Vec::new(), Vec::new());
        for name in names {
            let head = self.rows(&name)?.take(HEAD_ROWS).collect::<io::Result<_>>()?;
            match Header::find(&[head], &settings.columns) {
                Ok(header) => sheets.extend(header.map(|header| Sheet { name, header })),
                Err(fault) => faults.push(format!("in the sheet {name:?}, {fault}")),
            }
        }
        if sheets.is_empty() && !faults.is_empty() { Err(ReadError::Column(faults.join("; "))) } else { Ok(sheets) }
    }

    pub fn read(&mut self, sink: &mut Sink) -> Result<(), ReadError> {
        let mut sheets = self.sheets(sink.settings)?.into_iter();
        let Some(Sheet { name, header }) = sheets.next() else { return Ok(()) };
        if let Some(other) = sheets.next() {
            sink.put(Item::Warning(header.line, Warning::OtherSheet { read: name.clone(), other: other.name }))?;
        }
        if header.doubtful {
            sink.put(Item::Warning(header.line, Warning::RowsAboveHeader))?;
        }
        let mut line = header.line;
        for row in self.rows(&name)? {
            match row {
                Ok(row) if row.line <= header.line => {}
                Ok(row) => {
                    line = row.line;
                    let record = header.record(row.cells.into_iter().map(Cow::Owned).collect());
                    sink.record(record, line - header.line, line)?;
                }
                Err(cause) => {
                    let error = Error::Input(format!("the rest of the sheet cannot be read: {cause}"));
                    return sink.whole(Label::new(&(line + 1 - header.line), sink.settings), line + 1, Err(error));
                }
            }
        }
        Ok(())
    }

    /// The rows that are not empty. A row's line is its number in the sheet.
    fn rows(&mut self, sheet: &str) -> io::Result<impl Iterator<Item = io::Result<Row>>> {
        let mut reader = self.0.worksheet_cells_reader(sheet).map_err(io::Error::other)?;
        let cells = std::iter::from_fn(move || reader.next_cell().transpose());
        let mut cells = cells
            .map(|cell| cell.map(|cell| (cell.get_position(), text(cell.get_value()))))
            .filter(|cell| !matches!(cell, Ok(((_, column), text)) if text.trim().is_empty() || *column >= MAX_COLUMNS))
            .peekable();
        let mut last_line = 0;
        Ok(std::iter::from_fn(move || {
            let number = match cells.peek()? {
                Ok(((row, _), _)) => *row,
                Err(_) => return cells.next()?.err().map(|cause| Err(io::Error::other(cause))),
            };
            let line = u64::from(number) + 1;
            let mut row =
                Row { line, cells: Vec::new(), after_gap: line > std::mem::replace(&mut last_line, line) + 1 };
            while let Some(Ok(((_, column), text))) =
                cells.next_if(|cell| matches!(cell, Ok(((row, _), _)) if *row == number))
            {
                let column = column as usize;
                row.cells.resize(row.cells.len().max(column + 1), String::new());
                row.cells[column] = text;
            }
            Some(Ok(row))
        }))
    }
}

/// A cell's value without its number format, and a date in ISO 8601.
fn text(value: &DataRef) -> String {
    match value {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if number.fract() == 0.0 => number.to_string(),
        // Excel stores 17 digits, and shows 15: 0.3, not 0.30000000000000004.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        DataRef::Bool(truth) => if *truth { "TRUE" } else { "FALSE" }.into(),
        DataRef::DateTime(moment) => date(moment),
        DataRef::Error(CellErrorType::GettingData) | DataRef::Empty => String::new(),
        DataRef::Error(error) => error.to_string(),
    }
}

fn date(moment: &ExcelDateTime) -> String {
    /// The day after 9999-12-31, in days since Excel's epoch.
    const END: f64 = 2_958_466.0;
    let days = moment.as_f64();
    if !(0.0..END).contains(&days) {
        return days.to_string();
    }
    if moment.is_duration() || days < 1.0 {
        let seconds = (days * 86_400.0).round() as u64;
        return format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
