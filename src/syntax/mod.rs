//! The linguistics around the networks: how words are spelled for them, lemmas, dependency trees, and phrases.

pub mod features;
pub mod given;
pub mod lemmas;
pub mod phrases;
pub mod spans;
pub mod spelling;
pub mod tags;
pub mod tree;

use given::GivenSyntax;
use spelling::Word;
use tree::Tree;

/// One sentence after the front end. Each list has an entry for every token.
#[derive(Debug, Clone, Default)]
pub struct Analysis {
    /// The words as the networks read them.
    pub words: Vec<Word>,
    /// Penn Treebank tags.
    pub tags: Vec<String>,
    /// Dictionary forms.
    pub lemmas: Vec<String>,
    /// The dictionary forms after [`spelling::fold`], for look-ups.
    pub lemma_keys: Vec<String>,
    /// The dependency tree.
    pub tree: Tree,
    /// The dependency labels and the phrases, each if the model needs it.
    pub given: GivenSyntax,
}

impl Analysis {
    /// Gathers the lists, which must be of one length.
    pub fn new(words: Vec<Word>, tags: Vec<String>, lemmas: Vec<String>, tree: Tree) -> Self {
        let key = |(word, lemma): (&Word, &String)| {
            if *lemma == word.lower { word.key.clone() } else { spelling::fold(&lemma.to_lowercase()) }
        };
        let lemma_keys = words.iter().zip(&lemmas).map(key).collect();
        Self { words, tags, lemmas, lemma_keys, tree, given: GivenSyntax::default() }
    }

    /// Each token's normal form in lower case.
    pub fn forms(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|word| word.lower.as_str())
    }
}
