//! `kid-infer corpus`: FrameNet's XML to JSON Lines.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::ProgressBar;
use serde::Serialize;

use crate::corpus::{AnnotatedSentence, Corpus, Release};
use crate::{Error, Result};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A FrameNet release (1.7 or 1.5), as a folder or a zip file
    #[arg(value_name = "FRAMENET")]
    framenet: PathBuf,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut release = Release::open(&args.framenet)?;
    fs::create_dir_all(&args.out).map_err(|cause| cannot_write(&args.out, &cause))?;
    let bar = ProgressBar::no_length();
    let corpus = Corpus::read(&mut release, |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    let corpus = corpus?;
    write_lines(&args.out.join("ontology.json"), &[&corpus.ontology])?;
    for (name, sentences) in parts(&corpus) {
        write_lines(&args.out.join(name).with_extension("jsonl"), sentences)?;
    }
    report(&corpus, &mut io::stdout().lock()).map_err(|cause| cannot_write(Path::new("standard output"), &cause))?;
    Ok(ExitCode::SUCCESS)
}

fn parts(corpus: &Corpus) -> [(&'static str, &[AnnotatedSentence]); 6] {
    [
        ("train", &corpus.train),
        ("dev", &corpus.dev),
        ("test", &corpus.test),
        ("exemplars", &corpus.exemplars),
        ("unannotated", &corpus.unannotated),
        ("held_out", &corpus.held_out),
    ]
}

fn write_lines(path: &Path, values: &[impl Serialize]) -> Result<()> {
    let write = || {
        let mut out = BufWriter::new(File::create(path)?);
        for value in values {
            serde_json::to_writer(&mut out, value)?;
            out.write_all(b"\n")?;
        }
        out.flush()
    };
    write().map_err(|cause| cannot_write(path, &cause))
}

fn cannot_write(path: &Path, cause: &io::Error) -> Error {
    Error::Options(format!("cannot write {}: {cause}", path.display()))
}

fn report(corpus: &Corpus, out: &mut impl Write) -> io::Result<()> {
    let frames = corpus.ontology.frames();
    writeln!(
        out,
        "{} frames, {} frame elements, {} lexical units, {} relations\n",
        frames.len(),
        frames.iter().map(|frame| frame.elements.len()).sum::<usize>(),
        frames.iter().map(|frame| frame.units.len()).sum::<usize>(),
        corpus.ontology.relations().len()
    )?;
    writeln!(out, "{:<12}{:>10}{:>10}{:>10}", "", "sentences", "targets", "elements")?;
    for (name, sentences) in parts(corpus) {
        let frames = sentences.iter().flat_map(|sentence| &sentence.frames);
        let elements: usize = frames.clone().map(|frame| frame.elements.len()).sum();
        writeln!(out, "{name:<12}{:>10}{:>10}{elements:>10}", sentences.len(), frames.count())?;
    }
    writeln!(out)?;
    let repairs = &corpus.repairs;
    let notes = [
        (repairs.off_edge, "repaired: labels off a token's edge"),
        (repairs.misplaced, "dropped: labels without offsets, or on no token"),
        (repairs.overlapping, "dropped: elements that overlap another"),
        (repairs.unknown_elements, "dropped: elements that their frame does not define"),
        (repairs.unknown_frames, "dropped: annotations of an undefined frame"),
        (repairs.without_target, "dropped: annotations without a target"),
        (repairs.duplicates, "dropped: repeated exemplar annotations"),
        (corpus.repeated_exemplars, "dropped: exemplar sentences that are also in the full text"),
    ];
    notes.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, note)| writeln!(out, "{count:>8} {note}"))
}
