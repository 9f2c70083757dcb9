//! What a run reads. Whatever can be checked is checked before the first record is parsed.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use same_file::Handle;

use super::args::Args;
use super::destination::Destination;
use super::paths::{folder_of, regular_file};
use crate::error::did_you_mean;
use crate::formats::read::{InputFormat, ReadError, Reader, Settings};
use crate::{Error, Result};

/// Builds the program's command line, whose subcommands a mistyped path may have meant.
pub type Program = fn() -> clap::Command;

pub struct Inputs {
    pub sources: Vec<Source>,
    /// What the output calls each source. A resumed run keeps the spelling that the first one had.
    pub names: Vec<String>,
    /// The value of `--input-format`.
    pub format: Option<InputFormat>,
    pub settings: Settings,
    /// The files that the run writes, and so must not read.
    pub outputs: Vec<Handle>,
}

pub enum Source {
    Text(String),
    Standard,
    /// A regular file, as it was when the run began.
    File(PathBuf, Box<Metadata>),
    /// A named pipe or a device, which can be read only once.
    Stream(PathBuf),
    Folder(PathBuf),
}

impl Inputs {
    pub fn new(args: &Args, destination: &Destination, program: Program) -> Result<Self> {
        let sources = match &args.input.text {
            Some(text) => vec![Source::Text(text.clone())],
            None if args.paths.is_empty() => vec![Source::Standard],
            None => args.paths.iter().map(|path| Source::named(path, program)).collect::<Result<_>>()?,
        };
        let mut names: Vec<_> = args.paths.iter().map(|path| path.display().to_string()).collect();
        names.resize(sources.len(), "-".into());
        let (format, settings) = (args.input.input_format, args.input.settings());
        let inputs = Self { sources, names, format, settings, outputs: destination.existing_files() };
        for path in [&args.model.weights, &args.model.frames].into_iter().flatten() {
            inputs.refuse_output(regular_file(path), path)?;
        }
        inputs.sources.iter().try_for_each(|source| inputs.check(source, destination))?;
        args.input.format_flags().try_for_each(|(flag, formats)| inputs.check_flag(flag, formats))?;
        Ok(inputs)
    }

    pub fn has_standard_input(&self) -> bool {
        self.sources.iter().any(|source| matches!(source, Source::Standard))
    }

    /// Whether records must say which file they are from.
    pub fn are_several(&self) -> bool {
        matches!(self.sources[..], [Source::Folder(_)] | [_, _, ..])
    }

    /// The format of a source that is not a folder.
    pub fn format_of(&self, source: &Source) -> InputFormat {
        let by_name =
            if let Source::File(path, _) | Source::Stream(path) = source { InputFormat::of(path) } else { None };
        self.format.or(by_name).unwrap_or(InputFormat::Text)
    }

    fn check(&self, source: &Source, destination: &Destination) -> Result<()> {
        match source {
            Source::Text(_) | Source::Stream(_) => Ok(()),
            Source::Standard => self.refuse_output(Handle::stdin().ok(), Path::new("standard input")),
            Source::File(path, _) => {
                self.refuse_output(regular_file(path), path)?;
                let open = |file| Reader::open(file, self.format_of(source), &self.settings, false);
                File::open(path)
                    .map_err(ReadError::Io)
                    .and_then(open)
                    .and_then(Reader::check)
                    .map_err(|error| refused(path, error))
            }
            Source::Folder(path) => {
                let real = fs::read_dir(path)
                    .and_then(|_| path.canonicalize())
                    .map_err(|cause| refused(path, cause.into()))?;
                let place = |output: &Path| output.canonicalize().or_else(|_| folder_of(output).canonicalize());
                match destination.file().filter(|output| place(output).is_ok_and(|place| place.starts_with(&real))) {
                    Some(output) => Err(Error::Options(format!(
                        "the output {} is inside the input folder {}; write it somewhere else",
                        output.display(),
                        path.display()
                    ))),
                    None => Ok(()),
                }
            }
        }
    }

    pub fn is_output(&self, file: Option<Handle>) -> bool {
        file.is_some_and(|file| self.outputs.contains(&file))
    }

    fn refuse_output(&self, file: Option<Handle>, name: &Path) -> Result<()> {
        if self.is_output(file) {
            return Err(Error::Options(format!("{} is both input and output; name another output", name.display())));
        }
        Ok(())
    }

    /// A flag that no input can use shows that the input is not read as the user thinks.
    fn check_flag(&self, flag: &str, formats: &[InputFormat]) -> Result<()> {
        let may_use = |source: &Source| {
            (matches!(source, Source::Folder(_)) && self.format.is_none()) || formats.contains(&self.format_of(source))
        };
        if self.sources.iter().any(may_use) {
            return Ok(());
        }
        let names: Vec<_> =
            formats.iter().filter_map(InputFormat::to_possible_value).map(|f| f.get_name().to_owned()).collect();
        Err(Error::Options(format!(
            "{flag} is for {} input; if that is what it is, give --input-format",
            names.join(" or ")
        )))
    }
}

impl Source {
    fn named(path: &Path, program: Program) -> Result<Self> {
        match fs::metadata(path) {
            _ if path == Path::new("-") => Ok(Self::Standard),
            Ok(found) if found.is_dir() => Ok(Self::Folder(path.into())),
            Ok(found) if found.is_file() => Ok(Self::File(path.into(), Box::new(found))),
            Ok(_) => Ok(Self::Stream(path.into())),
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::InvalidFilename) => {
                let name = path.to_string_lossy();
                let program = program();
                let hint = if program.find_subcommand(path).is_some() {
                    "; a command comes before its options".into()
                } else if name.contains(' ') {
                    "; to parse the words themselves, give --text".into()
                } else {
                    did_you_mean(&name, program.get_subcommands().map(clap::Command::get_name))
                };
                Err(Error::Input(format!("{name}: there is no such file or folder{hint}")))
            }
            Err(cause) => Err(refused(path, cause.into())),
        }
    }
}

pub fn refused(path: &Path, error: ReadError) -> Error {
    Error::Input(format!("{}: {error}", path.display()))
}
