//! The names and identities of files.

use std::path::{Path, PathBuf};

use same_file::Handle;

/// Added to the output's name while it is being written.
pub const PARTIAL: &str = ".partial";
/// Added to the output's name for its checkpoint.
pub const CHECKPOINT: &str = ".resume";

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    [path.as_os_str(), suffix.as_ref()].join(std::ffi::OsStr::new("")).into()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The identity of a regular file. Nothing else is opened, since opening a named pipe blocks.
pub fn regular_file(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

pub fn is_regular_file(handle: &Handle) -> bool {
    handle.as_file().metadata().is_ok_and(|found| found.is_file())
}

/// Removes a file, if it exists.
pub fn remove(path: &Path) -> std::io::Result<()> {
    match std::fs::remove_file(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}
