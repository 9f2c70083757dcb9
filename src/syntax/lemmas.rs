//! Dictionary forms, from a word and its tag.

use std::borrow::Cow;

use super::spelling::fold;
use super::tags::Inflection;
use crate::network::vocabulary::{NameId, NameMap, PoolRange, TextPool, name};

/// Undoes inflection by a table of irregular forms, then by rules whose result is a known word.
///
/// Its tables name a word by its class, which is `n`, `v` or `a`, a space, and the word: `v go`.
#[derive(Debug, Clone, Default)]
pub struct Lemmatizer {
    /// From `v went` to where `go` is in `lemmas`.
    irregular: NameMap<PoolRange>,
    lemmas: TextPool,
    /// The dictionary's words, folded.
    known: NameMap<()>,
    /// The lexicon's words, folded, and whether each is FrameNet's or the user's, rather than only model-labelled.
    in_lexicon: NameMap<bool>,
}

impl Lemmatizer {
    /// Reads lines such as `v went go` and `v go`.
    pub fn new<'a>(irregular: impl Iterator<Item = &'a str>, known: impl Iterator<Item = &'a str>) -> Self {
        let mut lemmas = TextPool::default();
        let irregular = irregular.filter_map(|line| line.rsplit_once(' '));
        let irregular = irregular.map(|(form, lemma)| (NameId::of(form), lemmas.add(lemma))).collect();
        let known = known.map(|word| (NameId::of(word), ())).collect();
        Self { irregular, lemmas, known, in_lexicon: NameMap::default() }
    }

    /// Makes the lexicon's words possible results of the rules. Each is a class, a folded word, and whether it is listed.
    pub fn set_lexicon_words<'a>(&mut self, words: impl Iterator<Item = (&'a str, &'a str, bool)>) {
        let (listed, others): (Vec<_>, Vec<_>) = words.partition(|&(_, _, is_listed)| is_listed);
        let listed_last = others.into_iter().chain(listed);
        self.in_lexicon = listed_last.map(|(class, word, is_listed)| (name![class, " ", word], is_listed)).collect();
    }

    /// The lemma of a lower-case word.
    pub fn lemma<'a>(&'a self, word: &'a str, inflection: Inflection) -> Cow<'a, str> {
        if let Some(lemma) = contraction(word, inflection) {
            return lemma.into();
        }
        let class = match inflection {
            Inflection::Noun => "n",
            Inflection::Verb => "v",
            Inflection::Adjective => "a",
            _ => return word.into(),
        };
        let id = |lemma: &str| name![class, " ", &*fold(lemma)];
        let standing = |lemma: &str| self.in_lexicon.get(id(lemma));
        let is_known = |lemma: &str| self.known.get(id(lemma)).is_some() || standing(lemma).is_some();
        let mut stems = stems(word, class);
        if let Some(lemma) = self.irregular.get(name![class, " ", word]).map(|lemma| &self.lemmas[lemma]) {
            // The table has rare words for some regular forms: "instal" for "installed", "syrinx" for "syringes".
            let is_doubtful = match class {
                "v" => lemma != word || word.ends_with('s'),
                // The likes of "leaves" and "theses" are truly irregular.
                "n" => lemma != word && !lemma.ends_with('f') && !lemma.ends_with("is"),
                _ => false,
            };
            let regular = stems.into_iter().find(|stem| is_doubtful && standing(stem) > standing(lemma));
            return regular.map_or(lemma.into(), Cow::Owned);
        }
        match stems.iter().position(|stem| is_known(stem)) {
            Some(found) => stems.swap_remove(found).into(),
            None if is_known(word) || class == "a" => word.into(),
            None => stems.into_iter().next().map_or(word.into(), Cow::Owned),
        }
    }
}

fn contraction(word: &str, inflection: Inflection) -> Option<&'static str> {
    let (verb, modal) =
        (matches!(inflection, Inflection::Verb | Inflection::BareVerb), inflection == Inflection::Modal);
    Some(match word {
        "n't" => "not",
        "am" | "are" | "'m" | "'re" | "'s" | "ai" if verb => "be",
        "'ve" => "have",
        "'d" if verb => "have",
        "'d" if modal => "would",
        "'ll" => "will",
        "wo" if modal => "will",
        "ca" if modal => "can",
        "sha" if modal => "shall",
        _ => return None,
    })
}

/// What the word could be an inflection of, the likeliest first.
fn stems(word: &str, class: &str) -> Vec<String> {
    let strip = |ending: &str| word.strip_suffix(ending).filter(|stem| !stem.is_empty());
    if let Some(stem) = strip("s").filter(|stem| class != "a" && !stem.ends_with('s')) {
        let without_e = stem.strip_suffix('e');
        let mut stems = vec![stem.to_owned()];
        if let Some(root) = stem.strip_suffix("ie") {
            stems.insert(usize::from(root.len() < 2), format!("{root}y"));
        } else if let Some(root) = without_e {
            let sibilant = ["ss", "x", "zz", "ch", "sh"].iter().any(|ending| root.ends_with(ending));
            stems.insert(usize::from(!sibilant), root.to_owned());
        }
        return stems;
    }
    let endings: &[&str] = match class {
        "n" => return strip("men").map(|stem| format!("{stem}man")).into_iter().collect(),
        "v" => &["ed", "ing"],
        _ => &["er", "est"],
    };
    let Some(stem) = endings.iter().find_map(|ending| strip(ending)) else { return Vec::new() };
    let (plain, with_e) = (stem.to_owned(), format!("{stem}e"));
    let vowel = |letter: &u8| b"aeiou".contains(letter);
    match stem.as_bytes() {
        [.., _, b'i'] if !word.ends_with("ing") => vec![format!("{}y", &stem[..stem.len() - 1]), with_e, plain],
        [.., a, b] if a == b && a.is_ascii_lowercase() && !vowel(a) => {
            let single = stem[..stem.len() - 1].to_owned();
            if b"dflsz".contains(a) { vec![plain, single, with_e] } else { vec![single, plain, with_e] }
        }
        // "hop" would have doubled its consonant, so "hoped" is from "hope".
        [.., a, b, c] if !vowel(a) && vowel(b) && !vowel(c) && !b"wxy".contains(c) => vec![with_e, plain],
        [.., b'c' | b'e' | b'u' | b'v' | b'z'] => vec![with_e, plain],
        _ => vec![plain, with_e],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflection_is_undone_by_table_and_by_rule() {
        let irregular = ["v went go", "v found find", "n mice mouse", "v installed instal", "n leaves leaf"];
        let mut lemmatizer = Lemmatizer::new(irregular.into_iter(), ["a big", "a nice", "a happy"].into_iter());
        let verbs = "hop hope sing singe visit try die add stop agree see realize travel use find found box install";
        let nouns = "bus house city movie news church leave";
        let words = verbs.split(' ').map(|verb| ("v", verb)).chain(nouns.split(' ').map(|noun| ("n", noun)));
        lemmatizer.set_lexicon_words(words.map(|(class, word)| (class, word, true)));
        let cases = "went VBD go, found VBD find, found VB found, hoped VBD hope, hopping VBG hop, singing VBG sing, \
            visited VBN visit, tried VBD try, tries VBZ try, died VBD die, dies VBZ die, added VBD add, \
            agreed VBD agree, seeing VBG see, realised VBD realise, travelled VBD travel, used VBN use, \
            boxes VBZ box, ghosted VBD ghost, mice NNS mouse, buses NNS bus, houses NNS house, cities NNS city, \
            movies NNS movie, news NNS news, churches NNS church, firemen NNS fireman, bigger JJR big, \
            nicest JJS nice, happier JJR happy, 's VBZ be, 's POS 's, wo MD will, building NN building, ééed VBD éé, \
            installed VBD install, leaves NNS leaf";
        for case in cases.split(", ") {
            let [word, tag, lemma] = case.split(' ').collect::<Vec<_>>()[..] else { panic!("{case}") };
            assert_eq!(lemmatizer.lemma(word, Inflection::of(tag)), lemma, "{case}");
        }
    }
}
