//! The linguistics around the networks: how words are spelled for them, lemmas, and dependency trees.

pub mod features;
pub mod lemmas;
pub mod spelling;
pub mod tree;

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
}

impl Analysis {
    /// Gathers the lists, which must be of one length.
    pub fn new(words: Vec<Word>, tags: Vec<String>, lemmas: Vec<String>, tree: Tree) -> Self {
        let key = |(word, lemma): (&Word, &String)| {
            if *lemma == word.lower { word.key.clone() } else { spelling::fold(&lemma.to_lowercase()) }
        };
        Self { lemma_keys: words.iter().zip(&lemmas).map(key).collect(), words, tags, lemmas, tree }
    }
}
