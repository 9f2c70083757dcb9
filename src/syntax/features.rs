//! Names the features of each token. A model file lists the names that have a trained row; all others get row 0.
//!
//! The trainer reads these same names from `kid-infer features`, so training and inference cannot drift apart.
//! Changing one changes what every model file means.

use super::Analysis;
use super::spelling::Word;
use crate::backend::FEATURES;

/// What the tagger knows of a word besides its vector: the word itself, two suffixes and its shape.
pub fn for_tagger(word: &Word) -> [String; FEATURES] {
    let name = word.vector_name();
    let suffix = |length: usize| &name[name.char_indices().rev().nth(length - 1).map_or(0, |(at, _)| at)..];
    [["w=", &name].concat(), ["s4=", suffix(4)].concat(), ["s2=", suffix(2)].concat(), ["h=", &word.shape].concat()]
}

/// What KID knows of a token besides its vector: its lemma, its tag, its head's tag, and where its head is.
pub fn for_kid(sentence: &Analysis, token: usize) -> [String; FEATURES] {
    let (head_tag, direction) = match sentence.tree.heads()[token] {
        None => ("root", "root"),
        Some(head) => (sentence.tags[head].as_str(), direction(head as isize - token as isize)),
    };
    [
        ["l=", &sentence.lemma_keys[token]].concat(),
        ["t=", &sentence.tags[token]].concat(),
        ["ht=", head_tag].concat(),
        ["d=", direction].concat(),
    ]
}

fn direction(distance: isize) -> &'static str {
    match distance {
        ..=-6 => "<6",
        -5..=-3 => "<3",
        -2 => "<2",
        -1 | 0 => "<1",
        1 => ">1",
        2 => ">2",
        3..=5 => ">3",
        6.. => ">6",
    }
}
