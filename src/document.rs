//! What a parse gives back. Offsets count UTF-8 bytes; ranges are 0-based with exclusive ends.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// One sentence and the frames that it evokes.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Sentence {
    /// Its number within the record, from 0.
    pub index: usize,
    /// Where `text` starts in the record, in bytes.
    pub offset: usize,
    /// Where `text` starts in the record, in Unicode code points.
    pub char_offset: usize,
    /// An exact slice of the record; for given tokens, the tokens joined by spaces.
    pub text: String,
    /// Its tokens, in order.
    pub tokens: Vec<Token>,
    /// Its frames, in the order of their targets.
    pub frames: Vec<Frame>,
}

impl Sentence {
    /// The text of each token, in the user's own characters.
    pub fn words(&self) -> impl ExactSizeIterator<Item = &str> {
        self.tokens.iter().map(|token| &self.text[token.start..token.end])
    }
}

/// A word or a punctuation mark, with its syntax.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token {
    /// Its first byte in the sentence's text.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
    /// Its dictionary form, in lower case.
    pub lemma: String,
    /// Its Penn Treebank part of speech.
    pub pos: String,
    /// The index of the token that it depends on; `None` for the root.
    pub head: Option<usize>,
}

/// A situation that a target evokes, with those who take part in it.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// FrameNet's name for it, such as `Receiving`.
    pub name: String,
    /// The lexical unit, such as `receive.v`.
    pub lu: String,
    /// Whether FrameNet itself lists this unit in this frame.
    pub listed: bool,
    /// The model's confidence, from 0 to 1.
    pub score: f32,
    /// Whether it is something that happens or is done: a verb, or a noun such as *attack*.
    pub event: bool,
    /// Whether the sentence presents it as so.
    pub status: Status,
    /// The nearest saying or believing in whose content it stands.
    pub reported: Option<Reported>,
    /// The words that evoke it.
    pub target: Target,
    /// Its frame elements, from left to right. They never overlap.
    pub elements: Vec<Element>,
}

/// How a sentence presents a frame. It is the sentence's claim, and says nothing of the truth.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// As so.
    #[default]
    Stated,
    /// As not so: "did not", "never", "nobody", "failed to", "without". It wins over `Unrealised`.
    Negated,
    /// As possible, future, wished, planned, asked about, requested, or a condition.
    Unrealised,
}

impl Status {
    /// Its name in the output: `stated`, `negated` or `unrealised`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stated => "stated",
            Self::Negated => "negated",
            Self::Unrealised => "unrealised",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

/// In whose words or thoughts a frame stands.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reported {
    /// The index of the word of saying or believing.
    pub cue: usize,
    /// Who says or believes it; `None` if the sentence does not name them.
    pub speaker: Option<Speaker>,
}

/// The phrase that names who says or believes something.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Speaker {
    /// The phrase's tokens.
    pub span: Range<usize>,
    /// Its first byte in the sentence's text.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
    /// The sentence's text from `start` to `end`.
    pub text: String,
}

/// The words that evoke a frame.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// Token indices, ascending. They may have gaps: "turned the offer down".
    pub tokens: Vec<usize>,
    /// The first byte of the first token.
    pub start: usize,
    /// The byte after the last token.
    pub end: usize,
    /// The sentence's text from `start` to `end`.
    pub text: String,
}

/// A frame element: a phrase and the role that it plays.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Element {
    /// The role, such as `Recipient`.
    pub name: String,
    /// Whether FrameNet counts the role as essential to its frame.
    pub core: bool,
    /// Whether it is the frame's actor or its undergoer.
    pub macrorole: Option<Macrorole>,
    /// The model's confidence, from 0 to 1.
    pub score: f32,
    /// The phrase's tokens.
    pub span: Range<usize>,
    /// The index of its main word, past any preposition.
    pub head: usize,
    /// Its first byte in the sentence's text.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
    /// The sentence's text from `start` to `end`.
    pub text: String,
}

/// One of the two roles that frames share, whatever each calls them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Macrorole {
    /// The one who does, causes or experiences it.
    Actor,
    /// What is acted on, changed, moved or perceived.
    Undergoer,
}

impl Macrorole {
    /// Its name in the output: `actor` or `undergoer`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Actor => "actor",
            Self::Undergoer => "undergoer",
        }
    }
}

impl fmt::Display for Macrorole {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
