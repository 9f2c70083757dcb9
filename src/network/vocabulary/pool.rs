//! Many short lists, or many short texts, in one flat array.

use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};

/// Where one list or one text is in its pool. The default is an empty one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PoolRange {
    start: u32,
    end: u32,
}

impl PoolRange {
    fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    /// Whether it has nothing.
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    fn indices(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Lists, end to end.
#[derive(Debug, Clone)]
pub struct Pool<T>(Vec<T>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Pool<T> {
    /// Adds a list.
    pub fn add(&mut self, items: impl IntoIterator<Item = T>) -> PoolRange {
        let start = self.0.len();
        self.0.extend(items);
        PoolRange::new(start..self.0.len())
    }

    /// Gives a list one more item. Unless it is the pool's last, it moves to the end, and leaves a gap.
    #[must_use]
    pub fn append(&mut self, list: PoolRange, item: T) -> PoolRange {
        let items = &mut self.0;
        if list.indices().end != items.len() {
            items.extend_from_within(list.indices());
        }
        items.push(item);
        PoolRange::new(items.len() - list.indices().len() - 1..items.len())
    }
}

impl<T> Index<PoolRange> for Pool<T> {
    type Output = [T];

    fn index(&self, list: PoolRange) -> &[T] {
        &self.0[list.indices()]
    }
}

impl<T> IndexMut<PoolRange> for Pool<T> {
    fn index_mut(&mut self, list: PoolRange) -> &mut [T] {
        &mut self.0[list.indices()]
    }
}

/// Texts, end to end.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TextPool(String);

impl TextPool {
    /// Adds a text.
    pub fn add(&mut self, text: &str) -> PoolRange {
        self.0.push_str(text);
        PoolRange::new(self.0.len() - text.len()..self.0.len())
    }
}

impl Index<PoolRange> for TextPool {
    type Output = str;

    #[inline]
    fn index(&self, text: PoolRange) -> &str {
        &self.0[text.indices()]
    }
}
