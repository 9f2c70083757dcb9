//! What `-o` names, and the format that its name asks for.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::paths::{CHECKPOINT, PARTIAL, folder_of, is_regular_file, regular_file, with_suffix};
use crate::formats::write::Format;
use crate::{Error, Result};

/// Extensions that promise a compressed file or an archive, whatever the format inside.
const COMPRESSED: &str = "gz gzip bgz bz2 bz xz lzma lz lz4 lzo zst zstd br snappy sz z zip 7z rar tar tgz tbz2 txz";

/// Extensions of formats that the program does not write.
const OTHER_FORMATS: &str = "tsv tab psv conllu xlsx xlsm xlsb xls ods parquet pq arrow feather avro orc h5 hdf5 db \
                             sqlite sqlite3 duckdb pkl pickle npy npz rds dta sav xml yaml yml toml pdf doc docx rtf";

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

    /// The format to write. `asked` is the value of `--format`.
    pub fn format(&self, asked: Option<Format>) -> Result<Format> {
        let usual = if self.is_terminal() { Format::Pretty } else { Format::Jsonl };
        let Some(path) = self.file() else { return Ok(asked.unwrap_or(usual)) };
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let is_among = |list: &str| list.split(' ').any(|listed| listed.eq_ignore_ascii_case(&extension));
        if is_among(COMPRESSED) {
            let why = format!("output is not compressed; leave out .{extension}, or pipe it through a compressor");
            return Err(cannot_write(path, why));
        }
        if is_among(OTHER_FORMATS) && asked.is_none() {
            let why = format!("no output format has the extension .{extension}; use .csv or .jsonl, or give --format");
            return Err(cannot_write(path, why));
        }
        Ok(asked.or(Format::of_path(path)).unwrap_or(usual))
    }

    /// The regular files that exist, and that the run would write.
    pub fn existing_files(&self) -> Vec<Handle> {
        match self {
            Self::Standard => Handle::stdout().into_iter().filter(is_regular_file).collect(),
            Self::Stream(_) => Vec::new(),
            Self::File(path) => {
                ["", PARTIAL, CHECKPOINT].iter().filter_map(|end| regular_file(&with_suffix(path, end))).collect()
            }
        }
    }
}

pub fn cannot_write(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::Options(format!("cannot write {}: {why}", path.display()))
}
