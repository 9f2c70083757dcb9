//! The syntax that no front end makes, and that some models need with each record: dependency labels and phrases.

use super::phrases::Phrases;
use crate::input::check_count;
use crate::{Error, Result, Tokenized};

/// What a model needs with each sentence. It ignores the rest, even where that is wrong.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Needs {
    /// `deprels`, and the `heads` that they label.
    pub deprels: bool,
    /// `tree`.
    pub tree: bool,
}

/// What a sentence brought of a model's [`Needs`], checked against its tokens.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct GivenSyntax {
    /// The label of each token's arc to its head.
    pub deprels: Option<Vec<String>>,
    /// The phrase tree.
    pub phrases: Option<Phrases>,
}

impl Needs {
    /// Takes what is needed from a sentence, which is `None` if it came as text, or says what is missing or wrong.
    pub fn take(self, sentence: Option<&Tokenized>) -> Result<GivenSyntax> {
        Ok(GivenSyntax {
            deprels: self.deprels.then(|| deprels(sentence)).transpose()?,
            phrases: self.tree.then(|| phrases(sentence)).transpose()?,
        })
    }
}

fn deprels(sentence: Option<&Tokenized>) -> Result<Vec<String>> {
    let missing = || lacks("\"heads\" and \"deprels\"", "HEAD and DEPREL, with --conllu-heads");
    let sentence = sentence.ok_or_else(missing)?;
    let labels = sentence.deprels.as_ref().ok_or_else(|| sentence.unreadable("deprels").unwrap_or_else(missing))?;
    sentence.heads.as_ref().ok_or_else(missing)?;
    check_count("deprels", labels.len(), sentence.tokens.len())?;
    Ok(labels.clone())
}

fn phrases(sentence: Option<&Tokenized>) -> Result<Phrases> {
    let missing = || lacks("a bracketed \"tree\"", "a comment \"# tree = (S ...)\"");
    let sentence = sentence.ok_or_else(missing)?;
    let tree = sentence.tree.as_ref().ok_or_else(|| sentence.unreadable("tree").unwrap_or_else(missing))?;
    Phrases::parse(tree, &sentence.tokens)
}

fn lacks(keys: &str, in_conllu: &str) -> Error {
    Error::Input(format!("this model needs \"tokens\" with {keys} (in CoNLL-U, {in_conllu})"))
}
