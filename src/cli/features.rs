//! `kid-infer features`: what the networks would see of each sentence. The trainer learns from this, so that it needs
//! no linguistics of its own. It is a private arrangement between the two, and may change with them.

use std::borrow::Cow;
use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

use super::contexts::{self, ForBert};
use crate::lexicon::file::NO_FRAME;
use crate::lexicon::{self, Reading, Sense};
use crate::load::{Extras, LexiconFile};
use crate::network::batch::FEATURES;
use crate::syntax::given::Needs;
use crate::syntax::spans::{self, PathNames, SpanNames};
use crate::syntax::words::WordCache;
use crate::syntax::{Analysis, features};
use crate::{Device, Input, Model, ModelOptions, Options, Precision, Sentence, Tokenized, text};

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

    /// Also give the targets that this extended lexicon proposes
    #[arg(long, value_name = "FILE", requires = "weights")]
    words: Option<PathBuf>,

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
    fn analysis<'a>(&self, sentence: &Sentence, cache: &'a WordCache) -> crate::Result<Analysis<'a>> {
        let brought = Needs { deprels: self.deprels.is_some(), tree: self.tree.is_some() };
        Ok(Analysis { given: brought.take(Some(&self.tokenized()))?, ..Analysis::of(sentence, cache) })
    }
}

#[derive(Serialize)]
struct ForTagger {
    forms: Vec<String>,
    keys: Vec<String>,
    vectors: Vec<String>,
    features: Vec<[String; FEATURES]>,
}

/// A sentence after the front end.
#[derive(Serialize)]
struct ForParser<'a, Own> {
    vectors: Vec<Cow<'a, str>>,
    tags: Vec<&'a str>,
    heads: &'a [Option<usize>],
    #[serde(skip_serializing_if = "Option::is_none")]
    proposals: Option<Vec<Proposal<'a>>>,
    #[serde(flatten)]
    own: Own,
}

#[derive(Serialize)]
struct ForKid<'a> {
    features: Vec<[String; FEATURES]>,
    places: Vec<Vec<u8>>,
    matches: Vec<Match<'a>>,
    #[serde(flatten)]
    bert: Option<ForBert>,
}

#[derive(Serialize)]
struct ForSegRnn {
    features: Vec<[String; FEATURES]>,
    places: Vec<Vec<u8>>,
    units: Vec<String>,
    spans: Vec<SpanNames<String>>,
    paths: Vec<Vec<PathNames<String>>>,
}

#[derive(Serialize)]
struct Match<'a> {
    entry: &'a str,
    features: Vec<String>,
    tokens: Vec<usize>,
}

/// A target that competes with "no frame".
#[derive(Serialize)]
struct Proposal<'a> {
    tokens: Vec<usize>,
    entry: &'a str,
    /// Each one's frame, its share, and whether it is listed. "No frame" is the last.
    candidates: Vec<(&'a str, f32, bool)>,
}

pub fn run(args: &Args) -> crate::Result<ExitCode> {
    answer(args).map(|()| ExitCode::SUCCESS).map_err(|error| crate::Error::Input(error.to_string()))
}

fn answer(args: &Args) -> Result<(), Box<dyn Error>> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    let read = |line: std::io::Result<String>| -> std::io::Result<Request> { Ok(serde_json::from_str(&line?)?) };
    let mut requests = std::io::stdin().lock().lines().map(read);
    let Some(weights) = &args.weights else {
        let cache = &mut WordCache::default();
        for request in requests {
            let request = request?;
            match &request.text {
                None => write_line(&mut out, &for_tagger(request.tokens.iter().map(String::as_str), cache))?,
                Some(text) => text::sentences(text).try_for_each(|tokens| {
                    write_line(&mut out, &for_tagger(tokens.into_iter().map(|token| &text[token]), cache))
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
    let words = args.words.as_deref().map(LexiconFile::read).transpose()?;
    let extras = Extras { words: words.as_ref(), bert: Some(&options), ..Extras::default() };
    let model = Model::open_file(weights, &options, extras)?;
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
        let cache = WordCache::new(model.contents().front_end.words.clone());
        let mut analyses = Vec::new();
        for (request, sentences) in chunk.iter().zip(parser.parse_batch(&inputs)?) {
            for sentence in sentences? {
                let sentence = request.analysis(&sentence, &cache)?;
                check_targets(&request.targets, sentence.words.len())?;
                let proposals = words.as_ref().map(|_| proposals(&model, &sentence, &cache));
                if let Some(longest_span) = args.segrnn {
                    let own = for_segrnn(&sentence, &request.targets, longest_span);
                    write_line(&mut out, &for_parser(&sentence, proposals, own))?;
                } else {
                    let own = for_kid(&model, &sentence, &request.targets, args.matches);
                    write_line(&mut out, &for_parser(&sentence, proposals, own))?;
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

fn for_tagger<'a>(tokens: impl Iterator<Item = &'a str> + Clone, cache: &mut WordCache) -> ForTagger {
    cache.trim();
    let words = cache.read(tokens.clone());
    ForTagger {
        forms: tokens.map(|token| text::normalize(token).into_owned()).collect(),
        keys: words.iter().map(|word| word.key().to_string()).collect(),
        vectors: words.iter().map(|word| word.vector_name().into_owned()).collect(),
        features: words.iter().map(|word| features::for_tagger(word)).collect(),
    }
}

fn check_targets(targets: &[Vec<usize>], length: usize) -> Result<(), String> {
    match targets.iter().find(|t| !t.is_sorted() || t.last().is_none_or(|&last| last >= length)) {
        Some(target) => Err(format!("the target {target:?} is empty, unsorted or out of range for {length} tokens")),
        None => Ok(()),
    }
}

fn for_parser<'a, Own>(
    sentence: &'a Analysis<'_>,
    proposals: Option<Vec<Proposal<'a>>>,
    own: Own,
) -> ForParser<'a, Own> {
    ForParser {
        vectors: sentence.words.iter().map(|word| word.vector_name()).collect(),
        tags: sentence.tags.iter().map(|tag| tag.as_str()).collect(),
        heads: sentence.tree.heads(),
        proposals,
        own,
    }
}

fn proposals<'a>(model: &'a Model, sentence: &Analysis<'_>, cache: &WordCache) -> Vec<Proposal<'a>> {
    let candidates = |reading: Reading<'_>| {
        let describe = |sense: &Sense| {
            (model.ontology().frame(sense.frame).name.as_str(), reading.share(Some(sense.frame)), sense.is_listed)
        };
        reading.senses().map(describe).chain([(NO_FRAME, reading.share(None), false)]).collect()
    };
    let describe = |lexicon::Proposal { tokens, reading }: lexicon::Proposal<'a>| Proposal {
        tokens: tokens.iter().collect(),
        entry: reading.entry.key,
        candidates: candidates(reading),
    };
    model.contents().front_end.lexicon.proposals(sentence, cache).into_iter().map(describe).collect()
}

fn for_kid<'a>(model: &'a Model, sentence: &Analysis<'_>, targets: &[Vec<usize>], matches: bool) -> ForKid<'a> {
    let lexicon = &model.contents().front_end.lexicon;
    let describe = |found: lexicon::Match<'a>| {
        let mut features = Vec::new();
        lexicon.for_each_feature(sentence, &found, |name| features.push(name));
        Match { entry: found.entry.key, features, tokens: found.tokens.iter().collect() }
    };
    ForKid {
        features: (0..sentence.words.len()).map(|token| features::for_kid(sentence, token)).collect(),
        places: targets.iter().map(|target| sentence.tree.places(target)).collect(),
        matches: if matches { lexicon.matches(sentence).into_iter().map(describe).collect() } else { Vec::new() },
        bert: model.contents().wordpiece().map(|wordpiece| ForBert::new(wordpiece, sentence)),
    }
}

fn for_segrnn(sentence: &Analysis<'_>, targets: &[Vec<usize>], longest_span: usize) -> ForSegRnn {
    let length = sentence.words.len();
    ForSegRnn {
        features: (0..length).map(|token| features::for_segrnn(sentence, token)).collect(),
        places: targets.iter().map(|target| features::distances(length, target)).collect(),
        units: targets.iter().map(|target| features::unit(sentence, target)).collect(),
        spans: spans::spans(sentence, 0..length, longest_span),
        paths: targets.iter().map(|target| spans::paths(sentence, 0..length, target)).collect(),
    }
}
