//! The names of a table's rows.
//!
//! A model has well over 100,000 of them. They stay in one string, since an allocation for each would take a good part
//! of a cold start.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Finds a row by its name. Row 0 serves for every name that is not listed.
#[derive(Debug, Clone, Default)]
pub struct Vocabulary {
    text: String,
    /// Where each row's name is in `text`.
    names: Vec<Range<usize>>,
    by_name: HashTable<u32>,
    hasher: RandomState,
}

impl Vocabulary {
    /// Numbers the names from 0.
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> = names.collect();
        let mut rows = Self { by_name: HashTable::with_capacity(names.len()), ..Self::default() };
        names.into_iter().for_each(|name| rows.push(name));
        rows
    }

    /// Adds a row. If the name has one already, that is still the one that is found.
    pub fn push(&mut self, name: &str) {
        let Self { text, names, by_name, hasher } = self;
        let row = names.len() as u32;
        names.push(text.len()..text.len() + name.len());
        text.push_str(name);
        let name_of = |&row: &u32| &text[names[row as usize].clone()];
        by_name
            .entry(hasher.hash_one(name), |row| name_of(row) == name, |row| hasher.hash_one(name_of(row)))
            .or_insert(row);
    }

    /// How many names there are.
    pub fn count(&self) -> usize {
        self.names.len()
    }

    /// The row of this name, if it has its own.
    pub fn find(&self, name: &str) -> Option<u32> {
        let has_it = |&row: &u32| &self.text[self.names[row as usize].clone()] == name;
        self.by_name.find(self.hasher.hash_one(name), has_it).copied()
    }

    /// The row of this name, or row 0.
    pub fn row(&self, name: &str) -> u32 {
        self.find(name).unwrap_or(0)
    }
}

/// A number for each of some names, and 0 for all others.
#[derive(Debug, Clone, Default)]
pub struct Weights {
    pub(crate) names: Vocabulary,
    pub(crate) numbers: Vec<f32>,
}

impl Weights {
    /// The number of this name.
    pub fn of(&self, name: &str) -> f32 {
        self.names.find(name).map_or(0.0, |row| self.numbers[row as usize])
    }
}
