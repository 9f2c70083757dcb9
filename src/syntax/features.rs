//! Names the features of each token. A model file lists the names that have a trained row; all others get row 0.
//!
//! The trainer reads these same names from `kid-infer features`, so training and inference cannot drift apart.
//! Changing one changes what every model file means.

use super::Analysis;
use super::spelling::Word;
use super::tags::pos_of_tag;
use crate::network::batch::FEATURES;

/// What the tagger knows of a word besides its vector: the word itself, two suffixes and its shape.
pub fn for_tagger(word: &Word) -> [String; FEATURES] {
    let name = word.vector_name();
    let suffix = |length: usize| suffix(&name, length);
    [["w=", &name].concat(), ["s4=", suffix(4)].concat(), ["s2=", suffix(2)].concat(), ["h=", &word.shape].concat()]
}

fn suffix(word: &str, length: usize) -> &str {
    &word[word.char_indices().rev().nth(length - 1).map_or(0, |(at, _)| at)..]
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

/// What the SegRNN knows of a token besides its vector: its lemma, its tag, a suffix and its shape. It has no tree.
pub fn for_segrnn(sentence: &Analysis, token: usize) -> [String; FEATURES] {
    let word = &sentence.words[token];
    [
        ["l=", &sentence.lemma_keys[token]].concat(),
        ["t=", &sentence.tags[token]].concat(),
        ["s2=", suffix(&word.key, 2)].concat(),
        ["h=", &word.shape].concat(),
    ]
}

/// The SegRNN's name for a target's lexical unit, such as `give up.v`. It is spelled from the sentence, so that it is
/// the same whether the target was given or found.
pub fn unit(sentence: &Analysis, target: &[usize]) -> String {
    let lemmas: Vec<_> = target.iter().map(|&token| sentence.lemma_keys[token].as_str()).collect();
    format!("{}.{}", lemmas.join(" "), pos_of_tag(&sentence.tags[target[0]]))
}

/// The SegRNN's place for each of so many tokens: 0 in the target, whose tokens ascend, and 1 between its pieces.
/// Tokens before it have the even places and those after it the odd ones, one a step up to 16, then one in four steps.
pub fn distances(tokens: usize, target: &[usize]) -> Vec<u8> {
    let bucket = |distance: usize| if distance <= 16 { distance } else { (13 + (distance - 1) / 4).min(23) };
    let place = |token: usize| match target.binary_search(&token) {
        Ok(_) => 0,
        Err(0) => 2 * bucket(target[0] - token),
        Err(after) if after == target.len() => 2 * bucket(token - target[after - 1]) + 1,
        Err(_) => 1,
    };
    (0..tokens).map(|token| place(token) as u8).collect()
}
