//! Where the output goes. A file grows as FILE.partial, in whole lines, and becomes FILE only when it is finished.

use std::fs::{self, File, TryLockError};
use std::io::{self, IsTerminal, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use same_file::Handle;

use super::checkpoint::{Checkpoint, Fingerprint, Tally};
use crate::cli::say;
use crate::formats::write::Format;
use crate::{Error, Result};

const PARTIAL: &str = ".partial";
const CHECKPOINT: &str = ".resume";

/// The most work that a kill can cost.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// What `-o` names.
pub enum Destination {
    Standard,
    /// A device or a named pipe, which cannot be replaced.
    Stream(PathBuf),
    /// A regular file, which may not exist yet.
    File(PathBuf),
}

impl Destination {
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != Path::new("-") && path != Path::new("/dev/stdout")) else {
            return Ok(Self::Standard);
        };
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => Err(cannot_write(path, "it is a folder; give -o the name of a file")),
            Ok(found) if !found.is_file() => Ok(Self::Stream(path.into())),
            Ok(found) if found.permissions().readonly() => Err(cannot_write(path, "it is read-only")),
            _ if !folder_of(path).is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) => {
                Err(cannot_write(path, "its folder does not exist; make that first"))
            }
            _ => Ok(Self::File(path.into())),
        }
    }

    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Standard) && io::stdout().is_terminal()
    }

    /// The format to write, where `--format` says `asked`.
    pub fn format(&self, asked: Option<Format>) -> Result<Format> {
        let usual = if self.is_terminal() { Format::Pretty } else { Format::Jsonl };
        let Some(path) = self.file() else { return Ok(asked.unwrap_or(usual)) };
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("gz") => Err(cannot_write(path, "output is not compressed; leave out .gz, or pipe it through gzip")),
            Some("tsv" | "xlsx" | "conllu" | "parquet") if asked.is_none() => {
                Err(cannot_write(path, "no output format has this extension; use .csv or .jsonl, or give --format"))
            }
            _ => Ok(asked.or(Format::of_path(path)).unwrap_or(usual)),
        }
    }

    /// The regular files that exist, and that the run would write.
    pub fn existing_files(&self) -> Vec<Handle> {
        match self {
            Self::Standard => Handle::stdout().into_iter().filter(is_regular).collect(),
            Self::Stream(_) => Vec::new(),
            Self::File(path) => {
                ["", PARTIAL, CHECKPOINT].iter().filter_map(|end| regular(&with_suffix(path, end))).collect()
            }
        }
    }
}

pub enum Output {
    /// A terminal, a pipe or a device.
    Stream(String, Box<dyn Write>),
    /// Standard output, which the shell sent to a file.
    Redirected(File),
    Partial(Box<Partial>),
}

pub struct Partial {
    file: File,
    /// What it becomes.
    path: PathBuf,
    /// `None` for input that cannot be read again.
    run: Option<Fingerprint>,
    saved: Instant,
}

impl Output {
    /// Also gives what the output holds already, which is nothing unless it is to `resume`.
    pub fn open(destination: Destination, run: Option<Fingerprint>, resume: bool) -> Result<(Self, Tally)> {
        if resume && run.is_none() {
            let why = "--resume needs regular files for input and output, since a pipe cannot be read again";
            return Err(Error::Options(why.into()));
        }
        let output = match destination {
            Destination::File(path) => return Partial::open(path, run, resume),
            Destination::Stream(path) => {
                let stream = File::options().write(true).open(&path).map_err(|cause| cannot_write(&path, cause))?;
                Self::Stream(path.display().to_string(), Box::new(stream))
            }
            Destination::Standard => {
                let file =
                    Handle::stdout().ok().filter(is_regular).and_then(|handle| handle.as_file().try_clone().ok());
                file.map_or_else(|| Self::Stream("standard output".into(), Box::new(io::stdout())), Self::Redirected)
            }
        };
        Ok((output, Tally::default()))
    }

    pub fn is_file(&self) -> bool {
        !matches!(self, Self::Stream(..))
    }

    pub fn name(&self) -> String {
        match self {
            Self::Stream(name, _) => name.clone(),
            Self::Redirected(_) => "standard output".into(),
            Self::Partial(partial) => partial.path.display().to_string(),
        }
    }

    /// A file gets all of `lines` or none.
    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let file = match self {
            Self::Stream(_, stream) => return stream.write_all(lines).and_then(|()| stream.flush()),
            Self::Redirected(file) => file,
            Self::Partial(partial) => &mut partial.file,
        };
        let length = file.metadata()?.len();
        file.write_all(lines).inspect_err(|_| drop(cut(file, length)))
    }

    pub fn save_now_and_then(&mut self, done: &Tally) -> io::Result<()> {
        match self {
            Self::Partial(partial) if partial.saved.elapsed() >= SAVE_EVERY => partial.save(done),
            _ => Ok(()),
        }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        let Self::Partial(partial) = self else { return Ok(()) };
        partial.file.sync_data()?;
        fs::rename(with_suffix(&partial.path, PARTIAL), &partial.path)?;
        remove(&with_suffix(&partial.path, CHECKPOINT))
    }

    /// Leaves no trace of an output that has nothing in it.
    pub fn discard(self) {
        if let Self::Partial(partial) = self {
            [CHECKPOINT, PARTIAL].into_iter().for_each(|end| drop(remove(&with_suffix(&partial.path, end))));
        }
    }

    /// Leaves an unfinished output as useful as it can be. Returns the end of a message, which says where it is.
    pub fn abandon(self, done: &Tally) -> String {
        let Self::Partial(mut partial) = self else { return String::new() };
        let path = with_suffix(&partial.path, PARTIAL);
        // On a full disk this fails, and the checkpoint before it still holds.
        let _ = partial.save(done);
        let advice = if partial.run.is_some() { ", and the same command with --resume goes on from there" } else { "" };
        format!("; the finished part is in {}{advice}", path.display())
    }
}

impl Partial {
    fn open(path: PathBuf, run: Option<Fingerprint>, resume: bool) -> Result<(Output, Tally)> {
        // A link stays a link, and the file that it points at is replaced.
        let path = if path.is_symlink() { path.canonicalize().unwrap_or(path) } else { path };
        let (partial, checkpoint) = (with_suffix(&path, PARTIAL), with_suffix(&path, CHECKPOINT));
        let failed = |cause: io::Error| cannot_write(&path, format_args!("{cause}{}", cure(&cause)));
        let interrupted = partial.exists() && checkpoint.exists();
        let mut file = File::options().write(true).create(true).truncate(false).open(&partial).map_err(failed)?;
        // Some file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(cannot_write(&path, "another run is writing it; wait for that, or name another file"));
        }
        let done = match &run {
            Some(run) if resume && interrupted => {
                resume_point(&checkpoint, run, file.metadata().map_err(failed)?.len()).map_err(|why| {
                    Error::Options(format!(
                        "cannot resume {}: {why}; to start again, leave out --resume",
                        path.display()
                    ))
                })?
            }
            _ => {
                if interrupted {
                    say(format_args!("warning: starting again, over {}, as --resume was not given", partial.display()));
                }
                remove(&checkpoint).map_err(failed)?;
                Tally::default()
            }
        };
        cut(&mut file, done.bytes).map_err(failed)?;
        if let Ok(earlier) = fs::metadata(&path) {
            file.set_permissions(earlier.permissions()).map_err(failed)?;
        }
        if done.pieces > 0 {
            say(format_args!("resuming after {done}"));
        }
        let mut partial = Self { file, path: path.clone(), run, saved: Instant::now() };
        partial.save(&done).map_err(failed)?;
        Ok((Output::Partial(Box::new(partial)), done))
    }

    fn save(&mut self, done: &Tally) -> io::Result<()> {
        if let Some(run) = self.run.clone() {
            // The checkpoint must not reach the disk before the lines that it counts.
            self.file.sync_data()?;
            Checkpoint { run, done: *done }.save(&with_suffix(&self.path, CHECKPOINT))?;
        }
        self.saved = Instant::now();
        Ok(())
    }
}

/// Where `run` can go on in a partial file of `length` bytes, or why it cannot.
fn resume_point(checkpoint: &Path, run: &Fingerprint, length: u64) -> Result<Tally, String> {
    let earlier = Checkpoint::load(checkpoint).map_err(|cause| format!("{}: {cause}", checkpoint.display()))?;
    match run.change_since(&earlier.run) {
        Some(what) => Err(format!("{what} changed since it was interrupted")),
        None if length < earlier.done.bytes => Err("its partial file has been cut short".into()),
        None => Ok(earlier.done),
    }
}

/// The end of a message about a failed write, where there is advice to give.
pub fn cure(cause: &io::Error) -> &'static str {
    use io::ErrorKind::{FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    match cause.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => "; make room for it",
        PermissionDenied | ReadOnlyFilesystem => "; name a file in a folder that you may write to",
        _ => "",
    }
}

fn cannot_write(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::Options(format!("cannot write {}: {why}", path.display()))
}

fn cut(file: &mut File, length: u64) -> io::Result<()> {
    file.set_len(length).and_then(|()| file.seek(SeekFrom::Start(length))).map(drop)
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    [path.as_os_str(), suffix.as_ref()].join(std::ffi::OsStr::new("")).into()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The identity of a regular file. Nothing else is opened, since opening a named pipe waits.
pub fn regular(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

fn is_regular(handle: &Handle) -> bool {
    handle.as_file().metadata().is_ok_and(|found| found.is_file())
}
