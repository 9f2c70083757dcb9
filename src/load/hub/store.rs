//! Writes to the cache so that a file appears whole or not at all, even if the process is killed.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek};
use std::path::Path;

use tempfile::Builder;

use super::cache::Cache;
use super::pin::Pin;

/// A lock on the cache's folder, which needs no file, and ends with its holder. It only saves processes from all
/// downloading the same file, so where folders cannot be locked they do without it.
pub struct Turn(Option<File>);

impl Turn {
    /// Takes the lock, and says whether it is now this process's turn.
    pub fn take(&self) -> bool {
        !matches!(self.0.as_ref().map(File::try_lock), Some(Err(TryLockError::WouldBlock)))
    }
}

impl Cache {
    /// An empty file with no name, of which the system leaves no trace unless it is [kept](Self::keep).
    pub fn draft(&self) -> io::Result<File> {
        fs::create_dir_all(&self.root)?;
        tempfile::tempfile_in(&self.root)
    }

    pub fn turn(&self) -> Turn {
        Turn(File::open(&self.root).ok())
    }

    /// Gives a finished draft its names, in place of whatever had them.
    pub fn keep(&self, draft: &File, pin: &Pin) -> io::Result<()> {
        draft.sync_all()?;
        let (blob, named) = (self.blobs.join(&pin.sha256), self.snapshot.join(pin.name));
        place(&blob, |path| name(draft, path)).or_else(|_| copy(draft, &blob))?;
        // Where there are no symbolic links, the snapshot holds the file itself.
        place(&named, |path| link(&Path::new("../../blobs").join(&pin.sha256), path))
            .or_else(|_| fs::rename(&blob, &named))
    }
}

/// Has `make` create a file beside `path`, and then renames it.
fn place(path: &Path, make: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    Builder::new().make_in(folder_for(path)?, make)?.persist(path).map_err(|failure| failure.error)
}

fn copy(mut draft: &File, path: &Path) -> io::Result<()> {
    let mut copy = Builder::new().make_in(folder_for(path)?, |path| File::create_new(path))?;
    draft.rewind()?;
    io::copy(&mut draft, copy.as_file_mut())?;
    copy.as_file().sync_all()?;
    copy.persist(path).map(drop).map_err(|failure| failure.error)
}

fn folder_for(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map(|()| folder)
}

/// Names a file that has no name, which saves a copy.
#[cfg(target_os = "linux")]
fn name(file: &File, path: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};

    Ok(linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn name(_file: &File, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(not(unix))]
fn link(_target: &Path, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
