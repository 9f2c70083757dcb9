//! Writes to the cache so that a file appears whole or not at all, even if the process is killed.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek};
use std::path::Path;

use tempfile::Builder;

use super::cache::Cache;
use super::pin::Pin;

/// A lock on the cache's folder, which the system releases if its holder dies. It only keeps several processes from
/// downloading the same file, so where folders cannot be locked they go on without it.
pub struct Lock(Option<File>);

impl Lock {
    /// Takes the lock, or gives `false` if another process holds it.
    pub fn try_acquire(&self) -> bool {
        !matches!(self.0.as_ref().map(File::try_lock), Some(Err(TryLockError::WouldBlock)))
    }
}

impl Cache {
    /// An empty file with no name, which the system deletes unless it is [persisted](Self::persist).
    pub fn temporary_file(&self) -> io::Result<File> {
        fs::create_dir_all(&self.root)?;
        tempfile::tempfile_in(&self.root)
    }

    /// The cache's lock, not yet acquired.
    pub fn lock(&self) -> Lock {
        Lock(File::open(&self.root).ok())
    }

    /// Makes a finished temporary file a blob, and links the snapshot to it. Both replace what was there.
    pub fn persist(&self, file: &File, pin: &Pin) -> io::Result<()> {
        file.sync_all()?;
        let (blob, named) = (self.blobs.join(&pin.sha256), self.snapshot.join(pin.name));
        create_atomically(&blob, |path| hard_link(file, path)).or_else(|_| copy_atomically(file, &blob))?;
        // Where there are no symbolic links, the snapshot holds the file itself.
        create_atomically(&named, |path| symlink(&Path::new("../../blobs").join(&pin.sha256), path))
            .or_else(|_| fs::rename(&blob, &named))
    }
}

/// Has `make` create a file beside `path`, and then renames it.
fn create_atomically(path: &Path, make: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    Builder::new().make_in(folder_for(path)?, make)?.persist(path).map_err(|failure| failure.error)
}

fn copy_atomically(mut file: &File, path: &Path) -> io::Result<()> {
    let mut copy = Builder::new().make_in(folder_for(path)?, |path| File::create_new(path))?;
    file.rewind()?;
    io::copy(&mut file, copy.as_file_mut())?;
    copy.as_file().sync_all()?;
    copy.persist(path).map(drop).map_err(|failure| failure.error)
}

fn folder_for(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map(|()| folder)
}

/// Names a file that has no name, which saves a copy.
#[cfg(target_os = "linux")]
fn hard_link(file: &File, path: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};

    Ok(linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn hard_link(_file: &File, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(unix)]
fn symlink(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(not(unix))]
fn symlink(_target: &Path, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
