//! The tables in which the host looks words and features up.
//!
//! A model has well over 100,000 names. Every table here is a flat array of integers, with no allocation for each name.

mod map;
mod names;
mod pool;

pub use map::NameMap;
pub(crate) use names::name;
pub use names::{Name, NameId, Part, Term};
pub use pool::{Pool, PoolRange, TextPool};

/// Finds a row of a table by its name. Row 0 serves for every name that is not listed.
#[derive(Debug, Clone, Default)]
pub struct Vocabulary {
    rows: NameMap<u32>,
    count: usize,
}

impl Vocabulary {
    /// Numbers the names from 0. A name that is listed twice has its first row.
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let ids: Vec<_> = names.map(NameId::of).collect();
        Self { rows: ids.iter().copied().zip(0..ids.len() as u32).rev().collect(), count: ids.len() }
    }

    /// How many rows there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The row of this name, if it has its own.
    #[inline]
    pub fn find(&self, name: NameId) -> Option<u32> {
        self.rows.get(name)
    }

    /// The row of this name, or row 0.
    #[inline]
    pub fn row(&self, name: NameId) -> u32 {
        self.rows.get_or_default(name)
    }
}
