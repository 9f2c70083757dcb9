//! A file that is being read, and that another program may cut short meanwhile.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::path::Path;

use same_file::Handle;

use super::paths::is_regular_file;

/// Its end is an error if it comes sooner than the file's earlier size promised.
pub struct InputFile {
    file: File,
    earlier: Metadata,
}

impl InputFile {
    /// `earlier` describes the file when the run first saw it.
    pub fn open(path: &Path, earlier: &Metadata) -> io::Result<Self> {
        Ok(Self { file: File::open(path)?, earlier: earlier.clone() })
    }

    /// Standard input, if the shell redirected it from a file.
    pub fn standard_input() -> Option<Self> {
        let file = Handle::stdin().ok().filter(is_regular_file)?.as_file().try_clone().ok()?;
        Some(Self { earlier: file.metadata().ok()?, file })
    }

    fn check_end(&mut self) -> io::Result<()> {
        let (now, size) = (self.file.metadata()?, self.earlier.len());
        // Files under /sys are shorter than they say, though nobody has touched them.
        let changed = now.len() != size || now.modified().ok() != self.earlier.modified().ok();
        if changed && self.file.stream_position()? < size {
            return Err(io::Error::other(format!("it shrank during the run, from {size} bytes to {}", now.len())));
        }
        Ok(())
    }
}

impl Read for InputFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        match self.file.read(out)? {
            0 if !out.is_empty() => self.check_end().map(|()| 0),
            length => Ok(length),
        }
    }
}
