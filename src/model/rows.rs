//! The names of a table's rows.

use foldhash::HashMap;

/// Finds a row by its name. Row 0 serves for every name that is not listed.
#[derive(Debug, Clone, Default)]
pub struct Rows {
    by_name: HashMap<Box<str>, u32>,
    count: usize,
}

impl Rows {
    /// Numbers the names from 0.
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> = names.collect();
        Self { count: names.len(), by_name: names.into_iter().map(Box::from).zip(0..).collect() }
    }

    /// How many rows the table must have, row 0 included.
    pub fn count(&self) -> usize {
        self.count.max(1)
    }

    /// The row of this name, if it has its own.
    pub fn find(&self, name: &str) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    /// The row of this name, or row 0.
    pub fn row(&self, name: &str) -> u32 {
        self.find(name).unwrap_or(0)
    }
}
