//! The reader's thread: turns every source into tasks, in order.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::input_file::InputFile;
use super::inputs::{Inputs, Source};
use super::paths::regular_file;
use super::task::{FileName, Task, text_size};
use crate::formats::read::{FolderEntry, InputFormat, Item, Label, Piece, Position, ReadError, Reader, Warning, walk};
use crate::{Error, Result};

/// Gives `take` all that comes after the first `skip` pieces, until it breaks.
pub fn read(inputs: &Inputs, skip: u64, take: impl FnMut(Task) -> ControlFlow<()>) -> Result<()> {
    let (read, place) = (&Cell::new(0), PlaceEstimate::default());
    let mut feed = Feed { inputs, take, skip, read, place, warned: Vec::new() };
    for (source, name) in inputs.sources.iter().zip(&inputs.names) {
        let name = Path::new(name);
        let (file, bytes): (_, io::Result<Box<dyn Read>>) = match source {
            Source::Text(text) => (FileName::unnamed("--text"), Ok(Box::new(text.as_bytes()))),
            Source::Standard => (FileName::unnamed("standard input"), Ok(standard_input())),
            Source::File(path, found) => (FileName::of(name), InputFile::open(path, found).map(boxed)),
            Source::Stream(path) => (FileName::of(name), File::open(path).map(boxed)),
            Source::Folder(path) if feed.folder(path, name).is_break() => return Ok(()),
            Source::Folder(_) => continue,
        };
        match feed.file(&file, bytes, inputs.format_of(source), !matches!(source, Source::File(..))) {
            Ok(()) => {}
            Err(ReadError::Cancelled) => return Ok(()),
            Err(error) => return Err(Error::Input(format!("{file}: {error}"))),
        }
    }
    Ok(())
}

fn standard_input() -> Box<dyn Read> {
    InputFile::standard_input().map_or_else(|| boxed(io::stdin()), boxed)
}

fn boxed<'a>(bytes: impl Read + 'a) -> Box<dyn Read + 'a> {
    Box::new(bytes)
}

struct Feed<'a, F> {
    inputs: &'a Inputs,
    take: F,
    /// How many more pieces an earlier run has answered.
    skip: u64,
    /// How many bytes of input have been read.
    read: &'a Cell<u64>,
    place: PlaceEstimate,
    /// The warnings that are given only once in a run, and have been.
    warned: Vec<Warning>,
}

impl<F: FnMut(Task) -> ControlFlow<()>> Feed<'_, F> {
    /// One bad file among millions does not end the run. The output calls the folder `name`.
    fn folder(&mut self, folder: &Path, name: &Path) -> ControlFlow<()> {
        let inputs = self.inputs;
        let mut entries = walk(folder).peekable();
        if entries.peek().is_none() {
            self.warn(format_args!("{} has no files", name.display()))?;
        }
        for (path, entry) in entries {
            let file = FileName::of(&name.join(path.strip_prefix(folder).unwrap_or(&path)));
            let format = inputs.format.or(InputFormat::of(&path)).unwrap_or(InputFormat::Prose);
            let outcome = match entry {
                FolderEntry::File(_) if !inputs.outputs.is_empty() && inputs.is_output(regular_file(&path)) => {
                    Err(ReadError::NotText("it is the output".into()))
                }
                FolderEntry::File(found) => self.file(&file, InputFile::open(&path, &found), format, false),
                FolderEntry::Skipped(why) => Err(ReadError::NotText(why.into())),
                FolderEntry::Unreadable(cause) => Err(cause.into()),
            };
            match outcome {
                Ok(()) => {}
                Err(ReadError::Cancelled) => return ControlFlow::Break(()),
                Err(ReadError::NotText(why)) => self.warn(format_args!("skipped {file}: {why}"))?,
                Err(error) => {
                    let label = Label::new(&file.without_folder(), &inputs.settings);
                    let input = Err(Error::Input(error.to_string()));
                    self.piece(&file, Piece { label, line: 1, start: Position::default(), input })?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn file(
        &mut self,
        file: &Arc<FileName>,
        bytes: io::Result<impl Read>,
        format: InputFormat,
        piped: bool,
    ) -> Result<(), ReadError> {
        let reader = Reader::open(Counted { bytes: bytes?, count: self.read }, format, &self.inputs.settings, piped)?;
        reader.read(file.without_folder(), |item| match item {
            Item::Piece(piece) => self.piece(file, piece),
            Item::Warning(_, warning) if self.warned.contains(&warning) => ControlFlow::Continue(()),
            Item::Warning(line, warning) => {
                self.warned.extend(warning.concerns_format().then(|| warning.clone()));
                self.warn(format_args!("{file}, line {line}: {warning}"))
            }
        })
    }

    fn piece(&mut self, file: &Arc<FileName>, piece: Piece) -> ControlFlow<()> {
        let read = self.place.after(&piece, self.read.get());
        if self.skip > 0 {
            self.skip -= 1;
            return ControlFlow::Continue(());
        }
        (self.take)(Task::Parse { file: Arc::clone(file), piece, read })
    }

    fn warn(&mut self, message: fmt::Arguments) -> ControlFlow<()> {
        if self.skip > 0 { ControlFlow::Continue(()) } else { (self.take)(Task::Warn(format!("warning: {message}"))) }
    }
}

/// The reader is a buffer or a long record ahead of its pieces, so their place in the input is estimated.
#[derive(Default)]
struct PlaceEstimate {
    read: u64,
    place: u64,
}

impl PlaceEstimate {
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
