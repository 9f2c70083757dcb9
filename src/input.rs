//! What a parser takes, and the checks that it must pass.

use crate::{Error, Result};

/// The most tokens that a sentence may have when the caller fixes its bounds.
pub const MAX_SENTENCE_TOKENS: usize = 1024;

/// The most that a sentence's given targets, multiplied by its tokens, may come to. Every token of the longest sentence
/// may be a target.
pub const MAX_TARGETS_TIMES_TOKENS: usize = MAX_SENTENCE_TOKENS * MAX_SENTENCE_TOKENS;

/// One record to parse.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// Running text. A single line break is a space, and a blank line ends a sentence.
    /// Text that is only white space has no sentences.
    Text(String),
    /// Exactly one sentence, even if it is empty.
    Line(String),
    /// Exactly one sentence, whose tokens are kept as they are.
    Tokens(Tokenized),
}

impl Input {
    /// About how many bytes of text it has.
    pub(crate) fn size(&self) -> usize {
        const USUAL_TOKEN_BYTES: usize = 5;
        match self {
            Self::Text(text) | Self::Line(text) => text.len(),
            Self::Tokens(given) => USUAL_TOKEN_BYTES * given.tokens.len(),
        }
    }
}

/// A sentence that is already split into tokens. Whatever is `None`, the parser predicts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tokenized {
    /// The tokens; none may be empty.
    pub tokens: Vec<String>,
    /// A lemma for each token.
    pub lemmas: Option<Vec<String>>,
    /// A Penn Treebank tag for each token.
    pub pos: Option<Vec<String>>,
    /// The index of each token's head; `None` for a root.
    pub heads: Option<Vec<Option<usize>>>,
    /// The label of each token's arc to its head. It is never predicted, and only a model that needs it reads it.
    pub deprels: Option<Vec<String>>,
    /// A phrase tree in the Penn Treebank's brackets, whose leaves are the tokens. It is read like `deprels`.
    pub tree: Option<String>,
    /// The targets. Each gets exactly one frame, in this order.
    pub targets: Option<Vec<GivenTarget>>,
    /// The keys that a record had in the wrong type, each with the error for a model that needs it.
    pub(crate) unreadable: Vec<(&'static str, Error)>,
}

/// A target that the caller chose.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GivenTarget {
    /// Its token indices.
    pub tokens: Vec<usize>,
    /// FrameNet's name for its lexical unit. Where this is absent or unknown, the lemma picks the candidate frames.
    pub lu: Option<String>,
    /// Its frame, which is kept.
    pub frame: Option<String>,
}

impl GivenTarget {
    /// A target on these tokens, whose lexical unit and frame are to be found.
    pub fn new(tokens: impl IntoIterator<Item = usize>) -> Self {
        Self { tokens: tokens.into_iter().collect(), ..Self::default() }
    }
}

impl Tokenized {
    /// A sentence of these tokens, with all else to be predicted.
    pub fn new(tokens: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { tokens: tokens.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Why the record's `key` could not be read, if so.
    pub(crate) fn unreadable(&self, key: &str) -> Option<Error> {
        self.unreadable.iter().find(|(name, _)| *name == key).map(|(_, error)| error.clone())
    }

    /// Checks all that can be checked without a model.
    pub(crate) fn check(&self) -> Result<()> {
        let count = self.tokens.len();
        check_length(count)?;
        if let Some(at) = self.tokens.iter().position(|token| token.trim().is_empty()) {
            return Err(Error::Input(format!("token {at} is empty")));
        }
        for (name, length) in [
            ("lemmas", self.lemmas.as_ref().map(Vec::len)),
            ("pos", self.pos.as_ref().map(Vec::len)),
            ("heads", self.heads.as_ref().map(Vec::len)),
        ] {
            check_count(name, length.unwrap_or(count), count)?;
        }
        if let Some(heads) = &self.heads {
            check_heads(heads)?;
        }
        let targets = self.targets.as_ref().map_or(0, Vec::len);
        if targets.saturating_mul(count) > MAX_TARGETS_TIMES_TOKENS {
            return Err(Error::Input(format!(
                "{targets} targets × {count} tokens are over the limit of {MAX_TARGETS_TIMES_TOKENS}; \
                 share the targets among several records"
            )));
        }
        for (number, target) in self.targets.iter().flatten().enumerate() {
            if target.tokens.is_empty() {
                return Err(Error::Input(format!("target {number} is empty")));
            }
            if let Some(token) = target.tokens.iter().find(|&&token| token >= count) {
                return Err(Error::Input(format!("target {number}: token {token} is out of range for {count} tokens")));
            }
        }
        Ok(())
    }
}

/// Refuses a given sentence of over [`MAX_SENTENCE_TOKENS`] tokens.
pub(crate) fn check_length(tokens: usize) -> Result<()> {
    if tokens > MAX_SENTENCE_TOKENS {
        return Err(Error::Input(format!(
            "the sentence is over the limit of {MAX_SENTENCE_TOKENS} tokens; give it as running text, which is split"
        )));
    }
    Ok(())
}

/// Refuses a list that lacks an entry for each token.
pub(crate) fn check_count(name: &str, entries: usize, tokens: usize) -> Result<()> {
    if entries != tokens {
        return Err(Error::Input(format!("{name} has {entries} entries, but there are {tokens} tokens")));
    }
    Ok(())
}

fn check_heads(heads: &[Option<usize>]) -> Result<()> {
    let count = heads.len();
    if let Some(token) = heads.iter().position(|head| head.is_some_and(|head| head >= count)) {
        return Err(Error::Input(format!("the head of token {token} is out of range for {count} tokens")));
    }
    // A path to a root passes fewer than `count` heads, so one that is longer has entered a cycle.
    match (0..count).find_map(|token| std::iter::successors(heads[token], |&head| heads[head]).nth(count)) {
        Some(token) => Err(Error::Input(format!("heads has a cycle through token {token}"))),
        None => Ok(()),
    }
}
