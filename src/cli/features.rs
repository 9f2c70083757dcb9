//! `kid-infer features`: what the networks would see of each sentence. The trainer learns from this, so that it needs
//! no linguistics of its own. It is a private arrangement between the two, and may change with them.

use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

use super::contexts::{self, ForBert};
use crate::backend::FEATURES;
use crate::syntax::given::Needs;
use crate::syntax::spans::{self, PathNames, SpanNames};
use crate::syntax::spelling::{self, Word};
use crate::syntax::tree::Tree;
use crate::syntax::{Analysis, features};
use crate::{Device, Input, Model, ModelOptions, Options, Precision, Sentence, Tokenized, lexicon, text};

/// How many sentences are tagged together.
const CHUNK: usize = 2048;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Tag with this model's front end, and give KID's features instead of the tagger's
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,

    /// Also give every match of a lexical unit, with the target filter's features
    #[arg(long, requires = "weights")]
    matches: bool,

    /// Give the SegRNN's features instead of KID's, for spans of up to so many tokens
    #[arg(long, value_name = "LONGEST_SPAN", requires = "weights")]
    segrnn: Option<usize>,

    /// Only print the model's ontology
    #[arg(long, requires = "weights")]
    ontology: bool,

    /// Add these frames to the model
    #[arg(long, value_name = "FILE", requires = "weights")]
    frames: Option<PathBuf>,

    /// Also write each token's context from BERT to this file, as rows of little-endian f16
    #[arg(long, value_name = "FILE", requires = "weights")]
    contexts: Option<PathBuf>,

    /// The number type of the matrix products: f32 or int8
    #[arg(long, default_value_t)]
    precision: Precision,

    /// How many threads work
    #[arg(long, default_value_t = 1)]
    threads: usize,
}

/// A line of input: running text, or one sentence and the tokens of its targets.
#[derive(Deserialize)]
struct Request {
    text: Option<String>,
    #[serde(default)]
    tokens: Vec<String>,
    #[serde(default)]
    targets: Vec<Vec<usize>>,
    /// These replace the front end's. A root's head is null or -1.
    heads: Option<Vec<Option<isize>>>,
    deprels: Option<Vec<String>>,
    tree: Option<String>,
}

impl Request {
    /// The sentence, with no targets, so that only the front end runs.
    fn tokenized(&self) -> Tokenized {
        let head = |head: &Option<isize>| usize::try_from((*head)?).ok();
        Tokenized {
            heads: self.heads.as_ref().map(|heads| heads.iter().map(head).collect()),
            deprels: self.deprels.clone(),
            tree: self.tree.clone(),
            targets: Some(Vec::new()),
            ..Tokenized::new(&self.tokens)
        }
    }

    /// The sentence's parse, with all the syntax that the request brought.
    fn analysis(&self, sentence: &Sentence) -> crate::Result<Analysis> {
        let (tags, lemmas) = sentence.tokens.iter().map(|token| (token.pos.clone(), token.lemma.clone())).unzip();
        let tree = Tree::new(sentence.tokens.iter().map(|token| token.head).collect());
        let brought = Needs { deprels: self.deprels.is_some(), tree: self.tree.is_some() };
        let given = brought.take(Some(&self.tokenized()))?;
        Ok(Analysis { given, ..Analysis::new(spelling::read(sentence.words()), tags, lemmas, tree) })
    }
}

#[derive(Serialize)]
struct ForTagger {
    forms: Vec<String>,
    keys: Vec<String>,
    vectors: Vec<String>,
    features: Vec<[String; FEATURES]>,
}

#[derive(Serialize)]
struct ForKid<'a> {
    vectors: Vec<String>,
    features: Vec<[String; FEATURES]>,
    tags: &'a [String],
    heads: &'a [Option<usize>],
    places: Vec<Vec<u8>>,
    matches: Vec<Match<'a>>,
    #[serde(flatten)]
    bert: Option<ForBert>,
}

#[derive(Serialize)]
struct ForSegRnn<'a> {
    vectors: Vec<String>,
    features: Vec<[String; FEATURES]>,
    tags: &'a [String],
    heads: &'a [Option<usize>],
    places: Vec<Vec<u8>>,
    units: Vec<String>,
    spans: Vec<SpanNames>,
    paths: Vec<Vec<PathNames>>,
}

#[derive(Serialize)]
struct Match<'a> {
    entry: &'a str,
    features: Vec<String>,
    tokens: Vec<usize>,
}

pub fn run(args: &Args) -> crate::Result<ExitCode> {
    answer(args).map(|()| ExitCode::SUCCESS).map_err(|error| crate::Error::Input(error.to_string()))
}

fn answer(args: &Args) -> Result<(), Box<dyn Error>> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    let read = |line: std::io::Result<String>| -> std::io::Result<Request> { Ok(serde_json::from_str(&line?)?) };
    let mut requests = std::io::stdin().lock().lines().map(read);
    let Some(weights) = &args.weights else {
        for request in requests {
            let request = request?;
            match &request.text {
                None => write_line(&mut out, &for_tagger(request.tokens.iter().map(String::as_str)))?,
                Some(text) => text::sentences(text).try_for_each(|tokens| {
                    write_line(&mut out, &for_tagger(tokens.into_iter().map(|token| &text[token])))
                })?,
            }
        }
        return Ok(out.flush()?);
    };

    let options = ModelOptions {
        device: Device::Cpu,
        precision: args.precision,
        frames: args.frames.clone(),
        ..ModelOptions::default()
    };
    let model = Model::open_with(weights, options)?;
    if args.ontology {
        write_line(&mut out, model.ontology())?;
        return Ok(out.flush()?);
    }
    let mut parser = model.parser(Options { threads: args.threads, ..Options::default() })?;
    let mut contexts = args.contexts.as_ref().map(File::create).transpose()?;
    loop {
        let chunk: Vec<Request> = requests.by_ref().take(CHUNK).collect::<Result<_, _>>()?;
        if chunk.is_empty() {
            return Ok(out.flush()?);
        }
        let inputs: Vec<_> = chunk.iter().map(Request::tokenized).map(Input::Tokens).collect();
        let mut analyses = Vec::new();
        for (request, sentences) in chunk.iter().zip(parser.parse_batch(&inputs)?) {
            for sentence in sentences? {
                let sentence = request.analysis(&sentence)?;
                check_targets(&request.targets, sentence.words.len())?;
                match args.segrnn {
                    Some(longest_span) => write_line(&mut out, &for_segrnn(&sentence, &request.targets, longest_span))?,
                    None => write_line(&mut out, &for_kid(&model, &sentence, &request.targets, args.matches))?,
                }
                analyses.push(sentence);
            }
        }
        if let Some(file) = &mut contexts {
            contexts::write(&model, &analyses, args.threads, file)?;
        }
    }
}

fn write_line(out: &mut impl Write, line: &impl Serialize) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    writeln!(out)
}

fn for_tagger<'a>(tokens: impl Iterator<Item = &'a str> + Clone) -> ForTagger {
    let words = spelling::read(tokens.clone());
    ForTagger {
        forms: tokens.map(|token| text::normalize(token).into_owned()).collect(),
        vectors: words.iter().map(Word::vector_name).collect(),
        features: words.iter().map(features::for_tagger).collect(),
        keys: words.into_iter().map(|word| word.key).collect(),
    }
}

fn check_targets(targets: &[Vec<usize>], length: usize) -> Result<(), String> {
    match targets.iter().find(|t| !t.is_sorted() || t.last().is_none_or(|&last| last >= length)) {
        Some(target) => Err(format!("the target {target:?} is empty, unsorted or out of range for {length} tokens")),
        None => Ok(()),
    }
}

fn for_kid<'a>(model: &'a Model, sentence: &'a Analysis, targets: &[Vec<usize>], matches: bool) -> ForKid<'a> {
    let length = sentence.words.len();
    let matches = if matches { model.contents().lexicon.matches(sentence) } else { Vec::new() };
    let describe = |found: lexicon::Match<'a>| Match {
        entry: &found.entry.key,
        features: lexicon::features(sentence, &found),
        tokens: found.tokens,
    };
    ForKid {
        vectors: sentence.words.iter().map(Word::vector_name).collect(),
        features: (0..length).map(|token| features::for_kid(sentence, token)).collect(),
        tags: &sentence.tags,
        heads: sentence.tree.heads(),
        places: targets.iter().map(|target| sentence.tree.places(target)).collect(),
        matches: matches.into_iter().map(describe).collect(),
        bert: model.contents().wordpiece().map(|wordpiece| ForBert::new(wordpiece, sentence)),
    }
}

fn for_segrnn<'a>(sentence: &'a Analysis, targets: &[Vec<usize>], longest_span: usize) -> ForSegRnn<'a> {
    let length = sentence.words.len();
    ForSegRnn {
        vectors: sentence.words.iter().map(Word::vector_name).collect(),
        features: (0..length).map(|token| features::for_segrnn(sentence, token)).collect(),
        tags: &sentence.tags,
        heads: sentence.tree.heads(),
        places: targets.iter().map(|target| features::distances(length, target)).collect(),
        units: targets.iter().map(|target| features::unit(sentence, target)).collect(),
        spans: spans::spans(sentence, longest_span),
        paths: targets.iter().map(|target| spans::paths(sentence, target)).collect(),
    }
}
