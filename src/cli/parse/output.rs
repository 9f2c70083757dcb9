//! Where the output goes. A file grows as FILE.partial, in whole lines, and becomes FILE only when it is finished.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, IsTerminal, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use same_file::Handle;

use super::checkpoint::{Checkpoint, Fingerprint};
use super::destination::{Destination, cannot_write};
use super::paths::{CHECKPOINT, PARTIAL, is_regular_file, remove, with_suffix};
use super::totals::Totals;
use crate::cli::say;
use crate::formats::write::{Format, Terminal};
use crate::{Error, Result};

/// The most work that a kill can cost.
const SAVE_EVERY: Duration = Duration::from_secs(1);

const BUFFER_BYTES: usize = 64 << 10;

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
    pub fn open(
        destination: Destination,
        format: Format,
        run: Option<Fingerprint>,
        resume: bool,
    ) -> Result<(Self, Totals)> {
        if resume && run.is_none() {
            let why = "--resume needs regular files for input and output, since a pipe cannot be read again";
            return Err(Error::Options(why.into()));
        }
        let output = match destination {
            Destination::File(path) => return Partial::open(path, run, resume),
            Destination::Stream(path) => {
                let stream = File::options().write(true).open(&path).map_err(|cause| cannot_write(&path, cause))?;
                Self::stream(path.display().to_string(), stream, format)
            }
            Destination::Standard => {
                let handle = Handle::stdout().ok().filter(is_regular_file);
                let file = handle.and_then(|handle| handle.as_file().try_clone().ok());
                file.map_or_else(|| Self::stream("standard output".into(), io::stdout(), format), Self::Redirected)
            }
        };
        Ok((output, Totals::default()))
    }

    fn stream(name: String, stream: impl Write + IsTerminal + 'static, format: Format) -> Self {
        // `pretty` has control codes of its own, and has already replaced those of the text.
        let filtered = stream.is_terminal() && format != Format::Pretty;
        let stream = BufWriter::with_capacity(BUFFER_BYTES, stream);
        Self::Stream(name, if filtered { Box::new(Terminal::new(stream, format)) } else { Box::new(stream) })
    }

    /// The input's paths as the run that began this output spelled them.
    pub fn input_names(&self) -> Option<&[String]> {
        if let Self::Partial(partial) = self { Some(&partial.run.as_ref()?.names) } else { None }
    }

    /// Whether an earlier run has written nothing to it.
    pub fn is_empty(&self) -> io::Result<bool> {
        if let Self::Partial(partial) = self { Ok(partial.file.metadata()?.len() == 0) } else { Ok(true) }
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

    /// Adds the whole lines that `write` writes. A file gets all of them or none.
    pub fn append(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let write = |out: &mut dyn Write| write(out).and_then(|()| out.flush());
        let file = match self {
            Self::Stream(_, stream) => return write(stream),
            Self::Redirected(file) => file,
            Self::Partial(partial) => &mut partial.file,
        };
        let length = file.metadata()?.len();
        let written = write(&mut BufWriter::with_capacity(BUFFER_BYTES, &*file));
        written.inspect_err(|_| drop(truncate(file, length)))
    }

    pub fn save_now_and_then(&mut self, done: &Totals) -> io::Result<()> {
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

    /// Saves the checkpoint of an unfinished output. Returns the end of a message, which says where the output is.
    pub fn abandon(self, done: &Totals) -> String {
        let Self::Partial(mut partial) = self else { return String::new() };
        let path = with_suffix(&partial.path, PARTIAL);
        // On a full disk this fails, and the checkpoint before it still holds.
        let _ = partial.save(done);
        let advice = if partial.run.is_some() { ", and the same command with --resume goes on from there" } else { "" };
        format!("; the finished part is in {}{advice}", path.display())
    }
}

impl Partial {
    fn open(path: PathBuf, mut run: Option<Fingerprint>, resume: bool) -> Result<(Output, Totals)> {
        // A link stays a link, and the file that it points at is replaced.
        let path = if path.is_symlink() { path.canonicalize().unwrap_or(path) } else { path };
        let (partial, checkpoint) = (with_suffix(&path, PARTIAL), with_suffix(&path, CHECKPOINT));
        let failed = |cause: io::Error| cannot_write(&path, format_args!("{cause}{}", hint(&cause)));
        let interrupted = partial.exists() && checkpoint.exists();
        let mut file = File::options().write(true).create(true).truncate(false).open(&partial).map_err(failed)?;
        // Some file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(cannot_write(&path, "another run is writing it; wait for that, or name another file"));
        }
        let (done, length) = match &mut run {
            Some(run) if resume && interrupted => {
                let earlier =
                    resume_point(&checkpoint, run, file.metadata().map_err(failed)?.len()).map_err(|why| {
                        let path = path.display();
                        Error::Options(format!("cannot resume {path}: {why}; to start again, leave out --resume"))
                    })?;
                *run = earlier.run;
                (earlier.done, earlier.length)
            }
            _ => {
                if interrupted {
                    say(format_args!("warning: starting again, over {}, as --resume was not given", partial.display()));
                }
                remove(&checkpoint).map_err(failed)?;
                (Totals::default(), 0)
            }
        };
        truncate(&mut file, length).map_err(failed)?;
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

    fn save(&mut self, done: &Totals) -> io::Result<()> {
        if let Some(run) = self.run.clone() {
            // The checkpoint must not reach the disk before the lines that it counts.
            self.file.sync_data()?;
            let length = self.file.stream_position()?;
            Checkpoint { run, done: *done, length }.save(&with_suffix(&self.path, CHECKPOINT))?;
        }
        self.saved = Instant::now();
        Ok(())
    }
}

/// The checkpoint from which `run` can go on in a partial file of `length` bytes, or why it cannot.
fn resume_point(checkpoint: &Path, run: &Fingerprint, length: u64) -> Result<Checkpoint, String> {
    let earlier = Checkpoint::load(checkpoint).map_err(|cause| format!("{}: {cause}", checkpoint.display()))?;
    match run.change_since(&earlier.run) {
        Some(what) => Err(format!("{what} changed since it was interrupted")),
        None if length < earlier.length => Err("its partial file has been cut short".into()),
        None => Ok(earlier),
    }
}

/// The end of a message about a failed write, where there is advice to give.
pub fn hint(cause: &io::Error) -> &'static str {
    use io::ErrorKind::{FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    match cause.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => "; make room for it",
        PermissionDenied | ReadOnlyFilesystem => "; name a file in a folder that you may write to",
        _ => "",
    }
}

fn truncate(file: &mut File, length: u64) -> io::Result<()> {
    file.set_len(length).and_then(|()| file.seek(SeekFrom::Start(length))).map(drop)
}
