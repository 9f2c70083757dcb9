//! The linguistics around the networks: how words are spelled for them, lemmas, dependency trees, and phrases.

pub mod features;
pub mod given;
pub mod lemmas;
pub mod phrases;
pub mod spans;
pub mod spelling;
pub mod tags;
pub mod tree;
pub mod words;

use given::GivenSyntax;
use spelling::Spelling;
use tags::Tag;
use tree::Tree;
use words::{Word, WordCache};

use crate::Sentence;

/// One sentence after the front end. Each list has an entry for every token, borrowed from a [`WordCache`].
#[derive(Debug, Clone, Default)]
pub struct Analysis<'a> {
    /// The words as the networks read them.
    pub words: Vec<&'a Word>,
    /// Penn Treebank tags.
    pub tags: Vec<&'a Tag>,
    /// Dictionary forms.
    pub lemmas: Vec<&'a Spelling>,
    /// The dependency tree.
    pub tree: Tree,
    /// The dependency labels and the phrases, each if the model needs it.
    pub given: GivenSyntax,
}

impl<'a> Analysis<'a> {
    /// The analysis that a parsed sentence's tokens hold.
    pub fn of(sentence: &Sentence, cache: &'a WordCache) -> Self {
        let tokens = || sentence.tokens.iter();
        Self {
            words: cache.read(sentence.words()),
            tags: tokens().map(|token| cache.given_tag(&token.pos)).collect(),
            lemmas: tokens().map(|token| cache.given_lemma(&token.lemma)).collect(),
            tree: Tree::new(tokens().map(|token| token.head).collect()),
            given: GivenSyntax::default(),
        }
    }

    /// Each token's normal form in lower case.
    pub fn forms(&self) -> impl Iterator<Item = &'a str> {
        self.words.iter().map(|word| word.spelling.text.as_str())
    }
}
