//! Decides which matches are targets, by a logistic regression over the unit and its surroundings.

use super::{Lexicon, Match};
use crate::syntax::Analysis;
use crate::syntax::tags::pos_of_tag;

impl Lexicon {
    /// The sentence's targets, from left to right. Where matches overlap, the longer wins, then the surer.
    pub fn targets(&self, sentence: &Analysis) -> Vec<Match<'_>> {
        let scored = self.matches(sentence).into_iter().map(|found| (self.score(sentence, &found), found));
        let mut kept: Vec<_> = scored.filter(|(score, _)| *score > 0.0).collect();
        kept.sort_by(|(a_score, a), (b_score, b)| {
            (b.entry.is_users, b.tokens.len()).cmp(&(a.entry.is_users, a.tokens.len())).then(b_score.total_cmp(a_score))
        });

        let mut taken = vec![false; sentence.words.len()];
        let mut targets = Vec::new();
        for (_, found) in kept {
            if found.tokens.iter().all(|&token| !taken[token]) {
                found.tokens.iter().for_each(|&token| taken[token] = true);
                targets.push(found);
            }
        }
        targets.sort_by_key(|target| target.tokens[0]);
        targets
    }

    /// Above 0 for a target.
    fn score(&self, sentence: &Analysis, found: &Match<'_>) -> f32 {
        let fits = |&token: &usize| pos_of_tag(&sentence.tags[token]) == found.entry.pos();
        if found.entry.is_users && found.tokens.iter().any(fits) {
            return f32::INFINITY;
        }
        let (mut score, mut name) = (0.0, String::new());
        for_each_feature(sentence, found, |parts| {
            name.clear();
            name.extend(parts.iter().copied());
            score += self.filter.of(&name);
        });
        score
    }
}

/// The names of a match's features, for the trainer.
#[cfg(feature = "cli")]
pub fn features(sentence: &Analysis, found: &Match<'_>) -> Vec<String> {
    let mut names = Vec::new();
    for_each_feature(sentence, found, |parts| names.push(parts.concat()));
    names
}

/// Gives each feature's name in parts. Those that start with `u` name the unit; the others serve for units that the
/// full text never has. Changing one changes what every model file means.
fn for_each_feature(sentence: &Analysis, found: &Match<'_>, mut feature: impl FnMut(&[&str])) {
    let (first, last) = (found.tokens[0], found.tokens[found.tokens.len() - 1]);
    let anchor = sentence.tree.anchor(&found.tokens);
    let tag_at = |token: Option<usize>| token.and_then(|token| sentence.tags.get(token)).map_or("", String::as_str);
    let lemma_at = |token: Option<usize>| token.and_then(|t| sentence.lemma_keys.get(t)).map_or("", String::as_str);
    let (before, after, head) = (first.checked_sub(1), Some(last + 1), sentence.tree.heads()[anchor]);
    let dependent = (last + 1..sentence.words.len()).find(|&token| sentence.tree.heads()[token] == Some(anchor));

    let (unit, pos, tag) = (found.entry.key.as_str(), found.entry.pos(), sentence.tags[anchor].as_str());
    // A proper noun fits a unit that is one too, such as `May.n`. It is only a namesake of `bill.n`.
    let class = match tag {
        "NNP" | "NNPS" if found.entry.senses.iter().any(|sense| sense.unit.starts_with(char::is_uppercase)) => "proper",
        "NNP" | "NNPS" => "name",
        _ => pos_of_tag(tag),
    };
    let side = if head.is_some_and(|head| head > anchor) { ">" } else { "<" };
    let kind = match found.tokens.len() {
        1 if sentence.words[first].key == sentence.lemma_keys[first] => "plain",
        1 if unit.strip_prefix(&sentence.words[first].key).is_some_and(|rest| rest.starts_with('.')) => "form",
        1 => "inflected",
        length if length == last - first + 1 => "phrase",
        _ => "split",
    };

    feature(&["bias"]);
    feature(&["c ", pos, " ", class]);
    feature(&["k ", pos, " ", tag, " ", kind]);
    feature(&["h ", pos, " ", class, " ", side, tag_at(head)]);
    feature(&["b ", pos, " ", class, " ", tag_at(before)]);
    feature(&["a ", pos, " ", class, " ", tag_at(after)]);
    feature(&["s ", pos, " ", class, " ", &sentence.words[first].shape, if first == 0 { " first" } else { "" }]);
    if first != last {
        feature(&["p ", pos, " ", tag_at(Some(last))]);
    }
    if let [only] = found.entry.senses.as_slice() {
        feature(&["f ", &only.frame, " ", pos, " ", class]);
    }
    feature(&["u ", unit]);
    feature(&["uc ", unit, " ", class]);
    feature(&["uh ", unit, " ", side, pos_of_tag(tag_at(head))]);
    feature(&["uw ", unit, " ", lemma_at(head)]);
    feature(&["ud ", unit, " ", tag_at(dependent)]);
    feature(&["uo ", unit, " ", lemma_at(dependent)]);
    feature(&["ub ", unit, " ", lemma_at(before)]);
    feature(&["ua ", unit, " ", lemma_at(after)]);
}
