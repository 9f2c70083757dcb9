//! Finds a table's header, which may stand under titles and notes, and makes records of the rows below it.

use std::borrow::Cow;

use super::report::{ReadError, missing};
use super::to_json;
use crate::formats::record::{Columns, Record, row_text, same_name};

/// How many rows down the header may be.
pub(super) const HEAD_ROWS: usize = 100;

/// A row that is not empty.
pub(super) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
    /// Whether an empty row stands straight above it.
    pub after_gap: bool,
}

impl Row {
    /// How many cells are not empty.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    /// The exact name wins over one in another case.
    fn position(&self, name: &str) -> Option<usize> {
        let exact = self.cells.iter().position(|cell| cell.trim() == name);
        exact.or_else(|| self.cells.iter().position(|cell| same_name(cell, name)))
    }

    /// Whether no cell is a number or a sentence, as some in a row of data would be.
    fn has_only_names(&self) -> bool {
        let is_data = |cell: &str| {
            let abbreviated = cell.len() <= "Ref.".len();
            cell.starts_with(|c: char| c.is_ascii_digit()) || (cell.ends_with(['.', '!']) && !abbreviated)
        };
        !self.cells.iter().any(|cell| is_data(cell.trim()))
    }
}

pub(super) struct Header {
    /// Which of the ways to split the rows has it.
    pub split: usize,
    pub line: u64,
    pub width: usize,
    /// Whether the rows above it may be a table too.
    pub doubtful: bool,
    text: usize,
    id: Option<usize>,
    keep: Vec<usize>,
}

impl Header {
    /// `splits` has the first rows of a file, once for each separator that it may have. An empty file has no header.
    pub fn find(splits: &[Vec<Row>], columns: &Columns) -> Result<Option<Self>, ReadError> {
        let mut all: Vec<_> = (0..splits.len())
            .flat_map(|split| (0..splits[split].len()).map(move |at| PossibleHeader { splits, split, at }))
            .collect();
        all.sort_by_cached_key(|each| (each.row().line, usize::MAX - each.row().filled()));
        let mut headers = all.iter().filter(|each| each.may_be_header(columns));
        let best = headers.next().map(|first| {
            // A title or a note may be the column's name too, but then it is not a part of a table.
            let stands_alone = first.row().filled() == 1 || first.below().is_some_and(|below| first.is_apart(below));
            let better = |later: &&PossibleHeader| later.has_id(columns) && later.row().has_only_names();
            headers.find(better).filter(|_| stands_alone && !first.has_id(columns)).unwrap_or(first)
        });
        // Without one, the message lists the cells of the likeliest row.
        let Some(found) = best.or_else(|| all.iter().find(|each| each.matches_row_below())).or(all.first()) else {
            return Ok(None);
        };
        let row = found.row();
        let needed = |name: &str, flag| row.position(name).ok_or_else(|| missing("column", name, flag, &row.cells));
        Ok(Some(Self {
            split: found.split,
            line: row.line,
            width: row.cells.len(),
            doubtful: found.is_inside_table() && !found.is_apart(row),
            text: needed(columns.text_name(), "--column")?,
            id: match &columns.id {
                Some(name) => Some(needed(name, "--id-column")?),
                None => row.position(columns.id_name()),
            },
            keep: columns.keep.iter().map(|name| needed(name, "--keep")).collect::<Result<_, _>>()?,
        }))
    }

    /// Cells that are missing at the end are empty.
    pub fn record(&self, mut cells: Vec<Cow<str>>) -> Record {
        cells.resize(self.width, Cow::default());
        Record {
            id: self.id.map(|column| to_json(&cells[column])),
            kept: self.keep.iter().map(|&column| Some(to_json(&cells[column]))).collect(),
            input: Ok(row_text(cells.swap_remove(self.text).into_owned())),
        }
    }
}

/// A row that may be the header.
struct PossibleHeader<'a> {
    splits: &'a [Vec<Row>],
    split: usize,
    at: usize,
}

impl PossibleHeader<'_> {
    fn rows(&self) -> &[Row] {
        &self.splits[self.split]
    }

    fn row(&self) -> &Row {
        &self.rows()[self.at]
    }

    fn below(&self) -> Option<&Row> {
        self.rows().get(self.at + 1)
    }

    fn has_id(&self, columns: &Columns) -> bool {
        self.row().position(columns.id_name()).is_some()
    }

    fn matches_row_below(&self) -> bool {
        let row = self.row();
        row.filled() > 1
            && self.below().is_some_and(|below| !self.is_apart(below) && below.cells.len() == row.cells.len())
    }

    /// Whether an empty row sets `row` apart from the one above. It does not where every row has one.
    fn is_apart(&self, row: &Row) -> bool {
        row.after_gap && !self.rows().iter().skip(1).all(|row| row.after_gap)
    }

    /// Whether a row above it is as wide, so that it may be a row of data.
    fn is_inside_table(&self) -> bool {
        let row = self.row();
        let as_wide = |above: &Row| above.filled() >= row.filled() || above.cells.len() == row.cells.len();
        self.rows()[..self.at].iter().any(|above| above.filled() > 1 && as_wide(above)) || self.is_inside_other_table()
    }

    /// The same for the other separators, since a comma in a cell of a tab-separated file makes no column.
    fn is_inside_other_table(&self) -> bool {
        let others = self.splits.iter().enumerate().filter(|&(split, _)| split != self.split);
        others.flat_map(|(_, rows)| rows.windows(2)).any(|pair| {
            pair[1].line == self.row().line && pair[0].filled() > 1 && pair[0].cells.len() == pair[1].cells.len()
        })
    }

    fn may_be_header(&self, columns: &Columns) -> bool {
        let row = self.row();
        let Some(column) = row.position(columns.text_name()) else { return false };
        if !self.is_inside_table() {
            return true;
        }
        let widest =
            !self.is_inside_other_table() && self.rows()[..self.at].iter().all(|above| above.filled() < row.filled());
        let apart = self.is_apart(row);
        // A value comes again in its column, and a name does not.
        let recurs = self.rows()[self.at + 1..]
            .iter()
            .chain(self.rows()[..self.at].last().filter(|_| !apart))
            .any(|other| other.cells != row.cells && other.cells.get(column) == row.cells.get(column));
        (apart && widest) || (row.has_only_names() && !recurs && (apart || widest || self.has_id(columns)))
    }
}
