//! Names the features of each token. A model file lists the names that have a trained row; all others get row 0.
//!
//! The trainer reads these same names from `kid-infer features`, so training and inference cannot drift apart.
//! Changing one changes what every model file means.

use super::Analysis;
use super::words::Word;
use crate::network::batch::FEATURES;
use crate::network::vocabulary::{Name, name};

/// What the tagger knows of a word besides its vector: the word itself, two suffixes and its shape.
pub fn for_tagger<N: Name>(word: &Word) -> [N; FEATURES] {
    let text = &*word.vector_name();
    [name!["w=", text], name!["s4=", suffix(text, 4)], name!["s2=", suffix(text, 2)], name!["h=", &word.shape]]
}

fn suffix(word: &str, length: usize) -> &str {
    &word[word.char_indices().rev().nth(length - 1).map_or(0, |(at, _)| at)..]
}

/// What KID knows of a token besides its vector: its lemma, its tag, its head's tag, and where its head is.
pub fn for_kid<N: Name>(sentence: &Analysis<'_>, token: usize) -> [N; FEATURES] {
    let Analysis { tags, lemmas, tree, .. } = sentence;
    let (head_tag, direction) = match tree.heads()[token] {
        None => (name!["ht=root"], name!["d=root"]),
        Some(head) => (name!["ht=", &tags[head].name], name!["d=", direction(head as isize - token as isize)]),
    };
    [name!["l=", &lemmas[token].key], name!["t=", &tags[token].name], head_tag, direction]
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
pub fn for_segrnn<N: Name>(sentence: &Analysis<'_>, token: usize) -> [N; FEATURES] {
    let (word, lemma, tag) = (sentence.words[token], sentence.lemmas[token], sentence.tags[token]);
    [name!["l=", &lemma.key], name!["t=", &tag.name], name!["s2=", suffix(word.key(), 2)], name!["h=", &word.shape]]
}

/// The SegRNN's name for a target's lexical unit, such as `give up.v`. It is spelled from the sentence, so that it is
/// the same whether the target was given or found.
pub fn unit<N: Name>(sentence: &Analysis<'_>, target: &[usize]) -> N {
    let lemma = |token: usize| &sentence.lemmas[token].key;
    let words = target[1..].iter().fold(name![lemma(target[0])], |words: N, &token| words.then(" ").then(lemma(token)));
    words.then(".").then(&sentence.tags[target[0]].pos)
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
