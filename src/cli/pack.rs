//! `kid-infer pack`: rewrites a model file in the newest format, perhaps with a corrected lexicon.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::say;
use crate::load::LexiconFile;
use crate::load::pack::pack;
use crate::{Error, Result};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A model file of any version
    model: PathBuf,
    /// Where to write the new file; it may be the old one
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// An extended lexicon, in place of the model's own
    #[arg(long, value_name = "FILE")]
    words: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (name, words) = (args.model.display(), args.words.as_deref().map(LexiconFile::read).transpose()?);
    let model =
        std::fs::read(&args.model).map_err(|error| Error::Model(format!("cannot open the model {name}: {error}")))?;
    let packed = pack(&model, words.as_ref()).map_err(|error| match error {
        Error::Model(cause) => Error::Model(format!("cannot use the model {name}: {cause}")),
        other => other,
    })?;
    write_whole(&args.output, &packed.bytes)
        .map_err(|error| Error::Options(format!("cannot write {}: {error}", args.output.display())))?;
    if words.is_some() && !packed.is_extended {
        say(format_args!("warning: {name} was not trained with an extended lexicon, so it will use only FrameNet's"));
    }
    Ok(ExitCode::SUCCESS)
}

/// The path has its old content or all of the new, whenever the process dies.
fn write_whole(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
