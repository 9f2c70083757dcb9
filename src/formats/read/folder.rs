//! The files under a folder, sorted.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Something in a folder.
#[derive(Debug)]
pub enum FolderEntry {
    /// A file to read.
    File(Metadata),
    /// Something else, and why it is passed over.
    Skipped(&'static str),
    /// A file or a folder that cannot be read.
    Unreadable(io::Error),
}

/// Walks depth first, by the order of the names' bytes. It follows links, and leaves out names that start with a dot.
/// To sort them, it holds the names in the current folder and in those above it.
pub fn walk(folder: &Path) -> impl Iterator<Item = (PathBuf, FolderEntry)> {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    entries.filter_entry(|entry| !is_hidden(entry.path(), entry.depth())).filter_map(move |entry| {
        let found = match entry {
            Ok(entry) if entry.file_type().is_dir() => return None,
            Ok(entry) if entry.file_type().is_file() => entry.metadata().map(|found| (entry, FolderEntry::File(found))),
            Ok(entry) => Ok((entry, FolderEntry::Skipped("it is not a regular file"))),
            Err(error) => Err(error),
        };
        match found {
            Ok((entry, kind)) => Some((entry.into_path(), kind)),
            // A broken link is reported before the filter sees it.
            Err(error) if error.path().is_some_and(|path| is_hidden(path, error.depth())) => None,
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let link_loop = FolderEntry::Skipped("it links to a folder that it is in");
                Some((path, error.into_io_error().map_or(link_loop, FolderEntry::Unreadable)))
            }
        }
    })
}

fn is_hidden(path: &Path, depth: usize) -> bool {
    depth > 0 && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
