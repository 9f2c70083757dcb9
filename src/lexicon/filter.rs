//! Decides which matches are targets, by a logistic regression over the unit and its surroundings.

use super::{LexiconTable, Match};
use crate::network::vocabulary::{Name, Term, name};
use crate::syntax::Analysis;

impl LexiconTable {
    /// The matches that are targets, from left to right, each with its sum, which is infinite for the user's unit.
    /// Where they overlap, the user's wins, then the longer, then the surer.
    pub(super) fn filter<'a>(
        &self,
        sentence: &Analysis<'_>,
        matches: impl Iterator<Item = Match<'a>>,
    ) -> Vec<(f32, Match<'a>)> {
        let mut kept = Vec::with_capacity(sentence.words.len());
        kept.extend(matches.map(|found| (self.sum(sentence, &found), found)).filter(|(sum, _)| *sum > 0.0));
        let rank = |found: &Match<'_>| (found.entry.is_users(), found.tokens.count());
        kept.sort_by(|(a_sum, a), (b_sum, b)| rank(b).cmp(&rank(a)).then(b_sum.total_cmp(a_sum)));

        let mut taken = vec![false; sentence.words.len()];
        kept.retain(|(_, found)| {
            let is_free = found.tokens.iter().all(|token| !taken[token]);
            found.tokens.iter().for_each(|token| taken[token] |= is_free);
            is_free
        });
        kept.sort_by_key(|(_, found)| found.tokens.first());
        kept
    }

    /// Above 0 for a target.
    fn sum(&self, sentence: &Analysis<'_>, found: &Match<'_>) -> f32 {
        if found.entry.is_users() && found.tokens.iter().any(|token| *sentence.tags[token].pos == *found.entry.pos()) {
            return f32::INFINITY;
        }
        let mut sum = 0.0;
        self.for_each_feature(sentence, found, |feature| sum += self.filter.get_or_default(feature));
        sum
    }

    /// Names each feature of a match. Those that start with `u` name the unit; the others serve for units that the
    /// full text never has. Changing one changes what every model file means.
    pub fn for_each_feature<N: Name>(&self, sentence: &Analysis<'_>, found: &Match<'_>, mut feature: impl FnMut(N)) {
        let (entry, first, last) = (found.entry, found.tokens.first(), found.tokens.last());
        let Analysis { words, tags, lemmas, tree, .. } = sentence;
        let tag_at = |token: Option<usize>| token.and_then(|t| tags.get(t)).map_or(Term::EMPTY, |tag| &tag.name);
        let lemma_at = |token: Option<usize>| token.and_then(|t| lemmas.get(t)).map_or(Term::EMPTY, |lemma| &lemma.key);
        let anchor = tree.anchor(found.tokens.iter());
        let (before, after, head) = (first.checked_sub(1), Some(last + 1), tree.heads()[anchor]);
        let dependent = (last + 1..words.len()).find(|&token| tree.heads()[token] == Some(anchor));

        let (unit, pos, tag) = (&Term::new(entry.key), &Term::new(entry.pos()), tags[anchor]);
        // A proper noun fits a unit that is one too, such as `May.n`. It is only a namesake of `bill.n`.
        let is_proper = || entry.framenet_senses().any(|sense| self.unit_name(sense).starts_with(char::is_uppercase));
        let class = match tag.as_str() {
            "NNP" | "NNPS" => &Term::new(if is_proper() { "proper" } else { "name" }),
            _ => &tag.pos,
        };
        let side = if head.is_some_and(|head| head > anchor) { ">" } else { "<" };
        let word = words[first].key();
        let kind = match last - first {
            0 if word.id() == lemmas[first].key.id() => "plain",
            0 if unit.strip_prefix(&**word).is_some_and(|rest| rest.starts_with('.')) => "form",
            0 => "inflected",
            steps if steps + 1 == found.tokens.count() => "phrase",
            _ => "split",
        };

        feature(name!["bias"]);
        feature(name!["c ", pos, " ", class]);
        feature(name!["k ", pos, " ", &tag.name, " ", kind]);
        feature(name!["h ", pos, " ", class, " ", side, tag_at(head)]);
        feature(name!["b ", pos, " ", class, " ", tag_at(before)]);
        feature(name!["a ", pos, " ", class, " ", tag_at(after)]);
        feature(name!["s ", pos, " ", class, " ", &words[first].shape, if first == 0 { " first" } else { "" }]);
        if first != last {
            feature(name!["p ", pos, " ", tag_at(Some(last))]);
        }
        let mut senses = entry.framenet_senses();
        if let (Some(only), None) = (senses.next(), senses.next()) {
            feature(name!["f ", self.frame_name(only.frame), " ", pos, " ", class]);
        }
        feature(name!["u ", unit]);
        feature(name!["uc ", unit, " ", class]);
        feature(name!["uh ", unit, " ", side, head.map_or("n", |head| &tags[head].pos)]);
        feature(name!["uw ", unit, " ", lemma_at(head)]);
        feature(name!["ud ", unit, " ", tag_at(dependent)]);
        feature(name!["uo ", unit, " ", lemma_at(dependent)]);
        feature(name!["ub ", unit, " ", lemma_at(before)]);
        feature(name!["ua ", unit, " ", lemma_at(after)]);
    }
}
