//! A first pass over the input, for the progress bar and for `--resume`.

use std::fs::File;
use std::io;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::{Inputs, Source, refused};
use crate::Result;
use crate::cli::parse::console::Console;
use crate::formats::read::{Entry, Folder};

/// Both parts are `None` if some input can be read only once.
#[derive(Default)]
pub struct Survey {
    pub bytes: Option<u64>,
    /// Changes when the input does.
    pub digest: Option<String>,
}

impl Inputs {
    /// A named file is digested by its content. A folder may hold millions, so its files are known by name, size and
    /// time of change.
    pub fn survey(&self, with_digest: bool, console: &Console) -> Result<Survey> {
        let once = self.sources.iter().any(|source| matches!(source, Source::Standard | Source::Stream(_)));
        if once || !(with_digest || console.has_bar()) {
            return Ok(Survey::default());
        }
        let (mut digest, mut bytes, mut files) = (Sha256::new(), 0, 0);
        for source in &self.sources {
            match source {
                Source::File(path) => {
                    let size = measure(path, with_digest.then_some(&mut digest));
                    let size = size.map_err(|cause| refused(path, cause.into()))?;
                    digest.update(format!("{path:?} {size}\n"));
                    bytes += size;
                }
                Source::Folder(folder) => {
                    for (path, entry) in Folder::new(folder) {
                        let found = if let Entry::File(found) = entry { Some(found) } else { None };
                        let state = found.as_ref().map(|found| (found.len(), found.modified().ok()));
                        digest.update(format!("{path:?} {state:?}\n"));
                        bytes += found.map_or(0, |found| found.len());
                        files += 1;
                        console.listing(files);
                    }
                }
                Source::Text(text) => {
                    digest.update(text);
                    bytes += text.len() as u64;
                }
                Source::Standard | Source::Stream(_) => {}
            }
        }
        Ok(Survey { bytes: Some(bytes), digest: with_digest.then(|| format!("{:x}", digest.finalize())) })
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
