//! A first pass over the input, for the progress bar and for `--resume`.

use std::fs::File;
use std::io;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::inputs::{Inputs, Source, refused};
use crate::Result;
use crate::formats::read::{FolderEntry, walk};

/// Both parts are `None` if some input can be read only once.
#[derive(Default)]
pub struct Survey {
    pub bytes: Option<u64>,
    /// Changes when the input does, but not when its path is spelled another way.
    pub digest: Option<String>,
}

impl Survey {
    /// A named file is digested by its name and content. A folder may hold millions, so its files are digested by
    /// name, size and modification time, and `on_listed` is told how many have been found.
    pub fn new(inputs: &Inputs, with_digest: bool, on_listed: impl Fn(u64)) -> Result<Self> {
        if inputs.sources.iter().any(|source| matches!(source, Source::Standard | Source::Stream(_))) {
            return Ok(Self::default());
        }
        let (mut digest, mut bytes, mut files) = (Sha256::new(), 0, 0);
        for source in &inputs.sources {
            match source {
                Source::File(path, _) => {
                    let size = measure(path, with_digest.then_some(&mut digest));
                    let size = size.map_err(|cause| refused(path, cause.into()))?;
                    digest.update(format!("{:?} {size}\n", path.file_name()));
                    bytes += size;
                }
                Source::Folder(folder) => {
                    for (path, entry) in walk(folder) {
                        let found = if let FolderEntry::File(found) = entry { Some(found) } else { None };
                        let state = found.as_ref().map(|found| (found.len(), found.modified().ok()));
                        digest.update(format!("{:?} {state:?}\n", path.strip_prefix(folder)));
                        bytes += found.map_or(0, |found| found.len());
                        files += 1;
                        on_listed(files);
                    }
                }
                Source::Text(text) => {
                    digest.update(text);
                    bytes += text.len() as u64;
                }
                Source::Standard | Source::Stream(_) => {}
            }
        }
        Ok(Self { bytes: Some(bytes), digest: with_digest.then(|| format!("{:x}", digest.finalize())) })
    }
}

/// The size of a file, whose content goes into `digest`.
fn measure(path: &Path, digest: Option<&mut Sha256>) -> io::Result<u64> {
    let mut file = File::open(path)?;
    match digest {
        Some(digest) => io::copy(&mut file, digest),
        None => Ok(file.metadata()?.len()),
    }
}
