//! `kid-infer corpus`: FrameNet's XML to JSON Lines, or to open-SESAME's columns.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish};
use serde::Serialize;

use super::model_args::ModelArgs;
use super::report::Page;
use crate::corpus::{self, AnnotatedSentence, Corpus, Release};
use crate::formats::write::{Format, RecordInfo, Writer};
use crate::{Error, Options, Parser, Result};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A FrameNet release (1.7 or 1.5), as a folder or a zip file
    #[arg(value_name = "FRAMENET")]
    framenet: PathBuf,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The format of the sentences
    #[arg(long, value_enum, default_value_t = CorpusFormat::Jsonl)]
    format: CorpusFormat,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum CorpusFormat {
    /// Gold records, for eval and the trainer
    Jsonl,
    /// open-SESAME's 15 columns, with the model's lemmas, tags and heads
    Conll,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut release = Release::open(&args.framenet)?;
    let mut tagger = match args.format {
        CorpusFormat::Jsonl => None,
        CorpusFormat::Conll => {
            Some(args.model.open()?.parser(Options { threads: args.model.threads(), ..Options::default() })?)
        }
    };
    fs::create_dir_all(&args.out).map_err(|cause| cannot_write(&args.out, &cause))?;
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    let corpus = Corpus::read(&mut release, move |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    })?;
    write_json_lines(&args.out.join("ontology.json"), &[&corpus.ontology])?;
    for (name, sentences) in parts(&corpus) {
        let path = args.out.join(name);
        match &mut tagger {
            None => write_json_lines(&path.with_extension("jsonl"), sentences)?,
            Some(_) if matches!(name, "unannotated" | "held_out") => {}
            Some(parser) => write_conll(&path.with_extension("conll"), sentences, parser)?,
        }
    }
    counts(&corpus).print()?;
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

fn write_json_lines(path: &Path, values: &[impl Serialize]) -> Result<()> {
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

fn write_conll(path: &Path, sentences: &[AnnotatedSentence], parser: &mut Parser) -> Result<()> {
    const CHUNK: usize = 1024;
    let mut file = File::create(path).map_err(|cause| cannot_write(path, &cause))?;
    let writer = Writer { format: Format::Conll, ..Writer::default() };
    let bar = ProgressBar::new(sentences.len() as u64).with_finish(ProgressFinish::AndClear);
    for (sentences_before, chunk) in (0..).step_by(CHUNK).zip(sentences.chunks(CHUNK)) {
        let mut bytes = Vec::new();
        writer.record(
            &mut bytes,
            &RecordInfo { sentences_before, ..RecordInfo::default() },
            &corpus::with_syntax(parser, chunk)?,
        );
        file.write_all(&bytes).map_err(|cause| cannot_write(path, &cause))?;
        bar.inc(chunk.len() as u64);
    }
    Ok(())
}

fn cannot_write(path: &Path, cause: &io::Error) -> Error {
    Error::Options(format!("cannot write {}: {cause}", path.display()))
}

fn counts(corpus: &Corpus) -> Page {
    let mut page = Page::default();
    let frames = corpus.ontology.frames();
    page.line(format_args!(
        "{} frames, {} frame elements, {} lexical units, {} relations",
        frames.len(),
        frames.iter().map(|frame| frame.elements.len()).sum::<usize>(),
        frames.iter().map(|frame| frame.units.len()).sum::<usize>(),
        corpus.ontology.relations().len()
    ));
    page.heading(format_args!("{:<12}{:>10}{:>10}{:>10}", "", "sentences", "targets", "elements"));
    for (name, sentences) in parts(corpus) {
        let frames = sentences.iter().flat_map(|sentence| &sentence.frames);
        let elements: usize = frames.clone().map(|frame| frame.elements.len()).sum();
        page.line(format_args!("{name:<12}{:>10}{:>10}{elements:>10}", sentences.len(), frames.count()));
    }
    page.line("");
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
    for (count, note) in notes.into_iter().filter(|&(count, _)| count > 0) {
        page.line(format_args!("{count:>8} {note}"));
    }
    page
}
