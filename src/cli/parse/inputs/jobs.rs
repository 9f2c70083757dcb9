//! The reader's thread: turns every source into jobs, in order.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::{Inputs, Source};
use crate::cli::parse::output::regular;
use crate::formats::read::{Entry, Folder, Format, Item, Label, Piece, Position, Reader, Settings, Stop, Warning};
use crate::{Error, Input, Result};

/// Warnings travel with the records, so that all messages come in the order of the input.
#[allow(clippy::large_enum_variant, reason = "nearly every job is the large one, so a box would only add work")]
pub enum Job {
    Parse {
        file: Arc<FileName>,
        piece: Piece,
        /// About how many bytes of all the input come before its end.
        read: u64,
    },
    Warn(String),
}

impl Job {
    /// About how many bytes it holds, which is also a measure of the work.
    pub fn size(&self) -> usize {
        const OVERHEAD: usize = 32;
        let Self::Parse { piece, .. } = self else { return OVERHEAD };
        let copied = piece.label.kept.iter().flatten().chain([&piece.label.id]);
        OVERHEAD + text_size(piece) + copied.map(|value| value.get().len()).sum::<usize>()
    }
}

fn text_size(piece: &Piece) -> usize {
    match &piece.input {
        Ok(Input::Text(text) | Input::Line(text)) => text.len(),
        Ok(Input::Tokens(given)) => {
            let lists = [&given.lemmas, &given.pos, &given.deprels].into_iter().flatten().chain([&given.tokens]);
            let words = lists.flatten().chain(&given.tree);
            words.map(|word| word.len() + 1).sum::<usize>() + given.targets.as_ref().map_or(0, Vec::len)
        }
        Err(_) => 0,
    }
}

pub struct FileName {
    /// As the output gives it; `-` where there is no file.
    pub path: String,
    /// What messages call it instead.
    alias: Option<&'static str>,
}

impl FileName {
    fn of(path: &Path) -> Arc<Self> {
        Arc::new(Self { path: path.display().to_string(), alias: None })
    }

    fn unnamed(alias: &'static str) -> Arc<Self> {
        Arc::new(Self { path: "-".into(), alias: Some(alias) })
    }

    fn without_folder(&self) -> &str {
        self.path.rsplit(std::path::is_separator).next().unwrap_or_default()
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.alias.unwrap_or(&self.path))
    }
}

impl Inputs {
    /// Gives `take` all that comes after the first `skip` pieces, until it breaks.
    pub fn read(&self, skip: u64, take: impl FnMut(Job) -> ControlFlow<()>) -> Result<()> {
        let (read, progress) = (&Cell::new(0), Progress::default());
        let mut feed = Feed { take, skip, read, progress, settings: &self.settings, hard_wrapped: false };
        for source in &self.sources {
            let format = self.format_of(source);
            let (file, bytes): (_, io::Result<Box<dyn Read>>) = match source {
                Source::Text(text) => (FileName::unnamed("--text"), Ok(Box::new(text.as_bytes()))),
                Source::Standard => (FileName::unnamed("standard input"), Ok(Box::new(io::stdin()))),
                Source::File(path) | Source::Stream(path) => {
                    (FileName::of(path), File::open(path).map(|file| Box::new(file) as _))
                }
                Source::Folder(path) if self.read_folder(path, &mut feed).is_break() => return Ok(()),
                Source::Folder(_) => continue,
            };
            match feed.file(&file, bytes, format, !matches!(source, Source::File(_))) {
                Ok(()) => {}
                Err(Stop::Cancelled) => return Ok(()),
                Err(stop) => return Err(Error::Input(format!("{file}: {stop}"))),
            }
        }
        Ok(())
    }

    /// One odd file among millions does not end the run.
    fn read_folder(&self, folder: &Path, feed: &mut Feed<impl FnMut(Job) -> ControlFlow<()>>) -> ControlFlow<()> {
        let mut entries = Folder::new(folder).peekable();
        if entries.peek().is_none() {
            feed.warn(format_args!("{} has no files", folder.display()))?;
        }
        for (path, entry) in entries {
            let file = FileName::of(&path);
            let format = self.format.or(Format::of(&path)).unwrap_or(Format::Prose);
            let outcome = match entry {
                Entry::File(_) if !self.outputs.is_empty() && self.is_output(regular(&path)) => {
                    Err(Stop::NotText("it is the output"))
                }
                Entry::File(_) => feed.file(&file, File::open(&path), format, false),
                Entry::Skipped(why) => Err(Stop::NotText(why)),
                Entry::Unreadable(cause) => Err(cause.into()),
            };
            match outcome {
                Ok(()) => {}
                Err(Stop::Cancelled) => return ControlFlow::Break(()),
                Err(Stop::NotText(why)) => feed.warn(format_args!("skipped {file}: {why}"))?,
                Err(stop) => {
                    let (label, input) =
                        (Label::new(&file.without_folder(), feed.settings), Error::Input(stop.to_string()));
                    feed.piece(&file, Piece { label, line: 1, start: Position::default(), input: Err(input) })?;
                }
            }
        }
        ControlFlow::Continue(())
    }
}

struct Feed<'a, F> {
    take: F,
    /// How many more pieces an earlier run has answered.
    skip: u64,
    read: &'a Cell<u64>,
    progress: Progress,
    settings: &'a Settings,
    hard_wrapped: bool,
}

impl<F: FnMut(Job) -> ControlFlow<()>> Feed<'_, F> {
    fn file(
        &mut self,
        file: &Arc<FileName>,
        bytes: io::Result<impl Read>,
        format: Format,
        piped: bool,
    ) -> Result<(), Stop> {
        let reader = Reader::open(Counted { bytes: bytes?, count: self.read }, format, self.settings, piped)?;
        reader.read(file.without_folder(), |item| match item {
            Item::Piece(piece) => self.piece(file, piece),
            // The cure is a flag for the whole run, so once is enough.
            Item::Warning(_, Warning::HardWrapped) if std::mem::replace(&mut self.hard_wrapped, true) => {
                ControlFlow::Continue(())
            }
            Item::Warning(line, warning) => self.warn(format_args!("{file}, line {line}: {warning}")),
        })
    }

    fn piece(&mut self, file: &Arc<FileName>, piece: Piece) -> ControlFlow<()> {
        let read = self.progress.after(&piece, self.read.get());
        if self.skip > 0 {
            self.skip -= 1;
            return ControlFlow::Continue(());
        }
        (self.take)(Job::Parse { file: Arc::clone(file), piece, read })
    }

    fn warn(&mut self, message: fmt::Arguments) -> ControlFlow<()> {
        if self.skip > 0 { ControlFlow::Continue(()) } else { (self.take)(Job::Warn(format!("warning: {message}"))) }
    }
}

/// The reader is a buffer or a long record ahead of its pieces, so their place in the input is estimated.
#[derive(Default)]
struct Progress {
    read: u64,
    place: u64,
}

impl Progress {
    fn after(&mut self, piece: &Piece, read: u64) -> u64 {
        if read > self.read {
            self.place = std::mem::replace(&mut self.read, read);
        }
        self.place = read.min(self.place + text_size(piece) as u64 + 1);
        self.place
    }
}

struct Counted<'a, R> {
    bytes: R,
    count: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(out).inspect(|&length| self.count.set(self.count.get() + length as u64))
    }
}
