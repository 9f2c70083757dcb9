//! The files under a folder, sorted, in memory that does not grow with their number.

use std::collections::BinaryHeap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// The most names that are held for one folder. A larger one is listed again for each such page.
const PAGE: usize = 200_000;

/// Something in a folder.
#[derive(Debug)]
pub enum Entry {
    /// A file to read.
    File(Metadata),
    /// Something else, and why it is passed over.
    Skipped(&'static str),
    /// A file or a folder that cannot be read.
    Unreadable(io::Error),
}

/// Walks depth first, by the order of the names' bytes. It follows links, and leaves out names that start with a dot.
pub struct Folder {
    open: Vec<Listing>,
    page: usize,
}

impl Folder {
    /// Starts at `path`.
    pub fn new(path: &Path) -> Self {
        Self { open: vec![Listing::new(path.to_owned())], page: PAGE }
    }
}

impl Iterator for Folder {
    type Item = (PathBuf, Entry);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let path = match self.open.last_mut()?.next(self.page) {
                Ok(Some(path)) => path,
                Ok(None) => {
                    self.open.pop();
                    continue;
                }
                Err(cause) => return Some((self.open.pop()?.path, Entry::Unreadable(cause))),
            };
            let entry = match fs::metadata(&path) {
                Ok(metadata) if metadata.is_file() => Entry::File(metadata),
                Ok(metadata) if !metadata.is_dir() => Entry::Skipped("it is not a regular file"),
                Ok(_) => {
                    let inner = Listing::new(path.clone());
                    if self.open.iter().all(|outer| outer.real_path != inner.real_path) {
                        self.open.push(inner);
                        continue;
                    }
                    Entry::Skipped("it links to a folder that it is in")
                }
                Err(cause) => Entry::Unreadable(cause),
            };
            return Some((path, entry));
        }
    }
}

struct Listing {
    path: PathBuf,
    real_path: PathBuf,
    names: std::vec::IntoIter<OsString>,
    /// The next page has the names after this; `None` if there is no next page.
    after: Option<OsString>,
}

impl Listing {
    fn new(path: PathBuf) -> Self {
        let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
        Self { path, real_path, names: Vec::new().into_iter(), after: Some(OsString::new()) }
    }

    fn next(&mut self, page: usize) -> io::Result<Option<PathBuf>> {
        if let Some(after) = self.after.take_if(|_| self.names.len() == 0) {
            let mut first = BinaryHeap::new();
            for entry in fs::read_dir(&self.path)? {
                let name = entry?.file_name();
                let fits = first.len() < page || first.peek().is_some_and(|last| name < *last);
                if fits && name > after && !name.as_encoded_bytes().starts_with(b".") {
                    first.push(name);
                }
                if first.len() > page {
                    first.pop();
                }
            }
            self.after = first.peek().filter(|_| first.len() == page).cloned();
            self.names = first.into_sorted_vec().into_iter();
        }
        Ok(self.names.next().map(|name| self.path.join(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_the_same_however_many_pages_it_takes() {
        let root = tempfile::tempdir().unwrap();
        let names = ["a", "b/1", "b/2", "b/3", "c", "d", "e"];
        fs::create_dir(root.path().join("b")).unwrap();
        for name in names.iter().rev().chain(&[".hidden"]) {
            fs::write(root.path().join(name), "").unwrap();
        }
        for page in 1..=6 {
            let found: Vec<_> = Folder { page, ..Folder::new(root.path()) }.map(|(path, _)| path).collect();
            assert_eq!(found, names.map(|name| root.path().join(name)));
        }
    }
}
