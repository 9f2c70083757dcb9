//! Dependency trees: repairing the tagger's heads, and measuring the way between tokens.

use std::hint::select_unpredictable;
use std::iter::successors;
use std::ops::Range;

use super::tags::Tag;
use crate::network::batch::Tagged;

/// Each token's head, without cycles. A tree that the caller gave may have several roots.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tree {
    heads: Vec<Option<usize>>,
    /// For each token, 1 if it is a root, and else one more than for its head.
    depths: Vec<u32>,
    /// Every token, each after its head.
    top_down: Vec<usize>,
}

impl Tree {
    /// Takes heads that are known to be in range and free of cycles.
    pub fn new(heads: Vec<Option<usize>>) -> Self {
        let (mut depths, mut top_down) = (vec![0; heads.len()], Vec::with_capacity(heads.len()));
        for token in 0..heads.len() {
            let known = top_down.len();
            top_down.extend(successors(Some(token), |&token| heads[token]).take_while(|&token| depths[token] == 0));
            top_down[known..].reverse();
            top_down[known..].iter().for_each(|&token| depths[token] = 1 + heads[token].map_or(0, |head| depths[head]));
        }
        Self { heads, depths, top_down }
    }

    /// The tagger picks each head alone, so it may leave cycles and any number of roots. Each cycle is cut at its
    /// least probable arc, and the surest root takes all the other pieces as dependents.
    pub fn repair(tagged: &[Tagged]) -> Self {
        let own = |token: usize| tagged[token].head as usize == token;
        let by_confidence = |a: &usize, b: &usize| tagged[*a].head_probability.total_cmp(&tagged[*b].head_probability);
        let mut heads: Vec<_> = (0..tagged.len()).map(|t| (!own(t)).then_some(tagged[t].head as usize)).collect();

        let mut first_reached_from = vec![None; heads.len()];
        for start in 0..heads.len() {
            let mut at = Some(start);
            while let Some(token) = at.filter(|&token| first_reached_from[token].is_none()) {
                first_reached_from[token] = Some(start);
                at = heads[token];
            }
            if let Some(entry) = at.filter(|&token| first_reached_from[token] == Some(start)) {
                let cycle = successors(Some(entry), |&token| heads[token].filter(|&head| head != entry));
                let weakest = cycle.min_by(by_confidence).unwrap_or(entry);
                heads[weakest] = None;
            }
        }

        let roots = (0..heads.len()).filter(|&token| heads[token].is_none());
        let root = roots.max_by(|a, b| own(*a).cmp(&own(*b)).then(by_confidence(a, b)));
        for (token, head) in heads.iter_mut().enumerate() {
            *head = head.or(root.filter(|&root| root != token));
        }
        Self::new(heads)
    }

    /// Each token's head; `None` for a root.
    pub fn heads(&self) -> &[Option<usize>] {
        &self.heads
    }

    /// The token itself, its head, and so on up to a root.
    pub fn ancestors(&self, token: usize) -> impl Iterator<Item = usize> {
        successors(Some(token), |&token| self.heads[token])
    }

    /// How many tokens are on the way from this one to its root, with both ends.
    pub fn depth(&self, token: usize) -> u32 {
        self.depths[token]
    }

    /// Of a target's tokens, the one nearest to the root; the first of equals.
    pub fn anchor(&self, target: impl IntoIterator<Item = usize>) -> usize {
        target.into_iter().min_by_key(|&token| self.depth(token)).unwrap_or_default()
    }

    /// Each token's place relative to a target, whose tokens ascend: 16 × its side (before, in, after), plus
    /// 4 × the steps up from the target, plus the steps down to the token. Steps count up to 3.
    pub fn places(&self, target: &[usize]) -> Vec<u8> {
        const FAR: u8 = 3;
        const UNKNOWN: u8 = u8::MAX;
        let mut places = vec![UNKNOWN; self.heads.len()];
        for (up, token) in self.ancestors(self.anchor(target.iter().copied())).enumerate() {
            places[token] = 4 * up.min(FAR.into()) as u8;
        }
        for &token in &self.top_down {
            let one_down = |place: u8| place + u8::from(place % 4 < FAR);
            let below_head = self.heads[token].map_or(4 * FAR + FAR, |head| one_down(places[head]));
            places[token] = select_unpredictable(places[token] == UNKNOWN, below_head, places[token]);
        }
        places[target[0]..].iter_mut().for_each(|place| *place += 32);
        target.iter().for_each(|&token| places[token] = 16 + places[token] % 16);
        places
    }

    /// The main word of a phrase: its highest token, or the object of that token if it is a preposition.
    pub fn main_word(&self, phrase: Range<usize>, tags: &[&Tag]) -> usize {
        let is_preposition = |token: usize| matches!(tags[token].as_str(), "IN" | "TO");
        let is_word =
            |token: usize| tags[token].name.starts_with(char::is_alphabetic) && tags[token].as_str() != "HYPH";
        let is_slight = |token: usize| matches!(tags[token].as_str(), "CC" | "DT" | "POS" | "RP");
        let highest = |tokens: Range<usize>| {
            let words = tokens.filter(|&token| is_word(token));
            words.min_by_key(|&token| (is_slight(token), self.depth(token)))
        };
        let mut main = highest(phrase.clone()).unwrap_or(phrase.start);
        while let Some(object) = is_preposition(main).then(|| highest(main + 1..phrase.end)).flatten() {
            main = object;
        }
        main
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repaired(arcs: &[(u32, f32)]) -> Vec<Option<usize>> {
        let tagged: Vec<_> = arcs.iter().map(|&(head, p)| Tagged { tag: 0, head, head_probability: p }).collect();
        Tree::repair(&tagged).heads
    }

    /// "He got the book from his uncle ."
    fn tree() -> Tree {
        Tree::new(vec![Some(1), None, Some(3), Some(1), Some(1), Some(6), Some(4), Some(1)])
    }

    #[test]
    fn a_cycle_is_cut_at_its_weakest_arc() {
        assert_eq!(repaired(&[(1, 0.9), (0, 0.4), (2, 0.3)]), [Some(1), Some(2), None]);
        assert_eq!(repaired(&[(1, 0.9), (2, 0.8), (1, 0.7)]), [Some(1), Some(2), None]);
    }

    #[test]
    fn the_surest_root_adopts_the_others() {
        assert_eq!(repaired(&[(0, 0.6), (1, 0.9), (0, 0.9)]), [Some(1), None, Some(0)]);
    }

    #[test]
    fn places_count_steps_up_and_down_from_the_target() {
        assert_eq!(tree().places(&[3]), [4 + 1, 4, 1, 16, 32 + 4 + 1, 32 + 4 + 3, 32 + 4 + 2, 32 + 4 + 1]);
        assert_eq!(Tree::new(vec![None, None]).places(&[0]), [16, 47]);
    }

    #[test]
    fn the_main_word_is_past_the_preposition() {
        let tags: Vec<_> = "PRP VBD DT NN IN PRP$ NN .".split(' ').map(Tag::new).collect();
        let tags: Vec<_> = tags.iter().collect();
        assert_eq!([2..4, 4..7, 4..5, 7..8].map(|phrase| tree().main_word(phrase, &tags)), [3, 6, 4, 7]);
    }
}
